"""An experiment: one problem, one set of parameters, many seeded runs."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.derived import PerformanceScale
from xcs_sim.experiments.holdout import Holdout, holdout_of
from xcs_sim.kernel.state import CURVES
from xcs_sim.layout import MASTERY_INPUTS
from xcs_sim.learners import LEARNERS
from xcs_sim.parameters import Parameters, parameters_for, require_fit
from xcs_sim.results import MEASURES, TEST_MEASURES, TIMES, Measure, RunResult
from xcs_sim.running import ENGINE
from xcs_theory.display import html_table
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import GAMMA, SOLVED_SLACK, AliasedMazeError
from xcs_theory.rulesets.solve import ties_of
from xcs_theory.rulesets.ties import Ties

if TYPE_CHECKING:
    import pandas as pd

RUNS = 20
TRIALS, MAZE_TRIALS = 20_000, 4_000
TIME_LIMIT = 20.0
MAX_RUNS, MAX_TRIALS, MAX_POINTS = 10**6, 10**10, 10**6
GOALS = ("solved", "mastered")
_SEQUENTIAL_PERFORMANCE = {"steps": "Steps to food", "value": "Value of the policy"}
_POINTS, _MAX_FIRST_RUN = 200, 10**9


def require_whole(name: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:
        nearest = least if value < least else most
        raise InputError(
            f"{name} must be {least} to {most:,}, not {value}; the nearest is {nearest}"
        )


def system_name(parameters: Parameters) -> str:
    """The learner by name, with any operators of the user's."""
    name = LEARNERS[parameters.learner].title(parameters)
    own = " and ".join(f"{slot}={plug_in.name}" for slot, plug_in in parameters.plug_ins.items())
    return f"{name} with {own}" if own else name


def rule_set_for(against: str | None, parameters: Parameters) -> str | None:
    """`auto` stands for the rule set that the learner aims at."""
    return LEARNERS[parameters.learner].rule_set if against == "auto" else against


def optima_of(
    problem: Problem, against: str | None, tolerance: float | None, time_limit: float
) -> tuple[Ties | None, str | None]:
    """The rule sets that %[O] is measured against, or the reason that there are none."""
    if against is None:
        return None, "it was not asked for"
    try:
        return ties_of(problem, against, tolerance, time_limit)
    except (LimitError, AliasedMazeError) as error:
        return None, str(error)


def _mastery_is_measured(problem: Problem) -> bool:
    return problem.inputs.count <= MASTERY_INPUTS


def spoiled_by(until: str | None) -> dict[str, str]:
    """The measures that would mislead if runs end at this goal, each with the reason."""
    if until is None:
        return {}
    ended = f"each run ends once {until}"
    others = [time for time in TIMES if time != f"{until}_at"]
    later = dict.fromkeys(others, f"{ended}, which would hide the later times")
    unequal = f"{ended}, and a mean over the run compares only runs of one length"
    return later | dict.fromkeys(("regret", "mean_loss"), unequal)


