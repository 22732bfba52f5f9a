"""Abstraction is right for models that no one has tuned. HOLON_SEEDS=FIRST-LAST chooses others."""

import pytest
from fidelity import check_sticky_model, chosen_models


@pytest.mark.slow
@pytest.mark.parametrize("seed", chosen_models("1-12"))
def test_abstraction_keeps_the_measures(holon, seed):
    verdict = check_sticky_model(holon, seed)
    assert not verdict.misses, str(verdict)
