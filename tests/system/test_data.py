"""Tables, draws, Poisson arrivals and starting groups, against NumPy and SciPy."""

import datetime

import numpy as np
import pytest
from conftest import assert_same_course
from pytest import approx
from scipy import stats

UNLIKELY = 1e-4


def fits_counts(observed, shares):
    expected = np.asarray(shares) * np.sum(observed) / np.sum(shares)
    return stats.chisquare(observed, expected).pvalue > UNLIKELY


def fits_whole(values, distribution):
    """By chi-square, in bins of about equal chance."""
    rough = distribution.mean() + distribution.std() * stats.norm.ppf(np.linspace(0.0005, 0.9995, 60))
    edges = np.unique(np.floor(rough))
    edges = edges[(distribution.cdf(edges) > 1e-4) & (distribution.cdf(edges) < 1 - 1e-4)]
    observed = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    return fits_counts(observed, np.diff([0, *distribution.cdf(edges), 1]))


def test_distributions(holon):
    smooth = {
        "gamma(0.05, 2)": stats.gamma(0.05, scale=2),
        "gamma(1, 3)": stats.gamma(1, scale=3),
        "gamma(4.5, 0.5)": stats.gamma(4.5, scale=0.5),
        "gamma(1e12, 1)": stats.norm(1e12, 1e6),
        "lognormal(1.5, 0.4)": stats.lognorm(0.4, scale=np.exp(1.5)),
        "poisson(1e15)": stats.norm(1e15, 1e15**0.5),
        "binomial(4e15, 0.5)": stats.norm(2e15, 1e15**0.5),
    }
    whole = {f"poisson({mean})": stats.poisson(mean) for mean in (0.01, 3, 9.99, 10, 47.5, 1e6)}
    for n, p in [(1, 0.3), (7, 0.9), (20, 0.5), (19, 0.5), (1000, 0.013), (300, 0.8), (10**8, 0.25)]:
        whole[f"binomial({n}, {p})"] = stats.binom(n, p)
    whole |= {"binomial(1e15, 3e-15)": stats.poisson(3), "binomial(1e15, 3e-14)": stats.poisson(30)}
    sure = {
        "poisson(0)": 0,
        "binomial(5, 1)": 5,
        "binomial(0, 0.5)": 0,
        "binomial(9, 0)": 0,
        "gamma(0, 1)": 0,
    }
    calls = [*smooth, *whole, *sure]
    state = ", ".join(f"v{i}: {call}" for i, call in enumerate(calls))
    agents = holon.run(
        f"time: {{steps: 0}}\ntypes: {{a: {{state: {{{state}}}}}}}\nstart: {{add: {{a: 50000}}}}"
    ).agents()
    drawn = {call: agents[f"v{i}"] for i, call in enumerate(calls)}
    assert [
        call for call, law in smooth.items() if stats.kstest(drawn[call], law.cdf).pvalue < UNLIKELY
    ] == []
    assert [call for call, law in whole.items() if not fits_whole(drawn[call], law)] == []
    assert {call: set(drawn[call]) for call in sure} == {call: {value} for call, value in sure.items()}


def test_choices_by_weight_and_from_tables(holon):
    holon.write("ages.csv", "Age,Share,Sex\n5,0.5,f\n15,0,m\n25,1.5,M\n35,2,F\n")
    run = holon.run("""
        categories: {sex: [F, M], course: [mild, severe, fatal]}
        tables: {ages: ages.csv}
        globals: {total: 0}
        time: {steps: 400}
        types:
          a:
            state:
              age: one_of(ages.age weight share)
              any: one_of(ages.age)
              gender: one_of(ages.sex)
              weight: one_of(1, 3)
              course: one_of(mild weight 2, severe weight 0, fatal weight weight)
        start: {add: {a: 20000}}
        events: [{set: {total: poisson(12)}}]
        measures: {drawn: total}
        """)
    agents = run.agents()
    ages, counts = np.unique(agents["age"], return_counts=True)
    assert list(ages) == [5, 25, 35] and fits_counts(counts, [0.5, 1.5, 2])
    assert fits_counts(np.unique(agents["any"], return_counts=True)[1], [1, 1, 1, 1])
    assert fits_counts(np.bincount(agents["gender"])[1:], [1, 1])
    for weight in (1, 3):
        _, mild, severe, fatal = np.bincount(agents["course"][agents["weight"] == weight])
        assert severe == 0 and fits_counts([mild, fatal], [2, weight])
    assert run.series["drawn"][1:].mean() == approx(12, abs=0.7)
    assert run.series["drawn"][1:].var() == approx(12, rel=0.3)


