import json

import pytest

from harness.core.example import Question
from harness.intent.difference import differences
from harness.intent.validate import read_graph
from tests.intent.shop import cases, lifted

DIFFERENCES = cases("differences.txt")


@pytest.mark.parametrize("title", DIFFERENCES)
def test_differences_are_named(title, schema):
    ours, gold, *expected = DIFFERENCES[title]
    found = differences(lifted(ours, schema).graph, lifted(gold, schema).graph, schema)
    assert [f"{one.category} {one.kind}: {one.sentence}" for one in found] == expected


def test_a_models_needless_words_are_no_difference(schema):
    written = {
        "op": "select",
        "output": ["client.name"],
        "filter": [{"op": "eq", "left": "city.id", "right": {"value": "1"}}],
        "order": [{"op": "desc", "of": "client.born"}, {"op": "first", "rows": 1}],
        "source": ["client", "city", {"op": "join", "left": "city.id", "right": "client.city_id"}],
    }
    gold = (
        "SELECT c.name FROM client c, city t WHERE t.id = city_id AND city_id = 1 ORDER BY born DESC LIMIT 1"
    )
    graph = read_graph(json.dumps(written), Question(""), schema).graph
    assert differences(graph, lifted(gold, schema).graph, schema) == []
