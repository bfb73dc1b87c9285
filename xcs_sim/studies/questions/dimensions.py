"""With |[O]| fixed, how do noise, imbalance and chain length compare with it?"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from xcs_sim.experiments.experiment import Results
from xcs_sim.studies.contrasts import during, mean_cells, ratio, resampled
from xcs_sim.studies.criteria import Criterion, at_least, at_most, exactly, known
from xcs_sim.studies.kovacs.setup import TRIALS, regret
from xcs_sim.studies.questions.cells import in_words
from xcs_sim.studies.questions.dimension_figure import draw
from xcs_sim.studies.questions.dimension_problems import (
    BASE,
    LEVELS,
    REWARD,
    Case,
    changes,
    experiment,
    optimal_rules,
)
from xcs_sim.studies.robustness import ROBUST, Robustness, one_at_a_time
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample

Runs = Mapping[Case, Results]
Measure = Callable[[Results], Sample]

_RULER = [Case("size", size) for size in LEVELS["size"]]
_POLICIES = {"fixed": "the paper's", "advised": "advised ε0, β, θ_sub", "whole": "whole advice"}
_MILD = {
    Case("noise", 250): "Noise with an SD of a quarter of the reward",
    Case("imbalance", 8): "An imbalance of 8 to 1",
    Case("chain", 8): "A chain of 8 steps",
}
_SEVERE = {
    Case("noise", 1000): "Noise with an SD of the whole reward",
    Case("imbalance", 64): "An imbalance of 64 to 1",
}
_NOISE, _LONG = Case("noise", 250), Case("chain", 16)
_RULER_RUNS, _RUNS, _FEW_RUNS = 200, 60, 30


def _advised(case: Case) -> Case:
    return case._replace(policy="advised")


def _run(lab: Lab, runs: Mapping[Case, int]) -> Runs:
    """Where the advice changes nothing, the runs under the paper's settings stand for it."""
    same = {c: c._replace(policy="fixed") for c in runs if c.policy == "advised" and not changes(c)}
    done = lab.run({c: experiment(c, lab.size(n, 2)) for c, n in runs.items() if c not in same})
    return {case: done[same.get(case, case)] for case in runs}


def _gather(lab: Lab) -> Runs:
    cases = [Case(d, level, p) for d in LEVELS for level in LEVELS[d] for p in _POLICIES]
    runs = {case: _FEW_RUNS if case.policy == "whole" else _RUNS for case in cases}
    return _run(lab, runs | dict.fromkeys(_RULER, _RULER_RUNS))


def _gather_judged(lab: Lab) -> Runs:
    return _run(lab, dict.fromkeys((*_RULER, *_MILD, *_SEVERE, _advised(_NOISE)), _RUNS))


def unestablished(results: Results) -> Sample:
    """Regret, where a rule counts only while it is established."""
    return 1 - during(results, "percent_established", 0) / 100


def steps_from(start: int, sample: Sample, *ruler: Sample) -> Sample:
    """How many of the ruler's steps lie from its mark `start` to the sample's mean, by logarithms.
    The first and last steps go on past its ends. A side that does not rise is no scale: NaN."""
    mean, *marks = (np.log(each.mean(axis=-1)) for each in (sample, *ruler))
    rises = np.diff(marks, axis=0)
    climbed = (mean - np.array(marks[:-1])) / np.where(rises > 0, rises, np.nan)
    up, down = climbed[start:], 1 - climbed[:start][::-1]
    above, below = (np.clip(w[:-1], 0, 1).sum(axis=0) + np.maximum(w[-1], 0) for w in (up, down))
    steps: Sample = np.where(mean >= marks[start], above, -below)
    return steps


def _own_place(case: Case) -> int:
    return LEVELS["size"].index(len(optimal_rules(case.dimension, case.level)))


def _cost(case: Case, measure: Measure, runs: Runs, confidence: float) -> Interval:
    """In doublings of |[O]|, from the problem's own |[O]|."""
    own, samples = _own_place(case), [measure(runs[each]) for each in (case, *_RULER)]
    return resampled(partial(steps_from, own), samples, confidence)


