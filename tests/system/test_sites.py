"""Graphs of sites, and the agents' actions on them, against serial oracles."""

import itertools

import h5py
import numpy as np
import pytest
from graphs import Graph, read_arcs

FILES = "sites: {nodes: nodes.csv, arcs: arcs.csv, activation: ACTIVATION}\n"
ACTIVATIONS = ["synchronous", "fixed", "random"]


def on_files(model, activation="synchronous"):
    return FILES.replace("ACTIVATION", activation) + model


BARE = "time: {steps: 0}\ntypes: {unit: {}}\noutput: {snapshots: {arcs: true}}\n"


@pytest.mark.parametrize(
    "size, periodic, lattice, sites, arcs",
    [
        ("[5, 4]", False, "square", 20, 4 * 4 + 5 * 3),
        ("[5, 4]", True, "square", 20, 2 * 20),
        ("[5, 4]", False, "square, diagonals: true", 20, 31 + 2 * 4 * 3),
        ("[2, 1]", True, "square, diagonals: true", 2, 1),
        ("[5, 3.5]", False, "hexagonal", 20, 4 * 4 + 3 * 9),
        ("[5, 2 * sqrt(3)]", True, "hexagonal", 20, 3 * 20),
        ("[3, 4, 5]", False, "cubic", 60, 2 * 20 + 3 * 15 + 4 * 12),
        ("[3, 4, 5]", True, "cubic, diagonals: true", 60, 13 * 60),
    ],
)
def test_a_lattice_has_its_arcs_at_their_lengths(holon, size, periodic, lattice, sites, arcs):
    space = f"space: {{size: {size}, periodic: {periodic}}}\nsites: {{lattice: {lattice}}}\n"
    run = holon.run(space + BARE, ranks=2 if "diagonals" in lattice else 1)
    assert (run.summary["sites"], run.summary["arcs"], len(read_arcs(run))) == (sites, arcs, arcs)
    position = run.table("sites")["position"]
    with h5py.File(run.snapshots[-1]) as file:
        sides = file.attrs["size"]
    for (a, b), length in read_arcs(run).items():
        way = np.abs(position[a - 1] - position[b - 1])
        assert np.linalg.norm(np.minimum(way, sides - way) if periodic else way) == pytest.approx(length)


STOREYS = """
floors:
  low: {height: 0, plan: "POLYGON ((0 0, 12 0, 12 6, 0 6, 0 0), (9 0.5, 9.1 0.5, 9.1 5, 9 5, 9 0.5))"}
  high: {height: 3, plan: {box: {from: [0, 0], to: [12, 6]}}}
stairs: [{from: [2, 3], to: [7, 3], width: 1.5}]
sites: {lattice: square, diagonals: true}
time: {steps: 300}
regions: {door: {floor: low, box: {from: [11, 0], to: [12, 1]}},
          attic: {floor: high, box: {from: [0, 0], to: [12, 1]}}}
fields: {way: {sources: {in: door, intensity: 100}}}
types:
  unit:
    rules: [{when: inside(door), do: remove()}, do: transport(there.way where there.way > here.way)]
start: [{add: {unit: 30}, in: attic}]
stop: count(unit) == 0
output: {snapshots: {arcs: true}}
"""


def test_floors_are_joined_by_their_stairs_alone_and_no_arc_crosses_a_wall(holon):
    run = holon.run(STOREYS, ranks=3)
    assert run.summary["agents"] == 0 and run.summary["steps"] > 40
    sites = run.table("sites")
    assert np.all(sites["way"] > 0)
    ends = sites["position"][np.searchsorted(sites["id"], list(read_arcs(run)))]
    rise = np.abs(ends[:, 0, 2] - ends[:, 1, 2])
    assert 0 < rise.max() < 0.31 and np.all(np.abs(ends[rise > 0, :, 1] - 3) < 0.76)
    crosses = (ends[:, :, 0].min(1) < 9) & (ends[:, :, 0].max(1) > 9.1) & (ends[:, 0, 2] < 1)
    assert crosses.any() and np.all(np.abs(ends[crosses, :, 1].mean(1) - 2.75) > 2.25)


