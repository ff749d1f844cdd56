import json
from dataclasses import replace
from functools import partial

import pytest

from harness.core.example import Question
from harness.core.fragment import Retrieved
from harness.core.schema import Column, Schema, Table
from harness.database.authority import DatabaseAuthority
from harness.fragments.ranker import load_ranker
from harness.intent.compiler import Uncompilable, compile_graph
from harness.intent.compiler.grounding import grounded
from harness.intent.forms import fragment
from harness.intent.validate import read_graph
from tests.intent.shop import cases, lifted, own_fragments, recompiled, rows

MEANINGS = cases("meanings.txt")
USUAL = Retrieved(
    "",
    (
        fragment("eq", "{left} = {right}"),
        fragment("count", "COUNT(*)"),
        fragment("highest", "ORDER BY {of} DESC LIMIT 1"),
        fragment("highest", "{of} = (SELECT MAX({of}) FROM {rows})"),
        fragment("in_year", "STRFTIME('%Y', {of:date}) = '{is}'"),
        fragment("in_year", "{of:text} LIKE '%{is}%'"),
    ),
)


def candidates(schema, values=None, **select):
    checked = read_graph(json.dumps({"op": "select", **select}), Question(""), schema)
    assert checked.graph, checked.problems
    return list(compile_graph(checked.graph, [USUAL], schema, values))


def equals(column, value):
    return [{"op": "eq", "left": column, "right": {"value": value}}]


@pytest.mark.parametrize("title", MEANINGS)
def test_every_engine_gives_the_rows_of_the_lifted_query(title, shop, sqlite_shop, schema):
    for sql in MEANINGS[title][1:]:
        assert rows(shop, recompiled(sql, schema, shop.schema())) == rows(sqlite_shop, sql)


@pytest.mark.parametrize("title", [title for title, lines in MEANINGS.items() if len(lines) > 2])
def test_the_fragments_of_one_spelling_realize_the_graph_of_another(title, sqlite_shop, schema):
    first, *others = MEANINGS[title][1:]
    for sql in others:
        retrieved = own_fragments(lifted(sql, schema))
        assert rows(sqlite_shop, next(compile_graph(lifted(first, schema).graph, retrieved, schema))) == rows(
            sqlite_shop, first
        )


def test_not_in_survives_a_null_among_the_excluded(shop):
    sql = recompiled('SELECT name FROM client WHERE id NOT IN (SELECT client_id FROM "order")', shop.schema())
    assert "NOT IN" in sql and rows(shop, sql) == [("O'Neil",), ("Di",)]


def test_later_candidates_change_one_choice_each(schema):
    found = candidates(
        schema,
        output=[{"candidates": ["client.name", "client.id"]}],
        filter=[{"op": "in_year", "of": "client.born", "is": 1990}],
    )
    assert found == [
        "SELECT name FROM client WHERE STRFTIME('%Y', born) = '1990'",
        "SELECT id FROM client WHERE STRFTIME('%Y', born) = '1990'",
        "SELECT name FROM client WHERE born LIKE '%1990%'",
    ]


def test_a_fragment_is_skipped_where_dates_have_another_layout(schema):
    found = candidates(
        schema, output=["review.stars"], filter=[{"op": "in_year", "of": "review.written", "is": 2022}]
    )
    assert found == ["SELECT stars FROM review WHERE written LIKE '%2022%'"]


def test_ties_are_kept_when_the_graph_says_so_whatever_the_ranking(sqlite_shop, schema):
    best, _ = candidates(schema, output=["item.name"], order=[{"op": "highest_ties", "of": "item.price"}])
    assert rows(sqlite_shop, best) == [("Lamp",), ("Tent",)]


def test_an_aggregate_ordering_implies_groups(shop):
    best = candidates(shop.schema(), output=["item.kind"], order=[{"op": "highest", "of": {"op": "count"}}])[
        0
    ]
    assert rows(shop, best) == [("home",)]


def test_a_null_is_never_the_highest(shop):
    best = candidates(shop.schema(), output=["item.name"], order=[{"op": "highest", "of": "item.stock"}])[0]
    assert rows(shop, best) == [("100 pins",)]


def test_only_a_piece_with_one_form_needs_no_fragment(schema):
    assert next(compile_graph(lifted("SELECT MAX(km) FROM route WHERE km < 9", schema).graph, (), schema))
    with pytest.raises(Uncompilable, match="No fragment realizes `lowest`"):
        next(compile_graph(lifted("SELECT km FROM route ORDER BY km LIMIT 1", schema).graph, [USUAL], schema))


def test_tables_that_no_key_connects_are_not_crossed_silently(schema):
    with pytest.raises(Uncompilable, match="No keys connect the tables item, tariff"):
        candidates(schema, output=["item.name", "tariff.rate"])


def test_joins_are_inferred_where_no_key_is_declared():
    def table(name, *columns):
        return Table(name, tuple(map(Column, columns)))

    tables = (
        table("owners", "id", "name"),
        table("pet", "owner_id", "chip_no"),
        table("scan", "chip_no", "day"),
    )
    assert candidates(Schema("sqlite", tables), output=["owners.name", "scan.day"]) == [
        "SELECT owners.name, scan.day FROM owners JOIN pet ON pet.owner_id = owners.id "
        "JOIN scan ON scan.chip_no = pet.chip_no"
    ]


