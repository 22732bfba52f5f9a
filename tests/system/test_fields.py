"""Fields on random graphs, against SciPy's shortest paths."""

import numpy as np
import pytest
from graphs import Graph

import holon as package

FIELDS = """
parameters: {power: 9}
sites: {nodes: nodes.csv, arcs: arcs.csv}
time: {steps: 6}
regions: {corner: {box: {from: [0, 0], to: [3, 3]}}}
fields:
  way:
    sources:
      - {in: corner, intensity: power, payload: 1}
      - {sites: LISTED, intensity: 7, payload: 2, until: 4}
  call: {range: 3, diffusion: intensity * exp(-distance) + payload / 100, compose: sum,
         compare: intensity >= threshold}
  near: {range: 2, diffusion: 1 + distance + payload / 1000, compose: min}
  mixed: {range: 2.5, sources: {in: corner, intensity: -4}, diffusion: intensity, compose: mean + max * count}
types:
  unit:
    state: {loud: uniform(1, 5), keen: uniform(0, 2), heard: 0, notices: false, who: 0}
    perceives: {call: {receptiveness: keen, threshold: 2 if keen > 1 else 0.5}}
    rules:
      - do: [transport(), heard = here.call, notices = here.call.perceived, who = here.near.payload]
      - {when: id % 3 == 0, do: ["emit(call, loud, id)", "emit(near, 1, id)", "emit(mixed, loud)"]}
      - {when: (id + step) % 4 == 0, do: "emit(call, 0)"}
start: [{add: {unit: 60}}]
events: [{at: 3, set: {power: 12}}]
output: {snapshot_every: 1}
engine: {rebalance_every: 4, imbalance: 0}
"""


def from_agents(graph, agents, field, reach, diffusion):
    """A row for each agent that emits, which is NaN beyond its reach; and their payloads."""
    emits = agents[f"{field}.emitted"] != 0
    intensity, payload = (agents[f"{field}.{part}"][emits, None] for part in ("emitted", "payload"))
    distance = np.array([graph.distances([site]) for site in agents["site"][emits]])
    return np.where(distance <= reach, diffusion(intensity, payload, distance), np.nan), payload[:, 0]


@pytest.mark.parametrize(
    "seed, lengths, ranks", [(1, "drawn", 1), (2, "drawn", 7), (3, "equal", 3), (4, "measured", 2)]
)
def test_fields_equal_those_of_a_serial_search(holon, seed, lengths, ranks):
    graph = Graph(holon, seed, lengths=lengths)
    listed = graph.ids[[5, 50]].tolist()
    run = holon.run(FIELDS.replace("LISTED", str(listed)), ranks=ranks)
    to_corner, to_listed = (
        graph.distances(graph.ids[np.all(graph.points < 3, axis=1)]),
        graph.distances(listed),
    )
    for step in range(1, 7):
        sites, agents = run.table("sites", step), run.agents(step)
        first, second = (9 if step < 3 else 12) - to_corner, (7 if step <= 4 else 0) - to_listed
        assert sites["way"] == pytest.approx(np.maximum(np.maximum(first, second), 0))
        lit = sites["way"] > 0
        assert np.array_equal(sites["way.payload"][lit], np.where(second > first, 2, 1)[lit])

        calls, _ = from_agents(graph, agents, "call", 3, lambda i, p, d: i * np.exp(-d) + p / 100)
        assert sites["call"] == pytest.approx(np.nansum(calls, axis=0)) and 5 < len(calls) < 20

        nearness, ids = from_agents(graph, agents, "near", 2, lambda _, p, d: 1 + d + p / 1000)
        reached, nearness = np.any(np.isfinite(nearness), axis=0), np.nan_to_num(nearness, nan=np.inf)
        assert sites["near"] == pytest.approx(np.where(reached, nearness.min(axis=0), 0))
        assert np.array_equal(sites["near.payload"], np.where(reached, ids[nearness.argmin(axis=0)], 0))

        parts, _ = from_agents(graph, agents, "mixed", 2.5, lambda i, _, d: i + np.zeros_like(d))
        parts = np.ma.masked_invalid(np.vstack([parts, np.where(to_corner <= 2.5, -4, np.nan)]))
        assert sites["mixed"] == pytest.approx((parts.mean(0) + parts.max(0) * parts.count(0)).filled(0))

    before, after = run.agents(5), run.agents(6)
    sites, here = run.table("sites", 5), graph.index(before["site"])
    felt = sites["call"][here] * before["keen"]
    notices = felt >= np.where(before["keen"] > 1, 2, 0.5)
    assert 0 < notices.sum() < 60 and np.array_equal(after["notices"], notices)
    assert np.array_equal(after["heard"], felt * notices)
    assert np.array_equal(after["who"], sites["near.payload"][here])


STILL = """
parameters: {moves_at: 100, dims_at: 100}
space: {size: [9, 6]}
sites: {lattice: hexagonal}
time: {steps: 20}
fields:
  light: {sources: {sites: 1, intensity: 8 if step < dims_at else 4}}
  hum: {range: 2}
types:
  unit: {rules: [do: "emit(hum, 3, 1)", {at: moves_at, do: transport()}]}
start: [{add: {unit: 3}}]
"""


def test_a_constant_field_keeps_its_values_whether_they_are_few_or_many(holon):
    run = holon.run("""
        space: {size: [70000, 2]}
        sites: {lattice: square, spacing: 1}
        time: {steps: 1}
        fields:
          many: {sources: {sites: [1], intensity: 1}, diffusion: distance}
          few: {sources: {sites: [1], intensity: 1}, diffusion: 1 + distance % 7, range: 50000}
        types: {unit: {state: {felt: 0}, rules: [do: felt = here.many + here.few / 8]}}
        start: [{add: {unit: 1000}}]
    """)
    agents = run.agents()
    distance = (agents["site"] - 1) % 70000 + (agents["site"] - 1) // 70000
    assert np.array_equal(agents["felt"], distance + np.where(distance <= 50000, 1 + distance % 7, 0) / 8)


def test_a_field_is_computed_again_only_when_it_changes(holon):
    # Each at the start, and the hum when it begins.
    assert holon.run(STILL).summary["fields_computed"] == 3
    assert holon.run(STILL, moves_at=7, dims_at=11).summary["fields_computed"] == 5


def test_python_and_the_report_show_the_fields(holon):
    run = holon.run(STILL + "output: {frames: {every: 10}, snapshots: {arcs: true}}")
    state = package.open(run.folder).snapshot()
    assert state.fields == ["hum", "light"]
    table = state.sites.to_pandas().set_index("id")
    assert (len(table), len(state.arcs), table.light[1], table.light[2]) == (54, run.summary["arcs"], 8, 7)
    assert np.all(table.hum[state.agents["site"]] == 3)
    from matplotlib.figure import Figure

    image = state.plot_field("light", ax=Figure().add_subplot()).images[0].get_array()
    assert image[40, 30] == 8 and image[-100, -40] == 0
    with pytest.raises(package.Error, match="has no sites"):
        package.Snapshot(next((run.folder / "frames").glob("*.h5")), "step-0000000010").plot_field("light")
    assert holon.call("report", run.folder).returncode == 0
    assert "light on 54 sites" in (run.folder / "report.html").read_text()
