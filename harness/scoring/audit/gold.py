"""Runs every gold query, and flags the examples that cannot tell a right answer from a wrong one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from harness.core.example import Example, GoldResults
from harness.core.result import Result, Row
from harness.scoring.audit.conflicts import conflicts
from harness.scoring.audit.flags import Flag
from harness.scoring.audit.ordering import order_flags
from harness.scoring.execution import ExecutionScorer, in_batches
from harness.scoring.metrics.clauses import Clauses, outer_clauses, paged_subqueries
from harness.scoring.queries import QueryRunner, is_whole
from harness.scoring.volatile import is_random, reads_clock


def audit(judge: ExecutionScorer, examples: Iterable[Example]) -> Mapping[str, tuple[Flag, ...]]:
    """The flags of each example that has any, by id."""
    examples = list(examples)
    # Paraphrases share their gold, so each is checked once.
    distinct = {(example.question.database, example.queries): example for example in examples}
    by_gold = in_batches(partial(_batch_flags, judge), distinct.values())
    tempting = [(example, example.wrong_sql) for example in examples if example.wrong_sql]
    passing = {
        e.id for (e, _), verdict in zip(tempting, judge.score(tempting), strict=True) if verdict.correct
    }
    repeated = set(judge.dataset.repeated_ids)
    found = {}
    for example in examples:
        flags = list(by_gold[distinct[example.question.database, example.queries].id])
        if isinstance(example.gold, GoldResults):
            flags += {f.code: f for table in example.gold.tables for f in _trivial(table.rows)}.values()
        if example.id in passing:
            message = "wrong_sql gives the gold's result. Add rows that tell the two apart."
            flags.append(Flag("wrong_sql_passes", message))
        if example.id in repeated or example.id.rpartition("#")[0] in repeated:
            flags.append(Flag("repeated_id", "Another example has this id. Give each its own."))
        if sentences := conflicts(example):
            flags.append(Flag("conflicting_supervision", " ".join(sentences)))
        if flags:
            found[example.id] = tuple(flags)
    return found


def _batch_flags(judge: ExecutionScorer, batch: Sequence[Example]) -> dict[str, list[Flag]]:
    runner = judge.runners(batch[0].question.database)[0]
    texts = {example.id: judge.gold_queries(example) for example in batch}
    results = runner.gold(sql for golds in texts.values() for sql in golds)
    return {
        id: list({flag.code: flag for sql in golds for flag in _gold_flags(results[sql], runner)}.values())
        for id, golds in texts.items()
    }


def _gold_flags(gold: Result, runner: QueryRunner) -> Iterator[Flag]:
    sql = gold.sql or ""
    if reads_clock(sql):
        yield Flag("reads_clock", "The gold reads the clock, so its result changes as the data ages.")
    if is_random(sql):
        yield Flag("random", "The gold draws at random, so no answer can be sure to match it.")
    if gold.status == "timeout":
        limit = runner.gold_limits.timeout_s
        yield Flag("gold_timeout", f"The gold ran past {limit:g} s. Raise scorer.gold_timeout_s.")
    elif gold.truncated:
        yield Flag("gold_error", "The gold's result is too large to hold. Raise scorer.max_result_mb.")
    elif not gold.ok or not gold.columns:
        yield Flag("gold_error", f"The gold fails: {gold.reason or 'it holds no query'}")
    else:
        yield from _trivial(gold.rows)
        if not is_random(sql):
            for clauses, result in _ordered_parts(gold, runner):
                yield from order_flags(clauses, result, runner)


def _trivial(rows: Sequence[Row]) -> Iterator[Flag]:
    """Flag a result that any query gives when its filter matches nothing."""
    if all(cell is None for row in rows for cell in row):
        what = "only NULL" if rows else "no rows"
        yield Flag("empty_gold", f"The gold returns {what}, so a query that finds nothing matches it.")
    elif len(rows) == 1 and rows[0] == (0,):
        yield Flag("zero_gold", "The gold returns a lone 0, so a query that counts nothing matches it.")


def _ordered_parts(gold: Result, runner: QueryRunner) -> Iterator[tuple[Clauses, Result]]:
    """The query, if it sorts or limits, and each subquery with a limit that can run alone."""
    sql, dialect = gold.sql or "", runner.authority.dialect
    outer = outer_clauses(sql, dialect)
    if outer and (outer.order or outer.paged):
        yield outer, gold
    # Without ORDER BY, a subquery's LIMIT mostly serves EXISTS, where any row will do.
    inner = [clauses for clauses in paged_subqueries(sql, dialect) if clauses.order]
    for clauses, result in zip(inner, runner.run([clauses.sql for clauses in inner]), strict=True):
        if is_whole(result):
            yield clauses, result
