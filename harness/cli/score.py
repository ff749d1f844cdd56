"""`sqlharness score`"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.database import policy_options
from harness.cli.options import config_dir_option, output_dir_option
from harness.cli.output import json_option, note, print_json, print_table
from harness.cli.questions import question_options, source_of
from harness.core.errors import InputError
from harness.core.verdict import ALLOWANCES, Opinion
from harness.database.settings import Policy

if TYPE_CHECKING:
    from harness.datasets.source import DatasetSource
    from harness.scoring.scorecard import Scorecard, Share

GROUPS = ("scorer", "policy", "dataset", "model", "spending")
"""The parts of a run's config that scoring reads."""
_OVERRIDE = re.compile(r"[+~]*(?P<group>\w+)(?P<key>[\w.]*)=")


@click.command()
@click.argument("questions", type=click.Path(path_type=Path))
@click.argument("predictions", nargs=-1, required=True, type=click.Path())
@click.option(
    "--metric",
    metavar="NAME",
    help="business, suite, bird, spider, spider2, efficiency, or your own. Default: the dataset's.",
)
@question_options
@click.option("--timeout", type=float, metavar="SECONDS", help="For each prediction. Default: 30.")
@click.option("--replace-value", is_flag=True, help="Turn `value` into 1, as Spider's own command does.")
@click.option("--audit", is_flag=True, help="Audit the gold, and add a score without what it flags.")
@click.option("--explain", is_flag=True, help="List each wrong answer's reason, and each allowance used.")
@click.option("--second-opinion", metavar="MODEL", help="Have this model review the mismatches.")
@click.option(
    "--official",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also run this checkout of the official evaluator, and exit 1 if it disagrees.",
)
@config_dir_option
@output_dir_option
@json_option
@policy_options
def command(questions: Path, predictions: tuple[str, ...], policy: Policy, **options: Any) -> None:
    """Score files of predictions, or stored runs, against the gold of QUESTIONS.

    The scorer, policy and dataset also take the overrides that `run` takes.

    \b
    Examples:
      sqlharness score data/spider/dev.json first.txt second.txt --metric spider
      sqlharness score golden answers.jsonl --explain scorer.options.extra_columns=0
    """
    from harness.scoring.scorer import Scorer, built_in_metrics
    from harness.store.rescore import score

    overrides = [word for word in predictions if _OVERRIDE.match(word) and not Path(word).exists()]
    if not (files := [word for word in predictions if word not in overrides]):
        raise click.UsageError("Give a file of predictions, or a run.")
    source, metric = source_of(questions, options), options["metric"]
    if metric and metric.lower() not in built_in_metrics():
        overrides, metric = [f"scorer={metric}", *overrides], None
    if model := options["second_opinion"]:
        overrides = [f"model={model}", "scorer.second_opinion.model=model", *overrides]
    scorer, spending = Scorer(), None
    if overrides:
        source, scorer, policy, spending = _overridden(source, policy, overrides, options["config_dir"])
    flags = {"metric": metric and metric.lower(), "timeout_s": options["timeout"]}
    flags["replace_value"] = options["replace_value"] or None
    scorer = replace(scorer, **{name: value for name, value in flags.items() if value is not None})
    settings = {name: options[name] for name in ("audit", "official", "output_dir")}
    cards = score(source, *files, metric=scorer, policy=policy, spending=spending, **settings)
    if options["as_json"]:
        print_json(cards)
    else:
        _print_scores(cards)
        _print_details(cards, options["explain"])
    _note_caveats(cards)
    if any(card.official and card.official.disagreements for card in cards):
        raise SystemExit(1)


def _overridden(
    source: "DatasetSource", policy: Policy, overrides: list[str], folder: Path | None
) -> tuple[Any, ...]:
    """The source, scorer, policy and spending that `run` would have with these overrides."""
    from harness.config.build import build
    from harness.config.compose import Composer
    from harness.models.protocol import destination
    from harness.models.spending import Spending
    from harness.scoring.scorer import Scorer

    keys = [found.groups() for word in overrides if (found := _OVERRIDE.match(word))]
    for group, key in keys:
        if group not in GROUPS or (group == "dataset" and key in ("", ".path")):
            raise InputError(f"score does not take {group}{key}. It takes options of: {', '.join(GROUPS)}.")
    composer = Composer(config_dir=folder)
    plain = composer.compose(composer.expand(overrides)[0])
    if plain["scorer"].get("second_opinion"):
        from harness.runs.config import with_models

        plain = with_models({key: plain[key] for key in GROUPS})
    scorer, dataset = build(plain["scorer"], Scorer, "scorer"), build(plain["dataset"], key="dataset")
    if scorer.second_opinion and (host := destination(scorer.second_opinion.model)):
        note(f"Sending each mismatch's question and queries to {host}.")
    changed = {key.split(".")[1] for group, key in keys if group == "dataset"}
    lists = vars(build(plain["policy"], Policy, "policy")).items()
    return (
        replace(source, **{name: getattr(dataset, name) for name in changed}),
        scorer,
        replace(policy, **{name: getattr(policy, name) + listed for name, listed in lists if listed}),
        build(plain["spending"], Spending, "spending"),
    )


