"""The part of a comparison's report that says which differences matter."""

from collections.abc import Mapping
from typing import Any

from .page import Section

# The worst comes first.
MEASURE_VERDICTS = {
    "beyond": "Changed by more than {margin}: {names}.",
    "undecided": "Undecided at {margin}: {names}. More seeds would tell.",
    "within": "Kept within {margin}: {names}.",
}
METHOD = (
    "A measure is within the margin, or beyond it, if the whole 95% interval of its difference is. "
    "A difference may be detectable and still within the margin."
)


def verdict_section(summary: Mapping[str, Any]) -> Section:
    margin = f"{100 * summary['margin']:g}%"
    notes = [speed_verdict(summary["speed_up"])]
    for verdict, sentence in MEASURE_VERDICTS.items():
        if names := [name for name, found in summary["measures"].items() if worst(found) == verdict]:
            notes.append(sentence.format(margin=margin, names=", ".join(names)))
    return Section("Verdict", notes + ([METHOD] if summary["measures"] else []))


def worst(estimates: Mapping[str, Mapping[str, Any]]) -> str:
    verdicts: list[str] = [estimate["verdict"] for estimate in estimates.values()]
    return min(verdicts, key=list(MEASURE_VERDICTS).index)


def speed_verdict(speed_up: Mapping[str, Any]) -> str:
    if speed_up["verdict"] == "beyond":
        return f"Abstraction was {'faster' if speed_up['ratio'] > 1 else 'slower'}."
    if speed_up["verdict"] == "within":
        return "Abstraction made no difference in speed that matters."
    return "These seeds show no clear gain or loss in speed."
