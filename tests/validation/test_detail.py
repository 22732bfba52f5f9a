"""The city and the subway at each level of detail, from small to large."""

import pytest
from fidelity import agree


# The station is overrun long before it holds 20,000, so the largest runs are shorter.
@pytest.mark.parametrize("example", ["city", "subway"])
@pytest.mark.parametrize("agents, steps", [(1000, 3000), (5000, 1600), (20000, 500)])
def test_meso_keeps_the_measures_of_micro(holon, example, agents, steps):
    def measures(detail):
        flags = ["--steps", steps, "--snapshot-every", 0]
        return [
            holon.run(example, *flags, "--seed", seed, agents=agents, detail=detail).measures
            for seed in (1, 2)
        ]

    micro, meso = measures("micro"), measures("meso")
    for name in micro[0]:
        assert agree([run[name] for run in meso], [run[name] for run in micro]), name


def test_people_in_a_small_city_still_use_objects_at_macro(holon):
    micro, macro = (
        sum(
            holon.run("city", "--seed", seed, agents=1000, detail=detail).measures["uses"]
            for seed in range(1, 7)
        )
        for detail in ("micro", "macro")
    )
    assert macro == pytest.approx(micro, rel=0.3)
