"""BM25 as an inverted index: a query costs only the documents that hold its terms."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

Scores = NDArray[np.float32]


class _Okapi(BM25Okapi):
    def _calc_idf(self, nd: dict[str, int]) -> None:
        # Lucene's form. The classic one is zero or negative for a term in half of the documents,
        # which is most terms of a small schema.
        self.idf = {term: math.log1p((self.corpus_size - n + 0.5) / (n + 0.5)) for term, n in nd.items()}


class BM25:
    """rank-bm25's statistics, with each term's score in each document worked out once.

    >>> BM25([["pet", "name"], ["vet", "name"]]).scores(["vet"]).argmax().item()
    1
    """

    def __init__(self, documents: Sequence[Sequence[str]], k1: float = 1.2, b: float = 0.75) -> None:
        self.size = len(documents)
        self._postings = _postings(_Okapi(documents, k1=k1, b=b)) if any(documents) else {}

    def scores(self, query: Iterable[str]) -> Scores:
        """One score for each document, in their order. A repeated term counts once."""
        total = np.zeros(self.size, np.float32)
        for term in dict.fromkeys(query):
            if term in self._postings:
                documents, scores = self._postings[term]
                total[documents] += scores
        return total


def best(scores: Scores, limit: int) -> list[int]:
    """The positions of the highest scores, best first. Ties keep their order."""
    return np.argsort(-scores, kind="stable")[:limit].tolist()


def _postings(okapi: _Okapi) -> dict[str, tuple[NDArray[np.int32], Scores]]:
    documents, scores = defaultdict(list), defaultdict(list)
    for position, (counts, length) in enumerate(zip(okapi.doc_freqs, okapi.doc_len, strict=True)):
        damping = okapi.k1 * (1 - okapi.b + okapi.b * length / okapi.avgdl)
        for term, count in counts.items():
            documents[term].append(position)
            scores[term].append(okapi.idf[term] * count * (okapi.k1 + 1) / (count + damping))
    return {
        term: (np.array(documents[term], np.int32), np.array(scores[term], np.float32)) for term in documents
    }
