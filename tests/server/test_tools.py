import asyncio
import json
import os
import sys
from datetime import date

import pytest
from mcp import Client, StdioServerParameters

from harness.database.authority import DatabaseAuthority
from harness.database.settings import MAX_REPLY_BYTES, Limits
from harness.database.workers.pool import POOL
from harness.search.tools.toolbox import FEW_TABLES, DatabaseTools
from harness.server.tools import build_server
from tests.database.clinic import ENDLESS, ENGINES, POLICY, SECRETS, SEED, create


@pytest.fixture
def db(request, tmp_path):
    return create(getattr(request, "param", "sqlite"), tmp_path, SEED, request)


def talk(server, *calls):
    """The replies of a real client's calls. A call with no name lists the tools."""

    async def session():
        async with Client(server) as client:
            return [await (client.call_tool(*call) if call else client.list_tools()) for call in calls]

    return asyncio.run(session())


def serve(db, **settings):
    return build_server(DatabaseAuthority(db, **settings), embeddings=False)


def test_exactly_five_typed_read_only_tools(db):
    tools = talk(serve(db), ())[0].tools
    assert [t.name for t in tools] == [
        "list_tables",
        "describe_table",
        "search_schema",
        "validate_sql",
        "execute_sql",
    ]
    assert all(tool.output_schema and tool.description and tool.annotations.read_only_hint for tool in tools)


@pytest.mark.parametrize("db", ENGINES, indirect=True)
def test_a_write_is_refused_before_the_database_is_contacted_and_a_read_succeeds(db, monkeypatch):
    server = serve(db)
    with monkeypatch.context() as patch:
        patch.setattr(POOL, "lend", lambda address: pytest.fail("a worker was asked for"))
        (write,) = talk(server, ("execute_sql", {"sql": "DELETE FROM pet"}))
    assert write.is_error and "refused (not_a_query)" in write.content[0].text
    (read,) = talk(server, ("execute_sql", {"sql": "SELECT count(*) AS n FROM pet"}))
    assert read.structured_content == {"columns": ["n"], "rows": [[3]], "truncated": False}


@pytest.mark.parametrize("db", ENGINES, indirect=True)
def test_a_table_is_described_by_the_name_that_a_query_would_use(db):
    home = "public" if str(db).startswith("postgresql") else "main"
    names = ['"vet"', f"{home}.Vet", f'"{home}"."vet"', "elsewhere.vet", f"{home}.rich"]
    replies = talk(serve(db, policy=POLICY), *(("describe_table", {"table": name}) for name in names))
    assert [reply.is_error for reply in replies] == [False, False, False, True, True]
    assert {reply.structured_content["name"] for reply in replies[:3]} == {"vet"}


@pytest.mark.parametrize("db", ENGINES, indirect=True)
def test_denials_hold_in_every_tool_and_each_decision_is_logged(db, tmp_path):
    calls = [
        ("list_tables", {}),
        ("describe_table", {"table": "vet"}),
        ("search_schema", {"query": "vet salary vault hush 987654"}),
        ("describe_table", {"table": "rich"}),
        ("validate_sql", {"sql": "SELECT * FROM vet"}),
        ("execute_sql", {"sql": "SELECT * FROM rich"}),
    ]
    replies = talk(serve(db, policy=POLICY, audit_log=tmp_path / "audit.jsonl"), *calls)
    assert not any(word in str(replies) for word in (*SECRETS, "salary", "vault"))
    assert [reply.is_error for reply in replies] == [False, False, False, True, False, True]
    listed, described, found, _, checked, _ = (reply.structured_content for reply in replies)
    assert listed["total"] == 6 and "vet" in found["tables"][0]["name"]
    assert (described["columns"][1]["samples"], described["referenced_by"]) == (["Ada"], ["pet"])
    assert described["notes"] == [f"Today is {date.today()}."]
    assert (checked["valid"], checked["code"]) == (False, "denied_column")
    log = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    assert [entry["code"] for entry in log] == [None] * 3 + ["unknown_table", "denied_column", "denied_table"]


