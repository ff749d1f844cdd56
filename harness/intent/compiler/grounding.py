"""Match a value in a question to the way in which the database writes it."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from harness.search.text import stem

Values = Callable[[str], Mapping[str, Sequence[object]]]
"""From a table's name to the distinct cells of each of its columns."""

_TOKEN = re.compile(r"\d+\.\d+|\d+|[^\W\d_]+|[+#<>=%]|^-|-$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def grounded(text: str, cells: Sequence[object]) -> str:
    """Give the one cell that differs only in case, spacing, punctuation, accents or inflection, or `text`.

    Nothing looser is tried: the cells may be a sample, and a near name is often someone else's.

    >>> grounded("new york", ["Newark", "New-York "])
    'New-York '
    """
    if text in cells:
        return text
    texts = [cell for cell in cells if isinstance(cell, str)]
    for key in (_folded, _tokens, _stems):
        if key is _stems and not text.islower():  # Anne is not Ann, nor Williams William.
            texts = [cell for cell in texts if not cell.istitle()]
        wanted = key(text)
        if wanted and (found := [cell for cell in texts if key(cell) == wanted]):
            return found[0] if len(found) == 1 or key is _folded else text
    return text


def as_iso_date(text: str) -> str:
    """Write `2012/1/5` as `2012-01-05`. A date with the year last is left alone, being ambiguous."""
    found = _YEAR_FIRST.fullmatch(text)
    return f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}" if found else text


def _folded(text: str) -> str:
    return text.strip().casefold()


@lru_cache(maxsize=2**16)
def _tokens(text: str) -> tuple[str, ...]:
    letters = "".join(c for c in unicodedata.normalize("NFKD", _folded(text)) if not unicodedata.combining(c))
    return tuple(token.lstrip("0") for token in _TOKEN.findall(letters))


@lru_cache(maxsize=2**16)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, _tokens(text)))
