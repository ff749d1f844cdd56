"""Rewrites that give equivalent queries one graph. Each records the spelling that it replaced."""

from collections.abc import Callable
from dataclasses import replace

from harness.core.schema import Schema
from harness.intent.keys import Instance
from harness.intent.names import mentions, term_end
from harness.intent.tree import Term, is_aggregate, literal, named, term
from harness.intent.vocabulary import OPS, QUERIES, SELECTS

_TOP = {"desc": "highest", "asc": "lowest"}
_EXTREMES = {"max": "highest_ties", "min": "lowest_ties"}
_DIRECTIONS = {"highest": "DESC", "lowest": "ASC"}
ANTI_JOIN = "LEFT JOIN {query:table} ON {of} = {query:key} WHERE {query:key} IS NULL"


def simplified(item: Term, schema: Schema) -> Term:
    """Children first, so that each rule sees them in their final form."""
    for role, children in item.children.items():
        item.children[role] = [simplified(child, schema) if child.children else child for child in children]
    for rule in _RULES.get(item.op, ()):
        item = rule(item, schema) or item
    return item


def _with(item: Term, **children: list[Term]) -> Term:
    return replace(
        item, children={role: found for role, found in (item.children | children).items() if found}
    )


def _ranges(tests: list[Term]) -> list[Term]:
    """`a >= 1 AND a <= 9` is `between`."""
    for low in (test for test in tests if test.op == "ge"):
        for high in (test for test in tests if test.op == "le" and test["left"] == low["left"]):
            template = "{of} >= {low} AND {of} <= {high}"
            merged = term("between", low["left"], low["right"], high["right"], template=template)
            return _ranges([merged if test is low else test for test in tests if test is not high])
    return tests


def _conjunction(item: Term, schema: Schema) -> Term | None:
    tests = _ranges(item.all("of"))
    return tests[0] if len(tests) == 1 else _with(item, of=tests)


def _filters(item: Term, schema: Schema) -> Term | None:
    return _with(item, filter=_ranges(item.all("filter")))


def _options(item: Term, schema: Schema) -> Term | None:
    """`a = 1 OR a = 2` is `one_of`."""
    tests = item.all("of")
    if all(test.op == "eq" and test["left"] == tests[0]["left"] for test in tests):
        options = [test["right"] for test in tests]
        return term("one_of", tests[0]["left"], options, template="{of} = {option} OR {of} = {option}")
    return None


def _superlative(item: Term, schema: Schema) -> Term | None:
    order = item.all("order")
    if len(order) != 2 or order[0].op not in _TOP or order[1] != term("first", literal(1)):
        return None
    op = _TOP[order[0].op]
    return _with(
        item, order=[term(op, order[0]["of"], template=f"ORDER BY {{of}} {_DIRECTIONS[op]} LIMIT 1")]
    )


def _tied_superlative(item: Term, schema: Schema) -> Term | None:
    """`m = (SELECT MAX(m) ...)` over the very rows that the query's other filters leave."""
    for test in item.all("filter") if "order" not in item.children else ():
        if test.op not in ("eq", "within"):
            continue
        measure, inner = (child for _, child in test.edges())
        if inner.op != "select" or len(inner.all("output")) != 1:
            continue
        if inner["output"].op in _EXTREMES and inner["output"]["of"] == measure:
            op, output, order = _EXTREMES[inner["output"].op], inner["output"], []
            best = f"SELECT {output.op.upper()}({{of}}) FROM {{rows}}"
        elif "order" in inner.children and inner["order"].op in _DIRECTIONS:
            op, output, order = inner["order"].op + "_ties", measure, [term(inner["order"].op, measure)]
            best = f"SELECT {{of}} FROM {{rows}} ORDER BY {{of}} {_DIRECTIONS[inner['order'].op]} LIMIT 1"
        else:
            continue
        outer = _with(item, filter=[other for other in item.all("filter") if other is not test])
        if inner == _with(rivals(outer, measure), output=[output], order=order):
            sign = "=" if test.op == "eq" else "IN"
            return _with(outer, order=[term(op, measure, template=f"{{of}} {sign} ({best})")])
    return None


