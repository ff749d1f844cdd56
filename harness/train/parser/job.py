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
from harness.distilled.decoding.grammar import Grammar
from harness.distilled.network.model import Network, networks_of, weights_of
from harness.distilled.network.weights import Size, load_weights
from harness.intent.vocabulary import OPS
from harness.runs.session import Session
from harness.train.parser.batches import TrainingExample, fixed_batches
from harness.train.parser.definitions import Conditions
from harness.train.parser.examples import Mix, corpora
from harness.train.parser.loop import Schedule, Trainer, exact_share
from harness.train.parser.paraphrases import paraphrased

_MAX_NETWORKS = 8

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainParser:
    data: tuple[Path, ...]
    """Benchmark training files, suites or teacher samples."""
    databases: str | None = None
    paraphrases: Path | None = None
    """A Spider-Syn training file, whose rewordings of the questions in `data` are learnt too."""
    start: Path | None = None
    """Weights to go on from, whose size and number of networks then hold."""
    size: Size = Size()  # noqa: RUF009
    networks: int = 2
    """The first decodes, and all of them score what it finds."""
    schedule: Schedule = Schedule()  # noqa: RUF009
    mix: Mix = Mix()  # noqa: RUF009
    checkpoint_minutes: float = 5.0

    def __post_init__(self) -> None:
        if not 1 <= self.networks <= _MAX_NETWORKS:
            raise InputError(f"networks is {self.networks}. Give a number from 1 to {_MAX_NETWORKS}.")

    def __call__(self, session: Session) -> Mapping[str, object]:
        pairs = [pair for pair in training_pairs(self.data, self.databases) if pair.example.question.text]
        pairs += paraphrased(pairs, self.paraphrases) if self.paraphrases else []
        folder = session.output_dir / "parser" / self._identity(pairs)
        checkpoint, weights = folder / "checkpoint.pt", folder / "parser.safetensors"
        networks, grammar = self._networks(weights if weights.exists() else self.start)
        training, held_out, unusable = self._examples(pairs, grammar)
        trainer = Trainer(networks, self.schedule)
        if checkpoint.exists():
            trainer.resume(checkpoint)
            _log.info("Resuming at %.0f%%.", 100 * trainer.progress)
        measured = {name: fixed_batches(examples, 16, trainer.device) for name, examples in held_out.items()}

        def exact() -> dict[str, float]:
            return {name: exact_share(trainer.averages[0], batches) for name, batches in measured.items()}

        losses, saved = [], monotonic()
        for loss in trainer.run(training):
            losses.append(loss)
            if trainer.finished or monotonic() - saved > 60 * self.checkpoint_minutes:
                weights_of(trainer.averages, grammar).save(weights)
                trainer.save(checkpoint)
                metrics = {"progress": min(trainer.progress, 1.0), "loss": fmean(losses), **exact()}
                session.log(metrics, trainer.step)
                _log.info("Step %d: %s", trainer.step, ", ".join(f"{k} {v:.3f}" for k, v in metrics.items()))
                losses, saved = [], monotonic()
        return {
            "weights": str(weights),
            "parameters": sum(one.numel() for network in networks for one in network.parameters()),
            "pairs": len(pairs),
            "unusable_pairs": unusable,
            "steps": trainer.step,
            **exact(),
        }

    def _networks(self, weights: Path | None) -> tuple[list[Network], Grammar]:
        if weights:
            loaded = load_weights(weights)
            return networks_of(loaded), loaded.grammar
        torch.manual_seed(self.schedule.seed)
        grammar = Grammar(tuple(OPS.values()))
        return [
            Network(self.size, len(grammar.symbols), grammar.places) for _ in range(self.networks)
        ], grammar

    def _examples(
        self, pairs: Sequence[Pair], grammar: Grammar
    ) -> tuple[list[TrainingExample], dict[str, list[TrainingExample]], int]:
        """Those to learn, those to measure on by the metric's name, and the count of pairs that give none."""
        training: list[TrainingExample] = []
        held_out: dict[str, list[TrainingExample]] = {}
        _log.info("Lifting, varying and reading %d pairs.", len(pairs))
        every, unusable = corpora(pairs, self.mix), len(pairs)
        trained_on = [corpus for corpus in every if not is_validation(corpus.database)]
        conditions = Conditions((sample, corpus.layout) for corpus in trained_on for sample in corpus.samples)
        for corpus in every:
            real = list(filter(None, corpus.examples(corpus.samples, grammar)))
            unusable -= len(real)
            if corpus in trained_on:
                varied = corpus.examples(
                    corpus.variations(conditions, self.schedule.seed), grammar, real=False
                )
                training += [example for examples in (*real, *varied) for example in examples]
            elif real:
                name = "validation_exact" + "_with_evidence" * corpus.with_evidence
                held_out.setdefault(name, []).extend(examples[0] for examples in real)
        if not training:
            raise InputError(
                "No pair outside the validation databases has a question and liftable SQL. Add some."
            )
        return training, held_out, unusable

    def _identity(self, pairs: Sequence[Pair]) -> str:
        """The same command on the same pairs finds its own checkpoint, and no other."""
        content = [(pair.example, pair.weight) for pair in pairs]
        start = self.start and file_digest(self.start)
        return digest([content, start, self.size, self.networks, self.schedule, self.mix])[:12]
