import asyncio

import pytest

from harness.core.example import Question
from harness.core.trace import Intent
from harness.intent.pieces import pieces
from harness.stages.job import Job
from harness.stages.retrieve import CatalogRetriever, DenseRetriever, LearnedRetriever, LexicalRetriever
from tests.fragments import zoo

BY_CONTEXT = [LexicalRetriever, DenseRetriever, LearnedRetriever]


def retrieve(retriever, text="", sql=None):
    job = Job(Question(text), None, zoo.SCHEMA, None, intent=Intent(zoo.lifted(sql).graph) if sql else None)
    return asyncio.run(retriever(job)).fragments


@pytest.mark.parametrize("kind", [CatalogRetriever, *BY_CONTEXT])
def test_each_piece_gets_fragments_of_its_own_kind(kind):
    sql = "SELECT COUNT(*) FROM pet WHERE STRFTIME('%Y', born) = '2020' AND kg > 3"
    wanted = pieces(zoo.lifted(sql).graph, zoo.SCHEMA)
    found = retrieve(kind(k=2), "How many pets over 3 kg were born in 2020?", sql)
    assert [(one.piece, {f.kind for f in one.fragments}) for one in found] == [
        (p.node, {p.kind}) for p in wanted
    ]
    assert sorted(len(one.fragments) for one in found) == [1, 2, 2]


@pytest.mark.parametrize("sql", [zoo.HEAVIEST, zoo.ALL_HEAVIEST])
def test_the_learned_ranker_tells_one_row_from_all_that_tie(sql):
    (found,) = retrieve(LearnedRetriever(), "Which pet is heaviest?", sql)
    assert found.fragments[0] == zoo.only_fragment(sql)


@pytest.mark.parametrize("kind", BY_CONTEXT)
def test_with_no_graph_the_text_is_the_query(kind):
    (found,) = retrieve(kind(k_text=5), "What is the percentage of pets that are heavy?")
    assert (found.piece, len(found.fragments)) == ("", 5)
    assert "percent" in {fragment.kind for fragment in found.fragments}


def test_a_graph_with_no_pieces_does_not_fall_back_on_the_text():
    assert retrieve(LearnedRetriever(), "Name the pets.", "SELECT name FROM pet") == ()
