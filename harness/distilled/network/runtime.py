"""A trained network as functions of numpy arrays: by ONNX Runtime for the shipped size, else by torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.core.hashing import digest
from harness.distilled.network.script import Encoded, Inputs, Steps
from harness.distilled.network.weights import Size, Tensors, Weights
from harness.search.onnx import GRAPHS, OnnxGraph

Function = Callable[..., Sequence[NDArray[np.float32]]]


@dataclass(frozen=True)
class Runtime:
    size: Size
    encoder: Function
    decoder: Function

    def encode(self, inputs: Inputs[NDArray]) -> tuple[Encoded[NDArray], NDArray[np.float32]]:
        """Encode one input. Also returns, for each position, the logit that the graph uses it."""
        *encoded, usage = self.encoder(*inputs)
        return Encoded(*encoded), usage[0]

    def decode(
        self, encoded: Encoded[NDArray], steps: Steps[NDArray], past: Sequence[NDArray] = ()
    ) -> tuple[NDArray[np.float32], Sequence[NDArray]]:
        """Log-probabilities of the actions at these steps, and the key-value cache for the next ones."""
        if not past:
            size = self.size
            empty = np.zeros((len(steps.floor), size.heads, 0, size.width // size.heads), np.float32)
            past = [empty] * 2 * size.decoder_layers
        scores, *cache = self.decoder(*encoded, *steps, *past)
        return scores, cache


def graph_paths(tensors: Tensors) -> tuple[Path, Path]:
    """Where the encoder and the decoder are, if networks of this shape have been exported."""
    shape = digest({name: tensor.shape for name, tensor in tensors.items()})[:8]
    return GRAPHS / f"parser-{shape}-encoder.onnx", GRAPHS / f"parser-{shape}-decoder.onnx"


def runtimes(weights: Weights) -> list[Runtime]:
    paths = graph_paths(weights.networks[0])
    if all(path.exists() for path in paths):
        return [
            Runtime(weights.size, *(OnnxGraph(path, tensors.__getitem__) for path in paths))
            for tensors in weights.networks
        ]
    from harness.distilled.network.model import Decoder, Encoder, networks_of

    return [Runtime(weights.size, Encoder(one).run, Decoder(one).run) for one in networks_of(weights)]
