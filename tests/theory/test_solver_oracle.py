"""The solver against brute force and against the plain integer program."""

import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles import minimiser as oracle
from tests.oracles.program import fewest_rules
from xcs_theory.analysis import analyze
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.minimiser import minimise
from xcs_theory.rulesets.presence import presence
from xcs_theory.rulesets.solve import KINDS, solve

LISTED_TIES = 150


def strings(length):
    return ["".join(bits) for bits in product("01", repeat=length)]


@st.composite
def tables(draw, lengths=(2, 3, 4, 4), levels=None, dont_cares=False):
    """Classification problems with 2 to 4 actions or, given `levels`, free payoffs."""
    inputs = strings(draw(st.sampled_from(lengths)))
    # Hypothesis draws long lists that are mostly one value, and those have dull rule sets.
    dice = random.Random(draw(st.integers(0, 2**32)))
    if dont_cares:
        inputs = sorted(dice.sample(inputs, dice.randint(1, min(len(inputs) - 1, 12))))
    if levels:
        actions = draw(st.integers(1, 2))
        return {x: tuple(dice.choices(levels, k=actions)) for x in inputs}
    actions = range(draw(st.sampled_from([2, 2, 3, 4])))
    outputs = dice.choices(actions, [draw(st.integers(1, 3)) for _ in actions], k=len(inputs))
    return {
        x: tuple(1000 * (a == y) for a in actions) for x, y in zip(inputs, outputs, strict=True)
    }


def problem_of(table):
    return Problem("drawn", Table.of([list(map(int, x)) for x in table], list(table.values())))


def table_of(problem):
    rows = zip(problem.table.inputs.tolist(), problem.table.payoffs.tolist(), strict=True)
    return {"".join(map(str, x)): tuple(payoffs) for x, payoffs in rows}


def hold_to_brute_force(table, kind, tolerance=None, weights=None, problem=None):
    found = analyze(problem or problem_of(table), rules=kind, tolerance=tolerance)
    truth = oracle.BruteForce(table, kind, tolerance, weights)
    names = {r: (oracle.matched(table, r.condition), r.action) for r in found.ties.rules}

    def named(rules):
        return frozenset(names[rule] for rule in rules)

    assert (found.size, found.lower_bound, found.proved) == (truth.size, truth.size, True)
    assert len(found.rules) == found.size
    assert named(found.rules) in truth
    assert found.optima == found.ties.count() == truth.optima
    assert found.attainable == truth.attainable
    assert (found.accurate_rules, found.all_rules) == (len(truth.accurate), truth.all_rules)
    assert found.accurate_share == len(truth.accurate) / truth.all_rules
    assert named(names) == {rule for group in truth.groups for tie in group for rule in tie}
    assert named(found.maximally_general) == named(names) & truth.general
    most_general = found.ties.closest([r in found.maximally_general for r in found.ties.rules])
    assert (set(most_general) <= set(found.maximally_general)) == truth.attainable
    for rule, (inputs, action) in names.items():
        assert rule.payoff == pytest.approx(oracle.mean_payoff(table, inputs, action, weights))
        assert rule.condition.count("#") == max(
            other.count("#") for other in oracle.spellings(table)[inputs]
        )

    def mhd(rules):
        return oracle.mhd([(rule.condition, rule.action) for rule in rules])

    assert found.mhd == pytest.approx(mhd(found.rules))
    if truth.optima <= LISTED_TIES:
        ties = list(found.ties)
        assert (len(ties), set(map(named, ties))) == (truth.optima, set(truth))
        spread = list(map(mhd, ties))
        assert found.canonical
        assert found.mhd == pytest.approx(min(spread))
        assert found.mhd_range == pytest.approx((min(spread), max(spread)))

    dice = random.Random(0)
    weights = {name: dice.randint(-2, 5) for name in names.values()}
    closest = named(found.ties.closest([weights[names[rule]] for rule in found.ties.rules]))
    assert closest in truth
    assert sum(map(weights.get, closest)) == truth.greatest(weights.get)


@pytest.mark.parametrize("kind", KINDS)
class TestAgainstBruteForce:
    @given(tables())
    def test_classification(self, kind, table):
        hold_to_brute_force(table, kind)

    @given(tables(levels=(-50, 0, 0, 0.1, 700)))
    def test_graded_payoffs(self, kind, table):
        hold_to_brute_force(table, kind)

    @given(tables(lengths=(2, 3, 4, 5), dont_cares=True))
    def test_dont_cares(self, kind, table):
        hold_to_brute_force(table, kind)

    # Several of these tolerances equal some rule's error, which is then not below them.
    @given(
        tables(levels=(0, 10, 20, 100)) | tables(levels=(0, 10, 20, 100), dont_cares=True),
        st.sampled_from([3.75, 5, 7.5, 10, 25, 40]),
    )
    def test_tolerance(self, kind, table, tolerance):
        hold_to_brute_force(table, kind, tolerance)

    @settings(max_examples=10)
    @given(tables(lengths=(5,), levels=(0, 0, 1)))
    def test_five_bits(self, kind, table):
        hold_to_brute_force(table, kind)

    @pytest.mark.parametrize("name", ["random:6,1", "random:6,2", "layered-mux:6", "position:3"])
    def test_named(self, kind, name):
        hold_to_brute_force(table_of(load_problem(name)), kind)


