import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.search.arrays import pack, unpack
from harness.search.bm25 import BM25, _Okapi, best

TERMS = st.lists(st.sampled_from("abcdef"), max_size=8)


@given(st.lists(TERMS, min_size=1, max_size=8).filter(any), TERMS)
def test_scores_are_those_of_the_library(documents, query):
    expected = _Okapi(documents, k1=1.2).get_scores(set(query))
    assert BM25.of(documents).scores(query) == pytest.approx(expected, rel=1e-5)


def test_a_term_in_most_documents_still_counts():
    assert (BM25.of([["a"], ["a"], ["b"]]).scores(["a"]) > 0).tolist() == [True, True, False]


@pytest.mark.parametrize("documents", [[], [[], []]])
def test_an_index_of_nothing_scores_nothing(documents):
    assert BM25.of(documents).scores(["a"]).tolist() == [0] * len(documents)


def test_an_index_survives_packing():
    index = BM25.of([["a", "b"], ["b"]])
    assert unpack(pack(index), BM25).scores(["b"]).tolist() == index.scores(["b"]).tolist()


def test_ties_keep_their_order():
    assert best(np.array([1, 2, 2, 0], np.float32), 3) == [1, 2, 0]
