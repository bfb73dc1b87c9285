"""The chance that an input is covered, and what happens when it is small."""

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.criteria import at_least, at_most
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import USUAL, Chart, Data, Margin, Panel, Series, at_place
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE, Sample
from xcs_theory.symbolic.learning import ACTION_COVERED, INPUT_COVERED

_SPECIFICITIES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_LONG, _SHORT = (20, 400), (6, 60)
_ACTION, _INPUT = "20 bits, by a given action", "20 bits, by any action"
_FEW, _LEARNT = "6 bits, by a given action", "parity of 2 of 20 bits"
_PROBES = 300
_MARGIN = Margin(0.05)


def _covered(results: Results, random: np.random.Generator) -> Sample:
    """Shape (2, runs): the share of random inputs matched by a given action, and by any."""
    shares = []
    for run in results.runs:
        assert run.classifiers is not None
        symbols = setup.symbols_of(run.classifiers["condition"])
        ones, zeros = (symbols == ord(bit) for bit in "10")
        inputs = random.integers(2, size=(_PROBES, symbols.shape[1]))
        matches = inputs @ zeros.T + (1 - inputs) @ ones.T == 0
        by_action = [matches[:, run.classifiers["action"] == a].any(axis=1) for a in (0, 1)]
        shares.append((np.mean(by_action), matches.any(axis=1).mean()))
    return np.transpose(shares)


def _gather(lab: Lab) -> Data:
    runs, random = lab.size(30, setup.QUICK_RUNS), np.random.default_rng(lab.seed)
    arms = {}
    for s in _SPECIFICITIES:
        for length, size in (_LONG, _SHORT):
            settings = {**setup.NO_GA, **setup.FROZEN, "population_size": size, "p_wildcard": 1 - s}
            arms[length, s] = setup.experiment(
                f"constant:{length}", settings, runs=runs, trials=3000, keep_population=True
            )
        settings = {"population_size": _LONG[1], "p_wildcard": 1 - s}
        arms[0, s] = setup.experiment("hidden-parity:2,20", settings, runs=lab.size(20, 1))
    found, data = lab.run(arms), {}

    for label, (length, size) in ((_FEW, _SHORT), (_ACTION, _LONG)):
        shares = np.array([_covered(found[length, s], random) for s in _SPECIFICITIES])
        by_any = [INPUT_COVERED(N=size, l=length, s=s) for s in _SPECIFICITIES]
        by_one = [ACTION_COVERED(N=size, l=length, n=2, s=s) for s in _SPECIFICITIES]
        data[label] = Series(_SPECIFICITIES, shares[:, 0], by_one, within=SHARE)
        if label == _ACTION:
            data[label] = data[label]._replace(usual=by_any)
            data[_INPUT] = Series(_SPECIFICITIES, shares[:, 1], by_any, within=SHARE)
    learnt = [found[0, s].values("performance") for s in _SPECIFICITIES]
    return data | {_LEARNT: Series(_SPECIFICITIES, learnt, None, within=SHARE)}


_REMARKS = (
    Remark(
        """XCS covers more often than the usual formula suggests. The formula counts the inputs that
        any rule matches, but XCS needs a rule for each action.""",
        {
            "learn-covering-usual": "fails",
            "learn-covering-learns": "holds",
            "learn-covering-loop": "holds",
        },
        headline=True,
    ),
    Remark(
        """Both derived forms lie within the margin of every mean at 20 bits, but the claims' wider
        intervals do not. At s = 0.4 and 0.5 the measured shares are slightly higher. At 6 bits the
        excess is large, and the law is only a lower bound.""",
        {"learn-covering-input": "inconclusive", "learn-covering-action": "inconclusive"},
    ),
)
_ALONG = "Covering's specificity, 1 - P#"
_CHART = Chart(
    "Inputs that are covered, and learning",
    Panel([_ACTION, _INPUT, _FEW], _ALONG, "Share of inputs matched", _MARGIN),
    Panel([_LEARNT], _ALONG, "Performance after 20,000 trials", None),
)
STUDY = Study(
    "learn-covering",
    "The covering bound",
    f"""Among N random rules, one matches a given input with chance `1 - (1 - (1 - s/2)^l)^N`, the
    usual form, which is credited to Butz. {setup.SECOND_HAND} But XCS covers for each of the n
    actions that is missing, and a given action is there with chance `1 - (1 - (1 - s/2)^l / n)^N`.
    When that is small, XCS should be caught in a loop of covering and deleting.

    Covering alone fills a population for 3,000 trials: N = {_LONG[1]} with 20 bits, and
    N = {_SHORT[1]} with 6. {setup.FROZEN_TEXT} Then {_PROBES} random inputs are matched against it.
    Covering adds rules only where they are missing, so they are not quite independent. Beside
    that, the `standard` preset with N = {_LONG[1]} learns `hidden-parity:2,20`.""",
    (
        _CHART.agreement(
            "learn-covering-input",
            "With 20 bits, the usual form gives the share of inputs that any rule matches.",
            [_INPUT],
        ),
        _CHART.agreement(
            "learn-covering-action",
            "The form with n gives the share that needs no covering for a given action.",
            [_ACTION],
        ),
        _CHART.agreement(
            "learn-covering-usual", "The usual form gives that share.", [_ACTION], USUAL
        ),
        at_place(
            "learn-covering-learns",
            "At s = 0.4, where 90% is covered, XCS learns.",
            "performance at the end",
            (_LEARNT, 0.4),
            at_least(0.95),
        ),
        at_place(
            "learn-covering-loop",
            "At s = 0.9, where 0.1% is covered, it does no better than chance.",
            "performance at the end",
            (_LEARNT, 0.9),
            at_most(0.55, 0.5),
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
