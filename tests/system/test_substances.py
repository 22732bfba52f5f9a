"""Substances, against closed forms. Agents that stand still serve as probes."""

import numpy as np
import pytest

PROBE = """
  probe:
    state: {level: 0, slope: "0 * position"}
    rules: [{do: [level = c, slope = gradient(c)]}]
"""


def probes(run):
    agents = run.agents()
    chosen = agents["type"] == 0
    return agents["position"][chosen], agents["level"][chosen], agents["slope"][chosen]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_point_source_spreads_as_a_gaussian(holon, dimensions):
    side, spread, decay, steps = 30.5, 2.0, 0.1, 150
    centre = [side / 2] * dimensions
    run = holon.run(
        f"""
space: {{size: {[side] * dimensions}}}
time: {{step: 0.02, steps: {steps + 1}}}
substances: {{c: {{diffusion: {spread}, decay: {decay}, spacing: 0.5}}}}
types:{PROBE}
  source: {{rules: [{{at: 1, do: "secrete(c, 7 / dt)"}}]}}
start:
  - {{add: {{probe: 300}}, in: {{sphere: {{at: {centre}, radius: 6}}}}}}
  - {{add: {{source: 1}}, set: {{position: {centre}}}}}
""",
        ranks=2,
    )
    places, levels, slopes = probes(run)
    way, time = places[:, :dimensions] - centre, 0.02 * steps
    peak = 7 * np.exp(-decay * time) / (4 * np.pi * spread * time) ** (dimensions / 2)
    exact = peak * np.exp(-(way**2).sum(axis=1) / (4 * spread * time))
    np.testing.assert_allclose(levels, exact, rtol=0.02)
    exact_slopes = -way / (2 * spread * time) * exact[:, None]
    np.testing.assert_allclose(slopes[:, :dimensions], exact_slopes, atol=0.04 * np.abs(exact_slopes).max())


@pytest.mark.parametrize("uptake", ["constant", "proportional"])
def test_a_consuming_sphere_has_its_steady_profile_though_diffusion_is_very_fast(holon, uptake):
    spread, radius, bath = 1e7, 12, 20
    rate = 0.006 * spread if uptake == "constant" else 0.02 * spread
    run = holon.run(
        f"""
space: {{size: [42, 42, 42]}}
time: {{step: 1, steps: 12}}
regions:
  ball: {{sphere: {{at: [21, 21, 21], radius: {radius}}}}}
  bath: {{sphere: {{at: [21, 21, 21], radius: {bath - 0.35}}}}}
  all: {{box: {{from: [0, 0, 0], to: [42, 42, 42]}}}}
substances:
  c: {{diffusion: {spread}, spacing: 1, boundary: 1, fixed: [{{in: {{difference: [all, bath]}}, value: 1}}]}}
types:{PROBE}
  cell: {{rules: [{{when: inside(ball), do: "absorb(c, {rate} * {"1" if uptake == "constant" else "c"})"}}]}}
start:
  - {{add: {{probe: 300}}, in: {{sphere: {{at: [21, 21, 21], radius: 18}}}}}}
  - {{lattice: 1, type: cell}}
""",
        ranks=3,
    )
    places, levels, _ = probes(run)
    r = np.linalg.norm(places - 21, axis=1)
    if uptake == "constant":
        drain = rate / spread * radius**3 / 3
        inside = 1 - drain * (1 / radius - 1 / bath) - rate / spread * (radius**2 - r**2) / 6
    else:
        k = np.sqrt(rate / spread)
        flux = k * radius * np.cosh(k * radius) - np.sinh(k * radius)
        scale = 1 / (np.sinh(k * radius) / radius + flux * (1 / radius - 1 / bath))
        drain, inside = scale * flux, scale * np.sinh(k * r) / r
    exact = np.where(r < radius, inside, 1 - drain * (1 / r - 1 / bath))
    assert exact.min() < 0.8
    np.testing.assert_allclose(levels, exact, rtol=0.02)


def test_held_faces_give_a_straight_line_up_to_them_and_follow_events(holon):
    run = holon.run(
        f"""
parameters: {{high: 1}}
space: {{size: [19, 5], periodic: [false, true]}}
time: {{step: 1, steps: 12}}
substances: {{c: {{diffusion: 1e6, spacing: 1, boundary: {{x_min: 2, x_max: high}}, every: 2}}}}
types:{PROBE}
start: [{{add: {{probe: 200}}}}]
events: [{{at: 3, set: {{high: 40}}}}]
""",
        ranks=2,
    )
    places, levels, slopes = probes(run)
    np.testing.assert_allclose(levels, 2 + 2 * places[:, 0], atol=1e-4)
    np.testing.assert_allclose(slopes[:, :2], [[2, 0]] * 200, atol=1e-4)


