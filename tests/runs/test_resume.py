import errno
import json
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import harness
from harness.store import run as store
from harness.store.launches import read_launches
from tests.models.endpoint import Raw
from tests.runs.pets import EXPECTED, Pets, asked_kg, reply, verdicts


def start(*words):
    command = [sys.executable, "-m", "harness", "run", *map(str, words)]
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def paid_for(endpoint):
    return sorted(asked_kg(call) for call in endpoint.answered)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=lambda stop: stop.name)
@pytest.mark.parametrize("fresh", ["false", "true"])
def test_a_killed_run_with_a_torn_line_is_finished_and_nothing_is_paid_twice(pets, endpoint, stop, fresh):
    paid, stalled = [], True

    def three_then_busy(call):
        if stalled and asked_kg(call) >= 3:
            return Raw({}, 429, {"Retry-After": "0.2"})
        paid.append(asked_kg(call))
        return reply(call)

    endpoint.reply = three_then_busy
    words = [*pets.words, f"fresh={fresh}", "spending.retries=1000"]
    process = start(*words)
    wait_until(lambda: pets.runs() and len(verdicts(pets.runs()[0])) == 3)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    with (pets.runs()[0].folder / "traces.jsonl").open("a") as file:
        file.write('{"id": "q5", "sta')
    stalled = False
    (run,) = harness.run(*words)
    assert (verdicts(run), sorted(paid), len(pets.runs())) == (EXPECTED, list(range(8)), 1)


def test_a_terminated_run_keeps_and_counts_the_replies_in_flight(pets, endpoint):
    endpoint.delay_s = 2
    process = start(*pets.words)
    wait_until(lambda: len(endpoint.calls) == 8)
    process.terminate()
    assert "Traceback" not in process.communicate()[1]
    (run,) = harness.run(*pets.words)
    assert len(endpoint.calls) == 8
    assert [one.spent_usd for one in read_launches(run)] == [pytest.approx(run.summary.cost_usd)]


def test_a_plain_run_does_not_end_a_fresh_one_that_was_cut_short(cli, pets, endpoint):
    endpoint.reply = lambda call: Raw({}, 503) if asked_kg(call) == 5 else reply(call)
    cli("run", *pets.words, "fresh=true", "spending.retries=0")
    assert "not finished" in cli("publish", "direct", "--output-dir", pets.outputs).stderr
    endpoint.reply = reply
    harness.run(*pets.words)
    calls = len(endpoint.calls)
    harness.run(*pets.words, "fresh=true")
    assert len(endpoint.calls) == calls + 1


def test_a_full_disk_loses_no_reply(cli, pets, endpoint, monkeypatch):
    def full(trace):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(store, "_line", full)
        assert "No space left" in cli("run", *pets.words).stderr
    assert verdicts(harness.run(*pets.words)[0]) == EXPECTED
    assert paid_for(endpoint) == list(range(8))


def test_a_finished_run_that_lost_traces_is_completed(pets, endpoint):
    (run,) = harness.run(*pets.words)
    path = run.folder / "traces.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    assert verdicts(harness.run(*pets.words)[0]) == EXPECTED
    assert len(endpoint.calls) == 8


def test_a_limited_run_is_not_taken_for_the_whole(cli, pets, endpoint):
    cli("run", *pets.words, "dataset.limit=2")
    done = cli("run", *pets.words)
    assert "dataset.limit" in done.stderr
    assert ([run.summary.n for run in pets.runs()], len(endpoint.calls)) == ([2, 8], 8)


def test_a_reordered_sweep_skips_finished_arms(cli, pets):
    cli("run", *pets.words)
    done = cli("run", "-m", "arm=free_plan,direct", *pets.words)
    assert done.stderr.count("already finished") == 1 and len(pets.runs()) == 2


def test_two_processes_on_one_folder(pets, endpoint):
    endpoint.delay_s = 0.3
    processes = [start("-m", f"arm={arms}", *pets.words) for arms in ("direct,free_plan", "free_plan,direct")]
    assert [process.wait() for process in processes] == [0, 0]
    assert [verdicts(run) for run in pets.runs()] == [EXPECTED, EXPECTED]
    assert len(endpoint.calls) == 24


def test_faults_on_three_calls_in_ten_change_no_verdict(tmp_path, endpoint):
    pets = Pets(tmp_path, endpoint.url, n=60)
    endpoint.fault_rate = 0.3
    (run,) = harness.run(*pets.words)
    assert len({call.fault for call in endpoint.calls}) > 5
    assert verdicts(run) == [(f"q{kg}", kg != 3) for kg in range(60)]


def test_an_outage_is_retried_on_resume_and_never_scored(cli, pets, endpoint):
    endpoint.reply = lambda call: Raw({}, 503) if asked_kg(call) == 5 else reply(call)
    done = cli("run", *pets.words, "spending.retries=1")
    assert done.exit_code == 1 and "q5" not in dict(verdicts(pets.runs()[0]))
    endpoint.reply = reply
    assert verdicts(harness.run(*pets.words)[0]) == EXPECTED


def test_a_budget_stops_the_run_and_a_larger_one_resumes_it(cli, pets, endpoint):
    words = [*pets.words, "model.max_tokens=50"]
    done = cli("run", *words, "spending.budget_usd=0.0012")
    spent = sum(call.reply.cost_usd for trace in pets.runs()[0].traces() for call in trace.calls)
    assert done.exit_code == 1 and 0 < spent <= 0.0012
    assert verdicts(harness.run(*words, "spending.budget_usd=1")[0]) == EXPECTED
    assert paid_for(endpoint) == list(range(8))


def test_a_two_stage_arm_takes_two_batches_at_half_price(pets, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    words = [*pets.words, "arm=no_retrieval", "spending.poll_s=0.01"]
    words[words.index("model=chat")] = "model=openai"
    (batched,) = harness.run(*words, "spending.batch=submit")
    assert (verdicts(batched), len(endpoint.batches)) == (EXPECTED, 2)
    (live,) = harness.run(*words, "fresh=true")
    assert batched.summary.cost_usd == pytest.approx(live.summary.cost_usd / 2)


def test_a_newer_format_is_refused(cli, pets):
    (run,) = harness.run(*pets.words)
    path = run.folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert "newer SQLHarness" in cli("publish", run.folder, "--to", pets.folder / "shelf").stderr
