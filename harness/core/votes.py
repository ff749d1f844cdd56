"""Counts an ensemble's votes."""

from collections import defaultdict
from collections.abc import Sequence

from harness.core.trace import Candidate


def count_votes(candidates: Sequence[Candidate]) -> dict[str, float]:
    """Add up the weight behind each result."""
    votes: defaultdict[str, float] = defaultdict(float)
    for candidate in candidates:
        if candidate.vote is not None:
            votes[candidate.vote] += candidate.weight or 0.0
    return dict(votes)


def numbered(vote: str | None, numbers: dict[str, str]) -> str | None:
    """Put a number in place of a result's hash, from which a small result can be guessed."""
    return vote and numbers.setdefault(vote, str(len(numbers) + 1))


def leader(candidates: Sequence[Candidate]) -> int:
    """Find the first candidate whose result has the most votes or, with no votes, the first that ran."""
    votes = count_votes(candidates)
    standing = [(votes.get(candidate.vote or "", -1.0), candidate.status == "ok") for candidate in candidates]
    return standing.index(max(standing))
