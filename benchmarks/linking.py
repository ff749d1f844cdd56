"""Schema linking on 5,000 made-up tables, against rank-bm25 and sentence-transformers used as they come."""

import os
import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from unittest.mock import patch

from rank_bm25 import BM25Okapi

from benchmarks.common import Setup, Timing, timed
from harness.database.authority import DatabaseAuthority
from harness.search.embedding import embed, embed_cached
from harness.search.hub import MINILM
from harness.search.tables import table_index
from harness.search.text import terms

TABLES = 5000
AREAS = "sales billing fleet clinic campus harbour studio farm museum airline"
KINDS = "daily planned archived regional pending shared seasonal private foreign urgent"
THINGS = """customer order invoice payment product supplier route driver patient visit course student ticket
    event room crop harvest exhibit flight crew contract refund shipment depot survey budget license repair
    award lesson permit claim policy meal recipe sensor reading alarm shift wage tenant lease parcel coupon
    review message device backup donor grant"""
FIELDS = "name status city country price quantity rating category owner started_on ended_on weight code note"


def measure(setup: Setup) -> Iterator[Timing]:
    database, questions = _warehouse(setup.scratch / "warehouse.sqlite")
    for model in (None, MINILM):  # A model that is named runs in sentence-transformers.
        embed(["loading the model is not what is timed"], model)
    with patch.dict(os.environ, SQLHARNESS_CACHE=str(setup.scratch / "linking-cache")):
        yield Timing(f"index {TABLES:,} tables, once", timed(lambda: _open(database), repeats=1))
        yield Timing("open that index again", timed(lambda: _open(database)))
        index = table_index(DatabaseAuthority(database))
        texts = [" ".join(part.name for part in (table, *table.columns)) for table in index.schema.tables]
        # Only the peer's time is compared, so any vectors of the right number will do.
        okapi, vectors = BM25Okapi([terms(text) for text in texts]), embed_cached(["any"] * TABLES)

    def peer(question: str) -> object:
        return (okapi.get_scores(terms(question)) + vectors @ embed([question], MINILM)[0]).argsort()

    def each(work: Callable[[str], object]) -> float:
        return median(timed(partial(work, question), repeats=1) for question in questions)

    ours = each(lambda question: index.schema.only(index.link(question, 10)))
    yield Timing(f"link a question, {TABLES:,} tables", ours, "rank-bm25 + sentence-transformers", each(peer))


def _open(database: Path) -> None:
    table_index(DatabaseAuthority(database))


def _warehouse(path: Path) -> tuple[Path, list[str]]:
    draw, things = random.Random(0), THINGS.split()
    names = ["_".join(parts) for parts in product(AREAS.split(), KINDS.split(), things)][:TABLES]
    questions = []
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("BEGIN")
        for position, name in enumerate(names):
            fields, parent = draw.sample(FIELDS.split(), 6), names[max(0, position - draw.randint(1, 40))]
            columns = ", ".join(f"{field} TEXT" for field in fields)
            connection.execute(
                f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, up REFERENCES {parent}, {columns})"
            )
            rows = [[" ".join(draw.sample(things, 2)) for _ in fields] for _ in range(20)]
            connection.executemany(f"INSERT INTO {name} VALUES (NULL, 1, ?, ?, ?, ?, ?, ?)", rows)
            asked = (
                f"What is the {fields[0]} of each {name} with {fields[1]} '{rows[0][1]}', and its {parent}?"
            )
            questions.append(asked.replace("_", " "))
    return path, draw.sample(questions, 100)
