"""Plants a known fault in a gold query or in a stage's output, and sees which kind and stage are blamed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

from sqlglot import exp, parse_one

from harness.core.example import Example
from harness.core.fragment import Fragment, Retrieved
from harness.core.result import Result
from harness.core.schema import Schema
from harness.core.trace import Attempt, Intent, Trace
from harness.core.verdict import FailureStage
from harness.database.authority import DatabaseAuthority
from harness.datasets.dataset import Dataset
from harness.datasets.source import DatasetSource
from harness.fragments.catalog import load_catalog
from harness.intent.compiler import Uncompilable, compile_graph
from harness.intent.forms import FORMS
from harness.intent.lift import Lifted, Unliftable, lift, tables_read
from harness.scoring.attribution.attributor import Attributor
from harness.scoring.attribution.kinds import Kind
from harness.scoring.scorer import Scorer

_OPPOSITES = {exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LT, exp.Max: exp.Min, exp.Min: exp.Max}
_OPPOSITES |= {exp.Sum: exp.Avg, exp.Avg: exp.Sum}


@dataclass(frozen=True)
class Fault:
    """What each stage hands on. With no `sql`, the compiler writes it from `lifted`."""

    name: str
    stage: FailureStage | None
    sql: str | None = None
    lifted: Lifted | None = None
    unlinked: str = ""
    outcome: Result | None = None
    """What the engine says of any query."""
    kinds: tuple[Kind, ...] = ()
    """The kinds that name it rightly, if it was planted in the SQL."""


@dataclass(frozen=True)
class Finding:
    fault: Fault
    blamed: FailureStage | None
    kind: str | None
    seconds: float


def findings(dataset: Dataset, rivals: list[Fragment]) -> Iterator[Finding]:
    """One for each planted fault that makes the answer wrong. `rivals` are other fragments to retrieve."""
    judge = Scorer().open(dataset)
    attribute = Attributor(judge)
    for example in dataset.examples:
        authority = dataset.authority(example.question.database)
        schema = authority.schema()
        for fault in _faults(example, schema, rivals):
            linked = schema.only(set(schema.names) - {fault.unlinked})
            retrieved = (
                tuple(Retrieved(n, (f,)) for n, f in fault.lifted.fragments.items()) if fault.lifted else ()
            )
            result = _result(fault, retrieved, linked, authority)
            verdict = judge(example, result)
            if verdict.correct or verdict.outcome.startswith("gold"):
                continue
            trace = Trace(
                id=example.id,
                tables=linked.names,
                intent=fault.lifted and Intent(fault.lifted.graph),
                retrieved=retrieved,
                drafts=(Attempt(result.sql, result.status, "execute", result.code, result.reason),),
                sql=result.sql,
                status=result.status,
                correct=False,
                verdict=verdict,
            )
            started = perf_counter()
            trace = attribute(trace, example, schema)
            yield Finding(fault, trace.failure_stage, trace.failure_kind, perf_counter() - started)


def _result(
    fault: Fault, retrieved: tuple[Retrieved, ...], linked: Schema, authority: DatabaseAuthority
) -> Result:
    try:
        sql = fault.sql or next(compile_graph(fault.lifted.graph, retrieved, linked))
    except Uncompilable:
        return Result("error", code="no_candidate")
    return replace(fault.outcome, sql=sql) if fault.outcome else authority.execute(sql, tables=linked.names)


def _faults(example: Example, schema: Schema, rivals: list[Fragment]) -> Iterator[Fault]:
    try:
        sql = example.queries[0]
        gold = lift(sql, schema, example.question)
    except (IndexError, Unliftable):
        return
    for kinds, stage, change in _MISREADINGS:
        tree, name = parse_one(sql, read=schema.dialect), kinds[0]
        if change(tree, schema):
            wrong = tree.sql(schema.dialect)
            yield Fault(f"{name}, no graph", None, wrong, kinds=kinds)
            yield Fault(f"{name}, after a right graph", "assembly", wrong, gold)
            with suppress(Unliftable):
                yield Fault(f"{name}, in the graph", stage, lifted=lift(wrong, schema, example.question))
    yield Fault("table not linked", "schema_linking", sql, unlinked=min(tables_read(sql, schema), default=""))
    yield Fault("broken syntax", "assembly", f"{sql.rstrip('; ')} )", gold)
    yield Fault("timeout", "execution", lifted=gold, outcome=Result("timeout", code="timeout"))
    yield Fault("killed worker", "execution", sql, outcome=Result("error", code="worker_died"))
    for node, used in gold.fragments.items():
        others = {other: kept for other, kept in gold.fragments.items() if kept.kind != used.kind}
        if used.kind not in FORMS:
            yield Fault("no fragment", "retrieval", lifted=replace(gold, fragments=others))
        for rival in (rival for rival in rivals if rival.kind == used.kind and rival != used):
            swapped = replace(gold, fragments={**gold.fragments, node: rival})
            yield Fault("another fragment", "retrieval", lifted=swapped)


def _drop_filter(tree: exp.Expr, schema: Schema) -> bool:
    where = tree.find(exp.Where)
    if where and isinstance(where.this, exp.And):
        where.set("this", where.this.this)
    elif where:
        where.pop()
    return bool(where)


def _flip_operator(tree: exp.Expr, schema: Schema) -> bool:
    node = tree.find(*_OPPOSITES)
    return bool(node and node.replace(_OPPOSITES[type(node)](**node.args)))


def _change_value(tree: exp.Expr, schema: Schema) -> bool:
    value = next((v for v in tree.find_all(exp.Literal) if isinstance(v.parent, exp.Predicate)), None)
    if value:
        value.set("this", "7" + value.name)
    return bool(value)


def _drop_output(tree: exp.Expr, schema: Schema) -> bool:
    return isinstance(tree, exp.Select) and len(tree.expressions) > 1 and bool(tree.expressions[-1].pop())


def _swap_column(tree: exp.Expr, schema: Schema) -> bool:
    """The first output column becomes its table's last other column."""
    column = tree.selects[0].find(exp.Column)
    sources = (
        t
        for t in tree.find_all(exp.Table)
        if column and column.table.lower() in ("", t.alias_or_name.lower())
    )
    table = next((t for s in sources if (t := schema.table(s.name)) and t.column(column.name)), None)
    others = [c.name for c in table.columns if c is not table.column(column.name)] if table else []
    if others:
        column.set("this", exp.to_identifier(others[-1], quoted=True))
    return bool(others)


