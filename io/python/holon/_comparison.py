"""The folder that `holon compare` writes."""

from pathlib import Path
from typing import Any

import pandas as pd

from ._files import Error, Pathname, numbered, read_record
from ._run import Run

ARMS = ("off", "on", "unvalidated")


class Comparison:
    """Runs of several seeds, with abstraction off, on, and perhaps on but unvalidated."""

    def __init__(self, path: Pathname) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"<holon.Comparison {self.path}>"

    @property
    def runs(self) -> dict[tuple[int, str], Run]:
        """Those that have started, by seed and "off", "on" or "unvalidated"."""
        return {
            (seed, arm): Run(folder / arm)
            for seed, folder in numbered(self.path, "seed-").items()
            for arm in ARMS
            if (folder / arm / "series.csv").exists()
        }

    @property
    def summary(self) -> dict[str, Any] | None:
        """compare.json, or None until the last run has ended."""
        path = self.path / "compare.json"
        return read_record(path, ("seeds", "ranks", "speed_up", "measures")) if path.exists() else None

    @property
    def series(self) -> pd.DataFrame:
        """Every run's series, one under another, with the columns `seed` and `abstraction` in front."""
        parts = {key: run.series for key, run in self.runs.items()}
        if not parts:
            raise Error(self.path, "has no run that has started; wait for the first")
        keys = ["seed", "abstraction"]
        table = pd.concat(parts, names=[*keys, None]).rename(columns={key: f"measure.{key}" for key in keys})
        return table.reset_index(keys).reset_index(drop=True)
