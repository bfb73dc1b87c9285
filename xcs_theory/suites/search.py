"""The search for functions of one |[O]|. It breeds from all along the range of MHD, and most from
its ends. No step depends on which tied optimum the solver returns."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from xcs_theory.analysis import Analysis, analyze
from xcs_theory.conditions.ternary import region
from xcs_theory.difficulty.lattice import over_conditions
from xcs_theory.loading import load_problem
from xcs_theory.problems.table import Bits
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.solve import TIME_LIMIT, solve
from xcs_theory.suites.condition_class import alternating, merge_groups
from xcs_theory.suites.members import Progress
from xcs_theory.suites.symmetry import digits, fingerprint

# The pool aims at this many functions, and this many more for each one ordered.
_POOL, _POOL_A_PROBLEM = 150, 2
# The search gives up after so many fruitless tries. Once the order is filled, a find buys few more.
_PATIENCE, _REFUND = 1500, 15
_NEAREST = 8
_FRESH, _LONG_SHOT = 0.15, 0.05


class _Function(NamedTuple):
    grid: Bits
    leaves: int


def search(
    length: int, size: int, count: int, random: Generator, deadline: Deadline, progress: Progress
) -> list[Analysis]:
    """A pool to choose `count` from: no two symmetric, each proved to have |[O]| = `size`."""
    wanted = _POOL + _POOL_A_PROBLEM * count
    pool: list[Analysis] = []
    parents: list[_Function] = []
    seen: set[Hashable] = set()
    # Until one function has the size, the search climbs from the closest miss.
    closest, miss, idle = None, np.inf, 0
    while len(pool) < wanted and idle < _PATIENCE and (left := deadline.left):
        idle += 1
        parent = parents[_pick([found.mhd for found in pool], random)] if pool else closest
        if parent is None or random.random() < _FRESH:
            grid = _grown(length, size // 2, random)
        else:
            grid = _varied(parent.grid, random)
        child = _Function(grid, _tree_leaves(grid))
        # The best tree is a cheap upper bound, and one larger than the parent's seldom fits.
        larger = pool and parent and child.leaves > parent.leaves and random.random() > _LONG_SHOT
        if pool and (larger or 2 * child.leaves < size):
            continue
        if (mark := fingerprint(outputs := digits(grid))) in seen:
            continue
        seen.add(mark)
        problem = load_problem(f"bits:{outputs}")
        rules = solve(problem, ties=False, time_limit=left)
        if abs(rules.size - size) <= miss:
            closest, miss = child, abs(rules.size - size)
        if rules.proved and rules.size == size:
            # A longer limit would search more ties than `analyze` does by default.
            found = analyze(problem, time_limit=min(left, TIME_LIMIT))
            if found.proved:
                pool.append(found)
                parents.append(child)
                idle = max(idle - _REFUND, 0) if len(pool) > count else 0
        progress(len(pool) / wanted)
    return pool


def _pick(mhds: list[float], random: Generator) -> int:
    low, high = min(mhds), max(mhds)
    target = low + (high - low) * random.uniform(-0.3, 1.3)
    distances = np.abs(np.array(mhds) - target)
    reach = np.sort(distances)[:_NEAREST][-1]
    return int(random.choice(np.flatnonzero(distances <= reach)))


def _tree_leaves(grid: Bits) -> int:
    """The leaves of the smallest decision tree. Index 2 on an axis stands for #."""
    leaves = np.where(over_conditions(grid + 1, np.bitwise_or) < 3, 1, grid.size).astype(np.uint16)
    halves = [leaves.reshape(3**axis, 3, -1).swapaxes(0, 1) for axis in range(grid.ndim)]
    for zero, one, both in halves * grid.ndim:
        np.minimum(both, zero + one, out=both)
    return int(leaves.flat[-1])


def _grown(length: int, leaves: int, random: Generator) -> Bits:
    """A random decision tree. Trees range from even to lopsided, and from sharing bits to not."""
    evenness, sharing = random.uniform(-1, 3), random.random()
    conditions = ["#" * length]
    while len(conditions) < leaves:
        wild = np.array([condition.count("#") for condition in conditions])
        weights = (wild > 0) * 2.0 ** (evenness * wild)
        leaf = conditions.pop(int(random.choice(len(wild), p=weights / weights.sum())))
        free = [at for at, symbol in enumerate(leaf) if symbol == "#"]
        at = free[0] if random.random() < sharing else int(random.choice(free))
        conditions += [_with(leaf, at, bit) for bit in "01"]
    groups = merge_groups(conditions)
    return alternating(conditions, random.integers(2, size=max(groups) + 1)[groups].tolist())


def _varied(parent: Bits, random: Generator) -> Bits:
    grid = parent.copy()
    for _ in range(random.integers(1, 4)):
        condition = _general_condition(grid, random)
        if random.random() < 0.5:
            # Negate a rule's output, or half of it: this tends to merge rules, or to split one.
            at = int(random.integers(grid.ndim))
            if condition[at] == "#":
                condition = _with(condition, at, str(random.integers(2)))
            grid[region(condition)] ^= 1
        else:
            # Apply a symmetry inside one subcube: this tends to keep the size and move the MHD.
            around = "".join(symbol if random.random() < 0.5 else "#" for symbol in condition)
            part, axes = grid[region(around)], np.arange(grid.ndim)
            free = axes[np.array(part.shape) == 2]
            axes[free] = random.permutation(free)
            flipped = np.flip(part, free[random.random(len(free)) < 0.3].tolist())
            part[...] = flipped.transpose(axes) ^ (random.random() < 0.3)
    return grid


def _general_condition(grid: Bits, random: Generator) -> str:
    """A maximally general accurate condition. The weights give small ones a fair chance."""
    weights = 2.0 ** np.sum([grid != np.flip(grid, axis) for axis in range(grid.ndim)], axis=0)
    condition = f"{random.choice(grid.size, p=weights.ravel() / weights.sum()):0{grid.ndim}b}"
    for at in random.permutation(grid.ndim).tolist():
        part = grid[region(wider := _with(condition, at, "#"))]
        if np.count_nonzero(part) in (0, part.size):
            condition = wider
    return condition


def _with(condition: str, at: int, symbol: str) -> str:
    return f"{condition[:at]}{symbol}{condition[at + 1 :]}"
