"""A data team's nights, as the docs give them: real runs on PostgreSQL, against a scripted endpoint."""

import json

from tests.models.endpoint import Endpoint
from tests.runs.pets import SEED, asked_kg, gold, question


def test_the_gate_finds_a_providers_regression_that_the_cache_would_hide(
    postgres, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    traps = {1: "light", 2: "light", 8: "heavy", 9: "heavy"}
    cases = [
        {"id": f"q{kg}", "question": question(kg), "ref_sql": gold(kg), "trap": traps[kg]} for kg in traps
    ]
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    words = [
        "dataset=suite",
        "dataset.path=cases.jsonl",
        f"dataset.databases={postgres.create_database(SEED)}",
    ]

    with Endpoint(lambda call: gold(asked_kg(call))) as endpoint:

        def run(*overrides):
            model = ["model=chat", f"model.base_url={endpoint.url}", "tracking.enabled=false"]
            return json.loads(cli("run", *words, *model, *overrides, "--json").stdout)["folder"]

        cli("publish", run("repeats=2"), "--to", "baseline")
        (baseline,) = tmp_path.glob("baseline/*")
        assert cli("gate", baseline, run("repeats=2", "fresh=true")).exit_code == 0

        endpoint.reply = lambda call: gold(asked_kg(call)).replace("> 9", ">= 9")
        cached = cli("gate", baseline, run("repeats=2"))
        candidate = run("repeats=2", "fresh=true")

    assert cached.exit_code == 2 and "fresh=true" in cached.stderr
    failed = cli("gate", baseline, candidate)
    assert failed.exit_code == 1 and "q9" in failed.stdout
    assert failed.stdout.splitlines()[-1] == "Gate failed on overall, trap heavy"
    assert cli("inspect", baseline, candidate, "--to", "page.html").exit_code == 0
    assert "kg >= 9" in (tmp_path / "page.html").read_text()
