"""Sentence embeddings from one shared model, which is loaded only when a vector is not on disk."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from harness.core.errors import InputError, ModelUnavailable
from harness.core.files import cache_dir
from harness.core.hashing import digest

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
Vectors = NDArray[np.float32]

_STORE = "vectors-1.sqlite"
_SAVED_AT_ONCE = 512

model_lock = threading.RLock()
"""Hold it while using the shared model: its tokenizer cannot serve two threads at once."""


def load_model(name: str = MINILM) -> "SentenceTransformer":
    """The process's one copy of a model, by hub name or folder. A downloaded one needs no network."""
    with model_lock:
        return _load(name)


@cache
def _load(name: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    with suppress(OSError, ValueError):
        return SentenceTransformer(name, device="cpu", local_files_only=True).eval()
    return SentenceTransformer(_download(name), device="cpu", local_files_only=True).eval()


def _download(name: str) -> str:
    """In one request when there is no network, where sentence-transformers would retry for a minute."""
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(name, allow_patterns=["*.json", "vocab.txt", "model.safetensors"])
    except Exception as error:  # The hub's errors and its HTTP library's share no base class.
        raise ModelUnavailable(
            f"The embedding model {name} is not on this machine and could not be downloaded. "
            f"With a network, run: hf download {name}"
        ) from error


def embed(texts: Sequence[str]) -> Vectors:
    """One unit vector a text."""
    with model_lock:
        return load_model().encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


def embed_cached(texts: Sequence[str], unpadded: bool = False) -> Vectors:
    """As `embed`, at half precision, keeping each text's vector on disk under its hash.

    `unpadded` is for lists of names, whose characters say little about their tokens. It saves a third of
    the time there, and may round a vector's last bit the other way.
    """
    keys = {text: digest([MINILM, text]) for text in texts}
    with _store() as store:
        found = {
            text: row[0]
            for text, key in keys.items()
            for row in store.execute("SELECT vector FROM vectors WHERE key = ?", (key,))
        }
        missing = sorted(keys.keys() - found.keys(), key=lambda text: (len(text), text))
        for batch in _batches(missing, unpadded):
            found.update(zip(batch, map(np.ndarray.tobytes, embed(batch).astype("<f2")), strict=True))
            with store:
                store.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[t], found[t]) for t in batch])
    return np.array([np.frombuffer(found[text], "<f2") for text in texts], np.float32)


def _batches(texts: list[str], unpadded: bool) -> Iterator[list[str]]:
    by_tokens = defaultdict(list)
    for text in texts:
        by_tokens[_token_count(text) if unpadded else None].append(text)
    for group in by_tokens.values():
        yield from (group[start : start + _SAVED_AT_ONCE] for start in range(0, len(group), _SAVED_AT_ONCE))


def _token_count(text: str) -> int:
    with model_lock:
        return len(load_model().tokenizer.encode(text, truncation=True))


@contextmanager
def _store() -> Iterator[sqlite3.Connection]:
    path = cache_dir("embeddings") / _STORE
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            yield store
    except sqlite3.Error as error:
        raise InputError(f"{error}. This file is only a cache: delete it and try again.", path) from error
