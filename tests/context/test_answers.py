import json
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

import harness
from harness.core.example import Question
from harness.database.authority import DatabaseAuthority
from harness.fragments.ranker import load_ranker
from harness.fragments.team.binding import bind
from harness.fragments.team.source import knowledge_of
from harness.intent.compiler import compile_graph
from harness.intent.lift import lift
from harness.intent.tree import literal, named, term, to_graph
from tests.context.conftest import LOG, SEED
from tests.runs.conftest import endpoint, pets  # noqa: F401
from tests.server.test_tools import talk

WAREHOUSE = Path(__file__).parents[1] / "warehouse"
CUSTOMERS, REVENUE = "SELECT count(*) FROM dim_customer", "SELECT sum(net_amount) FROM fct_orders"
THROUGH_ORDERS = """
SELECT c.city, p.name FROM dim_customer c JOIN fct_orders o ON o.buyer = c.customer_id
    JOIN dim_product p USING (product_id);
SELECT p.name FROM dim_product p, fct_orders o, dim_customer c
    WHERE p.product_id = o.product_id AND buyer = customer_id;
"""


def rows(authority, question, query):
    schema = authority.schema()
    graph = lift(query, schema, Question("")).graph if isinstance(query, str) else query
    graph = knowledge_of(authority).apply(graph, question, schema).graph
    fragments = load_ranker().retrieve(graph, schema, Question(question))
    return authority.execute(next(compile_graph(graph, fragments, schema))).rows


@pytest.mark.parametrize(
    ("question", "sql", "answer"),
    [
        ("How many customers?", CUSTOMERS, 2),
        ("How many customers, excluding test accounts?", CUSTOMERS, 2),
        ("How many non-test customers, not including deleted ones?", CUSTOMERS, 2),
        ("How many customers, including test accounts?", CUSTOMERS, 3),
        ("How many customers (closed accounts included)?", CUSTOMERS, 4),
        ("How many customers, including deleted but not test accounts?", CUSTOMERS, 4),
        ("How many customers, unfiltered?", CUSTOMERS, 5),
        ("How many trial runs?", f"{CUSTOMERS} WHERE is_test", 1),
        ("Revenue?", REVENUE, 103),
        ("Revenue including canceled orders?", REVENUE, 123),
        ("Revenue regardless of status?", REVENUE, 123),
        ("Revenue without returns?", f"{REVENUE} WHERE status <> 'returned'", 100),
        ("How many orders?", "SELECT count(*) FROM fct_orders", 3),
        ("The count, as a subquery", f"SELECT ({CUSTOMERS}) + 10", 12),
        (
            "Orders, with or without a customer",
            "SELECT count(*) FROM fct_orders LEFT JOIN dim_customer ON order_id = customer_id",
            3,
        ),
    ],
)
def test_the_compiler_applies_a_filter_unless_the_question_says_otherwise(
    informed, write, question, sql, answer
):
    assert rows(informed(log=write("log.sql", LOG)), question, sql) == [(answer,)]


def test_the_compiler_takes_the_teams_join_path(informed, write):
    def products(log, *tables):
        test = term("eq", named("column", "dim_customer.city"), literal("Oslo"))
        sources = [named("table", name) for name in tables]
        graph = to_graph(term("select_distinct", named("column", "dim_product.name"), test, [], [], sources))
        return rows(informed(log=write("log.sql", log)), "Which products in Oslo?", graph)

    assert products("SELECT name FROM dim_product;") == [("Lamp",)]
    assert products(THROUGH_ORDERS) == [("Tent",)]
    assert products(THROUGH_ORDERS, "fct_reviews") == [("Lamp",)]
    assert len(knowledge_of(informed(log=write("log.sql", THROUGH_ORDERS))).fragments.paths) == 1


def test_a_metric_gives_the_value_that_a_log_hides(informed, write):
    metric = "{name: takings, model: ref('fct_orders'), type: sum, sql: cost, filters: [FILTER]}"
    metric = metric.replace("FILTER", """{field: status, operator: '!=', value: "'cancelled'"}""")
    log = write("log.sql", LOG.replace("'cancelled'", "$1").replace("NOT status =", "status <>"))
    assert rows(informed(dbt=write("m.yml", f"metrics: [{metric}]"), log=log), "Sum?", REVENUE) == [(103,)]


