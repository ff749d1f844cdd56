import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
import yaml

import harness
from harness.runs.publishing.publish import publish
from tests.runs.pets import asked_kg, asks_for_graph, gold, question, reply


@pytest.fixture
def shelf(pets):
    return pets.folder / "shelf"


@pytest.fixture
def published(pets, shelf):
    run = publish(harness.run("arm=no_retrieval", *pets.words)[0], shelf)
    shutil.rmtree(pets.outputs)
    return run


@pytest.fixture
def reproduce(cli, shelf):
    return lambda run, *words: cli("reproduce", run.folder.name[:6], "--from", shelf, *words)


def everything_in(run):
    return "".join(path.read_text() for path in run.folder.rglob("*") if path.is_file())


def edit(path, change):
    content = yaml.safe_load(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_it_reproduces_with_no_call_wherever_the_data_is(published, reproduce, pets, endpoint):
    calls, moved = len(endpoint.calls), pets.cases.rename(pets.folder / "moved é.jsonl")
    assert "dataset.path=" in reproduce(published).stderr
    done = reproduce(published, f"dataset.path={moved}")
    assert (done.exit_code, len(endpoint.calls)) == (0, calls)
    assert done.stdout == f"Reproduced {published.folder.name}: all 8 verdicts agree (7 right).\n"


def test_one_changed_row_makes_it_refuse(published, reproduce, pets):
    with closing(sqlite3.connect(pets.db)) as connection, connection:
        connection.execute("UPDATE owner SET name = 'Ada' WHERE id = 1")
    done = reproduce(published)
    assert done.exit_code == 1 and "Refused" in done.stdout and "Changed data: databases." in done.stdout


def test_a_changed_prompt_is_named(published, reproduce):
    published.prompt("parser.prompt").write_text("Another prompt")
    done = reproduce(published)
    assert done.exit_code == 1 and "Changed prompt: parser.prompt" in done.stdout


def test_other_code_and_packages_are_named_but_the_verdicts_decide(published, reproduce):
    def age(fingerprint):
        fingerprint["code"]["harness.intent"] = fingerprint["packages"]["sqlglot"] = "older"

    edit(published.folder / "fingerprint.json", age)
    done = reproduce(published)
    assert done.exit_code == 0
    assert "Changed code: harness.intent" in done.stdout and "Changed package: sqlglot" in done.stdout


def test_a_forged_verdict_or_total_is_found(published, reproduce):
    edit(published.folder / "summary.json", lambda summary: summary.update(correct=8))
    assert reproduce(published).exit_code == 1
    traces = published.folder / "traces.jsonl"
    traces.write_text(traces.read_text().replace('"correct":false', '"correct":true'))
    assert json.loads(reproduce(published, "--json").stdout)["flipped"] == ["q3"]


def test_live_reports_the_drift(published, reproduce, pets, endpoint):
    endpoint.reply = lambda call: reply(call) if asks_for_graph(call) else gold(asked_kg(call))
    done = reproduce(published, "--live", f"model.base_url={pets.url}")
    assert done.exit_code == 1 and "drifted: 8/8 right, 7 as published" in done.stdout


def test_it_holds_examples_by_id_only(pets, shelf, endpoint, reproduce, tmp_path):
    endpoint.reply = lambda call: f"You asked: {question(asked_kg(call))}\n{reply(call)}"
    (path := tmp_path / "theirs.txt").write_text("SELECT 'their own query'\n" * 8)
    runs = [
        *harness.run("arm=free_plan,oracle", *pets.words),
        *harness.run("model=replay", f"model.path={path}", *pets.data),
    ]
    for run in (publish(run, shelf) for run in runs):
        assert not [
            text
            for text in ("weigh over", "COUNT(name)", "their own", pets.url)
            if text in everything_in(run)
        ]
        assert reproduce(run).exit_code == 0


def test_a_cascades_first_try_is_stripped_like_the_rest(pets, shelf, reproduce):
    run = publish(harness.run("arm=cascade", "cascade.parser.threshold=1", *pets.words)[0], shelf)
    first = next(run.traces()).first_try
    assert (first.intent.graph, first.retrieved, first.reason) == (None, (), None)
    assert first.sql and first.intent.confidence and reproduce(run).exit_code == 0


def test_publishing_never_overwrites_other_replies(cli, published, pets, shelf):
    (again,) = harness.run("arm=no_retrieval", *pets.words)
    assert "other replies" in cli("publish", again.folder, "--to", shelf).stderr


UNTRUSTED = {
    "a target": lambda c, canary: c["parser"].update(_target_="pathlib.Path.write_text", data=str(canary)),
    "a nested target": lambda c, canary: c["parser"]["model"].update(name=[{"_target_": "os.mkdir"}]),
    "a job": lambda c, canary: c.update(link={"_target_": "harness.runs.cluster.Dask"}),
    "the environment": lambda c, canary: c["parser"]["model"].update(name="${oc.env:HOME}"),
    "hydra": lambda c, canary: c.update(hydra={"searchpath": []}),
    "an endpoint": lambda c, canary: c["parser"]["model"].update(base_url="http://127.0.0.1:1"),
    "a key's variable": lambda c, canary: c["parser"]["model"].update(api_key_env="HOME"),
    "a server": lambda c, canary: c["dataset"].update(databases="postgresql://127.0.0.1:1/x"),
    "an output folder": lambda c, canary: c.update(output_dir=str(canary)),
}


def test_a_published_config_is_untrusted(published, reproduce, tmp_path):
    path, canary = published.folder / "config.yaml", tmp_path / "canary"
    original = path.read_text()
    for name, change in UNTRUSTED.items():
        path.write_text(original)
        edit(path, lambda config, change=change: change(config, canary))
        done = reproduce(published)
        assert (done.exit_code, canary.exists(), "config.yaml" in done.stderr) == (2, False, True), name
    path.write_text(f"arm: !!python/object/apply:os.mkdir ['{canary}']")
    assert (reproduce(published).exit_code, canary.exists()) == (2, False)


def test_a_prompt_cannot_reach_python(cli, pets, tmp_path):
    (prompt := tmp_path / "prompt.j2").write_text("{{ question.__class__.__init__.__globals__ }}")
    done = cli("run", *pets.words, f"assembler.prompt={prompt}")
    assert done.exit_code == 2 and "unsafe" in done.stderr


def test_more_databases_than_the_publisher_had_do_no_harm(pets, shelf, reproduce):
    questions = [
        {"db_id": name, "question": question(kg), "query": gold(kg)} for name in "ab" for kg in range(4)
    ]
    (path := pets.folder / "dev.json").write_text(json.dumps(questions))

    def add_database(name):
        (folder := pets.folder / "database" / name).mkdir(parents=True)
        shutil.copy(pets.db, folder / f"{name}.sqlite")

    add_database("b")
    data = ["dataset=spider", f"dataset.path={path}", "dataset.skip_missing=true", "dataset.limit=3"]
    (run,) = harness.run(*data, *pets.model, f"output_dir={pets.outputs}", "tracking.enabled=false")
    add_database("a")
    assert reproduce(publish(run, shelf)).exit_code == 0


def test_a_key_in_the_address_or_the_body_is_sent_but_never_stored(pets, endpoint, shelf, reproduce):
    url = endpoint.url.replace("//", "//SECRET1@")
    (run,) = harness.run(*pets.words, f"model.base_url={url}", "model.extra_body.api_key=SECRET2")
    assert endpoint.calls[0].body["api_key"] == "SECRET2"
    assert reproduce(publish(run, shelf)).exit_code == 0
    assert not [file for file in pets.folder.rglob("*") if file.is_file() and b"SECRET" in file.read_bytes()]


def test_replacing_a_publication_writes_it_again_though_its_answers_are_the_same(cli, pets, shelf):
    (run,) = harness.run(*pets.words)
    old = publish(run, shelf)
    old.finish(replace(old.summary, commit="0" * 40 + "+"))
    assert publish(run, shelf, overwrite=True).summary.commit == run.summary.commit
