"""Turns one example into its trace: answers it, scores it, and finds the cause of a wrong answer."""

from dataclasses import replace
from functools import cached_property, lru_cache

from harness.config.build import components
from harness.core.errors import DatabaseUnavailable
from harness.core.example import Example, Question
from harness.core.hashing import digest
from harness.core.trace import Trace
from harness.datasets.dataset import Dataset
from harness.datasets.predictions import read_samples
from harness.fragments.catalog import CATALOG, load_catalog
from harness.intent.lift import Unliftable, lift
from harness.models.protocol import traits
from harness.runs.config import Config
from harness.runs.dispatch import Dispatcher
from harness.runs.executor import Task
from harness.runs.oracle import Oracle
from harness.runs.replay import Replay
from harness.scoring.attribution.attributor import Attributor
from harness.solvers.protocol import Solution
from harness.stages.job import Job, Replies
from harness.stages.retrieve import CatalogRetriever

MIN_IN_FLIGHT = 32


class Evaluator:
    def __init__(self, config: Config, dataset: Dataset) -> None:
        self.config, self.dataset = config, dataset
        self.scorer = config.scorer.open(dataset)
        self.authorities = {
            name: config.context.inform(dataset.authority(name, config.limits)) for name in dataset.databases
        }
        self._concurrency = [one.concurrency for _, m in config.models() if not (one := traits(m)).replays]
        self._parses = any(key.endswith("parser") for key, _ in components(config.pipeline))
        # A user's own metric may wait for anything, or start an event loop.
        self._dispatch = Dispatcher(always_threads=bool(self._concurrency) or callable(config.scorer.metric))
        self._attribute = Attributor(self.scorer)
        retriever = config.retriever
        self._catalog = load_catalog(
            retriever.catalog if isinstance(retriever, CatalogRetriever) else CATALOG
        )
        self._seen = lru_cache(1024)(self._in_catalog)  # Paraphrases and repeats share their gold.
        self.examples = {example.id: example for example in dataset.examples}
        self._as_written = {example.id: example for example in dataset.all_examples}
        for component in {id(part): part for _, part in components(config.pipeline)}.values():
            if isinstance(component, Oracle):
                component.bind(dataset)
            elif isinstance(component, Replay):
                component.load(read_samples(component.path, dataset))

    @cached_property
    def in_flight(self) -> int:
        """Enough examples that no model waits for us. With no model, more would only queue for the CPU."""
        if self._concurrency:
            return max(MIN_IN_FLIGHT, 2 * max(self._concurrency))
        return 1 if self._parses else 2

    @cached_property
    def forkable(self) -> bool:
        """With no model, parser or server to share, no timed metric, and none of a user's code."""
        parts = [part for _, part in components(self.config.pipeline)] + [self.scorer.metric]
        ours = all(type(part).__module__.startswith("harness.") for part in parts)
        files = not any(authority.live for authority in self.authorities.values())
        calls = self._concurrency or self._parses or self.config.scorer.second_opinion
        return ours and files and not calls and not self.scorer.conventions.timed

    def tasks(self) -> list[Task]:
        return [Task(id, repeat) for id in self.examples for repeat in range(self.config.repeats)]

    def job(self, example: Example, replies: Replies, repeat: int = 0) -> Job:
        authority = self.authorities[example.question.database]
        schema = authority.schema(samples=False)
        return Job(example.question, authority, schema, replies, repeat, benchmark=self.dataset.benchmark)

    async def trace(self, task: Task, replies: Replies) -> Trace:
        example = self.examples[task.id]
        job = self.job(example, replies, task.repeat)
        job.run_query = self._dispatch
        solution = await self.config.pipeline(job)
        self._dispatch.observe(solution.result.elapsed_ms)
        if solution.result.code == "connection":
            raise DatabaseUnavailable(solution.result.reason)
        trace = await self._dispatch(self._score, example, job, solution, job.latency_ms)
        if (
            second_opinion := self.config.scorer.second_opinion
        ):  # It has no span, so it is no cost of the arm.
            return replace(trace, verdict=await second_opinion(example, trace.sql, trace.verdict, replies))
        return trace

    def _score(self, example: Example, job: Job, solution: Solution, latency_ms: float) -> Trace:
        question, result, inner = example.question, solution.result, job.timeline.results
        verdict, *others = self.scorer.candidates(example, [result, *(result for _, result in inner)])
        for (candidate, _), other in zip(inner, others, strict=True):
            candidate.correct = other.correct if other.scored else None
        written = self._as_written.get(example.id, example)
        trace = Trace(
            id=example.id,
            repeat=job.sample,
            database=question.database,
            question=question.text,
            evidence=question.evidence,
            gold=example.queries,
            difficulty=example.difficulty,
            tags=example.tags,
            trap=example.trap,
            seen_in_training=self._seen(question.database, example.queries[0]) if example.queries else None,
            case_digest=digest([written.question, repr(written.gold), dict(written.options)])[:16],
            tables=job.schema.names if job.context and not solution.foreign else (),
            intent=solution.intent,
            retrieved=solution.retrieved,
            escalated=solution.escalated,
            drafts=solution.drafts,
            attempts=len(solution.drafts),
            stop_reason=solution.stop_reason,
            sql=result.sql,
            status=result.status,
            reason=result.reason,
            row_count=len(result.rows) if result.ok else None,
            result_digest=result.digest() if result.ok else None,
            correct=verdict.correct,
            verdict=verdict,
            spans=tuple(job.timeline.spans),
            latency_ms=round(latency_ms, 3),
        )
        if trace.correct:
            return trace
        return self._attribute(trace, example, job.authority.schema(samples=False))

    def _in_catalog(self, database: str, gold: str) -> bool | None:
        try:
            lifted = lift(gold, self.authorities[database].schema(samples=False), Question(""))
        except Unliftable:
            return None
        return self._catalog.seen(lifted.fragments.values())
