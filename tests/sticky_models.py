"""Ordinary models in which things stick, on abstraction's defaults. `sticky_models.py SEED` prints one.

A model is a material that comes to rest, some disturbances, and up to two kinds of rule. Cells are about 1
across, and y is up. Every model has some disorder, so that no result rests on a symmetry.
"""

import json
import math
import random
import sys

# Agents times steps, which keeps a run well under a second.
WORK = {2: 3_600_000, 3: 2_000_000}


def dump(value, indent=""):
    """YAML, with whatever is short on one line."""
    line = json.dumps(value)
    if len(line) <= 100 or not isinstance(value, dict | list):
        return " " + line
    if isinstance(value, list):
        return "".join(f"\n{indent}- {json.dumps(item)}" for item in value)
    return "".join(f"\n{indent}{key}:{dump(item, indent + '  ')}" for key, item in value.items())


class Sticky:
    def __init__(self, seed):
        self.random = random.Random(f"sticky {seed}")
        self.features = []
        self.dimensions = self.pick(2, 2, 3)
        self.steps = 100 * self.random.randint(15, 40 if self.dimensions == 2 else 30)
        self.agents = self.random.randint(240, min(1400, WORK[self.dimensions] // self.steps))
        # The step of the first disturbance.
        self.onset = round(self.steps * (self.between(0.35, 0.65) if self.maybe(0.9) else 0.02))
        self.stiffness = self.pick(10, 15, 20) if self.dimensions == 2 else self.pick(10, 15)
        self.rules, self.state, self.events, self.regions, self.measures = [], {}, [], {}, {}
        self.cell = {"state": self.state, "rules": self.rules}
        self.model = {"types": {"cell": self.cell}, "observers": {"adhesion": {}}}
        self.periodic = self.has_bed = self.bonded = False
        self.features.append(f"{self.dimensions}d")
        self.choose_dynamics()
        self.apply(self.pick(*MATERIALS))
        self.choose_heat()
        self.disturb()
        self.choose_rules()
        self.finish()

    def pick(self, *options):
        return self.random.choice(options)

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def between(self, low, high):
        return float(f"{self.random.uniform(low, high):.3g}")

    def apply(self, feature):
        self.features.append(feature.__name__)
        feature(self)

    def point(self, x, y, z=0):
        return [round(value, 4) for value in (x, y, z)[: self.dimensions]]

    def vector(self, x, y, z=0):
        return f"[{', '.join(map(str, (x, y, z)[: self.dimensions]))}]"

    def layer(self, low, high):
        return {"box": {"from": self.point(-1, low, -1), "to": self.point(1000, high, 1000)}}

    def patch(self, name, share):
        """Names a ball within the material that holds about this share of the cells."""
        volume = share * math.prod(self.extent)
        radius = math.sqrt(volume / math.pi) if self.dimensions == 2 else (volume / 4.19) ** (1 / 3)
        at = [low + self.between(0.3, 0.7) * side for low, side in zip(self.corner, self.extent, strict=True)]
        self.regions[name] = {"sphere": {"at": self.point(*at), "radius": round(max(radius, 1.2), 2)}}

    def later(self):
        """A step at or soon after the onset."""
        return self.onset + self.pick(0, self.random.randint(1, (self.steps - self.onset) // 3))

    def time_after(self, step):
        return (self.steps - step) * self.dt

    def rate(self, times):
        """A condition that holds about so many times between the onset and the end."""
        return f"chance({times / self.time_after(self.onset):.3g} * dt)"

    def ramp(self, size, start):
        """A size that is switched on at a step, or rises to twice that by the end."""
        if self.maybe():
            return f"{size:.3g}"
        self.features.append("rising")
        return f"{2 * size / self.time_after(start):.3g} * (time - {start * self.dt:g})"

    def choose_dynamics(self):
        self.inertial = self.maybe(0.15)
        self.dt, self.drag = (0.02, 2) if self.inertial else (0.01, 1)
        if self.inertial:
            self.features.append("inertial")
            self.model["motion"] = {"dynamics": "inertial"}
            self.cell["drag"] = self.drag

    def choose_heat(self):
        """Heat is weak or strong beside the energy of a contact."""
        heat = self.pick("cold", "cold", "cold", "cold", "warm", "hot")
        self.features.append(heat)
        if heat != "cold":
            share = self.between(0.001, 0.02) if heat == "warm" else self.between(0.2, 0.8)
            energy = self.stiffness * self.overlap**2 / 2
            self.model.setdefault("motion", {})["temperature"] = float(f"{share * energy:.3g}")

    def measure_packing(self):
        self.measures["neighbours"] = "mean(count(cell within 1.25) over cell)"
        # Without cohesion, cells that are given room end up just touching or just not, as rounding has it.
        if "cohesion" not in self.features and {"cut", "deaths", "timer"} & set(self.features):
            self.measures.pop("cluster", None)
            return
        overlap = "radius + other.radius - other.distance"
        self.measures["contacts"] = "mean(count(cell touching) over cell)"
        self.measures["overlap"] = f"mean(sum({overlap} over cell touching) over cell)"

    def finish(self):
        self.measure_packing()
        head = {
            "description": " ".join(self.features),
            "space": {"size": self.point(*self.size), "periodic": self.wraps},
            "time": {"step": self.dt, "steps": self.steps},
            "contacts": {"stiffness": self.stiffness},
        }
        for key in [key for key, value in self.cell.items() if value in ({}, [])]:
            del self.cell[key]
        tail = {"events": self.events, "measures": self.measures}
        output = {"series_every": 100, "snapshot_every": 0, "checkpoint_every": 0}
        parts = head | {"regions": self.regions} | self.model | tail | {"output": output}
        self.model = {key: value for key, value in parts.items() if value}

    # Parts of materials

    def place(self, extent, setting):
        """Makes the space for a material that fills a `periodic` one, or lies on a `bed`, or is `free`."""
        self.extent, self.periodic, self.has_bed = extent, setting == "periodic", setting == "bed"
        margin = 0 if self.periodic else 8
        self.corner = [margin] * self.dimensions
        self.size = [side + 2 * margin for side in extent]
        self.wraps = self.periodic
        if self.has_bed:
            self.corner[1] = 1
            self.size[0] += 40
            self.regions["bed"] = self.layer(-1, 1)
            self.model["walls"] = [{"outside": "bed"}]
            # Cells rest a little clear of the wall, or on it.
            self.regions["base"] = self.layer(-1, 1.2)
            self.measures["held"] = "count(cell where attached_to(base))"

    def pack(self, setting):
        """Close-packed layers, a unit apart: hexagonal, or face-centred cubic."""
        rise = math.sqrt(0.75 if self.dimensions == 2 else 0.5)
        across = round((self.agents * rise * self.between(0.7, 1.5)) ** (1 / self.dimensions))
        in_layer = across ** (self.dimensions - 1)
        layers = 2 * round(self.agents / in_layer / 2)
        layers += 2 * (layers * in_layer < 200)
        self.place(self.point(across, layers * rise, across), setting)
        x, y, z = [*self.corner, 0][:3]
        layer = f"floor((id - 1) / {in_layer})"
        position = self.vector(
            f"{x + 0.25} + (id - 1) % {across} + {layer} % 2 / 2",
            f"{y + (0.25 if self.periodic else 0.56)} + {rise:.6f} * {layer}",
            f"{z + 0.25} + floor((id - 1) / {across}) % {across} + {layer} % 2 / 2",
        )
        self.model["start"] = [{"add": {"cell": layers * in_layer}, "set": {"position": position}}]
        self.overlap = self.pick(0.06, 0.1, 0.1, 0.14)
        radius, spread = (1 + self.overlap) / 2, self.pick(0.002, 0.005, 0.015)
        self.cell["radius"] = f"uniform({radius - spread:.3f}, {radius + spread:.3f})"

    def scatter(self, fraction):
        """Unequal cells at random points of a periodic space, of which they fill this fraction."""
        self.cell["radius"] = self.pick("one_of(0.42, 0.58)", "uniform(0.4, 0.6)")
        volume = self.agents * (0.8 if self.dimensions == 2 else 0.55) / fraction
        self.place([round(volume ** (1 / self.dimensions), 2)] * self.dimensions, "periodic")
        self.model["start"] = [{"add": {"cell": self.agents}}]
        self.overlap = self.pick(0.08, 0.12)

    def cohere(self):
        self.features.append("cohesion")
        self.cell["cohesion"] = round(self.stiffness * self.overlap, 3)

    def bond(self, schedule):
        self.features.append("bonds")
        # Bonds and contacts together must stay stable at this time step.
        self.bonded, self.stiffness = True, 10 if self.dimensions == 2 else 8
        link = {"stiffness": self.stiffness, "strength": self.between(1.5, 5), "length": 1}
        self.model["bonds"] = {"link": link}
        self.rules.append(schedule | {"do": "for cell touching do bond(link, other)"})
        self.measures["bonds"] = "sum(link.count) / 2"
        self.measures["broken"] = "sum(link.broken)"

    def pin(self, condition):
        self.features.append("pinned")
        self.model["start"][0].setdefault("set", {})["mass"] = f"0 if {condition} else 1"

    def measure_clusters(self):
        self.measures["cluster"] = "mean(cluster_size() over cell)"

    # Materials

    def sheet(self):
        """A confluent, ordered tissue."""
        self.pack("periodic")
        if self.maybe(0.6):
            self.cohere()

    def jammed(self):
        self.scatter(self.between(0.95, 1.2) if self.dimensions == 2 else self.between(0.75, 0.9))
        if self.maybe(0.4):
            self.cohere()

    def clump(self):
        self.pack("free")
        if self.maybe(0.4):
            self.bond({"at": 1})
        self.cohere()
        self.measure_clusters()

    def deposit(self):
        """A block on a bed, to which it is pinned or anchored."""
        self.pack("bed")
        if self.maybe(0.6):
            self.bond({"at": 1})
        self.cohere()
        if self.bonded and self.maybe():
            self.features.append("anchors")
            self.rules.append({"at": 1, "when": "near(bed, 0.7)", "do": "bond(link, bed)"})
            self.measures["anchored"] = "count(link.anchored)"
        else:
            self.pin("position.y < 1.8")

    def scaffold(self):
        """A packing that is mostly pinned."""
        self.pack("periodic")
        self.cohere()
        self.pin(self.pick(f"position.y < {self.between(0.55, 0.8) * self.size[1]:.1f}", "chance(0.75)"))

    def sediment(self):
        """A packing that gravity holds on the floor of a box."""
        self.pack("periodic")
        self.periodic, self.wraps = False, [True, False, True][: self.dimensions]
        self.size = self.point(self.size[0], self.size[1] * 1.3 + 4, self.size[-1])
        self.cohere()
        self.rules.append({"do": f"push({self.vector(0, -self.between(0.005, 0.03))})"})
        self.measures["height"] = "2 * mean(position.y over cell)"

    def gel(self):
        self.scatter(self.between(0.6, 0.8) if self.dimensions == 2 else self.between(0.35, 0.5))
        if self.maybe():
            self.bond(self.pick({"at": 100}, {"every": 20}))
        self.cohere()
        self.measure_clusters()

    def flocs(self):
        self.scatter(self.between(0.25, 0.45) if self.dimensions == 2 else self.between(0.1, 0.2))
        self.cohere()
        self.measure_clusters()

    # Disturbances

    def disturb(self):
        options = [Sticky.pull, Sticky.flow, Sticky.cut, Sticky.deaths, Sticky.growth, Sticky.intruder]
        options += [Sticky.crawling, Sticky.loosening]
        if self.has_bed or "sediment" in self.features:
            options += [Sticky.weight, Sticky.rain]
        chosen = self.random.sample(options, self.pick(1, 1, 2))
        if self.has_bed and Sticky.flow not in chosen and self.maybe():
            chosen.append(Sticky.flow)
        for disturbance in chosen:
            self.apply(disturbance)

    def measure_travel(self, name, start, who):
        """The mean distance that these cells have come since a step."""
        self.state[f"{name}_from"] = "position"
        self.rules.append({"at": start, "do": f"{name}_from = position"})
        parts = []
        for axis, side in zip("xyz", self.size, strict=False):
            change = f"position.{axis} - {name}_from.{axis}"
            wraps = self.periodic or (self.wraps and axis != "y")
            parts.append(f"({change} + {side / 2:g}) % {side:g} - {side / 2:g}" if wraps else change)
        self.measures[name] = f"mean(length({self.vector(*parts)}) over cell where {who})"

    def pull(self):
        start = self.later()
        self.patch("handle", self.between(0.02, 0.08))
        self.state["gripped"] = False
        force = self.ramp(self.between(0.8, 2.5), start)
        direction = self.pick(self.vector(1, 0), self.vector(0.6, 0.8))
        self.rules.append({"at": start, "when": "inside(handle)", "do": ["gripped = true", "mass = 1"]})
        self.rules.append({"from": start, "when": "gripped", "do": f"push({force} * {direction})"})
        self.measure_travel("pulled", start, "gripped")

    def flow(self):
        start, height = self.later(), self.size[1]
        speed = self.ramp(self.between(0.15, 0.9) / self.drag, start)
        profile = (
            f"sin(2 * pi * position.y / {height:g})" if self.periodic else f"2 * position.y / {height:g}"
        )
        self.model["flows"] = [{"from": start, "velocity": self.vector(f"{speed} * {profile}", 0)}]
        if "scaffold" not in self.features:
            self.measure_travel("carried", start, "mass > 0")

    def weight(self):
        start = self.later()
        load = self.ramp(self.between(1.5, 4) / self.extent[1], start)
        self.rules.append({"from": start, "do": f"push({load} * {self.vector(0, -1)})"})
        self.measures["height"] = "2 * mean(position.y over cell)"

    def cut(self):
        low = self.corner[1] + self.between(0.25, 0.5) * self.extent[1]
        if self.maybe(0.7):
            self.regions["gap"] = self.layer(low, low + self.between(1.5, 2.5))
        else:
            self.patch("gap", self.between(0.08, 0.2))
        self.events.append({"at": self.later(), "for": "cell", "when": "inside(gap)", "do": "remove()"})
        self.measure_clusters()

    def deaths(self):
        self.rules.append({"from": self.onset, "when": self.rate(self.between(0.03, 0.4)), "do": "remove()"})
        self.measures["cells"] = "count(cell)"
        self.measure_clusters()

    def growth(self):
        self.patch("niche", self.between(0.01, 0.04))
        self.state["cycling"] = False
        rate = self.between(1, 2) / self.time_after(self.onset)
        room = self.pick("", f" and count(cell touching) < {4 * self.dimensions + 1}")
        self.rules += [
            {"at": self.onset, "when": "inside(niche)", "do": ["cycling = true", "mass = 1"]},
            {"when": f"cycling{room}", "do": f"grow({rate:.3g})"},
            {"when": "cycling and radius > 0.66", "do": "divide()"},
        ]
        self.measures["clone"] = "count(cycling)"

    def intruder(self):
        start, radius = self.later(), self.pick(0.5, 0.8, 1.2)
        force = self.vector(0, f"-{self.ramp(self.between(2, 6) * radius, start)}")
        top = min(self.corner[1] + self.extent[1] + 2, self.size[1] - 1.5)
        entry = self.point(self.corner[0] + self.extent[0] / 2, top, self.corner[-1] + self.extent[-1] / 2)
        self.model["types"]["probe"] = {
            "radius": radius,
            "drag": self.drag,
            "state": {"depth": 0},
            "rules": [{"do": [f"push({force})", "depth -= velocity.y * dt"]}],
        }
        self.events.append({"at": start, "add": {"probe": 1}, "in": {"sphere": {"at": entry, "radius": 0.5}}})
        self.measures["penetration"] = "sum(depth over probe)"
        self.state["hit"] = False
        self.rules.append({"when": "touching(probe)", "do": "hit = true"})
        self.measures["cells_hit"] = "count(hit)"

    def rain(self):
        top = self.corner[1] + self.extent[1]
        low = self.point(self.corner[0], top + 2, self.corner[-1])
        high = self.point(self.corner[0] + self.extent[0], top + 4, self.corner[-1] + self.extent[-1])
        self.model["types"]["grain"] = {
            "radius": 0.5,
            "drag": self.drag,
            "cohesion": self.cell["cohesion"],
            "rules": [{"do": f"push({self.vector(0, -self.between(0.5, 1.5))})"}],
        }
        rate = round(self.between(20, 60) / (self.steps - self.onset), 4)
        self.model["sources"] = [
            {"from": self.onset, "add": {"grain": rate}, "in": {"box": {"from": low, "to": high}}}
        ]
        self.measures["landed"] = "count(grain where touching(cell))"
        self.measures["grain_height"] = "mean(position.y over grain)"

    def crawling(self):
        start = self.later()
        self.state |= {"motile": f"chance({self.between(0.02, 0.15)})", "course": "random_direction()"}
        force = self.between(1, 4)
        self.rules.append({"at": start, "when": "motile", "do": "mass = 1"})
        self.rules.append({"from": start, "when": "motile", "do": f"push({force} * course)"})
        self.rules.append({"when": f"motile and {self.rate(3)}", "do": "course = random_direction()"})
        self.measure_travel("crawled", start, "motile")

    def loosening(self):
        """Part of the material loses its hold, or swells."""
        self.patch("lesion", self.between(0.1, 0.3))
        effects = (
            ["radius *= 1.15"] + ["cohesion = 0"] * ("cohesion" in self.cell) + ["unbond(link)"] * self.bonded
        )
        self.events.append(
            {"at": self.later(), "for": "cell", "when": "inside(lesion)", "do": self.pick(*effects)}
        )

    # Rules

    def choose_rules(self):
        contagion = self.pick(Sticky.touching, Sticky.within, Sticky.for_each, Sticky.dose)
        if self.maybe(0.6):
            self.apply(contagion)
        if self.maybe(0.45):
            self.apply(self.pick(Sticky.relay, Sticky.actions, Sticky.messages, Sticky.shared))

    def infect(self):
        """Starts an infection, and gives a chance of passing it on at which it spreads for long."""
        self.patch("focus", 0.01)
        self.state["ill"] = False
        self.rules.append({"at": self.onset, "when": "inside(focus)", "do": "ill = true"})
        self.measures["infected"] = "count(ill)"
        if self.maybe(0.4):
            self.features.append("timer")
            self.state["ill_for"] = 0
            ending = self.pick("remove()", "cohesion = 0", "radius = 0.45")
            span = self.between(0.3, 0.6) * self.time_after(self.onset)
            self.rules.append({"when": "ill", "do": "ill_for += dt"})
            self.rules.append({"when": f"ill_for > {span:.3g}", "do": ending})
            self.measures["late_stage"] = f"count(ill_for > {span / 2:.3g})"
        return self.rate(self.between(0.15, 0.35) * self.extent[0])

    def touching(self):
        chance = self.infect()
        near = self.pick("touching(cell where other.ill)", "count(cell touching where other.ill) >= 1")
        self.rules.append({"when": f"not ill and {near} and {chance}", "do": "ill = true"})

    def within(self):
        chance, reach = self.infect(), self.pick(1.25, 1.55)
        self.rules.append(
            {"when": f"{chance} and any(cell within {reach} where other.ill)", "do": "ill = true"}
        )

    def for_each(self):
        chance = self.infect()
        spelling = self.pick(
            {"when": f"ill and {chance}", "do": "for cell touching do other.ill = true"},
            {"when": "ill", "do": f"for cell touching where {chance} do other.ill = true"},
            {"when": f"ill and {chance}", "do": "any_one(cell touching).ill = true"},
        )
        self.rules.append(spelling)

    def dose(self):
        self.infect()
        limit = self.between(3, 6) * self.time_after(self.onset) / self.extent[0]
        self.state |= {"exposure": 0, "resistance": f"uniform({limit / 2:.3g}, {2 * limit:.3g})"}
        self.rules.append({"when": "not ill", "do": "exposure += dt * count(cell touching where other.ill)"})
        self.rules.append({"when": "exposure > resistance", "do": "ill = true"})

    def relay(self):
        """A signal that passes through the junctions between cells."""
        self.patch("pacemaker", 0.03)
        self.state["signal"] = 0
        self.rules.append(
            {"from": self.onset, "do": "signal += dt * sum(other.signal - signal over cell touching)"}
        )
        self.rules.append({"from": self.onset, "when": "inside(pacemaker)", "do": "signal = 1"})
        self.measures["signalled"] = "sum(signal)"

    def actions(self):
        self.state |= {"reserve": 0, "spent": 0}
        crowded = f"count(cell touching) >= {2 * self.dimensions}"
        self.cell["actions"] = [
            {"do": "reserve += dt", "weight": 2},
            {"when": f"reserve > 1 and {crowded}", "do": ["reserve -= 1", "spent += 1"]},
        ]
        self.measures["spending"] = "mean(spent)"

    def messages(self):
        self.patch("origin", 0.01)
        self.model["messages"] = {"alarm": {}}
        self.state["warned"] = False
        chance = self.rate(self.between(0.15, 0.35) * self.extent[0])
        self.rules += [
            {"at": self.onset, "when": "inside(origin)", "do": "warned = true"},
            {"when": f"warned and {chance}", "do": "send(alarm to cell within 1.3)"},
            {"when": "alarm.received", "do": "warned = true"},
        ]
        self.measures["cells_warned"] = "count(warned)"

    def shared(self):
        span = self.steps * self.dt
        self.state |= {"store": self.pick("uniform(0, 1)", "exponential(0.5)"), "phase": "one_of(0, 1)"}
        use = self.pick(f"store *= 1 - dt / {span:g}", f"store = max(0, store - dt / {2 * span:g})")
        rules = [{"do": use}, {"when": f"phase == 1 and store < {self.between(0.2, 0.4)}", "do": "phase = 2"}]
        self.model["processes"] = {"metabolism": {"for": "cell", "threshold": 1, "rules": rules}}
        self.model["observers"]["sharing"] = {"distance": self.pick(2, 3)}
        self.measures |= {"stored": "mean(store)", "starved": "count(phase == 2)"}


MATERIALS = [Sticky.sheet, Sticky.jammed, Sticky.clump, Sticky.deposit, Sticky.scaffold] * 2
MATERIALS += [Sticky.deposit, Sticky.sediment, Sticky.gel, Sticky.flocs]


def features(seed):
    return Sticky(seed).features


def model(seed):
    return dump(Sticky(seed).model).lstrip() + "\n"


if __name__ == "__main__":
    print(model(int(sys.argv[1])), end="")
