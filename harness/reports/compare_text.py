"""A comparison as tables and sentences for people, and as rows for a spreadsheet."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from harness.core.text import printable
from harness.datasets.files.tabular import csv_text
from harness.reports.compare.columns import columns, legend, paper_table
from harness.reports.compare.paired import Comparison, Pair
from harness.reports.compare.rows import Standing, total_counts
from harness.reports.tables import Block, Table, dollars, duration, percent, points, some

SENTENCES = {
    "better": "{label} is better than {baseline}, by {size} points.",
    "worse": "{label} is worse than {baseline}, by {size} points.",
    "depends_on_database": (
        "{label} differs from {baseline} on these databases, but they are too few or too unlike "
        "to say that it would on others."
    ),
    "equivalent": "{label} and {baseline} are equivalent: any difference is from {low} to {high} points.",
    "too_small": (
        "n = {n} is too small to tell {label} from {baseline}: "
        "the difference could be anything from {low} to {high} points."
    ),
}
_HEADER = (
    "run", "right", "accuracy", "95% interval", "calls", "tokens", "cost", "per correct", "median", "p95",
)  # fmt: skip
_SHOWN_ELSEWHERE = (
    "accuracy", "interval", "difference", "corrected", "rank", "corrected_rank", "calls", "tokens", "cost",
    "latency",
)  # fmt: skip


def overview(comparison: Comparison, names: Sequence[str] = ()) -> list[Block]:
    """The main table and the findings. With groups or chosen columns, the main table is the paper's."""
    main: list[Block]
    if names or comparison.runs[0].keys:
        main = [paper_table(comparison, columns(comparison, names), "Results"), legend(comparison)]
    else:
        main = [Table("Accuracy, cost and latency", _HEADER, list(map(_standing_row, comparison.runs)))]
    return [*main, *map(sentence, comparison.pairs), *comparison.notes]


def blocks(comparison: Comparison, names: Sequence[str] = ()) -> list[Block]:
    """The whole report."""
    tables = [_correction_table(comparison), *_pair_tables(comparison), *_count_tables(comparison)]
    further = [column for column in columns(comparison) if column.name not in _SHOWN_ELSEWHERE]
    if further and not (names or comparison.runs[0].keys):
        tables.insert(1, paper_table(comparison, further, "Further metrics"))
    return [*overview(comparison, names), *(table for table in tables if table.rows)]


def sentence(pair: Pair) -> str:
    low, high = map(points, pair.interval)
    size = f"{100 * abs(pair.difference):.1f}"
    label, baseline = (f"'{name}'" if " " in name else name for name in (pair.label, pair.baseline))
    return SENTENCES[pair.finding].format(
        label=label, baseline=baseline, n=pair.examples, size=size, low=low, high=high
    )


def _standing_row(run: Standing) -> list[str]:
    return [
        run.label,
        "-" if run.accuracy is None else f"{run.correct}/{run.n}",
        percent(run.accuracy) + ("" if run.spread is None else f" ± {100 * run.spread:.1f}"),
        str(run.interval or "-"),
        f"{run.model_calls:,}",
        "unknown" if run.tokens is None else f"{run.tokens:,}",
        dollars(run.cost_usd),
        dollars(run.cost_per_correct_usd) if run.correct else "-",
        duration(run.latency_ms),
        duration(run.latency_p95_ms),
    ]


def _correction_table(comparison: Comparison) -> Table:
    header = ["run", "before", "after", "points", "rank before", "rank after", "gained", "lost"]
    rows = [
        [
            one.label,
            percent(one.accuracy),
            percent(one.corrected_accuracy),
            "-" if one.accuracy is None else points(one.corrected_accuracy - one.accuracy),
            one.rank or "-",
            one.corrected_rank,
            one.gained,
            one.lost,
        ]
        for one in sorted(comparison.corrections, key=lambda one: one.corrected_rank)
    ]
    return Table("Under the corrected gold", header, rows)


