"""Runs an answer as a solver with no stages would, and attributes its failure."""

from harness.core.trace import Attempt, Trace


def explained(attributor, example, sql, **fields):
    authority = attributor.scorer.dataset.authority(example.question.database)
    result = authority.execute(sql)
    verdict = attributor.scorer(example, result)
    draft = Attempt(sql, result.status, "execute", result.code, result.reason)
    known = {"sql": sql, "status": result.status, "reason": result.reason, "drafts": (draft,)}
    trace = Trace(id=example.id, correct=verdict.correct, verdict=verdict, **known | fields)
    return attributor(trace, example, authority.schema())
