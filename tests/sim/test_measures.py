"""Each measure against its definition, worked out here from the population and the answers."""

from collections import defaultdict

import numpy as np
import pytest

from tests.oracles.conditions import subsumes
from tests.sim.twins import MUX6, NO_GA, strings
from xcs_sim.experiments.runner import run
from xcs_sim.experiments.simulation import Simulation
from xcs_theory.analysis import analyze
from xcs_theory.loading import load_problem

SMALL = {"population_size": 400}
MUX6_OPTIMUM = {
    (f"{address:02b}" + ("#" * address + bit).ljust(4, "#"), action)
    for address in range(4)
    for bit in "01"
    for action in (0, 1)
}


def grid(until):
    trial = 10
    while trial <= until:
        yield trial
        trial += max(10, trial // 100)


def held(simulation):
    return {(c.decode(), a) for c, a, *_ in simulation.result().classifiers.tolist()}


def answers_every_input(simulation):
    sums = defaultdict(lambda: np.zeros(2))
    for condition, action, prediction, _, fitness, *_ in simulation.result().classifiers.tolist():
        for string in MUX6:
            if subsumes(condition.decode(), string):
                sums[string, action] += prediction * fitness, fitness

    def predicted(string, action):
        return np.divide(*sums[string, action]) if (string, action) in sums else 10

    right = {string: payoffs.index(1000) for string, payoffs in MUX6.items()}
    return all(predicted(s, action) > predicted(s, 1 - action) for s, action in right.items())


def test_regret_and_mastery_on_the_grid():
    simulation = Simulation("mux:6", settings=SMALL)
    trials, missing, mastered = [0], [1.0], None
    for trial in [*grid(2500), 2501]:
        simulation.step(trial - simulation.trial)
        trials.append(trial)
        missing.append(1 - len(held(simulation) & MUX6_OPTIMUM) / 16)
        if mastered is None and answers_every_input(simulation):
            mastered = trial
    result = simulation.result()
    assert result.mastered_at == mastered is not None
    assert result.regret == pytest.approx(np.trapezoid(missing, trials) / 2501)
    assert result.percent_optimal == 100 * (1 - missing[-1])


@pytest.mark.parametrize(
    ("problem", "trials", "window", "reached"),
    [
        ("mux:6", 5000, 1000, lambda total: total >= 990),
        ("woods1", 600, 100, lambda total: total <= 180),
    ],
)
def test_solved_at_and_performance(problem, trials, window, reached):
    (result,) = run(problem, runs=1, trials=trials, record_every=1).runs
    totals = np.convolve(result.curve("performance"), np.ones(window), "valid")
    assert result.solved_at == window + np.flatnonzero(reached(totals))[0]
    assert result.performance == totals[-1] / window


@pytest.mark.parametrize(
    ("problem", "trials"), [("majority:3", 15), ("carry:4", 90), ("woods1", 25)]
)
def test_shares_are_against_the_closest_tie(problem, trials):
    loaded = load_problem(problem)
    inputs = ["".join(map(str, row)) for row in loaded.table.inputs]

    def identity(condition, action):
        return action, frozenset(string for string in inputs if subsumes(condition, string))

    optima = [{identity(r.condition, r.action) for r in tie} for tie in analyze(loaded).ties]
    simulation, seen = Simulation(loaded, settings=SMALL), set()
    for _ in range(10):
        rules = simulation.step(trials).population()
        present, copies = set(), defaultdict(int)
        for rule in rules.itertuples():
            key = identity(rule.condition, rule.action)
            present.add(key)
            copies[key] += rule.numerosity * (rule.experience > 20)
        size = len(optima[0])
        established = {key for key, count in copies.items() if count >= 400 / size / 10}
        expected = [100 * max(len(o & s) for o in optima) / size for s in (present, established)]
        result = simulation.result()
        assert [result.percent_optimal, result.percent_established] == pytest.approx(expected)
        seen.update(expected)
    assert len(seen) > 3


def test_a_run_that_starts_from_the_optimum_has_no_regret():
    rules = analyze("mux:6").rules
    result = Simulation("mux:6", settings=NO_GA, population=rules).step(1000).result()
    assert (result.regret, result.performance, result.percent_established) == (0, 1, 100)
    assert (result.mastered_at, result.solved_at, result.specificity) == (10, 1000, 0.5)


def test_answering_zero_solves_a_long_and_but_does_not_master_it():
    rules = [{"condition": "#" * 8, "action": a, "prediction": 999 - 999 * a} for a in (0, 1)]
    simulation = Simulation("bits:" + "0" * 255 + "1", settings=NO_GA, population=rules)
    result = simulation.step(3000).result()
    assert result.solved_at is not None and result.mastered_at is None


def test_a_long_problem_pays_as_its_definition_says():
    """Too long to tabulate, so the kernel walks its decision diagram."""
    rules = [
        {"condition": address + ("#" * int(address, 2) + bit).ljust(128, "#"), "action": action}
        | {"prediction": 1000 * (int(bit) == action)}
        for address in strings(7)
        for bit in "01"
        for action in (0, 1)
    ]
    simulation = Simulation("mux:135", settings=NO_GA, population=rules).step(8000)
    population = simulation.population()
    assert len(population) == 512 and population.experience.min() > 0
    assert population.error.max() == 0 and simulation.result().performance == 1


@pytest.mark.parametrize("problem", ["majority:5", "woods1"])
def test_measuring_never_changes_a_run(problem):
    def end(**measuring):
        return run(problem, runs=1, trials=1500, keep_population=True, **measuring).runs[0]

    first = end(record_every=1)
    assert end(record_every=700) == first
    for other in (end(against=None), end(against="general")):
        assert other.classifiers.tolist() == first.classifiers.tolist()
