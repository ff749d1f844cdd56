"""What the gateway expects of a model, and the key that identifies a request to one."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from stat import S_ISREG
from typing import Any, Protocol, runtime_checkable
from urllib.parse import urlsplit

from harness.core.errors import InputError
from harness.core.hashing import digest, file_digest
from harness.core.reply import Message, Reply, Request
from harness.models.credentials import public_fields


class Model(Protocol):
    """A frozen dataclass that answers requests. It may also have any attribute of `Traits`."""

    @property
    def name(self) -> str: ...

    async def __call__(self, request: Request) -> Reply: ...


@runtime_checkable
class Connects(Protocol):
    """A model whose calls share a connection, which the gateway opens once and ends with `aclose()`."""

    def connect(self) -> Any: ...

    async def send(self, connection: Any, request: Request) -> Reply: ...


@runtime_checkable
class HasRevision(Protocol):
    def content_hash(self) -> str | None:
        """Identifies what can change the replies but is in no stored option, such as the weights."""


@runtime_checkable
class HidesOptions(Protocol):
    def stored_options(self) -> dict[str, Any]:
        """The options that can hold secrets, in the form in which they may be stored or shown."""


@dataclass(frozen=True)
class Prices:
    """Dollars per million tokens. Cache reads and writes default to the input price."""

    input: float | None = None
    output: float | None = None
    cached_input: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        given = [usd for usd in vars(self).values() if usd is not None]
        if given and (self.input is None or self.output is None or min(given) < 0):
            raise InputError("Set both model.prices.input and model.prices.output, to zero or more.")


@dataclass(frozen=True)
class Traits:
    """The optional attributes of a model, with the values that hold where it has none."""

    cacheable: bool = True
    """False sends every request straight to the model, past the cache, retries and budget."""
    replays: bool = False
    """Its replies are stored predictions: bare SQL, and the same however often they are asked for."""
    external: bool = False
    """It is someone else's system. Its calls are retried and limited like a model's, but never cached."""
    in_process: bool = False
    """Such a model sends no bill and keeps `Request.timeout_s` itself."""
    endpoint: str = ""
    """Where replies come from, with no secret in it. Part of the cache key and the fingerprint."""
    concurrency: int = 64
    may_queue: bool = False
    """Its server may make calls wait for a free slot. The gateway then leaves that wait out of their time."""
    deadline_s: float | None = None
    """A call that takes longer counts as lost, and is retried."""
    max_tokens: int | None = None
    service_tier: str | None = None
    prices: Prices = Prices()


_DEFAULT_TRAITS = vars(Traits())


def traits(model: Model) -> Traits:
    """Read a model's optional attributes. The manual promises that a model needs none of them."""
    return Traits(**{name: getattr(model, name, default) for name, default in _DEFAULT_TRAITS.items()})


def destination(model: Model) -> str | None:
    """The host or program that a model sends its prompts to, or None if they stay in this process."""
    known = traits(model)
    if known.in_process or known.replays:
        return None
    return urlsplit(known.endpoint.removeprefix("codex:")).netloc or known.endpoint or model.name


def revision_of(model: Model) -> str | None:
    """A local model's commit or content hash, or the hash of a system's hidden options."""
    return model.content_hash() if isinstance(model, HasRevision) else None


class TransientError(Exception):
    """A call failed in a way that the next one may not. A model raises it; the gateway retries."""


class Unreachable(TransientError):
    """No connection was made."""


class ReplyLost(TransientError):
    """The request was sent and no whole reply came back, so it may have been billed."""


class DeadlinePassed(ReplyLost):
    """No whole reply came within the model's `deadline_s`."""


class RateLimited(TransientError):
    """The endpoint asks for fewer calls, or for none until some seconds have passed."""

    def __init__(self, message: str, retry_after_s: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class PromptRejected(Exception):
    """This one prompt can never be answered: it is past the context window, or against a content policy."""


def request_key(model: Model, request: Request) -> str:
    """Identify a request to a model, the same on any machine and endpoint and under any time limit.

    Stored replies and published runs are found by this key, so a new field may enter it only when it is set.
    """
    question = "" if traits(model).cacheable else request.question_id
    # The order of a schema's properties is the order in which the model writes them, so it must count.
    schema = repr(request.json_schema)
    messages = [_without_unused_fields(message) for message in request.messages]
    asked: list[object] = [messages, schema, request.temperature, request.sample, question]
    if request.tools or request.grammar:
        asked += [repr(request.tools), request.tool_choice, request.grammar]
    return digest((type(model).__name__, _settings(model), asked))


def _without_unused_fields(message: Message) -> dict[str, object]:
    return {name: value for name, value in vars(message).items() if value or name == "content"}


def _settings(value: object) -> object:
    if is_dataclass(value):
        own = {field.name: _settings(getattr(value, field.name)) for field in fields(value) if field.compare}
        # A published run has no credentials, and must still find its replies.
        if "body" in own and isinstance(value, HidesOptions):
            own["body"] = value.stored_options()["body"]
        return own | ({"extra_body": public_fields(own["extra_body"])} if "extra_body" in own else {})
    if isinstance(value, Path):
        # A model that reads a large file would otherwise hash it for every request.
        status = value.stat()
        return _content(value, status.st_size, status.st_mtime_ns) if S_ISREG(status.st_mode) else value.name
    return value


@cache
def _content(path: Path, size: int, modified_ns: int) -> str:
    return file_digest(path)
