"""Do the constant and parity functions bound difficulty, and how well does |[O]| order it?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xcs_sim.studies.contrasts import difference, least
from xcs_sim.studies.criteria import Criterion, at_least, paper, readings
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, TRIALS, arm, regret
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample, bootstrap
from xcs_theory.display.figures import COLOURS, MARKERS, legend_above, panels
from xcs_theory.suites.census import CensusRow, census

_MEASURES = {"regret": "regret", "mastery": "log10 of the trials to master"}
_METRICS = ("size", "cover_size", "general_size", "mhd", "specificity", "accurate_share")
_HARDEST_SHOWN = 8


class Classes(NamedTuple):
    """By |[O]|, so the constant comes first and parity last. Difficulties are (classes, runs)."""

    rows: tuple[CensusRow, ...]
    difficulty: dict[str, Sample]

    def column(self, name: str) -> Sample:
        return np.array([getattr(row, name) for row in self.rows], dtype=float)


def _gather(lab: Lab, until: str | None = None) -> Classes:
    rows = census(4).rows
    arms = {row.spec: replace(arm(row.spec, lab.size(50, 2)), until=until) for row in rows}
    runs = lab.run(arms).values()
    times = np.minimum([results.values("mastered_at") for results in runs], TRIALS)
    return Classes(rows, {"regret": np.array(list(map(regret, runs))), "mastery": np.log10(times)})


def weighted_spearman(first: Sample, second: Sample, weights: Sample) -> float:
    """Spearman's rho as if each pair occurred `weights` times."""

    def ranks(values: Sample) -> Sample:
        places = np.unique(values, return_inverse=True)[1]
        totals = np.bincount(places, weights)
        middles: Sample = (totals.cumsum() - totals / 2)[places]
        return middles

    covariance = np.cov(ranks(first), ranks(second), aweights=weights)
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))


def _weights(classes: Classes, unit: str) -> Sample:
    return classes.column("class_size") if unit == "functions" else np.ones(len(classes.rows))


def _rho(measure: str, unit: str, classes: Classes, confidence: float) -> Interval:
    """Every class is here, so only the runs are a sample."""
    values = classes.difficulty[measure]
    sizes, weights = classes.column("size"), _weights(classes, unit)

    def rho(runs: Sample) -> float:
        return weighted_spearman(sizes, values[:, runs.astype(int)].mean(axis=1), weights)

    runs = np.arange(values.shape[1], dtype=float)
    return bootstrap(partial(np.apply_along_axis, rho, -1), runs, confidence=confidence)


def _easiest(measure: str, classes: Classes, confidence: float) -> Interval:
    constant, *others = classes.difficulty[measure]
    return least([partial(difference, other, constant) for other in others], confidence)


def _hardest(measure: str, classes: Classes, confidence: float) -> Interval:
    *others, parity = classes.difficulty[measure]
    return least([partial(difference, parity, other) for other in others], confidence)


_REMARKS = (
    Remark(
        """Over all 4-bit functions, |[O]| ranks the learning times well. That is the time until
        every input is answered correctly, and it holds under every setting tried. |[O]| ranks
        regret less well. The constant function is learnt soonest, but these runs cannot settle
        whether parity is the hardest.""",
        {
            ROBUST: "holds",
            "size-orders/mastery-classes": "holds",
            "constant-easiest/mastery": "holds",
            "constant-easiest/regret": "inconclusive",
            "parity-hardest/regret": "inconclusive",
            "parity-hardest/mastery": "inconclusive",
        },
        headline=True,
    ),
    Remark(
        """Parity and the constant each have neighbours that are nearly as hard or as easy. The
        claims compare one class with all 221 others, which widens the intervals, and these runs
        cannot separate the closest.""",
        {
            "constant-easiest/regret": "inconclusive",
            "parity-hardest/regret": "inconclusive",
            "parity-hardest/mastery": "inconclusive",
        },
    ),
    Remark(
        """Against regret, |[O]| falls short of our margin of 0.8, and weighting by class size does
        not help. The shortfall is narrow, and another seed can leave it open: noise in the runs
        lowers a rank correlation, and resampling adds to it, so these intervals lean low. Its
        likeliest cause is that regret asks for the rules of [O] themselves, so it also depends on
        how many ties there are and on whether those rules are maximally general. The accurate share
        orders regret better than |[O]| does.""",
        {"size-orders/regret-classes": "fails", "size-orders/regret-functions": "fails"},
    ),
)


