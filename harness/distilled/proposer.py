"""From a question to candidates: the network's graphs and the word-by-word reading, each with its result."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from threading import Lock

import numpy as np

from harness.core.example import Question
from harness.core.graph import Graph
from harness.core.schema import Schema
from harness.database.authority import DatabaseAuthority
from harness.distilled.checking.glossary import Glossary
from harness.distilled.checking.readings import Readings, find_readings
from harness.distilled.decoding.beam import Decoded, Opinions, opinions, search
from harness.distilled.decoding.literals import Writer
from harness.distilled.features.inputs import Indices, build_input, prune, relevance
from harness.distilled.features.items import Holds, Layout
from harness.distilled.features.layouts import layout_for
from harness.distilled.features.links import Passage, link
from harness.distilled.features.synonyms import Synonyms, reworded
from harness.distilled.features.vectors import word_vectors
from harness.distilled.features.words import passages
from harness.distilled.network.runtime import runtimes
from harness.distilled.network.script import Inputs, collate
from harness.distilled.network.weights import load_weights
from harness.distilled.paraphrase import paraphrase
from harness.distilled.ranking.counts import counting_rows
from harness.distilled.ranking.directions import wrong_ways
from harness.distilled.ranking.features import (
    Features,
    Shown,
    graph_features,
    question_features,
    result_features,
)
from harness.distilled.trial import Trial, digests
from harness.fragments.ranker import Ranker
from harness.intent.tree import Term, to_graph, to_tree

MAX_ITEMS = 128
"""Of a larger schema, the network sees the tables and columns that the question is most tied to."""
_TOO_UNLIKELY = 4.0
"""A graph is not run if its log-probability is this far below that of one which returned something."""
_UNDECODED = {"forward": -6.0, "mirrored": -6.0, "undecoded": 1.0}
"""The network's scores for a reading whose result none of its graphs gives."""

_glossary = lru_cache(32)(Glossary)


@dataclass(frozen=True)
class Candidate:
    graph: Graph
    sql: str
    answer: str | None
    """A hash of the result; None where the query did not run to its end."""
    row_set: str
    """A hash of the result without its order and its repeated rows."""
    features: Features

    def agrees_with(self, other: "Candidate") -> bool:
        return self.sql == other.sql or (
            None not in (self.answer, other.answer) and self.row_set == other.row_set
        )


@dataclass(frozen=True)
class Proposal:
    candidates: tuple[Candidate, ...]
    features: Features
    """Those of the question itself."""
    queries: int
    required: int | None = None
    """Outside benchmarks, the candidate that accounts for every word, which is then the answer."""
    unexplained: tuple[str, ...] = ()
    problem: str | None = None
    """Why the question has no one reading that accounts for every word."""


class Proposer:
    """Thread-safe."""

    def __init__(
        self, weights: Path, synonyms: Synonyms, ranker: Ranker, beam: int, timeout_s: float
    ) -> None:
        self._synonyms = synonyms
        loaded = load_weights(weights)
        self._networks, self._grammar = runtimes(loaded), loaded.grammar
        self._ranker, self._beam, self._timeout_s = ranker, beam, timeout_s
        # Decoding is many tiny steps, which threads would only slow by fighting over the interpreter.
        self._decoding, self._helper = Lock(), ThreadPoolExecutor(1)

    def __call__(
        self, question: Question, schema: Schema, authority: DatabaseAuthority, benchmark: bool = False
    ) -> Proposal:
        if not question.text.strip() or not any(table.columns for table in schema.tables):
            return Proposal((), {}, 0)
        layout = layout_for(question, schema, authority)
        with self._decoding:
            passage, items, inputs = self._read(question, layout)
            # ONNX Runtime releases the interpreter, so the words are checked while a network encodes.
            checking = self._helper.submit(find_readings, question, _glossary(layout))
            shown, found, scores = self._decode(passage, layout, items, inputs)
        readings = checking.result()
        trial = Trial(question, schema, authority, self._ranker, self._timeout_s, keep_ties=not benchmark)
        read = [one for tree in readings.trees if (one := _tried(tree, {}, layout, trial))]
        decoded = list(_decoded(shown, found, scores, trial))
        problem = _problem(readings, read, schema)
        if not (problem or benchmark):
            problem = readings.doubt or _blank_winner(read[0]) or _probed(readings, trial)
        features = question_features(question, shown, schema)
        if not benchmark:
            features["unchecked_question" if problem else "checked_question"] = 1.0
            features |= (
                {} if problem else {"timeout": 0.0}
            )  # A slow query does not make its reading less sure.
        if not problem:  # Every word was read, however few of them are function words.
            features |= {"foreign": 0.0, "unrelated": 0.0}
        return Proposal(
            _beside(read[0], decoded, sound=not problem) if read else tuple(decoded),
            features,
            len(trial.results),
            len(decoded) if read and not benchmark else None,
            readings.unexplained,
            problem,
        )

    def _read(self, question: Question, layout: Layout) -> tuple[Passage, Indices, Inputs]:
        """The linked words, the items that the networks are shown, and their input."""
        asked, evidence = passages(question)
        texts = reworded(asked, question.evidence, layout, self._synonyms), evidence
        vectors = word_vectors([[word.reading for word in words] for words in texts])
        passage = link(texts[0], vectors[0], layout)
        if texts[1]:
            passage += link(texts[1], vectors[1], layout)
        items = prune(layout, relevance(passage, layout), MAX_ITEMS)
        return passage, items, collate([build_input(passage, layout, items, with_evidence=bool(texts[1]))])

    def _decode(
        self, passage: Passage, layout: Layout, items: Indices, inputs: Inputs
    ) -> tuple[Shown, list[Decoded], Opinions]:
        first, *others = self._networks
        # The other networks encode while the first one searches.
        later = self._helper.map(lambda network: network.encode(inputs), others)
        own = first.encode(inputs)
        times = [
            at for at, item in enumerate(items, len(passage.words)) if layout.items[item].holds is Holds.TIME
        ]
        found = search(first, self._grammar, own[0], self._beam, times) if passage.words else []
        encoded, usages = zip(own, *later, strict=True)
        shown = Shown(passage, layout, items, np.mean(usages, axis=0, dtype=np.float64))
        return shown, found, opinions(self._networks, self._grammar, encoded, found, self._helper.map)


