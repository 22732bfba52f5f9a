"""holon report, as a real browser shows it."""

import base64
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from browser import Browser
from conftest import only_message
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

import holon as package
from holon._report.charts import band, curve, milliseconds_per_step
from holon._report.comparison import aligned
from holon._report.verdicts import verdict_section

pytestmark = pytest.mark.slow

MARKUP = """</title><script>document.title = 'run'</script><img src="x"> & $\\frac{$ é"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def show(holon, browser, folder):
    """Opens a new report, checks what holds for all, and returns each section's number of charts."""
    done = holon.call("report", folder)
    page = folder / "report.html"
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{page}\n", "")
    # Away from the results, so that it can lean on no other file.
    alone = holon.folder / "alone.html"
    shutil.copy(page, alone)
    browser.open(alone)
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert not browser.seen("Log.entryAdded")
    assert browser.evaluate("[...document.images].every(image => image.naturalWidth > 500 && image.alt)")
    for width in (380, 1200):
        browser.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False
        )
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
    counts = browser.evaluate(
        "[...document.querySelectorAll('section')].map(s => s.querySelectorAll('img').length)"
    )
    return dict(zip(browser.texts("h2"), counts, strict=True))


def headlines(browser):
    return dict(zip(browser.texts("dt"), browser.texts("dd"), strict=True))


def test_run(holon, browser):
    run = holon.run("coagulation", "--snapshot-every", 500, ranks=2)
    evidence = {"Evidence": 0} if run.summary["evidence"] else {}
    assert show(holon, browser, run.folder) == evidence | {
        "Measures": 2,
        "State": 3,
        "Agents and meta-agents": 3,
        "Partition": 2,
        "Where the time went": 2,
        "Provenance": 0,
    }
    assert float(headlines(browser)["clot"]) == run.measures["clot"]
    metas = run.meta_agents()
    assert {run.checksum, str(metas["id"][metas["size"].argmax()])} <= set(browser.texts("td"))
    screenshot = Image.open(io.BytesIO(base64.b64decode(browser.call("Page.captureScreenshot")["data"])))
    lower_half = np.array(screenshot.convert("RGB"), int)[450:]
    assert (lower_half[..., 2] > lower_half[..., 0] + 80).sum() > 500, "no blue curve is on the screen"


def test_a_sparse_unfinished_run_whose_names_look_like_markup(holon, browser):
    model = f"""
        name: {json.dumps(MARKUP)}
        description: {json.dumps(MARKUP)}
        space: {{size: [30, 3]}}
        time: {{steps: 5}}
        types: {{_dot: {{rules: [{{do: random_walk(0.1)}}]}}}}
        start: [{{add: {{_dot: 200}}}}]
        measures: {{undefined: mean(radius where radius > 1)}}
        output: {{snapshots: {{columns: [position]}}}}
    """
    run = holon.run(model, out=holon.folder / "<b>&amp;")
    (run.folder / "summary.json").unlink()
    with (run.folder / "series.csv").open("a") as series:
        series.write("6,6,20")
    assert show(holon, browser, run.folder)["State"] == 2
    assert browser.texts("h1") == [MARKUP] and not browser.texts("script, b")
    assert str(run.folder) in browser.texts("td")
    assert "has not finished" in browser.texts("p")[0] and headlines(browser)["Steps"] == "5"


def test_a_run_with_nothing_to_draw(holon, browser):
    run = holon.run("coagulation", "--steps", 0, "--snapshot-every", 0)
    assert show(holon, browser, run.folder)["State"] == 0


def test_comparison(holon, browser):
    folder = holon.folder / "both"
    flags = ["--seeds", 3, "--steps", 700, "--unvalidated", "--out", folder]
    assert holon.call("compare", holon.model("coagulation"), *flags).returncode == 0
    assert show(holon, browser, folder) == {
        "Verdict": 0,
        "Run time": 4,
        "Behaviour": 4,
        "Validation": 2,
        "Provenance": 0,
    }
    ratio = json.loads((folder / "compare.json").read_text())["speed_up"]["ratio"]
    assert headlines(browser)["Speed-up"] == f"{ratio:.2f}×"
    measures = json.loads((folder / "compare.json").read_text())["measures"]
    verdicts = [estimate["verdict"] for both in measures.values() for estimate in both.values()]
    assert [cell for cell in browser.texts("td") if cell in ("within", "beyond", "undecided")] == verdicts

    for name in ("compare.json", "seed-3/off/summary.json"):
        (folder / name).unlink()
    for seed in folder.glob("seed-*"):
        shutil.rmtree(seed / "unvalidated")
    assert show(holon, browser, folder)["Validation"] == 0
    text = " ".join(browser.texts("p"))
    assert "2 seeds so far" in text and "--unvalidated" in text


