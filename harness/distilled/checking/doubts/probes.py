"""Doubts about a reading that only a query of the data can settle."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.distilled.checking.draft import Draft
from harness.distilled.checking.lexicon import NAMES, PEOPLE
from harness.intent.tree import Term, term


class Probe(NamedTuple):
    """The doubt stands unless the query counts at most `most` rows."""

    query: Term
    most: int
    doubt: str


def probes(draft: Draft) -> Iterator[Probe]:
    """List the counts that show whether `<>` drops rows with no value, or a name is two people's."""
    for part in draft.filters:
        if (column := part.column) is None or part.aggregated:
            continue
        if part.op in ("ne", "not"):
            blanks = term("select", term("count"), term("is_null", column.term))
            yield Probe(blanks, 0, f"The rows that have no {column.item.name} would be left out.")
        table = column.table
        is_person = PEOPLE.intersection(table.heads) and (column is table.label or NAMES & {*column.words})
        if part.op == "eq" and is_person and table is not draft.grain and draft.measures:
            tests = [one.term for one in draft.filters if one.term and one.table is table and one.op == "eq"]
            said = f"Several rows of {table.name} have this name, and would be counted as one."
            yield Probe(term("select", term("count"), tests), 1, said)
