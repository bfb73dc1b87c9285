"""The last step of every solve: hold the rules to the problem itself, not to the solver's model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.conditions.boxes import OPEN, Boxes
from xcs_theory.conditions.ternary import Cube, as_cubes, region, to_cube
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.table import MAX_TABLE_LENGTH, Table
from xcs_theory.rulesets.candidates.matching import matched_rows
from xcs_theory.rulesets.candidates.sets import Flags, Sets

_CELLS_A_RULE = 256
_MAX_CELLS = 2**22
_ROUNDING = 1e-9


class SolverError(RuntimeError):
    """The solver's answer is wrong. That is a fault in xcslab, never in its input."""


def verify(
    problem: Problem, rules: Sequence[Rule], *, disjoint: bool, tolerance: float | None
) -> None:
    """Raise SolverError unless the rules are accurate, complete and, if asked, disjoint."""
    judge = _judge(problem, rules)
    by_action = defaultdict(list)
    for rule in rules:
        by_action[rule.action].append(rule)
    for action in range(problem.actions):
        own = by_action[action]
        if own and not (right := judge.accurate(own, tolerance, problem.reward_range)).all():
            raise SolverError(f"{problem.name}: {own[right.argmin()]} is not accurate")
        complete, overlapping = judge.coverage(own)
        if not complete or (disjoint and overlapping):
            fault = "overlap" if complete else "miss an input"
            raise SolverError(f"{problem.name}: the rules for action {action} {fault}")


def verify_best(problem: Problem, rules: Sequence[Rule]) -> None:
    """Raise SolverError unless each input has just one rule, whose action is a best one there."""
    judge = _judge(problem, rules)
    if not (right := judge.best(rules)).all():
        raise SolverError(
            f"{problem.name}: {rules[int(right.argmin())]} does not give a best action"
        )
    if judge.coverage(rules) != (True, False):
        raise SolverError(f"{problem.name}: the rules overlap or miss an input")


def _judge(problem: Problem, rules: Sequence[Rule]) -> "_OnTable | _OnDiagram | _OnRegions":
    if problem.regions:
        return _OnRegions(problem.regions)
    # A table checks each rule faster than a diagram does, which pays for making a small one.
    cheap = problem.actions << problem.length <= min(_CELLS_A_RULE * len(rules), _MAX_CELLS)
    if problem.diagram and not cheap:
        return _OnDiagram(problem.diagram)
    return _OnTable(problem.table, rules)


class _OnTable:
    def __init__(self, table: Table, rules: Sequence[Rule]) -> None:
        conditions = list(dict.fromkeys(rule.condition for rule in rules))
        self._table, self._numbers = table, {c: number for number, c in enumerate(conditions)}
        if table.space.ordered:
            self._sets = Sets.of(table.count, list(map(table.matched, conditions)))
        else:
            self._sets = matched_rows(table.inputs, table.levels, as_cubes(conditions))

    def _matched(self, rules: Sequence[Rule]) -> Sets:
        return self._sets.take(np.array([self._numbers[r.condition] for r in rules], dtype=np.intp))

    def accurate(self, rules: Sequence[Rule], tolerance: float | None, scale: float) -> Flags:
        sets, stated = self._matched(rules), np.array([rule.payoff for rule in rules])
        owners = sets.owners()
        offsets = self._table.payoffs[sets.members, rules[0].action] - stated[owners]
        right: Flags = np.bincount(owners, offsets != 0, len(rules)) == 0
        if tolerance:
            shares = self._table.chances[sets.members]
            shares /= np.bincount(owners, shares)[owners]
            offset = np.bincount(owners, shares * offsets, len(rules))
            error = np.bincount(owners, shares * np.abs(offsets - offset[owners]), len(rules))
            close = np.abs(offset) <= _ROUNDING * np.maximum(np.abs(stated), scale)
            right |= close & (error < tolerance * (1 + _ROUNDING))
        return right & (sets.sizes > 0)

    def best(self, rules: Sequence[Rule]) -> Flags:
        sets, payoffs = self._matched(rules), self._table.payoffs
        actions = np.array([rule.action for rule in rules]).repeat(sets.sizes)
        worse = payoffs[sets.members, actions] < payoffs.max(axis=1)[sets.members]
        right: Flags = np.bincount(sets.owners(), worse, len(rules)) == 0
        return right & (sets.sizes > 0)

    def coverage(self, rules: Sequence[Rule]) -> tuple[bool, bool]:
        """Whether every input is matched and, if so, whether some input is matched twice."""
        depth = self._matched(rules).depth()
        return bool(depth.min() > 0), bool(depth.max() > 1)


