"""Decides whether a candidate run may take the place of a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.core.errors import InputError, did_you_mean
from harness.reports.cases import RunName, as_run
from harness.reports.gate.cases import Case, Cases, is_edited, read_cases, schema_changes
from harness.reports.gate.recheck import Recheck
from harness.reports.gate.renumbered import under_current_ids
from harness.reports.tables import dollars, duration, percent, some
from harness.store.run import Run
from harness.store.summary import Summary

ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Rules:
    tolerance: float = 0.0
    """The overall accuracy that may be lost, from 0 to 1."""
    trap_tolerance: float = 0.0
    protected: tuple[str, ...] = ()
    """Traps that may lose no case, whatever the tolerance and whatever other cases they gain."""
    min_shared: float = 0.5
    """The share of the baseline's cases that the candidate must still have, unedited."""
    max_cost_usd: float | None = None
    max_cost_per_correct_usd: float | None = None
    max_latency_ms: float | None = None
    """A ceiling on the 95th percentile."""
    show_rows: bool = False
    """Whether a loss carries the first rows that differ."""
    databases: str | None = None
    """Where to run the baseline's queries again, if not where the candidate ran."""


@dataclass(frozen=True)
class Loss:
    id: str
    trap: str | None
    cause: str
    question: str = ""
    sql: str | None = None
    baseline_sql: str | None = None
    gold: str | None = None
    missing_rows: tuple[tuple[Any, ...], ...] = ()
    extra_rows: tuple[tuple[Any, ...], ...] = ()


