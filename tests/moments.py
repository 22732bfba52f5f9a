"""Finds the step at which a run is in the state that a test needs. A fixed step would silently go stale."""

import itertools
import re

import pytest

BODY = 1


def pick_step(steps, what, share=0.5):
    """The step `share` of the way through these. An odd one if possible, as it falls within most periods."""
    steps = [int(step) for step in steps]
    if not steps:
        pytest.fail(f"the run has no step at which {what}, so the test needs another model")
    steps = [step for step in steps if step % 2] or steps
    return steps[round(share * (len(steps) - 1))]


def step_when(run, holds, what, share=0.5):
    """`holds` has a truth for each row of the series. The first and the last row do not count."""
    return pick_step(run.series["step"][1:-1][holds[1:-1]], what, share)


def step_in_validation(run, share=0.5):
    """On the fixed schedule, a body's confidence changes as its validation ends.

    The run needs snapshots more often than `validate_for`.
    """

    def confidences(step):
        metas = run.meta_agents(step)
        return dict(zip(*(metas[name][metas["kind"] == BODY] for name in ("id", "confidence")), strict=True))

    course = {step: confidences(step) for step in (int(path.stem[5:]) for path in run.snapshots)}
    steps = [
        step
        for (step, now), (_, later) in itertools.pairwise(course.items())
        if any(later.get(body, confidence) != confidence for body, confidence in now.items())
    ]
    return pick_step(steps, "a validation is under way", share)


def with_every_row(model):
    """The model's text, with a row of the series in every step."""
    return re.sub(r"series_every: \d+", "series_every: 1", model)
