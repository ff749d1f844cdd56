import asyncio
import random
import sqlite3
import statistics
import time
from contextlib import closing
from dataclasses import dataclass, replace
from email.utils import formatdate
from functools import partial

import pytest

from harness.core.errors import ModelOutage
from harness.core.reply import Reply
from harness.models.cache import CacheError
from harness.models.gateway import Gateway
from harness.models.protocol import Prices, request_key
from harness.models.providers.chat import ChatModel
from harness.models.providers.codex import CodexModel
from harness.models.providers.local.model import LocalModel
from harness.models.providers.responses import ResponsesModel
from harness.models.spending import Spending
from tests.models.asking import ask, ask_all, echo, numbered, request, wait_until
from tests.models.endpoint import FAULTS, Endpoint, Raw, completion


def test_a_reply_is_paid_for_once_and_keeps_its_figures(openai, endpoint, tmp_path):
    first, shared = ask_all(tmp_path, openai, [request(), request()])
    assert not first.cached
    assert shared == ask(tmp_path, openai) == replace(first, cached=True)
    assert first.id and first.latency_ms > 0 and len(endpoint.calls) == 1


def test_each_sample_is_its_own_call(chat, endpoint, tmp_path):
    for _ in range(2):
        ask_all(tmp_path, chat, [request(sample=sample) for sample in range(3)])
        assert len(endpoint.calls) == 3


def test_a_scope_sees_only_its_own_replies(chat, tmp_path):
    assert [ask(tmp_path, chat, scope=scope).cached for scope in ("", "a", "a", "b")] == [0, 0, 1, 0]


def test_the_endpoint_is_in_the_cache_s_key_but_not_the_request_s(chat, tmp_path):
    with Endpoint(lambda call: "SELECT 2") as other:
        moved = replace(chat, base_url=other.url, concurrency=2)
        assert [ask(tmp_path, model).text for model in (chat, moved)] == ["SELECT 1", "SELECT 2"]
    assert request_key(moved, request(timeout_s=5, question_id="7")) == request_key(chat, request())
    assert request_key(replace(chat, temperature=1.0), request()) != request_key(chat, request())


def test_prices_given_later_apply_to_stored_replies(chat, tmp_path):
    assert ask(tmp_path, chat).cost_usd is None
    reply = ask(tmp_path, replace(chat, prices=Prices(1e6, 1e6)))
    assert reply.cached and reply.cost_usd == reply.usage.tokens


@pytest.mark.parametrize("cacheable", [True, False])
def test_a_user_s_own_model_needs_only_a_name_and_a_call(tmp_path, cacheable):
    @dataclass(frozen=True)
    class Parrot:
        name: str
        cacheable: bool

        async def __call__(self, request):
            return Reply(request.messages[-1].content, cost_usd=0.5)

    replies = [ask(tmp_path, Parrot("polly", cacheable), request("hello")) for _ in range(2)]
    assert (replies[1].text, replies[1].cost_usd, replies[1].cached) == ("hello", 0.5, cacheable)


def test_a_timeout_does_not_answer_a_request_that_would_wait_longer(chat, endpoint, tmp_path):
    endpoint.delay_s = 60
    assert ask(tmp_path, chat, request(timeout_s=0.05)).finish == "timeout"
    endpoint.delay_s = 0
    assert ask(tmp_path, chat, request(timeout_s=0.05)).finish == "timeout"
    assert ask(tmp_path, chat, request(timeout_s=60)).finish == "complete"
    assert ask(tmp_path, chat).cached


def test_thirty_percent_of_faults_change_no_reply(model, endpoint, tmp_path):
    endpoint.reply, endpoint.fault_rate, endpoint.stall_s = echo, 0.3, 60
    replies = ask_all(tmp_path, replace(model, timeout_s=1.5), numbered(80))
    assert [reply.text for reply in replies] == [f"SELECT {number}" for number in range(80)]
    assert {call.fault for call in endpoint.calls} == {None, *FAULTS}


def test_a_refusal_that_repeats_is_the_answer_and_every_try_is_billed(openai, endpoint, tmp_path):
    once = ask(tmp_path / "once", openai)
    endpoint.reply = lambda call: Raw(completion(call, "I won't.", refusal=True))
    reply = ask(tmp_path, openai)
    assert (reply.finish, reply.text) == ("refused", "I won't.")
    assert (reply.usage.tokens, reply.cost_usd) == (3 * once.usage.tokens, pytest.approx(3 * once.cost_usd))


