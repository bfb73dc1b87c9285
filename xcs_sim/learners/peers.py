"""Other people's XCS programs as classes with `act` and `learn`.

Each adapter names the `package` that it imports, the `extra` that installs it, and the parameters
of ours that it `takes`. The program's other settings keep its own defaults.
"""

import importlib
import random
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COMMON = (
    *("population_size", "p_wildcard", "beta", "alpha", "nu", "epsilon_0", "theta_ga", "chi"),
    *("theta_del", "delta", "theta_sub", "ga_subsumption", "as_subsumption", "exploit_updates"),
    *("gamma", "max_steps", "error_scale"),
)


class Xcsf:
    """Preen's xcsf with constant predictions: ternary conditions on bits, and otherwise boxes with
    unordered bounds over inputs scaled from 0 to 1. It adapts its own mutation rates."""

    package, extra = "xcsf", "xcsf"
    takes: tuple[str, ...] = (*_COMMON, "selection", "tau")

    def __init__(self, length: int, actions: int, seed: int, settings: Any) -> None:
        self._binary, self._real = set(settings.levels) == {2}, not any(settings.levels)
        self._least, most = np.array(settings.ranges).T
        self._width = np.where(most > self._least, most - self._least, 1)
        self._exploit_updates = settings.exploit_updates
        ternary = {"type": "ternary", "args": {"bits": 1, "p_dontcare": settings.p_wildcard}}
        self._xcs = importlib.import_module("xcsf").XCS(
            x_dim=length,
            y_dim=1,
            n_actions=actions,
            omp_num_threads=1,
            random_state=seed % (2**31 - 1) + 1,
            pop_init=False,
            pop_size=settings.population_size,
            p_explore=1,
            e0=settings.epsilon_0,
            set_subsumption=settings.as_subsumption,
            **{name: getattr(settings, name) for name in ("alpha", "beta", "nu", "gamma")},
            **{name: getattr(settings, name) for name in ("delta", "theta_del", "theta_sub")},
            action={"type": "integer"},
            condition=ternary if self._binary else {"type": "hyperrectangle_ubr"},
            prediction={"type": "constant"},
            ea={
                "select_type": settings.selection,
                "select_size": settings.tau,
                "theta_ea": settings.theta_ga,
                "p_crossover": settings.chi,
                "subsumption": settings.ga_subsumption != "off",
            },
        )
        self._in_episode = self._in_step = False

    def act(self, situation: NDArray[Any], explore: bool) -> int:
        if self._in_step:  # a test row, which was answered and never learnt from
            self._end_step(True)
        if not self._in_episode:
            self._xcs.init_trial()
        self._xcs.init_step()
        self._in_episode = self._in_step = True
        # xcsf has no missing values, and its boxes never leave the unit cube.
        scaled = np.nan_to_num((situation - self._least) / self._width, nan=0.5).clip(0, 1)
        self._state, self._explore = scaled, explore  # xcsf reads this array again in `update`
        return int(self._xcs.decision(scaled, explore))

    def learn(self, reward: float, done: bool, truncated: bool = False) -> None:
        if self._explore or self._exploit_updates:
            self._xcs.update(reward, done and not truncated)
        self._end_step(done)

    def _end_step(self, done: bool) -> None:
        self._xcs.end_step()
        if done:
            self._xcs.end_trial()
        self._in_episode, self._in_step = not done, False

    def rules(self) -> list[dict[str, Any]] | None:
        """A box over a nominal attribute's codes may hold several values, as ours cannot."""
        if not (self._binary or self._real):
            return None
        listed = self._xcs.get_pop() if self._xcs.pset_size() else {}
        return [
            {name: rule[name] for name in ("error", "fitness", "experience", "numerosity")}
            | {"action": rule["action"]["action"]}
            | {"prediction": rule["prediction"]["prediction"][0]}
            | self._condition(rule["condition"])
            for rule in listed.get("classifiers", ())
        ]

    def _condition(self, written: dict[str, Any]) -> dict[str, Any]:
        if self._binary:
            return {"condition": written["string"]}
        ends = np.sort([written["bound1"], written["bound2"]], axis=0)
        ends = np.where([ends[0] <= 0, ends[1] >= 1], [[-np.inf], [np.inf]], ends)
        return {"bounds": (self._least + self._width * ends).T.tolist()}


class ScikitXcs:
    """Zhang and Urbanowicz's scikit-XCS, which learns single-step problems.

    Its `fit` takes a whole data set, so this takes the steps of its `runIteration` one by one.
    """

    package, extra = "skXCS", "peers"
    takes: tuple[str, ...] = (*_COMMON, "mu", "tau")

    def __init__(self, length: int, actions: int, seed: int, settings: Any) -> None:
        if settings.sequential:
            raise ValueError("scikit-XCS learns single-step problems only")
        random.seed(seed)
        self._array = importlib.import_module("skXCS.PredictionArray").PredictionArray
        self._levels, self._exploit_updates = settings.levels, settings.exploit_updates
        self._xcs = xcs = importlib.import_module("skXCS").XCS(
            N=settings.population_size,
            p_general=settings.p_wildcard,
            e_0=settings.epsilon_0,
            theta_GA=settings.theta_ga,
            p_crossover=settings.chi,
            p_mutation=settings.mu,
            theta_matching=actions,
            theta_select=settings.tau,
            do_GA_subsumption=settings.ga_subsumption != "off",
            do_action_set_subsumption=settings.as_subsumption,
            **{name: getattr(settings, name) for name in ("alpha", "beta", "nu", "delta")},
            **{name: getattr(settings, name) for name in ("theta_del", "theta_sub")},
        )
        if settings.p_wildcard == 1:
            raise ValueError("scikit-XCS never finishes covering with p_wildcard=1")
        xcs.timer = importlib.import_module("skXCS.Timer").Timer()
        data = SimpleNamespace(
            numAttributes=length,
            phenotypeList=list(range(actions)),
            isBinaryClassification=actions == 2,
            attributeInfoType=[not level for level in settings.levels],
            attributeInfoContinuous=settings.ranges,
        )
        xcs.env = SimpleNamespace(formatData=data)

    def act(self, situation: NDArray[Any], explore: bool) -> int:
        population, self._explore = self._xcs.population, explore
        self._state = [value if value == value else None for value in situation.tolist()]
        population.clearSets()
        population.createMatchSet(self._state, self._xcs)
        array = self._array(population, self._xcs)
        action = array.randomActionWinner() if explore else array.bestActionWinner()
        population.createActionSet(action)
        return int(action)

    def learn(self, reward: float, done: bool) -> None:
        xcs = self._xcs
        if self._explore or self._exploit_updates:
            xcs.population.updateActionSet(reward, xcs)
        if self._explore:
            xcs.population.runGA(self._state, xcs)
        xcs.population.deletion(xcs)
        xcs.iterationCount += 1

    def rules(self) -> list[dict[str, Any]]:
        return [
            {name: getattr(rule, name) for name in ("action", "prediction", "fitness")}
            | {name: getattr(rule, name) for name in ("experience", "numerosity")}
            | {"error": rule.predictionError, "bounds": self._bounds(rule)}
            for rule in self._xcs.population.popSet
        ]

    def _bounds(self, rule: Any) -> dict[int, Any]:
        pairs = zip(rule.specifiedAttList, rule.condition, strict=True)
        return {at: (asked, asked) if self._levels[at] else asked for at, asked in pairs}


ADAPTERS: dict[str, type[Xcsf | ScikitXcs]] = {"xcsf": Xcsf, "scikit-xcs": ScikitXcs}
