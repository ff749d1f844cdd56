"""Imports CSV, TSV and Parquet files as tables of a DuckDB database."""

import csv
import glob
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

import duckdb

from harness.core.errors import InputError
from harness.database.engines.files import formats
from harness.database.engines.files.engine import ENGINE, parts_of
from harness.database.engines.files.formats import Survey
from harness.database.engines.files.layout import Layout, find_layout

SAMPLE_ROWS = 1000
"""Formats that these rows rule out are not tested on the rest."""
STAGED = 'temp."cells.staged"'
_NUMERIC = ("INT)", "DOUBLE)")
_TOTAL = r"(?i:(grand |sub-?|zwischen)?(totals?|sum|summe|gesamt\w*|totale|totaal|suma|somme):?)"
_MEAN = r"(?i:(average|avg|mean|mittelwert|durchschnitt|moyenne):?)"


class Importer:
    """A connection that runs only our own SQL, and so may read files."""

    def __init__(self, scratch: Path, database: Path | None = None) -> None:
        self._scratch = scratch
        config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self.db = duckdb.connect(database or ":memory:", config=config)  # type: ignore[arg-type]
        self.db.execute("SET memory_limit = '2GiB'; SET enable_progress_bar = false")
        self.db.execute(f"SET temp_directory = {_literal(scratch / 'spill')}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def add(self, name: str, path: Path, layout: Layout | None = None, words: Collection[int] = ()) -> None:
        """Make a table from a file. The columns at the positions in `words` never become numbers."""
        try:
            if path.suffix.lower() == ".parquet" or path.is_dir():
                parts = ", ".join(_literal(glob.escape(str(part))) for part in parts_of(path))
                options = "union_by_name = true" if path.is_dir() else "hive_partitioning = false"
                rows = f"FROM read_parquet([{parts}], {options})"
            else:
                rows = self._typed_rows(layout or find_layout(path), words)
            self.db.execute(f"CREATE OR REPLACE TABLE main.{ENGINE.quote(name)} AS {rows}")
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"DuckDB cannot read it: {cause}. Export it again.", path) from None
        except InputError as error:
            raise InputError(error.message, path, error.line) from None

    def _typed_rows(self, layout: Layout, words: Collection[int]) -> str:
        """Write the query that gives the file's rows. The last may be a total or a note, and not data."""
        last = self._stage(layout)
        filled = [place for place, cell in enumerate(last) if cell.strip()]
        is_labelled = bool(filled) and re.fullmatch(_TOTAL, last[filled[0]].strip())
        is_unlabelled = bool(filled) and filled[0] > 0 and bool(layout.names[0]) and self._is_only_blank()
        above = f"(FROM {STAGED} WHERE rowid < (SELECT max(rowid) FROM {STAGED}))"
        without = {}
        if is_labelled or is_unlabelled or len(filled) == 1 < len(last):
            without = self._conversions(layout, above, words)
            if any(self._is_total(above, place, without[place], last[place]) for place in without):
                if is_labelled:
                    return self._select(layout, above, without, words)
                if is_unlabelled:
                    raise InputError(
                        "the last row holds the sum of those above. Remove it, or fill its first cell."
                    )
        conversions = self._conversions(layout, STAGED, words)
        if without and without.get(filled[0]) and not conversions[filled[0]]:
            raise InputError(f"the last row, {last[filled[0]][:60]!r}, is a note or a total. Remove it.")
        return self._select(layout, STAGED, conversions, words)

    def _select(
        self, layout: Layout, rows: str, conversions: dict[int, str | None], words: Collection[int]
    ) -> str:
        typed = {place: sql.replace("@", _cell(place)) for place, sql in conversions.items() if sql}
        self._refuse_totals(rows, conversions, [sql for sql in typed.values() if sql.endswith(_NUMERIC)])
        for place in conversions.keys() - typed.keys() - set(words):
            self._refuse_strays(layout.names[place] or place + 1, _filled(rows, place))
        # A database's export writes NULL in the same way in every column.
        written = self._one_row((f"bool_or(c{place} = 'NULL')" for place in typed), rows)
        nulls = r"'\N', 'NULL'" if any(written) else r"'\N'"
        outputs = (
            f"{typed.get(place) or f'CASE WHEN c{place} NOT IN ({nulls}) THEN c{place} END'} "
            f"AS {ENGINE.quote(layout.names[place] or f'column{place}')}"
            for place in conversions
        )
        return f"SELECT {', '.join(outputs)} FROM {rows}"

    def _refuse_totals(self, rows: str, places: Iterable[int], numbers: list[str]) -> None:
        """Subtotals and totals together are a multiple of their column's sum, but for rounding."""
        label = "coalesce({})".format(", ".join(f"nullif(trim(c{place}), '')" for place in places))
        is_total = f"regexp_full_match({label}, '{_TOTAL}( .*)?|.+ {_TOTAL}')"
        is_mean = f"regexp_full_match({label}, '{_MEAN}')"
        found = numbers and self._one_row([f"min({label}) FILTER ({is_total} OR {is_mean})"], rows)[0]
        for number in numbers if found else ():
            data = f"FILTER (NOT ({is_total} OR {is_mean}))"
            figures = [f"sum({number}) {data}", f"count({number}) {data}"]
            figures += [f"sum({number}) FILTER ({is_total})", f"max({number}) FILTER ({is_mean})"]
            total, count, totals, mean = (float(str(one or 0)) for one in self._one_row(figures, rows))
            pairs = [(totals, total * levels) for levels in (1, 2, 3)] + [(mean * count, total)]
            if count > 1 and any(abs(a - b) < min(count / 2, abs(b) / 100) for a, b in pairs):
                raise InputError(f"rows such as {str(found)[:60]!r} sum up the others. Remove them.")

    def _refuse_strays(self, name: object, cells: str) -> None:
        def mostly(test: str) -> object:
            share = f"count(*) FILTER ({test}) * 2 > count(*)"
            return self._one_row([share], f"({cells} LIMIT {SAMPLE_ROWS})")[0]

        for kind, (fits, strays) in formats.STRAYS.items() if mostly("regexp_matches(@, '[0-9]')") else ():
            if mostly(fits) and (cell := self._one_row([f"any_value(@) FILTER ({strays})"], f"({cells})")[0]):
                raise InputError(
                    f"the column {name!r} holds {kind}, but also {str(cell)[:60]!r}. Correct or empty it."
                )

    def _is_only_blank(self) -> bool:
        """Whether just one row, among three or more, has nothing in the first column."""
        return self._one_row(["count(*) > 2 AND count(*) = count(c0) + 1"], STAGED) == (True,)

    def _stage(self, layout: Layout) -> list[str]:
        """Load every cell as text, into the columns `c0`, `c1` and so on. Gives the last row."""
        clean, last = self._scratch / "cells.csv", []
        with clean.open("w", encoding="utf-8", newline="") as file:
            write = csv.writer(file, quoting=csv.QUOTE_ALL).writerow
            for last in layout.rows():
                write(last)
        columns = {f"c{place}": "VARCHAR" for place in range(len(layout.names))}
        self.db.execute(
            f"CREATE OR REPLACE TEMP TABLE {STAGED} AS FROM read_csv({_literal(glob.escape(str(clean)))}, "
            f"columns = {columns}, auto_detect = false, header = false, hive_partitioning = false, "
            "delim = ',', quote = '\"', escape = '\"', new_line = '\\r\\n')"
        )
        clean.unlink()
        return last

    def _conversions(self, layout: Layout, rows: str, words: Collection[int]) -> dict[int, str | None]:
        """By position, for each column that has a heading or any cell."""
        surveys = {}
        for place, name in enumerate(layout.names):
            if name or self.db.execute(f"SELECT 1 FROM {rows} WHERE c{place} != '' LIMIT 1").fetchone():
                survey = self._survey(f"the column {name or place + 1!r}", _filled(rows, place))
                dates = set(survey.formats) & {"iso", "day_first", "month_first", "any_date"}
                surveys[place] = replace(survey, formats=dates) if place in words else survey
        return {p: formats.conversion(s, surveys.values(), layout.separator) for p, s in surveys.items()}

    def _survey(self, name: str, cells: str) -> Survey:
        likely = self._passed(formats.TESTS, f"({cells} LIMIT {SAMPLE_ROWS})")
        found = self._passed([test for test in likely if test in formats.SUFFICIENT], f"({cells})")
        cells = f"SELECT DISTINCT cell {cells}"  # The other tests are slow, and dates and prices repeat.
        found = found or self._passed(likely, f"({cells})")
        wanted = {fact: sql for test in found for fact, sql in formats.FACTS.get(test, {}).items()}
        return Survey(
            name, found, dict(zip(wanted, self._one_row(wanted.values(), f"({cells})"), strict=True))
        )

    def _passed(self, tests: Collection[str], cells: str) -> list[str]:
        passed = self._one_row((f"bool_and(coalesce({formats.TESTS[test]}, false))" for test in tests), cells)
        return [test for test, by_all in zip(tests, passed, strict=True) if by_all]

    def _one_row(self, aggregates: Iterable[str], cells: str) -> tuple[object, ...]:
        listed = ", ".join(aggregates).replace("@", "cell")
        return self.db.execute(f"SELECT {listed} FROM {cells}").fetchall()[0] if listed else ()

    def _is_total(self, rows: str, place: int, conversion: str | None, cell: str) -> bool:
        if not conversion or not conversion.endswith(_NUMERIC):
            return False
        figures = [f"sum({conversion})", f"bool_or({conversion} != 0)"]
        total, has_figures = self._one_row(figures, f"({_filled(rows, place)})")
        if not has_figures:
            return False
        digits = re.sub(r"\D", "", cell)  # A total is often formatted otherwise than its column.
        scaled = (int(digits) / 10**decimals for decimals in range(7) if digits)
        return any(math.isclose(value, abs(float(str(total))), abs_tol=0.011) for value in scaled)


def _cell(place: int) -> str:
    trimmed = f"trim(c{place})"
    return f"(CASE WHEN {trimmed} NOT IN ({ENGINE.literals(formats.MISSING)}) THEN {trimmed} END)"


def _filled(rows: str, place: int) -> str:
    return f"FROM (SELECT {_cell(place)} AS cell FROM {rows}) WHERE cell IS NOT NULL"


def _literal(value: object) -> str:
    return ENGINE.literals([str(value)])
