import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from xcs_sim.learners.parameters import Parameters
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.symbolic import learning, learning_derivations
from xcs_theory.symbolic.learning import LAWS
from xcs_theory.symbolic.learning_values import (
    best_inaccurate,
    hidden_share,
    law_values,
    recovery_updates,
    separating_settings,
)


@pytest.mark.parametrize("name", LAWS)
def test_the_derivation_gives_the_closed_form(name):
    law = LAWS[name]
    assert sp.simplify((law.derive() / law.expression).rewrite(sp.erf)) == 1


@pytest.mark.parametrize(
    ("theta_sub", "beta", "epsilon_0"),
    [(31, 0.13870, 58.527), (63, 0.08200, 30.233), (127, 0.04739, 15.368), (255, 0.02687, 7.748)],
)
def test_nakatas_published_settings(theta_sub, beta, epsilon_0):
    found = separating_settings(theta_sub / (theta_sub + 1))
    assert found.theta_sub == theta_sub
    assert (round(found.beta, 5), round(found.epsilon_0, 3)) == (beta, epsilon_0)


@pytest.mark.parametrize(
    ("accuracy", "updates"), [(0.5, 2), (0.9, 9), (0.7, 3), (1 - 2**-30, 2**30 - 1)]
)
def test_separating_settings_make_the_two_errors_meet(accuracy, updates):
    found = separating_settings(accuracy, 100)
    assert found.theta_sub == updates
    inaccurate = learning.INACCURATE_ERROR(R=100, beta=found.beta, c=accuracy, t=updates)
    assert inaccurate == pytest.approx(found.epsilon_0, rel=1e-9)


def updated(payoffs, prediction, error, beta):
    for payoff in payoffs:
        error += beta * (abs(payoff - prediction) - error)
        prediction += beta * (payoff - prediction)
    return error


def test_errors_agree_with_every_sequence_of_payoffs():
    mean = sum(
        math.prod(0.8 if paid else 0.2 for paid in payoffs) * updated(payoffs, 50, 0, 0.3)
        for payoffs in itertools.product((0, 50), repeat=7)
    )
    assert learning.INACCURATE_ERROR(R=50, beta=0.3, c=0.8, t=7) == pytest.approx(mean)
    assert learning.ACCURATE_ERROR(R=50, beta=0.3, t=7) == pytest.approx(
        updated([50] * 7, 0, 50, 0.3)
    )


@pytest.mark.parametrize(
    ("beta", "epsilon_0"), [(0.2, 10), (0.01, 5), (0.01, 11), (1, 10), (0.9, 1)]
)
def test_recovery_is_the_first_update_below_epsilon_0(beta, epsilon_0):
    first = next(
        t for t in itertools.count() if updated([0] + [1000] * t, 1000, 0, beta) < epsilon_0
    )
    assert recovery_updates(beta, epsilon_0) == first
    if first:
        assert hidden_share(0.9, beta, epsilon_0) == 0.9**first


def test_population_laws_agree_with_every_population_of_two_rules():
    s, chances = Fraction(2, 5), {}
    for *condition, action in itertools.product("01#", "01#", "01#", (0, 1)):
        chances["".join(condition), action] = (
            math.prod(1 - s if symbol == "#" else s / 2 for symbol in condition) / 2
        )

    def some(has):
        pairs = itertools.product(chances, repeat=2)
        return float(sum(chances[a] * chances[b] for a, b in pairs if has(*a) or has(*b)))

    shared = {"N": 2, "s": 0.4}
    assert learning.INPUT_COVERED(l=3, **shared) == pytest.approx(some(lambda x, _: "1" not in x))
    assert learning.ACTION_COVERED(l=3, n=2, **shared) == pytest.approx(
        some(lambda x, action: "1" not in x and action)
    )
    assert learning.SCHEMA_PRESENT(k=2, n=2, **shared) == pytest.approx(
        some(lambda x, action: x.startswith("10") and action)
    )


def empty_share(size, frequency, refills):
    """The exact chain of a niche's count: two offspring join, then two of N + 2 rules go."""
    moves = np.zeros((size + 1, size + 1))
    for count in range(size + 1):
        births = refills if count == 0 and refills else {2: frequency}
        for born, chance in {**births, 0: 1 - sum(births.values())}.items():
            held = min(count + born, size + 2)
            for lost in range(3):
                ways = math.comb(held, lost) * math.comb(size + 2 - held, 2 - lost)
                if ways:
                    moves[count, held - lost] += chance * ways / math.comb(size + 2, 2)
    equations = moves.T - np.eye(size + 1)
    equations[-1] = 1
    return np.linalg.solve(equations, np.eye(size + 1)[-1])[0]


