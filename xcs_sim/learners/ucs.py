"""UCS, which is told the right action and learns the best action map.

There is one vote and one update with and without `fitness_sharing`, so that an experiment with it
measures the sharing alone. Shared fitness already falls with accuracy^nu and moves toward 0 at each
wrong answer, so the vote needs no further factor of accuracy.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from xcs_sim.learners.learner import Learner, SharedParameters
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem


class UcsParameters(SharedParameters):
    acc_0: Annotated[float, Field(gt=0, lt=1)] = 0.99
    "The accuracy above which a rule may subsume and, with sharing, counts as accurate."
    fitness_sharing: bool = False
    "Share fitness in the correct set, as XCS does. Otherwise fitness is accuracy^nu."


class Ucs(Learner):
    name = "UCS"
    parameters = UcsParameters
    defaults: ClassVar[Mapping[str, Any]] = {"nu": 10}
    estimates: ClassVar[Mapping[str, str]] = {"accuracy": "prediction"}
    rule_set = "best"
    supervised, sequential = True, False

    def tolerance(self, parameters: UcsParameters, problem: Problem) -> float:
        return 1 - parameters.acc_0

    def kernel_fields(self, rule: Mapping[str, Any]) -> Mapping[str, Any]:
        accuracy = rule.get("accuracy", 1.0)
        if not (isinstance(accuracy, int | float) and 0 <= accuracy <= 1):
            raise InputError(f"an accuracy must be from 0 to 1, not {accuracy!r}")
        return {**rule, "prediction": accuracy, "error": 1 - accuracy}
