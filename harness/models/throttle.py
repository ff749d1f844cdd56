"""How many calls one endpoint gets at once: fewer when it pushes back, more as it keeps up."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    def __init__(self, ceiling: int) -> None:
        self.limit = self._ceiling = float(max(1, ceiling))
        self._running = 0
        self._paused_until = self._halved_at = 0.0
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Callers get their turns in the order in which they came."""
        async with self._turn:
            while True:
                if (pause := self._paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                elif self._running >= int(self.limit):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    break
            self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._freed.set()

    def speed_up(self) -> None:
        self.limit = min(self._ceiling, self.limit + max(0.2, 1 / self.limit))

    def slow_down(self, sent_at: float, pause_s: float = 0.0) -> None:
        """Calls that were already on their way at the last halving do not halve the limit again."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + pause_s)
        if sent_at >= self._halved_at:
            self.limit, self._halved_at = max(1.0, min(self.limit, self._running) / 2), now
