"""Each size's least population size, and the trials that it then needs on fresh seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.layout import MAZE_WINDOW, WINDOW
from xcs_sim.learners.parameters import MAX_POPULATION
from xcs_sim.prediction.min_population import Ladder, climb
from xcs_sim.scaling.estimates import SHARE, threshold_interval
from xcs_sim.scaling.members import Member
from xcs_sim.validation.claims import finite, span
from xcs_sim.validation.statistics import Interval, Sample, median_interval
from xcs_sim.validation.summaries import range_of

Runner = Callable[[Sequence[Experiment]], list[Results]]
HEADROOM = 16
# Every population size has a seed of its own, since runs that share one start alike.
SEEDS = 10**7
_FRESH = SEEDS // 2


def times_of(results: Results) -> Sample:
    return results.values(f"{results.experiment.until}_at")


def arrivals(results: Results) -> int:
    return int(np.isfinite(times_of(results)).sum())


def _count(results: Results) -> tuple[int, int, int]:
    return results.experiment.parameters.population_size, len(results.runs), arrivals(results)


@dataclass(frozen=True, eq=False)
class Size:
    """`tried` has the search's runs, by rising N. `fresh` has new ones at the least N that worked
    and at twice that. If none worked, the size is censored: `population_size` is None."""

    member: Member
    tried: tuple[Results, ...]
    population_size: int | None
    fresh: tuple[Results, ...]

    @property
    def spec(self) -> str:
        return self.member.experiment.problem.name

    @property
    def censored(self) -> bool:
        return self.population_size is None

    def counts(self) -> list[tuple[int, int, int]]:
        """Each N tried, its runs, and how many of them reached the goal."""
        return list(map(_count, self.tried))

    def population(self, confidence: float = 0.95) -> Interval:
        # The fresh runs count too, since the search may have tried nothing above the least N.
        counts = sorted(map(_count, self.tried + self.fresh))
        return threshold_interval(counts, self.population_size, confidence)

    def time(self, doubled: bool = False, confidence: float = 0.95) -> Interval:
        """The median trials to the goal at the least N, or at twice that."""
        if not self.fresh:
            return Interval(math.nan, 0, math.inf)
        experiment = self.member.experiment
        within = range_of(f"{experiment.until}_at", experiment)
        middle, low, high = median_interval(times_of(self.fresh[doubled]), confidence, within)
        # `solved_at` cannot go below its window, so a time there may stand for any shorter one.
        window = MAZE_WINDOW if experiment.problem.transitions else WINDOW
        at_floor = low <= (window if experiment.until == "solved" else 0)
        return Interval(middle, 0 if at_floor else min(low, experiment.horizon), high)

    def row(self) -> tuple[object, ...]:
        if self.censored:
            above = f"above {self.counts()[-1][0]}"
            return self.spec, self.member.experiment.trials, above, *["not measured"] * 2
        cells: list[object] = []
        for estimate, low, high in (self.population(), self.time(), self.time(doubled=True)):
            shown = "not reached" if estimate == math.inf else round(estimate)
            ends = span(low or -math.inf, high)
            cells.append(shown if ends == "unknown" else f"{shown} ({ends})")
        return self.spec, self.member.experiment.trials, *cells

    def to_dict(self) -> dict[str, Any]:
        experiment = self.member.experiment

        def times(doubled: bool) -> dict[str, Any]:
            estimate, low, high = self.time(doubled)
            return {
                "solved_at": None,
                f"{experiment.until}_at": finite(estimate),
                f"{experiment.until}_at_interval": [low or None, finite(high)],
                "fresh_runs": len(self.fresh[doubled].runs) if self.fresh else 0,
                "fresh_arrivals": arrivals(self.fresh[doubled]) if self.fresh else 0,
            }

        _, low, high = self.population()
        settings = experiment.parameters.model_dump() | {"population_size": self.population_size}
        return {
            "size": self.member.size,
            "spec": self.spec,
            "population_size": self.population_size,
            "population_size_interval": [low or None, finite(high)],
            "censored": self.censored,
            **times(doubled=False),
            "at_twice": times(doubled=True),
            "trials": experiment.trials,
            "laws": dict(self.member.laws),
            "tried": [
                {"population_size": size, "runs": runs, "arrivals": arrived}
                for size, runs, arrived in self.counts()
            ],
            "parameters": settings,
        }


def needed(runs: int) -> int:
    """How many of these runs must reach the goal for a population size to work."""
    return math.ceil(round(SHARE * runs, 6))


def search(
    members: Sequence[Member], run: Runner, runs: int, seed: int, most: int | None
) -> tuple[Size, ...]:
    tried: list[dict[int, Results]] = [{} for _ in members]

    def planned(place: int, size: int, count: int, offset: int = 0) -> Experiment:
        base = members[place].experiment
        parameters = base.parameters.model_copy(update={"population_size": size})
        return replace(base, parameters=parameters, runs=count, seed=seed * SEEDS + offset + size)

    def works(cases: Sequence[tuple[int, int]]) -> list[bool]:
        # Runs that fail cost most, so the fewest that could rule a size out go first.
        few = runs - needed(runs) + 1
        done = run([planned(*case, few) for case in cases])
        hopeful = [i for i, results in enumerate(done) if arrivals(results) and runs > few]
        rest = run([replace(done[i].experiment, first_run=few, runs=runs - few) for i in hopeful])
        for i, more in zip(hopeful, rest, strict=True):
            whole = replace(done[i].experiment, runs=runs)
            done[i] = replace(done[i], experiment=whole, runs=done[i].runs + more.runs)
        for (place, size), results in zip(cases, done, strict=True):
            tried[place][size] = results
        return [arrivals(results) >= needed(runs) for results in done]

    ladders = [_ladder(member.experiment, most) for member in members]
    climb(ladders, works)
    least = {i: each.size(each.lowest) for i, each in enumerate(ladders) if each.lowest is not None}
    again = [
        planned(place, min(factor * size, MAX_POPULATION), 2 * runs, _FRESH)
        for place, size in least.items()
        for factor in (1, 2)
    ]
    done = iter(run(again))
    return tuple(
        Size(
            member,
            tuple(results for _, results in sorted(tried[place].items())),
            least.get(place),
            (next(done), next(done)) if place in least else (),
        )
        for place, member in enumerate(members)
    )


def _ladder(experiment: Experiment, most: int | None) -> Ladder:
    start = experiment.parameters.population_size
    most = most or min(HEADROOM * start, MAX_POPULATION)
    return Ladder(min(start, most), 2 * experiment.problem.actions, most)
