"""With |[O]| fixed, how do noise, imbalance and chain length compare with it?"""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import censored_ratio, interval_cell, least, share_true
from xcs_sim.studies.criteria import Criterion, at_least, at_most, exactly, known
from xcs_sim.studies.questions.dimension_figure import draw
from xcs_sim.studies.questions.dimension_problems import (
    BASE,
    EXPLORE_STEPS,
    LEVELS,
    REWARD,
    Case,
    experiment,
    learning_time,
    optimal_rules,
)
from xcs_sim.studies.robustness import ROBUST, Robustness, one_at_a_time
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, median_interval

Runs = Mapping[Case, Results]

_SIZES = [Case("size", size) for size in LEVELS["size"]]
_DOUBLED, _LARGEST = Case("size", 2 * BASE), _SIZES[-1]
_LONG_CHAIN = Case("chain", 16)
_LOW_EPSILON = _LONG_CHAIN._replace(advised_epsilon_0=True)
_MILD = {
    Case("noise", 250): "Noise with an SD of a quarter of the reward",
    Case("imbalance", 8): "An imbalance of 8 to 1",
    Case("chain", 8): "A chain of 8 steps",
}
_SEVERE = {
    Case("noise", 1000): "Noise with an SD of the whole reward",
    Case("imbalance", 64): "An imbalance of 64 to 1",
    _LONG_CHAIN: "A chain of 16 steps",
}
_IMBALANCES = (16, 64)
_TIMES = {"first": "mastered_at", "lasting": "lasting_at"}
_RUNS, _ADVISED_RUNS = 60, 20


def _run(cases: Iterable[Case], lab: Lab) -> Runs:
    runs = {case: lab.size(_RUNS if case.as_published else _ADVISED_RUNS, 2) for case in cases}
    return lab.run({case: experiment(case, count) for case, count in runs.items()})


def slowdown(case: Case, other: Case, measure: str, runs: Runs, confidence: float) -> Interval:
    """How many times as long `case` takes to learn as `other`."""
    first, second = (learning_time(runs[each], measure) for each in (case, other))
    return censored_ratio(first, second, (EXPLORE_STEPS, EXPLORE_STEPS), confidence)


def _smallest_slowdown(runs: Runs, confidence: float) -> Interval:
    steps = [partial(slowdown, b, a, "mastered_at", runs) for a, b in pairwise(_SIZES)]
    return least(steps, confidence)


def _share_learnt(case: Case, runs: Runs, confidence: float) -> Interval:
    return share_true(np.isfinite(learning_time(runs[case])), confidence)


def _problems_with_other_rules(runs: Runs, _: float) -> Interval:
    problems = {case[:2] for case in runs if case.dimension != "size"} - {_LONG_CHAIN[:2]}
    return known(sum(optimal_rules(*each) != optimal_rules("size", BASE) for each in problems))


def _row(case: Case, results: Results) -> list[object]:
    row: list[object] = [case.dimension, case.level, len(optimal_rules(*case[:2]))]
    for measure in _TIMES.values():
        times = learning_time(results, measure)
        row += [f"{np.isfinite(times).sum()} of {len(times)}"]
        row += [interval_cell(median_interval(times), -1)]
    return [*row, round(float(results.values("regret").mean()), 3)]


def _present(runs: Runs) -> Iterator[Exhibit]:
    yield Plot(
        "dimensions",
        "Time to learn, against |[O]|, noise, imbalance and chain length",
        draw(runs),
        f"""Points are medians over runs, with 95% intervals. A cross marks a problem on which at
        least half of the runs never answered every input correctly. A point is hollow if the
        correct answers last only from more than twice that time. The level lines mark the times of
        the plain functions of {BASE} rules or more.""",
    )
    header = (
        *("dimension", "level", "|[O]|", "runs learnt", "steps to learn"),
        *("runs in which it lasts", "steps until it lasts", "regret"),
    )
    yield Sheet(
        "summary",
        "Under the paper's settings",
        header,
        [_row(case, results) for case, results in runs.items() if case.as_published],
        "Times are medians, with 95% intervals.",
    )
    yield Sheet(
        "whole-advice",
        "Under the advised settings",
        header,
        [_row(case, results) for case, results in runs.items() if case.advised],
        """The `standard` preset with all that `xcslab predict` advises for each problem, but no
        updates on exploit problems. The advice sets N and P# too. For the largest functions it has
        covering make nearly the very rules of [O], so these times do not grow with |[O]|.
        The values are in experiments.csv.""",
    )


