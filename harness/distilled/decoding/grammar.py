"""The graph's vocabulary as a state machine, so that the decoder can only ever write a well-formed graph.

A graph is written parents first. An op is one symbol, a column or table is one pointer, and a value is a
constant or two pointers at words. `>role` skips to a later role, and `close` leaves out those that remain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.distilled.features.inputs import Kind
from harness.distilled.network.script import Script
from harness.intent.vocabulary import SELECTS, Op, Role

WORD, TABLE, COLUMN, CLOSE, YES, NO = "literal", "table", "column", "close", "#yes", "#no"
POINTERS = {Kind.WORD: WORD, Kind.TABLE: TABLE, Kind.COLUMN: COLUMN}
NUMBERS = {f"#{number}": number for number in (0, 1, 2, 3, 4, 5, 6, 7, 10, 12, 24, 60, 100, 365, 1000, 3600)}
CONSTANTS: dict[str, str | int] = {**NUMBERS, "#empty": "", "#space": " ", "#comma": ","}
"""Values that a graph needs although the question does not say them."""

_ROOT = "root"
_LAST_WORD, _POSITION = Role("end", "literal"), Role("position", "literal")
_OWN_ROLES = {_ROOT: (Role("query", "query"),), WORD: (_LAST_WORD,), "field": (_POSITION,)}
_COUNTS, _DEPTHS, _STEPS = 4, 3, 48
_STATES = 20_000


class Inexpressible(Exception):
    """The graph uses what this grammar lacks."""


@dataclass
class Choice:
    """A graph as the decoder sees it: a symbol, or a pointer's kind with its position."""

    symbol: str
    position: int = -1
    children: dict[str, list["Choice"]] = field(default_factory=dict)
    known: bool = True

    def walk(self) -> Iterator["Choice"]:
        yield self
        for children in self.children.values():
            for child in children:
                yield from child.walk()


class Frame(NamedTuple):
    """The role that is being filled."""

    op: str
    mirrored: bool
    parent: "Frame | None" = None
    role: int = 0
    filled: int = 0
    entered: bool = False
    """Whether the decoder skipped here, and so owes it a child."""
    floor: int = 0
    depth: int = 0


def start(mirrored: bool = False) -> Frame:
    """Mirrored, an op's roles come last first. The network learns both, and one checks the other."""
    return Frame(_ROOT, mirrored)


