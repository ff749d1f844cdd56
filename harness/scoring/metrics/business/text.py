"""Allowances for text: booleans, names in parts, letter case, and a word in place of a missing label."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.business.table import Column, Reading
from harness.scoring.metrics.values import Cells, replaced
from harness.search.text import phrase, stem, terms

_TRUTH = dict.fromkeys(["1", "true", "t", "yes", "y", "on", "enabled"], True)
_TRUTH |= dict.fromkeys(["0", "false", "f", "no", "n", "off", "disabled"], False)
_AROUND_A_NAME = dict.fromkeys(["", "with", "has", "is", "in"], True)
_AROUND_A_NAME |= dict.fromkeys(["not", "out of", "non", "without"], False)
_NO_LABEL = re.compile(
    r"(?i)[(<\[]?(?:unknown|none|n/?a|null|missing|blank|not set|uncategori[sz]ed"
    r"|(?:un|not )(?:assigned|specified)|(?:no|unknown) (?P<subject>[a-z ]+))[)>\]]?"
)
SEPARATORS = (" ", ", ")


def boolean_readings(gold: Column, answer: Column) -> Iterator[Reading]:
    may_be_bits = all(str in one.types or one.cells[0] in (0, 1, None) for one in (gold, answer))
    if str not in gold.types | answer.types or not may_be_bits:
        return
    wanted, given = _truths(gold, answer), _truths(answer, gold)
    # On its own, F may be a sex or a grade.
    if wanted and given and not any(side.keys() == {"F"} for side in (wanted, given)):
        yield Reading(replaced(gold.cells, wanted), replaced(answer.cells, given), ("booleans",))


def _truths(column: Column, other: Column) -> dict[object, bool] | None:
    """What each distinct cell says, if there is just one for true and one for false."""
    truths: dict[object, bool] = {}
    for cell in column.cells:
        if cell is not None and cell not in truths:
            truth = _truth(cell, other)
            if truth is None or truth in truths.values():
                return None
            truths[cell] = truth
    return truths


def _truth(cell: object, other: Column) -> bool | None:
    """A label such as `Not escalated` is read against the heading of the other side's column of bits."""
    if not isinstance(cell, str):
        return bool(cell) if cell in (0, 1) else None
    if (text := phrase(cell)) in _TRUTH or str in other.types:
        return _TRUTH.get(text)
    said = ["not" if w[:2] in ("in", "un") and stem(w[2:]) in other.terms else w for w in text.split()]
    rest = " ".join(word for word in said if word == "out" or stem(word) not in other.terms)
    truth = _TRUTH.get(rest, _AROUND_A_NAME.get(rest))
    # Under `not_shipped`, it is `Not shipped` that stands for true.
    return None if truth is None or rest == text else truth != other.is_denial


def spelling_readings(gold: Column, answer: Column, demands: Demands) -> Iterator[Reading]:
    """Labels that differ in case, padding or underscores, or where one side writes `Unknown` for NULL."""
    if gold.types != {str} or answer.types != {str} or demands.spelling:
        return
    first = next(cell for cell in answer.cells if cell is not None)
    label = partial(_label, gold)
    if label(first) is not None and label(first) not in map(label, gold.distinct):
        return
    wanted, given = ({cell: label(cell) for cell in column.distinct} for column in (gold, answer))
    if any(len(set(side.values())) < len(side) for side in (wanted, given)):
        return  # The spelling tells some of them apart.
    blanks = [cell for side in (wanted, given) for cell in side if side[cell] is None]
    if None in blanks or len(set(map(_folded, blanks))) < 2:
        yield Reading(replaced(gold.cells, wanted), replaced(answer.cells, given), ("formatting",))


def without_placeholders(gold: Column, answer: Column, demands: Demands) -> Column | None:
    """The answer with NULL for each `Unknown` or `N/A`, where the gold has numbers and NULL."""
    if not gold.is_numeric or str not in answer.types or demands.spelling or None not in gold.distinct:
        return None
    blanks = {cell: None for cell in answer.distinct if isinstance(cell, str) and _label(gold, cell) is None}
    return replace(answer, raw=replaced(answer.cells, blanks)) if len(blanks) == 1 else None


def _label(gold: Column, cell: object) -> str | None:
    """None for a cell that stands for a missing label, as `Unknown` does, or `No tier` under `tier`."""
    if cell is None:
        return None
    blank = _NO_LABEL.fullmatch(text := _folded(cell))
    return None if blank and all(term in gold.terms for term in terms(blank["subject"] or "")) else text


def _folded(cell: object) -> str:
    return " ".join(str(cell).replace("_", " ").casefold().split())


def joined_names(parts: Sequence[Column], whole: Column) -> Iterator[Cells]:
    """The parts as one column, with each separator under which they may be the whole column."""
    if any(column.types != {str} for column in (*parts, whole)):
        return
    for separator in SEPARATORS:
        rows = zip(*(part.cells for part in parts), strict=True)
        joined = (separator.join(filter(None, row)) or None for row in rows)
        first = next(joined)
        if len(parts[0].cells) > len(whole.cells):  # The first row may be one that the whole column lacks.
            pieces = next(filter(None, whole.cells), "").split(separator)
            openings = {separator.join(pieces[: count + 1]) for count in range(min(len(pieces), 8))}
            fits = any(not part.distinct.isdisjoint(openings) for part in parts)
        else:
            fits = first in whole.distinct
        if fits:
            yield [first, *joined]
