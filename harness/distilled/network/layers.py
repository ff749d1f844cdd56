"""Transformer layers, written for training on a CPU."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from harness.distilled.features.inputs import RELATIONS

MASKED = -1e4
KeysValues = tuple[Tensor, Tensor]


class Dropout(nn.Module):
    """Draws a byte for each element. On a CPU, torch's own dropout costs more than the layer before it."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.cut = round(rate * 128)
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.cut:
            return x
        drawn = torch.empty(x.numel() // 8, dtype=torch.int64, device=x.device)
        kept = (drawn.random_(generator=self.generator).view(torch.uint8) & 127).view(x.shape).ge_(self.cut)
        return x * kept.to(x.dtype).mul_(128 / (128 - self.cut))


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def _split(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """(batch, length, parts * width) as `parts` tensors of (batch, heads, length, width / heads)."""
    return x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4).contiguous().unbind()


def _merge(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    # torch's fused kernel is slower in bfloat16, and is exported as three times as many operations.
    return _merge((queries @ keys.mT * queries.shape[-1] ** -0.5 + mask).softmax(-1) @ values)


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up, self.down = _linear(width, 2 * width), _linear(2 * width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.down(self.up(self.norm(x)).relu_()))


class RelationLayer(nn.Module):
    """Self-attention in which the relation of two positions adds to their key and value.

    Each query meets every kind of relation once, and the pairs then look their score up, so no
    tensor holds a vector for each pair.
    """

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.project, self.out = _linear(width, 3 * width), _linear(width, width)
        self.relation_keys = nn.Parameter(0.5 * torch.randn(width // heads, RELATIONS))
        self.relation_values = nn.Parameter(0.5 * torch.randn(RELATIONS, width // heads))
        self.relation_bias = nn.Parameter(torch.randn(heads, 1, RELATIONS))
        self.dropout = Dropout(dropout)
        self.feed_forward = FeedForward(width, dropout)

    def forward(self, x: Tensor, relations: Tensor) -> Tensor:
        queries, keys, values = _split(self.project(self.norm(x)), 3, self.heads)
        queries = queries * queries.shape[-1] ** -0.5
        index = relations[:, None].expand(-1, self.heads, -1, -1)
        bias = nn.functional.pad(2 * self.relation_bias[..., 1:], (1, 0), value=MASKED)
        by_relation = queries @ self.relation_keys + bias
        weights = (queries @ keys.mT + by_relation.gather(-1, index)).softmax(-1)
        shares = torch.zeros_like(by_relation).scatter_add_(-1, index, weights)
        mixed = weights @ values + shares @ self.relation_values
        return self.feed_forward(x + self.dropout(self.out(_merge(mixed))))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.own_norm, self.cross_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.own, self.own_out = _linear(width, 3 * width), _linear(width, width)
        self.cross, self.cross_out = _linear(width, width), _linear(width, width)
        self.dropout = Dropout(dropout)
        self.feed_forward = FeedForward(width, dropout)

    def forward(
        self, x: Tensor, memory: KeysValues, steering: Tensor, past: Sequence[Tensor]
    ) -> tuple[Tensor, KeysValues]:
        """Decode some steps, after those whose keys and values are in `past`."""
        queries, keys, values = _split(self.own(self.own_norm(x)), 3, self.heads)
        if past:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        order = torch.arange(keys.shape[2], device=x.device)
        future = MASKED * (order > order[keys.shape[2] - x.shape[1] :, None]).float()
        x = x + self.dropout(self.own_out(_attend(queries, keys, values, future)))
        # A beam's hypotheses share one memory, and read it as one sequence of queries.
        asking = self.cross(self.cross_norm(x)).view(memory[0].shape[0], -1, self.heads, queries.shape[-1])
        read = _attend(asking.transpose(1, 2), *memory, steering).view(x.shape)
        return self.feed_forward(x + self.dropout(self.cross_out(read))), (keys, values)


class Memory(nn.Module):
    """The keys and values of the encoder's output, which every decoder layer shares."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = _linear(width, 2 * width)

    def forward(self, x: Tensor) -> KeysValues:
        keys, values = _split(self.project(x), 2, self.heads)
        return keys, values
