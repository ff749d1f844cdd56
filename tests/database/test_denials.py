"""What a denial does beyond single decisions, which are in hidden.txt."""

import pytest

from harness.database.authority import DatabaseAuthority
from harness.database.settings import Policy
from harness.search.tools import DatabaseTools
from tests.database.clinic import POLICY, SECRETS


def test_nothing_that_derives_from_denied_data_is_in_the_schema(guarded, engine):
    authority = guarded(engine)
    schema = authority.schema()
    shown = str([schema, *(authority.values(name, 9, personal=True) for name in schema.names)])
    assert not any(word in shown for word in (*SECRETS, "987655", "band", "vault", "ailment"))


def test_each_omission_is_named_once_with_its_reason(guarded, engine):
    warnings = "\n".join(guarded(engine).warnings())
    assert warnings.count("rich is left out: its rows depend on hidden data (Reading the column") == 1
    assert "vet (band) is left out: it derives from denied data." in warnings
    assert "vault is left out" not in warnings and "heavy" not in warnings


def test_a_broken_view_is_named_once_by_the_command(cli, database):
    db = database("sqlite", "CREATE TABLE t (a); CREATE VIEW broken AS SELECT a FROM gone")
    stderr = cli("query", "SELECT a FROM t", "--db", db).stderr
    assert stderr.count("broken") == 1 and "no such table" in stderr


def test_a_duckdb_view_is_read_in_the_form_that_it_is_stored_in(database):
    seed = """CREATE TABLE vet AS FROM (VALUES (1, 'b'), (2, 'a')) v(salary, name);
        CREATE VIEW names AS SELECT name, [n + 1 FOR n IN [1]] AS ns FROM vet ORDER BY ALL"""
    authority = DatabaseAuthority(database("duckdb", seed), policy=POLICY)
    assert authority.execute("FROM names").rows == [("a", [2]), ("b", [2])]


def test_a_partition_is_read_wherever_its_table_is(database):
    seed = """CREATE TABLE log (a INT) PARTITION BY LIST (a); CREATE TABLE log_1 PARTITION OF log DEFAULT;
        CREATE TABLE other (a INT)"""
    url = database("postgres", seed)
    allowed = DatabaseAuthority(url, policy=Policy(allow_tables="log", allow_columns="log.a"))
    assert allowed.schema().names == ("log",) and allowed.execute("SELECT a FROM log_1", ["log"]).ok
    assert allowed.validate("SELECT a FROM log_1", ["other"]).code == "unlinked_table"
    denied = DatabaseAuthority(url, policy=Policy(deny_tables="log_1"))
    assert denied.schema().names == ("other",)
    assert "log is left out: it derives from denied data in log_1." in denied.warnings()


def test_a_change_on_the_server_is_judged_at_once(database, postgres):
    authority = DatabaseAuthority(url := database("postgres"), policy=Policy(deny_columns=("salary", "chip")))
    for change, sql in (
        ("ALTER TABLE pet ADD chip TEXT", "SELECT * FROM pet"),
        ("CREATE OR REPLACE VIEW heavy AS SELECT salary::text AS name FROM vet", "SELECT * FROM heavy"),
    ):
        assert authority.execute(sql).ok
        postgres.run(url, change)
        assert authority.execute(sql).status == "refused"


def test_a_view_does_not_show_a_denied_column_that_the_role_cannot_read(database, postgres):
    postgres.run(
        url := database("postgres"), "REVOKE ALL ON vet FROM reader; GRANT SELECT (id) ON vet TO reader"
    )
    authority = DatabaseAuthority(postgres.as_reader(url), policy=POLICY)
    assert authority.validate("SELECT pay FROM payroll").code == "denied_column"
    assert [column.name for column in authority.schema().table("vet").columns] == ["id"]


def test_a_result_says_when_row_security_applies(cli, database, postgres):
    seed = """CREATE TABLE t (a INT) PARTITION BY LIST (a); CREATE TABLE t_1 PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE VIEW as_owner AS TABLE t; CREATE VIEW as_caller WITH (security_invoker) AS TABLE t"""
    reader = DatabaseAuthority(url := postgres.as_reader(owner := database("postgres", seed)))
    results = {
        name: reader.execute(f"SELECT count(*) FROM {name}") for name in ("t", "as_caller", "as_owner")
    }
    assert [(r.rows, len(r.notes)) for r in results.values()] == [([(0,)], 1), ([(0,)], 1), ([(1,)], 0)]
    assert not DatabaseAuthority(owner).execute("SELECT a FROM t").notes
    assert reader.execute("SELECT a FROM t_1").code == "denied_table"
    assert "Row security applies to t" in cli("query", "SELECT count(*) FROM t", "--db", url).stderr
    for call in (("execute_sql", {"sql": "SELECT count(*) FROM t"}), ("describe_table", {"table": "t"})):
        assert "Row security" in DatabaseTools(reader).call(*call).content["notes"][0]


