"""Continuous batching: each step takes one token from every running reply, and a share of new prompts."""

import time
from collections import deque

import torch

from harness.models.generation import Generation
from harness.models.network import Network
from harness.models.order import Order
from harness.models.prefixes import MIN_SHARED, PrefixTree, Run, common_length

# Matrix products are at full speed well below this, and attention's buffer grows with it.
_STEP_TOKENS = 192


class Engine:
    """Runs on one thread. Other threads only append to `inbox`."""

    def __init__(self, network: Network, inbox: deque[Order]) -> None:
        self._network, self._inbox = network, inbox
        self._tree = PrefixTree()
        self._waiting: list[Generation] = []
        self._running: dict[Generation, Run] = {}

    def drain(self, memory_bytes: int) -> None:
        try:
            with torch.inference_mode():
                while self._inbox or self._waiting or self._running:
                    self._receive()
                    if feeds := self._schedule(memory_bytes):
                        self._step(feeds)
        except Exception as error:  # Such as running out of memory. No caller may be left waiting.
            for generation in [*self._waiting, *self._running]:
                generation.order.deliver(error)
            self._tree, self._waiting, self._running = PrefixTree(), [], {}

    def _receive(self) -> None:
        while self._inbox:
            order = self._inbox.popleft()
            try:
                self._waiting.append(Generation(order, self._network))
            except Exception as error:  # It belongs to this request alone.
                order.deliver(error)
        self._waiting = [waiting for waiting in self._waiting if not waiting.order.result.cancelled()]
        for generation in [running for running in self._running if running.order.result.cancelled()]:
            self._running.pop(generation).writing = False

    def _schedule(self, memory_bytes: int) -> dict[Generation, list[int]]:
        self._tree.shrink(memory_bytes)
        feeds: dict[Generation, list[int]] = {}
        room = _STEP_TOKENS
        for generation, leaf in self._running.items():
            feeds[generation] = generation.tokens[leaf.end : leaf.end + max(1, room)]
            room -= len(feeds[generation])
        for generation in list(self._waiting):
            if room <= 0:
                break
            # The last token is always computed, for its logits.
            known = self._tree.known(generation.tokens[:-1])
            if self._prefix_is_coming(generation, known):
                continue
            needed = (len(generation.tokens) - known) * self._network.bytes_per_token
            leaf = self._tree.branch(generation.tokens[:-1])
            if not self._tree.shrink(memory_bytes - needed) and self._running:
                leaf.writing = False
                break
            self._waiting.remove(generation)
            self._running[generation] = leaf
            feeds[generation] = generation.tokens[leaf.end : leaf.end + room]
            room -= len(feeds[generation])
        return feeds

    def _prefix_is_coming(self, generation: Generation, known: int) -> bool:
        """Whether a running request is about to compute more of this prompt than is known."""
        return any(
            common_length(other.tokens[: other.prompt_length], generation.tokens[:-1])
            >= known + 2 * MIN_SHARED
            for other, leaf in self._running.items()
            if leaf.end < other.prompt_length
        )

    def _step(self, feeds: dict[Generation, list[int]]) -> None:
        batch = sorted(feeds, key=lambda generation: [id(run) for run in self._running[generation].path()])
        started = time.perf_counter()
        logits = self._network.step([(self._running[generation], feeds[generation]) for generation in batch])
        seconds_per_token = (time.perf_counter() - started) / sum(map(len, feeds.values()))
        for generation, row in zip(batch, logits, strict=True):
            generation.seconds += seconds_per_token * len(feeds[generation])
            caught_up = self._running[generation].end == len(generation.tokens)
            finish = generation.advance(row) if caught_up else None
            if finish or generation.is_late:
                self._running.pop(generation).writing = False
                generation.order.deliver(generation.reply(finish or "timeout"))
