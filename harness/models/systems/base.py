"""What every kind of external system shares: the fields of its request and of its reply."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from harness.core.errors import InputError
from harness.core.reply import Reply, Request, Usage
from harness.core.secrets import MASK, redact
from harness.models.credentials import SECRET_NAME, masked, secrets_in_environment
from harness.models.extract import CANNOT_ANSWER
from harness.models.protocol import ReplyLost
from harness.models.systems.answers import BREAKDOWN, read_answer
from harness.models.wire import amount, count, read_json, valid_text

MAX_REPLY_BYTES = 32 << 20
_TEXT_FIELDS = ("reply", "answer", "text", "message", "content", "response", "output", "query", "reason")
_NAME = re.compile(r"[\w.]{1,19}|[a-z_]+|[A-Z_]+")
_MISSING: Any = object()


class CaseFailed(ReplyLost):
    """The system failed on one question. Whether it is down is for its client to find out."""

    def __init__(self, message: str, retry: bool = True) -> None:
        super().__init__(message)
        self.retry = retry


@dataclass(frozen=True)
class RequestFields:
    """Where each value goes in the request, as a path such as `messages.0.content`. None leaves it out."""

    id: str | None = "id"
    question: str = "question"
    evidence: str | None = "evidence"
    database: str | None = "database"


@dataclass(frozen=True)
class ReplyFields:
    """Where each value is in the reply, as a path such as `data.queries.0`."""

    sql: str = "sql"
    """SQL, prose that holds SQL, or null to decline."""
    tokens: str | None = "tokens"
    """A total, or an object with `input_tokens` and `output_tokens` or their like."""
    cost_usd: str | None = "cost_usd"


@dataclass(frozen=True, kw_only=True)
class System(ABC):
    """A kind of system says how to connect and how to exchange one request for its reply."""

    external: ClassVar[bool] = True
    cacheable: ClassVar[bool] = False
    address_option: ClassVar[str]

    request: RequestFields = RequestFields()
    reply: ReplyFields = ReplyFields()
    body: dict[str, Any] = field(default_factory=dict, hash=False, repr=False)
    """Constant fields of every request."""
    timeout_s: float = 120.0
    retries: int = 2
    """How often a question that failed or timed out is asked again before it counts as wrong."""
    concurrency: int = field(default=8, compare=False)

    def __post_init__(self) -> None:
        if self.timeout_s <= 0 or self.concurrency < 1 or self.retries < 0:
            raise InputError(
                "Set system.timeout_s and system.concurrency above 0, and system.retries to 0 or more."
            )
        self._payload(dict.fromkeys(vars(self.request), ""))

    @property
    @abstractmethod
    def endpoint(self) -> str:
        """Names the system, with no secret."""

    @abstractmethod
    def connect(self) -> Any:
        """Whatever the calls share. It has an `aclose()`."""

    @abstractmethod
    async def exchange(self, connection: Any, payload: dict[str, Any]) -> Any:
        """Send one request, and return the reply as decoded JSON or as text."""

    @property
    def name(self) -> str:
        return self.endpoint

    @property
    def deadline_s(self) -> float:
        return self.timeout_s

    def stored_options(self) -> dict[str, Any]:
        return {"body": _without_secrets(self.body, [])}

    def credentials(self) -> list[str]:
        """The secrets that the system is sent, which it might repeat in a reply."""
        found: list[str] = []
        _without_secrets(self.body, found)
        return found

    def failure(self, said: str, retry: bool = True) -> CaseFailed:
        """A failure whose message, which goes into the trace, is short and holds no secret."""
        said = masked(valid_text(said[:20_000]), [*self.credentials(), *secrets_in_environment()])
        return CaseFailed(redact(" ".join(said.split())[:500]).rstrip("."), retry)

    async def __call__(self, request: Request) -> Reply:
        async with aclosing(self.connect()) as connection:
            return await self.send(connection, request)

    async def send(self, connection: Any, request: Request) -> Reply:
        if (question := request.question) is None:
            raise InputError("A system answers bare questions, not prompts. Use it with arm=external.")
        values = {
            "id": question.id,
            "question": question.text,
            "evidence": question.evidence,
            "database": question.database,
        }
        reply = self._read(await self.exchange(connection, self._payload(values)))
        repeated = {text for text in self.credentials() if text and text in reply.text}
        # A setting such as `sort_key` holds a name, and masking that would change the query.
        names = {
            text for text in repeated if _NAME.fullmatch(text) and text in (read_answer(reply).sql or "")
        }
        return replace(reply, text=masked(reply.text, repeated - names))

    def decoded(self, text: str, is_json: bool = False) -> Any:
        """A reply's JSON, or its text if it is prose."""
        text = text.lstrip("\ufeff").strip()
        try:
            return read_json(text)
        except ValueError as error:
            if (
                is_json
                or not text
                or text.startswith(("{", "[{"))
                or text.lower().startswith(("<!", "<html"))
            ):
                raise self.failure(f"the reply is not JSON ({error}): {text or 'it is empty'}") from None
        return text

    def _payload(self, values: Mapping[str, str]) -> dict[str, Any]:
        payload = copy.deepcopy(self.body)
        for name, path in vars(self.request).items():
            try:
                payload = _with_value(payload, path.split("."), values[name]) if path else payload
            except (TypeError, AttributeError):
                raise InputError(
                    f"system.request.{name} is {path}, which runs into another field. Change it."
                ) from None
        return payload

    def _read(self, answer: Any) -> Reply:
        if answer is None or isinstance(answer, str):
            return Reply(answer or CANNOT_ANSWER)
        texts = (_value_at(answer, name) for name in _TEXT_FIELDS)
        prose = next((text for text in texts if isinstance(text, str) and text.strip()), "")
        sql, error = _value_at(answer, self.reply.sql), _value_at(answer, "error")
        if sql is _MISSING and prose and self.reply.sql == ReplyFields.sql:
            sql = prose
        if sql is _MISSING:
            has = ", ".join(map(str, answer)) if isinstance(answer, Mapping) else type(answer).__name__
            said = f" Its error is: {error}." if error and error is not _MISSING else ""
            raise self.failure(
                f"the reply has no `{self.reply.sql}`, only: {has}.{said} Check system.reply.sql"
            )
        if not isinstance(sql, str | None):
            raise self.failure(f"`{self.reply.sql}` in the reply is not text. Check system.reply.sql")
        if not (sql and sql.strip()):
            said = error if error and isinstance(error, str) else prose
            if BREAKDOWN.search(said):
                raise self.failure(f"the reply has no SQL, and says: {said}")
            sql = f"{CANNOT_ANSWER}: {' '.join(prose.split()) or 'The system declined.'}"
        usage = _usage(_value_at(answer, self.reply.tokens))
        return Reply(sql, usage=usage, cost_usd=amount(_value_at(answer, self.reply.cost_usd)))


