"""XCS and XCSG, which learn the payoff of every action from rewards."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from xcs_sim.learners.learner import Learner, Own, Rate, SharedParameters
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_PAYOFF


class XcsParameters(SharedParameters):
    beta_p: Rate = 0.2
    "The learning rate for the prediction only. It equals `beta` unless it is set."
    prediction_rate: Literal["beta"] | Own = "beta"
    "The rate of a prediction update. `beta` uses `beta_p`, modified by `gradient` and `averaging`."
    gradient: bool = False
    "XCSG: scale a rule's prediction update by its share of the set's fitness."
    averaging: bool = True
    """While a rule's experience is at most 1 / beta, update its error, action-set size and (except
    in XCSG) prediction as plain averages."""
    initial_prediction: Annotated[float, Field(ge=-MAX_PAYOFF, le=MAX_PAYOFF)] = 10.0
    "p_I, the prediction of a rule that covering makes."
    update_order: Literal["error-first", "prediction-first"] = "error-first"
    "Whether the error is taken from the old prediction or from the new."
    epsilon_0: Annotated[float, Field(gt=0)] = 10.0
    "The error below which a rule is accurate."
    error_scale: Literal["absolute", "range"] = "absolute"
    """Whether epsilon_0 is in payoff units, or a share of the reward range. A rule's error is
    always in payoff units."""
    accuracy: Literal["power", "exponential"] | Own = "power"
    """A rule's accuracy at an error of r x epsilon_0, for r above 1. `power` is alpha r^-nu, and
    `exponential` is 0.1 alpha^(r - 1)."""
    gamma: Annotated[float, Field(gt=0, lt=1)] = 0.71
    "The discount factor. It also sets a maze's Q-values, as `--gamma` does."
    max_steps: Annotated[int, Field(ge=1, le=100_000)] = 50
    "The most steps in an episode."
    exploration: Literal["random"] | Own = "random"
    "How an explore problem's action is chosen."
    exploit_updates: bool = False
    "Whether exploit problems update rules. They never run the GA."
    ga_set: Literal["previous", "current"] = "previous"
    "In a maze, whether the GA runs on the previous step's action set or on the current one."
    specify: bool = False
    """The Specify operator. When an action set's mean error is at least twice the population's,
    and its mean experience at least 20, copy a rule drawn by error, and set each `#` to the input's
    value with chance 0.5."""


class Xcs(Learner):
    name = "XCS"
    parameters = XcsParameters
    estimates: ClassVar[Mapping[str, str]] = {"prediction": "prediction", "error": "error"}
    rule_set = "optimal"
    supervised, sequential = False, True

    def tolerance(self, parameters: XcsParameters, problem: Problem) -> float:
        scale = problem.reward_range if parameters.error_scale == "range" else 1
        return parameters.epsilon_0 * (scale or 1.0)

    def title(self, parameters: XcsParameters) -> str:
        return "XCSG" if parameters.gradient else self.name
