"""Measures by group, quantiles and histograms, against NumPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from conftest import Holon, contents

import holon as package
from holon._report.run import measures_section

TOWN = """
    space: {size: [100, 100]}
    time: {steps: 12, step: 0.5}
    categories: {stage: [well, NA, ill, immune]}
    regions:
      west: {box: {from: [0, 0], to: [40, 100]}}
      south: {box: {from: [0, 0], to: [100, 30]}}
    types:
      person:
        state:
          stage: one_of(well, well, NA, ill)
          age: floor(uniform(0, 90))
          wealth: exponential(3)
          balance: normal(0, 1) * 10 ^ floor(uniform(-8, 8))
          smokes: chance(0.3)
          ward: 1000 * floor(uniform(-2, 3))
        rules:
          - do: [random_walk(2), wealth += uniform(0, 0.1)]
          - {when: stage == well and chance(0.05), do: stage = ill}
          - {when: chance(0.01), do: remove()}
      dog: {state: {age: floor(uniform(0, 15))}}
    start: [{add: {person: 5000, dog: 300}}]
    measures:
      people: count(person)
      ill: count(stage == ill)
      mixed: count(person where stage != well and (smokes or stage == NA) and step > 2)
      not_smoking: count(not smokes)
      smoking: mean(smokes where stage == ill)
      least: quantile(balance, 0)
      low: quantile(balance, 0.013)
      middle: median(balance)
      most: quantile(balance, 1)
      moving: quantile(wealth where smokes, step / 12)
      ties: quantile(age over person, 0.777)
      nobody: median(wealth where stage == immune)
      undefined: median(sqrt(balance))
      unequal: gini(wealth)
      unequal_ages: gini(age over person)
      cases: {value: count(stage == ill) / people, by: [smokes, {age: [0, 18, 65, 80]}]}
      stages: {value: count(), by: [stage, type]}
      wealths: {histogram: wealth, bins: {from: 0, to: 6, width: 0.1}}
      ages: {histogram: age, bins: [-infinity, 5, 50, 89], by: {rich: wealth > median(wealth)}}
      spread: {value: sqrt(mean((wealth - mean(wealth)) ^ 2)), by: ward}
      oldest: {value: max(age), by: {place: [west, south]}}
      typical: {value: quantile(balance, 0.3), by: [ward, age]}
      inequality: {value: gini(wealth), by: smokes}
"""


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    holon = Holon(tmp_path_factory.mktemp("town"))
    path = holon.model(TOWN)
    return holon, path, package.Run(holon.run(path).folder)


@pytest.fixture(scope="module")
def everyone(town):
    return town[2].snapshot().agents.to_pandas()


@pytest.fixture(scope="module")
def people(everyone):
    return everyone[everyone["type"] == "person"].astype({"smokes": bool})


def last(town, name):
    table = town[2].measure(name)
    assert table["time"].tolist() == (table["step"] / 2).tolist()
    return table[table["step"] == 12]


def gini(values):
    values = np.asarray(values)
    return sum(np.abs(values - value).sum() for value in values) / (2 * len(values) * values.sum())


def results(folder):
    return {"series": (folder / "series.csv").read_bytes(), **contents(folder / "measures")}


def test_counts_of_labels_and_truths(town, people):
    row, stage, smokes = town[2].series.iloc[-1], people["stage"], people["smokes"]
    assert (row["people"], row["ill"]) == (len(people), (stage == "ill").sum())
    assert row["mixed"] == ((stage != "well") & (smokes | (stage == "NA"))).sum()
    assert town[2].series["mixed"][:3].tolist() == [0, 0, 0]
    assert (row["not_smoking"], row["smoking"]) == ((~smokes).sum(), smokes[stage == "ill"].mean())


def test_quantiles_are_numpys(town, people):
    row = town[2].series.iloc[-1]
    assert row[["least", "low", "middle", "most"]].tolist() == list(
        np.quantile(people["balance"], [0, 0.013, 0.5, 1])
    )
    assert (row["moving"], row["ties"]) == (
        people["wealth"][people["smokes"]].max(),
        np.quantile(people["age"], 0.777),
    )
    assert row["nobody"] == 0 and np.isnan(row["undefined"])
    found = last(town, "typical").set_index(["ward", "age"])["value"]
    wanted = people.groupby(["ward", "age"])["balance"].agg(lambda values: np.quantile(values, 0.3))
    assert len(found) == 5 * 90 and found.tolist() == wanted.reindex(found.index, fill_value=0).tolist()


def test_gini_coefficients_are_those_of_all_pairs(town, people):
    row = town[2].series.iloc[-1]
    assert row[["unequal", "unequal_ages"]].tolist() == pytest.approx(
        [gini(people["wealth"]), gini(people["age"])], rel=1e-12
    )
    assert last(town, "inequality")["value"].tolist() == pytest.approx(
        people.groupby("smokes")["wealth"].agg(gini).tolist(), rel=1e-12
    )


def test_histograms_are_numpys(town, people):
    wealths, edges = last(town, "wealths"), np.arange(61) / 10
    assert (wealths["wealth_from"].tolist(), wealths["wealth_to"].tolist()) == (
        list(edges[:-1]),
        list(edges[1:]),
    )
    assert wealths["value"].tolist() == np.histogram(people["wealth"], edges)[0].tolist()
    is_rich = people["wealth"] > people["wealth"].median()
    for rich, rows in last(town, "ages").groupby("rich"):
        assert (
            rows["value"].tolist()
            == np.histogram(people["age"][is_rich == rich], [-1, 5, 50, 89])[0].tolist()
        )


def test_measures_by_group(town, everyone, people):
    for row in last(town, "cases").itertuples():
        aged = people["age"].between(row.age_from, row.age_to, "both" if row.age_to == 80 else "left")
        assert row.value == (
            aged & (people["smokes"] == row.smokes) & (people["stage"] == "ill")
        ).sum() / len(people)
    stages = last(town, "stages")
    assert list(stages["stage"].cat.categories) == ["well", "NA", "ill", "immune"]
    assert (
        stages["value"].tolist()
        == pd.crosstab(people["stage"], people["type"], dropna=False).to_numpy().ravel().tolist()
    )
    spread, wanted = last(town, "spread"), people.groupby("ward")["wealth"].std(ddof=0)
    assert spread["ward"].tolist() == [-2000, -1000, 0, 1000, 2000]
    assert spread["value"].tolist() == pytest.approx(wanted.tolist(), rel=1e-12)
    west = everyone["x"] <= 40
    assert last(town, "oldest")[["place", "value"]].to_numpy().tolist() == [
        ["west", everyone["age"][west].max()],
        ["south", everyone["age"][~west & (everyone["y"] <= 30)].max()],
    ]


def test_tables_are_the_same_on_any_ranks_and_across_restarts(town):
    holon, path, whole = town
    out = holon.folder / "pieces"
    holon.run(path, "--steps", 9, "--checkpoint-every", 5, out=out, ranks=3, env={"HOLON_SIMD": "portable"})
    # As if killed while it wrote the rows of step 9.
    (out / "checkpoints/step-0000000009.h5").unlink()
    table = out / "measures/wealths.csv"
    table.write_bytes(table.read_bytes()[:-100])
    holon.run(path, "--steps", 12, "--resume", out=out, ranks=2, env={"HOLON_SIMD": "avx2"})
    assert results(out) == results(whole.path)


SMALL = """
    space: {size: [10, 10]}
    time: {steps: 12}
    types: {cell: {state: {size: uniform(0, 1), big: size > 0.5}, rules: [{do: size += 0.1}]}}
    start: [{add: {cell: 50}}]
    output: {series_every: 5}
