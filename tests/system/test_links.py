"""Networks: links that are generated, read, asked about, made and cut."""

import itertools

import h5py
import numpy as np
import pytest
from conftest import assert_same_course
from scipy import optimize, sparse, stats

import holon as package

CHECKED = {"HOLON_VALIDATE": "1"}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


# In the box and on sites, partners move about and change ranks.
SPACES = {
    "none": ("", "[]"),
    "box": ("space: {size: [300, 300]}", '"move([7, 0] * count(agent within 1) + random_direction() * 9)"'),
    "sites": ("space: {size: [30, 30]}\nsites: {lattice: square}", "transport()"),
}


def in_space(model, space):
    keys, motion = SPACES[space]
    return model.replace("SPACE", keys).replace("- MOTION", "" if space == "none" else f"- do: {motion}")


def edges(run, kind, step=None):
    """A kind's columns, in the order of its ends."""
    path = run.snapshots[-1] if step is None else run.folder / f"snapshots/step-{step:010}.h5"
    with h5py.File(path) as file:
        table = {name: column[()] for name, column in file["links"][kind].items()}
    order = np.lexsort((table["target"], table["source"]))
    return {name: column[order] for name, column in table.items()}


def by_ends(table, *names):
    ends = zip(table["source"].tolist(), table["target"].tolist(), strict=True)
    return {pair: tuple(table[name][row].item() for name in names) for row, pair in enumerate(ends)}


def generated(holon, start, agents, directed=False, ranks=1):
    """The adjacency matrix."""
    model = f"""
        time: {{steps: 0}}
        links: {{tie: {{directed: {directed}, start: {start}}}}}
        types: {{node: {{}}}}
        start: [{{add: {{node: {agents}}}}}]
    """
    table = edges(holon.run(model, ranks=ranks), "tie")
    ends = table["source"].astype(int) - 1, table["target"].astype(int) - 1
    matrix = sparse.csr_matrix((np.ones(len(ends[0])), ends), shape=(agents, agents))
    assert matrix.diagonal().sum() == 0
    return matrix if directed else matrix + matrix.T


def degrees(matrix):
    return np.asarray(matrix.sum(axis=1)).ravel().astype(int)


def transitivity(matrix):
    return (matrix @ matrix).multiply(matrix).sum() / (degrees(matrix) * (degrees(matrix) - 1)).sum()


def assert_distributed_as(values, probabilities):
    """`probabilities` are those of 0, 1, 2 and so on. The rest of the tail is one class."""
    seen = np.bincount(np.minimum(values, len(probabilities)), minlength=len(probabilities) + 1)
    expected = np.append(probabilities, 1 - sum(probabilities)) * len(values)
    assert stats.chisquare(seen, expected).pvalue > 1e-3


def test_a_random_graph_has_binomial_degrees(holon):
    law = stats.binom(19999, 6.5 / 19999).pmf(np.arange(16))
    graph = generated(holon, "{random: {degree: 6.5}}", 20000)
    assert_distributed_as(degrees(graph), law)
    assert transitivity(graph) == pytest.approx(6.5 / 19999, rel=0.5)
    arcs = generated(holon, "{random: {degree: 6.5}}", 20000, directed=True)
    assert_distributed_as(degrees(arcs), law)
    assert_distributed_as(degrees(arcs.T), law)
    assert arcs.multiply(arcs.T).sum() < 100
    assert generated(holon, "{random: {degree: 29}}", 30).sum() == 30 * 29


@pytest.mark.parametrize("rewiring", [0, 0.2])
def test_a_small_world_has_the_clustering_of_barrat_and_weigt(holon, rewiring):
    graph = generated(holon, f"{{small_world: {{degree: 8, rewiring: {rewiring}}}}}", 20000)
    assert graph.sum() == 8 * 20000 and graph.max() == 1
    assert transitivity(graph) == pytest.approx(
        3 * 3 * (1 - rewiring) ** 3 / (2 * 7 + rewiring * (2 - rewiring)), rel=0.015
    )
    if rewiring:
        kept, gained = stats.binom(4, 1 - rewiring).pmf(range(5)), stats.poisson(4 * rewiring).pmf(range(9))
        assert_distributed_as(degrees(graph) - 4, np.convolve(kept, gained)[:8])


