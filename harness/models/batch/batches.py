"""OpenAI Batch: pending requests become files, and their results become cached replies."""

import asyncio
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from filelock import AsyncFileLock

from harness.core.errors import InputError, ModelOutage, ModelUnavailable
from harness.core.files import write_whole
from harness.core.reply import Reply, Request, Usage
from harness.models.batch import api as batch_api
from harness.models.batch.job import Job, open_jobs
from harness.models.cache import Entry, ReplyCache
from harness.models.client import Client
from harness.models.prices import BATCH_RATE, cost_of, worst_price
from harness.models.protocol import PromptRejected, TransientError
from harness.models.providers.failures import failure
from harness.models.providers.hosted import HostedModel
from harness.models.spending import Budget, Spending
from harness.models.wire import read_json, to_json

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000

Pending = Mapping[str, tuple[Client, Request]]


class _Response(msgspec.Struct):
    status_code: int = 200
    body: Any = None


class _Result(msgspec.Struct):
    custom_id: str
    response: _Response | None = None
    error: Any = None


class _QueueFull(ModelOutage):
    """The account may have only so many tokens waiting in batches, and does not say how many beforehand."""


@dataclass(frozen=True)
class Batches:
    folder: Path
    cache: ReplyCache
    settings: Spending
    budget: Budget | None
    notify: Callable[[str], None]

    async def settle(self, pending: Pending) -> bool:
        """Run one round, and say whether replies came. What did not fit the queue waits for the next."""
        while len(pending) > 1:
            try:
                return await self._round(pending)
            except _QueueFull:
                if self._answered(pending):
                    return True
                pending = dict(islice(pending.items(), len(pending) // 2))
                self.notify(f"The batch is over the account's queue limit. Sending {len(pending)} requests.")
        return await self._round(pending)

    def _answered(self, pending: Pending) -> bool:
        return any(self.cache.get(key) for key in pending)

    async def _round(self, pending: Pending) -> bool:
        self.folder.mkdir(exist_ok=True)
        async with AsyncFileLock(self.folder / "jobs.lock"):
            jobs = self._jobs_for(pending)
        finish = self._submit if self.settings.batch == "submit" else self._carry
        finishing = (finish(job, client) for job, client in jobs)
        # One job's failure must not keep another's paid replies from being taken in.
        for outcome in await asyncio.gather(*finishing, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
        answered = self._answered(pending)
        if not answered and not any(job.is_open for job, _ in jobs):
            raise ModelOutage("The batch ended with no replies. Run the same command to send it again.")
        return answered

    def _jobs_for(self, pending: Pending) -> list[tuple[Job, Client]]:
        """The open jobs that hold any of these requests, and new ones for the rest."""
        left = {key: asked for key, asked in pending.items() if not self.cache.get(key)}
        jobs = []
        for job in open_jobs(self.folder):
            if taken := [left.pop(key) for key in job.held_usd if key in left]:
                jobs.append((job, taken[0][0]))
        by_model: dict[Client, dict[str, Request]] = defaultdict(dict)
        for key, (client, request) in left.items():
            by_model[client][key] = request
        for client, requests in by_model.items():
            jobs += [(job, client) for job in self._new_jobs(client, requests)]
        if left and not jobs and self.budget:
            client, request = next(iter(left.values()))
            raise self.budget.reached(worst_price(client.model, request) * BATCH_RATE)
        return jobs

    def _new_jobs(self, client: Client, requests: Mapping[str, Request]) -> Iterator[Job]:
        """As many requests as the budget allows, in files within the service's limits."""
        model = client.model
        assert isinstance(model, HostedModel)
        account = self.budget.account if self.budget else None
        held: dict[str, float] = {}
        content = bytearray()
        for key, request in requests.items():
            usd = worst_price(model, request) * BATCH_RATE if self.budget else 0.0
            if self.budget and not self.budget.try_charge(usd):
                break
            # A batch's requests run at no set time, so none can count on another's cached prefix.
            body = model.body(request, without={"breakpoint"})
            call = {"custom_id": key, "method": "POST", "url": f"/v1{model.path}", "body": body}
            text = msgspec.json.encode(call) + b"\n"
            if held and (len(held) == MAX_REQUESTS or len(content) + len(text) > MAX_BYTES):
                yield Job.create(self.folder, bytes(content), held, account)
                held, content = {}, bytearray()
            held[key] = usd
            content += text
        if held:
            yield Job.create(self.folder, bytes(content), held, account)

    async def _submit(self, job: Job, client: Client) -> None:
        async with AsyncFileLock(job.folder.with_suffix(".lock"), poll_interval=0.2):
            if not job.is_open:
                return  # Another process saw it through.
            batch = await batch_api.run(job.reloaded(), client, self.settings.poll_s, self.notify)
            for name, content in (await batch_api.results(batch, client)).items():
                write_whole(job.folder / f"{name}.jsonl", content)
            try:
                self._close(job, client, _results(job))
            finally:
                if not job.is_open:
                    await batch_api.delete_files(batch, client)
        if batch["status"] == "failed":
            said = to_json(batch.get("errors"))[:600]
            if "token_limit_exceeded" in said:
                raise _QueueFull(f"The account's batch queue is full: {said}. Run the same command later.")
            raise ModelUnavailable(f"The batch {batch['id']} failed: {said}. Fix that, and run again.")

    async def _carry(self, job: Job, client: Client) -> None:
        results = _results(job)
        missing = len(job.held_usd) - len(results)
        if not results:
            self.notify(
                f"Submit {job.requests} ({missing} requests) as a batch, save its output and "
                "error files in the same folder, and run the same command again."
            )
        elif missing:
            # Sending them again could pay twice for replies that are in a file not yet brought back.
            self._store(job, client, results)
            self.notify(
                f"{missing} requests in {job.folder} have no result. "
                "Add the batch's other file, or delete the folder to send them again."
            )
        else:
            self._close(job, client, results)

    def _close(self, job: Job, client: Client, results: Mapping[str, _Result]) -> None:
        """Store a job's replies and end it. Requests that got no reply go into the next batch."""
        refund, rejection = self._store(job, client, results)
        job.close()
        if job.account:
            self.cache.charge(job.account, -refund)
        if rejection:
            raise rejection

    def _store(
        self, job: Job, client: Client, results: Mapping[str, _Result]
    ) -> tuple[float, Exception | None]:
        """Cache the replies. Returns the dollars held but not spent, and any error that would recur."""
        refund, rejection = 0.0, None
        for key, held in job.held_usd.items():
            try:
                reply = _reply(results.get(key), client)
            except (TransientError, ModelUnavailable) as error:
                rejection = error if isinstance(error, ModelUnavailable) else rejection
                refund += held
                continue
            if not self.cache.get(key):
                client.spent_usd += reply.cost_usd or 0.0
            self.cache.put(key, Entry(reply, BATCH_RATE, second_chances=0, own_prices=client.has_own_prices))
            refund += 0.0 if reply.cost_usd is None else held - reply.cost_usd
        return refund, rejection


def _results(job: Job) -> dict[str, _Result]:
    return {result.custom_id: result for path in job.result_files() for result in _read(path, job)}


def _read(path: Path, job: Job) -> Iterator[_Result]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, text in enumerate(lines, 1):
            if not text.strip():
                continue
            try:
                result = msgspec.convert(read_json(text), _Result)
            except ValueError as error:
                raise InputError(f"not a batch result ({error}). Download it again.", path, number) from None
            if result.custom_id not in job.held_usd or not (result.response or result.error):
                message = f"not a result of {job.requests}. Put that batch's output here instead."
                raise InputError(message, path, number)
            yield result


def _reply(result: _Result | None, client: Client) -> Reply:
    assert isinstance(client.model, HostedModel)
    if result is None or result.response is None:
        raise TransientError("the batch ended before this request was run")
    try:
        if result.response.status_code != 200:
            raise failure(result.response.status_code, to_json(result.response.body))
        reply = client.model.reply(result.response.body)
    except PromptRejected as error:
        reply = Reply(str(error), "refused", Usage())
    reply = replace(reply, service_tier="batch", id=uuid.uuid4().hex)
    return replace(reply, cost_usd=cost_of(client.model, reply, BATCH_RATE))
