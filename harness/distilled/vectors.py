"""Frozen word vectors: a word's own embedding beside what a few layers of MiniLM make of it in context."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import layer_norm

from harness.search.embedding import load_model, model_lock

Vectors = NDArray[np.float16]
"""Shaped (words, 2, HALF): alone, then in context."""

HALF = 384
_LAYERS = 4
_MAX_PIECES = 384
_BATCH = 64
_NAMES_KEPT = 20_000

_names: dict[tuple[str, ...], Vectors] = {}


def name_vectors(names: Sequence[tuple[str, ...]]) -> list[Vectors]:
    """As `word_vectors`, remembered: linking shows each question another part of one large schema."""
    with model_lock:
        if len(_names) > _NAMES_KEPT:
            _names.clear()
        new = [name for name in dict.fromkeys(names) if name not in _names]
        _names.update(zip(new, word_vectors(new), strict=True))
        return [_names[name] for name in names]


def word_vectors(texts: Sequence[Sequence[str]]) -> list[Vectors]:
    """For each text, given as words, a vector a word: the mean of its word pieces."""
    vectors = [np.zeros((len(text), 2, HALF), np.float16) for text in texts]
    filled = [index for index, text in enumerate(texts) if text]
    if not filled:
        return vectors
    model = load_model()
    with model_lock:
        pieces = model.tokenizer(
            [[word.encode(errors="replace").decode() for word in texts[index]] for index in filled],
            is_split_into_words=True,
            truncation=True,
            max_length=_MAX_PIECES,
        ).encodings
    # Texts of one length share a batch, which then needs no padding and no mask.
    by_length = defaultdict(list)
    for index, encoding in zip(filled, pieces, strict=True):
        by_length[len(encoding)].append((index, encoding))
    for group in by_length.values():
        for start in range(0, len(group), _BATCH):
            batch = group[start : start + _BATCH]
            states = _states(model[0].auto_model, torch.tensor([encoding.ids for _, encoding in batch]))
            for (index, encoding), state in zip(batch, states, strict=True):
                vectors[index] = _pool(state, encoding.word_ids, len(texts[index]))
    return vectors


@torch.inference_mode()
def _states(bert: torch.nn.Module, ids: torch.Tensor) -> torch.Tensor:
    embeddings, layers = bert.get_submodule("embeddings"), bert.get_submodule("encoder.layer")
    hidden = embeddings(ids)
    for layer in list(layers.children())[:_LAYERS]:
        hidden = layer(hidden)
    return torch.stack([embeddings.get_submodule("word_embeddings")(ids), hidden], dim=2)


def _pool(state: torch.Tensor, owners: Sequence[int | None], count: int) -> Vectors:
    special = count
    index = torch.tensor([special if owner is None else owner for owner in owners])
    sums = torch.zeros(count + 1, 2, HALF).index_add_(0, index, state)[:count]
    return layer_norm(sums, (HALF,), eps=1e-8).to(torch.float16).numpy()
