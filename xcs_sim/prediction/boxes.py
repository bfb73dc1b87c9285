"""Bounds and advice where conditions are boxes.

Covering leaves an attribute open with chance P#, and otherwise reaches up to s0 to each side of
the input. So a value at the distance d, as a share of the range, is matched with chance
P# + (1 - P#) max(0, 1 - d / s0), under all three kinds of `intervals`. Two uniform values have the
distance d with density 2 (1 - d), over which the mean of that maximum is s0 - s0^2 / 3. On data,
the mean is taken over pairs of rows.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from xcs_sim.learners.parameters import MAX_POPULATION, Parameters
from xcs_sim.prediction.advice_rules import (
    TOURNAMENT,
    Changes,
    differing,
    given_size,
    rounded,
    slower_ga,
)
from xcs_sim.prediction.bounds import RISK, Bound, covering_bound, niche_bound, noise_floor
from xcs_theory.conditions.boxes import OPEN, Boxes
from xcs_theory.difficulty.niches import Niches, niches_of
from xcs_theory.difficulty.window import error_floor
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats

# Chances are means over so many pairs of rows, or so many values across an interval.
_SAMPLE, _STEPS = 4000, 1000
_RULES_A_NICHE, _MORE_AN_ATTRIBUTE, _MOST_MORE = 80, 4, 160
_RULES_A_RARE_STEP, _MOST_ON_DATA = 10, 10_000
_LEAST_SPREAD, _MOST_SPREAD, _STEPS_A_SPREAD = 0.05, 0.5, 5
_MUTATIONS, _LEAST_MU, _MOST_MU = 0.8, 0.005, 0.2
# Under noise: beta, theta_sub, and epsilon_0 over the error of an accurate rule.
_NOISY_BETA, _NOISY_THETA_SUB, _OVER_THE_FLOOR = 0.05, 100, 1.1
# An oblique boundary is taken as a staircase of boxes of this width, up to so many an action.
_STAIR, _MOST_STAIRS = 0.25, 100


def box_niches(problem: Problem, time_limit: float) -> Niches:
    """An oblique boundary has no finite cover, so there the number of niches is a guess."""
    if not (problem.regions and problem.regions.oblique):
        return niches_of(problem, time_limit)
    count = problem.actions * min(_STAIR**-problem.length, _MOST_STAIRS)
    return Niches(
        count, count, problem.length, problem.length, None, None, False, error_floor(problem)
    )


def _widths(problem: Problem) -> Floats:
    widths = np.diff(problem.inputs.ranges)[:, 0]
    return np.where(widths > 0, widths, 1)


def match_chance(problem: Problem, spread: float) -> Callable[[float], float]:
    """For a P#, the chance that a rule made by covering matches the next input."""
    if problem.regions:
        reached = np.full((1, problem.length), spread - spread**2 / 3)
        return lambda p_wildcard: float((p_wildcard + (1 - p_wildcard) * reached).prod())
    table, ordered = problem.table, np.array(problem.space.levels) == 0
    # A row drawn twice is counted apart, as a sample would often miss it.
    twice = float((table.chances**2).sum())
    rows = np.random.default_rng(0).choice(table.count, (2, _SAMPLE), p=table.chances)
    one, other = table.inputs[rows[:, rows[0] != rows[1]]]
    with np.errstate(all="ignore"):
        near = np.nan_to_num(1 - abs(one - other) / _widths(problem) / spread).clip(0) * ordered
    reached = np.where((one == other) | np.isnan(one) & np.isnan(other), 1, near)

    def chance(p_wildcard: float) -> float:
        each = (p_wildcard + (1 - p_wildcard) * reached).prod(axis=1)
        return twice + (1 - twice) * float(each.mean() if len(each) else 1)

    return chance


def _size_for(problem: Problem, chance: float) -> float:
    """The N at which no rule of a given action has a property that each has with this chance."""
    if chance >= 1:
        return problem.actions
    return math.log(RISK) / math.log1p(-chance / problem.actions) if chance else math.inf


def covering_size(problem: Problem, parameters: Parameters) -> float:
    return _size_for(problem, match_chance(problem, parameters.spread)(parameters.p_wildcard))


def supply_chance(problem: Problem, condition: str, parameters: Parameters) -> float:
    """On uniform inputs, the chance that a rule made by covering lies inside a box. Its input must
    lie there, and it must stop short of each bound, which at the distance d it does with chance
    min(1, d / s0)."""
    low, high = problem.inputs.box_space.boxes([condition])[0].clip(0, 1).T
    values = low + (high - low) * (np.arange(_STEPS)[:, None] + 0.5) / _STEPS
    with np.errstate(divide="ignore"):
        below = np.where(low > 0, np.minimum((values - low) / parameters.spread, 1), 1)
        above = np.where(high < 1, np.minimum((high - values) / parameters.spread, 1), 1)
    # One spread serves both sides.
    stays = np.minimum(below, above) if parameters.intervals == "centre-spread" else below * above
    each = (1 - parameters.p_wildcard) * stays.mean(axis=0)
    return float(problem.inputs.frequency(condition)) * float(each[high - low < 1].prod())


def _cover(problem: Problem, niches: Niches) -> tuple[list[str], Boxes, Floats]:
    """The cover's distinct conditions, as text and as boxes, and their chances."""
    conditions = list(dict.fromkeys(rule.condition for rule in niches.cover))
    boxes = problem.inputs.box_space.boxes(conditions)
    return conditions, boxes, problem.inputs.box_chances(boxes)


