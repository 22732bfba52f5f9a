"""Prints what breaks the layout of docs/architecture.md: an include that does not point down the layers, a
feature that the core includes, an MPI call outside its place, a file that does not say its job, and a type
that is defined twice."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOTS = ("src", "partition", "io", "jobs")
FEATURES = ("src/features/", "src/abstraction/")
MAY_CALL_MPI = ("src/base/comm.c", "partition/")
# Comments and strings may speak of MPI.
NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)
# `typedef struct Name Name;` only declares one.
TYPE = re.compile(
    r"^\} (\w+);|^struct (\w+) \{|^typedef (?!struct \w+ \w+;)[^\n]*[ *)}]([A-Z]\w+);", re.MULTILINE
)


def read_depths(architecture: Path) -> dict[str, int]:
    section = architecture.read_text().split("## Layers")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {folder: depth for depth, row in enumerate(rows) for folder in re.findall(r"`(.*?)`", row)}


def depth_of(folder: str, depths: dict[str, int]) -> int | None:
    return depths.get(folder, depths.get(f"{folder.rpartition('/')[0]}/*"))


def include_fault(folder: str, included: str, depths: dict[str, int]) -> str | None:
    target = included if included.startswith(ROOTS) else f"src/{included}"
    if f"{target}/".startswith(FEATURES) and not folder.startswith(FEATURES):
        return f"the core includes the feature {included}; give the Feature a member for what is needed"
    own, depth = depth_of(folder, depths) or 0, depth_of(target, depths)
    if ".." in included or (target != folder and depth is not None and depth <= own):
        return f"{included} is not below {folder}"
    return None


def faults_in(name: str, text: str, depths: dict[str, int]) -> Iterator[str]:
    folder = name.rpartition("/")[0]
    if depth_of(folder, depths) is None:
        yield f"{name}: its folder is not among the layers"
        return
    if not text.startswith("// "):
        yield f"{name}:1: start with a comment that says the file's job"
    for number, line in enumerate(text.splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*["<](.*)/[^/]*[">]', line)
        if include and (fault := include_fault(folder, include[1], depths)):
            yield f"{name}:{number}: {fault}"
    code = NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), text)
    for number, line in enumerate(code.splitlines(), 1):
        if (call := re.search(r"\b(P?MPI_\w+)\s*\(", line)) and not name.startswith(MAY_CALL_MPI):
            yield f"{name}:{number}: {call[1]} belongs in {' or '.join(MAY_CALL_MPI)}"


def repeated_types(texts: dict[str, str]) -> Iterator[str]:
    first_in: dict[str, str] = {}
    for name, text in texts.items():
        for kind in sorted({"".join(groups) for groups in TYPE.findall(text)}):
            if first_in.setdefault(kind, name) != name:
                yield f"{name}: {first_in[kind]} has a type {kind} too; rename one"


def find_faults(root: Path) -> list[str]:
    depths = read_depths(root / "docs/architecture.md")
    paths = [path for top in ROOTS for path in sorted((root / top).rglob("*.[ch]"))]
    texts = {p.relative_to(root).as_posix(): p.read_text() for p in paths if "node_modules" not in p.parts}
    faults = [fault for name, text in texts.items() for fault in faults_in(name, text, depths)]
    return [*faults, *repeated_types(texts)]


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(__file__).parents[1])) or None)
