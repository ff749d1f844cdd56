"""A schema as a question can speak of it: the words of each name, and what each column is for."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

from harness.core.schema import Table
from harness.distilled.checking.lexicon import (
    ACTIONS,
    CREATION,
    LEDGERS,
    MEASURES,
    MONEY,
    NEUTRAL,
    PLACES,
    QUALIFIERS,
    TALLIES,
    UNITS,
    lemma,
    lemmas,
)
from harness.distilled.decoding.alignment import FLAGS
from harness.distilled.features.items import Holds, Item, Layout
from harness.intent.keys import SAME_NAME, Link, keys_of, own_key, title
from harness.intent.tree import Term, named
from harness.search.text import words

Kind = Literal["key", "label", "flag", "time", "number", "text"]

_STAGING = frozenset({"raw", "stg", "staging", "src", "snap", "snapshots", "tmp", "backup", "archive"})
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_YES_OR_NO = frozenset(word for forms in FLAGS.values() for word in forms)
_OF_A_PERSON = lemmas("birth gender first full surname")
_DOER = re.compile(r"(?:er|or|ist|ant|ent|ee|ian)s?$", re.I)
_LABELS = ("name", "full name", "display name", "title", "label", "")


@dataclass(eq=False)
class Entity:
    """A table."""

    name: str
    words: tuple[str, ...]
    staging: bool
    columns: list["Attribute"] = field(default_factory=list)
    key: "Attribute | None" = None
    label: "Attribute | None" = None
    """The column that tells a person which row this is."""
    parents: list[Link] = field(default_factory=list)
    surname: "Attribute | None" = None
    """Where the label is a first name, the column that completes it."""

    @property
    def heads(self) -> tuple[str, ...]:
        """The words that name its rows: the last of its name, and the action in one like `usage_events`."""
        is_ledger = len(self.words) > 1 and self.words[-2] in ACTIONS and self.words[-1] in LEDGERS
        return self.words[-1 - is_ledger :]

    @property
    def may_be_people(self) -> bool:
        """Whether its name or a column's suggests so, as `adjusters` and `birth_year` do."""
        is_suggested = _DOER.search(self.name) or any(_OF_A_PERSON & {*one.words} for one in self.columns)
        return bool(self.label and is_suggested)

    def column(self, name: str) -> "Attribute":
        return next(one for one in self.columns if one.item.name == f"{self.name}.{name}")


@dataclass(eq=False)
class Attribute:
    """A column."""

    item: Item
    table: Entity
    kind: Kind
    words: tuple[str, ...]
    """The lemmas of its name, less its unit and its table's name."""
    unit: str | None
    description: tuple[str, ...]

    @property
    def term(self) -> Term:
        return named("column", self.item.name)

    @property
    def required(self) -> set[str]:
        """The words without which a question does not name this column."""
        telling = [word for word in self.words if word not in NEUTRAL]
        if self.kind == "number" and len(telling) == 2:
            # What is measured comes first in `capacity_pallets` and in `seats_purchased`.
            first, last = telling[0] in MEASURES, self.item.parts[-1]
            telling = telling[:1] if (first and last.endswith("s")) or last.endswith("ed") else telling
        return {*(telling if self.kind == "flag" else telling[-1:]), *QUALIFIERS.intersection(self.words)}

    @property
    def dimension(self) -> str | None:
        if self.unit:
            return UNITS[self.unit][0]
        return "money" if self.kind == "number" and self.words and self.words[-1] in MONEY else None

    @property
    def in_cents(self) -> bool:
        return self.unit is not None and UNITS[self.unit] == ("money", 1)

    @property
    def is_amount(self) -> bool:
        """Whether it is the sum of money that a row stands for, as an invoice's amount is."""
        return self.dimension == "money" and (
            NEUTRAL.issuperset(self.words) or self.words == ("total", "price")
        )

    @property
    def is_tally(self) -> bool:
        """Whether it says how many events or things its row stands for."""
        return self.kind == "number" and TALLIES.issuperset(self.words) and not self.unit

    @cached_property
    def states(self) -> frozenset[str]:
        """The lemmas of its first cells, which are all of them in a status."""
        return frozenset(lemma(str(cell).lower()) for cell in self.item.values[:20])

    @cached_property
    def has_twin(self) -> bool:
        """Whether its table has another column of the same sort, as with an origin and a destination city."""
        others = (one for one in self.table.columns if one is not self and one.kind == self.kind)
        return (
            len(self.words) > 1
            and self.words[-1] in PLACES
            and any(one.words[-1:] == self.words[-1:] for one in others)
        )

    @property
    def is_own_date(self) -> bool:
        """Whether it says when the row's subject came to be, as an order's date does."""
        return self.kind == "time" and (NEUTRAL | CREATION).issuperset(self.words)


