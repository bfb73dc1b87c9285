"""A population as a short decision list. `compact` describes the method.

The solver does better on clean problems: from its maximally general rules, the 11-multiplexer gets
9 rules, where the greedy pass gives 16. On noisy data, rules that fit every row also fit the noise.
In ten folds of the Cleveland heart data, the best action map that the solver found in half a second
gave 18 rules and 73%, and the greedy pass gave 8 rules and 81%.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.boxes import OPEN, as_points, from_boxes, inside
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags
from xcs_theory.scoring.covering import Candidates, Chosen, Evidence, holds
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.readings import Classifier
from xcs_theory.scoring.vote import Questions, Vote, is_drawn

# Stored runs name this. Raise it when a population would give another list.
METHOD_VERSION = 1
# The weight of an average training row, as a whole number.
_ROW = 2**20
# Points are drawn near the training rows: a number moves by this many standard deviations, and a
# nominal value is replaced with this probability.
_NEIGHBOURS, _SHIFT, _REPLACED = 2000, 0.3, 0.1
# A rule must gain one row, or more in a data set of more rows than this.
_SMALL_DATA = 500
# A wrong answer loses so many times what a right one gains. If that gives a list with an accuracy
# above _CLEAN, the data has little noise, and a strict pass is tried too.
_PENALTY, _STRICT_PENALTY, _CLEAN = 2, 50, 0.95
# Lists are compared on the training rows. A rule costs more there, as it may have fitted noise.
_CHOOSING_FACTOR = 3


class Pruned(NamedTuple):
    """The places of the rules that are `kept`, their `default`, and the `credit` that they earn."""

    kept: tuple[int, ...]
    default: int
    credit: float


@dataclass(frozen=True, eq=False)
class Compaction:
    """`steps` are ever longer lists of the `rules`, and `size` is the length of the best one, with
    its default."""

    problem: Problem
    rules: Sequence[Chosen]
    steps: Sequence[Pruned]
    size: int

    @property
    def credit(self) -> float:
        return self._within(self.size).credit

    def _within(self, size: int) -> Pruned:
        return next(step for step in reversed(self.steps) if len(step.kept) < size)

    def decision_list(self, max_rules: int | None = None) -> DecisionList:
        """The best list, or the best with at most `max_rules` rules, the default among them."""
        if max_rules is not None and not (isinstance(max_rules, Integral) and max_rules >= 1):
            raise InputError(f"max_rules must be a whole number, 1 or more, not {max_rules!r}")
        kept, default, _ = self._within(min(self.size, max_rules or self.size))
        rules = [self.rules[at] for at in kept]
        rules.append(Chosen(np.full((self.problem.length, 2), OPEN), default))
        conditions = from_boxes(self.problem.space, np.array([rule.box for rule in rules]))
        return DecisionList.of(self.problem, conditions, [rule.action for rule in rules])

    def right_by_size(self, questions: Questions, sizes: Iterable[int] = ()) -> Floats:
        """The weight of the questions that is answered rightly with at most so many rules, for
        each of `sizes` or else for 1, 2 and so on."""
        boxes = np.array([rule.box for rule in self.rules]).reshape(-1, self.problem.length, 2)
        matching = inside(as_points(questions.inputs), boxes)
        actions, rows = [rule.action for rule in self.rules], np.arange(len(matching))
        totals = []
        for kept, default, _ in map(self._within, sizes or range(1, len(self.steps[-1].kept) + 2)):
            answers = np.array([*(actions[at] for at in kept), default])
            first = _first(matching[:, list(kept)])
            totals.append(questions.weights[questions.right[rows, answers[first]]].sum())
        return np.array(totals)


def require_single_step(problem: Problem, option: str) -> None:
    if problem.transitions:
        raise InputError(f"{option} applies only to single-step problems; leave it out")


def compaction(
    problem: Problem, rules: Sequence[Classifier], program: str = "xcslab"
) -> Compaction:
    """`rules` were learned on the problem's rows by this `program`. No other rows are looked at."""
    require_single_step(problem, "--compact")
    rules = [rule for rule in rules if rule.numerosity != 0]
    rows, vote = Questions.observed(problem), None
    complete = not (problem.is_data or problem.dont_cares or is_drawn(problem))
    if not complete:
        with suppress(LimitError):
            vote = Vote(problem, rules, program)
    evidence = _evidence(rows, vote)
    # Where every input is known, nothing can be overfitted, so any gain is worth a rule.
    cost = 0.5 if complete else round(_ROW * math.sqrt(max(1, len(rows.inputs) / _SMALL_DATA)))
    conditions = list(dict.fromkeys(rule.condition for rule in rules))
    candidates = Candidates(problem.space, conditions, evidence)

    def pruned(chosen: Sequence[Chosen]) -> Compaction:
        steps = list(_pruned(chosen, candidates.columns, evidence.credit, len(rows.inputs)))[::-1]
        best = max(steps, key=lambda step: step.credit - cost * len(step.kept))
        return Compaction(problem, chosen, steps, len(best.kept) + 1)

    found = [pruned(candidates.greedy(_PENALTY, cost))]
    if complete or found[0].credit > _CLEAN * evidence.weights.sum():
        # With a penalty as great as the number of rows, no rule makes an error.
        penalty = len(rows.inputs) if complete else _STRICT_PENALTY
        found.append(pruned(candidates.greedy(penalty, cost)))
    if fewest := candidates.fewest(rival=max(len(each.rules) for each in found)):
        found.append(pruned(fewest))

    def merit(each: Compaction) -> float:
        right = round(each.right_by_size(rows, [each.size])[0] * _ROW)
        return float(right - _CHOOSING_FACTOR * cost * each.size)

    return max(found, key=merit) if found[1:] else found[0]


