"""Groups, the paper's table, its plots and corrected gold."""

import csv
import io
import json
from dataclasses import replace
from statistics import stdev

import pytest

from harness.core.files import ASSETS
from harness.core.verdict import Verdict
from harness.reports import plots
from harness.reports.compare.paired import compare
from harness.store.fingerprint import Data
from tests.datasets.files import bird, bird_question
from tests.reports.stored import SHOP, call, store, traces


def run(root, arm, model, *repeats, cost=0.01, seed=0, data=SHOP, **changes):
    made = [
        t for at, signs in enumerate(repeats) for t in traces(signs, repeat=at, calls=[call(cost)], **changes)
    ]
    config = {"arm": arm, "model": {"name": model, "seed": seed}}
    label = f"{arm} model.name={model} model.seed={seed}"
    return store(
        root, label, made, data, config, arm=arm, model=model, repeats=len(repeats), dataset=data.questions
    )


@pytest.fixture
def sweep(tmp_path):
    run(tmp_path, "full", "small", "+" * 18 + "--", "+" * 20, cost=0.02)
    run(tmp_path, "direct", "small", "+" * 4 + "-" * 16, "+" * 6 + "-" * 14)
    run(tmp_path, "full", "large", "+" * 10 + "-" * 10, cost=0.08)
    run(tmp_path, "full", "large", "+" * 14 + "-" * 6, cost=0.08, seed=1)
    run(tmp_path, "direct", "large", "+" * 12 + "-" * 8, cost=0.04)
    return tmp_path


def test_rows_have_the_mean_and_spread_over_repeats_and_seeds(sweep, cli):
    done = cli(
        "compare", sweep, "--by", "arm", "--by", "model.name", "--baseline", "arm=direct", "--format", "csv"
    )
    rows = {(row["arm"], row["model.name"]): row for row in csv.DictReader(io.StringIO(done.stdout))}
    small, large = rows["full", "small"], rows["full", "large"]
    assert [float(small[name]) for name in ("accuracy", "spread")] == pytest.approx([0.95, stdev([0.9, 1])])
    assert [float(large[name]) for name in ("accuracy", "spread")] == pytest.approx([0.6, stdev([0.5, 0.7])])
    assert (small["baseline"], large["baseline"]) == ("direct, small", "direct, large")
    assert (small["finding"], rows["direct", "large"]["spread"], len(rows)) == ("better", "", 4)


def test_the_latex_table(sweep, cli):
    words = "--by arm,model --baseline direct --format latex --columns accuracy,difference,cost"
    lines = cli("compare", sweep, *words.split()).stdout.splitlines()
    assert r"\begin{tabular}{llrrr}" in lines
    assert r"full & small & \textbf{95.0 $\pm$ 7.1} & +70.0$^\dagger$ & \$0.0200 \\" in lines
    assert r"direct & large & 60.0 & - & \$0.0400 \\" in lines


def test_every_metric_gets_a_column_and_text_stays_text_in_latex(tmp_path, cli):
    verdict = Verdict(True, "match", soft_f1=0.5, scores={"r_ves": 1.25})
    run(tmp_path, "[a]", r"m_1--b & ≥5% \input{x}", "++", "++", verdict=verdict, escalated=True)
    table = cli("compare", tmp_path, "--by", "arm,model", "--format", "latex").stdout
    assert "soft F1 & R-VES & escalated" in table and r"50.0 $\pm$ 0.0 & 125.0 $\pm$ 0.0 & 100.0" in table
    assert r"{[}a{]} & m\_1-{}-b \& $\geq$5\% \textbackslash{}input\{x\} &" in table
    assert "R-VES" in cli("compare", tmp_path).stdout


