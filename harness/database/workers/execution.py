"""Runs queries in a worker under a hard deadline, and explains their failures."""

from collections.abc import Sequence
from itertools import chain

from harness.core.errors import DatabaseUnavailable
from harness.core.result import Result, Row, Status
from harness.core.secrets import scrub
from harness.database.location import Location
from harness.database.settings import Limits
from harness.database.workers.cancellation import Cancelled, cancellable
from harness.database.workers.pool import POOL, WorkerDied
from harness.database.workers.rows import unpack
from harness.database.workers.wire import Batch, Outcome

GRACE_S = 0.5
"""How long the engine has to stop itself, before its worker is killed."""
CONNECT_S = 30.0
"""The most that starting a worker and connecting may take. It is not charged to the query."""
STATUSES: dict[str | None, Status] = {None: "ok", "timeout": "timeout"}
DO_LESS = "Filter earlier, or join on keys."
CATALOG_LIMITS = Limits(timeout_s=120, max_rows=None, max_bytes=None)


def run(
    location: Location,
    queries: Sequence[str],
    limits: Limits,
    text_errors: str = "backslashreplace",
    trusted: bool = False,
) -> list[Result]:
    """Give one result for each query. If a worker dies, the remaining queries go to a new one."""
    results: list[Result] = []
    while waiting := tuple(queries[len(results) :]):
        batch = Batch(
            location.dialect, location.target(), waiting,
            limits.timeout_s, limits.max_rows, limits.max_bytes, limits.max_memory_mb, text_errors, trusted,
        )  # fmt: skip
        for sql, (outcome, rows) in zip(waiting, _exchange(batch), strict=False):
            reason = outcome.code and _reason(outcome, location, limits)
            status = STATUSES.get(outcome.code, "error")
            results.append(
                Result(
                    status,
                    sql,
                    outcome.columns,
                    rows,
                    outcome.truncated,
                    reason,
                    outcome.code,
                    outcome.elapsed_ms,
                )
            )
    return results


def read_catalog(location: Location, query: str) -> list[Row]:
    """Run one of our own queries, which fail only when the database cannot be used."""
    (result,) = run(location, [query], CATALOG_LIMITS, trusted=True)
    if not result.ok:
        raise DatabaseUnavailable(result.reason)
    return result.rows


def _exchange(batch: Batch) -> list[tuple[Outcome, list[Row]]]:
    answers: list[tuple[Outcome, list[Row]]] = []
    connected = False
    try:
        with POOL.lend(batch.address) as worker, cancellable(worker.stop):
            worker.request("run", batch)
            if (failure := worker.reply(CONNECT_S)) is not None:
                return [(Outcome(*failure), []) for _ in batch.queries]
            connected = True
            for _ in batch.queries:
                outcome = Outcome(*worker.reply(batch.timeout_s + GRACE_S))
                following = (worker.reply(CONNECT_S) for _ in range(outcome.following))
                answers.append((outcome, unpack(chain(outcome.chunks, following))))
            return answers
    except TimeoutError:
        if connected:
            return [*answers, (Outcome(code="timeout", elapsed_ms=(batch.timeout_s + GRACE_S) * 1000), [])]
        failure = Outcome(code="connection", message=f"no answer in {CONNECT_S:g} s")
    except WorkerDied as death:
        return [*answers, (Outcome(code="worker_died", message=str(death)), [])]
    except Cancelled:
        failure = Outcome(code="cancelled", message="The query was cancelled.")
    return [(failure, []) for _ in batch.queries]


def _reason(outcome: Outcome, location: Location, limits: Limits) -> str:
    message = " ".join(outcome.message.split())[:1000]
    match outcome.code:
        case "timeout":
            return f"The query was stopped after {limits.timeout_s:g} s. {DO_LESS}"
        case "memory":
            return f"The query needs more than {limits.max_memory_mb} MB of memory. Ask for less data."
        case "worker_died":
            return f"The process running the query was killed ({message}). Run the query again."
        case "read_only":
            return f"The database is open for reading only ({message}). Write one SELECT query."
        case "connection":
            return unavailable(location, message)
    return message


def unavailable(location: Location, cause: str) -> str:
    if location.live:
        return (
            f"Cannot use {location}: {scrub(cause, location.address).rstrip('.')}. "
            "Check that the server is running, and the URL's host, database, user and password."
        )
    if absence := location.absence():
        return absence
    return f"Cannot read {location}: {cause.rstrip('.')}. Give an unlocked SQLite, DuckDB or CSV file."