@dataclass(frozen=True)
class Experiment:
    """Runs of one problem under one set of parameters. Make one with `of`.

    %[O] and regret are taken `against` a kind of rule set (None: not at all), found under
    `tolerance` within `time_limit`. Runs are numbered from `first_run`. Learning lasts for
    `trials`, or `until` the problem is "solved" or "mastered" if that comes sooner. Condensation
    comes on top. A `holdout` gives each run its test accuracy.
    """

    problem: Problem
    parameters: Parameters
    runs: int
    trials: int
    seed: int
    record_every: int
    against: str | None = "optimal"
    tolerance: float | None = None
    time_limit: float = TIME_LIMIT
    keep_population: bool = False
    first_run: int = 0
    until: str | None = None
    holdout: Holdout | None = None

    def __post_init__(self) -> None:
        require_fit(self.parameters, self.problem)
        require_whole("runs", self.runs, 1, MAX_RUNS)
        require_whole("first_run", self.first_run, 0, _MAX_FIRST_RUN)
        require_whole("trials", self.trials, 1, MAX_TRIALS)
        require_whole("seed", self.seed, 0, 2**63 - 1)
        require_whole("record_every", self.record_every, -(-self.horizon // MAX_POINTS), MAX_TRIALS)
        if self.until not in (None, *GOALS):
            raise unknown("goal for until", str(self.until), GOALS)
        if self.until == "mastered" and not _mastery_is_measured(self.problem):
            raise LimitError(
                f"mastery is not measured above {MASTERY_INPUTS:,} inputs; use --until solved"
            )

    @classmethod
    def of(
        cls,
        problem: Problem | str,
        preset: str = "standard",
        settings: Mapping[str, object] | None = None,
        *,
        runs: int = RUNS,
        trials: int | None = None,
        seed: int = 0,
        record_every: int | None = None,
        test: Any = None,
        folds: int | None = None,
        **measuring: Any,
    ) -> "Experiment":
        """An experiment from the arguments of `run`.

        `measuring` sets the fields from `against` on. Curves get about 200 points by default.
        """
        problem, parameters = configured(problem, preset, settings)
        if trials is None:
            trials = MAZE_TRIALS if problem.transitions else TRIALS
        if record_every is None:
            require_whole("trials", trials, 1, MAX_TRIALS)
            record_every = max(1, (trials + parameters.condensation_trials) // _POINTS)
        measuring["against"] = rule_set_for(measuring.get("against", "auto"), parameters)
        if holdout := holdout_of(problem, test, folds):
            measuring["holdout"] = holdout
        return cls(problem, parameters, runs, trials, seed, record_every, **measuring)

    @property
    def numbers(self) -> range:
        return range(self.first_run, self.first_run + self.runs)

    @property
    def horizon(self) -> int:
        return self.trials + self.parameters.condensation_trials

    @cached_property
    def scale(self) -> PerformanceScale:
        return PerformanceScale.of(self.problem, self.parameters.max_steps)

    def measure(self, name: str) -> Measure:
        """A measure's label, direction and range, on this problem and under these parameters."""
        measure, process = MEASURES[name.partition("[")[0]], self.problem.transitions
        if name == "performance" and process:
            label = _SEQUENTIAL_PERFORMANCE[process.scored_by]
            return Measure(label, self.scale.lower_is_better, *self.scale.limits)
        if name == "mean_loss":
            return measure._replace(most=self.scale.greatest_loss)
        if name == "macroclassifiers":
            return measure._replace(most=self.parameters.population_size)
        return measure._replace(least=self.scale.window) if name == "solved_at" else measure

    def _cut_par(self) -> dict[str, float]:
        """Release 0.1.0 could call a maze solved by episodes that max_steps had cut. Where that
        makes a difference, its runs are not served."""
        if not (process := self.problem.maze) or not process.deterministic:
            return {}
        within = process.solved_within(self.parameters.max_steps)
        return {} if within == process.optimal_steps * SOLVED_SLACK else {"solved": float(within)}

    def identity(self, ties: Ties | None) -> str:
        """All that decides a run's result, as JSON. More runs add to the same identity."""
        targets = ties and hashlib.sha256(repr(ties.rules).encode() + ties.edges.tobytes())
        return json.dumps(
            {
                "engine": ENGINE,
                "problem": self.problem.digest,
                "parameters": self.parameters.key(),
                "trials": int(self.trials),
                "seed": int(self.seed),
                "record_every": int(self.record_every),
                "targets": targets.hexdigest() if targets else None,
                "keep_population": self.keep_population,
            }
            # Left out while unused, so that runs stored without it keep their keys.
            | ({"until": self.until} if self.until else {})
            | self._cut_par()
            | (self.holdout.key() if self.holdout else {}),
            sort_keys=True,
        )


def require_one_gamma(chosen: float | None, parameters: Parameters) -> None:
    """A gamma that was `chosen` for the problem must not be overruled by a setting in silence."""
    if chosen not in (None, parameters.gamma):
        raise InputError(
            f"the problem has gamma {chosen} (from --gamma or its file) and the settings have "
            f"gamma={parameters.gamma}; they are one number, so give it once or make them agree"
        )


def configured(
    problem: Problem | str, preset: str, settings: Mapping[str, object] | None
) -> tuple[Problem, Parameters]:
    """A problem and its parameters, with a maze's Q-values discounted as the learner discounts."""
    problem = load_problem(problem)
    parameters = parameters_for(problem, preset, settings)
    if problem.transitions and problem.transitions.gamma != GAMMA:
        require_one_gamma(problem.transitions.gamma, parameters)
    return problem.discounted(parameters.gamma), parameters


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """An experiment's runs, in order. `reasons` says why a measure is None in all of them."""

    experiment: Experiment
    runs: tuple[RunResult, ...]
    ties: Ties | None
    ties_reason: str | None

    @property
    def reasons(self) -> dict[str, str]:
        reasons = spoiled_by(self.experiment.until)
        if not _mastery_is_measured(self.experiment.problem):
            why = f"it is not measured above {MASTERY_INPUTS:,} inputs"
            reasons |= dict.fromkeys(("mastered_at", "lasting_at"), why)
        if not self.experiment.scale.has_loss:
            reasons["mean_loss"] = "acting at random loses nothing here"
        if self.ties is None:
            names = ("percent_optimal", "percent_established", "regret")
            reasons |= dict.fromkeys(names, str(self.ties_reason))
        if self.experiment.holdout and all(run.test_accuracy_unseen is None for run in self.runs):
            reasons["test_accuracy_unseen"] = (
                "these runs were stored without it; run them again with another --out"
                if any(self.unseen_rows)
                else "every test row's input is among the training inputs"
            )
        return reasons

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

    def rows(self) -> list[dict[str, Any]]:
        """Each run's measures, with a column for each of `class_measures`."""
        by_class, rows = self.class_measures, [run.to_dict() for run in self.runs]
        for row in rows:
            shares = row.pop("class_performance", ())
            row |= {name: shares[action] for name, action in by_class.items()}
            for name in list(MEASURES)[list(MEASURES).index("lasting_at") :]:
                row[name] = row.pop(name)  # these columns come after the classes'
        return rows

    def values(self, measure: str) -> NDArray[np.float64]:
        """One value a run: infinity for a time that was never reached, NaN where unmeasured."""
        if measure in self.class_measures:
            return np.array([row[measure] for row in self.rows()])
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
        import pandas as pd

        frame = pd.DataFrame(self.rows())
        return frame.astype(dict.fromkeys(TIMES, "Int64") | dict.fromkeys(TEST_MEASURES, "float64"))

    def to_dict(self) -> dict[str, Any]:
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
            "reasons": self.reasons,
            "trials_per_cpu_second": self.trials_per_cpu_second,
        }

    def __repr__(self) -> str:
        return f"Results({self.experiment.problem.name!r}, {len(self.runs)} runs)"

    def _repr_html_(self) -> str:
        rows = self.rows()[:50]
        table = html_table(list(rows[0]), [list(row.values()) for row in rows])
        return table + f"<p>{len(self.runs)} runs</p>"
