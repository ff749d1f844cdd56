"""How strongly each word of a question is tied to each table and column, by name and by cell value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from harness.distilled.features.items import MAX_VALUE_WORDS, Layout, key_of, name_keys
from harness.distilled.features.vectors import Vectors
from harness.distilled.features.words import VALUE_SHAPES, Shape, Word
from harness.search.minilm import WIDTH
from harness.search.text import STOP_WORDS, stem

Levels = NDArray[np.uint8]
"""Shaped (words, items)."""
Runs = Sequence[tuple[slice, tuple[str, ...]]]


class Name(IntEnum):
    NONE = 0
    FAINT = 1
    NEAR = 2
    CLOSE = 3
    AFFIX = 4
    """One abbreviates or contains the other."""
    PARTIAL = 5
    SCATTERED = 6
    """Every word of the name is in the text, but not in a row, or only within a longer name."""
    EXACT = 7


class Value(IntEnum):
    NONE = 0
    NUMBER = 1
    PARTIAL = 2
    EXACT = 3


_COSINES = (0.2, 0.28, 0.42)
"""Where FAINT, NEAR and CLOSE begin."""
_COMPARING = frozenset({"=", "!=", "<>", "<", ">", "<=", ">=", "like", "in", "between"})
_LISTING = frozenset({"(", ",", "and", "or"})


@dataclass(frozen=True)
class Passage:
    """The words of a question or of its evidence, linked to a schema."""

    words: Sequence[Word]
    vectors: Vectors
    names: Levels
    values: Levels
    stated: Levels
    """The links that `values` would have if no cell were known."""

    @cached_property
    def echoes(self) -> NDArray[np.bool_]:
        """For each pair of words, whether they are the same, or one is a quotation that holds the other."""
        keys = [key_of(word.parts) or word.text for word in self.words]
        numbers = np.unique(keys, return_inverse=True)[1]
        same = numbers[None] == numbers[:, None]
        for row, word in zip(same, self.words, strict=True):
            if word.shape is Shape.QUOTED:
                held = set(word.stems) - STOP_WORDS
                row |= [key in held for key in keys]
        return same | same.T

    @cached_property
    def nesting(self) -> NDArray[np.int64]:
        """For each word, how deep in brackets it is, and whether a comma precedes it in the innermost two."""
        rows, commas = [], list[bool]()
        for word in self.words:
            if word.text == ";" or word.source == "question":
                commas.clear()
            elif word.text in (")", "]"):
                del commas[-1:]
            elif word.text == "," and commas:
                commas[-1] = True
            rows.append((min(len(commas), 3), sum(commas[-1:]) + 2 * sum(commas[-2:-1])))
            commas += [False] * (word.text in ("(", "["))
        return np.array(rows, np.int64).reshape(-1, 2)

    def __add__(self, other: "Passage") -> "Passage":
        return Passage(
            [*self.words, *other.words],
            np.concatenate([self.vectors, other.vectors]),
            np.concatenate([self.names, other.names]),
            np.concatenate([self.values, other.values]),
            np.concatenate([self.stated, other.stated]),
        )


def link(words: Sequence[Word], vectors: Vectors, layout: Layout) -> Passage:
    """Link the words of one text, and leave out the silent ones."""
    names = _by_meaning(words, vectors, layout)
    _by_letters(names, words, layout)
    names = np.maximum.reduceat(names, layout.first_names, axis=1)
    runs = list(_runs(words))
    _by_whole_names(names, runs, layout)
    heard = [number for number, word in enumerate(words) if not word.silent]
    kept, names, values = [words[n] for n in heard], names[heard], _by_value(words, runs, layout)[heard]
    stated = _by_statement(kept, names, layout)
    # Of several columns of one name, the cells know better than the text which has the value.
    settled = ((stated > 0) & (values >= stated)).any(1, keepdims=True)
    return Passage(kept, vectors[heard], names, np.where(settled, values, values.clip(stated)), stated)


def _by_meaning(words: Sequence[Word], vectors: Vectors, layout: Layout) -> Levels:
    parts, starts = layout.part_vectors
    # A matrix product would wake the threads of numpy's BLAS, which then spin on the cores that we need.
    cosines = np.vecdot(vectors.reshape(-1, 1, 2 * WIDTH).astype(np.float32), parts) / (2 * WIDTH)
    levels = np.digitize(np.maximum.reduceat(cosines, starts, axis=1), _COSINES).astype(np.uint8)
    levels[[not word.parts for word in words]] = Name.NONE
    return levels


def _by_letters(levels: Levels, words: Sequence[Word], layout: Layout) -> None:
    """Raise the levels of the layout's names, from the weakest match to the strongest."""
    content = [(n, part) for n, word in enumerate(words) for part in word.parts if part not in STOP_WORDS]
    for number, part in content:
        for name_part, names in layout.by_part.items():
            if _akin(part, name_part):
                levels[number, names] = Name.AFFIX
    present = np.zeros(len(layout.names), np.int64)
    for found in {stem(part) for _, part in content}:
        present[layout.by_stem.get(found, [])] += 1
    complete = np.where(present >= layout.name_lengths, Name.SCATTERED, Name.PARTIAL)
    for number, part in content:
        if names := layout.by_stem.get(stem(part), []):
            levels[number, names] = complete[names]


