"""Why the best reading of a question may still mislead.

A doubt never changes which reading is best. It only stops the answer, and not on a benchmark.
"""

import re
from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.glossary import Entity, Glossary
from harness.distilled.checking.lexicon import (
    DISTINCT,
    FAILURES,
    FLOWS,
    PEOPLE,
    PLACES,
    lemma,
    lemmas,
)
from harness.distilled.checking.literals import blank_text, other_bound, other_cell
from harness.distilled.checking.parts import Part, amounts
from harness.distilled.checking.periods import periods

_MAX_JOINS = 3
_STATES = lemmas("status stage outcome decision result")
_FREE_TEXT = lemmas("comment note message description feedback email phone address")
_NOT_TOTALS = lemmas("maximum minimum average limit")
_PLANNED = lemmas("start begin")
_OUR_TRADE = "sell|sold|employ|employed|offer|offered"
_HAPPENED = "(?:took|taken?) place|held|collect|collected"
_ONE_WAY = "make|made|receive|received|get|got|came"
_JOINED = lemmas("sign register create open")
_UNDER_WAY = lemmas("ship dispatch send")
_RECURRING = lemmas("mrr arr seat")
_LEVELS = _RECURRING | lemmas("active balance storage stock inventory hand headcount")
_STAFF = lemmas("employee staff headcount")
_PERIODS = lemmas("year quarter month week")
_PERIODIC = lemmas("daily weekly monthly")
_SHARES = lemmas("percent percentage rate ratio")
_UNPAID = lemmas("failed declined")
_SIZES = (
    "highest|lowest|largest|biggest|greatest|smallest|longest|shortest|top|fewest|(?:most|least)(?! recent)"
)
_VERSION = re.compile(r"\.(?:is_(?:current|latest)|current_flag|(?:dbt_)?valid_to|effective_to)$", re.I)


def doubt(draft: Draft) -> str | None:
    """The first reason not to trust a draft that breaks no rule, as a sentence for the user."""
    return next((said for check in _CHECKS for part in draft.parts for said in check(draft, part)), None)


def _is_meant(draft: Draft, table: Entity | None) -> bool:
    return draft.is_named(table) or draft.is_singled_out(table)


def _when(draft: Draft, part: Part) -> Iterator[str]:
    """A flag or a status is today's, so it does not say which rows "were active in 2024"."""
    wording, column = draft.wording, part.column
    if part.role != "filter" or column is None:
        return
    is_state = column.kind == "flag" or (column.kind == "text" and _STATES & {*column.words})
    describes = wording.entities(wording.noun(wording.phrase_after(max(part.places))))
    dated = any("dates_the_subject" in one.needs for one in draft.parts)
    years = {one.places[-1] for one in periods(wording) if wording.words[one.places.start] == "in"}
    as_value = column.kind in ("flag", "number") and "year" not in column.words and years & part.places
    if as_value or (is_state and dated and not describes):
        yield f"No date says when {column.item.name} had this value."
    if part.op == "not_null" and _PLANNED & {*column.words}:
        yield f"{column.item.name} may lie in the future. Name a period."


def _loose_name(draft: Draft, part: Part) -> Iterator[str]:
    """A sale is not a work order, a rating is not a quiz's score, and "the rent" may be either of two."""
    wording, places = draft.wording, part.places | part.shared
    naming = wording.tables.get(part.table) if part.table else None
    if part.table and naming and naming.cost > 1 and (len(draft.tables) > 1 or not part.column):
        yield f"The answer would come from {part.table.name}, which may be about something else."
    if part.column is None or _is_meant(draft, part.table):
        return
    mentions = [one for one in wording.columns if one.places <= places and one.column.kind == part.kind]
    own = [one for one in mentions if one.column is part.column]
    if own and all(one.cost for one in own) and len(draft.tables) > 1:
        yield f"The answer would come from {part.column.item.name}, which may be about something else."
    anchored = any(one.table is part.table and one.kind in ("text", "flag") for one in draft.parts)
    for rival in mentions if part.kind == "number" and not anchored else ():
        if (
            rival.column.table is not part.table
            and not rival.cost
            and all(one.places <= rival.places for one in own)
        ):
            yield f"Both {part.column.item.name} and {rival.column.item.name} could be meant."
    is_partly_named = own and all(len(one.places) < len(part.column.words) for one in own)
    for table in (one for at in places for one in wording.entities(at) if one not in draft.tables):
        if part.kind == "text" and part.op == "eq" and len(part.places) == 1:
            yield f"Both {table.name} and a value of {part.column.item.name} could be meant."
        if part.kind == "number" and is_partly_named and not anchored and amounts([table]):
            yield f"Both {table.name} and {part.column.item.name} could be meant."


