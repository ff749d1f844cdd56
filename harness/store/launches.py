"""The commands that worked on a run, and how each of them ended. They are kept in the run's `launches/`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from harness.core.errors import InputError, Suspended
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.core.secrets import redact
from harness.store.run import Run

FOLDER = "launches"


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One command's work on one run. Giving the same command again replaces the record."""

    label: str
    command: str
    """The shell command that runs this arm alone."""
    sweep_command: str = ""
    sweep: tuple[str, ...] = ()
    """The folder names of all the command's runs, in its order."""
    destination: str | None = None
    """Identifies the MLflow store and experiment that the command logs to. None if tracking is off."""
    started_ms: int = 0
    ended_ms: int | None = None
    outcome: Literal["running", "finished", "failed", "stopped"] = "running"
    """A run is stopped by its budget, an outage, a pending batch or a signal, and can be resumed."""
    reason: str | None = None
    spent_usd: float | None = None
    """What the command has paid for this run, each time it was given, unfinished examples included."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


@contextmanager
def recording(run: Run, launch: Launch, spent_usd: Callable[[], float] = lambda: 0.0) -> Iterator[None]:
    """Record a launch when the block starts, and again with its outcome when the block ends or raises."""
    launch = replace(launch, command=redact(launch.command), sweep_command=redact(launch.sweep_command))
    path = run.folder / FOLDER / f"{digest([launch.command, launch.sweep, launch.destination])[:12]}.json"
    spent_before = 0.0
    with suppress(FileNotFoundError, InputError):
        spent_before = _read(path).spent_usd or 0.0
    launch = replace(launch, started_ms=now_ms(), spent_usd=spent_before)
    write_whole(path, msgspec.json.encode(launch))
    try:
        with _heartbeat(path):
            yield
        launch = replace(launch, outcome="finished")
    except BaseException as error:
        failed = isinstance(error, Exception) and not isinstance(error, Suspended)
        reason = (
            redact(str(error) or type(error).__name__) if isinstance(error, Exception) else "Interrupted."
        )
        launch = replace(launch, outcome="failed" if failed else "stopped", reason=reason)
        raise
    finally:
        launch = replace(launch, ended_ms=now_ms(), spent_usd=spent_before + spent_usd())
        write_whole(path, msgspec.json.encode(launch))


def read_launches(run: Run) -> list[Launch]:
    """List a run's launches, oldest first. Published runs, and those of release 0.2.0, have none."""
    return sorted(map(_read, (run.folder / FOLDER).glob("*.json")), key=lambda launch: launch.started_ms)


def _read(path: Path) -> Launch:
    try:
        launch = msgspec.json.decode(path.read_bytes(), type=Launch)
    except msgspec.DecodeError as error:
        raise InputError(f"damaged ({error}). Delete the file; it holds no result.", path) from error
    if launch.outcome == "running":
        with _heartbeat(path) as owner_is_gone:
            if owner_is_gone:
                return replace(launch, outcome="stopped", reason="The process was killed.")
    return launch


@contextmanager
def _heartbeat(path: Path) -> Iterator[bool]:
    """Hold a launch's lock if it is free, and say whether it was. A killed process leaves its lock free."""
    lock = FileLock(path.with_suffix(".lock"), thread_local=False)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        yield False
    else:
        with held:
            yield True
