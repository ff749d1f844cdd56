"""Which tables join which. A table is its position in the schema."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from harness.core.schema import Schema
from harness.search.bm25 import Scores
from harness.search.text import terms


class JoinGraph:
    def __init__(self, schema: Schema) -> None:
        near = [{table} for table in range(len(schema.tables))]
        for one, other in (*_declared(schema), *_implied(schema)):
            near[one].add(other)
            near[other].add(one)
        self.near = [sorted(tables) for tables in near]
        """For each table, itself and those one join away."""
        pairs = [(table, other) for table, tables in enumerate(near) for other in tables - {table}]
        self._tables, self._others = np.array(pairs, np.intp).reshape(-1, 2).T.copy()

    def spread(self, scores: Scores) -> Scores:
        """Give each table the best score within one join of it, in each row of scores."""
        spread = scores.copy()
        for row in spread:
            np.maximum.at(row, self._tables, row.take(self._others))
        return spread

    def reach(self) -> Scores:
        """Roughly, how many tables lie within two joins of each."""
        return self.spread(np.array([list(map(len, self.near))], np.float32))[0]

    def bridge(self, start: int, goals: Collection[int], scores: Scores, longest: int) -> list[int]:
        """The fewest tables that connect one to any goal, the best scored among equals, or none."""
        paths: dict[int, list[int]] = {start: []}
        seen = {start}
        for _ in range(longest + 1):
            further = {}
            for table, path in sorted(paths.items(), key=lambda item: -scores[item[1]].sum()):
                for neighbour in self.near[table]:
                    if neighbour in goals:
                        return path
                    if neighbour not in seen:
                        seen.add(neighbour)
                        further[neighbour] = [*path, neighbour]
            paths = further
        return []


def _declared(schema: Schema) -> Iterator[tuple[int, int]]:
    positions = {name: position for position, name in enumerate(schema.names)}
    for position, table in enumerate(schema.tables):
        yield from ((position, positions[key.table]) for key in table.foreign_keys if key.table in positions)


def _implied(schema: Schema) -> Iterator[tuple[int, int]]:
    """Views and warehouse tables declare no keys: there, `customer_id` points at a lone `customers`."""
    named = defaultdict(list)
    for position, table in enumerate(schema.tables):
        named[table.namespace, *terms(table.bare_name), "id"].append(position)
    for position, table in enumerate(schema.tables):
        for column in () if table.foreign_keys else table.columns:
            targets = named.get((table.namespace, *terms(column.name)), [])
            if len(targets) == 1:
                yield position, targets[0]