CROWD = """
time: {steps: 25}
types:
  unit:
    state: {came_from: here.id}
    rules:
      - do: came_from = here.id
      - do: transport(uniform(0, 1) + there.offset.x)
      - {when: chance(0.05), do: spawn(unit)}
      - {when: chance(0.05), do: remove(any_one(unit adjacent))}
start: [{add: {unit: 90}}]
sources: [{add: {unit: 0.7}}]
output: {snapshot_every: 1}
engine: {rebalance_every: 7, imbalance: 0}
"""


@pytest.mark.parametrize("seed, activation", enumerate(ACTIVATIONS))
def test_no_site_ever_has_two_agents_and_all_move_along_arcs(holon, seed, activation):
    graph = Graph(holon, seed)
    run = holon.run(on_files(CROWD, activation), ranks=3)
    assert run.checksum == holon.run(on_files(CROWD, activation)).checksum
    before, moves = {}, 0
    for step in range(1, 26):
        agents = run.agents(step)
        now = dict(zip(agents["id"].tolist(), agents["site"].tolist(), strict=True))
        assert len(set(now.values())) == len(now) == len(agents["id"]) == run.series["agents"][step]
        assert agents["position"] == pytest.approx(graph.points[graph.index(agents["site"])], abs=1e-6)
        for agent in now.keys() & before.keys():
            assert now[agent] == before[agent] or now[agent] in graph.adjacent(before[agent])
            moves += now[agent] != before[agent]
        before = now
    assert moves > 400 and max(before) > 2**52


IN_TURN = """
time: {steps: 6}
types:
  unit:
    state: {v: 1}
    rules:
      - do:
          - v = (3 * v + id + sum(other.v over unit adjacent)) % 1009
          - for unit adjacent do other.v += 1
          - transport((there.id * 7919 + v) % 101 + there.id / 1e6)
      - {when: v % 29 == 0, do: for unit adjacent do remove(other)}
start: [{add: {unit: 100}}]
output: {snapshot_every: 1}
"""


@pytest.mark.parametrize("seed, ranks", [(4, 1), (5, 4)])
def test_a_fixed_order_is_that_of_a_serial_loop_over_the_ids(holon, seed, ranks):
    graph = Graph(holon, seed)
    run = holon.run(on_files(IN_TURN, "fixed"), ranks=ranks)
    site = dict(zip(run.agents(0)["id"].tolist(), run.agents(0)["site"].tolist(), strict=True))
    v = dict.fromkeys(site, 1)
    for _, agent in itertools.product(range(6), sorted(site)):
        if agent not in site:
            continue
        around, old = graph.adjacent(site[agent]), v[agent]
        others = [other for other in site if site[other] in around]
        vacant = set(around) - set(site.values())
        v[agent] = (3 * old + agent + sum(v[other] for other in others)) % 1009
        site[agent] = max(vacant, key=lambda to: (to * 7919 + old) % 101 + to / 1e6, default=site[agent])
        for other in others:
            v[other] += 1
            if old % 29 == 0:
                del site[other]
    last = run.agents()
    assert 30 < len(site) < 100
    assert (last["id"].tolist(), last["site"].tolist()) == (sorted(site), [site[i] for i in sorted(site)])
    assert last["v"].tolist() == [v[i] for i in sorted(site)]


ORDER = """
space: {size: [20, 20], periodic: true}
sites: {lattice: square, activation: ACTIVATION}
time: {steps: 2}
types:
  unit:
    state: {acted: 0, earlier: 0}
    rules: [do: [acted = step, earlier = count(unit adjacent where other.acted == step)]]
start: [{add: {unit: 400}}]
output: {snapshot_every: 1}
"""


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_of_two_neighbours_one_acts_first_unless_all_act_at_once(holon, activation):
    run = holon.run(ORDER.replace("ACTIVATION", activation), ranks=2)
    first, second = (run.agents(step)["earlier"] for step in (1, 2))
    assert first.sum() == second.sum() == (0 if activation == "synchronous" else 800)
    assert np.array_equal(first, second) == (activation != "random")


