"""Why a draft that accounts for every word may still not be what the question asks."""

from collections.abc import Iterator

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.lexicon import DISTINCT, FAILURES, LINKING_VERBS, PLAIN_VERBS, lemma, lemmas
from harness.distilled.checking.needs import NEEDS
from harness.distilled.checking.parts import Part

_YES_OR_NO = ("is", "are", "was", "were", "do", "does", "did", "has", "have", "had")
_HAVING = ("have", "has", "had", "having", "with", "in", "on")
_ANYONE = lemmas("employee user person staff")
_GOODS, _TRADED = lemmas("item product"), ("sold", "ordered", "bought", "purchased", "shipped", "returned")
UNCLEAR = "The words are known, but not how they fit together."


def objection(draft: Draft) -> tuple[int, str] | None:
    """The first rule that the draft breaks: how many it had passed, and a sentence for the user."""
    return next(((passed, said) for passed, rule in enumerate(_RULES) for said in rule(draft)), None)


def _gives_what_is_asked(draft: Draft) -> Iterator[str]:
    """Each thing that the question lists is an output, and no output only repeats a condition."""
    wording, outputs = draft.wording, draft.having("output")
    given = {at for part in outputs for at in part.places | part.shared}
    # "Who", "when" and "how many" stand for the first thing themselves.
    phrases = wording.listed[wording.opener in given or wording.word(wording.opener + 1) == "many" :]
    heads = [phrase if (noun := wording.noun(phrase)) is None else [noun] for phrase in phrases if phrase]
    fixed = [part.column for part in draft.filters if part.op in ("eq", "one_of")]
    if (
        not outputs
        or wording.words[0] in _YES_OR_NO
        or any(given.isdisjoint(head) for head in heads)
        or len(set(fixed)) < len(fixed)
        or any(part.column in fixed for part in outputs)
    ):
        yield UNCLEAR


def _groups_and_orders_agree(draft: Draft) -> Iterator[str]:
    groups, on_groups = draft.having("group"), any(part.aggregated for part in draft.filters)
    if len(draft.orders) > 1 or len(draft.having("limit")) > len(draft.orders):
        yield UNCLEAR
    for order in draft.orders:
        by_group = order.aggregated or any(order.column is one.column for one in draft.subjects)
        if (groups and order.op in ("highest", "lowest")) or (
            draft.sums_up and not (draft.subjects and by_group)
        ):
            yield UNCLEAR
    if (
        draft.measures
        and draft.subjects
        and not (groups or on_groups or any(p.aggregated for p in draft.orders))
    ):
        yield UNCLEAR
    if on_groups and not draft.subjects:  # Only a count of the groups themselves is understood.
        counted, *others = draft.measures
        if (
            others
            or counted.op != "count"
            or not (counted.table and counted.table.key)
            or counted.table is draft.grain
        ):
            yield UNCLEAR
    for part in draft.subjects if draft.sums_up and groups else ():
        if not any(
            part.column is one.column or (part.table is one.table and one.kind == "label") for one in groups
        ):
            yield UNCLEAR


def _joins_soundly(draft: Draft) -> Iterator[str]:
    if draft.grain is None:
        yield f"It is not clear how {' and '.join(table.name for table in draft.read)} are related."
    by_row = any(part.table is draft.grain and part.kind == "label" for part in draft.subjects)
    for part in (part for part in draft.parts if part.aggregated):
        if part.table and part.table is not draft.grain:
            if part.ops & {"sum", "avg", "percent"} or ("count" in part.ops and part.table.key is None):
                yield f"The join would repeat the rows of {part.table.name}."
        elif "count" in part.ops and by_row:  # Every count would be 1.
            yield UNCLEAR


def _parts_have_their_needs(draft: Draft) -> Iterator[str]:
    unmet = {need for part in draft.parts for need in part.needs if not NEEDS[need](draft, part)}
    tables = (table for table in draft.wording.tables if draft.is_named(table))
    dates = [one.item.name for table in tables for one in table.columns if one.kind == "time"]
    if "dates_the_subject" in unmet and dates:
        yield f"It is not clear which date is meant. Name one: {', '.join(dates)}."
    elif unmet:
        yield UNCLEAR


def _tables_are_meant(draft: Draft) -> Iterator[str]:
    """A query is about the table whose rows it reads, and takes little from tables that are not named."""
    grain = draft.grain
    assert grain
    wording = draft.wording
    measures = (
        part
        for part in (*draft.shown, *draft.orders)
        if part.table is grain and part.column and part.aggregated
    )
    measured = any(
        all(table is grain for at in part.places for table in wording.entities(at)) for part in measures
    )
    if len(draft.tables) > 1 and not (draft.is_meant(grain) or measured):
        yield f"The answer would come through {grain.name}, which the question does not mention."
    for part in (*draft.having("output"), *draft.orders, *(one for one in draft.filters if one.cost >= 1)):
        meant = part.table is grain or draft.is_meant(part.table)
        if part.column and not (meant or (part.kind == "text" and draft.sums_up) or "person" in part.needs):
            yield f"The answer would come from {part.column.item.name}, which may be about something else."
    said = {token.lemma for token in draft.wording.tokens}
    for link in draft.links or ():  # The employees of an account are not its `owner_id`.
        child, parent = (draft.wording.glossary.tables[name] for name in (link.child, link.parent))
        key = child.column(link.columns[0][0])
        role = key.required.difference(parent.words)
        is_said = not role or any(word.startswith(start) for word in role for start in said if len(start) > 2)
        is_plain = (
            child is grain
            and draft.is_named(grain)
            and all(p.table is not parent for p in draft.measures)
            and draft.is_meant(parent)
        )
        if _ANYONE.intersection(parent.heads) and not (is_said or is_plain):
            yield f"The answer would come through {key.item.name}, which the question does not mention."
    for part in draft.having("table"):
        is_read = any(one.table is part.table and one.term for one in draft.parts)
        if wording.word(min(part.shared) - 1) == "and" or not (is_read or _narrows(draft, part)):
            yield UNCLEAR


