import pytest

from tests.whatsapp.meta import compose

PIX = (
    "00020126360014BR.GOV.BCB.PIX0114+55629812300455204000053039865802BR"
    "5914LOJA *DA_ ANA*6007GOIANIA62070503***6304A1B2"
)
VALUES = [
    "https://loja.example/kit_dia_das_maes",
    "https://loja.example/_a_/__b__/*c*/~d~?x=1&copy;=2",
    "ana_maria_silva@example.com",
    "codigo_do_pedido e __init__.py",
    "@__loja__ e __main__",
    "```Endereço\nRua 3\n```",
    "2 * 3 * 4",
    "2*3*4 e x**2 + y**2",
    "***.456.789-**",
    "123.***.***-00 e ***456789**",
    "**.345.678/0001-**",
    "**** **** **** 1234 ou ****1234",
    "j***@example.com e (62) 9****-0045",
    "Nome: ______ Data: __/__/____",
    "`a **b** c`",
    "```linha **1**\nlinha 2```",
    "lista[0](x), a < b > c, P&D e <nome>",
    r"C:\pasta e \\servidor",
    "de ~R$ 50~ por R$ 40",
    PIX,
]


@pytest.mark.parametrize(
    ("markdown", "whatsapp"),
    [
        (
            "***Só hoje***: **frete grátis** em https://loja.example/kit_dia_das_maes",
            "*_Só hoje_*: *frete grátis* em https://loja.example/kit_dia_das_maes",
        ),
        ("__muito bom__, _leve_ e ~~caro~~", "*muito bom*, _leve_ e ~caro~"),
        ("**Total** com *desconto*", "*Total* com _desconto_"),
        ("**um *dois* três**", "*um _dois_ três*"),
        ("**um __dois__ três**", "*um dois três*"),
        ("**duas\nlinhas**", "*duas*\n*linhas*"),
        ("**Nome:**Ana, super**legal**", "Nome:Ana, superlegal"),
        ("**https://loja.example/a_b**.", "*https://loja.example/a_b*."),
        ("**https://loja.example**😊", "*https://loja.example*😊"),
        ("**Total: **R$ 10 e **frete** grátis", "*Total:* R$ 10 e *frete* grátis"),
        ("**123.456.789-00**", "*123.456.789-00*"),
        ("CPF: *****.456.789-****", "CPF: ***.456.789-**"),
        (r"kit\_mães &amp; \*filhos", "kit_mães & *filhos"),
        ("# Horários\ntexto\n## **Sábado** e *domingo* ##", "*Horários*\ntexto\n*Sábado e _domingo_*"),
        ("### *Preços*", "*Preços*"),
        ("* um\n  * **dois**\n- [x] três\n- [ ] quatro", "- um\n  - *dois*\n☑ três\n☐ quatro"),
        ("3. **três**\n7) sete", "3. *três*\n7) sete"),
        ("> **Aviso**\n> * item", "> *Aviso*\n> - item"),
        ("um\n\n---\n\ndois\n***\ntrês", "um\n\ndois\n\ntrês"),
        ("um  \r\ndois\\\ntrês<br>quatro", "um\ndois\ntrês\nquatro"),
        ("```python\nif a:\n    b = c ** d ** e\n```", "```if a:\n    b = c ** d ** e```"),
        ("~~~\n# não é título\n~~~", "```# não é título```"),
        (f"```\n{PIX}\n```", f"```{PIX}```"),
        ("[o **kit**](https://loja.example/a_(b)?c=ã)", "o *kit* (https://loja.example/a_(b)?c=ã)"),
        ("[loja.example](https://loja.example/)", "https://loja.example/"),
        ("<https://loja.example/a_b>", "https://loja.example/a_b"),
        ("[a@loja.example](mailto:a@loja.example)", "a@loja.example"),
        ("[+55 62 3223-0045](tel:+556232230045)", "+55 62 3223-0045"),
        ("![Bolo](https://loja.example/b.png)", "Bolo (https://loja.example/b.png)"),
        ("| Dia | Abre |\n|---|:-:|\n| **Seg** | 9h |\nFim", "*Dia / Abre*\n- *Seg*: 9h\nFim"),
        (
            "Plano | Preço | Prazo\n-|-|-\n**Mini** | R$ 10 | `a|b`\nMax | | 1 dia",
            "*Plano: Mini*\nPreço: R$ 10\nPrazo: `a|b`\n\n*Plano: Max*\nPrazo: 1 dia",
        ),
    ],
)
def test_markdown_becomes_whatsapp_formatting(markdown, whatsapp):
    assert compose(markdown) == [whatsapp]


@pytest.mark.parametrize(
    "text",
    [
        "*negrito*, _itálico_, ~riscado~ e *_os dois_*",
        "*Pix* de ***.456.789-** e `**kwargs**`",
        "um\ndois\n\n\n    recuado\n1986. Que ano\n+ R$ 10 de frete\n#promo",
        "Sujeito a estoque*",
        "---",
    ],
)
def test_text_that_is_not_markdown_is_sent_as_written(text):
    assert compose(text) == [text]


def test_a_single_star_stays_bold_beside_markdown_that_has_no_bold_of_its_own():
    assert compose("*Oferta* no [site](https://loja.example)") == ["*Oferta* no site (https://loja.example)"]


@pytest.mark.parametrize("value", VALUES)
def test_values_stay_intact_alone_and_amid_markdown(value):
    assert compose(value) == [value]
    assert compose(f"**Veja** {value} e {value} *agora*") == [f"*Veja* {value} e {value} _agora_"]


@pytest.mark.parametrize("blank", ["", " \n\t", "\u00a0"])
def test_a_blank_reply_is_no_message(blank):
    assert compose(blank, 3) == []
