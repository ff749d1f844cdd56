"""Calls an external system, and tells a question that it fails on from a system that is down."""

import asyncio
import uuid
from dataclasses import replace
from functools import partial
from typing import Any

from harness.core.errors import InputError, ModelUnavailable
from harness.core.reply import Reply, Request
from harness.models.client import Client
from harness.models.protocol import DeadlinePassed, Model
from harness.models.systems.base import CaseFailed, System

_CONTROLS = 2


class SystemClient(Client):
    """A failure is scored only if the system answers another question afterwards."""

    def __init__(self, model: Model, *options: Any) -> None:
        super().__init__(model, *options)
        assert isinstance(model, System)
        self.address_option, self._retries = model.address_option, min(model.retries, self._settings.retries)
        self._answers = self._asking = 0
        self._controls: list[Request] = []
        """The questions that it answered last. It is asked one again to show that it still works."""
        self._down = ""
        self._changed = asyncio.Condition()
        self._checking = asyncio.Lock()

    def add_control(self, request: Request) -> None:
        self._controls = [request, *self._controls][:_CONTROLS]

    async def ask(self, request: Request) -> Reply:
        times_ms: list[float] = []
        self._asking += 1
        try:
            outcome = await self._with_retries(request, times_ms)
        finally:
            self._asking -= 1
            async with self._changed:
                self._changed.notify_all()
        if not isinstance(outcome, Reply):
            await self._require_alive(outcome)
            timed_out = isinstance(outcome, DeadlinePassed)
            outcome = Reply(f"The system failed: {outcome}.", "timeout" if timed_out else "failed")
        elif self._budget and outcome.cost_usd is None:
            raise InputError(
                f"A budget needs the cost of each reply, and {self.model.name} reports none. "
                "Set system.reply.cost_usd, or run without spending.budget_usd."
            )
        return replace(outcome, id=uuid.uuid4().hex, latency_ms=sum(times_ms))

    async def _with_retries(self, request: Request, times_ms: list[float]) -> Reply | Exception:
        for tries in range(self._retries + 1):
            if tries:
                await self._pause(tries)
            outcome = await self.retried(partial(self._try, request, times_ms))
            if isinstance(outcome, Reply) or (isinstance(outcome, CaseFailed) and not outcome.retry):
                break
        return outcome

    async def _try(self, request: Request, times_ms: list[float]) -> Reply | Exception:
        """One try. Refused connections and rate limits are raised, to be retried as a model's are."""
        try:
            reply = await self._call_in_turn(replace(request, timeout_s=None), times_ms)
        except (CaseFailed, DeadlinePassed) as error:
            return error
        self._answers, self._down = self._answers + 1, ""
        self.add_control(request)
        return reply

    async def _require_alive(self, failure: Exception) -> None:
        """Wait for the next answer to another question. If none comes, ask one that was answered before."""
        before = self._answers
        if not self._answers:  # The run's other questions may not have been asked yet.
            await self._pause(4)
        async with self._changed:
            await self._changed.wait_for(lambda: self._answers > before or not self._asking)
        if not self._controls:
            raise ModelUnavailable(
                f"{self.model.name} has answered no question, so nothing is scored: {failure}. "
                f"Check {self.address_option}, the system's credentials and its logs."
            )
        async with self._checking:
            if self._answers == before and self._down:
                raise self._outage(self._down)
            for control in self._controls:
                if self._answers == before:
                    await self._with_retries(control, [])
            if self._answers == before:
                self._down = f"{self.model.name} has stopped answering: {failure}."
                raise self._outage(self._down)
