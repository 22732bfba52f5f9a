"""The folder that `holon run` writes."""

import bisect
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._files import Error, Pathname, numbered, read_hdf5, read_numbers, read_record
from ._lanes import read_lane_table
from ._lineage import MOTHER, Lineage
from ._measures import read_table, table_names
from ._snapshot import Snapshot
from ._table import Table

TOTALS = ("step", "time", "agents", "subsumed", "meta_agents")
SUMMARY_KEYS = ("steps", "time", "ranks", "agents", "subsumed", "meta_agents", "measures", "step_seconds")
PROVENANCE_KEYS = ("version", "model", "seed", "parameters", "inputs", "resolved_model")


class Run:
    """Each property reads the folder anew, so it follows a run that is still going."""

    def __init__(self, path: Pathname) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"<holon.Run {self.path}>"

    @property
    def series(self) -> pd.DataFrame:
        return read_numbers(self.path / "series.csv", TOTALS)

    @property
    def tables(self) -> list[str]:
        """The names of the measures that have groups."""
        return table_names(self.path)

    def measure(self, name: str) -> pd.DataFrame:
        """Such a measure's `value`, with a row for each recorded step and group."""
        return read_table(self.path, name)

    @property
    def timing(self) -> pd.DataFrame:
        return read_numbers(self.path / "timing.csv", ("step", "step_seconds"))

    @property
    def lanes(self) -> pd.DataFrame:
        return read_lane_table(self.path / "lanes.csv")

    @property
    def summary(self) -> dict[str, Any] | None:
        """None until the run finishes or stops."""
        path = self.path / "summary.json"
        return read_record(path, SUMMARY_KEYS) if path.exists() else None

    @property
    def evidence(self) -> dict[str, dict[str, Any]]:
        """The summary's, by observer. Empty until the run finishes or stops, and without abstraction."""
        return dict((self.summary or {}).get("evidence", {}))

    @property
    def provenance(self) -> dict[str, Any]:
        return read_record(self.path / "provenance.json", PROVENANCE_KEYS)

    @property
    def snapshots(self) -> list[Snapshot]:
        return list(self._snapshots().values())

    @property
    def frames(self) -> list[Snapshot]:
        return list(self._frames().values())

    @property
    def births(self) -> Table:
        return self._log("births")

    @property
    def removals(self) -> Table:
        return self._log("removals")

    def snapshot(self, step: int | None = None, *, time: float | None = None) -> Snapshot:
        """That of a step, the nearest to a time, or the last. A frame serves where there is no snapshot."""
        if step is not None and time is not None:
            raise ValueError("give a step or a time, not both")
        by_step = self._snapshots()
        if not by_step or time is not None or (step is not None and step not in by_step):
            by_step = self._states()
        if not by_step:
            raise Error(self.path, "has no snapshots or frames; wait for one, or run with --snapshot-every N")
        if step is not None:
            if step not in by_step:
                nearest = min(by_step, key=lambda other: abs(other - (step or 0)))
                raise Error(self.path, f"has no snapshot or frame of step {step}; the nearest is {nearest}")
            return by_step[step]
        states = list(by_step.values())
        if time is None:
            return states[-1]
        after = bisect.bisect(states, time, key=lambda state: state.time)
        return min(states[max(after - 1, 0) : after + 1], key=lambda state: abs(state.time - (time or 0)))

    def trajectory(self, id: int) -> pd.DataFrame:
        """An agent's row in each snapshot and frame that has it. Positions are wrapped, as they are there."""
        rows = []
        for state in self._states().values():
            for chunk in state.agents.chunks("id"):
                if (chunk["id"] == np.uint64(id)).any():
                    rows.append(agent_row(state, id))
                    break
        if not rows:
            raise Error(self.path, f"has no agent {id} in any snapshot or frame; see a snapshot's `id`")
        return pd.concat(rows, ignore_index=True)

    def lineage(self) -> Lineage:
        """The family tree of a model with `lineage: true`: the log's agents, and the last snapshot's."""
        log = numbered(self.path / "log", "step-", ".h5")
        births, removals = (Table(list(log.values()), group) for group in ("births", "removals"))
        states = [*(self._snapshots() or self._frames()).values()][-1:]
        last = [state.agents for state in states if MOTHER in state.agents.columns]
        if not (MOTHER in births.columns if log else last):
            advice = "it needs `lineage: true` in the model, and the lineage among any `columns` of `output`"
            raise Error(self.path, f"has no lineage in {'its log' if log else 'a log or snapshot'}; {advice}")
        last_step = max([*log, *(state.step for state in states)])
        if not log:
            return Lineage(self.path, last, None, last_step)
        return Lineage(self.path, [births, *last, removals], removals, last_step)

    def _snapshots(self) -> dict[int, Snapshot]:
        return {
            step: Snapshot(path) for step, path in numbered(self.path / "snapshots", "step-", ".h5").items()
        }

    def _frames(self) -> dict[int, Snapshot]:
        frames: dict[int, Snapshot] = {}
        for path in numbered(self.path / "frames", "step-", ".h5").values():
            with read_hdf5(path) as file:
                frames |= {int(file[group].attrs["step"]): Snapshot(path, group) for group in file}
        return dict(sorted(frames.items()))

    def _states(self) -> dict[int, Snapshot]:
        return dict(sorted((self._frames() | self._snapshots()).items()))

    def _log(self, group: str) -> Table:
        files = list(numbered(self.path / "log", "step-", ".h5").values())
        if not files:
            raise Error(self.path / "log", "holds no births or removals; they need `output: {log: true}`")
        return Table(files, group)


def agent_row(state: Snapshot, id: int) -> pd.DataFrame:
    agents = state.agents
    found = []
    for chunk in agents.chunks():
        mine = chunk["id"] == np.uint64(id)
        found.append({name: values[mine] for name, values in chunk.items()})
    return with_clock(agents._data_frame(agents.columns, found), state)


def with_clock(rows: pd.DataFrame, state: Snapshot) -> pd.DataFrame:
    rows.insert(0, "time", state.time, allow_duplicates=True)
    rows.insert(0, "step", state.step, allow_duplicates=True)
    return rows
