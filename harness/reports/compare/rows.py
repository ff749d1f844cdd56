"""A row of a comparison: one run, or a group of runs with the same values of some config keys."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import NamedTuple

from harness.core.errors import InputError
from harness.core.hashing import digest
from harness.reports.cases import id_order
from harness.scoring.statistics import Interval, accuracy_interval
from harness.store.run import Run
from harness.store.summary import Summary

RATES = (
    "escalation_rate", "abstention_rate", "rejection_rate", "execution_failure_rate", "graph_valid_raw",
    "graph_valid_repaired", "attempts",
)  # fmt: skip
"""The summary's own means."""


class Mean(NamedTuple):
    mean: float
    spread: float | None = None
    """The sample standard deviation over repeats and runs, if there are several."""


@dataclass(slots=True)
class Case:
    """One example, over all the repeats and runs of a row."""

    database: str
    difficulty: str | None
    trap: str | None
    seen_in_training: bool | None
    repeats: int = 0
    right: int = 0

    @property
    def score(self) -> float:
        return self.right / self.repeats


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A row's own figures. Counts and costs are totals over its runs, and None when they are unknown."""

    label: str
    keys: dict[str, str]
    """The value of each config key that the runs were grouped by."""
    config_hash: str
    folder: str
    """Those of the row's first run."""
    data: str
    """Rows with an equal value can be paired."""
    oracle: bool
    trials: int
    """Runs times their repeats."""
    n: int
    correct: int
    accuracy: float | None
    spread: float | None
    interval: Interval | None
    metrics: dict[str, Mean]
    """Every further metric that the runs have."""
    pass_at_k: dict[int, float]
    accuracy_at_k: dict[int, float]
    model_calls: int
    tokens: int | None
    cost_usd: float | None
    cost_per_correct_usd: float | None
    latency_ms: float | None
    latency_p95_ms: float | None
    failures: dict[str, int]
    failure_kinds: dict[str, int]


@dataclass
class Row:
    label: str
    runs: Sequence[Run]
    keys: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        cases: dict[str, Case] = {}
        self._trials: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        several = len({run.summary.dataset for run in self.runs}) > 1
        questions: dict[str, str] = {}
        for at, run in enumerate(self.runs):
            for trace in (trace for trace in run.traces(prompts=False) if trace.verdict.scored):
                name = f"{run.summary.dataset} {trace.id}" if several else trace.id
                # Two files may give one id to different questions. A published trace has no question.
                if trace.question and questions.setdefault(name, trace.question) != trace.question:
                    raise InputError(
                        f"The runs of '{self.label}' ask different questions under the id {trace.id!r}, so "
                        "they cannot be one row. Add dataset.path to --by, or leave some runs out."
                    )
                if name not in cases:
                    cases[name] = Case(trace.database, trace.difficulty, trace.trap, trace.seen_in_training)
                cases[name].repeats += 1
                cases[name].right += trace.correct
                sums = self._trials[at, trace.repeat]
                sums["n"] += 1
                sums["accuracy"] += trace.correct
                if trace.verdict.soft_f1 is not None:
                    sums.update({"soft_f1": trace.verdict.soft_f1})
                sums.update(trace.verdict.scores)
        self.cases = {name: cases[name] for name in sorted(cases, key=id_order)}
        self.data = digest(sorted({digest(run.fingerprint.data) for run in self.runs}))[:12]

    def standing(self) -> Standing:
        summaries, trials = [run.summary for run in self.runs], self._trials.values()
        names = dict.fromkeys(name for sums in trials for name in sums if name != "n")
        metrics = {name: _mean([sums[name] / sums["n"] for sums in trials]) for name in names}
        accuracy = metrics.pop("accuracy", None)
        if flagged := [s.unflagged.accuracy for s in summaries if s.unflagged and s.unflagged.n < s.n]:
            metrics["unflagged_accuracy"] = _mean(flagged)
        for name in RATES:
            if None not in (values := [getattr(summary, name) for summary in summaries]):
                metrics[name] = _mean(values)
        correct, cost = sum(summary.correct for summary in summaries), _total(s.cost_usd for s in summaries)
        scored = sum(sums["n"] for sums in trials)
        timed = all(summary.timed for summary in summaries)
        return Standing(
            label=self.label,
            keys=self.keys,
            config_hash=summaries[0].config_hash,
            folder=str(self.runs[0].folder),
            data=self.data,
            oracle=any(summary.oracle for summary in summaries),
            trials=len(trials),
            n=sum(summary.n for summary in summaries),
            correct=correct,
            accuracy=correct / scored if scored else None,
            spread=accuracy.spread if accuracy else None,
            interval=accuracy_interval(correct, scored, scored / len(self.cases)) if scored else None,
            metrics=metrics,
            pass_at_k=_curve([summary.pass_at_k for summary in summaries]),
            accuracy_at_k=_curve([summary.accuracy_at_k for summary in summaries]),
            model_calls=sum(summary.model_calls for summary in summaries),
            tokens=_total(map(_tokens, summaries)),  # type: ignore[arg-type]
            cost_usd=cost,
            cost_per_correct_usd=cost / correct if cost is not None and correct else None,
            latency_ms=fmean(s.latency_ms for s in summaries) if timed else None,
            latency_p95_ms=fmean(s.latency_p95_ms for s in summaries) if timed else None,
            failures=total_counts(summary.failures for summary in summaries),
            failure_kinds=total_counts(summary.failure_kinds for summary in summaries),
        )


def _mean(values: Sequence[float]) -> Mean:
    return Mean(fmean(values), stdev(values) if len(values) > 1 else None)


def _tokens(summary: Summary) -> int | None:
    """0.2.0 stored unknown tokens as 0."""
    return None if summary.model_calls and not summary.tokens else summary.tokens


def _total(values: Iterable[float | None]) -> float | None:
    known = list(values)
    return None if None in known else sum(filter(None, known))


def total_counts(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Add up counts by name, the commonest first."""
    return dict(sum(map(Counter, counts), Counter[str]()).most_common())


def _curve(curves: Sequence[Sequence[float]]) -> dict[int, float]:
    """The mean for each k that every run has."""
    return dict(enumerate(map(fmean, zip(*curves, strict=False)), 1))
