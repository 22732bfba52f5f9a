"""Substances that ride a flow, against closed forms."""

import h5py
import numpy as np
import pytest
from pytest import approx
from scipy.special import k0
from test_flow_files import sampled, write_hdf5


def grid(run, snapshot=-1):
    """The values of `c`, indexed by x first."""
    with h5py.File(run.snapshots[snapshot]) as file:
        return file["substances/c"][()].squeeze().T


def centres(cells, side):
    return np.meshgrid(*[(np.arange(cells) + 0.5) * side / cells] * 2, indexing="ij")


def puff(holon, cells, flow, periodic, steps):
    """A Gaussian at [0.5, 0.7] in a unit square. Step 1 makes it, and it then rides for a time of 1."""
    gaussian = "exp(-length(position - [0.5, 0.7]) ^ 2 / 0.01)"
    return holon.run(f"""
        space: {{size: [1, 1], periodic: {periodic}}}
        time: {{step: 1 / {steps}, steps: {steps + 1}}}
        flows: [{{{flow}, from: 2}}]
        substances: {{c: {{diffusion: 0, spacing: 1 / {cells}}}}}
        types: {{seed: {{rules: [{{at: 1, do: ["secrete(c, {gaussian} / dt / {cells**2})", remove()]}}]}}}}
        start: [{{lattice: 1 / {cells}, type: seed}}]
        measures: {{all: amount(c)}}
        output: {{series_every: 1}}
    """)