REACTING = """
time: {steps: 12}
types:
  unit:
    state: {begun: 0, joined: 0, host: 0, guests: 0, idled: 0}
    actions:
      - when: react(unit adjacent where (other.id + id) % 3 > 0)
        do:
          - [begun += 1, host = id, guests = count(partners)]
          - for partners do {other.joined += 1; other.host = id}
      - let: {a: any_one(unit adjacent), b: any_one(unit adjacent where other != a)}
        when: react(a, b)
        do: [begun += 1, host = id, guests = 2, a.joined += 1, b.joined += 1, a.host = id, b.host = id]
      - do: [idled += 1, transport()]
start: [{add: {unit: 120}}]
output: {snapshot_every: 1}
"""


def assert_reactions_are_whole(run, is_adjacent, is_synchronous=True):
    sizes = []
    for step in range(1, 13):
        before, after = run.agents(step - 1), run.agents(step)
        begun, joined, idled = (after[name] - before[name] for name in ("begun", "joined", "idled"))
        assert np.all(begun + joined <= 1)
        assert not is_synchronous or np.all(begun + joined + idled <= 1)
        assert joined.sum() == after["guests"][begun > 0].sum()
        for host in np.flatnonzero(begun):
            guests = np.flatnonzero((joined > 0) & (after["host"] == after["id"][host]))
            assert len(guests) == after["guests"][host] > 0
            assert all(is_adjacent(after, host, guest) for guest in guests)
            sizes.append(len(guests))
    assert len(sizes) > 100 and {1, 2, 3} <= set(sizes)


@pytest.mark.parametrize("seed, activation", enumerate(ACTIVATIONS, 6))
def test_no_agent_is_in_two_reactions_and_each_changes_all_its_partners(holon, seed, activation):
    graph = Graph(holon, seed)
    run = holon.run(on_files(REACTING, activation), ranks=3)
    assert run.checksum == holon.run(on_files(REACTING, activation)).checksum

    def is_adjacent(agents, a, b):
        return agents["site"][a] in graph.adjacent(agents["site"][b])

    assert_reactions_are_whole(run, is_adjacent, activation == "synchronous")


def test_reactions_and_actions_work_in_a_continuous_space_too(holon):
    model = "space: {size: [12, 12]}\n" + REACTING.replace("adjacent", "within 1.3")
    model = model.replace("transport()", "random_walk(0.3)")
    run = holon.run(model, ranks=3)
    assert run.checksum == holon.run(model).checksum
    assert_reactions_are_whole(
        run, lambda now, a, b: np.linalg.norm(now["position"][a] - now["position"][b]) < 1.3
    )


CHOOSING = """
space: {size: [90, 90]}
sites: {lattice: square}
time: {steps: 1}
types:
  unit:
    state: {took: 0, able: chance(0.5)}
    actions:
      - {do: took += 1}
      - {do: took += 10, weight: 2}
      - {when: able, do: took += 100, weight: 5}
      - {when: step > 1, do: took += 1000}
start: [{add: {unit: 8000}}]
"""


def test_one_action_is_drawn_by_weight_among_those_that_apply(holon):
    agents = holon.run(CHOOSING).agents()
    for able, shares in (0, [1 / 3, 2 / 3, 0]), (1, [1 / 8, 2 / 8, 5 / 8]):
        took = agents["took"][agents["able"] == able]
        assert [np.mean(took == value) for value in (1, 10, 100)] == pytest.approx(shares, abs=0.03)
    assert set(agents["took"]) == {1, 10, 100}


STARS = """
time: {steps: 1}
types: {unit: {rules: [do: transport()]}}
start: [{file: start.csv}]
"""


@pytest.mark.parametrize("starts", [(0,), (1, 2, 3)], ids=["ties", "rivals"])
def test_ties_among_sites_and_among_rivals_go_by_lot(holon, starts):
    stars = range(0, 4 * 1500, 4)
    holon.write("nodes.csv", "id\n" + "\n".join(map(str, range(4 * 1500))))
    holon.write("arcs.csv", "from,to\n" + "\n".join(f"{hub},{hub + k}" for hub in stars for k in (1, 2, 3)))
    holon.write("start.csv", "site\n" + "\n".join(str(hub + k) for hub in stars for k in starts))
    counts = np.bincount(holon.run(on_files(STARS), ranks=2).agents()["site"].astype(int) % 4, minlength=4)
    expected = [0, 500, 500, 500] if len(starts) == 1 else [1500, 1000, 1000, 1000]
    assert counts[0] == expected[0] and counts == pytest.approx(expected, abs=70)


