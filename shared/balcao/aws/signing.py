"""Signature Version 4, for requests that do not go through a botocore client."""

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from msgspec.structs import replace

from balcao.models.interface import Signer
from balcao.net.transport import Request


def sign_for_bedrock(credentials: Credentials) -> Signer:
    def sign(request: Request, region: str) -> Request:
        signed = AWSRequest(request.method, request.url, request.headers, request.body)
        # Frozen anew each time: a role's credentials rotate, and must not do so halfway through signing.
        SigV4Auth(credentials.get_frozen_credentials(), "bedrock", region).add_auth(signed)
        return replace(request, headers={name.lower(): value for name, value in signed.headers.items()})

    return sign
