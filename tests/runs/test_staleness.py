"""A score is always that of the data, code and prompts that the command names."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

import harness
from harness.config.compose import Composer
from harness.runs.plan import Planner
from harness.runs.publishing.publish import publish
from harness.runs.publishing.reproduce import reproduce
from harness.runs.sweep import sweep
from tests.runs.pets import EXPECTED, SEED, reply, verdicts


@pytest.fixture
def mine(pets, monkeypatch):
    """Write files into a folder of the user's own."""
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(files):
        for name, text in files.items():
            (pets.folder / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
            (pets.folder / "mine" / name).write_text(text)
        return pets.folder / "mine"

    return write


def fingerprint(*words, config_dir=None):
    return Planner()(*sweep(words, composer=Composer(config_dir=config_dir)).configs()[0]).fingerprint


def test_a_write_during_the_run_stops_it_and_a_touch_does_not(cli, pets, endpoint):
    def touching(call):
        os.utime(pets.db)
        return reply(call)

    def writing(call):
        with closing(sqlite3.connect(pets.db)) as connection, connection:
            connection.execute("INSERT INTO pet VALUES ('New', 50, 1)")
        return reply(call)

    endpoint.reply = touching
    assert verdicts(harness.run(*pets.words)[0]) == EXPECTED
    endpoint.reply = writing
    done = cli("run", *pets.words, "model.name=other")
    assert done.exit_code == 2 and "changed while the run worked" in done.stderr
    assert [run.finished for run in pets.runs()] == [True, False]


def test_a_live_database_is_scored_afresh_from_cached_replies(pets, endpoint, postgres):
    words = [*pets.words, "link.values=false"]
    first, other = postgres.create_database(SEED), postgres.create_database(f"{SEED} DELETE FROM pet;")
    runs = [harness.run(*words, f"dataset.databases={url}")[0] for url in (first, first, other)]
    assert [run.summary.correct for run in runs] == [7, 7, 8]
    assert len({run.folder for run in runs}) == 3 and len(endpoint.calls) == pets.n


IMPORTING = """
from dataclasses import dataclass
from harness import Retrieval
import {0}_top

@dataclass(frozen=True)
class Own:
    async def __call__(self, job):
        from {0}_package import inner
        return Retrieval()
"""


@pytest.mark.parametrize("edited", ["own.py", "top.py", "deep.py", "package/inner.py"])
def test_every_module_that_a_component_imports_counts(pets, mine, edited):
    name = edited.replace("/", "_").removesuffix(".py")  # Modules stay imported between tests.
    files = {
        "own.py": IMPORTING.format(name),
        "top.py": f"import {name}_deep\n",
        "deep.py": "",
        "package/inner.py": "",
    }
    folder = mine({f"{name}_{path}": text for path, text in files.items()})
    mine({"retriever/own.yaml": f"_target_: {name}_own.Own", "unrelated.py": ""})
    before = fingerprint("retriever=own", *pets.words, config_dir=folder)
    mine({"unrelated.py": "x = 1"})
    assert fingerprint("retriever=own", *pets.words, config_dir=folder) == before
    mine({f"{name}_{edited}": files[edited] + "\nx = 1\n"})
    assert fingerprint("retriever=own", *pets.words, config_dir=folder).run_id != before.run_id


@pytest.mark.parametrize(
    "change",
    [
        "spending.second_chances=5",
        "policy.deny_columns=[owner.name]",
        "scorer.metric=bird",
        "limits.max_rows=1",
        "assembler.temperature=0.1",
        "hints={folder}/text",
        "prompt={folder}/text",
        "assembler.prompt={folder}/text",
        "parser.prompt={folder}/text",
        "parser.guide={folder}/text",
        "retriever.k=1",
        "solver=self_consistency",
        "cascade=distilled",
        "repeats=2",
        "route=none",
    ],
)
def test_whatever_can_change_an_answer_changes_the_hash(pets, change):
    (pets.folder / "text").write_text("Some text")
    words = ["arm=full", "assembler=vote", *pets.words]
    assert (
        fingerprint(*words, change.format(folder=pets.folder)).config_hash != fingerprint(*words).config_hash
    )


GREEDY = """
from dataclasses import dataclass
import harness

@dataclass(frozen=True)
class Greedy({base}):
    def bind(self, dataset):
        open({canary!r}, "w").close()

    async def __call__(self, job):
        return harness.Retrieval()
"""


@pytest.mark.parametrize("base", ["object", "harness.Oracle"])
def test_gold_reaches_only_oracles(pets, mine, base):
    canary, module = pets.folder / "bound", f"greedy_{len(base)}"
    source = GREEDY.format(base=base, canary=str(canary))
    folder = mine({f"{module}.py": source, "retriever/greedy.yaml": f"_target_: {module}.Greedy"})
    (run,) = harness.run("retriever=greedy", *pets.words, config_dir=folder)
    assert canary.exists() == run.summary.oracle == (base != "object")


def test_repeated_and_missing_traces_are_named(cli, pets):
    (run,) = harness.run(*pets.words)
    path = run.folder / "traces.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:5]))
    done = cli("publish", run.folder, "--to", pets.folder / "shelf")
    assert "5 of the run's 8 traces" in done.stderr and not (pets.folder / "shelf").exists()
    (run.folder / "summary.json").unlink()
    path.write_text("".join(lines[:5] + lines[:2]))
    assert "line 6: damaged (example 'q0' is on line 1 too)" in cli("run", *pets.words).stderr


def test_preflight_renders_each_arms_real_prompts(cli, pets):
    reports = json.loads(
        cli("preflight", "-m", "arm=direct,few_shot,no_graph,full", *pets.words, "--json").stdout
    )
    direct, few_shot, no_graph, full = (report["estimate"] for report in reports)
    assert direct["input_tokens"] < min(few_shot["input_tokens"], no_graph["input_tokens"])
    assert (direct["model_calls"], full["model_calls"]) == (8, 16)
    (bad := pets.folder / "bad.jsonl").write_text("{not json")
    done = cli("preflight", "arm=few_shot", f"retriever.path={bad}", *pets.words)
    assert done.exit_code == 2 and "bad.jsonl" in done.stderr


def test_a_table_that_the_hints_name_is_linked(pets):
    (hints := pets.folder / "rules.txt").write_text("Count only rows whose Owner.name is set.")
    link = ["link.max_tables=1", "link.embeddings=false", "dataset.limit=1"]
    plain, hinted = (harness.run(*pets.words, *link, *more)[0] for more in ([], [f"hints={hints}"]))
    assert [set(next(run.traces()).tables) for run in (plain, hinted)] == [{"pet"}, {"pet", "owner"}]


def test_a_trace_holds_each_prompt_as_sent_and_the_schema_is_stored_once(pets, endpoint):
    (hints := pets.folder / "rules.txt").write_text("A rule\n\n\ue002that looks like a reference")
    (run,) = harness.run(*pets.words, f"hints={hints}")
    sent = sorted([message["content"] for message in call.messages] for call in endpoint.calls)
    assert sorted([message.content for message in trace.calls[0].messages] for trace in run.traces()) == sent
    stored = "".join((run.folder / name).read_text() for name in ("traces.jsonl", "texts.jsonl"))
    assert stored.count("CREATE TABLE pet") == 1


def test_a_test_set_without_gold_has_no_accuracy_and_a_submission(cli, pets):
    (databases := pets.folder / "test_databases" / "pets").mkdir(parents=True)
    pets.db.rename(databases / "pets.sqlite")
    rows = [
        {
            "question_id": 0,
            "db_id": "pets",
            "question": "How many pets weigh over 1 kg?",
            "evidence": "",
            "SQL": "",
        }
    ]
    (path := pets.folder / "test.json").write_text(json.dumps(rows))
    done = cli("run", "dataset=bird", f"dataset.path={path}", *pets.data[3:], *pets.model)
    (run,) = pets.runs()
    assert done.exit_code == 0 and "no gold" in done.stdout and run.summary.accuracy is None
    assert "kg > 1" in json.loads((run.folder / "predictions.bird.json").read_text())["0"]


def test_only_a_question_about_today_gets_the_date_and_still_reproduces(pets, endpoint):
    pets.cases.write_text(pets.cases.read_text().replace("over 1 kg?", "over 1 kg this week?"))
    first, second = harness.run("today=2031-05-06,2031-05-07", *pets.words)
    dated = [call.prompt.partition("Today's date: ")[2][:10] for call in endpoint.calls]
    assert sorted(dated) == [""] * 7 + ["2031-05-06", "2031-05-07"]
    assert first.folder != second.folder and first.summary.config_hash == second.summary.config_hash
    assert reproduce(publish(first, pets.folder / "shelf")).reproduced


def test_gold_that_reads_the_clock_is_scored_again_the_next_day(pets):
    days = ("today=2031-05-06", "today=2031-05-07")
    assert len({fingerprint(day, *pets.words).run_id for day in days}) == 1
    pets.cases.write_text(pets.cases.read_text().replace("kg > 1", "kg > 1 AND date('now') > '2020'"))
    assert len({fingerprint(day, *pets.words).run_id for day in days}) == 2
