"""Rules that the descriptions of tables and columns state, and that the parser cannot follow."""

import re
from collections.abc import Iterator, Sequence

from harness.core.graph import Graph
from harness.core.schema import Schema, Table
from harness.distilled.checking.lexicon import NEUTRAL, lemma
from harness.search.text import words

_RULE = re.compile(
    r"\b(?:exclude|ignore|(?:filter|leave)(?: \w+)? out|be (?:excluded|ignored|filtered|left out))\b"
    r"|(?:^|[:;,] )(?:always|never|do not|don't|filter|only (?:use|count))\b(?! (?:be )?(?:null|empty)\b)",
    re.IGNORECASE,
)


def unfollowed_rule(graph: Graph, schema: Schema, applied: Sequence[str]) -> str | None:
    """Quote a rule on a table of the graph, unless the graph or a team's fragment has each column in it."""
    used = {name for node in graph.nodes for name in node.candidates[:1]}
    for table in schema.tables:
        own = {one.name for one in table.columns if f"{table.name}.{one.name}" in used}
        if not own and table.name not in used:
            continue
        own.update(re.findall(r"\w+", " ".join(note for note in applied if f"{table.name}:" in note)))
        for rule, columns in _rules(table):
            if not (columns and columns <= own):
                return f"A note on {table.name} may apply, and only a model can follow it: {rule}"
    return None


def _rules(table: Table) -> Iterator[tuple[str, set[str]]]:
    """Each sentence that gives an instruction, with the columns that it is about."""
    idle = NEUTRAL | _lemmas(table.name)
    names = {one.name: _lemmas(one.name) - idle for one in table.columns}
    for text, about in [(table.description, ()), *((one.description, (one.name,)) for one in table.columns)]:
        for sentence in filter(_RULE.search, re.split(r"(?<=\.)\s+", text)):
            said = _lemmas(sentence)
            yield sentence, {*about, *(name for name, parts in names.items() if parts and parts <= said)}


def _lemmas(text: str) -> set[str]:
    return set(map(lemma, words(text)))