def test_a_scale_free_graph_has_the_degrees_of_preferential_attachment(holon):
    graph = generated(holon, "{scale_free: {degree: 6}}", 30000)
    assert graph.sum() == 2 * (6 + 3 * (30000 - 4)) and graph.max() == 1
    k = np.arange(3, 40)
    assert_distributed_as(degrees(graph) - 3, 2 * 3 * 4 / (k * (k + 1) * (k + 2)))
    assert abs(stats.spearmanr(degrees(graph), np.arange(30000))[0]) < 0.02


def test_an_epidemic_has_the_final_size_of_bond_percolation(holon):
    model = """
        time: {steps: 200}
        links: {contact: {start: {random: {degree: 6}}}}
        types:
          person:
            state: {ill: chance(0.001), ever: ill}
            rules:
              - when: ill
                do:
                  - for person linked by contact where not other.ever and chance(0.3) do
                    {other.ill = true; other.ever = true}
                  - ill = false
        start: [{add: {person: 100000}}]
        measures: {size: mean(ever)}
        stop: not any(ill)
        output: {snapshot_every: 0, checkpoint_every: 0}
    """
    size = optimize.brentq(lambda z: 1 - 0.999 * np.exp(-6 * 0.3 * z) - z, 0.1, 1)
    assert holon.run(model).measures["size"] == pytest.approx(size, rel=0.02)


ASKING = """
SPACE
time: {steps: 1}
links:
  friend:
    state: {trust: "uniform(0, 1)", close: chance(0.3)}
    start: [{scale_free: {degree: 8}}, {small_world: {degree: 2, rewiring: 0.3}, among: pet}]
  follows: {directed: true, state: {weight: "normal(0, 1)"}, start: {random: {degree: 3}, among: person}}
types:
  person:
    state: {ill: chance(0.4), x: "uniform(0, 1)", a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, heard: 0}
    rules:
      - let:
          chosen: any_one(agent linked by friend where link.close)
          idol: any_one(person linked by follows.out)
        do:
          - a = count(person linked by friend where other.ill and link.trust > x)
          - b = sum(link.weight * other.x over person linked by follows.out)
          - c = max(link.weight over person linked by follows.in where not linked(follows.out, other))
          - d = mean(other.friend.count over agent linked by friend)
          - e = count(pet linked by friend) + 1000 * count(agent linked by follows.in)
          - f = chosen.id
          - g = idol.id
          - h = 1 if linked(friend, idol) else 0
          - for person linked by follows.in do other.heard += link.weight
  pet: {}
start: [{add: {person: 300, pet: 60}}]
measures:
  links: count(friend)
  arcs: count(follows where ill and not other.ill)
  exposed: count(friend where ill and not other.ill)
  trust: mean(link.trust over friend where link.close)
  gap: sum(abs(x - other.x) over friend)
  top: max(other.x * link.trust over friend)
"""


