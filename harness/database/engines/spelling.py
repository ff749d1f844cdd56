"""The record of how an engine writes SQL, for the compiler and the lifter. Each folder has a `SPELLING`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from harness.database.engines.registry import engine

UNIT = "(second|minute|hour|day|week|month|quarter|year)s?"
MOMENT = "CAST({of:date} AS TIMESTAMP)"
STANDARD_FORMS = {
    "to_integer": "CAST(TRUNC({of:number}) AS BIGINT)",
    "round+by": "ROUND(CAST({of:number} AS DECIMAL(38, 12)), {by:integer})",
    "time": "CAST({of} AS TIME)",
    "timestamp": MOMENT,
    "day_number": f"EXTRACT(EPOCH FROM {MOMENT}) / 86400.0 + 2440587.5",
    "shift": MOMENT + " + INTERVAL {by:interval}",
    "start_of": f"CAST(DATE_TRUNC('{{by}}', {MOMENT}) AS DATE)",
}
"""For PostgreSQL, and the engines that follow its grammar."""


def _first_of_array(column: str, order: str, kind: str) -> str:
    return f"(ARRAY_AGG({column}{order}))[1]"


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """Fragments' templates are written for SQLite. sqlglot translates them, and this corrects it."""

    forms: Mapping[str, str] = field(default_factory=dict)
    """By kind of piece, the templates whose meaning sqlglot's translation does not keep."""
    rewrites: tuple[tuple[str, str], ...] = ()
    """Patterns and their replacements, applied to each translated template."""
    slots: Mapping[str, Callable[[str], str | None]] = field(default_factory=dict)
    """By a slot's type, what writes its value as SQL, or gives None for one that the engine cannot take."""
    date_format: Callable[[str], str] = str
    """Translates a `strftime` pattern."""
    casts: Mapping[str, str] = field(
        default_factory=lambda: {
            "text": "TEXT",
            "integer": "INTEGER",
            "real": "DOUBLE PRECISION",
            "date": "TIMESTAMP",
        }
    )
    plain_name: str = r"[A-Za-z_]\w*"
    """Matches the names that need no quotes, unless they are reserved."""
    reserved: Callable[[str], bool] = lambda word: False
    """Its own reserved words, in lower case, beyond those that the compiler quotes everywhere."""

    dynamic_types: bool = False
    """Whether it needs no casts, has no dates or booleans, and keeps a whole DECIMAL as an integer."""
    numbers_are_conditions: bool = False
    nulls_sort_first: bool = False
    exact_division: bool = False
    """Whether `/` keeps the fraction of two integers."""
    like_ignores_case: bool = False
    like_escapes_backslash: bool = False
    """Whether a backslash is LIKE's escape character when there is no ESCAPE clause."""
    first_of_group: Callable[[str, str, str], str] | None = _first_of_array
    """From a column, an ORDER BY clause or none, and the column's type, its value in a group's first row.

    None where a column may simply be left ungrouped.
    """
    no_limit: int | None = None
    """The LIMIT that stands for none, where an OFFSET needs one."""
    sorts_distinct_by_any: bool = True
    """Whether SELECT DISTINCT can be sorted by what it does not select."""
    limits_within_in: bool = True
    """Whether the subquery of IN can have a LIMIT."""


@cache
def spelling(dialect: str) -> Spelling:
    return engine(dialect).part("spelling").SPELLING
