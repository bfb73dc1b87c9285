"""`falsify no-worse` and `no-better`: the smallest problem that tells a variant from its base."""

import math
import shlex
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from types import MappingProxyType
from typing import Any, TypedDict, Unpack

from xcs_sim.comparing import decisions
from xcs_sim.comparing.candidates import (
    Candidate,
    Level,
    Problems,
    candidate,
    levels_of,
    shorter,
    spread,
)
from xcs_sim.comparing.outcome import CLAIMS, IDENTICAL, Stage, VariantSearch
from xcs_sim.comparing.pair import SIDES, Pair, Runs, Settings, described, started, typed
from xcs_sim.experiments.experiment import require_whole
from xcs_sim.experiments.runner import OutOfTimeError, Progress
from xcs_sim.experiments.store import Store
from xcs_theory.conjectures.drawing import smallest
from xcs_theory.errors import InputError, unknown
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

# Shrinking ends once it has run this many new problems, or has been offered this many.
_MOST_SHRINKS, _MOST_OFFERS = 12, 400
# The most problems of one size for a learner outside the kernel, unless `examples` is given.
_FEW = 12
_USUAL_RUNS = 100


class SearchOptions(TypedDict, total=False):
    """What decides a search for a problem that tells a variant from its base.

    Attributes:
        base: Parameters by name that change both learners.
        preset: The parameters that both start from (`standard`).
        problems: A kind: `functions` (the default), `noisy`, `imbalanced`, `nominal`, `data`,
            `real`, `mazes`, `processes` or `sequential`. Or a Hypothesis strategy, or problems
            of your own: one, a list or a suite.
        measure: What to compare: `mean_loss`, or under imbalance `balanced_performance`.
        trials: The length of each run: 3,000 trials, or 200 in a sequential problem.
        max_length: The most bits (8 for functions) or attributes.
        examples: The problems to draw at each size (about 10).
        seed: The same seed gives the same result, unless the budget ends the search.
        budget: Seconds by the clock, apart from compiling. By default there is no limit.
        jobs: Threads, or processes for a learner outside the kernel; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        progress: Gets the share of the search that is done.
    """

    base: Settings | None
    preset: str | None
    problems: Problems
    measure: str | None
    trials: int | None
    max_length: int | None
    examples: int | None
    seed: int
    budget: float | None
    jobs: int | None
    out: Path | str | Store | None
    progress: Progress | None


class _StopShrinking(BaseException):
    """Hypothesis would take an Exception for a failing example, and try to shrink that."""


