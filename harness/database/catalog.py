"""Introspection. Names are listed once; columns and keys are read only for the tables that are asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

from harness.core.errors import DatabaseUnavailable
from harness.core.result import Row
from harness.core.schema import Column, ForeignKey, Schema, Table
from harness.database.engines.profile import Profile, Relation
from harness.database.lexer import STRING
from harness.database.location import Location
from harness.database.workers.execution import CATALOG_LIMITS, read_catalog, run


@dataclass(frozen=True)
class Described:
    table: Table
    """Without keys, and without the columns that the role may not read."""
    names: tuple[str, ...]
    """Of all its columns."""
    definition: str | None
    """A view's query."""
    problem: str | None
    """Why its columns could not be read."""


def profile_of(location: Location) -> Profile:
    return location.engine.part("catalog").PROFILE


class Catalog:
    """All that the database holds, before any policy."""

    def __init__(self, location: Location) -> None:
        self.location, self.dialect, self.engine = location, location.dialect, location.engine
        self.profile = profile_of(location)
        self.by_key = {row[0]: Relation(*row) for row in self.rows(self.profile.relations)}
        self.relations = [relation for relation in self.by_key.values() if not relation.is_partition]
        self._described: dict[Relation, Described] = {}
        self._by_name = {
            name: relation for relation in self.by_key.values() for name in self._names(relation)
        }

    def rows(self, query: str | None) -> list[Row]:
        """Run one of the profile's queries, if the engine has it."""
        return read_catalog(self.location, query) if query else []

    def _names(self, relation: Relation) -> Iterator[tuple[str, ...]]:
        database, namespace, name = map(self.engine.fold, relation.path)
        yield namespace, name
        yield database, namespace, name
        if relation.rank is not None:
            yield (name,)
            if self.profile.database_as_schema:  # A schema with the database's name comes later, and wins.
                yield database, name

    def find(self, name: tuple[str, ...]) -> Relation | None:
        """Find the relation that the engine would take this dotted, folded name for."""
        return self._by_name.get(name)

    @cached_property
    def functions(self) -> dict[str, tuple[bool, bool]]:
        """By name in lower case: whether it only computes, and whether it changes which rows come out."""
        return {name: (bool(safe), bool(rows)) for name, safe, rows in self.rows(self.profile.functions)}

    def shapes_rows(self, function: str) -> bool:
        """Whether a function in a select list can change which rows come out, as `unnest` does."""
        return self.functions.get(function, (False, False))[1]

    @cached_property
    def row_security(self) -> set[Relation]:
        """The relations from which a row policy may hide rows."""
        return {self.by_key[key] for (key,) in self.rows(self.profile.row_security) if key in self.by_key}

    def ancestors(self, relation: Relation) -> set[Relation]:
        """The relation, and those that show its rows by inheritance or partitioning."""
        return _reachable({relation}, self._inheritance[0])

    def family(self, relation: Relation) -> set[Relation]:
        """The relations that share rows with this one, itself included."""
        parents, children = self._inheritance
        return _reachable(_reachable({relation}, children), parents)

    @cached_property
    def _inheritance(self) -> tuple[dict[Relation, list[Relation]], dict[Relation, list[Relation]]]:
        parents, children = defaultdict(list), defaultdict(list)
        for keys in self.rows(self.profile.inheritance):
            child, parent = map(self.by_key.get, keys)
            if child and parent:
                parents[child].append(parent)
                children[parent].append(child)
        return parents, children

    def describe(self, relation: Relation) -> Described:
        if relation not in self._described:
            self.load([relation])
        return self._described[relation]

    def load(self, relations: Iterable[Relation]) -> None:
        """Read these relations' columns in one exchange, in which a broken view spoils only its own."""
        wanted = [relation for relation in relations if relation not in self._described]
        if not wanted:
            return
        stored = [relation for relation in wanted if not relation.computed]
        groups = [*([stored] if stored else []), *([relation] for relation in wanted if relation.computed)]
        statements = [self._about(wanted, self.profile.details)] + [
            self._about(group, self.profile.computed_columns if group[0].computed else self.profile.columns)
            for group in groups
        ]
        details, *results = run(self.location, statements, CATALOG_LIMITS, trusted=True)
        if not details.ok:
            raise DatabaseUnavailable(details.reason)
        notes = {key: (comment, definition) for key, comment, definition in details.rows}
        for group, result in zip(groups, results, strict=True):
            # "permission" is a DuckDB view on a file.
            if not result.ok and not (group[0].computed and result.code in ("sql_error", "permission")):
                raise DatabaseUnavailable(result.reason)
            rows = _grouped(result.rows)
            for relation in group:
                comment, definition = notes.get(relation.key, (None, None))
                table = Table(
                    relation.label,
                    tuple(filter(None, starmap(_column, rows[relation.key]))),
                    namespace="" if relation.rank == 0 else relation.namespace,
                    is_view=bool(relation.is_view),
                    description=comment or "",
                )
                names = tuple(row[0] for row in rows[relation.key])
                self._described[relation] = Described(table, names, definition, result.reason)

    def _about(self, relations: Sequence[Relation], query: str) -> str:
        keys = self.engine.literals(relation.key for relation in relations)
        return query.format(keys=keys, name=self.engine.quote(*relations[0].path))

    def schema(self, relations: Sequence[Relation]) -> Schema:
        """Build the schema of these relations. Keys to any other relation are left out."""
        if not relations:
            return Schema(self.dialect, ())
        self.load(relations)
        described = {relation: self._described[relation] for relation in relations}
        warnings = [left_out(d.table.name, d.problem) for d in described.values() if d.problem]
        rows = self.rows(self._about(relations, self.profile.keys))
        keys = {key: list(_grouped(parts).values()) for key, parts in _grouped(rows).items()}
        tables = {
            relation: replace(d.table, primary_key=_primary_key(keys.get(relation.key, [])))
            for relation, d in described.items()
            if not d.problem
        }
        for relation, table in tables.items():
            links = (self._foreign_key(table, key, tables, warnings) for key in keys.get(relation.key, []))
            if found := tuple(dict.fromkeys(filter(None, links))):
                tables[relation] = replace(table, foreign_keys=found)
        return Schema(self.dialect, tuple(tables.values()), tuple(warnings))

    def _foreign_key(
        self, table: Table, key: list[Row], tables: dict[Relation, Table], warnings: list[str]
    ) -> ForeignKey | None:
        _, namespace, name, *_ = key[0]
        if name is None:
            return None
        relation = self.find((self.engine.fold(namespace), self.engine.fold(name)))
        if relation and relation not in tables:
            return None
        columns = _spelled(table, [part[0] for part in key])
        if relation:
            target = tables[relation]
            references = _spelled(target, [part[3] for part in key if part[3]] or target.primary_key)
            if len(references) == len(columns) == len(key):
                return ForeignKey(columns, target.name, references)
        warnings.append(f"A foreign key of {table.name} is left out: its target in {name} does not exist.")
        return None


def left_out(name: str, reason: str) -> str:
    return f"{name} is left out: {reason.rstrip('.')}."


def _column(
    name: str, kind: str, comment: str | None, labels: Sequence[str] | None = None, readable: bool = True
) -> Column | None:
    if kind.startswith(("enum(", "ENUM(")):
        labels = [label[1:-1].replace("''", "'") for label in re.findall(STRING, kind)]
    return Column(name, kind, comment or "", (), tuple(labels) if labels else ()) if readable else None


def _reachable(start: set[Relation], links: Mapping[Relation, list[Relation]]) -> set[Relation]:
    found, newest = set(start), start
    while newest := {other for relation in newest for other in links.get(relation, ())} - found:
        found |= newest
    return found


def _grouped(rows: Iterable[Row]) -> defaultdict[object, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[0]].append(row[1:])
    return groups


def _primary_key(keys: list[list[Row]]) -> tuple[str, ...]:
    return tuple(part[0] for key in keys for part in key if part[2] is None)


def _spelled(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(column.name for name in names if (column := table.column(name)))
