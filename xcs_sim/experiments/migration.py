"""Stores and saved runs of an earlier format, brought up to today's. Nothing else knows them."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from xcs_sim.experiments.assessment import Split, assess
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.holdout import HeldOut
from xcs_sim.experiments.rows import Row, key_of, result_of
from xcs_sim.layout.population import representation_of
from xcs_sim.learners import LEARNERS
from xcs_sim.runs.derived import PerformanceScale
from xcs_sim.runs.results import CLASSIFIER_FIELDS, RunResult
from xcs_sim.runs.snapshot import SAVED_STATUS, fields_of, micro_order
from xcs_theory.formats.files import notify
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem


def current_identity(stored: str) -> str:
    """An arm's identity as `Experiment.identity` would give it. A setting that did not exist when
    the arm was stored had the value that is now its default."""
    identity = json.loads(stored)
    given = identity["parameters"]
    if (learner := LEARNERS.get(given.get("learner", "xcs"))) is None:
        return stored
    fields = learner.parameters.model_fields
    parameters = {name: given.get(name, field.default) for name, field in fields.items()}
    whole = {"until": None, "population": None} | identity | {"parameters": parameters}
    return json.dumps(whole, sort_keys=True)


def completed(run: RunResult, experiment: Experiment) -> RunResult:
    """A stored run of this experiment, with the measures that formats 1 and 2 lack. Those of the
    test rows need the final rules, which no format keeps for the folds."""
    problem, holdout, rules = experiment.problem, experiment.holdout, run.classifiers
    if run.mean_loss is None and not experiment.until:
        run = experiment.scale.completed(run)
    lacking = None in (run.balanced_accuracy, run.test_accuracy_unseen)
    if rules is not None and isinstance(holdout, HeldOut) and lacking:
        splits = [Split(problem, rules, holdout.questions, holdout.unseen)]
        run = replace(run, **assess(problem, rules, splits, compact=False))
    elif rules is not None and problem.is_data and not (holdout or run.attribute_use):
        run = replace(run, **assess(problem, rules, None, compact=False))
    if holdout and run.test_accuracy_unseen is None and not holdout.repeats_inputs:
        run = replace(run, test_accuracy_unseen=run.test_accuracy)
    return run


def with_derived_measures(
    name: str, identity: Mapping[str, Any], runs: Sequence[RunResult]
) -> tuple[RunResult, ...]:
    """Formats 1 and 2 lack `mean_loss` and `lasting_at`, which follow from the curves."""
    older = [run for run in runs if run.mean_loss is None and run.trials]
    if not older or identity.get("until"):
        return tuple(runs)
    if scale := _scale_of(name, identity, older):
        return tuple(map(scale.completed, runs))
    notify(
        f"The stored runs of {name} lack mean_loss and lasting_at, because their problem cannot "
        "be loaded from that name. To get these measures, repeat the command or call that stored "
        "the runs."
    )
    return tuple(runs)


def _scale_of(
    name: str, identity: Mapping[str, Any], runs: Sequence[RunResult]
) -> PerformanceScale | None:
    """A store knows a problem only by its name and digest. A Gymnasium name would run code."""
    parameters = identity["parameters"]
    if not LEARNERS.get(parameters.get("learner"), LEARNERS["xcs"]).sequential:
        return PerformanceScale()
    if not name.strip().lower().startswith("gym"):
        spec, _, slip = name.removesuffix(")").partition(" (slip ")
        with suppress(ValueError, OSError):
            problem = load_problem(spec, slip=float(slip)) if slip else load_problem(name)
            problem = problem.discounted(parameters["gamma"])
            if problem.digest == identity["problem"]:
                return PerformanceScale.of(problem, parameters["max_steps"])
    return PerformanceScale() if _count_right_answers(runs) else None


def _count_right_answers(runs: Sequence[RunResult]) -> bool:
    """Whether the performance curves are a single-step problem's: each point is a whole number of
    right answers over its trials, and some answer was wrong. A mean of steps is never below 1."""
    shares = np.concatenate([run.curve("performance") for run in runs])
    counts = shares * np.concatenate([np.diff(run.curve("trial"), prepend=0) for run in runs])
    return bool(0 <= shares.min() < 1 and shares.max() <= 1 and np.allclose(counts, counts.round()))


def is_plausible_arm(row: Row) -> bool:
    """For format 1, where only the problem's name cannot be checked."""
    texts = len(row) == 3 and all(isinstance(value, str) for value in row)
    return texts and row[0] == key_of(row[2])


