"""The metrics that a conjecture may name: exact, proved, and computed only when asked for."""

import math
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from xcs_theory.analysis import Analysis, analyze
from xcs_theory.difficulty.sequential import Difficulty, difficulty_of
from xcs_theory.difficulty.window import best_performance, error_floor
from xcs_theory.display.document import Block, Grid, Result
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import AliasedMazeError
from xcs_theory.rulesets.effort import ExhaustedError
from xcs_theory.rulesets.solve import RuleSet, Solver, solve
from xcs_theory.suites.census import CensusRow

Value = int | bool | Fraction
Known = TypeVar("Known")
TIME_LIMIT = 2.0
NAMES = (
    "length",
    "size",
    "cover_size",
    "general_size",
    "mhd",
    "accurate_share",
    "optima",
    "attainable",
)
DATA_NAMES = ("values", "noise", "imbalance", "best_performance", "error_floor", "least_error")
SEQUENTIAL_NAMES = (
    "states",
    "aliased",
    "optimal_steps",
    "start_value",
    "longest_chain",
    "reward_chance",
    "visit_imbalance",
    "least_gap",
)
ALL_NAMES = NAMES + DATA_NAMES + SEQUENTIAL_NAMES


class UndecidedError(LimitError):
    """The conjecture has no truth value on this case, which a search therefore skips."""


def _known(name: str, value: Known | None) -> Known:
    if value is None:
        raise UndecidedError(f"{name} is unproved or unknown")
    return value


def _fraction(value: float, denominator: int) -> Fraction:
    return Fraction(round(value * denominator), denominator)


def _rounded(name: str, value: float | None) -> Fraction:
    """A simple fraction that the value is but for rounding, or else its first 12 digits, so that
    equal quantities compare equal."""
    if value is None or not math.isfinite(value):
        raise UndecidedError(f"{name} is infinite or undefined")
    simple = Fraction(value).limit_denominator(10_000)
    return simple if math.isclose(simple, value, rel_tol=1e-12) else Fraction(f"{value:.12g}")


class Metrics(Result):
    """The metrics of `problem`, as whole numbers and fractions. One that is not proved within
    `time_limit` seconds raises UndecidedError, so that `falsify` skips the case."""

    def __init__(self, problem: Problem | str, time_limit: float = TIME_LIMIT) -> None:
        self.problem, self._time_limit = load_problem(problem), time_limit

    def _size(self, name: str, kind: str) -> int:
        try:
            found = solve(self.problem, kind, time_limit=self._time_limit, ties=False)
        except LimitError as error:
            raise (UndecidedError(str(error)) if self.problem.space.ordered else error) from None
        return _known(name, found.size if found.proved else None)

    @cached_property
    def _tied(self) -> RuleSet:
        return solve(self.problem, time_limit=self._time_limit)

    @cached_property
    def _analysis(self) -> Analysis:
        found = analyze(self.problem, time_limit=self._time_limit)
        if found.aliased:
            raise AliasedMazeError(found.reasons["size"])
        return found

    @cached_property
    def length(self) -> int:
        return self.problem.length

    @cached_property
    def size(self) -> int:
        return self._size("size", "optimal")

    @cached_property
    def cover_size(self) -> int:
        return self._size("cover_size", "cover")

    @cached_property
    def general_size(self) -> int:
        return self._size("general_size", "general")

    @cached_property
    def mhd(self) -> Fraction:
        """The least among the tied optima."""
        found = self._analysis
        least = found.mhd if found.proved and found.canonical else None
        return _fraction(_known("mhd", least), found.size**2)

    @cached_property
    def accurate_share(self) -> Fraction:
        try:
            return Fraction(*Solver(self.problem, "optimal", None, self._time_limit).count_rules())
        except ExhaustedError:
            raise UndecidedError("accurate_share is unproved or unknown") from None

    @cached_property
    def optima(self) -> int:
        return _known("optima", self._tied.optima if self._tied.proved else None)

    @cached_property
    def attainable(self) -> bool:
        return _known("attainable", self._tied.attainable if self._tied.proved else None)

    @property
    def values(self) -> int:
        """The most that any attribute has."""
        return _known(
            "values", None if self.problem.space.ordered else max(self.problem.inputs.levels)
        )

    @property
    def noise(self) -> Fraction:
        """The SD or the chance of a flip."""
        return _rounded("noise", self.problem.noise.amount if self.problem.noise else 0.0)

    @property
    def imbalance(self) -> Fraction:
        """How many times as often class 0 occurs as class 1."""
        _, payoffs, chances = self.problem.before_noise.observed
        first, second = (float(chances[payoffs.argmax(axis=1) == k].sum()) for k in (0, 1))
        return _rounded("imbalance", first / second if second else None)

    @property
    def best_performance(self) -> Fraction:
        return _rounded("best_performance", best_performance(self.problem))

    @property
    def error_floor(self) -> Fraction:
        """The greatest irreducible error of an accurate rule."""
        return _rounded("error_floor", error_floor(self.problem))

    @property
    def least_error(self) -> Fraction:
        """The least error of an overgeneral rule."""
        window = _known("least_error", self._analysis.window)
        return _rounded(
            "least_error", _known("least_error", window if window.proved else None).ceiling
        )

    @cached_property
    def _difficulty(self) -> Difficulty:
        if found := difficulty_of(self.problem):
            return found
        raise InputError(
            f"{', '.join(SEQUENTIAL_NAMES)} are metrics of sequential problems; "
            "search those, with --problems mazes or --problems processes"
        )

    @property
    def states(self) -> int:
        return self._difficulty.process.states

    @property
    def aliased(self) -> bool:
        return bool(self._difficulty.process.aliased)

    @property
    def optimal_steps(self) -> Fraction:
        return _rounded("optimal_steps", self._difficulty.optimal_steps)

    @property
    def start_value(self) -> Fraction:
        return _rounded("start_value", self._difficulty.process.start_value)

    @property
    def longest_chain(self) -> int:
        return self._difficulty.longest_chain

    @property
    def reward_chance(self) -> Fraction:
        return _rounded("reward_chance", self._difficulty.reward_chance)

    @property
    def visit_imbalance(self) -> Fraction:
        return _rounded("visit_imbalance", self._difficulty.visit_imbalance)

    @property
    def least_gap(self) -> Fraction:
        return _rounded("least_gap", self._difficulty.least_gap)

    def to_dict(self) -> dict[str, float | None]:
        """Every metric, with fractions as floats and None for what is unproved."""

        def plain(name: str) -> float | None:
            try:
                value: Value = getattr(self, name)
            except (LimitError, AliasedMazeError):
                return None
            return float(value) if isinstance(value, Fraction) else value

        problem = self.problem
        unusual = problem.noisy or problem.weighted or not problem.inputs.binary
        names = NAMES + DATA_NAMES * unusual + SEQUENTIAL_NAMES * bool(problem.transitions)
        return {name: plain(name) for name in names}

    def __repr__(self) -> str:
        return f"Metrics({self.problem.name!r})"

    def records(self) -> list[dict[str, float | None]]:
        return [self.to_dict()]

    def blocks(self) -> list[Block]:
        return [Grid(None, list(self.to_dict().items()))]


def census_metrics(row: CensusRow) -> Metrics:
    metrics = Metrics(row.spec)
    vars(metrics).update(
        {name: getattr(row, name) for name in NAMES},
        mhd=_fraction(row.mhd, row.size**2),
        accurate_share=_fraction(row.accurate_share, 2 * 3**row.length),
    )
    return metrics
