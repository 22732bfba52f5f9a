"""Norms from measured speeds, which $HOLON_DATA/traffic holds."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import only_message
from scipy import stats

TRAFFIC = Path(os.environ["HOLON_DATA"]) / "traffic"
DRAW = """
space: {size: [1, 1]}
time: {steps: 0}
include: norms.yaml
types: {driver: {state: {pace: 0, size: 0}}}
start: [{add: {driver: 50000}, profiles: inferred}]
"""


@pytest.mark.parametrize("seed", range(5))
def test_norms_from_half_of_the_speeds_give_the_other_half(holon, seed):
    header, *rows = (TRAFFIC / "cambridgeshire-speeds.csv").read_text().splitlines()
    seen, unseen = np.array_split(np.random.default_rng(seed).permutation(rows), 2)
    holon.write("half.csv", "\n".join([header, *seen]))
    assert holon.call("infer", "half.csv", "--columns", "speed=pace").returncode == 0
    drawn = holon.run(DRAW).agents()["pace"].round()
    distance = stats.ks_2samp(drawn, [float(row.split(",")[1]) for row in unseen]).statistic
    print(f"Kolmogorov-Smirnov distance {distance:.3f}")
    assert distance < 0.05


@pytest.mark.parametrize(
    "name, columns", [("songdo", "mean_speed_kmh=pace,length_m=size"), ("ngsim-us101", "speed_ms=pace")]
)
def test_a_small_file_gives_usable_norms(holon, name, columns):
    path = TRAFFIC / f"{name}-vehicles.csv"
    assert holon.call("infer", path, "--columns", columns).returncode == 0
    speeds = np.genfromtxt(path, delimiter=",", names=True)[columns.split("=")[0]]
    assert stats.ks_2samp(holon.run(DRAW).agents()["pace"], speeds[~np.isnan(speeds)]).pvalue > 0.2


def test_too_few_rows_are_said_to_be_so(holon):
    done = holon.call("infer", TRAFFIC / "ngsim-us101-vehicles.csv", "--columns", "speed_ms,headway_s")
    assert "vehicles.csv:2: column 'headway_s' is empty" in done.stderr
    done.stderr = done.stderr.replace("holon: warning", "warning")
    assert "too few rows" in only_message(done, 2)
