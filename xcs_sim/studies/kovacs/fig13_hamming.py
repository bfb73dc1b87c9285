"""Figure 13: difficulty against the mean Hamming distance of [O]."""

from collections.abc import Iterator
from functools import partial

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import mean_cells, smallest_step
from xcs_sim.studies.criteria import at_least, paper, readings, within_factor
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret, regret_ratio
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study, curves_table
from xcs_sim.validation.drawing import BAND_CAPTION, draw_curve
from xcs_sim.validation.statistics import Interval
from xcs_theory.analysis import analyze
from xcs_theory.display.figures import legend_above, panels
from xcs_theory.suites.members import member

Runs = dict[str, dict[str, Results]]
_NAMES = ("H1", "H2", "H3", "H4")
_READINGS = {"as-printed": "Actions as printed", "size-fixed": "|[O]| held at 16"}


def _gather(lab: Lab, names: tuple[str, ...] = _NAMES) -> Runs:
    printed = {h: arm(f"kk:{h}", lab.size(400, 20), points=100) for h in names}
    fixed = {h: arm(f"kk:{h}-fixed", lab.size(3000, 20), points=100) for h in names}
    return dict(zip(_READINGS, lab.run_groups(printed, fixed), strict=True))


def _step(reading: str, runs: Runs, confidence: float) -> Interval:
    return smallest_step([regret(results) for results in runs[reading].values()], confidence)


def _ends(reading: str, runs: Runs, confidence: float) -> Interval:
    return regret_ratio("H4", "H1", runs[reading], confidence)


_REMARKS = (
    Remark(
        """The functions that test Hamming distance also differ in |[O]|, as printed. H4 then has
        over three times H1's regret. With |[O]| held fixed the two are within a few percent, though
        H4 has up to a third more under other settings.""",
        {ROBUST: "holds", "kk-mhd-weak/as-printed": "fails", "kk-mhd-weak/size-fixed": "holds"},
        headline=True,
    ),
    Remark(
        """As printed, |[O]| runs from 4 to 16 along with MHD, and the regrets are close to those of
        figure 8's functions of like size. The paper finds no very strong effect, so it may have run
        functions of one size.""",
        {"kk-mhd-weak/as-printed": "fails"},
    ),
    Remark(
        """At one |[O]|, H2 is slightly easier than H1, and 3,000 runs each do not settle the gap
        between H4 and H1. The four functions also differ in their maximally general rules, so other
        effects of this size can hide MHD's. The study `mhd` asks the question over thousands of
        functions.""",
        {"kk-mhd-rises/size-fixed": "fails", "kk-mhd-ends/size-fixed": "inconclusive"},
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, all_axes = panels(2, height=3.4)
    rows = []
    for axes, (reading, title) in zip(all_axes, _READINGS.items(), strict=True):
        for series, (name, results) in enumerate(runs[reading].items()):
            draw_curve(axes, results, "percent_optimal", name, series)
            facts = member(analyze(results.experiment.problem))
            metrics = facts.size, facts.mhd, facts.general_size
            rows.append((facts.spec, *metrics, len(results.runs), *mean_cells(regret(results))))
        axes.set(title=title, xlim=(0, 8000), ylim=(0, 102))
    caption = f"The first 8,000 trials. {BAND_CAPTION}"
    yield Plot("figure-13", "Figure 13: %[O] on H1 to H4", legend_above(figure), caption)
    header = "problem", "|[O]|", "MHD", "maximally general rules", "runs", "regret", "± (95%)"
    yield Sheet("summary", "Summary", header, rows, "|[O]| and MHD are those of the true [O].")
    labelled = {f"{h} {reading}": r for reading, arms in runs.items() for h, r in arms.items()}
    yield curves_table(labelled, ("percent_optimal",))


_CRITERIA = (
    *readings(
        "kk-mhd-rises",
        paper("section 3.4"),
        "Difficulty rises with MHD at each step from H1 to H4.",
        "smallest rise in regret from one function to the next",
        at_least(0),
        _step,
        _READINGS,
    ),
    *readings(
        "kk-mhd-ends",
        paper("section 3.4"),
        "H4, of the greatest MHD, is harder than H1, of the least.",
        "regret of H4 over that of H1",
        at_least(1),
        _ends,
        _READINGS,
        reading_of="kk-mhd-rises",
    ),
    *readings(
        "kk-mhd-weak",
        paper("section 4"),
        "The effect of MHD is not a very strong one.",
        "regret of H4 over that of H1",
        within_factor(1.25)._replace(predicted=None),
        _ends,
        _READINGS,
    ),
)
STUDY = Study(
    "kk-hamming",
    "Difficulty and mean Hamming distance (figure 13)",
    f"""The paper gives four sets of eight conditions, H1 to H4, that are meant to differ in mean
    Hamming distance (MHD) alone. With the alternating actions that it prescribes, conditions merge,
    and the four functions differ in |[O]| too. So each claim is judged twice: with the actions as
    printed, and with the actions 0, 1, 1, 0, 1, 0, 0, 1, which keep all eight conditions. We cannot
    tell which the authors ran.\n\n{SETUP}""",
    _CRITERIA,
    _gather,
    _present,
    _REMARKS,
    Robustness(
        [f"kk-mhd-weak/{reading}" for reading in _READINGS],
        OPEN_SETTINGS,
        share=0.05,
        gather=partial(_gather, names=("H1", "H4")),
    ),
)
