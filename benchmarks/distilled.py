"""The distilled parser, warm: from a question to its SQL, with the queries that decoding runs."""

import resource
from collections.abc import Iterator
from dataclasses import replace
from statistics import median, quantiles
from time import perf_counter

from benchmarks.common import Setup, Timing
from harness.core.files import ASSETS
from harness.datasets.dataset import Dataset
from harness.datasets.source import DatasetSource
from harness.fragments.ranker import load_ranker
from harness.intent.compiler import compile_graph
from harness.stages.distilled import DistilledParser

QUESTIONS = 200


def measure(setup: Setup) -> Iterator[Timing]:
    sources = {"demo": DatasetSource(ASSETS / "demo")}
    if setup.data:
        for name in ("spider", "bird"):
            path = setup.data / name / "dev.json"
            sources[f"{name} dev"] = DatasetSource(path, skip_missing=True, limit=QUESTIONS)
    parser = DistilledParser()
    for name, source in sources.items():
        seconds = list(_seconds(parser, source.load()))
        slow, peak = quantiles(seconds, n=20)[-1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        note = f"median of {len(seconds)}; 95th percentile {slow * 1000:.0f} ms; peak {peak / 2**20:.2f} GB"
        yield Timing(f"distilled, question to SQL ({name})", median(seconds), note=note)


def _seconds(parser: DistilledParser, dataset: Dataset) -> Iterator[float]:
    ranker = load_ranker()
    for name in dataset.databases:
        questions = [example.question for example in dataset.examples if example.question.database == name]
        with dataset.authority(name) as authority:
            schema = authority.schema()
            parser.parse(replace(questions[0], text="How many rows are there?"), schema, authority)
            for question in questions:
                started = perf_counter()
                if graph := parser.parse(question, schema, authority).graph:
                    next(compile_graph(graph, ranker.retrieve(graph, schema, question), schema))
                yield perf_counter() - started
