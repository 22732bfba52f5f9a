"""The computed fluid, against closed forms and published benchmarks."""

import json

import numpy as np
import pytest
from conftest import assert_same_course, only_message
from scipy.special import jv

# A pipe along no axis of the lattice, whose openings' regions hold much of its wall too.
PIPE = """
parameters: {R: 8, L: 48, Re: 1, nu: 2, rho: 3, axis: "unit([3, 1, 0.6])", a: [20.1, 20.3, 20.2],
             b: a + L * axis, U: Re * nu / (2 * R), Q: pi * R^2 * U, drop: 8 * rho * nu * U * L / R^2}
space: {fit: pipe}
time: {step: 1, steps: 1}
regions:
  pipe: {cylinder: {from: a, to: b, radius: R}}
  middle: {cylinder: {from: a + L * axis / 4, to: b - L * axis / 4, radius: R}}
  rim: {difference: [middle, {cylinder: {from: a, to: b, radius: R - 0.01}}]}
walls: [{inside: pipe}]
fluid:
  viscosity: nu
  density: rho
  spacing: 1
  openings:
    inlet: {in: {sphere: {at: a, radius: 2 * R}}, INLET}
    outlet: {in: {sphere: {at: b, radius: 2 * R}}, pressure: 100}
types: {probe: {mass: 0}}
start: [{add: {probe: 400}, in: rim}]
measures:
  entering: inlet.inflow / Q
  leaving: outlet.flow_rate / Q
  fall: (inlet.pressure - outlet.pressure) / drop
  wall_shear: mean(fluid.shear_rate) / (4 * U / R)
  wall_pressure: mean(fluid.pressure - 100 - drop * dot(b - position, axis) / L) / drop
  mean_speed: dot(fluid.mean_velocity, axis) / U
  slip: max(length(fluid.velocity)) / U
"""

CHANNEL = """
parameters: {h: 1, nu: 1}
space: {size: [40, 12]}
time: {step: 0.5, steps: 1}
regions:
  left: {box: {from: [-1, -1], to: [0, 13]}}
  right: {box: {from: [39, -1], to: [41, 13]}}
fluid:
  viscosity: nu
  spacing: h
  openings:
    inlet: {in: left, flow_rate: 6}
    outlet: {in: right, pressure: 0}
types: {cell: {radius: 0.2}}
measures: {through: outlet.flow_rate}
"""
BY_PRESSURE = CHANNEL.replace("flow_rate: 6", "pressure: 1")


def probes(points):
    """Entries of `start` that put a probe at each point."""
    return "".join(
        f'  - {{add: {{probe: 1}}, set: {{position: "{list(map(float, at))}"}}}}\n' for at in points
    )


def probe_type(reading="fluid.velocity", start="position"):
    return f'types: {{probe: {{mass: 0, state: {{u: "{start}"}}, rules: [do: "u = {reading}"]}}}}\n'


@pytest.mark.parametrize("inlet", ["pressure: 100 + drop", "flow_rate: Q"])
@pytest.mark.parametrize("reynolds", [0.001, pytest.param(50, marks=pytest.mark.slow)])
def test_a_tilted_pipe_has_poiseuilles_flow(holon, inlet, reynolds):
    found = holon.run(PIPE.replace("INLET", inlet), Re=reynolds).measures
    for name in "entering", "leaving", "fall", "wall_shear", "mean_speed":
        assert found[name] == pytest.approx(1, rel=0.02), found
    assert found["leaving"] == pytest.approx(found["entering"], rel=1e-3)
    assert abs(found["wall_pressure"]) < 0.01 and found["slip"] < 0.04


def test_units_make_no_difference(holon):
    model = (
        PIPE.replace("INLET", "flow_rate: Q").replace("pressure: 100", "pressure: 0").replace(" - 100", "")
    )
    plain = holon.run(model, R=5, L=24).measures
    model = model.replace("spacing: 1", "spacing: 1e-6").replace("R - 0.01", "R - 1e-8")
    small = holon.run(model, R=5e-6, L=24e-6, nu=3.3e-6, rho=1060, a="[20.1e-6, 20.3e-6, 20.2e-6]").measures
    assert small == pytest.approx(plain, abs=2e-3)


