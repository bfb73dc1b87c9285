"""`falsify`: list every small case, then sample longer ones with Hypothesis, shortest first."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from numbers import Integral, Real
from random import Random
from types import MappingProxyType
from typing import NamedTuple

from hypothesis import strategies as st

from xcs_theory.conjectures.drawing import smallest
from xcs_theory.conjectures.judging import Case, Claim, Judge, Verdict, judge_for
from xcs_theory.conjectures.metrics import TIME_LIMIT, Metrics, UndecidedError, census_metrics
from xcs_theory.conjectures.outcome import Falsification, Stage
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import AliasedMazeError
from xcs_theory.strategies import MAX_FUNCTION_LENGTH, functions
from xcs_theory.suites.census import census
from xcs_theory.suites.symmetry import MAX_CLASSES_LENGTH

MAX_LENGTH, EXAMPLES, LISTED = 6, 200, 1000
_MAX_CASES = 10**7
_NOT_PROBLEMS = (
    "`problems` must be a strategy of problems or their names, such as mazes() or "
    "sampled_from(['mux:6', 'dv1'])"
)


class _Seen(NamedTuple):
    """One distinct case. It has a `verdict`, or the reason that it was `skipped`."""

    length: int
    functions: int
    verdict: Verdict | None
    skipped: str | None = None


@dataclass
class _Search:
    judge: Judge
    time_limit: float
    tick: Callable[[], None]
    seen: dict[tuple[str, ...], _Seen] = field(default_factory=dict)
    refuting: list[Case] = field(default_factory=list)

    def refutes(self, case: Case, functions: int = 1) -> bool:
        """Each case is decided once, so that a time limit cannot give it two answers."""
        self.tick()
        if _key(case) not in self.seen:
            length = max(metrics.length for metrics in case)
            try:
                verdict = self.judge.decide(case)
                self.seen[_key(case)] = _Seen(length, functions, verdict)
                self.refuting += [case] * verdict.refutes
            except UndecidedError as error:
                self.seen[_key(case)] = _Seen(length, 0, None, str(error))
            except AliasedMazeError:
                self.seen[_key(case)] = _Seen(length, 0, None, "an aliased problem has no rules")
        known = self.seen[_key(case)].verdict
        return known is not None and known.refutes

    def sample(
        self, cases: st.SearchStrategy[tuple[Problem | str, ...]], examples: int, random: Random
    ) -> Case | None:
        def measured(problems: tuple[Problem | str, ...]) -> Case:
            if not all(isinstance(problem, Problem | str) for problem in problems):
                raise InputError(_NOT_PROBLEMS)
            return tuple(Metrics(problem, self.time_limit) for problem in problems)

        return smallest(cases.map(measured), self.refutes, examples, random)

    def stages(self, listed_length: int) -> Iterator[Stage]:
        for length in sorted({case.length for case in self.seen.values()}):
            cases = [case for case in self.seen.values() if case.length == length]
            skipped = sum(case.verdict is None for case in cases)
            functions = sum(case.functions for case in cases)
            yield Stage(length, length > listed_length, len(cases) - skipped, functions, skipped)


def _key(case: Case) -> tuple[str, ...]:
    return tuple(metrics.problem.digest for metrics in case)


def _simplicity(case: Case) -> tuple[int, float, list[str]]:
    try:
        rules: float = sum(metrics.size for metrics in case)
    except UndecidedError:
        rules = math.inf
    return sum(metrics.length for metrics in case), rules, [m.problem.name for m in case]


def _every_case(length: int, arity: int, symmetric: bool) -> Iterator[tuple[Case, int]]:
    """Those whose longest function has `length` bits, each with how many it stands for."""

    def members(bits: int) -> list[tuple[Metrics, int]]:
        if symmetric:
            return [(census_metrics(row), row.class_size) for row in census(bits)]
        return [(Metrics(f"bits:{outputs:0{2**bits}b}"), 1) for outputs in range(2**2**bits)]

    pool = [member for bits in range(1, length + 1) for member in members(bits)]
    for chosen in product(pool, repeat=arity):
        case, counts = zip(*chosen, strict=True)
        if max(metrics.length for metrics in case) == length:
            yield case, math.prod(counts)


def _cases_through(length: int, arity: int, symmetric: bool) -> int:
    counts = (len(census(bits)) if symmetric else 2**2**bits for bits in range(1, length + 1))
    return int(sum(counts) ** arity)


def _sampled_cases(length: int, arity: int) -> st.SearchStrategy[tuple[Problem, ...]]:
    longest = functions(length, length)
    if arity == 1:
        return st.tuples(longest)
    other = functions(1, length)
    return st.tuples(other, longest) | st.tuples(longest, other)


def _require(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise LimitError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def falsify(
    conjecture: str | Claim,
    *,
    max_length: int = MAX_LENGTH,
    examples: int = EXAMPLES,
    seed: int = 0,
    time_limit: float = TIME_LIMIT,
    symmetric: bool = False,
    listed: int = LISTED,
    problems: st.SearchStrategy[Problem | str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Falsification:
    """Search two-action Boolean functions of up to `max_length` bits for a counterexample.

    A conjecture is text such as "size == cover_size", or a function of one or two problems that
    returns True, False, or None to skip the case. A function with a `seed` parameter is handed
    one, and a case on which it fails counts only once fresh seeds confirm that.

    Whole lengths are listed, up to 4 bits, while that makes at most `listed` cases. One function
    stands for its symmetry class in text, and in a function that is declared `symmetric`. Each
    further length gets `examples` draws. A strategy of `problems` replaces all that with `examples`
    draws from it. `time_limit` is the seconds allowed for one metric of one problem.
    """
    if conjecture in ("no-worse", "no-better"):
        raise InputError(f"{conjecture} is a claim about a learner; call xcslab.falsify_variant")
    _require("max_length", max_length, 1, MAX_FUNCTION_LENGTH)
    _require("examples", examples, 1, _MAX_CASES)
    _require("listed", listed, 0, _MAX_CASES)
    _require("seed", seed, 0, 2**63 - 1)
    if not (isinstance(time_limit, Real) and time_limit > 0):
        raise InputError(f"a time limit must be a number of seconds above 0, not {time_limit!r}")
    if not isinstance(problems, st.SearchStrategy | None):
        raise InputError(_NOT_PROBLEMS)
    seed = int(seed)
    judge, random = judge_for(conjecture, seed), Random(seed)
    symmetric = symmetric or isinstance(conjecture, str)
    listable = range(1, min(max_length, MAX_CLASSES_LENGTH) + 1) if problems is None else ()
    listed_length = sum(_cases_through(n, judge.arity, symmetric) <= listed for n in listable)
    sampled = (
        [_sampled_cases(n, judge.arity) for n in range(listed_length + 1, max_length + 1)]
        if problems is None
        else [st.tuples(*[problems] * judge.arity)]
    )

    planned = _cases_through(listed_length, judge.arity, symmetric) + examples * len(sampled)
    ticks = iter(range(planned))
    search = _Search(
        judge, time_limit, lambda: progress(next(ticks, planned) / planned) if progress else None
    )
    listing = (
        case
        for length in range(1, listed_length + 1)
        for case, count in _every_case(length, judge.arity, symmetric)
        if search.refutes(case, count)
    )
    drawn = (search.sample(cases, int(examples), random) for cases in sampled)
    found = next(listing, None) or next(filter(None, drawn), None)
    if found and problems is None:
        # Hypothesis shrinks a function's description, which need not shrink its rule set.
        found = min(search.refuting, key=_simplicity)
    return _outcome(search, found or (), listed_length, seed)


def _outcome(search: _Search, found: Case, listed_length: int, seed: int) -> Falsification:
    # The search stops inside the counterexample's length, so that length was not all tried.
    whole = min(listed_length, max(m.length for m in found) - 1) if found else listed_length
    stages = tuple(search.stages(listed_length))
    gaps = [stage.length - 1 for stage in stages if stage.skipped]
    verdicts = [case.verdict for case in search.seen.values() if case.verdict]
    verdict = search.seen[_key(found)].verdict if found else None
    return Falsification(
        conjecture=search.judge.title,
        problems=tuple(metrics.problem for metrics in found),
        metrics=tuple(MappingProxyType(metrics.to_dict()) for metrics in found),
        proved_length=0 if search.judge.seeded else min([whole, *gaps]),
        stages=stages,
        skip_reasons=MappingProxyType(
            Counter(case.skipped for case in search.seen.values() if case.skipped)
        ),
        confirmation=verdict.confirmation if verdict else None,
        unconfirmed=sum(bool(v.confirmation) and not v.refutes for v in verdicts),
        seed=seed,
    )
