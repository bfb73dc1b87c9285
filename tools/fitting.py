"""Fitting a model of a learning time by maximum likelihood, and scoring it.

A measured median is infinite when it is censored: all that is known is that it lies past the
horizon, and the likelihood counts just that.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from xcs_sim.prediction.forecast import CONFIDENCE
from xcs_sim.prediction.model import (
    TimeModel,
    TrainingRange,
    Weights,
    half_width,
    lag_of,
    parts_of,
    value_of,
)
from xcs_theory.problems.table import Floats

# The terms of each part, besides its constant.
Form = Mapping[str, Sequence[str]]
Scores = dict[str, float | None]
_IN_RANGE = 0.99
# Without this penalty on their weights, the further parts can turn into steps.
_RIDGE = 0.5
# In logistic scales. It keeps the exponential of a wild miss within a float.
_WORST_MISS = 30


@dataclass(frozen=True)
class Sample:
    """Medians of `runs` runs, each with its problem's terms. The medians and the `horizon` are
    given less the lag of the measure's `window`."""

    terms: Mapping[str, Floats]
    medians: Floats
    horizon: int
    window: int = 0
    runs: int = 1

    def where(self, chosen: NDArray[np.bool_]) -> "Sample":
        terms = {name: values[chosen] for name, values in self.terms.items()}
        return replace(self, terms=terms, medians=self.medians[chosen])


def fit(form: Form, sample: Sample) -> Weights:
    censored = np.isinf(sample.medians)
    seen = np.log(np.minimum(sample.medians, sample.horizon))
    # The search is on standard scores, where one step suits every term.
    keys = [(part, term) for part, terms in form.items() for term in ("1", *terms)]
    values = {term: value_of(term, sample.terms) for _, term in keys}
    middle = {term: float(each.mean()) for term, each in values.items()} | {"1": 0.0}
    width = {term: float(each.std()) if np.ptp(each) else 1.0 for term, each in values.items()}
    scores = {term: (each - middle[term]) / width[term] for term, each in values.items()}

    growing = [part not in ("base", "spread") and term != "1" for part, term in keys]
    penalties = _RIDGE * np.array(growing) / len(seen)

    def weights_at(point: Floats) -> Weights:
        weight = dict(zip(keys, point.tolist(), strict=True))
        return {p: {t: weight[p, t] for t in ("1", *terms)} for p, terms in form.items()}

    def loss(point: Floats) -> tuple[float, Floats]:
        parts = parts_of(weights_at(point), scores)
        scale = parts.pop("spread")
        z = (seen - sum(parts.values())) / scale
        tail = np.logaddexp(0, z)
        losses = np.where(censored, tail, 2 * tail - z + np.log(scale))
        slope = np.where(censored, special.expit(z), np.tanh(z / 2))
        by_part = {part: -slope / scale * added for part, added in parts.items()}
        by_part |= {"base": -slope / scale, "spread": ~censored - slope * z}
        gradient = np.array([(by_part[p] * scores[t]).mean() for p, t in keys])
        return float(losses.mean() + penalties @ point**2), gradient + 2 * penalties * point

    start = np.array([{"base": seen.mean()}.get(p, -1.0) * (t == "1") for p, t in keys])
    found = weights_at(optimize.minimize(loss, start, jac=True, method="BFGS").x)
    weights = {}
    for part, scaled in found.items():
        own = {term: weight / width[term] for term, weight in scaled.items()}
        own["1"] -= sum(weight * middle[term] for term, weight in own.items())
        weights[part] = {term: float(f"{weight:.5g}") for term, weight in own.items()}
    return weights


def score(centre: Floats, scale: Floats, sample: Sample) -> Scores:
    """`rho` is over all problems, with the censored ones tied. The `given` problems are those whose
    predicted median is within the horizon; `rho_given`, `error` (a factor) and `coverage` are over
    them. `withheld_right` is the share of the others that were
    indeed censored."""
    last, measured = math.log(sample.horizon), np.log(sample.medians)
    given, censored = centre <= last, np.isinf(measured)
    misses, reach = abs(measured[given] - centre[given]), half_width(CONFIDENCE) * scale
    covered = np.where(censored, centre + reach > last, abs(measured - centre) <= reach)[given]
    return {
        "problems": len(centre),
        "censored": int(censored.sum()),
        "rho": _rho(centre, measured),
        "given": int(given.sum()),
        "rho_given": _rho(centre[given], measured[given]),
        "error": _figure(np.exp(np.median(misses))) if given.any() else None,
        "coverage": _figure(covered.mean()) if given.any() else None,
        "withheld_right": None if given.all() else _figure(censored[~given].mean()),
    }