def womersley(radii, radius, alpha, phase):
    """The speed under a gradient of cos(phase), in units of 1 / (density * angular frequency)."""
    scale = alpha * 1j**1.5
    return ((1 - jv(0, scale * radii / radius) / jv(0, scale)) / 1j * np.exp(1j * phase)).real


@pytest.mark.parametrize("drive", ["force", pytest.param("pressure", marks=pytest.mark.slow)])
def test_a_pulsed_pipe_has_womersleys_profile(holon, drive):
    radius, alpha, length, radii = 12, 4, 4 if drive == "force" else 16, np.linspace(0, 11.9, 18)
    driven = {
        "force": 'force: "[0.1 * cos(time), 0, 0]"',
        "pressure": """openings: {
          left: {in: {box: {from: [-1, 0, 0], to: [1, 26, 26]}}, pressure: 1.6 * cos(time)},
          right: {in: {box: {from: [15, 0, 0], to: [17, 26, 26]}}, pressure: 0}}""",
    }[drive]
    model = f"""
space: {{size: [{length}, 26, 26], periodic: [{drive == "force"}, false, false]}}
time: {{step: 2 * pi / 8, steps: 24}}
walls: [{{inside: {{cylinder: {{from: [0, 13, 13], to: [{length}, 13, 13], radius: {radius}}}}}}}]
fluid: {{viscosity: {radius**2 / alpha**2}, spacing: 1, {driven}}}
output: {{snapshot_every: 1}}
{probe_type()}start:
{probes((length / 2, 13 + 0.6 * r, 13 + 0.8 * r) for r in radii)}"""
    run = holon.run(model)
    for step in range(17, 25):
        right = womersley(radii, radius, alpha, step * np.pi / 4)
        assert run.agents(step)["u"][:, 0] / 0.1 == pytest.approx(right, abs=0.015)


def test_a_plate_that_starts_to_slide_drags_the_fluid_along_in_time(holon):
    heights = np.linspace(0.05, 0.95, 10)
    model = f"""
space: {{size: [0.25, 1], periodic: [true, false]}}
time: {{step: 0.01, steps: 10}}
fluid: {{viscosity: 0.5, spacing: 1 / 32, moving: {{y_max: [2, 0]}}, steady: false}}
{probe_type()}start:
{probes((0.1, y) for y in heights)}"""
    n = np.arange(1, 50)[:, None]
    fading = 2 * (-1) ** n / (n * np.pi) * np.sin(n * np.pi * heights) * np.exp(-0.05 * (n * np.pi) ** 2)
    assert holon.run(model).agents()["u"][:, 0] == pytest.approx(2 * (heights + fading.sum(0)), abs=0.02)


def test_a_pump_that_stops_leaves_a_flow_that_fades_and_then_costs_nothing(holon):
    model = """
parameters: {push: 1}
space: {size: [4, 16], periodic: [true, false]}
time: {step: 1, steps: 400}
events: [{at: 10, set: {push: 0}}]
fluid: {viscosity: 2, spacing: 1, force: "[0.01 * push, 0]"}
types: {probe: {mass: 0}}
measures: {mean: fluid.mean_velocity.x}
output: {series_every: 1}
"""
    run = holon.run(model)
    mean = run.series["mean"]
    assert mean[:9] == pytest.approx(0.01 * 16**2 / (12 * 2), rel=0.01)
    assert mean[40] / mean[20] == pytest.approx(np.exp(-20 * 2 * (np.pi / 16) ** 2), rel=0.02)
    assert holon.run(model, "--steps", 2000).summary["fluid"]["updates"] == run.summary["fluid"]["updates"]


