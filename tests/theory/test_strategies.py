import itertools
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

from tests.oracles.conditions import subsumes
from xcs_theory import strategies as xs
from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.transitions import AliasedMazeError

SEARCH = settings(max_examples=2000, phases=(Phase.generate, Phase.shrink))


def simplest(strategy, wanted=lambda _: True):
    return find(strategy, wanted, settings=SEARCH, random=Random(0))


@given(xs.rules(2, 5, max_actions=3))
def test_rules_are_valid(rule):
    assert 2 <= len(rule.condition) <= 5
    assert set(rule.condition) <= set("01#")
    assert rule.action in (0, 1, 2)


@given(xs.partitions())
def test_a_partition_matches_every_input_once(parts):
    for bits in itertools.product("01", repeat=len(parts[0])):
        assert sum(subsumes(part, "".join(bits)) for part in parts) == 1


@given(xs.functions(2, 7, max_actions=4))
def test_a_function_is_the_problem_that_its_name_gives(problem):
    assert 2 <= problem.length <= 7
    assert 2 <= problem.actions <= 4
    assert load_problem(problem.name).digest == problem.digest


@given(xs.payoff_tables(dont_cares=True))
def test_a_payoff_table_is_listed_in_its_name(problem):
    rows = dict(row.split("=") for row in problem.name.split()[1:])
    assert len(rows) == 2**problem.length - problem.dont_cares
    for bits, paid in rows.items():
        for action, payoff in enumerate(paid.split(",")):
            assert problem.payoff_shares(bits, action) == {float(payoff): 1}


@given(xs.mazes(8, 8))
def test_a_maze_has_a_table_of_payoffs(problem):
    assert problem.table.payoffs.max() == 1000
    assert problem.maze.distances.min() == 1


@settings(max_examples=4)
@given(xs.functions(10, 10), xs.partitions(10, 10), xs.payoff_tables(7, 7, max_actions=8))
def test_the_stated_limits_can_be_drawn(function, parts, table):
    assert (function.length, len(parts[0]), table.length) == (10, 10, 7)


def test_each_shrinks_to_the_simplest():
    assert simplest(xs.conditions()) == "#"
    assert simplest(xs.rules()) == Rule("#", 0, 0)
    assert simplest(xs.partitions(3)) == ("###",)
    assert simplest(xs.functions()).name == "bits:00"
    assert simplest(xs.payoff_tables(dont_cares=True)).name == "table 0=0 1=0"
    assert simplest(xs.mazes()).name == "maze F."


def test_each_shrinks_to_the_simplest_that_has_a_property():
    assert simplest(xs.conditions(), lambda c: c.count("1") == 2) == "11"
    assert sorted(map(len, simplest(xs.partitions(), lambda parts: len(parts) > 2))) == [2] * 3
    assert simplest(xs.functions(), lambda p: p.name.count("1") == 1).length == 1
    assert (
        simplest(xs.functions(), lambda p: {"0", "1"} <= set(p.name[5:]) and p.length > 2).length
        == 3
    )
    table = simplest(xs.payoff_tables(), lambda p: len(p.payoff_levels) > 1).table
    assert table.payoffs.shape == (2, 1)
    assert simplest(xs.mazes(), lambda p: p.maze.distances.max() > 1).name == "maze F..."


def test_partitions_include_those_that_no_tree_gives():
    def no_first_split(parts):
        return len(parts) > 1 and all("#" in column for column in zip(*parts, strict=True))

    assert len(simplest(xs.partitions(3, 3), no_first_split)) == 5


def test_functions_include_parity_and_rare_outputs():
    parity = load_problem("parity:5").table.payoffs
    assert simplest(xs.functions(5, 5), lambda p: (p.table.payoffs == parity).all())
    assert simplest(xs.functions(6, 6), lambda p: np.sum(p.table.payoffs[:, 1] > 0) == 1)


def test_aliased_mazes_come_only_when_asked_for():
    def has_no_table(problem):
        try:
            return problem.table is None
        except AliasedMazeError:
            return True

    assert has_no_table(simplest(xs.mazes(aliased=True), has_no_table))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: xs.functions(max_length=11), "at most 10"),
        (lambda: xs.functions(max_actions=1), "actions must run"),
        (lambda: xs.conditions(0), "length must run"),
        (lambda: xs.partitions(5, 4), "not 5 to 4"),
        (lambda: xs.mazes(max_width=1), "width must run"),
    ],
)
def test_bad_ranges_are_refused_at_once(make, words):
    with pytest.raises(InputError, match=words):
        make()
