"""What the authority needs to know of each engine's SQL."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import NamedTuple

from harness.core.result import Row
from harness.core.schema import Dialect


class Relation(NamedTuple):
    """A table or view, before its columns are read."""

    key: str | int
    """What the engine's catalog calls it."""
    namespace: str
    name: str
    is_view: bool
    rank: int | None
    """Its namespace's place in the search path, if it has one."""
    fragile: bool
    """Whether asking for its columns can fail, as for a view on a dropped table."""


@dataclass(frozen=True)
class Queries:
    """Catalog queries, with the same row shapes on every engine. `{keys}` stands for a list of relations."""

    relations: str
    """A `Relation` a row."""
    columns: str
    """Relation, name, type, comment, in column order."""
    details: str
    """Relation, comment, and the query that gives it its rows if it has one."""
    keys: str
    """Relation, key id, column, and for a foreign key its target's namespace, name and column; in key order."""
    functions: str
    """Name, and whether it is known only to compute."""
    version: str
    explain: str
    cost: Callable[[Sequence[Row]], float] | None
    """From the rows that `explain` gives, where the planner reports one."""
    can_write: str | None = None
    """The role's name and why it can write, if it can."""


@cache
def queries(dialect: Dialect) -> Queries:
    return import_module(f"harness.database.dialect_{dialect}").QUERIES


def quote(*names: str) -> str:
    """A dotted name that every engine reads literally."""
    return ".".join('"{}"'.format(name.replace('"', '""')) for name in names if name)


def literals(values: Iterable[str | int]) -> str:
    return ", ".join(str(v) if isinstance(v, int) else "'{}'".format(v.replace("'", "''")) for v in values)
