"""What an input asks of the rules that match it, at any length.

Each measure is taken input by input on the decision diagram, for the input's best action: on all
inputs if they are few, and otherwise on a fixed sample. A rule is "made from" an input by keeping
each of its bits with some chance, as covering does.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Bits, Floats, Table

_ALL_INPUTS, _SAMPLE, _LEAST_SAMPLE = 4096, 1024, 128
# Nodes x inputs x positions: about a second's work for each order in which bits are dropped.
_EFFORT = 10**8
_RANDOM_ORDERS = 2
# Near the specificity at which XCS's search rests, and that of a young population.
_GENERAL, _YOUNG = 0.2, 0.5
# `solved_at` allows one mistake in 100.
_SOLVED_SHARE, _NEEDED_SHARE = 0.99, 0.95


@dataclass(frozen=True)
class Survey:
    """An input's order is that of its most general accurate rule. Past 12 bits, or with more than
    two payoffs, that rule is found greedily, so the orders are upper bounds.

    `order` is their mean, `niche` the mean of 2^order, and `solving_order` the mean order of the
    hardest 1% of inputs. `needed_order` is that of the next 4%, which `solved_at` cannot forgive.
    `sensitivity` is the mean number of bits that change the payoff when
    flipped. Among those, `blind_order` counts the most that undo one another's change, as parity's
    do, so that none is a guide without the rest; it too is a mean.

    `disagreements` are the chances that an input which a rule matches pays otherwise than the
    input it was made from, for rules that keep none, a fifth and a half of the bits. `guess` is the
    share of inputs on which the best constant answer is right.
    """

    relevant: int
    order: float
    niche: float
    solving_order: float
    needed_order: float
    sensitivity: float
    blind_order: float
    disagreements: tuple[float, float, float]
    guess: float


class _Inputs:
    """Some inputs of a diagram, each with the leaves that pay otherwise for its best action."""

    def __init__(self, diagram: Diagram, bits: Bits) -> None:
        self.diagram, self.bits = diagram, bits
        payoffs = diagram.payoffs_of(bits)
        self.actions, self.paid = payoffs.argmax(axis=1), payoffs.max(axis=1)
        self._others = diagram.payoffs[:, self.actions] != self.paid
        heights = [0] * len(diagram.payoffs)
        for _, low, high in diagram.nodes[len(heights) :].tolist():
            heights.append(1 + max(heights[low], heights[high]))
        self._layers = [np.flatnonzero(np.equal(heights, h)) for h in range(1, max(heights) + 1)]

    def disagreement(self, kept: Floats) -> Floats:
        """For each input, the share of other payoffs that a rule made from it meets. `kept` is the
        chance of keeping each bit, with the shape (length, inputs). It is 0 just if accurate."""
        ones = 0.5 + kept * (self.bits.T - 0.5)
        shares = np.empty((len(self.diagram.nodes), len(self.bits)))
        shares[: len(self._others)] = self._others
        for layer in self._layers:
            positions, low, high = self.diagram.nodes[layer].T
            shares[layer] = shares[low] * (1 - ones[positions]) + shares[high] * ones[positions]
        root: Floats = shares[-1]
        return root

    def changed(self, *positions: NDArray[np.intp] | int) -> NDArray[np.bool_]:
        """Whether each input pays otherwise with these positions flipped."""
        bits, rows = self.bits.copy(), np.arange(len(self.bits))
        for position in positions:
            bits[rows, position] ^= 1
        changed: NDArray[np.bool_] = self.diagram.payoffs_of(bits)[rows, self.actions] != self.paid
        return changed

    def orders(self, dropping: list[int]) -> Floats:
        """Of the rules that are left when each position in turn is made #, if that is accurate."""
        kept = np.zeros(self.bits.T.shape)
        kept[dropping] = 1
        for position in dropping:
            kept[position] = 0
            kept[position] = self.disagreement(kept) > 0
        orders: Floats = kept.sum(axis=0)
        return orders


