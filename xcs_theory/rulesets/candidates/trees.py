"""A first valid partition, for tables whose distinct rules are too many to list."""

import numpy as np

from xcs_theory.conditions.ternary import ANY, Cubes
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.accuracy import accurate, means
from xcs_theory.rulesets.candidates.matching import Rules
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.candidates.sets import Indices, Sets
from xcs_theory.rulesets.effort import MAX_RULES, Deadline, too_many_rules

# A layer's splits are judged on about this many rows, and on at least so many of each set.
_LAYER_ROWS, _SET_ROWS = 20_000, 100
# A tree that is grown blindly has so many leaves that it saves no time.
_ALWAYS_JUDGED = 40


def leaves(rows: Rows, payoffs: Floats, tolerance: float | None, deadline: Deadline) -> Rules:
    """The leaves of a decision tree, grown a layer at a time until each is accurate."""
    count = len(rows)
    layer = Sets(count, np.array([count]), np.arange(count))
    cubes = np.full((1, len(rows.levels)), ANY, dtype=np.uint8)
    done: list[Rules] = []
    while True:
        finished = accurate(layer, payoffs, tolerance, rows.weights)
        done.append(Rules(cubes, layer).take(np.flatnonzero(finished)))
        if finished.all():
            return Rules.joined(done)
        cubes, layer = cubes[~finished], layer.take(np.flatnonzero(~finished))
        if sum(map(len, done)) + 2 * len(layer) > MAX_RULES:
            raise too_many_rules("this problem's decision tree")
        splits = _splits(rows, payoffs, layer, cubes, deadline)
        values = rows.inputs[layer.members, splits.repeat(layer.sizes)]
        children = np.bincount(values * np.intp(len(layer)) + layer.owners())
        value, parent = np.divmod(np.flatnonzero(children), len(layer))
        cubes = cubes[parent]
        cubes[np.arange(len(cubes)), splits[parent]] = value
        layer = Sets(count, children[children > 0], layer.members[values.argsort(kind="stable")])


def _splits(rows: Rows, payoffs: Floats, layer: Sets, cubes: Cubes, deadline: Deadline) -> Indices:
    """For each set, the attribute whose change most often matters or, in a sampled table, that
    explains most variance for each new branch. Failing that, any that parts its rows."""
    ends = (rows.inputs[layer.members[at]] for at in (layer.starts, layer.starts + layer.sizes - 1))
    best, splits = np.zeros(len(layer)), np.not_equal(*ends).argmax(axis=1)
    kept = max(_LAYER_ROWS // len(layer), _SET_ROWS) / layer.sizes / (4 if deadline.passed() else 1)
    layer = layer.only(
        np.random.default_rng(0).random(len(layer.members)) < kept.repeat(layer.sizes)
    )
    owners, own = layer.owners(), payoffs[layer.members]
    residuals = own - means(layer, payoffs)[owners]
    columns = np.ascontiguousarray(rows.inputs.take(layer.members, axis=0).T)
    for position, (level, column) in enumerate(zip(rows.levels, columns, strict=True)):
        if rows.full:
            changes = own != payoffs[rows.neighbours(layer.members, position)]
            gain = np.bincount(owners, changes) * (cubes[:, position] == ANY) / (level - 1)
        else:
            cells = column * np.intp(len(layer)) + owners
            sizes, sums = (
                np.bincount(cells, weights, level * len(layer)).reshape(level, -1)
                for weights in (None, residuals)
            )
            branches = np.count_nonzero(sizes, axis=0) - 1
            gain = (sums**2 / sizes.clip(min=1)).sum(axis=0) * (branches > 0) / branches.clip(min=1)
        better = gain > best
        best[better], splits[better] = gain[better], position
        if position >= _ALWAYS_JUDGED and deadline.passed():
            break
    return np.asarray(splits)
