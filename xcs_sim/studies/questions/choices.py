"""On which problems does each of XCS's usual design choices help, and on which does it hurt?"""

import math
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from matplotlib.figure import Figure

from xcs_sim.comparing.outcome import CLAIMS, VariantSearch, assignments
from xcs_sim.comparing.pair import SIDES, TRIALS
from xcs_sim.comparing.search import falsify_variant
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.store import Store
from xcs_sim.studies.contrasts import interval_cell, ratio
from xcs_sim.studies.criteria import Criterion, at_least, at_most
from xcs_sim.studies.robustness import ROBUST, Robustness, one_at_a_time
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample, short
from xcs_theory.analysis import analyze
from xcs_theory.display.figures import COLOURS, MARKERS, legend_above, panels


class _Choice(NamedTuple):
    words: str
    settings: Mapping[str, str]


_CHOICES = {
    "tournament": _Choice("Tournament selection", {"selection": "tournament"}),
    "two-point": _Choice("Two-point crossover", {"crossover": "two-point"}),
    "free-mutation": _Choice("Free mutation", {"mutation": "free"}),
    "set-subsumption": _Choice("Action-set subsumption", {"as_subsumption": "true"}),
    "no-subsumption": _Choice("Omitting GA subsumption", {"ga_subsumption": "off"}),
    "t1-deletion": _Choice("Deletion without fitness", {"deletion": "t1"}),
    "gradient": _Choice("The gradient (XCSG)", {"gradient": "true"}),
}
_WAYS = {"worse": "no-worse", "better": "no-better"}
_RUNS, _MAX_LENGTH = 300, 8
_HEADLINE = ("tournament-better", "free-mutation-better", "set-subsumption-worse", "gradient-worse")
_SEEDS = {"variant": 1000, "base": 2000}


class _Found(NamedTuple):
    """A search and, if it found a problem, each side's `mean_loss` on it in further runs."""

    search: VariantSearch
    losses: Mapping[str, Sample]

    def ratio(self, confidence: float) -> Interval:
        if not self.losses:
            return Interval(math.nan, -math.inf, math.inf)
        return ratio(self.losses["variant"], self.losses["base"], confidence)


# By choice, and then by "worse" or "better".
Data = Mapping[tuple[str, str], _Found]


# By seed and by whether it was quick. The robustness table measures the same problems again.
_SEARCHED: dict[tuple[int, bool], dict[tuple[str, str], VariantSearch]] = {}


def _searches(lab: Lab) -> Iterator[tuple[tuple[str, str], VariantSearch]]:
    """They share one store, and so the runs of the base and each variant's first runs."""
    keys = list(product(_CHOICES, _WAYS))
    with TemporaryDirectory() as scratch, closing(Store(lab.out or Path(scratch))) as store:
        for place, (choice, way) in enumerate(keys):
            search = falsify_variant(
                _WAYS[way],
                _CHOICES[choice].settings,
                max_length=lab.size(_MAX_LENGTH, 1),
                seed=lab.seed,
                jobs=lab.jobs,
                out=store,
                progress=lab.part(place, len(keys) + 2).progress,
            )
            yield (choice, way), search


def _gather(lab: Lab) -> Data:
    if (lab.seed, lab.quick) not in _SEARCHED:
        _SEARCHED[lab.seed, lab.quick] = dict(_searches(lab))
    searches = _SEARCHED[lab.seed, lab.quick]
    arms = {
        (key, side): Experiment.of(
            search.problem,
            settings=search.settings if side == "variant" else {},
            runs=lab.size(_RUNS, 10),
            trials=TRIALS,
            seed=_SEEDS[side],
            record_every=TRIALS // 10,
            against="none",
        )
        for key, search in searches.items()
        for side in SIDES
        if search.problem
    }
    losses = {arm: results.values("mean_loss") for arm, results in lab.part(7, 8).run(arms).items()}
    return {
        key: _Found(search, {side: losses[key, side] for side in SIDES if search.problem})
        for key, search in searches.items()
    }


def _measured(choice: str, way: str, data: Data, confidence: float) -> Interval:
    return data[choice, way].ratio(confidence)


