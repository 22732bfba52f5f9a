"""The folder that `holon sweep` or `holon scale` writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._files import RESTORE, Error, Pathname, read_record
from ._run import Run
from ._scaling import scaling_table

FINAL_COUNTS = {
    "final_step": "steps",
    "final_agents": "agents",
    "final_subsumed": "subsumed",
    "final_meta_agents": "meta_agents",
}
OWN_COLUMNS = ("seed", "finished", "folder", *FINAL_COUNTS)


@dataclass
class Member:
    folder: str
    seed: int
    settings: dict[str, str]
    ranks: int | None
    combination: dict[str, Any]


class Sweep:
    """Runs of one model, for each combination of some parameters and each seed."""

    def __init__(self, path: Pathname) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"<holon.Sweep {self.path}>"

    @property
    def parameters(self) -> list[str]:
        """Those that vary."""
        return list(self._record["varied"])

    @property
    def runs(self) -> dict[str, Run]:
        """Those that have started, by the `folder` of the tables."""
        runs = {member.folder: Run(self.path / member.folder) for member in self._members()}
        return {folder: run for folder, run in runs.items() if (run.path / "series.csv").exists()}

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run: its parameters, seed, and last values, which are NaN until it has finished."""
        members = self._members()
        results = self._results(members)
        return pd.concat([self._keys(members, list(results.columns)), results], axis=1)

    @property
    def series(self) -> pd.DataFrame:
        """Every run's series, one under another, with its parameters and seed in front."""
        members, runs = self._members(), self.runs
        parts = {row: runs[m.folder].series for row, m in enumerate(members) if m.folder in runs}
        if not parts:
            raise Error(self.path, "has no run that has started; wait for the first")
        return self._with_keys(members, pd.concat(parts).rename(columns=measure_column))

    def measure(self, name: str) -> pd.DataFrame:
        """Likewise, the tables of a measure that has groups."""
        members, runs = self._members(), self.runs
        parts = {row: runs[m.folder].measure(name) for row, m in enumerate(members) if m.folder in runs}
        if not parts:
            raise Error(self.path, "has no run that has started; wait for the first")
        return self._with_keys(members, pd.concat(parts).rename(columns=measure_column))

    def _with_keys(self, members: list[Member], series: pd.DataFrame) -> pd.DataFrame:
        keys = self._keys(members, list(series.columns)).iloc[series.index.get_level_values(0)]
        return pd.concat([keys.reset_index(drop=True), series.reset_index(drop=True)], axis=1)

    @property
    def scaling(self) -> pd.DataFrame:
        """A row for each finished run of `holon scale`: its ranks, rate, speed-up and efficiency."""
        if not self._is_study:
            raise Error(self.path, "holds a sweep over parameters; make a scaling study with holon scale")
        runs = [(member, Run(self.path / member.folder).summary) for member in self._members()]
        try:
            # A launcher may have started another count of ranks than it was asked for.
            return scaling_table(
                summary for member, summary in runs if summary and summary["ranks"] == member.ranks
            )
        except (KeyError, TypeError, ZeroDivisionError):
            raise Error(self.path, f"has a run whose summary.json is damaged; {RESTORE}") from None

    @property
    def _is_study(self) -> bool:
        return any(member.ranks for member in self._members())

    @property
    def _record(self) -> dict[str, Any]:
        return read_record(self.path / "sweep.json", ("varied", "measures", "seeds", "combinations"))

    def _members(self) -> list[Member]:
        record = self._record
        members = []
        try:
            for combination in record["combinations"]:
                provenance = combination["provenance"]
                settings = {name: provenance["parameters"][name] for name in record["varied"]}
                for seed in range(provenance["seed"], provenance["seed"] + record["seeds"]):
                    members.append(
                        Member(
                            f"{combination['folder']}/seed-{seed}",
                            seed,
                            settings,
                            combination.get("ranks"),
                            combination,
                        )
                    )
        except (KeyError, TypeError):
            raise Error(self.path / "sweep.json", f"has a damaged combination; {RESTORE}") from None
        return members

    def _keys(self, members: list[Member], taken: list[str]) -> pd.DataFrame:
        keys = {"ranks": pd.Series([member.ranks for member in members])} if self._is_study else {}
        for name in self.parameters:
            column = f"parameter.{name}" if name in (*taken, "seed", *keys) else name
            keys[column] = typed(pd.Series([member.settings[name] for member in members]))
        return pd.DataFrame({**keys, "seed": [member.seed for member in members]})

    def _is_finished(self, member: Member, summary: dict[str, Any]) -> bool:
        """As the sweep asked: not extended or replaced by hand, and not about to be overwritten."""
        folder, steps = self.path / member.folder, member.combination.get("steps", summary["steps"])
        if (
            not summary.get("finished", True)
            or summary["steps"] > steps
            or (folder / "job/overwrite").exists()
        ):
            return False
        # Only its stop condition ends a run short of its own last step.
        if (
            summary["steps"] < steps
            and read_record(folder / "status.json", ("steps",))["steps"] == summary["steps"]
        ):
            return False
        return (folder / "job/attempt.json").exists() or (
            summary["seed"] == member.seed
            and summary["provenance"]["parameters"] == member.combination["provenance"]["parameters"]
        )

    def _results(self, members: list[Member]) -> pd.DataFrame:
        """From the runs themselves, which the sweep's own tables may lag behind."""
        measures = self._record["measures"]
        rows = []
        for member in members:
            summary = Run(self.path / member.folder).summary
            ended = summary if summary and self._is_finished(member, summary) else {}
            values = {column: ended.get(key) for column, key in FINAL_COUNTS.items()}
            values |= {measure_column(name): ended.get("measures", {}).get(name) for name in measures}
            numbers = {column: np.nan if value is None else value for column, value in values.items()}
            rows.append({"finished": bool(ended), **numbers, "folder": member.folder})
        return pd.DataFrame(rows)


def measure_column(name: str) -> str:
    return f"measure.{name}" if name in OWN_COLUMNS else name


def typed(texts: pd.Series) -> pd.Series:
    """Numbers or truths if all are, or else the text as it was set."""
    if texts.isin(["true", "false"]).all():
        return texts == "true"
    for kind in (int, float):
        try:
            return pd.Series([kind(text) for text in texts])
        except ValueError:
            continue
    return texts
