"""The runs of one experiment, together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.experiments.assessment import restricted
from xcs_sim.experiments.experiment import Experiment, require_whole, spoiled_by
from xcs_sim.kernel.state import CURVES
from xcs_sim.layout import MASTERY_INPUTS, mastery_is_measured
from xcs_sim.learners.parameters import system_name
from xcs_sim.runs.results import (
    COMPACT_MEASURES,
    DETAILS,
    MEASURES,
    NEEDING,
    TEST_MEASURES,
    TIMES,
    RunResult,
    classifier_frame,
)
from xcs_sim.runs.running import ENGINE
from xcs_theory.conditions.boxes import named_attributes
from xcs_theory.display.document import Block, Result
from xcs_theory.errors import InputError, unknown
from xcs_theory.rulesets.ties import OneOfTies, Ties
from xcs_theory.scoring.confusion import Confusion
from xcs_theory.scoring.decision_list import DecisionList

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_STORED_WITHOUT = "these runs were stored without it; run them again with another --out"


@dataclass(frozen=True, eq=False, repr=False)
class Results(Result):
    """An experiment's runs, in order. `reasons` says why a measure is None in all of them."""

    experiment: Experiment
    runs: tuple[RunResult, ...]
    ties: Ties | None
    ties_reason: str | None

    @property
    def reasons(self) -> dict[str, str]:
        reasons = spoiled_by(self.experiment.until)
        if not mastery_is_measured(self.experiment.problem):
            why = f"mastery is not measured above {MASTERY_INPUTS:,} inputs"
            reasons |= dict.fromkeys(("mastered_at", "lasting_at"), why)
        if not self.experiment.scale.has_loss:
            reasons["mean_loss"] = "random actions do as well as optimal ones on this problem"
        if self.ties is None:
            names = ("percent_optimal", "percent_established", "regret")
            reasons |= dict.fromkeys(names, str(self.ties_reason))
        if self.experiment.holdout and all(run.test_accuracy_unseen is None for run in self.runs):
            reasons["test_accuracy_unseen"] = (
                _STORED_WITHOUT
                if any(self.unseen_rows)
                else "every test row's input is among the training inputs"
            )
        if self.experiment.holdout and any(run.balanced_accuracy is None for run in self.runs):
            reasons["balanced_accuracy"] = _STORED_WITHOUT
        for lacking, reason in self.not_given.items():
            reasons |= dict.fromkeys(NEEDING[lacking][1], reason)
        return reasons

    @property
    def not_given(self) -> dict[str, str]:
        """What an outside learner did not give, such as "rules", each with a clause to say so."""
        lacking = {name for run in self.runs for name in run.not_given or ()}
        learner = self.experiment.parameters.learner
        return {name: f"{learner} {why}" for name, (why, _) in NEEDING.items() if name in lacking}

    @property
    def caveat(self) -> str | None:
        """What limits the meaning of %[O] and regret, if they are measured."""
        if not isinstance(self.ties, OneOfTies):
            return None
        return (
            "This data has many smallest rule sets, and the runs are compared with only one. So "
            "percent_optimal and percent_established may be too low, and regret too high. `xcslab "
            "score` looks for the smallest rule set that is closest to a saved population."
        )

    @cached_property
    def unseen_rows(self) -> tuple[int, ...]:
        """For each run, how many test rows have an input that is not among the training inputs."""
        holdout, seed = self.experiment.holdout, self.experiment.seed
        return tuple(holdout.unseen_rows(seed, run.run) for run in self.runs) if holdout else ()

    @property
    def class_measures(self) -> dict[str, int]:
        """A name, such as `performance[yes]`, for each class that has a `class_performance`."""
        shares, names = self.runs[0].class_performance or (), self.experiment.problem.classes
        return {
            f"performance[{names[action] if names else action}]": action
            for action, share in enumerate(shares)
            if share is not None
        }

    def records(self) -> list[dict[str, Any]]:
        """Each run's measures, with a column for each of `class_measures`."""
        by_class, rows = self.class_measures, [run.to_dict() for run in self.runs]
        for row in rows:
            shares, *_ = (row.pop(name, ()) for name in DETAILS)
            row |= {name: shares[action] for name, action in by_class.items()}
            for name in list(MEASURES)[list(MEASURES).index("lasting_at") :]:
                row[name] = row.pop(name)  # these columns come after the classes'
        return rows

    def values(self, measure: str) -> NDArray[np.float64]:
        """One value a run: infinity for a time that was never reached, NaN where unmeasured."""
        if measure in self.class_measures:
            return np.array([row[measure] for row in self.records()])
        if measure not in MEASURES:
            raise unknown("measure", measure, [*MEASURES, *self.class_measures])
        absent = np.inf if measure in TIMES and measure not in self.reasons else np.nan
        values = (getattr(run, measure) for run in self.runs)
        return np.array([absent if value is None else value for value in values], dtype=float)

    def curves(self, name: str) -> NDArray[np.float64]:
        """The curve called `name`: a row a run, and a column for each of `recorded_trials`.

        A run that `until` ended has NaN from then on. Its own last point is in `run.curve(name)`.
        """
        if name not in CURVES:
            raise unknown("curve", name, CURVES)
        trials = self.recorded_trials
        table = np.full((len(self.runs), len(trials)), np.nan)
        for row, run in zip(table, self.runs, strict=True):
            own = run.curve("trial")
            row[: len(own)] = np.where(own == trials[: len(own)], run.curve(name), np.nan)
        return table

    @property
    def recorded_trials(self) -> NDArray[np.float64]:
        """The trials at which the longest run's curves have a point."""
        return max(self.runs, key=lambda run: run.trials).curve("trial")

    @property
    def trials_per_cpu_second(self) -> float | None:
        seconds = sum(run.cpu_seconds for run in self.runs)
        return sum(run.trials for run in self.runs) / seconds if seconds else None

    def to_frame(self) -> "pd.DataFrame":
        """A row a run."""
        types = dict.fromkeys(TIMES, "Int64") | dict.fromkeys(
            TEST_MEASURES + COMPACT_MEASURES, "float64"
        )
        return super().to_frame().astype(types)

    def summary(self) -> "pd.DataFrame":
        """A row a measure: its `estimate` (the median of a time, or else the mean), the `low` and
        `high` ends of its 95% interval, and how many runs are `censored`."""
        import pandas as pd

        from xcs_sim.validation.summaries import summarise

        rows = [(each.measure, *each.centre, each.censored) for each in summarise(self)]
        columns = ["measure", "estimate", "low", "high", "censored"]
        return pd.DataFrame(rows, columns=columns).set_index("measure")

    def population(self, run: int = 0) -> "pd.DataFrame":
        """The final rules of the run at this place in `runs`, most numerous first.

        Unless the experiment kept its populations, that run is made again, with the same result.
        """
        from xcs_sim.experiments.runner import run_experiments

        require_whole("run", run, 0, len(self.runs) - 1)
        for lacking in self.not_given.keys() & {"rules", "trials"}:
            raise InputError(f"there is no population, as {self.not_given[lacking]}")
        if (rules := self.runs[run].classifiers) is None:
            alone = replace(self.experiment, runs=1, first_run=self.runs[run].run, holdout=None)
            (again,) = run_experiments(
                [replace(alone, keep_population=True, against=None, compact=False)]
            )
            return again.population()
        return classifier_frame(rules, self.experiment.problem)

    def decision_list(self, run: int = 0) -> DecisionList:
        """The compact list of the run at this place in `runs`, which learned from all the rows."""
        require_whole("run", run, 0, len(self.runs) - 1)
        if (rules := self.runs[run].compact_list) is None:
            raise InputError("these runs have no compact list; run them with compact=True")
        return DecisionList.of(self.experiment.problem, *zip(*rules, strict=True))

    @property
    def confusion(self) -> Confusion | None:
        """The mean over runs: on the test rows or, for data without any, on the training rows."""
        if not all(counts := [run.confusion for run in self.runs]):
            return None
        on = "the test rows" if self.experiment.holdout else "the training rows"
        return Confusion(self.experiment.problem, np.array(counts).mean(axis=0), on)

    @property
    def attribute_use(self) -> list[dict[str, Any]] | None:
        """For each `attribute`, the share of the micro-classifiers that restrict it (`population`)
        and, with `compact`, how many rules of a list do. Both are means over runs."""
        problem, shares = self.experiment.problem, [run.attribute_use for run in self.runs]
        if not all(shares):
            return None
        names = problem.read.attributes if problem.read else dict(named_attributes(problem.space))
        columns = {"attribute": list(names), "population": np.array(shares).mean(axis=0).tolist()}
        if self.experiment.compact:
            conditions = [text for run in self.runs for text, _ in run.compact_list or ()]
            columns["compact"] = (restricted(problem, conditions).sum(0) / len(shares)).tolist()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def plot(self) -> "Figure":
        """The learning curves."""
        from xcs_sim.report.figures import learning_curves

        return learning_curves([(system_name(self.experiment.parameters), self)])

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab run --json` prints.

        It has `parameters`, `trials_per_cpu_second`, and `runs` with each run's measures. `reasons`
        says why a measure is null, and `caveat` says when %[O] is only a lower bound. With test
        rows, each run's `unseen_rows` counts those behind `test_accuracy_unseen`.

        A data set or test rows add two means over the runs:

        - `confusion`: `counts[true][answered]` over `classes`, on the test rows or else the
          training rows, as `on` says. A further row counts test rows of other classes. It is left
          out above 100 classes.
        - `attribute_use`: for each `attribute`, the share of micro-classifiers that restrict it
          (`population`), and how many rules of the list do (`compact`).

        With `compact`, that key has the first run's list. Each run has its own `compact_list`, and
        `accuracy_by_size` for lists of at most 1, 2, ... rules.
        """
        experiment = self.experiment
        return {
            "problem": experiment.problem.name,
            "dont_cares": experiment.problem.dont_cares,
            "parameters": experiment.parameters.model_dump(),
            "trials": experiment.trials,
            "seed": experiment.seed,
            "against": experiment.against,
            "until": experiment.until,
            "tested": experiment.holdout and str(experiment.holdout),
            "unseen_rows": experiment.holdout and list(self.unseen_rows),
            "classes": experiment.problem.classes and list(experiment.problem.classes),
            **({"read": read.to_dict()} if (read := experiment.problem.read) else {}),
            "engine": ENGINE,
            "runs": [run.to_dict() for run in self.runs],
            **({"confusion": confusion.to_dict()} if (confusion := self.confusion) else {}),
            **({"attribute_use": use} if (use := self.attribute_use) else {}),
            **({"compact": self.decision_list().to_dict()} if experiment.compact else {}),
            "reasons": self.reasons,
            **({"caveat": self.caveat} if self.caveat else {}),
            "trials_per_cpu_second": self.trials_per_cpu_second,
        }

    def __repr__(self) -> str:
        return f"Results({self.experiment.problem.name!r}, {len(self.runs)} runs)"

    def blocks(self) -> Iterator[Block]:
        from xcs_sim.validation.summaries import data_blocks, list_blocks, summary_blocks

        for part in (summary_blocks, data_blocks, list_blocks):
            yield from part(self)
