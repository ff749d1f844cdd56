"""`model=chat`: any Chat Completions endpoint, such as Ollama, vLLM, Gemini or OpenRouter."""

import re
from collections.abc import Set
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal

from harness.core.errors import ModelUnavailable
from harness.core.reply import Reply, Request, ToolCall
from harness.models.prices import listed_provider
from harness.models.protocol import ReplyLost
from harness.models.providers.connection import Connection
from harness.models.providers.hosted import schema_in_words
from harness.models.providers.openai_api import OPENAI_URL, OpenAIModel, read_usage
from harness.models.wire import amount, read_json, to_json

_GAVE_UP = ("error", "abort", "aborted", "insufficient_system_resource")
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
# Tokenizers split a text into such pieces before they merge any letters, so each takes a token at least.
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]+|\d{1,3}|[^\w\s]+")


@dataclass(frozen=True)
class ChatModel(OpenAIModel):
    path: ClassVar[str] = "/chat/completions"

    base_url: str | None = field(default="http://localhost:11434/v1", compare=False, repr=False)
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    json_mode: Literal["schema", "object", "prompt"] = "schema"
    """How JSON is asked for. With `object` and `prompt`, the schema goes into the last message."""

    @property
    def may_queue(self) -> bool:
        """A commercial provider answers 429 when it is busy. A server of one's own may queue in silence."""
        return listed_provider(self.endpoint) is None

    async def send(self, connection: Connection, request: Request) -> Reply:
        reply = await super().send(connection, request)
        if reply.usage and self.prompt_was_cut(request, reply):
            raise ModelUnavailable(
                f"The server cut the prompt to fit its context window: it read {reply.usage.input_tokens:,} "
                f"of at least {_fewest_tokens(request):,} tokens. Widen the window (for Ollama, start it as "
                "`OLLAMA_CONTEXT_LENGTH=32768 ollama serve`), or lower link.max_tables."
            )
        return reply

    def prompt_was_cut(self, request: Request, reply: Reply) -> bool:
        """Ollama cuts a long prompt to its window, or to half of it plus two, and counts what is left."""
        read = reply.usage.input_tokens if reply.usage else 0
        fills_a_window = (read + 1) % 1024 <= 4 or 511 <= read <= 515 or (read > 1000 and read % 500 == 2)
        if read < (500 if fills_a_window else 1500) or not self.may_queue:
            return False
        return _fewest_tokens(request) > (read + 8 if fills_a_window else read * 2.5)

    def fields(self, request: Request, without: Set[str]) -> dict[str, Any]:
        messages = [one.as_chat() | read_json(one.provider_state or "{}") for one in request.messages]
        fields: dict[str, Any] = {
            "messages": messages,
            "reasoning_effort": self.reasoning_effort,
            self.max_tokens_field: self.max_tokens,
        }
        if request.json_schema and self.json_mode == "schema":
            schema = {"name": "reply", "strict": True, "schema": request.json_schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.json_schema:
            messages[-1]["content"] += schema_in_words(request.json_schema)
            fields["response_format"] = {"type": "json_object"} if self.json_mode == "object" else None
        if request.tools:
            fields["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
            fields["tool_choice"] = request.tool_choice
        if self.endpoint == OPENAI_URL:
            fields["prompt_cache_options"] = self.cache_schema(request, messages, "text", without)
        return fields

    def read(self, answer: dict[str, Any]) -> Reply:
        choice = answer["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason")
        usage = read_usage(answer.get("usage"), "prompt_tokens", "completion_tokens")
        # Reasoning comes in other fields or parts, and is never taken for the answer.
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        reply = Reply(text, usage=usage, cost_usd=_billed(answer), service_tier=answer.get("service_tier"))
        if reason in _GAVE_UP:
            raise ReplyLost("the server gave up in the middle of the reply")
        if message.get("refusal") or str(reason).startswith("content_filter"):
            said = message.get("refusal") or "A content filter stopped the reply."
            return replace(reply, text=said, finish="refused")
        if reason == "length":
            return replace(reply, finish="truncated")
        if message.get("tool_calls"):
            return _with_tool_calls(reply, message)
        if not (text or reason):  # How a router passes on a provider that did not answer.
            raise ReplyLost("the reply has no text and no finish reason")
        return reply


@dataclass(frozen=True)
class VllmModel(ChatModel):
    """`model=vllm`: Chat Completions, plus vLLM's own field for a grammar."""

    def fields(self, request: Request, without: Set[str]) -> dict[str, Any]:
        enforced = request.grammar and "grammar" not in without
        grammar = {"structured_outputs": {"grammar": request.grammar}} if enforced else {}
        return super().fields(request, without) | grammar


def _with_tool_calls(reply: Reply, message: dict[str, Any]) -> Reply:
    """Read a turn's calls, and keep the reasoning and signatures that its provider wants back."""
    calls, written = [], []
    for number, sent in enumerate(message["tool_calls"]):
        arguments = sent["function"].get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else to_json(arguments)
        calls.append(ToolCall(sent.get("id") or f"call_{number}", sent["function"]["name"], text))
        written.append(calls[-1].as_chat() | _reasoning(sent))
    state = _reasoning(message) | {"tool_calls": written}
    return replace(reply, tool_calls=tuple(calls), provider_state=to_json(state))


def _reasoning(record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in _REASONING_FIELDS if record.get(name)}


def _billed(answer: dict[str, Any]) -> float | None:
    """The dollars that OpenRouter reports. With the user's own provider key, its `cost` is only its fee."""
    usage = answer.get("usage") or {}
    cost = amount(usage.get("cost"))
    if cost is not None and usage.get("is_byok"):
        cost += amount((usage.get("cost_details") or {}).get("upstream_inference_cost")) or 0.0
    return cost


def _fewest_tokens(request: Request) -> int:
    text = "".join(message.content for message in request.messages)
    return min(len(text) // 4, int(0.95 * len(_PIECE.findall(text))))
