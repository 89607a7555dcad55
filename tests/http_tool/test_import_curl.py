import json
import shlex
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balcao.drafts.imports.importing import ToolImport, import_tools
from balcao.errors import Invalid
from balcao.tools.http.spec import HttpToolSpec
from balcao.validation import parse
from tests.http_tool.support import request_for

KEY = "sk-live-77aa01bc"


def imported(command):
    result = import_tools(ToolImport(command))
    (tool,) = result.tools.values()
    return tool, "\n".join(result.notes)


def sent(command, **arguments):
    return request_for(parse(HttpToolSpec, imported(command)[0]), arguments)


@pytest.mark.parametrize(
    "command",
    [
        """curl 'https://erp.test/a' \\\n  -H 'content-type: application/json' \\\n"""
        """  -H 'sec-fetch-mode: cors' --data-raw $'{"n":"d\\'\\u00e1gua"}' --compressed""",
        """curl --location --request POST 'https://erp.test/a' \\\r\n--data '{\n"n": "d'\\''água"}'""",
        """$ curl -sSXPOST --url "https://erp.test/a" --json "{\\"n\\": \\"d'água\\"}" | jq .""",
        """# Create\ncurl https://erp.test/a \\ \n -d$'{"n":"d\\x27\\xc3\\xa1gua"}' # done""",
        """curl ^"https://erp.test/a^" ^\n  --data-raw ^"^{^\\^"n^\\^":^\\^"d'^água^\\^"^}^\"""",
        """curl "https://erp.test/a" ^\n--data "{\\"n\\":\\"d'água\\"}\"""",
    ],
)
def test_a_command_is_read_however_its_source_quotes_it(command):
    request = sent(command)
    assert (request.method, request.url) == ("POST", "https://erp.test/a")
    assert (request.headers["Content-Type"], json.loads(request.body)) == (
        "application/json",
        {"n": "d'água"},
    )


def test_data_is_a_form_or_with_get_the_query():
    data = "-d a=1 -d 'a=2&b=x+y' --data-urlencode 'c=R$ 5&+'"
    encoded = "a=1&a=2&b=x%20y&c=R%24%205%26%2B"
    assert sent(f"curl https://erp.test/ {data}").body.decode() == encoded
    request = sent(f"curl -G https://erp.test/?z=0 {data}")
    assert (request.method, request.body) == ("GET", None)
    assert parse_qsl(urlsplit(request.url).query) == parse_qsl(f"z=0&{encoded}")


def test_the_gaps_in_a_documented_command_become_parameters():
    request = sent("curl 'https://erp.test/{shopId}/:id/<x>.json?q={{id}}'", shop_id="a", id="b", x="c")
    assert request.url == "https://erp.test/a/b/c.json?q=b"


@pytest.mark.parametrize(
    ("options", "auth"),
    [
        (f"-H 'Authorization: Bearer {KEY}' -H 'X-Copy: {KEY}'", {"type": "bearer"}),
        (f"-b 'sid={KEY}x' --oauth2-bearer {KEY}", {"type": "bearer"}),
        (f"-u ana:{KEY}", {"type": "basic", "username": "ana"}),
        (f"-u {KEY}:", {"type": "basic"}),
        (f"-u {KEY}", {"type": "basic"}),
        (f"-u {KEY}:X", {"type": "api_key", "header": "Authorization", "prefix": "Basic"}),
        (
            f"-H 'Authorization: Token {KEY}'",
            {"type": "api_key", "header": "Authorization", "prefix": "Token"},
        ),
        (f"-H 'access_token: ${KEY}'", {"type": "api_key", "header": "access_token"}),
        (f"-H 'X-Shop-Key: {KEY}'", {"type": "api_key", "header": "X-Shop-Key"}),
    ],
)
def test_a_credential_becomes_a_variable_and_its_value_is_gone(options, auth):
    result = import_tools(ToolImport(f"curl https://erp.test/a {options}"))
    (variable,) = result.secrets
    assert result.tools["get_a"]["auth"] == {**auth, "secret": {"env": variable}}
    assert KEY not in repr(result)