CLOSED = """
parameters: {spread: 1, every: 1}
space: {size: [21, 13, 10], periodic: [true, false, false]}
time: {step: 0.5, steps: 24}
regions: {rock: {sphere: {at: [10, 6, 5], radius: 4}}}
walls: [{outside: rock}]
substances:
  c: {diffusion: spread, spacing: 1, every: every,
      start: [{in: {box: {from: [0, 0, 0], to: [3, 4, 5]}}, value: 2}]}
types: {cell: {radius: 0.1, rules: [{do: random_walk(1)}, {until: 12, do: "secrete(c, 0.25)"}]}}
start: [{add: {cell: 200}}]
measures: {total: amount(c), least: min(c), most: max(c)}
"""


@pytest.mark.parametrize("spread, every", [(0, 1), (0.3, 1), (2000, 3)])
def test_within_closed_boundaries_the_amount_is_what_was_put_in(holon, spread, every):
    series = holon.run(CLOSED, ranks=2, spread=spread, every=every).series
    updated = series["step"] // every * every
    np.testing.assert_allclose(series["total"], 120 + 25 * np.minimum(updated, 12), rtol=1e-11)
    assert series["least"].min() >= 0
    if spread > 1:
        open_volume = 21 * 13 * 10 - 4 / 3 * np.pi * 4**3
        np.testing.assert_allclose([series["least"][-1], series["most"][-1]], 420 / open_volume, rtol=0.01)


@pytest.mark.parametrize("passes", [False, True])
def test_a_wall_stops_a_substance_unless_it_is_told_to_pass(holon, passes):
    measures = holon.run(
        f"""
space: {{size: [20, 6]}}
time: {{step: 1, steps: 6}}
walls: [{{outside: {{box: {{from: [9, -1], to: [11, 7]}}}}}}]
substances: {{c: {{diffusion: 1000, spacing: 1, boundary: {{x_min: 1}}, through_walls: {passes}}}}}
types: {{probe: {{}}}}
start: [{{add: {{probe: 200}}}}]
measures: {{near: min(c over probe where position.x < 10), far: max(c over probe where position.x > 10)}}
"""
    ).measures
    assert measures == pytest.approx({"near": 1, "far": float(passes)}, abs=1e-3)


def test_agents_cannot_take_more_than_there_is_and_the_level_recovers(holon):
    series = holon.run(
        """
space: {size: [10, 10]}
time: {step: 1, steps: 30}
substances: {c: {diffusion: 100, spacing: 1, start: 1, boundary: 1}}
types: {cell: {rules: [{do: "absorb(c, 1e9 if step < 10 else 0.001)"}]}}
start: [{add: {cell: 500}}]
measures: {least: min(c), total: amount(c)}
"""
    ).series
    assert series["least"].min() >= 0 and series["total"][9] < 1
    assert series["least"][-1] > 0.99


def test_an_agent_reads_the_level_where_its_neighbour_is(holon):
    agents = holon.run(
        """
space: {size: [60, 20]}
time: {step: 1, steps: 5}
substances: {c: {diffusion: 1e7, spacing: 0.5, boundary: {x_min: 0, x_max: 60}}}
types:
  cell:
    state: {error: 0, read: 0}
    rules:
      - let: {next: nearest(cell within 0.5)}
        do:
          - error = max(abs(other.c - other.position.x) over cell within 9) + abs(next.c - next.position.x)
          - read = next.c
start: [{add: {cell: 400}}]
""",
        ranks=3,
    ).agents()
    assert agents["error"].max() < 1e-3 and 0 < np.count_nonzero(agents["read"]) < 400


@pytest.mark.parametrize(
    "substance, action, cause",
    [
        ("{diffusion: 1}", "halt()", "spacing"),
        ("{diffusion: -1, spacing: 1}", "remove()", "0 or more"),
        ("{diffusion: 1, spacing: 1e-7}", "remove()", "cells along an axis"),
        ("{diffusion: 0, spacing: 2e-5}", "remove()", "GB"),
        ("{diffusion: 1e15, spacing: 1}", "remove()", "check the units"),
        ("{diffusion: 1, spacing: 1, boundary: {z_min: 1}}", "remove()", "it is flat"),
        ("{diffusion: 1, spacing: 1, boundary: {y: 1}}", "remove()", "periodic"),
        ("{diffusion: 1, spacing: 1, boundary: 1 - step}", "mass = 1", "at step 2, 'c' would be held at -1"),
        ("{diffusion: 1, spacing: 1}", "c = 1", "secrete() or absorb()"),
        ("{diffusion: 1, spacing: 1}", "secrete(d, 1)", "no 'd' under 'substances'"),
        ("{diffusion: 1, spacing: 1}", "mass = c(position)", "only where an agent is"),
        ("{diffusion: 1, spacing: 1}", "mass = absorb(c, 1)", "absorb() is an action"),
        ("{diffusion: 1, spacing: 1}", "emit(c, 1)", "secrete() it"),
        ("{diffusion: 1, spacing: 1}", "absorb(c, -1)", "the rate for 'c' is -1"),
    ],
)
def test_a_mistake_is_named_with_its_line(holon, substance, action, cause):
    message = holon.refusal(
        f"""
space: {{size: [10, 10], periodic: [false, true]}}
time: {{step: 1, steps: 3}}
substances: {{c: {substance}}}
types: {{cell: {{rules: [{{do: "{action}"}}]}}}}
start: [{{add: {{cell: 5}}}}]
""",
        ranks=2 if "step" in cause else 1,
    )
    assert cause in message and (".yaml:3:" in message or ".yaml:4:" in message)


