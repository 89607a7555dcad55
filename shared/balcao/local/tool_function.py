"""Putting a folder of Python on the local engine as a code tool's function."""

import io
import json
import zipfile
from pathlib import Path

from balcao.aws.clients import AwsError, Clients
from balcao.errors import Invalid

ROLE = "balcao-tool"
TIMEOUT_SECONDS = 60


def deploy_function(clients: Clients, name: str, folder: Path) -> None:
    """Creates the function or replaces its code. Its role permits nothing."""
    if not (folder / "handler.py").is_file():
        raise Invalid(f"{folder} has no handler.py. That file must define handler(event, context).")
    code = _archive(folder)
    try:
        clients.call("lambda", "update_function_code", FunctionName=name, ZipFile=code)
    except AwsError as error:
        if error.code != "ResourceNotFoundException":
            raise
        clients.call(
            "lambda",
            "create_function",
            FunctionName=name,
            Runtime="python3.13",
            Handler="handler.handler",
            Role=_role(clients),
            Timeout=TIMEOUT_SECONDS,
            Code={"ZipFile": code},
        )


def _archive(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder)
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in inside.parts):
                archive.write(path, inside)
    return buffer.getvalue()


def _role(clients: Clients) -> str:
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    try:
        found = clients.call("iam", "create_role", RoleName=ROLE, AssumeRolePolicyDocument=policy)
    except AwsError as error:
        if error.code != "EntityAlreadyExists":
            raise
        found = clients.call("iam", "get_role", RoleName=ROLE)
    return str(found["Role"]["Arn"])
