"""The layout: the lint step's check of it must be able to fail."""

import os
import re

import pytest
from conftest import ROOT
from layers import faults_in, read_depths, repeated_types

DEPTHS = read_depths(ROOT / "docs/architecture.md")


@pytest.mark.parametrize(
    "name, line, fault",
    [
        ("src/world/a.c", '#include "rules/rules.h"', "src/world/a.c:2: rules is not below src/world"),
        ("src/lattice/a.c", '#include "neighbours/grid.h"', "is not below"),
        ("partition/a.h", "#include <io/snapshot.h>", "io is not below partition"),
        ("src/base/a.c", '#include "../model/model.h"', "is not below"),
        ("src/engine/a.c", '#include "features/links/bonds.h"', "the core includes the feature"),
        ("src/cli/a.c", '#include "abstraction/bodies/bodies.h"', "the core includes the feature"),
        ("src/features/links/a.c", '#include "features/sites/sites.h"', "is not below"),
        ("src/rules/a.c", "  MPI_Barrier (comm); // why", "src/rules/a.c:2: MPI_Barrier belongs in"),
        ("src/new/a.c", "", "not among the layers"),
        ("src/features/new/a.c", '#include "features/new/a.h"\n#include "world/world.h"', None),
        ("src/features/minds/a.c", '#include "features/crowds/load.h"', None),
        ("io/a.c", 'puts("MPI_Init()"); // before MPI_Finalize()', None),
        ("partition/a.c", "MPI_Barrier(comm);", None),
    ],
)
def test_faults_are_found_with_their_lines(name, line, fault):
    found = list(faults_in(name, f"// Its job.\n{line}\n", DEPTHS))
    assert [fault in each for each in found] == ([True] if fault else [])


def test_a_file_must_say_its_job():
    assert "says the file's job" in next(faults_in("io/a.c", "int a;\n", DEPTHS))


def test_a_type_may_be_declared_twice_but_defined_once():
    texts = {"a.h": "typedef struct Tile Tile;\n", "a.c": "struct Tile {\n};\n"}
    assert not list(repeated_types(texts))
    for other in "typedef struct {\n} Tile;\n", "typedef LIST(int) Tile;\n", "typedef enum { A } Tile;\n":
        assert list(repeated_types(texts | {"b.c": other})) == ["b.c: a.c has a type Tile too; rename one"]


def test_the_guide_to_contributing_quotes_the_feature_as_it_is():
    guide = (ROOT / "docs/contributing.md").read_text().split("## Adding a feature")[1].split("\n## ")[0]
    excerpts = re.findall(r"```c\n(.*?)```", guide, re.DOTALL)
    source = (ROOT / "src/features/lineage/feature.c").read_text()
    assert len(excerpts) >= 5 and all(excerpt in source for excerpt in excerpts)


@pytest.mark.parametrize("page", ["architecture", "contributing"])
def test_the_files_that_the_guides_name_exist(page):
    names = set(re.findall(r"`([\w/]+\.(?:[ch]|py|ts))`", (ROOT / f"docs/{page}.md").read_text()))
    tops = ("src", "io", "jobs", "partition", "tests")
    paths = [
        f"/{folder}/{name}" for top in tops for folder, _, files in os.walk(ROOT / top) for name in files
    ]
    assert len(names) > 5
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in paths)] == []
