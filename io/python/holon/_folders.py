"""Tells what a folder holds."""

from pathlib import Path

from ._comparison import Comparison
from ._files import Error, Pathname
from ._run import Run
from ._sweep import Sweep


def open_folder(path: Pathname) -> Run | Comparison | Sweep:
    """The results of `holon run`, `holon compare` or `holon sweep`, finished or not."""
    folder = Path(path)
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise Error(folder, f"{problem}; name the folder that holon wrote its results to")
    if (folder / "sweep.json").exists():
        return Sweep(folder)
    if (folder / "compare.json").exists() or Comparison(folder).runs:
        return Comparison(folder)
    if any((folder / name).exists() for name in ("series.csv", "provenance.json", "snapshots", "frames")):
        return Run(folder)
    raise Error(folder, "holds no results; name the --out folder of holon run, compare or sweep")