STARTING = """
space: {size: [6, 5]}
sites: {lattice: square}
time: {steps: 0}
types: {unit: {state: {at: position.x, free: 0}}}
start: [START]
measures:
  largest: max(cluster_size())
  room: sum(count(site adjacent where there.vacant))
  highest: max(max(there.id over site adjacent))
"""


def test_agents_start_from_sites_coordinates_or_a_snapshot(holon):
    holon.write("sites.csv", "Site\n1\n2\n8\n30\n")
    holon.write("points.csv", "x;y\n0,4;0,6\n1,5;0,5\n1,9;1,1\n5,5;4,5\n")
    by_site = holon.run(STARTING.replace("START", "file: sites.csv"), ranks=3)
    assert by_site.agents()["at"] == pytest.approx([0.5, 1.5, 1.5, 5.5])
    assert by_site.measures == {"largest": 3, "room": 1 + 1 + 3 + 2, "highest": 29}
    for start in "file: points.csv", f"snapshot: {by_site.snapshots[-1]}":
        assert holon.run(STARTING.replace("START", start), ranks=2).checksum == by_site.checksum


def test_each_rank_holds_its_share_of_a_large_graph(holon):
    run = holon.run("museum", "--steps", 0, scale=12, ranks=4)
    with h5py.File(run.snapshots[-1]) as file:
        shares, ids = file["sites"].attrs["rank_rows"].astype(int), file["sites/id"][()]
    assert shares.max() < 1.1 * shares.mean()
    model = holon.model("museum").read_text().replace("{series_every: 10}", "{snapshots: {arcs: true}}")
    owner = dict(zip(ids.tolist(), np.repeat(range(4), shares), strict=True))
    cut = [owner[a] != owner[b] for a, b in read_arcs(holon.run(model, "--steps", 0, scale=12))]
    assert np.mean(cut) < 0.01


def test_graph_files_as_people_save_them_give_the_same_graph(holon):
    holon.write("nodes.csv", "id,x,y\n0,0,0\n1,1.5,0\n2,1.5,2\n")
    holon.write("arcs.csv", "from,to\n0,1\n1,2\n")
    clean = read_arcs(holon.run(on_files(BARE)))
    assert clean == {(0, 1): 1.5, (1, 2): 2}
    (holon.folder / "nodes.csv").write_bytes(
        b"\xef\xbb\xbfPlan\r\nLabel;ID;X;Y\r\na;2;1,5;2\r\n\r\nb;0;0;0\r\nc;1;1,5;0\r\n"
    )
    holon.write("arcs.csv", "Source\tTarget\n1\t0\n0\t1\n2\t2\n2\t1\n")
    assert read_arcs(holon.run(on_files(BARE), ranks=2)) == clean


GOOD = {
    "nodes.csv": "id,x,y\n100,0,0\n200,1,0\n300,2,0\n400,3,0\n",
    "arcs.csv": "from,to\n100,200\n200,300\n300,400\n",
    "start.csv": "site\n100\n300\n",
    "model.yaml": """sites: {nodes: nodes.csv, arcs: arcs.csv}
time: {steps: 2}
fields: {smell: {sources: {sites: 100, intensity: 3}}}
types:
  unit: {rules: [do: transport(there.smell)]}
start:
  - file: start.csv
  - add: {unit: 2}
""",
}


