"""Compares runs, or groups of runs, with paired tests against a baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal

from harness.core.errors import InputError
from harness.reports.cases import RunName, distinct_labels, require_same_data, runs_named
from harness.reports.compare.grouping import baselines, grouped, is_chosen, mixed_settings
from harness.reports.compare.rows import Case, Row, Standing
from harness.reports.tables import some
from harness.scoring.statistics import ALPHA, Difference, Interval, holm, paired
from harness.store.run import OUTPUTS, Run, find_run
from harness.store.summary import Summary

if TYPE_CHECKING:
    from harness.reports.compare.corrections import Correction

Finding = Literal["better", "worse", "depends_on_database", "equivalent", "too_small"]

NEGLIGIBLE = 0.05
"""Two runs are called equivalent only when the whole interval of their difference lies within this."""

_SEEN = {True: "seen in training", False: "unseen", None: None}
SLICES: dict[str, Callable[[Case], str | None]] = {
    "database": lambda case: case.database,
    "difficulty": lambda case: case.difficulty,
    "trap": lambda case: case.trap,
    "fragment combination": lambda case: _SEEN[case.seen_in_training],
}
CAVEATS: dict[str, Callable[[Summary], bool]] = {
    "Read the gold SQL, so a ceiling and not a result": lambda summary: summary.oracle,
    "Replayed from predictions, whose tokens, cost and time are unknown": lambda summary: summary.replayed,
    "Tokens as the Codex CLI reports them, with its prompt": lambda s: "codex" in s.tokens_reported_by,
}


@dataclass(frozen=True, kw_only=True)
class Pair:
    """A row's accuracy minus its baseline's. The interval and `p_corrected` allow for the number of pairs."""

    label: str
    baseline: str
    examples: int
    difference: float
    interval: Interval
    p: float
    p_corrected: float
    finding: Finding
    gained: list[str]
    lost: list[str]


@dataclass(frozen=True)
class Slice:
    by: str
    name: str
    n: int
    accuracy: dict[str, float]
    """By label, for the rows that have such examples."""


@dataclass(frozen=True)
class Comparison:
    examples: int
    databases: int
    """Those of the first row."""
    runs: list[Standing]
    pairs: list[Pair]
    slices: list[Slice]
    corrections: "list[Correction]"
    notes: list[str]
    format: int = 1


def compare(
    names: Sequence[RunName],
    *,
    by: Sequence[str] = (),
    baseline: RunName | None = None,
    gold: Path | str | None = None,
    databases: str | None = None,
    output_dir: Path = OUTPUTS,
) -> Comparison:
    """Compare runs on the same data, or groups of runs with the same values of the config keys `by`.

    `baseline` is a run, a row's label or `KEY=VALUE`; by default it is the first row. `gold` is a question
    file with corrected gold, and `databases` says where its databases are.
    """
    runs = [run for name in names for run in runs_named(name, output_dir)]
    if not runs:
        raise InputError("There is nothing to compare. Give one run or more.")
    rows = _rows(runs, by)
    if baseline is not None and not any(is_chosen(row, baseline) for row in rows):
        baseline = baseline if isinstance(baseline, Run) else _baseline_run(baseline, rows, output_dir)
        if not any(is_chosen(row, baseline) for row in rows):
            rows = _rows([baseline, *runs], by)
    pairs = list(_pairs(rows, baselines(rows, baseline)))
    corrections: list[Correction] = []
    notes: list[str] = []
    if gold:
        from harness.reports.compare.corrections import corrected

        corrections, notes = corrected(rows, Path(gold), databases)
    return Comparison(
        examples=len(rows[0].cases),
        databases=len({case.database for case in rows[0].cases.values()}),
        runs=[row.standing() for row in rows],
        pairs=pairs,
        slices=list(_slices(rows)),
        corrections=corrections,
        notes=[*_notes(rows, pairs), *notes],
    )


def _rows(runs: Sequence[Run], by: Sequence[str]) -> list[Row]:
    if by:
        return grouped(runs, by.split(",") if isinstance(by, str) else by)
    require_same_data(runs)
    return [Row(label, [run]) for label, run in zip(distinct_labels(runs), runs, strict=True)]


def _baseline_run(name: Path | str, rows: Sequence[Row], output_dir: Path) -> Run:
    try:
        return find_run(name, output_dir)
    except InputError as error:
        labels = "; ".join(row.label for row in rows)
        raise InputError(f"The baseline is none of the rows ({labels}), and not a run. {error}") from None


def _pairs(rows: Sequence[Row], baseline_of: dict[str, Row]) -> Iterator[Pair]:
    tested = []
    for row in (row for row in rows if row.label in baseline_of):
        changes = {
            name: row.cases[name].score - case.score for name, case in baseline_of[row.label].cases.items()
        }
        databases = [row.cases[name].database for name in changes]
        test = paired(list(changes.values()), databases, ALPHA / len(baseline_of))
        tested.append((row.label, changes, test))
    for (label, changes, test), p in zip(tested, holm([one[2].p for one in tested]), strict=True):
        yield Pair(
            label=label,
            baseline=baseline_of[label].label,
            examples=test.n,
            difference=test.mean,
            interval=test.interval,
            p=test.p,
            p_corrected=p,
            finding=_finding(test, p),
            gained=[name for name, change in changes.items() if change > 0],
            lost=[name for name, change in changes.items() if change < 0],
        )


def _finding(test: Difference, p_corrected: float) -> Finding:
    low, high = test.interval
    if p_corrected < ALPHA:
        # McNemar's test takes examples as independent; only the interval allows for databases.
        if low > 0 or high < 0:
            return "better" if low > 0 else "worse"
        if not test.holds_across_clusters:
            return "depends_on_database"
    return "equivalent" if max(-low, high) <= NEGLIGIBLE else "too_small"


def _slices(rows: Sequence[Row]) -> Iterator[Slice]:
    for by, key in SLICES.items():
        scores: dict[str, dict[str, list[float]]] = {}
        for row in rows:
            # An older run, or one with no catalog, may lack a label that another run on its data has.
            peers = (peer for peer in rows if peer.data == row.data and any(map(key, peer.cases.values())))
            for name, case in next(peers, row).cases.items():
                if (part := key(case)) and name in row.cases:
                    scores.setdefault(part, {}).setdefault(row.label, []).append(row.cases[name].score)
        for part, by_row in sorted(scores.items()):
            yield Slice(by, part, max(map(len, by_row.values())), {row: fmean(by_row[row]) for row in by_row})


def _notes(rows: Sequence[Row], pairs: Sequence[Pair]) -> Iterator[str]:
    if len(metrics := sorted({run.summary.metric for row in rows for run in row.runs})) > 1:
        yield f"These runs were scored under different metrics: {', '.join(metrics)}."
    if any(case.repeats > 1 for row in rows for case in row.cases.values()):
        yield (
            "After ± comes the standard deviation over repeats and runs. In tests and intervals an example "
            "counts once, by its share of right answers."
        )
    yield from mixed_settings(rows)
    tested = {label for pair in pairs for label in (pair.label, pair.baseline)}
    if len({row.data for row in rows}) > 1 and (alone := [r.label for r in rows if r.label not in tested]):
        yield f"No baseline ran on the same data as: {some(alone)}."
    for note, holds in CAVEATS.items():
        if labels := [row.label for row in rows if any(holds(run.summary) for run in row.runs)]:
            yield f"{note}: {'; '.join(labels)}."
