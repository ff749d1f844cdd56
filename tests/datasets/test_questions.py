import json

import pytest

from harness.core.errors import InputError
from harness.core.example import Example, GoldResults, GoldTable, NoGold, Question
from harness.core.files import MAX_FILE_BYTES
from harness.datasets.files.ids import unique_ids
from harness.datasets.loaders.fields import Fields
from harness.datasets.loaders.questions import read_questions
from tests.datasets.files import bird_question, write

CASES = [
    {"id": "a", "question": "Où, svp?", "ref_sql": "SELECT 1,\n2", "tags": ["x", "y"], "trap": "null"},
    {"id": "b", "question": "Why?", "ref_sql": None, "tags": [], "trap": "unanswerable"},
]
EXAMPLES = (
    Example(Question("Où, svp?", "", "a", "main"), ("SELECT 1,\n2",), tags=("x", "y"), trap="null"),
    Example(Question("Why?", "", "b", "main"), NoGold.UNANSWERABLE, trap="unanswerable"),
)
JSONL = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in CASES)
CSV = 'id,question,ref_sql,tags,trap\na,"Où, svp?","SELECT 1,\n2","x, y",null\nb,Why?,,,unanswerable\n'
SEMICOLONS = 'id;question;ref_sql;tags;trap\na;Où, svp?;"SELECT 1,\n2";"x;y";null\nb;Why?;;;unanswerable\n'

FORMS = {
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n"),
    "blank lines.jsonl": "\n" + JSONL.replace("\n", "\n \n"),
    "no final newline.jsonl": JSONL.strip(),
    "upper keys.jsonl": JSONL.replace('"ref_sql"', '"Ref SQL"').replace('"id"', '"ID"'),
    "pretty.jsonl": "\n".join(json.dumps(case, indent=2) for case in CASES),
    "pandas.jsonl": JSONL.replace('"ref_sql": null', '"ref_sql": NaN'),
    "pasted.jsonl": JSONL.replace("SELECT 1", "SELECT\xa01"),
    "gold_sql.jsonl": JSONL.replace('"ref_sql"', '"gold_sql"').replace('"question"', '"utterance"'),
    "query is the question.jsonl": JSONL.replace('"ref_sql"', '"sql"').replace('"question"', '"query"'),
    "other headings.csv": CSV.replace("question,ref_sql", "User Question,Expected SQL"),
    "array.json": json.dumps(CASES, indent=1),
    "clean.csv": CSV,
    "EXCEL.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": SEMICOLONS,
    "sep line.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t").replace("x\ty", "x|y"),
    "title.csv": "Question,,,,\nGolden questions, March\n\n" + CSV,
    "headings.csv": CSV.replace("id,question,ref_sql", "ID, Question , Ref SQL"),
    "empty rows.csv": CSV.replace("\nb,", "\n,,,,\n\nb,") + ",,,,\n",
    "header again.csv": CSV.replace("\nb,", "\nid,question,ref_sql,tags,trap\nb,"),
    "punctuated headings.csv": CSV.replace("question,ref_sql,tags,trap", "Question *,Ref SQL:,Tags,Trap?"),
    "a comma after each row.csv": CSV.replace("null\n", "null,\n").replace("able\n", "able,\n"),
    **{f"{word}.csv": CSV.replace("Why?,", f"Why?,{word}") for word in ("null", "NULL", "None", "NA", "-")},
    "pandas.csv": CSV.replace('"x, y"', "\"['x', 'y']\""),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_suite_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read_questions(write(tmp_path / "dossier été" / name, FORMS[name])).examples == EXAMPLES