def test_a_flow_rate_that_jumps_does_so_everywhere_at_once(holon):
    model = CHANNEL.replace("flow_rate: 6", "flow_rate: 6 if time > 2 else 0").replace(
        "{through:", "{drop: inlet.pressure, through:"
    )
    model += "substances: {dye: {diffusion: 0.1, boundary: {inlet: 1}}}\noutput: {series_every: 1}"
    series = holon.run(model.replace("{drop:", "{dyed: amount(dye), drop:"), "--steps", 20).series
    since = series["time"][5:] - 2
    assert series["through"] == pytest.approx([0] * 5 + [6] * 16, abs=0.01)
    assert series["dyed"][5:] == pytest.approx(6 * since, rel=0.002)
    # The profile starts flat. Its modes fade at rates that are given by the roots of tan(x) = x.
    roots = np.array([4.4934, 7.7253, 10.9041, 14.0662, 17.2208])[:, None]
    drop = 12 * 6 * 40 / 12**3 * (1 + 2 / 3 * np.exp(-((roots / 6) ** 2) * since).sum(axis=0))
    assert series["drop"][5:] == pytest.approx(drop, rel=0.06)


def test_sound_does_not_build_up_in_a_short_duct_at_short_steps(holon):
    model = (
        CHANNEL.replace("[40, 12]", "[10, 12]")
        .replace("[39, -1]", "[9, -1]")
        .replace("step: 0.5", "step: 1e-3")
    )
    model = model.replace("flow_rate: 6", "flow_rate: 6 + step % 2") + "output: {series_every: 1}"
    series = holon.run(model, "--steps", 30).series
    assert series["through"] == pytest.approx(6 + series["step"] % 2, rel=0.005)


