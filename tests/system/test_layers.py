"""The lint step's check of the layers must be able to fail."""

import pytest
from conftest import ROOT
from layers import faults_in, read_depths


@pytest.mark.parametrize(
    "name, line, fault",
    [
        ("src/space/a.c", '#include "rules/rules.h"', "src/space/a.c:2: rules is not below src/space"),
        ("partition/a.h", "#include <io/snapshot.h>", "io is not below partition"),
        ("src/base/a.c", '#include "../model/model.h"', "is not below"),
        ("src/rules/a.c", "  MPI_Barrier (comm); // why", "src/rules/a.c:2: MPI_Barrier belongs in"),
        ("src/new/a.c", "", "not among the layers"),
        ("src/rules/a.c", '#include "space/world.h"', None),
        ("io/a.c", 'puts("MPI_Init()"); // before MPI_Finalize()', None),
        ("partition/a.c", "MPI_Barrier(comm);", None),
    ],
)
def test_faults_are_found_with_their_lines(name, line, fault):
    found = list(faults_in(name, f"\n{line}\n", read_depths(ROOT / "docs/design.md")))
    assert [fault in each for each in found] == ([True] if fault else [])