def box_bounds(problem: Problem, niches: Niches, parameters: Parameters) -> tuple[Bound, ...]:
    found = [covering_bound(covering_size(problem, parameters), parameters)]
    # On data many different boxes serve for a niche, so no one box has to be supplied.
    if niches.cover and problem.regions:
        conditions, _, chances = _cover(problem, niches)
        rarest = conditions[chances.argmin()]
        name = problem.space.describe(problem.inputs.box_space.rounded(rarest))
        text = (
            f"The rarest niche is {name}. In a smaller population, covering is unlikely to make "
            "a box that lies inside it, and XCS must wait for the GA to build it."
        )
        size = _size_for(problem, supply_chance(problem, rarest, parameters))
        found.append(Bound.on_size("schema supply", size, text, parameters))
    if niches.cover:
        found.append(niche_bound(niches, parameters))
    return (*found, noise_floor(problem, niches, parameters)) if problem.noisy else tuple(found)


def _usual_box(problem: Problem, niches: Niches) -> tuple[float, float]:
    """Over the cover's boxes, weighted by their chances: the mean share of its range that a bounded
    interval spans, and the share of attributes that are open."""
    if not niches.cover:
        return _STAIR, 0.0
    _, boxes, chances = _cover(problem, niches)
    ranges, bounded = problem.inputs.ranges, (boxes != OPEN).any(axis=2)
    spans = np.diff(boxes.clip(ranges[:, :1], ranges[:, 1:]))[..., 0] / _widths(problem)
    weights = chances[:, None] * bounded * (spans > 0)
    width = np.average(spans, weights=weights) if weights.any() else _MOST_SPREAD
    return float(width), 1 - float(np.average(bounded.mean(axis=1), weights=chances))


def _population_size(problem: Problem, niches: Niches) -> Changes:
    each = _RULES_A_NICHE + min(_MORE_AN_ATTRIBUTE * problem.length, _MOST_MORE)
    size, rare = each * niches.count, _RULES_A_RARE_STEP * niches.period
    reason = (
        f"It is {each} rules for each of about {niches.count:,.0f} niches: {_RULES_A_NICHE}, plus "
        f"{_MORE_AN_ATTRIBUTE} for each attribute up to {_MOST_MORE}. It takes many boxes to find "
        "a niche's bounds."
    )
    if rare > size:
        size = rare
        reason = (
            f"It is {_RULES_A_RARE_STEP} rules for each of the {niches.period:,.0f} steps between "
            "visits to the rarest niche, so that this niche keeps its rules."
        )
    most = MAX_POPULATION if problem.regions else _MOST_ON_DATA
    if size > most:
        size, reason = (
            most,
            f"It is the most that is advised, although about {size:,.0f} are needed.",
        )
    return {"population_size": (max(int(rounded(size)), 2 * problem.actions), reason)}


def _search_settings(problem: Problem, niches: Niches, size: int) -> Changes:
    """The settings of covering and of the GA that suit a population of `size`."""
    width, open_share = _usual_box(problem, niches)
    spread = round(min(max(width, _LEAST_SPREAD), _MOST_SPREAD), 2)
    chance = match_chance(problem, spread)
    covers = bisect_left(
        range(100), True, key=lambda percent: _size_for(problem, chance(percent / 100)) <= size
    )
    wildcards = round(open_share / 2, 2)
    why = f"It is half the share of attributes that an optimal box leaves open ({open_share:.0%})."
    if covers / 100 > wildcards:
        wildcards, why = (
            covers / 100,
            f"It is the least value at which {size:,} rules cover every input.",
        )
    return {
        "p_wildcard": (wildcards, why),
        "spread": (
            spread,
            f"An optimal box's interval spans about {width:.0%} of its attribute's range. This is "
            f"that share, kept from {_LEAST_SPREAD} to {_MOST_SPREAD}.",
        ),
        "mutation_step": (
            rounded(spread / _STEPS_A_SPREAD),
            "It is a fifth of the spread, so that a bound can be placed finely.",
        ),
        "mu": (
            float(f"{min(max(_MUTATIONS / problem.length, _LEAST_MU), _MOST_MU):.2g}"),
            f"Only mutation gives a box a new bound. This is {_MUTATIONS} divided by the "
            f"{problem.length} attributes, kept from {_LEAST_MU} to {_MOST_MU}.",
        ),
        "selection": ("tournament", TOURNAMENT),
        **(slower_ga(niches) if problem.weighted and problem.regions else {}),
    }


def _noise_settings(niches: Niches, standard: Parameters) -> Changes:
    """A box can be wrong by very little, so no epsilon_0 separates all the overgeneral ones."""
    if (tolerance := rounded(_OVER_THE_FLOOR * niches.floor)) <= standard.epsilon_0:
        return {}
    return {
        "epsilon_0": (
            tolerance,
            f"It is {_OVER_THE_FLOOR} times the error of {cell(niches.floor)} that noise leaves an "
            "accurate rule.",
        ),
        "beta": (
            _NOISY_BETA,
            f"It averages an error over about {1 / _NOISY_BETA:.0f} updates. At the standard rate, "
            "noise would hide a box's few mistakes.",
        ),
        "theta_sub": (
            _NOISY_THETA_SUB,
            f"It is {_NOISY_THETA_SUB * _NOISY_BETA:.0f} / beta, so that a rule's error settles "
            "before it subsumes others.",
        ),
    }


def box_changes(
    problem: Problem, niches: Niches, standard: Parameters, size: int | None
) -> Changes:
    """The advice, for a population of `size` if that is given."""
    sized = _population_size(problem, niches) if size is None else given_size(size)
    changes = _search_settings(problem, niches, sized["population_size"][0])
    changes |= _noise_settings(niches, standard) if problem.noise else {}
    return sized | differing(changes, standard)
