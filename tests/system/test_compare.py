"""`holon compare`, against the same statistics taken by SciPy from its runs' own files."""

import json
import subprocess

import numpy as np
import pytest
from conftest import Holon, Results, only_message
from scipy import stats

STICKY = """
    name: sticky
    parameters: {agents: 60, enough: 1000}
    space: {size: [12, 12], periodic: true}
    time: {step: 0.1, steps: 60}
    types: {grain: {radius: 0.5, cohesion: 0.3, rules: [{do: random_walk(0.05)}]}}
    start: [{add: {grain: agents}}]
    observers: {adhesion: {schedule: fixed, threshold: 3, wait: 5, learn_every: 5}}
    measures: {contacts: mean(count(grain touching)), across: mean(position.x), everyone: count()}
    stop: contacts > enough
    output: {series_every: 7}
"""

ADAPTIVE = STICKY.replace("{schedule: fixed, threshold: 3, wait: 5, learn_every: 5}", "{}")

SEEDS = range(3, 11)


class Comparison:
    def __init__(self, holon, model, *flags, ranks=1):
        self.folder = holon.folder / "compared"
        done = holon.call("compare", holon.model(model), "--out", self.folder, *flags, ranks=ranks)
        assert done.returncode == 0, done.stderr
        self.output = done.stdout
        self.findings = json.loads((self.folder / "compare.json").read_text())
        self.curves = np.genfromtxt(self.folder / "compare.csv", delimiter=",", names=True)

    def runs(self, side):
        return [Results(self.folder / f"seed-{seed}" / side) for seed in self.findings["seeds"]]

    def sides(self, value):
        return [np.array([value(run) for run in self.runs(side)]) for side in ("on", "off")]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    flags = ["--seed", SEEDS[0], "--seeds", len(SEEDS), "--set", "agents=70", "--steps", 80]
    return Comparison(Holon(tmp_path_factory.mktemp("compare")), STICKY, *flags, ranks=2)


def paired(on, off):
    difference, error = np.mean(on - off), stats.sem(on - off)
    low, high = stats.t.interval(0.95, len(on) - 1, difference, error)
    means = {"on": on.mean(), "off": off.mean(), "difference": difference}
    return means | {"standard_error": error, "low": low, "high": high, "pairs": len(on)}


@pytest.mark.parametrize("side", ["on", "off"])
def test_each_run_is_the_one_that_holon_run_gives(holon, compared, side):
    assert compared.findings["seeds"] == list(SEEDS)
    for seed, run in zip(SEEDS[:2], compared.runs(side), strict=False):
        alone = holon.run(STICKY, "--seed", seed, "--abstraction", side, "--steps", 80, agents=70)
        assert run.checksum == alone.checksum
        assert (run.summary["subsumed"] > 0) == (side == "on")


@pytest.mark.parametrize("measure", ["contacts", "across"])
def test_intervals_are_students(compared, measure):
    found = {
        key: {name: value for name, value in estimate.items() if name != "verdict"}
        for key, estimate in compared.findings["measures"][measure].items()
    }
    assert found["last"] == pytest.approx(paired(*compared.sides(lambda run: run.measures[measure])))
    assert found["mean"] == pytest.approx(paired(*compared.sides(lambda run: run.series[measure].mean())))


def test_speed_up_is_the_geometric_mean(compared):
    on, off = compared.sides(lambda run: np.log(run.summary["step_seconds"]))
    expected = paired(off, on)
    ratio, low, high = (compared.findings["speed_up"][key] for key in ("ratio", "low", "high"))
    assert [ratio, low, high] == pytest.approx(
        np.exp([expected[key] for key in ("difference", "low", "high")])
    )
    assert f"speed-up {ratio:.2f}x (95% interval {low:.2f} to {high:.2f})" in compared.output


def test_curves_are_means_over_seeds(compared):
    on, off = compared.sides(lambda run: run.series["contacts"])
    assert compared.curves["step"].tolist() == [*range(0, 80, 7), 80]
    assert compared.curves["contacts_on"] == pytest.approx(on.mean(axis=0))
    assert compared.curves["contacts_off"] == pytest.approx(off.mean(axis=0))
    assert compared.curves["contacts_difference"] == pytest.approx((on - off).mean(axis=0))
    assert compared.curves["contacts_standard_error"] == pytest.approx(stats.sem(on - off))


