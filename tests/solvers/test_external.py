import json

import pytest

import harness
from harness.reports.compare.grouping import grouped
from harness.runs.publishing.publish import publish
from harness.runs.publishing.reproduce import reproduce
from tests.models.endpoint import Raw
from tests.runs.pets import gold


@pytest.fixture
def words(pets, endpoint):
    def assistant(call):
        kg = int(call.body["id"][1:])
        odd = {
            1: Raw({"sql": None}),
            2: Raw({"error": "oops"}, 500),
            3: Raw({"sql": "DELETE FROM pet"}),
            4: Raw({"sql": f"Here you are:\n```sql\n{gold(4)}\n```"}),
        }
        return odd.get(kg, Raw({"sql": gold(kg)}))

    endpoint.reply = assistant
    return [
        "arm=external",
        "system=http",
        f"system.url={pets.url}/ask",
        "spending.backoff_s=0.01",
        *pets.data,
    ]


def test_it_gets_the_bare_question_and_is_never_repaired(words, endpoint):
    (run,) = harness.run(*words)
    statuses = [trace.status for trace in run.traces()]
    assert statuses == ["ok", "abstained", "error", "refused", "ok", "ok", "ok", "ok"]
    assert (run.summary.correct, run.summary.tokens, run.summary.cost_usd) == (5, None, None)
    (sent,) = (call.body for call in endpoint.calls if call.body["id"] == "q3")
    assert sent == {
        "id": "q3",
        "question": "How many pets weigh over 3 kg?",
        "evidence": "",
        "database": "main",
    }


def test_a_finished_run_is_never_reused_but_reproduces(words, endpoint, tmp_path):
    (first,) = harness.run(*words)
    endpoint.reply = lambda call: Raw({"sql": gold(call.body["id"][1:]), "tokens": 10, "cost_usd": 0.5})
    (second,) = harness.run(*words, "system.headers.X-Key=hunter2-hunter2")
    assert (first.summary.correct, second.summary.correct) == (5, 8)
    assert (second.summary.tokens, second.summary.cost_usd) == (80, 4)
    assert not any(b"hunter2" in path.read_bytes() for path in second.folder.rglob("*") if path.is_file())
    calls = len(endpoint.calls)
    assert reproduce(publish(first, tmp_path / "shelf")).reproduced and len(endpoint.calls) == calls


def test_a_published_run_does_not_say_where_the_system_is(words, endpoint, tmp_path):
    answer, broken = endpoint.reply, Raw({"error": f"No route from {endpoint.url}"}, 500)
    endpoint.reply = lambda call: broken if call.body["id"] == "q0" else answer(call)
    for run in harness.run(*words, f"system.url={endpoint.url}/ask,{endpoint.url}/ask?v=2"):
        published = publish(run, tmp_path / "public", overwrite=True)
        assert (published.summary.label, published.summary.model) == ("external", "system")
    assert reproduce(published).reproduced
    files = (path for path in (tmp_path / "public").rglob("*") if path.is_file())
    assert not [path for path in files if "127.0.0.1" in path.read_text()]


def test_a_dead_service_leaves_no_score(cli, pets, words, endpoint):
    endpoint.reply = lambda call: Raw({"error": "down"}, 503)
    done = cli("run", *words)
    assert done.exit_code != 0 and not any(run.finished for run in pets.runs())


def test_replayed_sql_is_not_held_to_our_linking(pets):
    sql = "SELECT COUNT(*) FROM pet JOIN owner ON owner.id = owner_id WHERE kg > {}"
    rows = (json.dumps({"id": f"q{kg}", "sql": sql.format(kg)}) for kg in range(8))
    (path := pets.folder / "theirs.jsonl").write_text("\n".join(rows))
    link = ["link.max_tables=1", "link.embeddings=false"]
    assert harness.run("model=replay", f"model.path={path}", *link, *pets.data)[0].summary.correct == 8


def test_runs_of_two_assistants_are_two_rows(pets, tmp_path):
    (tmp_path / "two_bots.py").write_text("good = lambda **_: 'SELECT 4'\nbad = lambda **_: 'SELECT 99'\n")
    words = ("arm=external", "system=python", "system.function=two_bots:good,two_bots:bad", *pets.data)
    rows = grouped(harness.run(*words, config_dir=tmp_path), ["system.function"])
    assert [row.label for row in rows] == ["two_bots:good", "two_bots:bad"]


def test_secrets_in_the_body_are_not_stored_and_the_run_reproduces(words, tmp_path):
    body = "system.body.dsn=postgresql://ann:hunter2pw@db/shop", "system.body.api_key=hunter2-key"
    (run,) = harness.run(*words, *body)
    assert not any(b"hunter2" in path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
    published = publish(run, tmp_path / "shelf")
    assert reproduce(published).reproduced
    assert not any(trace.result_digest for trace in published.traces())


def test_each_run_has_a_budget_and_a_name_of_its_own(words, endpoint, tmp_path):
    endpoint.reply = lambda call: Raw({"sql": gold(call.body["id"][1:]), "cost_usd": 0.05})
    runs = [harness.run(*words, "spending.budget_usd=1")[0] for _ in range(4)]
    runs += harness.run(*words, f"output_dir={tmp_path / 'another checkout'}")
    assert [run.summary.correct for run in runs] == [8] * 5
    assert len({run.folder.name for run in runs}) == 5


def test_systems_that_differ_only_in_a_masked_option_get_a_run_each(words, endpoint):
    endpoint.reply = lambda call: Raw(
        {"sql": gold(call.body["id"][1:]) if call.body["prompt_key"] == "b" else None}
    )
    assert [run.summary.correct for run in harness.run(*words, "system.body.prompt_key=a,b")] == [0, 8]


def test_a_resumed_run_with_only_a_failing_question_left_finishes(cli, pets, words, endpoint):
    assistant, quick = endpoint.reply, [*words, "spending.retries=0"]
    endpoint.reply = lambda call: Raw({}, 429) if call.body["id"] == "q2" else assistant(call)
    assert cli("run", *quick).exit_code == 1
    endpoint.reply = lambda call: Raw({}, 502)
    assert "has stopped answering" in cli("run", *quick).stderr
    endpoint.reply = assistant
    assert "Resuming, with 7 of 8 done. If the system" in cli("run", *quick).stderr
    assert [(run.summary.correct, run.summary.model_calls) for run in pets.runs()] == [(5, 8)]


def test_what_a_function_prints_stays_out_of_the_json(cli, pets, tmp_path):
    (tmp_path / "loud_bot.py").write_text("def answer(question): print('thinking'); return 'SELECT 4'")
    words = ("arm=external", "system=python", "system.function=loud_bot:answer", *pets.data)
    assert json.loads(cli("run", *words, "--json", "--config-dir", tmp_path).stdout)["n"] == 8