def _cost_cell(case: Case, measure: Measure, runs: Runs) -> str:
    if measure(runs[case]).mean() > measure(runs[_RULER[-1]]).mean():
        return f"over {len(_RULER) - 1 - _own_place(case)}"
    return in_words(_cost(case, measure, runs, 0.95), 1)


def _other_rules(runs: Runs, _: float) -> Interval:
    held = {case[:2] for case in runs if case.dimension != "size"} - {_LONG[:2]}
    return known(sum(optimal_rules(*each) != optimal_rules("size", BASE) for each in held))


def _present(runs: Runs) -> Iterator[Exhibit]:
    yield Plot(
        "dimensions",
        "Noise, imbalance and chain length, in doublings of |[O]|",
        draw(
            {case: regret(results) for case, results in runs.items()},
            "What makes a problem hard for XCS?",
            "Regret: mean share of [O] that is missing",
        ),
        f"""The level lines mark the regret of the plain functions in the first panel. The other
        panels start from the one of {BASE} rules. Points are means over runs, with 95% intervals.
        A chain of 16 steps (hollow) needs 32 rules, which is one doubling already. Dashes are drawn
        where the advice changes a setting. They keep the paper's roulette selection, though under
        noise the advice is for a tournament.""",
    )
    yield Plot(
        "established",
        "The same, by established rules",
        draw(
            {case: unestablished(results) for case, results in runs.items()},
            "The same, where a rule counts only while it is established",
            "Mean share of [O] that is not established",
        ),
        """An established rule is experienced, and has at least a tenth of an even share of the
        population.""",
    )
    header = (
        *("dimension", "level", "|[O]|", "settings", "regret", "± (95%)", "doublings"),
        *("doublings, by established rules", "final % established"),
    )
    rows = {
        case: (
            *(case.dimension, case.level, len(optimal_rules(case.dimension, case.level))),
            *(_POLICIES[case.policy], *mean_cells(regret(results))),
            *(
                None if case.dimension == "size" else _cost_cell(case, measure, runs)
                for measure in (regret, unestablished)
            ),
            round(float(results.values("percent_established").mean())),
        )
        for case, results in runs.items()
        if case.policy != "advised" or changes(case)
    }
    yield Sheet(
        "summary",
        "The cost of each level",
        header,
        [row for case, row in rows.items() if case.policy != "whole"],
        """Doublings count from the problem's own |[O]|, with 95% intervals. The scale ends at 128
        rules; past that, the verdicts extend its last step. The advised values are in
        experiments.csv.""",
    )
    yield Sheet(
        "whole-advice",
        "Under the whole advice, on the same scale",
        header,
        [row for case, row in rows.items() if case.policy == "whole"],
        """The `standard` preset with all that `xcslab predict` advises for each problem. That sets
        N and P# too, and has XCS memorise the largest functions, so it gives no scale of its
        own.""",
    )


def _criteria() -> Iterator[Criterion[Runs]]:
    source, statistic = "our pilot runs", "cost in doublings of |[O]|"
    yield Criterion(
        "dimensions-same-rules",
        "the study's design",
        f"Noise, imbalance and chains of up to 8 steps leave the {BASE} rules of [O] as they are.",
        "problems whose proved [O] has other conditions or actions",
        exactly(0),
        _other_rules,
    )
    for case, words in _MILD.items():
        for variant, measure in (("present", regret), ("established", unestablished)):
            yield Criterion(
                f"mild-{case.dimension}",
                source,
                f"{words} costs less than one doubling of |[O]|.",
                f"{statistic}, by the rules that are {variant}",
                at_most(1),
                partial(_cost, case, measure),
                variant,
            )
    for case, words in _SEVERE.items():
        statement, cost = f"{words} costs more than one doubling.", partial(_cost, case, regret)
        yield Criterion(f"severe-{case.dimension}", source, statement, statistic, at_least(1), cost)
    for case in (_LONG, _advised(_LONG)):
        yield Criterion(
            "long-chain",
            source,
            "A chain of 16 steps costs more than one doubling, beyond that of its larger [O].",
            f"{statistic}, with {case.policy} ε0",
            at_least(1),
            partial(_cost, case, regret),
            case.policy,
        )
    yield Criterion(
        "advice-slows-discovery",
        source,
        "Under noise, XCS finds [O] later with the advised ε0, β and θ_sub than with the paper's.",
        f"regret with the advised values over that with the paper's, at an SD of {_NOISE.level}",
        at_least(1),
        lambda runs, c: ratio(regret(runs[_advised(_NOISE)]), regret(runs[_NOISE]), c),
    )


