"""Running a contender in a fresh process that inherits nothing."""

import json
import subprocess
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from statistics import median

from balcao.local.engine import REGION
from benchmarks.contender import Figures, InvalidRun

TIMEOUT_SECONDS = 120


class Launcher:
    def __init__(self, home: Path, authorities: Path, aws_endpoint: str) -> None:
        self._home = home
        self._variables = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            "SSL_CERT_FILE": str(authorities),
            "AWS_CA_BUNDLE": str(authorities),
            "AWS_ENDPOINT_URL": aws_endpoint,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def run(
        self, interpreter: Path, module: str, job: object, variables: Mapping[str, str]
    ) -> tuple[Figures, str]:
        """The figures that the process took of itself, and what else it printed."""
        process = subprocess.run(
            [interpreter, "-m", f"benchmarks.measured.{module}"],
            input=json.dumps(job),
            env={**variables, **self._variables},
            cwd=self._home,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        if process.returncode:
            raise InvalidRun(f"its process failed:\n{process.stdout[-2000:]}{process.stderr[-2000:]}")
        log, _, last_line = process.stdout.rstrip().rpartition("\n")
        reading = json.loads(last_line)
        marks = reading["cpu_seconds"]
        figures = {
            "cold": marks[0] * 1000,
            "warm_unequal": median(after - before for before, after in pairwise(marks)) * 1000,
            "memory": reading["peak_bytes"] / 1e6,
        }
        return figures, log
