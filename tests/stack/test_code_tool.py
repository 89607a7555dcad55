import json
import re
import shlex
import time

import pytest
import yaml
from click.testing import CliRunner

from balcao.aws.invoker import LambdaInvoker
from balcao.cli.main import main
from balcao.cli.yaml_file import read_yaml
from balcao.errors import Invalid, Unavailable
from balcao.local.engine import local_clients
from balcao.local.packaging import PROJECT
from balcao.local.server import LoopbackServer
from balcao.local.tool_function import deploy_function
from balcao.net.transport import Response
from balcao.tools.code.execute import run_code_tool
from balcao.tools.code.spec import CodeToolSpec
from balcao.tools.contract import Caller, OutsideContext, Pretence, Retry, Save
from balcao.validation import parse
from balcao.workspaces.functions import allow_function, revoke_function
from tests.management.support import Terminal
from tests.support.clock import ManualClock
from tests.support.scripted import call

EXAMPLE = PROJECT / "examples" / "code-tool"
MANUAL = (PROJECT / "docs" / "code-tool.md").read_text("utf-8")
PUPPET = "balcao-tool-puppet"
PUPPET_CODE = """
import json, time

def handler(event, context):
    script = event["arguments"]["script"]
    with open(script["log"], "a") as log:
        print(json.dumps(event), file=log)
    time.sleep(script.get("sleep", 0))
    if len(open(script["log"]).readlines()) <= script.get("crashes", 0):
        raise RuntimeError("password=hunter2")
    return script.get("answer", {"result": "feito"})
"""
CALLER = Caller(
    "sofia", "c1", "p1", "5511987650001", "Ana", {"$contact.{{cep}}": "01310100", "$contact.{{cpf}}": "123"}
)


def code_tool(**keys):
    parameters = {"script": {"type": "object"}}
    return {"type": "code", "description": "Calcula.", "function": PUPPET, "parameters": parameters, **keys}


class Puppet:
    """A real function on the engine that does what its arguments say, and notes each event."""

    def __init__(self, clients, log):
        self.invoker, self.log, self.clock = LambdaInvoker(clients), log, ManualClock()

    def script(self, **script):
        return {"log": str(self.log), **script}

    def run(self, script=None, given=None, **keys):
        spec = parse(CodeToolSpec, code_tool(**keys))
        given = {"caller": CALLER, "workspace": "loja", "functions": lambda: [spec.function], **(given or {})}
        outside = OutsideContext(
            call_key="k1",
            deadline=self.clock.now() + 60,
            clock=self.clock,
            transport=None,
            reveal=None,
            **given,
        )
        return run_code_tool(
            self.invoker, spec.compile("calcular"), {"script": self.script(**script or {})}, outside
        )

    @property
    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()] if self.log.exists() else []


