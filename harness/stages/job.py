"""One question on its way through the stages."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Protocol, TypeVar

from harness.core.example import Question
from harness.core.fragment import Retrieved
from harness.core.graph import Graph
from harness.core.reply import Reply, Request
from harness.core.schema import Schema
from harness.core.trace import Attempt, Call, FirstTry, Intent
from harness.database.authority import DatabaseAuthority
from harness.models.protocol import Model, request_key

T = TypeVar("T")


class Replies(Protocol):
    """Where replies come from: the gateway, or a published run's record."""

    async def ask(self, model: Model, request: Request) -> Reply: ...


@dataclass(frozen=True)
class Demonstration:
    """A whole question with its SQL, for a model to imitate."""

    question: str
    sql: str


@dataclass(frozen=True)
class Retrieval:
    fragments: tuple[Retrieved, ...] = ()
    demonstrations: tuple[Demonstration, ...] = ()


@dataclass
class Job:
    """What the stages know so far. A stage reads it and returns its output; the pipeline writes it."""

    question: Question
    authority: DatabaseAuthority
    schema: Schema
    """The whole schema, with no sample values, until the link stage; the linked tables after it."""
    replies: Replies
    sample: int = 0
    context: str = ""
    """The first message of every request: the engine, the linked schema and the hints."""
    intent: Intent | None = None
    retrieval: Retrieval = field(default_factory=Retrieval)
    drafts: list[Attempt] = field(default_factory=list)
    escalated: bool | None = None
    first_try: FirstTry | None = None
    calls: list[Call] = field(default_factory=list)
    stage_ms: dict[str, float] = field(default_factory=dict)
    _stage: str = ""

    @property
    def graph(self) -> Graph | None:
        return self.intent.graph if self.intent else None

    @property
    def latency_ms(self) -> float:
        return sum(self.stage_ms.values())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Charge the time and the calls of a block to a stage."""
        self._stage = name
        with self._clock(+1):
            yield

    async def ask(self, model: Model, request: Request) -> Reply:
        """A model's reply. The stage is charged what the call took, not how long it queued."""
        request = replace(request, question_id=self.question.id)
        with self._clock(-1):
            reply = await self.replies.ask(model, request)
        self.calls.append(Call(self._stage, request_key(model, request), reply))
        self._charge(reply.latency_ms)
        return reply

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Do blocking work, such as a query, while other questions go on."""

        def timed() -> tuple[T, float]:
            started = perf_counter()
            return work(), (perf_counter() - started) * 1000

        with self._clock(-1):
            value, elapsed_ms = await asyncio.to_thread(timed)
        self._charge(elapsed_ms)
        return value

    @contextmanager
    def _clock(self, sign: int) -> Iterator[None]:
        started = perf_counter()
        try:
            yield
        finally:
            self._charge(sign * (perf_counter() - started) * 1000)

    def _charge(self, ms: float) -> None:
        self.stage_ms[self._stage] = self.stage_ms.get(self._stage, 0.0) + ms
