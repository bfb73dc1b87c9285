"""A population's cells for ordered attributes, and whether they are in the data's units."""

import math
import re
from collections.abc import Sequence

import numpy as np

from xcs_theory.conditions import MISSING
from xcs_theory.conditions.boxes import GREATEST, NUMBER, BoxSpace, interval
from xcs_theory.formats import cells
from xcs_theory.formats.files import quoted
from xcs_theory.formats.population_columns import Written
from xcs_theory.problems.problem import Problem

_ENDS = re.compile(rf"([\[(]?) *({NUMBER}) *, *({NUMBER}) *([\])]?)")
# Whether a program's intervals include their ends, whatever brackets it prints.
_BRACKETS = {"scikit-xcs": "()", "scikit-elcs": "()", "exstracs": "()", "heros": "[]"}
# Fewer intervals than this are no evidence about their units.
_EVIDENCE = 5
_NARROW = 0.2


def interval_words(written: Written, at: int, problem: Problem, scaled: bool) -> dict[str, str]:
    """For each distinct cell of an ordered attribute's column, its word in a condition.

    If `scaled`, 0 and 1 stand for the attribute's least and greatest value.
    """
    space = BoxSpace(1, problem.inputs.box_space.attributes[at : at + 1])
    least, greatest = problem.inputs.ranges[at].tolist()

    def unscaled(end: float, outwards: float) -> float:
        """Rounding must not shut out the rows at the very end of the range."""
        if not scaled or not math.isfinite(end):
            return end
        return outwards if end == (outwards > 0) else least + end * (greatest - least)

    def word(text: str) -> str:
        if text == MISSING or cells.ternary(text) == "#":
            return MISSING if text == MISSING else "#"
        if found := _ENDS.fullmatch(text):
            brackets = _BRACKETS.get(written.format, (found[1] or "[") + (found[4] or "]"))
            ends = unscaled(float(found[2]), -math.inf), unscaled(float(found[3]), math.inf)
        elif re.fullmatch(NUMBER, text) and not scaled:
            brackets, ends = "[]", (float(text), float(text))
        else:
            name = quoted(space.attributes[0].name)
            cure = "write an interval such as [0.5,1.5], or #"
            raise written.grid.fault(
                at, text, f"is not a condition on the numbers of {name}; {cure}"
            )
        return space.conditions(np.array([[interval(*ends, brackets)]]))[0]

    return {text: word(text) for text in dict.fromkeys(written.grid.columns[at])}


def doubts_about_units(problem: Problem, conditions: Sequence[str]) -> tuple[str, ...]:
    """A learner's intervals grow around the values that it saw. So they mostly reach into an
    attribute's range, and together span much of it."""
    space, odd = problem.inputs.box_space, []
    boxes, ranges = space.boxes(conditions), problem.inputs.ranges.tolist()
    for attribute, ends, (least, greatest) in zip(
        space.attributes, boxes.swapaxes(0, 1), ranges, strict=True
    ):
        ends = ends[(np.abs(ends) < GREATEST).all(axis=1) & (ends[:, 0] < ends[:, 1])]
        if len(ends) >= _EVIDENCE:
            reaching = ((ends[:, 0] <= greatest) & (ends[:, 1] >= least)).mean()
            spanned = min(ends.max(), greatest) - max(ends.min(), least)
            # A few outliers may stretch the range, so the rows within the span count too.
            span = np.full((1, space.length, 2), (-np.inf, np.inf))
            span[0, space.attributes.index(attribute)] = ends.min(), ends.max()
            narrow = (
                spanned < _NARROW * (greatest - least)
                and problem.inputs.box_chances(span) < _NARROW
            )
            if reaching < 0.5 or narrow:
                odd.append(
                    f"{quoted(attribute.name)} runs from {least:g} to {greatest:g}, and its "
                    f"intervals are centred on about {np.median(ends.mean(axis=1)):.3g}"
                )
    if not odd:
        return ()
    return (
        f"The rules seem to be in other units than the data: {odd[0]}. If the learner saw each "
        "attribute scaled from 0 to 1, give --scaled; otherwise give the data as it saw them.",
    )
