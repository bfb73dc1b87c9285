"""Does MHD matter once |[O]| is fixed? A regression over many functions."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import special

from xcs_sim.studies.contrasts import interval_cell
from xcs_sim.studies.criteria import FOLLOW_UP, Accepted, Criterion, at_least, readings, within
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, TRIALS, arm, regret
from xcs_sim.studies.robustness import Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.drawing import draw_means
from xcs_sim.validation.statistics import Interval, Sample
from xcs_theory.analysis import analyze
from xcs_theory.display.figures import COLOURS, legend_above, panels
from xcs_theory.loading import load_problem
from xcs_theory.rulesets.solve import solve
from xcs_theory.suites.members import Member, member
from xcs_theory.suites.symmetry import fingerprint

_LENGTH, _SIZES, _RUNS, _BINS = 6, range(16, 33), 3, 8
# Leaves often merge, so a tree needs more splits than its [O] has conditions.
_SPLITS = range(8, 25)
_SMALL = within(5, of=0)
# What each model holds fixed, besides |[O]|.
_MODELS = {
    "size-fixed": (),
    "general-rules-fixed": ("general_size",),
    "specificity-fixed-too": ("general_size", "specificity"),
}
_HELD = {
    "size-fixed": "|[O]|",
    "general-rules-fixed": "|[O]| and the number of maximally general rules",
    "specificity-fixed-too": "|[O]|, the number of maximally general rules and [O]'s specificity",
}


class Problems(NamedTuple):
    """The functions, each with its runs' mean regret and their mean `mastered_at`."""

    members: list[Member]
    regrets: Sample
    times: Sample

    def column(self, name: str) -> Sample:
        return np.array([getattr(each, name) for each in self.members], dtype=float)

    def residual(self, values: Sample, held: Sequence[str]) -> tuple[Sample, Sample]:
        """What |[O]| and the `held` metrics leave unexplained, and each problem's leverage."""
        sizes = self.column("size")
        design = np.column_stack([sizes[:, None] == np.unique(sizes), *map(self.column, held)])
        inverse = np.linalg.pinv(design.astype(float))
        return values - design @ (inverse @ values), (design * inverse.T).sum(axis=1)

    def spread(self, metric: str) -> float:
        """The standard deviation among problems of one |[O]|."""
        return float(self.residual(self.column(metric), ())[0].std())


def random_tree(random: np.random.Generator, splits: int) -> str:
    """The outputs of a decision tree. Each split reads a new bit at a random leaf, and flips the
    output on one side of it."""
    grid = np.zeros((2,) * _LENGTH, dtype=int)
    splittable = ["#" * _LENGTH]
    for _ in range(splits):
        leaf = splittable.pop(random.integers(len(splittable)))
        bit = random.choice([place for place, symbol in enumerate(leaf) if symbol == "#"])
        halves = [leaf[:bit] + value + leaf[bit + 1 :] for value in random.permutation(["0", "1"])]
        grid[tuple(slice(None) if symbol == "#" else int(symbol) for symbol in halves[0])] ^= 1
        splittable += [half for half in halves if "#" in half]
    return "".join(map(str, grid.ravel()))


def _drawn(seed: int) -> Iterator[Member]:
    random, seen = np.random.default_rng(seed), set()
    while True:
        outputs = random_tree(random, int(random.choice(_SPLITS)))
        problem = load_problem(f"bits:{outputs}")
        if solve(problem, ties=False).size in _SIZES and (key := fingerprint(outputs)) not in seen:
            seen.add(key)
            if (found := analyze(problem)).canonical:
                yield member(found)


@lru_cache(maxsize=1)
def _members(seed: int, count: int) -> list[Member]:
    """Each row of the robustness table has the same."""
    return list(islice(_drawn(seed), count))


def _gather(lab: Lab) -> Problems:
    members = _members(lab.seed, round(lab.size(3000, 80) * lab.share))
    # A seed each, as the interval takes the functions to be independent.
    runs = lab.run({m.spec: arm(m.spec, _RUNS, seed=n) for n, m in enumerate(members)})
    regrets = np.array([regret(results) for results in runs.values()])
    times = np.minimum([results.values("mastered_at") for results in runs.values()], TRIALS)
    return Problems(members, regrets.mean(axis=1), times.mean(axis=1))


def effect(
    metric: str, held: Sequence[str], problems: Problems, confidence: float, on: str = "regrets"
) -> Interval:
    """The change in the regrets or the times, in percent of their mean, for one `spread` of a
    metric.

    Least squares, with an interval that allows for unequal variances (MacKinnon and White's HC3).
    """
    x, leverage = problems.residual(problems.column(metric), held)
    difficulty = getattr(problems, on)
    y, _ = problems.residual(difficulty, held)
    slope, leverage = x @ y / (x @ x), leverage + x**2 / (x @ x)
    # A problem that is alone in its size has a leverage of 1, and no say in the slope.
    error = np.linalg.norm(x * (y - slope * x) / np.maximum(1 - leverage, 1e-6)) / (x @ x)
    half = special.stdtrit(len(x) - leverage.sum(), (1 + confidence) / 2) * error
    scale = 100 * problems.spread(metric) / difficulty.mean()
    return Interval(*(scale * np.array([slope, slope - half, slope + half])).tolist())