def _by_whole_names(levels: Levels, runs: Runs, layout: Layout) -> None:
    """A name within a longer one counts for less, as `time` does in "lap time" if that names a column."""
    lengths = np.zeros(levels.shape, np.int64)
    for run, parts in runs:
        for key in layout.by_name.keys() & name_keys(parts):
            lengths[run, layout.by_name[key]] = lengths[run, layout.by_name[key]].clip(len(parts))
    for kind in (layout.is_table, ~layout.is_table):
        own = lengths * kind
        found = np.where(own == own.max(1, keepdims=True), Name.EXACT, Name.SCATTERED)
        levels[own > 0] = np.maximum(levels, found)[own > 0]


@lru_cache(maxsize=500_000)
def _akin(word: str, name: str) -> bool:
    """Whether a name's word abbreviates (`dept`), contains (`surname`) or is shortened to a text's word."""
    if min(len(word), len(name)) < 3:
        return False
    if name.startswith(word) or (len(word) > 3 and stem(word) in name) or word[:5] == name[:5]:
        return True
    letters = iter(word)
    return word[0] == name[0] and all(letter in letters for letter in name)


def _by_value(words: Sequence[Word], runs: Runs, layout: Layout) -> Levels:
    levels = np.zeros((len(words), len(layout.items)), np.uint8)
    single = [(slice(n, n + 1), stem(part)) for n, word in enumerate(words) for part in word.parts]
    keyed = [(run, key_of(parts), parts) for run, parts in runs]
    for table, cells in layout.cells.items():
        found = [(run, cells.within[key], Value.PARTIAL) for run, key in single if key in cells.within]
        found += [
            (run, {*cells.whole[key]}, level)
            for run, key, parts in keyed
            if key in cells.whole and (level := _worth(words[run], parts))
        ]
        for run, columns, level in found:
            items = [layout.index[name] for c in columns if (name := f"{table}.{c}") in layout.index]
            levels[run, items] = level
    return levels


def _by_statement(words: Sequence[Word], names: Levels, layout: Layout) -> Levels:
    """`city = 'Oslo'` ties the value to the column, whether or not its cells were read."""
    levels = np.zeros_like(names)
    columns, subject = None, 0
    for number, word in enumerate(words):
        said = word.text.lower().replace(" ", "") if word.source == "evidence" else ""
        if word.shape in VALUE_SHAPES:
            if columns is not None:
                levels[number, columns] = Value.EXACT if word.shape is Shape.QUOTED else Value.NUMBER
        elif said in _COMPARING:
            # A quoted name looks like a value until something is compared with it.
            columns, levels[subject] = (names[subject] == Name.EXACT) & ~layout.is_table, Value.NONE
        elif said not in _LISTING:
            columns = None
        if said != ")":
            subject = number
    return levels


def _worth(run: Sequence[Word], parts: Sequence[str]) -> Value:
    """What it means if these words are a cell. Small numbers and stop words are cells by chance."""
    if run[0].shape is Shape.INTEGER and len(run) == 1:
        return Value.NUMBER if len(run[0].text) > 1 else Value.NONE
    marked = run[0].shape in (Shape.QUOTED, Shape.UPPER) and run[0].start > 0
    return Value.EXACT if marked or not STOP_WORDS.issuperset(parts) else Value.NONE


def _runs(words: Sequence[Word]) -> Iterator[tuple[slice, tuple[str, ...]]]:
    """Every short run of words that neither starts nor ends with a mark."""
    for start, first in enumerate(words):
        parts: tuple[str, ...] = ()
        for end, word in enumerate(words[start : start + MAX_VALUE_WORDS], start + 1):
            parts += word.parts
            if first.parts and word.parts:
                yield slice(start, end), parts
