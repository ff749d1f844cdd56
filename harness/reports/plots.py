"""Figures for papers, MLflow and notebooks. They use no window, and none of pyplot's global state."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from harness.core.errors import InputError
from harness.reports.compare.rows import Standing, total_counts
from harness.reports.tables import printable_line

MARKERS = "osD^vP*"
MOST_CAUSES = 9


def accuracy_against_cost(runs: Sequence[Standing]) -> Figure:
    """With the Pareto front. Cost is in dollars if every run has a price, else in tokens, else in calls."""
    runs = [run for run in runs if run.accuracy is not None]
    unit, totals = _costs(runs)
    spots = [(total / run.n, run.accuracy or 0.0) for run, total in zip(runs, totals, strict=True)]
    figure, axes = blank_figure(
        "Accuracy against cost, with 95% intervals", height=max(4.2, 0.25 * len(runs))
    )
    marks: list[Line2D] = []
    for run, (cost, accuracy), (colour, marker) in zip(runs, spots, _styles(runs), strict=True):
        axes.vlines(cost, *(run.interval or (0, 0)), color=colour, alpha=0.4, clip_on=False)
        marks += axes.plot(cost, accuracy, marker, color=colour, clip_on=False, zorder=3)
    labels = [_literal(run.label) for run in runs]
    fronts: list[Line2D] = []
    for data in dict.fromkeys(run.data for run in runs):
        # An oracle is a ceiling, and rows on different data do not compete.
        rivals = [spot for spot, run in zip(spots, runs, strict=True) if run.data == data and not run.oracle]
        if len(rivals) > 1:
            fronts += axes.plot(
                *zip(*pareto_front(rivals), strict=True), "--", color="grey", drawstyle="steps-post"
            )
    if fronts:
        marks.append(fronts[0])
        labels.append("Pareto front")
    costs = [cost for cost, _ in spots] or [0]
    if min(costs) > 0 and max(costs) > 20 * min(costs):
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.1 * max(costs) or 1)
    return _finished(figure, axes, f"{unit} per question", marks, labels)


def pareto_front(spots: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The pairs of cost and accuracy that no other pair beats on both, cheapest first.

    >>> pareto_front([(2, 0.5), (1, 0.6), (3, 0.7), (3, 0.65)])
    [(1, 0.6), (3, 0.7)]
    """
    front: list[tuple[float, float]] = []
    for cost, accuracy in sorted(spots, key=lambda spot: (spot[0], -spot[1])):
        if not front or accuracy > front[-1][1]:
            front.append((cost, accuracy))
    return front


def accuracy_against_samples(runs: Sequence[Standing]) -> Figure:
    """The accuracy of a vote among the first k candidates, and pass@k. A run with none is a flat line."""
    figure, axes = blank_figure("Accuracy against samples", height=4.2)
    marks: list[Line2D] = []
    labels = []
    for run, (colour, marker) in zip(runs, _styles(runs), strict=True):
        for curve, line, name in ((run.accuracy_at_k, "-", ""), (run.pass_at_k, "--", ", pass@k")):
            if curve:
                marks += axes.plot(
                    list(curve), list(curve.values()), line, marker=marker, color=colour, clip_on=False
                )
                labels.append(_literal(run.label) + name)
        if not run.pass_at_k and run.accuracy is not None:
            marks.append(
                axes.axhline(run.accuracy, color=colour, linestyle=":", marker=marker, clip_on=False)
            )
            labels.append(_literal(run.label))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _finished(figure, axes, "samples", marks, labels)


def failures_by_kind(runs: Sequence[Standing]) -> Figure:
    return _failures(runs, [run.failure_kinds for run in runs], "Wrong answers, by kind of error")


def failures_by_stage(runs: Sequence[Standing]) -> Figure:
    return _failures(runs, [run.failures for run in runs], "Wrong answers, by the stage that caused them")


def _failures(runs: Sequence[Standing], counts: Sequence[Mapping[str, int]], title: str) -> Figure:
    figure, axes = blank_figure(title, height=1.9 + 0.4 * len(runs))
    common = list(total_counts(counts))[:MOST_CAUSES]
    bars = {name: [found.get(name, 0) for found in counts] for name in common}
    bars["the rest"] = [sum(n for name, n in found.items() if name not in common) for found in counts]
    ends = [0] * len(runs)
    for name, sizes in bars.items():
        if any(sizes):
            drawn = axes.barh(range(len(runs)), sizes, 0.6, ends, label=_literal(name.replace("_", " ")))
            axes.bar_label(drawn, [str(size or "") for size in sizes], label_type="center", color="white")
            ends = [end + size for end, size in zip(ends, sizes, strict=True)]
    axes.set_yticks(range(len(runs)), [_literal(run.label) for run in runs])
    axes.set(ylim=(len(runs) - 0.5, -0.5), xlim=(0, max(1, *ends)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if any(ends):
        figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize="small")
    return figure


def blank_figure(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, loc="left", pad=10)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save(figure: Figure, path: Path) -> None:
    """In the format of the file's extension. A PDF gets TrueType fonts, as conferences ask."""
    if path.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError("a plot's name must end in .pdf, .png or .svg.", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A label may hold letters that the font lacks.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings(action="ignore"):
        figure.savefig(path, dpi=200)


def _finished(
    figure: Figure, axes: Axes, xlabel: str, marks: Sequence[Line2D], labels: Sequence[str]
) -> Figure:
    low, high = axes.get_ylim()
    axes.set(xlabel=xlabel, ylabel="accuracy", ylim=(max(0, low), min(1, high)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.25)
    figure.legend(marks, labels, loc="outside right center", frameon=False)
    return figure


def _styles(runs: Sequence[Standing]) -> list[tuple[str, str]]:
    """For groups, a colour for each value of the first key and a marker for each value of the others."""
    keys = [tuple(run.keys.values()) if len(run.keys) > 1 else (run.label, run.label) for run in runs]
    firsts, rests = list(dict.fromkeys(key[0] for key in keys)), list(dict.fromkeys(key[1:] for key in keys))
    return [(f"C{firsts.index(key[0])}", MARKERS[rests.index(key[1:]) % len(MARKERS)]) for key in keys]


def _costs(runs: Sequence[Standing]) -> tuple[str, Sequence[float]]:
    by_unit: dict[str, Sequence[float | None]]
    by_unit = {"dollars": [run.cost_usd for run in runs], "tokens": [run.tokens for run in runs]}
    for unit, totals in by_unit.items():
        if None not in totals and any(totals):
            return unit, [total or 0 for total in totals]
    return "model calls", [run.model_calls for run in runs]


def _literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics, and a long label squeezes the axes."""
    text = printable_line(text)
    return (text if len(text) <= 48 else f"{text[:23]}…{text[-24:]}").replace("$", r"\$")
