"""Abstraction on its defaults is right, and at work, in 200 models. HOLON_SEEDS=FIRST-LAST chooses others."""

import functools

import pytest
from conftest import Holon
from fidelity import check_sticky_model, chosen_models

MODELS = chosen_models("1-200")


@pytest.fixture(scope="module")
def verdict_on(tmp_path_factory):
    holon = Holon(tmp_path_factory.mktemp("sticky"))
    return functools.cache(lambda seed: check_sticky_model(holon, seed))


@pytest.mark.parametrize("seed", MODELS)
def test_abstraction_keeps_the_measures(verdict_on, seed):
    assert not verdict_on(seed).misses, str(verdict_on(seed))


def test_a_third_of_the_models_subsume_half_their_agents(verdict_on):
    assert 3 * sum(verdict_on(seed).subsumed >= 0.5 for seed in MODELS) >= len(MODELS)
