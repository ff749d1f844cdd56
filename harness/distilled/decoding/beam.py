"""Beam search over the grammar's actions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.distilled.decoding.grammar import POINTERS, Choice, Frame, Grammar, start
from harness.distilled.network.runtime import Runtime
from harness.distilled.network.script import Encoded, Steps, collate_scripts

_MAX_STEPS = 96
_REACH = 4.5
"""A hypothesis whose log-probability is this far below the best one's is given up."""

Opinions = Callable[[], list[list[float]]]
"""Waits for the other networks, so that the caller can do something else first."""


@dataclass(frozen=True)
class Decoded:
    tree: Choice
    score: float
    """Its log-probability."""
    weakest: float
    """The log-probability of its least likely action."""
    steps: int


class _Hypothesis(NamedTuple):
    frame: Frame
    choices: tuple[tuple[str, int], ...] = ()
    score: float = 0.0
    weakest: float = 0.0
    action: int = 0
    pointed: int = -1


def search(
    network: Runtime, grammar: Grammar, encoded: Encoded, width: int, times: Sequence[int] = ()
) -> list[Decoded]:
    """Up to `width` whole graphs for one input, likeliest first.

    `times` are the positions of columns of dates and times, which are never summed or averaged.
    """
    pointers = [POINTERS[kind] for kind in encoded.kinds[0].tolist()]
    symbols, first_position = (*grammar.symbols, *pointers), len(grammar.symbols)
    live = [_Hypothesis(start())]
    done: list[Decoded] = []
    used = np.zeros((1, 1, len(pointers)), np.float32)
    past: Sequence[NDArray] = ()
    for step in range(_MAX_STEPS):
        output, past = network.decode(encoded, _steps(live, grammar, step, used), past)
        scores = output[:, 0]
        for row, one in enumerate(live):
            if one.frame.op in ("sum", "avg"):
                scores[row, [first_position + position for position in times]] = -np.inf
        totals = (scores + np.array([[one.score] for one in live])).ravel()
        least = max([totals.max(), *(one.score for one in done[:1])]) - _REACH
        least = max([least, *(one.score for one in done[width - 1 :])])
        rows, grown = [], []
        for index in sorted(np.flatnonzero(totals > least).tolist(), key=lambda at: -totals[at])[:width]:
            row, action = divmod(index, len(symbols))
            one, position = live[row], max(action - first_position, -1)
            choices = (*one.choices, (symbols[action], position))
            score, weakest = float(totals[index]), min(one.weakest, float(scores[row, action]))
            if frame := grammar.advance(one.frame, symbols[action], position):
                pointed = position if position >= 0 else one.pointed
                grown.append(_Hypothesis(frame, choices, score, weakest, action, pointed))
                rows.append(row)
            else:
                done.append(Decoded(grammar.read(choices), score, weakest, step + 1))
        done = sorted(done, key=lambda one: -one.score)[:width]
        if not (live := grown):
            break
        if rows != list(range(len(used))):
            used, past = used[rows], [cached.take(rows, 0) for cached in past]
        for row, one in enumerate(live):
            if one.action >= first_position:
                used[row, 0, one.pointed] = 1
    return done


def _steps(live: Sequence[_Hypothesis], grammar: Grammar, step: int, used: NDArray) -> Steps:
    rows = [
        (grammar.place(one.frame, step), one.action, one.pointed, grammar.allowed(one.frame), one.frame.floor)
        for one in live
    ]
    return Steps._make([*(np.array(column)[:, None] for column in zip(*rows, strict=True)), used])


def opinions(
    networks: Sequence[Runtime],
    grammar: Grammar,
    encoded: Sequence[Encoded],
    found: Sequence[Decoded],
    in_parallel: Callable[..., Iterator[list[float]]] = map,
) -> Opinions:
    """Each graph's mean log-probability over the networks: as decoded, and written the other way round.

    The first network decoded them. Each other opinion takes one pass, and no search.
    """
    if not found:
        return list
    scripts = [grammar.script(one.tree, mirrored) for mirrored in (False, True) for one in found]
    steps, actions, known = collate_scripts(scripts, len(grammar.symbols), encoded[0].kinds.shape[1])

    def scores(network: Runtime, read: Encoded, rows: slice) -> list[float]:
        followed = network.decode(read, Steps(*(part[rows] for part in steps)))[0]
        return (
            (np.take_along_axis(followed, actions[rows, :, None], -1)[..., 0] * known[rows]).sum(1).tolist()
        )

    others = in_parallel(partial(scores, rows=slice(None)), networks[1:], encoded[1:])
    own = [one.score for one in found] + scores(networks[0], encoded[0], slice(len(found), None))
    return cache(lambda: np.mean([own, *others], axis=0).reshape(2, -1).T.tolist())
