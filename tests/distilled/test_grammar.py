import random

import numpy as np
import pytest
import torch

from harness.core.example import Question
from harness.core.files import ASSETS
from harness.distilled.decoding.alignment import align
from harness.distilled.decoding.beam import opinions, search
from harness.distilled.decoding.grammar import (
    COLUMN,
    POINTERS,
    TABLE,
    WORD,
    Choice,
    Grammar,
    Inexpressible,
    start,
)
from harness.distilled.decoding.literals import Writer
from harness.distilled.features.inputs import Kind, build_input
from harness.distilled.features.items import Holds, Item
from harness.distilled.features.words import split
from harness.distilled.network.model import Decoder, Encoder, Network, networks_of
from harness.distilled.network.runtime import Runtime, runtimes
from harness.distilled.network.script import Inputs, Steps, collate, collate_scripts
from harness.distilled.network.weights import Size, load_weights
from harness.distilled.ranking.counts import counting_rows
from harness.intent.lift import lift
from harness.intent.tree import to_graph, to_tree
from harness.intent.validate import problems
from harness.intent.vocabulary import OPS
from harness.search.onnx import OnnxGraph
from tests.distilled.test_words import read

GRAMMAR = Grammar(tuple(OPS.values()))
NAMES = (*GRAMMAR.symbols, *map(POINTERS.get, Kind))


def replayed(script):
    """The symbols and positions of a script, whose masks tell what kind each pointer is."""
    first = len(GRAMMAR.symbols)
    return [(GRAMMAR.symbols[a], -1) if a < first else (None, int(a) - first) for a in script.actions]


def shape(tree):
    """All but its values and the order of its conditions."""
    parts = {role: list(map(shape, terms)) for role, terms in tree.children.items()}
    unordered = {role: sorted(parts[role]) for role in parts if role == "filter" or tree.op in ("and", "or")}
    return repr((tree.op, tree.candidates, sorted((parts | unordered).items())))


def test_conditions_are_learnt_once_each_in_the_order_of_the_text(layout):
    question = Question("Kitchen products with stock under 5")
    sql = "SELECT name FROM products WHERE stock < 5 AND category = 'Kitchen' AND stock < 5"
    tree = to_tree(lift(sql, layout.schema, question).graph)
    choice = align(tree, split(question.text, "question"), layout)
    assert [condition.symbol for condition in choice.children["filter"]] == ["eq", "lt"]


def test_every_demo_graph_is_written_and_read_back(demo, layout):
    for example in (example for example in demo.examples if example.queries):
        words = split(example.question.text, "question")
        kinds = [WORD] * len(words) + [COLUMN if item.position else TABLE for item in layout.items]
        tree = to_tree(lift(example.queries[0], layout.schema, example.question).graph)
        choice = align(tree, words, layout)
        script = GRAMMAR.script(choice)
        back = GRAMMAR.read([(symbol or kinds[position], position) for symbol, position in replayed(script)])
        written = Writer(example.question, words, layout.items).term(back)
        assert shape(written) == shape(tree)
        assert sorted(script.actions[script.actions >= len(GRAMMAR.symbols)]) == sorted(
            (mirrored := GRAMMAR.script(choice, mirrored=True).actions)[mirrored >= len(GRAMMAR.symbols)]
        )


@pytest.mark.parametrize("seed", range(4))
def test_any_walk_through_the_grammar_is_a_valid_graph(layout, seed):
    question = Question("over 3 of 'x y' on 2 May 2020")
    words = split(question.text, "question")
    drawn = random.Random(seed)
    places = {
        kind: [
            len(words) + n for n, item in enumerate(layout.items) if bool(item.position) == (kind == COLUMN)
        ]
        for kind in (TABLE, COLUMN)
    }
    for _ in range(25):
        frame, choices = start(), []
        while frame:
            allowed = [NAMES[number] for number in np.flatnonzero(GRAMMAR.allowed(frame))]
            ending = [
                name for name in ("close", COLUMN, WORD, ">filter", "is_null", "select") if name in allowed
            ]
            symbol = (
                ending[0] if ending and (len(choices) > 30 or drawn.random() < 0.4) else drawn.choice(allowed)
            )
            position = drawn.choice(
                range(frame.floor, len(words)) if symbol == WORD else places.get(symbol, [-1])
            )
            choices.append((symbol, position))
            frame = GRAMMAR.advance(frame, symbol, position)
        tree = GRAMMAR.read(choices)
        assert len(GRAMMAR.script(tree).actions) == len(choices)
        graph = to_graph(Writer(question, words, layout.items).term(tree))
        assert problems(graph, question, layout.schema) == ()


def test_a_graph_outside_the_grammar_is_refused():
    with pytest.raises(Inexpressible):
        GRAMMAR.script(Choice("select", children={"output": [Choice("asc")]}))


