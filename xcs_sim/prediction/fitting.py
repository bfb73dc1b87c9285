"""Fitting the difficulty model by maximum likelihood, and scoring it.

A measured median is infinite when it is censored: all that is known is that it lies past the
horizon, and the likelihood counts just that.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from xcs_sim.prediction.model import CONFIDENCE, GROWING, Floats, Form, Model, half_width


@dataclass(frozen=True)
class Sample:
    """Measured medians, each with its problem's terms."""

    terms: Mapping[str, Floats]
    medians: Floats
    horizon: int

    @classmethod
    def of(
        cls, rows: Sequence[Mapping[str, float]], medians: Sequence[float], horizon: int
    ) -> "Sample":
        terms = {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
        return cls(terms, np.array(medians), horizon)

    def where(self, chosen: NDArray[np.bool_]) -> "Sample":
        terms = {name: values[chosen] for name, values in self.terms.items()}
        return Sample(terms, self.medians[chosen], self.horizon)


def fit(form: Form, sample: Sample) -> Model:
    censored = np.isinf(sample.medians)
    seen = np.log(np.minimum(sample.medians, sample.horizon))
    # The search is on standard scores, where one step suits every term.
    middle = {name: float(values.mean()) for name, values in sample.terms.items()} | {"1": 0.0}
    width = {
        name: float(each.std()) if np.ptp(each) else 1.0 for name, each in sample.terms.items()
    }
    scores = {name: (values - middle[name]) / width[name] for name, values in sample.terms.items()}
    keys = [(part, term) for part, terms in form.items() for term in ("1", *terms)]

    def model_at(point: Floats) -> Model:
        weight = dict(zip(keys, point.tolist(), strict=True))
        return Model({p: {t: weight[p, t] for t in ("1", *terms)} for p, terms in form.items()})

    def loss(point: Floats) -> tuple[float, Floats]:
        parts = model_at(point).parts(scores)
        scale = parts.pop("spread")
        z = (seen - sum(parts.values())) / scale
        tail = np.logaddexp(0, z)
        losses = np.where(censored, tail, 2 * tail - z + np.log(scale))
        slope = np.where(censored, special.expit(z), np.tanh(z / 2))
        by_part = {part: -slope / scale * parts[part] for part in GROWING if part in form}
        by_part |= {"base": -slope / scale, "spread": ~censored - slope * z}
        return float(losses.mean()), np.array([(by_part[p] * scores[t]).mean() for p, t in keys])

    start = np.array([{"base": seen.mean()}.get(p, -1.0) * (t == "1") for p, t in keys])
    found = model_at(optimize.minimize(loss, start, jac=True, method="BFGS").x)
    weights = {}
    for part, scaled in found.weights.items():
        own = {term: weight / width[term] for term, weight in scaled.items()}
        own["1"] -= sum(weight * middle[term] for term, weight in own.items())
        weights[part] = {term: float(f"{weight:.5g}") for term, weight in own.items()}
    return Model(weights)


def score(centre: Floats, scale: Floats | None, sample: Sample) -> dict[str, float | None]:
    """`rho` is over all problems, with the censored ones tied. The `given` problems are those whose
    predicted median is within the horizon, so that a user gets a number; `rho_given`, `error` (a
    factor) and `coverage` are over them. `withheld_right` is the share of the others that were
    indeed censored."""
    last, measured = math.log(sample.horizon), np.log(sample.medians)
    given, censored = centre <= last, np.isinf(measured)
    misses, covered = abs(measured[given] - centre[given]), None
    if scale is not None:
        reach = half_width(CONFIDENCE) * scale
        covered = np.where(censored, centre + reach > last, abs(measured - centre) <= reach)[given]
    return {
        "functions": len(centre),
        "censored": int(censored.sum()),
        "rho": _rho(centre, measured),
        "given": int(given.sum()),
        "rho_given": _rho(centre[given], measured[given]),
        "error": _figure(np.exp(np.median(misses))) if given.any() else None,
        "coverage": _figure(covered.mean()) if covered is not None and given.any() else None,
        "withheld_right": None if given.all() else _figure(censored[~given].mean()),
    }


def _rho(first: Floats, second: Floats) -> float | None:
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return None
    return _figure(float(stats.spearmanr(first, second).statistic))


def _figure(value: float) -> float | None:
    return round(float(value), 3) if math.isfinite(value) else None
