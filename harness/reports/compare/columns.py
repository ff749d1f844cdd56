"""The paper's table: a column for each metric, and its form in LaTeX."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.core.errors import InputError, did_you_mean
from harness.reports.compare.paired import Comparison
from harness.reports.compare.rows import RATES, Mean, Standing
from harness.reports.tables import Table, dollars, duration, points, printable_line

_TITLES = {
    "soft_f1": "soft F1", "r_ves": "R-VES", "unflagged_accuracy": "unflagged", "escalation_rate": "escalated",
    "abstention_rate": "abstained", "rejection_rate": "refused", "execution_failure_rate": "failed",
    "graph_valid_raw": "valid graphs", "graph_valid_repaired": "valid once repaired",
}  # fmt: skip
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "†": r"$^\dagger$", "−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$"}
)


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    cells: list[str]
    """One for each row, empty where it has no value."""
    best: Sequence[int] = ()
    """The rows with the highest value, where higher is better."""
    default: bool = True


def columns(comparison: Comparison, names: Sequence[str] = ()) -> list[Column]:
    """The named columns or, by default, every metric that some row has."""
    known = {column.name: column for column in _every_column(comparison) if any(column.cells)}
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise InputError(f"These runs have no column {name!r}.{advice}")
    return [known[name] for name in names] or [column for column in known.values() if column.default]


def paper_table(comparison: Comparison, chosen: Sequence[Column], title: str) -> Table:
    runs = comparison.runs
    rows = [
        [*(run.keys.values() or [run.label]), *(c.cells[at] or "-" for c in chosen)]
        for at, run in enumerate(runs)
    ]
    return Table(title, [*(runs[0].keys or ["run"]), *(column.title for column in chosen)], rows)


def latex(comparison: Comparison, chosen: Sequence[Column]) -> str:
    """A table for the booktabs package, with the best score of each column in bold."""
    table = paper_table(comparison, chosen, "")
    keys = len(table.header) - len(chosen)
    head, *rows = ([_tex(cell) for cell in row] for row in (table.header, *table.rows))
    for place, column in enumerate(chosen, keys):
        for at in column.best:
            rows[at][place] = rf"\textbf{{{rows[at][place]}}}"
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}[t]",
        r"\centering\small",
        rf"\begin{{tabular}}{{{'l' * keys}{'r' * len(chosen)}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{_tex(' '.join([legend(comparison), *comparison.notes]))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def legend(comparison: Comparison) -> str:
    text = "Scores and rates are in percent. Calls, tokens, cost and median latency are per question."
    if comparison.pairs:
        baselines = "; ".join(dict.fromkeys(pair.baseline for pair in comparison.pairs))
        text += f" The difference is from the baseline ({baselines}), and † marks one that is significant."
    return text


def _tex(text: object) -> str:
    """Escape text. The braces between two hyphens keep them from becoming a dash."""
    return re.sub("-(?=-)", "-{}", printable_line(str(text)).translate(_LATEX))


def _every_column(comparison: Comparison) -> Iterator[Column]:
    runs = comparison.runs
    pairs = {pair.label: pair for pair in comparison.pairs}
    corrections = {one.label: one for one in comparison.corrections}

    def shares(name: str, title: str, figures: Sequence[Mean | None], default: bool = True) -> Column:
        cells = [_share(one, 1 if name == "attempts" else 100) if one else "" for one in figures]
        # An oracle's score is a ceiling, and rows on different data do not compete.
        rivals = {at: one.mean for at, one in enumerate(figures) if one and not runs[at].oracle}
        best = [
            a for a in rivals if all(rivals[a] >= rivals[b] for b in rivals if runs[a].data == runs[b].data)
        ]
        return Column(
            name, title, cells, best if name not in RATES and len(best) < len(rivals) else (), default
        )

    def texts(name: str, title: str, show: Callable[[Standing], object]) -> Column:
        return Column(name, title, [str(show(run) or "") for run in runs])

    def difference(run: Standing) -> str:
        if not (pair := pairs.get(run.label)):
            return ""
        return points(pair.difference).replace("-", "−") + "†" * (pair.finding in ("better", "worse"))

    yield shares(
        "accuracy", "accuracy", [None if r.accuracy is None else Mean(r.accuracy, r.spread) for r in runs]
    )
    yield texts("interval", "95% interval", lambda run: run.interval and str(run.interval).replace("%", ""))
    yield texts("difference", "difference", difference)
    if corrections:
        yield shares(
            "corrected", "corrected gold", [Mean(corrections[r.label].corrected_accuracy) for r in runs]
        )
        yield texts("rank", "rank", lambda run: corrections[run.label].rank)
        yield texts("corrected_rank", "corrected rank", lambda run: corrections[run.label].corrected_rank)
    for part in comparison.slices:
        figures = [Mean(part.accuracy[run.label]) if run.label in part.accuracy else None for run in runs]
        yield shares(f"{part.by}:{part.name}", part.name, figures, default=False)
    most = {max(run.pass_at_k) for run in runs if run.pass_at_k}
    for k in sorted({k for run in runs for k in run.pass_at_k}):
        figures = [Mean(run.pass_at_k[k]) if k in run.pass_at_k else None for run in runs]
        yield shares(f"pass@{k}", f"pass@{k}", figures, default=k in most)
    for name in dict.fromkeys(name for run in runs for name in run.metrics):
        figures = [run.metrics.get(name) for run in runs]
        idle = all(one is None or one.mean == (name == "attempts") for one in figures) and name in RATES
        yield shares(name, _TITLES.get(name, name), figures, default=not idle)
    yield texts("calls", "calls", lambda run: f"{run.model_calls / run.n:.2f}")
    yield texts("tokens", "tokens", lambda run: run.tokens is not None and f"{run.tokens / run.n:,.0f}")
    yield texts("cost", "cost", lambda run: run.cost_usd is not None and dollars(run.cost_usd / run.n))
    yield texts("latency", "latency", lambda run: run.latency_ms is not None and duration(run.latency_ms))


def _share(figure: Mean, scale: int) -> str:
    return " ± ".join(f"{scale * value:.{1 if scale > 1 else 2}f}" for value in figure if value is not None)
