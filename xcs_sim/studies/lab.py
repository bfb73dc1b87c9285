"""How a study is being run: its seed, its store, and any change to its settings."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners.parameters import Parameters

Key = TypeVar("Key", bound=Hashable)
Size = TypeVar("Size")
_FEWEST_RUNS = 10


@dataclass
class Lab:
    """Where a study makes its runs.

    A study that simulates by other means than `run` takes its seed from here, and tells `progress`
    the share that it has done. For a robustness table, `settings` replace those of every
    experiment, and each makes only a `share` of its runs. `data` is a folder of further data sets.
    """

    quick: bool = False
    seed: int = 0
    jobs: int | None = None
    out: Path | None = None
    progress: Progress = lambda _: None
    performed: list[Results] = field(default_factory=list)
    settings: Mapping[str, object] = field(default_factory=dict)
    share: float = 1.0
    data: Path | None = None

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def part(self, place: int, count: int) -> "Lab":
        """This lab, for one of `count` equal stretches of its progress."""
        return replace(self, progress=lambda done: self.progress((place + done) / count))

    def runs(self, full: int) -> int:
        """This lab's `share` of so many runs, but enough for an interval."""
        return max(round(full * self.share), min(full, _FEWEST_RUNS))

    def _adapted(self, e: Experiment) -> Experiment:
        parameters = e.parameters
        if self.settings:
            parameters = Parameters.model_validate({**dict(parameters), **self.settings})
        seed = (e.seed + self.seed) % 2**63
        return replace(e, seed=seed, parameters=parameters, runs=self.runs(e.runs))

    def run(self, arms: Mapping[Key, Experiment]) -> dict[Key, Results]:
        """Each experiment, with the lab's seed added to its own. Stored runs are not run again."""
        adapted = list(map(self._adapted, arms.values()))
        results = run_experiments(adapted, jobs=self.jobs, out=self.out, progress=self.progress)
        self.performed += results
        return dict(zip(arms, results, strict=True))

    def run_groups(self, *groups: Mapping[Key, Experiment]) -> list[dict[Key, Results]]:
        """Several groups of arms as one batch, with one stretch of progress."""
        results = self.run({(n, k): e for n, arms in enumerate(groups) for k, e in arms.items()})
        return [{key: results[n, key] for key in arms} for n, arms in enumerate(groups)]
