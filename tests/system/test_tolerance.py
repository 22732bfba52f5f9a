"""`holon compare --tolerance`, against its runs' own files. Which candidate wins depends on timing."""

import numpy as np
import pytest
from conftest import Holon, Results, only_message
from scipy import stats
from test_compare import ADAPTIVE, STICKY, Comparison

# The grains clump and come to rest, so that bodies may form.
RESTING = ADAPTIVE.replace(", rules: [{do: random_walk(0.05)}]", "").replace("steps: 60", "steps: 300")
MEASURES = ["contacts", "across", "everyone"]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    flags = ["--tolerance", "90%", "--seed", 5, "--seeds", 2, "--set", "agents=70", "--steps", 250]
    return Comparison(Holon(tmp_path_factory.mktemp("tolerance")), RESTING, *flags, ranks=2)


def with_sharing(model):
    """Adds a type that shares a process."""
    model = model.replace("types: {", "types: {mote: {state: {age: 0}}, ").replace(
        "add: {", "add: {mote: 30, "
    )
    model = model.replace("observers: {", "observers: {sharing: {distance: 3, tolerance: 0.2}, ")
    return model + "    processes: {ageing: {for: mote, threshold: 1, rules: [do: age += dt]}}\n"


def searched_runs(compared, name):
    return [
        Results(compared.folder / f"search/seed-{seed}/{name}")
        for seed in compared.findings["search"]["seeds"]
    ]


def assert_scored(entry, on, off):
    errors, noises = {}, {}
    for name in MEASURES:
        abstracted, plain = (np.array([run.series[name] for run in runs]) for runs in (on, off))
        size = np.abs(plain.mean(axis=0)).sum()
        errors[name] = np.abs((abstracted - plain).mean(axis=0)).sum() / size
        noises[name] = 2 / np.sqrt(np.pi) * stats.sem(plain).sum() / size
    for key, shares in (("error", errors), ("noise", noises)):
        worst = max(shares, key=shares.get)
        assert entry[key] == {
            "share": pytest.approx(shares[worst]),
            "measure": worst if shares[worst] else None,
        }
    ratios = [b.summary["step_seconds"] / a.summary["step_seconds"] for a, b in zip(on, off, strict=True)]
    assert entry["speed_up"] == pytest.approx(stats.gmean(ratios))


def test_each_score_is_that_of_its_runs(tuned):
    search = tuned.findings["search"]
    assert (search["seeds"], tuned.findings["seeds"]) == ([5, 6, 7], [8, 9])
    for entry in search["candidates"]:
        runs = searched_runs(tuned, f"candidate-{entry['candidate']}")
        assert_scored(entry, runs, searched_runs(tuned, "off"))
        assert entry["within"] == (entry["error"]["share"] <= 0.9)
        lines = [line.split()[:2] for line in tuned.output.splitlines()]
        assert lines.count([f"{value:g}" for value in (entry["candidate"], *entry["settings"].values())]) == 1
    assert_scored(search["confirmations"][-1], tuned.runs("on"), tuned.runs("off"))


def test_a_candidate_is_run_with_its_tolerance(holon, tuned):
    own, bolder = tuned.findings["search"]["candidates"][:2]
    assert (own["settings"], bolder["settings"]) == ({"tolerance": 0.05}, {"tolerance": 0.1})
    model = RESTING.replace("adhesion: {}", "adhesion: {tolerance: 0.1}")
    alone = holon.run(model, "--seed", 5, "--steps", 250, agents=70)
    first, second = (searched_runs(tuned, f"candidate-{number}")[0] for number in (1, 2))
    assert second.checksum == alone.checksum
    assert [run.summary["evidence"]["adhesion"]["tolerance"] for run in (first, second)] == [0.05, 0.1]


def test_the_least_bold_of_the_fastest_is_confirmed_and_written(holon, tuned):
    search = tuned.findings["search"]
    allowed = [entry for entry in search["candidates"] if entry["within"]]
    fastest = max(entry["speed_up"] for entry in allowed)
    best = min(entry["settings"]["tolerance"] for entry in allowed if 1.05 * entry["speed_up"] >= fastest)
    assert [entry["settings"] for entry in search["confirmations"]] == [{"tolerance": best}]
    assert tuned.findings["margin"] == 0.9
    assert search["confirmed"] and search["faster"] == (tuned.findings["speed_up"]["low"] > 1)
    assert ("not clearly faster" in tuned.output) != search["faster"]
    assert "by chance" not in tuned.output

    written = holon.run(tuned.folder / "tuned.yaml", "--seed", 8)
    assert written.checksum == tuned.runs("on")[0].checksum and written.snapshots
    printed = tuned.output[tuned.output.index("observers:") : tuned.output.index("\nResults are")]
    rest = [line.strip() for line in RESTING.splitlines() if "observers" not in line]
    pasted = holon.run("\n".join([*rest, printed]), "--seed", 8, "--steps", 250, agents=70)
    assert pasted.checksum == written.checksum
    assert pasted.summary["evidence"]["adhesion"]["tolerance"] == best