def test_pages_limits_and_odd_cells(db):
    first, last, capped, odd = (
        reply.structured_content
        for reply in talk(
            serve(db, limits=Limits(max_rows=2)),
            ("list_tables", {"limit": 6}),
            ("list_tables", {"offset": 6}),
            ("execute_sql", {"sql": "SELECT id FROM pet", "max_rows": 99}),
            ("execute_sql", {"sql": "SELECT x'ff', 1e999"}),
        )
    )
    assert (first["next_offset"], len(last["tables"]), last["next_offset"]) == (6, 4, None)
    assert (capped["rows"], capped["truncated"]) == ([[1], [2]], True)
    assert odd["rows"] == [["\\xff", "Infinity"]]


def test_large_integers_stay_exact_for_a_client_that_reads_doubles(tmp_path):
    db = create("duckdb", tmp_path, "CREATE TABLE t AS SELECT 1234567890123456789 AS id")
    calls = ("execute_sql", {"sql": "SELECT id, [-id], 7 FROM t"}), ("describe_table", {"table": "t"})
    rows, described = (json.loads(r.content[0].text, parse_int=float) for r in talk(serve(db), *calls))
    assert rows["rows"] == [["1234567890123456789", ["-1234567890123456789"], 7]]
    assert described["columns"][0]["samples"] == ["1234567890123456789"]


def test_every_reply_fits_a_model_and_says_when_it_is_cut(tmp_path):
    columns = ", ".join(f"'{'é' * 100}' AS c{n}" for n in range(900))
    db = create("sqlite", tmp_path, f"CREATE TABLE wide AS SELECT {columns}")
    many = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 900) SELECT i, c0 FROM n, wide"
    )
    replies = talk(
        serve(db),
        ("execute_sql", {"sql": many}),
        ("execute_sql", {"sql": "SELECT * FROM wide"}),
        ("describe_table", {"table": "wide"}),
        ("describe_table", {"table": "wide", "offset": 899}),
    )
    assert all(len(reply.content[0].text.encode()) <= MAX_REPLY_BYTES for reply in replies)
    rows, one_row, first, last = (reply.structured_content for reply in replies)
    assert rows["truncated"] and f"Cut to {len(rows['rows'])} of 900 rows" in rows["notes"][0]
    assert one_row["truncated"] and one_row["rows"][0][899].endswith("é…")
    assert f"offset={len(first['columns'])}" in first["notes"][-1] and last["columns"][0]["name"] == "c899"


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
def test_a_cancelled_call_stops_its_query(db, tmp_path):
    log = tmp_path / "log"

    async def session():
        async with Client(serve(db, audit_log=log)) as client:
            await client.call_tool("validate_sql", {"sql": ENDLESS})
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.call_tool("execute_sql", {"sql": ENDLESS}), 0.5)
            while len(log.read_text().splitlines()) < 2:
                await asyncio.sleep(0.02)
            return await client.call_tool("execute_sql", {"sql": "SELECT 1"})

    assert asyncio.run(session()).structured_content["rows"] == [[1]]
    assert json.loads(log.read_text().splitlines()[1])["code"] == "cancelled"


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (("run_sql", {}), "Use list_tables"),
        (("execute_sql", {"query": "SELECT 1"}), "sql: Field required"),
        (("execute_sql", '{"sql": '), "not JSON"),
        (("list_tables", "[]"), "Bad arguments"),
    ],
)
def test_a_bad_call_says_what_to_change(db, call, advice):
    assert advice in DatabaseTools(DatabaseAuthority(db)).call(*call).error


def test_outside_knowledge_is_added_to_replies(db):
    tools = DatabaseTools(
        DatabaseAuthority(db), False, knowledge=lambda text, tables: [text + tables[0].name]
    )
    assert tools.call("search_schema", {"query": "vault "}).content["notes"] == ["vault vault"]
    assert tools.call("describe_table", '{"table": "pet"}').content["notes"] == ["pet"]