def test_a_junction_table_goes_before_a_key_that_two_tables_happen_to_share():
    columns = {
        "orders": ("order_id", "restaurant_id", "total"),
        "items": ("item_id", "restaurant_id", "name"),
        "order_items": ("order_id", "item_id"),
    }
    tables = tuple(Table(name, tuple(map(Column, own))) for name, own in columns.items())
    (sql,) = candidates(Schema("sqlite", tables), output=["orders.total", "items.name"])
    assert "order_items" in sql and "restaurant_id" not in sql


def test_awkward_names_and_namespaces_are_quoted(postgres):
    seed = """CREATE SCHEMA stock; CREATE TABLE stock."Part.s" (id int PRIMARY KEY, "a""b" text);
    CREATE TABLE "user" ("Part" int REFERENCES stock."Part.s", "select" text);
    INSERT INTO stock."Part.s" VALUES (1, 'x'); INSERT INTO "user" VALUES (1, 'y')"""
    with DatabaseAuthority(postgres.create_database(seed)) as authority:
        (sql,) = candidates(authority.schema(), output=['stock.Part.s.a"b', "user.select"])
        assert rows(authority, sql) == [("x", "y")]


@pytest.mark.parametrize(
    ("column", "said", "names"),
    [
        ("city.name", "sao paulo", [("O'Neil",)]),
        ("client.born", "1990/3/4", [("Ada",)]),
        ("client.Credit Limit", 500, [("Ada",)]),
        ("client.id", "2", [("Bo",)]),
        ("client.name", "x' OR '1' = '1", []),
        ("client.name", "{left} \\", []),
    ],
)
def test_values_take_the_databases_spelling_and_stay_values(column, said, names, shop):
    values = partial(shop.values, limit=100)
    (sql,) = candidates(shop.schema(), values, output=["client.name"], filter=equals(column, said))
    assert rows(shop, sql) == names


@pytest.mark.parametrize(
    ("said", "cells", "spelt"),
    [
        ("usa", ["USA", "usa"], "usa"),
        ("Aberdeen", ["Aberdeen "], "Aberdeen "),
        ("dogs", ["Dog", 3], "Dog"),
        ("Anna", ["Ann", "Hanna"], "Anna"),
        ("A", ["A+", "A-"], "A"),
        ("a b", ["a-b", "a_b"], "a b"),
    ],
)
def test_grounding_never_guesses(said, cells, spelt):
    assert grounded(said, cells) == spelt


def test_a_graph_that_unfolds_without_end_is_refused(schema):
    test = "item.price"
    for _ in range(25):
        test = {"op": "if", "when": {"op": "between", "of": test, "low": 1, "high": 2}, "then": 1}
    graph = read_graph(json.dumps({"op": "select", "output": [test]}), Question(""), schema).graph
    doubling = (
        fragment("between", "{of} >= {low} AND {of} <= {high}"),
        fragment("if", "IIF({when}, {then}, NULL)"),
    )
    with pytest.raises(Uncompilable, match="too long"):
        next(compile_graph(graph, [replace(USUAL, fragments=doubling)], schema))


@pytest.mark.parametrize("pattern", ["%p\\%", "%\\b%", "%\\"])
def test_a_backslash_in_a_value_is_no_escape(shop, sqlite_shop, schema, pattern):
    sql = f"SELECT id FROM item WHERE name || '\\b\\' LIKE '{pattern}' AND NOT 'b' LIKE '{pattern}'"
    assert rows(shop, recompiled(sql, schema, shop.schema())) == rows(sqlite_shop, sql) != []


def compiled_rows(shop, notation, **options):
    checked = read_graph(notation, Question(""), shop.schema())
    assert checked.graph, checked.problems
    fragments = load_ranker().retrieve(checked.graph, shop.schema(), Question(""))
    return rows(shop, next(compile_graph(checked.graph, fragments, shop.schema(), **options)))


@pytest.mark.parametrize(
    "excluded",
    [
        "union(select(output: order.client_id), select(output: client.sponsor))",
        "select(output: add(order.client_id, 0))",
        "select(output: order.client_id, order: asc(order.id), order: first(9))",
    ],
)
def test_a_null_among_the_excluded_values_excludes_nothing(excluded, shop):
    found = compiled_rows(shop, f"select(output: client.name, filter: absent(client.id, {excluded}))")
    assert set(found) == {("Di",), ("O'Neil",)}


def test_outside_benchmarks_a_count_over_no_rows_is_zero(shop):
    graph = "select(output: count(filter: gt(item.price, 5)), filter: gt(item.id, 99))"
    assert compiled_rows(shop, graph, keep_ties=True) == [(0,)]


@pytest.mark.parametrize(
    ("moment", "day"),
    [('shift(order.placed, "-2 weeks")', "2021-01-01"), ('start_of(order.placed, "week")', "2021-01-11")],
)
def test_every_engine_counts_in_weeks(moment, day, shop):
    assert compiled_rows(shop, f"select(output: date({moment}), filter: eq(order.id, 1))") == [(day,)]


def test_a_name_is_not_respelled_as_another_that_shares_its_stem():
    assert [grounded(name, ["Ann", "William"]) for name in ("Anne", "Williams")] == ["Anne", "Williams"]
    assert (grounded("Cats", ["cat"]), grounded("cats", ["Cat"])) == ("cat", "Cat")
