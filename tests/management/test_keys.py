import pytest

from balcao.cli.client import Api
from balcao.errors import Invalid, Unauthorized
from balcao.parallel import in_parallel
from tests.management.support import send


def new_key(business):
    created = business.api.post("keys", name="ci")
    return created["id"], Api(business.api.url, created["token"])


def test_a_key_is_shown_once_and_stored_only_as_a_hash(business):
    _, api = new_key(business)

    listed = api.get("keys")

    assert [key["name"] for key in listed] == ["owner", "ci"]
    assert api.key.rpartition(".")[2] not in repr(listed) + repr(business.stored())


def test_a_revoked_key_stops_working_at_once(business):
    key_id, api = new_key(business)
    api.get("agents")

    business.api.delete("keys", key_id)

    with pytest.raises(Unauthorized):
        api.get("agents")


def test_two_keys_revoking_each_other_leave_one(business):
    (owner,) = business.api.get("keys")
    key_id, api = new_key(business)

    def revoke(order):
        try:
            order[0].delete("keys", order[1])
        except (Invalid, Unauthorized):
            return None
        return order[0]

    (survivor,) = filter(None, in_parallel(revoke, [(api, owner["id"]), (business.api, key_id)]))

    (last,) = (key for key in survivor.get("keys") if "revoked_at" not in key)
    with pytest.raises(Invalid, match="last key"):
        survivor.delete("keys", last["id"])


def test_an_altered_key_opens_nothing(business, new_business):
    key, other = business.api.key, new_business()
    prefix, _, secret = key.rpartition(".")
    altered = [
        f"Bearer {key.replace(business.name, other.name, 1)}",
        f"Bearer {other.api.key.rpartition('.')[0]}.{secret}",
        f"Bearer {prefix}.{'A' * 43}",
        f"Bearer {key}x",
        f"Basic {key}",
        key,
    ]

    assert {send(business, "GET", "/v1/agents", authorization=header)[0] for header in altered} == {401}
    assert send(business, "GET", "/v1/agents", authorization=f"bearer {key}")[0] == 200
