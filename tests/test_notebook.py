"""The example notebook runs. `python -m tests.test_notebook` writes its outputs again."""

import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples/ranked_comparison.ipynb"


def executed(folder):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    resources = {"metadata": {"path": str(folder)}}
    return NotebookClient(notebook, record_timing=False, resources=resources).execute()


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def shown(notebook, kind):
    return [output.data[kind] for output in outputs(notebook) if kind in output.get("data", ())]


def test_the_notebook_runs_to_a_ranking_with_pictures(tmp_path):
    fresh, committed = executed(tmp_path), nbformat.read(NOTEBOOK, as_version=4)
    for notebook in (fresh, committed):
        assert "has the best mean rank" in shown(notebook, "text/html")[-1]
        assert len(shown(notebook, "image/png")) == 2
    # Warnings name the files that they come from, so none may be committed.
    assert not [output for output in outputs(committed) if output.get("name") == "stderr"]
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        nbformat.write(executed(scratch), NOTEBOOK)