def _present(classes: Classes) -> Iterator[Exhibit]:
    regrets, logs = (classes.difficulty[measure].mean(axis=1) for measure in _MEASURES)
    sizes, attainable = classes.column("size"), classes.column("attainable") > 0
    figure, all_axes = panels(2, height=3.8)
    kinds = {"some [O] is maximally general": attainable, "no [O] is": ~attainable}
    for axes, values in zip(all_axes, (regrets, 10**logs), strict=True):
        for series, (label, chosen) in enumerate(kinds.items()):
            places = sizes[chosen] + (0.25 if series else -0.25)
            marker, colour = MARKERS[series], COLOURS[series]
            axes.plot(places, values[chosen], marker, ms=4, mfc="none", color=colour, label=label)
        axes.axhline(values[-1], color="black", ls=(0, (4, 3)), lw=1, label="parity")
        axes.set(xlabel="|[O]|", xticks=range(4, 33, 4))
    all_axes[0].set(ylabel="Regret")
    all_axes[1].set(ylabel="Trials to master (geometric mean)", yscale="log")
    caption = "A point is one class's mean over its runs. The two kinds are drawn slightly apart."
    yield Plot("classes", "Difficulty against |[O]|", legend_above(figure), caption)

    units = "classes", "functions"
    yield Sheet(
        "summary",
        "How well each metric orders difficulty",
        ("metric", *(f"{measure}, by {unit}" for measure in _MEASURES for unit in units)),
        [
            (
                metric,
                *(
                    round(weighted_spearman(classes.column(metric), v, _weights(classes, unit)), 2)
                    for v in (regrets, logs)
                    for unit in units
                ),
            )
            for metric in _METRICS
        ],
        "Spearman's rho. The metrics are the columns of `xcslab census`; `size` is |[O]|.",
    )
    header = "class", "functions", "|[O]|", "attainable", "regret", "trials to master"
    rows = [
        (row.spec, row.class_size, row.size, row.attainable, round(mean, 4), round(10**log))
        for row, mean, log in zip(classes.rows, regrets.tolist(), logs.tolist(), strict=True)
    ]
    for name, values in (("regret", regrets), ("mastery", logs)):
        hardest = [rows[place] for place in np.argsort(-values)[:_HARDEST_SHOWN]]
        yield Sheet(f"hardest-{name}", f"The hardest classes by {name}", header, hardest)
    yield Sheet("classes", "All classes", header, rows, shown=False)


STUDY = Study(
    "ordering",
    "Are the constant and parity functions the bounds?",
    f"""Kovacs & Kerber suggest that these two bound the difficulty of all functions of one length,
    and that |[O]| orders the rest. Here XCS learns one function from each of the 222 symmetry
    classes of 4 bits. Uniform crossover treats all positions alike, so a class's members are
    equally hard.

    Difficulty is measured twice: by regret, and by the trials until every input is answered rightly
    (mastery). A run that never gets there counts as its whole length. Correlations count each class
    once, and then once for each of its functions.\n\n{SETUP}""",
    (
        *readings(
            "constant-easiest",
            paper("K&K section 4"),
            "No function is easier than the constant.",
            lambda measure: f"{_MEASURES[measure]}: the easiest other class's less the constant's",
            at_least(0),
            _easiest,
            _MEASURES,
        ),
        *readings(
            "parity-hardest",
            paper("K&K section 4"),
            "No function is harder than parity.",
            lambda measure: f"{_MEASURES[measure]}: parity's less the hardest other class's",
            at_least(0),
            _hardest,
            _MEASURES,
        ),
        *(
            Criterion(
                "size-orders",
                "after K&K section 4",
                "|[O]| orders functions by difficulty well.",
                f"Spearman's rho of |[O]| and {words}, over {unit}",
                at_least(0.8),
                partial(_rho, measure, unit),
                f"{measure}-{unit}",
            )
            for measure, words in _MEASURES.items()
            for unit in ("classes", "functions")
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(
        ["size-orders/mastery-classes"], OPEN_SETTINGS, 0.6, partial(_gather, until="mastered")
    ),
)
