"""Getting a workspace onto the local stack: its key, its made-up secrets, the apply and the publish."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from balcao.channels.whatsapp.spec import WhatsAppSpec
from balcao.cli.client import Api
from balcao.cli.workspace_file import WorkspaceFile
from balcao.drafts.checks import checked_spec
from balcao.errors import Invalid, Unauthorized
from balcao.ids import digest
from balcao.local import sample_erp
from balcao.local.model_choice import model_from
from balcao.local.packaging import PROJECT
from balcao.local.stack import GRAPH_ORIGIN, LOOPBACK_HOSTS, LocalStack
from balcao.local.whatsapp import Number
from balcao.models.spec import ModelSpec
from balcao.net.transport import origin_of
from balcao.workspaces.keys import authenticate, create_key, create_workspace
from balcao.workspaces.spec import WorkspaceSpec, secrets_of
from balcao.workspaces.workspace import find_workspace, load_draft, load_workspace

EXAMPLE = PROJECT / "examples" / "loja.yaml"


class _Remembered(Struct):
    """About one workspace, from one run to the next."""

    key: str = ""
    applied: str = ""
    made_up: dict[str, str] = {}


class DevWorkspace:
    def __init__(self, file: Path | None, state: Path) -> None:
        """Checks the file, so that a mistake shows before anything is started."""
        self.is_example = file is None
        self._file = WorkspaceFile(file or EXAMPLE)
        self._environment = dict(os.environ)
        hosts = list(LOOPBACK_HOSTS)
        if self.is_example:
            model = self._file.document["models"]["main"] = model_from(os.environ)
            self._environment["ERP_TOKEN"] = sample_erp.TOKEN
            if host := urlsplit(model.get("base_url", "")).hostname:
                hosts.append(host)
        self.parameters = {"PrivateHosts": ",".join(dict.fromkeys(hosts))}
        try:
            self._spec = checked_spec(self._file.document)
        except Invalid as error:
            raise self._file.located(error.problems) from None
        self.name = self._spec.name
        self._memory = state / f"{self.name}.json"
        self.channels: dict[str, WhatsAppSpec] = {}
        self.models: dict[str, ModelSpec] = {}
        self.simulated: dict[str, str] = {}
        """The phone number id of each channel that the simulator plays."""

    def install(self, stack: LocalStack, progress: Callable[[str], None]) -> Api:
        remembered = _Remembered()
        with suppress(FileNotFoundError):
            remembered = msgspec.json.decode(self._memory.read_bytes(), type=_Remembered)
        self._ensure_key(stack, remembered)
        for use in secrets_of("channels", _simulated(self._spec)):
            remembered.made_up.setdefault(use.ref.env, secrets.token_hex(16))
        self._remember(remembered)
        api = Api(stack.url, remembered.key)
        environment = remembered.made_up | {name: value for name, value in self._environment.items() if value}
        version = digest(msgspec.json.encode([self._file.document, self._file.secrets(environment)]))
        # Applying the same file again would undo whatever was applied through the CLI since.
        if version == remembered.applied:
            progress(f"Keeping workspace {self.name} as it was left, since its file has not changed")
        else:
            progress(f"Applying and publishing workspace {self.name}")
            self._file.submit(api, "apply", environment)
            for agent in self._spec.agents:
                api.post("agents", agent, "publish")
            remembered.applied = version
            self._remember(remembered)
        self.connect_simulator(stack)
        return api

    def _ensure_key(self, stack: LocalStack, remembered: _Remembered) -> None:
        store, now = stack.services.store, stack.services.clock.now()
        try:
            authenticate(store, remembered.key)
        except Unauthorized:
            if found := find_workspace(store, self.name):
                _, remembered.key = create_key(found[0], self.name, "owner", now)
            else:
                remembered.key, remembered.applied = create_workspace(store, self.name, now), ""

    def connect_simulator(self, stack: LocalStack) -> None:
        table = stack.services.store.table(self.name)
        workspace = load_workspace(table)
        draft = load_draft(table, workspace)
        self.channels, self.models = draft.channels, draft.models
        for name, channel in _simulated(draft).items():
            values = {
                use.path[-1]: stack.services.vault.reveal(table, workspace, use)
                for use in secrets_of("channels", {name: channel})
            }
            webhook = stack.webhook_url(self.name, name)
            stack.whatsapp.register(
                Number(channel.phone_number_id, values["access_token"], values["app_secret"], webhook)
            )
            self.simulated[name] = channel.phone_number_id

    def _remember(self, remembered: _Remembered) -> None:
        self._memory.touch(0o600)
        self._memory.write_bytes(msgspec.json.encode(remembered))


def _simulated(spec: WorkspaceSpec) -> dict[str, WhatsAppSpec]:
    return {
        name: channel
        for name, channel in spec.channels.items()
        if origin_of(channel.graph_url) == GRAPH_ORIGIN
    }
