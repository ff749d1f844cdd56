"""A run's totals, derived from its traces in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from statistics import fmean

from harness.core.trace import Trace
from harness.core.votes import leader


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What is known of a run before its first example."""

    arm: str
    label: str
    """The arm with the overrides that tell it from its neighbours, such as `full retriever=dense`."""
    config_hash: str
    name: str = ""
    """What the run was published as."""
    dataset: str = ""
    metric: str = ""
    model: str | None = None
    repeats: int = 1
    skipped: int = 0
    """Examples left out because their database is absent."""
    oracle: bool = False
    """Whether a stage read the gold SQL."""
    replayed: bool = False
    """Whether the answers came from a predictions file."""
    commit: str | None = None
    started: str = ""


@dataclass(frozen=True)
class Slice:
    n: int
    correct: int
    accuracy: float
    attempts: float


@dataclass(frozen=True, kw_only=True)
class Summary(Heading):
    n: int
    """Traces: examples times repeats."""
    correct: int
    accuracy: float | None
    """Over the traces that have gold, and None if none has."""
    unscored: int = 0
    """Traces whose gold is unknown."""
    unflagged: Slice | None
    """The second score, without the examples that the gold audit flags."""
    soft_f1: float | None
    scores: dict[str, float] = field(default_factory=dict)
    """The means of the metric's further scores, such as R-VES."""
    pass_at_k: tuple[float, ...] = ()
    """From k = 1: how often one of an ensemble's first k samples, or one of its other voters, is right."""
    accuracy_at_k: tuple[float, ...] = ()
    """From k = 1: how often the result with the most votes among those candidates is right."""
    by_difficulty: dict[str, Slice]
    by_trap: dict[str, Slice]
    by_tag: dict[str, Slice]
    model_calls: int
    cached_calls: int
    batched_calls: int = 0
    tokens: int | None
    """None when calls were made and none of them reported its tokens."""
    input_tokens: int | None
    output_tokens: int | None
    tokens_reported_by: tuple[str, ...]
    cost_usd: float | None
    cost_per_correct_usd: float | None
    latency_ms: float
    """The median."""
    latency_p95_ms: float
    stage_ms: dict[str, float]
    """The mean for an example."""
    attempts: float
    rejection_rate: float
    """The share of examples in which the guard refused a draft."""
    execution_failure_rate: float
    """The share in which the engine failed or timed out on a draft."""
    abstention_rate: float
    escalation_rate: float | None
    graph_valid_raw: float | None
    graph_valid_repaired: float | None
    duplicate_only_matches: int
    """Right under BIRD's set comparison, but wrong when duplicate rows count."""
    ruinous: int
    opinions: int = 0
    """Mismatches on which a model gave a second opinion, which changes no score."""
    opinions_accepting: int = 0
    outcomes: dict[str, int]
    failures: dict[str, int]
    """Wrong answers by the stage at fault."""
    failure_kinds: dict[str, int] = field(default_factory=dict)
    """Wrong answers by the kind of error."""
    format: int = 2

    @property
    def timed(self) -> bool:
        """Whether the latency includes the model's time, which replayed and batched replies do not record."""
        return not (self.replayed or self.batched_calls)


