"""The measures by which two learners can be compared, as one number a run."""

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.runs.results import COMPACT_MEASURES, MEASURES, TEST_MEASURES, TIMES, Measure
from xcs_sim.validation.statistics import Sample
from xcs_theory.errors import InputError, unknown
from xcs_theory.problems.problem import Problem

BALANCED = "balanced_performance"
_OF_DATA = (*TEST_MEASURES, *COMPACT_MEASURES)
NAMES = (*(name for name in MEASURES if name not in _OF_DATA), BALANCED)
_MEANINGS = {
    "mean_loss": "mean_loss is the shortfall from optimal performance, averaged over the whole "
    "run. On a single-step problem, that is the share of wrong answers.",
    BALANCED: f"{BALANCED} is the share of right answers at the end of a run, with each class "
    "counting equally.",
    **dict.fromkeys(TIMES, "A run that never reaches the goal counts with its whole length."),
}


def measure_for(given: str | None, problem: Problem) -> str:
    """Under imbalance, always giving the common answer has a low loss, so classes count equally."""
    if given is None:
        return BALANCED if problem.weighted and not problem.is_data else "mean_loss"
    name = str(given).strip().lower().replace("-", "_")
    if name in _OF_DATA:
        raise InputError(f"{name} is measured on a data set of yours; compare by it in a sweep")
    if name not in NAMES:
        raise unknown("measure", name, NAMES)
    return name


def meaning(measure: str) -> str | None:
    return _MEANINGS.get(measure)


def declared(measure: str, experiment: Experiment) -> Measure:
    """The direction and the range of what `values_of` gives."""
    if measure == BALANCED:
        return Measure("Balanced performance", lower_is_better=False)
    if measure in TIMES:
        return MEASURES[measure]._replace(most=experiment.horizon)
    return experiment.measure(measure)


def values_of(measure: str, results: Results) -> Sample:
    """Raises InputError, with the reason, if these runs lack the measure."""
    if measure == BALANCED:
        if not (classes := results.class_measures):
            raise InputError(f"{BALANCED} is measured only under imbalance or noise, and on data")
        return np.asarray(np.mean([results.values(name) for name in classes], axis=0))
    values = results.values(measure)
    if np.isnan(values).any():
        reason = results.reasons.get(measure, "some runs ended without it")
        raise InputError(f"{measure} was not measured, as {reason}")
    return np.minimum(values, results.experiment.horizon) if measure in TIMES else values
