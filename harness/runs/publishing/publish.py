"""Freezes a run: its config, prompts, replies and verdicts, with examples by id only."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from harness.config.build import PACKAGED
from harness.config.untrusted import DATA_KEYS, is_address
from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.hashing import file_digest
from harness.core.trace import Attempt, Candidate, Intent, Span, Trace
from harness.core.votes import numbered
from harness.runs.publishing.files import path_keys, remember_paths
from harness.runs.publishing.index import write_index
from harness.store.masks import masked
from harness.store.run import Run, finished_summaries, list_runs
from harness.store.summary import Summary

NAME = re.compile(r"(?!c[0-9a-f]*$)[A-Za-z][\w.+-]{0,79}", re.ASCII)
"""A name is one word, and cannot be taken for a hash."""
SYSTEM = "system"
"""The stage that asks an external system. It stands for the system's own name, which is its address."""


def publish(run: Run, to: Path, name: str | None = None, overwrite: bool = False) -> Run:
    summary = run.summary
    published = Run(to / summary.config_hash)
    if published.finished and (overwrite or _answers(published) != _answers(run)):
        if not overwrite:
            problem = "this arm is published with other replies or verdicts"
            raise InputError(f"{problem}. Add --replace, or use --to.", published.folder)
        name = name or published.summary.name or None
    elif published.finished:
        if name:
            published.finish(replace(published.summary, name=_name(summary, to, name)))
            write_index(to)
        return Run(published.folder)
    name = _name(summary, to, name)
    traces = [_stripped(trace, _is_ours(trace, summary)) for trace in run.traces(prompts=False)]
    if (summary.commit or "").endswith("+"):
        logging.getLogger(__name__).warning("This run's code had uncommitted changes, so no commit holds it.")
    config = _portable(run)
    for key, expected in run.fingerprint.prompts.items():
        carried = run.prompt(key)
        if not carried.is_file() or file_digest(carried) != expected:
            raise InputError("this is not the prompt that the run used. Run the arm again.", carried)
        write_whole(published.prompt(key), carried.read_bytes())
    published.start(config, replace(run.fingerprint, endpoints={}), run.schemas)
    published.write_traces(traces)
    model = summary.model and " + ".join(map(_model_name, summary.model.split(" + ")))
    model = SYSTEM if any(call.stage == SYSTEM for trace in traces for call in trace.calls) else model
    published.finish(replace(summary, name=name, label=_without_places(summary.label), model=model))
    remember_paths(run)
    write_index(to)
    return Run(published.folder)


def _name(summary: Summary, to: Path, given: str | None) -> str:
    """Check the name that was given, or make one from the dataset and the label."""
    others = (
        one for one in finished_summaries(list_runs(to)).values() if one.config_hash != summary.config_hash
    )
    taken = {other.name for other in others}
    if given is None:
        words = re.findall(r"\w+", f"{summary.dataset} {_without_places(summary.label)}", re.ASCII)
        name = "-".join(words)[:70]
        return f"{name}-{summary.config_hash[:6]}" if name in taken else name
    if not NAME.fullmatch(given):
        raise InputError(
            f"{given!r} cannot name a run. Start with a letter, and use letters, digits, - and _."
        )
    if given in taken:
        raise InputError(f"another run is published as {given!r}. Choose another name.", to)
    return given


def _without_places(label: str) -> str:
    """Drop from a label the folders of its files, and the addresses of its models and systems."""
    label = re.sub(r" (?:\S*base_url|system\.(?:url|command|function))=.*?(?= [\w.]+=|$)", "", label)
    label = re.sub(r" dataset\.databases=['\"]?\w+=\S*(?: \w+=\S*)*", "", label)
    return re.sub(r"(path=|hints=|databases=)[^=]*/", r"\1", label)


def _model_name(name: str) -> str:
    """Name a model that was loaded from a folder by that folder alone."""
    return Path(name).name if Path(name).is_absolute() else name


def _answers(run: Run) -> list[tuple[object, ...]]:
    return [
        (trace.id, trace.correct, [call.reply.id for call in trace.calls])
        for trace in run.traces(prompts=False)
    ]


def _portable(run: Run) -> dict[str, Any]:
    """Keep only what the config hash covers, and of each path only the file's name."""
    fingerprint = run.fingerprint
    paths = path_keys(run)
    kept = {*fingerprint.settings, *paths, *DATA_KEYS}

    def prune(node: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        pruned = {}
        for name, value in node.items():
            key = prefix + name
            if isinstance(value, Mapping):
                if inner := prune(value, f"{key}."):
                    pruned[name] = inner
            elif key in kept and not (key in DATA_KEYS and is_address(value)):
                pruned[name] = _file_name(value) if key in paths else value
        return pruned

    return prune(run.config, "")


def _file_name(path: Any) -> Any:
    if isinstance(path, list):
        return list(map(_file_name, path))
    return Path(path).absolute().name if isinstance(path, str) and not path.startswith(PACKAGED) else path


def _is_ours(trace: Trace, summary: Summary) -> bool:
    """Whether a trace's SQL may be published: it is neither gold nor a replayed prediction."""
    replayed = summary.replayed and any(not call.reply.id for call in trace.calls)
    return not summary.oracle and not replayed


def _stripped(trace: Trace, keeps_sql: bool) -> Trace:
    """Drop the example's text, the prompts, the rows and whatever may quote them, and others' SQL."""
    votes: dict[str, str] = {}

    def drafts(attempts: tuple[Attempt, ...]) -> tuple[Attempt, ...]:
        return tuple(replace(one, sql=one.sql if keeps_sql else None, reason=None) for one in attempts)

    def outline(work: Any) -> dict[str, Any]:
        sql = work.sql if keeps_sql else None
        return {
            "intent": _figures(work.intent),
            "retrieved": (),
            "drafts": drafts(work.drafts),
            "sql": sql,
            "reason": None,
        }

    def candidate(one: Candidate) -> Candidate:
        return msgspec.structs.replace(one, **outline(one), vote=numbered(one.vote, votes))

    def span(one: Span, parent: str = "") -> Span:
        return msgspec.structs.replace(
            one,
            name=SYSTEM if parent == SYSTEM else _model_name(one.name),
            input=None,
            output=None,
            messages=(),
            reply=one.reply and masked(one.reply, trace),
            candidate=one.candidate and candidate(one.candidate),
            children=[span(child, one.name) for child in one.children],
        )

    # An engine's error can quote the query or a cell; the reason for a mismatch never does.
    reason = trace.verdict.reason if trace.verdict.outcome == "mismatch" else None
    return replace(
        trace,
        **outline(trace),
        question="",
        evidence="",
        gold=(),
        result_digest=None if trace.verdict.scored else trace.result_digest,
        verdict=replace(trace.verdict.published(), reason=reason),
        failure_evidence=None,
        spans=tuple(map(span, trace.spans)),
    )


def _figures(intent: Intent | None) -> Intent | None:
    return intent and replace(intent, graph=None, plan=None, problem=None, reading=None, unexplained=())
