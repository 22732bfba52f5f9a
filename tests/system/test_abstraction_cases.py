"""Models that a careless observer gets wrong. In each, the comment `# right:` is the condition to meet."""

import functools
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from fidelity import compare

CASES = sorted((Path(__file__).parent / "abstraction_cases").glob("*.yaml"))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_defaults_are_right(holon, case):
    seen = []

    @functools.cache
    def run():
        summary = holon.run(case).summary
        seen.append(f"{summary['measures']}, {summary['subsumed']} subsumed")
        return SimpleNamespace(**summary | summary["measures"])

    def faithful(*names):
        verdict = compare(holon, case, range(1, 7), {})
        seen.append(str(verdict))
        assert set(names) <= set(verdict.measures)
        return verdict.misses.keys().isdisjoint(names)

    condition = re.search(r"^# right: (.+)", case.read_text(), re.MULTILINE)[1]
    assert eval(condition, {"run": run, "faithful": faithful}), seen
