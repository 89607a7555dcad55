"""What the words of a tool's name or description say, in Portuguese or English."""

import re

from balcao.names import fold

STEM_LETTERS = 6

PORTUGUESE_FILLER = frozenset(
    re.findall(
        r"\w+",
        "ao aos com da das de dos e ela ele em essa esse esta este ja na nao nas nos o os ou para pela "
        "pelo por quando que se ser seu sua um uma voce",
    )
)
ENGLISH_FILLER = frozenset(
    re.findall(
        r"\w+",
        "an and are at be by for from given if in is it its of on or that the their this to when with you",
    )
)
_FILLER = PORTUGUESE_FILLER | ENGLISH_FILLER | {"a", "as", "do", "no", "use", "tool", "ferramenta"}
# To a model choosing a tool, each line is one action.
_SAME_ACTION = (
    "get fetch retrieve find search look lookup check query obter obtem buscar consultar procurar pesquisar "
    "verificar",
    "calculate compute determine calcular",
    "send enviar mandar",
    "create add criar adicionar cadastrar",
    "update change edit atualizar alterar editar",
    "delete remove excluir exclui apagar remover",
)


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def _stem(word: str) -> str:
    if word.isdigit():
        return word
    return re.sub(r"(?<=...)(ar|er|ir|[aeo]?s|[aeo])$", "", word)[:STEM_LETTERS]


_ACTION_OF = {_stem(word): line.split()[0] for line in _SAME_ACTION for word in line.split()}


def meanings_in(text: str) -> frozenset[str]:
    """Rough stems of the words that carry meaning, so that "consulta pedidos" matches "buscar o pedido"."""
    stems = (_stem(word) for word in words_in(text) if word not in _FILLER)
    return frozenset(_ACTION_OF.get(stem, stem) for stem in stems)


def identifiers_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", text))


def is_compound(identifier: str) -> bool:
    """buscar_pedido can only be a name, whereas a tool called cobrar cannot be told from the verb."""
    return bool(re.search(r"_|[a-z][A-Z]", identifier))
