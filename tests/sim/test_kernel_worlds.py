"""Nominal attributes, weights, noise, conflicts and chance moves, beside the twin and formulas."""

import math
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from tests.oracles.worlds import Observations, Process
from tests.oracles.xcs import XCS, Classifier, micros
from tests.sim.test_kernel_distributions import largest_shift
from tests.sim.test_simulation import whole
from tests.sim.twins import NO_GA, strings, twin_of
from xcs_sim import Simulation, run
from xcs_sim.runs.inference import predictions
from xcs_theory import Problem, Table, load_problem
from xcs_theory.problems.table import Outcomes
from xcs_theory.problems.transitions import END, Transitions

NOMINAL = [
    ("".join(s), int(s[0] == s[2] or s[1] == "4"), 1) for s in product("012", "01234", "012")
]
SKEWED = [(s, int(s[1 + int(s[0])]), 1 + 3 * s.count("1")) for s in strings(4)]
CONFLICTS = SKEWED + [(s, 1 - label, 1) for s, label, _ in SKEWED[5::2]]


def problem_of(rows):
    inputs = {string: at for at, string in enumerate(sorted({row[0] for row in rows}))}
    levels = [len(set(column)) for column in zip(*inputs, strict=True)]
    at, labels, weights = map(np.array, zip(*((inputs[s], *r) for s, *r in rows), strict=True))
    paid, totals = 1000.0 * np.eye(2)[labels], np.bincount(at, weights)
    means = np.stack([np.bincount(at, weights * column) / totals for column in paid.T], axis=1)
    attributes = [(f"a{i}", range(level)) for i, level in enumerate(levels)]
    table = Table.of(
        [list(map(int, s)) for s in inputs], means, weights=totals, attributes=attributes
    )
    if len(rows) > len(inputs):
        table = replace(table, outcomes=Outcomes(at, paid, weights / weights.sum()))
    return Problem("rows", table)


def described(rules):
    """Rules of (condition, numerosity, fitness, an estimate) to a few numbers."""
    conditions, copies, fitness, values = zip(*rules, strict=True)
    wild = np.average([c.count("#") for c in conditions], weights=copies)
    return len(rules), wild, sum(fitness), np.average(values, weights=copies)


def kernel_runs(problem, settings, trials, name):
    results = run(
        problem, settings=settings, runs=200, trials=trials, against=None, keep_population=True
    )
    columns = ["condition", "numerosity", "fitness", name]
    return results.experiment.parameters, [
        (r.performance, *described([(c.decode(), *x) for c, *x in r.classifiers[columns].tolist()]))
        for r in results.runs
    ]


def plain_runs(world, parameters, trials, name):
    for seed in range(25):
        plain = twin_of(parameters)(world, parameters, random.Random(seed).random)
        for _ in range(trials):
            plain.trial()
        assert micros(plain.population) <= parameters.population_size
        rules = [(c.condition, c.numerosity, c.fitness, getattr(c, name)) for c in plain.population]
        yield np.mean(plain.outcomes), *described(rules)


BUSY = {"population_size": 80, "theta_ga": 5, "mu": 0.15}
# rows, noise, settings, and a change that must show
CASES = {
    "nominal": (NOMINAL, {}, {"specify": True}, {"mutation": "free"}),
    "nominal, free": (NOMINAL, {}, {"mutation": "free", "crossover": "two-point"}, {"mu": 0.05}),
    "weights, flips": (SKEWED, {"flip": 0.1}, {}, {"beta": 0.5}),
    "gaussian": (SKEWED, {"sd": 150}, {"epsilon_0": 200}, {"epsilon_0": 10}),
    "conflicts": (CONFLICTS, {}, {}, {"beta": 0.6}),
    "ucs": (CONFLICTS, {"flip": 0.1}, {"learner": "ucs"}, {"nu": 2}),
}


@pytest.mark.parametrize("case", CASES)
def test_whole_runs(case):
    rows, noise, settings, change = CASES[case]
    problem, settings = problem_of(rows), BUSY | settings
    for kind, amount in noise.items():
        problem = problem.with_noise(f"{kind.replace('sd', 'gaussian')}:{amount}")
    name = "set_size" if case == "ucs" else "error"
    parameters, ours = kernel_runs(problem, settings, 300, name)
    plain = list(plain_runs(Observations(rows, random.Random(1), **noise), parameters, 300, name))
    assert largest_shift(ours, plain) < 4
    assert largest_shift(kernel_runs(problem, settings | change, 300, name)[1], plain) > 4


def process(moves, starts):
    inputs = strings(2)[: len(moves)]
    outcomes = [outcome for state in moves for action in state for outcome in action]
    chances, rewards, following = zip(*outcomes, strict=True)
    transitions = Transitions(
        np.array([list(map(int, s)) for s in inputs], np.uint8),
        np.cumsum([0, *(len(action) for state in moves for action in state)]),
        np.array([END if state is None else state for state in following], np.int32),
        np.array(chances, float),
        np.array(rewards, float),
        starts=np.array(starts, float),
    )
    return Problem("process", transitions), Process(inputs, moves, starts, random.Random(1))


def test_whole_runs_with_chance_moves_and_rewards_on_the_way():
    moves = [
        [[(0.7, -50, 1), (0.3, 0, 0)], [(1, 20, None)]],
        [[(0.5, 100, 2), (0.2, 0, 0), (0.3, -10, 1)], [(1, -100, 0)]],
        [[(0.9, 900, None), (0.1, 0, 1)], [(1, 0, 1)]],
    ]
    (problem, world), settings = process(moves, [0.8, 0.2, 0]), BUSY | {"population_size": 30}
    parameters, ours = kernel_runs(problem, settings, 100, "prediction")
    other = kernel_runs(process(moves, [0, 0, 1])[0], settings, 100, "prediction")[1]
    # The twin counts steps, where the kernel scores by value.
    plain = np.array(list(plain_runs(world, parameters, 100, "prediction")))[:, 1:]
    assert (
        largest_shift(np.array(ours)[:, 1:], plain)
        < 4
        < largest_shift(np.array(other)[:, 1:], plain)
    )


