import pytest

from balcao.tools.http.json_path import JsonPath

ORDER = {
    "endereço": {"número": 12},
    "nome completo": "Ana",
    "order-id": 7,
    "where": {"true": "keyword", "d'água": 1},
    "itens": [
        {"nome": "pão", "preço": 5, "pago": True},
        {"nome": "café", "preço": 12.5, "pago": 1, "obs": None},
        {"nome": "mel", "preço": "30"},
    ],
}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("$", ORDER),
        ("$.endereço.número", 12),
        ("$['nome completo']", "Ana"),
        ('$["endere\\u00e7o"]', {"número": 12}),
        ("$.order-id", 7),
        ("$.where.true", "keyword"),
        ("$.where['d\\'água']", 1),
        ("$.itens[-1].nome", "mel"),
        ("$.itens[9].nome", None),
        ("$['nome completo'][0]", None),
        ("$.itens[*].nome", ["pão", "café", "mel"]),
        ("$.itens[0, 2].nome", ["pão", "mel"]),
        ("$.itens[:1].nome", ["pão"]),
        ("$.endereço[:]", []),
        ("$.endereço.*", [12]),
        ("$..número", [12]),
        ("$.itens[?(@.preço > 10)].nome", ["café"]),
        ("$.itens[?@.pago == true].nome", ["pão"]),
        ("$.itens[?@.obs].nome", ["café"]),
        ("$.itens[?!@.pago].nome", ["mel"]),
        ("$.itens[?@.nome == 'mel' || @.pago && @.preço < 10].nome", ["pão", "mel"]),
        ("$.itens[?!(@.nome == 'mel' || @.obs == null)].nome", ["pão"]),
    ],
)
def test_an_accepted_expression_means_what_the_standard_says(expression, value):
    assert JsonPath(expression).find(ORDER) == value


@pytest.mark.parametrize(
    "expression",
    [
        "",
        "itens",
        "$.",
        "$.itens.0",
        "$.nome completo",
        "$.a + $.b",
        "$.itens.length()",
        "$.itens[01]",
        "$.itens[0,'a']",
        "$['*']",
        "$['\\q']",
        "$.itens[?@.nome == mel]",
        "$.itens[?@.nome = 'mel']",
        "$.itens[?@.* == 1]",
        "$.itens[?length(@.nome) > 3]",
        "$[?" + "(" * 200 + "@" + ")" * 200 + "]",
        "$" + ".a" * 200,
    ],
)
def test_anything_else_is_refused(expression):
    with pytest.raises(ValueError, match="is not a supported JSONPath"):
        JsonPath(expression)
