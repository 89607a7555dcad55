"""Laying a workspace file over what is stored, so that nothing is deleted by being left out."""

from typing import Any

from balcao.errors import Path
from balcao.names import fold

Document = dict[str, Any]

# Keeping a left-out key of these could, for one, send a new provider's key to the old base_url.
REPLACED_WHOLE = ("models", "channels", "tools")


def merge(stored: Document, given: Document) -> tuple[Document, list[Path]]:
    """The merged document, and the orphans: what only `stored` has. `given` is not yet validated."""
    orphans: list[Path] = []
    return _merge(stored, given, (), orphans), orphans


def _merge(stored: Any, given: Any, path: Path, orphans: list[Path]) -> Any:
    match path, stored, given:
        case (section, _), _, _ if section in REPLACED_WHOLE:
            return given
        case ("pipelines", _), dict(), dict():
            return _merge_pipeline(stored, given, path, orphans)
        case _, dict(), dict():
            merged = {
                key: _merge(stored[key], value, (*path, key), orphans) if key in stored else value
                for key, value in given.items()
            }
            for key, value in stored.items():
                if key not in given:
                    merged[key] = value
                    whole_section = not path and isinstance(value, dict)
                    orphans += [(key, entry) for entry in value] if whole_section else [(*path, key)]
            return merged
        case _:
            return given


def _merge_pipeline(stored: Document, given: Document, path: Path, orphans: list[Path]) -> Document:
    """A left-out stage may hold deals, so it is kept, after the listed ones."""
    lists = {key: given.get(key, []) for key in ("stages", "canonical_stages")}
    if not all(isinstance(stages, list) for stages in lists.values()):
        return given
    listed = {fold(_stage_name(stage)) for stages in lists.values() for stage in stages}
    merged = dict(given)
    for key, stages in lists.items():
        if kept := [stage for stage in stored.get(key, []) if fold(_stage_name(stage)) not in listed]:
            merged[key] = [*stages, *kept]
            orphans += [(*path, key, _stage_name(stage)) for stage in kept]
    return merged


def _stage_name(stage: Any) -> str:
    return str(stage.get("name", "") if isinstance(stage, dict) else stage)
