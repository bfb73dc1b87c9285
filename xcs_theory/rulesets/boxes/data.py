"""Rule sets of boxes over a data set. Two boxes that hold the same rows are one rule."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.boxes import trees
from xcs_theory.rulesets.boxes.fewest import Progress, minimise
from xcs_theory.rulesets.boxes.sides import Sides, Task
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.effort import OUT_OF_TIME, Deadline, ExhaustedError
from xcs_theory.rulesets.minimiser.minimise import Goal
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts

# Rough costs of writing and checking one rule.
_SECONDS_A_RULE, _SECONDS_A_SCORE = 1e-3, 3e-9
# Turns with no gain, after which work that is not patient leaves a class that is far from proved.
_PATIENCE = 2
_MOST_BOXES_SPLIT = 20_000


@dataclass(frozen=True)
class Group:
    """An independent subproblem, as in `Task`. Under `best`, each label of `allowed` is one of the
    `actions`. Otherwise there is one label, and each box gives a rule for all of them."""

    allowed: Flags
    actions: list[int]

    @property
    def needed(self) -> Flags:
        return np.asarray(self.allowed.any(axis=1))


class DataModel:
    """With `best`, the rules are a best action map."""

    def __init__(self, table: Table, best: bool) -> None:
        self.table, self.sides, self._best = table, Sides(table.inputs, table.levels), best
        self.groups = list(_by_best_action(table) if best else _by_payoff(table))

    def task(self, group: Group, overlap: bool) -> Task:
        return Task.of(self.sides.scores, group.allowed, group.needed, overlap)

    def rules(self, group: Group, rows: Indices, short: bool = True) -> list[Rule]:
        """The rules for the box that holds these rows."""
        table, actions = self.table, group.actions
        (condition,) = table.box_space.conditions(self.sides.box(rows, short)[None])
        if self._best:
            actions = [actions[group.allowed[rows].all(axis=0).argmax()]]
        paid = table.payoffs[rows[:, None], actions]
        means = np.average(paid, axis=0, weights=table.chances[rows])
        means = np.where(np.ptp(paid, axis=0), means, paid[0]).tolist()
        return [Rule(condition, *pair) for pair in zip(actions, means, strict=True)]

    def minimal(self, goal: Goal) -> Parts:
        tasks = list(self._started(goal))
        cost = _SECONDS_A_RULE + _SECONDS_A_SCORE * self.sides.scores.size
        reserve = min(cost * sum(len(task.boxes) for task in tasks), 0.6 * goal.deadline.left)
        minimise(tasks, goal.deadline.before(reserve), math.inf if goal.patient else _PATIENCE)
        for group, found in zip(self.groups, tasks, strict=True):
            boxes, flags = found.finished(goal.deadline)
            own = [
                self.rules(group, found.task.rows[box], not goal.deadline.passed()) for box in boxes
            ]
            for rules in map(list, zip(*own, strict=True)):
                outcome = Outcome(
                    np.arange(len(rules)), found.bound, attainable=all(flags or [False]) or None
                )
                if len(rules) == len(group.actions if self._best else rules) == 1:
                    outcome = Outcome.only(outcome.chosen)
                elif not found.gap:
                    goal.ties.close("tied optima are not searched for in real-valued data")
                yield rules, Part([rule.condition for rule in rules], flags, outcome)

    def _started(self, goal: Goal) -> Iterator[Progress]:
        """One tree serves every group. A group of several classes does better with its own."""
        table, deadline = self.table, goal.deadline.share(0.4)
        labels = table.payoffs.argmax(axis=1)
        if not self._best:
            labels = np.unique(table.payoffs, axis=0, return_inverse=True)[1].ravel()
        shared = trees.leaves(table.inputs, table.levels, labels, deadline)
        for group in self.groups:
            task, needed = self.task(group, goal.overlap), group.needed
            start = [np.searchsorted(task.rows, rows) for rows in shared if needed[rows[0]]]
            if not self._best and np.ptp(labels[needed]) and not deadline.passed():
                inputs, own = table.inputs[task.rows], task.needed.astype(np.intp)
                leaves = trees.leaves(inputs, table.levels, own, deadline)
                start = min(start, [rows for rows in leaves if own[rows[0]]], key=len)
            yield Progress(task, start)

    def general(self, deadline: Deadline) -> Parts:
        for group in self.groups:
            task = self.task(group, overlap=True)
            own = [self.rules(group, task.rows[box]) for box in _maximal(task, deadline)]
            for rules in map(list, zip(*own, strict=True)):
                conditions, outcome = (
                    [r.condition for r in rules],
                    Outcome.only(np.arange(len(own))),
                )
                yield rules, Part(conditions, [True] * len(rules), outcome)


def _by_payoff(table: Table) -> Iterator[Group]:
    """The rows that pay alike for an action. Actions that have the same such rows share them."""
    groups: dict[bytes, Group] = {}
    for action, payoffs in enumerate(table.payoffs.T):
        for level in np.unique(payoffs):
            rows = payoffs[:, None] == level
            groups.setdefault(rows.tobytes(), Group(rows, [])).actions.append(action)
    yield from groups.values()


def _by_best_action(table: Table) -> Iterator[Group]:
    """Actions that tie on some row compete for it, so they are solved together."""
    best = table.payoffs == table.payoffs.max(axis=1, keepdims=True)
    names = np.arange(best.shape[1])
    for tied in np.unique(best[best.sum(axis=1) > 1], axis=0):
        names[np.isin(names, names[tied])] = names[tied].min()
    for name in np.unique(names[best.any(axis=0)]):
        yield Group(best[:, names == name], np.flatnonzero(names == name).tolist())


def _maximal(task: Task, deadline: Deadline) -> list[Indices]:
    """Every valid box that lies in no other, by shutting a barred row out on each side in turn.

    Boxes with more needed rows come first, so a valid one is maximal unless an earlier one has it.
    """
    found: dict[int, Indices] = {}
    points = np.flatnonzero(task.needed)
    scores, size = task.scores[points], len(points) // 8 + 1
    pending, seen = [(-len(points), (1 << len(points)) - 1)], set()
    for _ in range(_MOST_BOXES_SPLIT):
        if not pending:
            return list(found.values())
        if deadline.passed():
            raise ExhaustedError(OUT_OF_TIME)
        bits = heapq.heappop(pending)[1]
        if any(bits & other == bits for other in found):
            continue
        packed = np.frombuffer(bits.to_bytes(size, "little"), dtype=np.uint8)
        held = np.unpackbits(packed, count=len(points), bitorder="little").view(bool)
        rows = task.around(points[held])
        if not len(barred := task.scores[rows[~task.needed[rows]]]):
            found[bits] = rows
            continue
        # A row near the middle leaves the smallest parts.
        middle = barred[(barred / (scores[held].max(axis=0) + 1)).max(axis=1).argmin()]
        for part in np.packbits((scores < middle).T & held, axis=1, bitorder="little"):
            if (bits := int.from_bytes(part.tobytes(), "little")) and bits not in seen:
                seen.add(bits)
                heapq.heappush(pending, (-bits.bit_count(), bits))
    raise ExhaustedError(
        f"the search is past the limit of {_MOST_BOXES_SPLIT:,} candidate rules for one class"
    )
