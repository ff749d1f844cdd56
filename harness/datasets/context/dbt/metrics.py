"""Turns dbt's metrics and semantic models into measures, and their entities into foreign keys."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from harness.core.schema import ForeignKey, Schema, Table
from harness.datasets.context.dbt.loose import Entry, entries, listed, mapping, reference, setting, text
from harness.datasets.context.dbt.project import Project
from harness.fragments.team.records import Measure
from harness.intent.compiler.dialects import table_name
from harness.search.text import phrase

_AGGREGATES = {
    "sum": "SUM({})",
    "average": "AVG({})",
    "avg": "AVG({})",
    "min": "MIN({})",
    "max": "MAX({})",
    "count": "COUNT({})",
    "count_distinct": "COUNT(DISTINCT {})",
    "sum_boolean": "SUM(CASE WHEN {} THEN 1 ELSE 0 END)",
    "median": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {})",
}
_FIELD = re.compile(r"""\{\{\s*(?:Dimension|TimeDimension|Entity)\(\s*["'](\w+)["']([^{}]*)\}\}""")
_GRAIN = re.compile(r"""["'](\w*second|minute|hour|day|week|month|quarter|year)["']""", re.IGNORECASE)
_METRIC = re.compile(r"""\{\{\s*metric\(\s*["'](\w+)["']\s*\)\s*\}\}""")
_MAX_DEPTH, _MAX_CHARACTERS = 5, 2000


@dataclass
class _Model:
    """A semantic model."""

    table: Table
    fields: dict[str, str] = field(default_factory=dict)
    """The SQL of each dimension and entity."""
    entities: dict[str, str] = field(default_factory=dict)
    """The type of each."""


class Metrics:
    """Iterating gives each metric that is an aggregate of one table, or a formula of such."""

    def __init__(self, project: Project, tables: Mapping[str, Table], schema: Schema) -> None:
        self._project, self._tables, self._schema = project, tables, schema
        self.models: list[_Model] = []
        self._measures: dict[str, tuple[Entry, _Model]] = {}
        self._metrics: dict[str, tuple[Entry, _Model | None]] = {}
        self._known: dict[str, Measure | None] = {}
        named: dict[str, _Model] = {}
        for entry in filter(_is_enabled, project.semantic_models):
            if table := self._table(entry):
                model = self._model(table, entries(entry.get("entities")), entries(entry.get("dimensions")))
                named[text(entry.get("name"))] = model
                model.entities.setdefault(text(entry.get("primary_entity")), "primary")
                self._measures |= {
                    text(one.get("name")): (one, model) for one in entries(entry.get("measures"))
                }
        for name, node in project.nodes.items():  # Since dbt 1.12, a model holds its own semantic model.
            given = node.properties.get("semantic_model")
            if name in tables and given and _is_enabled(mapping(given)):
                columns = entries(node.properties.get("columns"))
                derived = mapping(node.properties.get("derived_semantics"))
                model = self._model(
                    tables[name],
                    _of_columns(columns, "entity") + entries(derived.get("entities")),
                    _of_columns(columns, "dimension") + entries(derived.get("dimensions")),
                )
                own = entries(node.properties.get("metrics"))
                self._metrics |= {text(one.get("name")): (one, model) for one in own}
        for one in project.metrics:
            self._metrics[text(one.get("name"))] = one, named.get(text(_options(one).get("semantic_model")))

    def _table(self, entry: Entry) -> Table | None:
        name = reference(entry.get("model")) or text(mapping(entry.get("node_relation")).get("alias")).lower()
        return self._tables.get(name)

    def _model(self, table: Table, entities: list[Entry], dimensions: list[Entry]) -> _Model:
        fields = {
            text(one.get("name")): text(one.get("expr") or one.get("name")) for one in entities + dimensions
        }
        self.models.append(
            _Model(table, fields, {text(e.get("name")): text(e.get("type")) for e in entities})
        )
        return self.models[-1]

    def _owner(self, entity: str) -> _Model | None:
        return next((one for one in self.models if one.entities.get(entity) in ("primary", "unique")), None)

    def foreign_keys(self) -> Iterator[tuple[str, ForeignKey]]:
        for model in self.models:
            for name in (name for name, kind in model.entities.items() if kind == "foreign"):
                parent, ours = self._owner(name), model.table.column(model.fields[name])
                if parent and ours and (theirs := parent.table.column(parent.fields.get(name, ""))):
                    yield model.table.name, ForeignKey((ours.name,), parent.table.name, (theirs.name,))

    def __iter__(self) -> Iterator[Measure]:
        """A measure that a metric is built on is left to that metric, whose filter it lacks."""
        used = {_name(_options(entry).get("measure")) for entry, _ in self._metrics.values()}
        own = [
            name for name, (one, _) in self._measures.items() if name not in used or one.get("create_metric")
        ]
        for name in dict.fromkeys([*self._metrics, *own]):
            entry = self._metrics[name][0] if name in self._metrics else self._measures[name][0]
            if name and _is_enabled(entry) and (found := self._metric(name, 0)):
                given = [entry.get("label"), *listed(mapping(setting(entry, "meta")).get("synonyms"))]
                synonyms = dict.fromkeys(phrase(text(one)) for one in given if text(one))
                yield replace(
                    found,
                    name=phrase(name),
                    synonyms=tuple(one for one in synonyms if one != phrase(name)),
                    description=self._project.prose(entry.get("description")),
                )

    def _metric(self, name: str, depth: int) -> Measure | None:
        if name not in self._known and depth < _MAX_DEPTH:
            found = self._defined(name, depth) if name in self._metrics else self._measure(name)
            is_sound = found and "{" not in found.sql + found.where and len(found.sql) < _MAX_CHARACTERS
            self._known[name] = found if is_sound else None
        return self._known.get(name)

    def _measure(self, name: str) -> Measure | None:
        entry, model = self._measures.get(name, ({}, None))
        if model is None or entry.get("non_additive_dimension"):
            return None
        return _aggregate(entry.get("agg"), entry.get("expr") or name, model.table)

    def _defined(self, name: str, depth: int) -> Measure | None:
        entry, model = self._metrics[name]
        options, kind = _options(entry), text(entry.get("calculation_method") or entry.get("type")).lower()
        if kind in _AGGREGATES:  # Up to dbt 1.5.
            table = self._table(entry)
            found = _aggregate(kind, entry.get("expression") or entry.get("sql"), table) if table else None
            tests = (
                " ".join(text(f.get(key)) for key in ("field", "operator", "value"))
                for f in entries(entry.get("filters"))
            )
            return found and replace(found, where=" AND ".join(tests))
        if kind == "ratio":
            parts = {part: options.get(part) for part in ("numerator", "denominator")}
            found = self._formula("1.0 * numerator / NULLIF(denominator, 0)", parts, depth)
        elif kind in ("derived", "expression"):
            formula = text(options.get("expr") or entry.get("expression") or entry.get("sql"))
            inputs = [
                *listed(options.get("metrics") or options.get("input_metrics")),
                *_METRIC.findall(formula),
            ]
            parts = {text(mapping(one).get("alias")) or _name(one): one for one in inputs}
            found = self._formula(_METRIC.sub(r"\1", formula), parts, depth)
        elif model and options.get("agg") and not options.get("non_additive_dimension"):
            found = _aggregate(options["agg"], options.get("expr") or name, model.table)
        else:
            measure = options.get("measure") if kind == "simple" else None
            found = self._filtered(self._measure(_name(measure)), mapping(measure))
        return self._filtered(found, entry)

    def _formula(self, formula: str, inputs: Mapping[str, object], depth: int) -> Measure | None:
        """Combine metrics of one table. Where their filters differ, each moves inside its own aggregate."""
        if any(
            mapping(one).get(key) for one in inputs.values() for key in ("offset_window", "offset_to_grain")
        ):
            return None
        found = {
            alias: self._filtered(self._metric(_name(one), depth + 1), mapping(one))
            for alias, one in inputs.items()
        }
        parts = {alias: one for alias, one in found.items() if one}
        if len(parts) < len(found) or len({one.table for one in parts.values()}) != 1:
            return None
        first = next(iter(parts.values()))
        shared = all(one.where == first.where for one in parts.values())
        written = {alias: one.sql if shared else _conditional(one) for alias, one in parts.items()}
        if not all(written.values()):
            return None
        sql = re.sub(r"\w+", lambda word: f"({written[word[0]]})" if word[0] in written else word[0], formula)
        return Measure("", first.table, sql, first.where if shared else "")

    def _filtered(self, measure: Measure | None, entry: Entry) -> Measure | None:
        if measure is None:
            return None
        given = entry.get("filter")
        templates = [one.get("where_sql_template") for one in entries(mapping(given).get("where_filters"))]
        tests = [
            " ".join(_FIELD.sub(lambda found: self._field(found, measure.table), text(one)).split())
            for one in templates or listed(given)
            if text(one)
        ]
        tests = [f"({test})" if re.search(r"(?i)\bor\b", test) else test for test in tests]
        return replace(measure, where=" AND ".join(filter(None, [measure.where, *tests])))

    def _field(self, call: re.Match[str], table: str) -> str:
        """Write `order__status` as its column, with its table's name if that is not the measure's own."""
        *links, name = call[1].split("__")
        own = next((one for one in self.models if one.table.name == table), None)
        model = (self._owner(links[-1]) if links else None) or own
        sql = model.fields.get(name, name) if model else name
        if grain := _GRAIN.search(call[2]):
            # A time that is cut to its day compares as its column if that is a date, or by `>=` and `<`.
            column = model.table.column(sql) if model else None
            is_date = column is not None and column.type.lower() == "date"
            if grain[1].lower() != "day" or not (
                is_date or re.match(r"\s*(>=|<(?![=>]))", call.string[call.end() :])
            ):
                return "{}"
        if model is None or model.table.name == table:
            return sql if sql.isidentifier() else f"({sql})"
        return f"{table_name(model.table, self._schema.dialect)}.{sql}" if sql.isidentifier() else "{}"


def _of_columns(columns: list[Entry], key: str) -> list[Entry]:
    given = ((text(column.get("name")), column[key]) for column in columns if column.get(key))
    return [{"name": name, "expr": name} | (mapping(one) or {"type": one}) for name, one in given]


def _options(metric: Entry) -> Entry:
    given = mapping(metric.get("type_params"))
    return metric | given | mapping(given.get("metric_aggregation_params"))


def _is_enabled(entry: Entry) -> bool:
    return False not in (entry.get("enabled"), mapping(entry.get("config")).get("enabled"))


def _name(value: object) -> str:
    return text(mapping(value).get("name", value))


def _aggregate(function: object, expression: object, table: Table) -> Measure | None:
    kind, sql = text(function).lower(), " ".join(text(expression).split())
    if kind in ("sum", "count") and sql in ("1", "*"):
        return Measure("", table.name, "COUNT(*)")
    return Measure("", table.name, _AGGREGATES[kind].format(sql)) if kind in _AGGREGATES and sql else None


def _conditional(measure: Measure) -> str:
    if not measure.where:
        return measure.sql
    found = re.fullmatch(r"(\w+\((?:DISTINCT )?)([^()]*)\)", measure.sql)
    if not found:
        return ""
    return f"{found[1]}CASE WHEN {measure.where} THEN {'1' if found[2] == '*' else found[2]} END)"
