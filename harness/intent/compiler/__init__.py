"""The compiler: from a graph, ranked fragments and a schema to SQL, with no model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.core.fragment import Retrieved
from harness.core.graph import Graph
from harness.core.schema import Schema
from harness.intent.compiler import superlatives
from harness.intent.compiler.grounding import Values
from harness.intent.compiler.queries import write_query
from harness.intent.compiler.values import Writing
from harness.intent.errors import Allowance, Uncompilable
from harness.intent.forms import FORMS, kind_of
from harness.intent.tree import Term, to_tree
from harness.intent.vocabulary import OPS

__all__ = ["Uncompilable", "compile_graph"]

MAX_WRITTEN = 500_000
_COUNT_WHERE = "COUNT(CASE WHEN {filter:condition} THEN 1 END)"
"""Benchmarks' gold sums ones and zeros instead, which gives NULL over no rows."""
Templates = dict[str, list[str]]


def compile_graph(
    graph: Graph,
    retrieved: Sequence[Retrieved],
    schema: Schema,
    values: Values | None = None,
    keep_ties: bool = False,
) -> Iterator[str]:
    """Give distinct queries in the schema's dialect, best first, for a valid graph.

    The first takes each piece's best fragment and each name's first candidate; every later one changes one
    of those choices. `values` lets text be written as the database has it. With `keep_ties`, a superlative
    skips NULLs and gives every row that ties, and a count is never NULL. Raises `Uncompilable` if there is no
    query at all.
    """
    root = to_tree(graph)
    seen: set[str] = set()
    failure = None
    for tree, templates in _choices(graph, root, _templates(root, retrieved)):
        allowance = Allowance(MAX_WRITTEN, Uncompilable("The graph unfolds into too long a query."))
        if keep_ties:
            tree, templates = superlatives.with_ties(tree, schema), templates | superlatives.TEMPLATES
            templates |= {item.id: [_COUNT_WHERE] for item in tree.walk() if kind_of(item) == "count+filter"}
        try:
            sql = write_query(
                tree, Writing(schema, templates, values, write_query, allowance), None, False
            ).text
        except Uncompilable as error:
            failure = failure or error
            continue
        if sql not in seen:
            seen.add(sql)
            yield sql
    if failure and not seen:
        raise failure


def _templates(root: Term, retrieved: Sequence[Retrieved]) -> Templates:
    """List each piece's templates: those retrieved for it, then those retrieved for the whole question."""
    found = {result.piece: result.fragments for result in retrieved}
    templates: Templates = {}
    for item in root.walk():
        if OPS[item.op].piece and (kind := kind_of(item)) not in FORMS:
            ranked = [f.template for f in (*found.get(item.id, ()), *found.get("", ())) if f.kind == kind]
            # The graph decides whether ties are kept, so a template that does otherwise comes last.
            drops_ties = item.op in ("highest", "lowest")
            templates[item.id] = sorted(ranked, key=lambda text: text.startswith("ORDER BY") != drops_ties)
    return templates


def _choices(graph: Graph, root: Term, templates: Templates) -> Iterator[tuple[Term, Templates]]:
    yield root, templates
    depth = max(map(len, (*templates.values(), *(node.candidates for node in graph.nodes))))
    for rank in range(1, depth):
        for node in graph.nodes:
            if rank < len(node.candidates):
                renamed = replace(node, candidates=node.candidates[rank:])
                nodes = tuple(renamed if other is node else other for other in graph.nodes)
                yield to_tree(replace(graph, nodes=nodes)), templates
            elif rank < len(templates.get(node.id, ())):
                yield root, templates | {node.id: templates[node.id][rank:]}
