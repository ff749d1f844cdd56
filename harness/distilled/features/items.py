"""A schema as the items that the network can point at: its tables and columns, with their cell values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.core.schema import Column, Schema, Table
from harness.distilled.features.vectors import Vectors, name_vectors
from harness.intent.keys import SAME_NAME, keys_of, title
from harness.search.minilm import WIDTH
from harness.search.text import STOP_WORDS, stem, words

Values = Mapping[str, Sequence[object]]
"""A table's distinct cell values, by column."""

VALUES_PER_COLUMN = 5000
MAX_VALUE_WORDS = 8
_MAX_VALUE_LENGTH = 100
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\d\d?[-/]\w{1,3}[-/]\d\d")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_LABEL = re.compile(r"\[([^\]]*)\]|([^.,;:(]*)")
_LABEL_WORDS = 4


class Holds(IntEnum):
    ROWS = 0
    TEXT = 1
    INTEGER = 2
    REAL = 3
    TIME = 4
    FLAG = 5


_DECLARED = (
    ("date|time|year", Holds.TIME),
    ("bool|bit", Holds.FLAG),
    ("int", Holds.INTEGER),
    ("real|floa|doub|dec|num|money", Holds.REAL),
)


def key_of(parts: Iterable[str]) -> str:
    """The key that two variants of one name or value share: their stems, joined."""
    return "".join(map(stem, parts))


def name_keys(parts: Sequence[str]) -> set[str]:
    """The keys of a name, which may be written as several words or as one."""
    return {key_of(parts), stem("".join(parts))}


class Cells:
    """One table's values, indexed by their whole text and by each word."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.whole: dict[str, dict[str, list[object]]] = defaultdict(dict)
        self.within: dict[str, set[str]] = defaultdict(set)
        for column, cells in values.items():
            for cell in cells:
                self._add(column, cell)

    def _add(self, column: str, cell: object) -> None:
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
        if not isinstance(cell, str | int | float) or len(text := str(cell)) > _MAX_VALUE_LENGTH:
            return
        parts = words(text)
        self.whole[key_of(parts)].setdefault(column, []).append(cell)
        if 1 < len(parts) <= MAX_VALUE_WORDS:
            for part in parts:
                if len(part) > 2 and part not in STOP_WORDS and (not part.isdigit() or len(part) == 4):
                    self.within[stem(part)].add(column)


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    """As a graph names it: `table` or `table.column`."""
    table: int
    """The index of its table's item."""
    position: int
    """0 for a table, then its columns from 1."""
    parts: tuple[str, ...]
    holds: Holds
    primary: bool
    values: Sequence[object]
    label: tuple[str, ...] = ()
    """The words of another name for it, which its description gives."""


class Layout:
    """All that is known of a schema before a question is asked."""

    def __init__(self, schema: Schema, cells: Mapping[str, Cells]) -> None:
        self.schema, self.cells = schema, cells
        self.items: list[Item] = []
        for table in schema.tables:
            self.items += _items(table, len(self.items), cells[table.name].values)
        self.index = {item.name: number for number, item in enumerate(self.items)}
        self.tables = np.array([item.table for item in self.items], np.int64)
        self.is_table = np.array([item.position == 0 for item in self.items], np.bool_)
        self.names = [name for item in self.items for name in (item.parts, item.label) if name]
        self.first_names = np.cumsum([0] + [1 + bool(item.label) for item in self.items])[:-1]
        """Where each item's own name is in `names`. Its label, if it has one, is next."""

    @cached_property
    def foreign_keys(self) -> NDArray[np.int64]:
        """Pairs of items: a column, and the column that it points at. Guessed, if none is declared."""
        names = [
            (f"{table.name}.{column}", f"{key.table}.{reference}")
            for table in self.schema.tables
            for key in table.foreign_keys
            for column, reference in zip(key.columns, key.references, strict=False)
        ] or [
            (f"{link.child}.{column}", f"{link.parent}.{reference}")
            for table, links in keys_of(self.schema).links.items()
            for link in links
            for column, reference in link.columns
            if link.child == table and link.cost < SAME_NAME
        ]
        pairs = [(self.index.get(child), self.index.get(parent)) for child, parent in names]
        return np.array([pair for pair in pairs if None not in pair], np.int64).reshape(-1, 2)

    @cached_property
    def name_ids(self) -> NDArray[np.int64]:
        """Equal for items of the same name."""
        return np.unique([key_of(item.parts) for item in self.items], return_inverse=True)[1]

    @cached_property
    def _word_vectors(self) -> list[Vectors]:
        return name_vectors(self.names)

    @cached_property
    def vectors(self) -> Vectors:
        """A vector an item. Names are encoded apart from any question, so this is done once."""
        sums = np.stack([vectors.sum(0, dtype=np.float32) for vectors in self._word_vectors])
        sums = np.add.reduceat(sums, self.first_names)
        return (sums / (sums.std(-1, keepdims=True) + 1e-6)).astype(np.float16)

    @cached_property
    def part_vectors(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """The vectors of every word of every name, flat, and where each name's words begin."""
        flat = np.concatenate(self._word_vectors).astype(np.float32).reshape(-1, 2 * WIDTH)
        return flat, np.cumsum([0] + [len(name) for name in self.names[:-1]])

    @cached_property
    def by_name(self) -> Mapping[str, list[int]]:
        """Items by each whole name, which for a column may have its table's before it or after it."""
        names = []
        for item in self.items:
            own, table = [item.parts, item.label], self.items[item.table].parts
            if item.position and not set(map(stem, table)) & set(map(stem, item.parts)):
                own += [
                    (*table, *item.parts),
                    (*item.parts, "of", *table),
                    (*item.parts, "of", "the", *table),
                ]
            names.append({key for name in own if name for key in name_keys(name)})
        return _grouped(names)

    @cached_property
    def by_stem(self) -> Mapping[str, list[int]]:
        """Places in `names`, as are those of `by_part`."""
        return _grouped(set(map(stem, name)) for name in self.names)

    @cached_property
    def by_part(self) -> Mapping[str, list[int]]:
        return _grouped(map(set, self.names))

    @cached_property
    def name_lengths(self) -> NDArray[np.int64]:
        """Distinct stems in each name, less stop words."""
        return np.array([len({stem(p) for p in name if p not in STOP_WORDS}) for name in self.names])


def _grouped(keys: Iterable[set[str]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for number, found in enumerate(keys):
        for key in found:
            groups[key].append(number)
    return dict(groups)


def _items(table: Table, first: int, values: Values) -> list[Item]:
    items = [Item(table.name, first, 0, _parts(title(table)), Holds.ROWS, False, ())]
    for position, column in enumerate(table.columns, 1):
        cells = values.get(column.name, ())
        name, primary = f"{table.name}.{column.name}", column.name in table.primary_key
        parts, holds = _parts(column.name), _holds(column, cells)
        items.append(Item(name, first, position, parts, holds, primary, cells, _label(column)))
    return items


def _label(column: Column) -> tuple[str, ...]:
    """A readable name in brackets, or a description of a few words. A longer one mentions other things."""
    bracketed, opening = _LABEL.findall(column.description)[0]
    parts = [part for part in words(bracketed or opening) if part not in ("the", "a", "an", "of")]
    return tuple(parts[:12]) if bracketed or len(parts) <= _LABEL_WORDS else ()


def _parts(name: str) -> tuple[str, ...]:
    return tuple(words(name)[:12]) or ("value",)


def _holds(column: Column, cells: Sequence[object]) -> Holds:
    """By the declared type, and for text by what is stored in it."""
    for pattern, holds in _DECLARED:
        if re.search(pattern, column.type.lower()):
            return holds
    texts = [str(cell) for cell in cells[:20] if cell not in (None, "")]
    if texts and all(map(_DATE.match, texts)):
        return Holds.TIME
    if texts and all(map(_NUMBER.fullmatch, texts)):
        return Holds.REAL if any("." in text for text in texts) else Holds.INTEGER
    return Holds.TEXT
