"""Payoffs over real inputs that are uniform on [0, 1): a decision diagram of threshold tests."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Attribute
from xcs_theory.conditions.boxes import OPEN, Boxes
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.table import Floats, Outcomes, Table

# The exact share of a box below a sum's threshold has a term for each of the box's corners.
MAX_SUMMED = 16
# A box that ends on a boundary does not reach past it, whether or not it includes its end.
_SLIVER = 1e-15
_ARRAYS = ("spans", "thresholds", "nodes", "payoffs", "weights")


class Step(NamedTuple):
    """From `node`, inputs go on to `then` if the sum over `span` is at least `low` and below
    `high`."""

    node: int
    span: tuple[int, int]
    low: float
    high: float
    then: int


@dataclass(frozen=True, eq=False)
class Regions(Inputs):
    """Test k gives the bit 1 if `sum(x[first:stop]) >= thresholds[k]`, with (first, stop) from
    `spans[k]`. Two spans are equal or disjoint, and the tests of one span are read in a row.

    `nodes`, `payoffs` and `weights` are those of a `Diagram` over these bits. So an input is drawn
    by drawing it uniformly, and keeping it with a chance in proportion to its leaf's weight.
    """

    length: int
    spans: NDArray[np.int32]
    thresholds: Floats
    nodes: NDArray[np.int32]
    payoffs: Floats
    weights: Floats | None = None

    @classmethod
    def of(cls, length: int, tests: list[tuple[int, int, float]], diagram: Diagram) -> "Regions":
        """`tests` has (first, stop, threshold) for each of the diagram's bits."""
        spans = np.array([test[:2] for test in tests], dtype=np.int32)
        if (spans[:, 1] - spans[:, 0]).max() > MAX_SUMMED:
            raise LimitError(f"a threshold can be on the sum of at most {MAX_SUMMED} inputs")
        thresholds = np.array([test[2] for test in tests], dtype=float)
        return cls(length, spans, thresholds, diagram.nodes, diagram.payoffs, diagram.weights)

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:  # type: ignore[override]
        return tuple(Attribute(f"x{at}", ()) for at in range(self.length))

    @cached_property
    def over_tests(self) -> Diagram:
        """The payoffs as a function of the tests' bits, without the weights."""
        return Diagram(len(self.spans), self.nodes, self.payoffs)

    @property
    def oblique(self) -> bool:
        """Whether some boundary is not parallel to the axes."""
        return any(step.span[1] - step.span[0] > 1 for step in self.steps)

    @cached_property
    def steps(self) -> list[Step]:
        """The diagram with one step for each span that a path reads, from the root down."""
        nodes, spans = self.nodes.tolist(), list(map(tuple, self.spans.tolist()))
        steps, reached = [], {len(nodes) - 1}
        for start in reversed(range(len(self.payoffs), len(nodes))):
            span = spans[nodes[start][0]]
            pending = [(start, 0.0, float(span[1] - span[0]))] * (start in reached)
            while pending:
                node, low, high = pending.pop()
                test, below, above = nodes[node]
                if low < high and test >= 0 and spans[test] == span:
                    cut = float(self.thresholds[test])
                    pending += (above, max(low, cut), high), (below, low, min(high, cut))
                elif low < high:
                    steps.append(Step(start, span, low, high, node))
                    reached.add(node)
        return steps

    def leaves_of(self, inputs: Floats) -> NDArray[np.intp]:
        """Each input's row of `payoffs`."""
        sums = np.column_stack([inputs[:, first:stop].sum(axis=1) for first, stop in self.spans])
        return self.over_tests.leaves_of((sums >= self.thresholds).view(np.uint8))

    def payoffs_of(self, inputs: Floats) -> Floats:
        return self.payoffs.take(self.leaves_of(inputs), axis=0)

    def sample(self, generator: np.random.Generator, count: int) -> Floats:
        """Shape (count, length): independent inputs."""
        parts, found = [], 0
        while found < count:
            drawn = generator.random((max(count, 64), self.length))
            if self.weights is not None:
                kept = self.weights[self.leaves_of(drawn)] / self.weights.max()
                drawn = drawn[generator.random(len(drawn)) < kept]
            parts.append(drawn)
            found += len(drawn)
        return np.concatenate(parts)[:count]

    def draw(self, generator: np.random.Generator) -> tuple[Floats, Floats]:
        inputs = self.sample(generator, 1)
        return inputs[0], self.payoffs_of(inputs)[0]

    def _weights_in(self, boxes: Boxes) -> Floats:
        """Shape (boxes, leaves): the volume of each box in each leaf, times the leaf's weight."""
        ends = _in_unit_cube(boxes)
        reaching: dict[int, Floats] = defaultdict(lambda: np.zeros(len(boxes)))
        reaching[len(self.nodes) - 1] = (ends[..., 1] - ends[..., 0]).prod(axis=1)
        for node, (first, stop), low, high, then in self.steps:
            reaching[then] += reaching[node] * _share_between(ends[:, first:stop], low, high)
        volumes = np.column_stack([reaching[leaf] for leaf in range(len(self.payoffs))])
        return volumes if self.weights is None else volumes * self.weights

    @cached_property
    def _leaf_weights(self) -> Floats:
        return np.asarray(self._weights_in(np.full((1, self.length, 2), OPEN))[0])

    def leaf_chances(self, boxes: Boxes) -> Floats:
        """Shape (boxes, leaves): the chance that an input lies in the box and ends at the leaf."""
        return self._weights_in(boxes) / float(self._leaf_weights.sum())

    def box_chances(self, boxes: Boxes) -> Floats:
        if self.weights is None:
            return np.asarray(np.diff(_in_unit_cube(boxes))[..., 0].prod(axis=1))
        return np.asarray(self.leaf_chances(boxes).sum(axis=1))

    @property
    def chances(self) -> Floats:
        """The chance of each row of `payoffs`."""
        return self._leaf_weights / float(self._leaf_weights.sum())

    @property
    def observed(self) -> Outcomes:
        """What a draw may pay, leaf by leaf."""
        return Outcomes(np.arange(len(self.payoffs)), self.payoffs, self.chances)

    def frequency(self, condition: str) -> Fraction:
        return Fraction(float(self.box_chances(self.box_space.boxes([condition]))[0]))

    def matched(self, condition: str) -> NDArray[np.intp]:
        """The rows of `payoffs` that the inputs which match a condition pay."""
        return np.flatnonzero(self._weights_in(self.box_space.boxes([condition]))[0])

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        return self.payoff_shares_of([(condition, action)])[0]

    def payoff_shares_of(self, rules: Sequence[tuple[str, int]]) -> list[dict[float, float]]:
        """For many rules at once, which is far quicker."""
        found = []
        boxes = self.box_space.boxes([condition for condition, _ in rules])
        for (_, action), weights in zip(rules, self._weights_in(boxes).tolist(), strict=True):
            totals: dict[float, float] = defaultdict(float)
            for payoff, weight in zip(self.payoffs[:, action].tolist(), weights, strict=True):
                totals[payoff] += weight
            found.append({p: w / sum(weights) for p, w in sorted(totals.items()) if w})
        return found

    observed_shares = payoff_shares

    def tabulate(self) -> Table:
        raise InputError(
            "this needs a finite list of inputs, but this problem draws its inputs from all real "
            "numbers in [0, 1); use a data set, or a problem over bits"
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}
        return {"length": np.array(self.length), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Regions":
        return cls(int(arrays["length"]), *(arrays[name] for name in _ARRAYS if name in arrays))


def _in_unit_cube(boxes: Boxes) -> Boxes:
    """One point has no volume, so an interval reaches up to the first float that it excludes."""
    low = boxes[..., 0].clip(0, 1)
    high = np.nextafter(boxes[..., 1].clip(-1, 1), np.inf).clip(low, 1)
    return np.stack([low, high], axis=-1)


def _share_between(ends: Boxes, low: float, high: float) -> Floats:
    """The share of each box in which the sum of the inputs lies between `low` and `high`."""
    if ends.shape[1] == 1:
        first, last = ends[:, 0].T
        common = np.minimum(last, high) - np.maximum(first, low)
        return np.where(common > _SLIVER, common / np.maximum(last - first, _SLIVER), 0)
    return np.array([float(_below(box, high) - _below(box, low)) for box in ends.tolist()])


def _below(box: list[list[float]], threshold: float) -> Fraction:
    """The share of a box in which the sum is below the threshold.

    It is a simplex's volume, corrected by inclusion and exclusion over the box's corners. The
    terms cancel almost wholly, so they are summed as integers.
    """
    scale = 2.0**64
    room = int(threshold * scale) - sum(int(low * scale) for low, _ in box)
    widths = [width for low, high in box if (width := int(high * scale) - int(low * scale))]
    sliver = int(_SLIVER * scale) * len(box)
    if not sliver < room < sum(widths) - sliver:
        return Fraction(room > sliver)
    signs = Counter({room: 1})
    for width in widths:
        signs.subtract({left - width: sign for left, sign in signs.items() if left > width})
    volume = sum(sign * left ** len(widths) for left, sign in signs.items())
    return Fraction(volume, math.factorial(len(widths)) * math.prod(widths))