def _invent_column(tree: exp.Expr, schema: Schema) -> bool:
    column = tree.selects[0].find(exp.Column)
    if column:
        column.set("this", exp.to_identifier("invented"))
    return bool(column)


_MISREADINGS: tuple[tuple[tuple[Kind, ...], FailureStage, Callable[[exp.Expr, Schema], bool]], ...] = (
    (("missing filter",), "intent_parsing", _drop_filter),
    (("wrong comparison", "wrong aggregate", "date handling"), "intent_parsing", _flip_operator),
    (("wrong value",), "intent_parsing", _change_value),
    (("missing column",), "intent_parsing", _drop_output),
    (("wrong column",), "schema_linking", _swap_column),
    (("unknown name",), "schema_linking", _invent_column),
)


def main(data: Path) -> None:
    """`python -m benchmarks.faults DATA` prints how often the stage and the kind are right."""
    rivals = [entry.fragment for entry in load_catalog().entries]
    for name in ("spider", "bird"):
        found = list(
            findings(DatasetSource(data / name / "dev.json", skip_missing=True, limit=60).load(), rivals)
        )
        stages = [one.blamed == one.fault.stage for one in found]
        kinds = [one.kind in one.fault.kinds for one in found if one.fault.kinds]
        print(f"{name}: stage {sum(stages)} of {len(stages)}, kind {sum(kinds)} of {len(kinds)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
