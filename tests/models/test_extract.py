import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.models.extract import answer_is_complete, extract_sql
from tests.models.endpoint import altered
from tests.runs.pets import Pets

QUERIES = [
    "SELECT 1",
    "select name from pet",
    "Select name From pet",
    "SELECT `pet name`, `kg` FROM `pet`",
    "SELECT name\nFROM pet\nWHERE kg > 1\n  AND name = 'it''s; fine';",
    "WITH heavy AS (\n  SELECT * FROM pet\n)\n\nSELECT count(*) FROM heavy",
    "SELECT\nName,\nAge\nFROM pet -- who's heavy?\nORDER BY kg DESC",
    "SELECT name FROM pet\n\nUNION\n\nSELECT 'Note: this is text\n\nSo is this'",
    "(SELECT 1) UNION (SELECT 2)",
    "SELECT '```', '</think>', 'CANNOT_ANSWER' FROM pet",
    "SELECT count(*) FROM post WHERE tags LIKE '%<sql>%' OR tags = '<code>'",
    "DELETE FROM pet",
    "SELECT 1; DROP TABLE pet",
]
WRAPPINGS = [
    "{}",
    "\ufeff  {}\n",
    "```sql\n{}\n```",
    "```SQLite\n{}\n```",
    "```\n{}\n```",
    "```postgresql\n{}\n```\nThis selects what you want.",
    "Here it is:\n\n````sql\n{}\n````",
    "~~~sql\n{}\n~~~",
    "Here is the query in a ```sql block:\n\n```sql\n{}\n```",
    "```sql {}```",
    "```{}```",
    "```sql\n{}",
    "{}\n```",
    "<sql>{}</sql>",
    "<think>Not 'a'</think><answer>{}</answer>",
    "<thought>SELECT 9;</thought><final_answer>```sql\n{}\n```</final_answer>",
    "```sql\n{}\n```\n<answer>Rex</answer>",
    "{}\n<reasoning>I thought of SELECT 9; first.</reasoning>",
    "◁think▷SELECT 9;◁/think▷{}<|im_end|>",
    "analysisWe could SELECT 9 FROM t.assistantfinal{}",
    "<|channel|>analysis<|message|>SELECT 9;<|end|><|channel|>final<|message|>{}<|return|>",
    "<|begin_of_thought|>SELECT 9;<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
    "SQLQuery: {}\nSQL Result: [(1,)]\nFinal Answer: one",
    "SQL: {}",
    "[SQL]{}[/SQL]",
    "{}\n[/SQL]",
    "<code>{}</code>",
    "{}<｜end▁of▁sentence｜>",
    "Thinking...\nSELECT 9 FROM t\n...done thinking.\n\n{}",
    "Draft: SELECT 9 FROM t;\nThat is wrong.\n**Final answer:** {}",
    "```sql\n{}\n```\nTo try it:\n```sql\nCREATE TABLE pet (name TEXT);\n```",
    "**SQL:** {}",
    "Select the pets first.\n\n{}\n\nThis counts the pets; that's all.",
    "With this schema, the query is:\n{}\nThis query lists the pets.",
    "{}\nExplanation: it reads the table.",
    "<think>maybe SELECT 9;</think> {}",
    "maybe\n```sql\nSELECT 9;\n```</think>\n{}",
    "A draft:\n```sql\nSELECT 9\n```\nBetter:\n```sql\n{}\n```\nIt gives:\n```\n| a |\n```",
    "```sql\n{}\n```\nIf there were no table I would say CANNOT_ANSWER.",
    "```sql\n{}\n```\nThe result:\n```sql\nname\n----\nRex\n```",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_query_comes_out_of_any_wrapping_unchanged(wrapping, line_end):
    for sql in QUERIES:
        assert extract_sql(wrapping.format(sql).replace("\n", line_end)).sql == sql


@pytest.mark.parametrize(
    ("reply", "sql"),
    [
        ('{"sql": "SELECT \\"a\\"\\nFROM t"}', 'SELECT "a"\nFROM t'),
        ('```json\n{"why": "select it", "SQL": "SELECT 1"}\n```', "SELECT 1"),
        ("Use `SELECT name FROM pet` to list them.", "SELECT name FROM pet"),
        ("The query is SELECT name FROM pet.", "SELECT name FROM pet"),
        ("SELECT 1; -- done\nHope that helps!", "SELECT 1;"),
        ("{'sql': 'SELECT name FROM pet'}", "SELECT name FROM pet"),
        ('Here: {"sql": "SELECT name FROM pet", "why": "x"}', "SELECT name FROM pet"),
        ('<tool_call>\n{"name": "run", "arguments": {"sql": "SELECT 1"}}\n</tool_call>', "SELECT 1"),
        ('```python\ncursor.execute("SELECT name FROM pet")\n```', "SELECT name FROM pet"),
        ("So \\boxed{SELECT name FROM pet}", "SELECT name FROM pet"),
        ("```sql\nSELEC 1\n```", "SELEC 1"),
        ("```\n-- heaviest\nSELECT 1\n```", "-- heaviest\nSELECT 1"),
        ('"SELECT name FROM pet"', "SELECT name FROM pet"),
        ('SQLQuery: "SELECT "name" FROM "pet""\nSQLResult: "Rex"', 'SELECT "name" FROM "pet"'),
        ('SQL: "SELECT name\\nFROM pet"', "SELECT name\nFROM pet"),
        ("SQLQuery: 'SELECT kg FROM pet WHERE name = 'Rex''", "SELECT kg FROM pet WHERE name = 'Rex'"),
        ("SELECT [think], '<|end|>' FROM pet", "SELECT [think], '<|end|>' FROM pet"),
        ("SELECT COUNT(*) FROM pet\nThis returns the count.", "SELECT COUNT(*) FROM pet"),
    ],
)
def test_other_forms(reply, sql):
    assert extract_sql(reply).sql == sql


@pytest.mark.parametrize("reply", json.loads(Path(__file__).with_name("replies.json").read_text()).values())
def test_each_model_s_own_format_is_read_as_it_was_meant(reply):
    assert extract_sql(reply).sql.replace('"', "").rstrip(";") == "SELECT name FROM pet WHERE kg > 3"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "No column records colour, so I can't select it.",
        "Select another table, please.",
        "With no colour column, I cannot SELECT that.",
        "Note: select one from the list.",
        "<think>maybe SELECT 1;",
        "[THINK]maybe\nSELECT 1;",
        "<|channel|>analysis<|message|>maybe\nSELECT 1;<|end|>",
        "```python\nprint(1)\n```",
        "```sql\n```",
        "```sql\n-- there is no such column\n```",
    ],
)
def test_prose_is_neither_sql_nor_an_abstention(reply):
    found = extract_sql(reply)
    assert (found.sql, found.abstained) == (None, False)
    assert found.reason


