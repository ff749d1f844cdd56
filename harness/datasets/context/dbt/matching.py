"""Writes what a dbt project says of its models into the tables of a schema."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from harness.core.schema import Column, ForeignKey, Schema, Table
from harness.database.personal import has_sensitive_text
from harness.datasets.context.dbt.loose import Entry, entries, listed, mapping, reference, setting, text
from harness.datasets.context.dbt.metrics import Metrics
from harness.datasets.context.dbt.project import Node, Project
from harness.fragments.team.records import Measure
from harness.search.layers import is_upstream
from harness.search.text import phrase

_PERSONAL = re.compile(
    r"\b(pii\b|phi\b|pci\b|gdpr|personal|sensitive|confidential|restricted|secret|private|mask)"
)
_DENIAL = re.compile(r"^(false|no|non|not|none|null|0|public|low)\b|^$")
_REFERENCES = re.compile(r"(.+)\(([^()]+)\)")
_LEVELS = re.compile(r"sensitivity|classification|privacy|category")


@dataclass(frozen=True)
class Matched:
    schema: Schema
    measures: tuple[Measure, ...] = ()
    upstream: frozenset[str] = frozenset()
    """The tables that are sources, snapshots, or staging or intermediate models."""
    warnings: tuple[str, ...] = ()


def match(project: Project, schema: Schema) -> Matched:
    """Only the schema's own tables and columns are annotated, so nothing that a policy hides gets in."""
    found = _tables_of(project, schema)
    # A `ref` may point at a model that has no properties of its own.
    undocumented = _tables_of(
        Project({n: Node({}, n) for n in (t.bare_name.lower() for t in schema.tables)}), schema
    )
    first = {name: tables[0] for name, tables in (undocumented | found).items()}
    first |= {name: first[own] for name, own in project.other_names.items() if own in first}
    metrics, annotated = Metrics(project, first, schema), {table.name: table for table in schema.tables}
    for name, tables in found.items():
        for table in tables:
            annotated[table.name] = _annotated(annotated[table.name], project.nodes[name], project, first)
    for name, key in metrics.foreign_keys():
        annotated[name] = replace(annotated[name], foreign_keys=_merged(annotated[name], [key]))
    upstream = {t.name for name, tables in found.items() for t in tables if project.nodes[name].is_upstream}
    warnings = (
        () if found or metrics.models else ("No model of the dbt project is a table of this database.",)
    )
    tables_in_order = tuple(annotated.values())
    return Matched(replace(schema, tables=tables_in_order), tuple(metrics), frozenset(upstream), warnings)


def _tables_of(project: Project, schema: Schema) -> dict[str, list[Table]]:
    """Find each node's tables. A model's namespace depends on dbt's profile, so its name may have to do."""
    by_name = defaultdict(list)
    for table in schema.tables:
        by_name[table.bare_name.lower()].append(table)
    one_namespace = len({table.namespace for table in schema.tables}) == 1
    models = {node.table.lower() for node in project.nodes.values() if not node.is_source}
    found: dict[str, list[Table]] = {}
    taken: set[str] = set()
    for name, node in sorted(project.nodes.items(), key=lambda n: (not n[1].is_source, not n[1].namespace)):
        named, wanted = by_name[node.table.lower()], node.namespace.lower()
        exact = [table for table in named if wanted and f"_{table.namespace.lower()}".endswith(f"_{wanted}")]
        if node.is_source:
            alone = (one_namespace or not wanted) and node.table.lower() not in models
            tables = exact or (named if alone else [])
        else:
            free = [table for table in named if table.name not in taken]
            tables = exact or [table for table in free if is_upstream(table) == node.is_upstream] or free
        if tables:
            found[name] = tables
            taken.update(table.name for table in (tables if node.is_source else exact))
    return found


def _annotated(table: Table, node: Node, project: Project, tables: Mapping[str, Table]) -> Table:
    documented = {
        text(one.get("name")).strip('"`').lower(): one for one in entries(node.properties.get("columns"))
    }
    tests = list(_tests(node.properties, "", table))
    tests += [test for name, entry in documented.items() for test in _tests(entry, name, table)]
    tagged = {name for name, entry in documented.items() if _is_personal(entry)}
    if not tagged and any(map(_is_personal, (node.properties, *node.inherited))):
        tagged = {c.name.lower() for c in table.columns if "bool" not in c.type.lower()}
    labels = {names[0]: _labels(given) for kind, names, given in tests if kind == "accepted_values"}

    def column(own: Column) -> Column:
        entry = documented.get(own.name.lower(), {})
        return replace(
            own,
            description=_joined(project.prose(entry.get("description")), own.description),
            labels=own.labels or (() if own.name.lower() in tagged else labels.get(own.name, ())),
            personal=own.personal or own.name.lower() in tagged,
        )

    keys = (_foreign_key(names, given, tables) for kind, names, given in tests if kind == "relationships")
    return replace(
        table,
        description=_joined(project.prose(node.properties.get("description")), table.description),
        columns=tuple(map(column, table.columns)),
        primary_key=table.primary_key or _primary_key([(kind, names) for kind, names, _ in tests], table),
        foreign_keys=_merged(table, [key for key in keys if key]),
    )