def _criteria() -> Iterator[Criterion[Runs]]:
    source = "our pilot runs"
    yield Criterion(
        "dimensions-same-rules",
        "the study's design",
        f"Noise, imbalance and chains of up to 8 steps leave the {BASE} rules of [O] as they are.",
        "problems whose proved [O] has other conditions or actions",
        exactly(0),
        _problems_with_other_rules,
    )
    yield Criterion(
        "doubling-slows",
        source,
        "Each doubling of |[O]| slows learning.",
        "smallest ratio of a function's time to that of the one with half its |[O]|",
        at_least(1),
        _smallest_slowdown,
    )
    for case, words in _MILD.items():
        for variant, measure in _TIMES.items():
            yield Criterion(
                f"mild-{case.dimension}",
                source,
                f"{words} slows learning less than doubling |[O]| does.",
                f"{variant} time, over that of the plain function of {_DOUBLED.level} rules",
                at_most(1),
                partial(slowdown, case, _DOUBLED, measure),
                variant,
            )
    for case, words in _SEVERE.items():
        yield Criterion(
            f"severe-{case.dimension}",
            source,
            f"{words} is harder than the hardest plain function.",
            f"first time, over that of the plain function of {_LARGEST.level} rules",
            at_least(1),
            partial(slowdown, case, _LARGEST, "mastered_at"),
        )
    yield Criterion(
        "long-chain-advised",
        source,
        "Under the advised settings, most runs learn the chain of 16 steps.",
        "share of runs that learn it",
        at_least(0.5),
        partial(_share_learnt, _LONG_CHAIN._replace(advised=True)),
    )
    yield Criterion(
        "long-chain-epsilon",
        source,
        "With the paper's settings but for the advised ε0, most runs learn that chain.",
        "share of runs that learn it",
        at_least(0.5),
        partial(_share_learnt, _LOW_EPSILON),
    )
    for level in _IMBALANCES:
        yield Criterion(
            "imbalance-advised",
            "the purpose of the advice",
            "Under strong imbalance, the advice takes at most a quarter longer than the paper's "
            "settings.",
            "first time under the advice, over that under the paper's settings",
            at_most(1.25),
            partial(
                slowdown, Case("imbalance", level, True), Case("imbalance", level), "mastered_at"
            ),
            f"{level}-to-1",
        )


_MILD_CLAIMS = [f"mild-{case.dimension}/first" for case in _MILD]
_SEVERE_CLAIMS = [f"severe-{case.dimension}" for case in _SEVERE]
_REMARKS = (
    Remark(
        """Under Kovacs & Kerber's settings, mild noise, imbalance or delay slows learning less than
        doubling |[O]| does, while severe forms are harder than 6-bit parity. Mild is noise with an
        SD of a quarter of the reward, an imbalance of 8 to 1, or a chain of 8 steps. Severe is an
        SD of the whole reward, 64 to 1, or 16 steps. Of five nearby settings, two each reverse one
        result for imbalance.""",
        {
            **dict.fromkeys(("dimensions-same-rules", *_MILD_CLAIMS, *_SEVERE_CLAIMS), "holds"),
            ROBUST: "fails",
        },
        headline=True,
    ),
    Remark(
        """The order of difficulty depends on the settings. With a P# of 0.2, an imbalance of 8 to 1
        costs more than doubling |[O]|. With `accuracy=power`, the plain function of 128 rules is
        not learnt within a run, so nothing can be shown to be harder. Under the advised settings
        most runs learn the severe noise, the severe imbalance and the long chain.""",
        {**dict.fromkeys(("long-chain-advised", *_SEVERE_CLAIMS), "holds"), ROBUST: "fails"},
    ),
    Remark(
        """With noise whose SD is half the reward, every input is soon answered correctly, but
        errors return for most of the run. With an SD of the whole reward, most runs never answer
        every input correctly. Their regret is still about that of the plain function of 128 rules,
        which every run learns.""",
        {"severe-noise": "holds"},
    ),
    Remark(
        """The chain of 16 steps is hard because of its discount: its far end pays 5.9, which is
        below the paper's ε0 of 10. With a lower ε0 and no other change, most runs learn it. These
        chains are of the simplest kind, as a wrong action ends the episode. The study `corridor`
        has chains in which it leads back.""",
        {"severe-chain": "holds", "long-chain-epsilon": "holds"},
    ),
)

_CASES = [Case(d, n, advised) for advised in (False, True) for d in LEVELS for n in LEVELS[d]]
STUDY = Study(
    "dimensions",
    "Noise, imbalance and chain length against |[O]|",
    f"""Kovacs & Kerber leave open what other dimensions of difficulty there are. Here their suite's
    function of {BASE} rules, the parity of 3 bits among 6, is made harder in three ways. Noise adds
    a normal variate to the rewards of {REWARD} and 0. Imbalance makes the inputs of one class more
    frequent. A chain delays the reward: a right action leads to the next input, a wrong one ends
    the episode unpaid, and episodes start anywhere. Each step of a chain has its own payoff and so
    its own rule, which limits this function to chains of 8. A chain of 16 uses the function of 32
    rules.

    A run has learnt the problem when it first answers all 64 inputs correctly (`mastered_at`).
    A second reading takes the time from which that lasts (`lasting_at`). Times are in explore
    steps, of which a run has {EXPLORE_STEPS:,}. Two other measures can look good without learning,
    so the claims do not use them. The paper's regret counts a rule of [O] as found as soon as one
    copy exists, even if the population answers wrongly. The share of wrong answers is small under
    imbalance for a learner that always gives the common class.

    The settings are the preset `kovacs2001`. The measure, and the levels in the claims, were chosen
    after pilot runs on another seed.""",
    tuple(_criteria()),
    partial(_run, [*_CASES, _LOW_EPSILON]),
    _present,
    _REMARKS,
    robustness=Robustness(
        (*_MILD_CLAIMS, *_SEVERE_CLAIMS),
        one_at_a_time(
            accuracy="power",
            selection="tournament",
            population_size=1000,
            p_wildcard=0.2,
            update_order="prediction-first",
        ),
        share=1 / 3,
        gather=partial(_run, (_DOUBLED, _LARGEST, *_MILD, *_SEVERE)),
    ),
)
