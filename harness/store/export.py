"""Turns runs into chat-format training data: right answers, or right and wrong answers in pairs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from harness.core.example import Example, NoGold, Question
from harness.core.reply import Message
from harness.core.trace import Candidate, Span, Trace, calls_in
from harness.datasets.held_out import is_dev
from harness.models.extract import CANNOT_ANSWER, extract_sql
from harness.store.run import Run

Line = dict[str, Any]

_UNJUDGED = ("no_gold", "gold_error", "gold_timeout")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Answer:
    id: str
    question: tuple[str, str, str]
    """The database, the text and the evidence, which name it across runs."""
    sql: str | None
    """None for an abstention."""
    correct: bool
    is_final: bool
    prompt: tuple[Message, ...]
    reply: str


def right_answers(runs: Sequence[Run]) -> Iterator[Line]:
    """Yield a conversation for each distinct right answer, for supervised fine-tuning."""
    seen = set()
    for answer in _answers(runs):
        if answer.is_final and answer.correct and (answer.question, answer.sql) not in seen:
            seen.add((answer.question, answer.sql))
            messages = (*answer.prompt, Message("assistant", answer.reply))
            yield {"id": answer.id, "messages": [message.as_chat() for message in messages]}


def preference_pairs(runs: Sequence[Run]) -> Iterator[Line]:
    """Yield a pair for each distinct wrong answer to a question that also got a right one.

    The answers come from an ensemble's or a cascade's candidates, from repeats, and from different runs.
    """
    by_question: dict[tuple[str, str, str], dict[str | None, _Answer]] = {}
    prompts: dict[
        tuple[Message, ...], tuple[Message, ...]
    ] = {}  # Samples share a prompt, which is held once.
    for answer in _answers(runs):
        answer = replace(answer, prompt=prompts.setdefault(answer.prompt, answer.prompt))
        by_question.setdefault(answer.question, {}).setdefault(answer.sql, answer)
    for answers in by_question.values():
        right = [answer for answer in answers.values() if answer.correct]
        wrong = [answer for answer in answers.values() if not answer.correct]
        for rejected, chosen in zip(wrong, cycle(right), strict=False):
            # A reply to another prompt may refer to things that this prompt lacks, so only its SQL is kept.
            reply = chosen.reply if chosen.prompt == rejected.prompt else _plain(chosen.sql)
            yield {
                "id": rejected.id,
                "prompt": [message.as_chat() for message in rejected.prompt],
                "chosen": [Message("assistant", reply).as_chat()],
                "rejected": [Message("assistant", rejected.reply).as_chat()],
            }


def _answers(runs: Sequence[Run]) -> Iterator[_Answer]:
    for run in runs:
        run.require_finished()
        has_dev = False
        for trace in run.traces():
            question = Question(trace.question, database=trace.database)
            has_dev = has_dev or is_dev(Example(question, trace.gold or NoGold.UNKNOWN))
            if trace.question and trace.verdict.outcome not in _UNJUDGED:
                inner = (_answer(run, trace, s.candidate, s.children) for s in trace.walk() if s.candidate)
                yield from filter(None, [_answer(run, trace, trace, trace.spans), *inner])
        if has_dev:
            _log.warning(
                "%s answers a benchmark's dev questions. Do not report on what you train on.", run.folder
            )


def _answer(run: Run, trace: Trace, given: Trace | Candidate, spans: Iterable[Span]) -> _Answer | None:
    """Find the call that wrote an answer. A solver that neither wrote SQL nor declined gave no answer."""
    declined = given.status == "abstained" and given.stop_reason == "abstained"
    if given.correct is None or not (declined or (given.sql and given.status != "abstained")):
        return None
    sql = None if declined else given.sql
    prompt, reply = None, _plain(sql)
    for call in calls_in(spans):
        found = extract_sql(call.reply.text)
        if call.messages and (found.abstained if declined else found.sql == sql):
            prompt, reply = call.messages, call.reply.text
            break
    question = trace.database, trace.question, trace.evidence
    return _Answer(
        trace.id, question, sql, given.correct, given is trace, prompt or _prompt(run, trace), reply
    )


def _plain(sql: str | None) -> str:
    return f"```sql\n{sql}\n```" if sql else CANNOT_ANSWER


def _prompt(run: Run, trace: Trace) -> tuple[Message, ...]:
    """Write a prompt for an answer that no recorded prompt led to, such as a replayed or a compiled one."""
    tables = (
        f"{table}({', '.join(f'{name} {kind}'.strip() for name, (kind, _) in columns.items() if name)})"
        for table, columns in run.schemas.get(trace.database, {}).items()
    )
    system = "\n".join([f"Answer with one SQL query on the database {trace.database}.", *tables])
    evidence = f"\nEvidence: {trace.evidence}" if trace.evidence else ""
    return Message("system", system), Message("user", f"Question: {trace.question}{evidence}")
