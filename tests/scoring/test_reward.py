import multiprocessing
import pickle
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.core.errors import InputError
from harness.database.authority import DatabaseAuthority
from harness.datasets.predictions import read_predictions
from harness.datasets.source import DatasetSource
from harness.models.extract import CANNOT_ANSWER, extract_sql
from harness.scoring.reward import Reward, _query
from harness.scoring.scorer import Scorer
from tests.datasets.files import bird, bird_question, suite
from tests.scoring.pets import FOREVER
from tests.scoring.test_official import CASES

GOLD = "SELECT name, kg FROM pet"


@pytest.fixture
def questions(tmp_path):
    return bird(tmp_path, [bird_question(1, SQL=GOLD), bird_question(2, SQL="SELECT count(*) FROM pet")])


@pytest.fixture
def queries_run(monkeypatch):
    queries, execute = [], DatabaseAuthority.execute_unguarded

    def recording(self, texts, *others):
        queries.extend(texts)
        return execute(self, texts, *others)

    monkeypatch.setattr(DatabaseAuthority, "execute_unguarded", recording)
    return queries


def test_it_reads_completions_as_trainers_pass_them(questions):
    completions = [
        GOLD,
        f"<think>SELECT 1</think>\n```sql\n{GOLD}\n```",
        [{"role": "assistant", "content": f"<answer>{GOLD}</answer>"}],
        [
            {"role": "assistant", "content": [{"type": "text", "text": GOLD}]},
            {"role": "tool", "content": "ok"},
        ],
        "SELECT name FROM pet",
        f"<think>{GOLD}",
        "CANNOT_ANSWER",
        [{"role": "assistant", "content": None}],
        "",
        "SELECT '\ud800'",
    ]
    reward = Reward(questions)
    rewards = reward(prompts=["?"] * 10, completions=completions, id=[1] * 10, trainer_state=None)
    assert rewards == [1.0] * 4 + [0.0] * 6
    assert (reward(completions=[], id=[]), reward.__name__) == ([], "execution_reward")


PIECES = [
    *"ab1 .*;'\"`<>()|/-\n:",
    "```",
    "</think>",
    "<sql>",
    "<|end|>",
    "[THINK]",
    CANNOT_ANSWER,
    " FROM t",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), st.sampled_from(["{}", "```sql\n{}\n```"]))
def test_its_shortcut_reads_a_completion_as_a_run_does(tail, form):
    found = extract_sql(text := form.format(f"SELECT {tail}"))
    assert _query(text) == (CANNOT_ANSWER if found.abstained else found.sql or "")


@pytest.mark.parametrize("metric", ["bird", "spider", "business"])
def test_its_verdicts_are_the_scorers(tmp_path, metric):
    cases = [
        case for case in CASES if case[1].startswith("SELECT") and "\n" not in case[1] and ";" not in case[1]
    ]
    path = bird(tmp_path, [bird_question(n, SQL=case[0]) for n, case in enumerate(cases)])
    dataset, answers = DatasetSource(path).load(), [case[1] for case in cases]
    verdicts = Scorer(metric).open(dataset).score(zip(dataset.examples, answers, strict=True))
    assert Reward(path, metric)(answers, range(len(cases))) == [float(one.correct) for one in verdicts]


def test_each_gold_and_each_distinct_query_runs_once(questions, queries_run):
    reward = Reward(questions)
    for _ in range(2):
        assert reward(["SELECT 3", "```sql\nSELECT 3\n```", "SELECT 3", GOLD], [2, 2, 1, 1]) == [1, 1, 0, 1]
    assert sorted(queries_run) == ["SELECT 3", "SELECT count(*) FROM pet", GOLD]


