"""`suite --kind separating`: the functions on which a variant gains most, and loses most."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from xcs_sim.comparing.associations import METRICS, Association, associations
from xcs_sim.comparing.candidates import Level, spread
from xcs_sim.comparing.decisions import Samples, standard_scores
from xcs_sim.comparing.outcome import IDENTICAL
from xcs_sim.comparing.pair import Pair, Runs, Settings, described, started
from xcs_sim.experiments.experiment import require_whole
from xcs_sim.experiments.runner import OutOfTimeError, Progress
from xcs_sim.validation.claims import span
from xcs_sim.validation.statistics import Interval, rounded
from xcs_theory.analysis import analyze
from xcs_theory.display.document import Block, Grid, notes, paragraph
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.strategies import functions
from xcs_theory.suites.census import census
from xcs_theory.suites.members import Member, member
from xcs_theory.suites.suite import Suite
from xcs_theory.suites.symmetry import MAX_CLASSES_LENGTH, fingerprint

COUNT, MAX_COUNT = 10, 100
_USUAL_LENGTHS, _MAX_LENGTH = range(1, 7), 8
# How many longer functions are drawn, and the most functions for a learner outside the kernel.
_DRAWN, _FEW = 60, 48
# Each round: the runs of each learner so far, and how many times `count` go on at each end.
_ROUNDS, _LAST_RUNS, _FRESH_RUNS = ((4, 2.5), (14, 1)), 36, 80
# The standard errors at which a screened effect earns its direction a place in the suite.
_CLEAR = 2.5
_BETTER, _WORSE, _UNCLEAR = "variant better", "variant worse", "no clear difference"


@dataclass(frozen=True)
class SeparatingMember(Member):
    """`effect` is from fresh runs, and is above 0 where the variant is better."""

    effect: float
    effect_low: float
    effect_high: float


@dataclass(frozen=True, repr=False)
class SeparatingSuite(Suite):
    """A `Suite` whose problems each have an `effect` on the `measure`, from `effect_low` to
    `effect_high`. `associations` relate exact metrics to the effect, over all the `tried`."""

    problems: tuple[SeparatingMember, ...]
    measure: str
    trials: int
    tried: int
    associations: tuple[Association, ...]

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab suite --kind separating --json` prints."""
        return super().to_dict() | {
            "measure": self.measure,
            "trials": self.trials,
            "runs": _FRESH_RUNS,
            "tried": self.tried,
            "associations": [each.to_dict() for each in self.associations],
        }

    def blocks(self) -> Iterator[Block]:
        rows = []
        for each in self.problems:
            effect, *ends = rounded(Interval(each.effect, each.effect_low, each.effect_high))
            rows.append((each.group, effect, span(*ends), each.length, each.size, each.spec))
        yield Grid(("group", "effect", "interval", "bits", "|[O]|", "problem"), rows)
        yield paragraph(
            f"These were chosen from {self.tried} functions. The effect is the difference in "
            f"{self.measure}, above 0 where the variant is better. It was measured afterwards, on "
            f"{_FRESH_RUNS} fresh runs of each learner with {self.trials:,} trials. The intervals "
            "hold together with 95% confidence."
        )
        yield from self._association_blocks()
        yield from notes(self.notes)

    def _association_blocks(self) -> Iterator[Block]:
        if not self.associations:
            yield paragraph("Too few functions differ to relate any metric to the effect.")
            return
        rows = []
        for each in self.associations:
            correlation, *ends = rounded(each.correlation)
            way = "gains" if correlation > 0 else "loses"
            reading = f"the variant {way} as it rises" if each.clear else "not shown"
            rows.append((METRICS[each.metric], correlation, span(*ends), reading))
        yield Grid(("metric", "rank correlation", "interval", "relation to the effect"), rows)
        yield paragraph(
            f"The correlations are over all {self.tried} functions, and their intervals hold "
            f"together with 95% confidence. Each effect there rests on {_ROUNDS[0][0]} runs of "
            "each learner, and that noise weakens them. The metrics also correlate with each "
            "other, so none is shown to be the cause."
        )


