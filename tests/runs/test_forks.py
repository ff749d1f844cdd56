import json
import os
import subprocess
import sys
import threading

import pytest

from harness.runs.evaluator import Evaluator
from harness.runs.forks import MIN_TASKS, processes_for
from tests.runs.pets import Pets, gold
from tests.runs.test_config import plan

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Runs are forked only on Linux.")

SHARE = """
import asyncio, json, os, sys, time
from harness.runs.forks import share

parent, done = os.getpid(), []

async def answer(tasks, note):
    for task in tasks:
        time.sleep(0.002)
        if os.getpid() != parent and task > 40:
            exec(sys.argv[1])
        note(task, os.getpid() == parent)

asyncio.run(share(answer, range(200), lambda *outcome: done.append(outcome), 3))
print(json.dumps(done))
"""


@pytest.mark.parametrize("mishap", ["pass", "raise ValueError", "os.kill(os.getpid(), 9)"])
def test_each_task_is_done_once_whatever_befalls_a_fork(mishap):
    ran = subprocess.run([sys.executable, "-c", SHARE, mishap], capture_output=True, text=True, check=True)
    done = json.loads(ran.stdout)
    assert (sorted(task for task, _ in done), ran.stderr) == (list(range(200)), "")
    assert mishap != "pass" or {in_parent for _, in_parent in done} == {True, False}


def test_a_process_with_another_thread_is_not_forked():
    stop = threading.Event()
    threading.Thread(target=stop.wait).start()
    try:
        assert processes_for(10_000) == 1
    finally:
        stop.set()


def test_a_replay_gives_the_same_traces_on_one_core_and_on_all(tmp_path):
    def traces(name, cores):
        (folder := tmp_path / name).mkdir()
        pets = Pets(folder, "", n=3 * MIN_TASKS)
        answers = (gold(kg).replace(">", "<" if kg % 3 else ">") for kg in range(pets.n))
        (folder / "answers.txt").write_text("\n".join(answers))
        words = [*pets.data, "model=replay", f"model.path={folder / 'answers.txt'}"]
        command = [sys.executable, "-m", "harness", "run", *words]
        subprocess.run(command, check=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        return [(t.id, t.sql, t.correct, t.failure_evidence) for t in pets.runs()[0].traces()]

    cores = os.sched_getaffinity(0)
    alone = traces("one", {min(cores)})
    assert traces("all", cores) == alone
    assert all(correct for _, _, correct, _ in alone[::3]) and "<" in alone[1][3]


@pytest.mark.parametrize(
    ("option", "forkable"),
    [("scorer=bird", True), ("scorer=efficiency", False), ("scorer.second_opinion.model=local", False)],
)
def test_a_run_that_times_queries_or_calls_a_model_is_not_forked(pets, option, forkable):
    (pets.folder / "answers.txt").write_text("SELECT 1\n" * pets.n)
    planned = plan(*pets.data, "model=replay", f"model.path={pets.folder / 'answers.txt'}", option)
    assert Evaluator(planned.config, planned.dataset).forkable == forkable