@pytest.mark.parametrize(("space", "ranks"), [("none", 1), slow("box", 3)])
def test_queries_agree_with_brute_force(holon, space, ranks):
    run = holon.run(in_space(ASKING, space), ranks=ranks, env=CHECKED)
    agents, friends, arcs = run.agents(), edges(run, "friend"), edges(run, "follows")

    def matrix(table, values, both_ways=False):
        dense = np.zeros((360, 360))
        dense[table["source"].astype(int) - 1, table["target"].astype(int) - 1] = values
        return dense + dense.T if both_ways else dense

    friend, trust, close = (matrix(friends, v, True) for v in (1, friends["trust"], friends["close"]))
    follows, weight = matrix(arcs, 1), matrix(arcs, arcs["weight"])
    person, ill, x = agents["type"] == 0, agents["ill"] != 0, agents["x"]
    expected = {
        "a": ((trust > x[:, None]) & ill).sum(axis=1),
        "b": weight @ x,
        "c": np.where(follows < follows.T, weight.T, -np.inf).max(axis=1),
        "d": friend @ friend.sum(axis=1) / friend.sum(axis=1),
        "e": friend[:, ~person].sum(axis=1) + 1000 * follows.sum(axis=0),
        "h": [idol > 0 and friend[row, int(idol) - 1] for row, idol in enumerate(agents["g"])],
        "heard": weight.sum(axis=1),
        "friend.count": friend.sum(axis=1),
        "follows.in_count": follows.sum(axis=0),
    }
    for name, values in expected.items():
        assert agents[name][person] == pytest.approx(np.asarray(values, float)[person]), name
    for row in np.flatnonzero(person):
        assert close[row, int(agents["f"][row]) - 1] if agents["f"][row] else not close[row].any()
    assert 0.25 < friends["close"].mean() < 0.35 and stats.kstest(friends["trust"], "uniform").pvalue > 1e-3
    people = friend * np.outer(person, person)
    assert run.measures == pytest.approx(
        {
            "links": friend.sum() / 2,
            "arcs": follows[ill][:, ~ill].sum(),
            "exposed": people[ill][:, ~ill].sum(),
            "trust": trust[close > 0].mean(),
            "gap": (people * abs(x - x[:, None])).sum() / 2,
            "top": (people * trust * x).max(),
        }
    )
    frame = package.open(run.folder).snapshot().links["friend"].to_pandas()
    assert sorted(frame) == ["close", "source", "target", "trust"] and len(frame) == run.measures["links"]


# Each agent follows the friends of those that it follows, by their ids, so that a plain loop can do the same.
CHANGING = """
SPACE
time: {steps: 12}
links:
  friend: {state: {age: 0, by: 0}, start: {small_world: {degree: 4, rewiring: 0.5}}}
  knows: {directed: true, state: {since: step}, start: {random: {degree: 3}}}
types:
  person:
    rules:
      - MOTION
      - do: for person linked by friend do {link.age += 1; link.age *= 2}
      - do: for person linked by friend where link.age > 20 + id % 50 do unlink(friend, other)
      - do: for person linked by knows.out where (id + other.id + step) % 3 == 0
          do link(friend, other, by = 7)
      - do: for person linked by friend where (self.id * 3 + step) % 11 == 0 do link(knows, other)
      - do: for person linked by knows.in where (other.id + step) % 13 == 0 do unlink(knows.in, other)
      - {when: (id + step) % 41 == 0, do: unlink(knows)}
      - {when: (id * 7 + step) % 59 == 0, do: remove()}
start: [{add: {person: 400}}]
output: {snapshot_every: 12}
engine: {rebalance_every: 3, imbalance: 0}
"""


def plain_step(step, friends, knows):
    both_ways = [(a, b) for pair in friends for a, b in (pair, pair[::-1])]
    new_friends = {
        pair: (4 * age + 2, by)
        for pair, (age, by) in friends.items()
        if all(age <= 20 + end % 50 for end in pair)
    }
    for a, b in knows:
        if (a + b + step) % 3 == 0:
            new_friends.setdefault((min(a, b), max(a, b)), (0, 7))
    new_knows = {
        (a, b): since
        for (a, b), since in knows.items()
        if (a + step) % 13 and (a + step) % 41 and (b + step) % 41
    }
    for a, b in both_ways:
        if (a * 3 + step) % 11 == 0:
            new_knows.setdefault((a, b), (step,))
    return (
        {pair: state for pair, state in links.items() if all((end * 7 + step) % 59 for end in pair)}
        for links in (new_friends, new_knows)
    )


@pytest.mark.parametrize(("space", "ranks"), [slow("none", 3), ("box", 1), ("box", 2), slow("sites", 3)])
def test_rules_change_links_as_a_plain_loop_does(holon, space, ranks):
    run = holon.run(in_space(CHANGING, space), ranks=ranks, env=CHECKED)
    friends, knows = by_ends(edges(run, "friend", 0), "age", "by"), by_ends(edges(run, "knows", 0), "since")
    for step in range(1, 13):
        friends, knows = plain_step(step, friends, knows)
    assert len(friends) > 300 and by_ends(edges(run, "friend"), "age", "by") == friends
    assert len(knows) > 300 and by_ends(edges(run, "knows"), "since") == knows


