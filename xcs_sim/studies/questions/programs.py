"""How do public XCS programs rank beside our XCS and UCS?"""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from math import nan

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.learners.peers import ADAPTERS
from xcs_sim.studies.contrasts import mean_cells, ratio
from xcs_sim.studies.criteria import Criterion, within_factor
from xcs_sim.studies.kovacs.setup import suite_members
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.drawing import BAND_CAPTION, MEANS_CAPTION, draw_curve, draw_means
from xcs_sim.validation.ranking import ranked
from xcs_sim.validation.statistics import SHARE, Interval, Sample
from xcs_theory.display import listed
from xcs_theory.display.figures import legend_above, log_ticks, panels

# By learner, and then by |[O]| for the suite or by name for the real multiplexer.
Runs = Mapping[str, Mapping[int | str, Results]]

_NAMES = {"xcs": "XCS", "ucs": "UCS", "xcsf": "xcsf", "scikit-xcs": "scikit-XCS"}
_REAL, _RUNS, _POINTS = "real-mux:6", 10, 20
_GROUPS = {"suite": "Kovacs & Kerber's suite", "real": "the real multiplexer"}
# For each group, the population size and the trials.
_SIZES = {"suite": (400, 3000), "real": (800, 8000)}


def _gather(lab: Lab) -> Runs:
    def arm(problem: str, learner: str, group: str) -> Experiment:
        size, trials = lab.size(_SIZES[group], (40, 20))
        settings = {"learner": learner, "population_size": size}
        every = lab.size(trials // _POINTS, trials // 2)
        runs = lab.size(_RUNS, 2)
        return Experiment.of(
            problem, settings=settings, runs=runs, trials=trials, record_every=every
        )

    members = suite_members()[:: lab.size(1, 6)]
    learners = [n for n in _NAMES if n not in ADAPTERS or find_spec(ADAPTERS[n].package)]
    groups: Iterator[dict[int | str, Experiment]] = (
        {m.size: arm(m.spec, name, "suite") for m in members} | {_REAL: arm(_REAL, name, "real")}
        for name in learners
    )
    return dict(zip(learners, lab.run_groups(*groups), strict=True))


def _losses(runs: Runs, learner: str, group: str) -> Sample:
    """Shape (problems, runs)."""
    chosen = (r for key, r in runs[learner].items() if (key == _REAL) == (group == "real"))
    return np.array([results.values("mean_loss") for results in chosen])


def _against_ours(learner: str, group: str, runs: Runs, confidence: float) -> Interval:
    if learner not in runs:
        return Interval(nan, nan, nan)
    theirs, ours = (_losses(runs, name, group).mean(axis=0) for name in (learner, "xcs"))
    return ratio(theirs, ours, confidence)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, (left, right) = panels(2, height=3.6)
    sizes = [key for key in runs["xcs"] if isinstance(key, int)]
    for series, learner in enumerate(runs):
        losses = list(_losses(runs, learner, "suite"))
        draw_means(left, sizes, losses, _NAMES[learner], series, SHARE)
        draw_curve(right, runs[learner][_REAL], "performance", _NAMES[learner], series)
    log_ticks(left, sizes, "|[O]|")
    left.set(ylabel="Share of wrong answers in a run", title="The suite")
    right.set(title="The real 6-multiplexer")
    alike = "An interval is wide where all runs gave one value."
    caption = f"Left: {MEANS_CAPTION} {alike} Right: {BAND_CAPTION}"
    yield Plot("programs", "Each program's mistakes", legend_above(figure), caption)

    labels, rows, findings = [_NAMES[learner] for learner in runs], [], []
    for group, words in _GROUPS.items():
        shown = []
        costs = np.stack([_losses(runs, learner, group) for learner in runs], axis=1)
        ranks, pairs, _ = ranked(labels, costs, "mean_loss")
        for label, rank in ranks:
            beaten = [b if a == label else a for (a, b), *_, better in pairs if better == label]
            rows.append((words, label, round(rank, 2), ", ".join(beaten) or "none"))
            if beaten:
                shown.append(f"{label} makes fewer mistakes than {listed(beaten)}")
        found = "; ".join(shown) or "no program is shown to make fewer mistakes than another"
        findings.append(f"In short runs on {words}, at one setting, {found}.")
    yield Sheet(
        "ranking",
        "Ranking by wrong answers",
        ("problems", "program", "mean rank", "shown to be better than"),
        rows,
        "The tests are those of a sweep: Mann-Whitney's on each pair, with Holm's correction.",
    )
    yield Sheet(
        "summary",
        "Summary",
        (
            "program",
            "|[O]| or problem",
            "share wrong",
            "± (95%)",
            "final share right",
            "final %[O]",
        ),
        [
            (
                *(_NAMES[learner], key, *mean_cells(results.values("mean_loss"))),
                round(float(results.values("performance").mean()), 3),
                round(float(results.values("percent_optimal").mean()), 1),
            )
            for learner, arms in runs.items()
            for key, results in arms.items()
        ],
        "UCS's last column is against the best action map. scikit-XCS never makes a rule that is "
        "all #, so it cannot hold [O] for the constant function.",
    )
    absent = " and ".join(_NAMES[name] for name in _NAMES if name not in runs)
    yield Remark(
        f"{' '.join(findings)} No other difference is shown."
        + f" Not installed, and so left out: {absent}." * bool(absent),
        {},
        headline=True,
    )


STUDY = Study(
    "programs",
    "How do public XCS programs rank beside ours?",
    f"""Kovacs & Kerber made their suite to compare classifier systems. Here our XCS and UCS, xcsf
    and scikit-XCS learn its seven 6-bit functions, and the real 6-multiplexer. The other two
    programs come with the extra `peers`, and one that is not installed is left out.

    The study is sized for a few CPU-minutes, as those programs are far slower than the kernel. Each
    problem has {_RUNS} runs: of {_SIZES["suite"][1]:,} trials with N = {_SIZES["suite"][0]} on the
    suite, and of {_SIZES["real"][1]:,} trials with N = {_SIZES["real"][0]} on the multiplexer. That
    is too little for the hardest functions, so this ranks early learning, and not final quality.

    Each program gets the `standard` preset as far as it has the setting, and keeps its own
    operators. Nothing was tuned, and no other settings were tried. UCS is told the right action,
    where the others get only a reward. scikit-XCS always selects by tournament and the others here
    by roulette, which may account for part of any difference.""",
    [
        Criterion(
            f"{learner}-like-ours",
            "our own",
            f"On {words}, {_NAMES[learner]} makes between half and twice our XCS's mistakes.",
            "its wrong answers over those of our XCS",
            within_factor(2),
            partial(_against_ours, learner, group),
            group,
        )
        for learner in ADAPTERS
        for group, words in _GROUPS.items()
    ],
    _gather,
    _present,
)
