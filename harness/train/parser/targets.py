"""The tree that the parser is taught to write for a gold query."""

from dataclasses import replace

from harness.core.schema import Schema
from harness.datasets.training import Pair
from harness.intent.keys import keys_of
from harness.intent.lift import Unliftable, lift
from harness.intent.names import mentions, term_end
from harness.intent.tree import Term, amended, named, to_tree
from harness.intent.vocabulary import SELECTS


def target(pair: Pair) -> Term | None:
    try:
        lifted = lift(pair.example.queries[0], pair.schema, pair.example.question)
    except Unliftable:
        return None
    return _with_junctions(to_tree(lifted.graph), pair.schema)


def _with_junctions(item: Term, schema: Schema) -> Term:
    """Name each table that a join passes through, if another way is as short.

    The lifter leaves out the one that comes first in the schema, which no question could teach.
    """
    children = {role: [_with_junctions(c, schema) for c in terms] for role, terms in item.children.items()}
    item = replace(item, children=children)
    sources = item.all("source")
    if item.op not in SELECTS or any(source.op not in ("table", "join") for source in sources):
        return item
    joins = [source for source in sources if source.op == "join"]
    ends = ((term_end(join["left"], schema), term_end(join["right"], schema)) for join in joins)
    given = [(left, right) for left, right in ends if left and right]
    keys, read = keys_of(schema), mentions((child for _, child in item.edges()), schema)
    inferred = keys.infer(read, given) or []
    tables = [source.candidates[0] for source in sources if source.op == "table"]
    for passed in {end.instance for pair in inferred for end in pair}.difference(read):
        around = keys.infer([*read, passed], given, crossed=[passed.table])
        if around is not None and len(around) <= len(inferred):
            tables.append(passed.table)
    return amended(item, source=[*(named("table", table) for table in sorted(tables)), *joins])
