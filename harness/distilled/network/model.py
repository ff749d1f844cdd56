"""The network: a relation-aware encoder, and a decoder that picks a symbol or points at a position."""

from collections.abc import Sequence

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness.core.errors import InputError
from harness.distilled.decoding.grammar import Grammar
from harness.distilled.features.inputs import FEATURE_VALUES, FEATURES, RELATIONS, Kind
from harness.distilled.network.layers import MASKED, DecoderLayer, Dropout, Memory, RelationLayer
from harness.distilled.network.script import Encoded, Inputs, Steps
from harness.distilled.network.weights import Size, Weights
from harness.search.minilm import WIDTH


def _embedding(count: int, width: int, scale: float) -> nn.Parameter:
    return nn.Parameter(scale * torch.randn(count, width))


class Network(nn.Module):
    def __init__(self, size: Size, symbols: int, places: int) -> None:
        super().__init__()
        self.size, self.symbols = size, symbols
        width, layer = size.width, (size.width, size.heads, size.dropout)
        self.read = nn.Linear(2 * WIDTH, width, bias=False)
        self.features = _embedding(2 * FEATURES * FEATURE_VALUES, width, 0.2)
        self.encoder = nn.ModuleList(RelationLayer(*layer) for _ in range(size.encoder_layers))
        self.encoder_norm = nn.LayerNorm(width)
        self.usage = nn.Linear(width, 1)

        self.memory = Memory(width, size.heads)
        self.pointer = nn.Linear(width, 2 * width, bias=False)
        self.places = _embedding(places, width, 0.3)
        self.symbol_inputs = _embedding(symbols, width, 0.5)
        self.symbol_keys = _embedding(symbols, width, 0.3)
        self.decoder = nn.ModuleList(DecoderLayer(*layer) for _ in range(size.decoder_layers))
        self.decoder_norm = nn.LayerNorm(width)
        self.history = nn.Linear(width, RELATIONS + 3)
        self.coverage = nn.Parameter(torch.zeros(size.heads, RELATIONS))
        self.dropout = Dropout(size.dropout)

    def encode(self, inputs: Inputs[Tensor]) -> tuple[Encoded[Tensor], Tensor]:
        """Encode a batch. Also returns, for each position, the logit that the graph uses it."""
        inputs = inputs._replace(kinds=inputs.kinds.long(), relations=inputs.relations.long())
        x = self.read(self.dropout(inputs.vectors.flatten(2).float()))
        if self.training:
            rates = torch.where(inputs.kinds == Kind.WORD, self.size.word_dropout, self.size.name_dropout)
            x = x * torch.bernoulli(1 - rates, generator=self.dropout.generator)[..., None]
        x = x + _summed(self.features, inputs.features)
        for layer in self.encoder:
            x = layer(x, inputs.relations)
        x = self.encoder_norm(x)
        actions, keys = self.pointer(x).chunk(2, -1)
        same_table = inputs.tables[:, :, None] == inputs.tables[:, None]
        memory_keys, memory_values = self.memory(x)
        encoded = Encoded(
            inputs.kinds,
            inputs.relations,
            memory_keys,
            memory_values,
            actions=torch.cat([self.symbol_inputs.expand(x.shape[0], -1, -1), actions], 1),
            keys=torch.cat([self.symbol_keys.expand(x.shape[0], -1, -1), keys], 1) * self.size.width**-0.5,
            neighbours=torch.cat([same_table, inputs.joined], -1).float(),
            coverage=nn.functional.embedding(inputs.relations, 3 * self.coverage.T).mT.flatten(2),
        )
        return encoded, self.usage(x).squeeze(-1).float()

    def decode(
        self, encoded: Encoded[Tensor], steps: Steps[Tensor], past: Sequence[Tensor] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """Log-probabilities of the actions at these steps, and each layer's keys and values so far.

        Each input may have several sequences, in consecutive rows.
        """
        (batch, positions), shape = encoded.kinds.shape, steps.previous.shape
        rows = torch.arange(batch, device=steps.used.device)[:, None]
        offsets = steps.previous.view(batch, -1) + rows * encoded.actions.shape[1]
        x = nn.functional.embedding(offsets, encoded.actions.flatten(0, 1)).view(*shape, -1)
        x = self.dropout(x) + _summed(self.places, steps.places)
        # Attention is steered by what is already used, so that no condition is left out or written twice.
        used = steps.used.view(batch, -1, positions)
        by_head = (used @ encoded.coverage).unflatten(-1, (self.size.heads, positions))
        steering = by_head.transpose(1, 2) + MASKED * (encoded.kinds == Kind.PADDING)[:, None, None].float()
        cache: list[Tensor] = []
        for number, layer in enumerate(self.decoder):
            memory = encoded.memory_keys, encoded.memory_values
            x, own = layer(x, memory, steering, past[2 * number : 2 * number + 2])
            cache += own
        x = self.decoder_norm(x).view(batch, -1, self.size.width)

        history = self.history(x)
        pointed = steps.pointed.view(batch, -1)
        relations = nn.functional.embedding(
            pointed.clamp(min=0) + rows * positions, encoded.relations.flatten(0, 1)
        )
        touched = torch.cat([used, used @ encoded.neighbours], -1).clamp(max=1).unflatten(-1, (3, positions))
        bonus = history.gather(-1, relations * (pointed >= 0)[..., None])
        bonus = bonus + (history[..., None, RELATIONS:] @ touched).squeeze(-2)
        logits = x @ encoded.keys.mT + nn.functional.pad(bonus, (self.symbols, 0))
        scores = torch.where(self._allowed(encoded.kinds, steps), logits.float(), MASKED).log_softmax(-1)
        return scores.view(*shape, -1), cache

    def _allowed(self, kinds: Tensor, steps: Steps[Tensor]) -> Tensor:
        allowed = steps.allowed.view(kinds.shape[0], -1, steps.allowed.shape[-1])
        by_kind = allowed.gather(-1, self.symbols + kinds[:, None].expand(-1, allowed.shape[1], -1))
        late = torch.arange(kinds.shape[1], device=kinds.device) >= steps.floor.view(kinds.shape[0], -1, 1)
        return torch.cat([allowed[..., : self.symbols], by_kind & late], -1)


def _summed(table: Tensor, ids: Tensor) -> Tensor:
    if torch.compiler.is_exporting():  # ONNX has no embedding bag, and would run a loop.
        return nn.functional.embedding(ids, table).sum(-2)
    return nn.functional.embedding_bag(ids.flatten(0, 1), table, mode="sum").view(*ids.shape[:2], -1)


class _Half(nn.Module):
    """The encoder or the decoder with flat arguments, as it is exported and as `Runtime` calls it."""

    def __init__(self, model: Network) -> None:
        super().__init__()
        self.model = model

    @torch.inference_mode()
    def run(self, *arrays: NDArray) -> list[NDArray]:
        return [tensor.numpy() for tensor in self(*map(torch.from_numpy, arrays))]


class Encoder(_Half):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        encoded, usage = self.model.encode(Inputs(*inputs))
        return *encoded, usage


class Decoder(_Half):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        steps, past = len(Encoded._fields), len(Encoded._fields) + len(Steps._fields)
        scores, cache = self.model.decode(Encoded(*inputs[:steps]), Steps(*inputs[steps:past]), inputs[past:])
        return scores, *cache


def networks_of(weights: Weights) -> list[Network]:
    networks = []
    for tensors in weights.networks:
        network = Network(weights.size, len(weights.grammar.symbols), weights.grammar.places)
        try:
            network.load_state_dict({name: torch.from_numpy(one) for name, one in tensors.items()})
        except RuntimeError as error:
            raise InputError("The parser's weights do not fit their header. Run `train parser`.") from error
        networks.append(network.eval().requires_grad_(False))
    return networks


def weights_of(networks: Sequence[Network], grammar: Grammar) -> Weights:
    tensors = [
        {name: one.cpu().numpy() for name, one in network.state_dict().items()} for network in networks
    ]
    return Weights(networks[0].size, grammar, tensors)