def _effects(problems: Problems) -> Sheet:
    rows = []
    models = [("mhd", held) for held in _MODELS.values()]
    for metric, held in (*models, ("general_size", ("mhd",)), ("specificity", ("mhd",))):
        effects = (effect(metric, held, problems, 0.95, on) for on in ("regrets", "times"))
        cells = (interval_cell(interval, 1) for interval in effects)
        rows.append((metric, ", ".join(("size", *held)), round(problems.spread(metric), 3), *cells))
    header = "metric", "held fixed", "its SD", "effect on regret (%)", "on learning time (%)"
    caption = (
        f"{len(problems.members):,} functions, with a mean regret of {problems.regrets.mean():.3f}."
        " `size` is |[O]|, and `general_size` the number of maximally general rules."
        " Intervals have 95% confidence."
    )
    return Sheet("summary", "Effects on difficulty", header, rows, caption)


_HEADLINE_CLAIMS = "mhd-harder/size-fixed", "mhd-harder/general-rules-fixed", "mhd-time/size-fixed"
_REMARKS = (
    Remark(
        """A greater Hamming distance between the rules of [O] delays finding them, but hardly
        changes the learning time. That is among random 6-bit functions of one |[O]|. The delay
        remains when the number of maximally general rules is held fixed.""",
        dict.fromkeys(_HEADLINE_CLAIMS, "holds"),
        headline=True,
    ),
    Remark(
        """One standard deviation of MHD goes with over 5% more regret. That 5% is our margin for
        "little difference". The paper says only that the effect is not very strong.""",
        {"mhd-negligible/size-fixed": "fails", "mhd-negligible/general-rules-fixed": "fails"},
    ),
    Remark(
        """Holding [O]'s specificity fixed too does not remove the effect. The paper supposes that
        rules that lie close together are found from one another by crossover and mutation. We have
        not tested that, and the preset's niche mutation cannot turn one rule of [O] into another of
        its action. This is a regression, so a metric that it leaves out could still be the
        cause.""",
        {"mhd-negligible/specificity-fixed-too": "fails"},
    ),
)


def _present(problems: Problems) -> Iterator[Exhibit]:
    figure, all_axes = panels(2, height=3.6)
    all_axes[1].sharey(all_axes[0])
    for axes, (model, held) in zip(all_axes, _MODELS.items(), strict=False):
        x, y = (problems.residual(v, held)[0] for v in (problems.column("mhd"), problems.regrets))
        y = 100 * y / problems.regrets.mean()
        axes.plot(x, y, ".", ms=2, alpha=0.3, color=COLOURS[-1], label="a function")
        bins = np.array_split(np.argsort(x), _BINS)
        draw_means(axes, [x[b].mean() for b in bins], [y[b] for b in bins], "mean of an eighth")
        axes.set(xlabel="MHD, less that expected", ylim=(-100, 100))
        axes.set(ylabel="Regret, less that expected (% of mean)")
        axes.set_title(f"At one {_HELD[model]}", fontsize=10)
    caption = "Bands are 95% intervals over functions. Points beyond ±100% are not drawn."
    yield Plot("effect", "Regret against MHD", legend_above(figure), caption)
    yield _effects(problems)
    rows = [
        (
            f"{int(m.spec[5:], 2):#018x}",
            m.size,
            round(m.mhd, 4),
            m.general_size,
            round(m.specificity, 4),
            round(float(mean), 4),
            round(time),
        )
        for m, mean, time in zip(*problems, strict=True)
    ]
    header = "outputs_hex", "size", "mhd", "general_size", "specificity", "regret", "mastered_at"
    yield Sheet("functions", "Functions", header, rows, shown=False)


def _claim(
    name: str, source: str, statement: str, rule: Accepted, on: str = "regrets"
) -> list[Criterion[Problems]]:
    def measure(model: str, problems: Problems, confidence: float) -> Interval:
        return effect("mhd", _MODELS[model], problems, confidence, on)

    def statistic(model: str) -> str:
        return f"effect of MHD at one {_HELD[model]}"

    return readings(name, source, statement, statistic, rule, measure, _MODELS)


STUDY = Study(
    "mhd",
    "Does MHD matter once |[O]| is fixed?",
    f"""Kovacs & Kerber compare four functions, which differ in more than their mean Hamming
    distance (MHD). Here the functions are random decision trees over {_LENGTH} bits, with |[O]|
    from {_SIZES[0]} to {_SIZES[-1]}, and no two are symmetric. Each gets {_RUNS} runs, and
    intervals are taken over functions. MHD is the least among a function's tied optima.

    Regret is regressed on MHD, with a level of its own for each |[O]|. An effect is the change in
    regret, in percent of the mean regret, when MHD grows by one standard deviation of functions
    that share an |[O]|. A follow-up does the same for the learning time, which is the number of
    trials until every input is answered correctly. It was added after pilot runs on another
    seed.\n\n{SETUP}""",
    (
        *_claim(
            "mhd-harder", "after K&K section 3.4", "A greater MHD gives more regret.", at_least(0)
        ),
        *_claim(
            "mhd-negligible",
            "after K&K section 4",
            "MHD makes little difference to regret.",
            _SMALL,
        ),
        *_claim(
            "mhd-time",
            FOLLOW_UP,
            "MHD makes little difference to the learning time.",
            _SMALL,
            "times",
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(_HEADLINE_CLAIMS, OPEN_SETTINGS, share=0.15),
)
