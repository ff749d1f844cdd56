"""Tells when SQLite would run two texts in exactly the same way.

Predictions often differ from the gold, and from each other, only in aliases, letter case and spacing. They
then compile to the same bytecode, so on a large database one run can serve them all, and on a test suite
one file can stand for the others.
"""

import re
from collections.abc import Hashable, Sequence

from harness.core.result import Result

WORTH_COMPILING_MS = 2.0
"""Where the gold is quicker than this, running an answer costs no more than listing its program."""

DEFINITIONS = "SELECT name, sql FROM sqlite_master ORDER BY name"

_LONG_NUMBER = re.compile(r"[\d.]{16}")


def program(sql: str, listing: Result) -> Hashable:
    """A key that only texts with the same rows share, from the result of `EXPLAIN sql`.

    A listing rounds reals and cuts blobs short, so a query that may hold either is keyed by its text.
    """
    if not listing.rows or listing.truncated or "opcode" not in listing.columns or _LONG_NUMBER.search(sql):
        return sql
    opcode, p4 = listing.columns.index("opcode"), listing.columns.index("p4")
    has_blob = any(row[opcode] == "Blob" and row[p4] is not None for row in listing.rows)
    return sql if has_blob else tuple(listing.rows)


def compile_alike(files: Sequence[Result]) -> bool:
    """Whether a text has one program on all these files, from each one's result of `DEFINITIONS`.

    It has if they share their tables and indexes, and no statistics steer the planner.
    """
    is_same = all(one.ok and not one.truncated and one.rows == files[0].rows for one in files)
    return is_same and not any(name == "sqlite_stat1" for name, _ in files[0].rows)
