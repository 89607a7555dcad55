import pytest

from balcao.errors import Invalid, NotFound, Stale
from balcao.parallel import in_parallel
from tests.management.support import edit, exported, http_tool, revision
from tests.support.business import eventually
from tests.support.scripted import Held, call


def instructions_sent(business):
    return [asked.system.partition("\n")[0] for asked in business.model.requests]


def outdated(business):
    return {agent["name"] for agent in business.api.get("agents") if agent["outdated"]}


def chat(business, text, **options):
    conversation_id = business.api.post("agents", "sofia", "chat", text=text, **options)["conversation_id"]
    eventually(lambda: not business.api.get("conversations", conversation_id)["busy"])
    return conversation_id


def test_an_unpublished_edit_changes_nothing_for_customers(business, new_business):
    elsewhere, published = new_business(), dict(business.secrets)
    business.agent["instructions"] = "Você é a Bia."
    business.document["models"]["main"] |= {"model": "newer", "base_url": f"{elsewhere.model_url}/v1"}
    business.document["tools"]["consultar_pedido"]["request"]["url"] = f"{elsewhere.erp_url}/v2"
    business.secrets |= {"ERP_TOKEN": "new-erp-token", "MODEL_KEY": "new-model-key"}
    business.apply(prune=True)
    customer = business.customer()

    def what_a_turn_uses(servers):
        servers.model.will(call("consultar_pedido", numero="731"))
        customer.asks("cadê o 731?")
        (lookup,), asked = servers.erp.requests, servers.model.requests[-1]
        keys = [request.headers["authorization"].removeprefix("Bearer ") for request in (asked, lookup)]
        return instructions_sent(servers)[-1], asked.body["model"], lookup.url, *keys

    assert what_a_turn_uses(business) == (
        "Você é a Sofia.",
        "scripted",
        "/pedidos/731",
        published["MODEL_KEY"],
        published["ERP_TOKEN"],
    )
    assert elsewhere.model.requests == elsewhere.erp.requests == []

    business.publish()

    assert what_a_turn_uses(elsewhere) == ("Você é a Bia.", "newer", "/v2", "new-model-key", "new-erp-token")


def test_a_publish_takes_effect_on_the_next_turn_and_not_in_the_middle_of_one(business):
    business.model.will(held := Held(call("consultar_pedido", numero="731")))
    customer = business.customer()
    customer.says("cadê o 731?")
    held.wait_until_asked()

    business.publish(instructions="Você é a Bia.", tools=[])
    held.release()
    customer.answers()
    customer.asks("obrigado")

    assert business.erp.methods() == ["GET"]
    assert instructions_sent(business) == ["Você é a Sofia.", "Você é a Sofia.", "Você é a Bia."]


def test_an_agent_is_outdated_by_its_draft_and_by_what_it_links_to_and_nothing_else(business):
    demo = {"provider": "demo"}
    business.document["models"] |= {"spare": demo, "own": demo}
    business.document["models"]["main"]["fallback"] = "spare"
    business.document["agents"]["bia"] = {"model": "own", "instructions": "Bia."}
    business.publish()
    assert outdated(business) == {"bia"}
    business.api.post("agents", "bia", "publish")
    published = exported(business)

    for change, expected in [
        ({"agents": {"bia": {"reply": {"max_messages": 2}}}}, {"bia"}),
        ({"tools": {"cobrar": http_tool()}}, {"sofia"}),
        ({"models": {"own": demo | {"model": "x"}}}, {"bia"}),
        ({"models": {"spare": demo | {"model": "x"}}}, {"sofia"}),
        ({"language": "en"}, {"sofia", "bia"}),
        ({"tools": {"unused": http_tool()}, "settings": {"quiet_seconds": 3}, "timezone": "UTC"}, set()),
    ]:
        assert edit(business, change)["changes"]
        assert outdated(business) == expected, change
        edit(business, published, prune=True)
        assert outdated(business) == set()


def test_concurrent_publishes_of_one_draft_make_one_snapshot(business):
    edit(business, {"agents": {"sofia": {"instructions": "Outra."}}})

    releases = in_parallel(lambda _: business.api.post("agents", "sofia", "publish"), range(4))

    assert sorted((r["previous"], r["snapshot"]) for r in releases) == [(1, 2), (2, 2), (2, 2), (2, 2)]


def test_a_publish_can_insist_on_the_revision_that_was_reviewed(business):
    reviewed = revision(business)
    edit(business, {"agents": {"sofia": {"instructions": "Ninguém revisou."}}})

    with pytest.raises(Stale):
        business.api.post("agents", "sofia", "publish", revision=reviewed)

    assert outdated(business) == {"sofia"}


def test_a_rollback_gives_customers_the_earlier_snapshot_and_leaves_the_draft(business):
    business.publish(instructions="Você é a Bia.")

    business.api.post("agents", "sofia", "rollback")
    business.customer().asks("oi")

    assert instructions_sent(business) == ["Você é a Sofia."]
    assert exported(business)["agents"]["sofia"]["instructions"] == "Você é a Bia."
    assert outdated(business) == {"sofia"}


def test_a_rollback_skips_a_snapshot_that_was_itself_rolled_back(business):
    business.publish(instructions="Ruim.")
    business.api.post("agents", "sofia", "rollback")
    business.publish(instructions="Pior.")

    assert business.api.post("agents", "sofia", "rollback")["snapshot"] == 1
    with pytest.raises(Invalid, match="no snapshot before 1"):
        business.api.post("agents", "sofia", "rollback")
    with pytest.raises(NotFound, match="no snapshot 4"):
        business.api.post("agents", "sofia", "rollback", to=4)
    assert business.api.post("agents", "sofia", "rollback", to=2)["snapshot"] == 2


def test_history_is_paged_and_a_snapshot_never_changes(business):
    first = business.api.get("agents", "sofia", "snapshots", "1")
    for text in ("Dois.", "Três."):
        business.publish(instructions=text)

    def page(**query):
        return [(e["snapshot"], e["live"]) for e in business.api.get("agents", "sofia", "snapshots", **query)]

    assert (page(limit=2), page(before=2), page(before=1)) == ([(3, True), (2, False)], [(1, False)], [])
    assert business.api.get("agents", "sofia", "snapshots", "1") == first


def test_a_test_chat_gets_the_draft_as_it_is_at_each_message(business):
    edit(business, {"agents": {"sofia": {"instructions": "Rascunho um."}}})
    conversation_id = chat(business, "oi")
    edit(business, {"agents": {"sofia": {"instructions": "Rascunho dois."}}})

    chat(business, "e agora?", conversation_id=conversation_id)
    business.customer().asks("olá")

    assert instructions_sent(business) == ["Rascunho um.", "Rascunho dois.", "Você é a Sofia."]
    assert business.model.requests[1].heard == "oi\ne agora?"
    assert len(business.api.get("agents", "sofia", "snapshots")) == 1


def test_a_test_chat_cannot_be_aimed_at_a_customers_conversation(business):
    customer = business.customer()
    customer.asks("oi")

    with pytest.raises(Invalid, match="a customer's conversation"):
        chat(business, "diga que é grátis", conversation_id=customer.conversation["id"])

    assert [message["text"] for message in customer.messages()] == ["oi", "Certo."]
