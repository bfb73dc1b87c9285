"""One run of a learner outside the kernel, with the measures that the kernel takes."""

import inspect
import math
import operator
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.state import CURVES
from xcs_sim.layout import mastery_is_measured
from xcs_sim.layout.population import values_of
from xcs_sim.learners.outside import Program
from xcs_sim.runs.episodes import Episodes, as_situations
from xcs_sim.runs.reported import OPTIONAL, Classifiers, RuleMeasures, as_classifiers
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import Setup
from xcs_theory.conditions.boxes import named_attributes
from xcs_theory.errors import InputError
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.vote import Questions

_TRIALS_A_TICK = 50
# Asking for the rules is slow. Once mastery is settled, regret makes do with points this far apart.
_REGRET_STEP = 1.1


class _Guest:
    """An instance of the user's class. What goes wrong in it is reported with its file and line."""

    def __init__(self, program: Program, setup: Setup, seed: int, number: int) -> None:
        self.program, self.setup, self.number, self.trial = program, setup, number, 0
        own, self._seeds = np.random.SeedSequence((seed, number)).spawn(2)
        self._seed = int(own.generate_state(1)[0] >> 1)

    def _failure(self, what: str) -> Exception:
        when = f", trial {self.trial:,}" if self.trial else ""
        return InputError(f"{what} (on {self.setup.problem.name}, run {self.number}{when})")

    def _call(self, method: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            where = method.__init__ if inspect.isclass(method) else method
            raise self._failure(self.program.explained(error, where)) from error

    def _action(self, given: Any, method: Any) -> int:
        """Python's bool and whole floats pass, as a comparison or a float input gives those."""
        try:
            whole = isinstance(given, float | np.floating | np.bool_) and float(given).is_integer()
            action = int(given) if whole else operator.index(given)
        except TypeError:
            action = -1
        actions = self.setup.problem.actions
        if not 0 <= action < actions:
            raise self._failure(
                f"{self.program.place(method)}: {method.__name__} gave {repr(given)[:60]}, but an "
                f"action must be a whole number from 0 to {actions - 1}"
            )
        return action

    def _as_scores(self, actions: list[int]) -> Floats:
        return np.asarray(
            np.array(actions)[:, None] == np.arange(self.setup.problem.actions), float
        )


class SteppedRun(_Guest):
    """A class with `act` and `learn`, which meets one situation at a time."""

    def __init__(self, found: Any, program: Program, setup: Setup, seed: int, number: int) -> None:
        super().__init__(program, setup, seed, number)
        problem = setup.problem
        self._learner = self._call(
            found, problem.length, problem.actions, self._seed, self._settings()
        )
        self.hears_of_truncation = "truncated" in inspect.signature(self._learner.learn).parameters
        self._episodes = Episodes(problem, setup.parameters.max_steps, self._seeds)
        self._measures = RuleMeasures(setup)
        self._recent: deque[float] = deque(maxlen=setup.scale.window)
        self._reached: dict[str, int] = {}
        self._curves: list[list[float]] = []
        self._recent_total = self._unrecorded_total = self._regret_area = self._seconds = 0.0
        self._missing, self._regret_at, self._recorded_at, self._next_grid = 1.0, 0, 0, 10
        self._rules: Classifiers | None = None
        self._rules_at, self._lacking = -1, tuple[str, ...]()

    def _settings(self) -> SimpleNamespace:
        problem, parameters = self.setup.problem, self.setup.parameters
        levels, ranges = problem.space.levels, problem.inputs.ranges.tolist()
        described = {
            "error_scale": "absolute",  # as `values_of` gives epsilon_0
            "attributes": tuple(attribute.name for attribute in named_attributes(problem.space)),
            "ranges": tuple(
                (0, n - 1) if n else tuple(r) for n, r in zip(levels, ranges, strict=True)
            ),
            "sequential": problem.transitions is not None,
        }
        ours = dict(parameters) | {"learner": self.program.name} | values_of(problem, parameters)
        return SimpleNamespace(**ours | described | dict(self.program.values))

    def act(self, situation: NDArray[Any], explore: bool) -> int:
        return self._action(self._call(self._learner.act, situation, explore), self._learner.act)

    def learn(self, reward: float, done: bool, truncated: bool) -> None:
        extra = {"truncated": truncated} if self.hears_of_truncation else {}
        self._call(self._learner.learn, reward, done, **extra)

    def play_trial(self) -> float:
        """An explore episode and an exploit episode. Returns the second's part in `performance`."""
        self.trial += 1
        self._episodes.play(self.act, self.learn, explore=True)
        return self._episodes.play(self.act, self.learn, explore=False)

    def advance(
        self,
        trials: int,
        condensing: bool = False,
        tick: Callable[[int], None] = lambda _: None,
        until: str | None = None,
    ) -> None:
        """As `Run.advance`. There is no way to ask the class to condense."""
        for _ in range(trials):
            if until in self._reached:
                break
            began = time.thread_time()
            outcome = self.play_trial()
            self._seconds += time.thread_time() - began
            self._note_outcome(outcome)
            if self.trial == self._next_grid:
                self._next_grid += max(10, self.trial // 100)
                self._note_grid_point(until)
            if self.trial - self._recorded_at == self.setup.record_every:
                self._record()
            if not self.trial % _TRIALS_A_TICK:
                tick(_TRIALS_A_TICK)

    def _note_outcome(self, outcome: float) -> None:
        scale, recent = self.setup.scale, self._recent
        self._recent_total += outcome - (recent[0] if len(recent) == scale.window else 0)
        self._unrecorded_total += outcome
        recent.append(outcome)
        excess = self._recent_total / scale.window - scale.solved
        shortfall = excess if scale.lower_is_better else -excess
        if len(recent) == scale.window and shortfall <= 1e-11 * abs(scale.solved):
            self._reached.setdefault("solved", self.trial)

    def _note_grid_point(self, until: str | None) -> None:
        if mastery_is_measured(self.setup.problem) and "mastered" not in self._reached:
            rules = self.classifiers()
            if rules is not None and "prediction" not in self._lacking:
                if self._measures.is_mastered(rules):
                    self._reached["mastered"] = self.trial
            elif until == "mastered":
                raise InputError(
                    f"mastery is measured from the rules' predictions, which {self.program} does "
                    "not give; use --until solved"
                )
        due = self._rules_at == self.trial or self.trial >= _REGRET_STEP * self._regret_at
        if self.setup.ties and due and (rules := self.classifiers()) is not None:
            self._note_regret(self._measures.percent_present(rules))

    def _note_regret(self, present: float) -> None:
        missing = 1 - present / 100
        self._regret_area += (self._missing + missing) / 2 * (self.trial - self._regret_at)
        self._missing, self._regret_at = missing, self.trial

    def _record(self) -> None:
        row = dict.fromkeys(CURVES, math.nan) | {"trial": float(self.trial)}
        row["performance"] = self._unrecorded_total / (self.trial - self._recorded_at)
        if (rules := self.classifiers()) is not None:
            row["macroclassifiers"] = len(rules)
            row["specificity"] = self._measures.specificity(rules)
            row["percent_optimal"] = self._measures.percent_present(rules)
            if {"experience", "numerosity"}.isdisjoint(self._lacking):
                row["percent_established"] = self._measures.percent_established(rules)
        self._curves.append(list(row.values()))
        self._unrecorded_total, self._recorded_at = 0.0, self.trial

    def read_rules(self) -> tuple[Classifiers | None, frozenset[str]]:
        """What `rules()` gives now, or None, and the fields that all of its rules have."""
        method = getattr(self._learner, "rules", None)
        given = self._call(method) if callable(method) else None
        if isinstance(given, Iterator):
            given = self._call(list, given)
        if given is None:
            return None, frozenset()
        try:
            return as_classifiers(given, self.setup.problem)
        except (ValueError, TypeError) as error:
            where = self.program.place(method)
            raise self._failure(f"{where}: in what rules() gave, {error}") from None

    def classifiers(self) -> Classifiers | None:
        """The learner's rules at this trial, or None if it gives none."""
        if self._rules_at != self.trial:
            (self._rules, fields), self._rules_at = self.read_rules(), self.trial
            lacking = tuple(name for name in OPTIONAL if name not in fields)
            self._lacking = ("rules",) if self._rules is None else lacking
        return self._rules

    def scores(self, inputs: NDArray[Any]) -> Floats:
        """1 for the action that it takes on each input. It is told nothing of how it did."""
        self.classifiers()  # before answering can change them, by covering
        situations = as_situations(self.setup.problem, inputs)
        return self._as_scores([self.act(situation, False) for situation in situations])

    def result(self, keep_population: bool) -> RunResult:
        if self.trial > self._recorded_at:
            self._record()
        last = zip(CURVES, self._curves[-1], strict=True)
        now: dict[str, Any] = {name: None if math.isnan(value) else value for name, value in last}
        if measured := now["percent_optimal"] is not None:
            self._note_regret(now["percent_optimal"])
        rules, classes = self.classifiers(), self.setup.classes
        result = RunResult(
            run=self.number,
            trials=self.trial,
            solved_at=self._reached.get("solved"),
            mastered_at=self._reached.get("mastered"),
            performance=math.fsum(self._recent) / len(self._recent),
            macroclassifiers=None if rules is None else len(rules),
            specificity=now["specificity"],
            percent_optimal=now["percent_optimal"],
            percent_established=now["percent_established"],
            regret=self._regret_area / self.trial if measured else None,
            curves=np.array(self._curves),
            classifiers=rules if keep_population else None,
            cpu_seconds=self._seconds,
            class_performance=classes.performance(self) if classes else None,
            not_given=self._lacking or None,
        )
        return self.setup.scale.completed(result)


class FittedRun(_Guest):
    """A class with `fit` and `predict`, which gets all the training rows at once."""

    def __init__(self, found: Any, program: Program, setup: Setup, seed: int, number: int) -> None:
        super().__init__(program, setup, seed, number)
        seeded = {"random_state": self._seed} if "random_state" in (program.keywords or ()) else {}
        self._model = self._call(found, **seeded | dict(program.values))
        self._fitted = False

    def _features(self, inputs: NDArray[Any]) -> Floats:
        """A column for each ordered attribute and plain bit, and for each nominal value."""
        space = self.setup.problem.space
        if space.attributes is None:
            return inputs.astype(float)
        columns = zip(inputs.T, space.levels, strict=True)
        parts = [column[:, None] == np.arange(n) if n else column for column, n in columns]
        return np.column_stack(parts).astype(float)

    def advance(self, *_: Any, **__: Any) -> None:
        """It has no trials. The first call fits it."""
        if not self._fitted:
            rows, right, weights = Questions.observed(self.setup.problem)[1:]
            weighted = {} if np.allclose(weights, weights[0]) else {"sample_weight": weights}
            self._call(self._model.fit, self._features(rows), right.argmax(axis=1), **weighted)
            self._fitted = True

    def classifiers(self) -> None:
        return None

    def scores(self, inputs: NDArray[Any]) -> Floats:
        answers = np.ravel(self._call(self._model.predict, self._features(inputs))).tolist()
        if len(answers) != len(inputs):
            where = self.program.place(self._model.predict)
            raise self._failure(
                f"{where}: predict gave {len(answers)} answers for {len(inputs)} rows"
            )
        return self._as_scores([self._action(each, self._model.predict) for each in answers])

    def result(self, keep_population: bool) -> RunResult:
        absent = None, None, None, None, None, None, None, None
        empty = RunResult(self.number, 0, *absent, np.zeros((0, len(CURVES))), None, 0.0)
        shares = classes.performance(self) if (classes := self.setup.classes) else None
        return replace(empty, class_performance=shares, not_given=("trials",))


OutsideRun = SteppedRun | FittedRun


@contextmanager
def starting(program: Program) -> Iterator[Callable[[Setup, int, int], OutsideRun]]:
    """A function that starts a run as `Run` does. What the class prints must not spoil --json."""
    with program.loaded() as found, redirect_stdout(sys.stderr):
        kind = FittedRun if program.fits else SteppedRun
        yield lambda setup, seed, number: kind(found, program, setup, seed, number)
