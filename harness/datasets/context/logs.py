"""Reads a query log: a file of SQL statements, or a CSV export of `pg_stat_statements`."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.core.files import read_text
from harness.core.schema import Dialect
from harness.database.engines.rules import rules_of
from harness.database.lexer import ANY_SQL, STRING, Lexer
from harness.datasets.files.sqltext import plain_spaces
from harness.datasets.files.tabular import SUFFIXES, read_csv

MAX_MINED = 20_000
"""Of a log with more different statements, this many are mined, the most called first."""
VARIANTS = 5
"""How many of the statements that differ only in their literals are mined."""
HIDDEN = "'?'"
"""Stands for a parameter. As a string it parses wherever a constant did, as in `INTERVAL $1`."""

_NUMBERED = re.compile(r"(?<![\w$'])\$\d+\b")
_QUERY_COLUMNS = ("query", "query_text", "sql", "statement", "sql_text")
_IS_QUERY = re.compile(r"[\s(]*(?:select|with)\b", re.IGNORECASE)
_LINE_END = re.compile(r";[ \t]*(?:--[^\n]*)?\n")
_PSQL_COMMAND = re.compile(r"^\\.*", re.MULTILINE)
_LITERAL = re.compile(rf"{STRING}|\$\d+|\b\d+(?:\.\d+)?\b|\b(?:true|false)\b")
_LIST = re.compile(r"\?(?:,\?)+")
_LAYOUT = re.compile(r'[\s"`;]+')


class Statement(NamedTuple):
    sql: str
    weight: float
    """Grows with the logarithm of its calls, so that one busy dashboard does not outvote everyone."""
    shape: int
    """Equal for statements that differ only in their literals."""


def read_log(path: Path, dialect: Dialect) -> Counter[str]:
    """Count the calls of each query. Whatever is not a query is skipped."""
    # With no pattern for words, the lexer stops only at quotes and comments, and so is quick.
    lexer, calls = replace(rules_of(dialect).lexer, other="(?!)"), Counter[str]()
    for text, count in _rows(path) if path.suffix.lower() in SUFFIXES else _chunks(path):
        for sql in _queries(plain_spaces(text), lexer):
            calls[sql] += count
    return calls


def _rows(path: Path) -> Iterator[tuple[str, int]]:
    for record in read_csv(path, [_QUERY_COLUMNS], lenient=True):
        text = record.fields.get(record.find(*_QUERY_COLUMNS) or "", "")
        yield str(text), max(1, _count(str(record.fields.get("calls", ""))))


def _count(cell: str) -> int:
    """Read a whole number as a spreadsheet may write it.

    >>> [_count(cell) for cell in ("1,200", "1.000", "1200.0", "1.2E+03", "1,2E+03", "n/a")]
    [1200, 1000, 1200, 1200, 1200, 0]
    """
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+?\d\d?", cell):
        return round(float(cell.replace(",", ".")))
    return int(re.sub(r"[.,]0{0,2}$|\D", "", cell)[:18] or 0)


def _chunks(path: Path) -> Iterable[tuple[str, int]]:
    """Cut at the semicolons that end a line, so that one unclosed quote spoils only its own statement."""
    text = _PSQL_COMMAND.sub("", read_text(path, errors="replace"))
    chunks = _LINE_END.split(text)
    if len(chunks) == 1:  # With no semicolons, statements have a line each, or a blank line between them.
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("--")]
        whole = sum(bool(_IS_QUERY.match(line)) and " from " in line.lower() for line in lines)
        chunks = lines if 2 * whole > len(lines) else re.split(r"\n\s*\n", text)
    return Counter(chunks).items()


def _queries(text: str, lexer: Lexer) -> list[str]:
    is_simple = not any(mark in text for mark in (";", "--", "/*", "#"))
    return [sql for sql in ([text.strip()] if is_simple else lexer.statements(text)) if _IS_QUERY.match(sql)]


def sample(calls: Mapping[str, int]) -> list[Statement]:
    """Choose the statements to mine, whatever their order in the log."""
    shapes = defaultdict(list)
    for sql in sorted(calls, key=lambda sql: (-calls[sql], zlib.crc32(sql.encode()))):
        shapes[_shape(sql)].append(sql)
    ranked = []
    for shape, variants in enumerate(shapes.values()):
        weight = 1 + math.log2(sum(calls[sql] for sql in variants) / len(variants[:VARIANTS]))
        chosen = (_NUMBERED.sub(HIDDEN, sql) for sql in variants[:VARIANTS])
        ranked += [(rank, Statement(sql, weight, shape)) for rank, sql in enumerate(chosen)]
    ranked.sort(key=lambda item: (item[0], -item[1].weight))
    return [statement for _, statement in ranked[:MAX_MINED]]


def logged(queries: Iterable[str], calls: Iterable[str]) -> set[str]:
    """Pick the queries that a log holds: as they are written, or with parameters for their literals."""
    written = {_shape(sql) if "$1" in sql else _plain(sql) for sql in calls}
    return {sql for sql in queries if _plain(sql) in written or _shape(sql) in written}


def _without_comments(sql: str) -> str:
    if "--" not in sql and "/*" not in sql:
        return sql.lower()
    return ANY_SQL.pattern.sub(lambda found: " " if found["comment"] else found[0], sql).lower()


def _plain(sql: str) -> str:
    return _LAYOUT.sub("", _without_comments(sql))


def _shape(sql: str) -> str:
    return _LIST.sub("?", _LAYOUT.sub("", _LITERAL.sub("?", _without_comments(sql))))
