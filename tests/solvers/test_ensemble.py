import json
import sys
from dataclasses import replace
from itertools import count

import pytest

import harness
from harness.runs.publishing.publish import publish
from harness.runs.publishing.reproduce import reproduce
from harness.store.summary import Tally
from tests.runs.pets import asked_kg, gold

WRONG, OTHER, EMPTY = "SELECT 77", "SELECT 88", "SELECT 1 WHERE 0"

VOTER = """
from dataclasses import dataclass
from harness import Intent, Solution

@dataclass(frozen=True)
class Voter:
    sql: str
    confidence: float

    async def __call__(self, job):
        return Solution(await job.execute(self.sql), intent=Intent(confidence=self.confidence))

@dataclass(frozen=True)
class Last:
    async def __call__(self, job, candidates):
        return len(candidates) - 1
"""


@pytest.fixture
def replayed(pets, monkeypatch):
    """Run the first question, whose answer is 4, on the given samples and with our own voter."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    pets.cases.write_text(pets.cases.read_text().splitlines()[0])
    (pets.folder / "voting.py").write_text(VOTER)
    (pets.folder / "selector").mkdir()
    (pets.folder / "selector/last.yaml").write_text("_target_: voting.Last")

    def run(samples, *words, voter=None):
        (path := pets.folder / "samples.jsonl").write_text(json.dumps({"id": "q0", "sql": samples}))
        if voter:
            options = {"_target_": "voting.Voter", "sql": f"'{voter[0]}'", "confidence": voter[1]}
            words += tuple(f"solver.voters.own.{name}={value}" for name, value in options.items())
        words = ("arm=self_consistency", "model=replay", f"model.path={path}", *pets.data, *words)
        (done,) = harness.run(*words, config_dir=pets.folder)
        return done.summary, next(done.traces())

    return run


def test_the_commonest_result_wins_and_every_candidate_is_scored(replayed):
    samples = [WRONG, gold(0), EMPTY, EMPTY, EMPTY, "SELECT 4.0", "SELECT nope", OTHER]
    summary, trace = replayed(samples)
    assert (trace.sql, summary.model_calls) == (gold(0), 8)
    assert [one.sql for one in trace.candidates] == samples
    assert [at for at, one in enumerate(trace.candidates) if one.correct] == [1, 5]
    assert [at for at, one in enumerate(trace.candidates) if one.chosen] == [1]
    assert summary.pass_at_k == (0, 1, 1, 1, 1, 1, 1, 1)
    assert summary.accuracy_at_k == (0, 0, 0, 0, 0, 1, 1, 1)


@pytest.mark.parametrize(
    ("samples", "voter", "calls", "right"),
    [
        ([gold(0)], ("SELECT 4", 0.1), 1, True),
        ([WRONG], ("SELECT 4", 0.9), 1, True),
        ([gold(0)], (WRONG, 0.125), 4, True),
        ([gold(0)], (EMPTY, 0.99), 3, True),
        ([WRONG, OTHER, gold(0), EMPTY], ("SELECT 4", 0.2), 8, True),
        ([WRONG], ("SELECT 4", 0.2), 5, False),
    ],
)
def test_a_voters_confidence_weighs_and_sampling_stops_early(replayed, samples, voter, calls, right):
    summary, trace = replayed(samples, "solver.lead=3", voter=voter)
    assert (summary.model_calls, trace.correct) == (calls, right)


def test_results_that_differ_by_rounding_share_their_votes(replayed):
    _, trace = replayed([WRONG, "SELECT 4.000000000000001", gold(0)], "solver.samples=3")
    assert trace.candidates[1].vote == trace.candidates[2].vote and trace.correct


def test_a_users_own_selector_picks(replayed):
    assert replayed([gold(0)] * 7 + [WRONG], "solver.selector=last")[1].sql == WRONG


def test_a_model_picks_between_pairs_in_both_orders(pets, endpoint):
    def answer(call):
        if "Query A:" in call.prompt:
            return "It is A" if f"Query A:\n{gold(asked_kg(call))}" in call.prompt else "A is not, so B"
        return WRONG if call.body.get("temperature") else gold(asked_kg(call))

    endpoint.reply = answer
    words = ["arm=self_consistency", "solver.samples=3", "solver.selector=majority,pairwise"]
    majority, pairwise = harness.run(*words, *pets.words)
    assert (majority.summary.correct, pairwise.summary.correct) == (0, 8)
    assert [call.stage for call in next(pairwise.traces()).calls] == ["assemble"] * 3 + ["select"] * 2


def test_the_ensemble_makes_at_most_three_calls_in_a_row(pets, endpoint, tmp_path):
    numbers, endpoint.delay_s = count(100), 0.1
    endpoint.reply = lambda call: f"SELECT {next(numbers)}"
    (run,) = harness.run("arm=ensemble", "solver.lead=9", "dataset.limit=2", *pets.words)
    for trace in run.traces():
        calls = [span for span in trace.walk() if span.kind == "model"]
        longest_chain, free_at = 0, 0
        for call in sorted(calls, key=lambda call: call.start_ms + call.duration_ms):
            if call.start_ms >= free_at:
                longest_chain, free_at = longest_chain + 1, call.start_ms + call.duration_ms
        assert (len(calls), longest_chain <= 3) == (8, True)
        assert [one.intent is not None for one in trace.candidates].count(True) == 1
    assert reproduce(publish(run, tmp_path / "shelf")).reproduced


@pytest.mark.parametrize("arm", ["agreement", "model_agreement"])
def test_agreement_asks_the_large_model_only_where_the_voters_differ(pets, endpoint, arm):
    def answer(call):
        wrong = call.body["model"] == "little" and asked_kg(call) in (1, 2)
        return WRONG if wrong else gold(asked_kg(call))

    endpoint.reply = answer
    small = ["small=chat", f"small.base_url={pets.url}", "small.name=little"]
    second = ["second=chat", f"second.base_url={pets.url}", "second.name=other"] * (arm != "agreement")
    (run,) = harness.run(f"arm={arm}", *pets.words, *small, *second)
    escalated = [trace.id for trace in run.traces() if trace.escalated]
    large = [asked_kg(call) for call in endpoint.calls if call.body["model"] not in ("little", "other")]
    assert {"q1", "q2"} <= set(escalated) == {f"q{kg}" for kg in large} and len(escalated) < pets.n
    assert (run.summary.correct, run.summary.escalation_rate) == (8, len(escalated) / 8)


def test_the_voting_assembler_keeps_working(pets):
    (run,) = harness.run("assembler=vote", "assembler.samples=3", *pets.words)
    assert (run.summary.correct, run.summary.model_calls) == (7, 24)


def test_an_answer_that_needed_no_samples_counts_at_every_k(replayed):
    heading, sampled = replayed([WRONG])
    tally = Tally()
    for trace in (sampled, replace(sampled, spans=(), correct=True)):
        tally.add(trace)
    assert set(tally.summary(heading).pass_at_k) == {0.5}