FAULTS = [
    ("a.jsonl", JSONL + '{"id": "c", "question": "Q"\n', 3, "not valid JSON"),
    ("a.jsonl", JSONL + '{"question": "Q", "ref_sq": "SELECT 1"}', 3, "Rename 'ref_sq'"),
    ("a.jsonl", JSONL + '{"question": " ", "ref_sql": "SELECT 1"}', 3, "'question' is empty"),
    ("a.jsonl", JSONL + '{"question": {}, "ref_sql": "SELECT 1"}', 3, "must be text"),
    ("a.jsonl", JSONL + '{"question": "\\ud800", "ref_sql": "SELECT 1"}', 3, "half of a Unicode"),
    ("a.jsonl", JSONL + '{"question": "Q", "question": "R"}', 3, "occurs twice"),
    ("a.jsonl", JSONL + '"text"', 3, "not an object"),
    ("a.jsonl", JSONL + "[" * 100_000, 3, "nested too deeply"),
    ("a.jsonl", JSONL + json.dumps({"question": "Q" * 100_001}), 3, "over the limit"),
    ("a.jsonl", JSONL.encode("cp1252"), 1, "Save the file as UTF-8"),
    ("a.jsonl", "\n", None, "no questions"),
    ("a.json", json.dumps([bird_question(1), bird_question(2, SQL="")], indent=0), 8, "'SQL' is empty"),
    ("a.json", json.dumps([{"question_id": 1}]), 1, "'question' is missing. Add it"),
    ("a.json", json.dumps([bird_question(1, db="../x")]), 1, "not a database's name"),
    ("a.json", json.dumps([bird_question(1)])[:-1], 1, "not valid JSON"),
    ("a.json", json.dumps([bird_question(1)]) * 2, 1, "Keep one array"),
    (
        "a.json",
        json.dumps([*CASES, {"id": "c", "question": "Q", "sql": ""}]),
        1,
        r"entry 3 \(id 'c'\): 'sql'",
    ),
    ("a.jsonl", '{"question": "Q", "answer": "SELECT 1"}', 1, "Rename 'answer'.*fields.sql"),
    ("a.jsonl", '{"question": "Q", "SQL": "SELECT 1", "gold_sql": "SELECT 2"}', 1, "'SQL', 'gold_sql'"),
    ("a.jsonl", '{"question": "Q", "expected_rows": [[1], [1, 2]]}', 1, "differ in length"),
    ("a.jsonl", '{"question": "Q", "expected_rows": [{"a": 1}, {"b": 2}]}', 1, "differ in their keys"),
    ("a.csv", "question,expected_rows\nQ,[['a']]\n", 2, "'expected_rows' is not valid JSON"),
    ("a.csv", "question,ref_sql,options\nQ,SELECT 1,strict\n", 2, "'options' must be an object"),
    ("a.csv", CSV + "c,Q?,SELECT 1, 2,x,null\n", 5, "double quotes around"),
    ("a.csv", CSV + "c,Q?,SELECT 1, 2,,\n", 5, "has 6 cells"),
    ("a.csv", CSV + "c,Q?,N/A,,\n", 5, "'ref_sql' is empty"),
    ("a.parquet", b"PAR1\xff", None, "not JSON, JSON Lines, or CSV"),
    ("a.yaml", "- question: Q", None, "Convert or rename"),
    ("a.json", json.dumps({"version": 1, "data": CASES}), 1, "one JSON object"),
    ("a.xlsx", b"PK\3\4\xff", None, "Save it as CSV"),
    ("a.csv", CSV + 'c,"Q?,SELECT 1,,\nd,R?,SELECT 2,,\n', 5, "quote is not closed"),
    ("a.csv", CSV + "c,Q?,,,\n", 5, "set the trap"),
    ("a.csv", CSV + "\n" * 1_000_000, None, "1,000,000 entries"),
    ("a.csv", "id,question,Question\n", 1, "two columns"),
    ("a.csv", "1,Q?,SELECT 1\n", 1, "no header row"),
]


@pytest.mark.parametrize(("name", "content", "line", "cause"), FAULTS, ids=[fault[3] for fault in FAULTS])
def test_a_fault_is_named_with_its_file_and_line(tmp_path, name, content, line, cause):
    path = write(tmp_path / name, content)
    with pytest.raises(InputError, match=cause) as raised:
        read_questions(path)
    assert (raised.value.path, raised.value.line) == (path, line)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CSV.replace("tags", "Tag"), "line 2: 'tag' is ignored. Did you mean 'tags'?"),
        (CSV + "c,Q?,SELECT 1,,Null.\n", "line 5: the trap 'null.' counts apart from 'null'"),
        ("question,ref_sql,expected_rows\nQ?,SELECT 1,2\n", "line 2: 'expected_rows' is ignored beside"),
        ("question;expected_rows\nQ?;12,5\nR?;[1, 2]\n", "line 2: 'expected_rows' is read as the one text"),
        ('question,expected_rows\nQ?,04/03/2026\nR?,"""a, b"""\n', "the one text '04/03/2026'"),
        (CSV + "c,Q?,,,join_fanout\n", "line 5: 'ref_sql' is empty, so the case counts as unanswerable"),
    ],
)
def test_a_likely_oversight_is_warned_of_once(tmp_path, caplog, content, warning):
    read_questions(write(tmp_path / "a.csv", content))
    [message] = caplog.messages
    assert warning in message


