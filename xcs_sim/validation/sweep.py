"""`sweep`: run a sweep file, and compare its arms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xcs_sim.experiments.experiment import require_whole
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.experiments.sweep import Arm, by_problem, read_sweep
from xcs_sim.runs.results import MEASURES, TEST_MEASURES, TIMES
from xcs_sim.validation.comparison import READABLE_HEADER, READING, Comparison, comparisons
from xcs_sim.validation.ranking import Ranking, rank
from xcs_sim.validation.summaries import meaning, shortfalls
from xcs_theory.display.document import Block, Grid, Result, Text, paragraph

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """A sweep's runs and their ranking.

    `arms` has each arm on each problem, and `measure` is what `ranking` ranks them on.
    """

    arms: tuple[Arm, ...]
    measure: str = "mean_loss"

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.arms, self.measure)

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        """On every measure, each arm against the first arm on the same problem."""
        return tuple(comparisons(self.arms))

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab sweep --json` prints.

        - `arms`, `comparisons`: as in the CSV files.
        - `measure`, `problems_ranked`, `notes`: what was ranked, and what qualifies the ranking.
        - `ranking`: each `arm` and its `mean_rank`, best first.
        - `pairs`: `arms`, `p`, `p_adjusted` and `better`; the `problems` that the first arm won,
          tied and lost; and `superiority`, the probability that its run is the better one.
        - `friedman`: `statistic` and `p`, or null.
        """
        arms = [
            {"label": a.problem, "arm": a.label, "grid": dict(a.choice), **a.results.to_dict()}
            for a in self.arms
        ]
        compared = [row.to_dict() for row in self.comparisons]
        return {**self.ranking.to_dict(), "arms": arms, "comparisons": compared}

    def __repr__(self) -> str:
        return f"Sweep({len(self.arms)} arms)"

    @cached_property
    def _by_class(self) -> list[str]:
        return list(dict.fromkeys(name for arm in self.arms for name in arm.results.class_measures))

    @property
    def header(self) -> tuple[str, ...]:
        # Each column keeps its place when a measure is added.
        names = list(MEASURES)
        first, second = names.index("test_accuracy"), names.index("lasting_at")
        censored = [f"{time}_censored" for time in TIMES]
        measures = *names[:first], *censored[:2], names[first], *self._by_class
        measures += names[second], *censored[2:], *names[second + 1 :]
        return "problem", *self.arms[0].choice, "run", "trials", *measures

    def rows(self) -> Iterator[tuple[object, ...]]:
        """A row a run, under `header`. A censored time is empty, and is past the run's `trials`."""
        measured = self.header[1 + len(self.arms[0].choice) :]
        for arm in self.arms:
            unmeasured = arm.results.reasons
            for values in arm.results.records():
                cut = {f"{t}_censored": values[t] is None for t in TIMES if t not in unmeasured}
                yield arm.problem, *arm.choice.values(), *map((values | cut).get, measured)

    def records(self) -> Iterator[dict[str, Any]]:
        header = self.header
        return (dict(zip(header, row, strict=True)) for row in self.rows())

    def to_frame(self) -> "pd.DataFrame":
        """A row a run."""
        return super().to_frame().astype(dict.fromkeys(TIMES, "Int64"))

    def plot(self, problem: int | None = None) -> "Figure":
        """The arms' mean ranks, or the learning curves on the `problem` at that place, from 0.
        Where there is no ranking to draw, it is the first problem's curves."""
        from xcs_sim.report.sweep_figures import curves_figure

        if problem is None and self.ranking.pairs:
            return self.ranking.plot()
        problems = by_problem(self.arms)
        require_whole("problem", problem or 0, 0, len(problems) - 1)
        return curves_figure(problems[problem or 0])

    def blocks(self) -> Iterator[Block]:
        ranking = self.ranking
        shown = {
            "solved_at",
            "mastered_at",
            "mean_loss",
            ranking.measure,
            *TEST_MEASURES,
            "compact_rules",
        }
        measures = dict.fromkeys(row.summary.measure for row in self.comparisons)
        # The ranked measure comes last, next to the ranking.
        for measure in sorted(filter(shown.__contains__, measures), key=ranking.measure.__eq__):
            own = [row for row in self.comparisons if row.summary.measure == measure]
            rows = [(row.arm.short_problem, row.arm.label, *row.readable()) for row in own]
            experiments = (row.arm.results.experiment for row in own)
            yield Text("subheading", f"{measure}: {meaning(measure, experiments)}")
            yield Grid(("problem", "arm", *READABLE_HEADER), rows, "numbers")
        yield paragraph(READING)
        yield from (Text("aside", s) for s in shortfalls(a.results.experiment for a in self.arms))
        yield from ranking.blocks()


def sweep(
    path: Path | str | Mapping[str, Any],
    *,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    first_run: int | None = None,
    until: str | None = None,
) -> Sweep:
    """Run problems under several arms, and rank the arms. The whole plan is checked first.

    Args:
        path: The TOML file, or a dict with the same keys. A dict may hold problems, suites and
            functions themselves, and its paths start from the working folder.
        jobs: Threads; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        progress: Gets the share of the runs that is done.
        first_run: The first run's number, in place of the file's.
        until: "solved" or "mastered" ends each run there, in place of the file's.
    """
    arms, experiments, measure = read_sweep(path, first_run=first_run, until=until)
    done = run_experiments(experiments, jobs=jobs, out=out, scheduler=scheduler, progress=progress)
    return Sweep(
        tuple(Arm(*arm, results) for arm, results in zip(arms, done, strict=True)), measure
    )