def _pair_tables(comparison: Comparison) -> Iterator[Table]:
    header = ["run", "points", "95% interval", "gained", "lost", "McNemar p", "corrected p"]
    for baseline in dict.fromkeys(pair.baseline for pair in comparison.pairs):
        rows = [
            [p.label, points(p.difference), " to ".join(map(points, p.interval)), len(p.gained), len(p.lost)]
            + [f"{value:.3g}" for value in (p.p, p.p_corrected)]
            for p in comparison.pairs
            if p.baseline == baseline
        ]
        yield Table(f"Paired with {baseline}", header, rows)
    flips = [[pair.label, way, some(ids)] for pair in comparison.pairs for way, ids in _flips(pair) if ids]
    yield Table("Examples that flipped", ["run", "change", "examples"], flips)


def _flips(pair: Pair) -> list[tuple[str, list[str]]]:
    return [("gained", pair.gained), ("lost", pair.lost)]


def _count_tables(comparison: Comparison) -> Iterator[Table]:
    """The tables with a column for each run."""
    runs, labels = comparison.runs, [run.label for run in comparison.runs]
    for by, counts in (("kind", [r.failure_kinds for r in runs]), ("stage", [r.failures for r in runs])):
        rows = [[name, *(found.get(name, 0) for found in counts)] for name in _names(counts)]
        yield Table(f"Failures by {by}", [by, *labels], rows)
    ensembles = [run for run in runs if run.accuracy_at_k]
    rows = [
        [k, *(f"{percent(r.accuracy_at_k.get(k))} ({percent(r.pass_at_k.get(k))})" for r in ensembles)]
        for k in sorted({k for run in ensembles for k in run.accuracy_at_k})
    ]
    yield Table("By samples: accuracy (pass@k)", ["samples", *(run.label for run in ensembles)], rows)
    for by, slices in groupby(comparison.slices, lambda part: part.by):
        rows = [
            [part.name, part.n, *(percent(part.accuracy.get(label)) for label in labels)] for part in slices
        ]
        if len(rows) > 1:
            yield Table(f"By {by}", [by, "n", *labels], rows)


def _names(counts: Sequence[dict[str, int]]) -> list[str]:
    """List what was counted, the commonest first."""
    totals = total_counts(counts)
    return sorted(totals, key=lambda name: (-totals[name], name))


def as_csv(comparison: Comparison) -> str:
    """One line for each row, with numbers unrounded and a column for every metric, failure and slice."""
    rows = [_csv_row(run, comparison) for run in comparison.runs]
    header = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    head, *lines = (
        [printable(c) if isinstance(c, str) else c for c in line]
        for line in (header, *(map(row.get, header) for row in rows))
    )
    return csv_text(list(map(str, head)), lines)


def _csv_row(run: Standing, comparison: Comparison) -> dict[str, object]:
    row: dict[str, object] = {"label": run.label, **run.keys}
    row |= {
        name: value for name, value in vars(run).items() if name != "interval" and not isinstance(value, dict)
    }
    row["accuracy_low"], row["accuracy_high"] = run.interval or (None, None)
    for pair in (pair for pair in comparison.pairs if pair.label == run.label):
        row["difference"], row["difference_low"], row["difference_high"] = pair.difference, *pair.interval
        row |= {name: getattr(pair, name) for name in ("p", "p_corrected", "finding", "baseline")}
        row |= {way: len(ids) for way, ids in _flips(pair)}
    for one in (one for one in comparison.corrections if one.label == run.label):
        row |= {name: getattr(one, name) for name in ("corrected_accuracy", "rank", "corrected_rank")}
    for name, figure in run.metrics.items():
        row[name], row[f"{name}_spread"] = figure
    row |= {f"pass@{k}": share for k, share in run.pass_at_k.items()}
    row |= {f"accuracy@{k}": share for k, share in run.accuracy_at_k.items()}
    for title, field in (("failures", "failures"), ("kind", "failure_kinds")):
        names = _names([getattr(one, field) for one in comparison.runs])
        row |= {f"{title}: {name}": getattr(run, field).get(name, 0) for name in names}
    return row | {f"{part.by}: {part.name}": part.accuracy.get(run.label) for part in comparison.slices}
