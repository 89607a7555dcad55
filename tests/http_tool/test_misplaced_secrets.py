import pytest

from balcao.drafts.checks import checked_spec
from balcao.errors import Invalid
from tests.http_tool.support import BEARER

REFERENCE = {"env": "ERP_TOKEN"}


def checked(**parts):
    request = {"method": "POST", "url": "https://erp.test/", **parts}
    tool = {"type": "http", "description": "Cria.", "request": request, "auth": BEARER}
    return checked_spec({"name": "loja", "tools": {"criar": tool}}).tools["criar"]


@pytest.mark.parametrize(
    ("parts", "path"),
    [
        ({"body": {"login": [{"token": REFERENCE}]}}, ("body", "login", 0, "token")),
        ({"body": REFERENCE}, ("body",)),
        ({"query": {"key": REFERENCE}}, ("query", "key")),
        ({"headers": {"X-Key": REFERENCE}}, ("headers", "X-Key")),
    ],
)
def test_a_secrets_variable_in_the_request_is_refused(parts, path):
    with pytest.raises(Invalid, match="only auth holds secrets") as raised:
        checked(**parts)
    assert [problem.path for problem in raised.value.problems] == [("tools", "criar", "request", *path)]


@pytest.mark.parametrize("body", [{"env": "sandbox"}, {"env": "PROD", "region": "br"}])
def test_an_apis_own_env_key_is_kept(body):
    assert checked(body=body).request.body == body
