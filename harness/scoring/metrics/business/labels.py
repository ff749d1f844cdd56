"""Checks that an answer's headings would not make a reader take one column for another."""

import re
from collections.abc import Iterable, Sequence

from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.business.table import Column
from harness.search.text import phrase, terms, words

Pair = tuple[Column, Column]
"""A gold column, and the answer's column that holds its values."""

_SYNONYMS = {
    term: terms(group)[0]
    for group in (
        "min minimum smallest lowest least fewest cheapest shortest earliest low",
        "max maximum largest biggest highest most greatest longest latest high",
        "avg average mean",
        "count cnt n num number total sum",
        "rate ratio share pct percent percentage fraction proportion",
        "cancelled canceled cancellations",
    )
    for term in terms(group)
}
_ENDS = {"first": "min", "last": "max"}
_NEGATION = re.compile(r"\b(?:(?:not|no|non|without|never) |un(?=\w+(?:ed|aid|old)\b)|in(?=activ))")
_VAGUE = frozenset(terms("count value amount name case end else null"))
_NOT_MEASURES = frozenset(terms("id key code rank"))


def _meaning(stems: Iterable[str]) -> frozenset[str]:
    found = frozenset(
        _SYNONYMS.get(term, term) for term in stems if term in _SYNONYMS or term[1:] or not term.isascii()
    )
    # `first_order` is a minimum, where `max_first_response` is not.
    return frozenset(_ENDS.get(t, t) for t in found) if found.isdisjoint(("min", "max", "avg")) else found


def _alike(a: Column, b: Column) -> bool:
    """Whether the values give a reader no clue as to which column is which."""
    return a.types == b.types or (a.is_numeric and b.is_numeric and float in a.types & b.types)


def likeness(gold: Column, answer: Column) -> tuple[bool, int]:
    """How well two headings agree, for sorting."""
    return gold.name.lower() == answer.name.lower(), len(
        _meaning(terms(gold.name)) & _meaning(terms(answer.name))
    )


def are_swapped(pairs: Sequence[Pair]) -> bool:
    """Whether one column's values stand under the heading of another."""
    renamed = [(gold, answer) for gold, answer in pairs if gold.name.lower() != answer.name.lower()]
    return len(pairs) > 1 and any(
        _is_taken_for(*one, *other) for one in renamed for other in pairs if other != one
    )


def _is_taken_for(gold: Column, answer: Column, other: Column, other_answer: Column) -> bool:
    if not answer.is_labelled:
        return False
    if (answer.name.lower(), other_answer.name.lower()) == (other.name.lower(), gold.name.lower()):
        return True
    if _alike(gold, other) and _is_opposite(gold, answer) and _is_opposite(other, other_answer):
        return True
    # `q1` and `q2` differ by a digit alone.
    own, others = _digits(gold), _digits(other)
    if own and others and own != others and (_digits(answer), _digits(other_answer)) == (others, own):
        return True
    ours, theirs, heading = _meaning(gold.terms), _meaning(other.terms), _meaning(answer.terms)
    if not _claims(heading, theirs, ours):
        return False
    other_heading = _meaning(other_answer.terms)
    if _claims(other_heading, ours, theirs):
        return _alike(gold, other) or (gold.is_numeric and other.is_numeric)
    # One stray word counts only if the other column's own heading leaves room for doubt.
    is_alike = _alike(gold, other) or ("avg" in heading - ours and gold.is_numeric and other.is_numeric)
    return is_alike and heading - _VAGUE <= theirs and not _claims(other_heading, theirs, ours)


def _digits(column: Column) -> set[str]:
    """The numbers in its heading, unless they only count the columns, as in `c1`."""
    is_chosen = column.is_labelled and column.terms.isdisjoint(("c", "col", "column"))
    return set(filter(str.isdecimal, column.terms)) if is_chosen else set()


