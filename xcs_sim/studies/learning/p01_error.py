"""The prediction and error of a rule that is right with chance c."""

import numpy as np

from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import REWARD, Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_theory.symbolic import learning

_OF = 20
_RIGHT = (1, 5, 10, 15, 19)
_ARMS = {
    "error first, beta 0.2": ("error-first", 0.2),
    "error first, beta 0.5": ("error-first", 0.5),
    "prediction first, beta 0.2": ("prediction-first", 0.2),
    "prediction first, beta 0.5": ("prediction-first", 0.5),
}
_PREDICTIONS = tuple(f"prediction, {label}" for label in list(_ARMS)[:2])
_MARGIN = Margin(0.01 * REWARD)


def _measure(case: tuple[str, int], start: Start, _: np.random.Generator) -> list[float]:
    (order, beta), right = _ARMS[case[0]], case[1]
    settings = {"update_order": order, "beta": beta}
    frames = list(
        setup.lone_rules(start, right, _OF - right, settings, [n / beta for n in range(14, 62, 2)])
    )
    return [np.mean([frame[name] for frame in frames]) for name in ("prediction", "error")]


def _gather(lab: Lab) -> Data:
    found = setup.repeated(lab, 20, [(arm, right) for arm in _ARMS for right in _RIGHT], _measure)
    accuracies, data = [right / _OF for right in _RIGHT], {}
    for arm, (order, beta) in _ARMS.items():
        predictions, errors = np.transpose([found[arm, right] for right in _RIGHT], (2, 0, 1))
        wanted = [
            learning.ERROR(R=REWARD, c=c)
            if order == "error-first"
            else learning.ERROR_PREDICTION_FIRST(R=REWARD, c=c, beta=beta)
            for c in accuracies
        ]
        data[arm] = Series(accuracies, errors, wanted)
        wanted = [learning.PREDICTION(R=REWARD, c=c) for c in accuracies]
        data[f"prediction, {arm}"] = Series(accuracies, predictions, wanted)
    return data


_REMARKS = (
    Remark(
        """An inaccurate rule's prediction settles as derived. So does its error when the prediction
        is updated first, which shrinks the error by the factor 1 - beta.""",
        {"learn-prediction": "holds", "learn-prediction-first": "holds"},
        headline=True,
    ),
    Remark(
        """With the error first, the greatest gap is well inside the margin, and only the end of its
        interval is not. The arm with beta 0.5 is noisy.""",
        {"learn-error-first": "inconclusive"},
    ),
)
_CHART = Chart(
    "A rule's settled prediction and error",
    Panel(_PREDICTIONS, "Accuracy c", "Mean prediction", _MARGIN),
    Panel(list(_ARMS), "Accuracy c", "Mean error", _MARGIN),
)
STUDY = Study(
    "learn-error",
    "The prediction and error of an inaccurate rule",
    f"""A rule that is paid R with chance c should predict `R c`. Its error should be
    `2 R c (1 - c)`, times `1 - beta` if prediction is updated first. Both are exact as means.

    {setup.LONE_TEXT} The rules are read 24 times a run, once they have had 14 / beta updates.""",
    (
        _CHART.agreement("learn-prediction", "The mean prediction is R c.", _PREDICTIONS),
        _CHART.agreement(
            "learn-error-first",
            "With error updated first, the mean error is 2 R c (1 - c), whatever beta is.",
            list(_ARMS)[:2],
        ),
        _CHART.agreement(
            "learn-prediction-first",
            "With prediction updated first, it is smaller by the factor 1 - beta.",
            list(_ARMS)[2:],
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
