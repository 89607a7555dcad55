"""The body of all 90 tools. It does no I/O, so what is timed is the platform around it."""

import json


def run_tool(reference: str, **_: object) -> str:
    return json.dumps(
        {
            "reference": reference,
            "title": "Oak bookcase for Helena Prado",
            "state": "waiting",
            "colleague": "rui",
            "labels": ["assembly"],
            "deadline": "2030-03-14",
        }
    )