@pytest.fixture(scope="module")
def deployed(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("puppet")
    (folder / "handler.py").write_text(PUPPET_CODE)
    deploy_function(stack.clients, PUPPET, folder)


@pytest.fixture
def puppet(stack, deployed, tmp_path):
    return Puppet(stack.clients, tmp_path / "events")


def test_the_example_quotes_freight_after_the_manuals_command(stack, new_business, monkeypatch):
    business = new_business()
    example = read_yaml(EXAMPLE / "workspace.yaml").data
    business.document["tools"] = example["tools"]
    business.document["models"] = example["models"]
    business.publish(**example["agents"]["leo"])
    (command,) = re.findall(r"(?m)^balcao (operator deploy-local \S+ \S+ \S+)", MANUAL)
    monkeypatch.chdir(PROJECT)
    arguments = shlex.split(command.replace(example["name"], business.name))
    deployment = CliRunner().invoke(main, [*arguments, "--endpoint", stack.engine.url])
    assert deployment.exit_code == 0, deployment.output
    customer = business.customer()

    assert "R$ 18,90" in customer.asks("Quanto é o frete para o CEP 01310-100?")[0]
    assert "8 dígitos" in customer.asks("E o frete para o CEP 123?")[0]


def test_a_function_revoked_in_mid_turn_is_not_invoked(stack, business, puppet):
    allow_function(stack.services.store, business.name, PUPPET, time.time())
    business.document["tools"]["calcular"] = code_tool()
    business.publish(tools=["calcular"])
    made = call("calcular", script=puppet.script())

    def revoke_then_call_again(_):
        revoke_function(stack.services.store, business.name, PUPPET, time.time())
        return call("calcular", script=puppet.script(again=True))

    business.model.will(made, revoke_then_call_again)
    customer = business.customer()
    customer.asks("oi")

    assert [made["status"] for made in customer.calls()] == ["ok", "error"]
    assert [event["workspace"] for event in puppet.events] == [business.name]


def test_a_direct_result_reaches_the_customer_and_no_model_or_trace(stack, business, tmp_path):
    (tmp_path / "handler.py").write_text("def handler(event, context): return {'result': 'Senha: zq-4471'}")
    deploy_function(stack.clients, "balcao-tool-senha", tmp_path)
    allow_function(stack.services.store, business.name, "balcao-tool-senha", time.time())
    business.document["tools"]["senha"] = code_tool(function="balcao-tool-senha", mode="direct")
    business.publish(tools=["senha"])
    business.model.will(call("senha"))
    customer = business.customer()

    assert "Senha: zq-4471" in customer.asks("minha senha?")

    trace = customer.trace()
    customer.asks("obrigado")
    assert "zq-4471" not in json.dumps([trace, *(asked.body for asked in business.model.requests)])


def test_the_event_holds_only_the_variables_that_the_tool_lists(puppet):
    puppet.run(context=["$phone", "$deal_id", "$contact.{{cep}}", "$conversation.origem"])

    assert puppet.events == [
        {
            "workspace": "loja",
            "agent": "sofia",
            "tool": "calcular",
            "arguments": {"script": puppet.script()},
            "caller": {
                "contact_id": "p1",
                "conversation_id": "c1",
                "phone": "5511987650001",
                "deal_id": None,
                "contact": {"cep": "01310100"},
                "conversation": {"origem": None},
            },
            "idempotency_key": "k1",
        }
    ]


def test_an_object_result_gives_values_and_saves(puppet):
    save = {"contact": {"cep": "01310100"}, "conversation": {"cupom": None}}

    outcome = puppet.run({"answer": {"result": {"região": "Sul"}, "save": save}})

    assert (outcome.status, outcome.content, outcome.values) == ("ok", '{"região":"Sul"}', {"região": "Sul"})
    assert outcome.saves == (Save("contact", "cep", "01310100"), Save("conversation", "cupom", None))


def test_a_long_result_is_cut_where_the_model_can_see(puppet):
    outcome = puppet.run({"answer": {"result": "x" * 20_000}})

    assert outcome.content == "x" * 12_000 + "\n[Cut: these are the first 12000 of 20000 characters.]"


def test_the_functions_own_error_goes_to_the_model_and_is_not_retried(puppet):
    outcome = puppet.run({"answer": {"error": "Peça o CEP."}}, effect="read")

    assert (outcome.status, outcome.content, len(puppet.events)) == ("error", "Peça o CEP.", 1)


@pytest.mark.parametrize(
    ("effect", "status", "tries"),
    [("write", "unknown", 1), ("idempotent", "unknown", 3), ("read", "error", 3)],
)
def test_a_crash_is_retried_only_where_safe_and_its_trace_is_withheld(puppet, effect, status, tries):
    outcome = puppet.run({"crashes": 9}, effect=effect)

    assert (outcome.status, len(puppet.events)) == (status, tries)
    assert "crashed" in outcome.content
    assert not re.search("hunter2|RuntimeError|handler.py", repr(outcome))


def test_retries_follow_the_agents_policy_and_keep_their_key(puppet):
    outcome = puppet.run({"crashes": 3}, {"retry": Retry(attempts=4, wait_seconds=0.5)}, effect="read")

    assert (outcome.content, puppet.clock.slept) == ("feito", [0, 0.5, 2, 8])
    assert [event["idempotency_key"] for event in puppet.events] == ["k1"] * 4


def test_no_retry_starts_that_the_timeout_has_no_room_for(puppet):
    puppet.run({"crashes": 9}, {"retry": Retry(attempts=5, wait_seconds=2)}, effect="read", timeout_seconds=9)

    assert len(puppet.events) == 2


def test_a_write_that_outlasts_its_timeout_is_unknown(puppet):
    outcome = puppet.run({"sleep": 4}, timeout_seconds=1)

    assert outcome.status == "unknown"
    assert "did not answer in time" in outcome.content


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Response(500, {"x-amzn-errortype": "ServiceException"}, b"{}"), "unknown"),
        (Response(429, {"x-amzn-errortype": "TooManyRequestsException"}, b"{}"), "error"),
        (None, "unknown"),
    ],
)
def test_the_aws_client_never_repeats_a_write(tmp_path, answer, status):
    requests = []

    with LoopbackServer(lambda request: requests.append(request) or answer) as failing_lambda:
        outcome = Puppet(local_clients(failing_lambda.url), tmp_path / "events").run()

    assert (outcome.status, len(requests)) == (status, 1)


