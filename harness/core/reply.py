"""The request that goes to a language model, and the reply that comes back."""

from dataclasses import dataclass
from typing import Any, Literal

from harness.core.example import Question


@dataclass(frozen=True)
class Tool:
    """A function that the model may call."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON schema of its arguments."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, so it may be invalid."""

    def as_chat(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    """The calls that an assistant's message makes. Each needs a `tool` message in answer."""
    tool_call_id: str = ""
    """The call that a `tool` message answers."""
    provider_state: str = ""
    """See `Reply.provider_state`."""

    def as_chat(self) -> dict[str, Any]:
        """Write the message as the Chat Completions API does, which trainers and MLflow read too."""
        written: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_call_id:
            written["tool_call_id"] = self.tool_call_id
        if self.tool_calls:
            written["tool_calls"] = [call.as_chat() for call in self.tool_calls]
        return written


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    """The first message holds the schema, and is the same for every question on a database."""
    json_schema: dict[str, Any] | None = None
    """A strict JSON schema for the reply, or None for plain text."""
    temperature: float | None = None
    """Overrides the model's own setting, where the model takes a temperature."""
    sample: int = 0
    """Tells repeated draws of one prompt apart."""
    timeout_s: float | None = None
    """The stage's limit on generating. Passing it is an outcome (`finish="timeout"`), not an outage."""
    question_id: str = ""
    """For `replay` alone: no model is sent it."""
    tools: tuple[Tool, ...] = ()
    tool_choice: Literal["auto", "none"] = "auto"
    """With "none", the model still sees the tools but has to answer in text."""
    grammar: str | None = None
    """A Lark grammar for the reply's text. Providers that have no grammars ignore it."""
    question: Question | None = None
    """For an external system alone, which is sent this in place of the messages."""


@dataclass(frozen=True)
class Usage:
    """Cached and cache-write tokens are parts of the input; reasoning tokens are part of the output."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    reported_by: Literal["api", "tokenizer", "codex", "system"] = "api"

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["complete", "truncated", "refused", "timeout", "failed"] = "complete"
    """A turn that ends in tool calls is complete. Only an external system fails; the text then says how."""
    usage: Usage | None = None
    cost_usd: float | None = None
    """None when unknown."""
    latency_ms: float = 0.0
    """What the call took when it was made, earlier tries included, also when it is read from the cache."""
    id: str = ""
    """Names the one live call that produced this reply; a cached copy keeps it."""
    cached: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    provider_state: str = ""
    """Opaque text, such as encrypted reasoning, that the provider needs back with the tools' results."""
    service_tier: str | None = None
    """The tier that the provider says it billed, if it says."""

    def as_message(self) -> Message:
        """The assistant's turn, to append to the messages of the next request."""
        return Message("assistant", self.text, self.tool_calls, provider_state=self.provider_state)