class Glossary:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.keys = layout, keys_of(layout.schema)
        self.tables = {table.name: self._entity(table) for table in layout.schema.tables}
        self.columns = {one.item.name: one for table in self.tables.values() for one in table.columns[::-1]}
        self.by_word: dict[str, list[Attribute]] = defaultdict(list)
        for column in (one for table in self.tables.values() for one in table.columns):
            for word in dict.fromkeys((*(column.words or column.table.words[-1:]), *column.description)):
                self.by_word[word].append(column)
        self.own_dates = [column for column in self.columns.values() if column.is_own_date]
        self.vocabulary = {*self.by_word, *(word for table in self.tables.values() for word in table.words)}

    def outranked(self, table: Entity) -> Entity | None:
        """The table of the same name that is further from the raw data, if this one is raw or staged."""
        namesakes = (other for other in self.tables.values() if other.words[-1:] == table.words[-1:])
        return next((other for other in namesakes if table.staging and not other.staging), None)

    def _entity(self, table: Table) -> Entity:
        entity = Entity(
            table.name,
            tuple(map(lemma, words(title(table)))),
            staging=not _STAGING.isdisjoint(words(table.name)[:-1]),
            parents=[k for k in self.keys.links[table.name] if k.child == table.name and k.cost < SAME_NAME],
        )
        keys = {own_key(table), *(ours for link in entity.parents for ours, _ in link.columns)}
        for column in table.columns:
            item = self.layout.items[self.layout.index[f"{table.name}.{column.name}"]]
            unit = next((part for part in item.parts if part in UNITS), None)
            said = [lemma(part) for part in item.parts if part != unit] or [lemma(item.parts[0])]
            own = tuple(word for word in said if word not in entity.words)
            kind = _kind(item, column.name in keys)
            described = tuple(map(lemma, item.label))
            entity.columns.append(Attribute(item, entity, kind, own, unit, described))
        entity.key = entity.column(key) if (key := own_key(table)) else None
        texts = [one for one in entity.columns if one.item.holds is Holds.TEXT and one.item.parts[-1] != "id"]
        by_name = {one.words: one for one in texts}
        given, surname = by_name.get(("first", "name")), by_name.get(("last", "name"))
        names = (name for name in _LABELS if not (surname and name == "title"))  # A person's title is a job.
        if label := next(filter(None, (by_name.get(tuple(map(lemma, n.split()))) for n in names)), None):
            entity.label, label.kind = label, "label"
        elif given and surname:
            entity.label, entity.surname = replace(given, kind="label", words=("name",)), surname
            entity.columns.append(entity.label)
        return entity


def _kind(item: Item, is_key: bool) -> Kind:
    cells = item.values[:20]
    if is_key or item.parts[-1] == "id":
        return "key"
    two_valued = {str(cell).lower() for cell in cells} <= _YES_OR_NO
    if item.holds is Holds.FLAG or (two_valued and (len(cells) == 2 or item.parts[0] in ("is", "has"))):
        return "flag"
    if item.holds is Holds.TIME:
        comparable = all(isinstance(cell, date) or _ISO_DAY.match(str(cell)) for cell in cells)
        return "time" if comparable else "text"
    if item.holds is Holds.TEXT:
        return "time" if not cells and item.parts[-1] in ("at", "on", "date") else "text"
    return "text" if any(isinstance(cell, str) for cell in cells) else "number"
