"""BIRD's execution accuracy, with its reward-based valid efficiency score (R-VES) beside it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean, pstdev

from harness.core.errors import InputError
from harness.core.verdict import Verdict
from harness.scoring.metrics.bird import BirdMetric
from harness.scoring.metrics.protocol import Comparison
from harness.scoring.queries import QueryRunner

_REWARDS = ((2, 1.25), (1, 1.0), (0.5, 0.75), (0.25, 0.5), (0, 0.25))
"""The least ratio of the gold's time to the answer's that earns each reward."""
_ROWS_IN_FLIGHT = 100_000
_BIRD = BirdMetric()
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class EfficiencyMetric:
    """Times each right answer against its gold. The score `r_ves` is the square root of the reward."""

    iterations: int = 100
    conventions = replace(
        _BIRD.conventions,
        timed=True,
        complete=lambda verdict: replace(_BIRD.conventions.complete(verdict), scores={"r_ves": 0.0}),
    )

    def __post_init__(self) -> None:
        if self.iterations < 1:
            raise InputError(f"scorer.options.iterations is {self.iterations}. Give 1 or more.")

    def __call__(self, comparison: Comparison) -> Verdict:
        verdict = _BIRD(comparison)
        if comparison.runner is None or comparison.gold.sql is None:
            raise InputError("R-VES times the gold query, and this example has none. Use the bird metric.")
        earned = reward(self._ratios(comparison, comparison.runner)) if verdict.correct else 0.0
        return replace(verdict, scores={"r_ves": sqrt(earned)})

    def _ratios(self, comparison: Comparison, runner: QueryRunner) -> list[float]:
        """Run the two queries in turn. If either fails this time, there is no ratio."""
        pair = [comparison.answer.sql or "", comparison.gold.sql or ""]
        step = _ROWS_IN_FLIGHT // (len(comparison.gold.rows) + len(comparison.answer.rows) + 1) + 1
        ratios: list[float] = []
        with _ONE_AT_A_TIME:
            while len(ratios) < self.iterations:
                results = runner.run(pair * min(step, self.iterations - len(ratios)))
                if not all(result.ok for result in results):
                    return []
                times = [max(result.elapsed_ms, 1e-6) for result in results]
                ratios += [gold / answer for answer, gold in zip(times[::2], times[1::2], strict=True)]
        return ratios


METRIC = EfficiencyMetric


def reward(ratios: Sequence[float]) -> float:
    """The reward for the mean ratio of times, once those beyond three standard deviations are dropped.

    >>> reward([0.6] * 99 + [500.0]), reward([2.0]), reward([])
    (0.75, 1.25, 0.0)
    """
    if not ratios:
        return 0.0
    mean, spread = fmean(ratios), pstdev(ratios)
    ratio = fmean([one for one in ratios if abs(one - mean) < 3 * spread] or ratios)
    return next(earned for least, earned in _REWARDS if ratio >= least)