def test_of_two_ends_that_disagree_one_wins_by_lot(holon):
    model = """
        time: {steps: 1}
        links:
          old: {state: {by: 0}, start: {small_world: {degree: 4, rewiring: 0}}}
          new: {state: {by: 0, twice: 0}}
        types:
          node:
            rules:
              - do: for node linked by old do {link.by = id; link(new, other, by = id, twice = 2 * id)}
        start: [{add: {node: 1000}}]
    """
    run = holon.run(model, ranks=2, env=CHECKED)
    for table in edges(run, "old"), edges(run, "new"):
        assert ((table["by"] == table["source"]) | (table["by"] == table["target"])).all()
        assert 900 < (table["by"] == table["source"]).sum() < 1100
    assert (table["twice"] == 2 * table["by"]).all()


FAMILIES = """
SPACE
time: {steps: 12}
lineage: true
links:
  mother: {directed: true, state: {born: step}}
  friend: {start: {random: {degree: 4}}}
types:
  person:
    rules:
      - MOTION
      - {when: chance(0.1), do: [spawn(person), "link(mother.in, child)"]}
      - {when: chance(0.05), do: [BIRTH, "link(mother.in, child)"]}
      - {when: chance(0.05), do: remove()}
start: [{add: {person: 150}}]
"""


@pytest.mark.parametrize(
    ("space", "order"), [slow("none", "synchronous"), ("box", "random"), slow("sites", "synchronous")]
)
def test_a_child_is_linked_to_its_parent_alone(holon, space, order):
    model = in_space(FAMILIES, space).replace("BIRTH", "spawn(person)" if space == "sites" else "divide()")
    model += f"order: {order}"
    run = holon.run(model, ranks=2, env=CHECKED)
    agents = run.agents()
    living = set(agents["id"].tolist())
    births = zip(agents["id"].tolist(), agents["lineage.mother"], agents["lineage.born"], strict=True)
    expected = {(child, int(mother)): (born,) for child, mother, born in births if mother in living}
    assert len(expected) > 100 and by_ends(edges(run, "mother"), "born") == expected
    assert edges(run, "friend")["target"].max() <= 150
    half = holon.run(model, "--steps", 5, env=CHECKED)
    assert_same_course(holon.run(model, "--resume", *run.as_far, out=half.folder), run)


def test_a_hub_makes_reads_and_cuts_its_links_at_once(holon):
    holon.write("star.txt", "".join(f"1 {leaf}\n" for leaf in range(2, 30001)))
    model = """
        time: {steps: 3}
        links: {spoke: {start: {file: star.txt}}, copy: {state: {x: 0}}}
        types:
          node:
            rules:
              - {at: 1, when: id > 1, do: "for node linked by spoke do link(copy, other, x = id)"}
              - at: 2
                when: id == 1
                do: for node linked by copy where link.x % 2 == 1 do unlink(copy, other)
              - {at: 3, when: id == 1, do: unlink(copy)}
        start: [{add: {node: 30000}}]
        measures: {most: "max(sum(link.x over node linked by copy))", links: count(copy)}
    """
    series = holon.run(model, env=CHECKED).series
    assert series["most"].tolist() == [0, sum(range(2, 30001)), sum(range(2, 30001, 2)), 0]
    assert series["links"].tolist() == [0, 29999, 15000, 0]


