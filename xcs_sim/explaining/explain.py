"""`explain`: make the runs, watch some that fail, name the causes and look for a cure."""

import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any, Unpack

from xcs_sim.experiments.executors import all_cores
from xcs_sim.experiments.experiment import MAX_TRIALS, Experiment, RunOptions, require_whole
from xcs_sim.experiments.runner import MAX_JOBS, Progress, run_experiments
from xcs_sim.explaining.aliasing import Aliasing, aliasing_of
from xcs_sim.explaining.attempts import Workers, succeeded, workers
from xcs_sim.explaining.causes import Case, Cause, diagnose
from xcs_sim.explaining.changes import Change
from xcs_sim.explaining.cure import Search
from xcs_sim.explaining.explanation import Explanation
from xcs_sim.explaining.niches import Niches, niches_of
from xcs_sim.explaining.probe import Probe
from xcs_sim.explaining.watching import examine, watch
from xcs_sim.learners.parameters import spelled
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

# Unless `runs` is given, runs are made a few at a time until they have taken this much work.
_FIRST_RUNS, _RUNS_AT_ONCE, _OWN_WORK = 2, 4, 4.0
_MOST_WATCHED, _WATCHED_WORK = 3, 2.0
# Failing runs go on for this many times their length, or until each has taken this much more work.
_LONGER_FACTOR, _LONGER_WORK = 16, 1.0
_SOLVER_SECONDS = 2.0
# How much of the progress bar the runs and the watching fill.
_BEFORE_THE_CURE = 0.3


def explain(
    problem: Problem | str,
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[RunOptions],
) -> Explanation:
    """Say why the runs that `run` makes from the same arguments fail, and find a cure.

    Args:
        problem: A problem, its name or its file.
        preset: The parameters to start from: `advised` for a data set, and otherwise `standard`.
        settings: Parameters by name, which override the preset.
        jobs: Threads, or processes for a learner outside the kernel; by default, one a core.
        progress: Gets the share of the work that is done.
        **options: As for `run`; see `RunOptions`. Unless `runs` is given, slow runs stop short of
            20, and an outside learner gets 4. `until="mastered"` makes mastery the goal. The
            solver gets 2 seconds, unless `time_limit` is given.
    """
    threads = all_cores() if jobs is None else jobs
    require_whole("jobs", threads, 1, MAX_JOBS)
    problem, report = load_problem(problem), progress or (lambda _: None)
    experiment = Experiment.of(problem, preset, settings, **options)
    if (program := experiment.parameters.program) and program.fits:
        raise InputError(f"{program} has neither trials nor rules to explain; use run")

    def changed(change: Change, trials: int) -> Experiment:
        given = {spelled(name): value for name, value in (settings or {}).items()}
        longer: dict[str, Any] = {**options, "trials": trials}
        return Experiment.of(problem, preset, given | change, **longer)

    probe = Probe.of(experiment.problem, experiment.parameters)
    time_limit = options.get("time_limit", _SOLVER_SECONDS)
    niches = niches_of(replace(experiment, time_limit=time_limit), probe)
    aliasing = aliasing_of(experiment.problem, experiment.parameters.max_steps)
    if program:
        runs = options.get("runs", _RUNS_AT_ONCE)
        return _of_outside_learner(experiment, runs, niches, aliasing, threads, progress)
    # What a plug-in prints must not spoil --json.
    output = sys.stderr if experiment.parameters.plug_ins else sys.stdout
    with redirect_stdout(output), workers(threads) as started:
        found = _diagnosed(experiment, niches, aliasing, "runs" in options, started, report)
        return _cured(found, changed, started, report)


def _diagnosed(
    experiment: Experiment,
    niches: Niches,
    aliasing: Aliasing | None,
    all_runs: bool,
    workers: Workers,
    report: Progress,
) -> Explanation:
    successes, work = dict[int, bool](), 0.0
    batch = max(_RUNS_AT_ONCE, experiment.runs // 10) if all_runs else _RUNS_AT_ONCE
    while len(successes) < experiment.runs and (all_runs or work < _OWN_WORK):
        numbers = experiment.numbers[len(successes) :][: batch if successes else _FIRST_RUNS]
        outcomes = workers.attempts(niches.probe, [(experiment, number) for number in numbers])
        successes |= {n: bool(each.succeeded_at) for n, each in zip(numbers, outcomes, strict=True)}
        work += sum(outcome.work for outcome in outcomes)
        report(_BEFORE_THE_CURE * len(successes) / experiment.runs)
    work_a_run = work / len(successes)
    found = Explanation(experiment, successes, aliasing)
    failed = [number for number, success in successes.items() if not success]
    most = max(1, min(_MOST_WATCHED, int(_WATCHED_WORK / work_a_run)))
    numbers_watched = failed[: most if found.fails else 1] or [experiment.first_run]
    watched = workers.map(lambda n: watch(experiment, niches, n, workers.tick), numbers_watched)
    found = replace(found, watched=tuple(watched))
    if not found.fails:
        return found
    case = Case(experiment, watched, aliasing)
    is_hopeless = aliasing and aliasing.hopeless and experiment.problem.transitions
    if failed and not is_hopeless and work_a_run < _WATCHED_WORK:
        trials = min(max(_LONGER_FACTOR * experiment.trials, 4 * case.usual_trials), MAX_TRIALS)
        longer = replace(experiment, trials=trials, record_every=max(1, trials // 200))
        runs = [(longer, number) for number in numbers_watched]
        case = replace(case, later=workers.attempts(niches.probe, runs, work_a_run + _LONGER_WORK))
    return replace(found, case=case, causes=tuple(diagnose(case)))


def _cured(
    found: Explanation,
    changed: Callable[[Change, int], Experiment],
    workers: Workers,
    report: Progress,
) -> Explanation:
    if not found.case or found.incurable:
        return found

    def report_search(share: float) -> None:
        report(_BEFORE_THE_CURE + (1 - _BEFORE_THE_CURE) * share)

    search = Search(found.case, changed, found.reached, workers, report_search)
    return replace(found, cure=search.find(found.causes), tried=tuple(search.tried))


def _of_outside_learner(
    experiment: Experiment,
    runs: int,
    niches: Niches,
    aliasing: Aliasing | None,
    jobs: int,
    progress: Progress | None,
) -> Explanation:
    """Only its final rules are examined. Its runs are too slow for a search for a cure."""
    plain = replace(experiment, against=None, holdout=None, compact=False)
    (results,) = run_experiments(
        [replace(plain, runs=runs, keep_population=True)], jobs=jobs, progress=progress
    )
    successes = {run.run: succeeded(experiment, niches.probe, run) for run in results.runs}
    found = Explanation(experiment, successes, aliasing)
    if results.not_given.get("rules"):
        known = aliasing and (aliasing.hopeless or aliasing.loss is None) and found.fails
        causes = (Cause("aliasing", aliasing.evidence),) if aliasing and known else ()
        return replace(found, causes=causes)
    shown = [run for run in results.runs if not successes[run.run]] or [results.runs[0]]
    watched = tuple(examine(experiment, niches, run) for run in shown[:_MOST_WATCHED])
    if not found.fails:
        return replace(found, watched=watched[:1])
    case = Case(experiment, watched, aliasing)
    return replace(found, watched=watched, case=case, causes=tuple(diagnose(case)))
