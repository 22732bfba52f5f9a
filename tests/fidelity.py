"""Checks that abstraction leaves a model's measures within 5%, or within noise, of the plain run's.

As a script, it prints a line for each of the sticky models that it is given. The program is named by $HOLON.
"""

import argparse
import hashlib
import math
import os
import shelve
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import sticky_models
from conftest import Holon

MARGIN = 0.05
STANDARD_ERRORS = 3
FIRST_SEEDS = range(1, 5)
FRESH_SEEDS = range(101, 131)


@dataclass
class Verdict:
    measures: list
    misses: dict  # For each measure that is off, its means with abstraction and without.
    subsumed: float  # The largest share of the agents at one time, as a mean over seeds.
    seeds: int

    def __str__(self):
        misses = [f"{name} {on:.4g} on, {off:.4g} off" for name, (on, off) in self.misses.items()]
        return f"{'MISS ' + '; '.join(misses) if misses else 'right'} ({self.seeds} seeds)"


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def chosen_models(default):
    return seed_range(os.environ.get("HOLON_SEEDS", default))


def agree(on, off):
    noise = STANDARD_ERRORS * math.sqrt((statistics.variance(on) + statistics.variance(off)) / len(on))
    plain = statistics.mean(off)
    return abs(statistics.mean(on) - plain) <= max(MARGIN * abs(plain), noise)


def run_once(holon, model, seed, abstraction):
    """The last measures, and the largest share of agents that was subsumed."""
    flags = ["--seed", seed, "--abstraction", abstraction, "--quiet", "--overwrite"]
    run = holon.run(model, *flags, out=holon.folder / "fidelity")
    series = run.series
    return run.measures, max(series["subsumed"] / series["agents"].clip(min=1))


def plain_measures(holon, model, seed, cache):
    key = f"{hashlib.sha256(model.read_bytes()).hexdigest()} {seed}"
    if key not in cache:
        cache[key], _ = run_once(holon, model, seed, "off")
    return cache[key]


def compare(holon, model, seeds, cache):
    abstracted, shares = zip(*(run_once(holon, model, seed, "on") for seed in seeds), strict=True)
    plain = [plain_measures(holon, model, seed, cache) for seed in seeds]
    misses = {}
    for name in plain[0]:
        on, off = ([measures[name] for measures in side] for side in (abstracted, plain))
        if not agree(on, off):
            misses[name] = statistics.mean(on), statistics.mean(off)
    return Verdict(list(plain[0]), misses, statistics.mean(shares), len(seeds))


def check_sticky_model(holon, seed, cache=None, rerun=True):
    """A few seeds give a poor estimate of the noise, so many fresh ones decide a miss."""
    model = holon.write(f"sticky-{seed}.yaml", sticky_models.model(seed))
    cache = {} if cache is None else cache
    verdict = compare(holon, model, FIRST_SEEDS, cache)
    return compare(holon, model, FRESH_SEEDS, cache) if verdict.misses and rerun else verdict


def report(holon, seeds, cache, rerun):
    verdicts = {}
    for seed in seeds:
        verdict = verdicts[seed] = check_sticky_model(holon, seed, cache, rerun)
        features = " ".join(sticky_models.features(seed))
        print(f"{seed:3} {verdict.subsumed:4.0%} subsumed  {features}: {verdict}", flush=True)
    missed = [seed for seed, verdict in verdicts.items() if verdict.misses]
    halves = sum(verdict.subsumed >= 0.5 for verdict in verdicts.values())
    print(f"Of {len(verdicts)}, {halves} subsume half their agents, and {len(missed)} miss:", *missed)
    return not missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=seed_range, metavar="SEED[-LAST]")
    parser.add_argument("--no-rerun", action="store_true", help="do not rerun a miss on fresh seeds")
    parser.add_argument("--cache", metavar="FILE", help="keep the plain runs' measures there, and reuse them")
    options = parser.parse_args()
    seeds = [seed for models in options.models for seed in models]
    with tempfile.TemporaryDirectory() as folder, shelve.open(options.cache or f"{folder}/cache") as cache:
        holon = Holon(Path(folder))
        holon.program = str(Path(holon.program).resolve())
        sys.exit(not report(holon, seeds, cache, not options.no_rerun))


if __name__ == "__main__":
    main()
