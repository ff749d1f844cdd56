"""Run folders with chosen verdicts, written through the real store."""

import uuid
from dataclasses import replace

from harness.core.reply import Reply, Usage
from harness.core.trace import Attempt, Call, Trace, Verdict
from harness.store.fingerprint import Data, Fingerprint
from harness.store.run import Run
from harness.store.summary import Heading, summarize

SHOP = Data("questions", {"shop": "rows"})
MARKUP = (
    '</script><img src=x onerror="window.hacked=1"><b>x</b> | [a](http://b.invalid) `c` $d$ &amp; \x1b[31m'
)


def call(cost=0.01, text="SELECT 1"):
    return Call("assemble", "key", Reply(text, usage=Usage(90, 10), cost_usd=cost, id=uuid.uuid4().hex))


def trace(id, correct, **changes):
    sql = "SELECT name FROM pet" if correct else "SELECT kg FROM pet"
    plain = Trace(
        id=str(id),
        database="shop",
        question=f"Question {id}?",
        gold=("SELECT name FROM pet",),
        drafts=(Attempt(sql, "ok", "execute"),),
        attempts=1,
        sql=sql,
        status="ok",
        correct=correct,
        verdict=Verdict(True, "match") if correct else Verdict(False, "mismatch", "values differ"),
        failure_stage=None if correct else "assembly",
        calls=(call(),),
        stage_ms={"assemble": 90.0, "execute": 10.0},
        latency_ms=100.0,
    )
    return replace(plain, **changes)


def traces(verdicts, prefix="q", **changes):
    """One trace for each sign of a text such as `++-`."""
    return [trace(f"{prefix}{at}", sign == "+", **changes) for at, sign in enumerate(verdicts)]


def store(root, label, traces, data=SHOP, config=None, **heading):
    fingerprint = Fingerprint(
        settings={"model.name": label, "repeats": 1},
        data=data,
        prompts={},
        files={},
        code={},
        packages={},
        engines={},
        endpoints={},
        prices="",
        evaluator=None,
        fresh=uuid.uuid4().hex,
    )
    run = Run(root / "runs" / f"direct.{fingerprint.config_hash}.{fingerprint.run_id}")
    run.start(config or {"model": {"name": label}, "repeats": 1}, fingerprint)
    with run.appending() as append:
        for one in traces:
            append(one)
    heading = {"arm": "direct", "label": label, "config_hash": fingerprint.config_hash, **heading}
    run.finish(summarize(Heading(**heading), traces))
    return run