def _rolled_up(draft: Draft, part: Part) -> Iterator[str]:
    """A column of monthly `orders` need not add up to the table of orders."""
    wording, column = draft.wording, part.column
    if column is None or "sum" not in part.ops or column.dimension or _is_meant(draft, column.table):
        return
    for table in (one for at in part.places | part.shared for one in wording.entities(at)):
        if table not in draft.tables and not wording.tables[table].cost:
            yield f"Both {table.name} and {column.item.name} could be meant."


def _other_place(draft: Draft, part: Part) -> Iterator[str]:
    """A driver need not live in the depot's city, nor a parcel go to its sender's country."""
    grain, column = draft.grain, part.column
    if grain and column and column.table is not grain and PLACES & {*column.words}:
        is_own = PEOPLE & {*grain.heads} or draft.wording.find("to|made|built|live|lives")
        if is_own and not _is_meant(draft, column.table):
            yield f"The answer would come from {column.item.name}, which may be another place."


def _other_owner(draft: Draft, part: Part) -> Iterator[str]:
    """A past-due subscription's invoices need not be past due, and our customers' employees are not ours."""
    wording, column = draft.wording, part.column
    if column and not _is_meant(draft, column.table):
        is_state = part.role == "filter" and column.table is not draft.grain and _STATES & {*column.words}
        is_staff = "sum" in part.ops and _STAFF & {*column.words} and wording.find("we|our")
        is_period = column.table is not draft.grain and column.table.label and _PERIODS & {*column.words}
        if is_state or is_staff or (is_period and len(column.words) == 1):
            yield f"The answer would come from {column.item.name}, which may be about something else."
    # "Manager" is no mere linking word beside a `manager_id` that the query does not follow.
    said = {wording.tokens[at].lemma for at in part.shared} if "links_two_things" in part.needs else set()
    joined = {f"{link.child}.{link.columns[0][0]}" for link in draft.links or ()}
    for key in (one for table in draft.tables for one in table.columns if one.kind == "key"):
        if said & key.required and key.item.name not in joined:
            yield f"The answer would not come from {key.item.name}, which may be meant."


def _old_versions(draft: Draft, part: Part) -> Iterator[str]:
    """A table that keeps its history has a row for each thing that was once true."""
    used = [one.column for one in (*draft.filters, *draft.subjects)]
    for table in draft.tables:
        marks = [one for one in table.columns if _VERSION.search(one.item.name)]
        if marks and not any(one in used for one in marks):
            yield f"Old versions of the rows of {table.name} would count. Name {marks[-1].item.name}."


def _other_route(draft: Draft, part: Part) -> Iterator[str]:
    """A booking reaches a club through its member, and also through its session."""
    if draft.grain and part.table and len(draft.tables) > len(draft.read):
        joins = list(_routes(draft.wording.glossary, draft.grain, part.table))
        if len(joins) > 1 and min(joins) > 1:
            yield f"There is more than one way from {draft.grain.name} to {part.table.name}."


def _routes(glossary: Glossary, child: Entity, ancestor: Entity, joins: int = 0) -> Iterator[int]:
    """The number of joins in each short chain of keys that leads from one table up to another."""
    if child is ancestor:
        yield joins
    elif joins < _MAX_JOINS:
        for name in {link.parent for link in child.parents} - {child.name}:
            yield from _routes(glossary, glossary.tables[name], ancestor, joins + 1)


def _other_count(draft: Draft, part: Part) -> Iterator[str]:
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


def _only_some_rows(draft: Draft, part: Part) -> Iterator[str]:
    """The calls that we made are not all calls, and a cancelled concert did not take place."""
    used = {one.column for one in draft.parts}
    words = {*part.column.words} if part.column else set()
    if part.column and "avg" in part.ops and words & FAILURES and 0 in part.column.item.values:
        yield f"The average would count the rows where {part.column.item.name} is 0."
    if_kept = draft.wording.find(_HAPPENED) or ("sum" in part.ops and words & _RECURRING)
    is_takings = "sum" in part.ops and part.column and part.column.is_amount
    left_out = FAILURES if if_kept else _UNPAID if is_takings else frozenset()
    for column in part.table.columns if part.table and part.table is draft.grain else ():
        one_way = lemma("direction") in column.words and draft.wording.find(_ONE_WAY)
        if column not in used and (one_way or column.states & left_out):
            yield f"Only some rows of {column.table.name} may be meant. Name a {column.item.parts[-1]}."


