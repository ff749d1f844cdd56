"""Calls one model: its connection, its limits, and the retries that end in a reply or an outage."""

import asyncio
import itertools
import random
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import astuple, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from harness.core.errors import ModelOutage, ModelUnavailable
from harness.core.reply import Reply, Request, Usage
from harness.models.prices import cost_of, price, worst_price
from harness.models.protocol import (
    Connects,
    DeadlinePassed,
    Model,
    Prices,
    PromptRejected,
    RateLimited,
    ReplyLost,
    TransientError,
    Unreachable,
    traits,
)
from harness.models.queueing import ServerQueue
from harness.models.spending import Budget, Spending
from harness.models.throttle import Throttle
from harness.models.wire import valid_text

T = TypeVar("T")

_LONGEST_BACKOFF_S = 20.0
_LONGEST_PAUSE_S = 300.0
_TRIES_BEFORE_DEAD = 4
_OUTAGES_BEFORE_REST = 3
_REST_S = 60.0


class Client:
    address_option = "model.base_url"

    def __init__(
        self, model: Model, settings: Spending, budget: Budget | None, may_call: Callable[[], None]
    ) -> None:
        self.model, self.traits = model, traits(model)
        self.has_own_prices = self.traits.prices != Prices()
        self.sending: set[asyncio.Task | None] = set()
        """The tasks whose call is with the provider now."""
        self.spent_usd = 0.0
        self._settings, self._may_call = settings, may_call
        self._budget = None if self.traits.in_process else budget
        self._queue = ServerQueue(self.traits.may_queue)
        self._throttle = Throttle(lambda: min(self.traits.concurrency, self._queue.most_calls))
        self._reached = False
        self._outages_in_a_row = 0
        self._last_outage = (0.0, "")

    @cached_property
    def connection(self) -> Any:
        price(self.model, Usage())  # Loads the price list now, so that it adds to no call's latency.
        return self.model.connect() if isinstance(self.model, Connects) else None

    async def close(self) -> None:
        if vars(self).get("connection"):
            await self.connection.aclose()

    async def ask(self, request: Request) -> Reply:
        """Get one reply, which carries the time, tokens and cost of the tries before it."""
        times_ms: list[float] = []
        call = partial(self._call_in_turn, request, times_ms)
        replies = [await self.retried(call)]
        for _ in range(0 if self.traits.in_process else self._settings.second_chances):
            if replies[-1].finish not in ("refused", "timeout"):
                break
            if replies[-1].finish == "timeout":  # Calls that were queued behind this one go first.
                await self._pause(1)
            replies.append(await self.retried(call))
        return replace(_with_whole_bill(replies), id=uuid.uuid4().hex, latency_ms=sum(times_ms))

    async def retried(self, call: Callable[[], Awaitable[T]]) -> T:
        tries = itertools.count(1)
        while True:
            try:
                outcome = await call()
            except TransientError as error:
                await self._back_off(error, next(tries))
            else:
                self._reached, self._outages_in_a_row = True, 0
                return outcome

    async def _back_off(self, error: TransientError, tries: int) -> None:
        """Wait before the next try, or raise if there is to be none."""
        where, endpoint = self.model.name, self.traits.endpoint
        where += f" at {endpoint}" if endpoint not in where else ""
        self._reached |= not isinstance(error, Unreachable)
        spent = tries > self._settings.retries
        if not self._reached and (spent or tries >= _TRIES_BEFORE_DEAD):
            raise ModelUnavailable(
                f"Cannot reach {where}: {error}. Check {self.address_option}, and that the server is running."
            )
        asked_s = error.retry_after_s if isinstance(error, RateLimited) else 0.0
        if spent or asked_s > _LONGEST_PAUSE_S:
            what = f"still fails after {tries} tries" if spent else f"asks to wait {asked_s:.0f} s"
            raise self._outage(f"{where} {what}: {error}. Run the same command later to go on.")
        await self._pause(tries, asked_s)

    async def _pause(self, tries: int, at_least_s: float = 0.0) -> None:
        wait_s = min(_LONGEST_BACKOFF_S, self._settings.backoff_s * 2 ** min(tries - 1, 20))
        await asyncio.sleep(max(at_least_s, wait_s * random.uniform(0.5, 1)))

    def _outage(self, message: str) -> ModelOutage:
        self._outages_in_a_row += 1
        self._last_outage = (time.monotonic(), message)
        return ModelOutage(message)

    async def _call_in_turn(self, request: Request, times_ms: list[float]) -> Reply:
        """Make one try when the throttle and the budget allow it, and add its time to `times_ms`."""
        async with self._throttle.slot():
            when, message = self._last_outage
            if self._outages_in_a_row >= _OUTAGES_BEFORE_REST and time.monotonic() - when < _REST_S:
                # The endpoint is down: the rest of the run should not wait out its retries one by one.
                raise ModelOutage(message)
            if not self._budget:
                return await self._call(request, times_ms)
            async with self._budget.holding(worst_price(self.model, request)) as hold:
                try:
                    reply = await self._call(request, times_ms)
                except (TransientError, ModelUnavailable, PromptRejected) as error:
                    hold.cost_usd = None if isinstance(error, ReplyLost) else 0.0
                    raise
                hold.cost_usd, hold.answered = reply.cost_usd, True
                return reply

    async def _call(self, request: Request, times_ms: list[float]) -> Reply:
        self._may_call()
        if self.traits.in_process:
            reply = await self.model(request)
            times_ms.append(reply.latency_ms)
        else:
            reply = await self._send(request, times_ms)
        cost = cost_of(self.model, reply)
        self.spent_usd += cost or 0.0
        return replace(reply, text=valid_text(reply.text), cost_usd=cost)

    async def _send(self, request: Request, times_ms: list[float], resent: bool = False) -> Reply:
        model: Any = self.model
        send = partial(model.send, self.connection) if self.connection else model
        limit_s = min((s for s in (request.timeout_s, self.traits.deadline_s) if s is not None), default=None)
        call = None
        self.sending.add(asyncio.current_task())
        try:
            async with self._queue.timed(limit_s) as call:
                reply = await send(request)
            self._throttle.speed_up()
            return reply
        except RateLimited as error:
            assert call
            pause_s = error.retry_after_s
            self._throttle.slow_down(call.sent_at, pause_s if pause_s <= _LONGEST_PAUSE_S else 0.0)
            raise
        except TimeoutError as error:
            if not (call and call.timer.expired()):
                raise ReplyLost("the model's own client timed out") from error
            if call.never_started and not resent:
                call.seconds = 0.0
                return await self._send(request, times_ms, resent=True)
            if limit_s != request.timeout_s:
                raise DeadlinePassed(f"no whole reply came in {limit_s:g} s") from None
            # A busy server may be in time with fewer calls at once.
            self._throttle.slow_down(call.sent_at)
            return Reply("", "timeout")
        finally:
            self.sending.discard(asyncio.current_task())
            times_ms.append(call.seconds * 1000 if call else 0.0)


def _with_whole_bill(tries: list[Reply]) -> Reply:
    """The last try, with the tokens and cost of every try that reported them."""
    usages = [reply.usage for reply in tries if reply.usage]
    if len(tries) == 1 or not usages:
        return tries[-1]
    counts: Any = map(sum, zip(*(astuple(usage)[:-1] for usage in usages), strict=True))
    costs = [reply.cost_usd for reply in tries if reply.usage]
    cost = None if None in costs else sum(filter(None, costs), 0.0)
    return replace(
        tries[-1], usage=replace(Usage(*counts), reported_by=usages[-1].reported_by), cost_usd=cost
    )
