"""One answer, for models that no one has written. HOLON_SEEDS=FIRST-LAST chooses others."""

import os
import random

import pytest
from conftest import assert_same_course
from random_models import Patches, Spaceless, random_model
from random_turns import TurnsInSpace, TurnsOnPatches

FIRST, LAST = map(int, os.environ.get("HOLON_SEEDS", "1-33").split("-"))
# One of each kind of space runs under the sanitizers too.
SEEDS = [
    pytest.param(seed, marks=[] if seed in range(5, 11) or "HOLON_SEEDS" in os.environ else pytest.mark.slow)
    for seed in range(FIRST, LAST + 1)
]


@pytest.mark.parametrize("seed", SEEDS)
def test_ranks_and_a_restart_change_nothing(holon, seed, kind=None):
    text, steps = random_model(seed, kind)
    model, draw = holon.write("model.yaml", text), random.Random(seed)
    before, after = draw.sample([1, 2, 2, 3, 3, 4, 7], 2)
    tuning = {"skin": draw.choice([0, 0.1, 1]), "rebalance": draw.choice([1, 7])}
    first = holon.run(model, "--steps", draw.randint(1, steps - 1), ranks=before, **tuning)
    kernels = {"HOLON_SIMD": draw.choice(["portable", "avx2"])}
    resumed = holon.run(
        model, "--resume", "--steps", steps, ranks=after, out=first.folder, env=kernels, **tuning
    )
    assert_same_course(resumed, holon.run(model))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_nor_do_they_on_patches(holon, seed):
    test_ranks_and_a_restart_change_nothing(holon, seed, Patches)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_nor_do_they_without_a_space(holon, seed):
    test_ranks_and_a_restart_change_nothing(holon, seed, Spaceless)


@pytest.mark.parametrize("kind", [TurnsInSpace, TurnsOnPatches])
@pytest.mark.parametrize("seed", SEEDS[::6])
def test_nor_do_they_in_turns(holon, seed, kind):
    test_ranks_and_a_restart_change_nothing(holon, seed, kind)