def test_a_baseline_is_a_run_a_label_or_values(sweep, tmp_path_factory):
    other = run(tmp_path_factory.mktemp("other"), "old", "tiny", "-" * 20)
    assert {pair.baseline for pair in compare([sweep], by=["arm", "model"]).pairs} == {"full, small"}
    for choice, label in {
        "direct, large": "direct, large",
        "model=large,direct": "direct, large",
        other.folder: "old, tiny",
    }.items():
        assert {pair.baseline for pair in compare([sweep], by=["arm", "model"], baseline=choice).pairs} == {
            label
        }
    assert compare([sweep], baseline=other).runs[0].label.startswith("old")


def test_rows_on_different_data_are_paired_apart(tmp_path):
    for data in (SHOP, Data("zoo", {})):
        run(tmp_path, "direct", f"m{data.questions}", "+-", data=data)
        run(tmp_path, "full", f"m{data.questions}", "++", data=data)
    pairs = compare([tmp_path], by=["dataset", "arm"]).pairs
    assert [(p.label, p.baseline) for p in pairs] == [
        (f"{d}, full", f"{d}, direct") for d in ("questions", "zoo")
    ]


def test_a_key_that_was_left_out_is_named(sweep):
    assert "A row averages runs that differ in: model.name." in compare([sweep], by=["arm"]).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by model.nme", "Did you mean 'model.name'?"),
        ("--by arm --baseline drect", "none of the rows (full; direct)"),
        ("--columns acuracy", "Did you mean 'accuracy'?"),
        ("--plot cost.jpg", ".pdf, .png or .svg"),
        ("--plot-samples samples.png", "No run has candidates"),
    ],
)
def test_bad_options_are_refused(sweep, cli, options, message):
    done = cli("compare", sweep, *options.split())
    assert done.exit_code == 2 and message in done.stderr


def test_the_plots(sweep, cli):
    for name, start in {"a.pdf": b"%PDF", "b.png": b"\x89PNG"}.items():
        assert cli("compare", sweep, "--by", "arm,model", "--plot", sweep / "new" / name).exit_code == 0
        assert (sweep / "new" / name).read_bytes().startswith(start)
    rows = compare([sweep], by=["arm", "model"]).runs
    front = plots.accuracy_against_cost(rows).axes[0].lines[-1]
    assert front.get_xydata().round(3).tolist() == [[0.01, 0.25], [0.02, 0.95]]
    ensemble = replace(rows[0], accuracy_at_k={1: 0.5, 2: 0.6}, pass_at_k={1: 0.5, 2: 0.8})
    lines = plots.accuracy_against_samples([ensemble, rows[1]]).axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [[0.5, 0.6], [0.5, 0.8], [0.25, 0.25]]


def test_a_run_with_no_gold_has_no_accuracy(tmp_path, cli):
    for arm in ("a", "b"):
        run(tmp_path, arm, "m", "--", verdict=Verdict(False, "no_gold"))
    for form in ("table", "latex", "csv"):
        assert cli("compare", tmp_path, "--format", form, "--plot", tmp_path / "cost.png").exit_code == 0
    assert [row.accuracy for row in compare([tmp_path]).runs] == [None, None]
    assert "no gold" in cli("gate", *tmp_path.glob("runs/*")).stderr


def test_corrected_gold_moves_scores_and_ranks(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = [json.loads(line) for line in (ASSETS / "demo/cases.jsonl").read_text().splitlines()]
    fixed = [case for case in cases if case["id"] in ("null-3", "null-6")]
    for name, tempted in {"a": [], "b": fixed}.items():
        answers = ({"id": c["id"], "sql": c["wrong_sql" if c in tempted else "ref_sql"]} for c in cases)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, answers)))
    cli("run", "-m", "model=replay", "model.path=a.jsonl,b.jsonl", "tracking.enabled=false")
    # The first is found by its text, and the last is another question under a known id.
    corrections = [
        {"id": id, "question": c["question"], "ref_sql": c["wrong_sql"]}
        for id, c in zip(("x", "null-6"), fixed, strict=True)
    ]
    corrections.append({"id": "null-1", "question": "Another?", "ref_sql": "SELECT 1"})
    (tmp_path / "fixed.jsonl").write_text("\n".join(map(json.dumps, corrections)))

    found = compare(["outputs"], by=["model.path"], gold="fixed.jsonl")
    moves = {
        c.label: (c.rank, c.corrected_rank, round(48 * c.corrected_accuracy), c.gained, c.lost)
        for c in found.corrections
    }
    assert moves == {"a.jsonl": (1, 2, 46, 0, 2), "b.jsonl": (2, 1, 48, 2, 0)}
    assert found.notes[-1].startswith("46 examples keep their verdicts")
    assert "Under the corrected gold" in cli("compare", "outputs", "--gold", "fixed.jsonl").stdout


