"""Which joins a schema's keys imply."""

import heapq
import re
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from harness.core.schema import Schema, Table

DECLARED, GUESSED, SAME_NAME = 10, 14, 25
"""What a join costs in the search for the shortest way between two tables."""
MAX_SHARERS = 30
"""A column name that more tables share says nothing about how they join."""
_LAYER = re.compile(r"^(dim|fct|fact|stg|raw|int|agg|snap|tbl|mv|vw)_+(?=.)", re.IGNORECASE)
_KEY_NAME = re.compile(r".+(id|key|code|_no|_nbr|_num|_number)", re.IGNORECASE)


class Instance(NamedTuple):
    """One use of a table in a query. A query among the sources has no table name."""

    table: str
    copy: int = 0


class End(NamedTuple):
    instance: Instance
    column: str
    """Its name, or for a query the place of the output."""


Equality = tuple[End, End]


@dataclass(frozen=True)
class Link:
    """From the table that refers to the table referred to."""

    cost: int
    child: str
    parent: str
    columns: tuple[tuple[str, str], ...]

    def equalities(self) -> list[Equality]:
        return [(End(Instance(self.child), a), End(Instance(self.parent), b)) for a, b in self.columns]


class Groups:
    """Things merged into disjoint groups."""

    def __init__(self, pairs: Iterable[tuple[object, object]] = ()) -> None:
        self._parents: dict[object, object] = {}
        for pair in pairs:
            self.merge(*pair)

    def find(self, item: object) -> object:
        while item in self._parents:
            item = self._parents[item]
        return item

    def same(self, one: object, another: object) -> bool:
        return self.find(one) == self.find(another)

    def merge(self, one: object, another: object) -> bool:
        """Whether the two were apart."""
        one, another = self.find(one), self.find(another)
        if one != another:
            self._parents[another] = one
        return one != another


class Keys:
    """The declared foreign keys of a schema, and those that its column names suggest."""

    def __init__(self, schema: Schema) -> None:
        self.links: dict[str, list[Link]] = {name: [] for name in schema.names}
        self._place = {name: place for place, name in enumerate(schema.names)}
        cheapest: dict[frozenset[str], int] = {}
        keyed = [*_declared(schema), *_guessed(schema)]
        for link in dict.fromkeys((*keyed, *_same_named(schema, keyed))):
            pair = frozenset((link.child, link.parent))
            if len(pair) == 2 and cheapest.setdefault(pair, link.cost) == link.cost:
                self.links[link.child].append(link)
                self.links[link.parent].append(link)

    def between(self, one: str, another: str) -> list[Link]:
        return [link for link in self.links.get(one, ()) if {link.child, link.parent} == {one, another}]

    def refers(self, child: End, parent: End) -> bool:
        links = self.between(child.instance.table, parent.instance.table)
        return any(
            k.child == child.instance.table and (child.column, parent.column) in k.columns for k in links
        )

    def infer(
        self, instances: Collection[Instance], given: Sequence[Equality], crossed: Collection[str] = ()
    ) -> list[Equality] | None:
        """The joins that connect what `given` leaves apart, or None if the keys cannot.

        Only a table's first copy is joined by inference, and nothing that is tied to a `crossed` table.
        """
        groups = Groups((left.instance, right.instance) for left, right in given)
        tables = [instance.table for instance in instances if instance.table and not instance.copy]
        free = {groups.find(Instance(table)) for table in crossed}
        barred = {table for table in tables if groups.find(Instance(table)) in free}
        wanted = sorted(set(tables) - barred, key=self._place.__getitem__)
        found: list[Equality] = []
        while len({groups.find(Instance(table)) for table in wanted}) > 1:
            reached = [table for table in wanted if groups.same(Instance(table), Instance(wanted[0]))]
            path = self._shortest(reached, set(wanted) - set(reached), barred)
            if path is None:
                return None
            for link in path:
                groups.merge(Instance(link.child), Instance(link.parent))
                wanted += [table for table in (link.child, link.parent) if table not in wanted]
                found += link.equalities()
        return found

    def _shortest(self, start: list[str], goals: set[str], barred: set[str]) -> list[Link] | None:
        queue: list[tuple[int, int, str, list[Link]]] = [(0, n, table, []) for n, table in enumerate(start)]
        seen, pushed = set(barred), len(queue)
        while queue:
            cost, _, table, path = heapq.heappop(queue)
            if table in goals:
                return path
            if table not in seen:
                seen.add(table)
                for link in self.links[table]:
                    following = link.parent if link.child == table else link.child
                    # Two tables that refer to a third are seldom joined through it, if there is another way.
                    detour = bool(path) and path[-1].parent == table == link.parent
                    pushed += 1
                    heapq.heappush(queue, (cost + link.cost + detour, pushed, following, [*path, link]))
        return None


