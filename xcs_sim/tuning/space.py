"""The settings that `tune` may try, and Optuna's proposals among them."""

import math
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from xcs_sim.learners.parameters import MAX_POPULATION, Parameters, choices
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    from optuna import Trial
    from optuna.distributions import BaseDistribution

MOST_GROWTH = 4
# The first proposals lie about the advice, by this share of each range.
_NEIGHBOURS, _NEARNESS, _SWITCH = 10, 0.2, 0.3


@contextmanager
def optuna_at_work() -> Iterator[None]:
    """Optuna is there, and does not log each candidate."""
    try:
        from optuna import logging
    except ImportError:
        raise InputError('tune needs Optuna: in a clone, pip install ".[tune]"') from None
    level = logging.get_verbosity()
    logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(level)


def space_of(
    problem: Problem, advised: Parameters, fixed: Collection[str]
) -> dict[str, "BaseDistribution"]:
    """The range of each parameter that is free. It always holds the advised value."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    values, size = advised.model_dump(), advised.population_size
    payoffs = 1 if advised.error_scale == "range" else problem.reward_range or 1
    ranges = {
        "population_size": (
            max(size // 8, 2 * problem.actions),
            min(MOST_GROWTH * size, MAX_POPULATION),
        ),
        "p_wildcard": (0, 0.95),
        "mu": (0.002, 0.1),
        "beta": (min(advised.beta / 4, 0.02), 0.5),
        "epsilon_0": (advised.epsilon_0 / 8, min(8 * advised.epsilon_0, payoffs / 2)),
        "theta_ga": (2, max(4 * advised.theta_ga, 200)),
        "theta_sub": (5, min(max(4 * advised.theta_sub, 200), 10**9)),
    }
    if problem.space.ordered:
        ranges |= {"mu": (0.002, 0.4), "spread": (0.02, 1), "mutation_step": (0.005, 0.5)}
    space: dict[str, BaseDistribution] = {}
    for name, (low, high) in ranges.items():
        if name in values:
            low, high = min(low, values[name]), max(high, values[name])
            whole = isinstance(values[name], int)
            space[name] = (
                IntDistribution(int(low), int(high), log=low > 0)
                if whole
                else FloatDistribution(low, high, log=low > 0)
            )
    space["selection"] = CategoricalDistribution(choices("selection"))
    space["ga_subsumption"] = CategoricalDistribution(choices("ga_subsumption"))
    space["as_subsumption"] = CategoricalDistribution((False, True))
    return {name: each for name, each in space.items() if name not in fixed}


class Proposals:
    """The advice first, then some settings near it, and then those of Optuna's Parzen estimator."""

    def __init__(
        self, space: Mapping[str, "BaseDistribution"], advised: Parameters, seed: int
    ) -> None:
        import optuna

        generator = np.random.default_rng(seed)
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=1, multivariate=True, seed=int(generator.integers(2**32))
            )
        self._space, self._study = dict(space), optuna.create_study(sampler=sampler)
        start = {name: getattr(advised, name) for name in space}
        self._study.enqueue_trial(dict(start))
        for _ in range(_NEIGHBOURS):
            self._study.enqueue_trial({n: _near(start[n], space[n], generator) for n in space})

    def ask(self) -> tuple["Trial", dict[str, Any]]:
        """A ticket for `tell`, and settings short enough to type."""
        trial = self._study.ask(self._space)
        return trial, {
            name: float(f"{value:.3g}") if isinstance(value, float) and trial.number else value
            for name, value in trial.params.items()
        }

    def tell(self, trial: "Trial", loss: float) -> None:
        self._study.tell(trial, loss)


def _near(value: Any, within: Any, generator: np.random.Generator) -> Any:
    if options := getattr(within, "choices", None):
        return options[generator.integers(len(options))] if generator.random() < _SWITCH else value
    step = generator.normal(0, _NEARNESS)
    if within.log:
        moved = value * math.pow(within.high / within.low, step)
    else:
        moved = value + step * (within.high - within.low)
    return min(max(round(moved) if isinstance(value, int) else moved, within.low), within.high)
