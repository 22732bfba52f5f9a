"""Finds an earlier commit, and builds it in the cache as the present program was built."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.harness import BenchmarkError

SHORT_HASH = 12


def output_of(words: Sequence[str | Path]) -> str | None:
    """None if the command fails."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError:
        return None
    return done.stdout.strip() if done.returncode == 0 else None


@dataclass(frozen=True)
class Commit:
    root: Path
    hash: str

    @classmethod
    def find(cls, root: Path, name: str) -> "Commit":
        if not shutil.which("git"):
            raise BenchmarkError("--against needs git; install it")
        # An unpacked tarball may lie within another project's checkout.
        top = output_of(["git", "-C", root, "rev-parse", "--show-toplevel"])
        if not top or not root.samefile(top):
            raise BenchmarkError(f"{root} is no git checkout, and --against needs its history; use a clone")
        found = output_of(
            ["git", "-C", root, "rev-parse", "--verify", "--end-of-options", name + "^{commit}"]
        )
        if not found or not found.isalnum():
            raise BenchmarkError(f"'{name}' names no commit; give a hash, branch or tag that git log knows")
        return cls(root, found)

    def __str__(self) -> str:
        return self.hash[:SHORT_HASH]

    def debian_packages(self) -> list[str]:
        """Those that its own ./dev builds with, since it may need libraries that holon has dropped."""
        script = output_of(["git", "-C", self.root, "show", f"{self.hash}:dev"]) or ""
        found = re.search(r"^build_packages=\(([a-z0-9+.\s-]*)\)", script, re.MULTILINE)
        return found[1].split() if found else []

    def build(self, cache: Path, present_build: Path) -> Path:
        """Return the program. A build is kept for each commit, set of flags and compiler."""
        flags = configure_flags(present_build)
        settings = shlex.join([*flags, compiler_version(present_build)])
        folder = cache / "commits" / f"{self}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "holon").exists():
                print(f"building {self} in {folder}", flush=True)
                self.build_afresh(folder, flags)
        return folder / "holon"

    def build_afresh(self, folder: Path, flags: Sequence[str]) -> None:
        """The program is moved into place last, so that an interrupted build is never used."""
        shutil.rmtree(folder, ignore_errors=True)
        source, log = folder / "source", folder / "build.log"
        source.mkdir(parents=True)
        archive = str(folder / "source.tar")
        with log.open("w") as file:
            for words in (
                ["git", "-C", str(self.root), "archive", "--output", archive, self.hash],
                ["tar", "--extract", "--file", archive],
                ["autoreconf", "--install"],
                ["./configure", *flags],
                ["make", "--jobs", str(len(os.sched_getaffinity(0))), "holon"],
            ):
                done = subprocess.run(words, cwd=source, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
                if done.returncode != 0:
                    raise BenchmarkError(f"{self} cannot be built, since {words[0]} failed; see {log}")
        (source / "holon").rename(folder / "holon")
        Path(archive).unlink()
        shutil.rmtree(source)


def configure_flags(build: Path) -> list[str]:
    """These include the CC and CFLAGS that configure found in its environment."""
    flags = output_of([build / "config.status", "--config"])
    if flags is None:
        raise BenchmarkError(f"{build} has not been configured; run ./dev build")
    return shlex.split(flags)


def compiler_version(build: Path) -> str:
    found = re.search(r"^CC = (.+)", (build / "Makefile").read_text(), re.MULTILINE)
    return (found and output_of([*shlex.split(found[1]), "--version"])) or ""