@pytest.mark.parametrize(
    "file, old, new, line, words, ranks",
    [
        ("arcs.csv", "200,300\n300,400", "200,7000\n9000,400", 3, "there is no site 7000", 3),
        ("nodes.csv", "300,2,0\n400", "100,2,0\n200", 4, "site 100 is already on line 2", 3),
        ("nodes.csv", "300,2", "300,1", 3, "lies on an adjacent one", 2),
        ("nodes.csv", "300,", "2.5,", 4, "whole number", 1),
        ("start.csv", "300", "301", 3, "site 301, and there is none", 2),
        ("start.csv", "300", "100", 3, "site 100 already has the agent", 2),
        ("model.yaml", "unit: 2", "unit: 3", 8, "3 agents for 2 vacant sites", 3),
        ("model.yaml", "sites: 100", "sites: 101", 3, "there is no site 101", 2),
        ("model.yaml", "3}}}", "3}, diffusion: sqrt(1 - distance)}}", 3, "not a number", 2),
        ("model.yaml", "there.smell", "there.smel", 5, "did you mean 'smell'", 1),
        ("model.yaml", "there.smell", "smell", 5, "write here.smell", 1),
        ("model.yaml", "transport(there.smell)", "radius = there.smell", 5, "'there' is an adjacent site", 1),
        ("model.yaml", "transport(there.smell)", "emit(smell, 1)", 5, "give the field a 'range'", 1),
        ("model.yaml", "transport(there.smell)", "random_walk(1)", 5, "use transport()", 1),
        ("model.yaml", "there.smell", "count(unit within 2)", 5, "'adjacent'", 1),
        ("model.yaml", "there.smell", "count(partners)", 5, "react(SET)", 1),
        ("model.yaml", "[do: transport(there.smell)]", "[{do: remove(), weight: 2}]", 5, "'actions'", 1),
        ("model.yaml", "time:", "observers: {adhesion: {}}\ntime:", 2, "needs a continuous space", 1),
    ],
)
def test_a_mistake_is_named_with_its_line(holon, file, old, new, line, words, ranks):
    for name, text in GOOD.items():
        holon.write(name, text.replace(old, new) if name == file else text)
    message = holon.refusal(holon.folder / "model.yaml", ranks=ranks)
    assert f"{file}:{line}: " in message and words in message


def test_a_lattice_that_is_far_too_fine_is_refused_at_once(holon):
    assert "more than it has room for" in holon.refusal("schelling", side=200_000)


def test_the_examples_have_the_papers_sizes_and_courses(holon):
    hall, museum, town = (holon.run(name, "--steps", 200) for name in ("hall", "museum", "schelling"))
    for run, sizes in (hall, (1000, 3500, 150)), (museum, (2000, 6000, 500)):
        assert (run.summary["sites"], run.summary["arcs"], run.series["agents"][0]) == pytest.approx(
            sizes, rel=0.1
        )
    assert hall.measures["evacuated"] == 150
    assert all(value > 0 for value in museum.measures.values())
    assert town.series["alike"][0] == pytest.approx(0.5, abs=0.02) and town.measures["alike"] > 0.75


@pytest.mark.parametrize(
    "nodes, arcs, meant",
    [("id,x (m),y (m)", "from,to,length", "x")]
    + [("id,x,y", f"from,to,{name}", "length") for name in ("length (m)", "lenght", "length_m", "Distance")],
)
def test_a_column_that_was_meant_to_count_is_not_skipped(holon, nodes, arcs, meant):
    holon.write("n.csv", f"{nodes}\n1,0,0\n2,1,0\n")
    holon.write("a.csv", f"{arcs}\n1,2,5\n")
    message = holon.refusal("sites: {nodes: n.csv, arcs: a.csv}\ntime: {steps: 1}\ntypes: {ant: {}}")
    assert ".csv:1: unknown column" in message and f"name it '{meant}'" in message


PASSES = """
sites: {nodes: nodes.csv, arcs: arcs.csv}
order: {"hare or vole": fixed, fox: fixed}
time: {steps: 4}
types:
  hare: &prey
    state: {v: 1}
    rules: [do: v = (3 * v + id + sum(other.v over agent adjacent)) % 1009]
  vole: *prey
  fox:
    state: {v: 2}
    rules:
      - do: v = (v + sum(other.v over agent adjacent)) % 1009
      - do: transport((there.id * 7919 + v) % 101 + there.id / 1e6)
      - {when: v % 5 == 0, do: for hare adjacent do remove(other)}
  owl: *prey
start: [{add: {fox: 25, hare: 30, owl: 25, vole: 30}}]
output: {snapshot_every: 1}
"""