_KEYS: dict[int, Keys] = {}


def keys_of(schema: Schema) -> Keys:
    """Kept for as long as the schema lives, by identity: hashing a schema costs more than a compilation."""
    keys = _KEYS.get(id(schema))
    if keys is None:
        keys = _KEYS[id(schema)] = Keys(schema)
        weakref.finalize(schema, _KEYS.pop, id(schema), None)
    return keys


def _declared(schema: Schema) -> Iterator[Link]:
    for table in schema.tables:
        for key in table.foreign_keys:
            if parent := schema.table(key.table):
                pairs = zip(map(table.column, key.columns), map(parent.column, key.references), strict=False)
                columns = tuple((ours.name, theirs.name) for ours, theirs in pairs if ours and theirs)
                if columns and len(columns) == len(key.columns):
                    yield Link(DECLARED, table.name, parent.name, columns)


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def title(table: Table) -> str:
    """A table's name without the prefix that says which layer of a warehouse it is in."""
    return _LAYER.sub("", table.bare_name)


def _singulars(name: str) -> tuple[str, ...]:
    name = _squeezed(name)
    return name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)


def own_key(table: Table) -> str | None:
    """The column that identifies a table's rows: its primary key, or else the one that is named as a key."""
    if table.primary_key:
        return table.primary_key[0] if len(table.primary_key) == 1 else None
    columns = {_squeezed(column.name): column.name for column in table.columns}
    things = (*_singulars(title(table)), *_singulars(title(table).rpartition("_")[2]))
    names = ("id", *(thing + ending for ending in ("id", "key") for thing in things[:4]))
    first = _squeezed(table.columns[0].name) if table.columns else ""
    # `ticket_id` is the key of `support_tickets` only where it leads, as keys do.
    names += tuple(first for thing in things[4:] if first == f"{thing}id")
    return next((columns[name] for name in names if name in columns), None)


def _guessed(schema: Schema) -> Iterator[Link]:
    """`pet.owner_id` refers to the table whose key is `owner_id`, or to that of `owner` or `dim_owners`."""
    owners: dict[str, list[tuple[str, str]]] = {}
    for table in schema.tables:
        if key := own_key(table):
            own, things = _squeezed(key), (*_singulars(table.bare_name), *_singulars(title(table)))
            for name in {own, *(thing + own for thing in things)} - {"id", "name", "code"}:
                owners.setdefault(name, []).append((table.name, key))
    for table in schema.tables:
        taken = {column for key in table.foreign_keys for column in key.columns}
        for column in table.columns:
            parts = column.name.split("_")
            # With no declared keys, a role may come first, as in `assignee_employee_id`.
            starts = range(1 if table.foreign_keys else max(1, len(parts) - 1))
            found = next(filter(None, (owners.get(_squeezed("".join(parts[at:]))) for at in starts)), ())
            for parent, key in found if column.name not in taken and len(found) <= MAX_SHARERS else ():
                if column.name != own_key(table) or column.name != key or table.name > parent:
                    yield Link(GUESSED, table.name, parent, ((column.name, key),))


def _same_named(schema: Schema, keyed: Iterable[Link]) -> Iterator[Link]:
    """Join two tables on a key that both hold, unless a junction table refers to both."""
    children: dict[str, set[str]] = {name: set() for name in schema.names}
    for link in keyed:
        if link.child != link.parent:
            children[link.parent].add(link.child)
    sharers: dict[str, list[tuple[str, str]]] = {}
    for table in schema.tables:
        for column in table.columns if not table.foreign_keys else ():
            if _KEY_NAME.fullmatch(column.name):
                sharers.setdefault(column.name.lower(), []).append((table.name, column.name))
    for found in sharers.values():
        for (parent, key), (child, name) in combinations(found if len(found) <= MAX_SHARERS else (), 2):
            if children[parent].isdisjoint(children[child]):
                yield Link(SAME_NAME, child, parent, ((name, key),))