def _value_at(node: Any, path: str | None) -> Any:
    """Follow a dotted path through objects and lists.

    >>> _value_at({"data": [{"sql": "SELECT 1"}]}, "data.-1.sql")
    'SELECT 1'
    """
    if not path:
        return _MISSING
    try:
        for part in path.split("."):
            node = node[int(part)] if isinstance(node, list) else node[part]
    except (LookupError, TypeError, ValueError):
        return _MISSING
    return node


def _with_value(node: Any, path: list[str], value: str) -> Any:
    """Set a value at a path, making the objects and lists on the way."""
    if not path:
        return value
    if path[0].isdecimal():
        index, node = int(path[0]), node or []
        node.extend([None] * (index + 1 - len(node)))
        node[index] = _with_value(node[index], path[1:], value)
        return node
    node = {} if node is None else node
    return node | {path[0]: _with_value(node.get(path[0]), path[1:], value)}


def _without_secrets(node: Any, found: list[str], name: str = "") -> Any:
    """Mask the texts whose field is named as a secret, and add them to `found`."""
    if isinstance(node, Mapping):
        return {key: _without_secrets(item, found, f"{name}.{key}") for key, item in node.items()}
    if isinstance(node, list):
        return [_without_secrets(item, found, name) for item in node]
    if isinstance(node, str) and SECRET_NAME.search(name):
        found.append(node)
        return MASK
    return redact(node) if isinstance(node, str) else node


def _usage(tokens: Any) -> Usage | None:
    """Read a system's token counts. A bare total is kept as input, since its parts are unknown."""
    counts = tokens if isinstance(tokens, Mapping) else {"total": tokens}
    counts = {str(name).removesuffix("_tokens"): value for name, value in counts.items()}
    inputs, total = amount(counts.get("input", counts.get("prompt"))), amount(counts.get("total"))
    if inputs is None:
        return None if total is None else Usage(count(total), reported_by="system")
    outputs = count(counts.get("output", counts.get("completion")))
    return Usage(count(inputs), max(outputs, count(total) - count(inputs)), reported_by="system")