def is_plausible_run(row: Row, identity: str) -> bool:
    """For format 1: whether the run agrees with itself and with its arm's identity.

    That finds a zeroed or shifted stretch of bytes, but not a number changed within its range.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            result, arm = result_of(row), json.loads(identity)
            return (
                len(row) == 6
                and result.run == row[1]
                and result.cpu_seconds >= 0
                and _measures_agree(result, arm)
                and _curves_agree(result, arm)
                and _classifiers_agree(result, arm)
            )
    except Exception:  # damaged bytes fail in NumPy's reader in many ways
        return False


def _measures_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    times = result.solved_at, result.mastered_at
    # The runs of `make refit` stopped early, and their identity had no `trials`.
    learning = arm.get("trials", result.trials)
    return (
        result.trials == learning + arm["parameters"]["condensation_trials"]
        and all(time is None or 0 < time <= result.trials for time in times)
        and 0 <= (result.performance or 0) <= arm["parameters"]["max_steps"]
        and 0 <= (result.regret or 0) <= 1 + 1e-9
    )


def _curves_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    curves, every = result.curves, arm.get("record_every", result.trials)
    size, steps = arm["parameters"]["population_size"], arm["parameters"]["max_steps"]
    # Format 1's columns, from `trial` to `percent_established`.
    greatest = np.array([result.trials, steps, np.inf, size, 1, 1, 1, 100, 100])
    last = result.macroclassifiers, result.specificity
    last_shares = result.percent_optimal, result.percent_established
    return bool(
        curves.dtype == np.float64
        and curves[:, 0].tolist() == [*range(every, result.trials, every), result.trials]
        and not ((curves < 0) | (curves > greatest * (1 + 1e-9))).any()
        and (curves[:, 3] % 1 == 0).all()
        and (curves[:, 3] > 0).all()
        and np.array_equal(
            curves[-1, [3, 4, 7, 8]], np.array([*last, *last_shares], float), equal_nan=True
        )
    )


def _classifiers_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    rules = result.classifiers
    if rules is None:
        return not arm.get("keep_population")
    length, copies = rules.dtype["condition"].itemsize, rules["numerosity"]
    orders = [length - condition.count(b"#") for condition in rules["condition"]]
    return bool(
        len(rules) == result.macroclassifiers
        and all(re.fullmatch(b"[01#]{%d}" % length, condition) for condition in rules["condition"])
        and all(np.isfinite(rules[name]).all() for name in CLASSIFIER_FIELDS)
        and (np.diff(copies, append=1) <= 0).all()
        and copies.sum() <= arm["parameters"]["population_size"]
        and np.isclose(np.average(orders, weights=copies) / length, result.specificity or 0)
    )


def upgrade_saved_run(header: dict[str, Any], saved: dict[str, Any], problem: Problem) -> None:
    """A saved run of format 1 held the kernel's memory."""
    status, rules = fields_of(saved["status"][0]), saved["rules"]
    slots = np.flatnonzero(rules["numerosity"][:-2])
    header["status"] = {name: status[name] for name in SAVED_STATUS}
    header["generator"] = {name: status[f"random_{name}"] for name in ("a", "b", "c", "count")}
    header["generator"]["mutation_gap"] = status["mutation_gap"]
    header["tally"] = fields_of(saved["tally"][0])
    order = micro_order(rules["first_micro"][slots], status["free_micro"], saved["micros"]["next"])
    columns = {name: rules[name][slots] for name in (*CLASSIFIER_FIELDS, "time_stamp")}
    table: Any = representation_of(problem)(problem.inputs, len(rules))
    table.care[:], table.value[:] = saved["care"], saved["value"]
    saved |= {
        "rules": {"condition": table.read(slots), **columns},
        "slots": slots,
        "micros": np.fromiter(order, int, status["micro_top"]),
        "suspects": saved["suspects"][: status["suspect_count"]],
    }
