"""The part of a comparison's report on the search that --tolerance made."""

from collections.abc import Mapping, Sequence
from typing import Any

from .page import Listing, Section, number


def search_section(search: Mapping[str, Any]) -> Section:
    last = search["confirmations"][-1]
    tolerance = f"{100 * search['tolerance']:g}%"
    kept = f"Candidate {last['candidate']} kept within {tolerance} on fresh seeds"
    if not search["confirmed"]:
        verdict = f"No settings were confirmed within {tolerance}."
    elif search["faster"]:
        verdict = f"{kept}. Its tolerance is in tuned.yaml."
    else:
        verdict = f"{kept}, but was not clearly faster than the plain run."
    notes = [
        f"{verdict} The rest of this page is of candidate {last['candidate']}.",
        "The error is the largest relative difference of a measure's curve, as a mean over seeds. The noise "
        "is the error that other seeds alone would give: where it is over the bound, a candidate may pass "
        "or fail by chance.",
    ]
    seeds = ", ".join(map(str, search["seeds"]))
    listings = [
        scores(f"The tolerance of {search['observer']} on seeds {seeds}", search["candidates"]),
        scores("On fresh seeds", search["confirmations"]),
    ]
    return Section("Search", notes, listings=listings)


def deviation(found: Mapping[str, Any]) -> str:
    if found["measure"] is None:
        return "–" if found["share"] is None else "0"
    amount = "infinite" if found["share"] is None else f"{found['share']:.2%}"
    return f"{amount} in {found['measure']}"


def scores(caption: str, entries: Sequence[Mapping[str, Any]]) -> Listing:
    rows = [
        [
            str(entry["candidate"]),
            *map(number, entry["settings"].values()),
            number(entry["speed_up"]),
            deviation(entry["error"]),
            deviation(entry["noise"]),
            "yes" if entry["within"] else "no",
        ]
        for entry in entries
    ]
    return Listing(
        caption, ["candidate", *entries[0]["settings"], "speed-up", "error", "noise", "within"], rows
    )
