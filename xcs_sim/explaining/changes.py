"""The changes of settings that each cause suggests, smallest first."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from xcs_sim.explaining.causes import Case, Cause
from xcs_sim.learners.parameters import ADVISED_PRESET, Parameters, parameters_for
from xcs_sim.learners.plugin import PlugIn
from xcs_sim.prediction.sizing import configured
from xcs_theory.errors import LimitError

Change = dict[str, Any]
MOST_SETTINGS = 3
NO_GA = 10**9
_TOURNAMENT: Change = {"selection": "tournament"}
# They define the task or how it is measured, so to change them cures nothing.
_NEVER_CHANGED = ("learner", "gamma", "max_steps", "error_scale", "condensation_trials", "beta_p")
_MOST_FROM_ADVICE = 8


def rounded(value: float) -> float:
    """Two significant digits, as a person would type them."""
    return float(f"{value:.2g}")


def _size(case: Case, factor: float) -> Change:
    return {"population_size": int(rounded(factor * case.parameters.population_size))}


def _safe_factor(case: Case) -> float:
    """By which N must grow for each niche to have room. It is at least 2."""
    return float(np.fmax(2, case.safe_room / case.room))


def _tolerance(case: Case, error: float) -> Change:
    """The setting under which a rule is accurate below this error."""
    if not 0 < error < np.inf:
        return {}
    if case.parameters.algorithm.supervised:
        return {"acc_0": round(1 - rounded(min(error, 0.5)), 10)}
    return {"epsilon_0": rounded(error * case.parameters.epsilon_0 / case.tolerance)}


def _more_specific(case: Case) -> Change:
    """A single box that is open on every side can take over the population, so none should be."""
    wild = 0 if case.problem.space.ordered else round(case.parameters.p_wildcard / 3, 2)
    return {"p_wildcard": wild}


def _against_covering(case: Case) -> Iterator[Change]:
    wild, spread = case.parameters.p_wildcard, case.parameters.spread
    more = [{"p_wildcard": round(wild + (1 - wild) * step, 2)} for step in (0.33, 0.5, 0.67, 0.85)]
    if case.problem.space.ordered:
        wider = {"spread": rounded(min(1, max(2 * spread, 0.5)))}
        yield from (wider, wider | more[0])
    yield from more
    factor = _safe_factor(case)
    yield from (_size(case, factor), _size(case, 4 * factor))
    for size in (_size(case, factor), _size(case, 2 * factor), _size(case, 4 * factor)):
        yield from (size | more[1], size | more[0], size | more[1] | _TOURNAMENT)


def _against_no_search(case: Case) -> Iterator[Change]:
    usual = Parameters()
    search = {name: getattr(usual, name) for name in ("theta_ga", "mu", "chi")}
    search = {
        name: rounded(value)
        for name, value in search.items()
        if (getattr(case.parameters, name) > value) == (name == "theta_ga")
    }
    for count in range(1, MOST_SETTINGS + 1):
        yield from map(dict, combinations(search.items(), count))
    yield from (search | _TOURNAMENT, search | _size(case, _safe_factor(case)))


def _against_overgenerals(case: Case) -> Iterator[Change]:
    problem, error = case.problem, case.overgeneral_error
    supervised = case.parameters.algorithm.supervised
    usual = parameters_for(problem, settings={"learner": case.parameters.learner})
    if case.tolerance > usual.tolerance(problem):
        yield _tolerance(case, usual.tolerance(problem))
    if case.evidence.passing > 0.2 and error > 0:
        strict = _tolerance(case, min(error, case.tolerance) / 10)
        # A rule with this error is right about so many times for each mistake.
        streak = max(20, 1 / error if supervised else 2 * problem.reward_range / error)
        patient = {"theta_sub": int(rounded(min(5 * streak, 10**6)))}
        slow = {"nu": 50} if supervised else {"beta": rounded(max(min(1 / streak, 0.05), 0.002))}
        probe = case.niches.probe
        rarest = (case.niches.members @ probe.weights)[case.runs[0].places].min()
        fair = {"theta_ga": rounded(max(probe.needed[0].sum() / rarest / 2, 100))}
        yield from (strict, slow, fair, patient, {"ga_subsumption": "off"})
        yield from (slow | fair, strict | slow, strict | fair, strict | patient)
        yield from (strict | slow | fair, patient | slow | fair, slow | fair | _TOURNAMENT)
        yield _tolerance(case, min(error, case.tolerance) / 1000)
        yield slow | fair | _size(case, 4)
        yield strict | slow | _size(case, 4)
    specific = _more_specific(case)
    yield from (_TOURNAMENT, _size(case, 2), _size(case, 4), specific)
    if problem.transitions:
        yield from ({"gradient": True}, {"specify": True})
    yield from (_size(case, 2) | _TOURNAMENT, _size(case, 4) | _TOURNAMENT)
    yield from (_size(case, 4) | specific, _size(case, 4) | specific | _TOURNAMENT)


def _against_noise(case: Case) -> Iterator[Change]:
    seen, supervised = case.evidence, case.parameters.algorithm.supervised
    floor = seen.accurate_error if seen.accurate_error > 0 else seen.noise
    above = _tolerance(case, 1.1 * floor)
    slow, slower = ({"nu": 20}, {"nu": 50}) if supervised else ({"beta": 0.05}, {"beta": 0.01})
    yield from (above, _TOURNAMENT, slow, above | slow, slow | _TOURNAMENT, slower)
    yield from (above | slower, above | slow | _TOURNAMENT, slower | _TOURNAMENT)
    yield from (slow | _TOURNAMENT | _size(case, 2), slower | _TOURNAMENT | _size(case, 4))
    yield from (slower | {"theta_ga": 100}, slower | _TOURNAMENT | {"theta_ga": 200})


def _against_niche_loss(case: Case) -> Iterator[Change]:
    factor = _safe_factor(case)
    yield from (_size(case, each) for each in sorted({2, factor, 2 * factor, 4 * factor}))
    specific = _more_specific(case)
    for size in (_size(case, 2 * factor), _size(case, 4 * factor)):
        yield from (size | _TOURNAMENT, size | specific, size | specific | _TOURNAMENT)
    yield from (_size(case, 8 * factor), _size(case, 4 * factor) | specific | {"theta_ga": 100})


_SUGGESTIONS: dict[str, Callable[[Case], Iterator[Change]]] = {
    "covering-loop": _against_covering,
    "no-search": _against_no_search,
    "overgeneral": _against_overgenerals,
    "noise": _against_noise,
    "niche-loss": _against_niche_loss,
}


def differences(case: Case, wanted: Change) -> Change:
    """Those of the `wanted` settings that the learner takes and does not have already."""
    own = case.parameters
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in wanted.items()
        if name in own.algorithm.takes and name not in _NEVER_CHANGED
        if value != getattr(own, name) and not isinstance(value, PlugIn)
    }


def suggested(case: Case, causes: Sequence[Cause]) -> Iterator[Change]:
    """The first cause's changes; then going back to the defaults; then the other causes', and
    those against overgeneral rules, which take part in nearly every failure."""
    first, *others = dict.fromkeys([*(cause.id for cause in causes), "overgeneral"])
    if first in _SUGGESTIONS:
        yield from _SUGGESTIONS[first](case)
    learner = {"learner": case.parameters.learner, "error_scale": case.parameters.error_scale}
    if case.parameters.algorithm.supervised:
        del learner["error_scale"]
    defaults = differences(case, dict(parameters_for(case.problem, settings=learner)))
    yield from ({name: value} for name, value in defaults.items())
    yield defaults
    for name in filter(_SUGGESTIONS.__contains__, others):
        yield from _SUGGESTIONS[name](case)


def advised(case: Case, time_limit: float) -> list[Change]:
    """Each few of the settings in which the advice of `predict` differs."""
    kept = {name: getattr(case.parameters, name) for name in ("learner", "error_scale", "gamma")}
    kept = {name: value for name, value in kept.items() if name in case.parameters.algorithm.takes}
    try:
        _, advice = configured(case.problem, ADVISED_PRESET, kept, time_limit)
    except LimitError:
        return []
    wanted = differences(case, dict(advice))
    few = combinations(wanted.items(), min(len(wanted), MOST_SETTINGS))
    return list(map(dict, few))[:_MOST_FROM_ADVICE]


def memorising(case: Case) -> Change:
    """A rule for each input and action, and no GA. It is of no use on a data set."""
    problem = case.problem
    if problem.space.ordered or problem.is_data:
        return {}
    size = problem.inputs.count * case.parameters.algorithm.rules_per_input(problem)
    roomy = {"population_size": size} if size > case.parameters.population_size else {}
    return {"p_wildcard": 0, "theta_ga": NO_GA} | roomy
