"""A population's boxes over the optimal ones, for a problem with two ordered attributes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from numpy.typing import NDArray

from xcs_theory.conditions import Rule
from xcs_theory.display.figures import COLOURS, literal, panels
from xcs_theory.problems.problem import Problem

MOST_ACTIONS = 9
# A box with no bound on a side is drawn this far past the inputs, as a share of their range.
_MARGIN = 0.03
_FILL, _EDGE = "0.85", "0.45"


def has_two_numbers(problem: Problem) -> bool:
    return problem.space.levels == (0, 0)


def boxes_figure(
    problem: Problem, optimum: Sequence[Rule], classifiers: NDArray[np.void]
) -> Figure:
    """A panel an action, with the rules that say to take it: those that expect a payoff in the
    upper half of the range or, under UCS, are right more often than not."""
    middle, actions = sum(problem.paid_bounds) / 2, range(min(problem.actions, MOST_ACTIONS))
    if "prediction" in (classifiers.dtype.names or ()):
        evolved = classifiers[classifiers["prediction"] > middle]
    else:
        evolved = classifiers[classifiers["accuracy"] > 0.5]
    figure, all_axes = panels(len(actions), 2 if len(actions) in (2, 4) else 3, height=4.6)
    for action, axes in zip(actions, all_axes, strict=True):
        best = [
            rule.condition for rule in optimum if rule.action == action and rule.payoff > middle
        ]
        for patch in _rectangles(problem, best):
            axes.add_patch(patch).set(facecolor=_FILL, edgecolor=_EDGE, linewidth=0.8)
        own = evolved[evolved["action"] == action]
        strengths = own["numerosity"] / own["numerosity"].max(initial=1)
        conditions = own["condition"].astype(str).tolist()
        for patch, strength in zip(_rectangles(problem, conditions), strengths, strict=True):
            axes.add_patch(patch).set(
                fill=False, edgecolor=COLOURS[0], alpha=strength, linewidth=1.2
            )
        _frame(axes, problem, action)
    handles: list[Artist] = [Patch(fill=False, edgecolor=COLOURS[0], label="evolved")]
    handles += [Patch(facecolor=_FILL, edgecolor=_EDGE, label="optimal")] * bool(optimum)
    if not problem.regions:
        handles += all_axes[0].lines[:1]
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False)
    return figure


def _limits(problem: Problem, margin: float) -> NDArray[np.float64]:
    ranges = problem.inputs.ranges
    widths = np.diff(ranges)
    return np.asarray(ranges + np.where(widths > 0, widths, 1) * [-margin, margin])


def _rectangles(problem: Problem, conditions: Sequence[str]) -> list[Rectangle]:
    """A box that asks for a missing number has no place in the plane."""
    limits, boxes = _limits(problem, _MARGIN), problem.inputs.box_space.boxes(conditions)
    drawn = np.where(boxes[..., :1] == np.inf, np.nan, boxes.clip(limits[:, :1], limits[:, 1:]))
    return [Rectangle(box[:, 0], *(box[:, 1] - box[:, 0])) for box in drawn]


def _frame(axes: Axes, problem: Problem, action: int) -> None:
    if not problem.regions:
        rows = problem.table.inputs[problem.table.payoffs.argmax(axis=1) == action]
        axes.plot(*rows.T, ".", color=COLOURS[1], ms=3, label="rows of the class", rasterized=True)
    (across, up), limits = problem.inputs.box_space.attributes, _limits(problem, 2 * _MARGIN)
    title = literal(problem.classes[action]) if problem.classes else f"Action {action}"
    axes.set(xlim=limits[0], ylim=limits[1], xlabel=literal(across.name), ylabel=literal(up.name))
    axes.set(title=title, box_aspect=1)
    axes.grid(False)
