"""Gives numbers that are close one value, so that rows can then be hashed and compared exactly.

Rounding would not do: two numbers a hair apart can round different ways.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from harness.core.result import Row
from harness.scoring.metrics.columns import MANY_ROWS
from harness.scoring.metrics.values import Cells, columns_of, rebuilt

_ROUNDING = 1e-12
"""The relative error that summing doubles in another order leaves."""
_ZERO = 1e-9
"""What it leaves of a sum that cancels."""
_LARGEST = 1e307
_EXACT = 2**53
"""Below this, a float holds every integer."""

Array = Any
"""A numpy array. numpy is imported only once two results differ and hold reals."""


@dataclass(frozen=True)
class Tolerance:
    relative: float = 1e-6
    max_gap: float = 0.005
    """Keeps the relative tolerance from hiding a cent of a large sum, or one of a large count."""
    integers_too: bool = False

    def widest_gap(self, size: float) -> float:
        """A bound on how far apart two numbers of this size can be, and still be given one value."""
        return 4 * max(min(self.relative * size, self.max_gap), _ROUNDING * size, _ZERO)

    def close(self, a: Array, b: Array, both_integers: Array) -> Array:
        import numpy as np

        gap, size = abs(a - b), np.maximum(abs(a), abs(b))
        near = (
            (gap <= np.minimum(self.relative * size, self.max_gap))
            | (gap <= _ROUNDING * size)
            | (gap <= _ZERO)
        )
        return near if self.integers_too else np.where(both_integers, (gap == 0) & (size < _EXACT), near)


def snap(
    gold: Sequence[Row], answer: Sequence[Row], tolerance: Tolerance
) -> tuple[Sequence[Row], Sequence[Row]]:
    before = columns_of(gold), columns_of(answer)
    after = snap_columns(*before, tolerance)
    return rebuilt(gold, before[0], after[0]), rebuilt(answer, before[1], after[1])


def snap_columns(
    gold: list[Cells], answer: list[Cells], tolerance: Tolerance
) -> tuple[list[Cells], list[Cells]]:
    """Replace each number that is close to one of the gold's by the number that stands for both."""
    reals = [[float in map(type, cells) for cells in side] for side in (gold, answer)]
    if not tolerance.relative or not gold or not (tolerance.integers_too or any(chain(*reals))):
        return gold, answer
    # In a large result, columns of integers are left out unless the other side may hold them as reals.
    reals_only = len(gold[0]) > MANY_ROWS and sum(reals[0]) == sum(reals[1]) and not tolerance.integers_too
    import numpy as np

    numbers = [
        _numbers(cells if real or not reals_only else ())
        for cells, real in zip(chain(gold, answer), chain(*reals), strict=True)
    ]
    _, cells, values, integers = map(np.concatenate, zip(*numbers[: len(gold)], strict=True))
    anchors, firsts = np.unique(values, return_index=True)
    if not len(anchors):
        return gold, answer
    cells, integers = cells[firsts], integers[firsts]
    leaders = np.arange(len(anchors))
    # A run of close anchors follows its lowest, for as long as they stay close to that one.
    for at in np.flatnonzero(
        tolerance.close(anchors[:-1], anchors[1:], integers[:-1] & integers[1:])
    ).tolist():
        first = leaders[at]
        if first == at or tolerance.close(
            anchors[first], anchors[at + 1], integers[first] & integers[at + 1]
        ):
            leaders[at + 1] = first

    def snapped(column: Cells, places: Array, own: Array, points: Array, whole: Array) -> Cells:
        above = np.minimum(np.searchsorted(anchors, points), len(anchors) - 1)
        below = np.maximum(above - 1, 0)
        nearest = np.where(abs(anchors[below] - points) <= abs(anchors[above] - points), below, above)
        targets = cells[leaders[nearest]]
        moves = tolerance.close(anchors[nearest], points, integers[nearest] & whole) & (targets != own)
        if not moves.any():
            return column
        changed = np.fromiter(column, object, len(column))
        changed[places[moves]] = targets[moves]
        return changed.tolist()

    columns = [snapped(column, *found) for column, found in zip(chain(gold, answer), numbers, strict=True)]
    return columns[: len(gold)], columns[len(gold) :]


def _numbers(column: Cells) -> tuple[Array, Array, Array, Array]:
    """The places of the finite numbers, the numbers as cells and as floats, and which are integers."""
    import numpy as np

    column = column if {int, float, bool} & set(map(type, column)) else ()
    places = np.flatnonzero(np.fromiter(map(isinstance, column, repeat((int, float))), bool, len(column)))
    cells = np.fromiter(column, object, len(column))[places]
    finite = abs(cells) < _LARGEST
    cells = cells[finite]
    return places[finite], cells, cells.astype(float), np.fromiter(map(isinstance, cells, repeat(int)), bool)
