"""Intervals and paired tests. Only the paired tests import SciPy, and only when called.

A score is one example's share of right answers: 0 or 1, or a fraction when a run has repeats. Repeats of one
example are not independent, so they never raise n. `scipy.special` loads in a fraction of the time that
`scipy.stats` takes, and the tests hold these functions to the latter.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

ALPHA = 0.05
RESAMPLES = 10_000


class Interval(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:.1%} to {self.high:.1%}"


@dataclass(frozen=True)
class Difference:
    """One run's accuracy minus another's, on the same examples."""

    n: int
    gained: int
    lost: int
    mean: float
    interval: Interval
    p: float
    holds_across_clusters: bool
    """Whether resampling the databases keeps its sign. It does when there is only one."""


def wilson(correct: float, n: float, alpha: float = ALPHA) -> Interval:
    """The Wilson score interval of a proportion.

    >>> [round(end, 3) for end in wilson(4, 5)]
    [0.376, 0.964]
    """
    if n <= 0:
        return Interval(0.0, 1.0)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    centre = (correct + z * z / 2) / (n + z * z)
    margin = z * sqrt(max(0.0, correct * (n - correct)) / n + z * z / 4) / (n + z * z)
    return Interval(centre - margin if correct > 0 else 0.0, centre + margin if correct < n else 1.0)


def accuracy_interval(correct: int, n: int, repeats: float = 1) -> Interval:
    """The interval shown beside every accuracy: Wilson's, with each example counted once.

    `n` counts answers, which is examples times repeats.

    >>> print(accuracy_interval(809, 972))
    80.8% to 85.4%
    """
    return wilson(correct / repeats, n / repeats)


def mcnemar(gained: int, lost: int) -> float:
    """The exact two-sided p-value, from the examples that only one of two runs got right.

    >>> round(mcnemar(1, 0), 3), round(mcnemar(6, 0), 3)
    (1.0, 0.031)
    """
    from scipy.special import bdtr

    return 1.0 if gained == lost else min(1.0, 2 * float(bdtr(min(gained, lost), gained + lost, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for testing several arms, in the order given.

    >>> holm([0.04, 0.01])
    [0.04, 0.02]
    """
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def paired(changes: Sequence[float], clusters: Sequence[str], alpha: float = ALPHA) -> Difference:
    """Test each example's change of score. The interval is the wider of two seeded bootstraps.

    One resamples examples and the other whole databases: the second alone is too narrow when databases are
    few, and the first alone when an arm's gain depends on the database.
    """
    gained, lost = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    ends = list(_resample_examples(changes, alpha))
    holds = True
    if len(set(clusters)) > 1:
        low, high = _resample_clusters(changes, clusters, alpha)
        ends += low, high
        holds = low > 0 or high < 0
    mean, interval = sum(changes) / len(changes), Interval(min(ends), max(ends))
    return Difference(len(changes), gained, lost, mean, interval, mcnemar(gained, lost), holds)


def _resample_examples(changes: Sequence[float], alpha: float) -> Interval:
    import numpy as np

    # Half a gain and half a loss are added (Agresti and Min, 2005). Without them, five examples
    # with equal verdicts would give an interval of no width.
    counts = Counter(changes)
    values = np.array([*sorted(counts), 1.0, -1.0])
    weights = np.array([*(counts[value] for value in sorted(counts)), 0.5, 0.5])
    draws = np.random.default_rng(0).multinomial(len(changes), weights / weights.sum(), RESAMPLES)
    return Interval(*np.quantile(draws @ values / len(changes), [alpha / 2, 1 - alpha / 2]).tolist())


def _resample_clusters(changes: Sequence[float], clusters: Sequence[str], alpha: float) -> Interval:
    import numpy as np
    from scipy.special import ndtr, stdtrit

    totals, sizes = map(np.array, _by_cluster(changes, clusters))
    count, random = len(sizes), np.random.default_rng(0)
    blocks = (random.integers(count, size=(RESAMPLES // 100, count)) for _ in range(100))
    means = np.concatenate([totals[drawn].sum(1) / sizes[drawn].sum(1) for drawn in blocks])
    # The expanded percentile interval (Hesterberg, 2015): plain percentiles are too narrow on few clusters.
    tail = float(ndtr(sqrt(count / (count - 1)) * stdtrit(count - 1, alpha / 2)))
    return Interval(*np.quantile(means, [tail, 1 - tail]).tolist())


def _by_cluster(scores: Sequence[float], clusters: Sequence[str]) -> tuple[list[float], list[int]]:
    sizes = Counter(clusters)
    totals = dict.fromkeys(sorted(sizes), 0.0)
    for score, cluster in zip(scores, clusters, strict=True):
        totals[cluster] += score
    return list(totals.values()), [sizes[cluster] for cluster in totals]
