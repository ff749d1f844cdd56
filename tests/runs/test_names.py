"""Runs by name, and reproduction from history."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from harness.config.names import CONF, stable
from harness.runs.publishing import pinned
from harness.store.run import find_run


def test_no_two_components_share_a_stable_name():
    text = "".join(path.read_text() for path in CONF.rglob("*.yaml"))
    targets = set(re.findall(r"_target_: (harness\.[\w.]+)", text))
    assert len(set(map(stable, targets))) == len(targets) > 30


def test_a_run_is_published_listed_and_found_by_name_or_arm(cli, pets, monkeypatch):
    monkeypatch.chdir(pets.folder)
    direct, plan = harness.run("arm=direct,free_plan", *pets.words)
    assert cli("publish", "direct", "--name", "baseline").exit_code == 0
    assert "another run is published as" in cli("publish", "free_plan", "--name", "baseline").stderr
    assert "cannot name a run" in cli("publish", "free_plan", "--name", "cafe").stderr
    assert "as suite-free_plan" in cli("publish", "free_plan").stdout
    assert find_run("baseline").summary.config_hash == direct.summary.config_hash
    assert find_run("free_plan").folder.name == plan.folder.name
    assert f"| baseline | {direct.summary.config_hash} |" in Path("experiments/README.md").read_text()
    listed = [(one["where"], one["name"]) for one in json.loads(cli("list", "--json").stdout)]
    assert listed == [
        ("published", "baseline"),
        ("published", "suite-free_plan"),
        ("local", ""),
        ("local", ""),
    ]
    assert cli("reproduce", "baseline").exit_code == cli("gate", "baseline", "free_plan").exit_code == 0
    assert "Did you mean 'baseline'" in cli("reproduce", "basline").stderr


def test_a_publication_holds_no_path_and_its_data_is_found_by_content(
    cli, pets, tmp_path_factory, monkeypatch
):
    (hints := pets.folder / "rules.txt").write_text("A rule")
    (run,) = harness.run(*pets.words, f"hints={hints}")
    shelf, data = tmp_path_factory.mktemp("shelf"), tmp_path_factory.mktemp("data")
    cli("publish", run.folder, "--to", shelf)
    assert not any(pets.folder.name in path.read_text() for path in shelf.rglob("*") if path.is_file())

    monkeypatch.setenv("SQLHARNESS_CACHE", str(data / "another machine"))
    monkeypatch.delenv("SQLHARNESS_DATA", raising=False)
    assert "--data FOLDER" in cli("reproduce", "direct", "--from", shelf).stderr
    for name in ("a", "b"):
        (data / name).mkdir()
        shutil.copy(pets.db, data / name)
        (data / name / "cases.jsonl").write_text(
            pets.cases.read_text().replace("over", name * (name == "a") + "over")
        )
    assert cli("reproduce", "direct", "--from", shelf, "--data", data).exit_code == 0


PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import zipfile

def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/sqlharness-0-py3-none-any.whl", "w") as wheel:
        wheel.write("harness/__main__.py")
        about = "Metadata-Version: 2.1\\nName: sqlharness\\nVersion: 0\\n"
        wheel.writestr("sqlharness-0.dist-info/METADATA", about)
        wheel.writestr("sqlharness-0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("sqlharness-0.dist-info/RECORD", "")
    return "sqlharness-0-py3-none-any.whl"
"""
OLD_CODE = "import os, sys; print('old code', sys.argv[1], sorted(os.listdir(sys.argv[2]))[0]); sys.exit(1)"


def test_pinned_installs_the_recorded_commit_and_finds_a_removed_run(cli, pets, monkeypatch, capfd):
    """A tiny stand-in for the project, since the real one takes minutes to install."""
    (clone := pets.folder / "clone" / "harness").mkdir(parents=True)
    monkeypatch.chdir(clone.parent)
    monkeypatch.setattr(pinned, "SOURCE", clone)

    def commit(files):
        for name, text in files.items():
            Path(name).write_text(text)
        who = "-c user.name=a -c user.email=a@example.invalid"
        script = f"git init -q && git add -A && git {who} commit -qm step && git rev-parse HEAD"
        return subprocess.check_output(script, shell=True, text=True).strip()

    old = commit({"pyproject.toml": PROJECT, "backend.py": BACKEND, "harness/__main__.py": OLD_CODE})
    (run,) = harness.run(*pets.words)
    cli("publish", run.folder)
    config_hash, published = run.summary.config_hash, Path("experiments", run.summary.config_hash)

    def edit(name, **changes):
        (published / name).write_text(json.dumps(json.loads((published / name).read_text()) | changes))

    edit("fingerprint.json", packages={"sqlglot": "1.0\n--index-url=http://127.0.0.1:1"})
    edit("summary.json", commit="0" * 40)
    assert "not in the history" in cli("reproduce", config_hash, "--pinned").stderr
    edit("summary.json", commit=old)
    commit({"harness/__main__.py": "print('new code')"})
    shutil.rmtree("experiments")
    commit({})
    assert "Add --pinned" in cli("reproduce", config_hash[:6]).stderr
    assert cli("reproduce", config_hash[:6], "--pinned").exit_code == 1
    assert "old code reproduce config.yaml" in capfd.readouterr().out
    with pytest.raises(harness.HarnessError, match="or its git history"):
        pinned.reproduce_pinned("c0000", Path("experiments"), [])


def test_an_arm_s_name_stands_for_the_run_that_was_last_asked_for(pets):
    first, _, again = (harness.run(*pets.words, f"dataset.limit={limit}")[0] for limit in (2, 3, 2))
    assert find_run("direct", first.folder.parents[1]).folder == first.folder == again.folder


def test_further_request_fields_may_have_numbers_as_keys_and_secrets_in_lists(pets, endpoint):
    fields = "model.extra_body={logit_bias:{50256:-100},fallbacks:[{api_key:hunter2-key}]}"
    (run,) = harness.run(*pets.words, fields)
    assert endpoint.calls[-1].body["logit_bias"] == {"50256": -100}
    assert not any(b"hunter2" in path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
