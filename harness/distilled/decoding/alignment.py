"""A lifted graph as the choices that would write it, with each value traced to words of the question."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from harness.distilled.decoding.grammar import CONSTANTS, NO, WORD, YES, Choice, Inexpressible
from harness.distilled.features.items import Layout, key_of
from harness.distilled.features.words import Shape, Word
from harness.intent.tree import Term, Value, distinct
from harness.search.numbers import date_in, number_in
from harness.search.text import STOP_WORDS, words

FLAGS = {YES: ("t", "y", "yes", "true", "1"), NO: ("f", "n", "no", "false", "0")}
"""How databases store yes and no."""
FEMALE = ("female", "females", "woman", "women", "girl", "girls")
MALE = ("male", "males", "man", "men", "boy", "boys")
_LONGEST_RUN = 14
_SURE, _LIKELY = 0.9, 0.55


def align(tree: Term, text: Sequence[Word], layout: Layout) -> Choice:
    """Positions count the words, then every item of the layout."""
    taken: set[int] = set()

    def choose(term: Term) -> Choice:
        if term.candidates:
            if term.candidates[0] not in layout.index:
                raise Inexpressible(term.candidates[0])
            return Choice(term.op, len(text) + layout.index[term.candidates[0]])
        if term.op == "field":
            return Choice(term.op, children={"position": [Choice(f"#{term.value}")]})
        if term.value is not None:
            return _value(term.value, text, taken)
        return Choice(term.op, children={role: children(term, role) for role in term.children})

    def children(term: Term, role: str) -> list[Choice]:
        terms = term.all(role)
        if role != "filter" and term.op not in ("and", "or"):
            return list(map(choose, terms))
        # Conditions may come in any order. In the text's, the decoder has one right order to learn.
        return sorted(map(choose, distinct(terms) if role == "filter" else terms), key=first_word)

    def first_word(choice: Choice) -> int:
        return min((c.position for c in choice.walk() if c.symbol == WORD and c.known), default=len(text))

    return choose(tree)


def _value(value: Value, text: Sequence[Word], taken: set[int]) -> Choice:
    if not text:
        raise Inexpressible("a value without a question")
    # Evidence writes a value as the database does, so it is the better place to copy from.
    likeness, _, _, _, first, last = max(
        (likeness, text[first].source == "evidence", first not in taken, first - last, first, last)
        for likeness, first, last in _likenesses(value, text)
    )
    if likeness < _SURE:
        constants = [symbol for symbol, constant in CONSTANTS.items() if str(constant) == str(value)]
        constants += [symbol for symbol, constant in CONSTANTS.items() if constant == value]
        if likeness < _LIKELY:
            constants += [flag for flag, forms in FLAGS.items() if str(value).lower() in forms]
        if constants:
            return Choice(constants[0])
    taken.add(first)
    known = likeness >= _LIKELY
    return Choice(WORD, first, {"end": [Choice(WORD, last, known=known)]}, known)


def _likenesses(value: Value, text: Sequence[Word]) -> Iterator[tuple[float, int, int]]:
    """How well each run of words gives the value, from 0 to 1."""
    wanted = str(value).lower()
    squeezed, parts = "".join(wanted.split()), words(wanted)
    key, day = key_of(parts), date_in(wanted)
    number = number_in(wanted) if wanted[-1:].isdigit() else None
    matcher = SequenceMatcher(b=wanted)
    yield 0.0, 0, 0
    unlike, found = [], False
    for first in range(len(text)):
        for last in range(first, min(len(text), first + min(_LONGEST_RUN, 2 * len(parts) + 2))):
            run = text[first : last + 1]
            if run[0].source != run[-1].source:
                break
            said = " ".join(word.text for word in run).lower()
            if "".join(said.split()) == squeezed or (number is not None and number_in(said) == number):
                found = True
                yield 1.0, first, last
            elif (key and key_of(p for word in run for p in word.parts) == key) or (
                day and date_in(said) == day
            ):
                found = True
                yield _SURE, first, last
            elif number is None and run[0].parts and run[-1].parts and said not in STOP_WORDS:
                unlike.append((said, first, last))
    for said, first, last in () if found else unlike:
        matcher.set_seq1(said)
        if _abbreviates(wanted, text[first : last + 1]):
            yield _LIKELY + 0.1, first, last
        elif matcher.real_quick_ratio() > 0.4 and matcher.quick_ratio() > 0.4:
            yield min(matcher.ratio(), _SURE - 0.01), first, last


def _abbreviates(code: str, run: Sequence[Word]) -> bool:
    """`M` for male, or `NY` for New York."""
    if len(code) == 1:
        return len(run) == 1 and run[0].parts[0] in {"f": FEMALE, "m": MALE}.get(code, ())
    return (
        all(word.shape is Shape.CAPITAL for word in run) and "".join(w.text[0] for w in run).lower() == code
    )
