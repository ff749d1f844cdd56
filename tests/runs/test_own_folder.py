import re
import sys

import pytest

import harness
from harness.config.compose import Composer
from harness.runs.sweep import sweep

MODULE = """
from dataclasses import dataclass
from harness.stages.job import Retrieval

@dataclass(frozen=True)
class Nothing:
    async def __call__(self, job):
        return Retrieval()
"""
ARM = "defaults:\n  - direct\n  - override /retriever: nothing\nrepeats: 2\n"


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    folder = tmp_path / "Zoé's parts"
    for name, text in {
        "zoe.py": MODULE,
        "retriever/nothing.yaml": "_target_: zoe.Nothing\n",
        "arm/mine.yaml": ARM,
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    yield folder
    sys.modules.pop("zoe", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("header", ["", "# @package _global_\n", "# Mine, été\n# @package _global_\n"])
def test_an_arm_is_read_however_it_was_saved(mine, header, encoding):
    (mine / "arm/mine.yaml").write_text(header + ARM, encoding=encoding, newline="\r\n")
    ((_, config),) = sweep(["arm=mine"], composer=Composer(config_dir=mine)).configs()
    assert (config.arm, config.repeats, type(config.retriever).__name__) == ("mine", 2, "Nothing")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm: full", "`- override /arm: NAME`"),
        ("model: openai", "`- override /model: NAME`"),
        ("cascade: distilled", "`- override /cascade: NAME`"),
        ("defaults: [arm: full]", "kept.yaml: `arm` picks nothing"),
        ("defaults: [/arm: full]", "kept.yaml: `/arm` picks nothing"),
        ("defaults: [override retriever: lexical]", "`- override /retriever: NAME`"),
        ("dataset.limit: 5", "indented under"),
        ("model:", "assembler.model names no component"),
        ("cascade: true", "cascade cannot be True"),
        ("tracking: false", "Set its options: enabled"),
    ],
)
def test_an_experiment_written_like_a_command_line_is_told_how(mine, text, message):
    (mine / "experiment").mkdir()
    (mine / "experiment/kept.yaml").write_text(text)
    with pytest.raises(harness.HarnessError, match=re.escape(message)):
        sweep(["experiment=kept"], composer=Composer(config_dir=mine)).configs()


def test_a_file_may_give_its_arm_a_new_name(mine):
    (mine / "arm/mine.yaml").write_text(ARM + "arm: second try\n")
    assert sweep(["arm=mine"], composer=Composer(config_dir=mine)).configs()[0][1].arm == "second try"


MISTAKES = [
    ("retriever/other.YAML", "", "other.YAML: only files that end in .yaml"),
    ("retriever/nothing.yaml", "k: 1\n\tj: 2\n", "nothing.yaml, line 2: this is not valid YAML"),
    ("retriever/nothing.yaml", "k: 1\nk: 2\n", "duplicate key k"),
    ("retriever/nothing.yaml", "k: 1\n# été\n", "nothing.yaml, line 2: this is not UTF-8"),
    ("retriever/nothing.yaml", "- k\n", "nothing.yaml: this is a list"),
    ("retriever/nothing.yaml", "3\n", "nothing.yaml: this cannot be read"),
    ("retriever/other.yml", "", "other.yml: only files that end in .yaml"),
    ("zoe.py", "\ndef (\n", "zoe.py, line 2: invalid syntax"),
    ("zoe.py", "", "retriever: cannot import zoe.Nothing"),
    ("zoe.py", MODULE.replace("async ", ""), "zoe.Nothing has no `async def __call__`"),
    ("zoe.py", MODULE.replace("    async", "    k: 'Size' = 1\n    async"), "name 'Size' is not defined"),
]


def test_each_mistake_is_one_line_in_run_and_in_reproduce(cli, mine, pets, endpoint, tmp_path):
    (run,) = harness.run("arm=mine", *pets.words, config_dir=mine)
    shelf = tmp_path / "shelf"
    assert cli("publish", run.folder, "--to", shelf).stdout.endswith(f" --from {shelf}\n")
    for name, text, message in MISTAKES:
        path = mine / name
        before = path.read_bytes() if path.exists() else None
        path.write_text(text, encoding="cp1252")
        for words in (["run", "arm=mine", *pets.words], ["reproduce", shelf]):
            sys.modules.pop("zoe", None)
            done = cli(*words, "--config-dir", mine)
            assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
            assert message in done.stderr
        path.write_bytes(before) if before else path.unlink()


def failures(cli, mine, pets):
    ask = ["ask", "How many pets weigh over 1 kg?", "--db", pets.db, *pets.model]
    for words in (["run", *pets.words], ask):
        sys.modules.pop("zoe", None)
        done = cli(*words, "arm=mine", "--config-dir", mine)
        assert done.exit_code == 2
        yield done.stderr


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("Retrieval()", "Retrieval(1 / 0)", 8),
        ("Retrieval()", "await job.in_thread(lambda: open('postgresql://ann:' + 'tr0ub' + '@db/shop'))", 8),
        ("\nfrom dataclasses", "import numpyy\nfrom dataclasses", 1),
        ("    async", "    def __post_init__(self): int('x')\n    async", 7),
    ],
)
def test_a_crash_shows_the_users_frames_and_none_of_ours(cli, mine, pets, old, new, line):
    (mine / "zoe.py").write_text(MODULE.replace(old, new))
    for stderr in failures(cli, mine, pets):
        assert set(re.findall(r'File "(.*)"', stderr)) == {str(mine / "zoe.py")}
        assert stderr.splitlines()[-1].startswith(f"Error: {mine / 'zoe.py'}, line {line}: this raised")
        assert "tr0ub@" not in stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Retrieval()", "[]", "Nothing returned list. Make it return Retrieval."),
        ("self, job", "self", "Nothing.__call__() takes 1 positional argument"),
        ("return Retrieval()", "import harness; raise harness.HarnessError('No index.')", "Error: No index."),
    ],
)
def test_a_broken_protocol_is_one_line(cli, mine, pets, old, new, message):
    (mine / "zoe.py").write_text(MODULE.replace(old, new))
    for stderr in failures(cli, mine, pets):
        assert "Traceback" not in stderr and message in stderr.splitlines()[-1]
