"""The one CSV reader, and the one CSV writer."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.datasets.record import Record, field_name
from harness.datasets.text import read_text

SUFFIXES = (".csv", ".tsv")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def read_csv(path: Path, required: Collection[str], lenient: bool = False) -> list[Record]:
    """The rows under the first line that names every required column, whatever separates its cells.

    `lenient` is for prose that is better read imperfectly than refused: it lets bad bytes, stray quotes
    and extra cells pass.
    """
    text = read_text(path, errors="replace" if lenient else "strict")
    separator, header_line, header = _find_header(text, required, path)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one.", path, header_line)
    records = []
    for line, cells in _rows(text, separator, path, strict=not lenient):
        if line <= header_line or _is_header(cells, required):
            continue
        if not lenient and any(cell.strip() for cell in cells[len(header) :]):
            advice = f"Put double quotes around any cell that holds {separator!r}."
            raise InputError(
                f"the row has {len(cells)} cells, the header {len(header)}. {advice}", path, line
            )
        cells += [""] * (len(header) - len(cells))
        fields = {name: _unguarded(cell) for name, cell in zip(header, cells, strict=False) if name}
        records.append(Record(fields, path, line))
    return records


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which a spreadsheet takes no text for a formula. `read_csv` takes the added quote off again.

    >>> csv_text(["a", "b"], [["=1+1", -2]]).split()
    ['a,b', "'=1+1,-2"]
    """
    out = io.StringIO()
    csv.writer(out).writerows([_guarded(cell) for cell in row] for row in (header, *rows))
    return out.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With a byte-order mark, without which Excel misreads accents."""
    write_whole(path, csv_text(header, rows).encode("utf-8-sig"))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _is_header(cells: list[str], required: Collection[str]) -> bool:
    return set(required) <= {field_name(cell) for cell in cells if len(cell) < 100}


def _find_header(text: str, required: Collection[str], path: Path) -> tuple[str, int, list[str]]:
    """The separator, line and names of the header. A title may be one required word, so the widest wins."""
    head = text[:100_000]
    found = [
        (separator, line, [field_name(cell) for cell in cells])
        for separator in _SEPARATORS
        for line, cells in islice(_rows(head, separator, path, strict=False), _HEADER_WITHIN_ROWS)
        if _is_header(cells, required)
    ]
    if not found:
        raise InputError(f"no header row names the columns {', '.join(required)}. Add one.", path, 1)
    return max(found, key=lambda candidate: sum(map(bool, candidate[2])))


def _rows(text: str, separator: str, path: Path, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        advice = "Close every quote, and double a quote inside a cell."
        raise InputError(f"the row is not valid CSV ({error}). {advice}", path, line) from None
