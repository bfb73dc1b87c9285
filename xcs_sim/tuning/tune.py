"""`tune`: search from the advice for better settings, and test the winner on fresh seeds."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.executors import all_cores
from xcs_sim.experiments.experiment import (
    MAX_RUNS,
    TIME_LIMIT,
    Experiment,
    require_budget,
    require_whole,
)
from xcs_sim.experiments.runner import MAX_JOBS, Progress, run_experiments
from xcs_sim.learners.parameters import Parameters, parameters_for, spelled
from xcs_sim.prediction.sizing import base_of, configured, size_up
from xcs_sim.runs.results import RunResult
from xcs_sim.tuning.aim import Aim
from xcs_sim.tuning.outcome import Entrant, Tuning
from xcs_sim.tuning.race import Track, winner
from xcs_sim.tuning.space import Proposals, optuna_at_work, space_of
from xcs_sim.validation.statistics import FEWEST_FOR_A_MEDIAN
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

# The shares of the budget by which the solver, the pilot, the race and the final have ended.
_SOLVED, _PILOTED, _RACED, _ENDED = 0.1, 0.2, 0.7, 0.98


def tune(
    problem: Problem | str,
    budget: float,
    settings: Mapping[str, object] | None = None,
    *,
    preset: str = "standard",
    goal: str = "solved",
    runs: int = 30,
    trials: int | None = None,
    candidates: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    time_limit: float = TIME_LIMIT,
    progress: Progress | None = None,
) -> Tuning:
    """Search from the advice for settings that give a compact, accurate population sooner.

    These ranges are searched, and each always includes the advised value:

    - `population_size`: 1/8 to 4 times the advised.
    - `p_wildcard`: 0 to 0.95.
    - `mu`: 0.002 to 0.1.
    - `beta`: from 0.02, or a quarter of the advised if that is less, to 0.5.
    - `epsilon_0` (XCS): 1/8 to 8 times the advised, and at most half the reward range.
    - `theta_ga` and `theta_sub`: from 2 and 5, to 200 or 4 times the advised.
    - `selection`, `ga_subsumption` and `as_subsumption`: each built-in choice.

    The advice goes first, then ten settings near it, and then the proposals of Optuna's
    tree-structured Parzen estimator. A candidate gets 1 run, then 3 and then 6, for as long as its
    mean log cost is the best so far. The search ends at 70% of the budget, and the rest goes to the
    fresh runs. Runs that are still going at a deadline are dropped.

    A run counts as a lookup table, and so as a failure, only if the niches are at most a quarter of
    such a table. It must then end with as many macro-classifiers as the table or, with no
    don't-cares, with a specificity that is over halfway from the narrowest niche's to 1.

    Args:
        problem: A problem, its name or its file.
        budget: Seconds by the clock, apart from compiling the simulator.
        settings: Parameters by name that are fixed, for the advice and for every candidate.
        preset: The parameters to start from. Only `standard` takes the advice.
        goal: "solved" or "mastered".
        runs: The most fresh runs for the winner, and for the advice.
        trials: Every run's length; by default, three times what the advice needs.
        candidates: The most to try, the advice among them. A search that ends so is repeatable.
        seed: Seeds the search and the runs.
        jobs: Threads, and so how many candidates run at once; by default, one a core.
        out: A folder that stores the runs. A later call retraces them at once, and goes further.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        time_limit: The most seconds for the solver.
        progress: Gets the share of the budget that is spent.
    """
    require_budget(budget)
    width = all_cores() if jobs is None else jobs
    require_whole("jobs", width, 1, MAX_JOBS)
    require_whole("runs", runs, FEWEST_FOR_A_MEDIAN, MAX_RUNS)
    if candidates is not None:
        require_whole("candidates", candidates, 2, MAX_RUNS)
    fixed = {spelled(name): value for name, value in (settings or {}).items()}
    preset = base_of(preset)
    problem, given = configured(problem, preset, fixed)
    Experiment.of(problem, preset, fixed, trials=trials, seed=seed, until=goal)  # checks them
    loaded, advice = problem, dict[str, Any]()

    def build(chosen: Mapping[str, Any]) -> Parameters:
        return parameters_for(loaded, preset, {**advice, **chosen, **fixed})

    def run(experiments: Sequence[Experiment], deadline: float) -> list[Results]:
        if progress:
            progress(min(1, (time.monotonic() - began) / budget))
        return run_experiments(
            experiments, jobs=jobs, out=out, scheduler=scheduler, deadline=deadline
        )

    def entrant(chosen: Mapping[str, Any], fresh: tuple[RunResult, ...]) -> Entrant:
        own, parameters = MappingProxyType({**advice, **chosen, **fixed}), build(chosen)
        return Entrant(own, parameters, fresh, aim)

    with optuna_at_work():
        if not space_of(problem, given, fixed):
            raise InputError("every parameter that tune searches is fixed; leave out some --set")
        # The kernel is compiled before the clock starts.
        brief = given.model_copy(update={"condensation_trials": 0})
        warming = Experiment(problem, brief, runs=1, trials=1, seed=0, record_every=1, against=None)
        run_experiments([warming], jobs=1, scheduler=scheduler)
        began = time.monotonic()

        sized = size_up(
            problem, preset, fixed, min(time_limit, _SOLVED * budget), may_memorise=False
        )
        problem, advised, advice, longest = (
            sized.problem,
            sized.parameters,
            sized.advised,
            sized.trials,
        )
        aim = Aim.of(problem, sized.niches, advised, goal)
        horizon = longest + advised.condensation_trials
        track = Track(
            run, Experiment(problem, advised, 1, longest, seed, horizon, None), aim, width
        )
        trials = trials or track.pilot(began + _PILOTED * budget)
        space = space_of(problem, advised, fixed)
        proposals = Proposals(space, advised, seed)
        judged = track.race(
            proposals, build, trials, began + _RACED * budget, candidates or math.inf
        )

    start = {name: getattr(advised, name) for name in space}
    best = winner(judged).settings if judged else start
    finalists = [start] if best == start else [start, best]
    fresh = track.final(list(map(build, finalists)), trials, runs, began + _ENDED * budget)
    entrants = list(map(entrant, finalists, fresh))
    spent = round(time.monotonic() - began, 2)
    return Tuning(problem, budget, spent, seed, trials, tuple(judged), entrants[-1], entrants[0])
