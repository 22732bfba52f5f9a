"""The tidy tables of measures that have groups."""

import io
from pathlib import Path

import pandas as pd

from ._files import RESTORE, Error, cause, read_bytes

TRUTHS = {"false": False, "true": True}


def table_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in (folder / "measures").glob("*.csv"))


def read_table(folder: Path, name: str) -> pd.DataFrame:
    """The file may be growing, so what follows its last line end is not yet a row."""
    path = folder / "measures" / f"{name}.csv"
    if name not in (names := table_names(folder)):
        advice = f"choose from {', '.join(names)}" if names else "it takes one with `by` or `histogram`"
        raise Error(folder, f"has no table of a measure {name}; {advice}")
    data = read_bytes(path)
    if not data.startswith(b"step,time,"):
        raise Error(path, f"is not holon's, which starts with step,time; {RESTORE}")
    try:
        # A label such as NA or None is not a missing value.
        cells = pd.read_csv(io.BytesIO(data[: data.rfind(b"\n") + 1]), dtype=str, keep_default_na=False)
        groups = {unquoted(column): levels(cells[column]) for column in cells.columns[2:-1]}
        clock = {"step": cells["step"].astype("int64"), "time": numbers(cells["time"])}
        return pd.DataFrame({**clock, **groups, "value": numbers(cells["value"])})
    except (ValueError, KeyError) as error:
        raise Error(path, f"has a damaged row ({cause(error)}); {RESTORE}") from None


def unquoted(text: str) -> str:
    return text.removeprefix("'")


def numbers(cells: pd.Series) -> pd.Series:
    return cells.map(float).astype("float64")


def levels(cells: pd.Series) -> pd.Series:
    """Truths, numbers, or names in the model's order."""
    found = list(cells.unique())
    if found == list(TRUTHS):
        return cells.map(TRUTHS)
    if str(cells.name).endswith(("_from", "_to")) or all(text.lstrip("-").isdigit() for text in found):
        try:
            return cells.astype("int64")
        except (ValueError, OverflowError):
            pass
        try:
            return numbers(cells)
        except ValueError:
            pass
    return pd.Series(pd.Categorical(cells, found).rename_categories(unquoted))
