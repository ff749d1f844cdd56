"""A query with its names resolved, which is what the guard's later rules judge."""

from collections.abc import Collection
from typing import Protocol

from sqlglot import exp

from harness.database.catalog import Catalog
from harness.database.engines.profile import Relation
from harness.database.guard.references import References
from harness.database.guard.refusal import Refusal
from harness.database.guard.scope import Name, Scope, Source
from harness.database.guard.statement import Statement
from harness.database.settings import Policy


class Permissions(Protocol):
    """What the rules ask of `Access`, which in turn runs them on each view's query."""

    catalog: Catalog
    policy: Policy

    @property
    def hidden_types(self) -> frozenset[str]: ...
    def obstacle(self, relation: Relation) -> str | None: ...
    def source(self, relation: Relation) -> Source: ...
    def trusts(self, function: str, in_from: bool = False) -> bool: ...
    def suggest(self, name: str, among: Collection[str] | None) -> str: ...


class Query:
    def __init__(
        self,
        statement: Statement,
        access: Permissions,
        linked: Collection[str] | None = None,
        view: Relation | None = None,
    ) -> None:
        self.statement, self.access, self.linked, self.rules = statement, access, linked, statement.rules
        self.tables: dict[Name, Relation | None] = {}
        at_home = view and self.rules.views_search_own_schema
        self._home = statement.engine.fold(view.namespace) if view and at_home else None
        tree = statement.tree.expression if isinstance(statement.tree, exp.Create) else statement.tree
        if not isinstance(tree, (exp.Query, exp.Values)):
            raise Refusal("unsupported", "Its query cannot be read.")
        self.names = References(statement, self._source, access.catalog, access.policy.restricts, bool(view))
        try:
            self.result = self.names.query(tree, Scope())
        except RecursionError:
            raise Refusal("too_deep", "The query nests too deeply. Flatten it with WITH.") from None

    def _source(self, name: Name) -> Source:
        find = self.access.catalog.find
        relation = self.tables[name] = (find((self._home, *name)) if self._home else None) or find(name)
        return self.access.source(relation) if relation else Source(name[-1], open=True)
