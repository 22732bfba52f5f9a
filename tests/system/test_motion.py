"""Forces, integrators and walls, against closed forms and against LAMMPS."""

import itertools
import struct

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import cKDTree


def placed(holon, model, header, *rows, ranks=1, flags=()):
    """Runs a model that starts from these rows."""
    start = holon.write("start.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return holon.run(f"start: [{{file: {start}}}]\n{model}", *flags, ranks=ranks)


@pytest.mark.slow
def test_spheres_have_the_pressure_and_temperature_of_lammps(holon):
    # LAMMPS, with bench/spheres.lmp at step 200.
    measures = holon.run("spheres", "--snapshot-every", 0, cells=64).measures
    assert measures["temperature"] == approx(0.994, rel=0.02)
    assert measures["pressure"] == approx(1.557, rel=0.02)


@pytest.mark.parametrize("damping", [0, 4])
def test_a_collision_keeps_momentum_and_has_the_restitution_of_a_dashpot(holon, damping):
    model = f"""
space: {{size: 20, periodic: true}}
time: {{step: 0.0002, steps: 5000}}
motion: {{dynamics: inertial}}
contacts: {{stiffness: 400, damping: {damping}}}
types: {{ball: {{}}}}
"""
    run = placed(holon, model, "x,y,z,vx,radius,mass", (19, 5, 5, 2, 0.3, 1), (0.5, 5, 5, -1, 0.9, 3))
    light, heavy = run.agents()["velocity"][:, 0]
    decay = damping / (2 * 0.75)
    assert light + 3 * heavy == approx(-1, abs=1e-4)
    assert (heavy - light) / 3 == approx(np.exp(-np.pi * decay / np.sqrt(400 / 0.75 - decay**2)), rel=0.01)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_the_weaker_cohesion_sets_the_overlap_while_an_agent_grows(holon, unit):
    model = f"""
space: {{size: [{10 * unit}, {10 * unit}]}}
time: {{step: 0.01, steps: 400}}
contacts: {{stiffness: 20}}
types:
  cell: {{cohesion: 0, rules: [{{until: 200, when: id == 1, do: radius += {0.005 * unit}}}]}}
"""
    rows = np.array([(4, 5, 0.25, 2), (5, 5, 0.5, 5)]) * unit
    first, second = placed(holon, model, "x,y,radius,cohesion", *rows).agents()["position"] / unit
    assert np.linalg.norm(second - first) == approx(1.25 + 0.5 - 2 / 20, abs=1e-4)
    assert (first + second) / 2 == approx([4.5, 5], abs=1e-5)


def test_friction_slows_a_slide_by_coulombs_law(holon):
    model = """
space: {size: [400, 400]}
time: {step: 0.001, steps: 400}
motion: {dynamics: inertial}
contacts: {stiffness: 200, friction: 0.3, damping: 20}
types: {ball: {rules: [{do: "push([0, -10])"}]}}
"""
    run = placed(holon, model, "x,y,vx,radius,mass", (199.7, 300.45, 2, 0.5, 1), (200, 200, 0, 100, 0))
    assert run.agents()["velocity"][0, 0] == approx(2 - 0.3 * 10 * 0.4, rel=0.02)
    assert run.agents()["position"][1] == approx([200, 200])


def test_drag_brings_agents_to_the_speed_of_the_flow(holon):
    model = """
space: {size: 100, periodic: true}
time: {step: 0.01, steps: 100}
motion: {dynamics: inertial}
regions: {stream: {box: {from: [-1, -1, -1], to: [101, 50, 101]}}}
flows: [{in: stream, velocity: [3, 0, 0]}]
types: {speck: {drag: 4}}
"""
    run = placed(holon, model, "x,y,z,vx,mass", (1, 10, 1, 0, 2), (1, 60, 1, 1, 2), (1, 10, 9, 0, 0))
    assert run.agents()["velocity"][:, 0] == approx([3 * (1 - np.exp(-2)), np.exp(-2), 0], rel=1e-3)


def test_every_mass_takes_the_temperature_of_the_bath(holon):
    run = holon.run("""
space: {size: [100, 100]}
time: {step: 0.2, steps: 100}
motion: {dynamics: inertial, temperature: 2}
types: {light: {mass: 0.5, drag: 1}, heavy: {mass: 8, drag: 5}}
start: [{add: {light: 10000, heavy: 10000}}]
""")
    agents = run.agents()
    for kind in 0, 1:
        energy = (agents["mass"][:, None] * agents["velocity"] ** 2)[agents["type"] == kind]
        assert energy.mean(axis=0) == approx([2, 2], rel=0.05)


def test_heat_and_random_walks_spread_as_diffusion(holon):
    run = holon.run("""
space: {size: 1000}
time: {step: 0.1, steps: 50}
motion: {temperature: 3}
types: {speck: {drag: 2, rules: [{do: random_walk(0.5)}]}}
start: [{add: {speck: 20000}, set: {position: [500, 500, 500]}}]
""")
    spread = np.cov(run.agents()["position"].T)
    variance = 2 * 3 / 2 * 5 + 50 * 0.5**2
    assert spread == approx(variance * np.eye(3), abs=0.04 * variance)


def test_agents_at_one_point_part_alike_on_any_rank_count(holon):
    model = """
space: {size: 8, periodic: true}
time: {step: 0.01, steps: 100}
types: {ball: {radius: 0.5}}
start: [{add: {ball: 2}, set: {position: [4, 4, 4]}}]
"""
    one, four = holon.run(model), holon.run(model, ranks=4)
    first, second = one.agents()["position"]
    assert np.linalg.norm(second - first) == approx(1, abs=1e-4)
    assert one.checksum == four.checksum


def test_agents_bounce_off_the_box_and_off_a_wall(holon):
    model = """
space: {size: [10, 10]}
time: {step: 0.001, steps: 4000}
motion: {dynamics: inertial}
walls: [{outside: {box: {from: [-1, 8], to: [11, 11]}}}]
types: {ball: {radius: 0.5}}
"""
    agents = placed(holon, model, "x,y,vx,vy", (7.5, 5.5, 1, 1)).agents()
    assert agents["position"][0] == approx([7.5, 5.5], abs=0.005)
    assert agents["velocity"][0] == approx([-1, -1])


def test_a_long_step_does_not_skip_a_thin_wall(holon):
    run = holon.run("""
space: {size: [20, 20]}
time: {steps: 50}
regions: {left: {box: {from: [0, 0], to: [10, 20]}}}
walls: [{outside: {box: {from: [10, -1], to: [10.2, 21]}}}]
types: {speck: {rules: [{do: random_walk(1)}]}}
start: [{add: {speck: 2000}, in: left}]
""")
    assert 9.9 < run.agents()["position"][:, 0].max() < 10


def test_agents_leave_by_the_opening_alone(holon):
    run = holon.run("""
space: {size: [20, 20]}
time: {steps: 100}
contacts: false
regions:
  room: {box: {from: [2, 2], to: [10, 18]}}
  door: {box: {from: [9, 8], to: [11, 12]}}
walls: [{inside: room, except: door}]
types: {speck: {radius: 0.1, rules: [{do: "move([0.2, 0])"}]}}
start: [{add: {speck: 500}}]
""")
    x, y = run.agents()["position"].T
    assert x == approx(np.where((y > 8) & (y < 12), 19.9, 9.9), abs=1e-4)


def octahedron(reverse, faces):
    corners = [np.diag(signs) * 5.0 for signs in itertools.product([1, -1], repeat=3)]
    wound = [face if (np.linalg.det(face) > 0) != reverse else face[::-1] for face in corners[:faces]]
    records = [struct.pack("<12fH", 0, 0, 0, *face.ravel(), 0) for face in wound]
    return bytes(80) + struct.pack("<I", faces) + b"".join(records)


@pytest.mark.parametrize("reverse, faces", [(False, 8), (True, 8), (False, 7)])
def test_a_mesh_holds_a_crowd_that_is_pressed_into_its_corner(holon, reverse, faces):
    (holon.folder / "solid.stl").write_bytes(octahedron(reverse, faces))
    run = holon.run("""
space: {fit: solid}
time: {step: 0.01, steps: 300}
regions: {solid: {mesh: solid.stl}}
walls: [{inside: solid}]
flows: [{velocity: [-5, -2, -1]}]
types: {cell: {radius: 0.2, rules: [{do: random_walk(0.05)}]}}
start: [{add: {cell: 400}}]
""")
    position = run.agents()["position"]
    assert np.abs(position).sum(axis=1).max() < 5
    assert position[:, 0].mean() < -2


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_run_that_blows_up_names_the_time_step(holon, ranks):
    model = """
space: {size: 50, periodic: true}
time: {step: 0.5, steps: 1000}
motion: {dynamics: inertial}
types: {ball: {radius: 0.5, velocity: [1, 0, 0], rules: [{when: id == 7, do: push(-20 * velocity)}]}}
start: [{add: {ball: 100}}]
"""
    message = holon.refusal(model, ranks=ranks)
    assert ".yaml:2: the run blew up at step 1" in message and "time step shorter than 0.5" in message


def test_contacts_too_stiff_for_the_time_step_are_refused_before_the_run(holon):
    assert "would blow up" in holon.refusal("spheres", stiffness=1e6, ranks=2)


def test_a_sum_of_forces_that_would_overflow_is_an_error(holon):
    message = holon.refusal("""
space: {size: 10}
time: {step: 0.01, steps: 1}
types: {ball: {radius: 0.5}}
start: [{add: {ball: 3000}, set: {position: [5, 5, 5]}}]
""")
    assert "a thousand full overlaps" in message


@pytest.mark.parametrize("ranks", [1, 5])
def test_very_large_agents_and_the_many_that_they_touch_get_the_forces_of_brute_force(holon, ranks):
    # Each of the two largest bears the force of over a thousand full overlaps, nearly all of which cancels.
    draw = np.random.default_rng(5)
    large = [(3, 30, 31, 24), (31, 8, 30, 25), (50, 50, 5, 6), (30, 45, 58, 2)]
    spheres = np.vstack([large, np.column_stack([draw.uniform(0, 60, (40000, 3)), np.full(40000, 0.3)])])
    spheres = spheres.round(3)
    model = """
space: {size: 60, periodic: true}
time: {step: 0.0001, steps: 1}
contacts: {stiffness: 10}
types: {ball: {drag: 1}}
"""
    agents = placed(holon, model, "x,y,z,radius", *spheres, ranks=ranks).agents()
    places, radii = spheres[:, :3], spheres[:, 3]
    small = cKDTree(places[len(large) :] % 60, boxsize=60).query_pairs(0.6, output_type="ndarray") + len(
        large
    )
    firsts = np.concatenate([small[:, 0], *(np.full(len(radii) - i - 1, i) for i in range(len(large)))])
    seconds = np.concatenate([small[:, 1], *(np.arange(i + 1, len(radii)) for i in range(len(large)))])
    ways = (places[seconds] - places[firsts] + 30) % 60 - 30
    distances = np.linalg.norm(ways, axis=1)
    overlaps = np.maximum(radii[firsts] + radii[seconds] - distances, 0)
    pushes = (10 * overlaps / distances)[:, None] * ways
    forces = np.zeros_like(places)
    np.add.at(forces, seconds, pushes)
    np.subtract.at(forces, firsts, pushes)
    assert np.abs(pushes[firsts == 1]).max(axis=1).sum() > 1024 * 10 * 50
    assert agents["velocity"][: len(large)] == approx(forces[: len(large)], abs=0.1)
    assert np.abs(agents["velocity"] - forces)[len(large) :].max() < 0.01


@pytest.mark.parametrize("radius", [0, 0.05, 0.3])
def test_agents_of_any_size_slide_and_bounce_as_on_a_plane(holon, radius):
    def outcome(dynamics, drive):
        run = holon.run(f"""
space: {{size: [100, 10]}}
time: {{step: 0.1, steps: 40}}
motion: {{dynamics: {dynamics}}}
walls: [{{outside: {{box: {{from: [-10, -10], to: [110, 1]}}}}}}]
types: {{speck: {{radius: {radius}, {drive}}}}}
start: [{{add: {{speck: 1}}, set: {{position: [5, 2.03]}}}}]
""")
        return run.agents()["position"][0], run.agents()["velocity"][0]

    assert outcome("overdamped", 'rules: [{do: "push([3, -1])"}]')[0] == approx([17, 1 + radius], abs=1e-4)
    assert outcome("inertial", "velocity: [3, -1]")[1] == approx([3, 1], abs=1e-5)


@pytest.mark.parametrize("radius, stride", [(0.5, 0.3), (0.1, 1), (0, 1), (0.01, 1.5)])
def test_no_agent_crosses_a_thin_wall_from_beside_it_or_over_a_seam(holon, radius, stride):
    run = holon.run(f"""
space: {{size: [20, 2], periodic: true}}
time: {{steps: 60}}
contacts: false
walls:
  - outside: {{box: {{from: [10, -5], to: [10.05, 15]}}}}
  - outside: {{box: {{from: [19.9, -5], to: [19.95, 15]}}}}
types:
  speck: {{radius: {radius}, rules: [{{do: "move({stride} * unit([2 * (id % 2) - 1, uniform(-2, 2)]))"}}]}}
start: [{{add: {{speck: 400}}, in: {{box: {{from: [0, 0], to: [10, 2]}}}}}}]
measures: {{strays: count(position.x > 10 and position.x < 19.95)}}
""")
    assert not np.any(run.series["strays"])
    assert np.count_nonzero(run.agents()["position"][:, 0] > 9) > 150


def test_a_leap_bounces_off_the_box(holon):
    model = "space: {size: [20, 1]}\ntime: {steps: 1}\nmotion: {dynamics: inertial}\ntypes: {ball: {}}"
    assert placed(holon, model, "x,y,vx,vy", (5, 0.5, 1, 0.6)).agents()["velocity"][0] == approx([1, -0.6])


def test_another_agent_is_moved_as_by_itself_and_from_the_step_that_unpins_it(holon):
    model = """
space: {size: [20, 10]}
time: {steps: 1}
walls: [{outside: {box: {from: [10, -5], to: [11, 15]}}}]
types:
  speck:
    radius: 0.1
    rules:
      - {when: id == 1, do: "for speck within 3 do other.position += [4, 0]"}
      - {when: id == 4, do: mass = 1}
      - {when: id == 4, do: "move([1, 0])"}
"""
    run = placed(holon, model, "x,y,mass", (7, 5, 0), (8, 5, 1), (8, 6, 0), (1, 1, 0))
    assert run.agents()["position"][:, 0] == approx([7, 9.9, 8, 2], abs=1e-5)


@pytest.mark.parametrize("skin", [0, 1])
def test_agents_that_grow_from_nothing_touch_at_once(holon, skin):
    model = f"""
space: {{size: [10, 10]}}
time: {{steps: 1}}
types: {{bud: {{rules: [{{do: radius = 0.1}}]}}}}
measures: {{bound: count(touching(bud))}}
engine: {{skin: {skin}}}
"""
    assert placed(holon, model, "x,y", (5, 5), (5.1, 5), (6, 5)).measures["bound"] == 2


def test_one_giant_does_not_make_the_small_ones_seem_crowded(holon):
    run = holon.run("""
space: {size: [100, 100]}
time: {step: 0.01, steps: 0}
types: {small: {radius: 0.1}, giant: {radius: 40}}
start: [{add: {small: 12000, giant: 1}}]
""")
    assert run.summary["agents"] == 12001
