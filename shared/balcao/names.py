"""Comparing names as people type them."""

import unicodedata
from collections.abc import Iterable

MAX_LISTED_CHOICES = 30


def fold(name: str) -> str:
    """The name without case, accents or extra spaces."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join("".join(letters).casefold().split())


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence to follow an "unknown name" error: the nearest valid name, or else the choices."""
    from difflib import get_close_matches

    by_folded = {fold(choice): choice for choice in valid}
    if nearest := get_close_matches(fold(name[:200]), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    if not by_folded:
        return "None is defined."
    choices = list(by_folded.values())
    more = ", ..." if len(choices) > MAX_LISTED_CHOICES else "."
    return f"Choose from: {', '.join(choices[:MAX_LISTED_CHOICES])}{more}"
