"""The part of a run's report on what its observers spared, and what they saw of their own error."""

from collections.abc import Mapping
from typing import Any

from .page import Listing, Section, number

NOTE = (
    "The work spared is the observer's own count, net of its own work. The drift is what its tests found, "
    "and is to be held against its tolerance. Only holon compare measures the time saved and the change in "
    "the measures."
)
DRIFT_UNITS = {"adhesion": " radii"}
CAUSE_CAPTIONS = {"adhesion": "What woke the members of bodies", "sharing": "What split groups"}


def evidence_section(evidence: Mapping[str, Mapping[str, Any]]) -> Section:
    section = Section("Evidence", [NOTE])
    for observer, found in evidence.items():
        section.listings.append(totals(observer, found))
        if found["causes"]:
            section.listings.append(causes(observer, found["causes"]))
    return section


def totals(observer: str, found: Mapping[str, Any]) -> Listing:
    spared = found["work_spared"]
    drift = number(found["largest_drift"]) + DRIFT_UNITS.get(observer, "")
    rows = [
        ["Tolerance", number(found["tolerance"])],
        ["Work spared", "–" if spared is None else f"{spared:.1%}"],
        ["Tests", number(found["tests"])],
        ["Largest drift", drift if found["tests"] else "–"],
    ]
    return Listing(f"The {observer} observer", [], rows)


def causes(observer: str, found: Mapping[str, Mapping[str, Any]]) -> Listing:
    commonest_first = sorted(found.values(), key=lambda cause: -int(cause["agents"]))
    rows = [[cause["meaning"], number(cause["agents"])] for cause in commonest_first]
    return Listing(CAUSE_CAPTIONS.get(observer, "Why agents left"), ["cause", "agents"], rows)
