"""Walks a query once, and gathers the tables, columns and functions that it names."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from harness.database.catalog import Catalog
from harness.database.guard.expressions import NAME_PARTS, ExpressionWalker
from harness.database.guard.outputs import compares_hidden_outputs, is_in_array, is_order_by_all, union_all
from harness.database.guard.refusal import Refusal
from harness.database.guard.scope import Mention, Name, Scope, Source, merged
from harness.database.guard.select_list import SelectLists
from harness.database.guard.statement import Statement

MAX_JOINED = 200
UNKNOWN = Source(open=True)
NOT_YET_READ = Source(open=True)
"""Stands for a WITH query that is named before its body has been walked."""
PICK_ROWS_BY_KEY = ("indexed", "hints", "partition")
"""Options that sort or choose a table's rows by an index or partition, whose key may be hidden."""


class References(ExpressionWalker):
    def __init__(
        self,
        statement: Statement,
        find_table: Callable[[Name], Source],
        catalog: Catalog,
        restricted: bool,
        in_view: bool = False,
    ) -> None:
        super().__init__(statement)
        self._find_table, self._catalog = find_table, catalog
        self.select_lists = SelectLists(self, restricted, in_view, catalog.shapes_rows)
        self.natural_joins: list[list[Source]] = []
        self.alias_places: set[int | None] = set()
        """Where each `name(columns)` starts in the text, which is no call."""
        self._read_early: set[str] = set()

    def query(self, node: exp.Expr, outer: Scope) -> Source:
        if with_ := node.args.get("with_"):
            outer = self._with(with_, outer)
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        # An ORDER BY out here may repeat any expression of the queries inside.
        scope = Scope(ctes=outer.ctes, outer=outer, sees="anything")
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, scope, outer)
        if isinstance(node, exp.Subquery):
            result = self.query(node.this, outer)
            scope.sources.append(UNKNOWN)
            self._order_by(node, scope, frozenset())
            self.rest(node, scope, "this", "with_", "alias", "order")
            if node.args.get("order") or node.args.get("pivots"):
                self.whole_rows.append([result])
            return result
        if isinstance(node, (exp.Table, exp.Values)):
            self.whole_rows.append(scope.sources)
            return self._source(node, scope)._replace(alias="")
        self.rest(node, scope, "with_")
        return UNKNOWN

    def table(self, name: Name, scope: Scope) -> Source:
        if len(name) > 1 or name[0] not in scope.ctes:
            return self._find_table(name)
        if scope.ctes[name[0]] is NOT_YET_READ:
            self._read_early.add(name[0])
        return scope.ctes[name[0]]._replace(alias=name[0])

    def _set_operation(self, node: exp.Expr, scope: Scope, outer: Scope) -> Source:
        operations: list[exp.Expr] = []  # Gathered without recursion, since a long UNION is a deep tree.
        while isinstance(node, exp.SetOperation) and not (operations and node.args.get("with_")):
            operations.append(node)
            node = node.this
        branches = [self.query(branch, outer) for branch in (node, *(o.expression for o in operations[::-1]))]
        by_name = any(operation.args.get("by_name") for operation in operations)
        result = merged(branches) if by_name else branches[0]
        if (
            self.select_lists.in_view
            and all(map(_only_appends, operations))
            and (rows := union_all(branches))
        ):
            return rows
        self.whole_rows.append(branches)
        scope.sources.append(UNKNOWN)
        for operation in operations:
            self._order_by(operation, scope, frozenset(result.columns if result.exact else ()))
            self.rest(operation, scope, "this", "expression", "with_", "order")
        return result

    def _with(self, node: exp.With, outer: Scope) -> Scope:
        """Walk a WITH. Its names decide which others are tables, so this follows each engine exactly."""
        recursive, visibility = bool(node.args.get("recursive")), self.rules.cte_visibility
        names = [self.name(cte.args["alias"].this)[0] for cte in node.expressions]
        ctes = dict(outer.ctes)
        if visibility == "always" or (recursive and visibility == "if_recursive"):
            ctes |= dict.fromkeys(names, NOT_YET_READ)
        scope = Scope(ctes=ctes, outer=outer, sees="anything")
        for name, cte in zip(names, node.expressions, strict=True):
            body = cte.this
            if recursive and visibility == "recursive_term" and _is_plain_union(body):
                result = self.query(body.this, scope)  # In the first half, the name is still a table's.
                ctes[name] = NOT_YET_READ
                self.whole_rows.append([result, self.query(body.expression, scope)])
                self.rest(body, replace(scope, sources=[UNKNOWN]), "this", "expression")
            else:
                result = self.query(body, scope)
            searches = node.args.get("search")
            if searches or name in self._read_early or cte.args.get("key_expressions"):
                self.whole_rows.append([result])
            result = self._renamed(result, cte.args["alias"])
            ctes[name] = result._replace(open=True) if searches else result
        return Scope(ctes=ctes, outer=outer)

    def _select(self, node: exp.Select, outer: Scope) -> Source:
        aliased = [item for item in node.expressions if isinstance(item, exp.Alias)]
        aliases = frozenset(self.name(item.args["alias"])[0] for item in aliased)
        scope = in_from = Scope([], aliases, outer.ctes, outer)
        if from_ := node.args.get("from_"):
            self._source(from_.this, in_from)
        self._joins(node, in_from)
        if restricted := self.select_lists.restricted:
            scope = replace(in_from, sees="some" if in_from.irregular or node.args.get("laterals") else "all")
        listed = scope if self.rules.lateral_aliases or not aliases else replace(scope, aliases=frozenset())
        result = self.select_lists.read(node, listed)
        if result.hidden and compares_hidden_outputs(node, result):
            self.whole_rows.append([result])
        if result.open and node.args.get("order") and self.rules.expression_names == "function":
            called = (self.name(f)[0].lower() for e in node.expressions for f in e.find_all(exp.Anonymous))
            scope = replace(scope, aliases=aliases | {*called, *result.columns, "case", "extract"})
        walked = ("expressions", "from_", "joins", "with_")
        if not restricted:
            self.rest(node, scope, *walked)
            return result
        plain = [item.args["alias"] for item in aliased if self.select_lists.is_plain(item)]
        permitted = frozenset(self.name(*plain)).difference(result.hidden)
        self.search([node.args.get(key) for key in ("where", "group", "qualify")], scope)
        self._having(node, in_from, permitted)  # MySQL's sees only the columns that are selected or grouped.
        self._order_by(node, scope, permitted)
        self.rest(node, in_from, *walked, "where", "group", "qualify", "having", "order")
        return result

    def _order_by(self, node: exp.Expr, scope: Scope, outputs: frozenset[str]) -> None:
        """Search ORDER BY, where a term that is just an output's name means that output."""
        order = node.args.get("order")
        if order and is_in_array(order):
            self.rest(order, scope)
        elif order and not is_order_by_all(order):
            self.search([t for t in order.expressions if not self._is_output(t.this, outputs)], scope)
            self.rest(order, scope, "expressions")

    def _having(self, node: exp.Select, scope: Scope, outputs: frozenset[str]) -> None:
        """Search HAVING. Outside calls, an alias there wins over a table's whole row, where aliases work."""
        pending = [node.args["having"].this] if node.args.get("having") else []
        if not (outputs and self.rules.lateral_aliases):
            return self.search(pending, scope)
        outputs = frozenset(name for name in outputs if not any(s.hides(name) for s in scope.visible()))
        while pending:
            part = pending.pop()
            if isinstance(
                part, (exp.And, exp.Or, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
            ):
                pending += part.iter_expressions()
            elif not self._is_output(part, outputs):
                self.search([part], scope)

    def _is_output(self, node: exp.Expr, outputs: frozenset[str]) -> bool:
        if not (outputs and isinstance(node, exp.Column) and self.statement.is_bare(node)):
            return False
        return len(name := self.dotted_name(node)) == 1 and name[0] in outputs

    def _joins(self, node: exp.Expr, scope: Scope) -> None:
        for join in node.args.get("joins") or ():
            self._source(join.this, scope)
            if join.method == "NATURAL":
                self.natural_joins.append(scope.sources)
            scope.irregular |= join.kind in ("SEMI", "ANTI")
            keys = [Mention(self.name(key), key, scope) for key in join.args.get("using") or ()]
            self.columns += keys
            self.uses += keys
            self._pivots(join, scope)
            self.rest(join, scope, "this", "using", "pivots")

    def _source(self, node: exp.Expr, scope: Scope) -> Source:
        source = self._contents(node, scope)
        if alias := node.args.get("alias"):
            source = self._renamed(source, alias)
        if source.hidden and any(map(node.args.get, PICK_ROWS_BY_KEY)):
            self.whole_rows.append([source])
        self._add(source, scope)
        self._joins(node, scope)
        self._pivots(node, scope)
        return source

    def _contents(self, node: exp.Expr, scope: Scope) -> Source:
        inner, own = node.this, ("alias", "joins", "pivots")
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier):
            self.rest(node, scope, *NAME_PARTS, *own, "indexed")
            name = self.dotted_name(node)
            is_dummy = len(name) == 1 and name[0] in self.rules.dummy_tables and not inner.quoted
            return Source(name[0]) if is_dummy else self.table(name, scope)
        if isinstance(node, exp.Table) and isinstance(inner, exp.Anonymous):
            relation = self._catalog.find(name := self.dotted_name(node))
            if relation and relation.is_virtual:  # As in `FROM notes('word')`, a full-text search.
                self.search(inner.expressions, scope)
                self.rest(node, scope, *NAME_PARTS, *own)
                return self._find_table(name)
        is_nested = isinstance(inner, (exp.Query, exp.Table, exp.Values))
        if is_nested and isinstance(node, (exp.Subquery, exp.Lateral, exp.Table)):
            self.rest(node, scope, "this", *own)
            if isinstance(inner, exp.Table) or (
                inner.args.get("joins") and not isinstance(inner, exp.Select)
            ):
                first, scope.irregular = len(scope.sources), True
                self._source(inner, scope)  # A join in brackets.
                return merged(scope.sources[first:])
            lateral = isinstance(node, exp.Lateral) or self.rules.implicit_lateral
            result = self.query(inner, scope if lateral else Scope(ctes=scope.ctes, outer=scope.outer))
            if node.args.get("order"):
                self.whole_rows.append([result])
            return result
        self.rest(node, scope, *own, "db", "catalog", "rows_from")
        for function in node.args.get("rows_from") or ():
            self._contents(function, scope)
        if not isinstance(node, exp.Values) and not node.args.get("rows_from"):
            wraps_it = isinstance(inner, exp.Expr) and isinstance(node, (exp.Table, exp.Lateral))
            self.table_functions.append(inner if wraps_it else node)
        return Source(self.name(inner)[0].lower() if isinstance(inner, exp.Anonymous) else "", open=True)

    def _add(self, source: Source, scope: Scope) -> None:
        if len(scope.sources) == MAX_JOINED:
            raise Refusal("too_long", f"The query joins more than {MAX_JOINED} tables. Join fewer.")
        scope.sources.append(source)
        self.sources.append(source)

    def _renamed(self, source: Source, alias: exp.TableAlias) -> Source:
        name = self.name(alias.this)[0] if alias.this else source.alias
        if not alias.columns:
            return source._replace(alias=name)
        self.whole_rows.append([source])
        self.alias_places.add(alias.this and alias.this.meta.get("start"))
        given = [c.this if isinstance(c, exp.ColumnDef) else c for c in alias.columns]
        columns = {self.name(column)[0]: column.name for column in given}
        return Source(
            name, columns, open=source.open or len(given) < len(source.columns), unnamed=source.unnamed
        )

    def _pivots(self, node: exp.Expr, scope: Scope) -> None:
        for pivot in node.args.get("pivots") or ():
            scope.irregular = True
            self.whole_rows.append(scope.sources)
            self._add(Source(self._fold(pivot.alias), open=True), scope)
            self.rest(pivot, scope, "alias")


def _is_plain_union(node: exp.Expr) -> bool:
    return isinstance(node, exp.Union) and not node.args.get("with_") and not node.args.get("by_name")


def _only_appends(node: exp.Expr) -> bool:
    """Whether it is a UNION ALL with no clause of its own."""
    parts = {key for key, value in node.args.items() if value}
    return isinstance(node, exp.Union) and parts <= {"this", "expression", "with_"}
