"""Walkers against the experiments and the floor plans that $HOLON_DATA/crowds holds.

With $HOLON_FIGURE set, the comparison is drawn in that file, as for docs/crowds.md.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plans import assert_no_wall_is_crossed, read_frames, rings_of

CROWDS = Path(os.environ["HOLON_DATA"]) / "crowds"
SEEDS = (1, 2, 3)
FOUND = {}
# The one set of parameters. The rest are the defaults.
WALKS = "{speed: clamp(normal(1.34, 0.2), 0.7, 2)}"


@dataclass
class Corridor:
    metres: float
    fps: int
    width: float
    area: tuple
    frames: tuple
    two_way: bool = False


CORRIDORS = {
    "traj_UNI_CORR_500_01": Corridor(1, 25, 5, (-2, 2, 0, 5), (500, 1500)),
    "uo-050-180-180": Corridor(0.01, 16, 1.8, (0, 1.8, -2, 0), (211, 800)),
    "bi_corr_400_b_03": Corridor(0.01, 25, 4.1, (-2, 2, 0, 4.1), (750, 2750), two_way=True),
    "uo-180-180-180": Corridor(0.01, 16, 1.8, (0, 1.8, -2, 0), (400, 1284)),
    "uo-180-180-070": Corridor(0.01, 16, 1.8, (0, 1.8, -2, 0), (500, 1399)),
}

# So long that nothing from its ends reaches the middle, which therefore keeps the density that it is given.
CORRIDOR = """
parameters: {width: 2, density: 1, westward: 0}
floor: {box: {from: [-400, 0], to: [400, width]}}
time: {steps: 1000}
regions:
  east: {box: {from: [399, 0], to: [400, width]}}
  west: {box: {from: [-400, 0], to: [-399, width]}}
types:
  person:
    state: {goes_west: chance(westward)}
    walks: WALKS
    goals:
      - {when: goes_west, plan: [go_to: west, do: remove()]}
      - plan: [go_to: east, do: remove()]
start: [{add: {person: density * 800 * width}}]
output: {frames: {every: 5, columns: [position]}, snapshot_every: 0}
""".replace("WALKS", WALKS)

BOTTLENECK = """
parameters: {plan: , people: }
floor: plan
time: {steps: 4000}
regions: {beyond: {box: {from: [-1, -2], to: [1, -1.6]}}}
types:
  person:
    walks: WALKS
    goals: [{plan: [go_to: beyond, do: remove()]}]
