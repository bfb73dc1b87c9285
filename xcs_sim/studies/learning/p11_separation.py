"""Nakata & Browne's settings, which separate accurate rules from inaccurate ones."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from xcs_sim.studies.criteria import at_most
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series, at_place
from xcs_sim.studies.learning.setup import REWARD, Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE
from xcs_theory.symbolic.learning import ACCURATE_ERROR, INACCURATE_ERROR
from xcs_theory.symbolic.learning_values import separating_settings

_THRESHOLDS = (7, 15, 31, 63, 127)
_TRACED, _UPDATES = 31, (5, 10, 20, 31, 45, 60)
_ACCURATE, _INACCURATE = "accurate", "best inaccurate"
_ARMS = (_ACCURATE, _INACCURATE)
_TRUSTED = {arm: f"{arm} rules trusted" for arm in _ARMS}
_ERROR, _SHARE = Margin(0.1, relative=True), Margin(0.001)


@cache
def _expected(arm: str, threshold: int, updates: int) -> float:
    accuracy = threshold / (threshold + 1)
    given = {"R": REWARD, "beta": separating_settings(accuracy).beta, "t": updates}
    return ACCURATE_ERROR(**given) if arm == _ACCURATE else INACCURATE_ERROR(c=accuracy, **given)


def _rules(arm: str, threshold: int, start: Start, updates: list[int]) -> Iterator[np.recarray]:
    settings = separating_settings(threshold / (threshold + 1))._asdict()
    wrong = arm == _INACCURATE
    first = {"prediction": REWARD * wrong, "error": REWARD * (not wrong)}
    frames = setup.lone_rules(start, threshold, int(wrong), settings, updates, **first)
    return (frame.to_records() for frame in frames)


def _course(arm: str, start: Start, _: np.random.Generator) -> list[float]:
    """Actions are drawn at random, so experience varies about each count of updates. Each rule is
    held to the law at its own experience, and the ratio is shown at that count."""
    return [
        rules.error.sum()
        / sum(_expected(arm, _TRACED, t) for t in rules.experience.tolist())
        * _expected(arm, _TRACED, updates)
        for updates, rules in zip(_UPDATES, _rules(arm, _TRACED, start, [*_UPDATES]), strict=True)
    ]


def _trusted(case: tuple[str, int], start: Start, _: np.random.Generator) -> float:
    """Of the rules with experience above theta_sub, those that may subsume."""
    arm, threshold = case
    tolerance = separating_settings(threshold / (threshold + 1)).epsilon_0
    rules = np.concatenate(list(_rules(arm, threshold, start, [threshold, 2 * threshold])))
    return float((rules["error"][rules["experience"] > threshold] < tolerance).mean())


def _gather(lab: Lab) -> Data:
    courses = setup.repeated(lab, 300, _ARMS, _course)
    trusted = setup.repeated(lab, 30, [(arm, t) for arm in _ARMS for t in _THRESHOLDS], _trusted)
    data = {}
    for arm in _ARMS:
        data[arm] = Series(_UPDATES, courses[arm].T, [_expected(arm, _TRACED, t) for t in _UPDATES])
        data[_TRUSTED[arm]] = Series(
            _THRESHOLDS,
            [trusted[arm, t] for t in _THRESHOLDS],
            [1.0] * len(_THRESHOLDS) if arm == _ACCURATE else None,
            within=SHARE,
        )
    return data


_REMARKS = (
    Remark(
        """Settings meant to separate accurate from inaccurate rules separate only their mean
        errors. The best inaccurate rule counts as accurate half the time or more.""",
        {"learn-separation-errors": "holds", "learn-separation-inaccurate": "fails"},
        headline=True,
    ),
    Remark(
        """That rule's error is far above its mean just after a miss, and below it for the long
        stretch until the next. So `predict` takes beta and theta_sub from these settings, and keeps
        epsilon_0 low.""",
        {"learn-separation-inaccurate": "fails"},
    ),
)
_CHART = Chart(
    "Errors under the separating settings",
    Panel(_ARMS, f"Updates, with theta_sub {_TRACED}", "Mean error", _ERROR, "y"),
    Panel(list(_TRUSTED.values()), "theta_sub", "Share of experienced rules", _SHARE, "x"),
)
STUDY = Study(
    "learn-separation",
    "Settings that separate accurate rules",
    f"""Let the best inaccurate rule be right with chance c. The settings credited to Nakata and
    Browne have `theta_sub = c / (1 - c)`, and a beta chosen so that after that many updates an
    accurate rule's error from the worst start equals that inaccurate rule's mean error from the
    best start. That error is epsilon_0. {setup.SECOND_HAND} A rule is trusted, and may subsume,
    when its experience is above theta_sub and its error below epsilon_0.

    {setup.LONE_TEXT} Accurate rules start at prediction 0 and error {REWARD}, and inaccurate ones
    at prediction {REWARD} and error 0. Trust is counted after theta_sub updates on average, and
    after twice as many.""",
    (
        _CHART.agreement(
            "learn-separation-errors",
            "Both rules' mean errors follow the derived curves, which cross at theta_sub.",
            _ARMS,
        ),
        _CHART.agreement(
            "learn-separation-accurate",
            "Every experienced accurate rule is trusted.",
            [_TRUSTED[_ACCURATE]],
        ),
        at_place(
            "learn-separation-inaccurate",
            "Single rules are separated, not only means: few inaccurate rules are trusted.",
            f"share of experienced inaccurate rules that are trusted, at theta_sub = {_TRACED}",
            (_TRUSTED[_INACCURATE], _TRACED),
            at_most(0.1),
            "past the assumptions",
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
