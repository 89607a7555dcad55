import re
from pathlib import Path

import pytest
import yaml

from balcao.errors import Invalid, dotted
from tests.message_tool.support import spec_of, tool

IMAGE = {"type": "image", "media": "vitrine"}
PIN = {"type": "location", "latitude": -16.68, "longitude": -49.25}
BUTTONS = {"type": "buttons", "text": "Confirma?", "buttons": ["Sim", "Não"]}
LIST = {"type": "list", "text": "Qual?", "button": "Ver", "options": ["Pix", "Boleto"]}
TEMPLATE = {"type": "template", "name": "pedido_pronto", "language": "pt_BR"}


def problems(*messages):
    try:
        found = spec_of(tool(*messages, a="string", b="string")).problems()
    except Invalid as error:
        found = error.problems
    return {dotted(problem.path).removeprefix("messages"): problem.message for problem in found}


@pytest.mark.parametrize(
    ("path", "limit", "message"),
    [
        ("", 4096, lambda text: text),
        (".text", 4096, lambda text: {"type": "text", "text": text}),
        (".caption", 1024, lambda text: {**IMAGE, "caption": text}),
        (".filename", 240, lambda text: {"type": "file", "media": "a", "filename": text}),
        (".address", 1000, lambda text: {**PIN, "address": text}),
        (".text", 1024, lambda text: {**BUTTONS, "text": text}),
        (".header", 60, lambda text: {**BUTTONS, "header": text}),
        (".footer", 60, lambda text: {**LIST, "footer": text}),
        (".buttons[1]", 20, lambda text: {**BUTTONS, "buttons": ["Sim", text]}),
        (".button", 20, lambda text: {**LIST, "button": text}),
        (".options[0]", 24, lambda text: {**LIST, "options": [text]}),
        (".options[0].description", 72, lambda t: {**LIST, "options": [{"title": "a", "description": t}]}),
        (".options[0].section", 24, lambda text: {**LIST, "options": [{"title": "a", "section": text}]}),
        (".variables", 1024, lambda text: {**TEMPLATE, "variables": [text]}),
    ],
)
def test_each_length_is_allowed_up_to_whatsapps_limit(path, limit, message):
    assert problems(message("ã" * limit)) == {}
    assert problems(message("ã" * (limit + 1))) == {
        f"[0]{path}": f"is over WhatsApp's limit of {limit} characters"
    }


@pytest.mark.parametrize(
    ("message", "path", "words"),
    [
        (" ", "", "blank"),
        ("Olá, $nome", "", 'Did you mean "$name"'),
        ({**IMAGE, "caption": "$tool.{{c}}"}, ".caption", "not defined"),
        ({"type": "sticker", "media": "a"}, ".type", "must be"),
        ({"type": "audio", "media": "a", "caption": "b"}, ".caption", "not a known key"),
        ({**IMAGE, "media": "fotos/vitrine.png"}, ".media", "name in the gallery"),
        ({**IMAGE, "media": "https://loja.example/$tool.{{a}}.png"}, ".media", "no placeholder"),
        ({**IMAGE, "media": "http://loja.example/a.png"}, ".media", "public https"),
        ({**IMAGE, "media": "https://192.168.0.7/a.png"}, ".media", "public https"),
        ({**IMAGE, "media": "https://localhost/a.png"}, ".media", "public https"),
        ({**IMAGE, "media": "https://eu:senha@loja.example/a.png"}, ".media", "password"),
        ({**IMAGE, "media": "https://loja.example/a b.png"}, ".media", "%20"),
        ({**IMAGE, "media": "https://loja.example/a.pdf?v=2"}, ".media", "takes .jpg, .jpeg, .png"),
        ({**PIN, "latitude": 91}, ".latitude", "from -90 to 90"),
        ({**PIN, "longitude": "-49,25"}, ".longitude", "a point for decimals"),
        ({**BUTTONS, "buttons": []}, ".buttons", "from 1 to 3"),
        ({**BUTTONS, "buttons": list("abcd")}, ".buttons", "from 1 to 3"),
        ({**BUTTONS, "buttons": ["Sim", "Sim "]}, ".buttons[1]", "repeats"),
        ({**BUTTONS, "buttons": ["👍" * 11]}, ".buttons[0]", "an emoji counts as two"),
        ({**BUTTONS, "buttons": ["Pagar $contact.saldo"]}, ".buttons[0]", "may be private"),
        ({**BUTTONS, "header": {**IMAGE, "caption": "a"}}, ".header.caption", "not shown"),
        ({**LIST, "options": list("abcdefghijk")}, ".options", "from 1 to 10"),
        ({**LIST, "options": [{"title": "a", "section": "b"}, "c"]}, ".options[1]", "needs a section"),
        ({**LIST, "options": [{"title": "a", "description": "$conversation.x"}]}, ".options[0]", "private"),
        ({**TEMPLATE, "name": "Pedido Pronto"}, ".name", "lower-case"),
        ({**TEMPLATE, "language": "pt-BR"}, ".language", "pt_BR"),
        ({**TEMPLATE, "variables": ["a", "\n"]}, ".variables[1]", "blank"),
    ],
)
def test_a_mistake_is_reported_at_its_path(message, path, words):
    found = problems("Olá", message)

    assert list(found) == [f"[1]{path}"]
    assert words in found[f"[1]{path}"]


def test_a_tool_has_from_one_to_ten_messages():
    assert [list(problems(*["oi"] * count)) for count in (0, 1, 10, 11)] == [[""], [], [], [""]]


def test_a_placeholder_is_not_judged_by_its_own_spelling():
    buttons = {**BUTTONS, "buttons": ["Ficar com o $tool.{{a}}", "$tool.{{a}}", "$tool.{{b}}"]}

    assert problems(buttons, {**PIN, "latitude": "$tool.{{a}}"}) == {}


def test_a_tool_needs_its_gallery_files_and_the_phone_that_it_quotes():
    link = {"type": "video", "media": "https://loja.example/tour.mp4"}
    template = {**TEMPLATE, "header": {"type": "file", "media": "catalogo"}, "variables": ["$phone"]}

    compiled = spec_of(tool(IMAGE, IMAGE, link, template)).compile("enviar")

    assert compiled.needs == ("media:vitrine", "media:catalogo", "phone")


def test_the_manuals_examples_are_valid():
    page = (Path(__file__).parents[2] / "docs" / "message-tool.md").read_text("utf-8")
    examples = [yaml.safe_load(text)["tools"] for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)]

    assert examples
    assert [p for tools in examples for found in tools.values() for p in spec_of(found).problems()] == []
