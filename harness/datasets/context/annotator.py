"""Puts a dbt project, a query log and a file of fragments together, for the schema that a policy shows."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace as amended

from harness.core.errors import InputError
from harness.core.files import cache_dir, write_whole
from harness.core.hashing import digest, file_digest
from harness.core.schema import Column, ForeignKey, Schema, Table
from harness.database.authority import DatabaseAuthority
from harness.database.engines.profile import Relation
from harness.database.guard import lists
from harness.datasets.context.dbt.matching import Matched, match
from harness.datasets.context.dbt.project import read_project
from harness.datasets.context.editable import read_fragments
from harness.datasets.context.joins import is_to_key
from harness.datasets.context.logs import read_log, sample
from harness.datasets.context.mining import Mined, mine
from harness.datasets.context.tables import preferences
from harness.fragments.team.binding import bind, conjuncts
from harness.fragments.team.conditions import meaning
from harness.fragments.team.knowledge import Knowledge
from harness.fragments.team.paths import way
from harness.fragments.team.records import Filter, Join, JoinPath, Measure, Preference, TeamFragments
from harness.fragments.team.rules import FilterRule, MeasureRule, table_words
from harness.fragments.team.usage import Usage
from harness.search.text import terms

_LARGE_LOG_BYTES = 2**20
_COUNTING = frozenset(terms("n num number count total"))

_log = logging.getLogger(__name__)


class Annotator:
    """An authority's `annotate`. The files are read or checked at once, so that a wrong path fails early."""

    def __init__(
        self, dbt: Path | None, log: Path | None, fragments: Path | None, authority: DatabaseAuthority
    ) -> None:
        self._project = read_project(dbt) if dbt else None
        self._edited = read_fragments(fragments) if fragments else None
        if log and not log.is_file():
            raise InputError("there is no such file. Check context.log.", log)
        self._log, self._inner, self._personal = log, authority.annotate, authority.policy.personal_columns
        self._last: tuple[Schema, Schema, Knowledge] | None = None

    def knowledge(self) -> Knowledge:
        assert self._last
        return self._last[2]

    def __call__(self, schema: Schema) -> Schema:
        if self._last is None or self._last[0] != schema:
            self._last = schema, *self._annotated(self._inner(schema) if self._inner else schema)
        return self._last[1]

    def _annotated(self, schema: Schema) -> tuple[Schema, Knowledge]:
        dbt = match(self._project, schema) if self._project else Matched(schema)
        schema, warnings = dbt.schema, list(dbt.warnings)
        guarded = replace(schema, tables=tuple(map(self._with_personal_columns, schema.tables)))
        mined = _mined(self._log, guarded) if self._log else Mined(TeamFragments(), Usage(), 0)
        if self._log and not mined.queries:
            advice = "Check that it is UTF-8, and that each query ends in a semicolon."
            warnings.append(f"No query in {self._log.name} reads a table of this database. {advice}")
        own = mined.fragments if self._edited is None else self._edited
        defined = {tuple(terms(name)) for one in dbt.measures for name in (one.name, *one.synonyms)}
        logged = [one for one in own.measures if tuple(terms(one.name)) not in defined]
        measures = [*own.measures, *dbt.measures] if self._edited else [*dbt.measures, *logged]
        filters = list(filter(None, (_filter(record, guarded) for record in own.filters)))
        rules = list(filter(None, (_measure(record, guarded) for record in measures)))
        filters = [_with_value(rule, rules) for rule in filters]
        joins = tuple(filter(None, (_join(record, schema) for record in own.joins)))
        chosen = tuple(_visible(own.tables, schema))
        own_names = {one.name for one in (own.measures if self._edited else logged)}
        kept = TeamFragments(
            tuple(rule.record for rule in filters),
            tuple(rule.record for rule in rules if rule.record.name in own_names),
            joins,
            tuple(filter(None, (_path(record, schema) for record in own.paths))),
            chosen,
        )
        if self._edited:
            warnings += _left_out_warnings(self._edited, kept)
        settled = {name for one in chosen for name in (one.table, *one.instead_of)}
        by_layer = preferences(schema, {}, dbt.upstream) if self._project else ()
        preferred = [*chosen, *(one for one in by_layer if one.table not in settled)]
        schema = _with_keys_and_replacements(schema, joins, preferred)
        schema = replace(schema, tables=tuple(_with_measure_names(table, rules) for table in schema.tables))
        knowledge = Knowledge(kept, tuple(filters), tuple(rules), mined.usage)
        for warning in warnings:
            _log.warning("%s", warning)
        return schema, knowledge

    def _with_personal_columns(self, table: Table) -> Table:
        relation = Relation("", "", table.namespace, table.bare_name, table.is_view, 0, False, True)

        def marked(column: Column) -> Column:
            is_listed = lists.denied(self._personal, relation, column.name)
            return replace(column, personal=True) if is_listed else column

        return replace(table, columns=tuple(map(marked, table.columns))) if self._personal else table


