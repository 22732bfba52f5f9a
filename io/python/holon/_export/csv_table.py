"""A CSV file with a row for each agent at each step."""

from collections.abc import Sequence
from pathlib import Path

from .._run import with_clock
from .._snapshot import Snapshot


def write_csv(path: Path, states: Sequence[Snapshot], types: Sequence[str] | None) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        columns = states[0].agents.columns
        with_clock(states[0].agents._data_frame(columns, []), states[0]).to_csv(file, index=False)
        for state in states:
            for chunk in state.agents.chunks(types=types):
                rows = with_clock(state.agents._data_frame(columns, [chunk]), state)
                rows.to_csv(file, index=False, header=False, na_rep="nan")
