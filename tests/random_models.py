"""Valid models that mix holon's features at random. A seed gives the same model on any machine."""

import json
import random
from pathlib import Path

from random_data import add_data
from random_groups import add_groups
from random_links import add_links

FLOW = Path(__file__).parents[1] / "examples/flows/stenosis.vti"
STEPS = 60


class Draft:
    """A model in any space: types a, b and c, which have the same state."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = ["a", "b", "c"][: self.random.randint(1, 3)]
        self.types = {
            name: {"state": {"x": "uniform(0, 1)", "y": 0, "flag": "chance(0.3)"}, "rules": []}
            for name in self.names
        }
        self.model = {
            "seed": seed,
            "parameters": {"skin": 0.3, "rebalance": 20, "gain": 1},
            "time": {"steps": STEPS},
            "types": self.types,
            "events": [{"at": self.random.randint(1, STEPS), "when": "step % 4 > 0", "set": {"gain": 2}}],
            "measures": {"xs": "sum(x)", "ys": "max(y)", "flags": "count(flag)"},
            "output": {"series_every": 10, "snapshot_every": 0},
            "engine": {"skin": "skin", "rebalance_every": "rebalance", "imbalance": 0},
        }
        # What the expressions are made of. Each feature adds its own.
        self.numbers = [
            "x",
            "y",
            "gain",
            "sin(time)",
            "uniform(0, 1)",
            "normal(0, 1)",
            "position.x",
            "id % 7",
            "elapsed",
        ]
        self.of_others = ["other.x", "other.y", "other.distance", "x - other.x"]
        self.truths = ["flag", "not flag", "x > 0.5", "chance(0.3)", "chance(0.02)", "at_rate(0.1 / dt)"]
        self.reaches = []
        self.actions = [
            lambda: f"{self.pick('x', 'y')} = {self.bounded()}",
            lambda: f"y {self.pick('+=', '-=')} 0.1 * {self.bounded()}",
            lambda: f"flag = {self.truth()}",
            lambda: f"for {self.neighbours()} do other.y {self.pick('+=', '=', '*=')} {self.bounded()}",
            lambda: f"{self.pick(*self.picks)}({self.neighbours()}).flag = flag",
        ]
        self.rare_actions = ["remove()"]
        self.picks = ["nearest", "any_one"]

    def pick(self, *options):
        return self.random.choice(options)

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def between(self, low, high):
        return round(self.random.uniform(low, high), 2)

    def some_type(self):
        return self.pick(*self.names)

    def neighbours(self):
        where = self.pick("", "", " where other.flag", " where other.x > x")
        return f"{self.pick('agent', self.some_type())} {self.pick(*self.reaches)}{where}"

    def number(self, depth=2):
        form = self.random.randrange(6) if depth else 0
        if form < 2:
            return self.pick(*self.numbers)
        if form == 2:
            return f"({self.number(depth - 1)} {self.pick('+', '-', '*')} {self.number(depth - 1)})"
        if form == 3:
            return f"({self.number(depth - 1)} if {self.pick(*self.truths)} else {self.number(depth - 1)})"
        if form == 4:
            return f"count({self.neighbours()})"
        return f"{self.pick('sum', 'mean')}({self.pick(*self.of_others)} over {self.neighbours()})"

    def bounded(self):
        return f"{self.pick('tanh', 'sin')}({self.number()})"

    def truth(self):
        return self.pick(*self.truths, f"any({self.neighbours()})", f"{self.number(1)} > 0.3")

    def rule(self, is_shared=False):
        if self.maybe(0.2):
            return {"when": f"chance(0.004) and {self.truth()}", "do": self.pick(*self.rare_actions)}
        if not is_shared and self.maybe(0.15):
            return {
                "let": {"it": f"{self.pick(*self.picks)}({self.neighbours()})"},
                "when": f"chance(0.3) and {self.pick('claim', 'claim', 'react')}(it)",
                "do": ["it.y += x", "x = it.x"],
            }
        actions = [self.pick(*self.actions)() for _ in range(self.random.randint(1, 2))]
        # A write that a later `=` always discards is refused, so each `=` comes first and is left to chance.
        settings = {action.split()[0]: action for action in actions if action.split()[1:2] == ["="]}
        actions = [*settings.values(), *(action for action in actions if action.split()[1:2] != ["="])]
        rule = {
            "do": [
                action for action in actions if not (is_shared and (" bond(" in action or "jump(" in action))
            ]
            or "y = x"
        }
        if self.maybe(0.7):
            rule["when"] = self.truth()
        if settings or "y = x" in rule["do"]:
            rule["when"] = f"({rule.get('when', 'true')}) and chance(0.9)"
        if self.maybe(0.3) and "news." not in str(rule):
            key, steps = self.pick("every", "from", "until"), self.random.randint(2, 30)
            rule[key] = self.pick(steps, {"time": f"{steps + 0.4} * dt"})
        return rule

    def add_world(self):
        """It has a generator of its own, so that it leaves the rest of a seed's model alone."""
        draw = random.Random(self.model["seed"])
        if draw.random() < 0.4:
            return
        self.model["globals"] = self.model.get("globals", {}) | {"pot": "uniform(0, 1)", "alarm": False}
        timing = draw.choice([{}, {"once": True}, {"lasts": 7}, {"delay": 5}, {"delay": 3, "lasts": 4}])
        self.model["events"] += [
            {"set": {"pot": "0.5 * tanh(pot) + normal(0, 0.1) + sin(xs)"}},
            {"when": "sin(flags + pot) > 0", "set": {"alarm": "not alarm", "gain": 3}, **timing},
        ]
        self.model["measures"] |= {
            "pot": "pot",
            "central": draw.choice(["median(x)", "quantile(y, 0.8)", "gini(abs(x))"]),
            "split": {"value": "mean(x - median(x))", "by": ["flag", {"band": "floor(3 * sin(x))"}]},
        }
        # On sites, turns may not read a global that they change.
        read = "central" if "sites" in self.model else "central + pot"
        draw.choice(list(self.types.values()))["rules"] += [
            {"when": "chance(0.2)", "do": draw.choice(["pot += 0.01 * sin(x)", "pot = sin(x)"])},
            {"when": "alarm and chance(0.5)", "do": f"y += 0.1 * sin({read})"},
        ]

    def add_rules(self):
        self.add_world()
        for kind in self.types.values():
            kind["rules"] += [self.rule() for _ in range(self.random.randint(1, 4))]
            if self.maybe(0.1):
                kind["actions"] = [
                    {"do": self.pick(*self.actions)(), "weight": "1 + abs(x)"},
                    {"do": "y += 1"},
                ]

    def add_agents(self, most, **where):
        self.model["start"] = [
            {"add": {name: self.pick(0, 1, most // 2, most, most, most)}, **where} for name in self.names
        ]
        if self.maybe(0.3):
            self.model["norms"] = {
                "low": {"parameters": {"x": [0, 0.5]}},
                "high": {"parameters": {"x": {"domain": [0.5, 1], "deviation": 0.1}}},
            }
            self.model["start"][0]["profiles"] = {"low": 0.3, "high": 0.7}
            self.numbers.append("norm.gap")
        if self.maybe(0.4):
            source = {"add": {self.some_type(): self.between(0.1, 1.5)}, "every": self.pick(1, 7), **where}
            self.model["sources"] = [source]
        if self.maybe(0.3):
            self.model["lineage"] = True
            self.numbers.append("lineage.generation")

    def add_messages(self):
        self.model["messages"] = {"news": {"carries": "number"}, "toll": {"carries": "number", "read": "all"}}
        self.numbers += ["news.value", "news.waiting"]
        for kind in self.types.values():
            kind["rules"].append(
                {"when": "toll.received", "do": "y += 0.01 * sin(toll.sum + toll.max_sender)"}
            )
        self.truths.append("news.received")
        addresses = ["id + 1", "news.sender", f"{self.some_type()} within 1.5"]
        self.actions.append(lambda: f"send({self.pick('news', 'toll')} to {self.pick(*addresses)}, x)")

    def add_senses(self, can_smell):
        for kind in self.types.values():
            kind["senses"] = {
                "vision": {"range": 3, "angle": self.pick(120, 360)},
                "hearing": True,
                "memory": 1,
            }
        cry = {"visible": True, "audible": {"loudness": 65, "wall_loss": 5}}
        if can_smell and self.maybe():
            cry["smellable"] = {"for": 2}
            self.types["a"]["senses"]["smell"] = True
        self.model["stimuli"] = {"cry": cry}
        self.reaches.append("in sight")
        self.numbers += ["cry.loudness", "cry.smell", "cry.direction.x"]
        self.truths += ["cry.seen", "cry.heard"]
        self.rare_actions.append("emit(cry)")

    def add_sharing(self, sharers, **more):
        processes = {
            name: {"for": sharers, "threshold": threshold, "rules": [self.rule(True), self.rule(True)]}
            for name, threshold in (("feel", 1), ("think", self.pick(1, 3, "never")))
        }
        self.model["processes"] = processes | more
        classes = {"xs": {"of": "x", "by": self.pick("mean", "sum", "min", "max", "median")}}
        self.model.setdefault("observers", {})["sharing"] = {
            "every": self.pick(3, 7),
            "distance": 3,
            "largest": self.pick(2, 9),
            "classes": classes,
            "schedule": self.pick("adaptive", "adaptive", "fixed"),
        }
        # Groups form on the adaptive schedule only for something costly and smooth.
        for kind in self.types.values():
            kind["state"] |= {"slow": "uniform(1, 2)", "sum_of_powers": 0}
        powers = " + ".join(f"(slow + {self.pick(0, 1, 'gain')}) ^ 0.{digit}" for digit in "12346789")
        rules = [{"do": ["slow += 0.002", f"sum_of_powers += {powers}"]}]
        self.model["processes"]["muse"] = {"for": sharers, "threshold": 1, "rules": rules}


class Space(Draft):
    def __init__(self, seed):
        super().__init__(seed)
        self.dimensions = self.pick(2, 3)
        self.size = [self.between(8, 24 if self.dimensions == 2 else 12) for _ in range(self.dimensions)]
        self.periodic = [self.maybe() for _ in self.size]
        self.model["space"] = {"size": self.size, "periodic": self.periodic}
        self.model["time"]["step"] = 0.01
        self.model["regions"] = {"rock": {"sphere": {"at": [side / 2 for side in self.size], "radius": 2}}}
        self.reaches += ["touching", "within 1", f"within {self.between(1, 2.5)}"]
        self.numbers += ["radius", "speed", "distance_to(rock)"]
        self.truths.append("touching(rock)")
        self.add_physics()
        self.add_agents(120)
        for chance, add in (0.35, self.add_substance), (0.35, self.add_bonds), (0.1, self.add_messages):
            if self.maybe(chance):
                add()
        if self.maybe(0.12):
            self.add_senses(can_smell=False)
        self.add_rules()
        self.add_observers()

    def vector(self, size):
        return [self.between(-size, size) for _ in self.size]

    def add_physics(self):
        dynamics = self.pick("overdamped", "inertial")
        self.model["motion"] = {"dynamics": dynamics, "temperature": self.pick(0, 0, 0.02)}
        self.model["contacts"] = self.maybe(0.85) and {"stiffness": 15, "friction": self.pick(0, 0.2)}
        for kind in self.types.values():
            kind.update(
                radius=self.pick(0.5, "uniform(0.3, 0.7)"), mass=0.2, drag=1, cohesion=self.pick(0, 2)
            )
            if not self.model["contacts"]:
                kind["cohesion"] = 0
        if self.maybe():
            post = {"sphere": {"at": [0.5] * self.dimensions, "radius": 1.5}}  # across every seam
            self.model["walls"] = [{"outside": "rock"}, {"outside": post}]
            if self.maybe(0.3):
                ball = {"sphere": {"at": [4] * self.dimensions, "radius": 2}}
                pore = {"sphere": {"at": [6] + [4] * (self.dimensions - 1), "radius": 0.2}}
                self.model["walls"].append({"outside": ball, "except": pore})
        if self.maybe(0.4):
            self.model["flows"] = [
                {"velocity": f"{self.vector(4)} * cos(position.y)", "pressure": "position.x"}
            ]
            self.numbers += ["fluid.shear_rate", "fluid.velocity.x", "fluid.pressure"]
        elif self.dimensions == 3 and self.maybe():
            self.model["flows"] = [{"file": str(FLOW), "speed_scale": 5}]
            self.numbers.append("shear_rate")
        self.actions += [
            lambda: f"push({self.bounded()} * {self.vector(3)})",
            lambda: f"push(mean(other.direction over {self.neighbours()}))",
            lambda: self.pick("random_walk(0.02)", "random_walk(0.3)", "diffuse(0.1)"),
        ]
        self.rare_actions += ["divide()", f"spawn({self.some_type()}, x = y)", "mass = 0", "grow(20)"]
        self.rare_actions += ["position = random_point()", "cohesion = 1", "remove(nearest(agent within 1))"]
        self.model["measures"] |= {"largest": "max(cluster_size())", "on_rock": "count(attached_to(rock))"}

    def add_substance(self):
        substance = {
            "diffusion": self.pick(0, 3, 500),
            "spacing": self.between(0.5, 2),
            "start": self.pick(0, 1),
        }
        substance |= {"decay": self.pick(0, 2), "every": self.pick(1, 4), "through_walls": self.maybe()}
        if not all(self.periodic) and self.maybe() and substance["diffusion"]:
            substance["boundary"] = "gain"
        if "flows" in self.model and self.maybe(0.2):
            substance["carried"] = False
        self.model["substances"] = {"food": substance}
        self.numbers += ["food", "gradient(food).y", "amount(food)"]
        self.of_others.append("other.food")
        self.actions.append(lambda: f"{self.pick('secrete', 'absorb')}(food, 9 * abs({self.bounded()}))")
        self.actions.append(lambda: f"absorb(food, 9 * abs({self.bounded()}), into = y)")
        if self.maybe():
            self.model["substances"]["waste"] = substance | {"start": 0}
            self.model["reactions"] = [
                {"equation": "2 food <-> waste", "k": [self.pick(0.1, 1e6), 1]},
                {"equation": "waste -> food", "rate": "gain * waste / (1 + waste)"},
            ]
            self.numbers.append("waste")

    def add_bonds(self):
        bond = {"stiffness": 10, "strength": self.between(1, 6), "most": self.pick(1, 4)}
        self.model["bonds"] = {"glue": bond | ({"length": 1.2} if self.maybe() else {})}
        self.numbers.append("glue.broken")
        self.of_others.append("other.glue.count")
        self.actions += [lambda: f"for {self.neighbours()} do bond(glue, other)"] * 2
        self.actions.append(lambda: "bond(glue, rock)")
        self.rare_actions.append("unbond(glue)")

    def add_observers(self):
        shares, adheres = self.maybe(0.3), self.maybe(0.7)
        if shares:
            self.add_sharing(["a"])
        if not adheres:
            return
        fixed = {"schedule": "fixed", "wait": 5, "threshold": self.pick(3, 10), "validate_for": 3}
        fixed |= {"learn_every": self.pick(4, 9), "validate_every": self.pick(6, 12)}
        self.model.setdefault("observers", {})["adhesion"] = self.pick({}, fixed)
        if not self.model["observers"]["adhesion"]:
            self.pin(self.between(0.2, 0.9))

    def pin(self, share):
        """The adaptive schedule subsumes these at its first look."""
        self.model["time"]["steps"] = 2 * STEPS
        for kind in self.types.values():
            kind["mass"] = f"0 if chance({share}) else 0.2"


class Patches(Space):
    """Anything that the box has, on patches."""

    def add_physics(self):
        size = self.pick(1, 2, 0.8) * (1 if self.dimensions == 2 else 1.5)
        self.size[:] = [size * round(side / size) for side in self.size]
        super().add_physics()
        self.model["patches"] = {"size": size}
        self.reaches += ["here", "adjacent", "within 2 patches in a diamond", "within 3 patches in a cross"]
        self.actions += [lambda: "jump()", lambda: f"move_to(best(other.y over {self.neighbours()}))"]
        if self.maybe(0.8):
            self.add_patch_state()

    def add_patch_state(self):
        self.model["patches"]["state"] = {"grass": "uniform(0, 1)"}
        self.model["patches"]["rules"] = [
            {"do": "grass += 0.1 * (mean(other.grass over patch adjacent) - grass) + 0.01 * count(a here)"},
            {"when": "vacant and chance(0.001)", "do": f"spawn({self.some_type()})"},
        ]
        self.numbers += ["here.grass", "sum(other.grass over patch within 1.7 where other.vacant)"]
        self.actions += [
            lambda: f"here.grass {self.pick('+=', '*=')} {self.bounded()}",
            lambda: "move_to(any_one(patch adjacent))",
            lambda: "move_to(best(other.grass over patch within 2 patches where other.vacant))",
        ]
        self.model["measures"] |= {"grown": "sum(grass)", "empty": "count(patch where vacant)"}

    def add_agents(self, most, **where):
        super().add_agents(most, **self.pick({}, {"on": "patches"}), **where)
        if self.maybe(0.3):
            self.model["sources"] = [{"add": {self.some_type(): 0.7}, "on": "vacant patches"}]


class Fluid(Space):
    """Its flow is computed, and carries whatever substance there is."""

    def add_physics(self):
        super().add_physics()
        self.model.pop("flows", None)
        pulse, viscosity = self.pick(
            ("1", 20), ("gain", 3), ("gain", 1e5), ("sin(40 * time)", 8), ("(1 + time / 50)", 1e5)
        )
        fluid = {"viscosity": viscosity, "spacing": self.between(0.9, 1.4)}
        fluid["density"] = 0.1 / fluid["viscosity"]
        # Periodic sides must hold whole cells.
        for axis, side in enumerate(self.size):
            self.size[axis] = (
                round(side / fluid["spacing"]) * fluid["spacing"] if self.periodic[axis] else side
            )
        self.periodic[1] = False
        if self.periodic[0]:
            fluid["force"] = f"0.02 * {pulse} * {self.vector(1)}"
            fluid["moving"] = {"y_max": f"{pulse} * {[3, 0, 1][: self.dimensions]}"}
        else:
            fluid["openings"] = self.openings(pulse)
        if self.maybe(0.15) and fluid["viscosity"] < 100:
            fluid["steady"] = False
        self.model["fluid"] = fluid
        self.numbers += ["fluid.shear_rate", "fluid.velocity.x", "fluid.pressure", "fluid.force.y"]
        self.truths.append("fluid.blocks")
        self.model["measures"] |= {"peak": "fluid.peak_speed", "on_walls": "fluid.force_on(rock).x"}
        self.rare_actions.append("mass = 0.2")

    def openings(self, pulse):
        far = [99] * (self.dimensions - 1)
        ends = [
            {"box": {"from": [x - 1, *(-y for y in far)], "to": [x + 1, *far]}} for x in (0, self.size[0])
        ]
        drive = self.pick({"pressure": f"0.05 * {pulse}"}, {"flow_rate": f"{self.size[1]} * {pulse}"})
        self.numbers.append("outlet.inflow")
        return {"inlet": {"in": ends[0], **drive}, "outlet": {"in": ends[1], "pressure": 0}}

    def add_agents(self, most):
        super().add_agents(most // 4)
        if "openings" in self.model["fluid"]:
            feed = {"through": "inlet", "concentration": {self.some_type(): "gain"}}
            self.model.setdefault("sources", []).append(feed)


class PinnedSpace(Space):
    """Agents that are free never rest, so only pinned ones are subsumed."""

    def add_agents(self, most):
        super().add_agents(2 * most)
        self.model["start"][0]["add"]["a"] = 2 * most
        self.rare_actions += ["mass = 0.2", "nearest(agent within 1).mass = 0.2"]

    def add_observers(self):
        self.model["observers"] = {"adhesion": {}}
        self.pin(self.between(0.7, 1))
        for kind in self.types.values():
            kind["rules"].append({"do": "random_walk(0.02)"})


class Crowd(Draft):
    def __init__(self, seed):
        super().__init__(seed)
        room = {"box": {"from": [0, 0], "to": [24, 12]}}
        if self.maybe():
            self.model["floor"] = {"difference": [room, {"box": {"from": [9, 4], "to": [12, 8]}}]}
            low = {}
        else:
            self.model["floors"] = {"low": {"height": 0, "plan": room}, "high": {"height": 3, "plan": room}}
            self.model["stairs"] = [{"from": [8, 2], "to": [13, 2], "width": 2}]
            low = {"floor": "low"}
        corner = {"box": {"from": [0, 0], "to": [2, 2]}}
        self.model["time"]["step"] = 0.1
        self.model["regions"] = {"homes": {"repeat": corner, "times": [2, 2], "every": [22, 10], **low}}
        self.model["objects"] = {
            "door": {"shape": {"box": {"from": [17, 0], "to": [17.2, 9]}}, "state": {"knocks": 0}, **low},
            "till": {"shape": {"box": {"from": [0, 5], "to": [1, 7]}}, "capacity": 2, **low},
        }
        self.model["lines"] = {"middle": {"from": [6, 0], "to": [6, 12], **low}}
        self.model["measures"] |= {"crossed": "middle.count", "knocks": "door.knocks"}
        self.reaches += ["within 1", "within 2.5"]
        self.numbers += ["speed", "middle.count", "till.uses"]
        self.truths += ["walk.arrived", "door.open"]
        self.rare_actions += ["door.open = not door.open", "door.knocks += 1"]
        self.add_agents(40)
        if self.maybe(0.6):
            self.add_senses(can_smell=True)
        if self.maybe():
            self.add_messages()
        for kind in self.types.values():
            kind["walks"] = {"speed": "uniform(1, 2)"}
            kind["goals"] = [
                {"when": self.truth(), "plan": self.plan()},
                {"repeat": True, "plan": self.plan()},
            ]
            if self.maybe():
                kind["reactions"] = [{"when": f"x > 0.8 and {self.truth()}", "plan": [{"wait": 0.4}]}]
                # A goal whose only cause is a message could be missed, and is refused.
                kind["goals"][0]["when"] += " or x > 0.99" * ("news" in kind["goals"][0]["when"])
        self.add_rules()
        if self.maybe(0.4):
            faculties = {
                "plan": {"threshold": 2, "includes": "plans"},
                "walk": {"threshold": 3, "includes": "walking"},
            }
            self.add_sharing(self.names, **dict(list(faculties.items())[: self.random.randint(0, 2)]))

    def plan(self):
        tasks = [
            {"go_to": "homes", "choose": "any"},
            {"go_to": "homes", "until": "chance(0.05)"},
            {"wait": "exponential(0.5)"},
            {"use": "till", "for": 0.5},
            {self.pick("open", "close"): "door"},
            {"do": "y += 1"},
        ]
        return self.random.sample(tasks, self.random.randint(1, 3))


class Sites(Draft):
    def __init__(self, seed):
        super().__init__(seed)
        lattice = self.pick("square", "hexagonal", "cubic")
        size = [8, 8, 6] if lattice == "cubic" else [self.pick(16, 24), 18]
        self.model["space"] = {"size": size, "periodic": self.maybe()}
        self.model["sites"] = {"lattice": lattice, "activation": self.pick("synchronous", "fixed", "random")}
        self.model["time"]["steps"] = STEPS // 3
        del self.model["engine"]["skin"]
        self.model["regions"] = {"well": {"sphere": {"at": [4] * len(size), "radius": 1.5}}}
        self.model["fields"] = {
            "water": {"sources": {"in": "well", "intensity": "10 * gain"}},
            "noise": {"range": self.pick(1, 3), "compose": self.pick("sum", "max", "mean")},
        }
        self.reaches.append("adjacent")
        self.numbers += ["here.water", "here.noise", "count(site adjacent where there.vacant)"]
        self.actions += [
            lambda: f"transport({self.pick('', 'there.water', 'x * there.water - there.noise')})",
            lambda: "transport()",
            lambda: f"emit(noise, 3 * abs({self.bounded()}))",
        ]
        self.rare_actions.append(f"spawn({self.some_type()})")
        self.model["measures"]["largest"] = "max(cluster_size())"
        self.add_agents(50)
        self.add_rules()
        if self.maybe():
            del self.model["sites"]["activation"]
            self.model["order"] = {
                name: self.pick("fixed", "random") for name in self.names[: self.pick(1, 3)]
            }


class Spaceless(Draft):
    def __init__(self, seed):
        super().__init__(seed)
        del self.model["engine"]["skin"]
        self.numbers.remove("position.x")
        self.of_others.remove("other.distance")
        self.picks = ["any_one"]
        self.add_agents(200)
        self.model["start"].append({"add": {"a": 20}})
        start = self.pick({"random": {"degree": 3}}, {"scale_free": {"degree": 4}})
        self.model["links"] = {"tie": {"start": start}}
        self.reaches.append("linked by tie")
        self.rare_actions += ["divide()", f"spawn({self.some_type()}, x = x)"]
        self.add_rules()
        if self.maybe(0.3):
            self.add_messages()


class Roads(Draft):
    def __init__(self, seed):
        super().__init__(seed)
        lanes = self.pick(1, 2)
        grid = {"grid": {"junctions": [3, 3], "every": [150, 120]}, "lanes": lanes}
        self.model["roads"] = self.pick(
            {"loop": {"ring": {"length": 900}, "lanes": lanes + 1}},
            {"town": grid},
            {"town": grid | {"light": {"cycle": 16}}},
        )
        self.model["time"] = {"step": 0.5, "steps": 2 * STEPS}
        for kind in self.types.values():
            kind["vehicle"] = {"safety_time": "uniform(0.8, 2)", "obeys_lights": self.pick(1, 0.5)}
        self.reaches += ["within 10", "within 30"]
        self.numbers += ["speed", "vehicle.gap", "vehicle.lane"]
        self.truths.append("vehicle.waiting")
        self.actions.append(lambda: f"vehicle.top_speed = 15 + 10 * {self.bounded()}")
        self.add_agents(20)
        if self.maybe(0.3):
            self.add_messages()
        self.add_rules()


def random_model(seed, kind=None):
    """Its text, and its steps."""
    kinds = [Space] * 5 + [Fluid] * 2 + [Crowd, Crowd, Sites, Roads]
    draft = (kind or kinds[seed % len(kinds)])(seed)
    if not kind and draft.maybe(0.3):
        add_data(draft)
    if seed % 4 == 1:
        add_links(draft)
    if seed % 3 == 0:
        add_groups(draft)
    model = draft.model
    return json.dumps(model, indent=1), model["time"]["steps"]
