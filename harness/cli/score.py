"""`sqlharness score`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.options import as_file, output_dir_option
from harness.cli.output import json_option, note, print_json, print_table

if TYPE_CHECKING:
    from harness.scoring.scorecard import Scorecard, Share


@click.command()
@click.argument("questions", type=click.Path(path_type=Path))
@click.argument("predictions", nargs=-1, required=True, type=click.Path())
@click.option(
    "--metric",
    type=click.Choice(["bird", "spider", "suite"], case_sensitive=False),
    help="Default: the one that the question file's fields suggest.",
)
@click.option(
    "--databases",
    metavar="DIR",
    shell_complete=as_file,
    help="A folder of databases; for a suite, one file or URL.",
)
@click.option("--skip-missing", is_flag=True, help="Leave out examples whose database is absent.")
@click.option(
    "--engine", type=click.Choice(["sqlite", "duckdb"]), default="sqlite", help="What a seed.sql is built in."
)
@click.option("--timeout", default=30.0, metavar="SECONDS", show_default=True, help="For each prediction.")
@click.option("--replace-value", is_flag=True, help="Turn `value` into 1, as Spider's own command does.")
@click.option("--audit", is_flag=True, help="Audit the gold, and add a score without what it flags.")
@click.option("--explain", is_flag=True, help="List each wrong answer with its reason.")
@click.option(
    "--official",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also run this checkout of the official evaluator, and exit 1 if it disagrees.",
)
@output_dir_option
@json_option
def command(questions: Path, predictions: tuple[str, ...], **options: Any) -> None:
    """Score files of predictions, or stored runs, against the gold of QUESTIONS.

    \b
    Example:
      sqlharness score data/spider/dev.json first.txt second.txt --metric spider
    """
    from harness.datasets.source import DatasetSource
    from harness.scoring.scorer import Scorer
    from harness.store.rescore import score

    source = DatasetSource(questions, options["databases"], options["engine"], options["skip_missing"])
    scorer = Scorer(options["metric"], options["timeout"], replace_value=options["replace_value"])
    settings = {name: options[name] for name in ("audit", "official", "output_dir")}
    cards = score(source, *predictions, metric=scorer, **settings)
    if options["as_json"]:
        print_json(cards)
    else:
        _print_scores(cards)
        _print_details(cards, options["explain"])
    _note_caveats(cards)
    if any(card.official and card.official.disagreements for card in cards):
        raise SystemExit(1)


def _print_scores(cards: Sequence["Scorecard"]) -> None:
    rows = [_figures(card) for card in cards]
    header = list(dict.fromkeys(name for row in rows for name in row))
    print_table(header, ([row.get(name, "") for name in header] for row in rows))


def _figures(card: "Scorecard") -> dict[str, object]:
    figures: dict[str, object] = {
        "predictions": card.predictions,
        "metric": card.scorer.metric,
        "n": card.n,
        "correct": card.correct,
        "accuracy": f"{card.accuracy:.1%}",
        "soft F1": None if card.soft_f1 is None else f"{card.soft_f1:.1%}",
        "unflagged": card.unflagged and _share(card.unflagged),
        "official": card.official and card.official.correct,
        "empty matches": card.outcomes.get("empty_match"),
        "duplicate-only matches": card.duplicate_only_matches or None,
    }
    figures |= {name: _share(share) for name, share in (card.by_difficulty | card.by_trap).items()}
    return {name: value for name, value in figures.items() if value is not None}


def _share(share: "Share") -> str:
    return f"{share.correct}/{share.n}"


def _print_details(cards: Sequence["Scorecard"], explain: bool) -> None:
    flags = [(id, f.code, f.message) for id, found in (cards[0].flags or {}).items() for f in found]
    misses = [(c.predictions, id, v.outcome, v.reason) for c in cards for id, v in c.misses.items()]
    disagreements = [
        (card.predictions, one.id, one.ours, one.official)
        for card in cards
        for one in (card.official.disagreements if card.official else ())
    ]
    for header, rows in (
        (("id", "flag", "message"), flags),
        (("predictions", "id", "outcome", "reason"), misses if explain else []),
        (("predictions", "id", "ours", "official"), disagreements),
    ):
        if rows:
            click.echo()
            print_table(header, rows)


def _note_caveats(cards: Sequence["Scorecard"]) -> None:
    if cards[0].skipped:
        note(f"Left out for want of a database: {cards[0].skipped}.")
    if broken := max(sum(card.outcomes.get(o, 0) for o in ("gold_error", "gold_timeout")) for card in cards):
        note(f"Counted as wrong because the gold fails or times out: {broken}. See why with --audit.")
    if cards[0].official:
        count = sum(len(card.official.disagreements) for card in cards if card.official)
        note(f"Disagreements with {cards[0].official.evaluator}: {count}.")
