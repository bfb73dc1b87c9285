"""The problems that a search tries, in levels from the smallest up."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from xcs_sim.experiments.experiment import require_whole
from xcs_sim.runs.derived import PerformanceScale
from xcs_theory import strategies
from xcs_theory.conjectures.drawing import drawn
from xcs_theory.display import counted
from xcs_theory.errors import InputError, unknown
from xcs_theory.loading import load_problem
from xcs_theory.problems.families import MUX_LENGTHS
from xcs_theory.problems.names import Named, is_name, refuse_option
from xcs_theory.problems.problem import Problem
from xcs_theory.suites.census import CensusRow, census
from xcs_theory.suites.manifest import suite_at
from xcs_theory.suites.symmetry import MAX_CLASSES_LENGTH

Problems = str | os.PathLike[str] | Problem | st.SearchStrategy[Any] | Iterable[Any]
Strategy = st.SearchStrategy[Problem]
EXAMPLES, _MOST_EXAMPLES = 10, 10_000
# Hypothesis repeats itself, and starts with its simplest examples, so more are drawn than are kept.
_DRAWS_AN_EXAMPLE = 3
_STATES = (2, 4, 8, 16)
_USUAL_MAX_STEPS = 50


class Source(NamedTuple):
    """A strategy, with what it takes to make the same draws again in order to shrink one."""

    strategy: Strategy
    draws: int
    seed: str


class Candidate(NamedTuple):
    """Of two candidates, the one with the lesser `size` is the simpler."""

    problem: Problem
    size: tuple[int, int, int]
    source: Source | None = None


def candidate(given: Any, source: Source | None = None) -> Candidate:
    """Its size is the length (or the states), then the actions, and then roughly the rules."""
    problem = load_problem(given)
    if process := problem.transitions:
        return Candidate(problem, (process.states, problem.actions, len(process.rewards)), source)
    if isinstance(given, CensusRow):
        rules = given.size
    elif diagram := problem.regions or problem.diagram:
        rules = len(diagram.nodes)
    elif problem.space.binary and not problem.dont_cares:
        rules = problem.actions * _leaves(problem.table.payoffs)
    else:
        rules = problem.actions * len(problem.table.payoffs)
    return Candidate(problem, (problem.length, problem.actions, rules), source)


def _leaves(payoffs: NDArray[Any]) -> int:
    """Of the decision tree that tests the bits in order. It stands for |[O]|, which is slow to
    prove and would make the search depend on a time limit."""
    if (payoffs == payoffs[0]).all():
        return 1
    low, high = np.split(payoffs, 2)
    return _leaves(low) + (0 if (low == high).all() else _leaves(high))


def shorter(problem: Problem) -> list[Candidate]:
    """What is left of a `bits:` function when one bit is fixed, under its noise or imbalance."""
    function, at, conditions = problem.name.partition("@")
    if not function.startswith("bits:") or problem.length == 1:
        return []
    outputs = np.array(list(function.removeprefix("bits:"))).reshape((2,) * problem.length)
    found = []
    for bit, value in product(range(problem.length), (0, 1)):
        with suppress(InputError):  # A constant function cannot be imbalanced.
            digits = "".join(outputs.take(value, bit).ravel())
            found.append(candidate(f"bits:{digits}{at}{conditions}"))
    return _in_order(found)


def size_in_words(problem: Problem) -> str:
    if problem.transitions:
        return counted(problem.transitions.states, "state")
    return counted(problem.length, "bit" if problem.space.binary else "attribute")


def spread(items: Sequence[Candidate], count: int) -> list[Candidate]:
    """At most `count` of the items, evenly spaced from the first on."""
    count = min(count, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def _in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The simplest first, and each problem once."""
    distinct: dict[str, Candidate] = {}
    for each in sorted(candidates, key=lambda each: each.size):
        distinct.setdefault(each.problem.digest, each)
    return list(distinct.values())


@dataclass(frozen=True)
class Level:
    """Problems of one size: those that are `listed`, and so many from each strategy."""

    label: str
    listed: Sequence[Any]
    strategies: Sequence[tuple[Strategy, int]]
    seed: int

    @cached_property
    def candidates(self) -> list[Candidate]:
        found = [candidate(each) for each in self.listed]
        for place, (strategy, count) in enumerate(self.strategies):
            source = Source(
                strategy, _DRAWS_AN_EXAMPLE * count, f"{self.seed} {self.label} {place}"
            )
            examples = drawn(strategy, source.draws, Random(source.seed))
            found += spread(_in_order(candidate(each, source) for each in examples), count)
        return _in_order(found)


# A level's listed problems, and its strategies, each with its share of `examples`.
Recipe = tuple[Sequence[Any], Sequence[tuple[Strategy, float]]]


def _functions(length: int) -> Recipe:
    more = [
        (strategies.functions(length, length, min_actions=n, max_actions=n), 0.2) for n in (3, 4)
    ]
    if length <= MAX_CLASSES_LENGTH:
        return census(length), more
    return (), [(strategies.functions(length, length), 1), *more]


