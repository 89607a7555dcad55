"""Built-in tools that an agent gets by listing their names."""

from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec

from balcao.spec import Language
from balcao.tools.contract import Arguments, Outcome, Tool
from balcao.tools.local import LocalContext

WEEKDAYS: dict[Language, tuple[str, ...]] = {
    "pt-BR": (
        "segunda-feira",
        "terça-feira",
        "quarta-feira",
        "quinta-feira",
        "sexta-feira",
        "sábado",
        "domingo",
    ),
    "en": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
}

CURRENT_DATETIME = Tool(
    name="current_datetime",
    description=(
        "Gives the date, time and weekday now, where the business is. "
        "Use it before working out any relative date, such as today or next Thursday."
    ),
    parameters='{"type":"object","properties":{},"additionalProperties":false}',
    effect="read",
    executor="clock",
)

NATIVE_TOOLS = {tool.name: tool for tool in (CURRENT_DATETIME,)}


def read_clock(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    workspace = context.workspace
    now = datetime.fromtimestamp(context.now, ZoneInfo(workspace.timezone))
    reading = {
        "datetime": now.isoformat(timespec="seconds"),
        "weekday": WEEKDAYS[workspace.language][now.weekday()],
        "timezone": workspace.timezone,
    }
    return Outcome("ok", msgspec.json.encode(reading).decode())
