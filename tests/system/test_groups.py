"""Groups by key, random partners and transfers, against brute force and theory."""

import numpy as np
import pytest
from conftest import assert_same_course
from scipy import optimize, stats

SPACES = {
    "none": "",
    "box": "space: {size: [60, 60]}\ncontacts: false",
    "sites": "space: {size: [40, 40]}\nsites: {lattice: square}",
}


def least(values):
    return values.min(initial=np.inf)


# Each is given the asker, and the columns of the others in its set.
QUERIES = {
    "count(person with same home)": ("home", lambda me, o: len(o["x"])),
    "count(person with same work where other.ill)": ("work", lambda me, o: o["ill"].sum()),
    "count(person with same work and ill)": ("work ill", lambda me, o: len(o["x"])),
    "count(person with same work where other.sex != sex)": ("work", lambda me, o: sum(o["sex"] != me["sex"])),
    "count(person anywhere where other.x > x and self.ill)": (
        "",
        lambda me, o: sum(o["x"] > me["x"]) * me["ill"],
    ),
    "sum(other.x over person with same home)": ("home", lambda me, o: o["x"].sum()),
    "sum(other.sex * (other.x - x) over person with same work)": (
        "work",
        lambda me, o: (o["sex"] * (o["x"] - me["x"])).sum(),
    ),
    "sum(other.x over person with same work where other.sex == sex)": (
        "work",
        lambda me, o: o["x"][o["sex"] == me["sex"]].sum(),
    ),
    "mean(other.x over person anywhere where other.ill and other.x <= x)": (
        "",
        lambda me, o: np.mean(o["x"][(o["ill"] == 1) & (o["x"] <= me["x"])].tolist() or [0]),
    ),
    "min(other.x over person with same home)": ("home", lambda me, o: least(o["x"])),
    "max(x - other.x over person with same work where other.sex != sex)": (
        "work",
        lambda me, o: me["x"] - least(o["x"][o["sex"] != me["sex"]]),
    ),
    "sum(abs(other.x - x) over person with same work)": ("work", lambda me, o: abs(o["x"] - me["x"]).sum()),
}

CHANGING = """
SPACE
time: {steps: 5}
types:
  person:
    state:
      home: floor(uniform(0, 150))
      work: floor(uniform(0, 9)) if chance(0.7) else none
      sex: one_of(0, 1)
      ill: chance(0.3)
      x: normal(0, 1)
      visits: 0
      ANSWERS
    rules:
      - do: [ASKING]
      - do: [visits = 0, for person with same home where other.x > x do other.visits += 1]
      - {when: chance(0.2), do: ["x = normal(0, 1)", ill = not ill]}
      - {at: 2, when: chance(0.2), do: "home = floor(uniform(-20, 200))"}
      - {when: step % 2 == 0 and chance(0.05), do: remove()}
      - {when: step % 2 == 0 and chance(0.05), do: "spawn(person, home = home)"}
  dog: {state: {home: 3}}
start: [{add: {person: 400, dog: 10}}]
measures: {housemates: sum(count(person with same home where other.x > mean(x)) over person)}
output: {snapshot_every: 1}
"""


def people(run, step=None):
    table = run.agents(step)
    return {name: column[table["type"] == 0] for name, column in table.items()}


def others_of(table, row, keys):
    chosen = np.arange(len(table["id"])) != row
    for key in keys.split():
        chosen &= (table[key] == table[key][row]) & (table[key][row] >= 0)
    return {name: table[name][chosen].astype(float) for name in ("x", "sex", "ill")}


@pytest.mark.parametrize(
    "space, ranks", [("none", 3), ("box", 2), pytest.param("sites", 3, marks=pytest.mark.slow)]
)
def test_queries_agree_with_brute_force_as_groups_change(holon, space, ranks):
    model = (
        CHANGING.replace("SPACE", SPACES[space])
        .replace("ANSWERS", "\n      ".join(f"q{i}: 0" for i in range(len(QUERIES))))
        .replace("ASKING", ", ".join(f"q{i} = {query}" for i, query in enumerate(QUERIES)))
    )
    run = holon.run(model, ranks=ranks)
    assert_same_course(run, holon.run(model))
    for step in 1, 3, 5:
        before, after = people(run, step - 1), people(run, step)
        housemates = 0
        for row in range(len(before["id"])):
            me = {name: float(before[name][row]) for name in ("x", "sex", "ill")}
            for i, (query, (keys, answer)) in enumerate(QUERIES.items()):
                assert after[f"q{i}"][row] == pytest.approx(answer(me, others_of(before, row, keys))), query
            home = others_of(before, row, "home")["x"]
            assert after["visits"][row] == sum(home < me["x"])
            housemates += sum(home > before["x"].mean())
        assert run.series["housemates"][step - 1] == housemates


