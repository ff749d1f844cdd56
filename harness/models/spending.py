"""The settings under `spending`, and the budget that they set."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from harness.core.errors import BudgetReached, InputError
from harness.models.cache import ReplyCache


@dataclass(frozen=True)
class Spending:
    """How calls are paid for and retried. None of it is part of an arm's identity."""

    budget_usd: float | None = field(default=None, compare=False)
    retries: int = field(default=8, compare=False)
    """After a rate limit, server error or broken connection."""
    second_chances: int = field(default=2, compare=False)
    """After a refusal or a stage's timeout, which only count as the model's answer when they repeat."""
    backoff_s: float = field(default=0.25, compare=False)
    """The first wait between tries. It doubles each time."""
    drain_s: float = field(default=10.0, compare=False)
    """How long a stopping run waits for replies that it has already paid for."""
    batch: Literal["never", "submit", "carry"] = field(default="never", compare=False)
    poll_s: float = field(default=30.0, compare=False)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not value >= 0:
                raise InputError(f"spending.{name} is {value}. Give a number that is zero or more.")


class Budget:
    """A call's worst price is charged before it is sent, and corrected when its real price is known.

    The account is on disk, so it holds across processes and resumes, and a killed call stays charged.
    """

    def __init__(self, cache: ReplyCache, account: str, limit_usd: float) -> None:
        self.account = account
        self._cache, self._limit_usd = cache, limit_usd
        self._in_flight = 0
        self._turn = asyncio.Lock()
        self._released = asyncio.Event()

    def try_charge(self, usd: float) -> bool:
        return self._cache.charge(self.account, usd, self._limit_usd)

    async def hold(self, usd: float) -> None:
        """Charge a call, waiting for those in flight if their refunds could make room."""
        async with self._turn:
            while not self.try_charge(usd):
                if not self._in_flight:
                    raise self.reached(usd)
                self._released.clear()
                await self._released.wait()
            self._in_flight += 1

    def release(self, held_usd: float, cost_usd: float | None) -> None:
        """End a hold. A call whose cost is unknown stays charged in full."""
        self._in_flight -= 1
        self._released.set()
        if cost_usd is not None:
            self._cache.charge(self.account, cost_usd - held_usd)

    def reached(self, usd: float) -> BudgetReached:
        return BudgetReached(
            f"${self._cache.charged(self.account):.4f} of the ${self._limit_usd:g} budget is used, and the "
            f"next call could cost ${usd:.4f}. Raise spending.budget_usd and run the same command to go on."
        )
