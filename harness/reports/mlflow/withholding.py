"""Removes from a trace whatever may quote a database's cells, before it goes to a remote store."""

from collections.abc import Collection
from dataclasses import replace

import msgspec

from harness.core.trace import Attempt, Candidate, Intent, Span, Trace
from harness.core.votes import numbered


def without_cells(trace: Trace) -> Trace:
    """Keep the question, the SQL, the verdict, times and tokens.

    Prompts hold sample values and tools return rows. A reply can repeat either, an engine's error can quote
    a cell, a pivot turns cells into column names, and the digest of a small result can be guessed.
    """
    verdict, drafted, votes = trace.verdict.published(), _drafted(trace), dict[str, str]()
    return replace(
        trace,
        intent=_intent(trace.intent),
        drafts=_drafts(trace.drafts),
        reason=None,
        result_digest=None,
        verdict=replace(verdict, reason=verdict.reason if verdict.outcome == "mismatch" else None),
        failure_evidence=trace.failure_evidence if verdict.outcome == "mismatch" else None,
        spans=tuple(_span(span, drafted, votes) for span in trace.spans),
    )


def _drafted(trace: Trace) -> set[str | None]:
    """The queries that were proposed as answers. Others, such as an agent's probes, are full of values."""
    works: list[Trace | Candidate] = [trace, *(span.candidate for span in trace.walk() if span.candidate)]
    return {draft.sql for work in works for draft in work.drafts}


def _span(span: Span, drafted: Collection[str | None], votes: dict[str, str]) -> Span:
    return msgspec.structs.replace(
        span,
        input=span.input if span.kind == "query" and span.input in drafted else None,
        output=span.output if span.kind == "query" and not span.failed else None,
        messages=(),
        reply=span.reply and replace(span.reply, text="", tool_calls=(), provider_state=""),
        candidate=span.candidate and _candidate(span.candidate, votes),
        children=[_span(child, drafted, votes) for child in span.children],
    )


def _candidate(candidate: Candidate, votes: dict[str, str]) -> Candidate:
    return msgspec.structs.replace(
        candidate,
        reason=None,
        intent=_intent(candidate.intent),
        drafts=_drafts(candidate.drafts),
        vote=numbered(candidate.vote, votes),
    )


def _intent(intent: Intent | None) -> Intent | None:
    return intent and replace(intent, plan=None, problem=None)


def _drafts(drafts: tuple[Attempt, ...]) -> tuple[Attempt, ...]:
    return tuple(replace(draft, reason=None) for draft in drafts)
