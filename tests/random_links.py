"""Adds networks to a random model, with rules that read and change them."""


def add_links(draft):
    model, pick = draft.model, draft.pick
    if "sites" in model and (
        "order" in model or model["sites"].get("activation", "synchronous") != "synchronous"
    ):
        return
    # A generator refuses too few agents for its degree.
    agents = sum(sum(entry.get("add", {}).values()) for entry in model["start"] if "draw" not in entry)
    graphs = [
        {"random": {"degree": 3}},
        {"small_world": {"degree": 4, "rewiring": 0.2}},
        {"scale_free": {"degree": 2}},
    ]
    model["links"] = {
        name: {"directed": name == "arc", "state": {"load": "uniform(0, 1)"}}
        | ({"start": pick(*graphs)} if agents >= 10 else {})
        for name in ("tie", "arc")
    }

    def kind():
        return pick("tie", "arc.out", "arc.in")

    def linked():
        where = pick("", " where other.flag", " where link.load > x", " where not linked(tie, other)")
        return f"{pick('agent', draft.some_type())} linked by {kind()}{where}"

    def partner():
        return f"any_one({pick(linked(), draft.neighbours(), 'agent anywhere')})"

    actions = [
        lambda: f"y += 0.1 * tanh(sum(link.load * other.x + other.tie.count over {linked()}))",
        lambda: f"for {linked()} do link.load {pick('=', '+=', '*=')} {draft.bounded()}",
        lambda: f"for {linked()} do other.y += 0.1 * tanh(link.load)",
        lambda: f"link({kind()}, {partner()}{pick('', ', load = x')})",
        lambda: f"link({kind()}, {partner()})",
        lambda: f"unlink({kind()}, {partner()})",
    ]
    for agent_type in draft.types.values():
        agent_type["rules"] += [
            {
                "when": f"chance({0.02 if 'order' in model else pick(0.05, 0.5)}) and {draft.truth()}",
                "do": pick(*actions)(),
            }
            for _ in range(3)
        ]
        agent_type["rules"].append({"when": "chance(0.005)", "do": f"unlink({pick('tie', 'arc')})"})
    model["measures"] |= {"ties": "count(tie where flag != other.flag)", "loads": "max(link.load over arc)"}
