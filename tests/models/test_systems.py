"""External systems: a loopback service, a function and a program."""

import asyncio
import json
import shlex
import socket
import sys
from dataclasses import replace

import pytest

from harness.core.errors import BudgetReached, InputError, ModelOutage, ModelUnavailable
from harness.core.example import Question
from harness.core.reply import Reply, Request, Usage
from harness.models.credentials import shown
from harness.models.systems.answers import read_answer
from harness.models.systems.base import ReplyFields, RequestFields
from harness.models.systems.command import CommandSystem
from harness.models.systems.http import HttpSystem
from harness.models.systems.python import PythonSystem
from tests.models.asking import ask, ask_all
from tests.models.endpoint import Raw
from tests.runs.pets import Pets

TEXT = 'Who\'s "heaviest"? $(touch x) ${oc.env:HOME} {id} é\n--help'
SECRET = "s3cr3t-t0ken"


def question(name="q1", text=TEXT):
    return Request((), question=Question(text, "kg is weight", name, "pets"))


def questions(count):
    return [question(f"q{number}") for number in range(count)]


@pytest.fixture
def service(endpoint):
    endpoint.reply = lambda call: Raw({"sql": "SELECT 1"})
    return HttpSystem(url=f"{endpoint.url}/ask")


@pytest.fixture
def function(tmp_path, monkeypatch):
    def make(source, **options):
        (tmp_path / "their_bot.py").write_text(source)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "path", list(sys.path))
        return PythonSystem(function="their_bot:answer", **options)

    yield make
    sys.modules.pop("their_bot", None)


def program(source, **options):
    return CommandSystem(
        command=shlex.join([sys.executable, "-Sc", f"import json, sys\n{source}"]), **options
    )


def test_a_service_gets_the_bare_question_every_time(service, endpoint, tmp_path):
    for _ in range(2):
        reply = ask(tmp_path, service, question())
        assert (reply.text, reply.cached, reply.usage, reply.cost_usd) == ("SELECT 1", False, None, None)
    sent = {"id": "q1", "question": TEXT, "evidence": "kg is weight", "database": "pets"}
    assert [call.body for call in endpoint.calls] == [sent, sent]


