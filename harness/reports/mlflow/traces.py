"""Logs a run's examples as MLflow traces, with their spans, gold and verdicts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from heapq import nsmallest
from itertools import count

from mlflow.entities import (
    AssessmentSource,
    Expectation,
    Feedback,
    TraceData,
    TraceInfo,
    TraceLocation,
    TraceState,
)
from mlflow.entities import Span as LoggedSpan
from mlflow.exceptions import MlflowException
from mlflow.tracing.client import TracingClient
from mlflow.tracing.constant import SpanAttributeKey, TraceMetadataKey, TraceTagKey

from harness.core.hashing import digest, file_digest
from harness.core.reply import Reply
from harness.core.trace import Span, Trace
from harness.reports.cases import cause
from harness.reports.mlflow.client import Experiment
from harness.reports.mlflow.withholding import without_cells
from harness.store.launches import now_ms
from harness.store.run import SUMMARY, TEXTS, Run
from harness.store.texts import Texts

BATCH, LONGEST_PREVIEW = 50, 1000
SPAN_TYPES = {"solver": "AGENT", "stage": "CHAIN", "model": "CHAT_MODEL", "tool": "TOOL", "query": "TOOL"}
SCORER = AssessmentSource("CODE", "sqlharness")


def log_traces(experiment: Experiment, run_id: str, run: Run, most: int, cells: bool) -> None:
    """Give an MLflow run a trace for each of `most` examples, wrong answers first, unless it has it."""
    client = TracingClient(experiment.destination.uri)
    version = digest([run_id, file_digest(run.folder / SUMMARY), cells])[:16]
    present = _keep_current(client, experiment.id, run_id, version)
    chosen = nsmallest(most, run.traces(prompts=False), key=lambda trace: trace.correct)
    texts, now = Texts(run.folder / TEXTS), now_ms()
    examples = [
        # The UI lists the newest first.
        _Example(texts.restore(trace) if cells else without_cells(trace), trace_id, now - at)
        for at, trace in enumerate(chosen)
        if (trace_id := f"tr-{digest([trace.id, trace.repeat])[:16]}{version}") not in present
    ]
    for at in range(0, len(examples), BATCH):
        _log_batch(client, experiment.id, run_id, examples[at : at + BATCH])


def _keep_current(client: TracingClient, experiment_id: str, run_id: str, version: str) -> set[str]:
    """Delete our traces of earlier results, and those cut off before their spans. Return the others' ids."""
    current, stale, token = set(), [], None
    while True:
        page = client.search_traces(
            locations=[experiment_id], run_id=run_id, max_results=500, page_token=token, include_spans=False
        )
        for info in (trace.info for trace in page if "example" in trace.info.tags):
            if info.trace_id.endswith(version) and TraceTagKey.SPANS_LOCATION in info.tags:
                current.add(info.trace_id)
            else:
                stale.append(info.trace_id)
        if not (token := page.token):
            break
    if stale:
        client.delete_traces(experiment_id, trace_ids=stale)
    return current


def _log_batch(
    client: TracingClient, experiment_id: str, run_id: str, examples: Sequence["_Example"]
) -> None:
    """Write all the spans in one call. MLflow's usual route, which writes them one by one, is far slower."""
    infos = [client.start_trace(example.info(experiment_id, run_id)) for example in examples]
    spans = [list(example.spans()) for example in examples]
    try:
        client.log_spans(experiment_id, [span for tree in spans for span in tree])
    except (NotImplementedError, MlflowException):  # File stores and older servers keep spans as artifacts.
        for info, tree in zip(infos, spans, strict=True):
            client._upload_trace_data(info, TraceData(tree))


