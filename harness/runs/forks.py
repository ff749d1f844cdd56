"""Shares out a run's examples among forked copies of this process, when only the CPU limits it."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Done = Callable[[T, R], None]

MIN_TASKS = 100
"""For each process. Fewer would not repay the start of its database workers."""
MAX_PROCESSES = 8
CHUNK = 8
_THREADS = Path("/proc/self/task")


def processes_for(tasks: int) -> int:
    """Only a process with one thread is forked, since a lock that another thread holds would stay locked."""
    if not _THREADS.is_dir() or len(list(_THREADS.iterdir())) > 1 or multiprocessing.current_process().daemon:
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), MAX_PROCESSES, tasks // MIN_TASKS))


async def share(
    answer: Callable[[Sequence[T], Done[T, R]], Awaitable[None]],
    tasks: Sequence[T],
    done: Done[T, R],
    processes: int,
) -> None:
    """Call `done` in this process, once for each task.

    A fork that fails or is killed says nothing: its tasks are answered here, where the error is then raised.
    """
    context = multiprocessing.get_context("fork")
    taken, left = context.Value("q", 0), dict.fromkeys(tasks)

    def chunks() -> Iterator[Sequence[T]]:
        while True:
            with taken.get_lock():
                start, taken.value = taken.value, taken.value + CHUNK
            if start >= len(tasks):
                return
            yield tasks[start : start + CHUNK]

    async def serve(pipe: Connection) -> None:
        outcomes: list[tuple[T, R]] = []
        for chunk in chunks():
            await answer(chunk, lambda *outcome: outcomes.append(outcome))
            pipe.send(outcomes)
            outcomes.clear()

    def forked(pipe: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for other in pipes:
            other.close()
        with suppress(Exception):
            asyncio.run(serve(pipe))

    def note(task: T, outcome: R) -> None:
        del left[task]
        done(task, outcome)

    def collect() -> None:
        for pipe in list(pipes):
            while pipe in pipes and pipe.poll():
                try:
                    outcomes = pipe.recv()
                except (EOFError, OSError):
                    pipes.remove(pipe)
                else:
                    for outcome in outcomes:
                        note(*outcome)

    pipes: list[Connection] = []
    forks = []
    try:
        for _ in range(processes - 1):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            forks.append(context.Process(target=forked, args=(theirs,), daemon=True))
            with theirs:
                forks[-1].start()
        for chunk in chunks():
            await answer(chunk, note)
            collect()
        while pipes:
            await asyncio.sleep(0.002)
            collect()
    finally:
        for fork in filter(context.Process.is_alive, forks):
            fork.kill()
            fork.join()
    await answer(list(left), done)
