"""Runs the contenders in shuffled rounds and prints the table: `python -m benchmarks.run`."""

import json
import os
import platform
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from balcao.local.server import Application
from balcao.local.stack import LOOPBACK_HOSTS, LocalStack
from balcao.net.guarded import GuardedTransport
from benchmarks.agno_contender import AgnoContender
from benchmarks.balcao_contender import BalcaoContender
from benchmarks.contender import Contender, Figures, InvalidRun
from benchmarks.environments import agno_environment, balcao_environment, version_of
from benchmarks.launcher import Launcher
from benchmarks.report import Report
from benchmarks.scripted_model import ScriptedModel
from benchmarks.shop import Shop
from benchmarks.stand_ins import EngineRelay, GraphApi
from benchmarks.tls import LoopbackTls

TURNS_PER_PROCESS = 10


@click.command()
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write the ratios and every round's figures here.",
)
@click.option("--rounds", type=click.IntRange(min=2), default=21, show_default=True)
@click.option("--python", default=sys.executable, help="The interpreter for both sides. Default: this one.")
def main(json_file: Path | None, rounds: int, python: str) -> None:
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"  # for this process, which only sets the scene
    """Measure the turn function beside Agno."""
    model = ScriptedModel()
    with contenders(python, model) as (ours, peer):
        results = play_rounds([ours, peer], model, rounds)
    conditions = (
        f"{rounds} rounds on Python {version_of(python)}, "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores."
    )
    report = Report(results[ours.name], results[peer.name], conditions)
    click.echo(report.as_markdown())
    if json_file:
        json_file.write_text(json.dumps(report.as_json(), indent=2) + "\n")


@contextmanager
def contenders(python: str, model: ScriptedModel) -> Iterator[tuple[Contender, Contender]]:
    _progress("Installing each contender into .bench")
    our_python, agno_python = balcao_environment(python), agno_environment(python)
    with ExitStack() as resources:
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        stack = resources.enter_context(LocalStack(scratch / "stack", progress=_progress))
        tls, graph, relay = LoopbackTls(scratch), GraphApi(), EngineRelay(stack.engine.url)

        def serve(application: Application) -> str:
            return resources.enter_context(tls.server(application)).url

        model_url, launcher = f"{serve(model)}/v1", Launcher(scratch, tls.bundle, serve(relay))
        transport = GuardedTransport(LOOPBACK_HOSTS, tls_context=tls.client_context)
        shop = Shop(stack, model_url, serve(graph), transport)
        yield (
            BalcaoContender(launcher, our_python, stack.deployment.variables, shop, graph, relay),
            AgnoContender(launcher, agno_python, model_url),
        )


def play_rounds(field: list[Contender], model: ScriptedModel, rounds: int) -> dict[str, list[Figures]]:
    # Not counted: it brings each side's files into the operating system's cache.
    for contender in field:
        measure(contender, model)
    results: dict[str, list[Figures]] = {contender.name: [] for contender in field}
    with click.progressbar(range(rounds), label=f"Playing {rounds} rounds", file=sys.stderr) as numbers:
        for number in numbers:
            for contender in random.Random(number).sample(field, len(field)):
                results[contender.name].append(measure(contender, model))
    return results


def measure(contender: Contender, model: ScriptedModel) -> Figures:
    try:
        figures = contender.run(TURNS_PER_PROCESS)
        return {**figures, "model_bytes": model.bytes_per_turn(TURNS_PER_PROCESS) / 1000}
    except InvalidRun as error:
        # A request that the model refused is the cause of whatever went wrong after it.
        cause = model.faults[0] if model.faults else error
        raise click.ClickException(f"{contender.name} did not do the workload; {cause}") from None


def _progress(message: str) -> None:
    click.echo(message, err=True)


if __name__ == "__main__":
    main()
