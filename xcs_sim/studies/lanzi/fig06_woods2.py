"""Figures 6 to 9: Woods2, with roulette and with tournament selection."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import curve_mean, difference
from xcs_sim.studies.criteria import FOLLOW_UP, at_least, at_most, paper, within_factor
from xcs_sim.studies.lanzi import setup
from xcs_sim.studies.lanzi.setup import Arms, Runs, by_order, claim, speed_claim
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import BAND_CAPTION
from xcs_sim.validation.statistics import Interval

TRIALS = 10_000
_ROULETTE = ("XCS", "XCSG")
_TOURNAMENT = ("XCS, tournament", "XCSG, tournament")
_SPECIFICITY = "action_set_specificity"


def _arms(lab: Lab, **settings: Any) -> dict[str, Experiment]:
    arm = partial(setup.arm, "woods2", 50, **settings)
    return {
        label: arm(
            trials=TRIALS, runs=lab.size(60, 2), selection=selection, gradient="XCSG" in label
        )
        for selection, labels in (("roulette", _ROULETTE), ("tournament", _TOURNAMENT))
        for label in labels
    }


def _specificity_gap(after: int, until: int, arms: Arms, confidence: float) -> Interval:
    xcs, xcsg = (curve_mean(arms[label], _SPECIFICITY, after, until) for label in _ROULETTE)
    return difference(xcsg, xcs, confidence)


_REMARKS = (
    Remark(
        """XCSG solves Woods2, in about three times as many trials as XCS. That is a delay of a few
        hundred trials. Without updates on exploit problems it takes six times as many. It ends with
        about equally general rules, under every setting tried.""",
        {
            ROBUST: "holds",
            **by_order("holds", "holds", of="lbg-woods2-slower"),
            **by_order("fails", "fails", of="lbg-woods2-limited"),
            **by_order("holds", "holds", of="lbg-woods2-specificity"),
        },
        headline=True,
    ),
    Remark(
        """The paper calls the slowdown "rather limited", and gives no figure. Our own margin for
        that, at most twice as long, is not met. But the delay is only a few hundred trials, so
        this does not refute the paper.""",
        by_order("fails", "fails", of="lbg-woods2-limited")
        | by_order("holds", "holds", of="lbg-woods2-early"),
    ),
    Remark(
        """Tournament selection seems to speed XCSG up by about a tenth. The paper calls the
        difference small, and it is too small for 60 runs to settle.""",
        by_order("inconclusive", "inconclusive", of="lbg-woods2-tournament-helps")
        | by_order("holds", "holds", of="lbg-woods2-tournament-small"),
    ),
    Remark(
        """XCSG's early lead in generality is brief. With the error first, its mean over the first
        100 trials is too near zero to call.""",
        by_order("inconclusive", None, of="lbg-woods2-general-early"),
    ),
    Remark(
        """With tournaments and the prediction first, XCSG ends with about 8% fewer
        macro-classifiers than XCS. That is at the edge of our margin.""",
        by_order(None, "inconclusive", of="lbg-woods2-tournament-size"),
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    maze = runs[setup.ORDERS[0]]["XCS"].experiment.problem.transitions
    optimum = (float(maze.optimal_steps), "optimal steps") if maze else None
    for number, selection, labels in ((6, "roulette", _ROULETTE), (8, "tournament", _TOURNAMENT)):
        curves = "performance", "macroclassifiers"
        yield Plot(
            f"figure-{number}",
            f"Figure {number}: steps and population size with {selection} selection",
            setup.side_by_side(runs, labels, curves, optimum, xlim=(0, 1500)),
            f"Steps are shown for the first 1,500 trials. {BAND_CAPTION}",
        )
        yield Plot(
            f"figure-{number + 1}",
            f"Figure {number + 1}: specificity with {selection} selection",
            setup.side_by_side(runs, labels, (_SPECIFICITY,)),
            BAND_CAPTION,
        )
    yield from setup.tables(runs, (*_ROULETTE, *_TOURNAMENT))


STUDY = Study(
    "lbg-woods2",
    "The gradient in Woods2 (figures 6 to 9)",
    f"""XCS and XCSG learn the maze Woods2 (figure 5), with roulette selection unless tournament is
    named. The paper's text gives neither a run length nor P#; ours are {TRIALS:,} trials and 0.3.
    Performance is the steps to food, and a run is solved once its last 100 episodes average 1.8
    steps or fewer.\n\n{setup.SETUP}""",
    (
        *speed_claim(
            "lbg-woods2-slower",
            paper("section 5.2, figure 6a"),
            "XCSG learns more slowly than XCS.",
            at_least(1),
        ),
        *speed_claim("lbg-woods2-limited", "after section 7", setup.LIMITED, at_most(2)),
        *claim(
            "lbg-woods2-general-early",
            paper("section 5.2, figure 7"),
            "At the very start, XCSG's rules are more general than XCS's.",
            "specificity of action sets over the first 100 trials: XCSG less XCS",
            at_most(0),
            partial(_specificity_gap, 0, 100),
        ),
        *claim(
            "lbg-woods2-specific-later",
            paper("section 5.2, figure 7"),
            "Soon after, XCS's rules are the more general.",
            "specificity of action sets from trial 500 to 3,000: XCSG less XCS",
            at_least(0),
            partial(_specificity_gap, 500, 3000),
        ),
        *setup.equal_generalisation(
            "lbg-woods2", (paper("section 5.2, figure 6b"), paper("section 5.2, figure 7"))
        ),
        *speed_claim(
            "lbg-woods2-tournament-helps",
            paper("section 5.2, figure 8a"),
            "Tournament selection speeds XCSG up.",
            at_least(1),
            fast=_TOURNAMENT[1],
        ),
        *speed_claim(
            "lbg-woods2-tournament-small",
            paper("section 5.2, figure 8a"),
            "The choice of selection makes only a small difference to XCSG's speed.",
            within_factor(1.5),
            fast=_TOURNAMENT[1],
        ),
        *setup.equal_generalisation(
            "lbg-woods2-tournament",
            (paper("section 5.2, figure 8b"), paper("section 5.2, figure 9")),
            _TOURNAMENT[::-1],
        ),
        *setup.solved_within(
            "lbg-woods2-early",
            FOLLOW_UP,
            "XCSG still solves the maze in the first tenth of a run.",
            TRIALS / 10,
        ),
    ),
    partial(setup.run_both_orders, _arms),
    _present,
    _REMARKS,
    Robustness(
        setup.claim_ids("lbg-woods2-limited", "lbg-woods2-specificity"),
        setup.OPEN_SETTINGS,
        gather=partial(setup.run_some, _ROULETTE, _arms),
    ),
)
