"""Sending a workspace file to a stack, and reporting its mistakes by line."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from balcao.cli.client import Api
from balcao.cli.yaml_file import read_yaml
from balcao.errors import Invalid, Problem

_REVISION_LINE = re.compile(rb"^((?:\xef\xbb\xbf)?revision:[ \t]*)[0-9]+", re.MULTILINE)


class WorkspaceFile:
    def __init__(self, path: Path) -> None:
        self._file = read_yaml(path)
        if not isinstance(self._file.data, dict):
            raise self.located([Problem((), "a workspace file is a set of keys, such as name and agents")])
        self.document: dict[str, Any] = dict(self._file.data)
        self.revision = self.document.pop("revision", None)
        if self.revision is not None and type(self.revision) is not int:
            raise self.located([Problem(("revision",), "must be a whole number")])

    def submit(
        self,
        api: Api,
        action: str,
        environment: Mapping[str, str],
        revision: int | None = None,
        prune: bool = False,
    ) -> Any:
        try:
            return api.post(
                "workspace",
                action,
                document=self.document,
                secrets=self.secrets(environment),
                revision=revision,
                prune=prune,
            )
        except Invalid as error:
            raise self.located(error.problems) from None

    def secrets(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Only the variables that the file names where a secret goes."""
        return {name: environment[name] for name in _variables(self.document, ()) if name in environment}

    def located(self, problems: list[Problem]) -> Invalid:
        return Invalid("\n".join(self._file.describe(problem) for problem in problems))

    def record_revision(self, revision: int) -> None:
        """A file that names its revision follows its own applies: only other people's make it stale."""
        if self.revision not in (None, revision):
            path = self._file.path
            path.write_bytes(_REVISION_LINE.sub(rb"\g<1>%d" % revision, path.read_bytes(), count=1))


def _variables(value: Any, path: tuple[str, ...]) -> Iterator[str]:
    # A tool's request is the user's own data, where {env: production} is no reference.
    if isinstance(value, dict) and path[:1] + path[2:3] != ("tools", "request"):
        if isinstance(value.get("env"), str):
            yield value["env"]
        for key, child in value.items():
            yield from _variables(child, (*path, key))
