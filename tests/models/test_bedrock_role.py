import hashlib
import hmac
import re
from urllib.parse import quote

import pytest
from botocore.credentials import Credentials

from balcao.aws.signing import sign_for_bedrock
from balcao.models.interface import ModelError
from tests.models.samples import prompt
from tests.support.vendors.base import KEY
from tests.support.vendors.bedrock import Bedrock

TOKEN = "dummy-session-token-0123456789"
SIGN = sign_for_bedrock(Credentials("AKIDDUMMY", "dummy-secret", TOKEN))
AS_ROLE = {"api_key": None, "key": None, "sign": SIGN}


def expected_signature(request, host):
    """Signature Version 4, worked out as the service does from what it received."""
    scope, names = re.search(
        r"=AKIDDUMMY/(\S+), SignedHeaders=(\S+),", request.headers["authorization"]
    ).groups()
    headers = "".join(f"{name}:{(request.headers | {'host': host})[name]}\n" for name in names.split(";"))
    canonical = ["POST", quote(request.url), "", headers, names, hashlib.sha256(request.body).hexdigest()]
    hashed = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = b"AWS4dummy-secret"
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{hashed}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def test_without_a_key_the_request_is_signed_as_the_role(client_of):
    vendor = Bedrock()

    client_of(vendor, **AS_ROLE).ask(prompt())

    (request,) = vendor.requests
    assert "/sa-east-1/bedrock/aws4_request" in request.headers["authorization"]
    assert request.headers["authorization"].endswith(
        expected_signature(request, vendor.host.partition("//")[2])
    )
    assert request.headers["x-amz-security-token"] == TOKEN


def test_a_key_is_used_instead_of_the_role(client_of):
    vendor = Bedrock()

    client_of(vendor, sign=SIGN).ask(prompt())

    assert vendor.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_role_may_go_to_a_host_that_the_operator_allowed(client_of):
    assert client_of(Bedrock(), **AS_ROLE, base_url="http://127.0.0.1").ask(prompt()).stop == "done"


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "https://models.example"},
        {"base_url": f"{Bedrock.host}.models.example"},
        {"region": "models.example/"},
        {"region": "s3-us-west-2"},
        {"region": ""},
        {"sign": None},
    ],
)
def test_the_role_never_goes_to_a_host_that_the_workspace_chose(client_of, options):
    client = client_of(Bedrock(), **AS_ROLE | options)

    with pytest.raises(ModelError, match="give an api_key") as raised:
        client.ask(prompt())

    assert (raised.value.kind, client.transport.urls) == ("credentials", [])


def test_a_session_token_quoted_in_an_error_is_masked(client_of):
    client = client_of(Bedrock(), **AS_ROLE)
    mismatch = client.vendor.error(
        403, f"The Canonical String should have been\nx-amz-security-token:{TOKEN}\n"
    )

    with pytest.raises(ModelError, match=r"should have been \[secret\]$"):
        client.ask(prompt(), mismatch)
