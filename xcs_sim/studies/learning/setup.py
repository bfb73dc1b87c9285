"""Settings that switch XCS's pressures off, and populations made to order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.simulation import Simulation
from xcs_sim.studies.study import Lab
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats, Table, all_inputs

if TYPE_CHECKING:
    import pandas as pd

Case = TypeVar("Case")
Settings = Mapping[str, object]
Rules = list[dict[str, Any]]

REWARD = 1000
QUICK_RUNS = 2
NO_GA: Settings = {"theta_ga": 1e15}
# A rate so small that nothing is learnt. All set sizes stay 1, so t1 deletes uniformly.
FROZEN: Settings = {"beta": 1e-30, "averaging": False, "deletion": "t1", "ga_subsumption": "off"}
# The winner of a tournament that almost no one enters is uniform among the micro-classifiers.
NEUTRAL: Settings = {**FROZEN, "selection": "tournament", "tau": 1e-6}
CLONING: Settings = {"theta_ga": 0, "chi": 0, "mu": 0}
FROZEN_TEXT = (
    "Deletion is made uniform with `deletion=t1`, `averaging=false` and a `beta` near 0, which "
    "keeps every set size at 1, and there is no subsumption."
)
SECOND_HAND = "The credit is second-hand: we have not read the work, which may say otherwise."
LONE_RULES = 64
LONE_TEXT = (
    f"Each of {LONE_RULES} actions has one rule, which matches every input and is paid {REWARD} "
    "on a share of them and otherwise 0. There is no GA and no averaging."
)

# Starts a run from a problem, its settings and a population.
Start = Callable[[Problem | str, Settings, Rules], Simulation]


def experiment(problem: Problem | str, settings: Settings, **options: Any) -> Experiment:
    return Experiment.of(problem, "standard", settings, against=None, **options)


def repeated(
    lab: Lab,
    runs: int,
    cases: Sequence[Case],
    measure: Callable[[Case, Start, np.random.Generator], Sequence[Any] | Floats | float],
) -> dict[Case, Floats]:
    """For each case, what `measure` gives in each run: shape (runs, ...)."""
    runs = lab.size(runs, QUICK_RUNS)

    def once(case: Case, number: int) -> Any:
        def start(problem: Problem | str, settings: Settings, rules: Rules) -> Simulation:
            return Simulation(
                problem,
                settings=settings,
                seed=lab.seed,
                run=number,
                population=rules,
                record_every=10**9,
                against=None,
            )

        lab.progress(number / (runs * len(cases)))
        return measure(case, start, np.random.default_rng([lab.seed, number]))

    return {
        case: np.array([once(case, place * runs + run) for run in range(runs)])
        for place, case in enumerate(cases)
    }


def rule(condition: str, action: int = 0, **fields: float) -> dict[str, Any]:
    return {"condition": condition, "action": action, "prediction": 0, **fields}


def random_rules(
    specific: NDArray[np.bool_], random: np.random.Generator, **fields: float
) -> Rules:
    """A rule for each row of `specific`, with random bits there and one of two actions."""
    symbols = np.where(specific, random.choice(np.array([b"0", b"1"]), specific.shape), b"#")
    conditions = symbols.view(f"S{specific.shape[1]}").ravel().astype(str).tolist()
    made: dict[tuple[str, int], int] = {}
    for key in zip(conditions, random.integers(2, size=len(specific)).tolist(), strict=True):
        made[key] = made.get(key, 0) + 1
    return [rule(*key, numerosity=count) | fields for key, count in made.items()]


def symbols_of(conditions: Any) -> NDArray[np.uint8]:
    """Shape (rules, length): the codes of 0, 1 and #."""
    text = np.asarray(conditions, dtype=bytes)
    return np.ascontiguousarray(text).view(np.uint8).reshape(len(text), -1)


def orders_of(conditions: Any) -> NDArray[np.intp]:
    orders: NDArray[np.intp] = (symbols_of(conditions) != ord("#")).sum(axis=1)
    return orders


def lone_rules(
    start: Start,
    right: int,
    wrong: int,
    settings: Settings,
    updates: Sequence[float],
    **fields: float,
) -> Iterator["pd.DataFrame"]:
    """The rules of LONE_TEXT, at each of some rising mean counts of updates."""
    length = max(1, (right + wrong - 1).bit_length())
    payoffs = np.repeat([[REWARD], [0]], [right, wrong], axis=0) * np.ones(LONE_RULES)
    problem = Problem("lone rules", Table.of(all_inputs(length)[: right + wrong], payoffs))
    simulation = start(
        problem,
        {
            **NO_GA,
            "averaging": False,
            "epsilon_0": 10,
            "population_size": 2 * LONE_RULES,
            **settings,
        },
        [rule("#" * length, action, **fields) for action in range(LONE_RULES)],
    )
    for count in updates:
        yield simulation.step(round(count * LONE_RULES) - simulation.trial).population()
