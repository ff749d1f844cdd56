"""Executors, which decide where a run's examples are answered."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from harness.core.errors import Suspended
from harness.core.trace import Trace
from harness.runs.forks import processes_for, share
from harness.stages.job import Replies


class Task(NamedTuple):
    id: str
    repeat: int


class Evaluates(Protocol):
    @property
    def in_flight(self) -> int:
        """How many examples to work on at once."""

    @property
    def forkable(self) -> bool:
        """Whether copies of the process may each answer some examples."""

    async def trace(self, task: Task, replies: Replies) -> Trace:
        """Answer and score one example."""


Done = Callable[[Task, Trace | Suspended], None]


class Executor(Protocol):
    async def __call__(
        self, evaluator: Evaluates, replies: Replies, tasks: Sequence[Task], done: Done
    ) -> None:
        """Call `done` once for each task."""


@dataclass(frozen=True)
class Local:
    """Answers the examples on this machine."""

    async def __call__(
        self, evaluator: Evaluates, replies: Replies, tasks: Sequence[Task], done: Done
    ) -> None:
        if evaluator.forkable and (processes := processes_for(len(tasks))) > 1:
            await share(partial(_answer, evaluator, replies, 1), tasks, done, processes)
        else:
            await _answer(evaluator, replies, evaluator.in_flight, tasks, done)


async def _answer(
    evaluator: Evaluates, replies: Replies, in_flight: int, tasks: Sequence[Task], done: Done
) -> None:
    waiting = iter(tasks)

    async def work() -> None:
        for task in waiting:
            try:
                done(task, await evaluator.trace(task, replies))
            except Suspended as reason:
                done(task, reason)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(in_flight):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
