"""Norms, profiles and generators, in a model without roads."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

NORMS = """
space: {size: [10, 10]}
time: {step: 0.5, steps: 0}
types: {cell: {state: {size: 0, age: 0, marked: false, made: time}}}
norms:
  root:
    parameters:
      size: {domain: [0, 200], default: 100}
      age: [0, 3]
  usual:
    reference: root
    parameters:
      size: {domain: [110, 130], default: 120, deviation: 5}
  odd:
    reference: root
    parameters:
      size: [50, 100]
      age: 2
    properties: {marked: true}
start: [{add: {cell: 20000}, profiles: usual}]
measures: {conforming: mean(norm.conforms), tolerated: mean(norm.tolerated), widest: max(norm.gap),
           rooted: mean(follows(root)), odd_ones: count(follows(odd))}
"""
START = "start: [{add: {cell: 20000}, profiles: usual}]"
SLICES = """generators:
  day:
    slices:
      - {between: [0, 10], rate: 200, profiles: {usual: 80%, odd: 20%}}
      - {between: [15, 20], rate: 0.6, profiles: odd}
sources: [{generator: day}]"""


def fits(values, distribution):
    return stats.kstest(values, distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize("mean, deviation", [(120, 5), (112, 0.5), (40, 4), (190, 4)])
def test_values_follow_their_distributions_within_their_domains(holon, mean, deviation):
    run = holon.run(NORMS.replace("deviation: 5", f"mean: {mean}, deviation: {deviation}"))
    cells = run.agents()
    assert fits(
        cells["size"], stats.truncnorm((110 - mean) / deviation, (130 - mean) / deviation, mean, deviation)
    )
    assert fits(cells["age"], stats.uniform(0, 3))
    assert abs(np.corrcoef(cells["size"], cells["age"])[0, 1]) < 0.03
    assert run.measures == {"conforming": 1, "tolerated": 1, "widest": 0, "rooted": 1, "odd_ones": 0}


@pytest.mark.parametrize(
    "distance, low, high",
    [
        ("", 110 - 0.25 * 110, 130 + 0.25 * 70),
        (', distance: "max(low - value, value - high) / 20"', 105, 135),
    ],
)
def test_violators_come_at_their_rate_and_within_the_largest_gap(holon, distance, low, high):
    run = holon.run(
        NORMS.replace(
            "deviation: 5}", f"deviation: 5{distance}}}\n    violation_rate: 0.3\n    largest_gap: 0.25"
        )
    )
    size = run.agents()["size"]
    assert (
        1 - run.measures["conforming"]
        == approx(np.mean((size < 110) | (size > 130)))
        == approx(0.3, abs=0.01)
    )
    assert (size.min(), size.max()) == approx((low, high), abs=0.1)
    assert run.measures["tolerated"] == 1 and 0.249 < run.measures["widest"] <= 0.25


def test_conformity_is_checked_as_agents_change(holon):
    model = NORMS.replace("made: time}", "made: time}, rules: [do: size += 7]").replace(
        "deviation: 5}", "distribution: fixed}\n    largest_gap: 0.2"
    )
    series = holon.run(model.replace("20000", "3"), "--steps", 13).series
    size = 120 + 7 * series["step"]
    assert series["widest"] == approx(np.clip((size - 130) / 70, 0, 1))
    assert list(series["conforming"]) == list(size <= 130) and list(series["tolerated"]) == list(size <= 144)


def test_the_start_has_its_shares_exactly(holon):
    cells = holon.run(
        NORMS.replace("20000}, profiles: usual", "90}, profiles: {usual: 2 / 3, odd: 1 / 3}")
    ).agents()
    odd = cells["marked"] == 1
    assert odd.sum() == 30 and np.all(cells["age"][odd] == 2) and np.all((cells["size"] <= 100) == odd)


def test_each_slice_has_its_rate_and_its_mix(holon):
    model = NORMS.replace(START, SLICES)
    run = holon.run(model, "--steps", 50)
    assert list(run.series["agents"][[1, 20, 30, 40, 50]]) == [100, 2000, 2000, 2003, 2003]
    odd = run.series["odd_ones"]
    assert odd[20] == approx(400, abs=55) and odd[50] == odd[20] + 3
    assert holon.run(model, "--steps", 50, ranks=3).checksum == run.checksum


def test_short_slices_lose_no_agents_and_come_before_their_source(holon):
    slices = ", ".join(f"{{between: [{i}, {i + 1}], rate: 0.3, profiles: odd}}" for i in range(20, 0, -1))
    source = f"sources: [{{rate: 2, profiles: usual, slices: [{slices}, {{between: [0, 1]}}]}}]"
    run = holon.run(NORMS.replace(START, source), "--steps", 50)
    assert (run.summary["agents"], run.measures["odd_ones"]) == (8, 6)


def test_profiles_keep_all_but_their_norms_when_those_are_replaced(holon):
    start = "profiles: {old: {norm: usual, set: {made: -1}}}\nstart: [{add: {cell: 40}, MIXES}]"
    cells = holon.run(
        NORMS.replace(START, start.replace("MIXES", "profiles: {old: 25%, usual: 75%}, norms: odd"))
    ).agents()
    assert np.all(cells["size"] <= 100) and np.sum(cells["made"] == -1) == 10


def test_an_included_file_serves_as_if_it_were_written_in_place(holon):
    head, rest = NORMS.split("norms:")
    norms, tail = rest.split("start:")
    holon.write("kinds.yaml", f"norms:{norms}")
    run = holon.run(f"{head}include: kinds.yaml\nstart:{tail}")
    assert run.checksum == holon.run(NORMS).checksum == holon.run(run.folder / "model.yaml").checksum


@pytest.mark.parametrize(
    "old, new, message",
    [
        (
            "[110, 130]",
            "[110, 230]",
            ":12: the domain of 'size', 110 to 230, is outside that of its reference on line 7",
        ),
        ("default: 120", "default: 20", ":12: the default of 'size', 20, is outside its domain"),
        ("[50, 100]", "[100, 50]", ":16: the domain of 'size' runs backwards"),
        ("size: [50", "sise: [50", ":16: "),
        ("  root:\n", "  root:\n    reference: odd\n", "the references go round in a circle"),
        ("[15, 20]", "[9, 20]", ":23: this slice, from 9 to 20, overlaps that on line 22"),
        ("odd: 20%", "odd: 10%", ":22: the shares of the profiles add up to 0.9"),
        ("profiles: odd}", "profiles: od}", ":23: there is no profile or norm 'od'; did you mean 'odd'?"),
        ("generator: day", "generator: night", ":24: there is no generator 'night'"),
    ],
)
def test_a_mistake_is_named_with_its_line(holon, old, new, message):
    assert message in holon.refusal(NORMS.replace(START, SLICES).replace(old, new))


def test_a_generator_is_checked_even_if_no_source_uses_it(holon):
    model = NORMS.replace(START, SLICES).replace("{generator: day}", "").replace("20%", "30%")
    assert ":22: the shares" in holon.refusal(model)