@dataclass(frozen=True)
class Change:
    """A case that was gained, added, removed or edited, with its share of right answers in each run."""

    id: str
    trap: str | None
    question: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    lost: tuple[Loss, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Decision:
    passed: bool
    baseline: str
    candidate: str
    checks: list[Check]
    shared: int
    """How many cases both runs have, unedited. Accuracy is compared on these alone."""
    gained: list[Change]
    added: list[Change]
    removed: list[Change]
    edited: list[Change]
    outdated: list[str]
    """Cases in which the baseline's own answer gets another verdict today, which is the one that counts."""
    flickering: list[str]
    """Flaky cases: both right and wrong among the baseline's repeats. No check counts them."""
    schema_changes: list[str]
    notes: list[str]
    format: int = 1


def gate(baseline: RunName, candidate: RunName, rules: Rules | None = None) -> Decision:
    """Compare the cases that two runs share. Raises `InputError` when the runs cannot decide it."""
    baseline, candidate, rules = as_run(baseline), as_run(candidate), rules or Rules()
    (old, old_replies), (new, new_replies) = read_cases(baseline), read_cases(candidate)
    _require_comparable(baseline, candidate, old_replies, new_replies)
    old = under_current_ids(old, new, candidate)
    same_suite = baseline.fingerprint.data.questions == candidate.fingerprint.data.questions
    edits = {name: not same_suite and is_edited(old[name], new[name]) for name in old if name in new}
    before, after = ({name: cases[name] for name in edits if not edits[name]} for cases in (old, new))
    if not before:
        raise InputError(
            f"{baseline.folder} and {candidate.folder} ran on different data (questions or gold), and "
            "share no unedited case. Publish a new baseline."
        )
    recheck = Recheck(baseline, candidate, before, after, rules.databases).run()
    checks = [*_accuracy_checks(old, new, before, rules), *_ceiling_checks(candidate.summary, rules)]
    notes = recheck.notes
    if None in edits.values():
        notes.append("The suite changed, and the baseline is too old to show which cases were edited.")

    def changes(names: Sequence[str]) -> list[Change]:
        latest = old | new
        was, now = ({name: case.score for name, case in cases.items()} for cases in (old, new))
        return [Change(n, latest[n].trap, latest[n].question, was.get(n), now.get(n)) for n in names]

    return Decision(
        passed=all(check.passed for check in checks),
        baseline=f"{baseline.summary.label} ({baseline.folder})",
        candidate=f"{candidate.summary.label} ({candidate.folder})",
        checks=checks,
        shared=len(before),
        gained=changes([name for name, case in before.items() if case.score == 0 < after[name].score]),
        added=changes([name for name in new if name not in old]),
        removed=changes([name for name in old if name not in new]),
        edited=changes([name for name in edits if edits[name]]),
        outdated=recheck.outdated,
        flickering=[name for name, case in before.items() if case.flaky],
        schema_changes=list(schema_changes(baseline, candidate)),
        notes=notes,
    )


def _require_comparable(baseline: Run, candidate: Run, old_replies: set[str], replies: set[str]) -> None:
    metrics = baseline.summary.metric, candidate.summary.metric
    if metrics[0] != metrics[1] and set(metrics) != {"suite", "business"}:
        raise InputError(
            f"The runs were scored under different metrics, {' and '.join(metrics)}. Give both one scorer."
        )
    advice = "so a regression could not show. Run the candidate again with fresh=true."
    if baseline.folder.samefile(candidate.folder):
        raise InputError(f"The candidate is the baseline itself, made of its own replies, {advice}")
    # One shared reply is enough: the regression may be in the very stage that the cache answered.
    if shared := len(old_replies & replies):
        raise InputError(
            f"{shared} of the candidate's {len(replies)} replies are the baseline's own, "
            f"from the cache, {advice}"
        )
    all_cached = 0 < candidate.summary.model_calls == candidate.summary.cached_calls
    if all_cached and not candidate.fingerprint.fresh:
        raise InputError(f"Every reply of the candidate came from the cache, {advice}")


def _accuracy_checks(old: Cases, new: Cases, shared: Cases, rules: Rules) -> Iterator[Check]:
    """A case stays in the trap that the baseline gives it."""
    known = sorted({case.trap for case in old.values() if case.trap})
    for trap in rules.protected:
        if trap not in known:
            advice = did_you_mean(trap, known) or f" Choose from: {', '.join(known) or '(no case has one)'}."
            raise InputError(f"The baseline has no trap {trap!r} to protect.{advice}")
    steady = {name: case for name, case in shared.items() if not case.flaky}
    if not steady:
        raise InputError(
            "Every shared case is flaky in the baseline, so no loss could show. Publish another."
        )
    losses = {
        n: _loss(n, case, new[n], rules.show_rows) for n, case in steady.items() if new[n].score < case.score
    }

    def check(title: str, names: Sequence[str], tolerance: float | None) -> Check:
        """With a tolerance of None, no gain makes up for a loss."""
        if not names:
            return Check(title, True, "no steady case to compare")
        was, now = (sum(cases[name].score for name in names) / len(names) for cases in (old, new))
        lost = tuple(losses[name] for name in names if name in losses)
        detail = f"{percent(was)} to {percent(now)} of {len(names)}"
        if tolerance is None:
            return Check(title, not lost, f"{detail}, protected", lost)
        allowance = f", may lose {100 * tolerance:g} points" if tolerance else ""
        return Check(title, was - now <= tolerance + ROUNDING, detail + allowance, lost)

    yield check("overall", list(steady), rules.tolerance)
    traps: dict[str, list[str]] = {}
    for name, case in old.items():
        if case.trap:
            traps.setdefault(case.trap, []).append(name)
    for trap, names in sorted(traps.items()):
        protected = trap in rules.protected
        found = check(
            f"trap {trap}", [n for n in names if n in steady], None if protected else rules.trap_tolerance
        )
        were_right = (n for n in names if n not in shared and old[n].score == 1)
        if protected and (gone := [n for n in were_right if n not in new or new[n].score < 1]):
            detail = f"{found.detail}; removed, or edited and wrong: {some(gone)}"
            found = replace(found, passed=False, detail=detail)
        yield found
    if len(shared) < len(old):
        detail = f"{len(shared)} of the baseline's {len(old)}, at least {rules.min_shared:.0%} needed"
        yield Check("shared cases", len(shared) / len(old) >= rules.min_shared - ROUNDING, detail)


def _loss(name: str, before: Case, after: Case, show_rows: bool) -> Loss:
    wrong = next(answer for answer in after.answers if not answer.correct)
    rows = (wrong.verdict.missing_rows, wrong.verdict.extra_rows) if show_rows else ((), ())
    gold = after.gold[0] if after.gold else None
    return Loss(name, before.trap, wrong.cause, after.question, wrong.sql, before.answers[0].sql, gold, *rows)


def _ceiling_checks(summary: Summary, rules: Rules) -> Iterator[Check]:
    # 0.2.0 could record a negative time for parallel calls.
    timed = summary.timed and summary.latency_ms >= 0
    for name, value, ceiling, show in (
        ("cost", summary.cost_usd, rules.max_cost_usd, dollars),
        ("cost per correct", summary.cost_per_correct_usd, rules.max_cost_per_correct_usd, dollars),
        ("p95 latency", summary.latency_p95_ms if timed else None, rules.max_latency_ms, duration),
    ):
        if ceiling is not None:
            # What is unknown cannot be shown to be under a ceiling.
            passed = value is not None and value <= ceiling + ROUNDING
            yield Check(name, passed, f"{show(value)}, ceiling {show(ceiling)}")
