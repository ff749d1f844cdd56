import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec import structs

from harness.reports.tables import printable_line
from harness.store.fingerprint import Data
from tests.reports.stored import MARKUP, call, store, traces


def suite(root, label, *repeats, **changes):
    """Each repeat is the verdicts of two traps, such as `++- +++`."""
    made = [
        trace
        for repeat, text in enumerate(repeats)
        for trap, verdicts in zip(("joins", "nulls"), text.split(), strict=True)
        for trace in traces(verdicts, trap, trap=trap, repeat=repeat, **changes)
    ]
    return store(root, label, made).folder


@pytest.mark.parametrize(
    ("before", "after", "options", "failed"),
    [
        (["++- ++"], ["++- ++"], "", []),
        (["++- +-"], ["+++ +-"], "", []),
        (["++- ++"], ["+-- ++"], "", ["overall", "trap joins"]),
        (["++- +-"], ["+-- ++"], "", ["trap joins"]),
        (["++- ++"], ["+-+ ++"], "", []),
        (["++- ++"], ["+-+ ++"], "--protect joins", ["trap joins"]),
        (["+++ ++"], ["++- ++"], "--tolerance 0.2", ["trap joins"]),
        (["+++ ++"], ["++- ++"], "--tolerance 0.2 --trap-tolerance 0.34", []),
        (["+++ ++"], ["++- ++"], "--tolerance 0.19 --trap-tolerance 0.34", ["overall"]),
        (["+++ ++"], ["++- ++"], "--tolerance 0.5 --trap-tolerance 0.5 --protect joins", ["trap joins"]),
        (["+++ ++", "++- ++"], ["++- ++", "++- ++"], "--protect joins", []),
        (["+++ ++", "+++ --"], ["+++ --"], "", []),
        (["+++ ++", "+++ ++"], ["+++ ++", "+++ +-"], "", ["overall", "trap nulls"]),
        (["+++ ++", "++- ++"], ["+-+ ++"], "", ["overall", "trap joins"]),
        (["+++ ++"], ["+++ ++"], "--max-cost 0.05 --max-cost-per-correct 0.01 --max-latency-ms 100", []),
        (["+++ ++"], ["+++ ++"], "--max-cost 0.04 --max-latency-ms 99", ["cost", "p95 latency"]),
        (["+++ ++"], ["+++ ++"], "--max-cost-per-correct 0", ["cost per correct"]),
    ],
)
def test_decisions(tmp_path, cli, before, after, options, failed):
    done = cli(
        "gate", suite(tmp_path, "a", *before), suite(tmp_path, "b", *after), "--json", *options.split()
    )
    assert [check["name"] for check in json.loads(done.stdout)["checks"] if not check["passed"]] == failed
    assert done.exit_code == bool(failed)


def test_a_failure_names_the_trap_its_cases_and_their_cause_in_every_format(tmp_path, cli):
    runs = suite(tmp_path, "a", "++ +-"), suite(tmp_path, "b", "+- ++")
    xml, markdown = tmp_path / "new folder" / "gate.xml", tmp_path / "gate.md"
    done = cli("gate", *runs, "--junit", xml, "--markdown", markdown)
    assert done.stdout.splitlines()[-1] == "Gate failed on trap joins"
    assert "joins1  joins  assembly: values differ" in done.stdout
    assert (
        "#### joins1 (joins)\n\n**Question:** Question joins1?\n\n**Cause:** assembly" in markdown.read_text()
    )
    tests = ElementTree.parse(xml).find("testsuite")
    assert (tests.get("tests"), tests.get("failures")) == ("3", "1")
    assert tests.findtext("testcase[@name='trap joins']/failure") == "joins1: assembly: values differ"


def test_markup_and_control_characters_stay_text(tmp_path, cli):
    before = store(tmp_path, "a", traces("+", trap=MARKUP))
    after = store(tmp_path, "b", traces("-", trap=MARKUP, status="error", reason=f"{MARKUP}\0\uffff"))
    done = cli("gate", before.folder, after.folder, "--junit", tmp_path / "gate.xml")
    names = [case.get("name") for case in ElementTree.parse(tmp_path / "gate.xml").iter("testcase")]
    assert names == ["overall", f"trap {printable_line(MARKUP)}"]
    assert "\\x1b[31m" in done.stdout