def _decoded(shown: Shown, found: Sequence[Decoded], scores: Opinions, trial: Trial) -> Iterator[Candidate]:
    items = [shown.layout.items[number] for number in shown.items]
    best = -math.inf
    for place, one in enumerate(found):
        if place and fmean(scores()[place]) < best - _TOO_UNLIKELY:
            continue
        writer = Writer(trial.question, shown.passage.words, items)
        tree = counting_rows(writer.term(one.tree), trial.question, trial.schema)
        features = {"weakest": one.weakest, "steps": one.steps, **writer.notes}
        features |= graph_features(one.tree, tree, shown)
        features["wrong_ways"] = wrong_ways(tree, trial.question, shown.layout)
        if candidate := _tried(tree, features, shown.layout, trial):
            forward, mirrored = scores()[place]
            if not (candidate.features["empty"] or candidate.features["zero"]):
                best = max(best, (forward + mirrored) / 2)
            yield replace(candidate, features={"forward": forward, "mirrored": mirrored} | candidate.features)


def _tried(tree: Term, features: Features, layout: Layout, trial: Trial) -> Candidate | None:
    graph = to_graph(tree)
    if not (result := trial(graph)) or not (sql := result.sql):
        return None
    # In a database with no rows, that one query gives a zero and another nothing tells neither apart.
    if not (any(item.values for item in layout.items) or any(map(any, result.rows))):
        result = replace(result, rows=[])
    return Candidate(
        graph, sql, *digests(result, bool(tree.all("order"))), features | result_features(result)
    )


def _beside(reading: Candidate, decoded: list[Candidate], sound: bool) -> tuple[Candidate, ...]:
    """The decoded candidates and then the reading, with features that say where the two agree."""
    mark = {"checked" if sound else "half_checked": 1.0}
    agreeing = [one for one in decoded if one.agrees_with(reading)]
    borrowed = agreeing[0].features if agreeing else _UNDECODED
    features = borrowed | reading.features | mark | {"is_reading": 1.0}
    # The network knows neither units nor ranges of dates, so there its dissent says less.
    ops = {node.op for node in reading.graph.nodes}
    features["beyond_network"] = not agreeing and not ops.isdisjoint(
        ("ratio", "multiply", "ge", "year_month")
    )
    marked = (replace(one, features=one.features | mark) if one in agreeing else one for one in decoded)
    return *marked, replace(reading, features=features)


def _problem(readings: Readings, read: Sequence[Candidate], schema: Schema) -> str | None:
    if readings.unexplained:
        return f"These words were not understood: {', '.join(readings.unexplained)}."
    if readings.problem or not read:
        return readings.problem or "The query that the words ask for does not run."
    if rival := next((one for one in read if not one.agrees_with(read[0])), None):
        first, second = (paraphrase(to_tree(one.graph), schema) for one in (read[0], rival))
        return f"The question can be read in two ways. (1) {first} (2) {second}"
    return None


def _probed(readings: Readings, trial: Trial) -> str | None:
    """The first doubt that the data does not clear."""
    for probe in readings.probes:
        result = trial(to_graph(probe.query.copy()))
        if not (result and result.ok and result.rows[0][0] <= probe.most):
            return probe.doubt
    return None


def _blank_winner(reading: Candidate) -> str | None:
    """The rows that have no coupon are not the most common coupon."""
    ranks = to_tree(reading.graph).all("order")
    return "The rows with no value come first." if ranks and reading.features["nulls"] else None
