"""Names and sentences as words, so that `StuID`, `stu_id` and "stu id" meet."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

# Scripts written without spaces are taken one character at a time.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_RUN = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")

STOP_WORDS = frozenset(
    """a all also an and any are as at be been both but by can did do does each either every find for from
    give had has have he her his how i if in into is it its list many me much my no not of on or our please
    refer refers return s she show tell than that the their them there these they this those to us was we
    were what when where which who whom whose with you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """In lower case and without accents, split at punctuation, digits and changes of case.

    >>> words("HTTPStatus2xx of caféIDs")
    ['http', 'status', '2', 'xx', 'of', 'cafe', 'ids']
    """
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _RUN.findall(_HUMP.sub(" ", text).lower())


def phrase(name: str) -> str:
    """A name as a person would write it, which is what an embedding model knows.

    >>> phrase("shop.OrderItems")
    'shop order items'
    """
    return " ".join(words(name))


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """The Snowball stem of a lower-case English word."""
    # A stemmer holds state, so threads must not share one.
    return Stemmer.Stemmer("english", 0).stemWord(word)


def terms(text: str) -> list[str]:
    """What a lexical index compares: stems, less the words that any question has.

    >>> terms("Which countries have the most singers?")
    ['countri', 'most', 'singer']
    """
    return [stem(word) for word in words(text) if word not in STOP_WORDS]