READING = """
time: {steps: 0}
links: {tie: {state: {weight: 9}, start: {file: edges.txt}}}
types: {node: {}}
start: [{add: {node: 4}}]
"""
WEIGHTED, PLAIN = {(1, 2): (0.5,), (1, 4): (2,), (2, 3): (3,)}, {(1, 2): (9,), (1, 4): (9,), (2, 3): (9,)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Mail from May to June\n# FromNodeId\tToNodeId\n0\t1\n1\t0\n1\t2\n2\t2\n2\t3\n", PLAIN),
        (
            "Source,Target,Type,Id,Label,Weight\n4,1,Undirected,0,,2.0\n1,2,Undirected,1,,0.5\n2,3,,,,3",
            WEIGHTED,
        ),
        (
            "0 1 {'weight': 2}\n1 2 {'kind': 'a b', 'weight': 0.5}\n2 3 {'weight': np.float64(3.0)}\n",
            WEIGHTED,
        ),
        ("0 1 {}\r\n1 2 {}\r\n2 3 {'color': 'red'}\r\n", PLAIN),
        ("Friends\n\nfrom;to;weight\n1;4;2\n2;1;0,5\n1;2;0,5\n3;2;3\n", WEIGHTED),
        ("# source target weight\n1 4 2\n1 2 0.5\n2 3 3\n", WEIGHTED),
    ],
)
def test_edge_lists_are_read_as_people_save_them(holon, text, expected):
    holon.write("edges.txt", text)
    assert by_ends(edges(holon.run(READING), "tie"), "weight") == expected


def test_node_0_is_agent_0_of_a_starting_file(holon):
    holon.write("edges.txt", "0 7\n7 3\n")
    holon.write("nodes.csv", "id,label\n7,70\n0,1000\n3,30\n")
    model = READING.replace("{add: {node: 4}}", "{file: nodes.csv}").replace("{}", "{state: {label: 0}}")
    run = holon.run(model, ranks=2)
    assert run.agents()["label"].tolist() == [30, 70, 1000]
    assert list(by_ends(edges(run, "tie"))) == [(3, 7), (7, 8)]
    holon.write("nodes.csv", "id\n7\n1\n3\n")
    assert "edges.txt:1: no starting agent has the id 0" in holon.refusal(model)


@pytest.mark.parametrize(
    ("text", "ranks", "complaint"),
    [
        ("1 2\n2 3\n3 9\n8 1\n", 2, "edges.txt:3: no starting agent has the id 9"),
        ("0 1\n3 4\n", 1, "edges.txt:2: the file counts from 0, so no starting agent has the id 4"),
        slow("from,to,weight\n1,2,1\n3,4,1\n2,1,5\n", 2, "edges.txt:4: this link is also at"),
        ("1 2 1700000000\n", 1, "no header says what they are"),
        ("source,target\nAnn,Bob\n", 1, "edges.txt:2: column 'source' holds 'Ann', which is no agent's id"),
        ("0,1,1\n1,0,0\n1,0,0\n", 1, "an adjacency matrix"),
        ("0.0 2.5 1.0\n2.5 0.0 0.0\n1.0 0.0 0.0\n", 1, "an adjacency matrix"),
        ("0,1,2\n1,1,1\n1,0,0\n1,0,0\n", 1, "an adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", 1, "an adjacency matrix"),
        ("source,target,wieght\n1,2,3\n", 1, "unknown column 'wieght'"),
    ],
)
def test_a_bad_edge_list_is_refused(holon, text, ranks, complaint):
    holon.write("edges.txt", text)
    assert complaint in holon.refusal(READING, ranks=ranks)