RISK = "Deaths, by age\n\nage;sex;death\n65+;M;0,4\n0-17;F;0,01\n18-64;F;0,05\n65+;F;0,3\n0-64;M;0,02\n"
LOOK_UPS = """
categories: {sex: [F, M]}
tables:
  risk: risk.csv
  curve: {header: [x, y], rows: [[10, 1], [20, 5], [60, -3]], interpolate: x, before: hold, after: 9}
  zones: {header: [zone, rich, tax], rows: [[1, true, 0.3], [1, false, 0.1], [4, true, 0.2]],
          exact: zone, missing: -1}
  pension: {header: [age, pay], rows: [[65, 10], [80, 12]]}
space: {size: [9, 9]}
time: {steps: 1}
types:
  person:
    radius: curve.y(15) / 30
    state: {age: uniform(0, 100), sex: one_of(F, M), zone: one_of(1, 2, 4), rich: chance(0.5),
            death: 0, y: 0, tax: 0, pay: 0}
    rules:
      - do: ["death = risk.death(age, sex)", y = curve.y(age), "tax = zones.tax(zone, rich)"]
      - do: pay = pension.pay(age) if age >= 65 else 0
  house: {}
start: {add: {person: 2000, house: 5}}
measures:
  frail: count(agent where risk.death(sex, age) > 0.1)
  paid: count(age >= 65 and pension.pay(age) > 11)
"""


def test_look_ups(holon):
    holon.write("risk.csv", RISK)
    run = holon.run(LOOK_UPS)
    agents = {name: column[:2000] for name, column in run.agents().items()}
    age, zone, rich = agents["age"], agents["zone"], agents["rich"] == 1
    women = np.select([age < 18, age < 65], [0.01, 0.05], 0.3)
    assert np.array_equal(agents["death"], np.where(agents["sex"] == 1, women, np.where(age < 65, 0.02, 0.4)))
    assert agents["y"] == approx(np.interp(age, [10, 20, 60], [1, 5, -3], right=9), abs=1e-13)
    assert np.array_equal(
        agents["tax"], np.select([(zone == 1) & rich, zone == 1, (zone == 4) & rich], [0.3, 0.1, 0.2], -1)
    )
    assert np.array_equal(agents["pay"], np.select([age < 65, age < 80], [0, 10], 12))
    assert agents["radius"] == approx(0.1)
    assert run.measures == {"frail": np.sum(age >= 65), "paid": np.sum(age >= 80)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" if age >= 65 else 0", "", "at step 1, table 'pension' has no row for age = "),
        (
            "do: pay = pension.pay(age) if age >= 65 else 0",
            "{when: pension.pay(age) > 0, do: pay = 1}",
            "as it begins at 65",
        ),
        ("age >= 65 and ", "", "at step 0, table 'pension' has no row"),
        (
            "count(age >= 65 and pension.pay(age) > 11)",
            "pension.pay(mean(age)) > 0",
            "at step 0, table 'pension'",
        ),
        (", missing: -1", "", "add the row, or give the table 'missing: NUMBER'"),
        ("[F, M]}", "[F, X]}", "unknown name 'M'"),
        ("death = risk.death(age, sex)", "death = risk.death(age)", "has the same age as that on line 5"),
        ("risk: risk.csv", "risk: {file: risk.csv, keys: [sex, age]}", "'age' is given for the key 'sex'"),
        ("interpolate: x", "interpolate: z", "'interpolate' takes the name of one key"),
        ("curve.y(age)", "curve.z(age)", "has no column 'z'"),
        ("curve.y(age)", "poisson(50 - age)", "at step 1, poisson() has the mean -"),
        ("curve.y(age)", "'y = binomial(2.5, 0.5)'", "binomial() has 2.5 trials"),
    ],
)
def test_what_has_no_value_is_refused(holon, old, new, message):
    holon.write("risk.csv", RISK)
    if new.startswith("'"):
        old = f"y = {old}"
    assert message in holon.refusal(LOOK_UPS.replace(old, new))


def test_an_event_may_change_the_key_that_it_has_used(holon):
    model = """
        categories: {level: [low, middle, high]}
        tables: {ladder: {header: [level, next], rows: [[low, middle], [middle, high]]}}
        globals: {level: low}
        time: {steps: 6}
        types: {a: {}}
        events: [{when: level != high, every: 2, set: {level: ladder.next(level)}}]
        measures: {top: level == high}
        """
    assert list(holon.run(model).series["top"]) == [0, 0, 0, 0, 1, 1, 1]
    endless = model.replace("when: level != high, ", "")
    assert "at step 6, table 'ladder' has no row for level = high" in holon.refusal(endless)