def test_a_fixed_policy_scores_its_value():
    """Stopping at once pays 5. Going on pays 1, and then 100 or 0 alike: 1 + 0.71 x 50."""
    moves = [[[(1, 5, None)], [(1, 1, 1)]], [[(0.5, 100, None), (0.5, 0, None)], [(1, 0, None)]]]
    frozen = NO_GA | {"beta": 1e-9, "averaging": False}
    for favoured, value in (((0, 0), 5), ((1, 1), 1), ((1, 0), 36.5)):
        rules = [
            {"condition": f"0{state}", "action": action, "prediction": action == favoured[state]}
            for state, action in product((0, 1), repeat=2)
        ]
        end = (
            Simulation(process(moves, [1, 0])[0], settings=frozen, population=rules)
            .step(100)
            .result()
        )
        assert end.performance == pytest.approx(value)
        assert end.solved_at == (100 if value == 36.5 else None)


def counts(problem, conditions, trials=20_000, **settings):
    """How often each of some disjoint conditions met an explore problem."""
    rules = [{"condition": c, "action": a, "prediction": 0} for c in conditions for a in (0, 1)]
    simulation = Simulation(problem, settings=NO_GA | settings, population=rules, against=None)
    return simulation.step(trials).population().groupby("condition").experience.sum()[conditions]


def test_inputs_come_as_often_as_they_weigh():
    weights = np.array([row[2] for row in SKEWED])
    seen = counts(problem_of(SKEWED), strings(4))
    assert chisquare(seen, weights / weights.sum() * 20_000).pvalue > 0.001
    # In a multiplexer with address 0000, the next bit is the class. That address has 1/16.
    conditions = [bits + "#" * 15 for bits in strings(5)]
    chances = [0.9 / 16, 0.1 / 16] + [1 / 32] * 30
    seen = counts(load_problem("mux:20").with_imbalance(9), conditions)
    assert chisquare(seen, np.array(chances) * 20_000).pvalue > 0.001


def test_arms_meet_the_same_inputs_and_noise():
    problem = problem_of(SKEWED).with_noise("gaussian:50")
    assert counts(problem, strings(4), 500).equals(
        counts(problem, strings(4), 500, theta_ga=0, chi=0, mu=0)
    )
    lone = Problem("lone", Table.of([[0]], [[7]])).with_noise("gaussian:50")
    ends = [
        Simulation(lone, settings={"p_wildcard": 1, "mu": 0, "theta_ga": wait})
        .step(99)
        .population()
        for wait in (0, 1e9)
    ]
    assert ends[0].prediction[0] == ends[1].prediction[0] != 7


@pytest.mark.parametrize(
    ("noise", "mean", "error"),
    [("gaussian:100", 1000, 100 * math.sqrt(2 / math.pi)), ("flip:0.2", 800, 2000 * 0.2 * 0.8)],
)
def test_a_rule_that_averages_meets_the_formulas(noise, mean, error):
    problem = Problem("lone", Table.of([[0]], [[1000, 0]])).with_noise(noise)
    rules = Simulation(problem, settings=NO_GA | {"beta": 1e-9}).step(80_000).population()
    right = rules[rules.action == 0].iloc[0]
    assert (right.prediction, right.error) == pytest.approx((mean, error), rel=0.02)


@pytest.mark.parametrize("problem", [problem_of(NOMINAL), load_problem("mux:20").with_imbalance(4)])
def test_a_saved_run_goes_on_exactly(problem, tmp_path):
    simulation = Simulation(problem.with_noise("flip:0.05")).step(700)
    simulation.save(tmp_path / "run.npz")
    again = Simulation.restore(tmp_path / "run.npz")
    assert whole(again.step(700).result()) == whole(simulation.step(700).result())


def test_nominal_rules_are_learnt_and_counted():
    results = run(problem_of(NOMINAL), runs=3, trials=15_000)
    assert all(end.mastered_at and end.percent_optimal > 50 for end in results.runs)


def test_a_population_answers_as_the_twin_does():
    simulation = Simulation(problem_of(NOMINAL), against=None).step(300)
    rules = [Classifier(*rule[:9]) for rule in simulation.population().itertuples(index=False)]
    plain = XCS(Observations(NOMINAL, None), simulation.parameters, None)
    asked = [row[0] for row in NOMINAL] + ["090", "777"]
    expected = [plain.prediction_array([cl for cl in rules if cl.matches(s)]) for s in asked]
    inputs = np.array([list(map(int, s)) for s in asked], np.uint8)
    scores = predictions(simulation.problem.space, simulation.result().classifiers, inputs, 2)
    np.testing.assert_allclose(scores, expected)


@pytest.mark.parametrize("name", ["mux:6", "mux:20"])
def test_always_answering_the_common_class_shows(name):
    problem = load_problem(name).with_imbalance(99)
    rules = [{"condition": "#" * problem.length, "action": a, "prediction": 0} for a in (0, 1)]
    end = Simulation(problem, settings=NO_GA, population=rules).step(2000).result()
    assert end.performance > 0.97 and end.class_performance == (1, 0)


def test_mastery_is_said_to_be_unmeasured_on_many_nominal_inputs():
    problem = problem_of([("".join(s), int(s[0] == "1"), 1) for s in product("0123", repeat=7)])
    assert "mastered_at" in run(problem, runs=1, trials=10, against=None).reasons
