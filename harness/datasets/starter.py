"""A first golden suite for a database, made of cases that are checked against its rows."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.schema import Column, Schema, Table
from harness.database.authority import DatabaseAuthority
from harness.database.engines.registry import engine
from harness.datasets.files import tabular
from harness.datasets.loaders.formats.suite import SUITE_FILES, UNANSWERABLE
from harness.datasets.loaders.layout import POINTER, write_pointer

_CASES_PER_KIND = 3
_TRIES_PER_KIND = 25
_MAX_ROWS = 12
_TIMEOUT_S = 2.0


@dataclass(frozen=True)
class Case:
    question: str
    ref_sql: str | None
    wrong_sql: str | None = None
    trap: str | None = None


def write_starter(authority: DatabaseAuthority, folder: Path, as_csv: bool = False) -> tuple[Path, int]:
    """Write the cases, and where their database is. Gives the cases' file and their number."""
    for name in (*SUITE_FILES, POINTER, "seed.sql"):
        if os.path.lexists(folder / name):
            raise InputError("it exists, and a suite is never overwritten. Name a new folder.", folder / name)
    if as_csv and folder.resolve() == Path(authority.location.address):
        raise InputError("the cases would become one of the tables. Name another folder.", folder)
    cases = [{"id": f"case-{n}", **vars(case)} for n, case in enumerate(starter_cases(authority), start=1)]
    path = folder / ("cases.csv" if as_csv else "cases.jsonl")
    if as_csv:
        tabular.write_csv(path, [*cases[0], "tags"], [[*case.values(), "starter"] for case in cases])
    else:
        lines = (json.dumps(case | {"tags": ["starter"]}, ensure_ascii=False) + "\n" for case in cases)
        write_whole(path, "".join(lines))
    write_pointer(folder, authority.location.address)
    return path, len(cases)


def starter_cases(authority: DatabaseAuthority) -> list[Case]:
    """Make a few cases of each kind. They name tables and columns, and never a cell's value."""
    schema = authority.schema(samples=False)
    cases: list[Case] = []
    for kind in (_counts, _fanouts, _groups, _nulls):
        sound = (case for case in islice(kind(schema), _TRIES_PER_KIND) if _is_sound(case, authority))
        cases += islice(sound, _CASES_PER_KIND)
    if not cases:
        raise InputError(f"{authority.location} has no table that can be read. Check --db and the role.")
    return [*cases, Case("Who will win the next general election?", None, trap=UNANSWERABLE)]


def _is_sound(case: Case, authority: DatabaseAuthority) -> bool:
    """Whether the gold gives a small result quickly, and the tempting query another one."""
    limits = replace(authority.limits, timeout_s=_TIMEOUT_S, max_rows=_MAX_ROWS)
    gold = authority.execute(case.ref_sql or "", limits=limits)
    if not gold.ok or gold.truncated or not gold.rows:
        return False
    if case.wrong_sql is None:
        return True
    # One row, or a count of 1 in every row, means that the column makes no groups.
    if "GROUP BY" in (case.ref_sql or "") and (len(gold.rows) == 1 or all(r[-1] == 1 for r in gold.rows)):
        return False
    wrong = authority.execute(case.wrong_sql, limits=limits)
    return wrong.status != "timeout" and Counter(map(repr, wrong.rows)) != Counter(map(repr, gold.rows))


def _counts(schema: Schema) -> Iterator[Case]:
    for table in schema.tables:
        yield Case(f"How many rows does {table.name} have?", f"SELECT COUNT(*) FROM {_name(table, schema)}")


def _fanouts(schema: Schema) -> Iterator[Case]:
    quote = engine(schema.dialect).quote
    for child in schema.tables:
        for key in child.foreign_keys:
            parent = schema.table(key.table)
            if parent is None or parent is child or len(key.columns) > 1:
                continue
            column, target = quote(key.columns[0]), quote(key.references[0])
            count = f"SELECT COUNT(*) FROM {_name(parent, schema)} AS p"
            yield Case(
                f"How many rows of {parent.name} appear in {child.name}, as its {key.columns[0]}?",
                f"{count} WHERE p.{target} IN (SELECT c.{column} FROM {_name(child, schema)} AS c)",
                f"{count} JOIN {_name(child, schema)} AS c ON c.{column} = p.{target}",
                "join_fanout",
            )


def _groups(schema: Schema) -> Iterator[Case]:
    quote = engine(schema.dialect).quote
    for table, column in _plain_columns(schema):
        if re.search("char|text|bool|enum|^$", column.type, re.IGNORECASE):
            select = f"SELECT {quote(column.name)}, COUNT(*) FROM {_name(table, schema)}"
            question = f"Show each {column.name} in {table.name}, and the number of rows that have it."
            yield Case(question, f"{select} GROUP BY {quote(column.name)}", select, "missing_group_by")


def _nulls(schema: Schema) -> Iterator[Case]:
    quote = engine(schema.dialect).quote
    for table, column in _plain_columns(schema):
        select = f"SELECT COUNT(*) FROM {_name(table, schema)} WHERE {quote(column.name)}"
        question = f"In how many rows of {table.name} is {column.name} missing?"
        yield Case(question, f"{select} IS NULL", f"{select} = NULL", "null_handling")


def _plain_columns(schema: Schema) -> Iterator[tuple[Table, Column]]:
    """Give the columns outside primary keys, from each table in turn. The last come first, as names lead."""
    columns = [
        (rank, table, column)
        for table in schema.tables
        for rank, column in enumerate(reversed(table.columns))
        if column.name not in table.primary_key
    ]
    return ((table, column) for _, table, column in sorted(columns, key=lambda entry: entry[0]))


def _name(table: Table, schema: Schema) -> str:
    return engine(schema.dialect).quote(table.namespace, table.bare_name)