@given(tables() | tables(lengths=(5, 6)) | tables(lengths=(4, 5), dont_cares=True))
def test_the_optimal_rules_are_complete_accurate_and_disjoint(table):
    for rules in (solve(problem_of(table), ties=ties).rules for ties in (True, False)):
        met = [(x, r.action, r.payoff) for r in rules for x in oracle.matched(table, r.condition)]
        assert sorted(met) == [(x, *pair) for x in table for pair in enumerate(table[x])]


@given(tables(lengths=(3, 4, 5), levels=(0, 1)), st.sampled_from(KINDS), st.data())
def test_no_measure_changes_when_inputs_are_permuted_or_negated(table, kind, data):
    length = len(next(iter(table)))
    order = data.draw(st.permutations(range(length)))
    flips = data.draw(st.lists(st.booleans(), min_size=length, max_size=length))
    moved = {"".join(str(int(x[i]) ^ flips[i]) for i in order): table[x] for x in table}
    one, other = (analyze(problem_of(t), rules=kind) for t in (table, moved))
    for key in ("size", "optima", "attainable", "accurate_share", "mhd", "mhd_range"):
        assert getattr(one, key) == getattr(other, key), key


@pytest.mark.parametrize("kind", ["optimal", "cover"])
@given(tables(lengths=(4,)) | tables(lengths=(5,), dont_cares=True))
def test_the_methods_for_large_classes_agree_with_brute_force_on_small_ones(kind, table):
    truth = oracle.BruteForce(table, kind)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(minimise, "_FEW_POINTS", 0)
        patch.setattr(minimise, "_QUICK_STEPS", 0)
        patch.setattr(minimise, "_WORTH_PROBING", range(1000))
        found = solve(problem_of(table), kind, ties=False)
        assert (found.size, found.proved) == (truth.size, True)
        # Without ties, a class whose size is settled at once lists no rules, and may not know.
        assert found.attainable in (truth.attainable, None)
        tied = solve(problem_of(table), kind)
        assert (tied.optima, tied.attainable) == (truth.optima, truth.attainable)


@pytest.mark.parametrize("kind", ["optimal", "cover"])
@pytest.mark.parametrize("name", ["random:7,1", "random:7,2", "random:8,1", "random:8,2", "maze4"])
def test_sizes_past_brute_force_agree_with_the_plain_program(name, kind):
    table = load_problem(name).table
    found = solve(load_problem(name), kind, ties=False)
    assert found.proved
    assert found.size == fewest_rules(table.inputs, table.payoffs, overlap=kind == "cover")


@pytest.mark.parametrize("kind", ["optimal", "cover"])
def test_a_half_filled_table_agrees_with_the_plain_program(kind):
    full = load_problem("random:8,3").table
    kept = np.random.default_rng(0).random(256) < 0.5
    table = Table.of(full.inputs[kept], full.payoffs[kept])
    found = solve(Problem("half", table), kind, ties=False)
    assert found.proved
    assert found.size == fewest_rules(table.inputs, table.payoffs, overlap=kind == "cover")


@pytest.mark.parametrize("name", ["carry:4", "bits:0111010011110010", "position:4", "random:5,1"])
def test_the_range_of_mhd_holds_over_thousands_of_ties(name):
    found = analyze(name)
    spread = []
    for tie in found.ties:
        grid = np.array([[*rule.condition, rule.action] for rule in tie])
        spread.append((grid[:, None] != grid).sum(axis=2).mean())
    assert found.mhd_range == pytest.approx((min(spread), max(spread)))


@given(tables(lengths=(3, 4), dont_cares=True) | tables(lengths=(3,)), st.randoms())
def test_presence_is_taken_against_the_closest_tie_in_any_spelling(table, dice):
    problem, truth = problem_of(table), oracle.BruteForce(table)
    held = {
        rule
        for rule in sorted(truth.accurate, key=lambda r: (sorted(r[0]), r[1]))
        if dice.random() < 0.5
    }
    population = [(oracle.spellings(table)[inputs][0], action, 1) for inputs, action in held]
    found = presence(problem, solve(problem).ties, population)
    assert found.percent == pytest.approx(100 * truth.greatest(held.__contains__) / truth.size)
