"""What `run` prints when it ends."""

import shlex
from collections.abc import Sequence

import click

from harness.cli.output import print_table
from harness.reports.advice import advise
from harness.scoring.statistics import wilson
from harness.store.run import OUTPUTS, Run
from harness.store.summary import Summary

HEADER = ("arm", "hash", "right", "accuracy (95%)", "calls", "tokens", "cost", "median", "failures by stage")


def print_summaries(runs: Sequence[Run]) -> None:
    summaries = [run.summary for run in runs]
    click.echo()
    print_table(HEADER, map(_row, summaries))
    for title in ("difficulty", "trap", "tag"):
        _print_slices(title, summaries)
    click.echo()
    for run in runs:
        for line in (*_caveats(run.summary), *(advise(list(run.traces())) if run.summary.by_trap else ())):
            click.echo(f"{run.summary.label}: {line}")
    output_dir = runs[0].folder.parents[1]
    where = "" if output_dir == OUTPUTS else f" --output-dir {shlex.quote(str(output_dir))}"
    click.echo(f"\nTraces: {runs[0].folder if len(runs) == 1 else runs[0].folder.parent}")
    if runs[0].config["tracking"]["enabled"] or (output_dir / "mlflow.db").exists():
        click.echo(f"Open the MLflow UI with: sqlharness ui{where}")


def _row(summary: Summary) -> tuple[object, ...]:
    interval = wilson(summary.correct / summary.repeats, summary.n // summary.repeats)
    return (
        summary.label,
        summary.config_hash,
        f"{summary.correct}/{summary.n}",
        f"{summary.accuracy:.1%} ({interval.low:.0%}-{interval.high:.0%})",
        summary.model_calls,
        f"{summary.tokens:,}" if summary.tokens or not summary.model_calls else "unknown",
        "unknown" if summary.cost_usd is None else f"${summary.cost_usd:.4f}",
        f"{summary.latency_ms:,.0f} ms",
        ", ".join(f"{stage} {count}" for stage, count in summary.failures.items()),
    )


def _print_slices(title: str, summaries: Sequence[Summary]) -> None:
    columns = [getattr(summary, f"by_{title}") for summary in summaries]
    names = dict.fromkeys(name for column in columns for name in column)
    if not names or (title == "tag" and len(summaries) > 1):
        return
    rows = [
        (
            name,
            *(
                f"{s.correct}/{s.n} ({s.attempts:.1f})" if (s := column.get(name)) else ""
                for column in columns
            ),
        )
        for name in names
    ]
    click.echo()
    print_table((f"{title}: right (attempts)", *(summary.label for summary in summaries)), rows)


def _caveats(summary: Summary) -> list[str]:
    clean, outcomes = summary.unflagged, summary.outcomes
    counts = {
        "examples were skipped for want of a database": summary.skipped,
        "gold queries failed or timed out": outcomes.get("gold_error", 0) + outcomes.get("gold_timeout", 0),
        "matches are of one empty result with another": outcomes.get("empty_match", 0),
        "matches would fail if duplicate rows counted": summary.duplicate_only_matches,
        "right answers would be ruinous at scale": summary.ruinous,
    }
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    if clean and clean.n < summary.n:
        parts.insert(
            0, f"{clean.correct}/{clean.n} ({clean.accuracy:.1%}) without the gold that the audit flags"
        )
    if summary.oracle:
        parts.insert(0, "an oracle run, which read the gold")
    if "codex" in summary.tokens_reported_by:
        parts.append("tokens are as the Codex CLI reports them, with its own prompt")
    return ["; ".join(parts) + "."] if parts else []
