"""Doubts about which rows are counted or added up."""

import re
from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.lexicon import DISTINCT, FAILURES, FLOWS, PEOPLE, RECURRING, lemma, lemmas
from harness.distilled.checking.parts import Part

_FREE_TEXT = lemmas("comment note message description feedback email phone address")
_NOT_TOTALS = lemmas("maximum minimum average limit")
_OUR_TRADE = "sell|sold|employ|employed|offer|offered"
_HAPPENED = "(?:took|taken?) place|held|collect|collected"
_ONE_WAY = "make|made|receive|received|get|got|came"
_SHARES = lemmas("percent percentage rate ratio")
_UNPAID = lemmas("failed declined")
_VERSION = re.compile(r"\.(?:is_(?:current|latest)|current_flag|(?:dbt_)?valid_to|effective_to)$", re.I)


def old_versions(draft: Draft, part: Part) -> Iterator[str]:
    """A table that keeps its history has a row for each thing that was once true."""
    used = [one.column for one in (*draft.filters, *draft.subjects)]
    for table in draft.tables:
        marks = [one for one in table.columns if _VERSION.search(one.item.name)]
        if marks and not any(one in used for one in marks):
            yield f"Old versions of the rows of {table.name} would count. Name {marks[-1].item.name}."


def other_count(draft: Draft, part: Part) -> Iterator[str]:
    """Whether the rows or values that are counted may not be the things that the question counts."""
    wording, grain, table = draft.wording, draft.grain, part.table
    if not (grain and table and part.aggregated) or not DISTINCT.isdisjoint(wording.words):
        return
    events = wording.tables[grain].heads if grain in wording.tables else ()
    is_thing = table is not grain and table.label and PEOPLE.isdisjoint(table.heads)
    if part.op == "count" and is_thing and any(map(wording.is_participle, events)):  # "Books borrowed"
        yield f'It is not clear whether to count {table.name} or {grain.name}. Say "different" or "times".'
    is_text = part.op == "count_distinct" and part.column and part.column.words[-1] in _FREE_TEXT
    if is_text or (part.op == "count_distinct" and wording.find("were|been")):  # "Coupons were used"
        yield 'It is not clear whether to count rows or values. Say "different".'
    # A sale of towels is not a towel, and a customer who is a teacher is not one whom we employ.
    by_value = "filters_its_rows" in part.needs or part.op == "count_distinct"
    is_deal = by_value and any(one.is_tally or one.is_amount for one in table.columns)
    is_catalog = part.op != "count" and "count" in part.ops and grain.label and wording.find("sold")
    if is_deal or is_catalog or (wording.find(_OUR_TRADE) and not draft.is_named(grain)):
        yield f"The rows of {grain.name} may not be what the question counts."


def only_some_rows(draft: Draft, part: Part) -> Iterator[str]:
    """The calls that we made are not all calls, and a cancelled concert did not take place."""
    used = {one.column for one in draft.parts}
    words = {*part.column.words} if part.column else set()
    if part.column and "avg" in part.ops and words & FAILURES and 0 in part.column.item.values:
        yield f"The average would count the rows where {part.column.item.name} is 0."
    if_kept = draft.wording.find(_HAPPENED) or ("sum" in part.ops and words & RECURRING)
    is_takings = "sum" in part.ops and part.column and part.column.is_amount
    left_out = FAILURES if if_kept else _UNPAID if is_takings else frozenset()
    for column in part.table.columns if part.table and part.table is draft.grain else ():
        one_way = lemma("direction") in column.words and draft.wording.find(_ONE_WAY)
        if column not in used and (one_way or column.states & left_out):
            yield f"Only some rows of {column.table.name} may be meant. Name a {column.item.parts[-1]}."


def unasked_sum(draft: Draft, part: Part) -> Iterator[str]:
    """Visits are not `visit_minutes`, and the longest visit is not the most minutes."""
    wording, column = draft.wording, part.column
    if column is None or "sum" not in part.ops:
        return
    if _SHARES.intersection(column.words[-1:]):
        yield f"The answer would add up {column.item.name}, which is a rate."
    if wording.find("total|sum|combined"):
        return
    said = {wording.words[at] for at in part.places}
    is_ranked = column.dimension != "money" and any(map(wording.is_plural, part.places))
    as_count = (said & {"many", "number"} or is_ranked) and column.unit and not wording.unit(column.dimension)
    of_one = part.role == "order" and not said & {"most", "least", "fewest", "top"}
    if as_count or (of_one and FLOWS.isdisjoint(column.words)) or _NOT_TOTALS & {*column.words}:
        yield f'It is not clear whether to add up {column.item.name}. Say "total" if so.'
