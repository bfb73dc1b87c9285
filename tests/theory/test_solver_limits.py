"""The solver at its limits: the clock, sizes that it cannot hold, and its own last check."""

import math
from itertools import count, product
from types import SimpleNamespace

import numpy as np
import pytest

from tests.oracles import minimiser as oracle
from tests.oracles.program import fewest_rules
from xcs_theory.analysis import analyze
from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.rulesets import effort, exact, listed
from xcs_theory.rulesets.minimiser import bounds, minimise
from xcs_theory.rulesets.solve import solve
from xcs_theory.rulesets.verify import SolverError, verify


def assert_valid(problem, rules, *, disjoint=True):
    """Exactly accurate and complete, checked on the table without the product's help."""
    inputs, payoffs = problem.table.inputs, problem.table.payoffs
    depth = np.zeros(payoffs.shape, dtype=int)
    for rule in rules:
        places = [place for place, symbol in enumerate(rule.condition) if symbol != "#"]
        rows = (inputs[:, places] == [int(rule.condition[place]) for place in places]).all(axis=1)
        assert set(payoffs[rows, rule.action]) == {rule.payoff}
        depth[rows, rule.action] += 1
    assert depth.min() == 1
    assert depth.max() == 1 or not disjoint


def sampled(name, rows):
    table = load_problem(name).table
    kept = np.random.default_rng(0).choice(len(table.inputs), rows, replace=False)
    return Problem("sampled", Table.of(table.inputs[kept], table.payoffs[kept]))


def least(problem, kind):
    return fewest_rules(problem.table.inputs, problem.table.payoffs, overlap=kind == "cover")


@pytest.mark.parametrize("kind", ["optimal", "cover"])
@pytest.mark.parametrize(
    "problem", [load_problem("random:7,3"), sampled("random:6,2", 50)], ids=["full", "sampled"]
)
def test_wherever_the_clock_stops_it_the_answer_is_valid_and_a_proved_one_is_the_same(
    problem, kind, monkeypatch
):
    calm, fewest, proofs = analyze(problem, rules=kind), least(problem, kind), []
    for patience in (2**power - 1 for power in range(16)):
        # A machine that stalls for a day after this many looks at the clock.
        looks = (86_400 * (look > patience) for look in count())
        monkeypatch.setattr(effort, "time", SimpleNamespace(monotonic=looks.__next__))
        found = analyze(problem, rules=kind)
        assert_valid(problem, found.rules, disjoint=kind == "optimal")
        assert found.lower_bound <= fewest <= found.size
        if found.proved and effort.OUT_OF_TIME in found.reasons.values():
            assert found.optima in (calm.optima, None)
            assert found.rules == calm.rules or not found.canonical
        elif found.proved:
            assert (found.rules, found.optima) == (calm.rules, calm.optima)
        else:
            assert (found.optima, found.ties, found.mhd_range) == (None, None, None)
            assert "not proved" in found.reasons["optima"]
        proofs.append(found.proved)
    assert (proofs[0], proofs[-1]) == (False, True)


def test_a_large_function_gets_a_valid_partition_marked_unproved():
    problem = load_problem("random:12,1")
    found = analyze(problem, time_limit=0.5)
    assert_valid(problem, found.rules)
    assert (found.proved, found.canonical) == (False, False)
    assert "UNPROVED" in dict(found.summary())["|[O]|"]


@pytest.mark.parametrize("kind", ["optimal", "cover"])
def test_the_methods_for_the_largest_classes_agree_with_the_plain_program(kind, monkeypatch):
    for module in (minimise, bounds):
        monkeypatch.setattr(module, "EXACT_POINTS", 20)
    monkeypatch.setattr(minimise, "_QUICK_STEPS", 0)
    problem = load_problem("random:7,3")
    found = solve(problem, kind, ties=False)
    assert (found.size, found.proved) == (least(problem, kind), True)


@pytest.mark.parametrize("kind", ["optimal", "cover"])
@pytest.mark.parametrize("problem", [load_problem("dv1"), sampled("mux:6", 40)], ids=repr)
def test_with_too_many_rules_to_list_the_answer_and_its_bound_hold(problem, kind, monkeypatch):
    for module in (exact, listed):
        monkeypatch.setattr(module, "_MAX_ENTRIES", 0)
    found = solve(problem, kind, patient=False)
    assert_valid(problem, found.rules, disjoint=kind == "optimal")
    assert 2 < found.lower_bound <= least(problem, kind) <= found.size


def test_a_tolerance_merges_the_far_payoffs_of_woods14():
    problem = load_problem("woods14")
    rows = zip(problem.table.inputs.tolist(), problem.table.payoffs.tolist(), strict=True)
    table = {"".join(map(str, x)): payoffs for x, payoffs in rows}
    # Its 3^16 conditions are too many, so intersect what each position's 0 and 1 match instead.
    sets = {frozenset(table)}
    for place, bit in product(range(16), "01"):
        sets |= {frozenset(x for x in one if x[place] == bit) for one in sets}
    sets.discard(frozenset())
    accurate = [[s for s in sets if oracle.is_accurate(table, s, a, 10)] for a in range(8)]
    ties = [oracle.partitions(frozenset(table), own) for own in accurate]

    found = analyze(problem, tolerance=10)
    assert (found.size, found.proved) == (sum(len(own[0]) for own in ties), True)
    assert found.size < 137
    assert found.optima == math.prod(map(len, ties))
    assert (found.accurate_rules, found.all_rules) == (sum(map(len, accurate)), 8 * len(sets))
    for action, own in enumerate(ties):
        assert {
            oracle.matched(table, r.condition) for r in found.rules if r.action == action
        } in own


def test_long_problems_are_measured_without_a_table():
    found = analyze("hidden-parity:3,100")
    # A rule is accurate when it specifies the 3 bits, whatever it does with the other 97.
    assert (found.accurate_rules, found.all_rules) == (16 * 3**97, 2 * 3**100)
    assert (found.optima, found.attainable, found.mhd, found.specificity) == (1, True, 2, 0.03)
    assert analyze("mux:135").specificity == 8 / 135


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("parity:40", {}, LimitError, "300,000 rules"),
        ("majority:101", {}, LimitError, "300,000 rules"),
        ("mux:37", {"tolerance": 10}, LimitError, "22 relevant bits"),
        ("mux:6", {"rules": "covers"}, InputError, "did you mean 'cover'"),
        ("mux:6", {"tolerance": 0}, InputError, "above 0"),
        ("mux:6", {"tolerance": math.nan}, InputError, "above 0"),
        ("mux:6", {"time_limit": 0}, InputError, "above 0"),
        ("mux:6", {"time_limit": math.nan}, InputError, "above 0"),
    ],
)
def test_refusals(name, options, error, words):
    with pytest.raises(error, match=words):
        analyze(name, **options)


@pytest.mark.parametrize(
    "problem",
    [load_problem("mux:6"), load_problem("mux:37"), load_problem("woods1")],
    ids=["table", "diagram", "don't-cares"],
)
def test_the_last_check_catches_each_kind_of_wrong_answer(problem):
    first, *rest = solve(problem).rules
    for rules, fault in (
        (rest, "miss an input"),
        ([first, first, *rest], "overlap"),
        ([Rule(first.condition, first.action, first.payoff + 1), *rest], "not accurate"),
        ([Rule("#" * problem.length, 0, first.payoff), *rest], "not accurate"),
    ):
        with pytest.raises(SolverError, match=fault):
            verify(problem, rules, disjoint=True, tolerance=None)
