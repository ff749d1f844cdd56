"""What goes to a language model, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    """The first message holds the schema, and is the same for every question on a database."""
    json_schema: dict[str, Any] | None = None
    """A strict JSON schema for the reply, or None for plain text."""
    temperature: float | None = None
    """Overrides the model's own setting."""
    sample: int = 0
    """Tells repeated draws of one prompt apart."""
    timeout_s: float | None = None
    """The stage's limit on generating. Passing it is an outcome (`finish="timeout"`), not an outage."""
    question_id: str = ""
    """For `replay` alone: no model is sent it."""


@dataclass(frozen=True)
class Usage:
    """Cached and cache-write tokens are parts of the input; reasoning tokens are part of the output."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    reported_by: Literal["api", "tokenizer", "codex"] = "api"

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["complete", "truncated", "refused", "timeout"] = "complete"
    usage: Usage | None = None
    cost_usd: float | None = None
    """None when unknown."""
    latency_ms: float = 0.0
    """What the call took when it was made, also when it is read from the cache."""
    id: str = ""
    """Names the one live call that produced this reply; a cached copy keeps it."""
    cached: bool = False