def test_an_endpoint_that_is_down_is_not_tried_for_every_example(chat, endpoint, tmp_path):
    endpoint.fault_rate, endpoint.faults = 1, ["500"]

    async def one_by_one():
        async with Gateway(tmp_path, Spending(retries=1, backoff_s=0)) as gateway:
            for asked in numbered(20):
                with pytest.raises(ModelOutage, match="HTTP 500"):
                    await gateway.ask(chat, asked)

    asyncio.run(one_by_one())
    assert len(endpoint.calls) == 6


def test_refused_connections_are_an_outage_once_the_endpoint_has_answered(chat, tmp_path):
    async def outlive():
        async with Gateway(tmp_path, Spending(backoff_s=0)) as gateway:
            with Endpoint() as brief:
                await gateway.ask(model := replace(chat, base_url=brief.url), request())
            await gateway.ask(model, request("Another"))

    with pytest.raises(ModelOutage):
        asyncio.run(outlive())


def test_concurrency_settles_near_what_the_endpoint_allows(chat, endpoint, tmp_path):
    endpoint.capacity, endpoint.delay_s = 6, 0.03
    assert all(reply.finish == "complete" for reply in ask_all(tmp_path, chat, numbered(150)))
    assert sum(call.fault == "429" for call in endpoint.calls[-80:]) < 20


def test_sixty_four_calls_are_in_flight_at_once_and_no_more(chat, endpoint, tmp_path):
    endpoint.delay_s = 2
    ask_all(tmp_path, chat, numbered(66))
    assert endpoint.most_at_once == 64


def test_retry_after_is_obeyed(chat, endpoint, tmp_path):
    times = []

    def reply(call):
        times.append(time.monotonic())
        return Raw("slow down", 429, {"Retry-After": "0.3"}) if len(times) == 1 else "SELECT 1"

    endpoint.reply = reply
    ask_all(tmp_path, replace(chat, concurrency=1), numbered(2))
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("header", ["3600", formatdate(2**32, usegmt=True)])
def test_a_very_long_retry_after_suspends_the_run(chat, endpoint, tmp_path, header):
    endpoint.fault_rate, endpoint.faults, endpoint.retry_after = 1, ["429"], header
    with pytest.raises(ModelOutage, match="asks to wait"):
        ask(tmp_path, chat)


def test_a_stopping_run_keeps_replies_in_flight_and_starts_no_more(chat, endpoint, tmp_path):
    endpoint.delay_s = 0.5

    async def interrupted():
        async with Gateway(tmp_path) as gateway:
            calls = asyncio.gather(*(gateway.ask(replace(chat, concurrency=3), one) for one in numbered(9)))
            await asyncio.to_thread(wait_until, lambda: endpoint.calls)
            calls.cancel()
            await asyncio.wait([calls])
            calls.exception()

    asyncio.run(interrupted())
    endpoint.delay_s = 0
    assert sum(reply.cached for reply in ask_all(tmp_path, chat, numbered(9))) >= 3
    assert len(endpoint.calls) == 9


def test_a_killed_process_loses_only_its_call_in_flight(chat, endpoint, tmp_path, spawn):
    def reply(call):
        endpoint.delay_s = 60 if len(endpoint.calls) == 3 else 0
        return "SELECT 1"

    endpoint.reply = reply
    child = spawn(replace(chat, concurrency=1), 8)
    wait_until(lambda: len(endpoint.calls) == 4)
    child.kill()
    endpoint.delay_s = 0
    assert sum(reply.cached for reply in ask_all(tmp_path, chat, numbered(8))) == 3


def test_two_processes_on_one_folder_pay_once(chat, endpoint, tmp_path, spawn):
    endpoint.delay_s = 0.5
    child = spawn(chat, 20)
    wait_until(lambda: endpoint.calls)
    assert len({reply.id for reply in ask_all(tmp_path, chat, numbered(30))}) == 30
    assert (child.wait(), len(endpoint.calls)) == (0, 30)


def test_a_full_disk_keeps_replies_in_flight_and_stops_new_calls(chat, endpoint, tmp_path, monkeypatch):
    class FullDisk(sqlite3.Connection):
        def execute(self, sql, *values):
            if sql.startswith("INSERT") and (tmp_path / "spare-room").exists():
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(sql, *values)

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=FullDisk))
        outcomes = ask_all(tmp_path, replace(chat, concurrency=4), numbered(10))
    assert isinstance(outcomes[-1], CacheError) and "disk is full" in str(outcomes[-1])
    ask_all(tmp_path, chat, numbered(10))
    assert len(endpoint.calls) == 10


