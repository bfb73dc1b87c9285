"""One function of Kovacs & Kerber's suite, made harder in ways that leave its [O] alone."""

from functools import cache
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.prediction.predict import predict
from xcs_sim.validation.statistics import Sample
from xcs_theory.analysis import analyze
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import all_inputs
from xcs_theory.sequential import decision_process

BASE, REWARD, EXPLORE_STEPS = 16, 1000, 50_000
LEVELS = {
    "size": (4, 8, 16, 32, 64, 128),
    "noise": (125, 250, 500, 1000),
    "imbalance": (2, 4, 8, 16, 32, 64),
    "chain": (2, 4, 8, 16),
}
_LENGTH, _POINTS = 6, 500


class Case(NamedTuple):
    """A problem, run under the paper's settings or, if `advised`, under all of the advice. With
    `advised_epsilon_0`, the paper's settings take that one value from the advice."""

    dimension: str
    level: int
    advised: bool = False
    advised_epsilon_0: bool = False

    @property
    def as_published(self) -> bool:
        return not (self.advised or self.advised_epsilon_0)


def _parity(size: int) -> Problem:
    bits = size.bit_length() - 2
    return load_problem(f"parity-of:{'0' * (_LENGTH - bits)}{'1' * bits}")


def chain(steps: int) -> Problem:
    """The suite's function, with its reward up to `steps` right actions away.

    A right action counts the input down by one, and is paid where that is a multiple of `steps`. A
    wrong one ends the episode unpaid. Each step of a chain has a payoff of its own, so a chain of
    over BASE / 2 steps takes a function with a larger [O].
    """
    inputs, relevant = all_inputs(_LENGTH), max(BASE // 2, steps).bit_length() - 1
    here, end = np.arange(len(inputs)), len(inputs)
    right, last = 1 - inputs[:, -relevant:].sum(axis=1) % 2, here % steps == 0
    chances, rewards = np.zeros((end + 1, 2, end + 1)), np.zeros((end + 1, 2))
    chances[here, right, np.where(last, end, here - 1)] = chances[here, 1 - right, end] = 1
    rewards[here, right] = REWARD * last
    shown = np.vstack([inputs, inputs[:1]])
    return decision_process(chances, rewards, inputs=shown, ends=[end], name=f"chain of {steps}")


@cache
def problem_at(dimension: str, level: int) -> Problem:
    if dimension == "noise":
        return _parity(BASE).with_noise(f"gaussian:{level}")
    if dimension == "imbalance":
        return _parity(BASE).with_imbalance(level)
    return chain(level) if dimension == "chain" else _parity(level)


@cache
def optimal_rules(dimension: str, level: int) -> frozenset[tuple[str, int]]:
    found = analyze(problem_at(dimension, level))
    assert found.proved and found.optima == 1, "a parity has one [O], which is quickly proved"
    return frozenset((rule.condition, rule.action) for rule in found.rules)


def experiment(case: Case, runs: int) -> Experiment:
    """Every run learns from EXPLORE_STEPS steps on average, however long its episodes are."""
    problem = problem_at(case.dimension, case.level)
    steps = Difficulty(problem.transitions, np.inf).explore_steps if problem.transitions else 1
    interval = round(EXPLORE_STEPS / steps / _POINTS)
    settings = predict(problem).advice.settings if case.advised else {}
    if case.advised_epsilon_0:
        # The paper's preset takes it as a share of the reward.
        settings = {"epsilon_0": predict(problem).advice.settings["epsilon_0"] / REWARD}
    return Experiment.of(
        problem,
        "standard" if case.advised else "kovacs2001",
        # Updates on exploit problems would add steps that are not counted.
        {**settings, "exploit_updates": False},
        runs=runs,
        trials=interval * _POINTS,
        record_every=interval,
    )


def learning_time(results: Results, measure: str = "mastered_at") -> Sample:
    """Each run's time in explore steps, of which a trial on a chain has several."""
    return results.values(measure) * EXPLORE_STEPS / results.experiment.trials
