"""Suggests what to try next, from the pattern of a run's misses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harness.core.trace import Trace
from harness.reports.cases import distinct_labels
from harness.reports.tables import printable_line, some
from harness.scoring.attribution.kinds import NOT_THE_MODELS, kind_of_error
from harness.store.run import Run

HIGH_ACCURACY = 0.7
BROKEN_SHARE = 0.1
EVEN_WITHIN = 0.3
"""Misses are spread evenly unless a group's share of them passes its share of the examples by more."""

_FAN_OUT = re.compile(r"fan[\W_]?out", re.IGNORECASE)
_REMEDIES = {
    "dialect": (
        "name the engine in the prompt, with its functions (hints=FILE)",
        "name the engine in the assistant's prompt, with its functions",
    ),
    "fan-out": (
        "add schema hints (hints=FILE) or join examples (retriever=examples retriever.path=FILE)",
        "tell the assistant each table's grain, or give it join examples",
    ),
    "rule": ("state the rule that they break (hints=FILE)", "tell the assistant the rule that they break"),
    "even": ("try another model (model.name=NAME)", "try another model behind the assistant"),
    "broken": ("fix output parsing, or drop the model", "check system.reply.sql, and the assistant's schema"),
}
"""For one of our arms, and for an external system, which none of our prompts or models reaches."""
_BROKEN = ("invalid SQL", "unknown name", "unknown function", "no query", "too costly")


class _Answer(NamedTuple):
    correct: bool
    group: str
    fan_out: bool
    dialect: bool
    broken: bool
    external: bool


class _Advice(NamedTuple):
    found: int
    total: int
    text: str
    """What follows "3 of 5" in its sentence."""

    def __str__(self) -> str:
        return f"{self.found} of {self.total} {self.text}"


def advise_runs(runs: Sequence[Run]) -> list[str]:
    """The advice for a sweep's runs on suites with traps. Runs that need the same advice share a sentence."""
    runs = [run for run in runs if run.summary.by_trap]
    given: dict[str, dict[str, _Advice]] = {}
    for run, label in zip(runs, distinct_labels(runs), strict=True):
        for advice in advise(run.traces(prompts=False)):
            given.setdefault(advice.text, {})[label] = advice
    lines = []
    for text, by_run in given.items():
        total = _Advice(sum(a.found for a in by_run.values()), sum(a.total for a in by_run.values()), text)
        lines.append(printable_line(f"{some(list(by_run), 6)}: {total}"))
    return lines


def advise(traces: Iterable[Trace]) -> Iterator[_Advice]:
    answers = [_answer(trace) for trace in traces if _is_down_to_the_model(trace)]
    if not (misses := [answer for answer in answers if not answer.correct]):
        return
    remedy = {name: texts[answers[0].external] for name, texts in _REMEDIES.items()}
    broken, fan_outs = sum(miss.broken for miss in misses), sum(miss.fan_out for miss in misses)
    often_broken = broken > BROKEN_SHARE * len(answers)
    if all(miss.dialect for miss in misses):
        yield _Advice(len(misses), len(misses), f"misses are dialect errors: {remedy['dialect']}.")
    elif 1 - len(misses) / len(answers) >= HIGH_ACCURACY and 2 * fan_outs > len(misses):
        yield _Advice(fan_outs, len(misses), f"misses are in join fan-out: {remedy['fan-out']}.")
    elif len(misses) > 1 and len(asked := Counter(answer.group for answer in answers)) > 1:
        missed = Counter(miss.group for miss in misses)
        excess = {group: count / len(misses) - asked[group] / len(answers) for group, count in missed.items()}
        worst = max(excess, key=excess.__getitem__)
        if 2 * missed[worst] > len(misses) and excess[worst] > EVEN_WITHIN:
            text = f"misses are in {printable_line(worst)}: {remedy['rule']}."
            yield _Advice(missed[worst], len(misses), text)
        elif not (often_broken and 2 * broken > len(misses)):  # A query that never ran shows no knowledge.
            text = f"answers are wrong, and they are spread evenly: {remedy['even']}."
            yield _Advice(len(misses), len(answers), text)
    if often_broken:
        yield _Advice(broken, len(answers), f"answers end in parse or execution errors: {remedy['broken']}.")


def _is_down_to_the_model(trace: Trace) -> bool:
    """A model took part, and no draft of a wrong answer was stopped by our linker, policy or limits."""
    if not trace.calls or not trace.verdict.scored or trace.verdict.outcome.startswith("gold_"):
        return False
    stopped = (
        kind_of_error(d.status, d.code, d.reason)
        for d in trace.drafts
        if d.status == "refused" and d.check != "review"
    )
    return trace.correct or NOT_THE_MODELS.isdisjoint([trace.failure_kind, *stopped])


def _answer(trace: Trace) -> _Answer:
    topic = f"{trace.trap or ' '.join(trace.tags)} {trace.failure_kind}".lower()
    return _Answer(
        correct=trace.correct,
        group=trace.trap or trace.database,
        fan_out=bool(_FAN_OUT.search(topic)),
        dialect="dialect" in topic or trace.failure_kind == "unknown function",
        broken=trace.failure_kind in _BROKEN,
        external=trace.calls[0].stage == "system",
    )
