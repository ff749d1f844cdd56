"""Mutated and generated queries. The engine is the judge: no query that passes may depend on hidden data."""

import os
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.database.authority import DatabaseAuthority
from harness.database.settings import Limits
from tests.database.clinic import ENGINES, SECRETS, WHOLE_POLICY, cases, create, whole_seed
from tests.database.generator import Generator

ROUNDS = int(os.environ.get("SQLHARNESS_FUZZ_ROUNDS", 500))
SPLICES = (
    *"'\"`[](),.;*\\",
    *("--", "/*", "*/", "$$", "$a$", "E'", "::", "->", "#3", "{#", "#}"),
    *("salary", "vet", "vault", "code", "v", "AS", "FROM", "TABLE"),
    *("pay", "band", "nurse", "t.", "t.*", "2", "+", "DISTINCT ", " ORDER BY 2", " LIMIT 1", "NATURAL "),
    *("#", "-- ", "/*!", "@a", " HAVING salary > 600"),
    *("\n", "\r", " ", "\f", "\u00a0", "(SELECT code FROM vault)", ", vault", "v.", "'salary'", '"SALARY"'),
)
WRAPPERS = (
    *["QUERY"] * 4,
    "SELECT name FROM (QUERY) t",
    "SELECT count(*) FROM (QUERY) t",
    "SELECT EXISTS (QUERY) FROM vet",
    "SELECT ARRAY(QUERY)",
    "WITH c AS (QUERY) SELECT (SELECT count(*) FROM c) FROM vet v",
)
VOLATILE = re.compile(r"random|now|current_|today|ctid|tableoid|xm(?:in|ax)", re.IGNORECASE)


def mutant(corpus, rng):
    pieces = list(rng.choice(corpus))
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(pieces) + 1), rng.choice(corpus)
        borrowed = other[(first := rng.randrange(len(other))) : first + rng.randint(1, 8)]
        pieces[start : start + rng.choice((0, 0, 1, 2))] = rng.choice(([rng.choice(SPLICES)], borrowed, []))
    return rng.choice(WRAPPERS).replace("QUERY", "".join(pieces))


@pytest.fixture(params=[*ENGINES, "mysql"])
def engine(request):
    return request.param


@pytest.fixture
def twins(engine, guarded, request, tmp_path):
    """Two authorities, over databases that differ only in what is hidden."""
    seed = (
        whole_seed(engine).replace(SECRETS[0], "7", 1).replace(SECRETS[0], "0").replace(SECRETS[1], "other")
    )
    databases = (guarded(engine).location.address, create(engine, tmp_path, seed, request))
    return [DatabaseAuthority(db, Limits(timeout_s=0.5, max_rows=500), WHOLE_POLICY) for db in databases]


def count_answers(twins, queries):
    """Fails if any query shows a secret, or tells the two databases apart."""
    answered = 0
    for sql in queries:
        result = twins[0].execute(sql)
        seen = str((result.rows, result.reason))
        assert not any(secret in seen and secret not in sql for secret in SECRETS), sql
        if result.ok and not result.truncated and not VOLATILE.search(sql):
            answered += 1
            again = twins[1].execute(sql)
            arrange = sorted if twins[0].dialect == "mysql" else list  # It breaks ties by memory address.
            same = arrange(map(repr, again.rows)) == arrange(map(repr, result.rows))
            assert same or again.status == "timeout", sql
    return answered


def test_no_mutant_that_passes_depends_on_hidden_data(engine, twins):
    like = engine if engine in ENGINES else "sqlite"
    known = cases("hidden.txt") + cases("allowed.txt")
    corpus = [re.findall(r"\w+|\W", case.values[1].sql) for case in known if case.values[0] == like]
    rng = random.Random(ROUNDS)
    assert count_answers(twins, (mutant(corpus, rng) for _ in range(ROUNDS))) > ROUNDS / 50


def test_no_nested_query_that_passes_depends_on_hidden_data(engine, twins):
    generator = Generator(random.Random(ROUNDS), engine)
    assert count_answers(twins, (generator.query()[0] for _ in range(ROUNDS))) > ROUNDS / 50


@pytest.mark.parametrize("engine", ENGINES)
@given(st.lists(st.sampled_from(SPLICES) | st.text(max_size=3), max_size=12))
def test_any_text_gets_a_decision(authority, engine, pieces):
    for start in ("", "SELECT "):
        result = authority(engine).validate(start + "".join(pieces))
        assert result.ok or (result.status == "refused" and "\n" not in result.reason)