def test_taking_out_ones_own_share_loses_nothing(holon):
    run = holon.run(
        """
        time: {steps: 1}
        types:
          person:
            state: {home: 0, x: 0, rest: 0}
            rules: {do: rest = sum(other.x over person with same home)}
        start:
          - add: {person: 6}
            set: {home: floor((id - 1) / 3), x: 1e300 if id == 1 else infinity if id == 4 else id / 1024}
        """
    )
    assert list(run.agents()["rest"]) == [5 / 1024, 1e300, 1e300, 11 / 1024, np.inf, np.inf]


def test_a_process_sees_the_keys_and_the_state_that_an_earlier_one_set(holon):
    model = """
        time: {steps: 3}
        types: {person: {state: {team: 0, x: 0, total: 0, gaps: 0, seen: 0}}}
        processes:
          ask:
            rules:
              do:
                - total = sum(other.x over person with same team)
                - gaps = sum(abs(other.x - x) over person with same team)
                - seen = any_one(person with same team).x % (step + 4)
          join: {rules: {do: [team = id % (step + 4)]}}
          work: {rules: {do: [x = id + step * (step + 4)]}}
        start: [{add: {person: 90}}]
    """
    table = holon.run(model, ranks=3).agents()
    together = table["id"] % 7 == table["id"][:, None] % 7
    assert np.array_equal(table["total"], together @ table["x"] - table["x"])
    assert np.array_equal(table["gaps"], (together * abs(table["x"] - table["x"][:, None])).sum(axis=1))
    assert np.array_equal(table["seen"], table["id"] % 7)


def test_firms_and_workers_ask_about_each_other(holon):
    run = holon.run(
        """
        time: {steps: 2}
        types:
          firm:
            state: {employer: 0, staff: 0}
            rules: {do: staff = count(person with same employer)}
          person:
            state: {employer: 0, colleagues: 0, reported: 0}
            rules:
              - {at: 1, when: id % 3 > 0, do: employer = any_one(firm anywhere).id}
              - do: colleagues = count(person with same employer)
        start: [{add: {firm: 5}, set: {employer: id}}, {add: {person: 60}}]
        """,
        ranks=2,
    )
    table = run.agents()
    staff = np.bincount(table["employer"][5:].astype(int), minlength=6)
    assert staff[0] == 20 and list(table["staff"][:5]) == list(staff[1:])
    assert list(table["colleagues"][5:]) == [staff[int(e)] - 1 if e else 0 for e in table["employer"][5:]]


PARTNERS = """
time: {steps: 15}
types:
  person:
    state: {town: 0, sex: 0, ill: false, stranger: 0, mate: 0, source: 0, chosen: 0}
    rules:
      - let: {partner: any_one(person anywhere)}
        do: [stranger = partner.id, partner.chosen += 1]
      - do: mate = any_one(person with same town where other.sex != sex).id
      - do: source = any_one(person with same town where other.ill).id
start: [{add: {person: 600}, set: {town: id % 20, sex: floor(id / 20) % 3, ill: id <= 50}}]
output: {snapshot_every: 1}
"""


