"""The scorer as a reward function for reinforcement learning."""

import re
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from harness.core.errors import InputError
from harness.core.example import Example, NoGold
from harness.core.result import Result
from harness.core.verdict import Verdict
from harness.datasets.source import DatasetSource
from harness.models.extract import CANNOT_ANSWER, extract_sql
from harness.scoring.execution import DECLINED, in_batches
from harness.scoring.metrics.protocol import Comparison
from harness.scoring.queries import BATCHED_BYTES, QueryRunner, is_whole
from harness.scoring.scorer import Scorer
from harness.scoring.volatile import is_volatile

Completion = str | Sequence[Mapping[str, Any]]
"""A text, or a conversation's new messages."""
Rewards = dict[tuple[str, str], float]
"""By example id and query."""

MAX_REMEMBERED = 200_000
SLOW_QUERY_S = 0.002
"""Once queries take this long on average, running them in parallel gains more than the threads cost."""

_NOT_QUERIES = {CANNOT_ANSWER: Result("abstained", code=DECLINED), "": Result("error")}
_RIGHT, _FAILED = Verdict(True, "match"), Verdict(False, "error")
_ONE_LINE_QUERY = re.compile(
    r"SELECT (?:[\w ,.*()'\"=!>%+/|-]++|<[ =>\d]|`(?!`))++(?:;|(?<![ .*]))", re.ASCII
)
"""Text that `extract_sql` would return as it is, at a tenth of the cost."""
_received: LRUCache[str, "Reward"] = LRUCache(8)