SERIES = """
parameters: {path: doses.csv, today: doses.count(time - dt)}
tables: {doses: {file: path}}
time: {start: 2020-02-20, steps: 30}
types: {clinic: {state: {given: 0}, rules: [{do: given += today}]}, dose: {}}
start: {add: {clinic: 1}}
sources: [{add: {dose: today}}]
measures: {total: sum(given), made: count(dose)}
"""


def write_doses(holon, spelling, days=range(30)):
    first = datetime.date(2020, 2, 20)
    rows = [f'{day + 7},"{first + datetime.timedelta(day):{spelling}}",{day * day}\n' for day in days]
    holon.write("doses.csv", "id,date,count\n" + "".join(reversed(rows)))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%Y-%m-%dT00:00:00Z", "%d.%m.%Y", "%-m/%-d/%y", "%d-%b-%y", "%B %-d, %Y"]
)
def test_dates_count_days_from_the_start(holon, spelling):
    write_doses(holon, spelling)
    series = holon.run(SERIES).series
    assert list(series["total"][1:]) == list(series["made"][1:]) == list(np.cumsum(np.arange(30) ** 2))


def test_a_series_is_not_guessed_at(holon):
    write_doses(holon, "%Y-%m-%d")
    assert "at step 40, table 'doses' has no row for date = 39, as it ends at 30" in holon.refusal(
        SERIES, "--steps", 40
    )
    assert "give the date at time 0" in holon.refusal(SERIES.replace("start: 2020-02-20, ", ""))
    ended = holon.run(SERIES.replace("file: path", "file: path, after: 0"), "--steps", 40)
    assert ended.measures["total"] == np.sum(np.arange(30) ** 2)
    write_doses(holon, "%d/%m/%Y", range(10, 20))
    assert "may have the day or the month first" in holon.refusal(SERIES)
    stated = SERIES.replace("file: path", "file: path, dates: day_first, before: 0")
    assert holon.run(stated, "--steps", 20).measures["total"] == np.sum(np.arange(10, 20) ** 2)


def test_a_resumed_run_reads_the_same_table(holon):
    write_doses(holon, "%Y-%m-%d")
    model = holon.model(SERIES)
    whole, part = holon.run(model), holon.run(model, "--steps", 10)
    write_doses(holon, "%Y-%m-%d", range(31))
    assert "another model" in holon.refusal(model, "--resume", "--steps", 30, out=part.folder)
    (holon.folder / "doses.csv").unlink()
    assert_same_course(whole, holon.run(model, "--resume", "--steps", 30, out=part.folder))


def test_poisson_arrivals(holon):
    run = holon.run("""
        tables: {demand: {header: [hour, rate], rows: [[0, 2], [500, 60]], after: hold}}
        norms: {a: {parameters: {x: 1}}, b: {parameters: {x: 2}}}
        time: {step: 0.5, steps: 2000}
        types:
          call: {rules: [{do: remove()}]}
          mixed: {state: {x: 0}, rules: [{do: remove()}]}
          added: {rules: [{do: remove()}]}
        sources:
          - {type: call, rate: demand.rate(time - dt), arrivals: poisson}
          - {type: mixed, rate: 8, arrivals: poisson, profiles: {a: 25%, b: 75%}}
          - {add: {added: 0.7}, arrivals: poisson}
        measures: {calls: count(call), all: count(mixed), few: count(x == 1), others: count(added)}
        """)
    series = {name: column[1:] for name, column in run.series.items()}
    for counts, mean in [
        (series["calls"][:1000], 1),
        (series["calls"][1000:], 30),
        (series["all"], 4),
        (series["few"], 1),
        (series["others"], 0.7),
    ]:
        assert counts.mean() == approx(mean, abs=4 * np.sqrt(mean / len(counts)))
        assert counts.var() == approx(mean, rel=0.2)
        assert abs(np.corrcoef(counts[1:], counts[:-1])[0, 1]) < 0.12


HOMES = """
parameters: {homes_file: }
categories: {role: [child, adult]}
tables:
  homes:
    file: homes_file
    header: [kind, children, adults, share]
    rows: [[0, 0, 1, 3], [1, 2, 2, 2], [2, 0, 0, 9], [3, 5, 1, 1], [4, 1, 1, 0]]
time: {steps: 0}
types: {person: {state: {home: 0, kind: 0, role: adult, size: 0, member: 0}}}
start:
  - add: {person: 30000}
    draw: {from: homes, counts: {children: child, adults: adult}, weight: share}
    set: {home: drawn.group, kind: homes.kind, role: drawn.column, size: drawn.size, member: drawn.member}
  - {add: {person: 100}, draw: {from: homes}, set: {home: drawn.group, kind: homes.kind, size: drawn.size}}
"""