class Tally:
    """Running totals, which keep a few numbers of each trace and none of its text."""

    def __init__(self) -> None:
        self.n = self.correct = 0
        self.cost_usd: float | None = 0.0
        self._series: defaultdict[str, list[float]] = defaultdict(list)
        self._slices: defaultdict[tuple[str, str], list[tuple[bool, int]]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._reporters: set[str] = set()
        self._stage_ms: defaultdict[str, float] = defaultdict(float)
        self._outcomes: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        self._scores: defaultdict[str, float] = defaultdict(float)
        self._by_samples: Counter[tuple[tuple[bool, bool], ...]] = Counter()

    @property
    def scored(self) -> int:
        return self.n - self._outcomes["no_gold"]

    def add(self, trace: Trace) -> None:
        self.n += 1
        self.correct += trace.correct
        self._outcomes[trace.verdict.outcome] += 1
        if trace.failure_stage:
            self._failures[trace.failure_stage] += 1
        if trace.failure_kind:
            self._kinds[trace.failure_kind] += 1
        for name, score in trace.verdict.scores.items():
            self._scores[name] += score
        if trace.verdict.scored:
            self._by_samples[curve := _by_samples(trace)] += 1
            self._counts["right without samples"] += trace.correct and not curve
        for name, value in _measures(trace).items():
            if value is not None:
                self._series[name].append(value)
        for key in _slices(trace):
            self._slices[key].append((trace.correct, trace.attempts))
        for stage, ms in trace.stage_ms.items():
            self._stage_ms[stage] += ms
        for reply in (call.reply for call in trace.calls):
            self._counts.update(calls=1, cached=int(reply.cached), batched=int(reply.service_tier == "batch"))
            if reply.usage:
                self._counts.update(input=reply.usage.input_tokens, output=reply.usage.output_tokens)
                self._reporters.add(reply.usage.reported_by)
            if self.cost_usd is not None:
                self.cost_usd = None if reply.cost_usd is None else self.cost_usd + reply.cost_usd

    def summary(self, heading: Heading) -> Summary:
        series, counts, cost = self._series, self._counts, self.cost_usd
        means = {name: fmean(values) for name, values in series.items() if values}
        latencies = sorted(series["latency"])
        tokens_known = self._reporters or not counts["calls"]
        return Summary(
            **{name: value for name, value in asdict(heading).items() if name in Heading.__annotations__},
            n=self.n,
            correct=self.correct,
            accuracy=self.correct / self.scored if self.scored else None,
            unscored=self.n - self.scored,
            unflagged=self._sliced("audit").get("unflagged"),
            soft_f1=sum(series["soft_f1"]) / self.scored if series["soft_f1"] and self.scored else None,
            scores={name: total / self.scored for name, total in self._scores.items()},
            pass_at_k=self._at_k(0),
            accuracy_at_k=self._at_k(1),
            by_difficulty=self._sliced("difficulty"),
            by_trap=self._sliced("trap"),
            by_tag=self._sliced("tag"),
            model_calls=counts["calls"],
            cached_calls=counts["cached"],
            batched_calls=counts["batched"],
            tokens=counts["input"] + counts["output"] if tokens_known else None,
            input_tokens=counts["input"] if tokens_known else None,
            output_tokens=counts["output"] if tokens_known else None,
            tokens_reported_by=tuple(sorted(self._reporters)),
            cost_usd=cost,
            cost_per_correct_usd=cost / self.correct if cost is not None and self.correct else None,
            latency_ms=(latencies[(self.n - 1) // 2] + latencies[self.n // 2]) / 2,
            latency_p95_ms=latencies[self.n * 95 // 100],
            stage_ms={stage: ms / self.n for stage, ms in self._stage_ms.items()},
            attempts=means["attempts"],
            rejection_rate=means["rejected"],
            execution_failure_rate=means["failed"],
            abstention_rate=means["abstained"],
            escalation_rate=means.get("escalated"),
            graph_valid_raw=means.get("valid_raw"),
            graph_valid_repaired=means.get("valid_repaired"),
            duplicate_only_matches=int(sum(series["duplicate_only"])),
            ruinous=int(sum(series["ruinous"])),
            opinions=len(series["accepted"]),
            opinions_accepting=int(sum(series["accepted"])),
            outcomes=dict(self._outcomes.most_common()),
            failures=dict(self._failures.most_common()),
            failure_kinds=dict(self._kinds.most_common()),
        )

    def _at_k(self, which: int) -> tuple[float, ...]:
        """Average pass@k (0) or the vote's accuracy (1). After an early stop, the last value holds."""
        curves = {curve: count for curve, count in self._by_samples.items() if curve}
        settled = self._counts["right without samples"]  # As by a cascade's first solver.
        return tuple(
            sum((count * curve[:k][-1][which] for curve, count in curves.items()), settled) / self.scored
            for k in range(1, max(map(len, curves), default=0) + 1)
        )

    def _sliced(self, by: str) -> dict[str, Slice]:
        slices = {}
        for (kind, name), rows in sorted(self._slices.items()):
            if kind == by:
                correct, attempts = map(sum, zip(*rows, strict=True))
                slices[name] = Slice(len(rows), correct, correct / len(rows), attempts / len(rows))
        return slices


def _by_samples(trace: Trace) -> tuple[tuple[bool, bool], ...]:
    """Say for each number of samples whether any candidate is right, and whether the leading one is."""
    candidates = trace.candidates
    curve = []
    for last in sorted({one.sample for one in candidates if one.sample is not None}):
        so_far = [one for one in candidates if (one.sample or 0) <= last]
        curve.append((any(one.correct for one in so_far), bool(so_far[leader(so_far)].correct)))
    return tuple(curve)


def _measures(trace: Trace) -> dict[str, float | None]:
    stopped_by = {draft.check for draft in trace.drafts if draft.status != "ok"}
    return {
        "latency": trace.latency_ms,
        "attempts": trace.attempts,
        "rejected": "guard" in stopped_by,
        "failed": "execute" in stopped_by,
        "abstained": trace.status == "abstained",
        "escalated": trace.escalated,
        "valid_raw": trace.intent.valid_raw if trace.intent else None,
        "valid_repaired": trace.intent.valid_repaired if trace.intent else None,
        "soft_f1": trace.verdict.soft_f1,
        "duplicate_only": trace.correct and trace.verdict.multiset_correct is False,
        "accepted": bool(trace.verdict.opinion.acceptable) if trace.verdict.opinion else None,
        "ruinous": trace.verdict.ruinous is not None,
    }


def _slices(trace: Trace) -> Iterator[tuple[str, str]]:
    if not trace.verdict.scored:
        return
    if not trace.gold_flags:
        yield "audit", "unflagged"
    if trace.difficulty:
        yield "difficulty", trace.difficulty
    if trace.trap:
        yield "trap", trace.trap
    for tag in set(trace.tags):
        yield "tag", tag