def rivals(query: Term, measure: Term) -> Term:
    """The measure over the rows, or the groups, among which a query's superlative is the best."""
    grouped = is_aggregate(measure)
    filters = [test for test in query.all("filter") if grouped or not is_aggregate(test)]
    return term("select", measure, filters, query.all("group") if grouped else [], [], query.all("source"))


def _exception(item: Term, schema: Schema) -> Term | None:
    """`SELECT a ... EXCEPT q` asks for the distinct values of `a` that are absent from `q`."""
    left = item["left"]
    if left.op not in SELECTS or left.children.keys() & {"group", "order"} or len(left.all("output")) > 1:
        return None
    if term_end(left["output"], schema) is None:
        return None
    absence = term("absent", left["output"].copy(), item["right"], template="EXCEPT {query:query}")
    return replace(_with(left, filter=[*left.all("filter"), absence]), op="select_distinct")


def _anti_join(item: Term, schema: Schema) -> Term | None:
    """An outer join that is there only to be found empty."""
    for join in (source for source in item.all("source") if source.op == "left_join"):
        end = term_end(join["right"], schema)
        if end is None or join["right"].op != "column" or "filter" in join.children:
            continue
        table = schema.table(end.instance.table)
        never_null = [
            join["right"],
            *(named("column", f"{table.name}.{c}") for c in table.primary_key if table),
        ]
        for test in (t for t in item.all("filter") if t.op == "is_null" and t["of"] in never_null):
            absence = term("absent", join["left"], term("select", join["right"]), template=ANTI_JOIN)
            filters = [absence if other is test else other for other in item.all("filter")]
            rest = _with(item, filter=filters, source=[s for s in item.all("source") if s is not join])
            read = mentions((child for _, child in rest.edges()), schema)
            if all(instance.table != end.instance.table for instance in read) and term("all") not in item.all(
                "output"
            ):
                return rest
    return None


def _merged(item: Term, schema: Schema) -> Term | None:
    """A query that only picks, filters or sorts the rows of its one subquery is that subquery, amended."""
    if len(item.all("source")) != 1 or item["source"].op not in SELECTS:
        return None
    inner = item["source"]
    parts = [child for role, child in item.edges() if role != "source"]
    below = [part for child in (*parts, *inner.all("output")) for part in child.walk()]
    if "order" in inner.children or any(
        part.op == "outer" or OPS[part.op].role("order") for part in below if part.op not in QUERIES
    ):
        return None
    if mentions(parts, schema) not in ([], [Instance("")]):
        return None
    summed = "group" in inner.children or any(map(is_aggregate, inner.all("output")))
    sums = "group" in item.children or any(map(is_aggregate, parts))
    amended = {
        role: [_inlined(c, inner.all("output")) for c in item.all(role)]
        for role in item.children
        if role != "source"
    }
    if inner.op == "select_distinct" and (sums or amended["output"] != inner.all("output")):
        return None
    if summed and (
        sums or "group" not in inner.children or not all(map(is_aggregate, amended.get("filter", ())))
    ):
        return None
    amended["filter"] = inner.all("filter") + amended.get("filter", [])
    merged = replace(
        _with(inner, **amended), op="select" if item.op == inner.op == "select" else "select_distinct"
    )
    before, after = (mentions((child for _, child in query.edges()), schema) for query in (inner, merged))
    dropped = [instance for instance in before if instance not in after and instance.table]
    if any(instance.copy for instance in dropped):
        return None
    return _with(merged, source=[*(named("table", i.table) for i in dropped), *inner.all("source")])


def _inlined(item: Term, outputs: list[Term]) -> Term:
    if item.op == "field":
        return outputs[int(item.value or 0) - 1].copy()
    if item.op in QUERIES:
        return item
    return replace(item, children={r: [_inlined(c, outputs) for c in cs] for r, cs in item.children.items()})


_RULES: dict[str, tuple[Callable[[Term, Schema], Term | None], ...]] = {
    "and": (_conjunction,),
    "or": (_options,),
    "except": (_exception,),
    **dict.fromkeys(SELECTS, (_merged, _filters, _anti_join, _superlative, _tied_superlative)),
}
