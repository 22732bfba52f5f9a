"""What a run says of its observers' work and error, in the summary, the terminal, Python and the report."""

import json

import numpy as np
import pytest
from moments import step_when

import holon as package
from holon._report.run import run_page

# A pinned sheet, in which some cells are set free late in the run.
SHEET = """
    space: {size: [12, 12], periodic: true}
    time: {step: 0.01, steps: 600}
    types:
      cell:
        radius: 0.55
        mass: 0
        rules: [{at: 550, when: id % 20 == 0, do: [mass = 1, radius = 0.6]}]
    start: [{lattice: 1}]
    observers: {adhesion: {tolerance: 0.03}}
"""


def test_the_summary_and_the_terminal_agree(holon):
    run = holon.run(SHEET, ranks=2)
    assert list(run.summary["evidence"]) == ["adhesion"]
    found = run.summary["evidence"]["adhesion"]
    assert set(found) == {"tolerance", "work_spared", "tests", "largest_drift", "causes"}
    assert found["tolerance"] == 0.03 and found["work_spared"] < 1
    assert run.output.count("Evidence of the adhesion observer, at a tolerance of 0.03") == 1
    assert (
        f"{abs(found['work_spared']):.1%} {'added' if found['work_spared'] < 0 else 'spared'}" in run.output
    )
    assert (f"drift was {found['largest_drift']:.3g} radii" in run.output) == (found["tests"] > 0)
    for cause in found["causes"].values():
        assert (f": {cause['meaning']}\n" in run.output) == (cause["agents"] > 0)
    assert package.open(run.folder).evidence == run.summary["evidence"]


def test_ranks_and_a_restart_change_nothing(holon):
    model = holon.model(SHEET)
    whole = holon.run(model)
    subsumed = whole.series["subsumed"]
    stop = step_when(whole, subsumed < np.maximum.accumulate(subsumed), "members have been woken")
    first = holon.run(model, "--steps", stop, ranks=3)
    resumed = holon.run(model, "--resume", *whole.as_far, out=first.folder, ranks=2)
    assert resumed.summary["evidence"] == whole.summary["evidence"]


def test_a_plain_run_has_none(holon):
    run = holon.run(SHEET, "--abstraction", "off")
    assert run.summary["evidence"] == {} and "Evidence" not in run.output
    assert package.open(run.folder).evidence == {}


@pytest.mark.slow
def test_the_report_shows_it_as_text(holon):
    run = holon.run(SHEET, "--steps", 1)
    causes = {"load": {"agents": 3, "meaning": "a load <b>rose"}, "cut": {"agents": 1200, "meaning": "a cut"}}
    found = {"tolerance": 0.03, "work_spared": 0.875, "tests": 4, "largest_drift": 0.0125, "causes": causes}
    summary = run.summary
    (run.folder / "summary.json").write_text(json.dumps(summary | {"evidence": {"adhesion": found}}))
    page = run_page(package.open(run.folder))
    totals, woken = next(section for section in page.sections if section.title == "Evidence").listings
    assert [value for _, value in totals.rows] == ["0.03", "87.5%", "4", "0.0125 radii"]
    assert woken.rows == [["a cut", "1,200"], ["a load <b>rose", "3"]]
    assert "a load &lt;b&gt;rose" in page.html()

    del summary["evidence"]
    (run.folder / "summary.json").write_text(json.dumps(summary))
    assert "Evidence" not in [section.title for section in run_page(package.open(run.folder)).sections]
