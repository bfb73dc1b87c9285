"""Figures 1 and 2: XCS against XCSG on the 11-multiplexer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import (
    curve_mean,
    difference,
    final_mean,
    mean_of,
    ratio,
    share_difference,
)
from xcs_sim.studies.criteria import FOLLOW_UP, at_least, at_most, paper, within
from xcs_sim.studies.lanzi import setup
from xcs_sim.studies.lanzi.setup import Arms, Runs, by_order, claim
from xcs_sim.studies.robustness import ROBUST
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import BAND_CAPTION
from xcs_sim.validation.statistics import Interval

TRIALS = 50_000
_PAIR = ("XCS", "XCSG")
_RESTED = ("XCSG, theta_ga 25", "XCS, theta_ga 25")
_SPECIFICITY = "action_set_specificity"


def _arms(lab: Lab, **settings: Any) -> dict[str, Experiment]:
    arm = partial(setup.arm, "mux:11", 250, TRIALS, against="optimal", **settings)
    runs = lab.size(200, 10)
    return {
        "XCS": arm(runs=runs),
        "XCSG": arm(runs=runs, gradient=True),
        _RESTED[1]: arm(runs=runs // 2, theta_ga=25),
        _RESTED[0]: arm(runs=runs // 2, theta_ga=25, gradient=True),
        "XCSG, tournament": arm(runs=runs // 5, gradient=True, selection="tournament"),
    }


def _final_specificity(label: str, arms: Arms, confidence: float) -> Interval:
    return mean_of(final_mean(arms[label], _SPECIFICITY), confidence)


def _specificity_of(solved: bool, arms: Arms, confidence: float) -> Interval:
    times = arms["XCSG"].values("solved_at")
    chosen = times <= TRIALS / 2 if solved else times > TRIALS
    return mean_of(final_mean(arms["XCSG"], _SPECIFICITY)[chosen], confidence)


def _whole_optimum(arms: Arms, confidence: float) -> Interval:
    xcs, xcsg = (1.0 * (arms[label].values("percent_established") == 100) for label in _PAIR)
    return share_difference(xcsg, xcs, confidence)


_REMARKS = (
    Remark(
        """The claims that do not hold under both orders most likely share a cause: runs of XCSG
        that are still stuck with overgeneral rules at the end. They are about one in six with the
        error updated first, and a few in 200 otherwise. It looks like the stall that the paper
        reports on the 20-multiplexer.""",
        by_order("fails", "inconclusive", of="lbg-mux11-same-rules")
        | by_order("fails", None, of="lbg-mux11-size")
        | by_order("fails", None, of="lbg-mux11-specificity")
        | by_order("inconclusive", None, of="lbg-mux11-36-xcsg")
        | by_order("holds", None, of="lbg-mux11-stuck-runs"),
    ),
    Remark(
        """At the paper's P# of 0.3, every run is solved with theta_GA 25, or with tournament
        selection. At its theta_GA of 0, more runs stick without updates on exploit problems, and
        fewer without `averaging`. At P# 0.6 over a fifth stick in every row of the robustness
        table. Strict subsumption makes little difference.""",
        by_order("holds", None, of="lbg-mux11-theta-25-size")
        | by_order("holds", "holds", of="lbg-mux11-theta-25-specificity"),
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure = setup.side_by_side(runs, _PAIR, ("performance", "macroclassifiers"))
    yield Plot("figure-1", "Figure 1: performance and population size", figure, BAND_CAPTION)
    figure = setup.side_by_side(runs, _PAIR, (_SPECIFICITY,), (0.36, "the paper's final 36%"))
    yield Plot("figure-2", "Figure 2: specificity of the action sets", figure, BAND_CAPTION)
    yield from setup.tables(runs, _PAIR)
    error_first, stated = (setup.runs_solved(runs[order]["XCSG"]) for order in setup.ORDERS)
    yield Remark(
        f"""XCSG learns the 11-multiplexer more slowly than XCS, and some runs get stuck. Within
        {TRIALS:,} trials, {stated} runs solve it with the update order that the paper states, and
        {error_first} with the error updated first. Those that solve it by halfway end at the
        paper's specificity of 36%. Far more get stuck if P# is 0.6 in place of the paper's 0.3.""",
        {
            ROBUST: "fails",
            **by_order("holds", "holds", of="lbg-mux11-slower"),
            **by_order("holds", "holds", of="lbg-mux11-solved-runs"),
            **by_order("holds", None, of="lbg-mux11-stuck-runs"),
        },
        headline=True,
    )


STUDY = Study(
    "lbg-mux11",
    "The gradient on the 11-multiplexer (figures 1 and 2)",
    f"""XCS and XCSG learn the 11-multiplexer with roulette selection. The paper's text gives no run
    length; ours is {TRIALS:,} trials. {setup.SOLVED}\n\n{setup.SETUP}""",
    (
        *setup.speed_claim(
            "lbg-mux11-slower",
            paper("section 5.1, figure 1a"),
            "XCSG learns more slowly than XCS.",
            at_least(1),
        ),
        *claim(
            "lbg-mux11-shrinks-later",
            paper("section 5.1, figure 1b"),
            "XCSG generalises more slowly than XCS.",
            "mean macro-classifiers over the run: XCSG over XCS",
            at_least(1),
            lambda a, c: ratio(
                curve_mean(a["XCSG"], "macroclassifiers", 0),
                curve_mean(a["XCS"], "macroclassifiers", 0),
                c,
            ),
        ),
        *claim(
            "lbg-mux11-general-early",
            paper("section 5.1, figure 2"),
            "Early on, XCSG's rules are more general than XCS's.",
            "specificity of action sets over the first 2,000 trials: XCSG less XCS",
            at_most(0),
            lambda a, c: difference(
                curve_mean(a["XCSG"], _SPECIFICITY, 0, 2000),
                curve_mean(a["XCS"], _SPECIFICITY, 0, 2000),
                c,
            ),
        ),
        *claim(
            "lbg-mux11-same-rules",
            paper("section 5.1"),
            "Both end with as many accurate, maximally general rules.",
            "share of runs that end with all of [O] established: XCSG less XCS",
            within(0.1, of=0),
            _whole_optimum,
        ),
        *setup.equal_generalisation(
            "lbg-mux11", (paper("section 5.1, figure 1b"), paper("section 5.1, figure 2"))
        ),
        *(
            criterion
            for label in _PAIR
            for criterion in claim(
                f"lbg-mux11-36-{label.lower()}",
                paper("section 5.1, figure 2"),
                f"{label} ends at the optimal specificity, about 36%.",
                "specificity of action sets at the end",
                within(0.03, of=0.36),
                partial(_final_specificity, label),
            )
        ),
        *claim(
            "lbg-mux11-solved-runs",
            FOLLOW_UP,
            "The runs of XCSG that solve the problem by halfway end at about 36%.",
            "their specificity of action sets at the end",
            within(0.03, of=0.36),
            partial(_specificity_of, True),
        ),
        *claim(
            "lbg-mux11-stuck-runs",
            FOLLOW_UP,
            "The runs of XCSG that never solve it are stuck with overgeneral rules.",
            "their specificity of action sets at the end",
            at_most(0.2),
            partial(_specificity_of, False),
        ),
        *setup.equal_generalisation("lbg-mux11-theta-25", (FOLLOW_UP,) * 2, _RESTED),
        *setup.stall_claim("lbg-mux11-unsolved", TRIALS),
    ),
    partial(setup.run_both_orders, _arms),
    _present,
    _REMARKS,
    setup.stall_table("lbg-mux11-unsolved", "mux:11", TRIALS, 30),
)
