"""The search that serves tables with too many rules to list, and who waits for it."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.benchmarks import tables
from tests.oracles import minimiser as oracle
from tests.theory.test_nominal import drawn, nominal
from tests.theory.test_solver_limits import assert_valid
from xcs_theory import Problem, Table, analyze, load_problem
from xcs_theory.rulesets import effort, listed
from xcs_theory.rulesets.candidates import distinct
from xcs_theory.rulesets.classes.split import rows_of
from xcs_theory.rulesets.solve import solve, ties_of


def with_looks(looks, work, *arguments, **options):
    """On a machine whose time limit of 60 s lasts for so many looks at the clock."""
    with pytest.MonkeyPatch.context() as patch:
        clock = (60 * look / looks for look in count())
        patch.setattr(effort, "time", SimpleNamespace(monotonic=clock.__next__))
        return work(*arguments, **options)


@pytest.mark.parametrize("kind", ["optimal", "cover"])
@settings(max_examples=15)
@given(case=drawn() | drawn((0, 5, 700)))
def test_it_finds_the_optimum_of_a_small_table_and_its_bound_holds(kind, case):
    truth = oracle.BruteForce(case[1], kind)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listed, "_MAX_ENTRIES", -1)
        found = with_looks(6000, solve, nominal(*case), kind)
    assert found.lower_bound <= truth.size == found.size
    named = [(oracle.matched(case[1], rule.condition), rule.action) for rule in found.rules]
    assert set(named) <= truth.accurate


@settings(max_examples=15)
@given(drawn((0, 10, 20, 100), weighted=True), st.sampled_from([None, 6, 25]))
def test_under_a_tolerance_and_among_tied_best_actions_its_bound_holds(case, tolerance):
    problem, kind = nominal(*case), "optimal" if tolerance else "best"
    least = solve(problem, kind, tolerance=tolerance)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listed, "_MAX_ENTRIES", -1)
        found = solve(problem, kind, tolerance=tolerance, patient=False)
    assert found.lower_bound <= least.size <= found.size


@pytest.mark.parametrize("options", [{}, {"kind": "cover"}, {"tolerance": 1}], ids=str)
def test_a_sample_of_the_20_multiplexer_needs_no_more_than_its_64_rules(options):
    problem = tables.family("mux:20", 1500)
    found = solve(problem, **options, patient=False)
    assert_valid(problem, found.rules, disjoint="kind" not in options)
    assert found.size <= 64


def test_a_proof_ends_the_search_with_the_same_rules_on_any_machine():
    # Parity of 3 bits among 24 has 8 conditions, and a sample this dense cannot do with fewer.
    problem = tables.family("hidden-parity:3,24", 4500)
    fast, slow = (with_looks(looks, solve, problem) for looks in (10**7, 10**5))
    assert (fast.size, fast.proved, slow.proved) == (16, True, True)
    assert fast.rules == slow.rules
    assert {rule.condition[3:] for rule in fast.rules} == {"#" * 21}


@pytest.mark.parametrize("kind", ["optimal", "cover", "best"])
def test_wherever_the_clock_stops_it_the_answer_is_valid_and_time_helps(kind):
    problem = tables.sample("random", (3,) * 16, 250, tables.coin())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listed, "_MAX_ENTRIES", -1)
        found = [with_looks(looks, solve, problem, kind) for looks in (1, 40, 150, 500, 8000)]
    assert not any(each.proved for each in found)
    assert found[-1].size < found[0].size
    assert max(each.lower_bound for each in found) <= min(each.size for each in found)


@pytest.mark.parametrize(
    "problem", [tables.family("mux:20", 2000), tables.sample("", (3,) * 60, 9000, tables.coin())]
)
def test_nobody_waits_for_the_ties_of_a_table_that_cannot_be_listed(problem, monkeypatch):
    monkeypatch.setattr(distinct, "Sets", None)
    monkeypatch.setattr(listed, "trees", None)
    ties, reason = ties_of(problem, "optimal", None, 20)
    assert ties is None
    assert "more than 18,000,000" in reason


@pytest.mark.parametrize("levels", [(2,) * 10, (3,) * 9, (2, 5, 2, 9, 4, 2, 2, 3)])
def test_the_forecast_lets_a_list_through_that_just_fits(levels):
    rows = rows_of(tables.sample("", levels, 150, tables.coin()), False)
    budget = effort.Budget(10**9, "")
    entries = len(distinct.distinct_rules(rows, budget).members)
    assert len(distinct.distinct_rules(rows, effort.Budget(10**9 - budget.steps + 1, ""))) > 150
    assert distinct._far_too_many(rows, entries / len(rows) / 4)


@pytest.mark.parametrize("name", ["dv1", "woods1", "random:6,1"])
def test_the_ties_alone_are_those_of_the_whole_solve(name):
    ties, whole = (
        ties_of(load_problem(name), "optimal", None, 60)[0],
        solve(load_problem(name)).ties,
    )
    assert (ties.rules, ties.edges.tolist()) == (whole.rules, whole.edges.tolist())


def test_without_metrics_only_the_rules_are_worked_out():
    found = analyze("dv1", metrics=False)
    assert (found.size, found.proved, found.optima, found.accurate_share) == (62, True, None, None)
    assert all("not asked for" in reason for reason in found.reasons.values())


def test_a_table_with_a_payoff_for_each_row_is_proved_at_once(monkeypatch):
    monkeypatch.setattr(listed, "_MAX_ENTRIES", -1)
    inputs = np.unique(np.random.default_rng(0).integers(2, size=(100, 20)), axis=0)
    found = solve(Problem("graded", Table.of(inputs, np.arange(100)[:, None])), "cover")
    assert (found.size, found.proved) == (100, True)
