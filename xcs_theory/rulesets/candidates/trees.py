"""A valid partition and a proved bound for tables whose distinct rules are too many to list."""

import numpy as np

from xcs_theory.problems.table import Bits, Floats
from xcs_theory.rulesets.candidates.accuracy import accurate, means
from xcs_theory.rulesets.candidates.sets import Indices, Sets
from xcs_theory.rulesets.effort import MAX_RULES, Deadline, too_many_rules

_WITNESS_STEPS = 300_000_000


def leaves(
    inputs: Bits, payoffs: Floats, tolerance: float | None, full: bool, deadline: Deadline
) -> Sets:
    """The leaves of a decision tree, grown a layer at a time until each is accurate."""
    count = len(inputs)
    layer, done = Sets(count, np.array([count]), np.arange(count)), []
    while True:
        finished = accurate(layer, payoffs, tolerance)
        done.append(layer.take(np.flatnonzero(finished)))
        if finished.all():
            sizes = np.concatenate([sets.sizes for sets in done])
            return Sets(count, sizes, np.concatenate([sets.members for sets in done]))
        layer = layer.take(np.flatnonzero(~finished))
        if sum(map(len, done)) + 2 * len(layer) > MAX_RULES:
            raise too_many_rules("this problem's decision tree")
        splits = _splits(inputs, payoffs, layer, full, deadline)
        sides = inputs[layer.members, splits.repeat(layer.sizes)].astype(np.intp)
        ones = np.add.reduceat(sides, layer.starts)
        members = layer.members[np.argsort(sides, kind="stable")]
        layer = Sets(count, np.concatenate([layer.sizes - ones, ones]), members)


def _splits(inputs: Bits, payoffs: Floats, layer: Sets, full: bool, deadline: Deadline) -> Indices:
    """For each set, the position whose flip most often matters, or that explains most variance."""
    best, splits = np.full(len(layer), -1.0), np.zeros(len(layer), dtype=np.intp)
    own = payoffs[layer.members]
    residuals = own - means(layer, payoffs).repeat(layer.sizes)
    for position, column in enumerate(inputs.T):
        sides = column[layer.members].astype(np.intp)
        ones = np.add.reduceat(sides, layer.starts)
        balance = ones * (layer.sizes - ones)
        if full:
            flipped = payoffs[layer.members ^ len(inputs) >> position + 1]
            gain = np.add.reduceat(np.abs(own - flipped), layer.starts)
        else:
            gain = np.add.reduceat(residuals * sides, layer.starts) ** 2 / balance.clip(min=1)
        better = (balance > 0) & (gain > best)
        best[better], splits[better] = gain[better], position
        if best.min() > 0 and deadline.passed():
            break
    return splits


def count_witnesses(inputs: Bits, payoffs: Floats, partition: Sets, deadline: Deadline) -> int:
    """How many inputs were found of which no two can share an exactly accurate rule."""
    packed = np.packbits(inputs, axis=1)
    chosen: dict[float, list[int]] = {}
    steps = _WITNESS_STEPS
    for row in partition.members[partition.starts[np.argsort(partition.sizes)]].tolist():
        alike = chosen.setdefault(payoffs[row], [])
        if alike and (steps < 0 or deadline.passed()):
            continue
        others = packed[payoffs != payoffs[row]] ^ packed[row] if alike else packed[:0]
        for witness in alike:
            steps -= others.size + 1000
            # The tightest rule around the two matches whatever differs only where they do.
            if (others & ~(packed[witness] ^ packed[row])).any(axis=1).all():
                break
        else:
            alike.append(row)
    return sum(map(len, chosen.values()))
