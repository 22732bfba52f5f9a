"""The lanes that a run keeps in lanes.csv."""

import re
from pathlib import Path

import numpy as np

from ._files import Array


def read_lanes(folder: Path) -> list[Array]:
    """The points of each. There are none if the model has no roads."""
    path = folder / "lanes.csv"
    lines = re.findall(rb'(?m),"LINESTRING \(([-\d., ]+)\)"$', path.read_bytes()) if path.exists() else []
    return [np.array(line.replace(b",", b" ").split(), dtype=float).reshape(-1, 2) for line in lines]
