"""A member's rules compute what they would in a free agent, at a cost that follows what changes.

HOLON_SEEDS=FIRST-LAST chooses other random models.
"""

import os

import numpy as np
import pytest
from fidelity import chosen_models
from moments import step_when
from random_models import PinnedSpace, random_model


def assert_same_agents(run, plain):
    ours, theirs = run.agents(), plain.agents()
    for name in theirs.keys() - {"parent"}:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
    for name in plain.measures:
        np.testing.assert_array_equal(run.series[name], plain.series[name], err_msg=name)


SEEDS = [
    pytest.param(seed, marks=[] if seed < 6 or "HOLON_SEEDS" in os.environ else pytest.mark.slow)
    for seed in chosen_models("1-20")
]


@pytest.mark.parametrize("seed", SEEDS)
def test_pinned_members_have_the_bits_of_free_agents(holon, seed):
    text, steps = random_model(seed, PinnedSpace)
    run = holon.run(text, "--snapshot-every", steps, ranks=1 + seed % 2)
    assert_same_agents(run, holon.run(text, "--snapshot-every", steps, "--abstraction", "off"))


# The cells have a mass, and the lattice holds them exactly still.
SHEET = """
parameters: {rate: 0}
space: {size: [30, 30], periodic: true}
time: {step: 0.01, steps: 300}
contacts: {stiffness: 20}
substances: {virus: {diffusion: 0.5, spacing: 1}}
stimuli: {cry: {audible: {loudness: 60}}}
messages: {news: {}}
types:
  cell:
    radius: 0.55
    senses: {hearing: true}
    state: {ill: false, dose: 0}
    SPREADING
start: [{lattice: 1}]
events: [{at: 60, when: id == 100, do: ill = true}, {at: 80, set: {rate: 4}}]
observers: {adhesion: {}}
measures: {infected: count(ill)}
"""
LUCK = "chance(rate * dt)"
SPELLINGS = {
    "touching": f"rules: [{{when: touching(cell where other.ill) and {LUCK}, do: ill = true}}]",
    "expression": f"rules: [do: ill = ill or (count(cell touching where other.ill) > 0 and {LUCK})]",
    "within": f"rules: [{{when: any(cell within 1.5 where other.ill) and {LUCK}, do: ill = true}}]",
    "nearest": "rules: [{let: {it: nearest(cell within 1.1 where other.ill)}, "
    f"when: it.distance > 0 and it.distance < 2 and {LUCK}, do: ill = true}}]",
    "giving": f"rules: [{{when: ill and {LUCK}, do: for cell touching do other.ill = true}}]",
    "dose": "rules: [{every: 3, do: [dose += rate * dt * count(cell touching where other.ill), "
    "ill = ill or dose > 0.1]}]",
    "clock": "rules: [{when: touching(cell where other.ill) and dose == 0, do: dose = time}, "
    "{when: dose > 0 and time > dose + 0.3, do: ill = true}]",
    "claim": "rules: [{let: {it: any_one(cell touching where not other.ill)}, "
    f"when: ill and {LUCK} and claim(it), do: it.ill = true}}]",
    "substance": "rules: [{when: ill, do: 'secrete(virus, 3)'}, {when: virus > 0.05, do: ill = true}]",
    "message": f"rules: [{{when: ill and {LUCK}, do: send(news to cell touching)}}, "
    "{when: news.received, do: ill = true}]",
    "sense": "rules: [{when: ill and step == 200, do: emit(cry)}, "
    "{when: cry.heard and chance(0.2), do: ill = true}]",
    "actions": "actions: [{when: touching(cell where other.ill), do: ill = true, weight: rate}, "
    "{do: dose += 1, weight: 90}]",
    "process": "rules: [{when: dose > 0.5, do: ill = true}]\n"
    "processes: {exposure: {rules: [do: dose += rate * dt * count(cell touching where other.ill)]}}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_infection_spreads_through_a_body_however_it_is_spelt(holon, spelling):
    model = SHEET.replace("SPREADING", SPELLINGS[spelling])
    run, plain = holon.run(model, ranks=2), holon.run(model, "--abstraction", "off")
    is_whole = run.series["subsumed"] == 900
    formed = step_when(run, is_whole & (run.series["infected"] == 0), "the healthy sheet is a body", share=1)
    assert is_whole[formed:].all() and 5 < plain.measures["infected"] < 900
    assert_same_agents(run, plain)


def test_the_cost_of_rules_follows_the_front_and_not_the_body(holon):
    def tried_while_spreading(side):
        model = SHEET.replace("SPREADING", SPELLINGS["touching"]).replace("30, 30", f"{side}, {side}")
        return np.diff([holon.run(model, "--steps", n).summary["rules_tried"] for n in (90, 190)])[0]

    small, large = tried_while_spreading(30), tried_while_spreading(120)
    assert 0 < large < 3 * small and small < 0.15 * 900 * 100


@pytest.mark.slow
@pytest.mark.parametrize(
    "example, flags",
    [
        ("vessel", ["--set", "agents=1500", "--set", "size=0.8", "--steps", 600]),
        ("thrombus", ["--steps", 3500]),
    ],
)
def test_a_pinned_clot_grows_to_the_same_bits(holon, example, flags):
    run = holon.run(example, *flags)
    assert run.summary["subsumed"] > run.summary["agents"] / 16
    assert_same_agents(run, holon.run(example, *flags, "--abstraction", "off"))