"""
SIZES = SMALL + "    measures: {sizes: {histogram: size, bins: [0, 1, 2]}}\n"


def test_the_rows_at_which_a_run_ended_go_when_it_is_extended(holon):
    path, out = holon.model(SIZES), holon.folder / "pieces"
    holon.run(path, "--steps", 7, out=out)
    assert package.Run(out).measure("sizes")["step"].unique().tolist() == [0, 5, 7]
    for steps in (9, 12):
        holon.run(path, "--steps", steps, "--resume", out=out)
    assert results(out) == results(holon.run(path).folder)
    (out / "measures/sizes.csv").write_text("step,time,size_from,size_to,value\n")
    assert "has lost rows" in holon.refusal(path, "--steps", 20, "--resume", out=out)
    (out / "measures/mine.csv").write_text("day,cases\n")
    holon.run(SMALL, "--overwrite", out=out)
    assert list(contents(out / "measures")) == ["mine.csv"]


def test_patches_are_counted_by_their_own_variables(holon):
    text = SMALL + "    patches: {state: {depth: floor(position.x)}}\n    measures: {MEASURE}\n"
    run = holon.run(text.replace("MEASURE", "m: {histogram: depth, bins: [0, 2, 10]}, middle: median(depth)"))
    assert package.Run(run.folder).measure("m")["value"].tolist()[:2] == [20, 80]
    assert run.measures["middle"] == 4.5
    assert "about patches" in holon.refusal(text.replace("MEASURE", "m: {value: count(), by: depth}"))


@pytest.mark.slow
def test_the_report_draws_each_table(town):
    run = town[2]
    assert len(measures_section(run, run.series[["step"]]).charts) == len(run.tables) == 8


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        ("m: {value: count(), by: size}", "at step 0, some agent's 'size' is no whole number"),
        ("n: count(), m: {value: n, by: big}", "the same for every group"),
        ("n: m + 1, m: {value: count(), by: big}", "has a value for each group"),
        ("m: {histogram: size, bins: [0, 2, 1]}", "must rise"),
        ("m: {histogram: size, bins: {from: 0, to: 1, width: 0.3}}", "gives a whole number"),
        ("m: {value: count(), by: [id, {a: id}, {b: id}]}", "more than 100000 groups"),
        ("m: quantile(size, 90)", "from 0 to 1"),
        ("m: mean(median(other.size over cell within 2))", "over the whole world"),
    ],
)
def test_what_cannot_be_measured_is_refused(holon, measures, message):
    assert message in holon.refusal(f"{SMALL}    measures: {{{measures}}}\n")
