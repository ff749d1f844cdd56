"""Fragments: how a piece of a graph is written in SQL."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fragment:
    id: str
    kind: str
    """The kind of graph piece that it realizes."""
    template: str
    """SQL with typed slots, free of names and values."""


@dataclass(frozen=True)
class Retrieved:
    """The fragments found for one graph piece, best first."""

    piece: str
    """The id of the piece's node, or nothing when the question's text was the query."""
    fragments: tuple[Fragment, ...]
