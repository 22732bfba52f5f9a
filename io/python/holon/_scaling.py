"""The speed of each run of a scaling study, from its summary."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

COLUMNS = ("ranks", "seed", "agents", "rate", "waiting", "imbalance", "peak_bytes", "messages", "bytes")


def timing(summary: Mapping[str, Any]) -> tuple[float, ...]:
    rank, step = summary["per_rank"], summary["per_rank_and_step"]
    waiting, working = rank["waiting_seconds"]["mean"], rank["working_seconds"]["mean"]
    return (
        summary["ranks"],
        summary["seed"],
        summary["agents"],
        summary["agent_steps"] / summary["step_seconds"],
        waiting / (waiting + working),
        summary["imbalance"]["work"],
        rank["peak_bytes"]["most"],
        step["messages"]["most"],
        step["bytes"]["most"],
    )


def scaling_table(summaries: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    rows = [timing(summary) for summary in summaries if summary["finished"] and summary["agent_steps"] > 0]
    table = pd.DataFrame(rows, columns=COLUMNS)
    fewest = table["ranks"].min()
    table["speed_up"] = table["rate"] / table["rate"][table["ranks"] == fewest].median()
    table["efficiency"] = table["speed_up"] * fewest / table["ranks"]
    return table