def test_functions_of_trusted_queries_are_allowed(database):
    seed = """CREATE SCHEMA tools; CREATE FUNCTION tools.twice(int) RETURNS int RETURN $1 * 2;
        CREATE FUNCTION thrice(int) RETURNS int RETURN $1 * 3;
        CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = thrice)"""
    url = database("postgres", seed)
    authority = DatabaseAuthority(url, trusted_sql=["SELECT Tools.Twice(1) -- thrice(1)"])
    assert authority.execute("SELECT tools.twice(4)").rows == [(8,)]
    assert {authority.validate(f"SELECT {call}").code for call in ("thrice(1)", "### 1")} == {
        "unsafe_function"
    }
    assert DatabaseAuthority(url, trusted_sql=["SELECT ### 1"]).execute("SELECT ### 2").rows == [(6,)]


def test_a_trusted_query_opens_no_way_round_a_list(clinic):
    sql = "SELECT * FROM query_table('vault')"
    assert (
        DatabaseAuthority(clinic("duckdb"), policy=POLICY, trusted_sql=[sql]).validate(sql).status
        == "refused"
    )


@pytest.mark.parametrize("condition", ["'lamp' <% name", "name %> 'lamp'", "v <#> cube(ARRAY[4, 4]) > 0"])
def test_extensions_operators(extensions, condition):
    assert extensions.execute(f"SELECT name FROM device WHERE {condition}").rows == [("hall lamp",)]


@pytest.fixture(scope="module")
def extensions(postgres):
    seed = """CREATE EXTENSION cube; CREATE EXTENSION pg_trgm;
        CREATE TABLE device AS SELECT 'hall lamp' AS name, '(1,1)'::cube AS v"""
    return DatabaseAuthority(postgres.create_database(seed))


@pytest.mark.parametrize(
    "body",
    [
        "INSERT INTO copy (id, contact) VALUES (1, old.name), (2, old.email)",
        "UPDATE copy SET id = (SELECT max(id) FROM copy WHERE id = new.id), contact = new.email WHERE id = 1",
        "INSERT INTO copy (id) VALUES (new.id) ON CONFLICT (id) DO UPDATE SET contact = new.email",
        "UPDATE copy SET id = new.name IS DISTINCT FROM old.name, contact = new.email",
        "INSERT INTO copy (id, last) VALUES (1, new.email) "
        "ON CONFLICT DO UPDATE SET contact = contact || excluded.last",
        "UPDATE copy SET contact = p.email, id = 1 FROM person p WHERE p.id = copy.id",
    ],
)
def test_a_column_that_a_trigger_fills_from_a_denied_one_is_hidden(body, database):
    seed = f"""CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT, email TEXT);
        CREATE TABLE copy (id INTEGER PRIMARY KEY, contact TEXT, last TEXT);
        CREATE TRIGGER copied AFTER UPDATE ON person BEGIN {body}; END;"""
    authority = DatabaseAuthority(database("sqlite", seed), policy=Policy(deny_columns="person.email"))
    assert authority.execute("SELECT contact FROM copy").status == "refused"
    assert authority.execute("SELECT id FROM copy").ok


def test_so_is_one_that_mysql_s_upsert_fills(database):
    seed = """CREATE TABLE person (id INT PRIMARY KEY, email TEXT);
        CREATE TABLE copy (id INT PRIMARY KEY, contact TEXT);
        CREATE TRIGGER copied AFTER UPDATE ON person FOR EACH ROW
            INSERT INTO copy (id) VALUES (new.id) ON DUPLICATE KEY UPDATE contact = new.email;"""
    authority = DatabaseAuthority(database("mysql", seed), policy=Policy(deny_columns="person.email"))
    assert authority.execute("SELECT contact FROM copy").status == "refused"
    assert authority.execute("SELECT id FROM copy").ok


def test_an_import_s_error_quotes_no_denied_cell_to_a_model(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,born\n1,03/04/1985\n")
    tools = DatabaseTools(DatabaseAuthority(path, policy=Policy(deny_columns="born")))
    for name, arguments in (("list_tables", {}), ("execute_sql", {"sql": "SELECT id FROM t"})):
        error = tools.call(name, arguments).error
        assert "cannot be read" in error and "1985" not in error
