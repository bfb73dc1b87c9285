"""Section 2.4: how large a population 6-bit functions need."""

from collections.abc import Iterator
from functools import partial

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import contrast, difference, farthest_from_zero, least
from xcs_sim.studies.criteria import FOLLOW_UP, Criterion, at_least, at_most, paper
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret, summary
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import MEANS_CAPTION, draw_means
from xcs_sim.validation.statistics import Interval
from xcs_theory.display.figures import legend_above, log_ticks, one_panel

Runs = dict[tuple[str, int], Results]
_PROBLEMS = ("constant:6", "mux:6", "hidden-parity:4,6", "hidden-parity:5,6", "parity:6")
_SIZES = (100, 200, 400, 1000, 2000, 4000, 8000)
_JUDGED = (2000, 4000)
_BUSY = "parity:6, theta_ga 0"


def _arms(lab: Lab, sizes: tuple[int, ...]) -> dict[tuple[str, int], Experiment]:
    runs = {n: lab.size(300, 8) if n in _JUDGED else lab.size(40, 3) for n in sizes}
    return {(p, n): arm(p, runs[n], population_size=n) for p in _PROBLEMS for n in sizes}


def _gather(lab: Lab) -> Runs:
    busy = partial(arm, "parity:6", lab.size(60, 2), theta_ga=0)
    return lab.run(_arms(lab, _SIZES) | {(_BUSY, n): busy(population_size=n) for n in _JUDGED})


def _doubling(label: str, runs: Runs, confidence: float) -> Interval:
    return difference(regret(runs[label, _JUDGED[1]]), regret(runs[label, _JUDGED[0]]), confidence)


def _relief(runs: Runs, confidence: float) -> Interval:
    samples = [regret(runs[label, n]) for label in ("parity:6", _BUSY) for n in _JUDGED]
    return contrast((-1, 1, 1, -1), samples, confidence)


def _plateau(runs: Runs, confidence: float) -> Interval:
    return farthest_from_zero([partial(_doubling, p, runs) for p in _PROBLEMS], confidence)


def _needs(runs: Runs, confidence: float) -> Interval:
    samples = [regret(runs[p, n]) for p in ("parity:6", "mux:6") for n in (400, 2000)]
    return contrast((1, -1, -1, 1), samples, confidence)


_REMARKS = (
    Remark(
        """Doubling N from 2,000 to 4,000 helps none of five functions, and slows the hardest.""",
        {ROBUST: "holds", "kk-population-plateau": "fails", "kk-population-enough": "holds"},
        headline=True,
    ),
    Remark(
        """By the rule that we fixed beforehand, the plateau fails. Its weaker reading, that no
        function gains, was added after we saw that. The likeliest cause is that the GA's rate does
        not grow with N, so that a larger population takes longer to fill and to shed its early
        overgeneral rules. With the GA in every trial, nearly all of parity's cost goes away. The
        paper's functions may all have been easy ones, for which the cost is small.""",
        {"kk-population-plateau": "fails", "kk-population-turnover": "holds"},
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, axes = one_panel()
    for series, problem in enumerate(_PROBLEMS):
        draw_means(axes, _SIZES, [regret(runs[problem, n]) for n in _SIZES], problem, series)
    log_ticks(axes, _SIZES, "Population size N")
    axes.set(ylabel="Regret", ylim=(0, 1))
    caption = f"The paper reports this experiment without a plot. {MEANS_CAPTION}"
    yield Plot("sizing", "Section 2.4: regret against N", legend_above(figure, 3), caption)
    yield summary({f"{problem}, N = {n}": results for (problem, n), results in runs.items()})


STUDY = Study(
    "kk-population",
    "Population sizing (section 2.4)",
    f"""The paper uses 2,000 rules for its 6-bit functions, because all of them should have reached
    a plateau by then. It does not name the functions that it tried. Ours have an |[O]| of 2, 16,
    32, 64 and 128.\n\n{SETUP}""",
    (
        Criterion(
            "kk-population-plateau",
            paper("section 2.4"),
            "By 2,000 rules, a larger population makes no difference to a 6-bit function.",
            "largest change in a function's regret from N = 2,000 to 4,000",
            at_most(0.02, predicted=0),
            _plateau,
        ),
        Criterion(
            "kk-population-needs",
            paper("section 2.4"),
            "Functions of one length need populations of different sizes.",
            "regret added by cutting N from 2,000 to 400: parity's less the multiplexer's",
            at_least(0.02),
            _needs,
        ),
        Criterion(
            "kk-population-enough",
            paper("section 2.4"),
            "No function gains from more than 2,000 rules.",
            "lowest change in a function's regret from N = 2,000 to 4,000",
            at_least(-0.02),
            lambda runs, c: least([partial(_doubling, p, runs) for p in _PROBLEMS], c),
            follow_up=True,
            reading_of="kk-population-plateau",
        ),
        Criterion(
            "kk-population-turnover",
            FOLLOW_UP,
            "A GA that runs at every trial lessens the cost of a larger population.",
            "rise in parity's regret from N = 2,000 to 4,000: theta_ga 25's less theta_ga 0's",
            at_least(0),
            _relief,
            follow_up=True,
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(
        ("kk-population-plateau", "kk-population-enough"),
        OPEN_SETTINGS,
        share=0.1,
        gather=lambda lab: lab.run(_arms(lab, _JUDGED)),
    ),
)