def _diagram_of(table: Table) -> Diagram:
    """A complete table of bits, with equal sub-tables merged."""
    payoffs, at = np.unique(table.payoffs, axis=0, return_inverse=True)
    nodes = [np.column_stack([np.full(len(payoffs), -1), *[np.arange(len(payoffs))] * 2])]
    for position in reversed(range(table.length)):
        pairs = at.reshape(-1, 2)
        at, split = pairs[:, 0].copy(), pairs[:, 0] != pairs[:, 1]
        distinct, which = np.unique(pairs[split], axis=0, return_inverse=True)
        at[split] = sum(map(len, nodes)) + which.ravel()
        nodes.append(np.column_stack([np.full(len(distinct), position), distinct]))
    return Diagram(table.length, np.concatenate(nodes).astype(np.int32), payoffs)


def _blind_orders(inputs: _Inputs, flips: NDArray[np.bool_], read: list[int]) -> Floats:
    # Each input's sensitive positions come first, so that pairs of the others are never tried.
    ranked = np.argsort(~flips, axis=0, kind="stable")[: flips.sum(axis=0).max(initial=0)]
    sensitive, positions = np.take_along_axis(flips, ranked, 0), np.array(read, np.intp)[ranked]
    linked = sensitive.astype(float)
    for first in range(len(ranked)):
        for second in range(first):
            undone = sensitive[first] & ~inputs.changed(positions[first], positions[second])
            linked[[first, second]] += undone
    most: Floats = linked.max(axis=0, initial=0)
    return most


def _mean_between(values: Floats, chances: Floats, low: float, high: float) -> float:
    """The mean of the values between two quantiles."""
    rising = np.argsort(values)
    within = np.diff(chances[rising].cumsum().clip(low, high), prepend=low)
    return float(np.average(values[rising], weights=within))


@lru_cache(maxsize=8)
def survey_of(problem: Problem) -> Survey | None:
    """None unless the problem is single-step and every string of bits occurs; and None if its
    diagram is too large to survey in a few seconds."""
    if problem.transitions or problem.dont_cares or not problem.inputs.binary:
        return None
    diagram = problem.diagram or _diagram_of(problem.table)
    read, random = sorted(diagram.reading_order()), np.random.default_rng(0)
    if problem.inputs.count <= _ALL_INPUTS:
        bits, chances = problem.table.inputs, problem.table.weights
    else:
        size = min(_SAMPLE, _EFFORT // (len(diagram.nodes) * max(1, len(read))))
        if size < _LEAST_SAMPLE:
            return None
        bits, chances = np.array([problem.payoffs.draw(random)[0] for _ in range(size)]), None
    chances = np.full(len(bits), 1 / len(bits)) if chances is None else chances / chances.sum()

    inputs = _Inputs(diagram, bits)
    flips = np.array([inputs.changed(at) for at in read], bool).reshape(len(read), len(bits))
    if lattice := Lattice.of(problem):
        orders = np.log2(lattice.niche)
    else:
        weakest_first = np.argsort(flips @ chances, kind="stable")
        tries = [weakest_first, *(random.permutation(len(read)) for _ in range(_RANDOM_ORDERS))]
        orders = np.min([inputs.orders([read[at] for at in each]) for each in tries], axis=0)
    blind = _blind_orders(inputs, flips, read)
    none, general, young = (
        float(inputs.disagreement(np.full(bits.T.shape, kept)) @ chances)
        for kept in (0, _GENERAL, _YOUNG)
    )
    return Survey(
        relevant=len(read),
        order=float(orders @ chances),
        niche=float(2**orders @ chances),
        solving_order=_mean_between(orders, chances, _SOLVED_SHARE, 1),
        needed_order=_mean_between(orders, chances, _NEEDED_SHARE, _SOLVED_SHARE),
        sensitivity=float(flips.sum(axis=0) @ chances),
        blind_order=float(blind @ chances),
        disagreements=(none, general, young),
        guess=float(np.bincount(inputs.actions, chances).max()),
    )
