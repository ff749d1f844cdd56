"""Numbers that tell a right candidate from a wrong one. The calibration learns what each is worth."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.core.example import Question
from harness.core.result import Result
from harness.core.schema import Schema
from harness.distilled.decoding.grammar import WORD, Choice
from harness.distilled.features.inputs import Indices
from harness.distilled.features.items import Holds, Layout
from harness.distilled.features.links import Name, Passage, Value
from harness.distilled.features.words import MAX_WORDS, VALUE_SHAPES, Shape, split
from harness.intent.tree import Term, is_aggregate
from harness.intent.vocabulary import OPS, SELECTS
from harness.search.text import STOP_WORDS

Features = dict[str, float]
"""One that is absent is zero."""

_ARITHMETIC = ("sum", "avg", "add", "subtract", "multiply", "ratio", "percent")
_DIVISIONS = ("ratio", "percent", "quotient", "avg")
_NEGATIONS = ("ne", "absent", "except", "not")
_NOTATION = {
    "max": ("max", "highest", "highest_ties", "desc"),
    "min": ("min", "lowest", "lowest_ties", "asc"),
    "count": ("count", "count_distinct", "avg"),
    "sum": ("sum", "count", "avg", "add"),
    "avg": _DIVISIONS,
    "divide": _DIVISIONS,
    "subtract": ("subtract",),
    "multiply": ("multiply", "percent"),
}
"""The functions that evidence calls, and the ops that can stand for each."""
_SIGNS = {
    ">": ("gt", "lt"),
    "<": ("lt", "gt"),
    ">=": ("ge", "between"),
    "<=": ("le", "between"),
    "between": ("between", "ge", "subtract", "ratio"),
    "null": ("is_null", "not_null"),
    "/": _DIVISIONS,
    **dict.fromkeys(("!=", "<>"), _NEGATIONS),
}
"""The signs that evidence writes, and the ops that can stand for each."""
_ENGLISH = STOP_WORDS - {
    "a",
    "an",
    "as",
    "do",
    "i",
    "in",
    "me",
    "no",
    "on",
    "or",
    "s",
    "to",
    "was",
    "also",
    "be",
}
"""Words that nearly every English question has one of, less those that other languages share."""


@dataclass(frozen=True)
class Shown:
    """What the network was shown, and what its encoder made of it."""

    passage: Passage
    layout: Layout
    items: Indices
    usage: NDArray[np.float64]


def graph_features(choice: Choice, tree: Term, shown: Shown) -> Features:
    calls = {word.text.lower() for word, after in pairwise(shown.passage.words) if after.text == "("}
    ops = {term.op for term in tree.walk()}
    ignored = sum(ops.isdisjoint(_NOTATION[call]) for call in calls & _NOTATION.keys())
    signs = {word.text.lower().replace(" ", "") for word in shown.passage.words if word.source == "evidence"}
    unwritten = sum(ops.isdisjoint(_SIGNS[sign]) for sign in signs & _SIGNS.keys())
    left = {"calls_left": ignored, "signs_left": unwritten}
    return _coverage(list(choice.walk()), shown) | _form(tree, shown.layout) | left


def _coverage(choices: list[Choice], shown: Shown) -> Features:
    """Whether the graph uses what the question mentions, and nothing else."""
    passage, layout, count = shown.passage, shown.layout, len(shown.passage.words)
    copied = np.zeros(count, np.int64)
    for choice in choices:
        if choice.symbol == WORD and choice.children:
            copied[choice.position : choice.children["end"][0].position + 1] += 1
    pointed = np.zeros(len(shown.usage), np.bool_)
    pointed[[choice.position for choice in choices if choice.position >= 0]] = True
    named = shown.items[pointed[count:]]
    tables = list(set(layout.tables[named].tolist()))
    pointed[count + np.searchsorted(shown.items, tables)] = True
    used = shown.items[pointed[count:]]
    surprise = np.logaddexp(0, np.where(pointed, -shown.usage, shown.usage))

    # Evidence repeats the question's values, and a value is used if any mention of it is.
    said = {word.stems for word, times in zip(passage.words, copied, strict=True) if times}
    left = np.array([word.stems not in said for word in passage.words])
    best, best_used = passage.names.max(1), passage.names[:, used].max(1, initial=0)
    ties = np.maximum(passage.names[:, named].max(0), Name.EXACT * (passage.values[:, named].max(0) > 0))
    return {
        "usage_of_items": -float(surprise[count:].sum()),
        "usage_of_words": -float(surprise[:count].sum()),
        "values_left": float((left & (passage.values.max(1) == Value.EXACT) & (best < Name.PARTIAL)).sum()),
        "figures_left": float((left & [word.shape in VALUE_SHAPES for word in passage.words]).sum()),
        "names_left": float((left & (best == Name.EXACT) & (best_used < Name.PARTIAL)).sum()),
        "names_bettered": float((left & (best >= Name.SCATTERED) & (best_used < best)).sum()),
        "parts_left": float((left & (best >= Name.CLOSE) & (best_used < Name.NEAR)).sum()),
        "items_unlinked": float((ties < Name.NEAR).sum()),
        "items_half_linked": float((ties < Name.SCATTERED).sum()),
        "words_reused": float((copied > 1).any()),
        "tables": len(tables),
    }


def _form(tree: Term, layout: Layout) -> Features:
    """Shapes that are seldom meant, and how much of each hard kind the graph has."""
    counts: Counter[str] = Counter()
    for term in tree.walk():
        children = [child for _, child in term.edges()]
        holds = [layout.items[layout.index[c.candidates[0]]].holds for c in children if c.candidates]
        counts["repeats"] += any(a == b for group in term.children.values() for a, b in _pairs(group))
        counts["repeats"] += len(children) == 2 and term.op not in SELECTS and children[0] == children[1]
        counts["text_arithmetic"] += term.op in _ARITHMETIC and Holds.TEXT in holds
        counts["text_ordered"] += (
            term.op in ("gt", "ge", "lt", "le", "highest", "lowest") and Holds.TEXT in holds
        )
        counts["queries"] += term.op in SELECTS
        counts["conditions"] += "condition" in OPS[term.op].sorts
        counts["relationships"] += OPS[term.op].kind == "relationship"
        counts["groups"] += len(term.all("group"))
        counts["outputs"] += len(term.all("output"))
        counts["sources"] += len(term.all("source"))
        counts["negations"] += term.op in _NEGATIONS
        if term.op in SELECTS:
            counts.update(_grouping(term, layout))
        if term.op in ("within", "absent", "union", "intersect", "except"):
            counts["unlike_sides"] += _unlike(children[0], children[1], layout)
    return dict(counts)


def _grouping(query: Term, layout: Layout) -> dict[str, bool]:
    """Outputs that the groups do not settle, and groups that do nothing."""
    outputs, groups = query.all("output"), query.all("group")
    plain, keys = (
        {layout.index[t.candidates[0]] for t in terms if t.candidates} for terms in (outputs, groups)
    )
    keys |= {parent for child, parent in layout.foreign_keys.tolist() if child in keys}
    settled = {layout.items[key].table for key in keys if layout.items[key].primary}
    loose = [
        layout.items[column].table for column in plain - keys if layout.items[column].table not in settled
    ]
    aggregated = any(is_aggregate(child) for _, child in query.edges())
    fixed = [
        term["left"] for term in query.all("filter") if term.op == "eq" and term["right"].op == "literal"
    ]
    return {
        "loose_outputs": aggregated and bool(loose),
        "foreign_outputs": aggregated and not {layout.items[key].table for key in keys}.issuperset(loose),
        "idle_groups": bool(groups) and not aggregated,
        "one_row_ordered": not groups and bool(query.all("order")) and any(map(is_aggregate, outputs)),
        "output_given": any(output in fixed for output in outputs),
    }


def _pairs(terms: list[Term]) -> Iterator[tuple[Term, Term]]:
    return ((one, other) for number, one in enumerate(terms) for other in terms[:number])


def _unlike(left: Term, right: Term, layout: Layout) -> bool:
    """Whether two columns that are matched up share neither a name nor a key."""
    sides = [(side.all("output") or [side])[0].candidates for side in (left, right)]
    if not all(sides):
        return False
    one, other = (layout.index[side[0]] for side in sides)
    keys = layout.foreign_keys.tolist()
    return (
        layout.name_ids[one] != layout.name_ids[other]
        and [one, other] not in keys
        and [other, one] not in keys
    )


def result_features(result: Result) -> Features:
    rows, sql = result.rows[:200], result.sql or ""
    cells = [cell for row in rows for cell in row]
    return {
        "timeout": not result.ok,
        "empty": result.ok and not rows,
        "zero": len(rows) == 1 and not any(cells),
        "nulls": bool(rows)
        and any(all(cell is None for cell in column) for column in zip(*rows, strict=True)),
        "all_ones": len(rows) > 2
        and any(all(cell == 1 for cell in column) for column in zip(*rows, strict=True)),
        "one_row": len(rows) == 1,
        "rows": math.log1p(len(result.rows)),
        "duplicate_rows": len(set(map(repr, rows))) < len(rows),
        "joins": len(re.findall(r"\bJOIN\b", sql)),
        "keyless_joins": len(re.findall(r"\bCROSS JOIN\b", sql)),
    }


def question_features(question: Question, shown: Shown, schema: Schema) -> Features:
    passage = shown.passage
    asked = [n for n, word in enumerate(passage.words) if word.source == "question" and word.parts]
    content = [n for n in asked if not STOP_WORDS.issuperset(passage.words[n].parts)]
    ties = np.maximum(passage.names.max(1), Name.EXACT * (passage.values.max(1) > 0))[content]
    plain = [word for word in split(question.text, "question") if word.shape is not Shape.QUOTED]
    parts = [part for word in plain for part in word.parts]
    return {
        "words": math.log1p(len(asked)),
        "words_unlinked": float((ties < Name.NEAR).sum()),
        "share_linked": float((ties >= Name.AFFIX).sum() / max(1, len(content))),
        "unrelated": not (ties >= Name.CLOSE).any(),
        "evidence": bool(question.evidence.strip()),
        "schema_size": math.log(len(shown.layout.items)),
        "unread_schema": len(shown.items) < len(shown.layout.items)
        or len(schema.tables) > len(shown.layout.cells),
        "unread_text": any(
            len(split(text, "question")) == MAX_WORDS for text in (question.text, question.evidence)
        ),
        "foreign": _ENGLISH.isdisjoint(parts) or 2 * sum(not part.isascii() for part in parts) > len(parts),
    }
