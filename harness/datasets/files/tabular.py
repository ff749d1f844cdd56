"""Reads and writes CSV as people and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from operator import eq
from pathlib import Path

from harness.core.delimited import (
    HEADER_WITHIN_ROWS,
    SEPARATORS,
    WORKBOOKS,
    Row,
    read_rows,
    refuse_workbook,
    too_many_cells,
)
from harness.core.errors import InputError
from harness.core.files import read_text, write_whole
from harness.datasets.files.record import Record, field_name
from harness.datasets.files.text import check_entries

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
"""Of the files that are left to `read_csv`."""
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")

Columns = Sequence[tuple[str, ...]]
"""For each column, the names that it may have, with the usual one first."""


def read_csv(path: Path, required: Columns, lenient: bool = False) -> list[Record]:
    """Read the rows under the first line that names every required column, whatever separates its cells.

    `lenient` is for prose that is better read imperfectly than refused: it lets bad bytes, stray quotes
    and extra cells pass.
    """
    refuse_workbook(path)
    text = read_text(path, errors="replace" if lenient else "strict")
    check_entries(text.count("\n") - 1, path)
    separator, header_line, headings = _find_header(text, required, path)
    header = list(map(field_name, headings))
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one.", path, header_line)
    lines = io.StringIO(text).readlines()
    rows = [
        row
        for row in read_rows(lines, separator, path)
        if row.line > header_line and not all(map(eq, map(field_name, row.cells), header))
    ]
    # Empty cells past the header are harmless if every row has them. In one row, its cells may have shifted.
    padded = max(len(header), min((len(row.cells) for row in rows), default=0))
    records = []
    for row in rows:
        if not lenient and (problem := _misshapen(row, lines, len(header), padded, separator)):
            raise InputError(problem, path, row.line)
        fields = {name: _unguarded(cell) for name, cell in zip(header, row.cells, strict=False) if name}
        records.append(Record(fields, path, row.line, headings))
    return records


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write CSV, with a quote before any text that a spreadsheet would run. `read_csv` takes it off again.

    >>> csv_text(["a", "b"], [["=1+1", -2]]).split()
    ['a,b', "'=1+1,-2"]
    """
    out = io.StringIO()
    csv.writer(out).writerows([_guarded(cell) for cell in row] for row in (header, *rows))
    return out.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a file with a byte-order mark, without which Excel misreads accents."""
    write_whole(path, csv_text(header, rows).encode("utf-8-sig"))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _is_header(cells: list[str], required: Columns) -> bool:
    found = {field_name(cell) for cell in cells if len(cell) < 100}
    return all(found.intersection(names) for names in required)


def _find_header(text: str, required: Columns, path: Path) -> tuple[str, int, list[str]]:
    """Find the separator, line and cells of the header, which a title or a row of data may look like.

    It is the first with several names and a next row of its length, or else the one with most names.
    """
    head = io.StringIO(text[:100_000]).readlines()
    found = []
    for separator in SEPARATORS:
        rows = list(islice(read_rows(head, separator, path), HEADER_WITHIN_ROWS))
        for row, below in zip_longest(rows, rows[1:]):
            if _is_header(row.cells, required):
                names = sum(bool(field_name(cell)) for cell in row.cells)
                heads = names > 1 and bool(below) and len(below.cells) == len(row.cells) <= names + 1
                found.append(((heads, -row.line * heads, names), (separator, row.line, row.cells)))
    if not found:
        listed = ", ".join(names[0] for names in required)
        raise InputError(f"no header row names the columns {listed}. Add one.", path, 1)
    return max(found, key=lambda candidate: candidate[0])[1]


def _misshapen(row: Row, lines: list[str], width: int, padded: int, separator: str) -> str | None:
    """Stray quotes pass, as Defog's files have them, unless an odd one has swallowed a cell or a line."""
    if len(row.cells) > padded or any(cell.strip() for cell in row.cells[width:]):
        return too_many_cells(len(row.cells), width, separator)
    source = lines[row.line - 1 : row.last_line]
    if (len(source) > 1 or len(row.cells) < width) and "".join(source).count('"') % 2:
        try:
            next(csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return "a quote is not closed. Close it, and double any quote inside a cell."
    return None