def test_partners_are_equally_likely_and_the_same_on_any_ranks(holon):
    run = holon.run(PARTNERS, ranks=3)
    assert_same_course(run, holon.run(PARTNERS))
    steps = [run.agents(step) for step in range(1, 16)]
    ids = steps[0]["id"].astype(int)
    stranger, mate, source = (
        np.array([table[name] for table in steps], dtype=int) for name in ("stranger", "mate", "source")
    )
    assert np.all((stranger != ids) & (source != ids) & (source <= 50))
    assert np.all((mate % 20 == ids % 20) & (source % 20 == ids % 20) & (mate // 20 % 3 != ids // 20 % 3))
    assert np.array_equal(steps[-1]["chosen"], np.bincount(stranger.ravel())[1:])
    for drawn in stranger, mate, (stranger - ids) % 600, source[source % 20 == 15] // 20 + 1:
        assert stats.chisquare(np.bincount(drawn.ravel())[1:]).pvalue > 1e-3


@pytest.mark.slow
def test_claims_and_reactions_reach_partners_anywhere(holon):
    model = """
        time: {steps: 1}
        types:
          person:
            state: {mate: 0, prey: 0}
            rules:
              - let: {partner: any_one(person anywhere)}
                when: react(partner)
                do: [mate = partner.id, partner.mate = id]
              - let: {target: any_one(person anywhere)}
                when: claim(target)
                do: prey = target.id
        start: [{add: {person: 3000}}]
    """
    run = holon.run(model, ranks=3)
    assert_same_course(run, holon.run(model))
    table = run.agents()
    paired = table["mate"] > 0
    assert paired.mean() > 0.5
    assert np.array_equal(table["mate"][table["mate"][paired].astype(int) - 1], table["id"][paired])
    prey = table["prey"][table["prey"] > 0]
    assert len(set(prey)) == len(prey) == pytest.approx(3000 * (1 - np.exp(-1)), rel=0.04)


EXCHANGE = """
time: {steps: 300}
types:
  person:
    state: {coins: 4}
    rules: {do: transfer(1 of coins to any_one(person anywhere))}
start: [{add: {person: 1500}}]
measures: {total: sum(coins), fewest: min(coins)}
"""


def test_random_exchange_keeps_every_coin_and_tends_to_boltzmann(holon):
    run = holon.run(EXCHANGE, "--steps", 30, ranks=3)
    assert_same_course(run, holon.run(EXCHANGE, "--steps", 30))
    long = holon.run(EXCHANGE)
    assert set(long.series["total"]) == {6000} and long.series["fewest"].min() == 0
    # Each agent is a queue with Poisson arrivals that serves one a step, and its tail is exponential.
    load = optimize.brentq(lambda p: p + p * p / (2 - 2 * p) - 4, 0, 0.99)
    decay = optimize.brentq(lambda z: load * (z - 1) - np.log(z), 1.01, 9)
    coins = long.agents()["coins"]
    assert np.mean(coins == 0) == pytest.approx(1 - load, abs=0.025)
    assert np.mean(coins[coins >= 3] - 3) == pytest.approx(1 / (decay - 1), rel=0.1)


def test_transfers_make_and_lose_nothing(holon):
    model = """
        space: {size: [20, 20]}
        time: {steps: 20}
        types:
          person:
            state: {home: "floor(uniform(0, 40))", coins: 5, water: "uniform(0, 1)", lost: 0}
            rules:
              - do: transfer(3 of coins from any_one(agent anywhere))
              - do: for person with same home do transfer(2 of coins to other)
              - do: for person within 2 do transfer((water - other.water) / 3 of water to other)
              - when: chance(0.02)
                do:
                  - remove()
                  - transfer(infinity of coins to any_one(bank anywhere))
                  - transfer(infinity of water to any_one(bank anywhere))
          bank: {state: {coins: 0, water: 0}}
          stone: {}
        start: [{add: {person: 200, bank: 2, stone: 50}}]
        measures: {total: sum(coins), fewest: min(coins), wet: sum(water), driest: min(water)}
    """
    run = holon.run(model, ranks=3)
    assert_same_course(run, holon.run(model))
    series = run.series
    assert set(series["total"]) == {1000} and series["agents"][-1] < 210
    assert series["fewest"].min() == series["driest"].min() == 0
    assert series["wet"] == pytest.approx(series["wet"][0], rel=1e-14)


def test_an_epidemic_in_households_has_the_final_size_of_balls_formula(holon):
    size, at_home, outside = 4, 0.3, 0.9
    run = holon.run(
        f"""
        time: {{steps: 60}}
        types:
          person:
            state: {{home: 0, ill: chance(0.001), immune: false}}
            rules:
              - {{when: ill, do: [ill = false, immune = true]}}
              - let:
                  indoors: (1 - {at_home}) ^ count(person with same home where other.ill)
                  outdoors: exp(-{outside} * mean(other.ill over person anywhere))
                when: not ill and not immune and chance(1 - indoors * outdoors)
                do: ill = true
        start: [{{add: {{person: 60000}}, set: {{home: floor((id - 1) / {size})}}}}]
        measures: {{share: mean(immune)}}
        """
    )

    def share_in_household(escape):
        """Reed and Frost's final size, by the triangular equations."""
        chances: list[float] = []
        for k in range(size + 1):
            avoid = escape * (1 - at_home) ** k
            # The chance that k given members, alone in a household, are all infected.
            whole = 1 - sum(
                chances[j] * stats.binom.pmf(j, k, 0.5) * 2**k * (escape * (1 - at_home) ** j) ** (k - j)
                for j in range(k)
            )
            chances.append(whole)
            yield k / size * stats.binom.pmf(k, size, 0.5) * 2**size * whole * avoid ** (size - k)

    final = optimize.brentq(lambda z: sum(share_in_household(0.999 * np.exp(-outside * z))) - z, 0.1, 1)
    assert run.measures["share"] == pytest.approx(final, rel=0.02)


@pytest.mark.parametrize(
    "state, rule, agents, message",
    [
        ("floor(uniform(1, 30)) if chance(0.5) else 0", "n = count(person with same work)", 9, "write none"),
        ("max(0, floor(uniform(-30, 30)))", "n = count(person with same work)", 300, "would be one group"),
        ("[0, 1]", "n = count(person with same work)", 9, "cannot be a key"),
        ("1", "n = count(person with same wrok)", 9, "did you mean 'work'"),
        ("1", "n = count(person with same work and other.n > 0)", 9, "follows 'where'"),
        pytest.param(
            "1",
            "for person with same work do other.n += 1",
            100001,
            "a group of over 100000",
            marks=pytest.mark.slow,
        ),
        ("1", "transfer(0 / n of work to any_one(person anywhere))", 9, "is not a number"),
        ("1", "transfer(1 to any_one(person anywhere))", 9, "'of'"),
    ],
)
def test_slips_are_refused(holon, state, rule, agents, message):
    model = f"""
        space: {{size: [9, 9]}}
        time: {{steps: 1}}
        types: {{person: {{state: {{work: "{state}", n: 0}}, rules: {{do: "{rule}"}}}}}}
        start: [{{add: {{person: {agents}}}}}]
    """
    assert message in holon.refusal(model, ranks=2 if agents > 9 else 1)


GUILDS = """
time: {steps: 5}
order: fixed
types:
  person:
    state: {guild: 0, tag: 0, coins: 5, size: 0}
    rules:
      - do: coins += sum(other.coins % 3 over person with same guild) % 4
      - {when: coins % 7 == 0, do: "spawn(person, guild = guild, tag = 1000 * step + tag, coins = coins % 5)"}
      - {when: coins % 5 == 1, do: for person with same guild where other.tag % 9 == step do remove(other)}
      - when: coins > 11
        do: for person with same guild where other.tag == tag + 6 do transfer(9 of coins from other)
      - {when: coins % 11 == 2, do: guild = (guild + 1) % 7}
      - do: size = count(person anywhere)
start: [{add: {person: 90}, set: {guild: id % 6, tag: id}}]
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_turns_see_groups_as_the_serial_loop_does(holon, ranks):
    run = holon.run(GUILDS + "output: {snapshot_every: 1}", ranks=ranks)
    names = "tag", "guild", "coins", "size"
    for step in range(1, 6):
        crowd = [
            dict(zip(names, row, strict=True))
            for row in zip(*map(run.agents(step - 1).get, names), strict=True)
        ]
        for one in list(crowd):
            if not any(other is one for other in crowd):
                continue

            def fellows(one=one, crowd=crowd):
                return [other for other in crowd if other is not one and other["guild"] == one["guild"]]

            one["coins"] += sum(other["coins"] % 3 for other in fellows()) % 4
            if one["coins"] % 7 == 0:
                crowd.append(one | {"tag": 1000 * step + one["tag"], "coins": one["coins"] % 5, "size": 0})
            for other in fellows() if one["coins"] % 5 == 1 else []:
                if other["tag"] % 9 == step:
                    crowd.remove(other)
            for other in fellows() if one["coins"] > 11 else []:
                amount = min(9, other["coins"]) * (other["tag"] == one["tag"] + 6)
                one["coins"], other["coins"] = one["coins"] + amount, other["coins"] - amount
            one["guild"] = (one["guild"] + (one["coins"] % 11 == 2)) % 7
            one["size"] = len(crowd) - 1
        found = zip(*map(run.agents(step).get, names), strict=True)
        assert sorted(found) == sorted(tuple(one.values()) for one in crowd)


def test_exchange_in_turns_tends_to_boltzmann(holon):
    model = EXCHANGE + "order: random"
    assert_same_course(holon.run(model, "--steps", 5, ranks=3), holon.run(model, "--steps", 5))
    run = holon.run(model)
    assert set(run.series["total"]) == {6000} and run.series["fewest"].min() == 0
    observed = np.bincount(np.minimum(run.agents()["coins"], 12).astype(int) // 3) / 1500
    assert observed == pytest.approx(-np.diff(0.8 ** np.arange(0, 15, 3), append=0), abs=0.04)


def test_draws_in_turns_follow_births_removals_and_conditions(holon):
    model = """
        time: {steps: 6}
        order: random
        types:
          person:
            state: {town: 0, coins: 2, tag: "uniform(0, 1)", drawn: -1, poor: 0}
            rules:
              - let: {donor: any_one(person with same town where other.coins > 0)}
                when: exists(donor)
                do: [poor += 1 if donor.coins == 0 else 0, drawn = donor.tag, transfer(1 of coins from donor)]
              - let: {victim: any_one(person anywhere)}
                when: chance(0.1)
                do:
                  - transfer(infinity of coins from victim)
                  - remove(victim)
                  - spawn(person, town = town, coins = 0)
              - {when: chance(0.1), do: for person with same town do transfer(1 of coins to other)}
        start: [{add: {person: 500}, set: {town: id % 5}}]
        measures: {total: sum(coins), fewest: min(coins), wrong: sum(poor)}
    """
    run = holon.run(model, ranks=3)
    assert_same_course(run, holon.run(model))
    assert [set(run.series[name]) for name in ("agents", "total", "wrong")] == [{500}, {1000}, {0}]
    drawn = run.agents()["drawn"]
    assert run.series["fewest"].min() == 0 and stats.kstest(drawn[drawn >= 0], "uniform").pvalue > 1e-4


def test_a_category_is_a_key_and_its_label_none_is_no_group(holon):
    run = holon.run(
        """
        time: {steps: 1}
        categories: {party: [left, right, none]}
        types: {voter: {state: {party: none, allies: 0}, rules: {do: allies = count(voter with same party)}}}
        start: [{add: {voter: 7}, set: {party: left if id <= 3 else right if id <= 5 else none}}]
        """
    )
    assert list(run.agents()["allies"]) == [2, 2, 2, 1, 1, 0, 0]


def test_a_table_needs_no_row_for_those_outside_the_set(holon):
    run = holon.run(
        """
        time: {steps: 1}
        tables: {pay: {header: [age, wage], rows: [[18, 10], [40, 20]]}}
        types:
          person:
            state: {age: 0, work: none, bill: 0}
            rules:
              do: bill = sum(pay.wage(other.age) over person with same work where pay.wage(other.age) > 0)
          dog: {state: {age: 3, work: 1}}
        start: [{add: {person: 4}, set: {age: 15 * id, work: 1 if id > 1 else none}}, {add: {dog: 1}}]
        """
    )
    assert list(run.agents()["bill"][:4]) == [0, 40, 30, 30]


def test_far_patches_are_seen_as_they_are(holon):
    model = """
        space: {size: [24, 24]}
        patches: {size: 1, state: {farm: "floor(uniform(0, 4))", grass: 2}}
        time: {steps: 4}
        types:
          cow:
            state: {farm: "floor(uniform(0, 4))", grass: 0, room: 0}
            rules:
              - let: {field: any_one(patch with same farm where other.vacant)}
                when: claim(field)
                do: [move_to(field), transfer(1 of grass from field)]
              - do: room = count(patch with same farm where other.vacant and other.distance > 0)
        start: [{add: {cow: 300}, on: vacant patches}]
        measures: {free: count(patch where vacant), food: sum(grass over cow) + sum(grass over patch)}
    """
    run = holon.run(model, ranks=3)
    assert set(run.series["free"]) == {276} and set(run.series["food"]) == {2 * 576}
    cows = run.agents()
    assert sum(dict(zip(cows["farm"], cows["room"], strict=True)).values()) == 276
    assert "use jump()" in holon.refusal(model + "    order: [cow]")


def test_patches_and_agents_ask_about_each_other_and_trade(holon):
    run = holon.run(
        """
        space: {size: [4, 4]}
        time: {steps: 1}
        patches:
          state: {zone: 1, herd: 0, sand: 5, food: 30}
          rules:
            - do: herd = count(cow with same zone) + count(cow anywhere)
            - do: for patch adjacent in a cross do transfer(1 of sand to other)
        types:
          cow:
            state: {zone: 1, seen: 0, food: 0}
            rules:
              - do: seen = count(patch with same zone) + count(cow or patch anywhere)
              - do: transfer(1 of food from here)
        start: [{add: {cow: 20}, on: patches}]
        measures:
          herds: mean(herd)
          sights: mean(seen)
          pile: sum(sand)
          eaten: sum(food over cow)
          left: sum(food over patch)
        """
    )
    expected = {"herds": 40, "sights": 51, "pile": 80, "eaten": 20, "left": 460}
    assert {name: run.measures[name] for name in expected} == expected


def test_keys_that_change_in_turns_give_one_result_on_any_ranks(holon):
    """Firms are founded, grow and empty within a step. One rank follows that without exchanges."""
    model = """
        time: {steps: 3}
        order: random
        types:
          person:
            state: {firm: 0, tag: "uniform(0, 1)", seen: 0}
            rules:
              - {when: chance(0.1), do: "spawn(person, firm = 99 + step + floor(2 * tag))"}
              - do: firm = 99 + step if chance(0.7) else any_one(agent anywhere).firm if chance(0.8) else none
              - do: seen += count(person with same firm) + any_one(person with same firm).tag
              - {when: chance(0.1), do: for person with same firm where chance(0.3) do other.firm += 1}
              - {when: chance(0.1), do: remove(any_one(person with same firm))}
        start: [{add: {person: 60}, set: {firm: id % 3}}]
    """
    assert_same_course(holon.run(model, ranks=3), holon.run(model))


def test_a_draw_follows_candidates_that_change_but_stay_as_many(holon):
    run = holon.run(
        """
        time: {steps: 9}
        types:
          person:
            state: {team: 0, open: false, mate: 0}
            rules:
              - do: mate = any_one(person with same team where other.open).id
              - {at: 3, do: open = not open}
              - {at: 6, when: open, do: team = 1 - team}
        start: [{add: {person: 4}, set: {team: id % 2, open: id <= 2}}]
        output: {snapshot_every: 1}
        """
    )
    mates = [list(run.agents(step)["mate"]) for step in range(1, 10)]
    assert mates == 3 * [[0, 0, 1, 2]] + 3 * [[3, 4, 0, 0]] + 3 * [[4, 3, 0, 0]]


@pytest.mark.parametrize(
    "members, order, ranks",
    [("anywhere", "", 3), ("within 9", "order: random", 1)],
)
def test_a_weighted_draw_has_the_frequencies_of_its_weights(holon, members, order, ranks):
    model = f"""
        space: {{size: [5, 5]}}
        time: {{steps: 1}}
        {order}
        types:
          shop: {{state: {{appeal: 0}}}}
          person:
            state: {{choice: 0, endless: 0, missing: 0}}
            rules:
              - do: choice = any_one(shop {members} where other.id < 7 weight other.appeal).id
              - do: endless = any_one(shop {members} weight exp(1000 * other.appeal)).id
              - do: missing = any_one(shop {members} weight min(other.appeal, 0)).id
        start: [{{add: {{shop: 7}}, set: {{appeal: id - 2}}}}, {{add: {{person: 3000}}}}]
    """
    run = holon.run(model, ranks=ranks)
    if ranks > 1:
        assert_same_course(run, holon.run(model))
    drawn = {name: run.agents()[name][7:].astype(int) for name in ("choice", "endless", "missing")}
    assert set(drawn["choice"]) == {3, 4, 5, 6} and set(drawn["missing"]) == {0}
    assert stats.chisquare(np.bincount(drawn["choice"])[3:], [300, 600, 900, 1200]).pvalue > 1e-3
    assert stats.chisquare(np.bincount(drawn["endless"], minlength=8)[3:]).pvalue > 1e-3


def test_none_is_equal_to_all_that_means_no_group(holon):
    model = """
        time: {steps: 3}
        types:
          worker:
            state: {boss: none, team: -2, floor_number: 0, debt: -2, tries: 0}
            rules:
              - {when: boss == none, do: tries += 1}
              - do: boss = any_one(worker with same team).id
        start: {add: {worker: 6}}
        measures:
          tries: sum(tries)
          alone: count(none == team)
          others: count(floor_number != none and debt != none)
        """
    assert holon.run(model).measures == {"tries": 18, "alone": 6, "others": 6}


def test_adding_to_a_partner_by_assignment_is_refused(holon):
    model = """
        time: {steps: 1}
        types: {a: {state: {c: 1}, rules: [{let: {p: any_one(a anywhere)}, do: [c -= 1, p.c = p.c + 1]}]}}
        start: {add: {a: 50}}
        measures: {total: sum(c)}
        """
    assert "write += or -=, or use transfer()" in holon.refusal(model)
    assert "write +=" in holon.refusal(model.replace("any_one(a", "best(other.c over a"))
    assert holon.run(model + "order: random").measures["total"] == 50
