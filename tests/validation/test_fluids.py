"""The fluid against Ghia's tables in $HOLON_DATA/flow, and the checks of it that take minutes."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "tests/system"))
from test_fluid import CYLINDER, probe_type, probes

SEEDS = range(1, 5)


@pytest.mark.parametrize("column, reynolds, cells", [(1, 100, 64), (2, 1000, 128)])
def test_a_driven_cavity_has_all_of_ghias_centre_lines(holon, column, reynolds, cells):
    table = np.loadtxt(Path(os.environ["HOLON_DATA"]) / "flow/ghia-cavity.dat")
    model = f"""
space: {{size: [1, 1]}}
time: {{step: 1, steps: 1}}
fluid: {{viscosity: 1 / {reynolds}, spacing: 1 / {cells}, moving: {{y_max: [1, 0]}}}}
{probe_type()}start:
{probes([*((0.5, y) for y in table[:, 0]), *((x, 0.5) for x in table[:, 6])])}"""
    upright, level = np.split(holon.run(model).agents()["u"], 2)
    error = max(abs(upright[:, 0] - table[:, column]).max(), abs(level[:, 1] - table[:, 6 + column]).max())
    print(f"largest error {error:.4f}")
    assert error < 0.02


def test_a_cylinder_that_sheds_vortices_is_followed_in_time(holon):
    series = holon.run(CYLINDER, "--steps", 200, U=1, h=0.41 / 60).series
    rises = series["time"][1:][np.diff(np.sign(series["lift"])) > 0]
    strouhal = 0.1 / np.diff(rises).mean()
    print(f"Strouhal number {strouhal:.3f}")
    assert strouhal == pytest.approx(0.3, rel=0.05)


def test_a_thrombus_grows_fastest_at_a_middling_shear(holon):
    shears = 10, 20, 40, 60, 100, 200, 400
    rates = np.array(
        [
            [
                holon.run("occlusion", "--seed", seed, shear=shear, duration=60).measures["growth_rate"]
                for seed in SEEDS
            ]
            for shear in shears
        ]
    )
    for shear, row in zip(shears, rates, strict=True):
        print(
            f"shear {shear}: {row.mean():.2f} +- {row.std(ddof=1) / np.sqrt(len(row)):.2f} platelets a second"
        )
    means = rates.mean(axis=1)
    assert means.max() > 2 * means[0] and means.max() > 2 * means[-1]


def test_abstraction_keeps_the_time_to_occlusion(holon):
    on, off = (
        [holon.run("occlusion", "--seed", seed, "--abstraction", mode) for seed in SEEDS]
        for mode in ("on", "off")
    )
    times = [[run.series["time"][-1] for run in side] for side in (on, off)]
    print(
        "seconds to occlusion:",
        *times,
        "subsumed:",
        [(run.summary["subsumed"], run.measures["clot"]) for run in on],
    )
    for run in on + off:
        assert run.measures["flow_rate"] < 0.0505 * run.series["flow_rate"][0]
    assert min(run.summary["subsumed"] for run in on) > 50
    assert np.mean(times[0]) == pytest.approx(np.mean(times[1]), rel=0.05)