def test_report_says_what_was_saved(compared):
    subsumed, _ = compared.sides(lambda run: run.summary["subsumed"])
    assert compared.output.count("What abstraction saved") == 1
    assert f"({100 * subsumed.mean() / 70:.3g}%) ended up in" in compared.output
    speed_up = compared.findings["speed_up"]
    assert ("abstraction was slower" in compared.output) == (speed_up["high"] < 1 / 1.05)
    assert ("abstraction was faster" in compared.output) == (speed_up["low"] > 1.05)
    assert compared.findings["margin"] == 0.05


@pytest.mark.parametrize(
    "place, verdict, sentence",
    [
        (-0.2, "beyond", "Changed by more than"),
        (0.5, "undecided", "Undecided at"),
        (1.2, "within", "Kept within"),
    ],
)
def test_a_detectable_change_is_judged_by_the_margin(holon, compared, place, verdict, sentence):
    """The margin is put short of a measure's interval, in it, and past it."""
    last = compared.findings["measures"]["contacts"]["last"]
    assert last["low"] * last["high"] > 0
    near, far = sorted(abs(last[end] / last["off"]) for end in ("low", "high"))
    margin = near * (far / near) ** place
    flags = ["--seed", SEEDS[0], "--seeds", len(SEEDS), "--set", "agents=70", "--steps", 80]
    judged = Comparison(holon, STICKY, *flags, "--margin", f"{100 * margin}", "%")
    assert judged.findings["measures"]["contacts"]["last"]["verdict"] == verdict
    assert judged.findings["measures"]["everyone"]["last"]["verdict"] == "within"
    lines = judged.output.splitlines()
    row = next(line for line in lines if line.startswith("  contacts"))
    assert verdict in row and row.endswith("*")
    assert "contacts" in next(line for line in lines if line.startswith(f"  {sentence} {100 * margin:g}%: "))


def test_validation_can_be_switched_off_only_on_the_fixed_schedule(holon):
    done = holon.call("compare", holon.model(ADAPTIVE), "--unvalidated", ranks=2)
    assert "only with 'schedule: fixed'" in only_message(done, 2) and not (holon.folder / "results").exists()


def test_nothing_abstracted_changes_nothing(holon):
    compared = Comparison(holon, STICKY, "--seeds", 2, "--steps", 5)
    assert "none of 60 was abstracted" in compared.output
    assert "Kept within 5%: contacts, across, everyone.\n" in compared.output and "*" not in compared.output
    last = compared.findings["measures"]["across"]["last"]
    assert (last["low"], last["high"]) == (0, 0)


def test_one_seed_has_no_interval(holon):
    compared = Comparison(holon, STICKY, "--seeds", 1)
    assert "One seed gives no confidence interval" in compared.output
    assert "nan" not in compared.output
    assert compared.findings["measures"]["across"]["last"]["low"] is None
    assert compared.findings["measures"]["everyone"]["last"]["verdict"] == "undecided"


def test_no_steps_has_no_speed_up(holon):
    compared = Comparison(holon, STICKY, "--seeds", 2, "--steps", 0)
    assert "no steps were taken" in compared.output
    assert compared.findings["speed_up"]["ratio"] is None


def test_runs_that_stop_early_keep_their_last_values(holon):
    compared = Comparison(holon, STICKY, "--seeds", 6, "--set", "enough=1.5")
    steps, _ = compared.sides(lambda run: run.summary["steps"])
    assert len(set(steps)) > 1
    assert "Runs stopped at different steps" in compared.output
    rows = compared.curves["step"]
    assert compared.curves["on_running"].tolist() == [(steps >= row).sum() for row in rows]
    held, _ = compared.sides(lambda run: np.interp(rows, run.series["step"], run.series["across"]))
    assert compared.curves["across_on"] == pytest.approx(held.mean(axis=0))


def test_a_comparison_is_replaced_only_when_asked(holon):
    folder = Comparison(holon, STICKY, "--seeds", 3).folder
    done = holon.call("compare", holon.model(STICKY), "--out", folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert "add --overwrite" in done.stderr
    Comparison(holon, STICKY, "--seeds", 1, "--overwrite")
    assert {path.name for path in folder.iterdir()} == {"compare.csv", "compare.json", "seed-1"}


def test_editing_the_model_meanwhile_changes_nothing(holon):
    model = holon.model(STICKY)
    argv = holon.argv("compare", model, "--seeds", 10, "--steps", 300, "--out", "out")
    with subprocess.Popen(argv, cwd=holon.folder, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "seed 1:" in line)
        model.write_text("half an edit: [")
        process.communicate(timeout=60)
    assert process.returncode == 0
