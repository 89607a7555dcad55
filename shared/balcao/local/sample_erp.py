"""The made-up order system that the example's HTTP tool calls."""

import re
from urllib.parse import unquote, urlsplit

from balcao.local.server import json_response
from balcao.net.transport import Request, Response

ORIGIN = "https://erp.example"
TOKEN = "example-erp-token"

ORDERS = {
    "731": {"situação": "saiu para entrega", "entrega": "hoje, até as 18h"},
    "845": {"situação": "em produção", "entrega": "em 12 dias úteis"},
}


def sample_erp(request: Request) -> Response:
    if request.headers.get("authorization") != f"Bearer {TOKEN}":
        return json_response({"erro": "token inválido"}, 401)
    found = re.fullmatch(r"/pedidos/([^/]+)", urlsplit(request.url).path)
    if not found or (number := unquote(found[1])) not in ORDERS:
        return json_response({"erro": "pedido não encontrado"}, 404)
    return json_response({"pedido": {"número": number, **ORDERS[number]}})
