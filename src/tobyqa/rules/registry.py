"""Rule sets by name, and the check of their options."""

import inspect
from collections.abc import Iterable

from tobyqa.rules.adaptive import Adaptive
from tobyqa.rules.adaptive.track.tracker import Tracker
from tobyqa.rules.base import Rules
from tobyqa.rules.cubic import Cubic
from tobyqa.rules.trust_region import TrustRegion

RULES: dict[str, type[Rules]] = {"adaptive": Adaptive, "trust-region": TrustRegion, "cubic": Cubic}
GOALS = ("final", "track")


def rules_class(rules: str | type[Rules], options: Iterable[str] = ()) -> type[Rules]:
    """The class for `rules=`, once it is known to take these options."""
    found = RULES.get(rules) if isinstance(rules, str) else rules
    if not (isinstance(found, type) and issubclass(found, Rules)):
        raise ValueError(f"rules must be one of {list(RULES)} or a Rules subclass, not {rules!r}")
    options = list(options)
    if "goal" in options and found is Adaptive:
        found = Tracker
    accepted = list(inspect.signature(found).parameters.values())[2:]
    names = [parameter.name for parameter in accepted]
    unknown = [option for option in options if option not in names]
    if unknown and all(parameter.kind != parameter.VAR_KEYWORD for parameter in accepted):
        raise TypeError(
            f"unknown option {', '.join(map(repr, unknown))}: "
            f"the {found.__name__} rules take {', '.join(names) or 'no options'}"
        )
    return found


def goal_option(goal: str, rules: str | type[Rules]) -> dict[str, str]:
    """All rules have the goal "final" unasked."""
    if goal not in GOALS:
        raise ValueError(f"goal must be one of {GOALS}, not {goal!r}")
    if goal == "final":
        return {}
    try:
        rules_class(rules, ["goal"])
    except TypeError:
        raise ValueError(f"the {rules_class(rules).__name__} rules have no goal {goal!r}") from None
    return {"goal": goal}


def rules_name(rules: type[Rules]) -> str:
    """What `rules=` must be, beside the goal, to give this class."""
    rules = Adaptive if rules is Tracker else rules
    return next((name for name in RULES if RULES[name] is rules), rules.__qualname__)
