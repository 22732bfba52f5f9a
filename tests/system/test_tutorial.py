"""Follows docs/tutorial.md to the letter, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Results
from PIL import Image

pytestmark = pytest.mark.slow

BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def test_tutorial(holon):
    path = [Path(holon.program).parent, Path(sys.executable).parent, os.environ["PATH"]]
    env = os.environ | {"PATH": ":".join(map(str, path)), "PYTHONPATH": str(ROOT / "io/python")}
    printed = ""
    for name, language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
        if name:
            holon.write(name, text)
            continue
        assert language == "sh", f"nothing says what to do with:\n{text}"
        done = subprocess.run(
            ["sh", "-ec", text],
            cwd=holon.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, text + done.stderr
        printed += done.stdout

    slow, fast = Results(holon.folder / "slow"), Results(holon.folder / "fast")
    cells = fast.agents()
    assert 20 < slow.measures["cells"] < len(cells["id"])
    assert f"{len(cells['id'])} cells, of mean radius" in printed
    # What the tutorial says that the figure shows.
    from_centre = np.linalg.norm(cells["position"] - 20, axis=1)
    inner = from_centre < np.median(from_centre)
    assert cells["age"][inner].mean() > 1.5 * cells["age"][~inner].mean()
    with Image.open(holon.folder / "colony.png") as figure:
        assert len(figure.getcolors(10**6)) > 1000
    assert len((holon.folder / "colony.csv").read_text().splitlines()) == 1 + len(cells["id"])
    assert (slow.folder / "report.html").exists() and (fast.folder / "snapshots.xmf").exists()