def _joined(ours: str, comment: str) -> str:
    """Keep the database's own comment too, unless dbt wrote it there."""
    comment = " ".join(comment.split())
    if ours in comment or comment in ours:
        return max(ours, comment, key=len)
    return f"{ours.rstrip('.')}. {comment}"


_SAME_TESTS = {
    "foreign_key": "relationships",
    "relationships_where": "relationships",
    "unique_combination_of_columns": "primary_key",
    "expect_column_values_to_be_in_set": "accepted_values",
}


def _tests(entry: Entry, column: str, table: Table) -> Iterator[tuple[str, tuple[str, ...], Entry]]:
    """Yield the kind, columns and arguments of each test and constraint, in any of dbt's syntaxes."""
    for test in (test for key in ("tests", "data_tests", "constraints") for test in listed(entry.get(key))):
        given = mapping(test)
        kind = text(given.get("test_name") or given.get("type") or next(iter(given), test))
        given = mapping(given.get(kind, given))
        given = given | mapping(given.get("arguments"))
        named = (
            given.get("combination_of_columns") or given.get("columns") or given.get("column_name") or column
        )
        columns = [table.column(text(name).strip('"`')) for name in listed(named)]
        kind = _SAME_TESTS.get(bare := kind.rpartition(".")[2], bare)
        holds_for_all = kind == "relationships" or not setting(given, "where")
        if columns and all(columns) and holds_for_all and mapping(given.get("config")).get("enabled", True):
            yield kind, tuple(one.name for one in columns if one), given


def _labels(given: Entry) -> tuple[str, ...]:
    values = listed(given.get("values") or given.get("value_set"))
    labels = tuple(value for value in values if isinstance(value, str) and "{" not in value)
    labels = labels or tuple(str(value) for value in values if type(value) is int)
    return labels if len(labels) == len(values) and not has_sensitive_text(labels) else ()


def _primary_key(tests: list[tuple[str, tuple[str, ...]]], table: Table) -> tuple[str, ...]:
    """Take a declared key, or else the first column that is tested as both unique and not null."""
    declared = [names for kind, names in tests if kind == "primary_key"]
    columns = [(column.name,) for column in table.columns]
    tested = [names for names in columns if ("unique", names) in tests and ("not_null", names) in tests]
    return next(iter(declared + [names for names in tested if _names_a_key(names[0])]), ())


def _names_a_key(name: str) -> bool:
    return phrase(name).rpartition(" ")[2] in ("id", "key", "code", "pk", "sk", "uuid", "number", "no", "day")


def _foreign_key(columns: tuple[str, ...], given: Entry, tables: Mapping[str, Table]) -> ForeignKey | None:
    parent = tables.get(reference(given.get("to")))
    names = listed(given.get("field") or given.get("to_columns"))
    if written := _REFERENCES.fullmatch(text(given.get("expression"))):
        target, names = reference(written[1]).replace('"', "").replace("`", ""), written[2].split(",")
        named = (table for table in tables.values() if f".{target}".endswith(f".{table.name.lower()}"))
        parent = tables.get(target) or next(named, None) or tables.get(target.rpartition(".")[2])
    found = [column.name for name in names if parent and (column := parent.column(text(name).strip('"`')))]
    return ForeignKey(columns, parent.name, tuple(found)) if parent and len(found) == len(columns) else None


def _merged(table: Table, keys: list[ForeignKey]) -> tuple[ForeignKey, ...]:
    return tuple(dict.fromkeys((*table.foreign_keys, *keys)))


def _is_personal(entry: Entry) -> bool:
    """Read tags such as `pii`, and meta such as `contains_pii: true` or `classification: restricted`."""
    holders = (entry, mapping(entry.get("config")))
    said = [phrase(text(tag)) for holder in holders for tag in listed(holder.get("tags"))]
    said += ["pii" for _ in listed(entry.get("policy_tags"))]
    for key, value in (pair for holder in holders for pair in mapping(holder.get("meta")).items()):
        name, values = phrase(text(key)), [phrase(text(one)) or "yes" * bool(one) for one in listed(value)]
        if not all(map(_DENIAL.search, values)):
            said += [
                name,
                *(("pii" if one == "high" else one for one in values) if _LEVELS.search(name) else ()),
            ]
            said += [one for one in values if one.split()[:1] == ["pii"]]
    return any(_PERSONAL.search(one) and not _DENIAL.search(one) for one in said)
