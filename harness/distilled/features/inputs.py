"""What the network reads: words then schema items, each with its features, and a relation for every pair."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harness.distilled.features.items import Layout
from harness.distilled.features.links import Name, Passage, Value
from harness.distilled.features.vectors import Vectors

Indices = NDArray[np.int64]


class Kind(IntEnum):
    PADDING = 0
    WORD = 1
    TABLE = 2
    COLUMN = 3


FEATURES = 8
FEATURE_VALUES = 16
"""Features a position has, and values that each may take. Words and items have separate ones."""

NESTING_FEATURES = [1, 4]
"""A word's features that have four values of their own, times four for its place among brackets."""

# Relation ids, in blocks. Zero is padding.
_WORD_PAIRS = 1
_DISTANCES = (-7, -3, -2, -1, 0, 1, 2, 3, 4, 8)
_ELSEWHERE = len(_DISTANCES) + 1
_ITEM_PAIRS = _WORD_PAIRS + _ELSEWHERE + 5
_LINKS = _ITEM_PAIRS + 24
_COLUMN_LINKS = len(Name) + 2 * (len(Value) - 1)
_LINK_KINDS = _COLUMN_LINKS + len(Name)
RELATIONS = _LINKS + 2 * _LINK_KINDS

_NAME_WEIGHT = np.array([0, 0.2, 0.7, 1.5, 1.5, 1.7, 2.7, 3.0])
_VALUE_WEIGHT = np.array([0, 0.7, 1.5, 3.0])


@dataclass(frozen=True)
class Input:
    items: Indices
    """The layout's items that are shown. They follow the words."""
    vectors: Vectors
    kinds: NDArray[np.uint8]
    features: Indices
    relations: NDArray[np.uint8]
    tables: Indices
    """For each position, the position of its table. A word has its own."""
    joined: NDArray[np.bool_]
    """For each pair of positions, whether a foreign key joins their tables."""

    @property
    def words(self) -> int:
        return len(self.kinds) - len(self.items)


def relevance(passage: Passage, layout: Layout) -> NDArray[np.float64]:
    """A rough score for each item, which decides what is shown of a large schema."""
    own = _NAME_WEIGHT[passage.names.max(0, initial=0)] + _VALUE_WEIGHT[passage.values.max(0, initial=0)]
    best = np.zeros(len(own))
    np.maximum.at(best, layout.tables, own)
    return own + 0.5 * (best + own)[layout.tables]


def prune(layout: Layout, scores: NDArray[np.float64], budget: int) -> Indices:
    """About `budget` of the best items, in schema order. A column brings its table."""
    order = np.argsort(-scores, kind="stable")
    _, first = np.unique(layout.tables[order], return_index=True)
    costs = 1 - layout.is_table[order].astype(np.int64)
    costs[first] += 1
    kept = order[np.cumsum(costs) <= budget]
    return np.union1d(kept, layout.tables[kept])


def build_input(passage: Passage, layout: Layout, items: Indices, with_evidence: bool) -> Input:
    """`with_evidence` says whether questions of this kind come with evidence, which marks their style."""
    count = len(passage.words)
    names, values, is_table = passage.names[:, items], passage.values[:, items], layout.is_table[items]
    links = np.where(values > 0, len(Name) + 2 * (values - 1) + (names >= Name.AFFIX), names)
    links = _LINKS + np.where(is_table, _COLUMN_LINKS + names, links)
    schema, joined = _item_relations(layout, tuple(items.tolist()))
    relations = np.block([[_word_relations(passage), links], [links.T + _LINK_KINDS, schema]])
    features = np.concatenate(
        [_word_features(passage, names, values, is_table), _item_features(layout, items, names, values)]
    )
    features[:, -1] = with_evidence
    features += FEATURE_VALUES * np.arange(FEATURES)
    features[count:] += FEATURE_VALUES * FEATURES
    return Input(
        items=items,
        vectors=np.concatenate([passage.vectors, layout.vectors[items]]),
        kinds=np.r_[[Kind.WORD] * count, np.where(is_table, Kind.TABLE, Kind.COLUMN)].astype(np.uint8),
        features=features,
        relations=relations.astype(np.uint8),
        tables=np.r_[np.arange(count), count + np.searchsorted(items, layout.tables[items])],
        joined=np.pad(joined, (count, 0)),
    )


