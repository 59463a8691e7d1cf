import re

import nbclient
import nbformat
import pytest
from support import ROOT

import audit_spider

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def test_there_are_four():
    assert len(NOTEBOOKS) == 4


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_offline_on_the_public_api(path, monkeypatch):
    for name in ("AUDIT_RUN", "AUDIT_RUNS", "AUDIT_DOMAIN", "AUDIT_ARCHIVES", "MPLBACKEND"):
        monkeypatch.delenv(name, raising=False)
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    used = set(re.findall(r"audit_spider\.(\w+)", "\n".join(cell.source for cell in cells)))
    assert used <= set(audit_spider.__all__)

    nbclient.execute(notebook, timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert "made up" in str(outputs)
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