def _unasked_sum(draft: Draft, part: Part) -> Iterator[str]:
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


def _other_time(draft: Draft, part: Part) -> Iterator[str]:
    """The customers that we had in 2023 did not all sign up then, and a delivered order has shipped too."""
    wording, column = draft.wording, part.column
    if column is None:
        return
    table, has_verb = column.table, any(map(wording.is_participle, range(len(wording.words))))
    lasts = table.label and _JOINED.intersection(column.words)
    if "dates_the_subject" in part.needs and "ge" in part.ops and lasts and not has_verb:
        yield f"The period would only say when {column.item.name} is. Name that column if you mean it."
    steps = _UNDER_WAY.intersection(wording.tokens[at].lemma for at in part.places)
    is_past = part.op in ("eq", "ne") and wording.find("have|has|was|were") and not wording.find("status")
    for dated in table.columns if is_past and steps else ():
        if dated.kind == "time" and steps.intersection(dated.words):
            yield f'Both {column.item.name} and {dated.item.name} could be meant. Say "status" for the first.'
    if wording.find("when (?:was|is) (?:the|our)") and not (draft.filters or draft.orders or draft.sums_up):
        yield f'The answer would list every {column.item.name}. Say "latest" or "earliest" for one.'
    is_level = _PERIODIC & {*table.words} and _LEVELS & {*column.words}
    if "sum" in part.ops and (is_level or lemma("snapshot") in table.words):
        by_day = any(one.kind == "time" and one.op in ("column", "date") for one in draft.subjects)
        on_day = any(one.start and one.end and (one.end - one.start).days == 1 for one in periods(wording))
        if not (by_day or on_day):
            yield f"The sum would add up every snapshot in {table.name}. Name a day."


def _other_order(draft: Draft, part: Part) -> Iterator[str]:
    """The top three are not the lowest, the top rank is 1, and each customer has their own first order."""
    wording, column = draft.wording, part.column
    if part.role != "order":
        return
    if part.op == "asc" and wording.find("top") and not wording.find("ascending|increasing|asc|low|lowest"):
        yield 'It is not clear which end is the top. Say "descending" or "ascending".'
    if column and lemma("rank") in column.words and part.op in ("highest", "lowest"):
        yield f'The top {column.item.name} may be its smallest number. Say "sorted by".'
    of_each = wording.word(min(part.places, default=0) - 1) in ("their", "its")
    if of_each and part.kind == "time" and any(one.table is not part.table for one in draft.shown):
        yield "Only the first or last of all rows can be found, not that of each."


def _size_of_a_date(draft: Draft, part: Part) -> Iterator[str]:
    """The largest loss is not the last `loss_date`, nor the oldest policyholder the first to sign up."""
    wording, column = draft.wording, part.column
    if not (column and column.kind == "time" and (part.role == "order" or part.ops & {"max", "min"})):
        return
    by_size = any(cue.start in part.places for cue in wording.find(_SIZES))
    by_age = wording.find("oldest") and column.table.may_be_people and "birth" not in column.words
    if by_age or (by_size and not wording.find("dates?|times?")):
        yield f'The answer would go by {column.item.name}, a date. Say "latest" or "earliest" if so.'


def _other_person(draft: Draft, part: Part) -> Iterator[str]:
    """The orders that I placed are not everyone's, and a building's owner need not live in it."""
    if draft.wording.find("(?:did|have) i"):
        yield 'It is not known who "I" is. Give a name.'
    for table in (one.table for one in draft.shown) if draft.wording.find("live|lives|lived") else ():
        if part.role == "filter" and table and table is not part.table and not _is_meant(draft, table):
            yield f"The answer would come from {table.name}, who may live elsewhere."
    if "person" in part.needs and draft.grain and part.table and not draft.is_named(part.table):
        glossary = draft.wording.glossary
        joins = min(_routes(glossary, draft.grain, part.table), default=0)
        for rival in (one for one in glossary.tables.values() if one not in draft.read and one.may_be_people):
            if any(count <= joins for count in _routes(glossary, draft.grain, rival)):
                yield f'"Who" may be in {part.table.name} or in {rival.name}. Name the table.'


_CHECKS = (
    _other_person,
    _when,
    _loose_name,
    _rolled_up,
    _other_place,
    _other_owner,
    _old_versions,
    _other_route,
    _other_count,
    _only_some_rows,
    _unasked_sum,
    other_cell,
    other_bound,
    _other_time,
    _other_order,
    _size_of_a_date,
    blank_text,
)
