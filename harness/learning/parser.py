"""`train parser`: fit the distilled parser's network to lifted graphs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import monotonic

import torch

from harness.core.errors import InputError
from harness.core.hashing import digest, file_digest
from harness.datasets.training import Pair, is_validation, training_pairs
from harness.distilled.grammar import Grammar
from harness.distilled.network import Network, Size
from harness.distilled.weights import load_weights, save_weights
from harness.intent.vocabulary import OPS
from harness.learning.parser_batches import Lesson, fixed_batches
from harness.learning.parser_lessons import Mix, by_database, lessons_of
from harness.learning.parser_loop import Schedule, Trainer, exact_share
from harness.runs.session import Session

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainParser:
    data: tuple[Path, ...]
    """Benchmark training files, suites or teacher samples."""
    databases: str | None = None
    start: Path | None = None
    """Weights to go on from, whose size then holds."""
    size: Size = Size()  # noqa: RUF009
    schedule: Schedule = Schedule()  # noqa: RUF009
    mix: Mix = Mix()  # noqa: RUF009
    checkpoint_minutes: float = 5.0

    def __call__(self, session: Session) -> Mapping[str, object]:
        pairs = [pair for pair in training_pairs(self.data, self.databases) if pair.example.question.text]
        folder = session.output_dir / "parser" / self._identity(pairs)
        checkpoint, weights = folder / "checkpoint.pt", folder / "parser.safetensors"
        network, grammar = self._network(weights if weights.exists() else self.start)
        training, held_out, unusable = self._lessons(pairs, grammar)
        trainer = Trainer(network, self.schedule)
        if checkpoint.exists():
            trainer.resume(checkpoint)
            _log.info("Resuming at %.0f%%.", 100 * trainer.progress)
        measured = {name: fixed_batches(lessons, 16, trainer.device) for name, lessons in held_out.items()}

        def exact() -> dict[str, float]:
            return {name: exact_share(trainer.average, batches) for name, batches in measured.items()}

        # Tiny gradients become denormal numbers, on which a CPU is many times slower.
        torch.set_flush_denormal(True)
        losses, saved = [], monotonic()
        for loss in trainer.run(training):
            losses.append(loss)
            if trainer.progress >= 1 or monotonic() - saved > 60 * self.checkpoint_minutes:
                save_weights(weights, trainer.average, grammar)
                trainer.save(checkpoint)
                metrics = {"progress": min(trainer.progress, 1.0), "loss": fmean(losses), **exact()}
                session.log(metrics, trainer.step)
                _log.info("Step %d: %s", trainer.step, ", ".join(f"{k} {v:.3f}" for k, v in metrics.items()))
                losses, saved = [], monotonic()
        torch.set_flush_denormal(False)
        return {
            "weights": str(weights),
            "parameters": sum(parameter.numel() for parameter in network.parameters()),
            "pairs": len(pairs),
            "unusable_pairs": unusable,
            "steps": trainer.step,
            **exact(),
        }

    def _network(self, weights: Path | None) -> tuple[Network, Grammar]:
        if weights:
            network, grammar = load_weights(weights)
            return network.requires_grad_(), grammar
        torch.manual_seed(self.schedule.seed)
        grammar = Grammar(tuple(OPS.values()))
        return Network(self.size, len(grammar.symbols), grammar.places), grammar

    def _lessons(
        self, pairs: Sequence[Pair], grammar: Grammar
    ) -> tuple[list[Lesson], dict[str, list[Lesson]], int]:
        """Those to learn, those to measure on by the metric's name, and the count of pairs that give none."""
        training: list[Lesson] = []
        held_out: dict[str, list[Lesson]] = {}
        unusable = 0
        _log.info("Lifting and reading %d pairs.", len(pairs))
        for group in by_database(pairs):
            for lessons in lessons_of(group, grammar, self.mix):
                if not lessons:
                    unusable += 1
                elif is_validation(group[0].example.question.database):
                    name = "validation_exact" + "_with_evidence" * lessons[0].with_evidence
                    held_out.setdefault(name, []).append(lessons[0])
                else:
                    training += lessons
        if not training:
            raise InputError(
                "No pair outside the validation databases has a question and liftable SQL. Add some."
            )
        return training, held_out, unusable

    def _identity(self, pairs: Sequence[Pair]) -> str:
        """The same command on the same pairs finds its own checkpoint, and no other."""
        examples = [(pair.example, pair.weight) for pair in pairs]
        start = self.start and file_digest(self.start)
        return digest([examples, start, self.size, self.schedule, self.mix])[:12]
