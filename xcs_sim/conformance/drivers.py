"""One way to drive the kernel and an outside class: by whole trials, or on chosen inputs."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.conformance.properties import RANGE, CrashError
from xcs_sim.learners.outside import Program
from xcs_sim.runs.outside import SteppedRun
from xcs_sim.runs.reported import Classifiers
from xcs_sim.runs.running import Run, Setup
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table


class Rule(NamedTuple):
    """A field that the learner does not give is NaN."""

    condition: str
    action: int
    prediction: float
    error: float
    fitness: float
    set_size: float
    experience: int
    numerosity: int

    def __str__(self) -> str:
        return f"{self.condition}:{self.action}"


Key = tuple[str, int]
# Most rules are the same from one step to the next, and sharing them saves much time and memory.
_shared_rule = lru_cache(2**11)(Rule._make)


@lru_cache(2**16)
def matches(condition: str, other: str) -> bool:
    """For an input; for another condition, whether the first is at least as general."""
    return all(own in ("#", symbol) for own, symbol in zip(condition, other, strict=True))


class Population:
    """The rules at one moment."""

    def __init__(self, table: Classifiers | None, error_unit: float = 1.0) -> None:
        self.rules: list[Rule] = []
        if table is not None and len(table):
            given = table.dtype.names or ()
            columns = {
                n: table[n].tolist() if n in given else [math.nan] * len(table)
                for n in Rule._fields
            }
            columns["condition"] = table["condition"].astype(str).tolist()
            columns["error"] = [error * error_unit for error in columns["error"]]
            self.rules = list(map(_shared_rule, zip(*columns.values(), strict=True)))
        self.micros = sum(rule.numerosity for rule in self.rules)

    @cached_property
    def copies(self) -> Counter[Key]:
        """The micro-classifiers of each condition and action."""
        counts: Counter[Key] = Counter()
        for rule in self.rules:
            counts[rule[:2]] += rule.numerosity
        return counts

    @cached_property
    def unique(self) -> dict[Key, Rule]:
        """Some programs list copies of a rule apart. Those cannot be followed from step to step."""
        listed = Counter(rule[:2] for rule in self.rules)
        return {rule[:2]: rule for rule in self.rules if listed[rule[:2]] == 1}

    def matching(self, situation: str, action: int | None = None) -> list[Rule]:
        """The match set or, with an `action`, the action set."""
        chosen = (rule for rule in self.rules if action in (None, rule.action))
        return [rule for rule in chosen if matches(rule.condition, situation)]


def prediction_array(rules: Sequence[Rule], field: str, per_micro: bool) -> dict[int, float]:
    """The fitness-weighted mean of a field, for each action that has any fitness."""
    sums: dict[int, tuple[float, float]] = {}
    for rule in rules:
        weight = rule.fitness * (rule.numerosity if per_micro else 1)
        total, weights = sums.get(rule.action, (0.0, 0.0))
        sums[rule.action] = total + weight * getattr(rule, field), weights + weight
    return {action: total / weights for action, (total, weights) in sums.items() if weights > 0}


class Step(NamedTuple):
    """One single-step problem, with the population before it, once the action was chosen, and
    after learning. The kernel cannot be stopped after covering, so `chosen` is then None."""

    situation: str
    explore: bool
    action: int
    reward: float
    before: Population
    chosen: Population | None
    after: Population

    @property
    def growth(self) -> int:
        """The micro-classifiers that learning added, or 0 if covering cannot be told from it."""
        return self.after.micros - self.chosen.micros if self.chosen else 0


def crash(seen: str) -> CrashError:
    expected = "every call returns, with a valid action or valid rules"
    return CrashError(expected, seen, "the place that is named above")


class Driver(ABC):
    """One run. Either `play` its problem, or put chosen inputs to it with `show` and `watch`."""

    def __init__(self, setup: Setup, pulse: Callable[[], None]) -> None:
        self.problem, self.parameters, self._pulse = setup.problem, setup.parameters, pulse
        self.epsilon_0 = self.parameters.tolerance(self.problem)

    @abstractmethod
    def obeys(self, *settings: str) -> bool:
        """Whether the learner has read all of these. If not, it may have values of its own."""

    @abstractmethod
    def population(self) -> Population: ...

    @abstractmethod
    def play(self, trials: int) -> float:
        """The performance over so many more trials."""

    @abstractmethod
    def show(self, situation: str, payoffs: Sequence[float], explore: bool = True) -> int | None:
        """One step, in which each action would get its payoff. Returns the action, if known."""

    @abstractmethod
    def answer(self, situation: str, payoffs: Sequence[float]) -> int:
        """The best of two actions, as the learner sees it before it has learnt from this input."""

    @abstractmethod
    def watch(self, situation: str, payoffs: Sequence[float], exploit: bool) -> list[Step]:
        """An explore step and, if asked, an exploit step on the same input."""


class KernelDriver(Driver):
    """For chosen inputs the kernel gets a problem of one input, which is rewritten each trial."""

    def __init__(self, setup: Setup, seed: int, pulse: Callable[[], None]) -> None:
        super().__init__(setup, pulse)
        self._setup, self._seed = setup, seed
        self._run: Run | None = None
        self._last, self._words = Population(None), dict[str, Any]()

    def obeys(self, *settings: str) -> bool:
        return True

    def population(self) -> Population:
        return Population(self._run.rules() if self._run else None)

    def _advance(self, run: Run, trials: int) -> float:
        self._pulse()
        total = float(run.measures.tally.outcome_sum)
        try:
            run.advance(trials)
        except InputError as error:
            raise crash(str(error)) from None
        return (float(run.measures.tally.outcome_sum) - total) / trials

    def play(self, trials: int) -> float:
        self._run = self._run or Run(self._setup, self._seed, 0)
        return self._advance(self._run, trials)

    def _trial(self, situation: str, payoffs: Sequence[float]) -> int:
        """Returns 1 if the exploit step took action 1."""
        bits = np.array([list(map(int, situation))], np.uint8)
        if not self._run:
            table = Table.of(bits, [[RANGE * (action == 1) for action in range(len(payoffs))]])
            parameters = self.parameters.model_copy(update={"exploit_updates": False})
            setup = replace(self._setup, problem=Problem("one input", table), parameters=parameters)
            states = setup.arrays[1]
            states.update(inputs=states["inputs"].copy(), rewards=states["rewards"].copy())
            self._run = Run(setup, self._seed, 0)
        if situation not in self._words:
            self._words[situation] = self._run.pop.conditions.situations(bits)
        self._run.env.inputs[:], self._run.env.rewards[0] = self._words[situation], payoffs
        return round(self._advance(self._run, 1))

    def show(self, situation: str, payoffs: Sequence[float], explore: bool = True) -> None:
        self._trial(situation, payoffs)

    def answer(self, situation: str, payoffs: Sequence[float]) -> int:
        """A trial would explore first, so the answer is read from the rules."""
        array = prediction_array(self.population().matching(situation), "prediction", False)
        return max(array, key=array.__getitem__, default=0)

    def watch(self, situation: str, payoffs: Sequence[float], exploit: bool) -> list[Step]:
        before, answer = self._last, self._trial(situation, payoffs)
        after = self._last = self.population()
        covered = len({rule.action for rule in before.matching(situation)}) == len(payoffs)
        # The kernel does not say which action it explored, but that action's rules gain experience.
        earlier = {rule[:2]: rule.experience for rule in before.rules}
        updated = {r.action for r in after.rules if r.experience > earlier.get(r[:2], 0)}
        steps = [
            Step(situation, True, a, payoffs[a], before, before if covered else None, after)
            for a in sorted(updated)[:1]
        ]
        if exploit and len(payoffs) == 2:
            steps.append(Step(situation, False, answer, payoffs[answer], after, after, after))
        return steps


class _WatchedRun(SteppedRun):
    """It notes which settings the class reads, and lets its caller choose the inputs."""

    def _settings(self) -> SimpleNamespace:
        given = vars(super()._settings())
        read = self.read = set[str]()

        class Settings(SimpleNamespace):
            def __getattribute__(self, name: str) -> Any:
                value = super().__getattribute__(name)
                # A class may have overwritten a setting with a value of its own.
                if name not in read and name in given and value is given[name]:
                    read.add(name)
                return value

        return Settings(**given)

    def _failure(self, what: str) -> CrashError:
        return crash(f"{what} (in trial {self.trial:,})" if self.trial else what)


class OutsideDriver(Driver):
    def __init__(
        self,
        found: Any,
        program: Program,
        setup: Setup,
        seed: int,
        pulse: Callable[[], None],
        error_unit: float,
    ) -> None:
        super().__init__(setup, pulse)
        self.run, self._error_unit = _WatchedRun(found, program, setup, seed, 0), error_unit
        self._last: Population | None = None

    def obeys(self, *settings: str) -> bool:
        return self.run.read.issuperset(settings)

    def population(self) -> Population:
        return Population(self.run.read_rules()[0], self._error_unit)

    def play(self, trials: int) -> float:
        total = 0.0
        for _ in range(trials):
            self._pulse()
            total += self.run.play_trial()
        return total / trials

    def _act(self, situation: str, explore: bool) -> int:
        self._pulse()
        self.run.trial += explore
        return self.run.act(np.array(list(map(int, situation)), np.int64), explore)

    def show(self, situation: str, payoffs: Sequence[float], explore: bool = True) -> int:
        action = self._act(situation, explore)
        self.run.learn(payoffs[action], True, False)
        return action

    def answer(self, situation: str, payoffs: Sequence[float]) -> int:
        return self.show(situation, payoffs, explore=False)

    def watch(self, situation: str, payoffs: Sequence[float], exploit: bool) -> list[Step]:
        steps = []
        for explore in (True, False)[: 1 + exploit]:
            before = self._last or self.population()
            action, chosen = self._act(situation, explore), self.population()
            self.run.learn(payoffs[action], True, False)
            after = self._last = self.population()
            steps.append(Step(situation, explore, action, payoffs[action], before, chosen, after))
        return steps
