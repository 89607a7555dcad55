"""The imitations must refuse bad requests, or the other tests prove nothing."""

import json

import pytest
from msgspec.structs import replace

from tests.models.samples import QUESTION, exchange, prompt


def with_unknown_field(body, history):
    body["surprise"] = 1


def with_unknown_nested_field(body, history):
    history[-1]["surprise"] = 1


def without_the_result(body, history):
    history.pop()


@pytest.mark.parametrize("spoil", [with_unknown_field, with_unknown_nested_field, without_the_result])
def test_a_spoiled_request_is_refused(client_of, vendor, spoil):
    client_of(vendor).ask(prompt(QUESTION, *exchange()))
    body = vendor.body
    spoil(body, body.get("messages") or body.get("input") or body["contents"])

    assert vendor(replace(vendor.requests[0], body=json.dumps(body).encode())).status == 400
