"""Decision processes against independent solvers: a linear program, listing, and simulation."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import norm

from tests.theory.files import loaded
from xcs_theory import (
    InputError,
    Problem,
    analyze,
    decision_process,
    export,
    falsify,
    load_problem,
    strategies,
    suite,
)
from xcs_theory.difficulty.memoryless import best_memoryless
from xcs_theory.difficulty.sequential import difficulty_of
from xcs_theory.formats.transition_tables import write_transitions
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.processes import numbered

TABLE = """state,input,action,next,chance,reward
a,00,0,b,1,0
a,00,1,a,0.5,1
a,00,1,end,0.5,-2
b,01,0,end,1,10
b,01,1,a,1,0
"""


def read_transitions(text, gamma=None):
    return loaded(text, gamma=gamma).transitions


def drawn(seed, states=6, actions=3):
    """Chances and rewards (states + 1, actions, states + 1), where the last state is the end."""
    random = np.random.default_rng(seed)
    shape = states + 1, actions, states + 1
    weights = random.integers(1, 4, shape) * (random.random(shape) < 0.25)
    weights[
        np.arange(states + 1)[:, None], np.arange(actions), random.integers(7, size=shape[:2])
    ] = 1
    rewards = random.choice([0, 0, 1, -1, 10], shape)
    return weights / weights.sum(axis=2, keepdims=True), rewards


@pytest.mark.parametrize("gamma", [0.3, 0.9, 0.9999])
def test_values_equal_a_linear_programs(gamma):
    for seed in range(12):
        chances, rewards = drawn(seed)
        process = decision_process(chances, rewards, ends=[6], gamma=gamma).transitions
        paid, onward = (chances * rewards).sum(axis=2)[:6], chances[:6, :, :6]
        rows = (gamma * onward - np.eye(6)[:, None]).reshape(18, 6)
        values = linprog(np.ones(6), rows, -paid.ravel(), bounds=(None, None)).x
        assert process.q_values == pytest.approx(paid + gamma * onward @ values, rel=1e-7, abs=1e-7)
        assert process.start_value == pytest.approx(values.mean(), rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "value"), [("gym:FrozenLake-v1", 0.0688909), ("gym:CliffWalking-v1", -7.458134)]
)
def test_gymnasiums_start_values(name, value):
    pytest.importorskip("gymnasium")
    assert load_problem(name, gamma=0.9).transitions.start_value == pytest.approx(value, rel=1e-6)


def test_mirror_images_under_slip_have_exactly_equal_values():
    maze = load_problem("woods101", slip=0.3, gamma=0.97).maze
    mirror = [maze.cells.index((row, 6 - column)) for row, column in maze.cells]
    assert (maze.q_values == maze.q_values[mirror][:, -np.arange(8)]).all()


def test_one_cell_beside_food_under_slip():
    # Aiming at the food hits it with chance 0.8: V = 800 + 0.2 gamma V, in 1 / 0.8 steps.
    maze = Maze(("TTTT", "TF.T", "TTTT"), 0.5, 0.2)
    assert (maze.start_value, maze.optimal_steps) == pytest.approx((800 / 0.9, 1.25))
    assert maze.q_values[0, 5] == maze.q_values[0, 7] == pytest.approx(100 + 0.45 * 800 / 0.9)
    assert maze.solved_within(50) == pytest.approx(1.25 * 16 / 15)


def test_episodes_that_are_all_cut_do_not_count_as_solved():
    assert load_problem("woods2").transitions.solved_within(50) == Fraction(9, 5)
    assert load_problem("corridor:1000").transitions.solved_within(50) < 50


def test_stalling_until_the_cut_does_not_count_as_solved():
    # Wait, win 1, or one of four ways to lose. Random play earns 1 / (6 - gamma).
    fatal = " ".join(f"a,0,{action},end,1,0" for action in range(2, 6))
    gamma, text = 0.9995, f"process a,0,0,a,1,0 a,0,1,end,1,1 {fatal}"
    waiting, naive = 1 - gamma**50, 1 - 1 / (6 - gamma)
    assert waiting < naive / 16
    within = load_problem(text, gamma=gamma).transitions.solved_within(50)
    assert within == pytest.approx(waiting * naive / 16)
    # Where every episode ends, the cut hides nothing.
    ending = load_problem(text.replace("0,0,a", "0,0,end"), gamma=gamma).transitions
    assert ending.solved_within(50) == pytest.approx(5 / 6 / 16)


def test_a_process_that_need_not_end_has_no_optimal_steps():
    found = analyze(decision_process([[[1.0]]], [[1.0]], gamma=0.5))
    assert (found.optimal_steps, found.start_value) == (None, pytest.approx(2))
    json.dumps(found.to_dict(), allow_nan=False)


def test_the_corridor():
    found = analyze("corridor:20").to_dict()
    assert (found["optimal_steps"], found["longest_chain"], found["aliased"]) == (10.5, 20, [])
    assert found["least_gap"] == pytest.approx(1000 * 0.71**19 * 0.29)
    # Half of 290 x 0.71^d is below 10 from d = 8 on.
    assert found["blurred_gaps"] == 12
    assert found["tolerant_size"] == analyze("corridor:20", tolerance=10).size < found["size"]


def test_exploration_agrees_with_random_walks():
    chances, rewards = drawn(3)
    starts, count, cut = np.array([3, 0, 1, 0, 0, 1, 0]) / 5, 100_000, 7
    problem = decision_process(chances, rewards, ends=[6], starts=starts)
    random = np.random.default_rng(0)
    here, visits, found = random.choice(7, count, p=starts), np.zeros(7), np.zeros(count, bool)
    for _ in range(cut):
        visits += np.bincount(here, minlength=7) / count
        action = random.integers(3, size=count)
        there = (chances[here, action].cumsum(axis=1) < random.random((count, 1))).sum(axis=1)
        found |= (rewards[here, action, there] > 0) & (here != 6)
        here = np.where(here == 6, 6, there)
    measures = difficulty_of(problem, max_steps=cut)
    assert measures.input_visits == pytest.approx(visits[:6][visits[:6] > 0], abs=0.015)
    assert measures.reward_chance == pytest.approx(found.mean(), abs=0.006)


def test_the_best_memoryless_policy_is_the_best_of_all_listed():
    shown, beaten = np.array([0, 0, 1, 1, 2, 0, 3]), 0
    for seed in range(8):
        chances, rewards = drawn(seed)
        problem = decision_process(chances, rewards, ends=[6], inputs=numbered(4)[shown], gamma=0.9)
        paid, values = (chances * rewards).sum(axis=2), []
        for actions in product(range(3), repeat=3):
            taken = np.arange(6), np.take(actions, shown[:6])
            values.append(
                np.linalg.solve(np.eye(6) - 0.9 * chances[taken][:, :6], paid[taken]).mean()
            )
        best = best_memoryless(problem.transitions)
        assert best.proved
        assert best.value == pytest.approx(max(values))
        assert best.value <= best.mixed_value <= problem.transitions.start_value + 1e-9
        hasty = best_memoryless(problem.transitions, effort=1e-9)
        assert hasty.value - 1e-9 <= max(values) <= hasty.upper_bound + 1e-9
        beaten += not hasty.proved
    assert beaten


def test_woods101_has_no_rule_set():
    found = analyze("woods101")
    document = found.to_dict()
    assert (document["size"], document["rules"]) == (None, [])
    assert document["aliased"] == [["row 2 column 3", "row 2 column 5"]]
    assert "T.a.a.T" in found.difficulty.aliasing()
    # One side's aliased cell turns to the food. The other side's four cells never get there.
    value = 100 * sum(0.71**left for left in (0, 1, 1, 2, 2, 3))
    assert document["memoryless"]["value"] == pytest.approx(value)
    assert (document["memoryless"]["proved"], document["memoryless"]["end_chance"]) == (
        True,
        pytest.approx(0.6),
    )
    with pytest.raises(InputError, match="no accurate rule set"):
        export("woods101", "json", rules="optimal")


def test_noise_adds_to_the_error_that_chance_leaves():
    toss = "process a,0,0,end,0.5,0 a,0,0,end,0.5,6 a,0,1,end,1,1"
    errors = difficulty_of(load_problem(toss, noise="gaussian:4")).errors
    wanted = [norm.expect(abs, loc=miss, scale=4) for miss in (3, 0)]
    assert errors[0] == pytest.approx(wanted)
    errors = difficulty_of(load_problem("corridor:3", noise="gaussian:4")).errors
    assert errors == pytest.approx(wanted[1])


def test_a_nominal_input_has_the_values_that_occur():
    text = "state,input,action,next,chance,reward\na,r0,0,b,1,0\nb,g1,0,c,1,0\nc,b1,0,end,1,5\n"
    process = read_transitions(text)
    assert [list(own.values) for own in process.attributes] == [[*"bgr"], [*"01"]]
    assert process.spelled == ["20", "11", "01"]
    assert write_transitions(process) == text


def test_a_transition_table():
    # V(b) = 10 and V(a) = 5, so the gamble is worth -0.5 + 0.5 x 0.5 x 5.
    process = read_transitions(TABLE, 0.5)
    assert process.q_values.tolist() == [[5, 0.75], [10, 2.5]]
    assert (process.scored_by, process.optimal_steps, process.place(1)) == ("value", 1.5, "state b")


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace("0.5", "0,5"),
        TABLE.replace(",", "\t").replace("0.5", "1/2"),
        TABLE.replace(",", "  ").replace("0.5", "50%"),
        "My process\n" + TABLE.replace("next", "Next state").replace("end", "") + "# done\n\n",
        TABLE.replace("end", "goal") + "goal,11,,,,\n",
        TABLE.replace(",0,b", ",left,b")
        .replace(",0,end", ",left,end")
        .replace(",1,a", ",up,a")
        .replace(",1,end", ",up,end"),
        "".join(f"{k or ''},{line}\n" for k, line in enumerate(TABLE.split())),
        "".join(f"| {line.replace(',', ' | ')} |\n" for line in TABLE.split()),
    ],
)
def test_a_table_as_people_save_it(text, tmp_path):
    (tmp_path / "process.csv").write_text(text)
    assert (
        load_problem(tmp_path / "process.csv").digest == Problem("", read_transitions(TABLE)).digest
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a,0.5", "a,0.4", "state a, action 1: its chances sum to 0.9"),
        ("b,01,1,a,1,0\n", "", "state b, action 1: it has no outcome"),
        ("b,01,1", "b,11,1", "line 5 and line 6 give the state 'b' different inputs"),
        (",01,", ",1,", "leading zeros"),
        ("1,10", "1,ten", "line 5: 'ten' is not a number"),
        ("1,10", '1,"1,000"', "thousands"),
        ("1,10", "1", "line 5: .* has 5 cells"),
        ("0.5,-2\nb,01,0,end,1,10", '"0,5",-2\nb,01,0,end,1,1.200', "thousands"),
        ("b,01,1,a,1,0", "b,01,1,a,1,0\nend,11,0,end,1,0", "line 7: `end` ends an episode"),
        ("reward", "gain", "no reward column"),
    ],
)
def test_a_bad_table_names_the_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_transitions(TABLE.replace(old, new))


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, len(TABLE)), st.text(',\n"01 e/.-a#\t\0', max_size=3))))
def test_any_damage_to_a_table_is_read_or_refused(edits):
    text = TABLE
    for at, new in edits[:4]:
        text = text[:at] + new + text[at + 1 :]
    try:
        process = read_transitions(text)
    except InputError:
        return
    assert process.expected(1.0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lanes:4,2,2,3,0.1", {}),
        ("corridor:5", {}),
        ("maze7", {"slip": 0.2}),
        ("process =a,02,0,b,1,1 b,10,0,end,1,-1", {}),
    ],
)
def test_a_process_survives_export_and_storage(name, options, tmp_path):
    problem = load_problem(name, **options)
    export(problem, "json").save(tmp_path / "a.json")
    export(problem, "transitions").save(tmp_path / "a.csv")
    stored = Problem.from_arrays("", problem.to_arrays())
    for again in (load_problem(tmp_path / "a.json"), stored):
        assert again.digest == problem.digest
        assert again.transitions.picture(0) == problem.transitions.picture(0)
    table = load_problem(tmp_path / "a.csv").transitions
    assert table.q_values == pytest.approx(problem.transitions.q_values)
    assert table.start_value == pytest.approx(problem.transitions.start_value)
    assert "\n=" not in (tmp_path / "a.csv").read_text()


def test_the_environment_draws_outcomes_by_their_chances():
    pytest.importorskip("gymnasium")
    from xcs_theory.environment import ProblemEnv

    environment, rewards = ProblemEnv("process a,0,0,end,0.25,4 a,0,0,a,0.75,0"), []
    for seed in range(1000):
        environment.reset(seed=seed)
        _, reward, ended, _, _ = environment.step(0)
        assert ended == (reward == 4)
        rewards.append(reward)
    assert np.mean(rewards) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("name", "options", "cure"),
    [
        ("mux:6", {"slip": 0.1}, "only to mazes"),
        ("maze4", {"slip": 1.5}, "from 0 to 1"),
        ("corridor:0", {}, "1 to 100,000"),
        ("corridor", {}, "corridor:20"),
        ("lanes:6,3,1", {}, "power of two"),
        ("gym:CartPole-v1", {}, "publish its table|needs Gymnasium"),
        ("gym:some.module:Lake-v0", {}, "registered|needs Gymnasium"),
    ],
)
def test_a_bad_name_gets_its_cure(name, options, cure):
    with pytest.raises(InputError, match=cure):
        load_problem(name, **options)


def test_each_series_of_the_suite_varies_one_measure(tmp_path):
    made = suite("sequential", length=5)
    measures = {
        "chain length": ("longest_chain", [1, 2, 4, 8], 4),
        "|[O]|": ("size", [16, 32, 64], 32),
        "visit imbalance": ("visit_imbalance", [1, 4, 16, 64], 1),
        "slip": ("slip", [0, 0.1, 0.2, 0.3], 0),
    }
    for group in measures:
        members = [member for member in made.problems if member.group == group]
        for own, (name, varied, held) in measures.items():
            wanted = varied if own == group else [held] * len(members)
            assert [getattr(m, name) for m in members] == pytest.approx(wanted, rel=1e-5)
    for entry in json.loads(made.save(tmp_path).read_text())["problems"]:
        assert load_problem(tmp_path / entry["file"]).digest == load_problem(entry["spec"]).digest


@settings(max_examples=40, derandomize=True)
@given(strategies.processes(aliased=True) | strategies.mazes(aliased=True))
def test_a_drawn_problem_loads_by_its_name_and_solves_bellmans_equation(problem):
    assert load_problem(problem.name).digest == problem.digest
    process, values = problem.transitions, [*problem.transitions.q_values.max(axis=1), 0]
    for pair, value in enumerate(process.q_values.ravel()):
        at = slice(*process.offsets[pair : pair + 2])
        onward = process.rewards[at] + 0.71 * np.take(values, process.next_states[at])
        assert value == pytest.approx(process.chances[at] @ onward, abs=1e-9)


def test_falsify_shrinks_a_process():
    found = falsify("start_value >= 0", problems=strategies.processes())
    assert found.counterexample == "process 0,0,0,end,1,-1"
    with pytest.raises(InputError, match="--problems mazes"):
        falsify("longest_chain < 3")