@pytest.mark.parametrize(
    "wrapping",
    [
        "{}",
        "**{}",
        "Sorry. {}",
        "```sql\n{}\n```",
        "```sql\n-- {}\n```",
        '{{"sql": "{}"}}',
        "{}\n```sql\nSELECT 1\n```",
    ],
)
def test_the_marker_abstains(wrapping):
    found = extract_sql(wrapping.format("CANNOT_ANSWER: no colour to SELECT FROM pet"))
    assert (found.sql, found.abstained, found.reason) == (None, True, "no colour to SELECT FROM pet")


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("```sql\nSELECT 1\n```", True),
        ("SELECT 1;", True),
        ("CANNOT_ANSWER: no colour\n", True),
        ("CANNOT_ANSWER: no", False),
        ("```sql\nSELECT 1", False),
        ("SELECT 'a;", False),
        ("SELECT 1 -- one;", False),
        ("Select the pets;", False),
        ("<think>```sql\nSELECT 1\n```", False),
    ],
)
def test_when_writing_can_stop(text, complete):
    assert answer_is_complete(text) is complete


PIECES = [
    *("```", "```sql\n", "`", "'", '"', "\n", "\n ", " ", ";", "(", ":", "/*", "--", "{", '{"a":', "*"),
    *("<think>", "</think>", "SELECT ", "select a.\n", "with a ", "with a (", "update ", ";SELECT 1", "A"),
    *("CANNOT_ANSWER", " `a", ": with [", "\n-- a", "<sql>", ";--", ";(", "; /*", "\ud800"),
    *("\\boxed{", 'f("select ', "\nFinal SQL:"),
    *("<answer>", "</answer>", ': "select ', "<|channel|>final", "\\", "\nResult:"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_any_reply_gives_sql_or_a_reason(reply):
    found = extract_sql(reply)
    assert bool(found.sql) != bool(found.reason)
    assert answer_is_complete(reply) in (True, False)


@pytest.mark.parametrize("opening", ["", "SELECT "])
def test_long_repetitive_replies_do_not_hang(opening):
    for piece in PIECES:
        reply = opening + piece * (50_000 // len(piece))
        assert len(extract_sql(reply).sql or "") <= len(reply)


@pytest.mark.parametrize(
    ("text", "finish", "sql", "code"),
    [
        ("<think>maybe SELECT 1;</think> SELECT 2", "stop", "SELECT 2", None),
        ("<think>maybe SELECT 1;", "stop", None, "no_sql"),
        ("No column records colour, so I can't select it.", "stop", None, "no_sql"),
        ("SELECT name FROM pet", "length", None, "truncated"),
    ],
)
def test_a_run_keeps_the_raw_reply_and_runs_only_a_whole_answer(
    cli, endpoint, tmp_path, text, finish, sql, code
):
    endpoint.reply = altered(choices=[{"message": {"content": text}, "finish_reason": finish}])
    pets = Pets(tmp_path, endpoint.url, n=1)
    assert cli("run", *pets.words, "arm=direct").exit_code == 0
    (trace,) = pets.runs()[0].traces()
    assert (trace.calls[0].reply.text, trace.sql) == (text, sql)
    assert (trace.drafts[0].code, trace.drafts[0].check) == (code, "extract" if code else "execute")


def test_a_reply_that_is_too_long_goes_back_cut(cli, endpoint, tmp_path):
    endpoint.reply = lambda call: "SELECT " + "kg, " * 50_000 + "name FROM pet"
    assert cli("run", *Pets(tmp_path, endpoint.url, n=1).words).exit_code == 0
    correction = endpoint.calls[1].prompt
    assert "more characters cut" in correction and len(correction) < 10_000


def test_a_fenced_json_answer_can_abstain():
    assert extract_sql('```json\n{"sql": null, "reason": "no such column"}\n```').abstained


def test_a_quoted_value_in_tags_before_the_query_does_not_upset_it():
    assert extract_sql("Filter on <code>'US'</code>:\n<sql>SELECT 'US'</sql>").sql == "SELECT 'US'"