def test_columns_of_ones_own_pass_in_silence(tmp_path, caplog):
    read_questions(write(tmp_path / "a.csv", CSV.replace("trap\n", "trap,notes,author,question_fr,date\n")))
    assert caplog.messages == []


def test_a_huge_file_is_refused_unread(tmp_path):
    path = tmp_path / "huge.jsonl"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="256 MB"):
        read_questions(path)


def test_the_fields_tell_the_benchmark(tmp_path):
    spider = {"db_id": "zoo", "question": "Q?", "query": "SELECT 1", "sql": {"from": []}}
    files = [[bird_question(7, evidence="E", difficulty="Simple")], [spider], CASES]
    bird, spider, suite = (read_questions(write(tmp_path / "a.json", content)) for content in files)
    assert (bird.format, spider.format, suite.format) == ("bird", "spider", "suite")
    assert bird.examples == (Example(Question("Q7?", "E", "7", "zoo"), ("SELECT 7",), "simple"),)
    assert spider.examples == (Example(Question("Q?", "", "0", "zoo"), ("SELECT 1",)),)


def test_repeated_ids_are_reported_and_kept_apart(tmp_path):
    file = read_questions(write(tmp_path / "a.jsonl", [bird_question(id) for id in (1, 2, 2, 4)]))
    assert [example.id for example in file.examples] == ["1", "2", "2#2", "4"]
    assert file.repeated_ids == ("2",)
    assert unique_ids(["a#2", "a", "a"]) == ["a#2", "a", "a#3"]


@pytest.mark.parametrize("written", [["SELECT ';'", "SELECT 2;"], "SELECT ';'; SELECT 2; -- either"])
def test_a_case_can_have_several_right_answers(tmp_path, written):
    file = read_questions(write(tmp_path / "a.jsonl", [{"question": "Q?", "ref_sql": written}]))
    assert file.examples[0].queries == ("SELECT ';'", "SELECT 2")


def test_defog_conventions(tmp_path):
    content = (
        "question,query,db_name,query_category,instructions\n"
        "Q?,\"SELECT {a, b}, '{c}' FROM t GROUP BY {};SELECT 1;\",zoo,group_by,Use t.\n"
        "R?,SELECT 'I can''t say.' AS answer;,zoo,cat_a,Apologize.\n"
    )
    choices, apology = read_questions(write(tmp_path / "a.csv", content)).examples
    assert choices.question == Question("Q?", "Use t.", "0", "zoo")
    assert choices.queries == (
        *(f"SELECT {columns}, '{{c}}' FROM t GROUP BY {columns}" for columns in ("a", "b", "a, b")),
        "SELECT 1",
    )
    assert (apology.queries, apology.trap, apology.question.evidence) == ((), "unanswerable", "")


def one(tmp_path, case, name="a.jsonl"):
    content = [{"question": "Q?"} | case] if isinstance(case, dict) else case
    return read_questions(write(tmp_path / name, content)).examples[0]


@pytest.mark.parametrize("sql", ["SELECT {a: 1, b: 2}", "SELECT {'a': 1}, '{1,2}'", "SELECT {fn max(a, b)}"])
def test_structs_arrays_and_escapes_are_no_choices(tmp_path, sql):
    assert one(tmp_path, {"ref_sql": sql}).queries == (sql,)


def test_any_suite_may_offer_a_choice_of_columns(tmp_path):
    queries = one(tmp_path, {"ref_sql": "SELECT {round(a, 2), b::int} group by {}"}).queries
    choices = ("round(a, 2)", "b::int", "round(a, 2), b::int")
    assert queries == tuple(f"SELECT {columns} group by {columns}" for columns in choices)


@pytest.mark.parametrize(
    ("case", "columns", "rows"),
    [
        ({"expected_rows": [["a", 9], ["c", None]]}, (), (("a", 9), ("c", None))),
        ({"expected_rows": [{"n": "a", "kg": 9}, {"kg": 1, "n": "b"}]}, ("n", "kg"), (("a", 9), ("b", 1))),
        ({"expected_rows": ["a", "b"], "expected_columns": ["n"], "ref_sql": None}, ("n",), (("a",), ("b",))),
        ({"expected_rows": 0}, (), ((0,),)),
        ({"expected_rows": "007"}, (), (("007",),)),
        ({"expected_rows": []}, (), ()),
        ('question,ref_sql,Expected Rows\nQ?,,"[[""a"", 9]]"', (), (("a", 9),)),
        ("question,expected_rows\nQ?,2.5", (), ((2.5,),)),
    ],
)
def test_expected_rows_stand_in_for_sql(tmp_path, case, columns, rows):
    example = one(tmp_path, case, "a.csv" if isinstance(case, str) else "a.jsonl")
    assert example.gold == GoldResults((GoldTable(columns, rows),))