def denies(pairs: Sequence[Pair], demands: Demands) -> bool:
    """Whether a heading says the reverse of the gold's and of the question, as `inactive` for `is_active`."""

    def read(text: str) -> tuple[frozenset[str], bool]:
        plain, denials = _NEGATION.subn("", phrase(text).replace("out of", "not"))
        return _meaning(terms(plain)) - _VAGUE, bool(denials)

    for gold, answer in pairs:
        may_be_number = "no" in words(f"{gold.name} {answer.name}")  # As in `no_of_orders`.
        if gold.name != answer.name and gold.is_labelled and answer.is_labelled and not may_be_number:
            (ours, denied), (theirs, other) = read(gold.name), read(answer.name)
            asked, is_negative = read(demands.text.replace("n't", " not"))
            if ours and ours == theirs <= asked and other != denied == is_negative:
                return True
    return False


def _is_opposite(a: Column, b: Column) -> bool:
    """Whether one heading denies the other, as `unrated` does `with_rating`."""
    (one, denials), (other, others) = (_NEGATION.subn("", phrase(column.name)) for column in (a, b))
    shared = (_meaning(terms(one)) & _meaning(terms(other))) - _VAGUE
    is_narrowed = all(_meaning(terms(text)) - shared - _VAGUE for text in (one, other))
    return a.is_labelled and b.is_labelled and denials != others and bool(shared) and not is_narrowed


def _claims(heading: frozenset[str], one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether a heading has a word that only `one` has, and none that only `other` has."""
    return bool(heading & (one - other) - _VAGUE) and not heading & (other - one) - _VAGUE


def shows_id_for_figure(pairs: Sequence[Pair]) -> bool:
    """Whether a row's id stands where the gold counts or adds up, so that the two agree only by chance."""
    return any(
        _is_id(answer) and not _is_id(gold) and gold.tallies and not answer.tallies for gold, answer in pairs
    )


def _is_id(column: Column) -> bool:
    return words(column.name)[-1:] == ["id"] and column.is_labelled


def has_rival(pairs: Sequence[Pair], extras: Sequence[Column], demands: Demands) -> bool:
    """Whether an extra column could be taken for one that was asked for."""
    is_scalar = len(pairs) == 1 and len(pairs[0][0].cells) == 1
    return any(
        _outdoes(rival, gold, answer, demands, is_scalar)
        for gold, answer in pairs
        for rival in extras
        if all(one.is_numeric and one.terms.isdisjoint(_NOT_MEASURES) for one in (gold, answer, rival))
    ) or any(_takes_heading(rival, gold, answer, demands) for gold, answer in pairs for rival in extras)


def _takes_heading(rival: Column, gold: Column, answer: Column, demands: Demands) -> bool:
    """Whether other text or dates stand under the gold's heading, and the right ones under an unlike one."""
    if not (gold.is_labelled and answer.is_labelled and rival.name.lower() == gold.name.lower()):
        return False
    if not rival.types == answer.types == {str} or rival.cells == answer.cells:
        return False
    ours, heading = _meaning(gold.terms) - _VAGUE, _meaning(answer.terms) - _VAGUE
    return bool(heading) and not ours <= heading and ours <= _meaning(demands.terms)


def _outdoes(rival: Column, gold: Column, answer: Column, demands: Demands, is_scalar: bool) -> bool:
    """Whether the rival's heading fits better or, where one number was asked for, just as well."""
    asked = _meaning(demands.terms) | ({"count"} if demands.count else set())
    asked |= {"rate"} if demands.ratio else set()
    heading, theirs, wanted = _meaning(answer.terms), _meaning(rival.terms), asked | _meaning(gold.terms)
    if gold.is_labelled and rival.name.lower() == gold.name.lower() != answer.name.lower():
        # Beside the gold's own heading, a like figure needs a word of the question as it is written there.
        quoted = _meaning(terms(" ".join(set(words(answer.name)) & set(words(demands.text)))))
        return not ((quoted if rival.tallies == answer.tallies else heading & asked) - theirs - _VAGUE)
    if not _alike(answer, rival) or not heading & wanted <= theirs:
        return False
    strays, their_strays = (len(one - wanted - _VAGUE) for one in (heading, theirs))
    if is_scalar:
        # A sum beside an average is no second guess at it, unless its heading says so.
        is_a_guess = not strays or rival.tallies == answer.tallies or bool(theirs & (asked | wanted - _VAGUE))
        return their_strays < strays or (their_strays == strays and is_a_guess)
    return their_strays < strays and bool((theirs - heading - _VAGUE) & wanted)
