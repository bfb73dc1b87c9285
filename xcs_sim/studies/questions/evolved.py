"""Does XCS reliably evolve [O], or the smallest cover, or all the maximally general rules?"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import ALIKE_CAPTION, mean_of
from xcs_sim.studies.criteria import Criterion, at_least, paper
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.drawing import MEANS_CAPTION, draw_means
from xcs_sim.validation.statistics import PERCENT, SHARE, Interval, Sample
from xcs_theory.display.figures import legend_above, panels
from xcs_theory.rulesets.presence import established_numerosity, presence
from xcs_theory.rulesets.solve import KINDS, solve
from xcs_theory.suites.census import CensusRow, census

CONDENSATION = 10_000
_STAGES = {"evolved": 0, "condensed": CONDENSATION}
_NAMES = {"optimal": "[O]", "cover": "a smallest cover", "general": "all maximally general rules"}


class Holdings(NamedTuple):
    """How much of one rule set the populations hold. Each array is (classes, runs)."""

    present: Sample
    established: Sample
    copies: Sample


class Classes(NamedTuple):
    """`held` is by stage and rule set."""

    rows: tuple[CensusRow, ...]
    held: dict[tuple[str, str], Holdings]

    def mean(self, values: Sample, attainable: bool = False) -> Sample:
        """For each run's number, the mean over all functions, or over the attainable ones."""
        weights = [row.class_size * (row.attainable or not attainable) for row in self.rows]
        means: Sample = np.average(values, axis=0, weights=weights)
        return means


def holdings(results: Results, kind: str) -> list[tuple[float, float, float]]:
    """For each run, in percent: the rule set present, the rule set established, and the share of
    the population that is copies of those established rules."""
    problem, parameters = results.experiment.problem, results.experiment.parameters
    rules = solve(problem, kind)
    assert rules.ties, "the ties of 4 bits are few"
    enough, percents = established_numerosity(parameters.population_size, rules.size), []
    for run in results.runs:
        assert run.classifiers is not None
        table = run.classifiers[["condition", "action", "numerosity", "experience"]].tolist()
        everyone = [(condition.decode(), action, count) for condition, action, count, _ in table]
        tried = [r for r, row in zip(everyone, table, strict=True) if row[3] > parameters.theta_sub]
        established = presence(problem, rules.ties, tried, enough)
        held = {(rule.condition, rule.action) for rule in established.held}
        copies = sum(count for condition, action, count in everyone if (condition, action) in held)
        share = 100 * copies / sum(count for *_, count in everyone)
        percents.append(
            (presence(problem, rules.ties, everyone).percent, established.percent, share)
        )
    return percents


def _gather(lab: Lab, stages: Collection[str] = _STAGES) -> Classes:
    rows = census(4).rows
    arms = (
        {
            row.spec: replace(
                arm(row.spec, lab.size(20, 2), condensation_trials=_STAGES[stage]),
                against=None,
                keep_population=True,
            )
            for row in rows
        }
        for stage in stages
    )
    held = {}
    for stage, runs in zip(stages, lab.run_groups(*arms), strict=True):
        for kind in KINDS:
            percents = np.array([holdings(results, kind) for results in runs.values()])
            held[stage, str(kind)] = Holdings(*np.moveaxis(percents, -1, 0))
    return Classes(rows, held)


def _whole(field: str, attainable: bool, stage: str, classes: Classes, c: float) -> Interval:
    percents = getattr(classes.held[stage, "optimal"], field)
    return mean_of(classes.mean(percents == 100, attainable), c, SHARE)


def _lead(kind: str, stage: str, classes: Classes, confidence: float) -> Interval:
    optimal, other = (classes.held[stage, each].established for each in ("optimal", kind))
    return mean_of(classes.mean(other - optimal), confidence)


_REMARKS = (
    Remark(
        """On 4-bit functions, a quarter of the runs end with some rules of [O] rare or untested.
        That hardly happens where [O]'s rules are maximally general. Nearly every run has at least
        one copy of each rule, but that is a weak test, as N is 2,000 and only 162 different rules
        exist. Under niche mutation XCS comes slightly closer to a smallest cover, whose rules may
        overlap.""",
        {
            ROBUST: "fails",
            "optimal-present/evolved": "holds",
            "optimal-established/evolved": "fails",
            "attainable-established/evolved": "holds",
            "cover-preferred/evolved": "holds",
        },
        headline=True,
    ),
    Remark(
        """The likeliest cause is that a rule that is specific only to avoid overlap has a more
        general accurate rival, which gets more offspring. Mutation would keep making the specific
        rule anew, with few copies. Condensation ends that supply, and far fewer runs then have all
        of [O] established. Before it, many classes with such rules still establish [O] in every run
        (classes.csv).""",
        {"optimal-established/evolved": "fails", "optimal-established/condensed": "fails"},
    ),
    Remark(
        """Before condensation, XCS has less of the whole set of maximally general rules than of
        [O]. The likeliest cause is that many of those rules are redundant: they share every niche
        with others, and the competition leaves them few copies.""",
        {"general-preferred/evolved": "fails"},
    ),
)


