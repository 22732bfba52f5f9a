"""Random models whose agents take turns."""

from random_models import Patches, Space

LATE = ("push", "send", "emit")  # the actions that come after the turns


class Turns:
    """Mixed into a kind of model in the box. It leaves out what `order` refuses."""

    def add_bonds(self):
        pass

    def add_observers(self):
        pass

    def add_substance(self):
        pass

    def add_rules(self):
        self.model["time"]["steps"] = 12
        self.model["globals"] = self.model.get("globals", {}) | {"tally": 0}
        self.model["measures"]["tallied"] = "tally"
        self.model["order"] = self.pick(
            "random", "fixed", self.names, self.names[::-1][:2], {self.names[0]: "fixed"}
        )
        self.numbers += ["tally"] * self.maybe(0.2)
        self.numbers = [number for number in self.numbers if "fluid" not in number and "shear" not in number]
        self.actions += [lambda: f"tally += 0.1 * {self.bounded()}", lambda: "random_walk(1)"]
        self.actions += [lambda: f"for {self.neighbours()} do other.position += 0.3 * other.direction"]
        super().add_rules()
        for kind in self.types.values():
            kind["actions"] = [one for one in kind.get("actions", []) if not one["do"].startswith(LATE)]

    def rule(self, is_shared=False):
        while True:
            rule = super().rule(is_shared)
            actions = rule["do"] if isinstance(rule["do"], list) else [rule["do"]]
            late = [action.startswith(LATE) for action in actions]
            if all(late) == any(late) and "react" not in str(rule):
                return rule | ({"when": rule["when"].replace("0.004", "0.1")} if "when" in rule else {})


class TurnsInSpace(Turns, Space):
    pass


class TurnsOnPatches(Turns, Patches):
    pass
