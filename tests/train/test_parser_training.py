import json
from pathlib import Path

import numpy as np
import pytest

from harness.core.errors import InputError
from harness.core.files import ASSETS
from harness.distilled.network.weights import Size, load_weights
from harness.runs.session import Session
from harness.train.parser.examples import Mix
from harness.train.parser.job import TrainParser
from harness.train.parser.loop import Schedule

TINY = Size(width=32, heads=2, encoder_layers=1, decoder_layers=1)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_seed_and_a_number_of_steps_give_the_same_weights(tmp_path, bfloat16):
    job = TrainParser((ASSETS / "demo",), size=TINY, schedule=Schedule(steps=3, batch=4, bfloat16=bfloat16))
    first, second = (job(Session(tmp_path / name, lambda *_: None, None)) for name in "ab")
    assert first["steps"] == 3
    assert Path(first["weights"]).read_bytes() == Path(second["weights"]).read_bytes()


def test_an_interrupted_run_resumes_and_learns(tmp_path):
    job = TrainParser(
        (ASSETS / "demo",), size=TINY, schedule=Schedule(epochs=9, batch=16), checkpoint_minutes=0
    )
    logged = []

    def log(metrics, step):
        logged.append((step, metrics["loss"]))
        if step == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job(Session(tmp_path, log, None))
    figures = job(Session(tmp_path, log, None))
    steps, losses = zip(*logged, strict=True)
    assert steps == tuple(range(1, figures["steps"] + 1))
    assert sum(losses[-5:]) < 0.6 * sum(losses[:5])
    assert load_weights(Path(figures["weights"])).size == TINY

    assert job(Session(tmp_path, log, None)) == figures
    assert len(logged) == len(steps)


def test_the_command_goes_on_from_the_shipped_weights(cli, tmp_path):
    options = [
        "start=pkg://parser.safetensors",
        "schedule.epochs=0.2",
        "schedule.batch=4",
        "tracking.enabled=false",
    ]
    result = cli(
        "train", "parser", f"data=['{ASSETS / 'demo'}']", *options, f"output_dir={tmp_path}", "--json"
    )
    assert result.exit_code == 0, result.output
    tuned, shipped = (
        load_weights(Path(path)).networks[-1]["read.weight"]
        for path in (json.loads(result.stdout)["weights"], ASSETS / "parser.safetensors")
    )
    assert 0 < np.linalg.norm(tuned - shipped) < 0.2 * np.linalg.norm(shipped)


def test_a_query_log_has_no_questions_to_learn_from(tmp_path):
    (tmp_path / "seed.sql").write_text("CREATE TABLE pet (name TEXT);")
    (tmp_path / "log.sql").write_text("SELECT name FROM pet;")
    with pytest.raises(InputError, match="has a question"):
        TrainParser((tmp_path / "log.sql",), size=TINY)(Session(tmp_path, print, None))


@pytest.mark.parametrize(
    "build",
    [
        lambda: Size(width=100),
        lambda: Size(dropout=1),
        lambda: Schedule(epochs=0),
        lambda: Mix(variations=-1),
        lambda: TrainParser((), networks=0),
    ],
)
def test_an_impossible_option_is_refused(build):
    with pytest.raises(InputError):
        build()