@dataclass
class _Search:
    """`counterexamples` has those that were confirmed, the simplest last. A search may `drop_bits`
    from them, unless the user chose the problems."""

    runs: Runs
    direction: int
    drop_bits: bool
    raced: list[Sequence[Candidate]] = field(default_factory=list)
    counterexamples: list[Candidate] = field(default_factory=list)
    measured: decisions.Samples | None = None
    stages: list[Stage] = field(default_factory=list)
    confirmed: dict[str, bool] = field(default_factory=dict)
    samples: dict[Problem, decisions.Samples] = field(default_factory=dict)

    @property
    def found(self) -> Candidate | None:
        return self.counterexamples[-1] if self.counterexamples else None

    def search(self, label: str, candidates: Sequence[Candidate]) -> None:
        self.raced.append(candidates)
        by_problem = {each.problem: each for each in candidates}
        leaders, first = decisions.race(self.runs.sample, list(by_problem), self.direction)
        if not first:
            return
        confirmed = any(self._confirms(by_problem[problem]) for problem in leaders)
        self.stages.append(Stage(label, len(first), None, None))
        if confirmed:
            self._simplify()
            self._measure()
        if not self.found:
            fullest = [self.samples.get(problem, each) for problem, each in first.items()]
            self.stages[-1] = Stage(label, len(first), *decisions.detectable(fullest) or [None] * 2)

    def _measure(self) -> None:
        """Drop counterexamples, from the simplest back, until further runs show one's effect."""
        while self.found:
            problem = self.found.problem
            runs = decisions.runs_to_measure(self.samples[problem])
            samples = self.runs.sample([problem], runs, "measuring").get(problem)
            if not samples or samples.shows(self.direction, decisions.REPORTED_CONFIDENCE):
                self.measured = samples
                return
            self.confirmed[problem.digest] = False
            self.counterexamples.pop()

    def _confirms(self, tried: Candidate) -> bool:
        digest = tried.problem.digest
        if digest not in self.confirmed and len(self.confirmed) < decisions.MOST_CONFIRMATIONS:
            verdict, samples = decisions.confirm(self.runs.sample, tried.problem, self.direction)
            self.confirmed[digest] = verdict
            self.samples |= {tried.problem: samples} if samples else {}
            self.counterexamples += [tried] * verdict
        return self.confirmed.get(digest, False)

    def _first_confirmed(self, candidates: Sequence[Candidate]) -> bool:
        by_problem = {each.problem: each for each in candidates}
        promising = decisions.sieve(self.runs.sample, list(by_problem), self.direction)
        return any(self._confirms(by_problem[problem]) for problem in promising)

    def _simplify(self) -> None:
        while self.found:
            self._try_simpler(self.found)
            self._shrink()
            if not (self.drop_bits and self._first_confirmed(shorter(self.found.problem))):
                return

    def _try_simpler(self, than: Candidate) -> None:
        """The race finds the clearest effect, and a simpler problem may have a lesser one."""
        level = next(
            (each for each in self.raced if each[-1].size[0] >= than.size[0]), self.raced[-1]
        )
        simpler, count = [each for each in level if each.size < than.size], 1
        while simpler and not self._first_confirmed(simpler[:count]):
            simpler, count = simpler[count:], 2 * count

    def _shrink(self) -> None:
        """Hypothesis makes its draws again, meets the counterexample, and offers simpler ones."""
        assert self.found
        if not (source := self.found.source):
            return
        verdicts, offers = {self.found.problem.digest: True}, iter(range(_MOST_OFFERS))

        def refutes(example: Problem) -> bool:
            assert self.found
            offered = candidate(example, source)
            if next(offers, None) is None or len(verdicts) > _MOST_SHRINKS:
                raise _StopShrinking
            if offered.problem.digest not in verdicts and offered.size < self.found.size:
                try:
                    verdicts[offered.problem.digest] = self._first_confirmed([offered])
                except Exception as error:
                    raise _StopShrinking from error
            return verdicts.get(offered.problem.digest, False)

        try:
            smallest(source.strategy, refutes, source.draws, Random(source.seed))
        except _StopShrinking as stop:
            if stop.__cause__:
                raise stop.__cause__ from None


def falsify_variant(
    claim: str, settings: Settings | None = None, **options: Unpack[SearchOptions]
) -> VariantSearch:
    """Search for the smallest problem on which a variant is worse than its base, or better.

    The problems of each size get a few runs each. The clearest effect among them must then be
    confirmed on fresh seeds, so a search raises a false alarm with a chance below 5%.

    Args:
        claim: "no-worse" or "no-better": what a counterexample would refute.
        settings: The parameters, operators or learner that make the variant.
        **options: Such as `base`, `problems`, `measure` and `seed`; see `SearchOptions`.
    """
    if claim not in CLAIMS:
        raise unknown("claim", str(claim), CLAIMS)
    for name in options.keys() - SearchOptions.__annotations__:
        raise InputError(
            f"{unknown('option', name, SearchOptions.__annotations__)} Parameters go in a dict."
        )
    get = dict[str, Any](options).get
    base, seed, examples = get("base"), get("seed", 0), get("examples")
    require_whole("seed", seed, 0, 2**63 - 1)
    levels = levels_of(get("problems", "functions"), get("max_length"), examples, int(seed))
    first = levels[0].candidates[0].problem
    pair = Pair.of(first, settings, base, get("preset"), get("measure"), get("trials"), seed)
    most = _FEW if pair.outside and examples is None and levels[0].strategies else None
    with started(pair, first, get("budget"), get("jobs"), get("out")) as runs:
        search = _Search(runs, CLAIMS[claim], drop_bits=len(levels) > 1)
        unfinished = _walk(search, levels, most, get("progress"))

    notes = [IDENTICAL] * pair.identical
    if most:
        notes.append(
            f"A learner outside the kernel is slow, so at most {most} problems of each size were "
            "tried. Give --examples to try more, with the whole census."
        )
    problem = search.found.problem if search.found else None
    samples = (search.measured or search.samples[problem]) if problem else None
    # If the budget left no time to measure the effect, the wider interval allows for its selection.
    purpose: decisions.Purpose = "measuring" if search.measured else "confirming"
    selected = problem and not search.measured
    confidence = decisions.CONFIDENCE if selected else decisions.REPORTED_CONFIDENCE
    return VariantSearch(
        claim=claim,
        settings=MappingProxyType(described(settings)),
        base=MappingProxyType(described(base)),
        preset=pair.preset,
        measure=pair.measure,
        seed=pair.seed,
        problem=problem,
        interval=samples.interval(confidence) if samples else None,
        confidence=confidence,
        results=MappingProxyType(
            {side: runs.results(problem, side, purpose) for side in SIDES} if problem else {}
        ),
        command=_command(claim, settings, base, pair, problem) if problem else None,
        tried=len(runs.tried),
        runs=runs.count,
        stages=tuple(search.stages),
        skip_reasons=MappingProxyType(Counter(runs.skipped.values())),
        cut_short_at=unfinished,
        notes=tuple(notes),
    )


