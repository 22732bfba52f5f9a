"""examples/outbreak.yaml in vectorised NumPy, with the same measures each day and the same tree of cases."""

import csv
import datetime
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.harness import ROOT, Timing

SUSCEPTIBLE, EXPOSED, INFECTIOUS, RECOVERED, DEAD = range(5)
REFUSED, AWAITED, GIVEN = range(3)
AT_HOME, AT_SCHOOL, AT_WORK, AT_LARGE = 0.08, 0.0004, 0.006, 0.12
FIRST_CASES, UPTAKE, PROTECTION, LOCKDOWN_DAYS, LOCKDOWN_MIXING = 0.0005, 0.85, 0.8, 28, 0.2
RISK_AGES, RISKS = np.array([0, 40, 60, 80]), np.array([0.0001, 0.002, 0.02, 0.1])
INPUTS = ROOT / "examples/outbreak"

Indices = NDArray[np.intp]


def read_rows(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return [row for row in csv.reader(file) if not row[0].startswith("#")][1:]


def offered_ages(days: int) -> list[int]:
    """By day, from 0."""
    start, ages = datetime.date(2027, 1, 1), [0] * (days + 1)
    for date, age in read_rows(INPUTS / "vaccination.csv"):
        first = (datetime.date.fromisoformat(date) - start).days
        ages[first:] = [int(age)] * len(ages[first:])
    return ages


class Population:
    """Keys count from 1, and 0 is for those who have none."""

    def __init__(self, size: int, random: np.random.Generator) -> None:
        homes = np.array(read_rows(INPUTS / "households.csv"), dtype=np.int8)
        drawn = homes[random.integers(len(homes), size=size)]
        drawn = drawn[: int(np.searchsorted(drawn.sum(axis=1).cumsum(), size)) + 1]
        cells = np.repeat(np.arange(drawn.size), drawn.ravel())[:size]
        self.random, self.size = random, size
        self.home = cells // homes.shape[1] + 1
        self.age = (10 * (cells % homes.shape[1]) + random.integers(10, size=size)).astype(np.int16)
        self.school = np.where((self.age >= 5) & (self.age < 18), self.home // 1000 + 1, 0)
        jobs = random.uniform(0, size / 40, size).astype(np.intp) + 1
        self.work = np.where((self.age >= 18) & (self.age < 65), jobs, 0)
        self.groups = [int(key.max()) + 1 for key in (self.home, self.school, self.work)]
        self.stage = np.where(random.random(size) < FIRST_CASES, EXPOSED, SUSCEPTIBLE).astype(np.int8)
        self.stage_ends = np.zeros(size, np.float32)
        self.vaccine = np.where(random.random(size) < UPTAKE, AWAITED, REFUSED).astype(np.int8)
        self.susceptibility = np.where(self.stage == SUSCEPTIBLE, 1, 0).astype(np.float32)
        self.infector = np.full(size, -1)

    def infect(self, ill: Indices, mixing: float, day: int) -> None:
        keys, rates = (self.home, self.school, self.work), (AT_HOME, mixing * AT_SCHOOL, mixing * AT_WORK)
        at_large = mixing * AT_LARGE / self.size * len(ill)
        exposure, by_group = np.full(self.size, at_large, np.float32), []
        for key, groups, rate in zip(keys, self.groups, rates, strict=True):
            rates_in_groups = np.bincount(key[ill], minlength=groups).astype(np.float32) * np.float32(rate)
            rates_in_groups[0] = 0
            by_group.append(rates_in_groups)
            exposure += rates_in_groups.take(key, mode="wrap")
        exposure *= self.susceptibility
        # The chance is a little under the exposure, so only a few need its exponential.
        luck = self.random.random(self.size, np.float32)
        cases = np.flatnonzero(luck < exposure)
        cases = cases[luck[cases] < -np.expm1(-exposure[cases])]
        self.stage[cases], self.susceptibility[cases] = EXPOSED, 0
        self.stage_ends[cases] = day + self.random.gamma(4, 0.75, len(cases))
        shares = [rates[key[cases]] for key, rates in zip(keys, by_group, strict=True)]
        bounds = np.cumsum([*shares, np.full(len(cases), at_large)], axis=0)
        setting = (self.random.random(len(cases)) * bounds[-1] >= bounds[:-1]).sum(axis=0)
        for number, key in enumerate(keys):
            self.trace(cases[setting == number], ill, key)
        others = cases[setting == len(keys)]
        self.infector[others] = ill[self.random.integers(max(len(ill), 1), size=len(others))]

    def trace(self, cases: Indices, ill: Indices, key: Indices) -> None:
        ill = ill[np.argsort(key[ill])]
        first, end = np.searchsorted(key[ill], key[cases]), np.searchsorted(key[ill], key[cases], "right")
        self.infector[cases] = ill[self.random.integers(first, end)]

    def progress(self, exposed: Indices, ill: Indices, day: int) -> None:
        onsets, ended = exposed[self.stage_ends[exposed] <= day], ill[self.stage_ends[ill] <= day]
        self.stage[onsets] = INFECTIOUS
        self.stage_ends[onsets] = day + self.random.gamma(4, 1.25, len(onsets))
        risks = RISKS[np.searchsorted(RISK_AGES, self.age[ended], "right") - 1]
        self.stage[ended] = np.where(self.random.random(len(ended)) < risks, DEAD, RECOVERED)

    def vaccinate(self, least_age: int) -> None:
        due = np.flatnonzero((self.vaccine == AWAITED) & (self.age >= least_age))
        self.vaccine[due] = GIVEN
        self.susceptibility[due] *= 1 - PROTECTION

    def measure(self) -> dict[str, float]:
        return {
            "ill": np.count_nonzero(self.stage == INFECTIOUS),
            "ever_ill": np.count_nonzero(self.stage),
            "deaths": np.count_nonzero(self.stage == DEAD),
            "vaccinated": np.count_nonzero(self.vaccine == GIVEN),
        }


def run(size: int, days: int, seed: int = 1) -> Timing:
    people, ages = Population(size, np.random.default_rng(seed)), offered_ages(days)
    series, locked_until, began = [people.measure()], 0, time.perf_counter()
    for day in range(1, days + 1):
        exposed, ill = (np.flatnonzero(people.stage == stage) for stage in (EXPOSED, INFECTIOUS))
        if day > locked_until and len(ill) >= 0.01 * size:
            locked_until = day + LOCKDOWN_DAYS - 1
        people.infect(ill, LOCKDOWN_MIXING if day <= locked_until else 1, day)
        people.progress(exposed, ill, day)
        people.vaccinate(ages[day])
        series.append(people.measure())
    return Timing(time.perf_counter() - began, size * days, series[-1])