def test_options_read_the_same_from_json_and_from_a_cell(tmp_path):
    options = {"row_order": False, "tolerance": 0.1}
    written = one(tmp_path, {"ref_sql": "SELECT 1", "options": options, "optional_columns": ["kg", 2]})
    text = 'question,ref_sql,options,optional_columns\nQ?,SELECT 1,Row order=FALSE; tolerance = 0.1,"kg, 2"'
    assert written == one(tmp_path, text, "a.csv")
    assert written.options == options | {"optional_columns": ["kg", 2]}


@pytest.mark.parametrize(
    "gold", [{"ref_sql": "null"}, {"db_id": "zoo", "query": "NULL"}, {"db_id": "zoo", "SQL": "null"}]
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_the_text_null_means_unanswerable_in_every_layout(tmp_path, gold, name):
    assert one(tmp_path, gold, name).gold is NoGold.UNANSWERABLE


@pytest.mark.parametrize(
    "rest", [{"db_id": "zoo", "SQL": ""}, {"db_id": "zoo", "SQL": None}, {"db_id": "zoo"}, {}]
)
def test_a_test_set_has_unknown_gold(tmp_path, caplog, rest):
    assert one(tmp_path, rest).gold is NoGold.UNKNOWN
    assert "cannot be scored" in caplog.text


def test_an_option_picks_among_several_fields_which_the_error_lists(tmp_path):
    entry = {"db_id": "zoo", "SpiderQuestion": "Pets?", "SpiderSynQuestion": "Animals?", "query": "SELECT 1"}
    path = write(tmp_path / "dev.json", [entry])
    with pytest.raises(InputError, match=r"'SpiderQuestion', 'SpiderSynQuestion'.*dataset\.fields\.question"):
        read_questions(path)
    (example,) = read_questions(path, fields=Fields(question="SpiderSynQuestion")).examples
    assert example.question.text == "Animals?"
    with pytest.raises(InputError, match="no entry has 'Syn'"):
        read_questions(path, fields=Fields(question="Syn"))


def test_any_column_can_play_any_role(tmp_path):
    path = write(tmp_path / "a.csv", "Nr;Frage;Hinweis;Lösung;DB\n7;Wer?;kg;SELECT 1;zoo\n")
    fields = Fields.parse(["id=Nr", "question=Frage", "evidence=Hinweis", "sql=Lösung", "database=DB"])
    assert read_questions(path, fields=fields).examples == (
        Example(Question("Wer?", "kg", "7", "zoo"), ("SELECT 1",)),
    )


def test_defogs_own_files_load(data):
    files = {path.stem: read_questions(path).examples for path in (data / "defog" / "data").glob("*.csv")}
    assert [example.queries for example in files.pop("idk")] == [()] * 105
    golds = [example.queries for examples in files.values() for example in examples]
    assert len(golds) == 2 * 314
    assert all(gold and "{" not in "".join(gold) for gold in golds)


@pytest.mark.parametrize(
    ("separator", "sql"), [(";", "SELECT id, text, author, sql FROM post"), (",", "SELECT a || text || sql")]
)
def test_a_query_that_names_our_columns_is_not_taken_for_the_header(tmp_path, separator, sql):
    path = write(tmp_path / "a.csv", f"question{separator}ref_sql\nWhich?{separator}{sql}\n")
    assert [one.queries for one in read_questions(path).examples] == [(sql,)]


def test_a_row_with_no_id_takes_no_other_rows(tmp_path):
    path = write(tmp_path / "a.csv", "id,question,ref_sql\n,A?,SELECT 1\n,B?,SELECT 2\n1,C?,SELECT 3\n")
    assert [one.id for one in read_questions(path).examples] == ["0", "row-1", "1"]


def test_a_word_for_nothing_is_no_expected_row(tmp_path):
    text = "question,ref_sql,expected_rows,options,trap\nA?,SELECT 1,,,\nWhy?,N/A,N/A,-,unanswerable\n"
    assert read_questions(write(tmp_path / "a.csv", text)).examples[1].gold is NoGold.UNANSWERABLE
