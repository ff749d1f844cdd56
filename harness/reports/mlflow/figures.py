"""A run's parameters, metrics, tags and description in MLflow."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, get_args

from harness.core.verdict import FailureStage, Outcome
from harness.reports.mlflow.entry import Entry, Point, as_text
from harness.reports.mlflow.params import readable_params
from harness.reports.tables import dollars, duration, printable_line
from harness.scoring.attribution.kinds import Kind
from harness.store.fingerprint import flatten
from harness.store.launches import Launch, now_ms
from harness.store.run import FINGERPRINT, Run
from harness.store.summary import Summary

TABLE = "examples.json"
STATUSES = {"running": "RUNNING", "failed": "FAILED", "stopped": "KILLED", "finished": "KILLED"}
"""Of a run with no summary, by the outcome of its last launch."""
COUNTED = {
    "failures": get_args(FailureStage),
    "failure_kinds": get_args(Kind),
    "outcomes": get_args(Outcome),
    "stage_ms": ("parse", "retrieve", "assemble", "repair", "review", "execute"),
}
"""Figures that are logged even when they are zero, since MLflow shows an absent metric as NaN."""
LEADING = ("accuracy", "correct", "n", "tokens", "cost_usd", "cost_per_correct_usd", "latency_ms")
"""The UI lists metrics as they were logged, and plots the first when it compares runs."""
LOCAL_FOLDER = re.compile(r"\.(c[0-9a-f]{11}\.[0-9a-f]{8})$")


def run_key(run: Run) -> str:
    """`HASH.RUN`, from a local folder's name, since a run that failed early has no fingerprint.

    A published copy holds less than its original, so it has a key of its own.
    """
    if local := LOCAL_FOLDER.search(run.folder.name):
        return local[1]
    return f"{re.sub('[^0-9a-z]', '', run.summary.config_hash)}.copy-{run.fingerprint.run_id}"


def run_entry(run: Run, launches: Sequence[Launch]) -> Entry:
    params: dict[str, object] = {"config_hash": run_key(run).partition(".")[0]}
    tags: dict[str, object] = {"folder": run.folder.name, "mlflow.source.name": "sqlharness run"}
    if (run.folder / FINGERPRINT).is_file():
        hashed = run.fingerprint.settings
        params |= readable_params(hashed)
        # These can change when a run is resumed, and a parameter cannot. The UI shows one tag best.
        others = {k: v for k, v in flatten(run.config) if k not in hashed and not k.startswith("tracking.")}
        tags["settings"] = " ".join(f"{key}={value}" for key, value in as_text(others).items())
    if not run.finished:
        return _unfinished(run, launches, params, tags)
    summary = run.summary
    started = int(datetime.fromisoformat(summary.started).timestamp() * 1000) if summary.started else now_ms()
    ends = [launch.ended_ms for launch in launches if launch.outcome == "finished" and launch.ended_ms]
    params |= {name: getattr(summary, name) or "none" for name in ("arm", "dataset", "model", "metric")}
    tags |= {
        "oracle": summary.oracle or None,
        "replayed": summary.replayed or None,
        "reason": "",
        "mlflow.source.git.commit": summary.commit,
        "mlflow.loggedArtifacts": json.dumps([{"path": TABLE, "type": "table"}]),
    }
    return Entry(
        key=run_key(run),
        name=summary.name or summary.label,
        started_ms=started,
        ended_ms=max(started, min(ends, default=started)),
        params=as_text(params),
        tags=as_text(tags | _view_columns(summary)),
        points=[Point(name, value) for name, value in _numbers(summary)],
    )


def _unfinished(
    run: Run, launches: Sequence[Launch], params: Mapping[str, object], tags: Mapping[str, object]
) -> Entry:
    """A run that failed, stopped or is still at work: why, and what it has spent."""
    last, done, tokens, cost = launches[-1], 0, 0, 0.0
    for trace in run.stored_traces():
        done += 1
        tokens += sum(call.reply.usage.tokens for call in trace.calls if call.reply.usage)
        cost += sum(call.reply.cost_usd or 0 for call in trace.calls)
    # A launch also knows of the calls of unfinished examples; the traces also hold earlier launches' calls.
    cost = max(cost, *(launch.spent_usd or 0 for launch in launches))
    spent = {"examples_done": done, "spent_tokens": tokens, "spent_usd": cost if cost or not tokens else None}
    shown = {
        "right": last.outcome,
        "tokens": f"{tokens:,}",
        "cost": dollars(spent["spent_usd"]),
        "main failure": last.reason or "",
        "reason": last.reason or "",
    }
    return Entry(
        key=run_key(run),
        name=last.label,
        started_ms=launches[0].started_ms,
        ended_ms=last.ended_ms or last.started_ms,
        status=STATUSES[last.outcome],
        params=as_text(params),
        tags=as_text({**tags, **shown}),
        points=[Point(name, value) for name, value in spent.items() if value is not None],
    )


def _view_columns(summary: Summary) -> dict[str, str]:
    """The saved view's columns. They are text, since the UI can neither round a metric nor say "unknown"."""
    causes = Counter(summary.failure_kinds or summary.failures)
    right = f"{summary.correct}/{summary.n - summary.unscored}"
    named = [f"{cause.replace('_', ' ')} ({count})" for cause, count in causes.most_common(1)]
    return {
        "right": "no gold" if summary.accuracy is None else right,
        "tokens": "unknown" if summary.tokens is None else f"{summary.tokens:,}",
        "cost": dollars(summary.cost_usd),
        "latency": duration(summary.latency_ms) if summary.timed else "unknown",
        "main failure": named[0] if named else "none",
    }


