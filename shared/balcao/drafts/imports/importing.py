"""From a curl command or an OpenAPI document to tools that apply as they are. It fetches nothing."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from balcao.drafts.checks import checked_spec
from balcao.drafts.imports.curl import sketch_from_curl
from balcao.drafts.imports.curl_options import is_curl
from balcao.drafts.imports.document import Document, sequence, text_of
from balcao.drafts.imports.openapi import Operation, operations_of, sketch_from_operation
from balcao.drafts.imports.sketch import Inexpressible, Sketch, unused
from balcao.errors import Invalid, Problem
from balcao.names import suggest
from balcao.spec import Spec

MAX_TOOLS = 100


class ToolImport(Spec, frozen=True):
    source: Annotated[str, Meta(description="A curl command, or an OpenAPI document as JSON or YAML text.")]
    name: Annotated[str, Meta(description="For the tool, if there is only one.")] = ""
    operations: Annotated[
        list[str], Meta(description="Each an operationId, a tag or `GET /path`. By default, all.")
    ] = []
    server: Annotated[str, Meta(description="The API's address, in place of the document's.")] = ""
    client_id: Annotated[str, Meta(description="For OAuth client credentials.")] = ""
    list_only: Annotated[bool, Meta(description="Give the document's operations, and no tools.")] = False


class ListedOperation(Struct, frozen=True):
    label: str
    id: str
    summary: str


class Imported(Struct):
    tools: Annotated[dict[str, Any], Meta(description="As in the workspace file.")] = {}
    secrets: Annotated[dict[str, str], Meta(description="What to put in each variable.")] = {}
    notes: Annotated[list[str], Meta(description="What was left out or assumed.")] = []
    operations: list[ListedOperation] = []


def import_tools(wanted: ToolImport) -> Imported:
    """Raises Invalid if no tool comes of it."""
    source = wanted.source.removeprefix("\ufeff")
    try:
        return _from_curl(source, wanted) if is_curl(source) else _from_document(Document(source), wanted)
    except RecursionError:
        raise Invalid("It is nested too deeply.") from None


def _from_curl(source: str, wanted: ToolImport) -> Imported:
    if wanted.operations or wanted.server or wanted.client_id or wanted.list_only:
        raise Invalid("Of the options, only the name applies to a curl command.")
    imported = Imported()
    try:
        _add(imported, sketch_from_curl(source), wanted.name)
    except Inexpressible as reason:
        raise Invalid(f"The command cannot become a tool: {reason}.") from None
    return imported


def _from_document(document: Document, wanted: ToolImport) -> Imported:
    imported = Imported()
    operations = _chosen(list(operations_of(document, imported.notes)), wanted.operations)
    if wanted.list_only:
        imported.operations = [ListedOperation(found.label, found.id, found.summary) for found in operations]
        return imported
    if len(operations) > (1 if wanted.name else MAX_TOOLS):
        limit = "A name is for one tool" if wanted.name else f"One import makes up to {MAX_TOOLS} tools"
        raise Invalid(f"{limit}, and there are {len(operations)} operations. List them, and choose.")
    for operation in operations:
        try:
            sketch = sketch_from_operation(document, operation, wanted.server, wanted.client_id)
            _add(imported, sketch, wanted.name)
        except Inexpressible as reason:
            imported.notes.append(f"{operation.label} was not imported: {reason}.")
    if not imported.tools:
        raise Invalid("\n".join(imported.notes) or "The document has no operations.")
    return imported


def _chosen(operations: list[Operation], names: list[str]) -> list[Operation]:
    spellings = [
        {found.label, found.id, *map(text_of, sequence(found.node.get("tags")))} - {""}
        for found in operations
    ]
    known = sorted(set[str]().union(*spellings))
    for name in names:
        if name not in known:
            raise Invalid(f'The document has no operation or tag "{name}". {suggest(name, known)}')
    return [found for found, own in zip(operations, spellings, strict=True) if not names or own & set(names)]


def _add(imported: Imported, sketch: Sketch, given_name: str) -> None:
    try:
        tool = sketch.as_document()
    except ValueError:
        raise Inexpressible("its host is not valid") from None
    name = unused(given_name or sketch.name, imported.tools)
    found = _problems(name, tool)
    if not given_name and any(not problem.path for problem in found):
        # A built-in tool has the name.
        name = unused(f"api_{sketch.name}", imported.tools)
        found = _problems(name, tool)
    if found:
        raise Inexpressible("; ".join(map(str, found)).rstrip("."))
    imported.tools[name] = tool
    imported.notes += [f"{name}: {note}" for note in dict.fromkeys(sketch.notes)]
    if sketch.auth:
        imported.secrets[sketch.variable] = sketch.secret_hint


def _problems(name: str, tool: dict[str, Any]) -> list[Problem]:
    """Those that an apply would find, with paths from the tool."""
    try:
        checked_spec({"name": "imported", "tools": {name: tool}})
    except Invalid as error:
        return [Problem(problem.path[2:], problem.message) for problem in error.problems]
    return []
