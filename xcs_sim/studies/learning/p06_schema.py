"""The chance that a population holds a schema."""

import numpy as np

from xcs_sim.runs.results import RunResult
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE
from xcs_theory.symbolic.learning import SCHEMA_PRESENT

_LENGTH, _SIZE, _PLACINGS = 30, 1000, 30
_ORDERS = (1, 2, 3, 4, 5, 6, 7, 8)
_BRED = {**setup.NEUTRAL, "theta_ga": 0, "p_wildcard": 0.9}
_ARMS: dict[str, setup.Settings] = {
    "covered, P# 0.33": {**setup.NO_GA, **setup.FROZEN},
    "covered, P# 0.55": {**setup.NO_GA, **setup.FROZEN, "p_wildcard": 0.55},
    "bred, mu 0.12": {**_BRED, "mu": 0.12},
    "bred, mu 0.04": _BRED,
}
_MARGIN = Margin(0.03)


def _present_share(run: RunResult, order: int, random: np.random.Generator) -> float:
    """Of all the schemata and actions on some random sets of positions."""
    assert run.classifiers is not None
    symbols, counts = setup.symbols_of(run.classifiers["condition"]), []
    for _ in range(_PLACINGS):
        chosen = symbols[:, random.choice(_LENGTH, order, replace=False)]
        codes = (chosen == ord("1")) @ (2 << np.arange(order)) + run.classifiers["action"]
        counts.append(len(set(codes[(chosen != ord("#")).all(axis=1)].tolist())))
    return float(np.mean(counts) / (2 << order))


def _gather(lab: Lab) -> Data:
    sizes = {"runs": lab.size(12, setup.QUICK_RUNS), "trials": 4000, "keep_population": True}
    arms = {
        label: setup.experiment(f"constant:{_LENGTH}", {**own, "population_size": _SIZE}, **sizes)
        for label, own in _ARMS.items()
    }
    random, data = np.random.default_rng(lab.seed), {}
    for label, results in lab.run(arms).items():
        specificity = float(results.values("specificity").mean())
        data[label] = Series(
            _ORDERS,
            np.array([[_present_share(run, k, random) for run in results.runs] for k in _ORDERS]),
            [SCHEMA_PRESENT(N=_SIZE, k=k, n=2, s=specificity) for k in _ORDERS],
            within=SHARE,
        )
    return data


_REMARKS = (
    Remark(
        """The formula for schema supply fits populations made by covering.""",
        {"learn-schema-covered": "holds"},
        headline=True,
    ),
    Remark(
        """A bred population seems to hold slightly fewer schemata, as one would expect of related
        rules. Twelve runs cannot tell whether the gap is within the margin.""",
        {"learn-schema-bred": "inconclusive"},
    ),
)
_CHART = Chart(
    "The supply of schemata",
    Panel(list(_ARMS), "Order k", "Share of schemata present", _MARGIN),
)
STUDY = Study(
    "learn-schema",
    "The supply of schemata",
    f"""By a law credited to Butz, N independent rules of specificity s include one with k given
    bits and a given action with chance `1 - (1 - (s/2)^k / n)^N`. {setup.SECOND_HAND}

    A population of {_SIZE:,} rules of {_LENGTH} bits is made in 4,000 trials, either by covering
    alone or by a GA with neutral selection, whose rules are related. {setup.FROZEN_TEXT} Then every
    schema on {_PLACINGS} random sets of k positions is looked for. Each prediction uses its
    population's measured specificity.""",
    (
        _CHART.agreement(
            "learn-schema-covered",
            "A population made by covering holds the predicted share of the schemata.",
            list(_ARMS)[:2],
        ),
        _CHART.agreement(
            "learn-schema-bred",
            "So does one that the GA has bred.",
            list(_ARMS)[2:],
            "past the assumptions",
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
