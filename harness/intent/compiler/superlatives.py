"""Rewrite superlatives to mean what people mean: NULLs are skipped, and every row that ties is kept.

Benchmarks' gold keeps one row, with `ORDER BY ... LIMIT 1`, so this is an option of the compiler.
"""

from dataclasses import replace

from harness.core.schema import Schema
from harness.intent.names import column_of, mentions
from harness.intent.storage import is_floating, type_of
from harness.intent.tree import Term, amended, is_aggregate, literal, named, term
from harness.intent.vocabulary import OPS, QUERIES, SELECTS

DIRECTIONS = {"highest": "desc", "lowest": "asc", "highest_ties": "desc", "lowest_ties": "asc"}
TEMPLATES = {"eq": ["{left} = {right}"], "within": ["{of} IN ({query:query})"]}
"""For the pieces that the rewrite adds, whose id is their op."""
_EXTREMES = {"desc": "max", "asc": "min"}
_ROUNDING = 1e-12
"""The relative error that adding the same floats in another order can leave."""


def group_keys(query: Term) -> list[Term]:
    """List what a query groups by, even if only implied, as in "the shop with the most orders"."""
    outputs = query.all("output")
    implied = any(map(is_aggregate, query.all("filter") + query.all("order")))
    return query.all("group") or (outputs if implied and not any(map(is_aggregate, outputs)) else [])


def with_ties(item: Term, schema: Schema, many_rows: bool = True) -> Term:
    """Rewrite every query in the tree. `many_rows` is false where a query must give one value."""
    if item.op in ("eq", "ne") and item["right"].op in SELECTS and _keeps_one_of_ties(item["right"]):
        test = replace(term("within", item["left"], item["right"]), id="within")
        item = test if item.op == "eq" else term("not", test)
    children = {
        role: [with_ties(child, schema, _takes_rows(item, role)) for child in parts]
        for role, parts in item.children.items()
    }
    item = replace(item, children=children)
    if item.op not in SELECTS or not _is_ranked(item):
        return item
    order = item["order"]
    filters_rows = order.op.endswith("_ties") and item.all("group") and not is_aggregate(order)
    if many_rows and not filters_rows and _keeps_one_of_ties(item):
        return _best_rows(item, schema)
    present = _present(order["of"])
    return amended(item, filter=item.all("filter") + present, group=group_keys(item))


def _takes_rows(parent: Term, role: str) -> bool:
    found = OPS[parent.op].role(role)
    return found is not None and found.accepts in ("query", "source")


def _is_ranked(query: Term) -> bool:
    """Whether it takes its first rows by a measure that a filter can test."""
    order = query.all("order")
    if not (order and "of" in order[0].children and any(i.op in (*DIRECTIONS, "first") for i in order)):
        return False
    return not any(part.op not in QUERIES and OPS[part.op].role("order") for part in order[0]["of"].walk())


def _keeps_one_of_ties(query: Term) -> bool:
    """Whether it asks for the best row, and rows that tie for it could differ."""
    if not _is_ranked(query) or _reach(query) > 0:
        return False
    first, *rest = query.all("order")
    is_superlative = rest == ([] if first.op in DIRECTIONS else [term("first", literal(1))])
    is_one_row = is_aggregate(first) and not group_keys(query)
    return is_superlative and not is_one_row and query.all("output") != [first["of"]]


def _reach(item: Term) -> int:
    """Count the enclosing queries, from the nearest, that a query reads through `outer`."""
    below = max((_reach(child) for _, child in item.edges()), default=-99)
    if item.op == "outer":
        return max(below, 1) + 1
    return below - (item.op in SELECTS)


def _present(measure: Term) -> list[Term]:
    return [] if measure.op in ("count", "count_distinct") else [term("not_null", measure)]


def _best_rows(query: Term, schema: Schema) -> Term:
    ordering, keys = query["order"], group_keys(query)
    direction = DIRECTIONS.get(ordering.op, ordering.op)
    measure = ordering["of"]
    if keys and not is_aggregate(measure):
        measure = term(_EXTREMES[direction], measure)
    # The best is sought among the same joined rows, so tables that only the outputs read are named too.
    read = mentions((child for _, child in query.edges()), schema)
    tables = [named("table", instance.table) for instance in read if instance.table and not instance.copy]
    sources = tables + [source for source in query.all("source") if source.op != "table"]
    filters, column = query.all("filter"), column_of(measure, schema)
    if keys or (column and type_of(column.type, schema.dialect) in ("boolean", "")):  # These have no MAX.
        order = [term(direction, measure), term("first", literal(1))]
        best = term("select", measure, filters + _present(measure), keys, order, sources)
    else:
        best = term("select", term(_EXTREMES[direction], measure), filters, [], [], sources)
    tied = amended(query, filter=[*filters, _reaches(measure, best, direction, schema)], group=keys, order=[])
    # A join repeats the best row once for each of its matches.
    repeats = len(read) > 1 and not keys and not any(output.op == "all" for output in query.all("output"))
    return replace(tied, op="select_distinct") if repeats else tied


def _reaches(measure: Term, best: Term, direction: str, schema: Schema) -> Term:
    """Build the test that a row's measure is the best. Sums of floats may differ in their last digits."""
    sums = (part for part in measure.walk() if part.op in ("sum", "avg", "sum_distinct", "avg_distinct"))
    columns = (column_of(part, schema) for total in sums for part in total["of"].walk())
    if not any(column and is_floating(column.type, schema.dialect) for column in columns):
        return replace(term("eq", measure, best), id="eq")
    slack = term("multiply", literal(_ROUNDING), term("abs", measure))
    if direction == "desc":
        return term("ge", term("add", measure, slack), best)
    return term("le", term("subtract", measure, slack), best)
