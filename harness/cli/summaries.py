"""Prints the results of `run`."""

import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import ceil

import click

from harness.cli.output import print_table
from harness.core.text import printable
from harness.reports.advice import advise_runs
from harness.reports.tables import duration
from harness.scoring.opinion import opinion_line
from harness.scoring.statistics import accuracy_interval
from harness.store.run import OUTPUTS, Run
from harness.store.summary import Summary

HEADER = ("arm", "hash", "right", "accuracy (95%)", "calls", "tokens", "cost", "median")
WIDTH = 100


def print_summaries(runs: Sequence[Run]) -> None:
    summaries = [run.summary for run in runs]
    click.echo()
    # What every label says, such as the model's name, is said once.
    shared = [
        word
        for word in summaries[0].label.split(" ")[1:]
        if all(word in one.label.split(" ") for one in summaries)
    ]
    if shared and summaries[1:]:
        click.echo(printable(f"With {' '.join(shared)}:"))
        labels = (" ".join(word for word in one.label.split(" ") if word not in shared) for one in summaries)
        summaries = [replace(one, label=label) for one, label in zip(summaries, labels, strict=True)]
    print_table(HEADER, map(_row, summaries))
    for title in ("difficulty", "trap", "tag"):
        _print_slices(title, summaries)
    click.echo()
    for line in (*(f"{one.label}: {text}" for one in summaries for text in _notes(one)), *advise_runs(runs)):
        click.echo(textwrap.fill(printable(line), WIDTH, subsequent_indent="  ", break_on_hyphens=False))
    output_dir = runs[0].folder.parents[1]
    where = "" if output_dir == OUTPUTS else f" --output-dir {shlex.quote(str(output_dir))}"
    click.echo(f"\nTraces: {runs[0].folder if len(runs) == 1 else runs[0].folder.parent}")
    if runs[0].config["tracking"]["enabled"] or (output_dir / "mlflow.db").exists():
        click.echo(f"Open the MLflow UI with: sqlharness ui{where}")


def _row(summary: Summary) -> tuple[object, ...]:
    scored = summary.n - summary.unscored
    interval = scored and accuracy_interval(summary.correct, scored, summary.repeats)
    return (
        summary.label,
        summary.config_hash,
        f"{summary.correct}/{scored}" if scored else "no gold",
        f"{summary.accuracy:.1%} ({interval})" if scored else "",
        summary.model_calls,
        "unknown" if summary.tokens is None else f"{summary.tokens:,}",
        "unknown" if summary.cost_usd is None else f"${summary.cost_usd:.4f}",
        duration(summary.latency_ms) if summary.timed else "unknown",
    )


def _print_slices(title: str, summaries: Sequence[Summary]) -> None:
    columns = [getattr(summary, f"by_{title}") for summary in summaries]
    names = dict.fromkeys(name for column in columns for name in column)
    if not names or (title == "tag" and len(summaries) > 1):
        return
    cells = [
        [f"{s.correct}/{s.n}" if (s := column.get(name)) else "" for column in columns] for name in names
    ]
    table = [(f"right, by {title}", *(one.label for one in summaries))]
    table += [(name, *row) for name, row in zip(names, cells, strict=True)]
    if _width(table) > WIDTH:
        table = min(table, list(zip(*table, strict=True)), key=_width)
    click.echo()
    print_table(table[0], table[1:])


def _width(table: Sequence[Sequence[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*table, strict=True)) - 2


def _notes(summary: Summary) -> list[str]:
    """Say what went wrong most often, what sampling gave, and what to bear in mind about the score."""
    parts = list[str]()
    kinds = "by kind" if summary.failures else "failures"
    for title, counts in (("failures by stage", summary.failures), (kinds, summary.failure_kinds)):
        if counts:
            commonest = ", ".join(f"{name} {count}" for name, count in islice(counts.items(), 4))
            rest = sum(islice(counts.values(), 4, None))
            parts.append(f"{title}: {commonest}" + (f", and {rest} more" if rest else ""))
    if summary.pass_at_k:
        parts.append(f"pass@{len(summary.pass_at_k)} {summary.pass_at_k[-1]:.1%}")
    if summary.escalation_rate is not None:
        parts.append(f"{summary.escalation_rate:.0%} escalated")
    parts += (f"{name} {score:.4g}" for name, score in summary.scores.items())
    parts += _caveats(summary)
    opinions = [opinion_line(summary.opinions_accepting, summary.opinions)] if summary.opinions else []
    return ["; ".join(parts) + "."] * bool(parts) + opinions


def _caveats(summary: Summary) -> list[str]:
    clean, outcomes = summary.unflagged, summary.outcomes
    broken = outcomes.get("gold_error", 0) + outcomes.get("gold_timeout", 0)
    counts = {
        "examples were skipped, since their database is absent or in the cloud": summary.skipped,
        "examples have no gold; their answers are in the submission files": (
            summary.unscored // summary.repeats
        ),
        "gold queries failed or timed out": ceil(broken / summary.repeats),
        "matches are of one empty result with another": outcomes.get("empty_match", 0),
        "matches would fail if duplicate rows counted": summary.duplicate_only_matches,
        "right answers would be ruinous at scale": summary.ruinous,
    }
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    if clean and clean.n < summary.n - summary.unscored:
        parts.insert(
            0, f"{clean.correct}/{clean.n} ({clean.accuracy:.1%}) without the gold that the audit flags"
        )
    if summary.oracle:
        parts.insert(0, "an oracle run, which read the gold")
    if "codex" in summary.tokens_reported_by:
        parts.append("tokens are as the Codex CLI reports them, with its own prompt")
    return parts
