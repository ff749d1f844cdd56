"""Parsers that ask a model: for a graph, or, as a control, for a plan in prose."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge

from harness.core.example import Question
from harness.core.files import ASSETS
from harness.core.graph import Graph
from harness.core.reply import Message, Reply, Request
from harness.core.trace import Intent
from harness.intent.contract import as_json, json_schema
from harness.intent.grammar import lark_grammar
from harness.intent.lift.spans import align
from harness.intent.notation import parse
from harness.intent.tree import to_graph, to_tree
from harness.intent.validate import flattened, read_graph
from harness.models.extract import CANNOT_ANSWER, extract_sql, shortened, without_reasoning
from harness.models.protocol import Model, traits
from harness.stages.job import Job
from harness.stages.prompts import messages


def unfinished(reply: Reply) -> str:
    """Say why a reply is not complete."""
    return {
        "truncated": "The model's reply was cut off by its token limit.",
        "refused": f"The model refused: {reply.text[:300]}",
        "timeout": "The model did not answer within the stage's time limit.",
        "failed": f"The call failed: {reply.text[:300]}",
    }[reply.finish]


@dataclass(frozen=True)
class GraphParser:
    model: Model
    prompt: Path
    timeout_s: float = 120.0
    corrections: Annotated[int, Ge(0)] = 1
    """How often an invalid graph goes back to the model with its problems."""
    notation: Literal["compact", "json"] = "compact"
    guide: Path = ASSETS / "prompts" / "guide.j2"
    """The template that explains graphs, which `prompt` includes as `guide`."""

    async def __call__(self, job: Job) -> Intent:
        intent = Intent(valid_raw=False, valid_repaired=False)
        _, guide = messages(
            self.guide,
            job,
            notation=self.notation,
            marker=CANNOT_ANSWER,
            example=self._example,
            embedded=traits(self.model).in_process,
        )
        talk = messages(self.prompt, job, guide=guide.content, problems=())
        for turn in range(1 + self.corrections):
            reply = await job.ask(self.model, self._request(talk, job))
            if reply.finish != "complete":
                return replace(intent, problem=unfinished(reply))
            checked = read_graph(reply.text, job.question, job.schema)
            if not checked.graph and (found := extract_sql(reply.text)).abstained:
                return Intent(problem=found.reason, declined=True)
            if turn == 0:
                intent = Intent(valid_raw=checked.valid_raw, valid_repaired=checked.valid_repaired)
            if checked.graph:
                return replace(intent, graph=_with_spans(checked.graph, job.question), problem=None)
            intent = replace(intent, problem="The graph is invalid: " + " ".join(checked.problems))
            _, complaint = messages(self.prompt, job, guide=guide.content, problems=checked.problems)
            talk = (*talk, Message("assistant", shortened(reply.text, 8000)), complaint)
        return intent

    def _request(self, talk: tuple[Message, ...], job: Job) -> Request:
        request = Request(talk, sample=job.sample, timeout_s=self.timeout_s)
        if self.notation == "json":
            return replace(request, json_schema=json_schema(job.schema))
        # A provider may bill a grammar as input, so only the embedded model is held to the schema's names.
        names = job.schema if traits(self.model).in_process else None
        return replace(request, grammar=lark_grammar(CANNOT_ANSWER, names))

    def _example(self, compact: str) -> str:
        return as_json(flattened(parse(compact))) if self.notation == "json" else compact


def _with_spans(graph: Graph, question: Question) -> Graph:
    """Find the words behind the nodes of a graph that has no spans, as for a lifted one."""
    if any(node.span for node in graph.nodes):
        return graph
    align(root := to_tree(graph), question)
    return to_graph(root)


@dataclass(frozen=True)
class PlanParser:
    model: Model
    prompt: Path
    timeout_s: float = 120.0

    async def __call__(self, job: Job) -> Intent:
        request = Request(messages(self.prompt, job), sample=job.sample, timeout_s=self.timeout_s)
        reply = await job.ask(self.model, request)
        if reply.finish in ("complete", "truncated") and (plan := without_reasoning(reply.text)):
            return Intent(plan=plan)
        return Intent(
            problem="The model's plan is empty." if reply.finish == "complete" else unfinished(reply)
        )
