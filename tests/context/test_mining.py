import json

import pytest
from msgspec import to_builtins

from harness.core.errors import InputError
from harness.core.schema import Table
from harness.database.settings import Policy
from harness.datasets.context import annotator
from harness.datasets.context.logs import logged
from harness.datasets.files.tabular import csv_text
from harness.fragments.team.source import knowledge_of
from harness.search.layers import is_upstream
from tests.context.conftest import LOG


@pytest.fixture
def mined(informed, write):
    return lambda text, name="log.sql", policy=None: (
        knowledge_of(informed(policy, log=write(name, text))).fragments
    )


def with_filter(test):
    outputs = ("count(*)", "city", "max(city)", "min(city)", "count(city)", "deleted_at")
    return "".join(f"SELECT {output} FROM dim_customer WHERE {test};\n" for output in outputs)


def test_pasted_queries_with_no_break_spaces_count(mined):
    [found] = mined(with_filter("NOT is_test").replace(" ", "\xa0")).filters
    assert found.sql == "NOT is_test"


def test_spellings_count_together_and_the_rest_is_skipped(mined):
    found = mined(LOG)
    assert {(one.table, one.sql, one.when) for one in found.filters if "test" not in one.sql} == {
        ("dim_customer", "deleted_at IS NULL", ("any",)),
        ("fct_orders", "status <> 'cancelled'", ("SUM(net_amount)",)),
    }
    assert [one.seen for one in found.filters if "is_test" in one.sql] == ["3 of 3 queries"]
    assert [(one.name, one.sql, one.where) for one in found.measures] == [
        ("revenue", "SUM(net_amount)", "status <> 'cancelled'")
    ]
    assert [(one.table, one.instead_of) for one in found.tables] == [("dim_customer", ("stg_customers",))]


@pytest.mark.parametrize("ending", ["\n", "\n\n", ";\r\n", "; "])
def test_statements_may_be_separated_in_any_usual_way(mined, ending):
    assert len(mined(with_filter("NOT is_test").replace(";\n", ending)).filters) == 1


@pytest.mark.parametrize(
    "log",
    [
        with_filter("deleted_at > '2024-01-01'"),
        with_filter("city = 'Oslo'") + with_filter("city = 'Rome'"),
        with_filter("NOT is_test") + with_filter("city IS NOT NULL") + with_filter("is_test"),
        "SELECT count(*) FROM dim_customer WHERE city = 'Oslo';\n" * 500,
        with_filter("city = ?"),
    ],
)
def test_what_people_merely_asked_about_is_no_habit(mined, log):
    assert mined(log).filters == ()


def test_one_busy_report_sets_a_habit_only_if_it_cleans_up(mined):
    found = mined("SELECT count(*) FROM dim_customer WHERE NOT is_test AND nickname IS NULL;\n" * 20)
    assert [one.sql for one in found.filters] == ["NOT is_test"]


def test_a_count_does_not_take_another_tables_name(mined):
    log = (
        "SELECT count(DISTINCT buyer) AS NAME FROM fct_orders; SELECT status, count(DISTINCT buyer) AS NAME "
    )
    log += "FROM fct_orders GROUP BY 1;\n"
    assert [len(mined(log.replace("NAME", name)).measures) for name in ("shoppers", "n_customers")] == [1, 0]


def test_an_export_of_pg_stat_statements(mined):
    rows = [
        (7, "SELECT count(*) FROM dim_customer\nWHERE is_test = $1 AND city = $2", 900),
        (7, "SELECT city FROM dim_customer WHERE is_test = $1 LIMIT $2", "1,200"),
        (7, "SELECT max(city) FROM dim_customer", 1),
        (7, "SELECT sum(cost) FROM fct_orders WHERE status <> $1", 50),
        (7, "SELECT avg(cost) FROM fct_orders WHERE status NOT IN ($1)", 50),
        (7, "<insufficient privilege>", 5),
        (7, "COMMIT", 10**6),
    ]
    found = mined(csv_text(["userid", "Query", "calls"], rows), "stats.csv")
    assert [one.sql for one in found.filters] == ["is_test = FALSE", "status <> ?"]


@pytest.mark.parametrize(
    ("test", "policy"),
    [
        ("email <> 'ann@mail.example'", None),
        ("city <> 'ann@mail.example'", None),
        ("name <> 'Ann Lee'", None),
        ("lower(name) NOT LIKE 'ann%'", None),
        ("customer_id NOT IN (4711, 4712)", None),
        ("nickname <> 'annie'", Policy(personal_columns=("nickname",))),
        ("nickname <> 'annie'", Policy(deny_columns=("nickname",))),
        ("nickname IS NULL", Policy(deny_tables=("dim_customer",))),
    ],
)
def test_nothing_personal_or_denied_is_mined(mined, test, policy):
    assert mined(with_filter(test), policy=policy).filters == ()


@pytest.mark.parametrize("test", ["nickname <> 'annie'", "email NOT LIKE '%@shop.example'"])
def test_other_literals_are_kept(mined, test):
    assert len(mined(with_filter(test)).filters) == 1


def test_a_log_is_mined_once_for_its_content(mined, monkeypatch):
    first = mined(LOG)
    monkeypatch.setattr(annotator, "mine", None)
    assert mined(LOG, "renamed.sql") == first


def test_gold_is_found_in_a_log_however_it_is_laid_out():
    gold = ["SELECT a FROM t WHERE b = 'x'", "SELECT c FROM t WHERE d > 5", "SELECT e FROM t WHERE f = 1"]
    log = [
        "select \"a\" /* hi */ from t\nwhere b='x';",
        "SELECT c FROM t WHERE d > $1",
        "SELECT e FROM t WHERE f = 2",
    ]
    assert logged(gold, log) == set(gold[:2])


def test_the_command_writes_a_file_that_reads_back_and_is_not_overwritten(cli, db, write, informed, tmp_path):
    words = ["mine", write("log.sql", LOG), "--db", db, "--out", out := tmp_path / "fragments.yml"]
    listed = json.loads(cli(*words, "--json").stdout)
    assert listed == json.loads(json.dumps(to_builtins(knowledge_of(informed(fragments=out)).fragments)))
    assert "--force" in cli(*words).stderr
    assert "revenue is SUM(net_amount)" in cli(*words, "--force").stdout


def test_an_edited_file_replaces_the_logs_fragments_and_its_faults_are_named(informed, write, caplog):
    text = "measures:\nfilters:\n- {table: fct_orders, sql: cost > 0}\n- {table: fct_orders, sql: colour = 1}"
    found = knowledge_of(informed(log=write("log.sql", LOG), fragments=write("f.yml", text))).fragments
    assert [one.sql for one in found.filters] == ["cost > 0"] and not found.measures
    assert "colour = 1" in caplog.text
    with pytest.raises(InputError, match="unknown field `tabel`"):
        informed(fragments=write("f.yml", "filters: [{tabel: a, sql: b}]"))


def test_a_snapshot_never_replaces_the_table_that_it_copies():
    names = ("raw_customers", "customers_snapshot", "dim_customers")
    assert [is_upstream(Table(name, ())) for name in names] == [True, True, False]
