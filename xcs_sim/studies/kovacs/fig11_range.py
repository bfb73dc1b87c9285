"""Figure 11: difficulty against the range of the rewards."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import difference, least
from xcs_sim.studies.criteria import Criterion, at_least, at_most, paper, within_factor
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret, summary
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import MEANS_CAPTION, draw_means
from xcs_sim.validation.statistics import Interval, Sample, bootstrap
from xcs_theory.display.figures import legend_above, log_ticks, one_panel
from xcs_theory.problems.problem import TOLERANCE_SHARE, mean_and_error

RANGES = (100, 200, 400, 800, 1600, 2400, 3200, 4000, 5000, 6400, 10_000, 20_000)
_EARLY, _DIP = RANGES[1:5], 800
# The range at which epsilon_0 reaches the error of a rule that mixes the payoffs 100 and 0.
COLLAPSE = mean_and_error({100: 0.5, 0: 0.5})[1] / TOLERANCE_SHARE


class Runs(NamedTuple):
    """By range: as in the paper; with the large reward alone; with the looser tolerance alone."""

    both: dict[int, Results]
    reward: dict[int, Results]
    tolerance: dict[int, Results]


_LABELS = "as in the paper", "large reward, tolerance held", "looser tolerance, rewards held"


def _gather(lab: Lab, ranges: tuple[int, ...] = RANGES) -> Runs:
    small = partial(arm, runs=lab.size(400, 10), population_size=500)
    held = partial(small, runs=lab.size(200, 5), error_scale="absolute")
    both = {x: small(f"kk:fig10,{x}") for x in ranges}
    reward = {x: held(f"kk:fig10,{x}", epsilon_0=TOLERANCE_SHARE * RANGES[0]) for x in ranges}
    tolerance = {x: held(f"kk:fig10,{RANGES[0]}", epsilon_0=TOLERANCE_SHARE * x) for x in ranges}
    return Runs(*lab.run_groups(both, reward, tolerance))


def _change(arms: dict[int, Results], x: int, confidence: float) -> Interval:
    return difference(regret(arms[x]), regret(arms[RANGES[0]]), confidence)


def halfway(*samples: Sample) -> Sample:
    """The last range at which mean regret rises through the middle of its least and greatest."""
    means = np.stack([sample.mean(axis=-1) for sample in samples], axis=-1)
    excess = means - (means.min(axis=-1, keepdims=True) + means.max(axis=-1, keepdims=True)) / 2
    before, after, logs = excess[..., :-1], excess[..., 1:], np.log(RANGES)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = logs[:-1] + np.diff(logs) * before / (before - after)
    last: Sample = np.fmax.reduce(np.where((before < 0) & (after >= 0), crossings, np.nan), axis=-1)
    return np.exp(last)


def _share_from_reward(runs: Runs, confidence: float) -> Interval:
    def share(start: Sample, dip: Sample, without: Sample) -> Sample:
        low = dip.mean(axis=-1)
        result: Sample = (without.mean(axis=-1) - low) / (start.mean(axis=-1) - low)
        return result

    arms = runs.both[RANGES[0]], runs.both[_DIP], runs.tolerance[_DIP]
    return bootstrap(share, *map(regret, arms), confidence=confidence)


_REMARKS = (
    Remark(
        """A wider reward range first helps a little, then prevents learning. From a range of 5,000,
        most runs never answer every input correctly. The cause is that the error tolerance grows
        with the range: with the tolerance held, regret does not rise under any setting tried.""",
        {
            ROBUST: "holds",
            "kk-range-dips": "holds",
            "kk-range-rises": "holds",
            "kk-range-rise-cause": "holds",
        },
        headline=True,
    ),
    Remark(
        """Learning is halfway lost somewhat before the predicted range. With the tolerance
        loosened alone it is lost earlier still, so the large reward itself helps. This study did
        not measure why.""",
        {"kk-range-collapse": "holds", "kk-range-dip-cause": "holds"},
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, axes = one_panel()
    for series, (label, arms) in enumerate(zip(_LABELS, runs, strict=True)):
        draw_means(axes, RANGES, [regret(results) for results in arms.values()], label, series)
    axes.axvline(COLLAPSE, color="black", ls=(0, (4, 3)), lw=1, label="predicted collapse")
    log_ticks(axes, (100, 300, 1000, 3000, 10_000, 20_000), "Reward range")
    axes.set(ylabel="Regret", ylim=(0, None))
    title = "Figure 11: regret against the reward range"
    yield Plot("figure-11", title, legend_above(figure, 2), MEANS_CAPTION)
    yield summary({f"range {x}": results for x, results in runs.both.items()})
    controls = zip(_LABELS[1:], runs[1:], strict=True)
    labelled = {f"{label}, {x}": arms[x] for label, arms in controls for x in RANGES}
    yield summary(labelled, "controls")._replace(shown=False)


STUDY = Study(
    "kk-range",
    "Difficulty and the reward range (figure 11)",
    f"""XCS learns 4-bit parity with 500 rules. The payoffs are 100 and 0, but for the input 1111,
    where the right action pays the whole range. The paper's text does not list its ranges; ours go
    from {RANGES[0]} to {RANGES[-1]:,}.

    Errors are divided by the range, so a wider range changes two things at once: one reward grows,
    and the tolerance `epsilon_0` loosens. Two controls change one each. A rule that mixes the
    payoffs 100 and 0 has an error of 50, so we predict a collapse at a range of {COLLAPSE:,.0f},
    where 50 is within the tolerance.\n\n{SETUP}""",
    (
        Criterion(
            "kk-range-dips",
            paper("section 3.3"),
            "As the range grows, the problem first gets easier.",
            "lowest regret at ranges 200 to 1,600, less that at 100",
            at_most(0),
            lambda runs, c: least([partial(_change, runs.both, x) for x in _EARLY], c),
        ),
        Criterion(
            "kk-range-rises",
            paper("section 3.3"),
            "A very wide range makes the problem harder.",
            "regret at range 20,000, less that at 100",
            at_least(0),
            lambda runs, c: _change(runs.both, RANGES[-1], c),
        ),
        Criterion(
            "kk-range-rise-cause",
            paper("section 3.3"),
            "The rise comes from dividing errors by the range.",
            "regret at range 20,000, less that at 100, with the tolerance held",
            at_most(0.02),
            lambda runs, c: _change(runs.reward, RANGES[-1], c),
        ),
        Criterion(
            "kk-range-dip-cause",
            paper("section 3.3"),
            "The dip may come from the large errors of rules that meet the extreme reward.",
            f"regret added at range {_DIP} by taking the large reward away, in depths of the dip",
            at_least(0.5),
            _share_from_reward,
        ),
        Criterion(
            "kk-range-collapse",
            "after section 3.3",
            "Learning collapses where the tolerance reaches an overgeneral rule's error.",
            "range at which regret is halfway from its least to its greatest",
            within_factor(1.5, COLLAPSE),
            lambda runs, c: bootstrap(halfway, *map(regret, runs.both.values()), confidence=c),
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(
        ("kk-range-dips", "kk-range-rises", "kk-range-rise-cause"),
        OPEN_SETTINGS,
        gather=partial(_gather, ranges=(RANGES[0], *_EARLY, RANGES[-1])),
    ),
)
