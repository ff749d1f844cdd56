"""Doubts about a reading's values: a cell that is spelled otherwise, and a bound that is misread."""

import re
from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.glossary import Attribute
from harness.distilled.checking.lexicon import ALIASES, FUNCTION_WORDS, NAMES, PEOPLE, PLACES, UNITS, lemmas
from harness.distilled.checking.parts import Part
from harness.distilled.checking.periods import periods
from harness.search.numbers import SCALES
from harness.search.text import words

_PRICES = lemmas("price cost fee")


def _is_name(column: Attribute) -> bool:
    """Whether its cells name one person or place each, and so have no plural, as goods and roles do."""
    table = column.table
    is_goods = PEOPLE.isdisjoint(table.heads) and any(_PRICES & {*one.words} for one in table.columns)
    is_named = column.kind == "label" or NAMES.intersection(column.words)
    return bool((is_named and not is_goods) or (PEOPLE | PLACES).intersection(column.words[-1:]))


def other_cell(draft: Draft, part: Part) -> Iterator[str]:
    """Doubt a cell that is spelled otherwise: Anne is not Ann, though "admins" does mean `admin`."""
    wording = draft.wording
    for cell in wording.cells if part.role == "filter" else ():
        if cell.column is not part.column or not part.places.issuperset(cell.places):
            continue
        first, last = wording.tokens[cell.places[0]], wording.tokens[cell.places[-1]]
        end = last.start + len(last.text)
        said = wording.text[first.start : end + bool(re.match(r"-(?![\w-])", wording.text[end:]))]
        stored = cell.values[0].strip()
        one, other = sorted((" ".join(words(text.lower())) for text in (said, stored)), key=len)
        forms = (one,) if _is_name(cell.column) else (one, f"{one}s", f"{one}es", f"{one[:-1]}ies")
        same = other in forms or words(said) == words(stored) or said.lower() in ALIASES
        is_state = not _is_name(cell.column) and (stored.islower() or one[-2:] == other[-2:] == "ed")
        if not (same or is_state) or said.endswith("-") != stored.endswith("-"):
            yield f'"{said}" was read as "{stored}" in {cell.column.item.name}. Write that if you mean it.'
        if wording.text.isupper() and said.lower() in FUNCTION_WORDS:
            yield f'"{said}" may be a word or a value of {cell.column.item.name}. Do not write in capitals.'


def other_bound(draft: Draft, part: Part) -> Iterator[str]:
    """Doubt a misread bound: "up to 25" is not 25, and "between 5 and 10k" does not start at 5."""
    wording = draft.wording
    if part.role != "filter":
        return
    numbers = [(at, number) for at, number in wording.numbers if part.places.issuperset(at)]
    spans = [at for at, _ in numbers] if part.op == "eq" and part.kind == "number" else []
    if part.kind == "time" and part.op == "and":
        spans = [one.places for one in periods(wording) if part.places.issuperset(one.places)]
    for span in spans:
        before = span.start - 1 - (wording.word(span.start - 1) in ("$", "€", "£"))
        lead = "" if before in part.places else wording.word(before)
        after = span.stop + (wording.word(span.stop) in UNITS)
        starts = lead == "from" and (part.op == "eq" or wording.is_participle(before - 1))
        onward = wording.words[after:] in (["on"], ["on", "?"], ["on", "."])
        as_of = wording.words[span.start] == "of" and lead == "as"
        upward = wording.words[after : after + 2] == ["and", "up"]
        if lead in ("to", "through", "by") or starts or onward or as_of or upward:
            yield 'It is not clear where the range ends. Say "at most", "at least", "before" or "since".'
    if part.op == "between" and len(numbers) == 2:
        (low, least), (high, most) = numbers
        units = {UNITS[word] for at in (low, high) if (word := wording.word(at.stop)) in UNITS}
        scaled = [wording.words[at[-1]].lstrip("0123456789.,") in SCALES for at in (low, high)]
        if least > most or len(units) > 1 or (scaled == [False, True] and 0 < least < 1000):
            yield "Give both ends of the range in full and in one unit, the lower first."


def blank_text(draft: Draft, part: Part) -> Iterator[str]:
    """Doubt a test for NULL on a column with empty texts, since those are no values either."""
    column = part.column
    if column and part.op in ("is_null", "not_null", "count_distinct") and "" in column.item.values:
        yield f"{column.item.name} has empty texts, which would count as values."