def test_a_write_or_an_endless_query_earns_nothing_and_harms_nothing(questions, tmp_path):
    reward = Reward(questions, timeout_s=0.1, partial_credit=0.5)
    completions = ["DELETE FROM pet", f"VACUUM INTO '{tmp_path}/copy'", FOREVER, "SELECT 3"]
    assert reward(completions, [2] * 4) == [0, 0, 0, 1]
    assert reward(["SELECT 1 + 2", GOLD], [2, 1]) == [1, 1]  # In threads, after that slow call.
    assert not (tmp_path / "copy").exists()


def test_nothing_is_remembered_from_before_the_data_changed(questions, tmp_path):
    reward = Reward(questions)
    assert reward(["SELECT 3"], [2]) == [1]
    with closing(sqlite3.connect(tmp_path / "dev_databases/zoo/zoo.sqlite")) as connection, connection:
        connection.execute("DELETE FROM pet WHERE kg IS NULL")
    assert reward(["SELECT 3", "SELECT 2"], [2, 2]) == [0, 1]


def test_partial_credit_and_soft_f1(questions):
    completions = [GOLD, "SELECT name, 0 FROM pet", "SELECT 7", "SELECT colour FROM pet"]
    assert Reward(questions, partial_credit=0.1)(completions, [1] * 4) == [1, 0.1, 0.1, 0]
    assert Reward(questions, soft_f1=True, partial_credit=0.1)(completions, [1] * 4) == [1, 0.5, 0.1, 0]


def test_a_suite_rewards_expected_rows_and_abstention(tmp_path):
    cases = [{"question": "How many?", "expected_rows": 3}, {"question": "Why?", "ref_sql": None}]
    reward = Reward(suite(tmp_path, cases), partial_credit=0.1)
    completions = ["SELECT count(*) FROM pet", "CANNOT_ANSWER", "CANNOT_ANSWER: no", "Hm.", "SELECT 1"]
    assert reward(completions, [0, 0, 1, 1, 1]) == [1, 0, 1, 0, 0]


def test_it_works_in_another_process_and_folder(questions, monkeypatch):
    monkeypatch.chdir(questions.parent)
    reward = Reward(questions.name)
    assert reward([GOLD], [1]) == [1]
    monkeypatch.chdir(questions.parent.parent)
    assert pickle.loads(pickle.dumps(reward)) is pickle.loads(pickle.dumps(reward))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(reward, completions=[GOLD, GOLD], id=["1", "2"]).result() == [1, 0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda path: Reward(path)([GOLD], [9]), "the id '9'"),
        (lambda path: Reward(path)([GOLD]), "a list `id`"),
        (lambda path: Reward(path)([GOLD], [1, 2]), "same length"),
        (lambda path: Reward(path)([{"role": "assistant", "content": GOLD}], [1]), "a list of messages"),
        (lambda path: Reward(path)([[101, 2023]], [1]), "a list of messages"),
        (lambda path: Reward(path, "spider", soft_f1=True), "metric='bird'"),
        (lambda path: Reward(path, partial_credit=1), "less than 1"),
        (lambda path: Reward(bird(path.parent, [bird_question(1, SQL="")], ())), "no gold"),
    ],
)
def test_a_mistake_is_named(questions, call, cause):
    with pytest.raises(InputError, match=cause):
        call(questions)


def test_published_predictions_get_their_official_score(data):
    reward = Reward(DatasetSource(data / "spider/dev.json", skip_missing=True))
    predictions = read_predictions(data / "predictions/spider_dev/DAIL-SQL+GPT-4.txt", reward.dataset)
    ids = [example.id for example in reward.dataset.examples]
    assert sum(reward([predictions[id] for id in ids], ids)) == 809


def test_reasoning_parts_and_padding_are_not_the_answer(questions):
    answer = {"type": "text", "text": GOLD}
    others = [{"type": "reasoning", "text": "```sql\nSELECT 1\n```"}, {"type": "image", "text": None}]
    completions = [[{"role": "assistant", "content": [other, answer]}] for other in others]
    assert Reward(questions)([*completions, f"{GOLD}<eos><pad><pad>"], id=[1] * 3) == [1.0] * 3
