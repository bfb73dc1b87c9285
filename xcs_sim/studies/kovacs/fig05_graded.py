"""Figure 5: the 3-multiplexer with graded rewards, against parity."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.criteria import (
    FOLLOW_UP,
    Criterion,
    at_least,
    at_most,
    exactly,
    known,
    paper,
    within_factor,
)
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret_ratio, summary
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study, curves_table
from xcs_sim.validation.drawing import BAND_CAPTION, draw_curve
from xcs_sim.validation.statistics import Interval
from xcs_theory.display.figures import legend_above, one_panel
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.solve import solve

Runs = dict[str, Results]
_PROBLEMS = {"graded multiplexer": "kk:fig5", "parity": "parity:3", "plain multiplexer": "mux:3"}


def _gather(lab: Lab) -> Runs:
    parity = load_problem("parity:3").table.payoffs
    graded = Problem("graded parity:3", Table.full(parity + 100 * np.arange(8)[:, None]))
    runs = lab.size(1000, 20)
    arms = {label: arm(problem, runs, 200) for label, problem in _PROBLEMS.items()}
    return lab.run(arms | {"graded parity": arm(graded, runs // 2)})


def _unshared(runs: Runs, _: float) -> Interval:
    graded, parity = (
        {(rule.condition, rule.action) for rule in solve(runs[label].experiment.problem).rules}
        for label in ("graded multiplexer", "parity")
    )
    return known(len(graded ^ parity))


_REMARKS = (
    Remark(
        """Problems that need the same rules can differ in difficulty. The graded multiplexer needs
        the same 16 conditions and actions as parity, as the paper says. Yet it has about half of
        parity's regret under every setting tried. With the preset, it answers every input correctly
        about as early as the plain multiplexer does.""",
        {ROBUST: "holds", "kk-graded-represented": "holds", "kk-graded-as-parity": "fails"},
        headline=True,
    ),
    Remark(
        """So [O] alone does not fix difficulty. The paper does not say that it does: grading also
        widens the reward range from 1,000 to 1,700, which it counts as a dimension of its own. The
        likeliest cause of the gap is the fitness of overgeneral rules. In parity they all have one
        error, and nothing leads toward the accurate rules. With graded rewards, a more specific
        rule tends to have less error. To test that, we graded parity's own rewards, which made it
        easier too, though by less.""",
        {"kk-graded-as-parity": "fails", "kk-graded-eases-parity": "holds"},
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, axes = one_panel()
    for series, label in enumerate(_PROBLEMS):
        draw_curve(axes, runs[label], "percent_optimal", label, series)
    axes.set(xlim=(0, 6000))
    caption = f"The first 6,000 trials. The paper has no such plot. {BAND_CAPTION}"
    yield Plot("figure-5", "%[O] on figures 5, 4 and 2", legend_above(figure), caption)
    yield summary(runs)
    yield curves_table({label: runs[label] for label in _PROBLEMS}, ("percent_optimal",))


STUDY = Study(
    "kk-graded",
    "Graded rewards against parity (figure 5)",
    f"""When each input of the 3-multiplexer pays 100 more than the one before, no rule can
    generalise, and [O] has the 16 conditions and actions of 3-bit parity. The paper concludes
    that the two have the same representational complexity. It makes no claim about their learning
    times, so the claims about those are ours.\n\n{SETUP}""",
    (
        Criterion(
            "kk-graded-represented",
            paper("section 2.2"),
            "The graded multiplexer has the representational complexity of parity.",
            "conditions and actions that are in one [O] and not in the other",
            exactly(0),
            _unshared,
        ),
        Criterion(
            "kk-graded-harder",
            "after section 2.2",
            "Rewards that forbid generalisation make the multiplexer harder.",
            "regret with graded rewards over that with plain ones",
            at_least(1),
            partial(regret_ratio, "graded multiplexer", "plain multiplexer"),
        ),
        Criterion(
            "kk-graded-as-parity",
            "after section 2.2",
            "With parity's [O], the graded multiplexer is as hard to learn as parity.",
            "regret of the graded multiplexer over that of parity",
            within_factor(1.25),
            partial(regret_ratio, "graded multiplexer", "parity"),
        ),
        Criterion(
            "kk-graded-eases-parity",
            FOLLOW_UP,
            "Grading parity's rewards in the same way makes it easier, though its [O] stays.",
            "regret of graded parity over that of parity",
            at_most(1),
            partial(regret_ratio, "graded parity", "parity"),
            follow_up=True,
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(["kk-graded-as-parity"], OPEN_SETTINGS, share=0.04),
)
