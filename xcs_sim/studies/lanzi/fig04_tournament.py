"""Figures 4, 10 and 11: the 20-multiplexer with tournament selection."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import curve_mean, final_mean, least, mean_of, time_ratio
from xcs_sim.studies.criteria import FOLLOW_UP, at_least, at_most, paper, within_factor
from xcs_sim.studies.lanzi import setup
from xcs_sim.studies.lanzi.fig03_roulette import TRIALS
from xcs_sim.studies.lanzi.setup import Arms, Runs, by_order, claim, speed_claim
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import BAND_CAPTION
from xcs_sim.validation.statistics import Interval, Sample, median_interval

_FASTER, _FASTEST = "XCSG, beta_p 0.6", "XCSG, beta_p 1.0"
_PLOTTED = ("XCS", "XCSG", _FASTER, _FASTEST)


def _arms(lab: Lab, **settings: Any) -> dict[str, Experiment]:
    settings["selection"] = "tournament"
    arm = partial(setup.arm, "mux:20", 1000, TRIALS, lab.size(60, 1), **settings)
    return {
        "XCS": arm(),
        "XCSG": arm(gradient=True),
        _FASTER: arm(gradient=True, beta_p=0.6),
        _FASTEST: arm(gradient=True, beta_p=1.0),
    }


def _until_solved(lab: Lab, **settings: Any) -> dict[str, Experiment]:
    arms = _arms(lab, **settings)
    return {label: replace(arms[label], until="solved") for label in ("XCSG", _FASTER)}


def _gradient_near_4000(arms: Arms) -> Sample:
    return curve_mean(arms["XCSG"], "gradient", 3000, 5000)


def _gradient_dips(arms: Arms, confidence: float) -> Interval:
    sides = curve_mean(arms["XCSG"], "gradient", 0, 1000), final_mean(arms["XCSG"], "gradient")
    excesses = [side - _gradient_near_4000(arms) for side in sides]
    return least([partial(mean_of, excess) for excess in excesses], confidence)


_REMARKS = (
    Remark(
        """With tournament selection, XCSG solves the 20-multiplexer. At a beta_P of 0.2, its median
        run does so under every setting tried. Raising beta_P to 0.6 helps if the error is updated
        first, and harms if the prediction is.""",
        {
            ROBUST: "holds",
            **by_order("holds", "holds", of="lbg-tournament-cures"),
            **by_order("holds", "fails", of="lbg-rate-helps"),
        },
        headline=True,
    ),
    Remark(
        """A prediction that moves first has already closed part of the gap when the error is
        measured, so a higher rate makes an overgeneral rule look more accurate. That is the
        likeliest cause of the harm. Here the paper's results match ours with the error first,
        though its section 3 states the other order. That does not settle which it ran: on the
        11-multiplexer they match better with the prediction first.""",
        by_order("holds", "fails", of="lbg-rate-helps")
        | by_order("holds", "fails", of="lbg-rate-catches-up")
        | by_order("holds", "fails", of="lbg-rate-levels-off")
        | by_order("fails", "holds", of="lbg-rate-harms"),
    ),
    Remark(
        """The median run has about the paper's gradient of 0.03. A few runs have one far higher,
        which widens the mean's interval past any verdict. The mean gradient is one over an action
        set's macro-classifiers, so their sets are still small.""",
        by_order("inconclusive", "inconclusive", of="lbg-gradient-level")
        | by_order("holds", "holds", of="lbg-gradient-typical"),
    ),
    Remark(
        """With the error first, XCSG at beta_p 1.0 comes within a few percent of XCS, which is
        closer than 60 runs can order.""",
        by_order("inconclusive", None, of="lbg-rate-xcs-fastest"),
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure = setup.side_by_side(runs, _PLOTTED[:2], ("performance", "macroclassifiers"))
    yield Plot("figure-4", "Figure 4: performance and population size", figure, BAND_CAPTION)
    figure = setup.side_by_side(runs, ("XCSG",), ("gradient",), (0.03, "the paper's 0.03"))
    yield Plot("figure-10", "Figure 10: the mean gradient in action sets", figure, BAND_CAPTION)
    curves = "performance", "action_set_specificity"
    yield Plot(
        "figure-11",
        "Figure 11: three prediction learning rates",
        setup.side_by_side(runs, _PLOTTED, curves, xlim=(0, TRIALS / 2)),
        "The paper's text speaks of performance and its caption of specificity, so here are both. "
        f"The top row ends halfway through a run. XCSG's own beta_p is 0.2. {BAND_CAPTION}",
    )
    yield from setup.tables(runs, _PLOTTED)


STUDY = Study(
    "lbg-tournament",
    "Tournament selection on the 20-multiplexer (figures 4, 10 and 11)",
    f"""The 20-multiplexer again, for {TRIALS:,} trials, with tournament selection, and with higher
    learning rates `beta_p` for XCSG's predictions. {setup.SOLVED}\n\n{setup.SETUP}""",
    (
        *setup.solved_within(
            "lbg-tournament-cures",
            paper("section 5.1, figure 4a"),
            "With tournament selection, XCSG solves the problem quickly.",
            100_000,
        ),
        *speed_claim(
            "lbg-tournament-slower",
            paper("section 5.1, figure 4a"),
            "XCSG is still slower than XCS.",
            at_least(1),
        ),
        *speed_claim("lbg-tournament-limited", "after section 7", setup.LIMITED, at_most(2)),
        *setup.equal_generalisation(
            "lbg-tournament", (paper("section 5.1, figure 4b"), paper("section 7"))
        ),
        *claim(
            "lbg-gradient-level",
            paper("section 6, figure 10"),
            "After 4,000 trials the mean gradient is about 0.03.",
            "mean gradient in action sets from trial 3,000 to 5,000",
            within_factor(1.5, of=0.03),
            lambda a, c: mean_of(_gradient_near_4000(a), c),
        ),
        *claim(
            "lbg-gradient-dips",
            paper("section 6, figure 10"),
            "The gradient starts high, falls, and rises again.",
            "the lesser of its first 1,000 trials and its end, less its level near 4,000",
            at_least(0),
            _gradient_dips,
        ),
        *claim(
            "lbg-rate-xcs-fastest",
            paper("section 6, figure 11"),
            "XCS is faster than XCSG at every beta_p.",
            "trials to solve: the fastest XCSG over XCS",
            at_least(1),
            lambda a, c: least([partial(time_ratio, a[g], a["XCS"]) for g in _PLOTTED[1:]], c),
        ),
        *speed_claim(
            "lbg-rate-helps",
            paper("section 6, figure 11"),
            "Raising beta_p from 0.2 to 0.6 speeds XCSG up.",
            at_least(1),
            fast=_FASTER,
        ),
        *speed_claim(
            "lbg-rate-catches-up",
            paper("section 6, figure 11"),
            "At 0.6, XCSG is almost as fast as XCS.",
            within_factor(1.25),
            slow=_FASTER,
        ),
        *speed_claim(
            "lbg-rate-levels-off",
            paper("section 6, figure 11"),
            "Raising beta_p on to 1.0 changes little.",
            within_factor(1.25),
            slow=_FASTER,
            fast=_FASTEST,
        ),
        *claim(
            "lbg-gradient-typical",
            FOLLOW_UP,
            "In the median run, the gradient after 4,000 trials is about 0.03.",
            "median over runs of the mean gradient from trial 3,000 to 5,000",
            within_factor(1.5, of=0.03),
            lambda a, c: median_interval(_gradient_near_4000(a), c),
        ),
        *speed_claim(
            "lbg-rate-harms",
            FOLLOW_UP,
            "Raising beta_p from 0.2 to 1.0 slows XCSG down.",
            at_least(1),
            slow=_FASTEST,
            fast="XCSG",
        ),
    ),
    partial(setup.run_both_orders, _arms),
    _present,
    _REMARKS,
    Robustness(
        setup.claim_ids("lbg-tournament-cures", "lbg-rate-helps"),
        [*setup.OPEN_SETTINGS, {"tau": 0.2}],
        gather=partial(setup.run_both_orders, _until_solved),
    ),
)
