from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.problems.transitions import AliasedMazeError


def number(bits):
    return int("".join(map(str, bits)), 2)


def mux(x, k):
    return x[k + number(x[:k])]


def even(bits):
    return 1 - sum(bits) % 2


DEFINITIONS = {
    "mux:3": lambda x: mux(x, 1),
    "mux:11": lambda x: mux(x, 3),
    "parity:5": even,
    "hidden-parity:3,6": lambda x: even(x[:3]),
    "parity-of:01101": lambda x: even([x[1], x[2], x[4]]),
    "parity-of:000": lambda x: 0,
    "constant:3": lambda x: 0,
    "majority:4": lambda x: sum(x) > 2,
    "count-ones:3,5": lambda x: sum(x[:3]) > 1.5,
    "exactly:2,5": lambda x: sum(x) == 2,
    "carry:6": lambda x: number(x[:3]) + number(x[3:]) >= 8,
    "parity-mux:3,3": lambda x: mux([even(x[i : i + 3]) for i in (0, 3, 6)], 1),
    "position:4": lambda x: [*x, 1].index(1),
    "decoder:3": number,
    "bits:00110101": lambda x: mux(x, 1),
    "bits:0122": lambda x: min(number(x), 2),
    "kk:fig5": lambda x: mux(x, 1),
    "kk:h1": lambda x: x[2],
    "kk:h1-fixed": lambda x: sum(x[:3]) % 2,
    "kk:h3": lambda x: x[[3, 3, 4, 5][number(x[:2])]],
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_best_action_is_the_defined_output(name):
    table = load_problem(name).table
    inputs = list(product((0, 1), repeat=table.length))
    assert table.inputs.tolist() == list(map(list, inputs))
    assert table.payoffs.argmax(axis=1).tolist() == list(map(DEFINITIONS[name], inputs))


@pytest.mark.parametrize(
    ("name", "row", "payoffs"),
    [
        ("layered-mux:6", 0b100010, [500, 800]),
        ("layered-count-ones:4,5", 0b10111, [250, 750]),
        ("kk:fig5", 0b101, [500, 1500]),
        ("kk:fig10,800", 0b0010, [0, 100]),
        ("kk:fig10,800", 0b1111, [800, 0]),
    ],
)
def test_graded_payoffs(name, row, payoffs):
    assert load_problem(name).table.payoffs[row].tolist() == payoffs


def test_a_long_multiplexer_answers_without_a_table():
    inputs = np.random.default_rng(0).integers(0, 2, (50, 135), dtype=np.uint8)
    payoffs = load_problem("mux:135", rewards=(1, -1)).source.payoffs_of(inputs)
    assert payoffs[:, 1].tolist() == [2 * mux(x, 7) - 1 for x in inputs.tolist()]


@given(st.text("01#", min_size=6, max_size=6), st.sampled_from(["layered-mux:6", "carry:6"]))
def test_diagram_and_table_give_the_shares_counted_directly(condition, name):
    problem = load_problem(name)
    met = [
        pays[1]
        for x, pays in zip(problem.table.inputs, problem.table.payoffs, strict=True)
        if all(c in ("#", str(bit)) for c, bit in zip(condition, x, strict=True))
    ]
    counted = {payoff: met.count(payoff) / len(met) for payoff in met}
    assert problem.payoff_shares(condition, 1) == counted
    assert problem.table.payoff_shares(condition, 1) == counted


@pytest.mark.parametrize(
    ("name", "steps", "inputs"),
    [
        ("woods1", Fraction(27, 16), 16),
        ("woods2", Fraction(27, 16), 70),
        ("maze4", Fraction(91, 26), 26),
        ("maze5", Fraction(166, 36), 36),
        ("maze6", Fraction(187, 36), 36),
        ("woods14", Fraction(171, 18), 18),
    ],
)
def test_published_mazes(name, steps, inputs):
    problem = load_problem(name)
    assert (problem.maze.optimal_steps, len(problem.table.inputs)) == (steps, inputs)


def test_q_values_solve_bellmans_equation():
    maze = load_problem("maze5", gamma=0.9).maze
    onward = np.where(maze.moves < 0, 1000, 0.9 * maze.q_values.max(axis=1)[maze.moves])
    assert maze.q_values == pytest.approx(onward)


def test_cells_that_look_alike_are_named():
    corridor = Maze(("TTTTTTT", "TF....T", "TTTTTTT"))
    with pytest.raises(AliasedMazeError, match="row 2 column 4 and row 2 column 5"):
        corridor.tabulate()


@pytest.mark.parametrize("name", ["mux:37", "dv1", "woods1"])
def test_content_survives_storage(name):
    problem = load_problem(name)
    assert Problem.from_arrays("other", problem.to_arrays()).digest == problem.digest


def test_a_table_sorts_its_rows_and_refuses_repeats():
    table = Table.of([[1, 0], [0, 1]], [[1, 2], [3, 4]])
    assert (table.numbers, table.payoffs.tolist()) == ((1, 2), [[3, 4], [1, 2]])
    with pytest.raises(InputError, match="twice"):
        Table.of([[1, 0], [1, 0]], [[1, 2], [1, 2]])


@pytest.mark.parametrize(
    ("name", "options", "cure"),
    [
        ("mux:7", {}, "nearest is 6"),
        ("mxu:11", {}, "did you mean 'mux:11'"),
        ("mux", {}, "mux:11"),
        ("bits:0110100", {}, "nearest is 8"),
        ("bits:1", {}, "nearest is 2"),
        ("carry:5", {}, "nearest is 6"),
        ("hidden-parity:7,6", {}, "try 6,6"),
        ("parity:0", {}, "1 to 1100 bits"),
        ("parity:99999999999", {}, "1 to 1100 bits"),
        ("parity-mux:0,6", {}, "1 to 1100 bits"),
        ("random:40,1", {}, "past the limit"),
        ("decoder:20", {}, "nearest is 10"),
        ("kk:h5", {}, "did you mean"),
        ("woods2:3", {}, "write woods2"),
        ("woods2", {"rewards": (1, 0)}, "only to problems with two payoff"),
        ("woods2", {"gamma": 1.5}, "between 0 and 1"),
        ("mux:6", {"gamma": 0.9}, "only to mazes"),
        ("mux:6", {"rewards": (0, 1)}, "pay more"),
        ("mux:6", {"rewards": (float("nan"), 0)}, "pay more"),
    ],
)
def test_a_bad_name_gets_its_cure(name, options, cure):
    with pytest.raises(InputError, match=cure):
        load_problem(name, **options)


@pytest.mark.parametrize(("gamma", "cure"), [(1e-30, "from 0"), (1 - 2**-53, "from 1")])
def test_q_values_that_round_to_one_number_are_refused(gamma, cure):
    # Near 1, a step costs 1000 x 2^-53, which is 0.977 of the gap between floats near 1000.
    with pytest.raises(LimitError, match=cure):
        load_problem("corridor:100", gamma=gamma).transitions.tabulate()


def test_the_longest_chain_decides_how_small_gamma_may_be():
    with pytest.raises(LimitError, match="cannot tell"):
        _ = load_problem("woods14", gamma=1e-30).table
    # In Woods1 food is 1 or 2 steps away (5 + 2 x 11 = 27), and 1000 x 1e-60 is a number.
    assert len(np.unique(load_problem("woods1", gamma=1e-30).table.payoffs)) == 3


def test_cells_that_look_alike_are_found_where_their_q_values_underflow():
    corridor = Maze(("TTTTTTTTT", "T......FT", "TTTTTTTTT"), 1e-300)
    assert corridor.aliases([1, 2]) == [(1, 2)]
