"""On data, an optimum that is near a population.

The tied optima are too many to list. So the population's accurate boxes are kept, the largest
first, for as long as the other rows can still do with the boxes that are left.
"""

from collections.abc import Callable, Sequence

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.boxes.data import DataModel
from xcs_theory.rulesets.boxes.sat import Question
from xcs_theory.rulesets.boxes.sides import Task
from xcs_theory.rulesets.candidates.sets import Indices
from xcs_theory.rulesets.effort import Deadline

_MOST_TRIED, _CONFLICTS = 20, 3000


def nearest_optimum(
    table: Table,
    kind: str,
    optimum: Sequence[Rule],
    population: Sequence[tuple[str, int]],
    is_held: Callable[[Rule], bool],
) -> list[Rule]:
    """A rule set of the size of `optimum`, of which the population holds at least as many."""
    model, nearest = DataModel(table, kind == "best"), list[Rule]()
    for group in model.groups:
        task, needed = model.task(group, kind == "cover"), group.needed
        for actions in [group.actions] if kind == "best" else [[a] for a in group.actions]:
            own = [r for r in optimum if r.action in actions]
            own = [rule for rule in own if needed[table.matched(rule.condition)[0]]]
            offered: dict[bytes, Indices] = {}
            for condition, action in population if not all(map(is_held, own)) else ():
                rows = table.matched(condition) if action in actions else np.arange(0)
                if len(rows := rows[needed[rows]]):
                    box = task.around(np.searchsorted(task.rows, rows))
                    offered[box.tobytes()] = box

            def rule_of(box: Indices) -> Rule:
                rules = model.rules(group, task.rows[box])  # noqa: B023
                return next(rule for rule in rules if rule.action in actions)  # noqa: B023

            largest = sorted(filter(task.is_valid, offered.values()), key=len, reverse=True)
            boxes = _keeping(task, [box for box in largest if is_held(rule_of(box))], len(own))
            nearest += max(own, list(map(rule_of, boxes)), key=lambda r: sum(map(is_held, r)))
    return nearest


def _keeping(task: Task, offered: list[Indices], size: int) -> list[Indices]:
    """`size` boxes with many of those `offered`, or none."""
    if len(offered) <= size and (whole := _completed(task, offered, size)):
        return whole
    kept: list[Indices] = []
    best: list[Indices] = []
    tries = _MOST_TRIED
    for box in offered:
        if tries and len(kept) < size and _fit(task, [*kept, box]):
            tries -= 1
            if boxes := _completed(task, [*kept, box], size):
                kept, best = [*kept, box], boxes
    return best


def _fit(task: Task, boxes: list[Indices]) -> bool:
    return task.overlap or np.bincount(np.concatenate(boxes)).max() == 1


def _completed(task: Task, kept: list[Indices], size: int) -> list[Indices] | None:
    if not kept or not _fit(task, kept):
        return None
    needed = task.needed.copy()
    needed[np.concatenate(kept)] = False
    if len(kept) == size or not needed.any():
        return None if needed.any() else kept
    allowed = task.allowed & (task.overlap | needed[:, None])
    rest = Task.of(task.scores, allowed, needed, task.overlap)
    question = Question(rest, size - len(kept), [], [])
    question.work(_CONFLICTS, Deadline())
    return kept + [rest.rows[box] for box in question.answer] if question.answer else None