def _noisy(length: int) -> Recipe:
    every = strategies.noisy_functions(length, length)

    def under(kind: str) -> Strategy:
        return every.filter(lambda problem: problem.noise and problem.noise.kind == kind)

    return (), [(under("flip"), 1), (under("gaussian"), 1)]


def _imbalanced(length: int) -> Recipe:
    return (), [(strategies.imbalanced_functions(length, length), 2)]


def _of_length(strategy: Strategy, length: int) -> Strategy:
    return strategy.filter(lambda problem: problem.length == length and problem.actions > 1)


def _nominal(length: int) -> Recipe:
    return (), [(_of_length(strategies.data_sets(length, repeats=False), length), 1.5)]


def _data(length: int) -> Recipe:
    return (), [(_of_length(strategies.data_sets(length), length), 1.5)]


def _real(length: int) -> Recipe:
    named = [f"diagonal:{length}"] + [f"real-mux:{length}"] * (length in MUX_LENGTHS)
    kinds = strategies.checkerboards(length), strategies.real_data_sets(length)
    return named, [(_of_length(each, length), 0.7) for each in kinds]


def _of_states(strategy: Strategy, most: int) -> Strategy:
    fewest = 1 if most == _STATES[0] else most // 2 + 1

    def suits(problem: Problem) -> bool:
        states = problem.transitions.states if problem.transitions else 0
        return fewest <= states <= most and PerformanceScale.of(problem, _USUAL_MAX_STEPS).has_loss

    return strategy.filter(suits)


def _mazes(states: int) -> Recipe:
    side = math.isqrt(3 * states) + 1
    return (), [(_of_states(strategies.mazes(side, side), states), 1)]


def _processes(states: int) -> Recipe:
    return [f"corridor:{states}"], [(_of_states(strategies.processes(states), states), 1)]


def _sequential(states: int) -> Recipe:
    listed, processes = _processes(states)
    return listed, [(each, 0.6) for each, _ in (*_mazes(states)[1], *processes)]


class _Kind(NamedTuple):
    """Its levels go up to `usual` of its `unit` unless the user gives another length."""

    recipe: Callable[[int], Recipe]
    unit: str
    usual: int = 0
    longest: int = 0


KINDS = {
    "functions": _Kind(_functions, "bit", 8, strategies.MAX_FUNCTION_LENGTH),
    "noisy": _Kind(_noisy, "bit", 7, strategies.MAX_FUNCTION_LENGTH),
    "imbalanced": _Kind(_imbalanced, "bit", 7, strategies.MAX_FUNCTION_LENGTH),
    "nominal": _Kind(_nominal, "attribute", 4, 7),
    "data": _Kind(_data, "attribute", 4, 7),
    "real": _Kind(_real, "attribute", 4, 7),
    "mazes": _Kind(_mazes, "state"),
    "processes": _Kind(_processes, "state"),
    "sequential": _Kind(_sequential, "state"),
}


def levels_of(
    problems: Problems, max_length: int | None, examples: int | None, seed: int
) -> list[Level]:
    """For a kind's name; a strategy; or problems of the user's, alone, in a list or as a suite."""
    if examples is not None:
        require_whole("examples", examples, 1, _MOST_EXAMPLES)
    if isinstance(problems, str) and (name := problems.strip().lower()) in KINDS:
        return _of_kind(name, max_length, examples or EXAMPLES, seed)
    refuse_option("max-length", max_length, "a kind of problem, such as functions")
    if isinstance(problems, st.SearchStrategy):
        return [Level("any size", (), [(problems, examples or 3 * EXAMPLES)], seed)]
    refuse_option("examples", examples, "problems that are drawn")
    if not (listed := _listed(problems)):
        raise InputError("`problems` is empty; name a kind, such as 'functions', or some problems")
    return [Level("any size", listed, (), seed)]


def _listed(problems: Any) -> list[Any]:
    if not isinstance(problems, str | os.PathLike):
        many = isinstance(problems, Iterable) and not isinstance(problems, Problem | Named)
        return list(problems) if many else [problems]
    text = os.fspath(problems)
    if os.path.exists(text):
        return list(members.values()) if (members := suite_at(Path(text))) else [problems]
    if text.replace("-", "").isalpha() and not is_name(text):
        wrong = unknown("kind of problem", text, KINDS)
        raise InputError(f"{wrong} A problem's name or file, or a suite's folder, will do too.")
    return [problems]


def _of_kind(name: str, max_length: int | None, examples: int, seed: int) -> list[Level]:
    kind = KINDS[name]
    if not kind.longest:
        refuse_option("max-length", max_length, "single-step problems")
        return [_level(name, states, examples, seed) for states in _STATES]
    longest = kind.usual if max_length is None else max_length
    require_whole("max_length", longest, 1, kind.longest)
    return [_level(name, length, examples, seed) for length in range(1, longest + 1)]


@lru_cache(maxsize=16)  # A study searches the same levels for many variants.
def _level(name: str, size: int, examples: int, seed: int) -> Level:
    kind = KINDS[name]
    listed, shares = kind.recipe(size)
    counts = [(strategy, math.ceil(share * examples)) for strategy, share in shares]
    return Level("up to " * (not kind.longest) + counted(size, kind.unit), listed, counts, seed)
