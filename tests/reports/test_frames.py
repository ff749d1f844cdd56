from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from harness.core.errors import InputError
from harness.reports.frames import load_runs
from harness.store.run import list_runs
from tests.reports.stored import call, store, traces

ROOT = Path(__file__).parents[2]


def test_one_call_loads_a_folder_of_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    priced = store(tmp_path / "outputs", "priced", traces("++-", trap="joins"))
    store(tmp_path / "outputs", "unpriced", traces("+--", calls=(call(), call(cost=None))))
    (store(tmp_path / "outputs", "unfinished", traces("+")).folder / "summary.json").unlink()

    runs, examples = load_runs()
    runs, by_label = runs.set_index("label"), examples.groupby("label")
    assert by_label["correct"].sum().to_dict() == runs["correct"].to_dict() == {"priced": 2, "unpriced": 1}
    assert by_label["tokens"].sum().to_dict() == runs["tokens"].to_dict()
    assert by_label["cost_usd"].count().to_dict() == {"priced": 3, "unpriced": 0}
    assert runs["data"].nunique() == 1 and runs.loc["priced", "by_trap.joins.n"] == 3
    for name in (priced, priced.folder, priced.summary.config_hash[:5]):
        assert list(load_runs(name).runs["label"]) == ["priced"]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no finished run"):
        load_runs(tmp_path)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_stored_bare_and_runs_on_the_published_arms(path):
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    if not list_runs(ROOT / "experiments"):
        pytest.skip("no run is published under experiments/")
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    assert all(cell.outputs for cell in cells)
    assert any("image/png" in output.get("data", {}) for cell in cells for output in cell.outputs)