def test_a_write_whose_permission_cannot_be_read_is_not_run_and_is_not_unknown(puppet):
    def unreadable():
        raise Unavailable("AWS get_item failed")

    assert (puppet.run(given={"functions": unreadable}).status, puppet.events) == ("error", [])


def test_a_function_that_does_not_exist_changed_nothing(puppet):
    outcome = puppet.run(function="balcao-tool-missing")

    assert outcome.status == "error"
    assert "set up wrongly" in outcome.content


@pytest.mark.parametrize(
    "answer",
    [
        None,
        {},
        "zq-4471",
        {"statusCode": 200, "body": "zq-4471"},
        {"result": "zq-4471", "error": "zq-4471"},
        {"error": "zq-4471", "save": {"contact": {"a": 1}}},
        {"result": 1, "save": {"deal": {"a": 1}}},
        {"result": 1, "save": {"contact": {"zq-4471": 1}}},
    ],
)
def test_a_write_with_a_malformed_answer_is_unknown_and_nothing_of_it_is_used(puppet, answer):
    outcome = puppet.run({"answer": answer})

    assert outcome.status == "unknown"
    assert "zq-4471" not in repr(outcome)


def test_a_direct_result_that_is_not_text_goes_to_nobody(puppet):
    outcome = puppet.run({"answer": {"result": {"senha": "zq-4471"}}}, mode="direct", effect="read")

    assert outcome.status == "error"
    assert "zq-4471" not in repr(outcome)


@pytest.mark.parametrize(
    "given", [{"functions": lambda: ["balcao-tool-other"]}, {"caller": Caller("sofia", "c1", "p1")}]
)
def test_a_lookup_is_not_invoked_without_the_operators_leave_or_the_phone_that_it_takes(puppet, given):
    outcome = puppet.run(given=given, effect="read", context=["$phone"])

    assert (outcome.status, puppet.events) == ("error", [])


@pytest.mark.parametrize(("response", "content"), [(None, "This is a test"), ({"result": "R$ 10"}, "R$ 10")])
def test_a_test_chat_shows_the_event_and_invokes_nothing(puppet, response, content):
    outcome = puppet.run(given={"pretence": Pretence(response)})

    assert content in outcome.content
    assert json.loads(outcome.shown.removeprefix(f"Invoke {PUPPET}"))["tool"] == "calcular"
    assert puppet.events == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"function": "payroll"}, "starts with balcao-tool-"),
        ({"function": "arn:aws:lambda:us-east-1:111122223333:function:balcao-tool-x"}, "not the ARN"),
        ({"context": ["$fone"]}, 'Did you mean "\\$phone"'),
        ({"context": ["phone"]}, "must be one variable"),
        ({"context": ["$phone $name"]}, "must be one variable"),
        ({"context": ["$tool.{{script}}"]}, "sent every argument"),
    ],
)
def test_a_mistake_in_the_tool_is_refused_when_saved(new_business, keys, message):
    business = new_business()
    business.document["tools"]["calcular"] = code_tool(**keys)

    with pytest.raises(Invalid, match=message):
        business.apply()


def test_the_manuals_tool_applies(business):
    (example,) = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)

    plan = business.api.post("workspace", "apply", document=yaml.safe_load(example))

    assert [change["path"] for change in plan["changes"]] == [["tools", "cotar_frete"]]


@pytest.fixture
def terminal(stack, business, tmp_path):
    business.document["tools"]["calcular"] = code_tool()
    business.apply()
    allow_function(stack.services.store, business.name, PUPPET, 0)
    return Terminal(business, tmp_path / "answer.json")


def test_a_tool_test_takes_a_file_as_the_functions_raw_answer(terminal):
    output = terminal.run("tool", "test", "calcular", "--response", terminal.write('{"result":"x"}'))

    assert 'Response, as given:\n  {"result":"x"}\nThe model would get:\n  x\n' in output


def test_a_live_tool_test_shows_the_event_and_the_raw_answer(terminal, puppet):
    arguments = json.dumps({"script": puppet.script(answer={"preco": 7})})

    lines = terminal.fails("tool", "test", "calcular", "--args", arguments, "--live").splitlines()

    assert lines[:2] == ["Request:", f"  Invoke {PUPPET}"]
    assert [json.loads(lines[2])] == puppet.events
    assert (lines[3], json.loads(lines[4])) == ("Response:", {"preco": 7})
