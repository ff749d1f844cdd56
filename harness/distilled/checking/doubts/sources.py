"""Doubts about where an answer comes from: another table, column or join may be meant."""

from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.glossary import Entity, Glossary
from harness.distilled.checking.lexicon import PEOPLE, PLACES, STATES, lemmas
from harness.distilled.checking.parts import Part, amounts

_MAX_JOINS = 3
_STAFF = lemmas("employee staff headcount")
_PERIODS = lemmas("year quarter month week")


def other_person(draft: Draft, part: Part) -> Iterator[str]:
    """The orders that I placed are not everyone's, and a building's owner need not live in it."""
    if draft.wording.find("(?:did|have) i"):
        yield 'It is not known who "I" is. Give a name.'
    for table in (one.table for one in draft.shown) if draft.wording.find("live|lives|lived") else ():
        if part.role == "filter" and table and table is not part.table and not draft.is_meant(table):
            yield f"The answer would come from {table.name}, who may live elsewhere."
    if "person" in part.needs and draft.grain and part.table and not draft.is_named(part.table):
        glossary = draft.wording.glossary
        joins = min(_routes(glossary, draft.grain, part.table), default=0)
        for rival in (one for one in glossary.tables.values() if one not in draft.read and one.may_be_people):
            if any(count <= joins for count in _routes(glossary, draft.grain, rival)):
                yield f'"Who" may be in {part.table.name} or in {rival.name}. Name the table.'


def loose_name(draft: Draft, part: Part) -> Iterator[str]:
    """A sale is not a work order, a rating is not a quiz's score, and "the rent" may be either of two."""
    wording, places = draft.wording, part.places | part.shared
    naming = wording.tables.get(part.table) if part.table else None
    if part.table and naming and naming.cost > 1 and (len(draft.tables) > 1 or not part.column):
        yield f"The answer would come from {part.table.name}, which may be about something else."
    if part.column is None or draft.is_meant(part.table):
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


def rolled_up(draft: Draft, part: Part) -> Iterator[str]:
    """A column of monthly `orders` need not add up to the table of orders."""
    wording, column = draft.wording, part.column
    if column is None or "sum" not in part.ops or column.dimension or draft.is_meant(column.table):
        return
    for table in (one for at in part.places | part.shared for one in wording.entities(at)):
        if table not in draft.tables and not wording.tables[table].cost:
            yield f"Both {table.name} and {column.item.name} could be meant."


def other_place(draft: Draft, part: Part) -> Iterator[str]:
    """A driver need not live in the depot's city, nor a parcel go to its sender's country."""
    grain, column = draft.grain, part.column
    if grain and column and column.table is not grain and PLACES & {*column.words}:
        is_own = PEOPLE & {*grain.heads} or draft.wording.find("to|made|built|live|lives")
        if is_own and not draft.is_meant(column.table):
            yield f"The answer would come from {column.item.name}, which may be another place."


def other_owner(draft: Draft, part: Part) -> Iterator[str]:
    """A past-due subscription's invoices need not be past due, and our customers' employees are not ours."""
    wording, column = draft.wording, part.column
    if column and not draft.is_meant(column.table):
        is_state = part.role == "filter" and column.table is not draft.grain and STATES & {*column.words}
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


def other_route(draft: Draft, part: Part) -> Iterator[str]:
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
