"""The examples show what their descriptions say."""

import numpy as np
import pytest
from moments import step_when

pytestmark = pytest.mark.slow


def correlation(earlier, later, lag):
    return np.corrcoef(earlier[:-lag], later[lag:])[0, 1]


def test_foxes_follow_rabbits_in_lasting_cycles(holon):
    series = holon.run("predators", "--steps", 900).series
    assert series["step"][-1] == 900
    rabbits, foxes = series["rabbits"][300:], series["foxes"][300:]
    assert correlation(foxes, foxes, 85) < -0.5 and correlation(foxes, foxes, 170) > 0.4
    assert correlation(rabbits, foxes, 50) > 0.7
    assert foxes[-200:].max() > 1.5 * foxes[-200:].min()


def test_a_trail_brings_in_more_food(holon):
    marked, unmarked = (holon.run("ants", "--steps", 500, marking=marking).measures for marking in (1, 0))
    assert marked["delivered"] > 3 * unmarked["delivered"] > 0
    assert marked["on_trail"] > 100 and unmarked["on_trail"] == 0


def test_a_rumour_outlives_its_first_hearers_unless_they_are_quiet(holon):
    told = holon.run("rumour", "--snapshot-every", 300)
    has_spread = (told.series["knowing"] > 5) & (told.series["step"] % 300 == 0)
    first, last = told.agents(step_when(told, has_spread, "several have heard", share=0)), told.agents()
    hearers = first["id"][first["knows"] == 1]
    assert len(hearers) > 5 and np.isin(hearers, last["id"]).mean() < 0.2
    assert told.measures["knowing"] > told.measures["people"] / 2
    assert holon.run("rumour", telling=0.002).measures["knowing"] == 0


def test_a_small_clot_slows_the_flow_in_a_vessel_and_needs_thrombin_to_grow(holon):
    run, without = (holon.run("vessel", secretion=secretion) for secretion in (0.03, 0))
    assert 2 * without.measures["clot"] < run.measures["clot"] < 0.2 * run.summary["agents"]
    assert 0.2 < run.measures["flow_rate"] / run.series["flow_rate"][0] < 0.8
    assert np.all(abs(run.series["agents"] / 5000 - 1) < 0.1) and not run.series["leaked"].any()


def test_a_thrombus_occludes_a_venule_unless_the_flow_is_too_fast(holon):
    slow, fast = (
        holon.run("occlusion", diameter=15, length=60, duration=duration, shear=shear)
        for shear, duration in ((40, 300), (400, 60))
    )
    assert slow.measures["flow_rate"] < 0.052 * slow.series["flow_rate"][0] and slow.series["time"][-1] < 300
    assert fast.measures["flow_rate"] > 0.2 * fast.series["flow_rate"][0]
    assert np.interp(60, slow.series["time"], slow.series["clot"]) > 1.5 * fast.measures["clot"]
