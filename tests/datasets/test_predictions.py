import json
import sqlite3
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.errors import InputError
from harness.datasets.predictions import (
    BIRD_SEPARATOR,
    export_bird,
    export_spider,
    read_predictions,
    read_samples,
)
from harness.datasets.source import DatasetSource
from tests.datasets.files import bird, bird_question, write

ALL = {"7": "SELECT 1", "2": None, "2#2": "SELECT 3"}
ZOO, FARM = f"{BIRD_SEPARATOR}zoo", f"{BIRD_SEPARATOR}farm"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Ids that are not positions, one of them twice, and one database absent: as in Mini-Dev."""
    questions = [bird_question(7), bird_question(2, db="farm"), bird_question(2)]
    return DatasetSource(bird(tmp_path_factory.mktemp("bird"), questions), skip_missing=True).load()


FORMS = {
    "bird.json": {"0": f"SELECT 1{ZOO}", "1": 0, "2": f"SELECT 3{ZOO}"},
    "keys out of order.json": {"2": "SELECT 3", "0": "SELECT 1", "1": None},
    "list.json": ["SELECT 1", None, "SELECT 3"],
    "ids.jsonl": [{"id": 2, "sql": None}, {"ID": "2", "SQL": "SELECT 3"}, {"id": 7, "sql": "SELECT 1"}],
    "records.json": [{"question_id": id, "predicted_sql": sql} for id, sql in ALL.items()],
    "sheet.csv": "Model A\nID;SQL\n7;SELECT 1\n2;\n2;SELECT 3\n",
    "through pandas.csv": "question_id,predicted_sql\n7.0,SELECT 1\n2.0,NULL\n2.0,SELECT 3\n",
    "beside the gold.json": [{"id": id, "SQL": "SELECT 0", "predicted_sql": sql} for id, sql in ALL.items()],
    "as Defog writes.csv": "id,query,generated_query\n7,SELECT 0,SELECT 1\n2,SELECT 0,\n2,SELECT 0,SELECT 3",
    "no ids.csv": "question,predicted_sql\nQ7?,SELECT 1\nQ2?,\nQ2?,SELECT 3",
    "no ids.json": [{"question": f"Q{id[0]}?", "pred": sql} for id, sql in ALL.items()],
    "reworded.jsonl": [{"id": id, "question": "Another?", "sql": sql} for id, sql in ALL.items()],
    "typed databases.txt": "SELECT 1\t Zoo\nNO_ANSWER\tFARM \nSELECT 3\tzoo\n",
    "null as text.json": {"7": "SELECT 1", "2": "null", "2#2": "SELECT 3"},
    "null in a list.json": ["SELECT 1", "null", "SELECT 3"],
    "null on a line.txt": "SELECT 1\nNULL\nSELECT 3",
    "replies.jsonl": [
        {"id": id, "reply": f"```sql\n{sql}\n```" if sql else "Sorry."} for id, sql in ALL.items()
    ],
    "lines.txt": "SELECT 1\nNO_ANSWER\nSELECT 3",
    "an empty line is no answer.txt": "SELECT 1\n\nSELECT 3\n",
    "windows.sql": "\ufeff  SELECT 1\r\n\r\nNO_ANSWER\r\n\r\nSELECT 3\r\n\r\n",
    "with databases.sql": f"SELECT 1\tzoo\n\tfarm\nSELECT 3{ZOO}\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_predictions(tmp_path, dataset, name):
    assert read_predictions(write(tmp_path / name, FORMS[name]), dataset) == ALL


@pytest.mark.parametrize("content", ['{"id": 7, "sql": "SELECT 1"}', '{"7": "SELECT 1"}'])
def test_a_file_by_id_may_cover_a_part(tmp_path, dataset, content):
    assert read_predictions(write(tmp_path / "part.json", content), dataset) == {"7": "SELECT 1"}


def test_a_list_holds_one_entry_for_each_sample(tmp_path, dataset):
    path = write(
        tmp_path / "a.jsonl", [{"id": 7, "sql": ["SELECT 1", None, "", "SELECT 2"]}, {"id": 2, "sql": []}]
    )
    assert read_samples(path, dataset) == {"7": ("SELECT 1", None, None, "SELECT 2"), "2": (None,)}
    assert read_predictions(path, dataset) == {"7": "SELECT 1", "2": None}


def test_a_folder_holds_one_file_for_each_id(tmp_path, dataset):
    for id, sql in ALL.items():
        write(tmp_path / f"{id}.sql", f"{sql or ''}\r\n")
    assert read_predictions(tmp_path, dataset) == ALL


@pytest.mark.parametrize(("last", "warned"), [("SELECT  2;", True), ("SELECT 3", False)])
def test_predictions_that_all_equal_their_gold_get_a_warning(tmp_path, dataset, caplog, last, warned):
    read_predictions(write(tmp_path / "a.txt", f"SELECT 7\nSELECT 2\n{last}"), dataset)
    assert ("every prediction equals its gold" in caplog.text) == warned


def test_a_file_with_no_query_in_it_gets_a_warning(tmp_path, dataset, caplog):
    read_predictions(write(tmp_path / "a.txt", "1. SELECT 1\n2. SELECT 2\n3. SELECT 3"), dataset)
    assert "no prediction starts as a query. The first is '1. SELECT 1'" in caplog.text


def test_a_reply_that_wraps_the_gold_is_not_taken_for_other_sql(tmp_path, dataset):
    path = write(tmp_path / "a.jsonl", [{"id": 7, "reply": "Here:\n```sql\nSELECT 7\n```"}])
    assert read_predictions(path, dataset) == {"7": "SELECT 7"}


WHOLE_SETS = {
    "bird.json": {
        str(n): f"SELECT {n + 1}{BIRD_SEPARATOR}{'zoo' if n in (3, 7) else 'farm'}" for n in range(9)
    },
    "ids.jsonl": [{"id": n, "sql": f"SELECT {n + 1}"} for n in range(9)],
    "lines.txt": "".join(f"SELECT {n + 1}\n" for n in range(1534)),
}


@pytest.mark.parametrize("name", WHOLE_SETS)
def test_a_whole_sets_predictions_serve_a_subset_by_its_ids(tmp_path, name):
    subset = DatasetSource(bird(tmp_path, [bird_question(id) for id in (7, 3, 3)])).load()
    path = write(tmp_path / name, WHOLE_SETS[name])
    assert read_predictions(path, subset) == {"7": "SELECT 8", "3": "SELECT 4", "3#2": "SELECT 4"}
    without_ids = write(tmp_path / "dev.json", [bird_question(1) | {"question_id": None}])
    with pytest.raises(InputError, match=r"no question has|1534 predictions for 1"):
        read_predictions(path, DatasetSource(without_ids).load())


def test_a_larger_set_whose_keys_are_not_these_ids_is_refused(tmp_path):
    subset = DatasetSource(bird(tmp_path, [bird_question(1)])).load()
    with pytest.raises(InputError, match="for the database farm"):
        read_predictions(write(tmp_path / "a.json", WHOLE_SETS["bird.json"]), subset)
    with pytest.raises(InputError, match="2 predictions for 1"):
        read_predictions(write(tmp_path / "a.txt", "SELECT\n1\n"), subset)


def test_bird_devs_published_files_serve_a_subset(data):
    whole, subset = (
        DatasetSource(data / name / "dev.json", skip_missing=True).load() for name in ("bird", "bird_dev5")
    )
    for path in (data / "predictions" / "bird_dev").rglob("*.json"):
        everything = read_predictions(path, whole)
        assert read_predictions(path, subset) == {e.id: everything[e.id] for e in subset.examples}


def test_the_choice_between_two_fields_of_sql_is_said_once(tmp_path, dataset, caplog):
    read_predictions(write(tmp_path / "a.json", FORMS["beside the gold.json"]), dataset)
    [message] = caplog.messages
    assert "'predicted_sql' is scored, and not 'sql'" in message


def test_an_entry_with_no_separator_is_named_and_gets_its_questions_database(tmp_path, dataset, caplog):
    path = write(tmp_path / "a.json", {"0": f"SELECT 1{ZOO}", "1": "SELECT 2", "2": f"SELECT 3{ZOO}"})
    assert read_predictions(path, dataset)["2"] == "SELECT 2"
    assert "entry 1," in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "SELECT 1\nSELECT 2\n", "2 predictions for 3 questions"),
        ("a.txt", "SELECT 1\nSELECT\n2\nSELECT 3\n", "4 predictions for 3 questions"),
        ("a.txt", "\n\n\n", "no predictions"),
        ("a.json", {"0": f"SELECT 1{FARM}", "1": 0, "2": 0}, "prediction 0 is for the database farm"),
        ("a.json", {"0": "SELECT 1", "1": "SELECT 2"}, "no question has the id '0'"),
        ("a.json", {"0": "", "1": "", "2": "", "model": "x"}, "no question has the id 'model'"),
        ("a.json", '{"7": "SELECT 1", "7": "SELECT 2"}', "occurs twice"),
        ("a.jsonl", [{"id": 7, "question": "Q2?", "sql": "SELECT 1"}], "prediction 7 answers 'Q2"),
        ("a.csv", "question,sql\nQ7?,\nQ2?,\nQ3?,", "line 4: prediction 2 answers 'Q3"),
        ("a.json", [{"qid": n, "sql": "SELECT 1"} for n in range(3)], "needs both 'id'"),
        ("a.json", {"7": ["SELECT 1"]}, "not text"),
        ("a.json", [{"id": 7, "sql": ""}, {"id": 8, "sql": ""}], r"entry 2 \(id 8\): no question"),
        (
            "a.jsonl",
            [{"id": 7, "sql": "SELECT 7", "predictions": {"m": {"predicted_sql": "SELECT 0"}}}],
            "nested, in 'predictions.m.predicted_sql'",
        ),
        ("a.jsonl", [{"id": 7, "sql": "SELECT 1", "runs": [{"Generated SQL": ""}]}], "nested, in 'runs.Gen"),
        ("a.jsonl", [{"id": 7, "sql": "SELECT 7", "out": {"m": "SELECT 0"}}], "'out.m' holds other SQL"),
        ("a.csv", "id,sql,model_sql\n7,SELECT 7;,SELECT 0", "'model_sql' holds other SQL"),
        ("a.jsonl", [{"id": 7, "sql": "SELECT 1"}] * 2, "line 2: the id '7' has two predictions"),
        ("a.jsonl", [{"id": 7, "sql": ""}, {"id": 2, "answer": ""}], "line 2: .* both 'id' and 'sql'"),
    ],
)
def test_a_file_that_does_not_line_up_is_refused(tmp_path, dataset, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_predictions(write(tmp_path / name, content), dataset)


def test_the_line_export_carries_formatted_sql_and_abstentions(tmp_path, dataset):
    sql = "SELECT -- it's first\n'--', /* two\nlines */\t'a''\nb'\n"
    export_spider(tmp_path / "out.txt", dataset, {"7": sql, "2": None})
    line, *placeholders = (tmp_path / "out.txt").read_text().splitlines()
    assert placeholders == ["NO_ANSWER", "NO_ANSWER"]
    assert "\t" not in line
    assert sqlite3.connect(":memory:").execute(line).fetchall() == [("--", "a'\nb")]


def test_the_bird_export_goes_by_position_and_reads_back(tmp_path, dataset):
    export_bird(tmp_path / "out.json", dataset, ALL)
    written = json.loads((tmp_path / "out.json").read_text())
    assert written == {"0": f"SELECT 1{ZOO}", "1": f"NO_ANSWER{FARM}", "2": f"SELECT 3{ZOO}"}
    assert read_predictions(tmp_path / "out.json", dataset) == ALL


KEYS = st.sampled_from(["id", "sql", "db_id", "0", "1", "2", "7", ""])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
SCRAPS = st.lists(st.sampled_from([*'{}[]",:;\n\r\t\0\\', "id", "sql", "7", "SELECT 1", ZOO, "\\ud800"]))


@pytest.mark.parametrize("suffix", [".json", ".txt", ".csv"])
@given(content=st.binary() | SCRAPS.map("".join) | JSON.map(json.dumps) | SCRAPS.map("id,sql\n".join))
def test_any_file_is_read_or_refused(tmp_path_factory, dataset, suffix, content):
    path = write(tmp_path_factory.getbasetemp() / f"fuzz{suffix}", content)
    with suppress(InputError):
        predictions = read_predictions(path, dataset)
        assert predictions.keys() <= ALL.keys()
        assert all(sql is None or sql.encode() for sql in predictions.values())


@pytest.mark.parametrize(
    ("questions", "folder"),
    [
        ("bird/dev.json", "bird_dev"),
        ("bird/mini_dev/mini_dev_sqlite.json", "bird_mini_dev"),
        ("spider/dev.json", "spider_dev"),
    ],
)
def test_published_files_align_by_position(data, questions, folder):
    dataset = DatasetSource(data / questions, skip_missing=True).load()
    paths = list((data / "predictions" / folder).rglob("*.*"))
    assert paths
    for path in paths:
        text = path.read_text()
        entries = json.loads(text).values() if path.suffix == ".json" else text.splitlines()
        separator = BIRD_SEPARATOR if path.suffix == ".json" else "\t"
        expected = [(entry or "").split(separator)[0].strip() or None for entry in entries]
        predictions = read_predictions(path, dataset)
        assert [predictions[example.id] for example in dataset.all_examples] == expected
