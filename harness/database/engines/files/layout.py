"""Finds the separator and header of a CSV file, as a spreadsheet may have saved it, and reads its rows."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path

from harness.core.delimited import HEADER_WITHIN_ROWS, Row, read_rows, too_many_cells
from harness.core.errors import InputError
from harness.database.engines.files.formats import MISSING

HEAD_LINES = 500
SEPARATORS = "\t;|,"
"""Where two fit equally well, the first wins: a comma may be a decimal sign."""
ONE_CELL = "the row has 1 cell, so it may be a note. Remove it, or complete it."
SECOND_HEADER = "the row has words where others have figures, so it may be a second header. Keep only one."
_CAPTION = re.compile(
    r"(as of|created|date|exported|generated|period|printed|report|updated)\b|.*:$", re.IGNORECASE
)
_FIGURE = re.compile(r"[-$€£]?\d[\d.,/: -]*")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_DATE = re.compile(r"\d+([-/.])\d\d?\1\d+\b")
_YEAR = re.compile(r"(19|20)\d\d(\d\d)?")


@dataclass(frozen=True)
class Layout:
    path: Path
    separator: str
    names: list[str]
    """An empty name is that of a column with no heading."""
    header_line: int
    """0 where the file has none."""

    def rows(self) -> Iterator[list[str]]:
        """Give each row of data, as wide as the header."""
        width, above = len(self.names), 0
        previous: list[str] = []
        for line, last_line, cells in read_rows(_lines(self.path), self.separator, self.path, strict=True):
            stands_apart, above = line > above + 1, last_line
            if line <= self.header_line or (cells == self.names and width > 1):
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise InputError(too_many_cells(len(cells), width, self.separator), self.path, line)
                if len(cells) == 1:
                    raise InputError(ONE_CELL, self.path, line)
                cells = (cells + [""] * width)[:width]
            elif stands_apart and width > 1 and " " in cells[0].strip() and not "".join(cells[1:]).strip():
                raise InputError(ONE_CELL, self.path, line)
            if stands_apart and previous and _heads(cells, [previous]):
                raise InputError(SECOND_HEADER, self.path, line)
            yield (previous := cells)


def find_layout(path: Path, has_header: bool = True) -> Layout:
    head = list(islice(_lines(path), HEAD_LINES))
    separator, rows = _split(head, path)
    if not rows:
        raise InputError("the file is empty. Give it a header, or remove it.", path)
    if not has_header:
        return Layout(path, separator, [""] * len(rows[0].cells), 0)
    width = _usual_width(rows)
    usual = Counter(map(_places, rows)).most_common(1)[0][0]
    pairs = pairwise(rows[: HEADER_WITHIN_ROWS + 1])
    header = next((row for row, following in pairs if not _is_title(row, following, width, usual)), rows[-1])
    if header is rows[-1] and len(rows) > HEADER_WITHIN_ROWS:
        raise InputError(
            f"none of the first {HEADER_WITHIN_ROWS} rows names every column. Add a header.", path
        )
    names = [" ".join(cell.split()) for cell in header.cells]
    body = [row for row in rows if row.line > header.line and row.cells != header.cells]
    if figure := _first_value(names, body[0].cells if body else []):
        raise InputError(f"the first row holds {figure}, so it is no header. Add one.", path, header.line)
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if name and count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one.", path, header.line)
    first = next((n for n, row in enumerate(body) if any(map(_is_figure, row.cells))), 0)
    if (
        0 < first <= 3
        and len(body) > first + 1
        and _heads(body[first - 1].cells, [r.cells for r in body[first:]])
    ):
        raise InputError(SECOND_HEADER, path, body[first - 1].line)
    return Layout(path, separator, names, header.line)


def _first_value(names: list[str], below: list[str]) -> str | None:
    """Find a heading that is a number, or a date above another. Years and dates can head other figures."""
    for name, cell in zip_longest(names, below, fillvalue=""):
        if (_NUMBER.fullmatch(name) and not _YEAR.fullmatch(name)) or (
            _DATE.match(name) and _DATE.match(cell)
        ):
            return name
    return None


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _heads(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a row has no figure, and a word in a column where the other rows have only figures."""
    columns = (
        [cell for cell in column if cell not in MISSING] for column in zip_longest(*rows, fillvalue="")
    )
    return not any(map(_is_figure, cells)) and any(
        cell.strip() not in MISSING and not re.search(r"\d", cell) and column and all(map(_is_figure, column))
        for cell, column in zip(cells, columns, strict=False)
    )


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            for before, line in pairwise(chain([""], file)):
                if not (line == "\r\n" and before.endswith("\r")):  # Python's csv writes CR CR LF on Windows.
                    yield line.removeprefix("\ufeff")  # Joined files have a mark each.
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save the file as CSV UTF-8.", path) from None


def _split(head: list[str], path: Path) -> tuple[str, list[Row]]:
    """Choose the separator that gives the most rows of one width."""
    scores: dict[str, int] = {}
    readings: dict[str, list[Row]] = {}
    for separator in SEPARATORS:
        rows = readings[separator] = []
        with suppress(InputError):  # With another separator than the file's, a quote may never close.
            rows.extend(read_rows(head, separator, path))
        widths = Counter(len(row.cells) for row in rows)
        several = max((count for width, count in widths.items() if width > 1), default=0)
        is_decimal_sign = separator == "," and all(_NUMBER.fullmatch(",".join(r.cells)) for r in rows[1:])
        fits = several * 2 >= widths[1] and not (is_decimal_sign and rows and len(rows[0].cells) == 1)
        scores[separator] = several if fits else 0
    best = max(scores, key=scores.__getitem__)
    return best, readings[best]


def _usual_width(rows: list[Row]) -> int:
    """Count the columns in use, less the empty ones with which a spreadsheet pads every row."""
    widths = Counter(len(row.cells) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    return len({place for row in rows for place, cell in enumerate(row.cells[:usual]) if cell.strip()})


def _places(row: Row) -> tuple[int, ...]:
    return tuple(place for place, cell in enumerate(row.cells) if cell.strip())


def _is_title(row: Row, following: Row, width: int, usual: tuple[int, ...]) -> bool:
    """Whether a row at the top is a title or a note, and not yet the header."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    stands_apart = following.line > row.last_line + 1
    has_figure = any(map(_FIGURE.fullmatch, filled))
    below = [cell.strip() for cell in following.cells if cell.strip()]
    if any(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in below) and len(below) == width:
        return False  # The next row is data.
    is_heading = len(filled) == len(below) == width > 1 and not below[0].startswith("# ")
    if row.cells[0].startswith("# ") and not (is_heading and re.search(r"\d", below[0])):
        return True
    if len(filled) >= width:
        is_caption = bool(_CAPTION.match(filled[0])) and not any(map(_FIGURE.fullmatch, below))
        return (stands_apart and (has_figure or width == 1 or filled[0].endswith(":"))) or (
            is_caption and has_figure
        )
    if len(row.cells) == width and not row.cells[0] and len(filled) == width - 1:
        return False  # A data frame's index has no heading.
    is_usual = len(filled) > 1 and _places(row) == usual and len(below) < width
    is_short = (len(filled) * 2 <= width and not is_usual) or len(row.cells) < width
    return is_short or stands_apart or has_figure or filled[0].endswith(":")
