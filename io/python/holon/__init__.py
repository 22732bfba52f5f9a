"""Reads the results of holon: `holon.open(DIR).series.plot(x="time", y="clot")`."""

from . import _libraries  # noqa: F401
from ._comparison import Comparison
from ._files import Error
from ._fluid import Fluid
from ._folders import open_folder as open
from ._grid import Grid
from ._hierarchy import Hierarchy
from ._lineage import Lineage
from ._run import Run
from ._snapshot import Snapshot
from ._sweep import Sweep
from ._table import Table

__all__ = [
    "Comparison",
    "Error",
    "Fluid",
    "Grid",
    "Hierarchy",
    "Lineage",
    "Run",
    "Snapshot",
    "Sweep",
    "Table",
    "open",
]
