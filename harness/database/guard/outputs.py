"""The columns that a SELECT gives, and which of them hold denied data."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

from sqlglot import exp

from harness.database.guard.scope import ANY_NAME, Source, renamed

LISTS_OF_TERMS = (exp.Group, exp.Order, exp.Ordered, exp.Distinct, exp.Tuple, exp.Paren)
GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets)


class Outputs:
    """Collects a select list, item by item."""

    def __init__(self) -> None:
        self.columns: dict[str, str] = {}
        self.hidden: set[str] = set()
        self.order: list[str] = []
        self.open = self.unnamed = False
        self.exact = self.ordered = True

    def add(self, name: str | None, spelling: str, hidden: bool) -> None:
        """Add one column. It has no name if it is an expression without an alias."""
        self.order.append(f"\0{len(self.order)}" if name is None else name)
        if hidden:
            self.hidden |= {self.order[-1], ANY_NAME if name is None else name}
        elif name is not None:
            self.columns[name] = spelling

    def add_all(self, source: Source, left_out: Collection[str]) -> None:
        """Add the columns that a `*` takes from one source."""
        self.columns |= {name: text for name, text in source.columns.items() if name not in left_out}
        self.hidden |= source.hidden.difference(left_out)
        self.order += (n for n in source.order or (*source.columns, *source.hidden) if n not in left_out)
        self.open |= source.open
        self.unnamed |= source.unnamed
        self.exact &= source.exact
        self.ordered &= source.order is not None

    def source(self) -> Source:
        columns, hidden = self.columns, self.hidden
        if hidden:
            # Engines rename outputs whose names repeat, so such a name does not tell which is hidden.
            counts = Counter(name for name in self.order if not name.startswith("\0"))
            repeated = {renamed(name) for name, count in counts.items() if count > 1} | {renamed("true")}
            unsure = {renamed(name) for name in hidden if self.open or renamed(name) in repeated}
            hidden = hidden | unsure | {name for name in columns if renamed(name) in unsure}
            columns = {name: spelling for name, spelling in columns.items() if name not in hidden}
        order = tuple(self.order) if self.ordered else None
        return Source("", columns, frozenset(hidden), self.open, self.unnamed, self.exact, order)


def union_all(branches: list[Source]) -> Source | None:
    """Give a UNION ALL's columns, each hidden if any branch's is; or None if positions are unknown."""
    first, orders = branches[0], [branch.order or () for branch in branches]
    if not first.order or any(len(order) != len(first.order) for order in orders):
        return None
    pairs = zip(branches, orders, strict=True)
    hidden = {
        own for b, order in pairs for own, name in zip(first.order, order, strict=True) if name in b.hidden
    }
    hidden |= first.hidden | {ANY_NAME for name in hidden if name.startswith("\0")}
    columns = {name: spelling for name, spelling in first.columns.items() if name not in hidden}
    return first._replace(columns=columns, hidden=frozenset(hidden))


def compares_hidden_outputs(node: exp.Expr, result: Source) -> bool:
    """Whether DISTINCT, GROUP BY or ORDER BY may reach a hidden output without naming it."""
    distinct, group, order = map(node.args.get, ("distinct", "group", "order"))
    if (distinct and not distinct.args.get("on")) or (group and group.args.get("all")):
        return True
    for term in (term for clause in (distinct, group, order) if clause for term in _terms(clause)):
        if isinstance(term, exp.Literal) and term.is_int and result.order:
            if result.hidden.intersection(result.order[int(term.name) - 1 :][:1]):
                return True
        elif not term.find(exp.Column) and not (isinstance(term, exp.Anonymous) and not term.expressions):
            return True  # Engines take many constants for a position.
    return False


def _terms(node: exp.Expr) -> Iterator[exp.Expr]:
    is_grouping = isinstance(node, exp.Anonymous) and node.name.lower() in ("cube", "rollup")
    if is_grouping or isinstance(node, LISTS_OF_TERMS + GROUPINGS):
        for child in node.iter_expressions():
            yield from _terms(child)
    else:
        yield node


def stands_for_columns(node: exp.Expr) -> bool:
    """Whether a node stands for columns that it does not name."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower() == "columns"
    return isinstance(node, (exp.Star, exp.Columns, exp.PositionalColumn))


def counts_rows(node: exp.Expr | None) -> bool:
    return _is_star_call(node, "count")


def is_order_by_all(order: exp.Order) -> bool:
    """Whether a query's ORDER BY is a lone ALL or COLUMNS(*), which sorts by its outputs."""
    return len(order.expressions) == 1 and _is_star_call(order.expressions[0].this, "columns")


def is_in_array(order: exp.Order) -> bool:
    """In DuckDB's `ARRAY(SELECT ...)`, as in an aggregate, ORDER BY reads FROM and not the outputs."""
    call = order.find_ancestor(exp.Anonymous, exp.Array)
    return isinstance(call, exp.Array) or (call is not None and call.name.lower() == "array")


def _is_star_call(node: exp.Expr | None, name: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == name and node.expressions == [exp.Star()]


def may_expand(item: exp.Expr, shapes_rows: Callable[[str], bool]) -> bool:
    """Whether an item of a select list may give several columns or rows, or choose among the rows."""
    if isinstance(item, exp.Column):
        return isinstance(item.this, exp.Star)
    return any(
        (stands_for_columns(node) and not counts_rows(node.parent))
        or isinstance(node, (exp.Explode, exp.Unnest))
        or (isinstance(node, exp.Anonymous) and shapes_rows(node.name.lower()))
        for node in item.walk(prune=lambda node: isinstance(node, exp.Query))
    )
