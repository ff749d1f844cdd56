"""The run loop. Its only state is the traces on disk, so the same command always resumes it."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from harness.config.build import as_text
from harness.core.errors import InputError, ReplyPending, Suspended
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.core.schema import Schema
from harness.core.trace import Trace
from harness.datasets.predictions import write_submissions
from harness.models.gateway import Gateway
from harness.runs.evaluator import Evaluator
from harness.runs.executor import Task
from harness.runs.plan import Plan
from harness.runs.preflight import preflight
from harness.runs.progress import Progress
from harness.store.fingerprint import flatten
from harness.store.run import FINGERPRINT, TRACES, Run
from harness.store.summary import Tally

log = logging.getLogger(__name__)

RESUMABLE_FOR_S = 12 * 3600
"""A nightly job must not take up the replies of the night before."""


async def complete(plan: Plan, gateway: Gateway) -> Run:
    """Give every example of a plan its trace, or raise `Suspended` with what is left."""
    run, evaluator = plan.run, Evaluator(plan.config, plan.dataset)
    with _alone_in(run):
        if not run.finished and _is_outdated(plan):
            run.forget_traces()
        tally, left = Tally(), dict.fromkeys(evaluator.tasks(), True)
        answered = None
        for trace in run.stored_traces():
            if not left.pop(Task(trace.id, trace.repeat), False):
                problem = f"damaged (the dataset has no example {trace.id!r})"
                raise InputError(f"{problem}. Delete its line, and run again.", run.folder / TRACES)
            tally.add(trace)
            if plan.external and all(call.reply.finish == "complete" for call in trace.calls):
                answered = evaluator.examples[trace.id].question
        if run.finished and not left:
            log.info("%s (%s): already finished", plan.label, plan.fingerprint.config_hash)
            (run.folder / FINGERPRINT).touch()  # An arm's name stands for the run that was last asked for.
            return run
        report = await preflight(plan, evaluator)
        for line in report.lines():
            log.info(line)
        if tally.n:
            advice = " If the system has changed since, start over with fresh=true." if plan.external else ""
            log.info("  Resuming, with %d of %d done.%s", tally.n, tally.n + len(left), advice)
        if answered and plan.config.system:
            gateway.recall_answered(plan.config.system, answered)
        heading = plan.heading()
        _start(plan, evaluator)
        progress = Progress(plan.label, tally, tally.n + len(left))
        with run.appending() as append:

            def record(trace: Trace) -> None:
                plan.require_same_data(trace.database)
                trace = replace(trace, gold_flags=tuple(flag.code for flag in report.flags.get(trace.id, ())))
                append(trace)
                progress.add(trace)

            await _answer(evaluator, gateway, list(left), record)
        _export(plan)
        run.finish(tally.summary(heading))
    return run


async def _answer(
    evaluator: Evaluator, gateway: Gateway, tasks: Sequence[Task], record: Callable[[Trace], None]
) -> None:
    """Make one pass over the tasks, or one for each round of a batch."""
    suspended: dict[Task, Suspended] = {}

    def done(task: Task, outcome: Trace | Suspended) -> None:
        if isinstance(outcome, Trace):
            suspended.pop(task, None)
            record(outcome)
        else:
            suspended[task] = outcome

    while tasks:
        await evaluator.config.executor(evaluator, gateway, tasks, done)
        tasks = [task for task, reason in suspended.items() if isinstance(reason, ReplyPending)]
        if tasks and not await gateway.settle(log.info):
            break
    if suspended:
        *_, reason = suspended.values()  # The last one knows how much of a budget is used.
        raise type(reason)(f"{len(suspended)} examples are left, and the same command resumes them. {reason}")


def _is_outdated(plan: Plan) -> bool:
    """Whether an unfinished run's traces may no longer hold.

    On a live database they are always made again, from cached replies. An external system's replies are
    not cached, so its traces are kept for a while.
    """
    if not plan.external:
        return plan.live
    started = plan.run.folder / FINGERPRINT
    return started.exists() and time.time() - started.stat().st_mtime > RESUMABLE_FOR_S


def _start(plan: Plan, evaluator: Evaluator) -> None:
    """Store the config, the schemas and a copy of the prompts, which may be edited before `publish`."""
    described = plan.config.described()
    paths = dict(flatten(described))
    for key in plan.fingerprint.prompts:
        write_whole(plan.run.prompt(key), paths[key].read_bytes())
    schemas = {name: _outline(one.schema(samples=False)) for name, one in evaluator.authorities.items()}
    plan.run.start(as_text(described), plan.fingerprint, schemas)


def _outline(schema: Schema) -> dict[str, dict[str, tuple[str, str]]]:
    def noted(kind: str, description: str) -> tuple[str, str]:
        return kind, digest(description)[:8] if description else ""

    return {
        table.name: {"": noted("", table.description)}
        | {column.name: noted(column.type, column.description) for column in table.columns}
        for table in schema.tables
    }


def _export(plan: Plan) -> None:
    run, dataset = plan.run, plan.dataset
    run.sort_traces({example.id: position for position, example in enumerate(dataset.examples)})
    predictions = {trace.id: trace.sql for trace in run.stored_traces() if trace.repeat == 0}
    write_submissions(run.folder, dataset, predictions)


@contextmanager
def _alone_in(run: Run) -> Iterator[None]:
    run.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run.folder / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Another process is working on %s. Waiting for it.", run.folder)
        held = lock.acquire()
    with held:
        yield