def test_the_later_of_two_runs_counts_in_whichever_order_they_are_named(tmp_path):
    old = store(tmp_path, "m", traces("--"), started="2027-01-01")
    new = store(tmp_path, "m", traces("++"), started="2027-01-02")
    vars(new)["fingerprint"] = old.fingerprint  # One cache.
    assert [compare(runs, by=["arm"]).runs[0].accuracy for runs in ([old, new], [new, old])] == [1, 1]


def test_different_questions_under_one_id_are_not_one_example(tmp_path, cli):
    store(tmp_path, "dev", traces("+-"))
    store(tmp_path, "test", traces("+-", question="Another?"), Data("other", {}))
    assert "different questions under the id 'q0'" in cli("compare", tmp_path, "--by", "dataset").stderr


def test_databases_that_agree_are_not_blamed(tmp_path):
    for label, signs in {"a": "-" * 10, "b": "++" + "-" * 8}.items():
        store(tmp_path, label, [one for name in "xyz" for one in traces(signs, name, database=name)])
    for label in "cd":  # They widen the interval, through Bonferroni's correction.
        store(tmp_path, label, [one for name in "xyz" for one in traces("+" * 10, name, database=name)])
    pair = compare([tmp_path]).pairs[0]
    assert pair.p_corrected < 0.05 and pair.interval.low <= 0 and pair.finding == "too_small"


def test_rows_on_different_data_have_their_own_ranks_and_fronts(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = [bird_question(n, question=f"Number {n}?", SQL=f"SELECT {n}") for n in (1, 2)]
    questions = bird(tmp_path, asked)
    for name, sql in {"a": "SELECT 1", "b": "SELECT 0"}.items():
        (tmp_path / name).with_suffix(".sql").write_text(f"{sql}\n{sql}\n")
    words = ["-m", "dataset=bird", "model=replay", "model.path=a.sql,b.sql", "tracking.enabled=false"]
    questions.with_name("part.json").write_text(json.dumps(asked[:1]))
    cli("run", *words, f"dataset.path={questions}")
    (tmp_path / "a.sql").write_text("SELECT 1\n")
    (tmp_path / "b.sql").write_text("SELECT 0\n")
    cli("run", *words, f"dataset.path={questions.with_name('part.json')}")
    found = compare(["outputs"], by=["dataset.path", "model.path"], gold=questions)
    assert [(one.rank, one.corrected_rank) for one in found.corrections] == [(1, 1), (2, 2)] * 2
    assert len(plots.accuracy_against_cost(found.runs).axes[0].lines) == 4 + 2


def test_a_test_set_counts_examples_and_names_what_gold_and_samples_lack(tmp_path, cli, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    asked = [bird_question(n, question=f"Number {n}?", SQL="") for n in (1, 2)]
    questions = bird(tmp_path, asked)
    (tmp_path / "a.sql").write_text("SELECT 1\nSELECT 1\n")
    (tmp_path / "gold.json").write_text(json.dumps([asked[0] | {"SQL": "SELECT 1"}]))
    words = ["dataset=bird", f"dataset.path={questions}", "model=replay", "model.path=a.sql", "repeats=3"]
    done = cli("run", *words, "tracking.enabled=false")
    assert "2 examples have no gold" in done.stdout and "fewer samples" in done.stderr + caplog.text
    assert compare(["outputs"], gold="gold.json").notes[-1].startswith("1 examples are left out")
