"""BM25 as an inverted index: a query costs only the documents that hold its terms."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

Scores = NDArray[np.floating]


class _Okapi(BM25Okapi):
    def _calc_idf(self, nd: dict[str, int]) -> None:
        # Lucene's form. The classic one is zero or negative for a term in half of the documents,
        # which is most terms of a small schema.
        self.idf = {term: math.log1p((self.corpus_size - n + 0.5) / (n + 0.5)) for term, n in nd.items()}


@dataclass(frozen=True, eq=False)
class BM25:
    """rank-bm25's statistics, with each term's score in each document worked out once.

    >>> BM25.of([["pet", "name"], ["vet", "name"]]).scores(["vet"]).argmax().item()
    1
    """

    size: int
    vocabulary: list[str]
    starts: np.ndarray
    """Where each term's run begins in `documents` and `weights`, then where the last one ends."""
    documents: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Sequence[str]], k1: float = 1.2, b: float = 0.75) -> Self:
        if not any(documents):
            return cls(len(documents), [], np.zeros(1, np.int32), np.zeros(0, np.int32), np.zeros(0))
        okapi = _Okapi(documents)
        rows = {term: row for row, term in enumerate(okapi.idf)}
        term = np.fromiter((rows[term] for counts in okapi.doc_freqs for term in counts), np.int32)
        count = np.fromiter((n for counts in okapi.doc_freqs for n in counts.values()), np.float32)
        document = np.repeat(np.arange(len(documents), dtype=np.int32), list(map(len, okapi.doc_freqs)))
        damping = k1 * (1 - b + b * np.array(okapi.doc_len) / okapi.avgdl)
        weight = np.array(list(okapi.idf.values()))[term] * count * (k1 + 1) / (count + damping[document])
        order = np.argsort(term, kind="stable")
        starts = np.searchsorted(term[order], np.arange(len(rows) + 1))
        return cls(len(documents), list(rows), starts, document[order], weight[order].astype(np.float32))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.vocabulary)}

    def __contains__(self, term: str) -> bool:
        return term in self._rows

    def by_term(self, query: Iterable[str]) -> Scores:
        """A row of scores for each distinct term of the query that some document holds."""
        rows = [self._rows[term] for term in dict.fromkeys(query) if term in self]
        scores = np.zeros((len(rows), self.size), np.float32)
        for line, row in zip(scores, rows, strict=True):
            run = slice(self.starts[row], self.starts[row + 1])
            line[self.documents[run]] = self.weights[run]
        return scores

    def scores(self, query: Iterable[str]) -> Scores:
        """One score for each document, in their order."""
        return self.by_term(query).sum(axis=0)


def best(scores: Scores, limit: int) -> list[int]:
    """The positions of the highest scores, best first. Ties keep their order."""
    return np.argsort(-scores, kind="stable")[:limit].tolist()
