"""`scale`: how a family's least population size and learning time grow, beside the laws."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from xcs_sim.experiments.experiment import MAX_RUNS, TIME_LIMIT, require_whole
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners.parameters import ADVISED_PRESET, MAX_POPULATION
from xcs_sim.prediction.guides import caveats
from xcs_sim.prediction.sizing import base_of
from xcs_sim.runs.results import GOALS
from xcs_sim.scaling.estimates import SHARE, slope
from xcs_sim.scaling.members import members_of, specs_of
from xcs_sim.scaling.search import SEEDS, Size, search
from xcs_sim.scaling.verdicts import LABELS, READING_CLAIMS, judged
from xcs_sim.validation.claims import Claim, finite, span, why_inconclusive
from xcs_sim.validation.statistics import Interval
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Grid, Result, Styled, notes, paragraph
from xcs_theory.errors import unknown
from xcs_theory.problem_options import ProblemOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROWTH_HEADER = ("growth of", "sizes fitted", "b, if it grows as size^b", "c, if as c^size")
CLAIMS_HEADER = ("claim", "verdict", "observed ratio", "holds if")
_LARGEST_EXPONENT = 700


class Growth(NamedTuple):
    """A quantity fitted over some `sizes` as size^`exponent`, and again as `factor`^size."""

    sizes: tuple[int, ...]
    exponent: Interval
    factor: Interval

    @classmethod
    def of(cls, values: Mapping[int, Interval]) -> "Growth":
        """Sizes whose interval lacks an end are left out."""
        kept = {size: each for size, each in values.items() if each.low and finite(each.high)}
        rate = slope(list(kept), list(kept.values()))
        return cls(
            tuple(kept),
            slope([math.log(size) for size in kept], list(kept.values())),
            Interval(*(math.inf if x > _LARGEST_EXPONENT else math.exp(x) for x in rate)),
        )

    def cells(self) -> tuple[object, ...]:
        if len(self.sizes) < 2:
            return "too few", "", ""
        cells = [", ".join(map(str, self.sizes))]
        for fit in (self.exponent, self.factor):
            estimate, low, high = (float(f"{value:.3g}") for value in fit)
            ends = "no interval" if finite(high) is None else span(low, high)
            cells.append(f"{cell(estimate)} ({ends})")
        return tuple(cells)

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {"sizes": list(self.sizes)}
        for name, (estimate, *ends) in (("exponent", self.exponent), ("factor", self.factor)):
            bounded = math.isfinite(ends[1])
            document |= {name: finite(estimate), f"{name}_interval": ends if bounded else None}
        return document


@dataclass(frozen=True, eq=False, repr=False)
class Scaling(Result):
    """How a family scales, as `scale` measured it.

    `sizes` has each size's least population size and trials, `growth` their fits, and `claims` the
    laws' verdicts.
    """

    family: str
    goal: str
    runs: int
    seed: int
    advice: bool
    sizes: tuple[Size, ...]

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        confidence = 1 - 0.05 / len(self.sizes)
        return judged(
            [size.member.laws for size in self.sizes],
            [size.population(confidence) for size in self.sizes],
            [size.time(True, confidence) for size in self.sizes],
        )

    @property
    def growth(self) -> dict[str, Growth]:
        sizes = {size.member.size: size for size in self.sizes}
        return {
            "population_size": Growth.of({n: size.population() for n, size in sizes.items()}),
            f"{self.goal}_at": Growth.of({n: size.time() for n, size in sizes.items()}),
            "at_twice": Growth.of({n: size.time(doubled=True) for n, size in sizes.items()}),
        }

    @property
    def notes(self) -> tuple[str, ...]:
        texts = [
            f"For {size.spec}, no N up to {size.counts()[-1][0]:,} {self.goal} the problem often "
            f"enough within {size.member.experiment.trials:,} trials. Raise --trials or "
            "--max-population, or change the settings."
            for size in self.sizes
            if size.censored
        ]
        if any(len(growth.sizes) < len(self.sizes) for growth in self.growth.values()):
            texts.append(
                "A growth fit uses only the sizes whose interval has both ends. An end is missing "
                "where runs reach the limit of trials, or solve the problem as early as can be "
                "measured."
            )
        experiments = [size.member.experiment for size in self.sizes]
        problems = [experiment.problem for experiment in experiments]
        if any(p.dont_cares or p.weighted or p.noisy or not p.inputs.binary for p in problems):
            texts.append(
                "The theoretical bounds assume uniformly drawn bits and no noise, which is not "
                "true of these problems."
            )
        return (*texts, *caveats(experiments[0].parameters))

    @property
    def header(self) -> tuple[str, ...]:
        return (
            "problem",
            "trials allowed",
            "least N",
            f"trials until {self.goal}",
            "at twice that N",
        )

    def growth_rows(self) -> list[tuple[object, ...]]:
        names = "the least N", "the trials at the least N", "the trials at twice that N"
        return [(n, *fit.cells()) for n, fit in zip(names, self.growth.values(), strict=True)]

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab scale --json` prints.

        Each of `sizes` has `size`, `spec`, `population_size`, the time to the goal, the `_interval`
        of each, `censored`, `at_twice` (the time at twice the least N), `laws`, `tried` and
        `parameters`. `growth` has each fit's `exponent` and `factor`, and `claims` is as for
        `check`.
        """
        return {
            **{name: getattr(self, name) for name in ("family", "goal", "runs", "seed", "advice")},
            "sizes": [size.to_dict() for size in self.sizes],
            "growth": {name: fit.to_dict() for name, fit in self.growth.items()},
            "claims": [claim.to_dict() for claim in self.claims],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Scaling({self.family!r}, {len(self.sizes)} sizes)"

    def records(self) -> Iterator[dict[str, Any]]:
        """A row a size. An end of an interval that is not known is None."""
        measured = "population_size", f"{self.goal}_at", "at_twice"
        names = [name + end for name in measured for end in ("", "_low", "_high")]
        for size in self.sizes:
            values = *size.population(), *size.time(), *size.time(doubled=True)
            known = (value if 0 < value < math.inf else None for value in values)
            yield (
                {"size": size.member.size, "spec": size.spec}
                | dict(zip(names, known, strict=True))
                | {law: size.member.laws.get(law) for law in LABELS}
            )

    def plot(self) -> "Figure":
        """The least population size and the trials needed, by size, beside the laws."""
        from xcs_sim.report.scale_page import scaling_figure

        return scaling_figure(self)

    def blocks(self) -> Iterator[Block]:
        yield Grid(self.header, [size.row() for size in self.sizes], "numbers")
        yield paragraph(
            f"The least N is the smallest population size tried at which {SHARE:.0%} of "
            f"{counted(self.runs, 'run')} {self.goal} the problem within the trials allowed. The "
            "trials are medians over new runs. Brackets hold 95% intervals."
        )
        yield Grid(GROWTH_HEADER, self.growth_rows())
        yield Grid(CLAIMS_HEADER, list(map(_claim_row, self.claims)), "numbers")
        yield paragraph(READING_CLAIMS)
        yield from notes(why_inconclusive((c.id, c.note or c.reason) for c in self.claims))
        yield from notes(self.notes)


def _claim_row(claim: Claim) -> tuple[object, ...]:
    name, _, _, accepted, observed, interval = claim.row()
    seen = "not tested" if observed is None else f"{cell(observed)} ({interval})"
    return name, Styled(claim.verdict, claim.verdict), seen, accepted


def scale(
    family: str,
    sizes: Sequence[int],
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    *,
    advice: bool = True,
    goal: str = "solved",
    runs: int = 10,
    trials: int | None = None,
    max_population: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    time_limit: float = TIME_LIMIT,
    progress: Progress | None = None,
    **options: Unpack[ProblemOptions],
) -> Scaling:
    """Find each size's least population size and the trials that it needs, and judge the laws.

    The search doubles the advised N until it works, and then descends in steps of 2^(1/4) until
    four in a row fail. The 95% interval of the least N is the profile likelihood's for the 80%
    point of a logistic curve in ln N, widened to hold the step that was found. It has no upper end
    if no N works, and no lower end if the simulator's smallest N works. A `solved_at` of 1,000, the
    least possible, has no lower end either.

    Growth is fitted by least squares on the logarithm, as size^b and as c^size, over the sizes
    whose intervals have both ends. Its interval is Student's, or the one that the points' own
    intervals imply if that is wider.

    The laws are `covering_bound`, `schema_bound`, `reproductive_bound` and `niche_bound`, at a risk
    of 0.05, and `optimal_size`, the proved |[O]|. The first two take the specificity that covering
    gives, and the third takes that at which mutation comes to rest. For UCS they take one action,
    and the best action map.

    Args:
        family: Such as `mux`, `hidden-parity:K,20` or `tables/{}.csv`.
        sizes: The numbers that complete the family's name, or replace its letter or `{}`.
        preset: The parameters to start from.
        settings: Parameters by name, which override the preset and the advice.
        advice: Whether the `standard` preset takes each size's advice for what is not set.
        goal: "solved" or "mastered". A population size works if 80% of its runs get there.
        runs: Runs for each population size tried. Twice as many then measure the trials.
        trials: The most that a run may take; by default, what `check` gives each size.
        max_population: The greatest N to try; by default, 16 times the advised one.
        seed: The same seed gives the same results.
        jobs: Threads; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        time_limit: Seconds for each call of the solver.
        progress: Gets the share done of each round of runs.
        **options: Problem options, as for `load_problem`.
    """
    if goal not in GOALS:
        raise unknown("goal", str(goal), GOALS)
    require_whole("runs", runs, 1, MAX_RUNS // 2)
    require_whole("seed", seed, 0, 2**63 // SEEDS - 1)
    advice, preset = preset == ADVISED_PRESET or (advice and preset == "standard"), base_of(preset)
    members = members_of(
        specs_of(family, sizes),
        options,
        preset,
        settings or {},
        advice=advice,
        goal=goal,
        trials=trials,
        time_limit=time_limit,
    )
    if max_population is not None:
        fewest = max(2 * member.experiment.problem.actions for member in members)
        require_whole("max_population", max_population, fewest, MAX_POPULATION)
    run = partial(run_experiments, jobs=jobs, out=out, scheduler=scheduler, progress=progress)
    found = search(members, run, runs, seed, max_population)
    return Scaling(family, goal, runs, seed, advice, found)
