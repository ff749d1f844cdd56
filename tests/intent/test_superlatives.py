"""With `keep_ties`, on every engine: no NULL wins, and no row that ties is dropped."""

import pytest

from harness.intent.compiler import compile_graph
from tests.intent.shop import lifted, own_fragments, rows

ORDERS = 'JOIN "order" o ON o.client_id = c.id'
CASES = {
    "SELECT name FROM item ORDER BY stock LIMIT 1": ["Tent"],
    "SELECT name FROM item ORDER BY price DESC LIMIT 1": ["Lamp", "Tent"],
    "SELECT name FROM item WHERE kind = 'home' ORDER BY price DESC LIMIT 1": ["Lamp"],
    "SELECT name FROM client ORDER BY vip DESC LIMIT 1": ["Ada", "O'Neil"],
    "SELECT name FROM item ORDER BY stock LIMIT 2": ["Lamp", "Tent"],
    "SELECT name FROM item ORDER BY stock, id LIMIT 1": ["Tent"],
    "SELECT price FROM item ORDER BY price DESC LIMIT 1": [40],
    "SELECT kind FROM item GROUP BY kind ORDER BY COUNT(*) LIMIT 1": ["camp", "wear"],
    "SELECT kind FROM item GROUP BY kind ORDER BY SUM(stock) LIMIT 1": ["camp"],
    "SELECT name FROM item GROUP BY name ORDER BY SUM(price) DESC LIMIT 1": ["Lamp", "Tent"],
    "SELECT kind FROM item GROUP BY kind HAVING COUNT(*) < 2 ORDER BY kind DESC, 1 LIMIT 1": ["wear"],
    "SELECT COUNT(*) FROM item GROUP BY price ORDER BY price DESC LIMIT 1": [2],
    "SELECT COUNT(*) FROM item WHERE price = (SELECT MAX(price) FROM item) GROUP BY kind": [1, 1],
    # The latest order has no client, and Ada has two.
    f"SELECT c.name FROM client c {ORDERS} ORDER BY o.placed DESC LIMIT 1": ["Bo"],
    f"SELECT c.name FROM client c {ORDERS} ORDER BY c.born DESC LIMIT 1": ["Ada"],
    "SELECT SUM(qty) FROM line WHERE item_id = (SELECT id FROM item ORDER BY price DESC LIMIT 1)": [5],
    "SELECT SUM(qty) FROM line WHERE item_id <> (SELECT id FROM item ORDER BY price DESC LIMIT 1)": [8],
    "SELECT name FROM item WHERE id > (SELECT id FROM item ORDER BY stock LIMIT 1) + 1": ["100 pins"],
    "SELECT name FROM item a WHERE id = (SELECT id FROM item WHERE kind = a.kind ORDER BY stock LIMIT 1)": [
        "Lamp",
        "Tent",
    ],
}


@pytest.mark.parametrize("sql", CASES)
def test_a_superlative_skips_nulls_and_keeps_ties(sql, shop, schema):
    found = lifted(sql, schema)
    compiled = next(compile_graph(found.graph, own_fragments(found), shop.schema(), keep_ties=True))
    assert sorted(cell for (cell,) in rows(shop, compiled)) == CASES[sql], compiled
