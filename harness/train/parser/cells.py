"""A training database's cells, with stand-ins where it is only a script."""

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from harness.core.schema import Column
from harness.database.authority import DatabaseAuthority
from harness.datasets.training import Pair
from harness.distilled.features.items import VALUES_PER_COLUMN, Cells, Layout
from harness.train.parser.samples import Sample, compared

_LARGEST = (0, 0, 20, 100, 1000, VALUES_PER_COLUMN)
"""A column of integers is taken to hold every number up to one of these."""
_SHARED = 0.25
"""How often a column has a text that is compared with its namesake in another table."""


def layout_of(pair: Pair, samples: Sequence[Sample]) -> Layout:
    """Without a database file, the values in the samples count as cells.

    In a real database they also match columns that are not meant, so some are put there too.
    """
    samples, random = () if pair.database else samples, Random(pair.example.question.database)
    texts = defaultdict(list)
    for column, text in sorted({found for sample in samples for found in compared(sample.tree)}):
        texts[column].append(text)
    said = " ".join(f"{sample.text} {sample.evidence}" for sample in samples)
    numbers = sorted(set(map(int, re.findall(r"\b\d{2,4}\b", said))))

    def stand_ins(table: str, column: Column) -> list[object]:
        if "int" in column.type.lower():
            largest, least = random.choice(_LARGEST), 1900 * ("year" in column.name.lower())
            return [number for number in numbers if least < number <= (2030 if least else largest)]
        own, ending = f"{table}.{column.name}", f".{column.name}"
        alike = [text for name in texts if name != own and name.endswith(ending) for text in texts[name]]
        return [*texts.get(own, ()), *(text for text in alike if random.random() < _SHARED)]

    cells = {}
    with DatabaseAuthority(pair.location) as authority:
        for table in pair.schema.tables:
            stored = authority.values(table.name, VALUES_PER_COLUMN, personal=True)
            cells[table.name] = Cells(
                {c.name: [*stored.get(c.name, ()), *stand_ins(table.name, c)] for c in table.columns}
            )
    return Layout(pair.schema, cells)
