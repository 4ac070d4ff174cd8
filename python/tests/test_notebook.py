"""The example notebook, run whole in a real kernel."""

import base64
import json

import nbclient
import nbformat
import pytest
from env_client import ROOT

pytestmark = pytest.mark.slow


def test_the_notebook_explores_better_than_noise_and_shows_it(user):
    notebook = nbformat.read(ROOT / "examples/notebook/puck.ipynb", as_version=4)
    notebook.cells.append(
        nbformat.v4.new_code_cell("import json; print(json.dumps([entropy, success]))")
    )
    nbclient.execute(notebook, cwd=user, timeout=600)

    *outputs, printed = (each for cell in notebook.cells for each in cell.get("outputs", []))
    entropy, success = json.loads(printed.text)
    assert entropy["policy"] > entropy["uniform"] + 1
    # These two already move smoothly, and the square allows only ln 4, which is 0.9 above them.
    assert entropy["policy"] > max(entropy["untrained"], entropy["pink"]) + 0.3
    assert sum(success["pretrained"]) > sum(success["scratch"])

    shown = [each.get("data", {}) for each in outputs]
    pictures = [base64.b64decode(each["image/png"]) for each in shown if "image/png" in each]
    heatmaps = [user / "runs" / name / "heatmap.png" for name in ("puck-untrained", "puck")]
    assert pictures == [path.read_bytes() for path in heatmaps]
    assert sum("application/vnd.jupyter.widget-view+json" in each for each in shown) == 4
    assert [each.text for each in outputs if each.output_type == "stream"] == []
