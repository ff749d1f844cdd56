"""The stages. A component is a frozen dataclass with the one call of its stage."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from harness.core.errors import InputError
from harness.core.schema import Schema
from harness.core.trace import Intent
from harness.stages.job import Job, Retrieval

T = TypeVar("T")


@dataclass(frozen=True)
class Draft:
    """A query to try or, without one, the reason."""

    sql: str | None
    code: str | None = None
    reason: str | None = None
    abstained: bool = False
    final: bool = False
    """Asking the assembler again would not help."""


class Router(Protocol):
    async def __call__(self, job: Job) -> str | None:
        """A polite reply when the question needs no query."""


class Linker(Protocol):
    async def __call__(self, job: Job) -> Schema:
        """The part of `job.authority.schema()` that later stages see and that the query may use."""


class Parser(Protocol):
    async def __call__(self, job: Job) -> Intent:
        """A graph or a plan. With neither, the arm abstains, for `Intent.problem`."""


class Retriever(Protocol):
    async def __call__(self, job: Job) -> Retrieval:
        """Fragments for each piece of `job.graph` or, with no graph, for the question's text."""


class Assembler(Protocol):
    async def __call__(self, job: Job) -> Draft:
        """The next query to try. `job.drafts` holds the earlier ones, and why they failed."""


class Reviewer(Protocol):
    async def __call__(self, job: Job, sql: str) -> str | None:
        """What is wrong with a query that passed the guard, if anything."""


_OUTPUTS = {
    "route": str | None,
    "link": Schema,
    "parse": Intent,
    "retrieve": Retrieval,
    "assemble": Draft,
    "repair": Draft,
    "review": str | None,
}


async def perform(stage: str, component: Callable[..., Awaitable[T]], job: Job, *more: object) -> T:
    """Call a component on its stage's clock. One that breaks its protocol is named here, not stages later."""
    name, wanted = type(component).__name__, _OUTPUTS[stage]
    try:
        work = component(job, *more)
    except TypeError as error:  # None of an async body has run yet, so it is the signature.
        raise InputError(f"{error}. Give it the parameters of the {stage} stage.") from None
    with job.stage(stage):
        output = await work
    if not isinstance(output, wanted):
        expected = getattr(wanted, "__name__", wanted)
        raise InputError(f"{name} returned {type(output).__name__}. Make it return {expected}.")
    return output
