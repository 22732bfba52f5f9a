"""The outbreak example, among the households of $HOLON_DATA/people."""

import os
from pathlib import Path

import numpy as np
from pytest import approx

HOUSEHOLDS = Path(os.environ["HOLON_DATA"]) / "people/households.csv"


def test_the_population_has_the_ages_and_households_of_the_file(holon):
    rows = np.loadtxt(HOUSEHOLDS, int, delimiter=",", skiprows=1)
    run = holon.run("outbreak", ranks=2, agents=200_000, households=HOUSEHOLDS)
    people = run.agents()
    assert np.bincount(people["age"].astype(int) // 10) / 200_000 == approx(
        rows.sum(0) / rows.sum(), abs=0.004
    )
    sizes = np.bincount(people["home"].astype(int))[1:]
    assert np.bincount(sizes) / len(sizes) == approx(np.bincount(rows.sum(1)) / len(rows), abs=0.006)
    assert run.series["locked_down"].any() and run.measures["ever_ill"] > 10_000