def test_the_beam_gives_the_scores_that_training_would(layout):
    torch.manual_seed(6)  # Most untrained networks never finish a graph.
    network = Network(Size(width=32, heads=2, encoder_layers=1), len(GRAMMAR.symbols), GRAMMAR.places).eval()
    shown = build_input(read("names of customers in Spain", layout), layout, np.arange(12), False)
    longer = build_input(read("a longer question, to pad the first", layout), layout, np.arange(20), False)
    with torch.no_grad():
        network.symbol_keys[[0, GRAMMAR.symbols.index("select")]] = 1.0
        network.decoder_norm.bias += 1.0
        network.coverage.normal_(std=0.3)
    runtime = Runtime(network.size, Encoder(network).run, Decoder(network).run)
    encoded = runtime.encode(collate([shown]))[0]
    found = search(runtime, GRAMMAR, encoded, 4)
    assert found
    alone, twice = (np.array(opinions([runtime] * n, GRAMMAR, [encoded] * n, found)()) for n in (1, 2))
    assert alone == pytest.approx(twice, abs=1e-3)
    batch = network.encode(Inputs(*map(torch.from_numpy, collate([shown, longer]))))[0]
    for one in found:
        scripts = [GRAMMAR.script(one.tree)] * 2
        steps, actions, _ = collate_scripts(scripts, network.symbols, len(longer.kinds))
        scores = network.decode(batch, Steps(*map(torch.from_numpy, steps)))[0][0]
        assert scores[range(len(scores)), actions[0]].sum().item() == pytest.approx(one.score, abs=1e-3)


def test_the_shipped_onnx_graphs_compute_what_the_torch_network_does(layout):
    weights = load_weights(ASSETS / "parser.safetensors")
    network = networks_of(weights)[0]
    exported, eager = runtimes(weights)[0], Runtime(weights.size, Encoder(network).run, Decoder(network).run)
    assert isinstance(exported.encoder, OnnxGraph)
    inputs = collate([build_input(read("names of customers in Spain", layout), layout, np.arange(12), False)])
    ours, theirs = (search(one, weights.grammar, one.encode(inputs)[0], 4) for one in (exported, eager))
    assert [one.tree for one in ours] == [one.tree for one in theirs]
    scores = [
        np.array(opinions([one], weights.grammar, [one.encode(inputs)[0]], ours)())
        for one in (exported, eager)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize(
    ("said", "holds", "cells", "value"),
    [
        ("spain", Holds.TEXT, ["Spain", "Peru"], "Spain"),
        ("Italian", Holds.TEXT, ["Italy", "Peru"], "Italy"),
        ("women", Holds.TEXT, ["M", "F"], "F"),
        ("computer science", Holds.TEXT, ["Comp. Sci.", "Music"], "Comp. Sci."),
        ("US", Holds.TEXT, ["United States", "United Kingdom"], "United States"),
        ("United States", Holds.TEXT, ["USA", "UK"], "USA"),
        ("Oct 23, 2010", Holds.TIME, ["22-OCT-2010", "23-OCT-2010"], "23-OCT-2010"),
        ("'Italian'", Holds.TEXT, ["Italy", "Peru"], "Italian"),
        ("Division 4", Holds.TEXT, ["Division 1"], "Division 4"),
        ("007", Holds.TEXT, ["007", "7"], "007"),
        ("2 million", Holds.INTEGER, [5], 2_000_000),
        ("three", Holds.REAL, [5.0], 3),
        ("March 2nd, 2019", Holds.TIME, ["2018-01-01"], "2019-03-02"),
    ],
)
def test_a_value_is_spelt_as_its_column_spells_it(said, holds, cells, value):
    words = split(said, "question")
    column = Item("t.c", 0, 1, ("c",), holds, False, cells)
    copied = Choice(WORD, 0, {"end": [Choice(WORD, len(words) - 1)]})
    equal = Choice("eq", children={"left": [Choice(COLUMN, len(words))], "right": [copied]})
    assert Writer(Question(said), words, [column]).term(equal)["right"].value == value


@pytest.mark.parametrize(
    ("name", "cells", "op"),
    [("c", [1999, 2011], "eq"), ("year", [], "eq"), ("c", [], "in_year"), ("year", [19990101], "in_year")],
)
def test_no_year_is_taken_from_a_column_of_years(name, cells, op):
    words, column = split("2011", "question"), Item("t.c", 0, 1, (name,), Holds.INTEGER, False, cells)
    copied = Choice(WORD, 0, {"end": [Choice(WORD, 0)]})
    choice = Choice("in_year", children={"of": [Choice(COLUMN, 1)], "is": [copied]})
    assert Writer(Question("2011"), words, [column]).term(choice).op == op


@pytest.mark.parametrize(
    ("counted", "evidence", "meant"),
    [
        ("COUNT(email) FROM customers", "", "COUNT(*) FROM customers"),
        ("COUNT(email) FROM customers", "reachable refers to Count (email)", "COUNT(email) FROM customers"),
        ("COUNT(*) - COUNT(email) FROM customers", "", "COUNT(*) - COUNT(email) FROM customers"),
        ("COUNT(country) FROM customers", "", "COUNT(country) FROM customers"),
        ("COUNT(DISTINCT city) FROM customers", "", "COUNT(DISTINCT city) FROM customers"),
        (
            "COUNT(coupon) FROM orders JOIN customers c ON c.id = customer_id WHERE city = 'Oslo'",
            "",
            "COUNT(*) FROM orders JOIN customers c ON c.id = customer_id WHERE city = 'Oslo'",
        ),
        (
            "name, COUNT(status) FROM customers c LEFT JOIN orders ON c.id = customer_id GROUP BY name",
            "",
            "name, COUNT(status) FROM customers c LEFT JOIN orders ON c.id = customer_id GROUP BY name",
        ),
    ],
)
def test_a_count_is_of_rows_unless_its_column_matters(layout, counted, evidence, meant):
    before, after = (
        to_tree(lift(f"SELECT {s}", layout.schema, Question("")).graph) for s in (counted, meant)
    )
    assert counting_rows(before, Question("How many have countries?", evidence), layout.schema) == after
