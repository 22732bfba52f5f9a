"""Adds categories, tables, draws, arrivals and households to a random model."""


def add_data(draft):
    model, pick = draft.model, draft.pick
    model["categories"] = {"phase": ["early", "midway", "late"]}
    model["tables"] = {
        "curve": {
            "header": ["phase", "level", "height"],
            "rows": [["early", 0, 1], ["early", 0.5, 3], ["late", 0.2, 2], ["late", 2, 30]],
            "before": "hold",
            "after": pick("hold", 5),
            "missing": 0.5,
        }
        | pick({}, {"interpolate": "level"}),
        "families": {"header": ["few", "many", "share"], "rows": [[1, 0, 2], [1, 3, 1], [0, 0, 1]]},
    }
    height = f"curve.height(phase, {pick('x', 'y', 'time')})"
    draws = [
        f"gamma({height}, 1)",
        f"poisson({height})",
        "binomial(40, 0.3)",
        "one_of(families.many weight share)",
    ]
    for kind in draft.types.values():
        kind["state"] |= {"phase": "one_of(early, midway, late)", "drawn_total": 0}
        kind["rules"] += [
            {
                "when": f"phase {pick('==', '!=')} early and {draft.truth()}",
                "do": f"drawn_total += {pick(*draws)}",
            },
            {"when": "chance(0.1)", "do": f"phase = one_of(early weight 1, late weight {height})"},
        ]
    model["measures"] |= {"drawn": "sum(drawn_total)", "early": "count(phase == early)"}
    model["start"][0] |= {"draw": {"from": "families", "counts": ["few", "many"], "weight": "share"}}
    model["start"][0].setdefault("set", {})["drawn_total"] = "drawn.group + drawn.column"
    for source in model.get("sources", []):
        if "add" in source:
            source["arrivals"] = "poisson"
