"""The handler of functions/turn, with one more kind of local tool."""

from functools import partial
from types import SimpleNamespace

from balcao.aws.function import lambda_handler
from balcao.aws.turn import turn_function
from balcao.tools.contract import Arguments, Outcome, Tool
from balcao.tools.local import LocalContext
from balcao.turns.worker import LOCAL_EXECUTORS
from benchmarks.measured.stopwatch import read_job, time_turns
from benchmarks.measured.tool import run_tool

EXECUTOR = "benchmark"


def execute(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    return Outcome("ok", run_tool(**arguments))


handler = lambda_handler(partial(turn_function, executors={**LOCAL_EXECUTORS, EXECUTOR: execute}))

if __name__ == "__main__":
    lambda_context = SimpleNamespace(aws_request_id="benchmark")
    time_turns(lambda event: handler(event, lambda_context), read_job())
