"""What a run leaves behind."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.state import CURVES
from xcs_theory.display.document import Block, Grid, Result
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    import pandas as pd


class Measure(NamedTuple):
    """One measure of a run: its axis label, its direction, and the values that it can take.

    A run that has None for a time (`is_time`) had not got there when it ended: it is censored.
    `Experiment.measure` fills in what depends on the problem or the parameters.
    """

    label: str
    lower_is_better: bool
    least: float = 0
    most: float = 1
    is_time: bool = False


# In the order of the CSV files' columns, so a new measure goes last.
MEASURES = {
    "solved_at": Measure("Trials to solve", True, most=math.inf, is_time=True),
    "mastered_at": Measure("Trials to master", True, most=math.inf, is_time=True),
    "performance": Measure("Share of right answers", False),
    "macroclassifiers": Measure("Macro-classifiers", True, most=math.inf),
    "specificity": Measure("Specificity of the population", True),
    "percent_optimal": Measure("%[O] present", False, most=100),
    "percent_established": Measure("%[O] established", False, most=100),
    "regret": Measure("Regret", True),
    "test_accuracy": Measure("Test accuracy", False),
    "lasting_at": Measure("Trials to lasting mastery", True, most=math.inf, is_time=True),
    "mean_loss": Measure("Mean loss", True),
    "test_accuracy_unseen": Measure("Test accuracy on unseen inputs", False),
    "balanced_accuracy": Measure("Balanced test accuracy", False),
    "compact_rules": Measure("Rules of the compact list", True, least=1, most=math.inf),
    "compact_test_accuracy": Measure("Test accuracy of the compact list", False),
}
GOALS = ("solved", "mastered")
TEST_MEASURES = (
    *("test_accuracy", "test_accuracy_unseen"),
    *("balanced_accuracy", "compact_test_accuracy"),
)
COMPACT_MEASURES = ("compact_rules", "compact_test_accuracy")
# What some runs have besides their measures. Each is a list in JSON, and is in no table of runs.
DETAILS = (
    "class_performance",
    "confusion",
    "attribute_use",
    "compact_list",
    "accuracy_by_size",
    "not_given",
)
TIMES = tuple(name for name, measure in MEASURES.items() if measure.is_time)
_OF_RULES = (
    *("mastered_at", "lasting_at", "macroclassifiers", "specificity"),
    *("percent_optimal", "percent_established", "regret"),
)
# For each thing that an outside learner may not give: the reason in words, and what needs it.
NEEDING = {
    "trials": (
        "is fitted to all the rows at once, and has no trials and no rules",
        (*_OF_RULES, "solved_at", "performance", "mean_loss"),
    ),
    "rules": ("does not give its rules", _OF_RULES),
    "prediction": ("gives no prediction with its rules", ("mastered_at", "lasting_at")),
    "error": ("gives no error with its rules", ()),
    "experience": ("gives no experience with its rules", ("percent_established",)),
    "numerosity": ("gives no numerosity with its rules", ("percent_established",)),
}
CLASSIFIER_FIELDS = (
    "action",
    "prediction",
    "error",
    "fitness",
    "set_size",
    "experience",
    "numerosity",
)


def named_columns(classifiers: NDArray[np.void], problem: Problem) -> dict[str, list[str]]:
    """The rules in the user's names, if there are any: `when` each matches, and what it `says`."""
    columns = {}
    if problem.inputs.attributes:
        conditions = classifiers["condition"].astype(str).tolist()
        columns["when"] = list(map(problem.space.describe, conditions))
    if classes := problem.classes:
        columns["says"] = [classes[action] for action in classifiers["action"].tolist()]
    return columns


def classifier_frame(
    classifiers: NDArray[np.void], problem: Problem | None = None
) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(classifiers)
    frame["condition"] = classifiers["condition"].astype(str)
    return frame.assign(**named_columns(classifiers, problem)) if problem else frame


def _nested(kind: type, value: Any) -> Any:
    return kind(_nested(kind, part) for part in value) if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class RunResult(Result):
    """One run's final measures, as docs/simulator.md defines them.

    `curves` has a row a recorded point and a column for each curve, NaN where unmeasured.
    `classifiers`, if kept, is the final population, most numerous first: a structured array of
    `condition` (bytes) and each rule's numbers. Neither, nor the time taken, has a part in `==`;
    nor have the fields from `lasting_at` on, which older stores lack.

    `compact_list` has the conditions and actions of the list from all the rows, and
    `accuracy_by_size` the accuracy of lists of at most 1, 2, ... rules. `not_given` names what an
    outside learner lacks: "trials", "rules", or fields of its rules.

    `lasting_at` is the first recorded trial, at or after `mastered_at`, from which performance
    stays at the level of `solved_at`. It must do so over every later window (1,000 trials, or 100
    in a maze), and from each window to the end. The run must have a `solved_at` and at least one
    window left. In a maze even an optimal policy's mean fluctuates, so a stretch also passes within
    4 standard errors of the optimal steps.

    In a sequential problem, `mean_loss` is how far performance fell short of an optimal policy's,
    as a share of how far random actions fall short. A learner that gets stuck is above 1.
    """

    run: int
    trials: int
    solved_at: int | None
    mastered_at: int | None
    performance: float | None
    macroclassifiers: int | None
    specificity: float | None
    percent_optimal: float | None
    percent_established: float | None
    regret: float | None
    curves: NDArray[np.float64] = field(compare=False, repr=False)
    classifiers: NDArray[np.void] | None = field(compare=False, repr=False)
    cpu_seconds: float = field(compare=False, repr=False)
    class_performance: tuple[float | None, ...] | None = field(default=None, repr=False)
    test_accuracy: float | None = None
    lasting_at: int | None = field(default=None, compare=False)
    mean_loss: float | None = field(default=None, compare=False)
    test_accuracy_unseen: float | None = field(default=None, compare=False)
    balanced_accuracy: float | None = field(default=None, compare=False)
    compact_rules: float | None = field(default=None, compare=False)
    compact_test_accuracy: float | None = field(default=None, compare=False)
    confusion: tuple[tuple[float, ...], ...] | None = field(default=None, compare=False, repr=False)
    attribute_use: tuple[float, ...] | None = field(default=None, compare=False, repr=False)
    compact_list: tuple[tuple[str, int], ...] | None = field(
        default=None, compare=False, repr=False
    )
    accuracy_by_size: tuple[float, ...] | None = field(default=None, compare=False, repr=False)
    not_given: tuple[str, ...] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in DETAILS:  # a store gives lists
            object.__setattr__(self, name, _nested(tuple, getattr(self, name)))
        for array in (self.curves, self.classifiers):
            if array is not None:
                array.flags.writeable = False

    def curve(self, name: str) -> NDArray[np.float64]:
        """One curve's value at each recorded point."""
        return self.curves[:, CURVES.index(name)]

    def to_dict(self) -> dict[str, Any]:
        measures = {name: getattr(self, name) for name in ("run", "trials", *MEASURES)}
        details = {name: _nested(list, getattr(self, name)) for name in DETAILS}
        return measures | {name: value for name, value in details.items() if value}

    def records(self) -> list[dict[str, Any]]:
        return [self.to_dict()]

    def blocks(self) -> list[Block]:
        return [Grid(None, list(self.to_dict().items()))]