@pytest.mark.parametrize(
    ("velocity", "periodic", "end"),
    [
        ("[1, -2]", True, (0.5, 0.7)),
        ("pi / 2 * [0.5 - position.y, position.x - 0.5]", False, (0.3, 0.5)),
        ("[0.4 * (time - dt), 0]", True, (0.7, 0.7)),
    ],
)
def test_a_gaussian_converges_at_second_order(holon, velocity, periodic, end):
    errors = []
    for cells in 64, 128:
        run = puff(holon, cells, f'velocity: "{velocity}"', periodic, cells // 8)
        x, y = centres(cells, 1)
        exact = np.exp(-(((x - end[0] + 0.5) % 1 - 0.5) ** 2 + ((y - end[1] + 0.5) % 1 - 0.5) ** 2) / 0.01)
        errors.append(abs(grid(run) - exact).sum() / exact.sum())
        assert grid(run).min() >= 0 and grid(run).max() < 1
        if periodic:
            assert run.series["all"][1:] == approx(run.series["all"][1], rel=1e-13)
    assert errors[1] < 0.03 and errors[0] > 3.6 * errors[1]


def test_frames_of_a_file_carry_it_as_their_expression_does(holon):
    axis = np.arange(16) / 16
    frames = [sampled(lambda x, y, speed=speed: (speed, speed / 2), axis, axis) for speed in (0.0, 2.0)]
    write_hdf5(holon.folder / "f.h5", np.array(frames), origin=0, spacing=1 / 16)
    read = puff(holon, 32, "file: f.h5, period: 4", True, 8)
    written = puff(holon, 32, 'velocity: "[time, time / 2]"', True, 8)
    assert grid(read) == approx(grid(written), abs=1e-9)


STREAM = """
space: {{size: [80, 41]}}
time: {{step: {step}, duration: 40}}
flows: [{flows}]
substances: {{c: {{diffusion: {diffusion}, spacing: 1, {more}}}}}
types: {{source: {{mass: 0, rules: [{{do: "secrete(c, 10)"}}]}}}}
start: [{{add: {{source: 1}}, set: {{position: [20.5, 20.5]}}}}]
measures: {{all: amount(c)}}
"""


def stream(step=1, flows="{velocity: [5, 0]}", diffusion=5, more=""):
    return STREAM.format(step=step, flows=flows, diffusion=diffusion, more=more)


@pytest.mark.parametrize("step", [0.1, 4])
def test_a_steady_source_makes_its_plume_at_any_step(holon, step):
    values = grid(holon.run(stream(step)))
    x, y = np.meshgrid(np.arange(10, 50), np.arange(-4, 5), indexing="ij")
    assert values[30:70, 16:25] == approx(np.exp(x / 2) * k0(np.hypot(x, y) / 2) / np.pi, rel=0.02)
    assert values[10, 20] < 1e-3 * values[30, 20]
    # It leaves by the closed face as fast as it is made.
    assert 5 * values[-1].sum() == approx(10, rel=1e-3)


def test_a_plume_has_no_beads_without_diffusion(holon):
    assert grid(holon.run(stream(4, diffusion=0)))[25:, 20] == approx(2, rel=1e-3)


def test_what_enters_is_the_held_value_or_nothing(holon):
    fed = grid(holon.run(stream(diffusion=0, more="start: 7, boundary: {x_min: 3}")))
    assert fed[:, 0] == approx(3, rel=1e-9)
    assert grid(holon.run(stream(diffusion=0, more="start: 7")))[:, 0].max() < 1e-9


def test_a_held_cell_supplies_its_value(holon):
    patch = "{in: {box: {from: [5, 0], to: [6, 1]}}, value: 4}"
    assert grid(holon.run(stream(diffusion=0, more=f"fixed: [{patch}]")))[5:, 0] == approx(4, rel=1e-6)


@pytest.mark.parametrize(
    ("flows", "more", "warns"),
    [
        ("{velocity: [5, 0]}", "carried: false", False),
        ("{velocity: [5, 0], for: [source]}", "", True),
        ("{velocity: [5, 0], for: [source]}", "carried: false", False),
        ('{velocity: "[5 + cohesion, 0]"}', "", True),
        ("{velocity: [5, 0], from: 100}", "", False),
    ],
)
def test_what_does_not_carry(holon, flows, more, warns):
    model = stream(flows=flows, diffusion=0, more=more)
    assert grid(holon.run(model))[20, 20] == approx(400)
    assert ("this flow does not carry 'c'" in holon.call("check", holon.model(model)).stderr) == warns


@pytest.mark.parametrize(
    ("flows", "more", "cause"),
    [
        (
            "{velocity: [5, 0], for: [source]}",
            "carried: true",
            "this flow cannot carry 'c', since it is 'for'",
        ),
        ("{velocity: [5, 0], every: 2}", "every: 4", "would miss or prolong the single steps"),
        ("{velocity: [1e6, 0]}", "", "through over 50000 cells in an update"),
        ('{velocity: "[sqrt(position.y - 1), 0]"}', "", "a velocity of nan at [1, 0.5, 0]"),
    ],
)
def test_refusals(holon, flows, more, cause):
    assert cause in holon.refusal(stream(flows=flows, more=more), ranks=1 + ("nan" in cause))


def test_a_converging_flow_concentrates_it(holon):
    run = holon.run("""
        space: {size: [40, 4], origin: [-20, 0]}
        time: {step: 0.1, steps: 10}
        flows: [{velocity: "[-0.5 * position.x, 0]"}]
        substances: {c: {diffusion: 0, spacing: 1, start: 1}}
        types: {none: {}}
    """)
    assert grid(run)[16:24] == approx(np.exp(0.5), rel=1e-3)


TILTED = "{cylinder: {from: [-10, 0.3, 5.1], to: [40, 15.3, 10.1], radius: 3.2}}"
FLUSH = "{cylinder: {from: [0, 5, 5], to: [30, 5, 5], radius: 4}}"
DISC = "{sphere: {at: [15.2, 9.9], radius: 8}}"
TURNING = '"[9.9 - position.y, position.x - 15.2]"'
SURROUNDINGS = {
    "a tilted pipe": ("[30, 20, 14]", f"[{{inside: {TILTED}}}]", "velocity: [5, 1.5, 0.5]"),
    "a pillar": ("[30, 20]", "[{outside: {sphere: {at: [12.3, 10.1], radius: 2.6}}}]", "velocity: [5, 0]"),
    "a pipe that ends on the faces": (
        "[30, 10, 10]",
        f"[{{inside: {FLUSH}}}]",
        f"velocity: [5, 0, 0], in: {FLUSH}",
    ),
    "a file": ("[30, 20]", "[]", "file: f.h5, origin: 0, spacing: 2.5"),
    "a drum": ("[30, 20]", f"[{{inside: {DISC}}}]", f"velocity: {TURNING}"),
    "an eddy": ("[30, 20]", "[]", f"velocity: {TURNING}, in: {DISC}"),
}


@pytest.mark.parametrize("name", SURROUNDINGS)
def test_what_is_even_stays_even_among_cut_cells(holon, name):
    size, walls, flow = SURROUNDINGS[name]
    eddies = sampled(
        lambda x, y: (np.sin(x / 6) * np.cos(y / 3), -np.cos(x / 6) * np.sin(y / 3) / 2),
        2.5 * np.arange(13),
        2.5 * np.arange(9),
    )
    write_hdf5(holon.folder / "f.h5", eddies)
    model = f"""
        space: {{size: {size}}}
        time: {{step: 1, steps: 5}}
        walls: {walls}
        flows: [{{{flow}}}]
        substances: {{c: {{diffusion: 0, spacing: 1, start: 2, boundary: 2}}}}
        types: {{none: {{}}}}
    """
    values = grid(holon.run(model, ranks=2))
    assert values[~np.isnan(values)] == approx(2, rel=1e-7)


@pytest.mark.parametrize("velocity", [TURNING, "[3, 1]"])
def test_nothing_crosses_a_wall(holon, velocity):
    model = f"""
        space: {{size: [30, 20]}}
        time: {{step: 0.5, steps: 12}}
        walls: [{{inside: {DISC}}}]
        flows: [{{velocity: {velocity}}}]
        substances:
          c: {{diffusion: 0, spacing: 1, start: [{{in: {{box: {{from: [0, 0], to: [12, 20]}}}}, value: 1}}]}}
        types: {{none: {{}}}}
        measures: {{all: amount(c)}}
    """
    run = holon.run(model)
    assert run.series["all"] == approx(run.series["all"][0], rel=1e-12)
    assert np.nanmax(grid(run)[13:]) > 0.5
    assert velocity != TURNING or np.nanmax(grid(run)) <= 1 + 1e-9
    assert holon.run(model, ranks=3).checksum == run.checksum


def dispersion(holon, dimensions, driver):
    """The speed of a slug in a pipe or a channel of radius 4, and its effective diffusion. Its own is 1."""
    slug = f"{{box: {{from: {[20, -9, -9][:dimensions]}, to: {[30, 9, 9][:dimensions]}}}}}"
    pipe = "{cylinder: {from: [-5, 0, 0], to: [245, 0, 0], radius: 4}}"
    run = holon.run(f"""
space:
  size: {[240, 10, 10] if dimensions == 3 else [240, 8]}
  origin: {[0, -5, -5] if dimensions == 3 else [0, -4]}
  periodic: {[True, False, False][:dimensions]}
time: {{step: 10, steps: 4}}
output: {{snapshot_every: 2}}
walls: [{f"{{inside: {pipe}}}" if dimensions == 3 else ""}]
{driver}
substances: {{c: {{diffusion: 1, spacing: 1, start: [{{in: {slug}, value: 1}}]}}}}
types: {{none: {{}}}}
""")
    moments = []
    for values in grid(run, -2), grid(run):
        profile = np.nansum(values.reshape(len(values), -1), axis=1)
        x = np.arange(len(profile)) + 0.5
        mean = np.average(x, weights=profile)
        moments.append((mean, np.average((x - mean) ** 2, weights=profile)))
    return (moments[1][0] - moments[0][0]) / 20, (moments[1][1] - moments[0][1]) / 40


@pytest.mark.parametrize("dimensions", [2, 3])
def test_taylors_dispersion(holon, dimensions):
    peak, share = (4.5, 2 / 105) if dimensions == 2 else (6, 1 / 48)
    across = "position.y ^ 2" if dimensions == 2 else "(position.y ^ 2 + position.z ^ 2)"
    velocity = f"[{peak} * (1 - {across} / 16){', 0' * (dimensions - 1)}]"
    speed, spread = dispersion(holon, dimensions, f'flows: [{{velocity: "{velocity}"}}]')
    assert speed == approx(3, rel=0.03)
    assert spread == approx(1 + share * (3 * 4) ** 2, rel=0.1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_taylors_dispersion_in_the_computed_fluid(holon, dimensions):
    force, share = (9 / 16, 2 / 105) if dimensions == 2 else (24 / 16, 1 / 48)
    fluid = f"fluid: {{viscosity: 10, spacing: 1, force: {[10 * force, 0, 0][:dimensions]}}}"
    speed, spread = dispersion(holon, dimensions, fluid)
    assert speed == approx(3, rel=0.05)
    assert spread == approx(1 + share * (3 * 4) ** 2, rel=0.1)


FORK = """
space: {{size: [30, 24, 12]}}
time: {{step: 2, steps: {steps}}}
regions:
  lumen:
    union:
      - {{cylinder: {{from: [2, 10.3, 5.6], to: [15, 12, 6], radius: 3.3}}}}
      - {{sphere: {{at: [15, 12, 6], radius: 3.3}}}}
      - {{cylinder: {{from: [15, 12, 6], to: [26, 20, 7], radius: 2.7}}}}
      - {{cylinder: {{from: [15, 12, 6], to: [27, 5, 5], radius: 2.4}}}}
  near: {{ends: lumen, number: 1}}
  far: {{ends: lumen, except: near}}
walls: [{{inside: lumen}}]
fluid:
  viscosity: 20
  spacing: 1
  openings: {{inlet: {{in: near, flow_rate: 40}}, outlet: {{in: far, pressure: 0}}}}
substances: {{c: {{{substance}}}}}
types: {{none: {{}}}}
measures: {{all: amount(c)}}
output: {{series_every: 1}}
"""


@pytest.mark.parametrize("more", ["", "spacing: 1.7", "through_walls: true"])
def test_an_even_supply_leaves_a_branching_vessel_even(holon, more):
    model = FORK.format(steps=3, substance=f"diffusion: 0, start: 2, boundary: {{inlet: 2}}, {more}")
    values = grid(holon.run(model))
    assert values[~np.isnan(values)] == approx(2, rel=1e-7)


@pytest.mark.parametrize("more", ["", "through_walls: true"])
def test_an_inlet_supplies_its_flow_rate_times_the_concentration(holon, more):
    model = FORK.format(steps=2, substance=f"diffusion: 0.01, boundary: {{inlet: 3}}, {more}")
    run = holon.run(model)
    assert np.diff(run.series["all"]) == approx(40 * 3 * 2, rel=1e-3)
    assert np.nanmax(grid(run)) <= 3 * (1 + 1e-6)
    assert holon.run(model, ranks=3).checksum == run.checksum


def test_a_vessel_is_washed_out_through_its_outlets(holon):
    series = holon.run(FORK.format(steps=40, substance="diffusion: 0.5, start: 1")).series["all"]
    assert series[0] - series[1] == approx(40 * 2, rel=1e-3)
    assert series[-1] < 0.01 * series[0]


def test_uptake_in_a_stream_settles_at_a_long_step(holon):
    run = holon.run("""
        space: {size: [60, 1]}
        time: {step: 20, steps: 6}
        flows: [{velocity: [5, 0]}]
        substances: {c: {diffusion: 0, spacing: 1, start: 1, boundary: {x_min: 1}}}
        types: {cell: {mass: 0, rules: [{do: "absorb(c, c / 4)"}]}}
        start: [{lattice: 1, type: cell, in: {box: {from: [5, 0], to: [45, 1]}}}]
    """)
    assert grid(run)[55] == approx(np.exp(-40 / 4 / 5), rel=0.04)


@pytest.mark.slow
def test_a_pulsed_fluid_carries_alike_on_any_ranks_and_after_a_restart(holon):
    model = FORK.format(steps=3, substance="diffusion: 0.5, boundary: {inlet: 1 + sin(time)}")
    model = model.replace("flow_rate: 40", "flow_rate: 40 + 20 * sin(time / 3)")
    whole, part = holon.run(model), holon.run(model, "--steps", 2, ranks=2)
    assert holon.run(model, "--resume", "--steps", 3, ranks=3, out=part.folder).checksum == whole.checksum
