"""Records that hold arrays, as bytes. Reading them runs no code, and equal records give equal bytes."""

import io
from typing import TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def pack(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_array_bytes)


def unpack(content: bytes, kind: type[T]) -> T:
    """Raises `msgspec.DecodeError` unless the bytes are such a record."""
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _, raw: np.load(io.BytesIO(raw)))


def _array_bytes(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()