@pytest.mark.parametrize(
    "space",
    [
        "",
        pytest.param("space: {size: [9, 9]}", marks=pytest.mark.slow),
        pytest.param("space: {size: [200, 200]}\nsites: {lattice: square}", marks=pytest.mark.slow),
    ],
)
def test_households(holon, space):
    run = holon.run(HOMES + space, ranks=3)
    agents = run.agents()
    assert list(agents["id"]) == list(range(1, 30101))
    assert agents["home"][0] == 1 and set(np.diff(agents["home"])) == {0, 1}
    assert set(np.diff(agents["home"][29999:])) == {1} and set(agents["kind"][30000:]) == set(range(5))
    firsts = np.flatnonzero(agents["member"][:30000] == 0)
    kinds = agents["kind"][firsts].astype(int)
    roles = {0: [2], 1: [1, 1, 2, 2], 3: [1, 1, 1, 1, 1, 2]}
    assert list(agents["role"][:30000]) == [role for kind in kinds for role in roles[kind]][:30000]
    assert list(agents["size"][firsts]) == [len(roles[kind]) for kind in kinds]
    assert list(agents["home"][firsts]) == list(range(1, len(firsts) + 1))
    assert fits_counts(np.bincount(kinds)[[0, 1, 3]], [3, 2, 1])
    assert holon.run(HOMES + space).checksum == run.checksum


def test_a_file_takes_the_place_of_written_rows(holon):
    holon.write("homes.csv", "share,adults,children,kind\n1,2,1,7\n")
    agents = holon.run(HOMES, homes_file="homes.csv").agents()
    assert set(agents["kind"]) == {7} and list(agents["role"][:30000]) == [1, 2, 2] * 10000
    holon.write("homes.csv", "share,adults,children,kind\n1,2,1,7\n1,1.5,0,7\n")
    assert "homes.csv:3: 'adults' is 1.5" in holon.refusal(HOMES, homes_file="homes.csv")


DATED = """
    time: {start: 2021-02-20, step: 0.5, duration: 2021-04-10}
    parameters: {lockdown: 2021-03-01, closed: 0}
    globals: {march: 0, fair: 0, late: 0}
    types: {a: {}}
    events:
      - {from: lockdown, until: 2021-03-31, set: {march: march + dt}}
      - {at: lockdown + 14, set: {fair: time}}
      - {when: time > 2021-04-01, set: {late: late + dt}}
    measures: {march: march, fair: fair, late: late}
    """


def test_dates_in_expressions_and_schedules(holon):
    assert holon.run(DATED).measures == {"march": 31, "fair": 9 + 14 + 0.5, "late": 9}
    assert "give the date at time 0" in holon.refusal(DATED.replace("start: 2021-02-20, ", ""))
    for date, message in [("01/03/2021", "looks like a date"), ("2021-02-30", "is no date")]:
        assert message in holon.refusal(DATED.replace("2021-03-01", date))


def rates(holon, table, key, options=""):
    holon.write("rates.csv", table)
    return f"""
        time: {{start: 2024-01-01, steps: 1}}
        tables: {{t: {{file: rates.csv, {options}}}}}
        types: {{a: {{state: {{age: 0, r: 0}}, rules: [{{do: r = t.rate({key})}}]}}}}
        start: {{add: {{a: 80}}, set: {{age: (id - 1) / 2}}}}
        """


def test_bands_end_where_they_are_written_to(holon):
    table = "Name,Age group,Rate\nbaby,<1,1%\nchild,1-9,2.5%\nadult,20-29,10 %\n"
    agents = holon.run(rates(holon, table, "age", "missing: -1, after: -2")).agents()
    age = agents["age"]
    assert agents["r"] == approx(
        np.select([age < 1, age < 10, age < 20, age < 30], [0.01, 0.025, -1, 0.1], -2)
    )
    assert "between two bands" in holon.refusal(rates(holon, table, "age", "after: hold"))


@pytest.mark.parametrize(
    ("table", "key", "message"),
    [
        ("Code,Lower,Rate\n1,0,0.1\n2,10,0.2\n", "age", "could be for 'Code' or 'Lower'"),
        ("Week,Rate\n0,1\n1,2\n", "time - dt", "time counts days"),
        ("Month,Rate\nJan-24,1\n", "time", "as a date lacks a part"),
    ],
)
def test_keys_are_not_guessed_at(holon, table, key, message):
    assert message in holon.refusal(rates(holon, table, key))
