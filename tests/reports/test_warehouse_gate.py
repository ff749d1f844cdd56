"""The gate on real runs of an external system, while the suite, the schema and the data change."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from tests.postgres import PASSWORD

SEED = """
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer_id INTEGER, amount INTEGER, void INTEGER);
INSERT INTO customer VALUES (1, 'Quirin'), (2, 'Zenobia'), (3, 'Ysolde');
INSERT INTO sale VALUES (1, 1, 70001, 0), (2, 2, 20002, 0), (3, 2, 5003, 1);
"""
GOLD = {
    "idle": "SELECT name FROM customer c WHERE NOT EXISTS (SELECT 1 FROM sale WHERE customer_id = c.id)",
    "revenue": "SELECT SUM(amount) FROM sale WHERE void = 0",
    "sales": "SELECT COUNT(*) FROM sale",
    "names": "SELECT name FROM customer",
}
NOT_IN = "SELECT name FROM customer WHERE id NOT IN (SELECT customer_id FROM sale)"
UNFILTERED, WITH_ID = "SELECT SUM(amount) FROM sale", "SELECT id, name FROM customer"


@pytest.fixture
def team(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = {}
    monkeypatch.setitem(
        sys.modules, "assistant", SimpleNamespace(answer=lambda id: answers[id], __file__=__file__)
    )

    class Team:
        database = str(tmp_path / "shop.sqlite")

        def change(self, script):
            with closing(sqlite3.connect(self.database)) as connection:
                connection.executescript(script)

        def run(self, *words, gold=GOLD, **given):
            cases = ({"id": id, "question": f"Show {id}?", "ref_sql": gold[id], "trap": id} for id in gold)
            (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
            answers.update(gold | given)
            (tmp_path / "answers.jsonl").write_text(
                "\n".join(json.dumps({"id": id, "sql": answers[id]}) for id in gold)
            )
            system = ["arm=external", "system=python", "system.function=assistant:answer"]
            suite = ["dataset=suite", "dataset.path=cases.jsonl", f"dataset.databases={self.database}"]
            done = cli(
                "run",
                *suite,
                *(() if "model=replay" in words else system),
                *words,
                "tracking.enabled=false",
                "--json",
            )
            assert done.exit_code == 0, done.output
            return json.loads(done.stdout)["folder"]

        def freeze(self, *words, **given):
            assert cli("publish", self.run(*words, **given), "--to", "baseline").exit_code == 0

        def gate(self, candidate, *options):
            done = cli("gate", "baseline", candidate, "--json", "--markdown", "gate.md", *options)
            assert done.exit_code in (0, 1), done.output
            found = json.loads(done.stdout)
            assert done.exit_code == (not found["passed"])
            lost = [loss["id"] for loss in found["checks"][0]["lost"]]
            return SimpleNamespace(**found, lost=lost, markdown=(tmp_path / "gate.md").read_text())

    team = Team()
    team.change(SEED)
    return team


def ids(changes):
    return [change["id"] for change in changes]


def test_new_data_outdates_a_lucky_verdict_and_hides_no_regression(team, tmp_path):
    team.freeze(idle=NOT_IN)
    team.change("INSERT INTO sale VALUES (4, NULL, 9, 0)")
    unlucky = team.run(idle=NOT_IN + " ORDER BY 1")
    found = team.gate(unlucky)
    assert (found.passed, found.outdated) == (True, ["idle"])
    assert found.markdown.startswith("## Gate passed on 4 shared cases (1 outdated)")
    assert found.schema_changes == ["The schema is the same, but the data changed."]

    same, worse = team.run(idle=NOT_IN), team.run(idle=NOT_IN, revenue=UNFILTERED)
    found = team.gate(worse)
    assert (found.passed, found.lost, found.outdated) == (False, ["revenue"], ["idle"])

    # With no database, only the very same query is excused.
    (tmp_path / "shop.sqlite").unlink()
    assert (team.gate(same).passed, team.gate(worse).lost) == (True, ["revenue"])
    found = team.gate(unlucky)
    assert found.lost == ["idle"] and "not checked" in found.notes[0]


def test_a_policy_that_refuses_the_baselines_query_too_is_no_excuse(team):
    team.freeze()
    team.change("INSERT INTO customer VALUES (4, 'Xaver')")
    found = team.gate(team.run("policy.deny_columns=[sale.amount]"))
    assert found.lost == ["revenue"] and found.schema_changes[0].startswith("policy.deny_columns changed")


def test_a_run_that_did_not_finish_is_not_replaced_by_an_earlier_one(team, cli):
    team.freeze()
    earlier, latest = team.run(), Path(team.run(revenue=UNFILTERED))
    (latest / "summary.json").unlink()
    for name in ("external", latest.name.split(".")[1][:8]):
        done = cli("gate", "baseline", name)
        assert done.exit_code == 2 and "not finished" in done.output
    assert team.gate(earlier).passed


def test_a_loss_says_how_the_system_failed_without_its_words(team):
    team.freeze()
    comment = team.gate(
        team.run("system.retries=0", "system.concurrency=1", sales={"rows": "Quirin"})
    ).markdown
    assert "The call failed (the reply has no" in comment and "rows" not in comment


def test_a_refused_function_names_the_option_that_allows_it(team):
    team.freeze()
    assert "policy.allow_functions" in team.gate(team.run(sales="SELECT * FROM our_sales()")).markdown


def test_expected_rows_in_a_spreadsheet_go_out_of_date(team, tmp_path):
    (tmp_path / "cases.csv").write_text("id,question,expected_rows,options\nsales,How many?,2,rounding=no")
    folder = team.run("dataset.path=cases.csv")
    assert "stored rows, which new data can outdate" in (Path(folder) / "traces.jsonl").read_text()


def test_changes_to_the_suite_are_listed_and_never_pass_in_silence(team):
    team.freeze()
    gold = {"idle": GOLD["idle"], "names": GOLD["names"], "revenue": UNFILTERED, "new": "SELECT 1"}
    candidate = team.run(gold=gold, revenue=GOLD["revenue"], new="SELECT 2")
    found = team.gate(candidate)
    assert (ids(found.added), ids(found.removed), ids(found.edited)) == (["new"], ["sales"], ["revenue"])
    assert found.markdown.startswith("## Gate passed on 2 shared cases (1 removed, 1 edited)")
    assert "| revenue | edited | right | wrong | Show revenue? |" in found.markdown
    for option in ("--protect sales", "--protect revenue", "--min-shared 1"):
        assert not team.gate(candidate, *option.split()).passed
    assert team.gate(team.run(gold={"idle": GOLD["idle"]})).markdown.startswith(
        "## Gate failed on shared cases"
    )


def test_a_case_whose_id_changed_is_still_compared(team, tmp_path):
    def sheet(*names, **wrong):
        rows = "".join(f"Show {name}?,{GOLD[name]},rounding=no\n" for name in names)
        (tmp_path / "cases.csv").write_text(f"question,ref_sql,options\n{rows}")
        return {str(at): wrong.get(name, GOLD[name]) for at, name in enumerate(names)}

    team.freeze("dataset.path=cases.csv", **sheet("idle", "names", "revenue"))
    inserted = sheet("idle", "names", "sales", "revenue", revenue=UNFILTERED)
    found = team.gate(team.run("dataset.path=cases.csv", **inserted))
    assert (found.passed, found.lost, ids(found.added), found.edited) == (False, ["3"], ["2"], [])
    found = team.gate(team.run("dataset.path=cases.csv", **sheet("revenue", "names")))
    assert (found.passed, found.shared, ids(found.removed)) == (True, 2, ["0 (in the baseline)"])


def test_a_gold_query_that_no_longer_runs_fails_the_gate(team):
    team.freeze()
    team.change("ALTER TABLE sale RENAME void TO voided")
    found = team.gate(team.run())
    assert found.lost == ["revenue"] and "gold fails" in found.markdown
    assert found.schema_changes == ["Column sale.void was removed.", "Column sale.voided was added."]


def test_a_change_of_metric_counts_neither_for_nor_against(team):
    team.freeze("scorer.metric=suite", names=WITH_ID)
    found = team.gate(team.run("scorer.metric=business", names=WITH_ID + " ORDER BY 2"))
    assert (found.passed, found.gained, found.outdated) == (True, [], ["names"])
    assert team.gate(team.run("scorer.metric=business", names="SELECT id FROM customer")).lost == ["names"]


def test_a_baseline_with_no_sql_gets_only_the_gains_that_its_own_metric_allows(team):
    replay = "model=replay", "model.path=answers.jsonl"
    team.freeze(*replay, "scorer.metric=suite", names=WITH_ID, revenue=UNFILTERED)
    found = team.gate(team.run(*replay, "scorer.metric=business", names="SELECT name, id FROM customer"))
    assert (found.passed, ids(found.gained)) == (True, ["revenue"])
    assert team.gate(team.run(*replay, "scorer.metric=business", sales="SELECT 0")).lost == ["sales"]


def test_the_comment_shows_each_loss_and_cells_only_on_request(team):
    team.freeze(sales="SELECT 0")
    candidate = team.run(
        revenue=UNFILTERED,
        idle="SELECT name FROM customer -- ```\n",
        names="SELECT json_extract('{}', name) FROM customer",
    )
    comment = team.gate(candidate).markdown
    queries = [token.content.strip() for token in MarkdownIt().parse(comment) if token.type == "fence"]
    assert {UNFILTERED, GOLD["revenue"], "SELECT name FROM customer -- ```"} <= set(queries)
    assert "Show revenue?" in comment and "missing filter: The answer lacks the gold's condition" in comment
    assert comment.index("Cases lost") < comment.index("Cases gained") < comment.index("Show sales?")
    cells = ["Quirin", "95006", "90003"]
    assert [cell for cell in cells if cell in json.dumps(vars(team.gate(candidate)))] == []
    assert all(cell in team.gate(candidate, "--show-rows").markdown for cell in cells)


def test_a_live_warehouse_with_a_new_comment_column_and_rows(team, postgres, monkeypatch):
    team.database = postgres.create_database(SEED)
    team.freeze(idle=NOT_IN)
    postgres.run(
        team.database,
        "COMMENT ON COLUMN sale.void IS 'Cancelled'; ALTER TABLE sale ALTER amount TYPE bigint;"
        "CREATE TABLE region (id int); INSERT INTO sale VALUES (4, NULL, 9, 0)",
    )
    candidate = team.run(idle=NOT_IN + " ORDER BY 1")
    locked_out = team.gate(candidate)
    assert locked_out.lost == ["idle"] and "127.0.0.1" not in locked_out.markdown
    monkeypatch.setenv("PGPASSWORD", PASSWORD)  # Only a new process has workers that see it.
    subprocess.run([sys.executable, "-m", "harness", "gate", "baseline", candidate], check=True)
    found = team.gate(candidate, "--databases", team.database)
    assert (found.passed, found.outdated) == (True, ["idle"])
    assert {change.lower() for change in found.schema_changes} == {
        "the type of column sale.amount changed from integer to bigint.",
        "the comment on column sale.void was added.",
        "table region was added.",
    }
