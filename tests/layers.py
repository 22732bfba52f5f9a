"""Prints each include that points up the layers of docs/design.md, and each MPI call outside its place."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOTS = ("src", "partition", "io", "jobs")
MAY_CALL_MPI = ("src/base/comm.c", "partition/")
# Comments and strings may speak of MPI.
NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)


def read_depths(design: Path) -> dict[str, int]:
    """Folders in one row of the table may include one another."""
    section = design.read_text().split("## Layers")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {folder: depth for depth, row in enumerate(rows) for folder in re.findall(r"`(.*?)`", row)}


def faults_in(name: str, text: str, depths: dict[str, int]) -> Iterator[str]:
    folder = name.rpartition("/")[0]
    if folder not in depths:
        yield f"{name}: its folder is not among the layers"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if include := re.match(r'\s*#\s*include\s*["<](.*)/[^/]*[">]', line):
            depth = depths.get(include[1], depths.get(f"src/{include[1]}"))
            if ".." in include[1] or (depth is not None and depth < depths[folder]):
                yield f"{name}:{number}: {include[1]} is not below {folder}"
    code = NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), text)
    for number, line in enumerate(code.splitlines(), 1):
        if (call := re.search(r"\b(P?MPI_\w+)\s*\(", line)) and not name.startswith(MAY_CALL_MPI):
            yield f"{name}:{number}: {call[1]} belongs in {' or '.join(MAY_CALL_MPI)}"


def find_faults(root: Path) -> list[str]:
    depths = read_depths(root / "docs/design.md")
    paths = [path for top in ROOTS for path in sorted((root / top).rglob("*.[ch]"))]
    names = [path.relative_to(root).as_posix() for path in paths if "node_modules" not in path.parts]
    return [fault for name in names for fault in faults_in(name, (root / name).read_text(), depths)]


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(__file__).parents[1])) or None)
