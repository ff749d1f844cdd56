"""Cell values for prompts and linking. Row counts bound the work, so the same data gives the same values."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

from harness.core.errors import DatabaseUnavailable
from harness.core.result import Row
from harness.core.schema import Column, Table
from harness.database import personal
from harness.database.cells import to_json
from harness.database.engines.profile import Relation
from harness.database.guard import lists
from harness.database.location import Location
from harness.database.settings import Limits, Policy
from harness.database.workers.execution import run

SAMPLES_PER_COLUMN = 3
SAMPLE_ROWS = 100
SAMPLE_LENGTH = 80
VALUE_ROWS = 200_000
VALUE_LENGTH = 500
JSON_KEYS, JSON_DEPTH = 40, 3
# Time limits are the backstop, for views and foreign tables that are slow to give even one row.
QUERY_S = 2.0
SAMPLES_S = 30.0
VALUES_S = 10.0
UNSAMPLED = {type(None), bytes, list, tuple, dict}
KEY_NAME = re.compile(r"[^\W\d][\w -]{0,63}")
"""Other keys, such as dates and ids, are data rather than structure."""


@dataclass(frozen=True)
class Sampler:
    location: Location
    policy: Policy

    def with_samples(self, tables: Mapping[Relation, Table]) -> tuple[Table, ...]:
        """Add to each column its first few distinct values, unless they look secret or personal."""
        cheapest_first = sorted(tables, key=lambda relation: relation.is_view)
        queries = [self._first_rows(r, tables[r].columns, SAMPLE_ROWS) for r in cheapest_first]
        found = self._rows_within(queries, Limits(QUERY_S, max_bytes=2**20), SAMPLES_S)
        rows = dict(zip(cheapest_first, found, strict=True))
        return tuple(self._sampled(relation, table, rows[relation]) for relation, table in tables.items())

    def distinct_values(
        self, relation: Relation, table: Table, limit: int, with_personal: bool
    ) -> dict[str, tuple[Any, ...]]:
        """Give up to `limit` values of each column, from the first rows, less NULLs, blobs and long text."""
        names = (self.location.engine.quote(column.name) for column in table.columns)
        queries = [
            f"SELECT DISTINCT {name} FROM ({self._first_rows(relation, [column], VALUE_ROWS)}) AS head "
            f"WHERE {name} IS NOT NULL LIMIT {limit:d}"
            for name, column in zip(names, table.columns, strict=True)
        ]
        found = self._rows_within(queries, Limits(QUERY_S, max_rows=None), VALUES_S)
        columns = [
            [c for (c,) in rows if type(c) not in UNSAMPLED and len(str(c)) <= VALUE_LENGTH] for rows in found
        ]
        return {
            column.name: tuple(cells if with_personal else self._searchable(relation, column, cells, columns))
            for column, cells in zip(table.columns, columns, strict=True)
        }

    def _searchable(
        self, relation: Relation, column: Column, cells: list[Any], table: Sequence[Sequence[Any]]
    ) -> list[Any]:
        """Keep the cells that a search may match. People's names stay, since questions quote them."""
        if (declared := self._declared(relation, column)) is not None:
            return [] if declared else cells
        if _holds_secrets_by_name(column, table):
            return []
        if not _looks_sensitive(cells):
            return cells
        kept = [cell for cell in cells if not _looks_sensitive([cell])]
        return kept if len(kept) >= 0.9 * len(cells) else []  # Past that, the rest are of the same kind.

    def _sampled(self, relation: Relation, table: Table, rows: list[Row]) -> Table:
        all_cells = list(zip(*rows, strict=True)) or [() for _ in table.columns]
        columns = []
        for column, cells in zip(table.columns, all_cells, strict=True):
            scalars = [*dict.fromkeys([cell for cell in cells if type(cell) not in UNSAMPLED])]
            keys = _json_keys(column, cells if {dict, list} & {*map(type, cells)} else scalars)
            if (is_personal := self._declared(relation, column)) is None:
                is_personal = (
                    _holds_secrets_by_name(column, all_cells)
                    or personal.is_private_name(column.name)
                    or _looks_sensitive(scalars)
                    or (bool(scalars) and any(map(personal.is_sensitive_name, keys)))
                )
            samples = _samples(scalars)
            # Filled in directly, since `replace` would take a third of the time on a wide schema.
            columns.append(sampled := object.__new__(Column))
            vars(sampled).update(vars(column), samples=samples, json_keys=keys)
            if is_personal:
                vars(sampled).update(samples=(), personal=True, digit_format=_digit_format(samples))
        return replace(table, columns=tuple(columns))

    def _declared(self, relation: Relation, column: Column) -> bool | None:
        """Whether a column is personal, if the user has said so either way."""
        never, anyway = self.policy.personal_columns, self.policy.sample_columns
        if never and lists.denied(never, relation, column.name):
            return True
        if anyway and lists.denied(anyway, relation, column.name):
            return False
        return column.personal or None

    def _first_rows(self, relation: Relation, columns: Iterable[Column], count: int) -> str:
        quote = self.location.engine.quote
        return (
            f"SELECT {', '.join(quote(c.name) for c in columns)} FROM {quote(*relation.path)} LIMIT {count}"
        )

    def _rows_within(self, queries: list[str], limits: Limits, budget_s: float) -> list[list[Row]]:
        """Give each query's rows, or none where it failed or the time was up."""
        deadline = time.monotonic() + budget_s
        found: list[list[Row]] = []
        while len(found) < len(queries) and (left_s := deadline - time.monotonic()) > 0:
            count = max(1, int(left_s / limits.timeout_s))
            for result in run(self.location, queries[len(found) : len(found) + count], limits):
                if result.truncated and not result.rows:  # One big cell must not cost a table its samples.
                    few = Limits(limits.timeout_s, max_rows=SAMPLES_PER_COLUMN)
                    (result,) = run(self.location, [queries[len(found)]], few)
                if result.code in ("connection", "cancelled"):
                    raise DatabaseUnavailable(result.reason)
                found.append(result.rows)
        return found + [[] for _ in queries[len(found) :]]