_REMARKS = (
    Remark(
        f"""By Kovacs & Kerber's regret, on a function of {BASE} rules, a chain of 8 steps, an
        imbalance of 8 to 1 and noise with an SD of a quarter of the reward each cost less than one
        doubling of |[O]|. An imbalance of 64 to 1, or an SD of the whole reward, costs more. If
        only established rules count, the milder noise costs more too, under all but one of the
        settings tried.""",
        {
            "dimensions-same-rules": "holds",
            **{f"mild-{case.dimension}/present": "holds" for case in _MILD},
            **{f"severe-{case.dimension}": "holds" for case in _SEVERE},
            "mild-noise/established": "fails",
            ROBUST: "fails",
        },
        headline=True,
    ),
    Remark(
        """The cost of noise depends on the measure and on the settings. Under the paper's ε0 no
        noisy rule counts as accurate, so none subsumes: XCS finds the rules of [O], but does not
        establish them all. The advised ε0, with its β and θ_sub, slows their discovery under the
        paper's roulette selection and exponential accuracy. The robustness table tries another of
        each, and the last table has the whole advice.""",
        {
            "mild-noise/present": "holds",
            "mild-noise/established": "fails",
            "advice-slows-discovery": "holds",
        },
    ),
    Remark(
        """The chain of 16 steps seems hard because of its discount. Its far end pays 5.9, which is
        under the paper's ε0 of 10. With the advised ε0 it costs less than a doubling beyond its own
        |[O]|. These chains are of the simplest kind, as a wrong action ends the episode. The study
        `corridor` has chains in which it leads back.""",
        {"long-chain/fixed": "holds", "long-chain/advised": "fails"},
    ),
)

STUDY = Study(
    "dimensions",
    "Noise, imbalance and chain length against |[O]|",
    f"""Kovacs & Kerber leave open what other dimensions of difficulty there are. Here their suite's
    function of {BASE} rules, the parity of 3 bits among 6, is made harder in three ways. Noise adds
    a normal variate to the rewards of {REWARD} and 0. Imbalance makes the inputs of one class more
    frequent. A chain delays the reward: a right action leads to the next input, a wrong one ends
    the episode unpaid, and episodes start anywhere. Each step of a chain has its own payoff and so
    its own rule, which limits this function to chains of 8. One of 16 takes the function of 32
    rules.

    The measure is the paper's regret, the mean share of [O] that is missing, over {TRIALS:,}
    explore steps. The scale is the suite itself: a problem costs one doubling if its regret is that
    of the plain function with twice its |[O]|, and logarithms of regret are interpolated between.
    A passing offspring counts as present, so the tables also give the cost by established rules.

    The settings are the preset `kovacs2001`, and then the same with the ε0, β and θ_sub that
    `xcslab predict` advises for each problem. The levels in the claims were chosen after pilot runs
    on another seed.""",
    tuple(_criteria()),
    _gather,
    _present,
    _REMARKS,
    robustness=Robustness(
        (
            *(f"mild-{case.dimension}/present" for case in _MILD),
            *(f"severe-{case.dimension}" for case in _SEVERE),
            "mild-noise/established",
            "advice-slows-discovery",
        ),
        one_at_a_time(
            accuracy="power",
            selection="tournament",
            population_size=1000,
            p_wildcard=0.2,
            update_order="prediction-first",
        ),
        share=0.5,
        gather=_gather_judged,
    ),
)
