import pytest
from msgspec.structs import replace

from balcao.tools.contract import Pretence
from tests.http_tool.support import ANA, BEARER, Remote, spec_of

CALLER = replace(ANA, values={"$contact.{{saldo}}": 912})
READING = {"map": {"total": "$.total"}, "output": "R$ $tool.total", "save": {"contact": {"t": "$tool.total"}}}


def pretend(given=None, **keys):
    remote = Remote()
    spec = spec_of("POST", request={"body": {"saldo": "$contact.saldo"}}, **keys)
    outcome = remote.run(spec, caller=CALLER, pretence=Pretence(given), reveal=pytest.fail)
    assert remote.requests == []
    return outcome


@pytest.mark.parametrize("scheme", ["Bearer", "Basic"])
def test_a_held_back_call_is_shown_to_staff_and_counts_as_done(scheme):
    outcome = pretend(auth={**BEARER, "type": scheme.lower()}, response=READING)
    assert outcome.status == "ok"
    assert "This is a test, so the call was not made" in outcome.content
    assert outcome.shown.startswith("POST https://erp.test/orders\n")
    assert outcome.shown.endswith(f'Authorization: {scheme} [secret]\n\n{{"saldo":912}}')


@pytest.mark.parametrize("response", [{"total": 10.25}, '{"total": 10.25}'])
def test_a_given_response_is_mapped_and_saved(response):
    outcome = pretend(response, response=READING)
    assert (outcome.content, outcome.saves[0].value) == ("R$ 10.25", 10.25)


def test_the_fields_that_a_direct_tool_reads_are_not_shown():
    assert pretend(mode="direct", response=READING).shown.endswith('{"saldo":"private"}')