def _holds_secrets_by_name(column: Column, table: Sequence[Sequence[Any]]) -> bool:
    """Judge by the column's own name or, for the `value` of a table of settings, by the settings' names."""
    if personal.is_value_name(column.name):
        return any(map(personal.names_a_secret, table))
    return personal.is_sensitive_name(column.name) and not column.type.lower().startswith("bool")


def _looks_sensitive(cells: Sequence[Any]) -> bool:
    if texts := {str(cell) for cell in cells if not isinstance(cell, (int, float, Decimal, date))}:
        return personal.has_sensitive_text(texts)
    # One long integer in ten passes a card's checksum, so integers count only if all of them do.
    return bool(cells) and all(
        type(c) is int and c > 10**14 and personal.has_sensitive_text([str(c)]) for c in cells
    )


def _samples(cells: Sequence[object]) -> tuple[str | int | float, ...]:
    values = (cell if type(cell) is str else to_json(cell) for cell in cells[:SAMPLES_PER_COLUMN])
    cut = [f"{v[:SAMPLE_LENGTH]}…" if type(v) is str and len(v) > SAMPLE_LENGTH else v for v in values]
    return tuple(dict.fromkeys(cut))


def _digit_format(samples: Sequence[object]) -> str:
    """Mask a sample that is digits between punctuation, which tells a model how dates are written."""
    text = next((sample for sample in samples if isinstance(sample, str) and sample), "")
    return re.sub(r"\d", "#", text) if re.fullmatch(r"[(+]?\d+(?:[-/.:T ()+]+\d+)+", text) else ""


def _json_keys(column: Column, cells: Sequence[object]) -> tuple[str, ...]:
    paths: dict[str, None] = {}
    for cell in cells:
        if isinstance(cell, str) and cell.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell)
        if isinstance(cell, (dict, list)):
            paths |= dict.fromkeys(_paths(cell, JSON_DEPTH))
    if not paths or column.type.upper().startswith(("STRUCT", "MAP")):  # A struct's type lists its fields.
        return ()
    shallowest = sorted(paths, key=lambda path: path.count("."))
    return tuple(islice((path for path in shallowest if not personal.has_sensitive_text([path])), JSON_KEYS))


def _paths(value: object, depth: int) -> Iterator[str]:
    if depth and isinstance(value, dict):
        for key in filter(KEY_NAME.fullmatch, map(str, value)):
            yield key
            separator = "" if isinstance(value.get(key), list) else "."
            yield from (f"{key}{separator}{path}" for path in _paths(value.get(key), depth - 1))
    elif depth and isinstance(value, list):
        yield from (
            f"[].{path}" for item in value[:10] if isinstance(item, dict) for path in _paths(item, depth)
        )
