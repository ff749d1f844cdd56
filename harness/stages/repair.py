"""The one loop from draft to answer: guard, review, execute, and back to the assembler on an error."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from annotated_types import Ge, Gt

from harness.core.result import Result, Status
from harness.core.trace import Attempt, Check
from harness.stages.job import Job
from harness.stages.protocols import Assembler, Draft, Reviewer, perform


@dataclass(frozen=True)
class Outcome:
    result: Result
    stop_reason: str


@dataclass(frozen=True)
class Repair:
    attempts: Annotated[int, Ge(1)] = 2
    deadline_s: Annotated[float, Gt(0)] = 600.0
    """No new attempt starts once a question has taken this long."""

    async def __call__(self, job: Job, assembler: Assembler, reviewer: Reviewer | None) -> Outcome:
        previous: Result | None = None
        while True:
            draft = await perform("repair" if previous else "assemble", assembler, job)
            if previous and draft.code == "no_candidate":
                return Outcome(previous, "no_other_draft")
            if previous and (twin := _twin(draft, job.drafts)):
                job.drafts.append(twin)
                result = Result(twin.status, twin.sql, reason=twin.reason, code=twin.code)
                return Outcome(result, "identical_rewrite")
            check, result = await _try(job, draft, reviewer)
            job.drafts.append(Attempt(draft.sql, result.status, check, result.code, result.reason))
            if reason := self._stop_reason(job, draft, result):
                return Outcome(result, reason)
            previous = result

    def _stop_reason(self, job: Job, draft: Draft, result: Result) -> str | None:
        reasons = {
            "answered": result.ok,  # zero rows are an answer too
            "abstained": draft.abstained,
            "unrepairable": not result.repairable,
            "no_other_draft": draft.final,
            "attempt_cap": len(job.drafts) >= self.attempts,
            "deadline": job.latency_ms >= self.deadline_s * 1000,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)


async def _try(job: Job, draft: Draft, reviewer: Reviewer | None) -> tuple[Check, Result]:
    """The last check that a draft reaches, and its outcome there."""
    if draft.sql is None:
        status: Status = "abstained" if draft.abstained else "error"
        return "extract", Result(status, code=draft.code, reason=draft.reason)
    if reviewer:
        with job.stage("execute"):
            decision = job.authority.validate(draft.sql, job.schema.names)
        if not decision.ok:
            return "guard", decision
        if objection := await perform("review", reviewer, job, draft.sql):
            return "review", Result("refused", draft.sql, code="review", reason=objection)
    with job.stage("execute"):
        execute = partial(job.authority.execute, draft.sql, job.schema.names)
        result = await job.in_thread(execute)
        if result.code == "worker_died":  # Unless it happens again, that is no fault of the query.
            result = await job.in_thread(execute)
    return "guard" if result.status == "refused" else "execute", result


def _twin(draft: Draft, earlier: list[Attempt]) -> Attempt | None:
    """An earlier attempt with the same query, a final semicolon aside."""
    if draft.sql is None:
        return None
    bare = draft.sql.strip().rstrip(";")
    return next((one for one in earlier if one.sql and one.sql.strip().rstrip(";") == bare), None)