def test_niche_loss_agrees_with_the_exact_chain_and_the_usual_form_does_not():
    size, p = 500, 0.012
    exact = empty_share(size, p, None)
    assert learning.NICHE_LOSS(N=size, p=p) == pytest.approx(exact, rel=0.05)
    assert learning.NICHE_LOSS.as_usual(N=size, p=p) < exact / 4
    assert learning.NICHE_LOSS_WITH_COVERING(N=size, p=p, n=2) == pytest.approx(
        empty_share(size, p, {3: p, 1: 3 * p}), rel=0.05
    )


def test_the_usual_niche_loss_is_that_of_a_ga_with_one_offspring():
    size, p = learning_derivations.N, learning_derivations.p
    mean = sp.Symbol("mean", positive=True)
    limit = sp.limit(learning.NICHE_LOSS.usual.subs(p, mean / size), size, sp.oo)
    assert learning_derivations.niche_loss(offspring=1).subs(p, mean / size) == limit


def test_numbers_keep_their_digits_where_floats_would_not():
    assert learning.INPUT_COVERED(N=1000, l=1000, s=1) == pytest.approx(1000 * 2.0**-1000, abs=0)
    assert learning.NICHE_LOSS_WITH_COVERING(N=4000, p=0.1, n=2) == pytest.approx(
        math.exp(-300) / 4, rel=0.01, abs=0
    )


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: learning.ERROR(R=1000), InputError, "takes R, c"),
        (lambda: learning.ERROR(R=1000, c=75), InputError, "c must be 0 to 1"),
        (lambda: learning.ERROR(R=math.nan, c=1), InputError, "R must be"),
        (lambda: learning.HIDING_IMBALANCE(R=10, epsilon_0=6), LimitError, "at most R / 2"),
        (lambda: learning.SEPARATING_EXPERIENCE(c=1), LimitError, "no finite value"),
        (lambda: learning.ERROR(R=1000, c="0.5"), InputError, "c must be 0 to 1"),
        (lambda: learning.ACTION_COVERED(N=9, l=3, n=0.1, s=1), InputError, "1 or more"),
        (lambda: learning.GRADIENT_RATE(N=10, beta=0.2, size=16), LimitError, "at least size"),
        (lambda: hidden_share(0.5, 0.01, 20), LimitError, "one wrong answer to lift"),
        (lambda: law_values("mux:6", k=7), InputError, "at most the length"),
        (lambda: law_values("mux:6", i=-1), InputError, "i must be"),
        (lambda: law_values("mux:6", c=0.9, i=2), InputError, "not both"),
        (lambda: separating_settings(1), InputError, "0.5 to 1"),
        (lambda: law_values("mux:6", population=4), InputError, "unknown symbol"),
        (lambda: law_values("mux:6", s=2), InputError, "s must be 0 to 1"),
    ],
)
def test_bad_values_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_best_inaccurate_rule():
    # In a multiplexer it leaves the address free and gives all data bits but one the same value.
    assert [best_inaccurate(load_problem(f"mux:{n}")) for n in (3, 6, 11)] == [
        3 / 4,
        7 / 8,
        15 / 16,
    ]
    assert best_inaccurate("parity:5") == 0.5
    assert best_inaccurate(load_problem("constant:3")) is None
    partial = Problem("partial", Table.of([[0, 0], [0, 1], [1, 0]], [[5], [5], [7]]))
    assert best_inaccurate(partial) == 2 / 3


def test_the_numbers_of_a_problem():
    found = law_values("mux:11", N=800)
    assert {
        "l": 11,
        "n": 2,
        "k": 4,
        "size": 32,
        "p": 1 / 32,
        "i": 15,
    }.items() <= found.symbols.items()
    assert found.values["gradient_rate"] == pytest.approx(0.2 / 25)
    assert found.values["niche_loss"] == pytest.approx(math.exp(-0.75 * 25))
    assert found.separation.theta_sub == 15
    assert not found.reasons
    assert "gradient_rate" in found._repr_html_()


def test_the_defaults_are_the_standard_preset():
    symbols, standard = law_values("mux:3").symbols, Parameters()
    assert [symbols[name] for name in ("N", "beta", "mu", "t", "epsilon_0")] == [
        getattr(standard, name)
        for name in ("population_size", "beta", "mu", "theta_sub", "epsilon_0")
    ]
    assert symbols["s"] == pytest.approx(1 - standard.p_wildcard)


def test_what_a_problem_does_not_give_is_missing_with_the_reason():
    large = law_values("mux:20")
    assert large.values["error"] is None
    assert "give c" in large.reasons["error"]
    assert law_values("mux:20", c=31 / 32).separation.theta_sub == 31
    assert "every rule is accurate" in law_values("constant:2").reasons["separation"]
    assert law_values("woods1").symbols["p"] == 1 / (16 * 8)