@pytest.mark.slow
def test_the_report_has_the_search_and_the_consistency(holon, tuned):
    assert holon.call("report", tuned.folder).returncode == 0
    page = (tuned.folder / "report.html").read_text()
    search, consistency = tuned.findings["search"], tuned.findings["consistency"]
    assert f"Candidate {search['confirmations'][-1]['candidate']} kept within 90%" in page
    assert page.count("<td>yes</td>") == 1 + sum(entry["within"] for entry in search["candidates"])
    assert f"<dt>Consistency</dt><dd>{consistency['value']:.1f}%</dd>" in page
    assert f"<dt>Its noise floor</dt><dd>{consistency['floor']:.1f}%</dd>" in page


def test_a_bound_below_the_noise_is_remarked_on(holon):
    compared = Comparison(holon, RESTING, "--tolerance", "1e-9", "--seeds", 2)
    first, second = compared.findings["search"]["candidates"][:2]
    assert second["settings"] == {"tolerance": 0.1 if first["within"] else 0.025}
    assert "Other seeds alone would give '" in compared.output


def test_when_nothing_is_confirmed_no_model_is_left(holon):
    assert (Comparison(holon, RESTING, "--tolerance", "0.9", "--seeds", 1).folder / "tuned.yaml").exists()
    # No tolerance of the sharing observer mends the error of the fixed schedule.
    flags = ["--tolerance", "1e-9", "--seeds", 1, "--overwrite"]
    compared = Comparison(holon, with_sharing(STICKY), *flags, ranks=2)
    search = compared.findings["search"]
    assert search["observer"] == "sharing"
    assert not search["confirmed"] and not any(entry["within"] for entry in search["candidates"])
    assert compared.output.count("No settings were confirmed") == 1 and "observers:" not in compared.output
    assert not (compared.folder / "tuned.yaml").exists()

    Comparison(holon, RESTING, "--seeds", 1, "--overwrite")
    assert {path.name for path in compared.folder.iterdir()} == {"compare.csv", "compare.json", "seed-1"}


def test_a_tuned_model_that_a_person_wrote_is_kept(holon):
    mine = holon.write("tuned.yaml", RESTING)
    done = holon.call("compare", mine, "--tolerance", "2%", "--out", ".", "--overwrite", ranks=2)
    assert "holon did not write this file" in only_message(done, 2)
    assert (
        holon.call("compare", holon.model(RESTING), "--seeds", 1, "--out", ".", "--overwrite").returncode == 0
    )
    assert mine.exists()


@pytest.mark.parametrize("words", [["2%"], ["2 %"], ["2", "%"], ["0.02"]])
def test_a_tolerance_may_be_written_in_several_ways(holon, words):
    compared = Comparison(holon, RESTING, "--tolerance", *words, "--seeds", 1, "--steps", 1, "--quiet")
    assert (compared.findings["search"]["tolerance"], compared.output) == (0.02, "")


@pytest.mark.parametrize(
    "flags, message",
    [
        ("2", "--tolerance 2 is ambiguous; write 2% or 0.02"),
        *[
            (text, "above 0 and below 100%")
            for text in ("0", "-1%", "100%", "%", "2%%", "nan", "0x.1", "2,5%")
        ],
        ("2% --steps 0", "needs steps to time"),
        ("2% --seeds 1 --seed 9007199254740989", "the seeds would pass the largest"),
    ],
)
def test_a_bad_tolerance_is_refused(holon, flags, message):
    done = holon.call("compare", holon.model(RESTING), "--tolerance", *flags.split())
    assert message in only_message(done, 2) and not (holon.folder / "results").exists()


def test_the_fixed_schedule_is_refused(holon):
    done = holon.call("compare", holon.model(STICKY), "--tolerance", "2%", ranks=2)
    assert "no effect with 'schedule: fixed'" in only_message(done, 2)


def test_both_observers_get_the_one_tolerance(holon):
    compared = Comparison(holon, with_sharing(RESTING), "--tolerance", "90%", "--seeds", 1, "--steps", 30)
    assert compared.findings["search"]["observer"] == "adhesion and sharing"
    model = searched_runs(compared, "candidate-2")[0].summary["provenance"]["resolved_model"]
    assert model.count("tolerance: 0.1") == 2


def test_a_model_without_measures_is_refused(holon):
    model = holon.model(RESTING[: RESTING.index("    measures")])
    assert "the model has none" in only_message(holon.call("compare", model, "--tolerance", "2%", ranks=2), 2)


@pytest.mark.slow
def test_the_sharing_observer_is_tuned_too(holon):
    flags = ["--tolerance", "50%", "--seeds", 2, "--set", "agents=150", "--steps", 120]
    compared = Comparison(holon, "subway", *flags)
    search = compared.findings["search"]
    assert search["observer"] == "sharing"
    assert search["candidates"][0]["settings"] == {"tolerance": 0.05}
    assert holon.call("report", compared.folder).returncode == 0
    refused = holon.call("compare", holon.model("subway"), "--unvalidated", "--out", "other")
    assert "no validation to switch off" in only_message(refused, 2)
