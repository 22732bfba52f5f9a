"""A feature must come out of the tree whole."""

import re
import shutil
import subprocess

from conftest import ROOT
from system.test_invariance import SHORT


def test_without_a_feature_holon_builds_and_runs_the_other_examples_alike(holon, tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(
        ROOT, tree, ignore=shutil.ignore_patterns("build", ".*", "node_modules", "autom4te.cache")
    )
    shutil.rmtree(tree / "src/features/traffic")
    for name, word in ("Makefile.am", "src/features/traffic/"), ("src/engine/features.c", "traffic_feature"):
        lines = (tree / name).read_text().splitlines(keepends=True)
        (tree / name).write_text("".join(line for line in lines if word not in line))
    script = "autoreconf --install && ./configure --without-viewer CFLAGS=-O0 && make --jobs 2 holon"
    built = subprocess.run(script, shell=True, cwd=tree, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    roads = {name for name in SHORT if re.search(r"^roads:", holon.model(name).read_text(), re.MULTILINE)}
    others = {name: [*SHORT[name], "--steps", 20] for name in SHORT if name not in roads}
    whole = {name: holon.run(name, *flags).checksum for name, flags in others.items()}
    holon.program = str(tree / "holon")
    assert {name: holon.run(name, *flags).checksum for name, flags in others.items()} == whole
    assert roads and all("'roads'" in holon.refusal(name) for name in roads)
