"""When two spellings are one category. A model that is exported to NumPy carries this code."""

import unicodedata
from collections.abc import Callable


def tidy(text: str) -> str:
    """Text without the differences that cannot be seen: its spacing, padding and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def fold(text: str) -> str:
    """Text without its differences of case, spacing and Unicode form."""
    return tidy(unicodedata.normalize("NFKC", text).casefold())


def loosest(categories: list[str]) -> Callable[[str], str]:
    """The most lenient way to compare text under which these categories stay apart."""
    for way in (fold, tidy):
        if len(set(map(way, categories))) == len(categories):
            return way
    return str


def respell(cells: list[str], categories: list[str]) -> list[str]:
    """The cells, each as its category is spelt if it has one: "true" for "TRUE"."""
    way = loosest(categories)
    known = {way(category): category for category in categories}
    spelling = {cell: known.get(way(cell), cell) for cell in set(cells)}
    return [spelling[cell] for cell in cells]