@dataclass(frozen=True)
class _Example:
    """One of our traces, as MLflow's."""

    trace: Trace
    trace_id: str
    start_ms: int

    @property
    def inputs(self) -> dict[str, object]:
        """The same in every run, since MLflow's side-by-side view pairs traces by their inputs."""
        trace = self.trace
        given = {"question": trace.question, "database": trace.database}
        return {name: text for name, text in given.items() if text} | {"id": trace.id}

    @property
    def outputs(self) -> dict[str, object]:
        trace, verdict = self.trace, self.trace.verdict
        outputs = {
            "sql": trace.sql,
            "gold": ";\n".join(trace.gold) or None,
            "verdict": "right" if trace.correct else cause(trace) if verdict.scored else None,
            "evidence": trace.evidence or None,
            "status": trace.status,
            "reason": trace.reason,
            "rows": trace.row_count,
            "gold_rows_that_differ": verdict.missing_rows or None,
            "answer_rows_that_differ": verdict.extra_rows or None,
        }
        return {name: value for name, value in outputs.items() if value is not None}

    def info(self, experiment_id: str, run_id: str) -> TraceInfo:
        trace = self.trace
        question, answer = trace.question or trace.id, trace.sql or trace.reason or trace.status
        tags = {
            "example": trace.id,
            "database": trace.database,
            "trap": trace.trap,
            "difficulty": trace.difficulty,
        }
        metadata = {
            TraceMetadataKey.SOURCE_RUN: run_id,
            TraceMetadataKey.INPUTS: json.dumps(self.inputs),
            "mlflow.trace_schema.version": "3",
        }
        replies = [call.reply for call in trace.calls]
        if usage := _usage(replies):
            metadata[TraceMetadataKey.TOKEN_USAGE] = json.dumps(usage)
        if cost := _cost(replies):
            metadata[TraceMetadataKey.COST] = json.dumps(cost)
        return TraceInfo(
            trace_id=self.trace_id,
            trace_location=TraceLocation.from_experiment_id(experiment_id),
            request_time=self.start_ms,
            execution_duration=round(trace.latency_ms),
            state=TraceState.OK if trace.status in ("ok", "abstained") else TraceState.ERROR,
            request_preview=question[:LONGEST_PREVIEW],
            response_preview=answer[:LONGEST_PREVIEW],
            trace_metadata=metadata,
            tags={TraceTagKey.TRACE_NAME: trace.id[:250]} | {k: v[:250] for k, v in tags.items() if v},
            assessments=list(self._assessments()),
        )

    def _assessments(self) -> Iterator[Feedback | Expectation]:
        trace, about = self.trace, {"source": SCORER, "trace_id": self.trace_id}
        if trace.verdict.scored:
            rationale = None if trace.correct else cause(trace)
            yield Feedback(name="correct", value=trace.correct, rationale=rationale, **about)
            failure = "none" if trace.correct else trace.failure_kind or trace.failure_stage or "unknown"
            yield Feedback(name="failure", value=failure, **about)
        if trace.gold:
            yield Expectation(name="gold", value=";\n".join(trace.gold), **about)

    def spans(self) -> Iterator[LoggedSpan]:
        trace, numbers = self.trace, count(1)
        whole = Span("solver", trace.id, duration_ms=trace.latency_ms, children=list(trace.spans))
        yield from self._tree(whole, None, numbers, self.inputs, self.outputs)

    def _tree(
        self, span: Span, parent: str | None, numbers: Iterator[int], inputs: object, outputs: object
    ) -> Iterator[LoggedSpan]:
        span_id = f"{next(numbers):016x}"
        attributes = {
            SpanAttributeKey.REQUEST_ID: self.trace_id,
            SpanAttributeKey.SPAN_TYPE: SPAN_TYPES[span.kind],
            SpanAttributeKey.INPUTS: inputs,
            SpanAttributeKey.OUTPUTS: outputs,
        }
        if span.reply:
            attributes |= {
                SpanAttributeKey.MODEL: span.name or None,
                SpanAttributeKey.MESSAGE_FORMAT: "openai",
                SpanAttributeKey.CHAT_USAGE: _usage([span.reply]),
                SpanAttributeKey.LLM_COST: _cost([span.reply]),
                "cached": span.reply.cached,
            }
        start_ns = self.start_ms * 1_000_000 + round(span.start_ms * 1e6)
        yield LoggedSpan.from_dict(
            {
                "trace_id": self.trace_id,
                "span_id": span_id,
                "parent_span_id": parent,
                "name": span.name if span.name and span.kind != "query" else span.kind,
                "start_time_unix_nano": start_ns,
                "end_time_unix_nano": start_ns + round(span.duration_ms * 1e6),
                "status": {"code": "STATUS_CODE_ERROR" if span.failed else "STATUS_CODE_OK"},
                "attributes": {
                    key: json.dumps(value) for key, value in attributes.items() if value is not None
                },
            }
        )
        for child in span.children:
            yield from self._tree(child, span_id, numbers, *self._contents(child))

    def _contents(self, span: Span) -> tuple[object, object]:
        """A span's inputs and outputs. A model call takes OpenAI's form, which the UI draws as a chat."""
        if span.reply:
            choice = {"message": span.reply.as_message().as_chat(), "finish_reason": span.reply.finish}
            prompt = {"messages": [message.as_chat() for message in span.messages]} if span.messages else None
            return prompt, {"choices": [choice]} if span.reply.text or span.reply.tool_calls else None
        if one := span.candidate:
            answer = {name: getattr(one, name) for name in ("sql", "status", "reason", "chosen", "correct")}
            return None, answer | {"intent": one.intent and asdict(one.intent)}
        if span.kind == "stage" and span.name == "link":
            return None, {"tables": self.trace.tables}
        # With several solvers, the trace's own graph and fragments are those of the chosen one alone.
        if span.kind == "stage" and not any(one.candidate for one in self.trace.walk()):
            if span.name == "parse" and self.trace.intent:
                return None, asdict(self.trace.intent)
            if span.name == "retrieve":
                return None, {"fragments": [*map(asdict, self.trace.retrieved)]}
        return span.input, span.output


def _usage(replies: Sequence[Reply]) -> dict[str, int] | None:
    if not (known := [reply.usage for reply in replies if reply.usage]):
        return None
    sent, received = sum(one.input_tokens for one in known), sum(one.output_tokens for one in known)
    return {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}


def _cost(replies: Sequence[Reply]) -> dict[str, float] | None:
    costs = [reply.cost_usd for reply in replies if reply.cost_usd is not None]
    return {"total_cost": sum(costs)} if costs and len(costs) == len(replies) else None