def _figure(data: Data) -> Figure:
    figure, (lengths, effects) = panels(2, height=4.2)
    rows = {choice: -place for place, choice in enumerate(_CHOICES)}
    for (choice, way), found in data.items():
        series = int(way == "worse")
        height = rows[choice] + 0.16 * CLAIMS[_WAYS[way]]
        look = {"color": COLOURS[series], "marker": MARKERS[series], "linestyle": ""}
        if not (problem := found.search.problem):
            lengths.plot(_MAX_LENGTH + 1.5, height, markerfacecolor="white", **look)  # type: ignore[arg-type]
            continue
        lengths.plot(problem.length, height, label=f"{way} than standard XCS", **look)  # type: ignore[arg-type]
        estimate, low, high = found.ratio(0.95)
        effects.errorbar(estimate, height, xerr=[[estimate - low], [high - estimate]], **look)  # type: ignore[arg-type]
    bits = range(1, _MAX_LENGTH + 1)
    lengths.set_xticks([*bits, _MAX_LENGTH + 1.5], [*map(str, bits), "none\nfound"])
    lengths.set(xlim=(0.5, _MAX_LENGTH + 2.2), xlabel="Bits of the smallest problem found")
    effects.axvline(1, color="black", linewidth=0.8)
    effects.set_xlabel("Wrong answers on that problem,\nas a multiple of standard XCS's")
    for axes, labels in (
        (lengths, [c.words for c in _CHOICES.values()]),
        (effects, [""] * len(rows)),
    ):
        axes.set_yticks(list(rows.values()), labels)
        axes.set_ylim(0.5 - len(rows), 0.5)
    return legend_above(figure)


def _present(data: Data) -> Iterator[Exhibit]:
    yield Plot(
        "choices",
        "The smallest problems on which each choice matters",
        _figure(data),
        f"Each effect is from {_RUNS} further runs of each learner, and has its 95% interval.",
    )
    rows = []
    for (choice, way), found in data.items():
        search, problem = found.search, found.search.problem
        cells: tuple[object, ...] = (None,) * 5
        if problem:
            wrong = short(TRIALS * float(found.losses["base"].mean()))
            size = analyze(problem).size
            cells = (
                problem.length,
                problem.actions,
                size,
                wrong,
                interval_cell(found.ratio(0.95), 2),
            )
        missed = search.detectable and short(TRIALS * search.detectable)
        rows.append(
            (f"`{assignments(_CHOICES[choice].settings)}`", way, search.tried, *cells, missed)
        )
    yield Sheet(
        "searches",
        "Each search",
        (
            *("choice", "sought", "problems tried", "bits", "actions", "|[O]|"),
            *("standard XCS's wrong answers", "ratio (95%)", "wrong answers detectable"),
        ),
        rows,
        "Where nothing was found, the last column is the difference in wrong answers that would "
        "have been found with a chance of 80%, had all the problems of some length shown it.",
    )
    yield Sheet(
        "counterexamples",
        "The problems",
        ("choice", "sought", "problem", "command"),
        [(*key, found.search.counterexample, found.search.command) for key, found in data.items()],
        shown=False,
    )


STUDY = Study(
    "design-choices",
    "Where does each of XCS's design choices help or hurt?",
    f"""XCS programs differ in their selection, crossover, mutation, subsumption and deletion, and
    in whether they use the gradient. Here each choice is changed alone from the preset `standard`,
    which has roulette selection, uniform crossover, niche mutation, GA subsumption alone, and
    deletion that counts the fitness of experienced rules.

    For each change, `xcslab falsify no-worse` searches for the smallest function on which it gives
    more wrong answers in a run of {TRIALS:,} trials, and `no-better` for the smallest on which it
    gives fewer. Both try every two-action function of up to 4 bits, up to symmetry, and samples of
    up to {_MAX_LENGTH} bits and 4 actions. Another seed may find another function.

    A claim is judged on {_RUNS} further runs of each learner on the function that was found. If
    none was found, the claim is inconclusive, as a search cannot show that none exists. The runs
    are short, so this is a study of early learning, and says nothing of the final population.""",
    tuple(
        Criterion(
            f"{choice}-{way}",
            "our own",
            f"{each.words} is {way} than standard XCS on some function.",
            "wrong answers over those of standard XCS, on the function that was found",
            at_least(1) if way == "worse" else at_most(1),
            partial(_measured, choice, way),
        )
        for choice, each in _CHOICES.items()
        for way in _WAYS
    ),
    _gather,
    _present,
    (
        Remark(
            """On some small Boolean functions, tournament selection and free mutation each make
            XCS give fewer wrong answers early in learning, and action-set subsumption and the
            gradient each make it give more.""",
            dict.fromkeys(_HEADLINE, "holds"),
            headline=True,
        ),
        Remark(
            """No function was found on which any of those four has the opposite effect. Nor was one
            found on which two-point crossover, or doing without GA subsumption, changes the number
            of wrong answers. The table of searches says how large a difference could have been
            missed.""",
            {
                f"{choice}-{way}": "inconclusive"
                for choice, way in product(_CHOICES, _WAYS)
                if f"{choice}-{way}" not in (*_HEADLINE, "t1-deletion-worse")
            },
        ),
        Remark(
            """Deletion starts only once the population is full, which takes much of a run of this
            length. So the study says little about it. Compare deletion schemes with more
            `--trials`, or with a smaller population in `--base`.""",
            {},
        ),
        Remark(
            "Under other settings, at least one of the four effects is reversed on its function.",
            {ROBUST: "fails"},
        ),
    ),
    Robustness(
        _HEADLINE, one_at_a_time(population_size=400, p_wildcard=(0.2, 0.5), theta_ga=50), share=0.6
    ),
)