def test_a_pressure_that_an_event_sets_starts_the_flow_from_rest(holon):
    model = BY_PRESSURE.replace("pressure: 1", "pressure: pump").replace("{h: 1,", "{h: 1, pump: 0,")
    model += "events: [{at: 3, when: step > 0, set: {pump: 1}}]\noutput: {series_every: 1}"
    series = holon.run(model, "--steps", 30).series
    odd, since = np.arange(1, 40, 2)[:, None], np.maximum(series["time"] - 1.05, 0)
    share = 1 - (96 / (np.pi * odd) ** 4 * np.exp(-((np.pi * odd / 12) ** 2) * since)).sum(axis=0)
    assert series["through"] == pytest.approx(12**3 / (12 * 40) * share, rel=0.02, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("step, reynolds", [(0.05, 1), (0.5, 60)])
def test_a_square_wave_of_flow_in_a_tilted_pipe_stays_stable_and_adds_up(holon, step, reynolds):
    model = PIPE.replace("INLET", 'flow_rate: "Q * (1 if step % 8 < 4 else 0.3)"')
    model = model.replace("{step: 1, steps: 1}", f"{{step: {step}, steps: 24}}") + "output: {series_every: 1}"
    series = holon.run(model, R=5, L=30, Re=reynolds).series
    assert series["leaving"] == pytest.approx(series["entering"], abs=0.005)


def test_a_drive_that_grows_without_end_is_followed_while_it_is_slow(holon):
    model = CHANNEL.replace("flow_rate: 6", "flow_rate: 0.1 * exp(time / 3)")
    assert holon.run(model, "--steps", 20).measures["through"] == pytest.approx(
        0.1 * np.exp(10 / 3), rel=0.01
    )


def test_the_walls_bear_the_pressure_that_drives_the_flow(holon):
    model = BY_PRESSURE.replace(
        "regions:",
        "regions:\n  all: {box: {from: [-5, -5], to: [50, 20]}}\n"
        "  part: {box: {from: [10, -1], to: [20, 13]}}",
    )
    model = model.replace(
        "{through: outlet.flow_rate}", "{whole: fluid.force_on(all).x, quarter: fluid.force_on(part).x}"
    )
    assert holon.run(model).measures == pytest.approx({"whole": 12, "quarter": 3}, rel=0.005)


def test_a_force_that_nothing_resists_has_no_steady_flow(holon):
    model = "space: {size: [9, 9], periodic: true}\ntime: {steps: 200}\ntypes: {probe: {}}\n"
    model += "measures: {u: fluid.mean_velocity.x}\n"
    fluid = "fluid: {viscosity: 1, spacing: 1, force: [0.001, 0]"
    assert "no steady flow" in holon.refusal(model + fluid + "}")
    assert holon.run(model + fluid + ", steady: false}").measures["u"] == pytest.approx(0.2, rel=0.002)


def test_a_slow_pulse_in_a_narrow_channel_is_a_row_of_steady_flows(holon):
    model = BY_PRESSURE.replace("pressure: 1", "pressure: 1e4 * (2 + sin(time / 4))")
    run = holon.run(model + "output: {series_every: 1}", "--steps", 30, nu=1e4)
    series = run.series
    assert series["through"] == pytest.approx((2 + np.sin(series["time"] / 4)) * 12**3 / (12 * 40), rel=0.01)
    assert run.summary["fluid"]["updates"] < 30 * 1000 * run.summary["fluid"]["cells"]


# Ghia, Ghia and Shin (1982): the extremes of u on the upright centre line, and of v on the level one.
@pytest.mark.parametrize(
    "reynolds, cells, extremes",
    [
        (100, 48, {(0.5, 0.4531): -0.2109, (0.2344, 0.5): 0.17527, (0.8047, 0.5): -0.24533}),
        pytest.param(
            1000,
            100,
            {(0.5, 0.1719): -0.38289, (0.1563, 0.5): 0.37095, (0.9063, 0.5): -0.5155},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_driven_cavity_has_ghias_flow(holon, reynolds, cells, extremes):
    model = f"""
space: {{size: [1, 1]}}
time: {{step: 1, steps: 1}}
fluid: {{viscosity: 1 / {reynolds}, spacing: 1 / {cells}, moving: {{y_max: [1, 0]}}}}
{probe_type()}start:
{probes(extremes)}"""
    u = holon.run(model).agents()["u"]
    assert [u[0, 0], u[1, 1], u[2, 1]] == pytest.approx(list(extremes.values()), abs=0.02)


CYLINDER = """
parameters: {U: 0.2, h: 0.005}
space: {size: [2.2, 0.41]}
time: {step: 0.01, steps: 1}
regions: {cylinder: {sphere: {at: [0.2, 0.2], radius: 0.05}}}
walls: [{outside: cylinder}]
fluid:
  viscosity: 0.001
  spacing: h
  openings:
    inlet: {in: {box: {from: [-1, -1], to: [0.01, 1]}}, flow_rate: 0.41 * U}
    outlet: {in: {box: {from: [2.2, -1], to: [3, 1]}}, pressure: 0}
types: {front: {mass: 0}, back: {mass: 0}}
start: [{add: {front: 1}, set: {position: [0.15, 0.2]}}, {add: {back: 1}, set: {position: [0.25, 0.2]}}]
measures:
  drag: 2 * fluid.force_on(cylinder).x / (0.1 * U^2)
  lift: 2 * fluid.force_on(cylinder).y / (0.1 * U^2)
  difference: sum(fluid.pressure over front) - sum(fluid.pressure over back)
output: {series_every: 1}
"""


@pytest.mark.slow
def test_the_cylinder_of_schaefer_and_turek(holon):
    found = holon.run(CYLINDER).measures
    assert (found["drag"], found["difference"]) == pytest.approx((5.5795, 0.11752), rel=0.02)


ARRAY = """
parameters: {a: 4, solid: 0.125, side: a * cbrt(4 / 3 * pi / solid)}
space: {size: [side, side, side], periodic: true}
time: {step: 1, steps: 1}
fluid: {viscosity: 2, density: 3, spacing: 1, force: [1e-4, 0, 0]}
types: {ball: {mass: 0, radius: a}}
start: [{add: {ball: 1}, set: {position: [0.37, 0.74, 1.11]}}]
measures:
  borne: sum(fluid.force.x) / (1e-4 * side^3)
  drag: sum(fluid.force.x) / (6 * pi * 6 * a * fluid.mean_velocity.x)
"""


# Zick and Homsy (1982) and, for spheres smaller than a cell, Hasimoto's expansion.
@pytest.mark.parametrize(
    "radius, solid, drag",
    [(2, 0.027, 2.008), (4, 0.125, 4.292), (5, 0.343, 15.4), (6, 0.5236, 42.1), (0.2, 1e-5, 1.039)],
)
def test_an_array_of_pinned_spheres_has_its_drag(holon, radius, solid, drag):
    found = holon.run(ARRAY, a=radius, solid=solid).measures
    assert found["borne"] == pytest.approx(1, rel=0.005)
    assert found["drag"] == pytest.approx(drag, rel=0.1)


def test_a_packing_of_small_spheres_has_carmans_permeability(holon):
    model = """
space: {size: [3.3, 3.3, 3.3], periodic: true}
time: {step: 1, steps: 1}
contacts: false
fluid: {viscosity: 1, spacing: 1.1, force: [1, 0, 0]}
types: {grain: {mass: 0, radius: 0.14}}
start: [{lattice: 0.3}]
measures: {permeability: fluid.mean_velocity.x, solid: sum(4 / 3 * pi * radius^3) / 3.3^3}
"""
    found = holon.run(model).measures
    solid = found["solid"]
    assert found["permeability"] == pytest.approx(0.28**2 * (1 - solid) ** 3 / (180 * solid**2), rel=0.12)


def test_a_grain_sinks_at_stokess_speed(holon):
    model = """
space: {size: [8, 8, 8], periodic: true}
time: {step: 0.01, steps: 200}
motion: {dynamics: inertial}
fluid: {viscosity: 0.5, density: 2, spacing: 1}
types: {grain: {radius: 0.25, mass: 0.1, rules: [{do: "push([0, 0, -1])"}]}}
start: [{add: {grain: 1}}]
measures: {sinking: -sum(velocity.z), felt: sum(fluid.force.z)}
"""
    assert holon.run(model).measures == pytest.approx(
        {"sinking": 1 / (6 * np.pi * 0.25), "felt": 1}, rel=1e-3
    )


def test_tracers_that_are_fed_through_a_bend_stay_evenly_spread(holon):
    model = """
space: {size: [20, 20]}
time: {step: 0.25, steps: 400}
contacts: false
regions: {bend: {difference: [{sphere: {at: [0, 0], radius: 19}}, {sphere: {at: [0, 0], radius: 8}}]}}
walls: [{inside: bend}]
fluid:
  viscosity: 4
  spacing: 1
  openings:
    inlet: {in: {box: {from: [0, -1], to: [20, 1]}}, flow_rate: 22}
    outlet: {in: {box: {from: [-1, 0], to: [1, 20]}}, pressure: 0}
types: {tracer: {}}
start: [{add: {tracer: 60 * pi / 4 * (19^2 - 8^2)}}]
sources: [{through: inlet, concentration: {tracer: 60}}]
"""
    x, y = holon.run(model).agents()["position"].T[:2]
    counts, _, _ = np.histogram2d(x * x + y * y, np.arctan2(y, x), (8, 3), ((64, 361), (0, np.pi / 2)))
    assert counts == pytest.approx(60 * np.pi / 4 * (361 - 64) / 24, rel=0.22)  # 5%, and 4 sigma
    assert len(x) == pytest.approx(60 * np.pi / 4 * (361 - 64), rel=0.03)


def test_a_wall_thinner_than_a_cell_stops_the_fluid_but_for_its_opening(holon):
    sheet = "{outside: {cylinder: {from: [18, -1], to: [22, 13], radius: 0.02}}"
    assert holon.run(BY_PRESSURE + f"walls: [{sheet}}}]").measures["through"] < 1e-5
    door = ", except: {box: {from: [0, 4], to: [40, 8]}}}"
    assert 0.5 < holon.run(BY_PRESSURE + f"walls: [{sheet}{door}]").measures["through"] < 2


def test_one_opening_with_two_faces_splits_the_flow_by_their_resistance(holon):
    model = """
space: {size: [60, 22]}
time: {step: 1, steps: 1}
walls: [{outside: {box: {from: [-1, 8], to: [61, 10]}}}]
fluid:
  viscosity: 10
  spacing: 1
  openings:
    inlets: {in: {box: {from: [-1, -1], to: [3, 23]}}, flow_rate: 8^3 / 100 + 12^3 / 100}
    narrow: {in: {box: {from: [59, -1], to: [61, 9]}}, pressure: 0}
    wide: {in: {box: {from: [59, 9], to: [61, 23]}}, pressure: 0}
types: {probe: {mass: 0}}
measures: {narrow_share: narrow.flow_rate, wide_share: wide.flow_rate, drop: inlets.pressure}
"""
    assert list(holon.run(model).measures.values()) == pytest.approx([5.12, 17.28, 72], rel=0.02)


# A stalk of bonded cells stands on the floor, and is torn off when the flow is turned up.
STALK = """
parameters: {pump: 1, strength: 150}
space: {size: [40, 12]}
time: {step: 0.002, steps: 300}
contacts: {stiffness: 1000}
regions: {bed: {box: {from: [-1, -1], to: [41, 1]}}}
walls: [{outside: bed}]
fluid:
  viscosity: 1000
  density: 0.001
  spacing: 1
  openings:
    inlet: {in: {box: {from: [-1, 0], to: [0, 13]}}, pressure: 20 * pump}
    outlet: {in: {box: {from: [40, 0], to: [41, 13]}}, pressure: 0}
bonds: {glue: {stiffness: 1000, strength: 900}, root: {stiffness: 1000, strength: strength}}
types:
  cell:
    radius: 1
    rules:
      - {at: 10, do: "for cell within 2.3 do bond(glue, other)"}
      - {at: 10, when: position.y < 2.5, do: "bond(root, bed)"}
      - {until: 10, do: push(-fluid.force - 4 * pi * velocity)}
start:
  - {add: {cell: 3}, set: {position: "[10 + 2 * id, 2.01]"}}
  - {add: {cell: 2}, set: {position: "[5 + 2 * id, 3.75]"}}
events: [{at: 150, set: {pump: 30}}]
measures: {through: outlet.flow_rate, blocking: count(fluid.blocks), anchored: count(root.anchored)}
output: {series_every: 1}
"""


def test_a_bonded_clot_blocks_the_flow_until_it_is_torn_off(holon):
    series = holon.run(STALK).series
    through, blocking = series["through"], series["blocking"]
    assert (blocking[5], blocking[100], blocking[-1], series["anchored"][-1]) == (0, 5, 0, 0)
    assert through[100] < 0.75 * through[0]
    assert through[-1] == pytest.approx(30 * through[0], rel=0.01)


def test_a_wall_that_an_edit_adds_narrows_the_flow(holon):
    wall = {"outside": {"box": {"from": [-1, -1], "to": [41, 6]}}}
    edits = holon.write(
        "edits.jsonl", f'{json.dumps({"step": 2, "wall": wall})}\n{{"step": 5, "remove_wall": 1}}\n'
    )
    through = holon.run(
        BY_PRESSURE + "output: {series_every: 1}", "--edits", edits, "--steps", 8, ranks=2
    ).series["through"]
    assert through[[1, 4, 8]] == pytest.approx(np.array([12, 6, 12]) ** 3 / (12 * 40), rel=0.02)


@pytest.mark.slow
def test_abstraction_does_not_change_what_blocks_the_fluid(holon):
    model = (
        STALK.replace("at: 150", "at: 1500").replace("steps: 300", "steps: 1800")
        + "observers: {adhesion: {}}"
    )
    on, off = (holon.run(model, "--abstraction", mode).series for mode in ("on", "off"))
    assert on["subsumed"][1400] > 0 and on["blocking"][-1] == off["blocking"][-1] == 0
    assert on["through"][[1400, -1]] == pytest.approx(off["through"][[1400, -1]], rel=0.01)


def test_a_steady_flow_is_solved_once(holon):
    assert holon.run(CHANNEL, "--steps", 200).summary["fluid"]["solves"] == 1


def test_a_plug_under_a_fixed_flow_rate_raises_the_pressure_by_darcys_law(holon):
    def drop(length):
        model = CHANNEL.replace("radius: 0.2", "radius: 0.2, mass: 0").replace(
            "{through:", "{drop: inlet.pressure, through:"
        )
        box = f"{{box: {{from: [10, 0], to: [{10 + length}, 12]}}}}"
        plug = f"contacts: false\nstart: [{{lattice: 0.5, in: {box}}}]"
        found = holon.run(model + plug).measures
        assert found["through"] == pytest.approx(6, rel=0.005)
        return found["drop"]

    short, middling, long = drop(4), drop(8), drop(12)
    assert long - middling == pytest.approx(middling - short, rel=0.03) and middling - short > 100


def test_a_pulsed_flow_resumes_on_other_ranks(holon):
    model = CHANNEL.replace("flow_rate: 6", "flow_rate: 6 + 3 * sin(time)")
    model += "sources: [{through: inlet, concentration: {cell: 0.5}}]\noutput: {series_every: 1}"
    whole = holon.run(model, "--steps", 150)
    first = holon.run(model, "--steps", 70, ranks=3)
    assert_same_course(holon.run(model, "--resume", "--steps", 150, ranks=2, out=first.folder), whole)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("flow_rate: 6", "flow_rate: 600", "Reynolds number of 75"),
        ("flow_rate: 6", "pressure: 1000", "where the spacing can carry 16"),
        ("pressure: 0", "flow_rate: 6", "add up to 12"),
        ("flow_rate: 6", "flow_rate: 6, pressure: 1", "one of the two"),
        ("flow_rate: 6", "flow_rate: 1 / (1 - step)", "at step 1, what is given for 'inlet' is inf"),
        ("in: left", "in: {sphere: {at: [20, 6], radius: 1}}", "meets the fluid's boundary nowhere"),
        ("in: left", "in: right", "the same part of the fluid's boundary"),
        ("spacing: h", "spacing: 1e-4", "widen 'spacing'"),
        ("spacing: h", "spacing: h\n  moving: {y_max: [1, 1]}", "slide in its own plane"),
        (
            "fluid:",
            "walls: [{outside: {box: {from: [20, -1], to: [20.1, 13]}}}]\nfluid:",
            "finds no way through",
        ),
        ("spacing: h", "spacing: 7", "too few to carry a flow"),
        ("[40, 12]}", "[40, 12], periodic: [true, false]}", "has no face to open"),
        ("flow_rate: 6", "flow_rate: 6 - outlet.pressure", "cannot read 'outlet'"),
        ("spacing: h", 'spacing: h\n  force: "[position.y, 0]"', "the same everywhere"),
        ("types:", "sources: [{through: outlet, concentration: {cell: 1}}]\ntypes:", "nothing enters there"),
        ("radius: 0.2", "radius: fluid.pressure", "a starting value cannot read it"),
        ("radius: 0.2", "rules: [do: inlet.flow_rate = 1]", "a rule cannot set"),
        ("outlet.flow_rate}", "outlet.flowrate}", "did you mean 'flow_rate'"),
        ("types:", "sources: [{through: inlt, concentration: {cell: 1}}]\ntypes:", "did you mean 'inlet'"),
        (
            "types: {cell: {radius: 0.2",
            "sources: [{through: inlet, concentration: {cell: 1}}]\ntypes: {cell: {radius: 7",
            "finds no room",
        ),
    ],
)
def test_bad_fluids_are_refused(holon, old, new, cause):
    assert cause in holon.refusal(CHANNEL.replace(old, new))


def test_check_refuses_a_flow_that_is_too_fast_on_every_rank(holon):
    done = holon.call("check", holon.model(CHANNEL), "--set", "nu=0.01", ranks=2)
    assert "Reynolds number" in only_message(done, 2)