def test_a_measure_has_the_worse_of_its_verdicts():
    verdicts = {"a": ("within", "within"), "b": ("undecided", "beyond"), "c": ("within", "undecided")}
    measures = {
        name: {"last": {"verdict": last}, "mean": {"verdict": mean}}
        for name, (last, mean) in verdicts.items()
    }
    summary = {"margin": 0.02, "measures": measures, "speed_up": {"ratio": 0.9, "verdict": "undecided"}}
    assert verdict_section(summary).notes[:4] == [
        "These seeds show no clear gain or loss in speed.",
        "Changed by more than 2%: b.",
        "Undecided at 2%: c. More seeds would tell.",
        "Kept within 2%: a.",
    ]


def test_sweep(holon, browser):
    model = holon.model("""
        parameters: {agents: 1, double: false}
        space: {size: [9, 9]}
        time: {steps: 2}
        types: {dot: {}}
        start: [{add: {dot: 2 * agents if double else agents}}]
        measures: {dots: count(dot), middle: mean(position.x)}
    """)
    folder = holon.folder / "sweep"
    grid = ["--vary", "agents=3,30", "--vary", "double=false,true", "--seeds", 2]
    done = holon.call("sweep", model, *grid, "--out", folder)
    assert done.returncode == 0, done.stderr
    sweep, own = package.open(folder), pd.read_csv(folder / "runs.csv", float_precision="round_trip")
    shared = ["agents", "double", "seed", "final_step", "final_agents", "dots", "middle", "folder"]
    assert len(own) == 8 and sweep.table[shared].values.tolist() == own[shared].values.tolist()
    series = sweep.series
    assert len(series) == 24 and (series["dots"] == series["parameter.agents"] * (1 + series["double"])).all()

    (folder / own["folder"][0] / "summary.json").unlink()
    assert sweep.table["dots"].isna().tolist() == [True] + [False] * 7
    assert show(holon, browser, folder) == {
        "dots": 2,
        "middle": 2,
        "final_agents": 2,
        "Runs": 0,
        "Provenance": 0,
    }
    assert headlines(browser)["Runs finished"] == "7 of 8"
    assert {own["folder"][0], "60 ± 0"} <= set(browser.texts("td"))


def test_bands_are_students_intervals():
    seeds = np.random.default_rng(1).normal(size=(3, 5))
    ax = Figure().add_subplot()
    band(ax, pd.DataFrame(seeds), "", "red", "-", 1)
    corners = ax.collections[0].get_paths()[0].vertices
    for step, values in enumerate(seeds):
        ends = corners[corners[:, 0] == step, 1]
        assert np.allclose(
            [ends.min(), ends.max()], stats.t.interval(0.95, 4, values.mean(), stats.sem(values))
        )


def test_a_run_that_stopped_sooner_keeps_its_last_value():
    short, long = pd.DataFrame({"n": [1, 2]}, [0, 3]), pd.DataFrame({"n": [1, 5, 6]}, [0, 5, 10])
    assert aligned({"on": {1: short}, "off": {1: long}}, "n")["on"][1][[5, 10]].tolist() == [2, 2]


def test_time_per_step_allows_for_uneven_rows():
    timing = pd.DataFrame({"step": [0, 10, 20, 25], "step_seconds": [0, 1.0, 3.0, 2.0]})
    assert milliseconds_per_step(timing, 1).to_dict() == {10: 100, 20: 300, 25: 400}
    assert milliseconds_per_step(timing, 2).to_dict() == {20: 200, 25: 400}


def test_a_long_curve_keeps_its_spikes():
    values = pd.Series(np.zeros(100_000))
    values[[777, 54321]] = 9, -4
    ax = Figure().add_subplot()
    curve(ax, values.index, values)
    points = ax.lines[0].get_xydata().tolist()
    assert len(points) < 5000 and [777, 9] in points and [54321, -4] in points


def test_refusals(holon):
    assert "nowhere: does not exist" in only_message(holon.call("report", "nowhere"), 2)
    assert "holds no results" in only_message(holon.call("report", holon.folder), 2)
    run = holon.run("coagulation", "--steps", 0)
    assert "series.csv: exists" in only_message(
        holon.call("report", run.folder, "--out", run.folder / "series.csv"), 2
    )
    run.snapshots[0].write_text("a letter")
    assert str(run.snapshots[0]) in only_message(holon.call("report", run.folder), 2)
    assert not list(run.folder.glob("report*"))