def separating_suite(
    settings: Settings | None = None,
    *,
    base: Settings | None = None,
    preset: str | None = None,
    count: int = COUNT,
    length: int | None = None,
    measure: str | None = None,
    trials: int | None = None,
    seed: int = 0,
    budget: float | None = None,
    jobs: int | None = None,
    out: Path | str | None = None,
    progress: Progress | None = None,
) -> SeparatingSuite:
    """The Boolean functions on which a variant differs most from its base, no two symmetric.

    Half are those where it gains most, and half those where it loses most. A direction in which
    too few functions differ leaves its places to the other. `save` writes the suite for a sweep.

    Args:
        settings: The parameters, operators or learner that make the variant.
        base: Parameters that change both learners.
        preset: The parameters that both start from (`standard`).
        count: How many functions.
        length: Only functions of this many bits, up to 8. By default, those of 1 to 6.
        measure: What to compare (`mean_loss`).
        trials: The length of each run (3,000).
        seed: The same seed gives the same suite.
        budget: Seconds by the clock, after which LimitError is raised.
        jobs: Threads, or processes for a learner outside the kernel.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        progress: Gets the share that is done.
    """
    require_whole("count", count, 1, MAX_COUNT)
    require_whole("seed", seed, 0, 2**63 - 1)
    if length is not None:
        require_whole("length", length, 1, _MAX_LENGTH)
    candidates = _level(length, int(seed)).candidates
    pair = Pair.of(candidates[0].problem, settings, base, preset, measure, trials, seed)
    candidates = spread(candidates, max(_FEW, 2 * count)) if pair.outside else candidates
    pool = _distinct((each.problem for each in candidates), lambda p: (p.length, _symmetry(p)))
    report = progress or (lambda _: None)
    with started(pair, pool[0], budget, jobs, out) as runs:
        try:
            first, chosen = _screen(runs, pool, count, report)
            fresh = runs.sample(chosen, _FRESH_RUNS, "measuring")
        except OutOfTimeError:
            raise LimitError(
                "the budget ended before the suite was complete; give a larger one, or give --out "
                "and repeat the command, which then goes on from where it stopped"
            ) from None
    report(0.9)

    measured, rows = cache(lambda p: vars(member(analyze(p)))), {row.spec: row for row in census()}
    members = [
        _member(measured(problem), samples.interval(1 - 0.05 / len(fresh)))
        for problem, samples in fresh.items()
    ]
    members.sort(key=lambda each: -each.effect)
    metrics = [vars(rows[p.name]) if p.name in rows else measured(p) for p in first]
    given: dict[str, Any] = {
        "settings": described(settings),
        "base": described(base),
        "preset": preset,
    }
    given |= {"count": int(count), "length": length and int(length), "measure": measure}
    given |= {"trials": trials and int(trials), "seed": int(seed)}
    return SeparatingSuite(
        "separating",
        tuple(members),
        None,
        (*[IDENTICAL] * pair.identical, *_notes(members, count, len(runs.skipped))),
        tuple((name, value) for name, value in given.items() if value is not None),
        pair.measure,
        pair.trials_on(pool[0]),
        len(first),
        associations(metrics, [samples.effect for samples in first.values()]),
    )


def _level(length: int | None, seed: int) -> Level:
    lengths = _USUAL_LENGTHS if length is None else [length]
    longer = [bits for bits in lengths if bits > MAX_CLASSES_LENGTH]
    drawn = [(functions(bits, bits), _DRAWN // len(longer)) for bits in longer]
    return Level("separating", [row for row in census() if row.length in lengths], drawn, seed)


def _symmetry(problem: Problem) -> Hashable:
    """Functions that differ only in irrelevant bits share it too."""
    return fingerprint(problem.name.removeprefix("bits:"))


def _distinct(
    problems: Iterable[Problem], key: Callable[[Problem], Hashable] = _symmetry
) -> list[Problem]:
    """The first of each class."""
    firsts: dict[Hashable, Problem] = {}
    for problem in problems:
        firsts.setdefault(key(problem), problem)
    return list(firsts.values())


def _ends(effects: dict[Problem, float]) -> tuple[list[Problem], list[Problem]]:
    """From the variant's greatest gain down, and from its greatest loss up."""
    ranked = sorted(effects, key=effects.__getitem__, reverse=True)
    return _distinct(ranked), _distinct(reversed(ranked))


def _screen(
    runs: Runs, pool: Sequence[Problem], count: int, progress: Progress
) -> tuple[dict[Problem, Samples], list[Problem]]:
    """Every function's first runs, and the functions for the suite. Only these runs choose them,
    so that the fresh ones measure their effects without bias."""
    first: dict[Problem, Samples] = {}
    for step, (so_far, times) in enumerate(_ROUNDS):
        progress(0.3 * step)
        if not (samples := runs.sample(pool, so_far, "screening")):
            raise InputError(next(iter(runs.skipped.values())))
        first, kept = first or samples, round(times * max(count, COUNT // 2))
        effects = {problem: each.effect for problem, each in samples.items()}
        # By size alone, the noise of other functions would crowd out small but clear effects.
        ends = [end[:kept] for end in _ends(effects)]
        ends += [end[: kept // 2] for end in _ends(standard_scores(samples, 1))]
        pool = list(dict.fromkeys(problem for end in ends for problem in end))
    progress(0.5)
    samples = runs.sample(pool, _LAST_RUNS, "screening")
    progress(0.7)
    effects = {problem: each.effect for problem, each in samples.items()}
    scores, (gains, losses) = standard_scores(samples, 1), _ends(effects)
    clear = [p for p in gains if scores[p] >= _CLEAR], [p for p in losses if scores[p] <= -_CLEAR]
    in_turn = [problem for both in zip_longest(*clear) for problem in both if problem]
    others = sorted(effects, key=lambda problem: -abs(effects[problem]))
    return first, _distinct([*in_turn, *others])[:count]


def _member(metrics: dict[str, Any], effect: Interval) -> SeparatingMember:
    group = _BETTER if effect.low > 0 else _WORSE if effect.high < 0 else _UNCLEAR
    fields: dict[str, Any] = {**metrics, "group": group, "effect": effect.estimate}
    return SeparatingMember(**fields, effect_low=effect.low, effect_high=effect.high)


def _notes(members: Sequence[Member], count: int, skipped: int) -> Iterator[str]:
    groups = {each.group for each in members}
    if absent := [way.split()[1] for way in (_BETTER, _WORSE) if way not in groups]:
        yield f"No function was found on which the variant is {' or '.join(absent)} than the base."
    if len(members) < count:
        yield f"Only {len(members)} of the functions that were tried are not symmetric."
    if skipped:
        yield f"{skipped} functions were left out, as the measure could not be taken on them."
