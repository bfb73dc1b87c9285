"""Figure 3: the 20-multiplexer with roulette selection."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import curve_mean, final_mean, mean_of
from xcs_sim.studies.criteria import FOLLOW_UP, at_least, at_most, paper, within
from xcs_sim.studies.lanzi import setup
from xcs_sim.studies.lanzi.setup import Arms, Runs, by_order, claim
from xcs_sim.studies.robustness import ROBUST
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import BAND_CAPTION
from xcs_sim.validation.statistics import SHARE, Interval

TRIALS = 200_000
_SMALL_RATE = "XCS, beta 0.01"
_PLOTTED = ("XCS", "XCSG", _SMALL_RATE)
_STALLED = 0.7


def _arms(lab: Lab, **settings: Any) -> dict[str, Experiment]:
    arm = partial(setup.arm, "mux:20", 1000, TRIALS, **settings)
    return {
        "XCS": arm(runs=lab.size(30, 2)),
        "XCSG": arm(runs=lab.size(30, 1), gradient=True),
        _SMALL_RATE: arm(runs=lab.size(12, 1), beta=0.01),
        "XCS, p_wildcard 0.6": arm(runs=lab.size(6, 1), p_wildcard=0.6),
    }


def _final(label: str, arms: Arms, confidence: float) -> Interval:
    return mean_of(final_mean(arms[label], "performance"), confidence, SHARE)


_REMARKS = (
    Remark(
        """With the preset, XCSG first collapses into overgeneral rules under both orders. With the
        prediction updated first it recovers, and so does XCS with a rate of 0.01. The paper's stall
        still does not tell which order it ran: in the stated order, P# 0.6 or no updates on exploit
        problems leaves every run unsolved too. With theta_GA 25 in place of the paper's 0, the two
        orders change places. Without `averaging` fewer runs stay unsolved, and strict subsumption
        makes little difference. Half of the robustness table's rows have P# 0.6, a value that we
        chose and at which no run is solved. So the share of rows that stall reflects our grid, and
        is no estimate of how often XCSG stalls.""",
        by_order("holds", "fails", of="lbg-roulette-stall")
        | by_order(None, "fails", of="lbg-roulette-60")
        | by_order("holds", "fails", of="lbg-roulette-small-rate")
        | by_order("holds", "holds", of="lbg-roulette-overgeneral"),
    ),
    Remark(
        """With the error first, our stall is nearer 53% than 60%, at the edge of our margin. The
        paper's figure is a round one, and we compare with its text alone.""",
        by_order("inconclusive", None, of="lbg-roulette-60"),
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure = setup.side_by_side(runs, _PLOTTED, ("performance",), (0.6, "the paper's 60%"))
    yield Plot("figure-3", "Figure 3: performance with roulette selection", figure, BAND_CAPTION)
    yield from setup.tables(runs, _PLOTTED)
    error_first, stated = (setup.runs_solved(runs[order]["XCSG"]) for order in setup.ORDERS)
    yield Remark(
        f"""XCSG's reported stall on the 20-multiplexer depends on the order of its updates: under
        our preset, {stated} runs solve it in the order that the paper states, and {error_first} in
        the other. Different choices for settings that the paper leaves open bring the stall back in
        the stated order.""",
        {ROBUST: "fails", **by_order("holds", "fails", of="lbg-roulette-stall")},
        headline=True,
    )


STUDY = Study(
    "lbg-roulette",
    "The stall on the 20-multiplexer (figure 3)",
    f"""XCS and XCSG learn the 20-multiplexer with roulette selection for {TRIALS:,} trials. The
    paper gives no P# for this problem, so we keep the 0.3 of its 11-multiplexer. It cites the stall
    at a learning rate of 0.01 from a work that we have not read, whose other settings may differ
    from these. Guessing scores 50%. {setup.SOLVED}\n\n{setup.SETUP}""",
    (
        *setup.solved_within(
            "lbg-roulette-xcs",
            paper("section 5.1, figure 3"),
            "XCS solves the problem quickly, within 100,000 trials.",
            100_000,
            label="XCS",
        ),
        *claim(
            "lbg-roulette-stall",
            paper("section 5.1, figure 3"),
            "XCSG is still far from a solution after 200,000 trials.",
            "performance at the end",
            at_most(_STALLED),
            partial(_final, "XCSG"),
            reading_of="lbg-roulette-60",
        ),
        *claim(
            "lbg-roulette-60",
            paper("section 5.1, figure 3"),
            "After 200,000 trials, XCSG's performance is still about 60%.",
            "performance at the end",
            within(0.05, of=0.6),
            partial(_final, "XCSG"),
        ),
        *claim(
            "lbg-roulette-small-rate",
            paper("section 5.1, citing Butz, Sastry & Goldberg"),
            "A learning rate of 0.01 stalls XCS.",
            "performance of XCS at the end, with beta = 0.01",
            at_most(_STALLED, predicted=0.6),
            partial(_final, _SMALL_RATE),
        ),
        *setup.stall_claim("lbg-roulette-unsolved", TRIALS),
        *setup.speed_claim(
            "lbg-roulette-much-slower",
            FOLLOW_UP,
            "Stalled or not, XCSG takes more than twice as long as XCS.",
            at_least(2),
        ),
        *claim(
            "lbg-roulette-overgeneral",
            FOLLOW_UP,
            "By the time that XCS has a solution, XCSG's rules are far too general.",
            "specificity of action sets from trial 30,000 to 50,000; that of [O] is 0.25",
            at_most(0.125),
            lambda a, c: mean_of(
                curve_mean(a["XCSG"], "action_set_specificity", 30_000, 50_000), c
            ),
        ),
    ),
    partial(setup.run_both_orders, _arms),
    _present,
    _REMARKS,
    setup.stall_table("lbg-roulette-unsolved", "mux:20", TRIALS, 10),
)