def _mined(log: Path, schema: Schema) -> Mined:
    """Mine a log, or read the result from the cache, where it lies under the content of all that it needs."""
    key = digest([_source_hash(), file_digest(log), schema.dialect, schema.tables])
    path = cache_dir("mined") / f"{key}.json"
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Mined)
    if log.stat().st_size > _LARGE_LOG_BYTES:
        _log.warning("Mining %s. This is done once.", log.name)
    mined = mine(sample(read_log(log, schema.dialect)), schema)
    write_whole(path, msgspec.json.encode(mined))
    return mined


@cache
def _source_hash() -> str:
    package = Path(__file__).parents[2]
    folders = ("datasets/context", "fragments/team", "intent")
    return digest([file_digest(path) for name in folders for path in sorted((package / name).rglob("*.py"))])


def _filter(record: Filter, schema: Schema) -> FilterRule | None:
    table = schema.table(record.table)
    test = table and bind(record.sql, table, schema, condition=True)
    return FilterRule(record, table, test) if table and test else None


def _with_value(rule: FilterRule, measures: Iterable[MeasureRule]) -> FilterRule:
    """Complete `status <> ?` from a measure that leaves out a known value of that column."""
    tests = (one.test for measure in measures for one in measure.filters if one.table == rule.table)
    for test in tests if rule.test.sql.endswith("<> ?") else ():
        if test.columns == rule.test.columns and test.term and meaning(test.term).kind == "excludes":
            return FilterRule(amended(rule.record, sql=test.sql), rule.table, test)
    return rule


def _measure(record: Measure, schema: Schema) -> MeasureRule | None:
    table = schema.table(record.table)
    value = table and bind(record.sql, table, schema, condition=False)
    filters = [_filter(Filter(record.table, sql), schema) for sql in conjuncts(record.where, schema)]
    if not (table and value and all(filters)):
        return None
    if value.term and value.term.op in ("count", "count_distinct"):
        # Orders' distinct customers may be called "customers", but a question that says so means their table.
        taken = {table_words(other) for other in schema.tables} - {table_words(table)}
        names = [n for n in (record.name, *record.synonyms) if frozenset(terms(n)) - _COUNTING not in taken]
        if not names:
            return None
        record = amended(record, name=names[0], synonyms=tuple(names[1:]))
    return MeasureRule(record, table, value, tuple(filter(None, filters)))


def _join(record: Join, schema: Schema) -> Join | None:
    child, parent = schema.table(record.table), schema.table(record.to)
    if not (child and parent and len(record.columns) == len(record.references) > 0):
        return None
    ours, theirs = (
        tuple(found.name for name in names if (found := table.column(name)))
        for table, names in ((child, record.columns), (parent, record.references))
    )
    whole = len(ours) == len(theirs) == len(record.columns)
    return Join(child.name, ours, parent.name, theirs, record.seen) if whole else None


def _path(record: JoinPath, schema: Schema) -> JoinPath | None:
    joins = tuple(filter(None, (_join(join, schema) for join in record.joins)))
    is_whole = len(joins) == len(record.joins) and way(joins, *record.between)
    return amended(record, joins=joins) if is_whole else None


def _visible(records: Iterable[Preference], schema: Schema) -> Iterator[Preference]:
    for record in records:
        table = schema.table(record.table)
        others = tuple(found.name for name in record.instead_of if (found := schema.table(name)))
        if table and others:
            yield amended(record, table=table.name, instead_of=others)


def _left_out_warnings(given: TeamFragments, kept: TeamFragments) -> Iterator[str]:
    advice = "It is not valid SQL, names something that is absent or denied, or holds a personal value."
    records: list[Filter | Measure] = [*given.filters, *given.measures]
    for record in records:
        if record not in (*kept.filters, *kept.measures):
            yield f"The fragment `{record.sql}` on {record.table} is left out. {advice}"
    for kind, lost in (
        ("joins", len(given.joins) - len(kept.joins)),
        ("paths", len(given.paths) - len(kept.paths)),
        ("tables", len(given.tables) - len(kept.tables)),
    ):
        if lost:
            yield f"The fragments' {kind} name something that is absent or denied: {lost} left out."


def _with_measure_names(table: Table, rules: Iterable[MeasureRule]) -> Table:
    """Name a table's measures in its description, where the linker and the search find them."""
    names = ", ".join(rule.record.name for rule in rules if rule.table.name == table.name)
    return replace(table, description=f"{table.description} Measures: {names}.".strip()) if names else table


def _with_keys_and_replacements(
    schema: Schema, joins: Iterable[Join], chosen: Iterable[Preference]
) -> Schema:
    """Mark the replaced tables, and declare each join to a key. The commonest join is first, and wins."""
    replaced = {name: one.table for one in chosen for name in one.instead_of}
    keys: dict[str, list[ForeignKey]] = {name: [] for name in schema.names}
    for join in joins:
        if is_to_key(join, schema):
            keys[join.table].append(ForeignKey(join.columns, join.to, join.references))
    tables = (
        replace(
            table,
            foreign_keys=tuple(dict.fromkeys((*keys[table.name], *table.foreign_keys))),
            replaced_by=replaced.get(table.name, ""),
        )
        for table in schema.tables
    )
    return replace(schema, tables=tuple(tables))