def test_fields_headers_and_the_token_are_mapped(service, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", SECRET)
    usage = {"prompt_tokens": 90, "completion_tokens": 10}
    endpoint.reply = lambda call: Raw(
        {"data": [{"query": "SELECT 2"}], "meta": {"usage": usage, "usd": "0.5"}}
    )
    mapped = replace(
        service,
        request=RequestFields(None, "messages.0.content", None, "context.db"),
        body={"messages": [{"role": "user"}], "stream": False},
        reply=ReplyFields("data.0.query", "meta.usage", "meta.usd"),
        headers={"X-Team": "data"},
        token_env="BOT_TOKEN",
    )
    reply = ask(tmp_path, mapped, question())
    [call] = endpoint.calls
    messages = [{"role": "user", "content": TEXT}]
    assert call.body == {"messages": messages, "stream": False, "context": {"db": "pets"}}
    assert (call.headers["Authorization"], call.headers["X-Team"]) == (f"Bearer {SECRET}", "data")
    assert (reply.text, reply.usage, reply.cost_usd) == ("SELECT 2", Usage(90, 10, reported_by="system"), 0.5)


@pytest.mark.parametrize(
    ("body", "sql", "abstained"),
    [
        ({"sql": None}, None, True),
        ({"sql": None, "reason": "No weather data."}, None, True),
        ({"sql": "Here you go:\n```sql\nSELECT 1\n```"}, "SELECT 1", False),
        ({"answer": "Try SELECT a FROM t."}, "SELECT a FROM t", False),
        ({"sql": "SELECT a +\n\nb FROM t"}, "SELECT a +\n\nb FROM t", False),
        ({"sql": "FROM pet SELECT name"}, "FROM pet SELECT name", False),
        ({"sql": "I'm sorry, I can't answer that."}, None, True),
        ("The warehouse doesn't track the weather.", None, True),
        ("Which year do you mean?", None, True),
        ("There are 42 pets.", None, False),
        ("Sorry, an error occurred. Please try again later.", None, False),
    ],
)
def test_what_a_reply_means(service, endpoint, tmp_path, body, sql, abstained):
    endpoint.reply = lambda call: Raw(body, content_type="text/plain")
    found = read_answer(ask(tmp_path, service, question()))
    assert (found.sql, found.abstained) == (sql, abstained)


@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize(
    ("raw", "tries", "said"),
    [
        (Raw("boom", 500), 3, "HTTP 500: boom"),
        (Raw("too long", 422), 1, "HTTP 422"),
        (Raw('{"sql": "SEL'), 3, "not JSON"),
        (Raw({"error": "no such table"}), 3, "no such table"),
        (Raw({"sql": 7}), 3, "not text"),
    ],
)
def test_a_failing_case_is_retried_and_then_wrong(service, endpoint, tmp_path, concurrency, raw, tries, said):
    endpoint.reply = lambda call: raw if call.body["id"] in ("q0", "q3") else Raw({"sql": "SELECT 1"})
    replies = ask_all(tmp_path, replace(service, concurrency=concurrency), questions(4))
    assert [reply.finish for reply in replies] == ["failed", "complete", "complete", "failed"]
    found = read_answer(replies[0])
    assert (found.sql, found.abstained) == (None, False) and said in found.reason
    assert sum(call.body["id"] == "q0" for call in endpoint.calls) == tries


@pytest.mark.parametrize("status", [401, 404, 500, 502])
def test_a_service_that_answers_nothing_is_not_scored(service, endpoint, tmp_path, status):
    endpoint.reply = lambda call: Raw("down", status)
    assert all(isinstance(outcome, ModelUnavailable) for outcome in ask_all(tmp_path, service, questions(5)))


def test_a_service_that_dies_on_the_way_is_not_scored(service, endpoint, tmp_path):
    endpoint.reply = lambda call: Raw({"sql": "SELECT 1"}) if len(endpoint.calls) < 4 else Raw("gone", 502)
    outcomes = ask_all(tmp_path, replace(service, concurrency=1), questions(8))
    assert [type(outcome) for outcome in outcomes] == [Reply] * 3 + [ModelOutage] * 5


def test_a_closed_port_stops_the_run(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        system = HttpSystem(url=f"http://me:{SECRET}@127.0.0.1:{deaf.getsockname()[1]}/?code={SECRET}")
        with pytest.raises(ModelUnavailable, match=r"Cannot reach .* Check system\.url") as caught:
            ask(tmp_path, system, question())
    assert SECRET not in str(caught.value)


def test_a_rate_limit_is_waited_out(service, endpoint, tmp_path):
    endpoint.capacity, endpoint.delay_s = 2, 0.02
    assert {reply.finish for reply in ask_all(tmp_path, service, questions(12))} == {"complete"}


def test_secrets_reach_no_reply_and_no_stored_option(service, endpoint, tmp_path):
    secrets = [f"{SECRET}-{number}" for number in range(3)]
    system = replace(
        service,
        url=f"{service.url}?code={secrets[0]}",
        headers={"X-Pass": secrets[1]},
        body={"auth": {"key": secrets[2]}},
    )
    endpoint.reply = lambda call: Raw(secrets, 500) if call.body["id"] == "q0" else Raw({"sql": secrets[2]})
    replies = ask_all(tmp_path, system, questions(2))
    command = CommandSystem(command=f"bot --api-key {SECRET} -H 'Authorization: Bearer {SECRET}'")
    overrides = [shown("system.url", system.url), shown("+system.headers.X-Pass", SECRET)]
    assert SECRET not in repr([replies, system, system.stored_options(), command.stored_options(), overrides])
    with pytest.raises(InputError) as caught:
        replace(service, token_env="gsk_AbC123")
    assert "gsk_" not in str(caught.value)


def test_a_budget_holds_on_reported_costs_and_needs_them(service, endpoint, tmp_path):
    with pytest.raises(InputError, match="reports none"):
        ask(tmp_path, service, question(), budget_usd=1)
    endpoint.reply = lambda call: Raw({"sql": "SELECT 1", "cost_usd": 0.3})
    outcomes = ask_all(tmp_path, service, questions(5), budget_usd=1)
    assert [type(outcome) for outcome in outcomes].count(BudgetReached) == 2


@pytest.mark.parametrize(
    "source",
    [
        "def answer(request): return {'sql': request['question']}",
        "def answer(question): return question",
        "async def answer(question, database, style='short'): return {'sql': question}",
        "def answer(**fields): return fields['question']",
    ],
)
def test_a_function_gets_the_request_or_the_fields_that_it_names(function, source):
    assert asyncio.run(function(source)(question())).text == TEXT


def test_a_function_s_exception_or_hang_is_that_case_s_failure(function, tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_API_KEY", SECRET)
    source = (
        "import os, sys, time\n"
        "def answer(id):\n"
        "    if id == 'q0': raise KeyError(os.environ['BOT_API_KEY'])\n"
        "    if id == 'q1': sys.exit(3)\n"
        "    if id == 'q2': time.sleep(600)\n"
    )
    replies = ask_all(tmp_path, function(source, timeout_s=0.5, retries=1), questions(4))
    assert [reply.finish for reply in replies] == ["failed", "failed", "timeout", "complete"]
    assert "KeyError: '***'" in replies[0].text and replies[2].latency_ms >= 1000
    assert read_answer(replies[3]).abstained


def test_a_function_that_cannot_be_imported_stops_the_run(function, tmp_path):
    with pytest.raises(InputError, match="Cannot import their_bot:answer"):
        ask(tmp_path, function("import no_such_package"), question())


def test_a_program_reads_json_and_may_log_or_fail(tmp_path):
    source = (
        "case = json.load(sys.stdin); print('loading')\n"
        "if case['id'] == 'q0': sys.exit('no table')\n"
        "print(json.dumps({'sql': case['question'], 'tokens': 12}))"
    )
    failed, answered = ask_all(tmp_path, program(source, retries=0), questions(2))
    assert (failed.finish, failed.text) == ("failed", "The system failed: exit status 1: no table.")
    assert (answered.text, answered.usage.tokens) == (TEXT, 12)


def test_a_program_that_is_missing_or_always_fails_stops_the_run(tmp_path):
    for system in (CommandSystem(command="no-such-bot"), program("sys.exit(1)", retries=0)):
        with pytest.raises(ModelUnavailable, match=r"system\.command"):
            ask(tmp_path, system, question())


def test_a_program_may_print_indented_json(tmp_path):
    text = json.dumps({"sql": "SELECT 1"}, indent=2)
    assert ask(tmp_path, program(f"print({text!r})"), question()).text == "SELECT 1"


def test_a_run_keeps_no_secret_and_tells_variants_apart(cli, endpoint, tmp_path):
    pets = Pets(tmp_path, endpoint.url, n=3)
    endpoint.reply = lambda call: (
        Raw(dict(call.headers), 500) if len(endpoint.calls) == 1 else Raw({"sql": None})
    )
    words = [word for word in pets.words if not word.startswith(("model", "tracking"))]
    url = endpoint.url.replace("//", f"//me:{SECRET}1@") + f"/ask?code={SECRET}2"
    words += [f"system.url={url}", f"system.headers.X-Pass={SECRET}3", "system.retries=0"]
    done = cli("run", "-m", *words, "arm=external", "system=http", "system.headers.X-Variant=a,b")
    assert done.exit_code == 0 and len(pets.runs()) == 2
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    basic = endpoint.calls[0].headers["Authorization"].split()[1]
    assert not any(secret.encode() in stored + done.output.encode() for secret in (SECRET, basic))


@pytest.mark.parametrize(
    ("prose", "declines"),
    [
        ("Your NPS is 42, not counting staff.", False),
        ("Your NPS is 42. Anything else?", False),
        ("We have 42 customers outside the US, anything else?", False),
        ("We only have 42 customers.", False),
        ("We only store our own prices.", True),
        ("For Q4 2024 and the last 30 days there is no NPS data.", True),
        ("There is no NPS in any of the 45 tables.", True),
        ("Do you mean the top 5, or all of them?", True),
        ("That depends on the region. Which one do you mean?", True),
    ],
)
def test_prose_that_gives_a_figure_is_no_abstention(prose, declines):
    assert read_answer(Reply(prose)).abstained == declines


@pytest.mark.parametrize(
    "said",
    [
        {"sql": None, "error": "Rate limit exceeded"},
        {"sql": "", "message": "Unable to connect to the database."},
    ],
)
def test_a_breakdown_is_no_abstention(service, endpoint, tmp_path, said):
    endpoint.reply = lambda call: Raw(said if call.body["id"] == "q1" else {"sql": "SELECT 1"})
    answer = read_answer(ask_all(tmp_path, replace(service, retries=0), questions(3))[1])
    assert not answer.abstained and "no SQL" in answer.reason


def test_a_key_in_a_command_or_an_address_is_masked_when_it_is_said_back(service):
    systems = (
        CommandSystem(command=f"bot --api-key {SECRET}"),
        CommandSystem(command=f"bot -u me:{SECRET}"),
        CommandSystem(command=f"bot postgresql://me:{SECRET}@db/shop"),
        CommandSystem(command=f"sh -c 'mysql -p{SECRET} -h db'"),
        replace(service, url=f"{service.url}?key={SECRET}"),
    )
    assert not any(SECRET in str(system.failure(f"{SECRET} is not valid")) for system in systems)


@pytest.mark.parametrize("name", ["keyspace", "project_key"])
def test_a_setting_that_names_a_schema_stays_in_the_query(service, endpoint, tmp_path, name):
    endpoint.reply = lambda call: Raw({"sql": "SELECT 1 FROM shop2024.pet"})
    assert "shop2024" in ask(tmp_path, replace(service, body={name: "shop2024"}), question()).text
