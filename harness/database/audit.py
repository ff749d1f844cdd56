"""The audit log: one JSON line a decision, with no cell values and no passwords."""

import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from harness.core.errors import InputError
from harness.core.result import Result
from harness.core.secrets import redact

FORMAT = 1
LONGEST_TEXT = 100_000


def append(path: Path, database: str, action: str, result: Result, subject: str | None) -> None:
    """Raises if the line cannot be written, so that no answer goes unrecorded."""
    entry = {
        "format": FORMAT,
        "time": datetime.now(UTC),
        "database": database,
        "action": action,
        "subject": _text(subject),
        "sql": _text(result.sql),
        "status": result.status,
        "code": result.code,
        "reason": _text(result.reason) if result.status == "refused" else None,  # An error may quote a cell.
        "rows": len(result.rows),
        "truncated": result.truncated,
        "elapsed_ms": round(result.elapsed_ms, 3),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # One appending write, so that lines from several threads and processes never mix.
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(msgspec.json.encode(entry) + b"\n")
    except OSError as error:
        raise InputError(
            f"The audit log cannot be written ({error.strerror}). Give another path.", path
        ) from None


def _text(text: str | None) -> str | None:
    return text and redact(text[:LONGEST_TEXT].encode(errors="backslashreplace").decode())
