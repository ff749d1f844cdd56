"""The product outside its checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
HEAVY = """
import sys
from harness.cli.main import main
main(sys.argv[1:], standalone_mode=False)
sys.exit(", ".join({"torch", "mlflow"} & sys.modules.keys()) or 0)
"""


def python(*words, **options):
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_holds_everything_and_runs(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shipped = ["harness", "conf", "pyproject.toml", "README.md", "LICENSE"]
    shutil.copytree(
        ROOT,
        source,
        ignore=lambda at, names: set(names) - set(shipped) if Path(at) == ROOT else ["__pycache__"],
    )
    files = {
        path.relative_to(source).as_posix() for name in shipped[:2] for path in (source / name).rglob("*.*")
    }
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.replace("conf/", "harness/conf/", name.startswith("conf/")) for name in files} <= set(
            wheel.namelist()
        )
        wheel.extractall(site)
    words = ["run", "arm=distilled", "dataset.limit=6", "tracking.enabled=false", "--json"]
    summary = json.loads(python("-m", "harness", *words, cwd=site))
    assert summary["n"] == 6 and summary["commit"] is None


def test_score_query_and_compare_import_neither_torch_nor_mlflow(cli, tmp_path):
    done = cli("run", "arm=oracle", "tracking.enabled=false", f"output_dir={tmp_path}", "--json")
    run = Path(json.loads(done.stdout)["folder"])
    (tmp_path / "empty.sqlite").touch()
    for words in (
        ["score", ROOT / "harness/assets/demo/cases.jsonl", run / "predictions.bird.json"],
        ["query", "SELECT 1", "--db", tmp_path / "empty.sqlite"],
        ["compare", run],
    ):
        assert python("-c", HEAVY, *words)


def test_shell_completion():
    request = {"_SQLHARNESS_COMPLETE": "bash_complete", "COMP_WORDS": "sqlharness re", "COMP_CWORD": "1"}
    assert python("-m", "harness", env=os.environ | request) == "plain,reproduce\n"
