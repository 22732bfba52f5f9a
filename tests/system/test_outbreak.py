"""The outbreak example, against a plain loop over each infectious person's contacts."""

import collections
import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

PEOPLE, DAYS, FIRST_CASES = 2500, 100, 0.004
OFFERED = [(120, 18), (104, 30), (90, 40), (73, 50), (59, 60), (45, 70), (31, 80), (0, 200)]  # by day, an age


def make_people(draw):
    homes = np.loadtxt(ROOT / "examples/outbreak/households.csv", int, delimiter=",", skiprows=2)
    people, home = [], 0
    while len(people) < PEOPLE:
        home += 1
        for decade in np.repeat(range(9), draw.choice(homes)):
            age = 10 * decade + draw.randrange(10)
            places = [("home", home, 0.08), ("town", 0, 0.12 / PEOPLE)]
            places += [("school", home // 1000, 0.0004)] * int(5 <= age < 18)
            places += [("work", int(draw.uniform(0, PEOPLE / 40)), 0.006)] * int(18 <= age < 65)
            stage = "exposed" if draw.random() < FIRST_CASES else "susceptible"
            people.append(
                SimpleNamespace(
                    age=age,
                    places=places,
                    stage=stage,
                    ends=0,
                    willing=draw.random() < 0.85,
                    vaccinated=False,
                    at_home=False,
                )
            )
    return people[:PEOPLE]


def outbreak(seed):
    draw = random.Random(seed)
    people, locked_until, locked_days = make_people(draw), 0, 0
    for day in range(1, DAYS + 1):
        ill = collections.Counter(
            place for one in people if one.stage == "infectious" for place in one.places
        )
        if day > locked_until and ill["town", 0, 0.12 / PEOPLE] >= 0.01 * PEOPLE:
            locked_until = day + 27
        mixing = 0.2 if day <= locked_until else 1
        locked_days += day <= locked_until
        least_age = next(age for first, age in OFFERED if day >= first)
        for one in people:
            if one.stage == "susceptible":
                home, *others = (ill[place] * place[2] for place in one.places)
                rate = home + mixing * sum(others)
                if draw.random() < -math.expm1(-rate * (0.2 if one.vaccinated else 1)):
                    one.stage, one.ends = "exposed", day + draw.gammavariate(4, 0.75)
                    one.at_home = draw.random() * rate < home
            elif one.stage == "exposed" and day >= one.ends:
                one.stage, one.ends = "infectious", day + draw.gammavariate(4, 1.25)
            elif one.stage == "infectious" and day >= one.ends:
                one.stage = "over"
            one.vaccinated |= one.willing and one.age >= least_age
    ever_ill = sum(one.stage != "susceptible" for one in people)
    return (
        ever_ill,
        sum(one.at_home for one in people) / ever_ill,
        sum(one.vaccinated for one in people),
        locked_days,
    )


def outcome(run):
    people = run.agents()
    cases = np.flatnonzero(people["infector"])
    at_home = people["home"][cases] == people["home"][people["infector"][cases].astype(int) - 1]
    ever_ill = run.measures["ever_ill"]
    return ever_ill, at_home.sum() / ever_ill, run.measures["vaccinated"], run.series["locked_down"].sum()


@pytest.mark.slow
def test_it_agrees_over_seeds_with_a_plain_loop(holon):
    runs = [
        holon.run("outbreak", "--steps", DAYS, "--seed", seed, agents=PEOPLE, first_cases=FIRST_CASES)
        for seed in range(10)
    ]
    ours, theirs = np.array([outcome(run) for run in runs]), np.array([outbreak(seed) for seed in range(10)])
    assert np.all(stats.ttest_ind(ours, theirs).pvalue > 0.002), (ours.mean(0), theirs.mean(0))
    assert ours[:, 3].mean() > 10


def test_each_case_was_infected_by_one_who_was_infectious(holon):
    run = holon.run(
        "outbreak", "--steps", 25, "--snapshot-every", 1, ranks=2, agents=PEOPLE, first_cases=0.02
    )
    susceptible, infectious, cases = 1, 3, 0
    before = run.agents(0)
    for day in range(1, 26):
        after = run.agents(day)
        new = (before["stage"] == susceptible) & (after["stage"] != susceptible)
        assert np.all(before["stage"][after["infector"][new].astype(int) - 1] == infectious)
        assert np.array_equal(after["infector"] != before["infector"], new)
        before, cases = after, cases + new.sum()
    assert cases > 50


def test_households_come_from_any_file_of_that_form(holon):
    header = "a_0_9;a_10_19;a_20_29;a_30_39;a_40_49;a_50_59;a_60_69;a_70_79;a_80"
    homes = holon.write("homes.csv", f"{header}\n2;0;0;1;0;0;0;0;0\n")
    people = holon.run("outbreak", "--steps", 0, agents=300, households=homes).agents()
    assert np.array_equal(people["home"], np.repeat(range(1, 101), 3))
    assert np.array_equal(people["age"] // 10, [0, 0, 3] * 100)
