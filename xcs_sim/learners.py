"""The learners. Each has its parameters, its rules' fields, the rule set that it aims at, and a
module of the kernel with its trial. Its bounds and advice are listed in `prediction/guides.py`,
and its claims in `validation/check.py`."""

from collections.abc import Mapping
from typing import NamedTuple


class Learner(NamedTuple):
    """`fields` gives each column of its population the kernel's name for it."""

    name: str
    fields: Mapping[str, str]
    rule_set: str
    sequential: bool


RULE_SETS = {"cover": "a cover", "general": "the general rules", "best": "the best action map"}
_COMMON = {name: name for name in ("fitness", "set_size", "experience", "numerosity")}
LEARNERS = {
    "xcs": Learner(
        "XCS",
        {"action": "action", "prediction": "prediction", "error": "error", **_COMMON},
        "optimal",
        sequential=True,
    ),
    "ucs": Learner(
        "UCS", {"action": "action", "accuracy": "prediction", **_COMMON}, "best", sequential=False
    ),
}
