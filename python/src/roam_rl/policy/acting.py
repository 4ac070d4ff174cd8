"""How a network's outputs become actions, as a policy file's metadata gives it."""

from dataclasses import dataclass

from roam_rl.policy import fields

KEYS = ("hold", "action_centre", "action_reach", "branches", "squashed")
_MAX_HOLD = 10_000


@dataclass(frozen=True)
class Acting:
    hold: int = 1  # It decides on every so many steps, and repeats the action in between.
    # A Gaussian's mean is centre + reach * output. Both are empty for no change.
    centre: tuple[float, ...] = ()
    reach: tuple[float, ...] = ()
    branches: tuple[int, ...] = ()  # If an action is several choices, the outputs of each.
    squashed: bool = False  # Whether a sample passes through tanh, and only then is scaled.

    @classmethod
    def read(cls, given: fields.Section, outputs: int, gaussian: bool) -> "Acting":
        hold = fields.count(given, "hold") if "hold" in given else 1
        if hold > _MAX_HOLD:
            raise fields.bad(given, "hold", f"at most {_MAX_HOLD}")
        for key in ("branches",) if gaussian else ("action_centre", "action_reach", "squashed"):
            if key in given:
                raise fields.bad(given, key, f"none in a {given['distribution']} policy")

        if "branches" in given:
            branches = fields.counts(given, "branches")
            if sum(branches) != outputs:
                raise fields.bad(given, "branches", f"them to add up to the {outputs} outputs")
            return cls(hold, branches=branches)
        squashed = fields.flag(given, "squashed")
        if "action_centre" not in given and "action_reach" not in given:
            return cls(hold, squashed=squashed)
        centre = fields.numbers(given, "action_centre", outputs)
        reach = fields.numbers(given, "action_reach", outputs)
        if min(reach) <= 0:
            raise fields.bad(given, "action_reach", "positive numbers")
        return cls(hold, centre, reach, squashed=squashed)

    @property
    def scales_outputs(self) -> bool:
        return bool(self.reach) and not self.squashed

    @property
    def holds(self) -> bool:
        return self.hold > 1
