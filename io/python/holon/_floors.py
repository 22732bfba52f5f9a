"""The floor plan that a run keeps in floors.tsv."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ._files import Array, Error


@dataclass(frozen=True)
class Floor:
    name: str
    height: float
    wkt: str

    def rings(self) -> list[Array]:
        rings = re.findall(r"\(([^()]+)\)", self.wkt)
        return [np.array([corner.split() for corner in ring.split(",")], dtype=float) for ring in rings]


def read_floors(folder: Path) -> list[Floor]:
    """From the lowest. There are none if the model has no plan."""
    path = folder / "floors.tsv"
    if not path.exists():
        return []
    try:
        rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:])
        return [Floor(name, float(height), wkt) for name, height, wkt in rows]
    except ValueError:
        raise Error(path, "is not as holon wrote it; resume the run to write it again") from None
