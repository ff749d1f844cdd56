"""A run's cases as the gate reads them, and how the suite and its schema changed between two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.core.errors import InputError
from harness.core.result import Result
from harness.core.verdict import Verdict
from harness.reports.cases import cause, id_order
from harness.store.run import Run


class Answer(NamedTuple):
    correct: bool
    status: str
    sql: str | None
    code: str | None
    rows: str | None
    """A digest of its result."""
    cause: str
    verdict: Verdict

    def result(self) -> Result:
        return Result(self.status, self.sql, code=self.code)  # type: ignore[arg-type]


@dataclass(slots=True)
class Case:
    """One example of one run. A published run has no question or gold."""

    trap: str | None
    question: str
    gold: tuple[str, ...]
    digest: str | None
    answers: list[Answer] = field(default_factory=list)
    """One for each repeat."""
    score: float = 0.0
    """The share of them that is right."""

    @property
    def flaky(self) -> bool:
        return 0 < self.score < 1


Cases = dict[str, Case]
_LISTS = ("policy.allow_tables", "policy.deny_tables", "policy.allow_columns", "policy.deny_columns")
_Tables = Mapping[str, Mapping[str, tuple[str, str]]]


def read_cases(run: Run) -> tuple[Cases, set[str]]:
    """The cases that have gold, by id, and the ids of the model's replies."""
    cases: Cases = {}
    replies: set[str] = set()
    for trace in run.traces(prompts=False):
        replies.update(span.reply.id for span in trace.walk() if span.reply and span.reply.id)
        if trace.verdict.scored:
            if trace.id not in cases:
                cases[trace.id] = Case(trace.trap, trace.question, trace.gold, trace.case_digest)
            code = trace.drafts[-1].code if trace.drafts else trace.stop_reason
            why = "" if trace.correct else cause(trace)
            answer = Answer(
                trace.correct, trace.status, trace.sql, code, trace.result_digest, why, trace.verdict
            )
            case = cases[trace.id]
            case.answers.append(answer)
            case.score = sum([one.correct for one in case.answers]) / len(case.answers)
    if not cases:
        raise InputError(
            "this run has no gold, and so no verdicts. Gate runs on a suite with gold.", run.folder
        )
    return {name: cases[name] for name in sorted(cases, key=id_order)}, replies


def is_edited(before: Case, after: Case) -> bool | None:
    """Whether the question, gold or options differ. None if a run does not record them."""
    if before.digest and after.digest:
        return before.digest != after.digest
    if before.question and after.question:
        return (before.question, before.gold) != (after.question, after.gold)
    return None


def can_reopen(run: Run, cases: Cases) -> bool:
    """Whether to open the suite that a run names. A published run has no questions, and may be anyone's."""
    return "dataset" in run.config and all(case.question for case in cases.values())


def schema_changes(baseline: Run, candidate: Run) -> Iterator[str]:
    """A sentence for each change, in the databases that both runs used."""
    old, new = baseline.fingerprint.data.databases, candidate.fingerprint.data.databases
    # A run records only what its policy lets it see.
    was, now = (
        {key: run.fingerprint.settings.get(key) or [] for key in _LISTS} for run in (baseline, candidate)
    )
    if changed_lists := [key for key in _LISTS if was[key] != now[key]]:
        yield f"{' and '.join(changed_lists)} changed. What a list hides counts as absent here."
    for name in (name for name in old if name in new):
        where = f" in {name}" if len(new) > 1 else ""
        if name in baseline.schemas and name in candidate.schemas:
            changes = list(_table_changes(baseline.schemas[name], candidate.schemas[name]))
            yield from (f"{change}{where}." for change in changes)
            if not changes and old[name] != new[name]:
                yield f"The schema is the same, but the data changed{where}."
        elif old[name] != new[name]:
            yield f"The schema or data changed{where}. One of the runs is too old to record its schema."


def _table_changes(old: _Tables, new: _Tables) -> Iterator[str]:
    for table in dict.fromkeys([*old, *new]):
        if table not in old or table not in new:
            yield f"Table {table} was {_how(table in old, table in new)}"
            continue
        for column in dict.fromkeys([*old[table], *new[table]]):
            # The column "" stands for the table itself.
            was, now = (tables[table].get(column, None if column else ("", "")) for tables in (old, new))
            name = f"column {table}.{column}" if column else f"table {table}"
            if was is None or now is None:
                yield f"Column {table}.{column} was {_how(was, now)}"
                continue
            if was[0] != now[0]:
                yield f"The type of {name} changed from {was[0]} to {now[0]}"
            if was[1] != now[1]:
                yield f"The comment on {name} was {_how(was[1], now[1])}"


def _how(was: object, now: object) -> str:
    return "changed" if was and now else "added" if now else "removed"
