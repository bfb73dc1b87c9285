"""The difficulty model's inputs, against their definitions written out over every condition."""

import math
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcs_theory import Problem, Table, load_problem
from xcs_theory.difficulty.features import features
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import niches_of

OUTPUTS = st.integers(1, 4).flatmap(lambda n: st.lists(st.booleans(), min_size=2**n, max_size=2**n))


def by_definition(outputs):
    length = len(outputs).bit_length() - 1
    inputs = range(len(outputs))
    # A condition made from input x is a mask of the bits that it keeps.
    agreement = {
        (x, mask): fmean(outputs[y] == outputs[x] for y in inputs if (x ^ y) & mask == 0)
        for x, mask in product(inputs, inputs)
    }

    def expected(keep, value):
        return [
            sum(
                keep ** m.bit_count()
                * (1 - keep) ** (length - m.bit_count())
                * value(agreement[x, m])
                for m in inputs
            )
            for x in inputs
        ]

    def ln_mean(values):
        return math.log(fmean(values))

    accurate = {(x & m, m) for (x, m), share in agreement.items() if share == 1}
    right, wrong = expected(0.5, lambda a: a**20), expected(0.5, lambda a: (1 - a) ** 20)
    odds = [w / r for w, r in zip(wrong, right, strict=True)]
    orders = [min(m.bit_count() for m in inputs if agreement[x, m] == 1) for x in inputs]
    return {
        "length": length,
        "relevant": sum(
            any(outputs[x] != outputs[x ^ 1 << b] for x in inputs) for b in range(length)
        ),
        "accurate": math.log(len(accurate) / 3**length),
        "niches": ln_mean(2**order for order in orders),
        "accurate rule rarity": ln_mean(1 / chance for chance in expected(0.2, lambda a: a == 1)),
        "right streak rarity": ln_mean(1 / chance for chance in expected(0.2, lambda a: a**20)),
        "disagreement": -fmean(map(math.log, expected(0.2, lambda a: a))),
        "class rarity": ln_mean(1 / min(agreement[x, m] for m in inputs) for x in inputs),
        "wrong streak odds": ln_mean(each + 0.001 for each in odds),
        "worst wrong streak odds": math.log(1 + max(odds)),
    }


@given(OUTPUTS)
def test_features_are_as_defined(outputs):
    assert features(Lattice(np.array(outputs))) == pytest.approx(by_definition(outputs), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "count", "order", "accuracy"),
    [
        # Each input is a niche, and every other rule is right half of the time.
        ("parity:4", 32, 4, 1 / 2),
        ("hidden-parity:2,5", 8, 2, 1 / 2),
        # The best inaccurate rule is ####, which is wrong on 1111 alone.
        ("bits:0000000000000001", None, 4, 15 / 16),
        ("constant:3", 2, 0, None),
        # Too long to list every condition: [O] has 64 rules of 5 specific bits.
        ("mux:20", 64, 5, None),
    ],
)
def test_niches(name, count, order, accuracy):
    niches = niches_of(load_problem(name))
    assert (niches.order, niches.period) == (order, 2 * 2**order)
    assert count is None or niches.count == pytest.approx(count)
    assert niches.exact == (name != "mux:20")
    if niches.exact:
        assert niches.accuracy == pytest.approx(accuracy)
        assert niches.error == pytest.approx(accuracy and 2000 * accuracy * (1 - accuracy))


def test_only_a_short_boolean_function_has_a_lattice():
    tied = Problem("tied", Table.full([[1000, 1000], [0, 1000]]))
    others = [tied, *map(load_problem, ("woods1", "kk:fig5", "parity:13"))]
    assert [Lattice.of(problem) for problem in others] == [None] * 4
    assert Lattice.of(load_problem("bits:0010")).outputs.tolist() == [False, False, True, False]
