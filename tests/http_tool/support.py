from balcao.ids import new_id
from balcao.local.server import json_response
from balcao.net.transport import Response
from balcao.tools.contract import Caller, OutsideContext
from balcao.tools.http.execute import run_http_tool
from balcao.tools.http.spec import HttpToolSpec
from balcao.validation import parse, problems
from tests.support.clock import ManualClock

ANA = Caller("sofia", "conversation-1", "contact-1", phone="+5511987654321", name="Ana Júlia")
SECRET = "s3cr3t/k+y=Zq9"
BEARER = {"type": "bearer", "secret": {"env": "ERP_TOKEN"}}


def spec_of(method="GET", url="https://erp.test/orders", request=None, **keys):
    request = {"method": method, "url": url, **(request or {})}
    return parse(HttpToolSpec, {"type": "http", "description": "Orders.", "request": request, **keys})


def text_response(text, status=200, content_type="text/plain"):
    return Response(status, {"content-type": content_type}, text.encode())


class Remote:
    """A transport that gives its answers in order, and then repeats the last."""

    def __init__(self, *answers):
        self.answers = list(answers) or [json_response({})]
        self.requests = []
        self.clock = ManualClock()
        self.workspace = new_id()

    def send(self, request):
        self.requests.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer

    def run(
        self,
        spec,
        arguments=None,
        caller=ANA,
        seconds=100,
        reveal=lambda _: SECRET,
        transport=None,
        **options,
    ):
        tool, arguments = spec.compile("orders"), arguments or {}
        assert not [*spec.problems(), *problems(tool.parameters, arguments)]
        deadline = self.clock.now() + seconds
        options = {"workspace": self.workspace, **options}
        context = OutsideContext(caller, "call-1", deadline, self.clock, transport or self, reveal, **options)
        return run_http_tool(tool, arguments, context)


def request_for(spec, arguments=None, **options):
    remote = Remote()
    remote.run(spec, arguments, **options)
    (request,) = remote.requests
    return request
