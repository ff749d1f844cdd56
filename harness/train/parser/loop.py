"""The parser's training loop: Muon and AdamW, an average of the weights, and checkpoints to resume from."""

import copy
import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from operator import methodcaller
from pathlib import Path
from statistics import fmean
from time import monotonic

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.distilled.features.inputs import Kind
from harness.distilled.network.layers import MASKED, Dropout
from harness.distilled.network.model import Network
from harness.train.parser.batches import Batch, TrainingExample, batches

_PART = 16
"""Examples that pass through the network at once. A step adds up several such parts, of different lengths."""
_WARM_UP = 0.02
_DECAY = 0.75
"""The last share of the run, over which the learning rate falls to nothing."""
_AVERAGED = 0.04
"""The share of the run that the average of the weights looks back over."""
_TABLE_RATE = 2.0
"""Embeddings and biases learn this much faster than matrices."""


@dataclass(frozen=True)
class Schedule:
    steps: int | None = None
    """A fixed number of steps, in place of `epochs`."""
    epochs: float = 30.0
    minutes: float | None = None
    """Ends the run sooner if the epochs would take longer, with the learning rate annealed on time."""
    batch: int = 64
    learning_rate: float = 8e-3
    weight_decay: float = 0.1
    label_smoothing: float = 0.05
    seed: int = 0
    bfloat16: bool = False
    """Faster on a CPU that has such instructions, and far slower on one that has not."""

    def __post_init__(self) -> None:
        for name in ("steps", "epochs", "minutes", "batch", "learning_rate"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"schedule.{name} is {value}. Give a number above zero.")


def loss_of(network: Network, batch: Batch, smoothing: float) -> Tensor:
    """Summed over the batch: the actions in both orders, and which positions the graph uses."""
    encoded, logits = network.encode(batch.inputs)
    scores, _ = network.decode(encoded, batch.steps)
    allowed = scores > MASKED / 2
    chosen = scores.gather(-1, batch.actions[..., None]).squeeze(-1)
    spread = (scores * allowed).sum(-1) / allowed.sum(-1)
    actions = -(torch.lerp(chosen, spread, smoothing) * batch.known).sum() / 2

    used = one_hot(batch.actions[::2], scores.shape[-1])[..., network.symbols :].amax(1).float()
    by_table = torch.zeros_like(used).scatter_reduce(1, batch.inputs.tables, used, "amax")
    real = (batch.inputs.kinds != Kind.PADDING).float()
    usage = binary_cross_entropy_with_logits(logits, used.maximum(by_table), real, reduction="sum")
    return actions + 0.5 * usage


@torch.no_grad()
def exact_share(network: Network, held_out: Sequence[Batch]) -> float:
    """The share of graphs that greedy decoding would get exactly."""
    network.eval()
    right = []
    for batch in held_out:
        best = network.decode(network.encode(batch.inputs)[0], batch.steps)[0].argmax(-1)
        right.append(((best == batch.actions) | ~batch.known).all(1)[::2])
    return torch.cat(right).float().mean().item()


class _Learner:
    """One network, with its optimizers and the average of its weights."""

    def __init__(self, network: Network, schedule: Schedule, device: torch.device) -> None:
        self.network, self._schedule, self._device = network.to(device).requires_grad_(), schedule, device
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        layers = [module for module in network.modules() if isinstance(module, torch.nn.Linear)]
        matrices = [layer.weight for layer in layers if layer.bias is None]
        others = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
        rate, decay = schedule.learning_rate, schedule.weight_decay
        self._optimizers = (
            torch.optim.Muon(matrices, rate, decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )
        self.stateful = (self.network, self.average, *self._optimizers)

    def seed(self, *numbers: int) -> None:
        """Give dropout a generator of its own, so that threads do not change what a network draws."""
        generator = torch.Generator(self._device).manual_seed(int(digest(numbers)[:15], 16))
        for module in self.network.modules():
            if isinstance(module, Dropout):
                module.generator = generator

    def learn(self, parts: Sequence[Batch], rate: float, pull: float) -> float:
        """Take one step, and pull the average this share of the way to it. Returns the loss an example."""
        self.network.train().zero_grad()
        seen, total = sum(len(part.inputs.kinds) for part in parts), 0.0
        for part in parts:
            with torch.autocast(self._device.type, torch.bfloat16, self._schedule.bfloat16):
                loss = loss_of(self.network, part, self._schedule.label_smoothing) / seen
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimizer, factor in zip(self._optimizers, (1.0, _TABLE_RATE), strict=True):
            optimizer.param_groups[0]["lr"] = rate * factor
            optimizer.step()
        for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight.detach(), pull)
        return total


class Trainer:
    """The networks learn from the same batches, each on a thread of its own."""

    def __init__(self, networks: Sequence[Network], schedule: Schedule) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._learners = [_Learner(network, schedule, self.device) for network in networks]
        self.averages, self.schedule = [learner.average for learner in self._learners], schedule
        self.step, self.progress = 0, 0.0

    @property
    def finished(self) -> bool:
        return self.progress > 1 - 1e-9

    def run(self, examples: Sequence[TrainingExample]) -> Iterator[float]:
        """Train to the end, yielding each step's loss an example."""
        schedule, learners = self.schedule, self._learners
        for number, learner in enumerate(learners):
            learner.seed(schedule.seed, self.step, number)
        stream = batches(examples, min(_PART, schedule.batch), (schedule.seed, self.step), self.device)
        total = schedule.epochs * sum(example.weight for example in examples)
        cores, clock = torch.get_num_threads(), monotonic()
        threads = max(1, cores // len(learners))
        with ThreadPoolExecutor(len(learners), initializer=_prepare, initargs=(threads,)) as pool:
            while not self.finished:
                parts = list(islice(stream, max(1, schedule.batch // _PART)))
                seen = sum(len(part.inputs.kinds) for part in parts)
                elapsed, clock = monotonic() - clock, monotonic()
                by_time = elapsed / (60 * schedule.minutes) if schedule.minutes else 0.0
                share = max(1 / schedule.steps if schedule.steps else seen / total, by_time)
                warmth = min(1.0, 0.1 + self.progress / _WARM_UP, (1 - self.progress) / _DECAY)
                self.step, self.progress = self.step + 1, self.progress + share
                pull = min(1.0, share / min(_AVERAGED, self.progress / 4))
                learn = methodcaller("learn", parts, schedule.learning_rate * warmth, pull)
                yield fmean(pool.map(learn, learners))
        torch.set_num_threads(cores)

    def _stateful(self) -> list[torch.nn.Module | torch.optim.Optimizer]:
        return [part for learner in self._learners for part in learner.stateful]

    def save(self, path: Path) -> None:
        buffer = io.BytesIO()
        torch.save((self.step, self.progress, [part.state_dict() for part in self._stateful()]), buffer)
        write_whole(path, buffer.getvalue())

    def resume(self, path: Path) -> None:
        self.step, self.progress, states = torch.load(path, self.device, weights_only=True)
        for part, state in zip(self._stateful(), states, strict=True):
            part.load_state_dict(state)


def _prepare(threads: int) -> None:
    torch.set_num_threads(threads)
    # Tiny gradients become denormal numbers, on which a CPU is many times slower.
    torch.set_flush_denormal(True)