def _training_range(form: Form, sample: Sample) -> TrainingRange:
    """Over the plain quantities that the form's terms are made of."""
    names = sorted(
        {part for terms in form.values() for term in terms for part in term.split(" * ")}
    )
    values = np.transpose([sample.terms[name] for name in names])
    variances, axes = np.linalg.eigh(np.cov(values.T) + 1e-6 * np.eye(len(names)))
    whitening = (axes / np.sqrt(variances)).round(5)
    return TrainingRange(names, values.mean(axis=0).round(5).tolist(), whitening.tolist())


def _plain(form: Form, sample: Sample) -> TimeModel:
    weights, training = fit(form, sample), _training_range(form, sample)
    horizon = sample.horizon + lag_of(sample.window)
    return TimeModel(weights, training, 1.0, 0.0, math.inf, horizon, sample.window, sample.runs)


def calibrated(
    form: Form, sample: Sample, groups: Sequence[str], least_widening: float = 0.0
) -> tuple[TimeModel, Scores]:
    """The model, and its score on generators that are left out in turn. Those misses set the
    interval: how fast it widens by their likelihood, and its margin by the share that it covers."""
    centre, spread, excess = np.zeros((3, len(groups)))
    for fold in (np.equal(groups, group) for group in set(groups)):
        model, tested = _plain(form, sample.where(~fold)), sample.where(fold).terms
        centre[fold], spread[fold] = model.distribution(tested)
        excess[fold] = np.maximum(model.training.novelty(tested), 1)
    given = centre <= math.log(sample.horizon)
    misses = (np.log(np.minimum(sample.medians, sample.horizon)) - centre) / spread
    terms = {"1": sample.terms["1"], "ln novelty": np.log(excess)}
    scaled = Sample(terms, np.exp(misses.clip(-_WORST_MISS, _WORST_MISS)), sys.maxsize).where(given)
    growth = fit({"base": (), "spread": ("ln novelty",)}, scaled)["spread"]["ln novelty"]
    widening = max(growth, least_widening)
    covering = np.quantile((abs(misses) / excess**widening)[given], CONFIDENCE)
    margin, model = round(float(covering) / half_width(CONFIDENCE), 4), _plain(form, sample)
    reach = round(float(np.quantile(model.training.novelty(sample.terms), _IN_RANGE)), 2)
    model = replace(model, margin=margin, widening=widening, reach=reach)
    return model, score(centre, spread * margin * excess**widening, sample)


def widened(model: TimeModel, sample: Sample) -> TimeModel:
    """So that its intervals also cover their share of these problems, which are new to it."""
    centre, scale = model.distribution(sample.terms)
    misses = abs(np.log(np.minimum(sample.medians, sample.horizon)) - centre) / scale
    needed = np.quantile(misses[centre <= math.log(sample.horizon)], CONFIDENCE)
    factor = max(1.0, float(needed) / half_width(CONFIDENCE))
    return replace(model, margin=round(model.margin * factor, 4))


def scored(model: TimeModel, sample: Sample) -> Scores:
    """`error` and `span`, the median ratio of an interval's ends, are of the times with the lag.
    The last four figures count the problems whose median run arrived or failed, and those
    of each that `predict` gives a time."""
    lag, arrived = lag_of(sample.window), np.isfinite(sample.medians)
    timed = model.risk(sample.terms) <= model.most_risk
    centre, scale = model.distribution(sample.terms)
    figures = score(centre, scale, sample)
    given, factor = centre <= math.log(sample.horizon), np.exp(half_width(CONFIDENCE) * scale)
    if not given.any():
        return figures
    time = np.exp(centre)
    errors = abs(np.log((lag + sample.medians) / (lag + time)))[given]
    spans = ((lag + time * factor) / (lag + time / factor))[given]
    error = float(np.exp(np.median(errors)))
    return figures | {
        "error": round(error, 3) if math.isfinite(error) else None,
        "span": round(float(np.median(spans)), 2),
        "greatest_span": round(float(spans.max()), 2),
        "arrived": int(arrived.sum()),
        "arrived_and_timed": int((arrived & timed).sum()),
        "failed": int((~arrived).sum()),
        "failed_and_timed": int((~arrived & timed).sum()),
    }


def _rho(first: Floats, second: Floats) -> float | None:
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return None
    return _figure(float(stats.spearmanr(first, second).statistic))


def _figure(value: float) -> float | None:
    return round(float(value), 3) if math.isfinite(value) else None