def _numbers(summary: Summary) -> Iterator[tuple[str, float]]:
    """The summary's numbers under their own names. MLflow makes a section of what precedes a slash."""
    figures: dict[str, Any] = dict.fromkeys(LEADING) | asdict(summary)
    del figures["format"]
    if not summary.timed:
        del figures["latency_ms"], figures["latency_p95_ms"]
    for name in ("pass_at_k", "accuracy_at_k"):
        figures[name] = dict(enumerate(figures[name], 1))
    for by in ("difficulty", "trap", "tag"):
        figures[f"accuracy_by_{by}"] = {
            name: one["accuracy"] for name, one in figures.pop(f"by_{by}").items()
        }
    for name, keys in COUNTED.items():
        figures[name] = dict.fromkeys(keys, 0) | figures[name]
    if summary.accuracy is not None:
        figures["accuracy_pct"] = round(100 * summary.accuracy, 1)
    for name, value in figures.items():
        if isinstance(value, dict):
            yield from ((f"{name}/{key}", part) for key, part in value.items() if type(part) in (int, float))
        elif type(value) in (int, float):
            yield name, value


def description(run: Run, launches: Sequence[Launch], page: str, comparisons: Sequence[str]) -> str:
    """Markdown for the top of a run's page: how to repeat the run, and where to look next.

    `page` is the address of that page, and `comparisons` are the artifact folders of the run's sweeps.
    """
    config_hash = run_key(run).partition(".")[0]
    lines = [f"Run it: {_code(launch.command)}" for launch in launches[-1:]]
    sweeps = dict.fromkeys(f"Its sweep: {_code(one.sweep_command)}" for one in launches if len(one.sweep) > 1)
    if not run.finished:
        last = launches[-1]
        return "  \n".join(
            [f"{last.outcome.title()}: {_code(last.reason or 'no result yet')}", *lines, *sweeps]
        )
    links = [f"[Open the inspector]({page}/artifacts/inspector.html)"]
    links += [f"[Comparison of {name}]({page}/artifacts/{name}/comparison.md)" for name in comparisons]
    check = f"Reproduce it: {_code(f'sqlharness reproduce {config_hash}')}"
    if LOCAL_FOLDER.search(run.folder.name):
        check = f"Publish it: {_code(shlex.join(['sqlharness', 'publish', str(run.folder)]))} · {check}"
    return "  \n".join([" · ".join([f"`{config_hash}`", *links]), *lines, check, *sweeps])


def _code(text: str) -> str:
    """Inline code, which wraps, between more backticks than the text has in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable_line(text)} {fence}"