def _print_scores(cards: Sequence["Scorecard"]) -> None:
    rows = [_figures(card) for card in cards]
    header = list(dict.fromkeys(name for row in rows for name in row))
    print_table(header, ([row.get(name, "") for name in header] for row in rows))


def _figures(card: "Scorecard") -> dict[str, object]:
    shares = {"accuracy": card.accuracy, "95% interval": card.interval, "soft F1": card.soft_f1} | card.scores
    figures: dict[str, object] = {
        "predictions": card.predictions,
        "metric": card.metric,
        "n": card.n,
        "correct": card.correct,
        **{name: f"{share:.1%}" if isinstance(share, float) else share for name, share in shares.items()},
        "unflagged": card.unflagged and _share(card.unflagged),
        "official": card.official and card.official.correct,
        "exact match": card.official and card.official.exact_match,
        "empty matches": card.outcomes.get("empty_match"),
        "duplicate-only matches": card.duplicate_only_matches or None,
        "by allowance": len(card.allowances) or None,
    }
    for kind, slices in (("difficulty", card.by_difficulty), ("trap", card.by_trap)):
        figures |= {
            f"{kind} {name}" if name in figures else name: _share(one) for name, one in slices.items()
        }
    return {name: value for name, value in figures.items() if value is not None}


def _share(share: "Share") -> str:
    return f"{share.correct}/{share.n}"


def _print_details(cards: Sequence["Scorecard"], explain: bool) -> None:
    flags = [(id, f.code, f.message) for id, found in (cards[0].flags or {}).items() for f in found]
    misses = [(c.predictions, id, v.outcome, v.reason) for c in cards for id, v in c.misses.items()]
    allowances = [
        (card.predictions, id, "; ".join(ALLOWANCES.get(name, name) for name in names))
        for card in cards
        for id, names in card.allowances.items()
    ]
    opinions = [
        (card.predictions, id, {True: "accept", False: "reject", None: "none"}[one.acceptable], one.reason)
        for card in cards
        for id, one in _opinions(card).items()
        if one.acceptable or explain
    ]
    disagreements = [
        (card.predictions, one.id, one.ours, one.official)
        for card in cards
        for one in (card.official.disagreements if card.official else ())
    ]
    for header, rows in (
        (("id", "flag", "message"), flags),
        (("predictions", "id", "outcome", "reason"), misses if explain else []),
        (("predictions", "id", "right by this allowance"), allowances if explain else []),
        (("predictions", "id", "second opinion", "reason"), opinions),
        (("predictions", "id", "ours", "official"), disagreements),
    ):
        if rows:
            click.echo()
            print_table(header, rows)


def _opinions(card: "Scorecard") -> dict[str, Opinion]:
    return {id: verdict.opinion for id, verdict in card.misses.items() if verdict.opinion}


def _note_caveats(cards: Sequence["Scorecard"]) -> None:
    from harness.scoring.opinion import opinion_line

    if cards[0].skipped:
        note(f"Left out because their database is absent: {cards[0].skipped}.")
    if unknown := cards[0].outcomes.get("no_gold"):
        note(f"Not scored because their gold is unknown: {unknown}.")
    if broken := max(sum(card.outcomes.get(o, 0) for o in ("gold_error", "gold_timeout")) for card in cards):
        note(f"Counted as wrong because the gold fails or times out: {broken}. See why with --audit.")
    if opinions := [opinion for card in cards for opinion in _opinions(card).values()]:
        note(opinion_line(sum(bool(opinion.acceptable) for opinion in opinions), len(opinions)))
    if cards[0].official:
        count = sum(len(card.official.disagreements) for card in cards if card.official)
        note(f"Disagreements with {cards[0].official.evaluator}: {count}.")