def test_ask_says_what_it_applied(cli, db, write, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    words = ["--db", db, f"context.log={write('log.sql', LOG)}"]
    assert (
        "Applied: dim_customer: deleted_at IS NULL"
        in cli("ask", "How many customers are there?", *words).stderr
    )
    answer = json.loads(
        cli("ask", "What is our revenue, including cancelled orders?", *words, "--json").stdout
    )
    assert answer["rows"] == [[123]] and "the question says otherwise" in answer["applied"][-1]


def test_the_parser_declines_where_the_log_hides_a_filters_value(db, write):
    fragments = write("f.yml", "filters: [{table: fct_orders, sql: 'status <> ?'}]")
    answer = harness.ask("How many orders are there?", db, "arm=distilled", f"context.fragments={fragments}")
    assert answer.status == "abstained" and "status <> ?" in answer.reason


def test_a_model_sees_the_fragments_and_not_the_staging_table(db, write, pets, endpoint):  # noqa: F811
    calls = []
    endpoint.reply = lambda call: calls.append(repr(call)) or f"{REVENUE} WHERE status != 'cancelled'"
    words = [*pets.model, "reviewer=none"]
    answer = harness.ask("Our revenue?", db, *words, f"context.log={write('log.sql', LOG)}")
    assert "revenue is SUM(net_amount)" in calls[0] and "stg_customers" not in calls[0]
    assert answer.applied == ("fct_orders: status <> 'cancelled'",)
    harness.ask("Our revenue?", db, *words)
    assert "habits" not in calls[1] and "stg_customers" in calls[1]


def test_the_server_returns_fragments(db, write, tmp_path):
    dbt = write("schema.yml", "models: [{name: dim_customer, description: People who buy.}]")
    words = ["-m", "harness", "serve", "--db", db, "--no-embeddings", "--audit-log", tmp_path / "audit"]
    words += ["--dbt", dbt, f"context.log={write('log.sql', LOG)}"]
    environment = {"SQLHARNESS_CACHE": str(tmp_path)}
    server = StdioServerParameters(command=sys.executable, args=list(map(str, words)), env=environment)
    calls = [("search_schema", {"query": query}) for query in ("revenue", "customers")]
    revenue, customers = (reply.structured_content for reply in talk(server, *calls))
    assert revenue["tables"][0]["name"] == "fct_orders" and "revenue is SUM" in revenue["notes"][0]
    assert customers["tables"][0]["description"] == "People who buy."
    assert "stg_customers" not in str(customers["tables"]) and "deleted_at IS NULL" in str(customers["notes"])


def test_a_log_counts_in_the_config_hash_and_its_gold_is_reported(cli, write, tmp_path):
    write("suite/seed.sql", SEED)
    write(
        "suite/cases.jsonl",
        json.dumps({"id": "all", "question": "Orders?", "sql": "SELECT COUNT(*) FROM fct_orders"}),
    )

    def report(*words):
        common = [
            "arm=distilled",
            "dataset=suite",
            f"dataset.path={tmp_path / 'suite'}",
            f"output_dir={tmp_path}",
        ]
        found = json.loads(cli("preflight", *common, *words, "--json").stdout)
        return found[0] if isinstance(found, list) else found

    logs = (("a.sql", LOG), ("b.sql", LOG), ("a.sql", THROUGH_ORDERS))
    first, renamed, changed = (report(f"context.log={write(*log)}") for log in logs)
    assert first["config_hash"] == renamed["config_hash"] != changed["config_hash"]
    assert "gold query of 1 of 1 examples (all)" in first["warnings"][0] and not changed["warnings"]
    assert not any(key.startswith("context") for key in report()["fingerprint"]["settings"])


def test_the_warehouses_customers_are_counted_as_its_team_counts_them(warehouse):
    words = ["arm=distilled", f"context.dbt={WAREHOUSE / 'dbt'}", f"context.log={WAREHOUSE / 'queries.sql'}"]
    assert harness.ask("How many customers do we have?", warehouse, *words).rows == [(4504,)]
    assert harness.ask("How many customers are in Germany?", warehouse, *words).rows == [(517,)]


@pytest.mark.parametrize(
    "test",
    [
        "tag NOT ILIKE 'Test'",
        "tag NOT LIKE 'test'",
        "tag NOT LIKE '%est%'",
        "tag LIKE 'te%'",
        "NOT tag LIKE '%st'",
        "lower(tag) LIKE '%es%'",
        "tag ILIKE 'te%' AND tag LIKE '%T'",
    ],
)
def test_a_team_s_pattern_keeps_its_letter_case(test, tmp_path):
    (path := tmp_path / "t.csv").write_text("id,tag\n1,test\n2,Test\n3,TEST\n4,a test b\n5,t\n6,\n")
    with DatabaseAuthority(path) as authority:
        schema = authority.schema()
        graph = to_graph(
            term("select", named("column", "t.id"), bind(test, schema.tables[0], schema, True).term)
        )
        sql = next(compile_graph(graph, load_ranker().retrieve(graph, schema, Question("")), schema))
        assert authority.execute(sql).rows == authority.execute(f"SELECT id FROM t WHERE {test}").rows


def test_a_mean_of_a_condition_is_left_to_models(informed):
    schema = informed().schema()
    assert bind("AVG(cost > 5)", schema.table("fct_orders"), schema, False).term is None
    assert bind("SUM(cost > 5)", schema.table("fct_orders"), schema, False).term