def _narrows(draft: Draft, part: Part) -> bool:
    """Whether a table that gives no column has a reason to be there, as in "customers who have orders"."""
    wording, (at,) = draft.wording, part.shared
    if part.table is None or at not in wording.tables[part.table].heads:
        return False
    if part.table is draft.grain and any(one.table is None and one.aggregated for one in draft.parts):
        return True
    before = wording.word(at - 1 - (wording.word(at - 1) in ("a", "an", "any")))
    is_verb = wording.is_participle(at) or wording.word(at) in ("ran", "buy", "use")
    return is_verb or before in _HAVING or lemma(before) in PLAIN_VERBS | LINKING_VERBS


def _asks_for_one_thing(draft: Draft) -> Iterator[str]:
    """The revenue in March is not a list of rows, and to buy all products is not to buy any."""
    wording, groups = draft.wording, draft.having("group")
    noun = wording.noun(wording.asked[0])
    few = draft.orders or draft.is_singled_out(draft.grain) or (noun is not None and wording.is_plural(noun))
    numbers = not few and all(part.kind == "number" for part in draft.subjects)
    if not draft.sums_up and (
        numbers or any(p.table is not draft.grain or p.kind != "label" for p in groups)
    ):
        yield "It is not clear whether to list the values, add them up or average them."
    every = wording.find("(?<!of )(?<!for )(?<!across )all")
    if len(draft.tables) > 1 and any(cue.start > wording.asked[0].stop for cue in every):
        yield UNCLEAR


def _keeps_empty_groups(draft: Draft) -> Iterator[str]:
    """A join drops the things that have nothing to count, though they have the fewest."""
    tables = draft.wording.glossary.tables
    subjects = [one.table for one in draft.subjects or draft.measures if one.kind in ("label", "key", None)]
    for part in draft.parts:
        fewest = part.ops & {"count", "count_distinct", "sum"} and part.op in ("lowest", "asc", "lt", "le")
        if not (fewest or (part.op == "count" and draft.having("group"))):
            continue
        for link in draft.links or ():
            child, parent, (ours, theirs) = tables[link.child], tables[link.parent], link.columns[0]
            childless = not set(child.column(ours).item.values).issuperset(parent.column(theirs).item.values)
            narrowed = child is not draft.grain or any(one is not part for one in draft.filters)
            if parent in (*subjects, *draft.ranked) and (childless or (fewest and narrowed)):
                yield f"Some rows of {parent.name} may have nothing in {child.name}, and would be left out."


def _counts_what_happened(draft: Draft) -> Iterator[str]:
    """Dollars that were paid leave out the payments that failed, though the question does not say so."""
    wording, used = draft.wording, {part.column for part in draft.parts}
    goods = any("count" in part.ops and part.table and _GOODS & {*part.table.words} for part in draft.parts)
    tally = next((one for table in draft.tables for one in table.columns if one.is_tally), None)
    if goods and tally and DISTINCT.isdisjoint(wording.words) and wording.find("|".join(_TRADED)):
        yield f'It is not clear whether to count rows or add up {tally.item.name}. Say "different".'
    for table in draft.tables:
        heads = wording.tables[table].heads if table in wording.tables else ()
        for column in table.columns if heads and all(map(wording.is_participle, heads)) else ():
            if column.states & FAILURES and column not in used:
                yield f"Some rows of {table.name} did not go through. Name a {column.item.parts[-1]}."


def _units_are_clear(draft: Draft) -> Iterator[str]:
    fixed = {part.column for part in (*draft.filters, *draft.subjects)}
    for part in draft.parts:
        if (column := part.column) is None or column.dimension != "money":
            continue
        if column.in_cents and part.role == "output" and part.shared.isdisjoint(draft.wording.unit("money")):
            yield f'{column.item.name} is in cents. Add "in dollars" or "in cents".'
        currencies = (one for one in column.table.columns if lemma("currency") in one.words)
        mixed = any(len(one.item.values) > 1 and one not in fixed for one in currencies)
        if mixed and (column.in_cents or not column.unit):
            yield f"{column.item.name} holds several currencies. Name one."


def _reads_the_final_table(draft: Draft) -> Iterator[str]:
    for table in draft.tables:
        if final := draft.wording.glossary.outranked(table):
            yield f"Both {table.name} and {final.name} could be meant."


_RULES = (
    _gives_what_is_asked,
    _groups_and_orders_agree,
    _joins_soundly,
    _parts_have_their_needs,
    _tables_are_meant,
    _asks_for_one_thing,
    _keeps_empty_groups,
    _counts_what_happened,
    _units_are_clear,
    _reads_the_final_table,
)
PLAUSIBLE = _RULES.index(_keeps_empty_groups)
"""A draft that passes this many rules is the likely meaning, though not a sure one."""
