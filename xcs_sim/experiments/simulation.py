"""One run in your hands: step it, look at its population, save it and restore it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xcs_sim.experiments.experiment import (
    MAX_TRIALS,
    TIME_LIMIT,
    optima_of,
    require_whole,
    rule_set_for,
)
from xcs_sim.experiments.saving import packed, restore, save, unpacked
from xcs_sim.kernel.runtime.structs import Floats
from xcs_sim.kernel.state import CURVES
from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.sizing import configured
from xcs_sim.runs.results import RunResult, classifier_frame
from xcs_sim.runs.running import Run, Setup
from xcs_sim.runs.starting import GivenRules, StartingPopulation
from xcs_theory.display.document import Block, Result
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    import pandas as pd


class Simulation(Result):
    """One run to step, inspect, save and restore.

    It is run number `run` of `seed`, the same that `xcslab run` makes.

    `population` starts it from given rules: a table like `population()`, mappings with such keys,
    or Rules such as [O]'s, which start out experienced and share N evenly.
    """

    def __init__(
        self,
        problem: Problem | str,
        preset: str | None = None,
        settings: Mapping[str, object] | None = None,
        *,
        seed: int = 0,
        run: int = 0,
        population: "GivenRules | None" = None,
        record_every: int = 100,
        against: str | None = "auto",
    ) -> None:
        require_whole("seed", seed, 0, 2**63 - 1)
        require_whole("run", run, 0, 2**63 - 1)
        require_whole("record_every", record_every, 1, MAX_TRIALS)
        problem, parameters = configured(problem, preset, settings)
        rules = StartingPopulation.of(() if population is None else population, problem, parameters)
        ties, _ = optima_of(problem, rule_set_for(against, parameters), None, TIME_LIMIT)
        self._run = Run(Setup(problem, parameters, ties, int(record_every), rules), seed, int(run))

    @property
    def problem(self) -> Problem:
        return self._run.setup.problem

    @property
    def parameters(self) -> Parameters:
        return self._run.setup.parameters

    @property
    def trial(self) -> int:
        return self._run.trial

    def step(self, trials: int = 1, *, condense: bool = False) -> "Simulation":
        """Run more trials; under `condense`, with no crossover, mutation or specify."""
        require_whole("trials", trials, 0, MAX_TRIALS)
        self._run.advance(int(trials), condense)
        return self

    def population(self) -> "pd.DataFrame":
        """A row a macro-classifier, most numerous first. `time_stamp` counts from the present
        step, so it means the same to a run that starts from this table."""
        table = self._run.classifiers("time_stamp")
        table["time_stamp"] -= self._run.pop.status.clock
        return classifier_frame(table, self.problem)

    def arrays(self) -> dict[str, Floats]:
        """A copy of each array that your own operators keep, by its name."""
        return {name: array.copy() for name, array in self._run.own_arrays.items()}

    def curves(self) -> "pd.DataFrame":
        """The curves so far, with a row a recorded point."""
        import pandas as pd

        return pd.DataFrame(self.result().curves, columns=CURVES).astype({"trial": int})

    def result(self) -> RunResult:
        """The measures, as if the run ended now."""
        return self._run.result(keep_population=True)

    def records(self) -> list[dict[str, Any]]:
        return self.result().records()

    def blocks(self) -> list[Block]:
        return self.result().blocks()

    def __repr__(self) -> str:
        return f"Simulation({self.problem.name!r}, trial {self.trial:,})"

    def __getstate__(self) -> tuple[bytes, Mapping[str, object]]:
        """The kernel holds its arrays' addresses, so a copy must be rebuilt as a saved run is."""
        return packed(self._run), self.parameters.plug_ins

    def __setstate__(self, state: tuple[bytes, Mapping[str, object]]) -> None:
        self._run = unpacked(*state, "the copy")

    def save(self, path: Path | str) -> None:
        """Write the run and its problem to `path`. A failed write leaves an older file whole."""
        save(self._run, Path(path))

    @classmethod
    def restore(
        cls, path: Path | str, settings: Mapping[str, object] | None = None
    ) -> "Simulation":
        """The run saved at `path`, which goes on exactly as it would have.

        A file brings no code, so a run with your own operators goes on only if `settings` gives
        them again.
        """
        simulation = cls.__new__(cls)
        simulation._run = restore(Path(path), settings or {})
        return simulation