def test_a_newer_or_damaged_cache_is_refused_before_any_call(chat, endpoint, tmp_path):
    with closing(sqlite3.connect(tmp_path / "replies.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(CacheError, match="format 99"):
        ask(tmp_path, chat)
    (tmp_path / "replies.db").write_text("not a database" * 100)
    with pytest.raises(CacheError, match="Move it away"):
        ask(tmp_path, chat)
    assert not endpoint.calls


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (ChatModel("small"), "1c036541387136ed"),
        (ResponsesModel("gpt-6-astra", max_tokens=8192), "f9a5245c397dc4be"),
        (LocalModel("HuggingFaceTB/SmolLM2-360M-Instruct"), "245d2ad921b8de3e"),
        (CodexModel(), "ccbe00520a0decb3"),
    ],
)
def test_requests_keep_the_keys_of_release_0_2(model, key):
    asked = request(json_schema={"type": "object"}, temperature=0.7, sample=2)
    assert request_key(model, asked).startswith(key)


@pytest.mark.parametrize("damage", ["substr(entry, 1, 20)", "replace(entry, 'SELECT 1', 'SELECT 7')", "7"])
def test_a_damaged_entry_is_named_and_asked_again(chat, endpoint, tmp_path, caplog, damage):
    ask(tmp_path, chat)
    with closing(sqlite3.connect(tmp_path / "replies.db")) as db, db:
        db.execute(f"UPDATE replies SET entry = {damage}")
    assert [ask(tmp_path, chat).text for _ in range(2)] == ["SELECT 1"] * 2
    assert len(endpoint.calls) == 2 and "replies.db is damaged" in caplog.text


@pytest.mark.parametrize("first", [Raw("busy", 500), "refusal", "slow"])
def test_the_time_of_earlier_tries_is_counted(openai, endpoint, tmp_path, first):
    def reply(call):
        if len(endpoint.calls) > 1:
            return "SELECT 1"
        return first if isinstance(first, Raw) else Raw(completion(call, "No.", refusal=True))

    endpoint.reply = reply
    endpoint.delay_s = lambda call: 0 if len(endpoint.calls) > 1 else 60 if first == "slow" else 0.3
    reply = ask(tmp_path, openai, request(timeout_s=1))
    assert reply.text == "SELECT 1" and reply.latency_ms >= (1000 if first == "slow" else 300)


def test_a_stored_refusal_does_not_answer_a_run_with_more_second_chances(openai, endpoint, tmp_path):
    endpoint.reply = lambda call: Raw(completion(call, "No.", refusal=len(endpoint.calls) == 1))
    finishes = [ask(tmp_path, openai, second_chances=chances).finish for chances in (0, 0, 1)]
    assert finishes == ["refused", "refused", "complete"]


def test_a_server_that_drips_spaces_meets_the_deadline(chat, endpoint, tmp_path):
    endpoint.fault_rate, endpoint.faults = 1, ["drip"]
    with pytest.raises(ModelOutage, match=r"no whole reply came in 0\.4 s"):
        ask(tmp_path, replace(chat, timeout_s=0.4), retries=0)


@pytest.mark.parametrize(("slots", "count"), [(1, 40), (4, 120)])
def test_a_small_server_s_queue_is_not_the_model_s_time(chat, tmp_path, slots, count):
    with Endpoint(delay_s=0.15, slots=slots) as small:
        asked = [replace(one, timeout_s=2) for one in numbered(count)]
        replies = ask_all(tmp_path, replace(chat, base_url=small.url), asked)
    assert {reply.finish for reply in replies} == {"complete"} and len(small.calls) < 1.1 * count
    # With the queue it would be over 2,000. The rest of the margin is for a slow machine.
    assert 120 < statistics.median(reply.latency_ms for reply in replies) < 1000


def test_a_wide_server_s_uneven_times_are_kept(chat, endpoint, tmp_path):
    dice = random.Random(0)
    delays = [dice.uniform(0.4, 1.5) for _ in range(40)]
    endpoint.delay_s = lambda call: delays[int(call.prompt.split()[-1])]
    replies = ask_all(tmp_path, chat, numbered(40))
    assert sum(reply.latency_ms < 1000 * delay for reply, delay in zip(replies, delays, strict=True)) <= 2


def test_the_gateway_adds_up_what_it_paid(openai, tmp_path):
    async def twice():
        async with Gateway(tmp_path) as gateway:
            await gateway.ask(openai, request())
            return (await gateway.ask(openai, request())).cost_usd, gateway.spent_usd

    cost, spent = asyncio.run(twice())
    assert spent == cost > 0


def test_one_arm_s_own_prices_do_not_become_another_s_cost(chat, tmp_path):
    assert ask(tmp_path, replace(chat, prices=Prices(1e6, 1e6))).cost_usd
    reply = ask(tmp_path, chat)
    assert reply.cached and reply.cost_usd is None
