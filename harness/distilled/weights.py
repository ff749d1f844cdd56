"""A trained parser on disk: one safetensors file, which carries its own size and vocabulary."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.distilled.grammar import Grammar
from harness.distilled.network import Network, Size
from harness.intent.vocabulary import Op

_FORMAT = 1


@dataclass(frozen=True)
class _Header:
    format: int
    size: Size
    ops: tuple[Op, ...]


def save_weights(path: Path, network: Network, grammar: Grammar) -> None:
    header = msgspec.json.encode(_Header(_FORMAT, network.size, grammar.ops)).decode()
    halves = {name: tensor.cpu().half().contiguous() for name, tensor in network.state_dict().items()}
    write_whole(path, save(halves, {"parser": header}))


def load_weights(path: Path) -> tuple[Network, Grammar]:
    try:
        with safe_open(path, "pt") as file:
            header = msgspec.json.decode((file.metadata() or {}).get("parser", ""), type=_Header)
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        if header.format != _FORMAT:
            raise InputError(f"it has format {header.format}, not {_FORMAT}. Train it again.", path)
        grammar = Grammar(header.ops)
        network = Network(header.size, len(grammar.symbols), grammar.places)
        network.load_state_dict(tensors)
    except (OSError, SafetensorError, msgspec.DecodeError, RuntimeError) as error:
        raise InputError("it is not a parser's weights. Make them with `train parser`.", path) from error
    return network.eval().requires_grad_(False), grammar
