"""Categories as state: in rules, files and parameters."""

import numpy as np
import pandas as pd
import pytest

import holon as package

MODEL = """
parameters: {first: exposed}
categories: {stage: [susceptible, exposed, infectious], risk: [low, high], income: [high, low, other]}
space: {size: [30, 30]}
time: {steps: 3}
types:
  person:
    state:
      stage: first if position.x < 10 else susceptible
      risk: one_of(low, high)
      pay: income.other
      near_ill: 0
    rules:
      - {when: stage == exposed and risk != low, do: stage = infectious}
      - {when: stage == infectious, do: pay = low}
      - do: near_ill = count(agent within 2 where other.stage == infectious)
  house: {}
start: [{add: {person: 700, house: 100}}]
measures: {exposed: count(stage == exposed), rest: count(exposed != stage), more: exposed + 1}
"""


def people(run, step=None):
    state = package.Snapshot(run.snapshots[-1 if step is None else step])
    return state.agents.to_pandas(types=["person"]).sort_values("id").reset_index(drop=True)


@pytest.mark.parametrize("simd", ["", "portable"])
def test_rules_and_measures_follow_the_labels(holon, simd):
    run = holon.run(MODEL, env={"HOLON_SIMD": simd} if simd else None)
    table = people(run)
    ill = (table["x"] < 10) & (table["risk"] == "high")
    wanted = np.where(ill, "infectious", np.where(table["x"] < 10, "exposed", "susceptible"))
    assert list(table["stage"]) == list(wanted)
    assert list(table["pay"]) == list(np.where(ill, "low", "other"))
    points = table[["x", "y"]].to_numpy()
    near = np.linalg.norm(points[:, None] - points[ill], axis=2) <= 2
    assert list(table["near_ill"]) == list(near.sum(axis=1) - ill)
    exposed = np.count_nonzero(wanted == "exposed")
    assert run.measures == {"exposed": exposed, "rest": 700 - exposed, "more": exposed + 1}
    agents = run.agents()
    assert agents["stage"].dtype == np.uint8 and not agents["stage"][agents["type"] == 1].any()


def test_a_missing_agent_has_no_label(holon):
    model = MODEL.replace(
        "count(agent within 2 where other.stage == infectious)",
        "1 if nearest(person within 1e-4).stage == susceptible else 2",
    )
    assert set(people(holon.run(model))["near_ill"]) == {2}


def test_a_parameter_takes_a_label(holon):
    assert set(people(holon.run(MODEL, "--steps", 0, first="infectious"))["stage"]) == {
        "infectious",
        "susceptible",
    }


def test_files_name_labels_whatever_their_order(holon):
    run = holon.run(MODEL)
    assert holon.call("export", run.folder, "all.csv").returncode == 0
    exported = pd.read_csv(holon.folder / "all.csv")
    exported["stage"] = exported["stage"].str.upper()
    exported.to_csv(holon.folder / "all.csv", index=False)
    reordered = MODEL.replace("susceptible, exposed, infectious", "infectious, susceptible, exposed")
    for entry in ("file: all.csv", f"snapshot: {run.snapshots[-1]}"):
        again = holon.run(reordered.replace("add: {person: 700, house: 100}", entry), "--steps", 0)
        assert list(people(again)["stage"]) == list(people(run)["stage"])
        renamed = MODEL.replace("add: {person: 700, house: 100}", entry).replace("infectious", "ill")
        assert "which is no label of 'stage'" in holon.refusal(renamed)
    assert "another model" in holon.refusal(reordered, "--resume", "--steps", 5, out=run.folder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stage == infectious, do", "stage == 2, do", "must be a label of 'stage', not a number"),
        ("stage == infectious, do", "stage == risk.low, do", "a label of 'stage', not of 'risk'"),
        ("stage == infectious, do", "stage > exposed, do", "labels are no numbers and have no order"),
        ("stage = infectious}", "stage = infectous}", "did you mean 'infectious'?"),
        ("stage = infectious}", "stage += infectious}", "expected '='"),
        ("income.other", "low", "write risk.low or income.low"),
        ("[low, high], income", "[low, LOW], income", "has the label 'LOW' twice"),
        ("near_ill: 0", "exposed: 0", "'exposed' already names a label"),
        ("house: {}", "house: {state: {stage: risk.low}}", "a label of 'stage', not of 'risk'"),
    ],
)
def test_mistakes(holon, old, new, message):
    assert message in holon.refusal(MODEL.replace(old, new))


@pytest.mark.parametrize("order", ["", "order: random"])
def test_the_label_of_a_missing_agent_sets_nothing(holon, order):
    model = f"""
        {order}
        time: {{steps: 1}}
        categories: {{party: [red, blue]}}
        globals: {{leader: blue}}
        types:
          voter:
            state: {{party: red, last: red}}
            rules:
              - let: {{nobody: any_one(voter anywhere where other.id > 1e20)}}
                do: [party = nobody.party, last = blue, last = nobody.party, leader = nobody.party,
                     "spawn(voter, party = nobody.party)"]
        start: {{add: {{voter: 5}}}}
        measures: {{reds: count(party == red), changed: count(last == blue), led: leader == blue}}
        """
    assert holon.run(model).measures == {"reds": 10, "changed": 5, "led": 1}
