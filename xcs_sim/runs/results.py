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
}
GOALS = ("solved", "mastered")
TEST_MEASURES = ("test_accuracy", "test_accuracy_unseen")
TIMES = tuple(name for name, measure in MEASURES.items() if measure.is_time)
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


@dataclass(frozen=True)
class RunResult(Result):
    """One run's final measures, as docs/simulator.md defines them.

    `curves` has a row a recorded point and a column for each curve, NaN where unmeasured.
    `classifiers`, if kept, is the final population, most numerous first: a structured array of
    `condition` (bytes) and each rule's numbers. Neither, nor the time taken, has a part in `==`;
    nor have `lasting_at`, `mean_loss` and `test_accuracy_unseen`, which older stores lack.
    """

    run: int
    trials: int
    solved_at: int | None
    mastered_at: int | None
    performance: float | None
    macroclassifiers: int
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

    def __post_init__(self) -> None:
        if self.class_performance is not None:  # a store gives a list
            object.__setattr__(self, "class_performance", tuple(self.class_performance))
        for array in (self.curves, self.classifiers):
            if array is not None:
                array.flags.writeable = False

    def curve(self, name: str) -> NDArray[np.float64]:
        """One curve's value at each recorded point."""
        return self.curves[:, CURVES.index(name)]

    def to_dict(self) -> dict[str, Any]:
        measures = {name: getattr(self, name) for name in ("run", "trials", *MEASURES)}
        shares = self.class_performance
        return measures | ({"class_performance": list(shares)} if shares else {})

    def records(self) -> list[dict[str, Any]]:
        return [self.to_dict()]

    def blocks(self) -> list[Block]:
        return [Grid(None, list(self.to_dict().items()))]
