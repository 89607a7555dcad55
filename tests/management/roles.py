from balcao.cli.client import Api


def key_for(business, role, **grants):
    """The API as a new key with that role has it. Each other argument grants permissions on an agent."""
    created = business.api.post("keys", name=f"the {role}", role=role, grants=grants)
    return Api(business.api.url, created["token"])


def apply_as(api, document, action="apply", **options):
    return api.post("workspace", action, document=document, **options)
