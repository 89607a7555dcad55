import os

from tests.support.scripted import call


def test_a_workspace_with_500_tools_applies_publishes_and_answers(business):
    pattern = business.document["tools"]["consultar_pedido"]
    # Random text, so that compression cannot make it fit in the table.
    tools = {f"tool_{n}": pattern | {"description": os.urandom(300).hex()} for n in range(498)}
    business.document["tools"] |= tools

    business.publish(tools=list(tools)[-120:])
    business.model.will(call("tool_497", numero="731"), "Foi enviado.")

    assert business.customer().asks("cadê o 731?") == ["Foi enviado."]
    assert business.erp.requests[0].headers["authorization"] == f"Bearer {business.secrets['ERP_TOKEN']}"
    spilled = {item["pk"]["S"].split("#")[1] for item in business.stored() if "s" in item}
    assert spilled == {"revisions", "snapshots", "secrets"}
    assert business.api.get("workspace")["document"]["tools"] == business.document["tools"]
    again = business.apply()
    assert (again["changes"], again["secrets_set"]) == ([], [])
