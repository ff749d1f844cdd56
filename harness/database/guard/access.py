"""A catalog seen through a policy. It decides what may be read, for the guard and the schema alike."""

import re
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from harness.core.errors import did_you_mean
from harness.core.schema import Schema, Table
from harness.database.catalog import Catalog, left_out
from harness.database.engines.profile import Relation
from harness.database.guard import lists
from harness.database.guard.refusal import Refusal
from harness.database.guard.scope import Source
from harness.database.settings import Policy

Derived = Mapping[Relation, Mapping[str | None, Relation]]
"""By relation, each column in lower case (None for all) that derives from denied data, and its source."""
LISTED = "a list hides it"
DERIVED = "it derives from denied data"


class Verdict(NamedTuple):
    hidden: frozenset[str] = frozenset()
    """Columns, as the catalog spells them."""
    obstacle: str | None = None
    """Why the relation cannot be read at all, in words that name nothing hidden."""
    detail: str = ""
    """More on that, for whoever set the policy."""


ALL_VISIBLE = Verdict()


class Access:
    def __init__(
        self,
        catalog: Catalog,
        policy: Policy,
        trusted_sql: Sequence[str] = (),
        derived: Derived | None = None,
    ) -> None:
        self.catalog, self.policy, self._trusted_sql, self._given = catalog, policy, trusted_sql, derived
        self._allowed_functions = frozenset(name.strip().lower() for name in policy.allow_functions)
        self._lock = threading.RLock()
        self._verdicts: dict[Relation, Verdict] = {}
        self._sources: dict[Relation, Source] = {}

    def trusts(self, function: str, in_from: bool = False) -> bool:
        """Whether the policy names a function, or a trusted query calls it."""
        if function in self._allowed_functions:
            return True
        # Some functions in FROM take a table's name, so a trusted query must not open them under a list.
        return not (in_from and self.policy.restricts) and function in self._called_by_trusted_sql

    @cached_property
    def _called_by_trusted_sql(self) -> set[str]:
        lexer, called = self.catalog.engine.part("rules").RULES.lexer, set()
        for sql in self._trusted_sql:
            called |= {word for word, after in pairwise(lexer.pieces(sql)) if after == "("}
            called |= {*re.findall(r"[-+*/<>=~!@#%^&|?]+", lexer.masked(sql))}
        return called

    def obstacle(self, relation: Relation) -> str | None:
        """Give the reason why a relation may not be read, if there is one."""
        if (
            relation.is_partition
            and self.catalog.ancestors(relation) - {relation} & self.catalog.row_security
        ):
            return "row security applies only through its parent table"
        return self._verdict(relation).obstacle

    def source(self, relation: Relation) -> Source:
        """Describe a relation's columns as the engine compares their names."""
        if relation not in self._sources:
            fold, described = self.catalog.engine.fold, self.catalog.describe(relation)
            hidden = {fold(name) for name in self._verdict(relation).hidden}
            order = tuple(map(fold, described.names))
            if hidden:
                hidden |= self.catalog.engine.part("rules").RULES.row_locators.difference(order)
            columns = {fold(c.name): c.name for c in described.table.columns if fold(c.name) not in hidden}
            # A virtual table has columns that it does not list, and a broken view is the engine's to explain.
            is_open = not order or relation.is_virtual
            source = Source(fold(relation.name), columns, frozenset(hidden), is_open, exact=True, order=order)
            self._sources[relation] = source
        return self._sources[relation]

    def _verdict(self, relation: Relation) -> Verdict:
        if not self.policy.restricts:
            return ALL_VISIBLE
        with self._lock:
            derived = self._derived
            if relation not in self._verdicts:
                self._verdicts[relation] = Verdict(obstacle="it reads itself")
                try:
                    self._verdicts[relation] = self._judge(relation, derived)
                except BaseException:
                    del self._verdicts[relation]
                    raise
            return self._verdicts[relation]

    def _judge(self, relation: Relation, derived: Derived) -> Verdict:
        catalog, policy = self.catalog, self.policy
        # An allow list covers a table's partitions, and a denial covers all that shares its rows.
        whole = catalog.ancestors(relation) if relation.is_partition else {relation}
        family, described = catalog.family(relation), catalog.describe(relation)
        traced = {name: source for member in family for name, source in derived.get(member, {}).items()}
        hidden = frozenset(
            name
            for name in described.names
            if name.lower() in traced or not lists.passes(policy, whole, family, name)
        )
        if not lists.passes(policy, whole, {relation}):
            return Verdict(hidden, LISTED)
        if source := next((t for t in family if lists.denied(policy.deny_tables, t)), traced.get(None)):
            return Verdict(hidden, DERIVED, f" in {source.label}")
        if relation.is_view:
            from harness.database.guard.checks import hidden_in_view  # Imports sqlglot, which takes a while.

            # Naming a view in the allow list offers it without its tables. Denials hold even then.
            beneath = self._denials if lists.is_named(policy, relation) else self
            try:
                hidden |= hidden_in_view(relation, beneath) if beneath.policy.restricts else set()
            except Refusal as refusal:
                denies = refusal.code.startswith("denied")
                obstacle = "its rows depend on hidden data" if denies else "the guard cannot clear its query"
                return Verdict(hidden, obstacle, f" ({refusal.reason.partition('. ')[0].rstrip('.')})")
        if hidden and all(column.name in hidden for column in described.table.columns):
            return Verdict(hidden, "all its columns are hidden")
        if hidden and (relation.is_partition or relation.is_virtual):
            # A partition tells the range of its key, and a full-text search reads every column.
            return Verdict(hidden, "it would reveal a hidden column")
        return Verdict(hidden)

    @cached_property
    def _denials(self) -> "Access":
        return Access(self.catalog, self.policy.only_denials(), self._trusted_sql, self._derived)

    @cached_property
    def _derived(self) -> Derived:
        """Follow the catalog's links from the denied data, until they lead to nothing new."""
        policy, catalog = self.policy.only_denials(), self.catalog
        if self._given is not None or not policy.restricts:
            return self._given or {}
        from harness.database.guard.derived import links

        pending = list(links(catalog, with_keys=bool(policy.deny_columns)))
        catalog.load({link.source for link in pending})
        derived: dict[Relation, dict[str | None, Relation]] = {}
        while True:
            known, waiting = Access(catalog, policy, self._trusted_sql, derived), []
            verdicts = [known._verdict(link.source) for link in pending]
            for link, (hidden, obstacle, _) in zip(pending, verdicts, strict=True):
                reads_hidden = any(link.names is None or name.lower() in link.names for name in hidden)
                if reads_hidden or (obstacle and not link.is_key and not link.source.is_partition):
                    derived.setdefault(link.relation, {})[link.column] = link.source
                else:
                    waiting.append(link)
            if len(waiting) == len(pending):
                return derived
            pending = waiting

    @cached_property
    def hidden_types(self) -> frozenset[str]:
        """The enums that only hidden columns hold, with the types built on them, in lower case."""
        rows = self.catalog.rows(self.catalog.profile.enum_types) if self.policy.restricts else []
        uses = [(enum, name, self.catalog.by_key.get(key), column) for enum, name, key, column in rows]
        self.catalog.load({relation for _, _, relation, _ in uses if relation})
        verdicts = [(enum, name, self._verdict(r), column) for enum, name, r, column in uses if r]
        shown = {enum for enum, _, v, column in verdicts if not v.obstacle and column not in v.hidden}
        return frozenset(name.lower() for enum, name, _, _ in verdicts if enum not in shown)

    def suggest(self, name: str, among: Collection[str] | None) -> str:
        """Suggest a close name for a table that does not exist; never one that is hidden."""
        listed = [r for r in self._listed() if among is None or r.label in among]
        close = [r for r in listed if r.name.lower() == name.lower()] or listed
        self.catalog.load(close if self.policy.restricts else ())
        labels = [relation.label for relation in close if not self.obstacle(relation)]
        if labels and close is not listed:
            quotes = " A name with capitals needs double quotes." if labels[0] != labels[0].lower() else ""
            return f" Did you mean {labels[0]!r}?{quotes}"
        return did_you_mean(name[:100], labels)

    def _listed(self) -> list[Relation]:
        """The relations that the role can read, and that the table lists do not themselves hide."""
        return [r for r in self.catalog.relations if r.readable and lists.passes(self.policy, [r], [r])]

    def schema(self) -> tuple[Schema, dict[str, Relation]]:
        """Give what may be read, and each table's relation."""
        self.catalog.load(listed := self._listed())
        relations = {relation.label: relation for relation in listed if not self.obstacle(relation)}
        schema = self.catalog.schema(list(relations.values()))
        hidden = {name: self._verdict(relation).hidden for name, relation in relations.items()}
        if any(hidden.values()):
            schema = replace(schema, tables=tuple(_without(hidden, table) for table in schema.tables))
        return schema, relations

    def omissions(self) -> Iterator[str]:
        """Name each table, view and column that is missing from the schema though no list names it."""
        restricts = self.policy.restricts
        self.catalog.load(listed := [r for r in self._listed() if r.computed or restricts])
        for relation in listed:
            described = self.catalog.describe(relation)
            _, obstacle, detail = self._verdict(relation)
            if described.problem:
                yield left_out(relation.label, described.problem)
            elif obstacle and not all(self._is_listed_out(relation, name) for name in described.names):
                yield left_out(relation.label, obstacle + detail)
            elif names := sorted(
                n for n in self._verdict(relation).hidden if not self._is_listed_out(relation, n)
            ):
                yield left_out(f"{relation.label} ({', '.join(names)})", DERIVED)

    def _is_listed_out(self, relation: Relation, column: str) -> bool:
        return not lists.passes(self.policy, [relation], [relation], column)


def _without(hidden: Mapping[str, frozenset[str]], table: Table) -> Table:
    own = hidden[table.name]
    return replace(
        table,
        columns=tuple(column for column in table.columns if column.name not in own),
        primary_key=table.primary_key if own.isdisjoint(table.primary_key) else (),
        foreign_keys=tuple(
            key
            for key in table.foreign_keys
            if own.isdisjoint(key.columns) and hidden[key.table].isdisjoint(key.references)
        ),
    )