start: [{file: people}]
stop: count(person) == 0
output: {frames: {every: 2, columns: [position]}}
""".replace("WALKS", WALKS)


def read_trajectories(name, metres):
    table = pd.read_csv(
        CROWDS / f"{name}.txt.gz", sep=r"\s+", comment="#", names=["id", "frame", "x", "y", "z"]
    )
    table[["x", "y"]] *= metres
    return table.sort_values(["id", "frame"])


def density_and_speed(table, area, frames, fps, span):
    """In an area, with each speed taken from `span` frames before to as many after."""
    left, right, low, high = area
    moved = table.groupby("id")[["x", "y"]].shift(-span) - table.groupby("id")[["x", "y"]].shift(span)
    inside = table.x.between(left, right) & table.y.between(low, high) & table.frame.between(*frames)
    density = inside.sum() / (frames[1] - frames[0] + 1) / ((right - left) * (high - low))
    return density, (np.hypot(moved.x, moved.y)[inside] * fps / (2 * span)).mean()


def simulate_corridor(holon, width, density, two_way=False, seed=1):
    run = holon.run(CORRIDOR, "--seed", seed, width=width, density=density, westward=0.5 * two_way)
    return density_and_speed(read_frames(run), (-300, 300, 0, width), (100, 199), fps=4, span=1)


@pytest.mark.parametrize("name", CORRIDORS)
def test_speed_in_a_corridor_at_its_measured_density(holon, name):
    about = CORRIDORS[name]
    density, speed = density_and_speed(
        read_trajectories(name, about.metres), about.area, about.frames, about.fps, 5
    )
    reached, found = np.mean(
        [simulate_corridor(holon, about.width, density, about.two_way, seed) for seed in SEEDS], axis=0
    )
    print(
        f"\n{name}: {speed:.3f} m/s at {density:.3f} /m2; "
        f"holon {found:.3f} at {reached:.3f} ({found / speed - 1:+.0%})"
    )
    FOUND[name] = density, speed, reached, found
    assert reached == pytest.approx(density, rel=0.05)
    assert found == pytest.approx(speed, rel=0.15, abs=0.1)


def crossing_times(table, fps):
    return np.sort(table[table.y < 0].groupby("id").frame.min()) / fps


def flow_of(times):
    return (len(times) - 1) / (times[-1] - times[0])


def test_flow_through_the_bottleneck(holon):
    table = read_trajectories("040_c_56_h-", 1)
    table.groupby("id").first()[["x", "y"]].to_csv(holon.folder / "people.csv")
    settings = {"plan": CROWDS / "040_c_56_h-.wkt", "people": "people.csv"}
    measured = crossing_times(table, 25)
    replays = [
        crossing_times(read_frames(holon.run(BOTTLENECK, "--seed", seed, **settings)), 10) for seed in SEEDS
    ]
    flows = [flow_of(times) for times in replays]
    print(f"\nbottleneck: {flow_of(measured):.3f} /s; holon {np.round(flows, 3)}")
    FOUND["bottleneck"] = measured, replays
    assert all(len(times) == len(measured) == 75 for times in replays)
    assert np.mean(flows) == pytest.approx(flow_of(measured), rel=0.15)


def box(left, low, right, high):
    return f"(({left} {low}, {right} {low}, {right} {high}, {left} {high}, {left} {low}))"


# The exits, and the number of people.
PLANS = {
    "BUW": ([box(30, 8, 32, 8.8), box(58.2, 27, 59, 29)], 1500),
    "arena": ([box(48.3, 65, 49.5, 66), box(54.5, 65, 55.7, 66), box(51, 54.8, 53, 55.5)], 500),
    "aknz_evac": ([box(720, 1955, 750, 1970), box(890, 1938, 905, 1950), box(505, 1670, 525, 1685)], 3000),
    "SiB2023_entrance_jupedsim": (
        [box(-2330, -220, -2310, -165), box(-1660, -165, -1640, -110), box(-1860, -615, -1795, -595)],
        5000,
    ),
}


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_empties_with_no_one_through_a_wall(holon, name):
    exits, agents = PLANS[name]
    plan = CROWDS / "plans" / f"{name}.wkt"
    model = (
        holon.model("evacuation")
        .read_text()
        .replace("{series_every: 20}", "{frames: {every: 10, columns: [position]}}")
    )
    run = holon.run(model, plan=plan, exits=f"MULTIPOLYGON ({', '.join(exits)})", agents=agents, ranks=2)
    print(
        f"\n{name}: {run.measures['evacuated']:.0f} of {agents} are out after {run.series['time'][-1]:.0f} s"
    )
    assert run.measures["evacuated"] == agents
    assert_no_wall_is_crossed(read_frames(run), rings_of(plan.read_text()))


ON_SITES = """
parameters: {plan: , exits: , agents: 0}
floor: plan
sites: {lattice: square, spacing: 0.4, diagonals: true, activation: random}
time: {step: 0.3, steps: 10000}
regions: {outside: exits}
fields: {way: {sources: {in: outside, intensity: 10000}}}
types:
  person:
    rules:
      - {when: inside(outside), do: remove()}
      - do: transport(there.way where there.way > here.way)
start: [{add: {person: agents}}]
stop: count(person) == 0
output: {frames: {every: 1, columns: [position]}}
"""


@pytest.mark.parametrize("name", ["BUW", "arena"])
def test_a_plan_empties_as_sites(holon, name):
    exits, agents = PLANS[name]
    plan = CROWDS / "plans" / f"{name}.wkt"
    run = holon.run(ON_SITES, plan=plan, exits=f"MULTIPOLYGON ({', '.join(exits)})", agents=agents, ranks=2)
    print(f"\n{name}: {run.summary['sites']} sites, empty after {run.summary['time']:.0f} s")
    assert run.series["agents"][[0, -1]].tolist() == [agents, 0]
    assert_no_wall_is_crossed(read_frames(run), rings_of(plan.read_text()))


@pytest.mark.skipif("HOLON_FIGURE" not in os.environ, reason="no figure is asked for")
def test_the_figure_is_drawn(holon):
    import matplotlib.pyplot as plt

    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    curve = [simulate_corridor(holon, 1.8, density) for density in np.arange(0.25, 4.1, 0.25)]
    left.plot(*np.transpose(curve), color="C0", linewidth=1, label="holon, one way, 1.8 m wide")
    for two_way, marker, way in (False, "o", "one way"), (True, "s", "two ways"):
        points = np.transpose([FOUND[name] for name, about in CORRIDORS.items() if about.two_way == two_way])
        left.errorbar(
            *points[:2],
            np.maximum(0.15 * points[1], 0.1),
            fmt=marker,
            color="black",
            fillstyle="none",
            capsize=3,
            label=f"measured, {way}",
        )
        left.plot(*points[2:], marker, color="C0", markersize=4)
    left.set(xlabel="density (1/m²)", ylabel="speed (m/s)", ylim=(0, None), title="Corridors")
    measured, replays = FOUND["bottleneck"]
    for index, times in enumerate(replays):
        right.step(
            times, np.arange(1, 76), color="C0", linewidth=1, label=None if index else "holon, three seeds"
        )
    right.step(measured, np.arange(1, 76), color="black", label="measured")
    right.set(xlabel="time (s)", ylabel="people through", title="A bottleneck of 0.5 m")
    left.legend(frameon=False)
    right.legend(frameon=False)
    figure.savefig(os.environ["HOLON_FIGURE"], dpi=100)
    assert Path(os.environ["HOLON_FIGURE"]).stat().st_size > 0
