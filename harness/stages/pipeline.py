"""The way of a question, which `run`, `ask` and `reproduce` share."""

from dataclasses import dataclass, replace
from pathlib import Path

from harness.core.result import Result, Status
from harness.stages import prompts
from harness.stages.job import Job, Retrieval
from harness.stages.protocols import Assembler, Linker, Parser, Retriever, Reviewer, Router
from harness.stages.repair import Outcome, Repair


@dataclass(frozen=True, kw_only=True)
class Solver:
    """The stages in which arms differ: from a linked question to its answer."""

    parser: Parser | None = None
    retriever: Retriever | None = None
    assembler: Assembler
    reviewer: Reviewer | None = None
    only_if_confident: bool = False
    """Show the SQL but do not run it, when the parser reports a confidence under its threshold."""

    async def solve(self, job: Job, repair: Repair) -> Outcome:
        if self.parser:
            with job.stage("parse"):
                job.intent = await self.parser(job)
            if job.intent.graph is None and job.intent.plan is None:
                code = "abstained" if job.intent.declined else "no_intent"
                return _unanswered("abstained", code, job.intent.problem)
        if self.retriever:
            with job.stage("retrieve"):
                job.retrieval = await self.retriever(job)
        if self.only_if_confident and job.intent and job.intent.confident is False:
            with job.stage("assemble"):
                draft = await self.assembler(job)
            reason = f"The parser's confidence, {job.intent.confidence:.2f}, is too low to run its query."
            return _unanswered("abstained", "not_confident", reason, draft.sql)
        return await repair(job, self.assembler, self.reviewer)


@dataclass(frozen=True, kw_only=True)
class Pipeline(Solver):
    route: Router | None = None
    link: Linker | None = None
    cascade: Solver | None = None
    """Tried first. What it does not answer goes to this pipeline's own stages."""
    repair: Repair
    prompt: Path
    hints: Path | None = None

    async def __call__(self, job: Job) -> Outcome:
        if self.route:
            with job.stage("route"):
                reply = await self.route(job)
            if reply:
                job.schema = job.schema.only(())
                return _unanswered("no_query", "no_query", reply)
        await self.prepare(job)
        if self.cascade:
            outcome = await self.cascade.solve(job, self.repair)
            job.escalated = not outcome.result.ok
            if not job.escalated:
                return outcome
            _start_over(job)
        return await self.solve(job, self.repair)

    async def prepare(self, job: Job) -> None:
        """Choose the tables, and describe them as every request will."""
        with job.stage("link"):
            job.schema = await self.link(job) if self.link else job.authority.schema()
            job.context = prompts.context(self.prompt, job.schema, self.hints)


def _start_over(job: Job) -> None:
    """The second solver sees nothing of the first one's work. Its time and confidence stay on record."""
    job.intent = replace(job.intent, graph=None, plan=None, confident=None) if job.intent else None
    job.retrieval, job.drafts = Retrieval(), []


def _unanswered(status: Status, code: str, reason: str | None, sql: str | None = None) -> Outcome:
    return Outcome(Result(status, sql, code=code, reason=reason), code)
