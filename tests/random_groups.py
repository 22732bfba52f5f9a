"""Groups, random partners and transfers, for the models of random_models.py."""


def add_groups(draft):
    """Gives a finished draft more rules, whose sets are groups."""
    model = draft.model
    if "sites" in model and (
        model["sites"].get("activation", "synchronous") != "synchronous" or "order" in model
    ):
        return
    for kind in draft.types.values():
        kind["state"] |= {"team": f"floor(uniform(-1, {draft.pick(3, 12, 60)}))", "coins": 3}
    draft.reaches = ["with same team", "with same team", "with same team and flag", "anywhere"]
    draft.numbers += [
        "coins",
        "any_one(agent with same team where other.flag != flag).x",
        "tanh(max(other.y - y over agent with same team))",
    ]
    draft.actions = [
        *draft.actions[:5],
        lambda: f"transfer(2 of coins {draft.pick('to', 'from')} any_one({draft.neighbours()}))",
        lambda: f"for {draft.neighbours()} do transfer((x - other.x) / 9 of x to other)",
    ]
    draft.rare_actions = ["remove()", "any_one(agent anywhere).team = team"]
    for kind in draft.types.values():
        kind["rules"] += [draft.rule() for _ in range(draft.pick(1, 3))]
    model["measures"]["mates"] = "sum(count(agent with same team where other.coins > coins) over a)"
