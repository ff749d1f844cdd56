import json

import pytest
from click.testing import CliRunner

from harness.cli.main import main
from tests.database.clinic import ENDLESS, SEED, create
from tests.postgres import PASSWORD


@pytest.fixture
def db(tmp_path):
    return create("sqlite", tmp_path, SEED)


def test_a_table(cli, db):
    result = cli("query", "-- lightest\nSELECT name, kg FROM pet WHERE id = 3", "--db", db)
    assert (result.exit_code, result.stdout, result.stderr) == (
        0,
        "name  kg\n----  ----\nc     NULL\n",
        "1 row\n",
    )


def test_sql_from_stdin(db):
    result = CliRunner().invoke(
        main, ["query", "-", "--json"], "\ufeffSELECT 1\r\n".encode(), {"SQLHARNESS_DB": str(db)}
    )
    assert json.loads(result.stdout)["rows"] == [[1]]


@pytest.mark.parametrize(
    ("words", "exit_code", "expected"),
    [
        (["SELECT id FROM pet", "--max-rows", 1], 0, {"status": "ok", "rows": [[1]], "truncated": True}),
        (["DELETE FROM pet"], 1, {"status": "refused", "sql": "DELETE FROM pet", "rows": []}),
        (["SELECT '\udcff'"], 1, {"code": "syntax"}),
        (["SELECT id FROM pet, vet"], 1, {"status": "error"}),
        ([ENDLESS, "--timeout", 0.05], 1, {"status": "timeout"}),
        (["SELECT * FROM payroll", "--deny-column", "kg, salary"], 1, {"code": "denied_column"}),
        (["SELECT * FROM vet", "--allow-table", "pet"], 1, {"code": "denied_table"}),
        (["SELECT * FROM pet, vet", "--max-cost", 2], 1, {"code": "too_costly"}),
    ],
)
def test_json_and_exit_status(cli, db, words, exit_code, expected):
    result = cli("query", *words, "--db", db, "--json")
    printed = json.loads(result.stdout)
    assert result.exit_code == exit_code and printed.items() >= expected.items()
    assert printed.keys() >= {"status", "sql", "columns", "rows", "truncated", "reason"}


@pytest.mark.parametrize("words", [["--db", "gone.sqlite"], ["--timeout", "0"], ["--allow-table", ""]])
def test_bad_input(cli, db, words):
    result = cli("query", "SELECT 1", "--db", db, *words)
    assert (result.exit_code, result.stdout) == (2, "") and "Error: " in result.stderr


def test_a_writable_role_is_pointed_out_and_the_log_keeps_no_secret(cli, postgres, postgres_url, tmp_path):
    log = tmp_path / "logs" / "audit.jsonl"
    owner = cli("query", "SELECT 'a cell' || 1", "--db", postgres_url, "--audit-log", log)
    reader = cli(
        "query", "SELECT chr(122)::int", "--db", postgres.as_reader(postgres_url), "--audit-log", log
    )
    assert "superuser" in owner.stderr and '"z"' in reader.stderr
    assert [json.loads(line)["status"] for line in log.read_text().splitlines()] == ["ok", "error"]
    assert not any(text in log.read_text() for text in (PASSWORD, "a cell1", '\\"z'))
    assert PASSWORD not in owner.output + reader.output and log.stat().st_mode & 0o077 == 0


def test_the_log_masks_secrets_but_not_the_sql_around_them(cli, db, tmp_path):
    sql = "SELECT /* ab://c: */ 'https://h/?token='||name FROM pet /* @ */ WHERE name != 'pg://u:hunter2@h'"
    cli("query", sql, "--db", db, "--audit-log", tmp_path / "log")
    logged = json.loads((tmp_path / "log").read_text())["sql"]
    assert "||name FROM pet" in logged and "hunter2" not in logged


def test_the_log_may_be_in_the_home_folder_but_not_in_the_database(cli, db, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    cli("query", "SELECT 1", "--db", db, "--audit-log", "~/log")
    assert (tmp_path / "log").exists()
    before = db.read_bytes()
    assert cli("query", "SELECT 1", "--db", db, "--audit-log", db).exit_code == 2
    assert db.read_bytes() == before


def test_a_misspelt_allow_list_is_pointed_out_with_the_refusal(cli, db):
    assert "matches nothing" in cli("query", "SELECT id FROM pet", "--db", db, "--allow-table", "pets").stderr