def _word_relations(passage: Passage) -> Indices:
    """Distance within a clause; beyond it, the order of the two and whether they are the same word."""
    words = passage.words
    places = np.arange(len(words))
    distance = places[None] - places[:, None]
    clauses = np.array([word.clause if word.source == "evidence" else -1 for word in words], np.int64)
    same = passage.echoes & (distance != 0)
    near = np.where(same, _ELSEWHERE + 4, np.digitize(distance, _DISTANCES))
    far = _ELSEWHERE + 2 * same + (distance > 0)
    return _WORD_PAIRS + np.where(clauses[None] == clauses[:, None], near, far)


@lru_cache(8)
def _item_relations(layout: Layout, shown: tuple[int, ...]) -> tuple[Indices, NDArray[np.bool_]]:
    items = np.array(shown, np.int64)
    tables, is_table, names = layout.tables[items], layout.is_table[items], layout.name_ids[items]
    keys, size = layout.foreign_keys, len(layout.items)
    points_at = np.isin(items[:, None] * size + items[None], keys[:, 0] * size + keys[:, 1])
    table_keys = layout.tables[keys[:, 0]] * size + layout.tables[keys[:, 1]]
    refers = np.isin(tables[:, None] * size + tables[None], table_keys)
    between_tables = np.select([tables[:, None] == tables[None], refers, refers.T], [1, 2, 3], 0)
    by_kind = 4 * (2 * is_table[:, None] + is_table[None]) + between_tables
    columns = ~is_table[:, None] & ~is_table[None]
    namesakes = names[:, None] == names[None]
    special = [np.eye(len(items), dtype=bool), points_at, points_at.T, namesakes & columns, namesakes]
    return _ITEM_PAIRS + np.select(special, [16, 17, 18, 19, 20], by_kind), refers | refers.T


def _word_features(passage: Passage, names: NDArray, values: NDArray, is_table: NDArray) -> Indices:
    features = np.zeros((len(passage.words), FEATURES), np.int64)
    features[:, 0] = [word.shape for word in passage.words]
    features[:, 1] = [min(word.clause, 1) + 2 * (word.source == "evidence") for word in passage.words]
    features[:, 2] = names[:, ~is_table].max(1, initial=0)
    features[:, 3] = names[:, is_table].max(1, initial=0)
    features[:, 4] = values.max(1, initial=0)
    features[:, 5] = np.digitize(np.arange(len(features)), (1, 2, 3, 4, 6, 8, 11, 15, 20))
    features[:, 6] = (names >= Name.SCATTERED).sum(1).clip(max=3)
    features[:, NESTING_FEATURES] += 4 * passage.nesting
    return features


def _item_features(layout: Layout, items: Indices, names: NDArray, values: NDArray) -> Indices:
    shown = [layout.items[number] for number in items]
    keys = layout.foreign_keys
    features = np.zeros((len(items), FEATURES), np.int64)
    features[:, 0] = [item.holds for item in shown]
    features[:, 1] = [item.primary for item in shown]
    features[:, 1] += 2 * np.isin(items, keys[:, 0]) + 4 * np.isin(items, keys[:, 1])
    features[:, 2] = names.max(0, initial=0)
    features[:, 3] = values.max(0, initial=0)
    features[:, 4] = [min(item.position, 4) for item in shown]
    lengths = layout.name_lengths[layout.first_names[items]]
    features[:, 5] = lengths.clip(max=3) + 4 * (names >= Name.PARTIAL).sum(0).clip(max=3)
    # Whether no other item matches one of its words better.
    features[:, 6] = ((names == names.max(1, keepdims=True)) & (names >= Name.NEAR)).any(0)
    return features
