"""Training pairs read as the parser reads a question: words and vectors, linked to a schema's layout."""

import io
from collections.abc import Sequence

import numpy as np

from harness.core.example import Question
from harness.core.files import cache_dir, write_whole
from harness.core.hashing import digest
from harness.distilled.features.items import Layout
from harness.distilled.features.links import Passage, link
from harness.distilled.features.vectors import Vectors, word_vectors
from harness.distilled.features.words import passages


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
