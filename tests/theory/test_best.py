"""The best action map, against brute force."""

from itertools import product
from math import prod
from unittest.mock import patch

import pytest
from hypothesis import given

from tests.oracles import minimiser as oracle
from tests.theory.test_solver_oracle import problem_of, table_of, tables
from xcs_theory.analysis import analyze
from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.rulesets import listed
from xcs_theory.rulesets.solve import solve
from xcs_theory.rulesets.verify import SolverError, verify_best


def best_actions(table):
    """For each set of inputs that a condition matches, the actions that are best at all of them."""
    actions = range(len(next(iter(table.values()))))
    return {
        inputs: best
        for inputs in oracle.spellings(table)
        if (best := [a for a in actions if all(table[x][a] == max(table[x]) for x in inputs)])
    }


def hold_to_brute_force(table, problem):
    best, found = best_actions(table), analyze(problem, rules="best")
    partitions = oracle.partitions(frozenset(table), list(best))
    general = {one for one in best if not any(one < other for other in best)}
    inputs = {rule: oracle.matched(table, rule.condition) for rule in found.ties.rules}

    assert (found.size, found.proved) == (len(partitions[0]), True)
    assert found.optima == sum(prod(len(best[one]) for one in each) for each in partitions)
    assert found.attainable == any(each <= general for each in partitions)
    assert found.maximally_general == {rule for rule in inputs if inputs[rule] in general}
    assert found.accurate_rules == analyze(problem).accurate_rules
    for rule, own in inputs.items():
        assert rule.payoff == pytest.approx(oracle.mean_payoff(table, own, rule.action))
    if found.optima <= 300:
        assert {frozenset((inputs[r], r.action) for r in tie) for tie in found.ties} == {
            frozenset(rules)
            for each in partitions
            for rules in product(*([(one, a) for a in best[one]] for one in each))
        }
        mhds = [oracle.mhd([(r.condition, r.action) for r in tie]) for tie in found.ties]
        assert found.mhd_range == pytest.approx((min(mhds), max(mhds)))


def with_actions(table):
    """More actions, which pay what other inputs do, so that they tie in many ways."""
    rows = list(table.values())
    return {x: rows[at] + rows[-at] + rows[at - 1][:1] for at, x in enumerate(table)}


GRADED = tables(levels=(0, 5, 9)) | tables(lengths=(3, 4, 5), levels=(0, 9), dont_cares=True)


@given(tables() | tables(dont_cares=True) | GRADED | GRADED.map(with_actions))
def test_tables(table):
    hold_to_brute_force(table, problem_of(table))


@pytest.mark.parametrize("name", ["layered-count-ones:4,4", "layered-count-ones:2,3", "kk:fig5"])
def test_named(name):
    problem = load_problem(name)
    hold_to_brute_force(table_of(problem), problem)


@pytest.mark.parametrize(
    ("name", "size"),
    # An address and its data bit make a rule. Two bits that tie on 01 and 10 need only one.
    [("decoder:3", 8), ("position:4", 5), ("mux:135", 256), ("layered-count-ones:2,100", 2)],
)
def test_known_sizes(name, size):
    found = solve(load_problem(name), "best")
    assert (found.size, found.proved) == (size, True)


@given(GRADED.map(with_actions))
def test_with_too_many_rules_to_list_the_bound_holds(table):
    fewest = len(oracle.partitions(frozenset(table), list(best_actions(table)))[0])
    with patch.object(listed, "_MAX_ENTRIES", 0):
        found = solve(problem_of(table), "best", patient=False)
    assert found.lower_bound <= fewest <= found.size


def test_a_tolerance_is_refused():
    with pytest.raises(InputError, match="tolerance"):
        analyze("mux:6", rules="best", tolerance=10)


def test_the_last_check_catches_each_kind_of_wrong_answer():
    problem = load_problem("mux:6")
    first, *rest = solve(problem, "best").rules
    for rules in (rest, [first, first, *rest], [Rule(first.condition, 1 - first.action, 0), *rest]):
        with pytest.raises(SolverError):
            verify_best(problem, rules)
