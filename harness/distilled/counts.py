"""A question of how many asks for rows.

The training queries count any column that comes to hand, and so does the network. That loses the rows where
the column is NULL, and spends the beam on many spellings of one answer.
"""

import re
from dataclasses import replace

from harness.core.schema import Schema
from harness.intent.names import find_column, mentions
from harness.intent.tree import Term, named
from harness.intent.vocabulary import SELECTS
from harness.search.text import words

_COUNTED = re.compile(r"count\s*\(([^()]*)", re.IGNORECASE)


def counting_rows(tree: Term, evidence: str, schema: Schema) -> Term:
    """The tree, counting a column only where the evidence says to or an outer join makes it matter."""
    if any(term.op == "left_join" for term in tree.walk()):
        return tree
    asked = [set(words(text)) for text in _COUNTED.findall(evidence)]

    def is_idle(counted: Term) -> bool:
        found = find_column(counted.candidates[0], schema) if counted.op == "column" else None
        if found is None:
            return False
        table, column = found
        return column.name in table.primary_key or not any(set(words(column.name)) <= said for said in asked)

    def plain(term: Term) -> Term:
        children = {role: list(map(plain, terms)) for role, terms in term.children.items()}
        if term.op == "count" and "of" in children and is_idle(term["of"]):
            del children["of"]
        if term.op in SELECTS:
            kept = mentions((child for terms in children.values() for child in terms), schema)
            read = mentions((child for _, child in term.edges()), schema)
            if dropped := [named("table", one.table) for one in read if one not in kept]:
                children["source"] = [*dropped, *children.get("source", ())]
        return replace(term, children=children)

    return plain(tree)
