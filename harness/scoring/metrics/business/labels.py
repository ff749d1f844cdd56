"""Checks that an answer's headings would not make a reader take one column for another."""

import re
from collections.abc import Iterable, Sequence
from itertools import permutations, product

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
_SUPERLATIVE = re.compile(r"\w{3,}(?<!qu)(?<!inter)est|best|worst|top|bottom")
_NEGATION = re.compile(r"\b(?:(?:not|no|non|without|never) |un(?=\w+(?:ed|aid|old)\b)|in(?=activ))")
_VAGUE = frozenset(terms("count value amount name case end else null"))
_UNITS = {
    word: (quantity, unit.split()[0])
    for quantity, units in {
        "time": ("ms milliseconds", "seconds secs", "minutes mins", "hours hrs", "days", "weeks", "months"),
        "money": ("cents pence", "dollars usd euros eur gbp"),
        "distance": ("km kilometres kilometers", "miles", "metres meters"),
    }.items()
    for unit in units
    for word in unit.split()
}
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

    def read(text: str) -> tuple[frozenset[str], list[frozenset[str]]]:
        """Its words, and the word after each negation."""
        parts = _NEGATION.split(phrase(text).replace("out of", "not"))
        return _meaning(terms(" ".join(parts))) - _VAGUE, [_meaning(terms(part)[:1]) for part in parts[1:]]

    for gold, answer in pairs:
        may_be_number = "no" in words(f"{gold.name} {answer.name}")  # As in `no_of_orders`.
        if gold.name == answer.name or may_be_number:
            continue
        (ours, denied), (theirs, other) = read(gold.name), read(answer.name)
        is_reversed = bool(denied) != bool(other) and any(word <= ours for word in denied + other)
        if is_reversed and ours and gold.is_labelled and answer.is_labelled:
            asked, negations = read(demands.text.replace("n't", " not"))
            if ours <= theirs <= asked and bool(denied) == bool(negations):
                return True
    return False


def names_another_unit(pairs: Sequence[Pair], demands: Demands) -> bool:
    """Whether the gold's own numbers stand under another unit, as hours do under `avg_days`."""

    def units(text: str) -> set[tuple[str, str]]:
        return {_UNITS[word] for word in words(text) if word in _UNITS}

    for gold, answer in pairs:
        ours, theirs = units(gold.name), units(answer.name)
        is_other = ours.isdisjoint(theirs) and dict(ours).keys() & dict(theirs).keys()
        is_claimed = is_other and all(one.is_numeric and one.is_labelled for one in (gold, answer))
        if is_claimed and theirs.isdisjoint(units(demands.text)):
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


def confuses_id_and_figure(pairs: Sequence[Pair]) -> bool:
    """Whether one side has an id where the other counts, adds up or ranks, so that they agree by chance."""
    return any(
        _is_id(one) and not _is_id(other) and _is_figure(other) and not _is_figure(one)
        for pair in pairs
        for one, other in permutations(pair)
    )


def _is_id(column: Column) -> bool:
    return words(column.name)[-1:] == ["id"]


def _is_figure(column: Column) -> bool:
    return bool(column.tallies) or column.is_rank


def has_rival(pairs: Sequence[Pair], extras: Sequence[Column], demands: Demands) -> bool:
    """Whether an extra column could be taken for one that was asked for."""
    is_scalar = len(pairs) == 1 and len(pairs[0][0].cells) == 1
    for (gold, answer), rival in product(pairs, extras):
        if rival.cells == answer.cells:
            continue
        if _has_the_aggregate(rival, gold, answer):
            return True
        if all(one.is_numeric and one.terms.isdisjoint(_NOT_MEASURES) for one in (gold, answer, rival)):
            if _fits_better(rival, gold, answer, demands, is_scalar):
                return True
        elif rival.types in (gold.types, answer.types) and (
            _takes_heading(rival, gold, answer, demands) or _is_other_extreme(rival, gold, answer, demands)
        ):
            return True
    return False


def _has_the_aggregate(rival: Column, gold: Column, answer: Column) -> bool:
    """Whether the rival counts or adds up as the gold does, and a month or a rank has the gold's number."""
    may_be_chance = not answer.tallies and (len(gold.raw) == 1 or answer.is_rank)
    is_named = gold.is_labelled and _meaning(gold.terms) <= _meaning(answer.terms)
    return may_be_chance and not is_named and bool(gold.tallies & rival.tallies)


def _takes_heading(rival: Column, gold: Column, answer: Column, demands: Demands) -> bool:
    """Whether other values stand under the gold's heading, and the right ones under an unlike one."""
    ours, heading = _meaning(gold.terms), _meaning(answer.terms)
    if not (gold.is_labelled and answer.is_labelled) or _meaning(rival.terms) != ours:
        return False
    if ours - _VAGUE <= heading or heading == {"name"}:
        return False
    return ours - _VAGUE <= _meaning(demands.terms) or not _quoted(answer, demands) - ours


def _is_other_extreme(rival: Column, gold: Column, answer: Column, demands: Demands) -> bool:
    """Whether the answer gives two extremes, and the right values stand under one that was not asked for."""
    given, other = _extremes(answer.name), _extremes(rival.name)
    asked = _extremes(f"{demands.text} {gold.name} {gold.sql}") if given and other - given else set()
    return bool(asked) and given.isdisjoint(asked)


def _extremes(text: str) -> set[str]:
    """`min` and `max` for the words that mean them, and any other superlative as it is."""
    found: set[str] = set()
    for word in re.sub(r"(?:first|last) name", "", phrase(text)).split():
        found |= _meaning(terms(word)) & {"min", "max"} or set(filter(_SUPERLATIVE.fullmatch, [word]))
    return found


def _quoted(column: Column, demands: Demands) -> frozenset[str]:
    """The words that its heading takes from the question, as they are written there."""
    return _meaning(terms(" ".join(set(words(column.name)) & set(words(demands.text)))))


def _fits_better(rival: Column, gold: Column, answer: Column, demands: Demands, is_scalar: bool) -> bool:
    """Whether a number's heading fits better or, where one number was asked for, just as well."""
    asked = _meaning(demands.terms) | ({"count"} if demands.count else set())
    asked |= {"rate"} if demands.ratio else set()
    asked |= {"avg"} if "per" in gold.terms else set()
    heading, theirs, wanted = _meaning(answer.terms), _meaning(rival.terms), asked | _meaning(gold.terms)
    if gold.is_labelled and rival.name.lower() == gold.name.lower() != answer.name.lower():
        # Beside the gold's own heading, a like figure needs a word of the question as it is written there.
        support = _quoted(answer, demands) if rival.tallies == answer.tallies else heading & asked
        return not support - theirs - _VAGUE
    if not _alike(answer, rival) or not heading & wanted <= theirs:
        return False
    strays, their_strays = (len(one - wanted - _VAGUE) for one in (heading, theirs))
    if is_scalar:
        # A sum beside an average is no second guess at it, unless its heading says so.
        is_a_guess = not strays or rival.tallies == answer.tallies or bool(theirs & (asked | wanted - _VAGUE))
        return their_strays < strays or (their_strays == strays and is_a_guess)
    return their_strays < strays and bool((theirs - heading - _VAGUE) & wanted)