@pytest.mark.parametrize(
    "radius, walls, cause", [(0.5, "[]", "no cell of 'c'"), (3, "{outside: vessel}", "'through_walls: true'")]
)
def test_a_held_region_needs_an_open_cell(holon, radius, walls, cause):
    message = holon.refusal(
        f"""
space: {{size: [80, 80]}}
time: {{steps: 3}}
regions: {{vessel: {{circle: {{at: [10, 10], radius: {radius}}}}}}}
walls: {walls}
substances: {{c: {{diffusion: 1, spacing: 2, fixed: {{in: vessel, value: 1}}}}}}
types: {{cell: {{}}}}
""",
        ranks=2,
    )
    assert cause in message and ".yaml:5:" in message


# Cells, and what is beyond them on each axis: a level for each face, None if it is closed, or the other end.
GRIDS = {
    "walled": ([27, 21, 26], [(3, None), (None, 1), (2, 5)]),
    "flat": ([61, 70], [(None, None), (6, 1)]),
    "thin": ([1, 33, 2], [(3, 8), (None, 1), "periodic"]),
    "even ring": ([18, 9, 20], ["periodic", (1, None), "periodic"]),
    "odd ring": ([19, 9, 20], ["periodic", (1, None), (None, 7)]),
}


def solved_by_modes(start, beyond, coupling):
    """One step of backward Euler."""
    given, rates, modes = start.copy(), [], []
    for axis, (count, ends) in enumerate(zip(start.shape, beyond, strict=True)):
        following = np.roll(np.eye(count), 1, 1) if ends == "periodic" else np.eye(count, k=1)
        loss = 2 * np.eye(count) - following - following.T
        for end, level in zip((0, -1), () if ends == "periodic" else ends, strict=False):
            loss[end, end] += 1 if level else -1
            np.moveaxis(given, axis, 0)[end] += 2 * coupling * (level or 0)
        rate, mode = np.linalg.eigh(coupling * loss)
        rates.append(rate)
        modes.append(mode)
    for mode in modes:
        given = np.tensordot(given, mode, (0, 0))
    given /= 1 + sum(np.ix_(*rates))
    for mode in modes:
        given = np.tensordot(given, mode, (0, 1))
    return given


@pytest.mark.parametrize("grid", GRIDS)
def test_an_update_is_within_its_tolerance_on_any_grid_and_ranks(holon, grid):
    cells, beyond = GRIDS[grid]
    faces = {
        f"{name}_{side}": level
        for name, ends in zip("xyz", beyond, strict=False)
        for side, level in zip(("min", "max"), ends, strict=False)
        if isinstance(level, int)
    }
    corner = {"box": {"from": [0] * len(cells), "to": [5] * len(cells)}}
    model = f"""
parameters: {{spread: 1, share: 0.1}}
space: {{size: {cells}, periodic: {[ends == "periodic" for ends in beyond]}}}
time: {{step: 1, steps: 2}}
substances:
  c: {{diffusion: spread, spacing: 1, tolerance: share, boundary: {faces},
      start: [4, {{in: {corner}, value: 9}}]}}
types:{PROBE}
start: [{{lattice: 1}}]
"""
    start = np.full(cells, 4.0)
    start[(slice(5),) * len(cells)] = 9
    for spread, share in [(0.05, 1e-3), (1e5, 1e-3), (9, 1e-7)]:
        run = holon.run(model, spread=spread, share=share)
        places, levels, _ = probes(run)
        exact = solved_by_modes(start, beyond, spread)
        error = levels - exact[tuple(places[:, : len(cells)].astype(int).T)]
        assert np.linalg.norm(error) < share * np.linalg.norm(exact - start)
    other = holon.run(model, ranks=4, env={"HOLON_SIMD": "portable"}, spread=spread, share=share)
    assert other.checksum == run.checksum
