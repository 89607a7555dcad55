import json

from balcao.models.interface import AssistantMessage, Call, Prompt, ResultMessage, ToolSchema, UserMessage

TEXT = {"type": "string"}


def tool(name, description="Faz algo.", /, **schema):
    return ToolSchema(name, description, json.dumps({"type": "object", **schema}))


ORDER = tool(
    "consultar_pedido",
    "Consulta um pedido pelo número. Não use para pedidos novos.",
    properties={"numero": TEXT, "itens": {"type": "integer"}},
    required=["numero"],
    additionalProperties=False,
)
CLOCK = tool("current_datetime")
TOOLS = (ORDER, CLOCK)
QUESTION = UserMessage("cadê o pedido 731?")


def prompt(*messages, tools=TOOLS, system="Você é a Sofia.", **options):
    return Prompt(system, list(messages or [QUESTION]), tools, **options)


def answered(message, content="enviado", failed=False):
    """An assistant's message, followed by a result for each of its calls."""
    return [message, *(ResultMessage(call, content, failed) for call in message.calls)]


def exchange(call_id="c1", name="consultar_pedido", arguments='{"numero":"731"}', text="", **result):
    return answered(AssistantMessage(text, (Call(call_id, name, arguments),)), **result)


def calls_of(completion):
    return [(call.name, json.loads(call.arguments)) for call in completion.message.calls]
