"""Training pairs read as the parser reads a question: words and vectors, linked to a schema's layout."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from harness.core.example import Question
from harness.core.files import cache_dir, write_whole
from harness.core.hashing import digest
from harness.database.authority import DatabaseAuthority
from harness.datasets.training import Pair
from harness.distilled.features.items import VALUES_PER_COLUMN, Cells, Layout
from harness.distilled.features.links import Passage, link
from harness.distilled.features.vectors import Vectors, word_vectors
from harness.distilled.features.words import passages


def layout_of(pair: Pair, compared: Iterable[tuple[str, str]]) -> Layout:
    """Where a database is only a script, the texts that its queries compare with columns count as cells.

    `compared` holds pairs of `table.column` and text.
    """
    texts, cells = {} if pair.database else _by_column(compared), {}
    with DatabaseAuthority(pair.location) as authority:
        for table in pair.schema.tables:
            stored = authority.values(table.name, VALUES_PER_COLUMN, personal=True)
            values: dict[str, list[object]] = {name: list(found) for name, found in stored.items()}
            for column in table.columns:
                own = values.setdefault(column.name, [])
                own += [text for text in texts.get(f"{table.name}.{column.name}", ()) if text not in own]
            cells[table.name] = Cells(values)
    return Layout(pair.schema, cells)


def _by_column(compared: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for column, text in sorted(set(compared)):
        texts[column].append(text)
    return texts


def read_passages(questions: Sequence[Question], layout: Layout) -> list[tuple[Passage, Passage]]:
    """The question and the evidence of each of one database's pairs."""
    texts = [words for question in questions for words in passages(question)]
    vectors = _stored_vectors([[word.reading for word in words] for words in texts]) if texts else []
    linked = [link(words, found, layout) for words, found in zip(texts, vectors, strict=True)]
    return list(zip(linked[::2], linked[1::2], strict=True))


def _stored_vectors(texts: list[list[str]]) -> list[Vectors]:
    """Kept on disk, so that a resumed run starts quickly."""
    path = cache_dir("parser-vectors-1") / f"{digest(texts)}.npy"
    if not path.exists():
        buffer = io.BytesIO()
        np.save(buffer, np.concatenate(word_vectors(texts)))
        write_whole(path, buffer.getvalue())
    return np.split(np.load(path), np.cumsum([len(text) for text in texts])[:-1])
