"""Which tables a question is about."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.core.schema import Schema
from harness.search.bm25 import BM25, best
from harness.search.text import terms

if TYPE_CHECKING:
    from harness.database.authority import DatabaseAuthority


@dataclass(frozen=True)
class Match:
    table: str
    score: float
    columns: tuple[str, ...]
    """The columns whose name, description or values the query's words match."""


class TableIndex:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._names = BM25([terms(" ".join([t.name, *(c.name for c in t.columns)])) for t in schema.tables])

    def search(self, query: str, limit: int) -> list[Match]:
        scores = self._names.scores(terms(query))
        return [Match(self.schema.names[i], float(scores[i]), ()) for i in best(scores, limit)]


def table_index(authority: "DatabaseAuthority", embeddings: bool = True) -> TableIndex:
    return TableIndex(authority.schema())
