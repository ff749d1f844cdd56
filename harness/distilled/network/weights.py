"""A trained parser on disk: one safetensors file, which carries its own size and vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.distilled.decoding.grammar import Grammar
from harness.distilled.features.inputs import FEATURE_VALUES, NESTING_FEATURES, RELATIONS
from harness.intent.vocabulary import Op

Tensors = Mapping[str, NDArray[np.float32]]

_FORMAT = 3


@dataclass(frozen=True)
class Size:
    width: int = 160
    heads: int = 5
    encoder_layers: int = 5
    decoder_layers: int = 2
    dropout: float = 0.1
    name_dropout: float = 0.15
    """The share of names whose vectors are hidden in training, so that links must carry the meaning."""
    word_dropout: float = 0.06

    def __post_init__(self) -> None:
        if min(self.width, self.heads, self.encoder_layers, self.decoder_layers) < 1:
            raise InputError("size needs a width, heads and layers of at least 1.")
        if self.width % 8 or self.width % self.heads:
            raise InputError(f"size.width is {self.width}. Give a multiple of 8 and of size.heads.")
        if not all(0 <= rate <= 0.9 for rate in (self.dropout, self.name_dropout, self.word_dropout)):
            raise InputError("A dropout in size is out of range. Give a number from 0 to 0.9.")


@dataclass(frozen=True)
class Weights:
    size: Size
    grammar: Grammar
    networks: Sequence[Tensors]

    def save(self, path: Path) -> None:
        header = _Header(_FORMAT, self.size, self.grammar.ops, len(self.networks))
        halves = {
            f"{number}.{name}": np.ascontiguousarray(tensor, np.float16)
            for number, tensors in enumerate(self.networks)
            for name, tensor in tensors.items()
        }
        write_whole(path, save(halves, {"parser": msgspec.json.encode(header).decode()}))


@dataclass(frozen=True)
class _Header:
    format: int
    size: Size
    ops: tuple[Op, ...]
    networks: int = 1


def load_weights(path: Path) -> Weights:
    try:
        with safe_open(path, "np") as file:
            header = msgspec.json.decode((file.metadata() or {}).get("parser", ""), type=_Header)
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, msgspec.DecodeError) as error:
        raise InputError("it is not a parser's weights. Make them with `train parser`.", path) from error
    if header.format > _FORMAT:
        raise InputError(f"it has format {header.format}, from a later release. Upgrade sqlharness.", path)
    if header.format == 1:  # One network, without the coverage weights, which start at zero in training.
        networks = [tensors | {"coverage": np.zeros((header.size.heads, RELATIONS), np.float32)}]
    else:
        networks = [
            {name.removeprefix(f"{n}."): one for name, one in tensors.items() if name.startswith(f"{n}.")}
            for n in range(header.networks)
        ]
    if header.format < 3:  # Brackets were not counted, so a word within them is as one outside.
        for tensors, feature in product(networks, NESTING_FEATURES):
            rows = tensors["features"][FEATURE_VALUES * feature :][:FEATURE_VALUES]
            rows[4:] = np.tile(rows[:4], (3, 1))
    return Weights(header.size, Grammar(header.ops), networks)
