"""The estimate of memory that `holon check` prints, against what runs take."""

import re

import pytest


def estimate(holon, *arguments):
    found = re.search(r"Memory: about ([\d,.]+) ([MG])B", holon.call("check", *arguments).stdout)
    return float(found[1].replace(",", "")) * {"M": 1e6, "G": 1e9}[found[2]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "example, size, steps, ranks",
    [
        ("spheres", "cells=80", 60, 1),
        ("spheres", "cells=100", 60, 3),
        ("circles", "agents=500000", 4, 1),
        ("epidemic", "agents=1000000", 10, 2),
        ("vessel", "agents=200000", 20, 1),
        ("aggregation", "agents=60000", 560, 1),
        ("plaque", "agents=60000", 2000, 1),
    ],
)
def test_the_estimate_is_at_most_a_fifth_over_the_peak(holon, example, size, steps, ranks):
    peak = holon.run(example, "--set", size, "--steps", steps, ranks=ranks).summary["per_rank"]["peak_bytes"]
    predicted = estimate(holon, holon.model(example), "--set", size, "--ranks", ranks)
    assert peak["most"] <= predicted <= 1.2 * peak["most"]


def test_the_estimate_counts_a_starting_file_and_drops_the_observer(holon):
    start = holon.folder / "start.csv"
    start.write_text("x,y,z\n" + "1,1,1\n" * 1234)
    assert (
        "1,230 starting agents"
        in holon.call("check", holon.model("circles"), "--set", f"start={start}").stdout
    )
    flags = holon.model("aggregation"), "--set", "agents=1e9", "--ranks", 1000
    assert estimate(holon, *flags, "--abstraction", "off") < 0.7 * estimate(holon, *flags)
