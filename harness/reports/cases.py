"""Runs reduced to one record an example, and the check that they can be paired."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.errors import InputError
from harness.core.trace import Trace
from harness.store.run import Run, find_run


@dataclass(slots=True)
class Case:
    """One example of one run, over its repeats."""

    database: str
    difficulty: str | None
    trap: str | None
    seen_in_training: bool | None
    repeats: int = 0
    right: int = 0
    cause: str = ""
    """Why its first wrong answer was wrong."""
    reply_ids: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        return self.right / self.repeats

    @property
    def flickers(self) -> bool:
        return 0 < self.right < self.repeats


Cases = dict[str, Case]
RunName = Run | Path | str
"""A run, its folder, or the start of its config hash."""


def as_run(run: RunName) -> Run:
    return run if isinstance(run, Run) else find_run(run)


def read_cases(run: Run) -> Cases:
    cases: Cases = {}
    for trace in run.traces():
        if trace.id not in cases:
            cases[trace.id] = Case(trace.database, trace.difficulty, trace.trap, trace.seen_in_training)
        case = cases[trace.id]
        case.repeats += 1
        case.right += trace.correct
        case.reply_ids += (call.reply.id for call in trace.calls if call.reply.id)
        if not trace.correct and not case.cause:
            case.cause = cause(trace)
    if (found := sum(case.repeats for case in cases.values())) != run.summary.n:
        message = (
            f"{found} traces, where the summary counts {run.summary.n}. Restore the run, or run it again."
        )
        raise InputError(message, run.folder)
    return {name: cases[name] for name in sorted(cases, key=id_order)}


def cause(trace: Trace) -> str:
    """Why an answer is wrong, after the stage that is to blame."""
    stage = None if trace.failure_stage == "unattributed" else trace.failure_stage
    if trace.status == "ok":
        reason = (stage and trace.failure_evidence) or trace.verdict.reason
    else:
        reason = trace.reason or trace.status
    return ": ".join(filter(None, [stage, reason or trace.verdict.outcome]))


def id_order(name: str) -> tuple[str, int, str]:
    """Puts `q2` before `q10`, since traces are stored in the order of finishing."""
    return name.rstrip("0123456789"), len(name), name


def group_ids(cases: Cases, by: Callable[[Case], str | None]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, case in cases.items():
        if key := by(case):
            groups.setdefault(key, []).append(name)
    return dict(sorted(groups.items()))


def require_same_data(runs: Sequence[Run]) -> None:
    first, *others = runs
    for other in others:
        ours, theirs = first.fingerprint.data, other.fingerprint.data
        if ours == theirs:
            continue
        changed = sorted({name for name, _ in ours.databases.items() ^ theirs.databases.items()})
        part = "questions or gold" if ours.questions != theirs.questions else f"database {', '.join(changed)}"
        raise InputError(
            f"{first.folder} and {other.folder} ran on different data ({part}), so they cannot be paired. "
            "Run both with the same dataset options and files."
        )


def read_paired(runs: Sequence[Run]) -> list[Cases]:
    """The cases of each run, which have the same ids."""
    require_same_data(runs)
    paired = [read_cases(run) for run in runs]
    for run, cases in zip(runs, paired, strict=True):
        if cases.keys() != paired[0].keys():
            message = f"holds other examples than {runs[0].folder}. Run both with the same dataset options."
            raise InputError(message, run.folder)
    return paired


def distinct_labels(runs: Sequence[Run]) -> list[str]:
    """Labels less the overrides that all share. Namesakes get their model, else hash, else position."""
    parts = [re.split(r" (?=\S+=)", run.summary.label) for run in runs]
    shared = set.intersection(*map(set, parts)) if len(runs) > 1 else set()
    labels = [" ".join([arm, *(text for text in rest if text not in shared)]) for arm, *rest in parts]
    for label in [label for label, count in Counter(labels).items() if count > 1]:
        twins = {at: run.summary for at, run in enumerate(runs) if labels[at] == label}
        marks = (
            [summary.model or "no model" for summary in twins.values()],
            [summary.config_hash[:7] for summary in twins.values()],
            [f"#{at + 1}" for at in twins],
        )
        for at, mark in zip(twins, next(m for m in marks if len(set(m)) == len(m)), strict=True):
            labels[at] = f"{label} ({mark})"
    return labels
