"""Plan, apply and export."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from balcao.agents.publishing import AgentStatus, agent_statuses
from balcao.agents.snapshot import load_snapshot
from balcao.crm.records import stage_listing
from balcao.diff import Change, as_document, changes_between
from balcao.drafts.checks import problems_in
from balcao.drafts.merge import merge
from balcao.errors import Invalid, Path, Problem, Stale
from balcao.spec import SecretUse
from balcao.store.table import Table, retrying
from balcao.validation import parse
from balcao.workspaces.secrets import MAX_SECRET_BYTES, Secrets, Vault, load_secrets, slot_of
from balcao.workspaces.spec import WorkspaceSpec
from balcao.workspaces.workspace import Revision, Workspace, load_draft, load_workspace


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    document: Annotated[dict[str, Any], Meta(description="The workspace file, or part of it, as JSON.")]
    secrets: Annotated[
        dict[str, str], Meta(description="Values for the document's {env: NAME} references, by NAME.")
    ] = {}
    revision: Annotated[int | None, Meta(description="Refuse the edit if the workspace has moved on.")] = None
    prune: Annotated[bool, Meta(description="Delete whatever the document leaves out.")] = False


class Plan(Struct, frozen=True):
    revision: int
    """The workspace's revision: before the edit for a plan, after it for an apply."""
    changes: list[Change]
    secrets_set: list[Path]
    secrets_kept: list[Path]
    """No value came for these, so the stored one stays."""
    orphans: list[Path]
    agents: list[AgentStatus]


class Export(Struct, frozen=True):
    revision: int
    document: dict[str, Any]


def export(table: Table, workspace: Workspace) -> Export:
    document = as_document(load_draft(table, workspace))
    always = {"name": workspace.name, "timezone": workspace.timezone, "language": workspace.language}
    return Export(workspace.revision, always | document)


def plan(table: Table, vault: Vault, edit: Edit) -> Plan:
    return _Proposal(table, vault, edit).summary()


def apply(table: Table, vault: Vault, edit: Edit, now: float) -> Plan:
    def attempt() -> Plan:
        proposal = _Proposal(table, vault, edit)
        if proposal.changes_anything:
            proposal.commit(now)
        return proposal.summary()

    return retrying(attempt)


class _Proposal:
    """What an edit would do to the workspace as it is now. Raises if the edit cannot be applied."""

    def __init__(self, table: Table, vault: Vault, edit: Edit) -> None:
        self._table, self._vault = table, vault
        self._workspace = workspace = load_workspace(table)
        self._secrets = load_secrets(table)
        stored = load_draft(table, workspace)
        if edit.document.get("name", workspace.name) != workspace.name:
            raise Invalid([Problem(("name",), f'this API key is for the workspace "{workspace.name}"')])

        before = as_document(stored)
        given = {"name": workspace.name, **edit.document}
        document, self._orphans = (given, []) if edit.prune else merge(before, given)
        self._spec = parse(WorkspaceSpec, document)
        if problems := [*problems_in(self._spec), *self._stages_in_use(stored)]:
            raise Invalid(problems)
        self._changes = list(changes_between(before, as_document(self._spec)))

        values, self._kept = _secret_values(self._spec, self._secrets, edit)
        self._new_secrets = vault.differing(workspace.name, self._secrets, values)
        self._unused_slots = self._secrets.by_slot.keys() - self._slots_in_use() if edit.prune else set()
        self.changes_anything = bool(self._changes or self._new_secrets or self._unused_slots)
        # Repeating an apply whose answer was lost changes nothing, and so is not stale.
        if self.changes_anything and edit.revision not in (None, workspace.revision):
            raise Stale(
                f"The workspace is at revision {workspace.revision}, but this edit was made from revision "
                f"{edit.revision}. Export it again and redo your changes, so that nobody's work is lost."
            )

    def summary(self) -> Plan:
        return Plan(
            revision=self._workspace.revision,
            changes=self._changes,
            secrets_set=[use.path for use in self._new_secrets],
            secrets_kept=self._kept,
            orphans=self._orphans,
            agents=agent_statuses(self._table, self._workspace, self._spec),
        )

    def commit(self, now: float) -> None:
        workspace, spec = self._workspace, self._spec
        self._vault.seal(workspace.name, self._secrets, self._new_secrets)
        for slot in self._unused_slots:
            del self._secrets.by_slot[slot]
        workspace.revision += 1
        workspace.timezone, workspace.language, workspace.settings = (
            spec.timezone,
            spec.language,
            spec.settings,
        )
        workspace.channels, workspace.pipelines = spec.channels, spec.pipelines
        workspace.published = self._still_published()
        self._table.commit([workspace, Revision(number=workspace.revision, spec=spec, at=now), self._secrets])

    def _still_published(self) -> dict[str, int]:
        return {
            name: number for name, number in self._workspace.published.items() if name in self._spec.agents
        }

    def _slots_in_use(self) -> set[str]:
        live = [load_snapshot(self._table, *entry).source for entry in self._still_published().items()]
        uses = [*self._spec.secrets(), *(use for source in live for use in source.secrets())]
        return {slot_of(use) for use in uses}

    def _stages_in_use(self, stored: WorkspaceSpec) -> Iterator[Problem]:
        remaining = _stages(self._spec)
        for listing, (pipeline, stage) in _stages(stored).items():
            if listing not in remaining and self._table.listed(listing, limit=1):
                yield Problem(
                    ("pipelines", pipeline), f'the stage "{stage}" holds deals, so it cannot be deleted'
                )


def _stages(spec: WorkspaceSpec) -> dict[str, tuple[str, str]]:
    return {
        stage_listing(name, stage.name): (name, stage.name)
        for name, pipeline in spec.pipelines.items()
        for stage in pipeline.all_stages()
    }


def _secret_values(
    spec: WorkspaceSpec, stored: Secrets, edit: Edit
) -> tuple[dict[SecretUse, str], list[Path]]:
    """The values that came with the edit, and the places in its document that keep their stored one."""
    values: dict[SecretUse, str] = {}
    kept: list[Path] = []
    problems = []
    for use in spec.secrets():
        section, name, *_ = use.path
        # An orphan may name the same variable and an origin that whoever holds the value has never seen.
        if name not in edit.document.get(section, ()):
            continue
        if value := edit.secrets.get(use.ref.env, "").strip():
            values[use] = value
        elif slot_of(use) in stored.by_slot:
            kept.append(use.path)
        else:
            destination = f" for {use.origin}" if use.origin else ""
            problems.append(
                Problem(use.path, f"{use.ref.env} is not set, and no secret is stored{destination}")
            )
    if problems := [*problems, *_unusable(values)]:
        raise Invalid(problems)
    return values, kept


def _unusable(values: Mapping[SecretUse, str]) -> Iterator[Problem]:
    for use, value in values.items():
        if not value.isprintable():
            yield Problem(use.path, f"{use.ref.env} holds a line break or another control character")
        elif len(value.encode()) > MAX_SECRET_BYTES:
            yield Problem(use.path, f"{use.ref.env} is longer than {MAX_SECRET_BYTES} bytes")
