"""How to read an engine's catalog. Each engine's folder has a `catalog.py` with its `PROFILE`."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from harness.core.result import Row

Key = str | int
"""What the engine's catalog calls a table or view."""


class Relation(NamedTuple):
    """A table or view, before its columns are read."""

    key: Key
    database: str
    namespace: str
    name: str
    is_view: bool
    rank: int | None
    """Its namespace's place in the search path, if its bare name finds it."""
    computed: bool
    """Whether the engine works out its columns on request, which fails for a view on a dropped table."""
    readable: bool
    is_partition: bool = False
    """A partition can be queried, but is left out of the schema."""

    @property
    def label(self) -> str:
        """Its `Table.name`."""
        return self.name if self.rank == 0 else f"{self.namespace}.{self.name}"

    @property
    def is_virtual(self) -> bool:
        """Whether it is one of SQLite's virtual tables, such as a full-text index."""
        return bool(self.computed and not self.is_view)

    @property
    def path(self) -> tuple[str, str, str]:
        return self.database, self.namespace, self.name


class Derivation(NamedTuple):
    """Says that a column, or a whole relation, is computed from columns of a source."""

    relation: Key
    column: str | None
    source: Key
    names: Collection[str] | None
    """Words in lower case, among which are the source's columns that it reads; None for all of them."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Catalog queries, whose rows have the same shape on every engine. `{keys}` is a list of relations."""

    relations: str
    """A `Relation` a row. System schemas are left out, which keeps queries from naming them."""
    columns: str
    """Relation, name, type and comment, in column order. Two more fields are optional: an enum's labels,
    where its type is not written `enum('a', 'b')`, and whether the role may read the column."""
    computed_columns: str = ""
    """The same for one computed relation, whose quoted name is `{name}`."""
    details: str
    """Relation, comment, and a view's query."""
    keys: str
    """Relation, key, column, and for a foreign key its target's namespace, name and column; in key order."""
    functions: str
    """Name in lower case; whether every function of that name is known only to compute; and whether, in a
    select list, it can change which rows come out, as `unnest` does."""
    version: str
    can_write: str | None = None
    """The role's name, and how it can write if it can."""
    row_security: str | None = None
    """Each relation from which a row policy may hide rows from this role."""
    database_as_schema: bool = False
    """Whether `database.table` finds a table of the default schema."""

    # The rest are read only under allow or deny lists.
    inheritance: str | None = None
    """Child, and a parent that shows its rows."""
    derivations: str | None = None
    """A `Derivation` a row, for generated columns and indexes, with SQL text (or NULL) for its names."""
    read_derivations: Callable[[list[Row]], Iterable[Derivation]] | None = None
    """For an engine that keeps only its CREATE statements: reads whatever rows `derivations` gives."""
    triggers: str | None = None
    """Table, and the statements that a write to it runs."""
    enum_types: str | None = None
    """An enum's id; the name of a type that shows its labels; and a relation and column that hold one."""
    revision: str | None = None
    """For a server, any rows that change whenever a table or view is redefined."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def listed(names: Iterable[str]) -> str:
    """Write our own names, which need no escaping, as SQL strings."""
    return ", ".join(f"'{name}'" for name in sorted(names))
