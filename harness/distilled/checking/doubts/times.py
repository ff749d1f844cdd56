"""Doubts about a reading's dates, periods and orders."""

from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.lexicon import RECURRING, STATES, lemma, lemmas
from harness.distilled.checking.parts import Part
from harness.distilled.checking.periods import periods

_PLANNED = lemmas("start begin")
_JOINED = lemmas("sign register create open")
_UNDER_WAY = lemmas("ship dispatch send")
_LEVELS = RECURRING | lemmas("active balance storage stock inventory hand headcount")
_PERIODIC = lemmas("daily weekly monthly")
_SIZES = (
    "highest|lowest|largest|biggest|greatest|smallest|longest|shortest|top|fewest|(?:most|least)(?! recent)"
)


def undated_state(draft: Draft, part: Part) -> Iterator[str]:
    """A flag or a status is today's, so it does not say which rows "were active in 2024"."""
    wording, column = draft.wording, part.column
    if part.role != "filter" or column is None:
        return
    is_state = column.kind == "flag" or (column.kind == "text" and STATES & {*column.words})
    describes = wording.entities(wording.noun(wording.phrase_after(max(part.places))))
    dated = any("dates_the_subject" in one.needs for one in draft.parts)
    years = {one.places[-1] for one in periods(wording) if wording.words[one.places.start] == "in"}
    as_value = column.kind in ("flag", "number") and "year" not in column.words and years & part.places
    if as_value or (is_state and dated and not describes):
        yield f"No date says when {column.item.name} had this value."
    if part.op == "not_null" and _PLANNED & {*column.words}:
        yield f"{column.item.name} may lie in the future. Name a period."


def other_time(draft: Draft, part: Part) -> Iterator[str]:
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


def other_order(draft: Draft, part: Part) -> Iterator[str]:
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


def size_of_a_date(draft: Draft, part: Part) -> Iterator[str]:
    """The largest loss is not the last `loss_date`, nor the oldest policyholder the first to sign up."""
    wording, column = draft.wording, part.column
    if not (column and column.kind == "time" and (part.role == "order" or part.ops & {"max", "min"})):
        return
    by_size = any(cue.start in part.places for cue in wording.find(_SIZES))
    by_age = wording.find("oldest") and column.table.may_be_people and "birth" not in column.words
    if by_age or (by_size and not wording.find("dates?|times?")):
        yield f'The answer would go by {column.item.name}, a date. Say "latest" or "earliest" if so.'
