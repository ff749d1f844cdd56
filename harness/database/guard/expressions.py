"""The half of a query's walk that searches expressions for names and calls."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from sqlglot import exp

from harness.database.guard.outputs import counts_rows, stands_for_columns
from harness.database.guard.scope import Mention, Name, Scope, Source
from harness.database.guard.statement import Statement

NAME_PARTS = ("catalog", "db", "table", "this")


class ExpressionWalker(ABC):
    def __init__(self, statement: Statement) -> None:
        self.statement, self.rules, self._fold = statement, statement.rules, statement.engine.fold
        self.sources: list[Source] = []
        self.columns: list[Mention] = []
        self.uses: list[Mention] = []
        """Names whose values the query depends on, with any that only the engine might take for a column."""
        self.whole_rows: list[list[Source]] = []
        """Sources whose every column is used: by `*`, by position, by a comparison of rows or by a pivot."""
        self.fields: list[str] = []
        """Names after a dot on a value."""
        self.calls: list[exp.Anonymous] = []
        self.table_functions: list[exp.Expr] = []
        self.types: list[exp.DataType] = []

    @abstractmethod
    def query(self, node: exp.Expr, outer: Scope) -> Source:
        """Walk a query, and give its columns."""

    @abstractmethod
    def table(self, name: Name, scope: Scope) -> Source:
        """Find the table or WITH query of this name."""

    def name(self, *parts: exp.Expr | None) -> Name:
        names = []
        for part in parts:
            if type(part) is exp.Identifier:  # Read directly, since this is the walk's hottest line.
                names.append(self._fold(part.args["this"], part.args.get("quoted")))
            elif isinstance(part, exp.Expr):
                names.append(self._fold(part.name))
        return tuple(names)

    def dotted_name(self, node: exp.Expr) -> Name:
        return self.name(*filter(None, map(node.args.get, NAME_PARTS)))

    def rest(self, node: exp.Expr, scope: Scope, *handled: str) -> None:
        """Search every other part of a node, so that syntax that we have not thought of is still checked."""
        if rest := [value for key, value in node.args.items() if value and key not in handled]:
            self.search(rest, scope)

    def search(self, nodes: Iterable[object], scope: Scope) -> None:
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending += reversed(node)
            elif isinstance(node, exp.Expr) and not isinstance(node, exp.Literal):
                pending += reversed(self._visit(node, scope))

    def _visit(self, node: exp.Expr, scope: Scope) -> list[object]:
        """Note what the node names, and give the parts that are still to be searched."""
        if isinstance(node, exp.Column):
            self.columns.append(mention := Mention(self.dotted_name(node), node, scope))
            self.uses.append(mention)
            if isinstance(node.this, exp.Star):
                return list(node.this.args.values())
            return [] if isinstance(node.this, exp.Identifier) else [node.this]
        if isinstance(node, exp.Alias) or (
            isinstance(node, exp.Collate) and isinstance(node.expression, exp.Column)  # As NOCASE.NOACCENT.
        ):
            return [node.this]
        if stands_for_columns(node) and scope.sees == "anything":
            self.whole_rows.append(self.sources)
        elif stands_for_columns(node):
            self.whole_rows += [level.sources for level in scope.outwards()][: 1 if scope.sources else None]
        if isinstance(node, exp.Anonymous):
            self.calls.append(node)
            return [] if counts_rows(node) else [node.expressions]
        if isinstance(node, (exp.Query, exp.Table, exp.Values)):
            result = self.query(node, scope)
            if not isinstance(node.parent, exp.Exists):
                self.whole_rows.append([result])
            return []
        if isinstance(node, exp.Order) and isinstance(node.this, exp.Query):
            # In `ARRAY((SELECT ...) ORDER BY ...)`, the keys see the FROM inside the brackets.
            self.search([node.this], scope)
            self.rest(node, Scope(ctes=scope.ctes, outer=scope, sees="anything"), "this")
            return []
        if isinstance(node, exp.Dot):
            return self._dotted(node, scope)
        if isinstance(node, exp.In) and self.rules.in_table and (table := node.args.get("field")):
            self._in_table(table, scope)
            return [node.this]
        if isinstance(node, exp.Comprehension):
            self.rest(node, Scope([*scope.sources, Source(open=True)], ctes=scope.ctes, outer=scope))
            return []
        if isinstance(node, exp.Identifier):
            self.uses.append(Mention(self.name(node), node, scope))
        elif isinstance(node, exp.DataType):
            self.types.append(node)
        return list(node.args.values())

    def _dotted(self, node: exp.Expr, scope: Scope) -> list[object]:
        """Read `(value).field`, `schema.function()`, `column.function()` or `'table'.column`."""
        parts = []
        while isinstance(node, exp.Dot):
            parts.append(node.expression)
            node = node.this
        parts = [node, *reversed(parts)]
        plain = (exp.Identifier, exp.Literal)
        length = next((i for i, part in enumerate(parts) if not isinstance(part, plain)), len(parts))
        if length:
            self.uses.append(Mention(self.name(*parts[:length]), node, scope))
        self.fields += self.name(*(part for part in parts[1:] if isinstance(part, exp.Identifier)))
        return [part for part in parts[length:] if not isinstance(part, exp.Identifier)]

    def _in_table(self, node: exp.Expr, scope: Scope) -> None:
        """Read the right side of `x IN table`."""
        if isinstance(node, (exp.Column, exp.Literal)):
            name = self.dotted_name(node) if isinstance(node, exp.Column) else self.name(node)
            self.whole_rows.append([self.table(name, scope)])
        else:
            self.table_functions.append(node)
            self.search([node], scope)
