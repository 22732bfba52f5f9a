"""Abstraction is right, and has one answer, for models that no one has tuned.

HOLON_SEEDS=FIRST-LAST chooses others.
"""

import os
import random

import pytest
import sticky_models
from conftest import assert_same_course
from fidelity import check_sticky_model, chosen_models


@pytest.mark.slow
@pytest.mark.parametrize("seed", chosen_models("1-12"))
def test_abstraction_keeps_the_measures(holon, seed):
    verdict = check_sticky_model(holon, seed)
    assert not verdict.misses, str(verdict)


# Two run under the sanitizers too.
SEEDS = [
    pytest.param(seed, marks=[] if seed < 3 or "HOLON_SEEDS" in os.environ else pytest.mark.slow)
    for seed in chosen_models("1-12")
]


@pytest.mark.parametrize("seed", SEEDS)
def test_ranks_and_restarts_change_nothing(holon, seed):
    draw, text = random.Random(seed), sticky_models.model(seed)
    whole = holon.run(text)
    steps, pieces = whole.summary["steps"], holon.folder / "pieces"
    for stop in [*sorted(draw.sample(range(1, steps), 2)), steps]:
        engine = f"engine: {{skin: {draw.choice([0.1, 0.5, 1])}, rebalance_every: 150, imbalance: 0}}\n"
        flags = "--resume", "--steps", stop, "--checkpoint-every", stop
        kernels = {"HOLON_SIMD": draw.choice(["portable", "avx2"])}
        resumed = holon.run(text + engine, *flags, ranks=draw.choice([1, 2, 3]), out=pieces, env=kernels)
    assert_same_course(resumed, whole)
