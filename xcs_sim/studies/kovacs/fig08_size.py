"""Figure 8: difficulty against |[O]|."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import contrast, least, mean_of, share_true, smallest_step
from xcs_sim.studies.criteria import FOLLOW_UP, Criterion, at_least, at_most, paper, readings
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret, suite_members, summary
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study, curves_table
from xcs_sim.validation.drawing import BAND_CAPTION, MEANS_CAPTION, draw_curve, draw_means
from xcs_sim.validation.statistics import PERCENT, Interval
from xcs_theory.display.figures import legend_above, log_ticks, one_panel, panels

Runs = dict[int, Results]
_AXES = {"per-rule": "per added rule", "per-doubling": "per doubling"}


def _gather(lab: Lab) -> Runs:
    return lab.run({m.size: arm(m.spec, lab.size(1000, 20), points=200) for m in suite_members()})


def _slowing(axis: str, runs: Runs, confidence: float) -> Interval:
    """The slope of regret from 16 to 128 rules, less that from 2 to 16."""
    lower, upper = (16 - 2, 128 - 16) if axis == "per-rule" else (3, 3)
    weights = 1 / lower, -1 / lower - 1 / upper, 1 / upper
    return contrast(weights, [regret(runs[size]) for size in (2, 16, 128)], confidence)


def _last_slowing(runs: Runs, confidence: float) -> Interval:
    weights = 1 / 32, -1 / 32 - 1 / 64, 1 / 64
    return contrast(weights, [regret(runs[size]) for size in (32, 64, 128)], confidence)


def _incomplete_when_mastered(runs: Runs, confidence: float) -> Interval:
    later = []
    for results in list(runs.values())[1:]:
        # The first point recorded from then on, which can only understate the lag.
        points = np.searchsorted(results.recorded_trials, results.values("mastered_at"))
        for point, curve in zip(points, results.curves("percent_optimal"), strict=True):
            later.append(point < len(curve) and curve[point] < 100)
    return share_true(later, confidence)


_REMARKS = (
    Remark(
        """Each doubling of |[O]| makes a function harder. From 8 rules on, regret is roughly
        proportional to |[O]|. No setting tried reverses a step.""",
        {ROBUST: "holds", "kk-size-rises": "holds", "kk-size-slows/per-doubling": "fails"},
        headline=True,
    ),
    Remark(
        """Per added rule, the slopes below and above 16 rules are too close to tell apart, and per
        doubling the growth speeds up. It does slow at the last step, per rule. The paper may mean
        that, or the narrowing ratio between neighbouring curves. Regret cannot pass 1, so some
        slowing is built into the measure.""",
        {
            "kk-size-slows/per-rule": "inconclusive",
            "kk-size-slows/per-doubling": "fails",
            "kk-size-slows-late": "holds",
        },
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    labelled = {f"|[O]| = {size}": results for size, results in runs.items()}
    figure, axes = one_panel()
    for series, (label, results) in enumerate(labelled.items()):
        draw_curve(axes, results, "percent_optimal", label, series)
    yield Plot("figure-8", "Figure 8: %[O] on the suite", legend_above(figure), BAND_CAPTION)

    figure, (by_rule, by_doubling) = panels(2, height=3.2)
    for axes in (by_rule, by_doubling):
        draw_means(axes, list(runs), [regret(results) for results in runs.values()], "regret")
        axes.set(xlabel="|[O]|", ylabel="Regret")
    log_ticks(by_doubling, list(runs), "|[O]| (logarithmic)")
    yield Plot("growth", "Figure 8's growth, per rule and per doubling", figure, MEANS_CAPTION)
    yield summary(labelled)
    yield curves_table(labelled, ("percent_optimal",))


STUDY = Study(
    "kk-size",
    "Difficulty and |[O]| (figure 8)",
    f"""XCS learns the paper's suite of seven 6-bit functions, from the constant to parity. The
    paper says that the growth of difficulty slows, but not along which axis, so that claim is
    judged both per added rule and per doubling of |[O]|.\n\n{SETUP}""",
    (
        Criterion(
            "kk-size-rises",
            paper("section 3.2"),
            "Each function of the suite is harder than the one with half its |[O]|.",
            "smallest rise in regret from one function to the next",
            at_least(0),
            lambda runs, c: smallest_step([regret(r) for r in runs.values()], c),
        ),
        *readings(
            "kk-size-slows",
            paper("section 3.2"),
            "Difficulty grows more slowly at larger |[O]|.",
            lambda axis: f"regret {_AXES[axis]} from 16 to 128, less that from 2 to 16",
            at_most(0),
            _slowing,
            _AXES,
        ),
        Criterion(
            "kk-size-specificity",
            paper("section 3.2"),
            "The larger |[O]| is, the more specific is the population.",
            "smallest rise in final specificity from one function to the next",
            at_least(0),
            lambda runs, c: smallest_step([r.values("specificity") for r in runs.values()], c),
        ),
        Criterion(
            "kk-optimal-lags",
            paper("section 2.3"),
            "XCS answers every input rightly before it has found all of [O].",
            "share of runs that still lack part of [O] at mastery, the constant function aside",
            at_least(0.5),
            _incomplete_when_mastered,
        ),
        Criterion(
            "kk-suite-evolved",
            paper("section 6"),
            "XCS reliably evolves [O] for the functions of the suite.",
            "lowest mean final %[O] of a function",
            at_least(95),
            lambda runs, c: least(
                [
                    partial(mean_of, r.values("percent_optimal"), within=PERCENT)
                    for r in runs.values()
                ],
                c,
            ),
        ),
        Criterion(
            "kk-size-slows-late",
            FOLLOW_UP,
            "Per added rule, the growth slows at the suite's last step.",
            "regret per added rule from 64 to 128, less that from 32 to 64",
            at_most(0),
            _last_slowing,
            follow_up=True,
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(("kk-size-rises",), OPEN_SETTINGS, share=0.1),
)
