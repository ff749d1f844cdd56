"""Short ways to put questions through a gateway."""

import asyncio
import time

from harness.core.reply import Message, Request
from harness.models.gateway import Gateway
from harness.models.spending import Spending


def request(text="How many pets?", **options):
    return Request((Message("system", "pet(name, kg)"), Message("user", text)), **options)


def numbered(count):
    return [request(f"Question {number}") for number in range(count)]


def echo(call):
    return f"SELECT {call.prompt.split()[-1]}"


def ask_all(folder, model, requests, scope="", account="", notify=lambda message: None, **settings):
    """Each request's reply or exception, after as many rounds of batches as bring replies."""

    async def rounds():
        spending = Spending(**{"backoff_s": 0.001, "poll_s": 0.01, **settings})
        async with Gateway(folder, spending, scope, account) as gateway:
            while True:
                calls = (gateway.ask(model, request) for request in requests)
                outcomes = await asyncio.gather(*calls, return_exceptions=True)
                if not await gateway.settle(notify):
                    return outcomes

    return asyncio.run(rounds())


def ask(folder, model, asked=None, **options):
    [outcome] = ask_all(folder, model, [asked or request()], **options)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def wait_until(condition):
    while not condition():
        time.sleep(0.01)
