"""The product outside its checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.fixture
def source(tmp_path):
    shipped = {"harness", "conf", "pyproject.toml", "README.md", "LICENSE", ".gitignore"}
    return shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=lambda at, names: set(names) - shipped if Path(at) == ROOT else ["__pycache__"],
    )


def installed_run(requirement, source, site, arm):
    """Install with no dependencies and no network, check that no file is left behind, and run an arm."""
    ours = {path.relative_to(source) for path in source.glob("harness/**/*.*")}
    ours |= {"harness" / path.relative_to(source) for path in source.glob("conf/**/*.*")}
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    python("-m", "pip", "install", *alone, "--target", site, requirement)
    assert [path for path in ours if not (site / path).is_file()] == []
    words = ["run", f"arm={arm}", "dataset.limit=6", "tracking.enabled=false", "--json"]
    return json.loads(python("-m", "harness", *words, cwd=site))


def test_the_wheel_holds_everything_and_runs(source, tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    summary = installed_run(next(tmp_path.glob("*.whl")), source, tmp_path / "site", "distilled")
    assert (summary["n"], summary["commit"]) == (6, None)


def test_an_install_from_a_git_url_runs_and_knows_its_commit(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"], ["rev-parse", "HEAD"]):
        printed = subprocess.check_output([*git, *words], text=True)
    summary = installed_run(f"git+{source.as_uri()}", source, tmp_path / "site", "oracle")
    assert (summary["correct"], summary["commit"]) == (6, printed.strip())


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


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", "plain,reproduce"), ("compare out", "file,out"), ("query --db sh", "file,sh")],
)
def test_shell_completion(typed, offered):
    request = {"COMP_WORDS": f"sqlharness {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = os.environ | request | {"_SQLHARNESS_COMPLETE": "bash_complete"}
    assert python("-m", "harness", env=environment) == f"{offered}\n"