class _OnDiagram:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram

    def accurate(self, rules: Sequence[Rule], tolerance: float | None, scale: float) -> Flags:
        def right(rule: Rule) -> bool:
            shares = self._diagram.payoff_shares(rule.condition, rule.action)
            if not tolerance or list(shares) == [rule.payoff]:
                return list(shares) == [rule.payoff]
            offset, error = mean_and_error({p - rule.payoff: s for p, s in shares.items()})
            close = abs(offset) <= _ROUNDING * max(abs(rule.payoff), scale)
            return close and error < tolerance * (1 + _ROUNDING)

        return np.array(list(map(right, rules)))

    def best(self, rules: Sequence[Rule]) -> Flags:
        best = self._diagram.payoffs == self._diagram.payoffs.max(axis=1, keepdims=True)
        return np.array([best[self._diagram.matched(r.condition), r.action].all() for r in rules])

    def coverage(self, rules: Sequence[Rule]) -> tuple[bool, bool]:
        conditions = [rule.condition for rule in rules]
        surplus = sum(1 << condition.count("#") for condition in conditions) > self._diagram.count
        columns = [column for column in zip(*conditions, strict=True) if set(column) != {"#"}]
        if not columns:
            return bool(conditions), surplus
        if len(columns) > MAX_TABLE_LENGTH:
            return _fills([to_cube(condition) for condition in conditions]), surplus
        matched = np.zeros((2,) * len(columns), dtype=bool)
        for symbols in zip(*columns, strict=True):
            matched[region("".join(symbols))] = True
        return bool(matched.all()), surplus


class _OnRegions:
    def __init__(self, regions: Regions) -> None:
        self._regions = regions

    def _boxes(self, rules: Sequence[Rule]) -> Boxes:
        return self._regions.box_space.boxes([rule.condition for rule in rules])

    def _keep_to(self, rules: Sequence[Rule], suits: Flags) -> Flags:
        """Whether each rule meets some leaf, and only those that it `suits` (rules, leaves)."""
        met = self._regions.leaf_chances(self._boxes(rules)) > 0
        return np.asarray(met.any(axis=1) & ~(met & ~suits).any(axis=1))

    def accurate(self, rules: Sequence[Rule], tolerance: float | None, scale: float) -> Flags:
        stated = np.array([[rule.payoff] for rule in rules])
        return self._keep_to(rules, stated == self._regions.payoffs[:, rules[0].action])

    def best(self, rules: Sequence[Rule]) -> Flags:
        best = self._regions.payoffs == self._regions.payoffs.max(axis=1, keepdims=True)
        return self._keep_to(rules, best.T[[rule.action for rule in rules]])

    def coverage(self, rules: Sequence[Rule]) -> tuple[bool, bool]:
        """Split the unit cube at the boxes' bounds, until one box fills each part."""
        boxes = self._boxes(rules)
        boxes = boxes[:, (boxes != OPEN).any(axis=(0, 2))]
        lows, highs = boxes[..., 0].clip(0), np.nextafter(boxes[..., 1].clip(max=1), 2).clip(max=1)
        pending = [(np.arange(len(boxes)), np.zeros(lows.shape[1]), np.ones(lows.shape[1]))]
        overlapping = False
        while pending:
            part, low, high = pending.pop()
            if not len(part):
                return False, overlapping
            above, below = lows[part] > low, highs[part] < high
            if not (above | below).any(axis=1).all():
                overlapping |= len(part) > 1
                continue
            at = (above | below).sum(axis=0).argmax()
            cuts = np.sort(np.r_[lows[part[above[:, at]], at], highs[part[below[:, at]], at]])
            cut, here = cuts[len(cuts) // 2], np.arange(len(low)) == at
            pending.append((part[lows[part, at] < cut], low, np.where(here, cut, high)))
            pending.append((part[highs[part, at] > cut], np.where(here, cut, low), high))
        return True, overlapping


def _fills(cubes: Sequence[Cube]) -> bool:
    """Whether the cubes match every input, by splitting until one cube fills each part."""
    pending: list[list[tuple[int, int]]] = [list(cubes)]
    while pending:
        part = pending.pop()
        if not part:
            return False
        zeros, ones, common = 0, 0, -1
        for care, value in part:
            zeros, ones, common = zeros | care & ~value, ones | care & value, common & care
        if any(not care for care, _ in part):
            continue
        if one_sided := zeros ^ ones:
            # Where cubes ask for one bit only, the inputs with the other bit are the test.
            pending.append([cube for cube in part if not cube[0] & one_sided])
            continue
        choices = common or min((care for care, _ in part), key=int.bit_count)
        bit = 1 << choices.bit_length() - 1
        pending += (
            [(care & ~bit, value) for care, value in part if not care & bit & (value ^ side)]
            for side in (0, bit)
        )
    return True
