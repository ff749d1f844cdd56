"""The audit log: one JSON line a decision, with no cell values and no passwords."""

import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec

from harness.core.errors import InputError
from harness.core.result import Result
from harness.core.secrets import redact
from harness.database.engines.rules import rules_of
from harness.database.location import Location

FORMAT = 1
LONGEST_TEXT = 100_000
_SETTING = re.compile(r"\w+\s*=\s*\Z")


def append(path: Path, database: Location, action: str, result: Result, subject: str | None) -> None:
    """Raises if the line cannot be written, so that no answer goes unrecorded."""
    mask = redact if result.status == "refused" else partial(_redact_quoted, database=database)
    entry = {
        "format": FORMAT,
        "time": datetime.now(UTC),
        "database": str(database),
        "action": action,
        "subject": _text(subject),
        "sql": _text(result.sql, mask),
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


def _redact_quoted(sql: str, database: Location) -> str:
    """Mask each string and comment on its own, so that no mask covers the SQL between two of them."""
    if redact(sql) == sql:
        return sql
    pieces, done = [], 0
    for kind, start, end in rules_of(database.dialect).lexer.spans(sql):
        if kind not in ("word", "unsafe"):
            setting = _SETTING.search(sql, max(done, start - 40), start)  # As in `password = 'x'`.
            start = setting.start() if setting else start
            pieces += [sql[done:start], redact(sql[start:end])]
            done = end
    return "".join(pieces) + sql[done:]


def _text(text: str | None, mask: Callable[[str], str] = redact) -> str | None:
    return text and mask(text[:LONGEST_TEXT].encode(errors="backslashreplace").decode())
