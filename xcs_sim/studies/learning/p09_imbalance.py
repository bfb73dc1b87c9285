"""A rare class lets an overgeneral rule pass for accurate."""

import numpy as np

from xcs_sim.runs.results import RunResult
from xcs_sim.studies.criteria import at_least, at_most
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import USUAL, Chart, Data, Margin, Panel, Series, at_place
from xcs_sim.studies.learning.setup import REWARD, Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE
from xcs_theory.symbolic.learning import HIDING_IMBALANCE, IMBALANCE_ERROR
from xcs_theory.symbolic.learning_values import hidden_share

_RATIOS = (3, 7, 15, 31, 63, 127, 255, 511)
_TOLERANCE, _BETA, _SLOW = 10, 0.2, 0.01
_ERROR, _HIDDEN = "mean error", "time below epsilon_0"
_TAKEOVER = {f"beta {beta}": beta for beta in (_BETA, _SLOW)}
_RELATIVE, _SHARE = Margin(0.15, relative=True), Margin(0.05)


def _measure(ratio: int, start: Start, _: np.random.Generator) -> list[float]:
    frames = setup.lone_rules(start, ratio, 1, {"beta": _BETA}, range(100, 1600, 25))
    errors = np.array([frame["error"] for frame in frames])
    return [errors.mean(), (errors < _TOLERANCE).mean()]


def _overgeneral_share(run: RunResult, bits: int) -> float:
    """Of the rules that match the rare input, all ones, and also some other."""
    assert run.classifiers is not None
    symbols, copies = setup.symbols_of(run.classifiers["condition"]), run.classifiers["numerosity"]
    mixed = (symbols != ord("0")).all(axis=1) & ((symbols == ord("1")).sum(axis=1) < bits)
    return float(copies[mixed].sum() / copies.sum())


def _gather(lab: Lab) -> Data:
    found = setup.repeated(lab, 16, _RATIOS, _measure)
    errors, hidden = np.transpose([found[i] for i in _RATIOS], (2, 0, 1))
    threshold = HIDING_IMBALANCE(R=REWARD, epsilon_0=_TOLERANCE)
    data = {
        _ERROR: Series(_RATIOS, errors, [IMBALANCE_ERROR(R=REWARD, i=i) for i in _RATIOS]),
        _HIDDEN: Series(
            _RATIOS,
            hidden,
            [hidden_share(i / (1 + i), _BETA, _TOLERANCE, REWARD) for i in _RATIOS],
            [float(i > threshold) for i in _RATIOS],
            within=SHARE,
        ),
    }
    sizes = {"runs": lab.size(20, 1), "trials": 30_000, "keep_population": True}
    evolved = lab.run(
        {
            (beta, i): setup.experiment(f"bits:{'0' * i}1", {"beta": beta}, **sizes)
            for beta in _TAKEOVER.values()
            for i in _RATIOS
        }
    )
    for label, beta in _TAKEOVER.items():
        shares = [
            [_overgeneral_share(run, i.bit_length()) for run in evolved[beta, i].runs]
            for i in _RATIOS
        ]
        data[label] = Series(_RATIOS, np.array(shares), None, within=SHARE)
    return data


_REMARKS = (
    Remark(
        """Overgeneral rules take over at less imbalance than the usual bound says. With a beta of
        0.2, they do so well before their mean error falls below epsilon_0.""",
        {
            "learn-imbalance-hidden": "holds",
            "learn-imbalance-usual": "fails",
            "learn-imbalance-takeover": "holds",
        },
        headline=True,
    ),
    Remark(
        """XCS tests a running estimate, which forgets a miss within a few dozen updates. The usual
        threshold is the limit for a small beta, and lowering beta does put off the takeover.""",
        {"learn-imbalance-usual": "fails", "learn-imbalance-slow": "holds"},
    ),
)
_ALONG = "Imbalance ratio i"
_CHART = Chart(
    "An overgeneral rule under imbalance",
    Panel([_ERROR], _ALONG, "Mean error", _RELATIVE, "xy"),
    Panel([_HIDDEN], _ALONG, "Share of the time", _SHARE, "x"),
    Panel(list(_TAKEOVER), _ALONG, "Overgeneral share of the population", None, "x"),
)
STUDY = Study(
    "learn-imbalance",
    "Imbalance hides an overgeneral rule",
    f"""A rule that is right i times for each time it is wrong has mean error `2 R i / (1 + i)^2`.
    By the usual form, credited to Orriols-Puig, it passes for accurate once that is below
    epsilon_0, which is from i = 198 when epsilon_0 is 1% of R. {setup.SECOND_HAND} XCS tests the
    running estimate, not its mean. With beta = {_BETA}, that is back under epsilon_0 after 22 right
    answers, so the rule should pass for a share `(i / (1 + i))^22` of the time.

    {setup.LONE_TEXT} Beside that, the `standard` preset learns the AND of 2 to 9 bits for 30,000
    trials, and its overgeneral rules are counted by numerosity.""",
    (
        _CHART.agreement("learn-imbalance-error", "The mean error is 2 R i / (1 + i)^2.", [_ERROR]),
        _CHART.agreement(
            "learn-imbalance-hidden",
            "The rule passes for accurate whenever its last 22 answers were right.",
            [_HIDDEN],
        ),
        _CHART.agreement(
            "learn-imbalance-usual",
            "It passes for accurate above i = 198, and not below.",
            [_HIDDEN],
            USUAL,
        ),
        at_place(
            "learn-imbalance-takeover",
            "With beta = 0.2, overgeneral rules already hold most of the population at i = 127.",
            "overgeneral share of the numerosity",
            (f"beta {_BETA}", 127),
            at_least(0.5),
        ),
        at_place(
            "learn-imbalance-slow",
            "With beta = 0.01, the estimate is near its mean, and at i = 63 they do not.",
            "overgeneral share of the numerosity",
            (f"beta {_SLOW}", 63),
            at_most(0.5),
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
