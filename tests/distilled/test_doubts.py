"""Readings that account for every word and still mislead. The warehouse and questions are model-written."""

import json
from dataclasses import replace

import pytest

import harness
from harness.core.example import Question
from harness.core.schema import Column, Schema, Table
from harness.datasets.source import DatasetSource
from harness.distilled.checking.doubts.notes import unfollowed_rule
from harness.intent.lift import lift
from harness.stages.distilled import DistilledParser
from tests.distilled.test_answers import change, no_key  # noqa: F401

SEED = """
CREATE TABLE clubs (club_id INTEGER PRIMARY KEY, club_name TEXT, city TEXT);
INSERT INTO clubs VALUES (1, 'Harbour', 'Sydney'), (2, 'Lakeside', 'Perth');
CREATE TABLE members (member_id INTEGER PRIMARY KEY, name TEXT, club_id INTEGER, status TEXT,
    signup_date TEXT, is_verified INTEGER);
INSERT INTO members VALUES (1, 'Ann', 1, 'active', '2023-02-01', 1), (2, 'Bo', 2, 'active', '2024-03-01', 0),
    (3, 'Cy', 2, 'frozen', '2024-05-01', 1);
CREATE TABLE sessions (session_id INTEGER PRIMARY KEY, club_id INTEGER, max_guests INTEGER);
INSERT INTO sessions VALUES (1, 1, 10), (2, 2, 20);
CREATE TABLE bookings (booking_id INTEGER PRIMARY KEY, member_id INTEGER, session_id INTEGER,
    visit_minutes INTEGER, coupon TEXT, comment TEXT);
INSERT INTO bookings VALUES (1, 1, 2, 50, NULL, 'Fine'), (2, 2, 1, 40, NULL, 'Fine'),
    (3, 2, 1, 30, 'EARLY', 'Too hot');
CREATE TABLE sales (sale_id INTEGER PRIMARY KEY, item TEXT, quantity INTEGER);
INSERT INTO sales VALUES (1, 'towel', 3), (2, 'water', 2), (3, 'towel', 2);
CREATE TABLE calls (call_id INTEGER PRIMARY KEY, direction TEXT, topic TEXT, score INTEGER);
INSERT INTO calls VALUES (1, 'inbound', 'session', 4), (2, 'outbound', 'billing', 2);
"""
SHOP = """
CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, name TEXT, email TEXT, state TEXT, signup_date TEXT);
INSERT INTO customers VALUES (1, 'Ann', 'ann@x.example', 'ME', '2022-01-05'),
    (2, 'Bo', '', 'NY', '2023-02-01'), (3, 'Bo', NULL, 'NY', '2024-03-01');
CREATE TABLE products (product_id INTEGER PRIMARY KEY, name TEXT, grade TEXT, price REAL);
INSERT INTO products VALUES (1, 'Lamp', 'A', 25), (2, 'Desk', 'A-', 480), (3, 'Pen', 'B', 4);
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, order_date TEXT,
    shipped_date TEXT, status TEXT, coupon TEXT);
INSERT INTO orders VALUES (1, 1, '2023-05-01', '2023-05-03', 'delivered', NULL),
    (2, 2, '2024-03-02', '2024-03-04', 'shipped', 'SAVE10'), (3, 3, '2024-04-01', NULL, 'pending', 'WELCOME');
CREATE TABLE owners (owner_id INTEGER PRIMARY KEY, owner_name TEXT);
INSERT INTO owners VALUES (1, 'Eve Roe');
CREATE TABLE properties (property_id INTEGER PRIMARY KEY, property_name TEXT, owner_id INTEGER);
INSERT INTO properties VALUES (1, 'Maple Court', 1);
CREATE TABLE inventory_snapshots (snapshot_id INTEGER PRIMARY KEY, snapshot_date TEXT, pallets INTEGER);
INSERT INTO inventory_snapshots VALUES (1, '2024-01-01', 100), (2, '2024-02-01', 120);
"""
SAAS = """
CREATE TABLE dim_reps (rep_id INTEGER, rep_name TEXT, manager_id INTEGER);
INSERT INTO dim_reps VALUES (1, 'Ann Kim', NULL), (2, 'Bo Roe', 1);
CREATE TABLE dim_accounts (account_id INTEGER, account_name TEXT, employee_count INTEGER, rep_id INTEGER);
INSERT INTO dim_accounts VALUES (1, 'Acme', 50, 1), (2, 'Globex', 70, 2);
CREATE TABLE dim_account_health (account_id INTEGER, health_score INTEGER, is_current BOOLEAN);
INSERT INTO dim_account_health VALUES (1, 20, 0), (1, 80, 1), (2, 60, 1);
CREATE TABLE fct_subscriptions (subscription_id INTEGER, account_id INTEGER, status TEXT, mrr REAL);
INSERT INTO fct_subscriptions VALUES (1, 1, 'active', 10), (2, 1, 'canceled', 20), (3, 2, 'past_due', 40);
CREATE TABLE fct_invoices (invoice_id INTEGER, subscription_id INTEGER, refunded_amount REAL);
INSERT INTO fct_invoices VALUES (1, 1, 0), (2, 3, 8);
CREATE TABLE fct_usage_daily (usage_date DATE, account_id INTEGER, api_calls INTEGER, storage_gb REAL);
INSERT INTO fct_usage_daily VALUES ('2025-01-01', 1, 3, 5), ('2025-01-02', 1, 4, 6);
"""
DELIVERY = """
CREATE TABLE restaurants (restaurant_id INTEGER, name TEXT, last_order_at TEXT, year INTEGER);
INSERT INTO restaurants VALUES (1, 'Taco Town', '2024-01-02', 1999), (2, 'Green Bowl', '2024-02-03', 2020);
CREATE TABLE menu_items (item_id INTEGER, restaurant_id INTEGER, name TEXT);
INSERT INTO menu_items VALUES (1, 1, 'Burrito'), (2, 1, 'Cola'), (3, 2, 'Salad');
CREATE TABLE orders (order_id INTEGER, restaurant_id INTEGER, delivery_seconds INTEGER);
INSERT INTO orders VALUES (1, 1, 900), (2, 2, 300), (3, 2, 400);
CREATE TABLE rollup (city TEXT, orders INTEGER);
INSERT INTO rollup VALUES ('Austin', 1), ('Dallas', 1);
"""
INSURER = """
CREATE TABLE agents (agent_id INTEGER PRIMARY KEY, name TEXT, commission_pct REAL);
INSERT INTO agents VALUES (1, 'Ann Kim', 2), (2, 'Bo Roe', 5);
CREATE TABLE policyholders (policyholder_id INTEGER PRIMARY KEY, name TEXT, created_at TEXT);
INSERT INTO policyholders VALUES (1, 'Cy Fox', '2022-01-05'), (2, 'Di Ng', '2023-02-01');
CREATE TABLE claims (claim_id INTEGER PRIMARY KEY, agent_id INTEGER, policyholder_id INTEGER, loss_date TEXT,
    closed_at TEXT, reserve REAL);
INSERT INTO claims VALUES (1, 1, 2, '2023-05-01', '2024-01-09', 100), (2, 2, 1, '2024-03-02', NULL, 300);
CREATE TABLE payments (payment_id INTEGER PRIMARY KEY, amount REAL, status TEXT);
INSERT INTO payments VALUES (1, 40, 'succeeded'), (2, 60, 'failed');
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return change(tmp_path_factory.mktemp("doubts") / "gym.sqlite", SEED)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many orders did Anne place?", '"Anne" was read as "Ann"'),
        ("How many products have grade A-?", '"A-" was read as "A"'),
        ("SHOW ME THE CUSTOMERS", "capitals"),
        ("How many products have a price up to 25?", "where the range ends"),
        ("How many orders were placed by March 2024?", "where the range ends"),
        ("How many products have a price between 200 and 20?", "both ends"),
        ("How many orders did not use the coupon SAVE10?", "would be left out"),
        ("List the top 2 products sorted by price.", "which end is the top"),
        ("How many orders have not shipped?", "could be meant"),
        ("How many customers did we have in 2023?", "would only say when"),
        ("What is the total number of pallets?", "every snapshot"),
        ("How many customers have no email?", "empty texts"),
        ("How many orders did Bo place?", "Several rows"),
        ("Who lives at Maple Court?", "may live elsewhere"),
        ("How many orders did I place?", "Give a name"),
    ],
)
def test_it_abstains_where_a_value_or_the_data_would_mislead(tmp_path, question, reason):
    answer = harness.ask(question, change(tmp_path / "shop.sqlite", SHOP))
    assert answer.status == "abstained" and reason in answer.reason


@pytest.mark.parametrize("question", ["How many orders did Ann place?", "How many customers are not in NY?"])
def test_a_doubt_that_the_data_clears_stops_nothing(tmp_path, question):
    assert harness.ask(question, change(tmp_path / "shop.sqlite", SHOP)).rows == [(1,)]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many members were verified in 2024?", "No date says when"),
        ("How many members were active in 2024?", "No date says when"),
        ("How many members live in Perth?", "may be another place"),
        ("How many bookings did Lakeside get?", "more than one way"),
        ("How many visits were there?", "whether to add up"),
        ("Which member has the longest visit?", "whether to add up"),
        ("What is the maximum number of guests in a session?", "whether to add up"),
        ("How many comments are there?", "count rows or values"),
        ("How many towels have we sold?", "may not be what the question counts"),
        ("How many calls did we make?", "Name a direction"),
        ("What is the average score on sessions?", "Both sessions and a value"),
        ("What is the most common coupon?", "no value come first"),
    ],
)
def test_it_abstains_where_another_meaning_is_as_likely(db, question, reason):
    answer = harness.ask(question, db)
    assert answer.status == "abstained" and reason in answer.reason


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("How many members are verified?", 2),
        ("How many active members signed up in 2024?", 1),
        ("How many clubs are in Perth?", 1),
        ("How many different comments are there?", 2),
    ],
)
def test_the_plain_question_beside_it_is_answered(db, question, count):
    assert harness.ask(question, db).rows == [(count,)]


@pytest.mark.parametrize(
    ("question", "reason", "plain", "value"),
    [
        ("What is the largest loss?", "a date", "What is the latest loss date?", "2024-03-02"),
        ("Who is the oldest policyholder?", "a date", "Who is the newest policyholder?", "Di Ng"),
        ("What is the total commission?", "a rate", "What is the average commission?", 3.5),
        ("Who filed claim 1?", "agents or in policyholders", "Which agent handled claim 1?", "Ann Kim"),
        ("Total amount of payments", "Name a status", "Total amount of succeeded payments", 40),
        ("How many claims were there in 2024?", "which date", "How many claims were closed in 2024?", 1),
    ],
)
def test_an_insurers_tables_mislead_only_the_looser_question(tmp_path, question, reason, plain, value):
    db = change(tmp_path / "insurer.sqlite", INSURER)
    answer = harness.ask(question, db)
    assert answer.status == "abstained" and reason in answer.reason
    assert harness.ask(plain, db).rows == [(value,)]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many orders were placed in Austin?", "Both orders and rollup.orders"),
        ("Which restaurant sold the most items?", "may not be what the question counts"),
        ("Which restaurant has the most deliveries?", "whether to add up"),
        ("When was the last order?", "would list every"),
        ("Number of menu items per year", "restaurants.year, which may be about something else"),
    ],
)
def test_a_rollup_or_a_catalog_is_not_taken_for_the_events(tmp_path, question, reason):
    answer = harness.ask(question, change(tmp_path / "delivery.sqlite", DELIVERY))
    assert answer.status == "abstained" and reason in answer.reason


def test_a_word_that_names_a_table_is_not_taken_for_half_of_a_columns_name(tmp_path):
    seed = INSURER.replace("payments", "premium_payments").replace("reserve", "paid_amount")
    db = change(tmp_path / "insurer.sqlite", seed)
    assert "Both premium_payments and claims.paid_amount" in harness.ask("Average payment", db).reason
    assert harness.ask("Average paid amount", db).rows == [(200,)]


@pytest.mark.parametrize(
    ("question", "reason", "plain", "value"),
    [
        ("Average health score", "Old versions", "Average health score where is current", 70),
        ("What is the total storage?", "every snapshot", "What is the total storage on 2025-01-02?", 6),
        ("What is the total MRR?", "Name a status", "What is the total MRR of active subscriptions?", 10),
        ("How many invoices are past due?", "something else", "How many subscriptions are past due?", 1),
        ("How many employees do we have?", "something else", "How many employees does Acme have?", 50),
        ("What is the average refund?", "is 0", "What is the total refund?", 8),
        ("Who is the manager of Acme?", "manager_id", "Who is the rep of Acme?", "Ann Kim"),
    ],
)
def test_a_dbt_warehouse_misleads_only_the_looser_question(tmp_path, question, reason, plain, value):
    path = change(tmp_path / "saas.sqlite", SAAS)
    assert reason in harness.ask(question, path).reason
    assert harness.ask(plain, path).rows == [(value,)]


def test_a_doubt_changes_nothing_on_a_benchmark(tmp_path, monkeypatch):
    question = Question("How many members were active in 2024?")
    (tmp_path / "seed.sql").write_text(SEED)
    (tmp_path / "cases.jsonl").write_text(json.dumps({"question": question.text, "sql": "SELECT 1"}))

    def parse():
        with DatasetSource(tmp_path).load().authority("main") as authority:
            return DistilledParser().parse(question, authority.schema(), authority, benchmark=True)

    doubting = parse()
    monkeypatch.setattr("harness.distilled.checking.readings.doubt", lambda _: None)
    assert parse() == doubting


@pytest.mark.parametrize(
    ("note", "where", "applied", "stops"),
    [
        ("Exclude is_test and soft-deleted rows.", "customer_id > 0", (), True),
        ("Exclude is_test and soft-deleted rows.", "is_test = 0", (), True),
        ("Exclude is_test and soft-deleted rows.", "is_test = 0 AND deleted_at IS NULL", (), False),
        ("Exclude is_test rows.", "customer_id > 0", ("Not applied: customer: NOT is_test",), False),
        ("A snapshot: never sum across days.", "customer_id > 0", (), True),
        ("One row per customer, even one who never ordered.", "customer_id > 0", (), False),
    ],
)
def test_a_stated_rule_must_be_met(note, where, applied, stops):
    table = Table("customer", tuple(map(Column, ("customer_id", "is_test", "deleted_at"))))
    schema = Schema("sqlite", (replace(table, description=note),))
    graph = lift(f"SELECT COUNT(*) FROM customer WHERE {where}", schema, Question("")).graph
    assert bool(unfollowed_rule(graph, schema, applied)) == stops


def test_a_comment_on_a_table_stops_an_answer(postgres):
    url = postgres.create_database(
        "CREATE TABLE customer (customer_id int, is_test boolean); INSERT INTO customer VALUES (1, true);"
        "COMMENT ON TABLE customer IS 'One row per customer. Exclude is_test rows.'"
    )
    assert harness.ask("How many customers are there?", url).reason.endswith(": Exclude is_test rows.")
