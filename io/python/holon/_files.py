"""Reads and writes files so that every failure names the file, and no output is left half-written."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Pathname = str | os.PathLike[str]

FORMAT_VERSION = 1
COUNTS = ("step", "agents", "subsumed", "meta_agents")
RESTORE = "copy it again, or repeat the run"


class Error(Exception):
    """A file is missing, damaged or foreign, or lacks what was asked for. `path` names it."""

    def __init__(self, path: Pathname, message: str) -> None:
        super().__init__(path, message)
        self.path = Path(path)

    def __str__(self) -> str:
        return f"{self.path}: {self.args[1]}"


def cause(error: Exception) -> str:
    """One line. HDF5's own text for a system error runs to several."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return " ".join((getattr(error, "strerror", None) or str(error)).split())


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(path, f"{cause(error)}; check that the folder holds all of holon's results") from None


def read_record(path: Path, keys: Sequence[str]) -> dict[str, Any]:
    """A JSON object, known as holon's by its keys."""
    try:
        record = json.loads(read_bytes(path))
    except ValueError as error:
        raise Error(path, f"is cut short or is not JSON ({cause(error)}); {RESTORE}") from None
    if not isinstance(record, dict) or any(key not in record for key in keys):
        raise Error(path, f"is not holon's, which has the keys {', '.join(keys)}; {RESTORE}")
    return record


def read_numbers(path: Path, first_columns: Sequence[str]) -> pd.DataFrame:
    """A CSV file that may be growing, so that what follows its last line end is not yet a row."""
    data = read_bytes(path)
    whole_rows = data[: data.rfind(b"\n") + 1]
    header = ",".join(first_columns).encode()
    if not (data.startswith(header) or header.startswith(data)):
        raise Error(path, f"is not holon's, which starts with {header.decode()}; {RESTORE}")
    try:
        table = pd.read_csv(
            io.BytesIO(whole_rows or header),
            float_precision="round_trip",
            # An empty cell marks a short row, and must not pass for a number that is not finite.
            keep_default_na=False,
            na_values=["nan"],
        )
        return table.astype({name: "int64" if name in COUNTS else "float64" for name in table.columns})
    except ValueError as error:
        raise Error(path, f"has a damaged row ({cause(error)}); {RESTORE}") from None


@contextmanager
def read_hdf5(path: Path) -> Iterator[h5py.File]:
    """Damage can show at any read, so this also answers for those in the caller's block."""
    try:
        with h5py.File(path, "r") as file:
            version = file.attrs.get("format_version")
            if version is None:
                raise Error(path, "is an HDF5 file, but not holon's; move it out of this folder")
            if version != FORMAT_VERSION:
                raise Error(path, f"has format {version}, not {FORMAT_VERSION}; use the holon that wrote it")
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise Error(path, f"cannot be read as holon's HDF5 ({cause(error)}); {RESTORE}") from None


def numbered(folder: Path, prefix: str, suffix: str = "") -> dict[int, Path]:
    """The entries named PREFIX, a number and SUFFIX, in order of number."""
    paths = folder.glob(f"{prefix}*{suffix}")
    digits = {path.name.removeprefix(prefix).removesuffix(suffix): path for path in paths}
    return dict(sorted((int(text), path) for text, path in digits.items() if text.isdecimal()))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` only if the block succeeds."""
    part = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        part.touch()
    except OSError as error:
        raise Error(path, f"cannot be written: {cause(error)}; choose another place") from None
    try:
        yield part
        part.replace(path)
    except OSError as error:
        raise OSError(error.errno, cause(error), str(path)) from None
    finally:
        part.unlink(missing_ok=True)