class Grammar:
    def __init__(self, ops: Sequence[Op]) -> None:
        self.ops = tuple(ops)
        self._roles = {op.name: op.roles for op in ops} | _OWN_ROLES
        skips = dict.fromkeys(f">{role.name}" for op in ops for role in op.roles)
        named = [op.name for op in ops if op.name not in POINTERS.values()]
        self.symbols = (CLOSE, *skips, *named, *CONSTANTS, YES, NO)
        self._flags = {symbol: at for at, symbol in enumerate((*self.symbols, *map(POINTERS.get, Kind)))}
        slots = [(op, role.name) for op, roles in self._roles.items() for role in roles]
        self._slots = {slot: number for number, slot in enumerate(slots)}
        self._offsets = np.cumsum([0, *[len(slots)] * 3, 2 * len(slots), _COUNTS, _DEPTHS, 2 * _STEPS])
        self.places = int(self._offsets[-1])
        self._allowed = cache(self._find_allowed)
        # Graphs pass through the same few states, question after question.
        self._after, self.place = lru_cache(_STATES)(self._find_after), lru_cache(_STATES)(self._find_place)

    def _ordered(self, op: str, mirrored: bool) -> tuple[Role, ...]:
        return self._roles[op][::-1] if mirrored else self._roles[op]

    def _role(self, frame: Frame) -> Role:
        return self._roles[frame.op][~frame.role if frame.mirrored else frame.role]

    def advance(self, frame: Frame, symbol: str, position: int = -1) -> Frame | None:
        """The state after an action, or None once the graph is whole."""
        return self._after(frame, symbol, max(position, 0) if symbol == WORD else 0)

    def _find_after(self, frame: Frame, symbol: str, floor: int) -> Frame | None:
        if symbol == CLOSE:
            return self._settle(frame.parent)
        if symbol.startswith(">"):
            names = [role.name for role in self._ordered(frame.op, frame.mirrored)]
            return frame._replace(role=names.index(symbol[1:]), filled=0, entered=True)
        after = frame._replace(filled=frame.filled + 1, entered=False)
        if self._roles.get(symbol) and frame.op != WORD:
            return Frame(symbol, frame.mirrored, after, floor=floor, depth=frame.depth + 1)
        return self._settle(after)

    def _settle(self, frame: Frame | None) -> Frame | None:
        while frame and frame.filled == self._role(frame).most:
            last = frame.role + 1 == len(self._roles[frame.op])
            frame = frame.parent if last else frame._replace(role=frame.role + 1, filled=0)
        return frame

    def allowed(self, frame: Frame) -> NDArray[np.bool_]:
        """A flag for each symbol, then for each kind of position."""
        owed = frame.entered or frame.filled < self._role(frame).least
        return self._allowed(frame.op, frame.mirrored, frame.role, owed)

    def _find_allowed(self, op: str, mirrored: bool, number: int, owed: bool) -> NDArray[np.bool_]:
        role, *later = self._ordered(op, mirrored)[number:]
        names = {op.name for op in self.ops if role.accepts in op.sorts}
        if role is _POSITION:
            names = {symbol for symbol, value in NUMBERS.items() if 0 < value < 8}
        elif WORD in names and role is not _LAST_WORD:
            names |= {*CONSTANTS, YES, NO}
        if not owed:
            for following in later:
                names.add(f">{following.name}")
                if following.least:
                    break
            else:
                names.add(CLOSE)
        return np.array([name in names for name in (*self.symbols, *map(POINTERS.get, Kind))])

    def _find_place(self, frame: Frame, step: int) -> NDArray[np.int64]:
        """Ids for the role, its parent's, the clause that holds it, and how far the writing has come."""
        slots, clauses = [], []
        above: Frame | None = frame
        while above:
            slots.append(self._slots[above.op, self._role(above).name])
            if above.op in SELECTS:
                clauses.append(slots[-1])
            above = above.parent
        ids = (
            slots[0],
            slots[min(1, len(slots) - 1)],
            clauses[0] if clauses else slots[-1],
            2 * slots[0] + frame.mirrored,
            min(frame.filled, _COUNTS - 1),
            min(len(clauses), _DEPTHS - 1),
            2 * min(step, _STEPS - 1) + frame.mirrored,
        )
        return self._offsets[:-1] + ids

    def read(self, choices: Sequence[tuple[str, int]]) -> Choice:
        """The tree that these symbols and positions write."""
        frame: Frame | None = start()
        path = [Choice(_ROOT)]
        for symbol, position in choices:
            assert frame is not None
            if symbol != CLOSE and not symbol.startswith(">"):
                path[frame.depth + 1 :] = [Choice(symbol, position)]
                path[-2].children.setdefault(self._role(frame).name, []).append(path[-1])
            frame = self.advance(frame, symbol, position)
        return path[1]

    def script(self, tree: Choice, mirrored: bool = False) -> Script:
        frame: Frame | None = start(mirrored)
        rows = []
        for step, choice in enumerate(self._written(tree, mirrored)):
            flag = self._flags.get(choice.symbol)
            if frame is None or flag is None or not (allowed := self.allowed(frame))[flag]:
                raise Inexpressible(choice.symbol)
            action = flag if flag < len(self.symbols) else len(self.symbols) + choice.position
            rows.append((action, self.place(frame, step), allowed, frame.floor, choice.known))
            frame = self.advance(frame, choice.symbol, choice.position)
        return Script(*map(np.array, zip(*rows, strict=True)))

    def _written(self, choice: Choice, mirrored: bool) -> Iterator[Choice]:
        yield choice
        if not choice.children and choice.symbol == WORD:
            return
        roles = self._ordered(choice.symbol, mirrored) if choice.symbol in self._roles else ()
        current = 0
        for number, role in enumerate(roles):
            if children := choice.children.get(role.name):
                if number != current:
                    yield Choice(f">{role.name}")
                for child in children:
                    yield from self._written(child, mirrored)
                current = number + (len(children) == role.most)
        if current < len(roles):
            yield Choice(CLOSE)