def test_an_unknown_cost_is_not_under_a_ceiling(tmp_path, cli):
    runs = suite(tmp_path, "a", "+ +"), suite(tmp_path, "b", "+ +", calls=(call(cost=None),))
    assert (cli("gate", *runs).exit_code, cli("gate", *runs, "--max-cost", 100).exit_code) == (0, 1)


@pytest.mark.parametrize(("latency", "replayed"), [(-11_000.0, False), (0.1, True)])
def test_an_unknown_latency_is_not_under_a_ceiling(tmp_path, cli, latency, replayed):
    after = store(tmp_path, "b", traces("+", latency_ms=latency), replayed=replayed)
    done = cli("gate", store(tmp_path, "a", traces("+")).folder, after.folder, "--max-latency-ms", 1)
    assert done.exit_code == 1 and "unknown, ceiling" in done.stdout


def test_the_comment_keeps_users_text_as_text_and_fits_on_github(tmp_path, cli):
    text = f"{MARKUP} @team #12 a/b#3 GH-4 ann@a.invalid www.a.invalid\n# h\n- i"
    fields = {
        "trap": text,
        "question": text,
        "sql": f"```\n{text}" * 20,
        "failure_kind": "other",
        "failure_evidence": text,
    }
    before, after = (store(tmp_path, sign, traces(sign * 300, f"{MARKUP}", **fields)) for sign in "+-")
    cli("gate", before.folder, after.folder, "--markdown", tmp_path / "gate.md")
    comment = (tmp_path / "gate.md").read_text()
    tokens = MarkdownIt().enable("table").parse(comment)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close", "code_inline"}
    quoted = {child.content for child in inline if child.type == "code_inline"}
    assert quoted == {"@team", "#12", "a/b#3", "GH-4", "ann@a.invalid"}
    assert not {"html_block", "bullet_list_open"} & {token.type for token in tokens}
    assert len(comment) < 65_536 and "Also lost" in comment and "\x1b" not in comment


def test_runs_that_share_no_case_are_refused(tmp_path, cli):
    other = store(tmp_path, "b", traces("+", question="Another?"), Data("edited", {}))
    done = cli("gate", store(tmp_path, "a", traces("+")).folder, other.folder)
    assert done.exit_code == 2 and "share no unedited case" in done.stderr


@pytest.mark.parametrize("shared", [1, 3])
def test_the_baselines_own_replies_are_refused(tmp_path, cli, shared):
    answers = traces("+++")
    before, after = (
        store(tmp_path, "a", answers),
        store(tmp_path, "b", answers[:shared] + traces("+++")[shared:]),
    )
    done = cli("gate", before.folder, after.folder)
    assert done.exit_code == 2
    assert f"{shared} of the candidate's 3 replies" in done.stderr and "fresh=true" in done.stderr


def test_equal_text_from_other_calls_and_runs_with_no_model_pass(tmp_path, cli):
    nameless = structs.replace(call(), reply=replace(call().reply, id=""))
    for calls in ((), (nameless,)):
        before, after = (suite(tmp_path, label, "+ +", calls=calls) for label in "ab")
        assert (cli("gate", before, after).exit_code, cli("gate", before, before).exit_code) == (0, 2)


def test_bad_input_is_refused(tmp_path, cli):
    runs = suite(tmp_path, "a", "+ +"), suite(tmp_path, "b", "+ +")
    assert "Did you mean 'joins'?" in cli("gate", *runs, "--protect", "jions").stderr
    assert cli("gate", *runs, "--tolerance", 2).exit_code == 2
    metrics = [store(tmp_path, metric, traces("+"), metric=metric).folder for metric in ("bird", "suite")]
    assert "different metrics" in cli("gate", *metrics).stderr


def test_the_gate_does_not_pass_on_nothing(cli, tmp_path):
    flaky, wrong = suite(tmp_path, "old", "++ ++", "-- --"), suite(tmp_path, "new", "-- --")
    result = cli("gate", flaky, wrong)
    assert (result.exit_code, "flaky in the baseline" in result.output) == (2, True)


def test_a_trap_that_only_the_candidate_has_cannot_be_protected(cli, tmp_path):
    runs = (store(tmp_path, trap, traces("++", trap=trap)).folder for trap in ("joins", "metric"))
    result = cli("gate", *runs, "--protect", "metric")
    assert (result.exit_code, "The baseline has no trap 'metric'" in result.output) == (2, True)
