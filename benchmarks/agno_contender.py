"""Agno is handed its history, and its turn ends when it has the reply's text."""

from pathlib import Path

from benchmarks import workload
from benchmarks.catalogue import TOOLS
from benchmarks.contender import Figures
from benchmarks.launcher import Launcher


class AgnoContender:
    name = "Agno"

    def __init__(self, launcher: Launcher, interpreter: Path, model_url: str) -> None:
        self._launcher, self._interpreter, self._model_url = launcher, interpreter, model_url

    def run(self, turns: int) -> Figures:
        job = {
            "model": workload.MODEL,
            "base_url": self._model_url,
            "api_key": workload.MODEL_KEY,
            "instructions": workload.INSTRUCTIONS,
            "tools": TOOLS,
            "messages": workload.MESSAGES,
            "reply": workload.REPLY,
            "turns": turns,
        }
        figures, _ = self._launcher.run(self._interpreter, "agno_turn", job, {"AGNO_TELEMETRY": "false"})
        return figures