class Reward:
    """Gives each completion 1.0 if its SQL is right, and 0.0 if not. Call it as TRL's trainers do.

    `questions` and `metric` are as for `harness.score`. A wrong query that runs gets `partial_credit`, or
    its soft F1 if `soft_f1` is set and that is more. `timeout_s` replaces the scorer's limit for a query.
    """

    def __init__(
        self,
        questions: str | Path | DatasetSource,
        metric: str | Scorer | None = None,
        *,
        soft_f1: bool = False,
        partial_credit: float = 0.0,
        timeout_s: float | None = None,
    ) -> None:
        if not 0 <= partial_credit < 1:
            raise InputError(f"partial_credit is {partial_credit}. Give at least 0, and less than 1.")
        source = questions if isinstance(questions, DatasetSource) else DatasetSource(Path(questions))
        scorer = metric if isinstance(metric, Scorer) else Scorer(metric)
        scorer = replace(scorer, timeout_s=scorer.timeout_s if timeout_s is None else timeout_s)
        self.dataset = dataset = source.load()
        if not dataset.has_gold:
            raise InputError(
                "it has no gold, so no answer can earn a reward. Give a file that has.", dataset.path
            )
        if soft_f1 and scorer.metric_name(dataset) != "bird":
            raise InputError("Soft F1 is a part of BIRD's metric. Pass metric='bird' with soft_f1=True.")
        self.__name__ = "execution_reward"  # TRL logs each reward under its function's name.
        self._soft_f1, self._partial_credit = soft_f1, partial_credit
        self._examples = {example.id: example for example in dataset.examples}
        self._judge = scorer.open(dataset)
        self._batch_limits = replace(self._judge.settings.answer_limits, max_bytes=BATCHED_BYTES)
        self._remembered: dict[tuple[str, str], float] = {}
        self._gold_queries: dict[str, tuple[str, ...]] = {}
        self._built_in, self._slow = not callable(scorer.metric), False
        source = replace(source, path=dataset.path.absolute(), databases=source.databases and dataset.home)
        self._recipe = uuid.uuid4().hex, source, scorer, soft_f1, partial_credit

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the arguments. A process that receives this reward again keeps its caches."""
        return _receive, self._recipe

    def __call__(
        self, completions: Sequence[Completion], id: Sequence[object] | None = None, **columns: Any
    ) -> list[float]:
        """`id` names each completion's question. Other columns, such as `prompts`, are ignored."""
        ids = columns.get("question_id") if id is None else id
        if (
            ids is None
            or isinstance(ids, str)
            or isinstance(completions, str)
            or len(ids) != len(completions)
        ):
            raise InputError("A reward takes a list of completions, and a list `id` of the same length.")
        texts = list(map(_text, completions))
        queries = {text: _query(text) for text in set(texts)}
        keys = [(str(one), queries[text]) for one, text in zip(ids, texts, strict=True)]
        pending: dict[str, dict[str, None]] = {}
        for one, sql in keys:
            pending.setdefault(one, {})[sql] = None
        rewards = self._rewards(pending)
        return [rewards[key] for key in keys]

    def _rewards(self, pending: Mapping[str, Mapping[str, None]]) -> Rewards:
        batches: dict[str, list[Example]] = {}
        for id in pending:
            if (example := self._examples.get(id)) is None:
                raise InputError(
                    f"no question with a database has the id {id!r:.80}. Check `id`.", self.dataset.path
                )
            batches.setdefault(example.question.database, []).append(example)
        started, work = time.perf_counter(), partial(self._batch, pending)
        if self._slow and len(pending) > 1:
            rewards = in_batches(work, map(self._examples.__getitem__, pending))
        else:
            rewards = {key: reward for batch in batches.values() for key, reward in work(batch).items()}
        self._slow = time.perf_counter() - started > SLOW_QUERY_S * len(rewards)
        return rewards

    def _batch(self, pending: Mapping[str, Mapping[str, None]], batch: Sequence[Example]) -> Rewards:
        """Reward the pending queries of some examples on one database."""
        runners = self._judge.runners(batch[0].question.database)
        steady = not any(runner.changing for runner in runners)
        rewards: Rewards = {}
        fresh = []
        for example in batch:
            for sql in pending[example.id]:
                if steady and (known := self._remembered.get((example.id, sql))) is not None:
                    rewards[example.id, sql] = known
                else:
                    fresh.append((example, sql))
        is_plain = fresh and steady and len(runners) == 1 and not self._judge.needs_guard(runners[0])
        verdicts = self._plain_verdicts(fresh, runners[0]) if is_plain else {}
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.clear()
        for example, sql in fresh:
            key = example.id, sql
            verdict = verdicts.get(key) or self._judge.candidates(example, [_NOT_QUERIES.get(sql, sql)])[0]
            rewards[key] = self._value(example, verdict)
            if steady and (key in verdicts or not any(map(is_volatile, example.queries))):
                self._remembered[key] = rewards[key]
        return rewards

    def _plain_verdicts(
        self, answers: Sequence[tuple[Example, str]], runner: QueryRunner
    ) -> dict[tuple[str, str], Verdict]:
        """Judge the usual case in one round trip, without explaining mismatches. The rest is left out."""
        judge = self._judge
        plain = [
            (example, sql, gold, judge.conventions.answer_sql(sql))
            for example, sql in answers
            if sql not in _NOT_QUERIES and (gold := self._steady_gold(example))
        ]
        golds = runner.gold({sql for _, _, gold, _ in plain for sql in gold})
        texts = list({text: None for *_, text in plain if text not in golds})
        results = golds | dict(zip(texts, runner.run(texts, self._batch_limits), strict=True))
        verdicts = {}
        for example, sql, gold, text in plain:
            expected, result = golds[gold[0]], results[text]
            if len(gold) > 1 or not is_whole(expected) or result.truncated:
                continue
            if not (result.ok and result.columns):
                verdict = _FAILED
            elif self._built_in and len(result.columns) == 1 and result.rows == expected.rows:
                verdict = _RIGHT  # With more columns, Spider's evaluator can tell 1 from 1.0.
            else:
                verdict = judge.metric(
                    Comparison(example, expected, result, runner, explain=False, scores=self._soft_f1)
                )
            verdicts[example.id, sql] = verdict
        return verdicts

    def _steady_gold(self, example: Example) -> tuple[str, ...]:
        """The gold queries as they are run, or none if their result can change by itself."""
        if (gold := self._gold_queries.get(example.id)) is None:
            gold = self._judge.gold_queries(example)
            gold = self._gold_queries[example.id] = () if any(map(is_volatile, gold)) else gold
        return gold

    def _value(self, example: Example, verdict: Verdict) -> float:
        if verdict.correct:
            return 1.0
        if verdict.outcome != "mismatch" or example.gold is NoGold.UNANSWERABLE:
            return 0.0
        return max(float(self._partial_credit), (verdict.soft_f1 or 0.0) if self._soft_f1 else 0.0)


def _receive(token: str, source: DatasetSource, scorer: Scorer, soft_f1: bool, credit: float) -> Reward:
    if token not in _received:
        _received[token] = Reward(source, scorer, soft_f1=soft_f1, partial_credit=credit)
    return _received[token]


def _text(completion: Completion) -> str:
    """The text itself, or that of the last message from the assistant."""
    if isinstance(completion, str):
        return completion
    try:
        replies = [message for message in completion if message.get("role", "assistant") == "assistant"]
    except (TypeError, AttributeError):
        raise InputError(f"A completion is a text or a list of messages, not {completion!r:.80}.") from None
    content = (replies[-1].get("content") if replies else None) or ""
    if isinstance(content, str):
        return content
    return "".join(p.get("text") or "" for p in content if p.get("type") not in ("reasoning", "thinking"))


def _query(text: str) -> str:
    """The completion's SQL, or else a key of `_NOT_QUERIES`."""
    bare = text[7:-4] if text.startswith("```sql\n") and text.endswith("\n```") else text
    if _ONE_LINE_QUERY.fullmatch(bare) and CANNOT_ANSWER not in bare:
        return bare
    found = extract_sql(text)
    return CANNOT_ANSWER if found.abstained else found.sql or ""
