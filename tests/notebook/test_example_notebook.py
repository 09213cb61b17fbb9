import nbformat
from nbclient import NotebookClient
from notebook_support import Drawing, Page
from support import ROOT


def test_it_runs_in_a_kernel(tmp_path, monkeypatch):
    # Away from the user's own kernels and settings.
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/looking_at_ir.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output.output_type for output in outputs] == ["execute_result"] * 6
    dialect, module, data, changes, control, profile = (output.data for output in outputs)

    assert Page(dialect["text/html"]).texts["h3"] == ["myint.neg (NegOp)"]
    assert Page(module["text/html"]).text == module["text/plain"]
    assert "myint.neg" in Page(module["text/html"]).texts["span"]
    assert ["%0", "myint.neg %0", "%1"] in Drawing(data["image/svg+xml"]).nodes.values()
    steps = Page(changes["text/html"])
    assert steps.texts["b"] == ["canonicalize", "cse", "symbol-dce", "convert-scf-to-cf"]
    assert "-  %1 = myint.neg %0" in steps.texts["pre"] and "no change" in steps.text
    assert len(Drawing(control["image/svg+xml"]).edges) == 5
    pattern, root, _, matches, _ = Page(profile["text/html"]).texts["td"]
    assert (pattern, root, matches) == ("neg_of_neg", "myint.neg", "1")