@pytest.mark.parametrize(
    "rest",
    [
        f"https://erp.test/?api_key={KEY}",
        f"https://erp.test/token/{KEY}/send",
        f"https://erp.test/ -d client_secret={KEY}",
        f"""https://erp.test/ --json '{{"login": [{{"senha": "{KEY}"}}]}}'""",
        f"https://ana:{KEY}@erp.test/ -H 'X-Api-Key: {KEY}'",
    ],
)
def test_a_credential_that_auth_cannot_hold_is_reported_and_gone(rest):
    tool, notes = imported(f"curl {rest}")
    assert KEY not in f"{tool}{notes}"
    assert "credential" in notes


def test_what_is_left_out_is_reported():
    tool, notes = imported("curl -k https://erp.test/ -d a=1 -H 'Idempotency-Key: 1' -H 'Origin: x'; ls")
    assert "headers" not in tool["request"]
    assert all(word in notes for word in ("--insecure", "Idempotency-Key", "Origin", "What follows"))


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("-F a=@b", "multipart"),
        ("-d @body.json", "reads a file"),
        ("-I", "its method"),
        ("-H 'Content-Type: text/xml' -d '<a/>'", "neither JSON nor a form"),
        ("--json '{'", "not valid JSON"),
        ("-d 'a=$tool.x'", "$tool."),
        ("--frobnicate", "--frobnicate"),
        ("'oops", "never closed"),
        (f"-H Authorization:Bearer {KEY}", "more than one URL"),
    ],
)
def test_what_no_tool_can_do_is_refused_without_quoting_the_command(rest, reason):
    with pytest.raises(Invalid) as raised:
        imported(f"curl https://erp.test/ -u a:{KEY} {rest}")
    assert reason in str(raised.value)
    assert KEY not in str(raised.value)


def in_double_quotes(word):
    return '"' + "".join(f"\\{c}" if c in '"\\$`' else c for c in word) + '"'


def as_bytes(word):
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode()) + "'"


PIECES = [*"'\"\\$`^#;|&=+%@<> \n\té😀a", "$phone", "$$name", "${A}", "$(a)", "\\\n", "-H"]
TEXT = st.text(max_size=8) | st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
QUOTING = st.sampled_from([shlex.quote, in_double_quotes, as_bytes])
repeatable = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@repeatable
@given(TEXT, QUOTING, st.sampled_from([" ", " \\\n  ", "\t"]), st.booleans())
def test_an_imported_tool_sends_the_commands_own_values(text, quoted, gap, as_json):
    data = (
        ["--json", json.dumps({"v": [text]}, ensure_ascii=False)]
        if as_json
        else ["--data-urlencode", f"v={text}"]
    )
    words = [f"https://erp.test/a?{urlencode({'q': text})}", "-X", "PUT", *data]
    request = sent(gap.join(["curl", *map(quoted, words)]))
    assert parse_qsl(urlsplit(request.url).query, keep_blank_values=True) == [("q", text)]
    if as_json:
        assert json.loads(request.body) == {"v": [text]}
    else:
        assert parse_qsl(request.body.decode(), keep_blank_values=True) == [("v", text)]


WORDS = ["-H", "-d", "-u", "-G", "-X", "--json", "https://erp.test/", "http://[", "A: b", "{}", "-"]


@repeatable
@given(st.lists(TEXT | st.sampled_from(WORDS), max_size=5))
def test_any_command_is_imported_or_refused_and_never_shows_its_credential(words):
    try:
        result = import_tools(ToolImport(f"curl -H 'Authorization: Bearer {KEY}' {' '.join(words)}"))
    except Invalid as error:
        result = error
    assert KEY not in repr(result)


def test_a_postman_variable_without_quotes_becomes_a_number():
    command = r"""curl https://erp.test/ --json '{"n":"{{nome}}","t":"\":{{x}}","l":[{{qtd}}],"q":{{qtd}}}'"""

    assert json.loads(sent(command, nome="Ana", qtd=3).body) == {"n": "Ana", "t": '":{{x}}', "l": [3], "q": 3}
    assert "qtd has no quotes" in imported(command)[1]


def test_a_query_that_reads_like_a_secrets_variable_stays_in_the_url():
    assert sent("curl 'https://erp.test/a?env=PROD'").url == "https://erp.test/a?env=PROD"
