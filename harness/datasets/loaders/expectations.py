"""What a suite's case may say beside gold SQL: the rows that it expects, and options for the metric."""

import json
import logging
import math
import re
from typing import Any

from harness.core.example import GoldResults, GoldTable
from harness.datasets.files.record import NULL_WORDS, Record, field_name
from harness.datasets.files.tabular import SUFFIXES

ROWS_FIELDS = ("expected_rows", "ref_rows")
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_AMBIGUOUS = re.compile(r"[,;|\n]|^\d+[./]\d+[./]\d+$")
"""A cell that may be meant as several values, a number with a decimal comma, or a date in a local order."""

_log = logging.getLogger(__name__)


def expected_rows(record: Record) -> GoldResults | None:
    """Read a list of rows, of objects or of one column's values, or a single value. In CSV it is JSON."""
    name = record.find(*ROWS_FIELDS)
    value = _cell(record, name) if name else None
    if value is None:
        return None
    rows = value if isinstance(value, list) else [value]
    columns = tuple(record.items("expected_columns", "ref_columns"))
    if rows and all(isinstance(row, dict) for row in rows):
        columns = columns or tuple(rows[0])
        if any(row.keys() != set(columns) for row in rows):
            raise record.error(f"the objects of {name!r} differ in their keys. Give each every column.")
        rows = [[row[column] for column in columns] for row in rows]
    table = tuple(tuple(row) if isinstance(row, list) else (row,) for row in rows)
    widths = {len(row) for row in table} | ({len(columns)} if columns else set())
    if len(widths) > 1 or 0 in widths:
        raise record.error(f"the rows of {name!r} differ in length. Give each a value for every column.")
    return GoldResults((GoldTable(columns, table),))


def warn_if_ambiguous(record: Record) -> None:
    """A spreadsheet's cell that is not JSON is one text, which no right answer may match."""
    name = record.find(*ROWS_FIELDS)
    if name and record.path.suffix.lower() in SUFFIXES:
        cell = str(record.fields[name]).strip()
        if _AMBIGUOUS.search(cell) and _cell(record, name) == cell:
            advice = 'Write it as JSON, such as 1234.5, "2025-03-31", ["a", "b"] or "one, text".'
            _log.warning("%s", record.error(f"{name!r} is read as the one text {cell!r:.80}. {advice}"))


def metric_options(record: Record) -> dict[str, Any]:
    """Read `options`, an object or a cell such as `a=1; b=x`, and add `optional_columns` to it."""
    options = _cell(record, "options") or {}
    if isinstance(options, str):
        settings = [setting.partition("=") for setting in re.split(r"[;\n]", options) if setting.strip()]
        if all(equals for _, equals, _ in settings):
            options = {field_name(key): _setting(value) for key, _, value in settings}
    if not isinstance(options, dict):
        raise record.error("""'options' must be an object. Write it as {"name": value}, or as name=value.""")
    if columns := record.items("optional_columns"):
        return options | {"optional_columns": [int(name) if name.isdecimal() else name for name in columns]}
    return options


def _setting(text: str) -> Any:
    return _SWITCHES.get(text.strip().lower(), _json_or_text(text))


def _cell(record: Record, name: str) -> Any:
    """A field's JSON value, or None if it is empty. Text that opens as JSON must be valid JSON."""
    value = record.fields.get(name)
    if not isinstance(value, str):
        return None if isinstance(value, float) and math.isnan(value) else value
    if record.path.suffix.lower() in (".json", ".jsonl") and value.strip()[:1] not in "[{":
        return value
    parsed = _json_or_text(value)
    if isinstance(parsed, str) and value.lstrip().startswith(("[", "{")):
        raise record.error(f"{name!r} is not valid JSON. Put text in double quotes, and close each bracket.")
    return None if value.strip().lower() in NULL_WORDS or parsed == "" else parsed


def _json_or_text(text: str) -> Any:
    text = text.strip()
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        return text
