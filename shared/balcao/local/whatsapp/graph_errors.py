"""The Graph API's refusals."""

from balcao.local.server import json_response
from balcao.net.transport import Response

INVALID_PARAMETER = 100
INVALID_TOKEN = 190
THROUGHPUT = 130429
MISSING_VALUE = 131008
INVALID_VALUE = 131009
MEDIA_UPLOAD = 131053
TEMPLATE_COUNT = 132000
TEMPLATE_UNKNOWN = 132001
TEMPLATE_TOO_LONG = 132005
TEMPLATE_FORMAT = 132012
TEMPLATE_PARAMETER = 132018

# Throttling comes with 400, not 429, so that a client that reads the status instead of the code fails here.
_STATUSES_AND_TITLES = {
    1: (500, "An unknown error occurred"),
    2: (503, "Service temporarily unavailable"),
    10: (403, "Permission denied"),
    INVALID_PARAMETER: (400, "Invalid parameter"),
    INVALID_TOKEN: (401, "Invalid OAuth access token"),
    THROUGHPUT: (400, "Rate limit hit"),
    131000: (500, "Something went wrong"),
    MISSING_VALUE: (400, "Required parameter is missing"),
    INVALID_VALUE: (400, "Parameter value is not valid"),
    131016: (503, "Service unavailable"),
    131026: (400, "Message undeliverable"),
    131042: (400, "Business eligibility payment issue"),
    131047: (400, "Re-engagement message"),
    131056: (400, "(Business Account, Consumer Account) pair rate limit hit"),
    MEDIA_UPLOAD: (400, "Media upload error"),
    TEMPLATE_COUNT: (400, "Number of parameters does not match the expected number of params"),
    TEMPLATE_UNKNOWN: (404, "Template name does not exist in the translation"),
    TEMPLATE_TOO_LONG: (400, "Translated text too long"),
    TEMPLATE_FORMAT: (400, "Parameter format does not match format in the created template"),
    TEMPLATE_PARAMETER: (400, "There is an issue with the parameters in your template"),
}
_OTHER = (400, "Request refused")


def title_of(code: int) -> str:
    return _STATUSES_AND_TITLES.get(code, _OTHER)[1]


class GraphError(Exception):
    def __init__(self, code: int, details: str = "") -> None:
        super().__init__(code, details)
        self.code = code
        self.details = details

    def response(self) -> Response:
        status, title = _STATUSES_AND_TITLES.get(self.code, _OTHER)
        error = {"message": f"(#{self.code}) {title}", "type": "OAuthException", "code": self.code}
        if self.details:
            error["error_data"] = {"messaging_product": "whatsapp", "details": self.details}
        return json_response({"error": error}, status)