@pytest.mark.parametrize(
    ("start", "action", "complaint"),
    [
        ("[]", "x = count(node linked by arc)", "write arc.out for"),
        ("[]", "for node linked by arc.in do unlink(arc, other)", "write arc.out for"),
        ("[]", "x = count(node linked by tie.out)", "'tie' has no direction"),
        ("[]", "x = count(node linked by ties)", "did you mean 'tie'"),
        ("[]", "x = sum(link.wait over node linked by tie)", "has no 'wait'"),
        ("[]", "x = link.weight", "'link' is the link in a query"),
        ("[]", "x = count(tie)", "write 'agent linked by tie'"),
        ("[]", "x = median(link.weight over tie)", "median() is over agents"),
        ("[]", "x = count(nodes linked by tie)", "did you mean 'node'"),
        ("[]", "x = any_one(node).x", "'agent linked by KIND'"),
        ("[]", "link(tie, child)", "put one before this"),
        ("{scale_free: {degree: 3}}", "x = 1", "make it even"),
        ("{random: {degree: 10}}", "x = 1", "needs at least 11 starting agents, and there are 10"),
        (
            "{random: {degree: 9}}",
            "for node linked by tie do link.weight = 0 / x",
            "'link.weight' is not a number",
        ),
    ],
)
def test_a_mistake_is_refused_with_its_cause(holon, start, action, complaint):
    model = f"""
        time: {{steps: 1}}
        links: {{tie: {{state: {{weight: 1}}, start: {start}}}, arc: {{directed: true}}}}
        types: {{node: {{state: {{x: 0}}, rules: [{{do: "{action}"}}]}}}}
        start: [{{add: {{node: 10}}}}]
    """
    assert complaint in holon.refusal(model)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_rule_reads_a_bonds_tension_and_releases_it_alone(holon, ranks):
    """A chain hangs from its first agent. Each of the others weighs 1, so a bond bears all those below it."""
    model = """
        space: {size: [12, 4]}
        time: {step: 0.01, steps: 1501}
        contacts: false
        bonds: {glue: {stiffness: 20, strength: 10, length: 1}}
        types:
          cell:
            state: {load: 0, holder: 0}
            rules:
              - {at: 1, do: "for cell within 1.1 do link(glue, other)"}
              - {from: 2, do: "push([1, 0])"}
              - at: 1500
                let: {above: nearest(cell linked by glue where other.offset.x < 0)}
                do: [load = max(link.tension over cell linked by glue), holder = above.id]
              - at: 1501
                do: for cell linked by glue where 1.5 < link.tension < 2.5 do unbond(glue, other)
        start: [{add: {cell: 5}, set: {position: "[id + 3, 2]", mass: 0 if id == 1 else 1}}]
        measures: {bonds: count(glue), pull: max(link.tension over glue)}
        output: {series_every: 1500}
    """
    run = holon.run(model, ranks=ranks)
    assert run.agents()["load"] == pytest.approx([4, 4, 3, 2, 1], abs=1e-3)
    assert run.agents()["holder"].tolist() == [0, 1, 2, 3, 4]
    assert run.agents()["glue.count"].tolist() == [1, 2, 1, 1, 1]
    assert run.measures == pytest.approx({"bonds": 3, "pull": 4}, abs=1e-3)


