"""Sums over neighbours that move an agent, against NumPy in double precision."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

SIDE, REACH = 8, 2
QUANTUM = SIDE / 2**32
WAVE = "sin(pi * d) / 50"


def wave(d):
    return np.sin(np.pi * d) / 50


# The size of a term at distance d, a condition, and the same for NumPy.
SMOOTH = {
    "wave": (WAVE, "true", wave),
    "spring": ("(d - 1.2) / 50", "true", lambda d: (d - 1.2) / 50),
    "morse": ("(exp(-d / 2) - 2 * exp(-d)) / 50", "true", lambda d: (np.exp(-d / 2) - 2 * np.exp(-d)) / 50),
    "shell": (
        "0.01 / d",
        "other.distance > unit and other.distance <= 1.5 * unit",
        lambda d: 0.01 / d * (d > 1) * (d <= 1.5),
    ),
    "weakly_singular": ("0.01 + 1e-12 / d", "other.distance > 0", lambda d: 0.01 + 1e-12 / d),
}
ROUGH = {
    "singular": ("1e-12 / d ^ 2", "other.distance > 0", lambda d: 1e-12 / d**2),
    "root": ("sqrt(d) / 50", "true", lambda d: np.sqrt(d) / 50),
    "stepped": ("0.01 if d < 1 else -0.01", "true", lambda d: np.where(d < 1, 0.01, -0.01)),
    "kinked": ("max(1 - d, 0) / 50", "true", lambda d: np.maximum(1 - d, 0) / 50),
    "short": ("exp(-8 * d) / 50", "true", lambda d: np.exp(-8 * d) / 50),
    "spiked": (
        "0.01 + exp(-1e8 * (d - 1) ^ 2) / 50",
        "true",
        lambda d: 0.01 + np.exp(-1e8 * (d - 1) ** 2) / 50,
    ),
    "steep": ("d - 1.95", "other.distance > 1.9 * unit", lambda d: (d - 1.95) * (d > 1.9)),
}
LAWS = SMOOTH | ROUGH


def scatter(random, count, dimensions):
    """Points that fixed point holds exactly, and that are not round in any unit."""
    return (random.integers(2**32, size=(count, dimensions)) + 1 / 512) * QUANTUM


def ways_between(points):
    offset = points[None] - points[:, None]
    offset -= np.round(offset / SIDE) * SIDE
    return offset, np.linalg.norm(offset, axis=2)


def terms_of(law, offset, distance):
    is_near = (distance > 0) & (distance <= REACH)
    safe = np.where(is_near, distance, 1)
    return (is_near * law(safe) / safe)[..., None] * offset


def pull(size, condition="true"):
    query = f"sum(({size}) * unit * other.direction over agent within {REACH} * unit where {condition})"
    return re.sub(r"\bd\b", "(other.distance / unit)", query)


def moves(holon, actions, kinds, points, unit=1.0, **options):
    """Runs one step, in which each agent takes the action of its kind. Also returns the run."""
    # Agents that a file places would see round offsets, which are always summed in double precision.
    names = ["east", "north", "up"][: points.shape[1]]
    rows = [["type", *"xyz"[: len(names)], *names]]
    rows += ([f"t{kind}", *point, *point] for kind, point in zip(kinds, points * unit, strict=True))
    holon.write("start.csv", "\n".join(",".join(map(str, row)) for row in rows))
    state = dict.fromkeys(["kept", *names], 0)
    types = {f"t{kind}": {"state": state, "rules": [{"do": do}]} for kind, do in enumerate(actions)}
    run = holon.run(
        f"""
        parameters: {{unit: {unit}}}
        space: {{size: {[SIDE * unit] * points.shape[1]}, periodic: true}}
        time: {{steps: 1}}
        contacts: false
        types: {types}
        start: {{file: start.csv, set: {{position: "[{", ".join(names)}]"}}}}
        """,
        **options,
    )
    moved = run.agents()["position"] / unit - points
    return moved - np.round(moved / SIDE) * SIDE, run


def excess(moved, exact):
    """The error beyond that of a move in single precision, and of the position that it reaches."""
    return (abs(moved - exact) - 2**-23 * abs(exact) - QUANTUM).max(1)


@pytest.mark.parametrize(("dimensions", "unit"), [(3, 1.0), (2, 2.0**-40), (3, 2.0**28)])
def test_only_smooth_laws_are_summed_in_single_precision(holon, dimensions, unit):
    random = np.random.default_rng(dimensions)
    points = scatter(random, 50 * len(LAWS), dimensions)
    kinds = np.arange(len(points)) % len(LAWS)
    # Each kind has pairs that coincide, that nearly do, and that single precision would put on a bound.
    gaps = [0, 300 * QUANTUM, 1e-3, *(bound + side * 12 * QUANTUM for bound in (1, 1.5) for side in (-1, 1))]
    pairs = points[: 2 * len(gaps) * len(LAWS)].reshape(len(gaps), 2, len(LAWS), dimensions)
    for gap, (first, second) in zip(gaps, pairs, strict=True):
        second[:] = first
        second[:, 0] = (first[:, 0] + round(gap / QUANTUM) * QUANTUM) % SIDE
    actions = [f"move({pull(size, condition)})" for size, condition, _ in LAWS.values()]
    moved, run = moves(holon, actions, kinds, points, unit)

    offset, distance = ways_between(points)
    for kind, (name, (_, _, law)) in enumerate(LAWS.items()):
        terms = terms_of(law, offset[kinds == kind], distance[kinds == kind])
        error = excess(moved[kinds == kind], terms.sum(1))
        allowed = 2e-6 * np.linalg.norm(terms, axis=2).sum(1)
        assert (error <= allowed).all(), name
        assert (error > 0).any() == (name in SMOOTH), name
    for ranks, kernels in ((3, "portable"), (1, "avx2")):
        _, other = moves(holon, actions, kinds, points, unit, ranks=ranks, env={"HOLON_SIMD": kernels})
        assert other.checksum == run.checksum


def test_a_sum_that_is_kept_or_judged_is_in_double_precision(holon):
    points = scatter(np.random.default_rng(4), 300, 3)
    kinds = np.arange(len(points)) % 3
    total = pull(WAVE)
    actions = [f"kept = {total}.x", f"move({total}); kept = {total}.x", f"move({total} * length({total}))"]
    moved, run = moves(holon, actions, kinds, points)
    exact = terms_of(wave, *ways_between(points)).sum(1)
    assert_allclose(run.agents()["kept"][kinds < 2], exact[kinds < 2, 0], rtol=0, atol=1e-14)
    assert excess(moved, exact)[kinds == 1].max() <= 0
    assert excess(moved, exact * np.linalg.norm(exact, axis=1)[:, None])[kinds == 2].max() <= 0


def test_pairs_near_their_rest_length_keep_their_digits(holon):
    stretches = 10.0 ** -np.arange(1, 8)
    first = scatter(np.random.default_rng(5), len(stretches), 3)
    first[:, 1:] = first[:, 1:] % 0.25 + [divmod(i, 3) for i in range(len(first))] * np.array(2.5)
    second = (first + np.round((1 + stretches) / QUANTUM)[:, None] * [QUANTUM, 0, 0]) % SIDE
    points = np.vstack([first, second])
    moved, _ = moves(holon, [f"move({pull('d - 1')})"], [0] * len(points), points)
    exact = terms_of(lambda d: d - 1, *ways_between(points)).sum(1)
    assert_allclose(exact[: len(first), 0], stretches, rtol=0.02)
    assert_allclose(moved, exact, rtol=1e-5, atol=QUANTUM / 256)


def test_a_thousand_neighbours_that_all_pull_one_way_do_not_overflow(holon):
    points = scatter(np.random.default_rng(6), 1100, 3) % 0.25
    points[::100, 0] += 1.5
    moved, _ = moves(holon, [f"move({pull('0.001')})"], [0] * len(points), points)
    terms = terms_of(lambda d: 0.001, *ways_between(points))
    assert_allclose(moved, terms.sum(1), rtol=0, atol=2e-6)