def _walk(
    search: _Search, levels: Sequence[Level], most: int | None, progress: Progress | None
) -> str | None:
    """Search level by level. Returns the label of the one in which the budget ended, if it did."""
    for place, level in enumerate(levels):
        candidates = level.candidates
        if most:  # Functions of more actions come last, and must not be lost among the census.
            usual = [each for each in candidates if each.problem.actions <= 2]
            others = spread([each for each in candidates if each.problem.actions > 2], most)
            kept = spread(usual, max(most // 2, most - len(others))) + others
            candidates = sorted(kept, key=lambda each: each.size)
        if progress:
            search.runs.watch = _watcher(
                progress, place, len(levels), search.runs.count, candidates
            )
        try:
            search.search(level.label, candidates)
        except OutOfTimeError:
            return level.label
        except InputError as error:
            raise type(error)(f"on problems of {level.label}: {error}") from None
        if not search.stages:
            raise InputError(next(iter(search.runs.skipped.values())))
        if search.found:
            break
    return None


def _watcher(
    progress: Progress, place: int, levels: int, before: int, candidates: Sequence[Candidate]
) -> Callable[[float], None]:
    """How many runs a level takes is not known, so its share nears the whole and never stops."""
    usual = _USUAL_RUNS + len(candidates)
    return lambda runs: progress((place + 1 - math.exp((before - runs) / usual)) / levels)


def _command(
    claim: str, settings: Settings | None, base: Settings | None, pair: Pair, problem: Problem
) -> str | None:
    """It confirms and measures the effect again. None if a setting or the problem has no name."""
    words: list[Any] = ["xcslab", "falsify", claim]
    for flag, given in (("--set", settings), ("--base", base)):
        for name, value in (given or {}).items():
            words += [flag, (text := typed(value)) and f"{name}={text}"]
    words += ["--preset", pair.preset] * (pair.preset != "standard")
    words += ["--problems", _name(problem), "--measure", pair.measure]
    words += ["--trials", str(pair.trials_on(problem)), "--seed", str(pair.seed)]
    return shlex.join(words) if all(words) else None


def _name(problem: Problem) -> str | None:
    with suppress(InputError, OSError):
        if load_problem(problem.name).digest == problem.digest:
            return problem.name
    return None


def _asserted(found: VariantSearch) -> VariantSearch:
    __tracebackhide__ = True  # pytest then shows the user's line, and not this one.
    if found.counterexample or not found.stages:
        raise AssertionError(str(found))
    if found.cut_short:
        warnings.warn(found.answer, stacklevel=3)
    return found


def assert_no_worse(settings: Settings, **options: Unpack[SearchOptions]) -> VariantSearch:
    """For a test suite: raise AssertionError if the variant is worse than its base on a problem.

    The arguments are those of `falsify_variant`. A search that the budget cuts short gives a
    warning, or fails if it had not finished even the smallest problems.
    """
    __tracebackhide__ = True
    return _asserted(falsify_variant("no-worse", settings, **options))


def assert_no_better(settings: Settings, **options: Unpack[SearchOptions]) -> VariantSearch:
    """As `assert_no_worse`, but it raises if the variant is better on a problem."""
    __tracebackhide__ = True
    return _asserted(falsify_variant("no-better", settings, **options))