ADAPTIVE_VOTERS = """
time: {steps: 4}
order: fixed
links:
  tie: {state: {talks: 0}, start: {random: {degree: 4}}}
  wider: {start: {random: {degree: 8}}}
types:
  voter:
    state: {opinion: chance(0.5),  seen: 0}
    rules:
      - let:
          rival: best(other.id over voter linked by tie where other.opinion != opinion)
          ally: best(other.tie.count - other.id / 1000
            over voter linked by wider where other.opinion == opinion)
        when: exists(rival) and (id + step) % 4 == 0
        do: ["unlink(tie, rival)", "link(tie, ally, talks = 100)"]
      - {when: (id + step) % 16 == 1, do: for voter linked by tie do link.talks += 1}
      - {when: (id + step) % 4 == 2, do: "opinion = mean(other.opinion over voter linked by tie) > 0.5"}
      - do: seen += sum(link.talks + other.tie.count over voter linked by tie)
      - {when: (id * 7 + step) % 61 == 0, do: remove()}
start: [{add: {voter: 150}}]
output: {snapshot_every: 4}
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_links_change_in_turns_as_in_the_serial_loop(holon, ranks):
    run = holon.run(ADAPTIVE_VOTERS, ranks=ranks, env=CHECKED)
    opinion = dict(enumerate(run.agents(0)["opinion"].tolist(), 1))
    seen, ties, wider = dict.fromkeys(opinion, 0), *({i: {} for i in opinion} for _ in range(2))
    for kind, graph in ("tie", ties), ("wider", wider):
        for a, b in by_ends(edges(run, kind, 0)):
            graph[a][b] = graph[b][a] = 0
    for step, i in itertools.product(range(1, 5), list(opinion)):
        if i not in opinion:
            continue
        rival = max((j for j in ties[i] if opinion[j] != opinion[i]), default=0)
        allies = [j for j in wider[i] if opinion.get(j) == opinion[i]]
        ally = max(allies, key=lambda j: len(ties[j]) - j / 1000, default=0)
        if (i + step) % 4 == 2:
            opinion[i] = 2 * sum(opinion[j] for j in ties[i]) > len(ties[i])
        seen[i] += sum(talks + len(ties[j]) for j, talks in ties[i].items())
        for j in ties[i] if (i + step) % 16 == 1 else []:
            ties[i][j] = ties[j][i] = ties[i][j] + 1
        if rival and (i + step) % 4 == 0:
            del ties[i][rival], ties[rival][i]
            if ally and ally not in ties[i]:
                ties[i][ally] = ties[ally][i] = 100
        if (i * 7 + step) % 61 == 0:
            for j in ties.pop(i):
                del ties[j][i]
            del opinion[i], seen[i]
    assert run.agents()["seen"].tolist() == list(seen.values())
    assert by_ends(edges(run, "tie"), "talks") == {
        (i, j): (n,) for i in ties for j, n in ties[i].items() if i < j
    }


@pytest.mark.parametrize("order", ["synchronous", "random"])
def test_a_link_reaches_a_stranger_on_any_rank(holon, order):
    model = f"""
        time: {{steps: 3}}
        order: {order}
        links: {{met: {{directed: true}}}}
        types:
          node:
            state: {{last: 0, again: 0, heard: 0}}
            rules:
              - let: {{stranger: any_one(node anywhere)}}
                when: id % 4 == step
                do: ["link(met, stranger)", last = stranger.id]
              - {{at: 3, do: heard = sum(other.id over node linked by met.out)}}
              - let: {{stranger: any_one(node anywhere)}}
                when: linked(met, stranger) != any(node linked by met.out where other.id == stranger.id)
                do: again += 1
        start: [{{add: {{node: 40}}}}]
    """
    run = holon.run(model, ranks=3, env=CHECKED)
    agents = run.agents()
    assert list(by_ends(edges(run, "met"))) == [(i, agents["last"][i - 1]) for i in range(1, 41) if i % 4]
    assert (agents["heard"] == agents["last"] * (agents["id"] % 4 < 3)).all() and not agents["again"].any()


def test_a_link_holds_a_label_from_a_file_or_a_rule(holon):
    holon.write("edges.csv", "source,target,tie\n1,2,Work\n2,3,kin\n")
    model = """
        time: {steps: 1}
        categories: {ties: [kin, work, lost]}
        links: {knows: {state: {tie: lost}, start: {file: edges.csv}}}
        types: {node: {rules: [{do: for node linked by knows where link.tie == work do link.tie = lost}]}}
        start: [{add: {node: 3}}]
    """
    frame = package.open(holon.run(model).folder).snapshot().links["knows"].to_pandas()
    assert frame.sort_values("source")["tie"].tolist() == ["lost", "kin"]


@pytest.mark.parametrize(("state", "setting"), [("tie.count", "0"), ("0", "1 if tie.count > 3 else 0")])
def test_a_starting_value_cannot_read_a_degree(holon, state, setting):
    model = f"""
        time: {{steps: 1}}
        links: {{tie: {{start: {{random: {{degree: 4}}}}}}}}
        types: {{node: {{state: {{x: {state}}}}}}}
        start: [{{add: {{node: 10}}, set: {{x: {setting}}}}}]
    """
    assert "an event with 'at: 1'" in holon.refusal(model)


def test_a_friend_of_a_friend_is_reached_as_the_refusal_says(holon):
    model = """
        time: {steps: 2}
        links: {tie: {start: {small_world: {degree: 2, rewiring: 0}}}}
        types:
          node:
            state: {choice: 0, reached: 0}
            rules:
              - let: {friend: any_one(node linked by tie), next: any_one(friend linked by tie)}
                do: [choice = any_one(node linked by tie).id, reached = next.id]
        start: [{add: {node: 40}}]
    """
    advice = "any_one(agent anywhere where other.id == friend.choice)"
    assert advice in holon.refusal(model)
    nodes = holon.run(model.replace("any_one(friend linked by tie)", advice)).agents()
    ways = (nodes["reached"] - nodes["id"]) % 40
    assert set(ways[nodes["reached"] > 0]) == {2, 38}
