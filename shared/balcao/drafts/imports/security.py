"""A tool's auth from an OpenAPI document's security schemes."""

from urllib.parse import urljoin

from balcao.drafts.imports.document import Document, Node, mapping, sequence, text_of
from balcao.drafts.imports.sketch import Inexpressible, Sketch


def add_security(sketch: Sketch, document: Document, operation: Node, client_id: str) -> None:
    root = document.root
    defined = mapping(
        root.get("securityDefinitions") or mapping(root.get("components")).get("securitySchemes")
    )
    alternatives = [
        [(name, document.resolve(defined.get(name)), scopes) for name, scopes in mapping(wanted).items()]
        for wanted in sequence(operation.get("security", root.get("security")))
        if mapping(wanted)
    ]
    best = min(alternatives, key=lambda needed: sum(_awkwardness(s) for _, s, _ in needed), default=[])
    for name, scheme, scopes in best:
        kind, header = _kind(scheme), text_of(scheme.get("name"))
        if kind == "bearer":
            sketch.authenticate(f"the token of {name}", "bearer")
        elif kind == "basic":
            if sketch.authenticate(f"the password of {name}", "basic"):
                sketch.notes.append("Add auth.username, unless the API takes its key as the user name.")
        elif kind == "header":
            sketch.authenticate(f"the value of the {header} header", "api_key", header=header)
        elif kind == "cookie":
            sketch.authenticate(f"the cookie, as {header}=VALUE", "api_key", header="Cookie")
        elif kind == "client":
            sketch.authenticate(
                f"the client secret of {name}",
                "oauth_client_credentials",
                token_url=_absolute(_token_url(scheme), sketch.url),
                client_id=client_id or "CLIENT_ID",
                scopes=[text_of(scope) for scope in sequence(scopes)],
            )
            sketch.notes += [] if client_id else ["Replace CLIENT_ID in auth.client_id."]
        elif kind == "user":
            sketch.authenticate(f"an access token of {name}", "bearer")
            sketch.notes.append(
                f"{name} needs a person to sign in, so the tool takes a token and cannot renew it."
            )
        else:
            sketch.notes.append(f"The credential {name} was left out: auth has no such scheme.")


def _kind(scheme: Node) -> str:
    match text_of(scheme.get("type")):
        case "http":
            return text_of(scheme.get("scheme")).lower()
        case "apiKey":
            return text_of(scheme.get("in")) if text_of(scheme.get("name")) else ""
        case "oauth2" | "openIdConnect":
            return "client" if _token_url(scheme) else "user"
        case other:
            return other


def _token_url(scheme: Node) -> str:
    is_swagger_flow = scheme.get("flow") == "application"
    flow = scheme if is_swagger_flow else mapping(mapping(scheme.get("flows")).get("clientCredentials"))
    return text_of(flow.get("tokenUrl"))


def _absolute(url: str, base: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        raise Inexpressible("its server or token address is not valid") from None


def _awkwardness(scheme: Node) -> int:
    kind = _kind(scheme)
    return 2 if kind in ("bearer", "basic", "header", "client") else 3 if kind in ("cookie", "user") else 10