def _evidence(rows: Questions, vote: Vote | None) -> Evidence:
    """Half of the weight goes to points near the rows, labelled by the population's vote. The vote
    is smoother than the rows' own classes, so a list that follows it generalises better."""
    inputs, right, weights = rows.inputs, rows.right, rows.weights
    if vote:
        near = _neighbours(rows)
        chosen = vote.chosen(near)
        decided = chosen.sum(axis=1) == 1
        share = decided.sum() / len(near) / 2
        inputs, right = np.vstack([inputs, near[decided]]), np.vstack([right, chosen[decided]])
        each = np.full(decided.sum(), len(weights) / len(near) / 2)
        weights = np.append(weights * (1 - share), each)
    weights = np.ceil(weights * _ROW - 1e-3).clip(1)
    return Evidence(inputs, right * weights[:, None], weights)


def _neighbours(rows: Questions) -> NDArray[Any]:
    """Each number is rounded to one that the data has, so that bounds need few digits."""
    generator, count = np.random.default_rng(0), max(_NEIGHBOURS, len(rows.inputs))
    near = generator.choice(rows.inputs, count, p=rows.weights / rows.weights.sum())
    for level, column, own in zip(rows.space.levels, near.T, rows.inputs.T, strict=True):
        if level:
            replaced = generator.random(count) < _REPLACED
            column[replaced] = generator.choice(own, replaced.sum())
        elif len(values := np.unique(numbers := own[~np.isnan(own)])) > 1:
            scale = np.abs(values).max()  # so that the squares cannot overflow
            moved = column + generator.normal(size=count) * _SHIFT * (numbers / scale).std() * scale
            nearest = values[np.searchsorted(values[:-1] / 2 + values[1:] / 2, moved)]
            np.copyto(column, nearest, where=~np.isnan(column))
    return near


def _first(matching: Flags) -> NDArray[np.intp]:
    """Each row's first True, or the number of columns if it has none."""
    return np.asarray(np.column_stack([matching, np.ones(len(matching), bool)]).argmax(axis=1))


def _pruned(
    rules: Sequence[Chosen], columns: Floats, credit: Floats, real: int
) -> Iterator[Pruned]:
    """The whole list, and then what is left each time the rule that is least missed is removed.

    The first `real` points are the training rows. A rule that is right on none of them goes at
    once, since a reader would have no evidence for it.
    """
    count, rows, kept = len(rules), np.arange(len(credit)), list(range(len(rules)))
    matching = np.array([holds(rule.box, columns) for rule in rules], bool).reshape(-1, len(rows)).T
    actions = np.array([*(rule.action for rule in rules), 0])
    first, second, stale = np.zeros_like(rows), np.zeros_like(rows), rows
    while True:
        own = matching[stale]
        first[stale] = _first(own)
        second[stale] = _first(own & (np.arange(count) > first[stale, None]))
        earned, next_earned = (credit[rows, actions[at]] * (at < count) for at in (first, second))
        unmatched = credit[first == count].sum(axis=0)
        if unsupported := set(kept) - set(first[:real][earned[:real] > 0].tolist()):
            removed = min(unsupported)
        else:
            supported = credit[:real][first[:real] == count].any(axis=0)
            default = int(np.lexsort((credit.sum(axis=0), unmatched, supported))[-1])
            yield Pruned(tuple(kept), default, float(earned.sum() + unmatched[default]))
            if not kept:
                return
            freed, alone = np.zeros((count + 1, credit.shape[1])), second == count
            np.add.at(freed, first[alone], credit[alone])
            without = np.bincount(first, next_earned - earned, count + 1)
            removed = max(reversed(kept), key=(without + (unmatched + freed).max(axis=1)).item)
        kept.remove(removed)
        matching[:, removed] = False
        stale = np.flatnonzero((first == removed) | (second == removed))
