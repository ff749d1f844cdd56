"""Answers requests to models from the cache, or else with one call for each distinct request."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from harness.core.errors import InputError, ReplyPending
from harness.core.example import Question
from harness.core.hashing import digest
from harness.core.reply import Reply, Request, Usage
from harness.models.batch.batches import Batches
from harness.models.cache import Entry, ReplyCache
from harness.models.client import Client
from harness.models.prices import cost_of, price
from harness.models.protocol import Model, PromptRejected, request_key, revision_of, traits
from harness.models.providers.hosted import HostedModel
from harness.models.spending import Budget, Spending
from harness.models.systems.client import SystemClient


class Gateway:
    """Use it as `async with Gateway(folder) as gateway`, on one event loop.

    A non-empty `scope` sees only the replies stored under it. Gateways on one folder that name the same
    `account` share one budget, across processes and resumes; with none, the budget is this gateway's alone.
    """

    def __init__(
        self, folder: Path, settings: Spending | None = None, scope: str = "", account: str = ""
    ) -> None:
        self._folder, self._settings, self.scope = folder, settings or Spending(), scope
        self._account = account or uuid.uuid4().hex
        self._clients: dict[str, Client] = {}
        self._new_weights: dict[Client, str | None] = {}
        self._calls: dict[tuple[str, float | None], asyncio.Task[Reply]] = {}
        self._pending: dict[str, tuple[Client, Request]] = {}
        self._draining = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        try:
            await self.drain()
        finally:
            for client in self._clients.values():
                await client.close()
            if "_cache" in vars(self):
                self._cache.close()

    async def drain(self) -> None:
        """Cancel the calls that are not yet sent, and give the others a little time to be stored."""
        self._draining = True
        calls = set(self._calls.values())
        paid = {task for task in calls if any(task in client.sending for client in self._clients.values())}
        try:
            for task in calls - paid:
                task.cancel()
            if paid:
                await asyncio.wait(paid, timeout=self._settings.drain_s)
        finally:
            for task in paid:
                task.cancel()
            await asyncio.gather(*calls, return_exceptions=True)
            self._draining = False

    def recall_answered(self, system: Model, question: Question) -> None:
        """Name a question that a system answered before its run was cut short, to check it with."""
        if isinstance(client := self._client(system), SystemClient):
            client.add_control(Request((), question=question))

    async def ask(self, model: Model, request: Request) -> Reply:
        """Get a reply. Raises `Suspended` if it cannot be had now, and `ModelUnavailable` if it never can."""
        known = traits(model)
        if known.external:
            return await self._client(model).ask(request)
        if not known.cacheable:
            return await model(request)
        client = self._client(model)
        key = self._key(client, request)
        if reply := self._stored(key, client, request):
            return reply
        if self._settings.batch != "never" and isinstance(model, HostedModel):
            if not model.has_batches:
                raise InputError(
                    f"{model.name} cannot be sent in OpenAI's batches. Set spending.batch=never."
                )
            self._pending[key] = (client, request)
            raise ReplyPending("Their requests wait for a batch.")
        call = (key, request.timeout_s)
        if call in self._calls:
            return replace(await asyncio.shield(self._calls[call]), cached=True)
        task = self._calls[call] = asyncio.create_task(self._fetch(key, client, request))
        task.add_done_callback(partial(self._forget, call))
        return await asyncio.shield(task)

    async def settle(self, notify: Callable[[str], None]) -> bool:
        """Send the requests that raised `ReplyPending` as batches. True if replies came, so ask again."""
        pending, self._pending = self._pending, {}
        if not pending:
            return False
        batches = Batches(self._folder / "batches", self._cache, self._settings, self._budget, notify)
        return await batches.settle(pending)

    @property
    def spent_usd(self) -> float:
        """The known cost of the replies that this gateway has fetched. Cached ones are free."""
        return sum(client.spent_usd for client in self._clients.values())

    @cached_property
    def _cache(self) -> ReplyCache:
        return ReplyCache(self._folder)

    @cached_property
    def _budget(self) -> Budget | None:
        limit = self._settings.budget_usd
        return None if limit is None else Budget(self._cache, self._account, limit)

    def _client(self, model: Any) -> Client:
        # Each stage has its own copy of the model. Equality will not do: it leaves out addresses and prices.
        name = repr([type(model), *(getattr(model, option.name) for option in fields(model) if option.init)])
        if name not in self._clients:
            kind = SystemClient if traits(model).external else Client
            client = self._clients[name] = kind(model, self._settings, self._budget, self._may_call)
            if kind is Client and (weights := revision_of(model)):
                first = self._cache.first_weights(f"{client.traits.endpoint} {client.model.name}", weights)
                self._new_weights[client] = weights if weights != first else None
        return self._clients[name]

    def _key(self, client: Client, request: Request) -> str:
        """The key of a reply in the cache. Its last parts count only when set, so older keys stay valid."""
        model = client.model
        reseeded = isinstance(model, HostedModel) and request.sample and "seed" in model.extra_body
        extras = filter(None, (self._new_weights.get(client), reseeded))
        return digest((self.scope, client.traits.endpoint, request_key(model, request), *extras))

    def _may_call(self) -> None:
        if self._draining:
            raise asyncio.CancelledError
        self._cache.require_room()

    def _stored(self, key: str, client: Client, request: Request) -> Reply | None:
        entry = self._cache.get(key, request.timeout_s)
        if entry is None:
            return None
        reply, model = entry.reply, client.model
        deserves_more_tries = (
            reply.finish in ("refused", "timeout")
            and entry.second_chances is not None
            and entry.second_chances < self._settings.second_chances
            and (self._settings.batch == "never" or not isinstance(model, HostedModel))
        )
        if deserves_more_tries or (isinstance(model, HostedModel) and model.prompt_was_cut(request, reply)):
            self._cache.remove(key)
            return None
        # Prices may have been given, or corrected, since the call.
        reply = replace(reply, cost_usd=None) if entry.own_prices and reply.usage else reply
        return replace(reply, cost_usd=cost_of(model, reply, entry.rate), cached=True)

    async def _fetch(self, key: str, client: Client, request: Request) -> Reply:
        async with self._cache.claim(key):
            if reply := self._stored(key, client, request):
                return reply
            try:
                reply = await client.ask(request)
            except PromptRejected as error:
                # It cost nothing and is not stored, so a server with a larger window can answer it later.
                return Reply(
                    str(error), "refused", Usage(), price(client.model, Usage()), id=uuid.uuid4().hex
                )
            entry = Entry(
                reply, second_chances=self._settings.second_chances, own_prices=client.has_own_prices
            )
            self._cache.put(key, entry, request.timeout_s)
            return reply

    def _forget(self, call: tuple[str, float | None], task: asyncio.Task[Reply]) -> None:
        del self._calls[call]
        if not task.cancelled():
            task.exception()  # Marks it as seen: its callers may all have been cancelled.
