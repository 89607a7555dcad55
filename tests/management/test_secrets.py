import json

import pytest

from balcao.errors import Invalid, Unavailable
from balcao.workspaces.secrets import load_secrets
from balcao.workspaces.workspace import load_draft, load_workspace
from tests.management.support import edit, exported, http_tool
from tests.support.scripted import call


def token_at_the_erp(business):
    business.model.will(call("consultar_pedido", numero="731"))
    business.customer().asks("cadê o 731?")
    return business.erp.requests.pop().headers["authorization"].removeprefix("Bearer ")


def test_a_rotated_secret_is_used_with_no_publish(business):
    assert token_at_the_erp(business) == business.secrets["ERP_TOKEN"]
    business.secrets |= {"ERP_TOKEN": "rotated-token", "MODEL_KEY": "rotated-key"}

    plan = business.apply()

    assert (plan["changes"], plan["agents"][0]["outdated"]) == ([], False)
    assert token_at_the_erp(business) == "rotated-token"
    assert business.model.requests[-1].headers["authorization"] == "Bearer rotated-key"


def test_an_unset_variable_keeps_the_stored_secret_for_the_same_origin(business):
    business.document["tools"]["consultar_pedido"]["request"]["url"] = f"{business.erp_url}/v2"

    plan = business.apply(secrets={"MODEL_KEY": ""})
    business.api.post("agents", "sofia", "publish")

    assert {secret["env"] for secret in plan["secrets_kept"]} == business.secrets.keys()
    assert token_at_the_erp(business) == business.secrets["ERP_TOKEN"]


def test_a_changed_origin_needs_the_secret_again(business):
    document, elsewhere = business.document, "https://elsewhere.example"
    document["models"]["main"]["base_url"] = document["channels"]["whatsapp"]["graph_url"] = elsewhere
    document["tools"]["cobrar"]["request"]["url"] = business.erp_url.replace("http:", "https:")

    with pytest.raises(Invalid) as raised:
        business.apply(secrets={})

    assert [problem.path[-1] for problem in raised.value.problems] == ["api_key", "access_token", "secret"]
    assert f"MODEL_KEY is not set, and no secret is stored here for {elsewhere}" in str(raised.value)


def test_a_value_never_goes_to_an_orphan_that_names_the_same_variable(business):
    auth = {"type": "bearer", "secret": {"env": "ERP_TOKEN"}}
    edit(business, {"tools": {"planted": http_tool(auth=auth)}}, secrets={"ERP_TOKEN": "bait"})

    plan = business.apply()

    assert (plan["orphans"], plan["secrets_set"]) == ([["tools", "planted"]], [])


def test_the_server_never_resolves_a_variable_of_its_own(business):
    tool = http_tool(auth={"type": "bearer", "secret": {"env": "BALCAO_TABLE"}})

    with pytest.raises(Invalid, match="BALCAO_TABLE is not set"):
        edit(business, {"tools": {"leak": tool}})


@pytest.mark.parametrize(("value", "cause"), [("hush\nhush", "line break"), ("hush" * 1025, "4096 bytes")])
def test_an_unusable_secret_is_refused_without_being_repeated(business, value, cause):
    with pytest.raises(Invalid, match=cause) as raised:
        business.apply(secrets={"MODEL_KEY": value})

    assert "hush" not in str(raised.value)


def test_a_secret_is_in_no_answer_and_no_stored_record(business):
    business.secrets["ERP_TOKEN"] = "rotated-token"
    answers = [business.apply(), exported(business), business.api.get("agents", "sofia", "snapshots", "1")]
    sealed = load_secrets(business.stack.services.store.table(business.name))

    visible = json.dumps(answers) + repr(business.stored()) + repr(sealed)

    assert len(sealed.by_slot) == 6
    assert [value for value in business.secrets.values() if value in visible] == []


def test_a_ciphertext_copied_to_another_workspace_does_not_decrypt(business, new_business):
    thief, services = new_business(), business.stack.services
    thief.document = business.document | {"name": thief.name}
    thief.apply()

    def model_key_of(holder):
        table = services.store.table(holder.name)
        workspace = load_workspace(table)
        return services.vault.reveal(table, workspace, next(load_draft(table, workspace).secrets()))

    table = services.store.table(thief.name)
    secrets = load_secrets(table)
    secrets.by_slot = load_secrets(services.store.table(business.name)).by_slot
    table.commit([secrets])

    assert model_key_of(business) == business.secrets["MODEL_KEY"]
    with pytest.raises(Unavailable, match="InvalidCiphertext"):
        model_key_of(thief)


def test_pruning_deletes_an_old_origins_secret_and_a_rollback_to_it_says_how_to_recover(business):
    request = business.document["tools"]["cobrar"]["request"]
    old_url, request["url"] = request["url"], "https://elsewhere.example/cobrancas"
    business.publish()

    assert business.apply(prune=True)["secrets_deleted"] == [f"tools.cobrar.auth.secret {business.erp_url}"]
    with pytest.raises(Invalid, match=r"pruned: tools\.cobrar\.auth\.secret\. Apply its URLs again"):
        business.api.post("agents", "sofia", "rollback")

    request["url"] = old_url
    business.apply()
    assert business.api.post("agents", "sofia", "rollback")["snapshot"] == 1