def _present(classes: Classes) -> Iterator[Exhibit]:
    figure, all_axes = panels(2, height=3.4)
    sizes = np.array([row.size for row in classes.rows])
    weights, places = np.array([row.class_size for row in classes.rows]), np.unique(sizes).tolist()
    for axes, stage, title in zip(all_axes, _STAGES, ("Before", "After"), strict=True):
        for series, kind in enumerate(_NAMES):
            percents = classes.held[stage, kind].established
            samples = [np.average(percents, 0, weights * (sizes == size)) for size in places]
            draw_means(axes, places, samples, _NAMES[kind], series, PERCENT)
        axes.set(title=f"{title} condensation", xlabel="|[O]|", xticks=range(4, 33, 4))
        axes.set(ylabel="Rules established (%)", ylim=(50, 102))
    caption = f"Each class counts once for each of its functions. {MEANS_CAPTION} {ALIKE_CAPTION}"
    yield Plot("established", "Which rule set becomes established", legend_above(figure), caption)

    header = (
        "stage", "rule set", "rules present", "rules established", "runs with all present",
        "runs with all established", "population in those rules",
    )  # fmt: skip
    rows = []
    for (stage, kind), (present, established, copies) in classes.held.items():
        columns = present, established, 100 * (present == 100), 100 * (established == 100), copies
        rows.append((stage, _NAMES[kind], *(round(classes.mean(c).mean(), 1) for c in columns)))
    yield Sheet("summary", "Summary", header, rows, "Percentages, over all 65,536 functions.")
    means = [held.established.mean(axis=1).round(1).tolist() for held in classes.held.values()]
    yield Sheet(
        "classes",
        "Percent established in each class",
        ("class", "functions", "size", "attainable", *("_".join(key) for key in classes.held)),
        [
            (row.spec, row.class_size, row.size, row.attainable, *percents)
            for row, *percents in zip(classes.rows, *means, strict=True)
        ],
        shown=False,
    )


_CLAIMS = (
    (
        "optimal-present",
        "XCS reliably ends with all of [O] in its population.",
        "share of runs with all of some [O] present",
        at_least(0.9),
        partial(_whole, "present", False),
    ),
    (
        "optimal-established",
        "XCS reliably establishes all of [O].",
        "share of runs with all of some [O] established",
        at_least(0.9),
        partial(_whole, "established", False),
    ),
    (
        "attainable-established",
        "It does so where some [O] has only maximally general rules.",
        "the same share, over those functions",
        at_least(0.9),
        partial(_whole, "established", True),
    ),
    *(
        (
            f"{kind}-preferred",
            f"XCS comes closer to {_NAMES[kind]} than to [O].",
            "percent of that set established, less that of [O]",
            at_least(0),
            partial(_lead, kind),
        )
        for kind in KINDS[1:]
    ),
)
_SOURCES = {("optimal-present", "evolved"): paper("K&K section 6")}
_HEADLINE = "optimal-present", "optimal-established", "attainable-established", "cover-preferred"
STUDY = Study(
    "evolved",
    "Does XCS reliably evolve [O]?",
    f"""Kovacs & Kerber close by suggesting that it does. Their measure counts the rules that are
    present, so the first claim is theirs, and the stricter ones are ours. [O] forbids overlap, so
    its rules are often not maximally general, and subsumption works against such rules. Here XCS
    learns one function from each of the 222 symmetry classes of 4 bits, and each class counts once
    for each of its functions. The final population is compared with [O], with a smallest cover, in
    which rules may overlap, and with the set of all maximally general rules. Of tied sets, the
    closest counts.

    A rule is present if it has one copy. It is established if its experience is above `theta_sub`
    and it holds a tenth of an even share of the population. The same runs are judged as they
    evolved, and after {CONDENSATION:,} more trials of condensation, which has no crossover or
    mutation.\n\n{SETUP}""",
    [
        Criterion(
            name,
            _SOURCES.get((name, stage), "after K&K section 6"),
            statement,
            statistic,
            rule,
            partial(measure, stage),
            stage,
        )
        for name, statement, statistic, rule, measure in _CLAIMS
        for stage in _STAGES
    ],
    _gather,
    _present,
    _REMARKS,
    Robustness(
        [f"{name}/evolved" for name in _HEADLINE],
        OPEN_SETTINGS,
        gather=partial(_gather, stages=["evolved"]),
    ),
)