def test_failures_reach_the_client_in_words(db, tmp_path):
    calls = [("list_tables", {}), ("validate_sql", {"sql": "SELECT 1"}), ("execute_sql", {"sql": "SELECT 1"})]
    for server, words in (
        (serve(tmp_path / "gone.sqlite"), "no database file"),
        (serve(db, audit_log=tmp_path), "audit log"),
    ):
        assert all(reply.is_error and words in reply.content[0].text for reply in talk(server, *calls))


def test_the_command_serves_on_stdio(db, tmp_path):
    words = ["-m", "harness", "serve", "--db", db, "--deny-table", "vault", "--audit-log", tmp_path / "log"]
    server = StdioServerParameters(command=sys.executable, args=list(map(str, words)))
    replies = talk(server, *(("execute_sql", {"sql": f"SELECT * FROM {name}"}) for name in ("pet", "vault")))
    assert [reply.is_error for reply in replies] == [False, True]
    assert len((tmp_path / "log").read_text().splitlines()) == 2


@pytest.mark.parametrize("count", [FEW_TABLES, FEW_TABLES + 1])
def test_only_a_large_schema_is_indexed_before_it_is_searched(tmp_path, monkeypatch, count):
    monkeypatch.setenv("SQLHARNESS_CACHE", str(tmp_path))
    db = create("sqlite", tmp_path, "".join(f"CREATE TABLE t{n} (a);" for n in range(count)))
    DatabaseTools(DatabaseAuthority(db, audit_log=tmp_path / "log"), embeddings=False).warm_up()
    assert len(list(tmp_path.glob("tables/*"))) == (count > FEW_TABLES)
    assert not (tmp_path / "log").exists()


def test_the_command_indexes_once_a_client_has_listed_the_tools(tmp_path):
    db = create("sqlite", tmp_path, SEED + "".join(f"CREATE TABLE t{n} (a);" for n in range(FEW_TABLES)))
    words = ["-m", "harness", "serve", "--db", db, "--no-embeddings", "--audit-log", tmp_path / "log"]
    env = os.environ | {"SQLHARNESS_CACHE": str(tmp_path)}
    server = StdioServerParameters(command=sys.executable, args=list(map(str, words)), env=env)

    async def session():
        async with Client(server) as client:
            await client.list_tools()
            while not any(tmp_path.glob("tables/*.msgpack")):
                await asyncio.sleep(0.05)
            return await client.call_tool("search_schema", {"query": "vault"})

    assert asyncio.run(session()).structured_content["tables"][0]["name"] == "vault"


def test_a_result_too_wide_for_a_reply_is_an_error(tmp_path):
    columns = ", ".join(f"1 AS a_rather_long_column_name_{n}" for n in range(1900))
    db = create("sqlite", tmp_path, f"CREATE TABLE wide AS SELECT {columns}")
    (reply,) = talk(serve(db), ("execute_sql", {"sql": "SELECT * FROM wide"}))
    assert reply.is_error and "Select fewer columns" in reply.content[0].text


def test_a_big_cell_leaves_the_other_columns_their_samples(tmp_path):
    db = create("sqlite", tmp_path, "CREATE TABLE photo AS SELECT 'cat' AS title, zeroblob(3000000) AS image")
    (reply,) = talk(serve(db), ("describe_table", {"table": "photo"}))
    assert reply.structured_content["columns"][0]["samples"] == ["cat"]


def test_a_table_is_described_in_any_quotes(tmp_path):
    db = create("sqlite", tmp_path, 'CREATE TABLE "a""b c" (x)')
    names = ['"a""b c"', '[a"b c]', 'main.`a"b c`', 'a"b c']
    assert not any(r.is_error for r in talk(serve(db), *(("describe_table", {"table": n}) for n in names)))