@pytest.mark.parametrize("seed, ranks", [(9, 1), (10, 3)])
def test_types_take_their_turns_pass_by_pass_and_the_others_then_act_at_once(holon, seed, ranks):
    graph, (hare, vole, fox, owl) = Graph(holon, seed), range(4)
    run = holon.run(PASSES, ranks=ranks, env={"HOLON_VALIDATE": "1"})
    first, last = run.agents(0), run.agents()
    site, kind, v = (
        dict(zip(first["id"].tolist(), first[name].tolist(), strict=True)) for name in ("site", "type", "v")
    )

    def others(agent):
        return [other for other in site if site[other] in graph.adjacent(site[agent])]

    def grazed(agent):
        return (3 * v[agent] + agent + sum(v[other] for other in others(agent))) % 1009

    for _ in range(4):
        for agent in sorted(agent for agent in site if kind[agent] in (hare, vole)):
            v[agent] = grazed(agent)
        for agent in sorted(agent for agent in site if kind[agent] == fox):
            old, near = v[agent], others(agent)
            vacant = set(graph.adjacent(site[agent])) - set(site.values())
            v[agent] = (old + sum(v[other] for other in near)) % 1009
            site[agent] = max(vacant, key=lambda to: (to * 7919 + old) % 101 + to / 1e6, default=site[agent])
            site = {
                other: at for other, at in site.items() if old % 5 or other not in near or kind[other] != hare
            }
        v |= {agent: grazed(agent) for agent in site if kind[agent] == owl}
    assert len(site) < 110 and last["id"].tolist() == sorted(site)
    assert (last["site"].tolist(), last["v"].tolist()) == (
        [site[i] for i in sorted(site)],
        [v[i] for i in sorted(site)],
    )


BREEDING = """
space: {size: [12, 12]}
sites: {lattice: square}
order: [hare, fox]
time: {steps: 1}
types:
  hare: {state: {turns: 0}, rules: [do: [turns += 1, "spawn(one_of(hare, fox, owl))"]]}
  fox: &counting
    state: {turns: 0, seen: 0}
    rules: [do: [turns += 1, seen = max(other.id over agent adjacent)]]
  owl: *counting
start: [{add: {hare: 30, fox: 20, owl: 20}}]
"""


def test_the_newborn_have_their_ids_at_once_and_first_act_in_the_next_step(holon):
    run = holon.run(BREEDING, ranks=2)
    agents = run.agents()
    assert run.checksum == holon.run(BREEDING).checksum
    assert np.array_equal(agents["turns"], agents["id"] <= 70) and len(agents["id"]) > 85
    seen = agents["seen"][agents["seen"] > 70]
    assert len(seen) > 10 and np.isin(seen, agents["id"]).all()


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("square}", "square, activation: random}", "both say when agents act"),
        ("turns += 1, seen", "tally += tally, seen", "cannot change a global that turns also read"),
        ("over agent adjacent", "over agent linked by kin", "cannot ask about links or groups"),
        (
            "seen = max(other.id over agent adjacent)",
            "'link(kin, any_one(agent adjacent))'",
            "cannot change links",
        ),
    ],
)
def test_turns_on_sites_reach_only_the_adjacent_sites(holon, old, new, complaint):
    assert complaint in holon.refusal(BREEDING.replace(old, new) + "links: {kin: {}}\nglobals: {tally: 1}\n")


def test_the_last_turn_that_sets_a_global_undoes_the_earlier_ones(holon):
    model = """
        space: {size: [10, 10]}
        sites: {lattice: square}
        order: fixed
        time: {steps: 1}
        globals: {total: 5}
        types: {unit: {rules: [{when: id % 30 == 0, do: total = id}, {when: id % 30 > 0, do: total += 1}]}}
        start: [{add: {unit: 100}}]
        measures: {last: total}
    """
    assert holon.run(model, ranks=2).measures["last"] == 90 + 10
