"""Does Kovacs & Kerber's suite order UCS as it orders XCS?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import final_mean, least, mean_cells, mean_of, ratio
from xcs_sim.studies.criteria import Criterion, at_least, at_most
from xcs_sim.studies.kovacs.setup import TRIALS, arm, regret, suite_members
from xcs_sim.studies.robustness import ROBUST, Robustness, one_at_a_time
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.drawing import MEANS_CAPTION, draw_means
from xcs_sim.validation.statistics import SHARE, Interval, Sample
from xcs_theory.display.figures import legend_above, log_ticks, panels

# By learner, and then by rising |[O]|.
Runs = Mapping[str, Mapping[int, Results]]

_LEARNERS = ("xcs", "ucs")
_POINTS = 10
# The easiest functions lie closest together, so they need the most runs.
_RUNS = {2: 400, 4: 400, 8: 200}
_OTHER_RUNS = 100


def mistakes(results: Results) -> Sample:
    """How many of each run's exploit problems were answered wrongly."""
    return results.experiment.horizon * results.values("mean_loss")


_MEASURES: dict[str, tuple[str, Callable[[Results], Sample]]] = {
    "own-target": ("regret against its own target", regret),
    "mistakes": ("wrong answers in a run", mistakes),
}


def _gather(learners: Sequence[str], lab: Lab) -> Runs:
    groups = (
        {
            m.size: arm(m.spec, lab.size(_RUNS.get(m.size, _OTHER_RUNS), 3), _POINTS, learner=name)
            for m in suite_members()
        }
        for name in learners
    )
    return dict(zip(learners, lab.run_groups(*groups), strict=True))


def smallest_factor(samples: Sequence[Sample], confidence: float) -> Interval:
    """The least ratio of one sample's mean to the last one's; above 1 if they rise all the way."""
    return least([partial(ratio, b, a) for a, b in pairwise(samples)], confidence)


def _orders(learner: str, measure: str, runs: Runs, confidence: float) -> Interval:
    return smallest_factor(list(map(_MEASURES[measure][1], runs[learner].values())), confidence)


def _on_parity(learner: str, runs: Runs, confidence: float) -> Interval:
    return mean_of(final_mean(runs[learner][128], "performance"), confidence, SHARE)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, all_axes = panels(2, height=3.6)
    for axes, (words, measure) in zip(all_axes, _MEASURES.values(), strict=True):
        for series, (learner, arms) in enumerate(runs.items()):
            draw_means(axes, list(arms), list(map(measure, arms.values())), learner.upper(), series)
        log_ticks(axes, list(runs["xcs"]), "|[O]|")
        axes.set(yscale="log", ylabel=words.capitalize())
        axes.yaxis.set_major_formatter("{x:,g}")
    yield Plot("orders", "The suite, for XCS and for UCS", legend_above(figure), MEANS_CAPTION)
    yield Sheet(
        "summary",
        "Summary",
        (
            *("learner", "|[O]|", "runs", "regret", "± (95%)", "wrong answers", "± (95%)"),
            *("final share right", "final % of target established"),
        ),
        [
            (
                *(learner.upper(), size, len(results.runs)),
                *(*mean_cells(regret(results)), *mean_cells(mistakes(results))),
                round(float(final_mean(results, "performance").mean()), 3),
                round(float(results.values("percent_established").mean()), 1),
            )
            for learner, arms in runs.items()
            for size, results in arms.items()
        ],
        "The final share right is over the last tenth of a run.",
    )


STUDY = Study(
    "other-learners",
    "Does the suite order UCS as it orders XCS?",
    f"""Kovacs & Kerber say that any system with ternary conditions may use their suite (section 5),
    and leave open whether it is as sensitive to |[O]| as XCS is (section 6). Here XCS and UCS learn
    the suite's seven 6-bit functions for {TRIALS:,} trials.

    Regret is taken against each learner's own target: [O] for XCS, and for UCS the best action map,
    which is the half of [O] that is right. The common measure is the number of exploit problems
    that a run answers wrongly. Guessing gets {TRIALS // 2:,} wrong.

    Both have the preset `kovacs2001`, as far as UCS takes it: it has no specify, and its own
    fitness. Nothing was tuned for UCS, so this compares two orders, and not the learners' merits.
    The claims on parity were chosen after pilot runs on another seed.""",
    (
        *(
            Criterion(
                f"suite-orders-{learner}",
                "K&K's open question",
                f"For {learner.upper()}, each function is harder than the one with half its |[O]|.",
                f"{words}: the smallest ratio of one function's to the last one's",
                at_least(1),
                partial(_orders, learner, measure),
                measure,
            )
            for learner in _LEARNERS
            for measure, (words, _) in _MEASURES.items()
        ),
        *(
            Criterion(
                f"{learner}-on-parity",
                "our pilot runs",
                statement,
                "share of right answers in the last tenth of a run",
                rule,
                partial(_on_parity, learner),
            )
            for learner, statement, rule in (
                ("xcs", "XCS learns the hardest function, parity.", at_least(0.9)),
                ("ucs", "UCS does not learn it in that time.", at_most(0.9)),
            )
        ),
    ),
    partial(_gather, _LEARNERS),
    _present,
    (
        Remark(
            """UCS and XCS rank the paper's test functions alike. That holds by wrong answers, and
            by regret against each learner's own target. UCS does not learn 6-bit parity in 20,000
            trials under the paper's settings, but does under some nearby ones.""",
            {
                **{f"suite-orders-{who}/{by}": "holds" for who in _LEARNERS for by in _MEASURES},
                "ucs-on-parity": "holds",
                ROBUST: "fails",
            },
            headline=True,
        ),
    ),
    robustness=Robustness(
        (*(f"suite-orders-ucs/{measure}" for measure in _MEASURES), "ucs-on-parity"),
        one_at_a_time(
            population_size=1000,
            p_wildcard=(0.15, 0.5),
            nu=30,
            selection="tournament",
            fitness_sharing=True,
        ),
        share=0.4,
        gather=partial(_gather, ["ucs"]),
    ),
)
