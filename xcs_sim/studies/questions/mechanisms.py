"""Why does |[O]| make a problem hard? The first three mechanisms of section 3.2, taken out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from xcs_sim.studies.contrasts import interval_cell, ratio
from xcs_sim.studies.criteria import Criterion, at_least, at_most, paper
from xcs_sim.studies.kovacs.setup import TRIALS
from xcs_sim.studies.questions.interventions import (
    SLOW_GA,
    Intervention,
    Outcome,
    outcomes,
    without,
)
from xcs_sim.studies.robustness import ROBUST, Robustness, one_at_a_time
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample, bootstrap, mean_interval
from xcs_theory.display.figures import COLOURS, DASHES, MARKERS, log_ticks, panels

Runs = Mapping[tuple[Intervention, int], Outcome]

SMALL, LARGE, _BETWEEN = 4, 64, (8, 16, 32)
_NAMES = {1: "less breeding", 2: "slower fitness", 3: "smaller basins"}
_PLAIN, _ALL = without(), without(*_NAMES)
_ALONE = {f"{n}, {name}": without(n) for n, name in _NAMES.items()}
_PAIRS = {f"{a} and {b}": without(a, b) for a, b in combinations(_NAMES, 2)}
_DRAWN = {"nothing": _PLAIN, **_ALONE, "all three": _ALL}
_EVEN_AND_SLOW = Intervention(even=True, settings=(("theta_ga", SLOW_GA),), stretch=5)
_OTHER_WAYS = {
    "1, by the slow GA alone": _EVEN_AND_SLOW._replace(even=False, stretch=10),
    "1, by even selection and the slow GA": _EVEN_AND_SLOW,
    "2, by `beta=0.5`": Intervention(settings=(("beta", 0.5),)),
    "3, by `p_wildcard=0`": Intervention(settings=(("p_wildcard", 0),)),
}
_RUNS, _FEW_RUNS, _CURVE_RUNS = 90, 30, 15
_QUARTER = 25


def _gather(lab: Lab) -> Runs:
    ends = SMALL, LARGE
    plan = [(_DRAWN, ends, _RUNS), (_DRAWN, _BETWEEN, _CURVE_RUNS)]
    plan += [(_PAIRS, ends, _FEW_RUNS), (_OTHER_WAYS, ends, _FEW_RUNS)]
    runs = {(w, size): n for ways, sizes, n in plan for w in ways.values() for size in sizes}
    return outcomes(lab, {key: lab.size(count, 2) for key, count in runs.items()})


def _gather_alone(lab: Lab) -> Runs:
    ways = _PLAIN, *_ALONE.values()
    return outcomes(lab, {(way, size): _RUNS for way in ways for size in (SMALL, LARGE)})


def shares(
    weights: Mapping[Intervention, float], runs: Runs, confidence: float, measure: str = "wait"
) -> Interval:
    """A weighted sum of the percentages of the effect that go with each intervention. The effect is
    a logarithm, so that making both problems slower alike explains nothing."""

    def total(*waits: Sample) -> Sample:
        logs = np.log([wait.mean(axis=-1) for wait in waits])
        effects = logs[1::2] - logs[::2]
        return 100 * np.tensordot(list(weights.values()), 1 - effects[1:] / effects[0], axes=1)

    ends = [runs[way, size] for way in (_PLAIN, *weights) for size in (SMALL, LARGE)]
    return bootstrap(total, *(getattr(outcome, measure) for outcome in ends), confidence=confidence)


overlap = partial(shares, {**dict.fromkeys(_ALONE.values(), 1), _ALL: -1})


def _share(way: Intervention, runs: Runs, confidence: float = 0.95) -> Interval:
    return shares({way: 1}, runs, confidence)


def _left_over(runs: Runs, confidence: float) -> Interval:
    estimate, low, high = _share(_ALL, runs, confidence)
    return Interval(100 - estimate, 100 - high, 100 - low)


def _figure(runs: Runs) -> Figure:
    figure, (curves, bars) = panels(2, height=3.7)
    sizes, places = (SMALL, *_BETWEEN, LARGE), []
    for series, (label, way) in enumerate(_DRAWN.items()):
        colour = COLOURS[series - 1] if series else "black"
        waits = np.array([mean_interval(runs[way, size].wait) for size in sizes])
        mean, low, high = waits.T / waits[0, 0]
        curves.fill_between(sizes, low, high, color=colour, alpha=0.15, linewidth=0)
        name = f"without {label.partition(',')[0]}" if series else "XCS as it is"
        curves.plot(sizes, mean, MARKERS[series], color=colour, ls=DASHES[series], ms=4, label=name)
        if series:
            share, least, most = _share(way, runs)
            bars.barh(series, share, 0.6, color=colour)
            bars.plot([least, most], [series, series], color="black", linewidth=1.2)
            end = max(most if np.isfinite(most) else share, 0)
            bars.text(end + 2, series, f"{round(share)}%", va="center")
            places.append(series)
    log_ticks(curves, sizes, "|[O]|")
    curves.set(yscale="log", ylabel=f"Wait for [O], over that at |[O]| = {SMALL}", ylim=(0.5, 26))
    curves.set_yticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    curves.minorticks_off()
    curves.legend(frameon=False, loc="upper left")
    bars.set_yticks(places, list(_DRAWN)[1:])
    bars.set(xlabel="Share of the effect that goes when it is taken out (%)", xlim=(-10, 112))
    bars.axvline(0, color="black", linewidth=0.8)
    bars.invert_yaxis()
    bars.grid(False, axis="y")
    bars.spines["left"].set_visible(False)
    bars.tick_params(axis="y", length=0)
    return figure


def _rows(ways: Mapping[str, Intervention], runs: Runs) -> list[Sequence[object]]:
    return [
        (
            *(label, len(large.wait), *(int(round(o.wait.mean(), -1)) for o in (small, large))),
            interval_cell(ratio(large.wait, small.wait, 0.95), 1),
            *(
                None if way == _PLAIN else interval_cell(shares({way: 1}, runs, 0.95, measure))
                for measure in ("wait", "established_wait")
            ),
            round(min(float(o.final.mean()) for o in (small, large)), 1),
        )
        for label, way in ways.items()
        for small, large in [(runs[way, SMALL], runs[way, LARGE])]
    ]


def _present(runs: Runs) -> Iterator[Exhibit]:
    caption = f"Bands and lines are 95% intervals. The shares compare |[O]| = {LARGE} with {SMALL}."
    yield Plot("shares", "The effect of |[O]|, without each mechanism", _figure(runs), caption)
    header = (
        *("taken out", "runs", f"wait at {SMALL}", f"wait at {LARGE}", "ratio"),
        *("share of the effect (%)", "the same, by established rules", "least final %[O]"),
    )
    caption = """Waits are in trials, and intervals have 95% confidence. Where the final %[O] is
    short of 100, some runs ended without all of [O], and a longer run would add to that wait. An
    established rule is experienced, and has at least a tenth of an even share of the population."""
    ways = {"nothing": _PLAIN, **_ALONE, **_PAIRS, "all three": _ALL}
    yield Sheet("summary", "Every combination", header, _rows(ways, runs), caption)
    caption = """A higher `beta` speeds the error's estimate as well as fitness. With
    `p_wildcard=0`, covering starts inside every basin, but further from the top where |[O]| is
    small."""
    yield Sheet("other-ways", "Other ways to do it", header, _rows(_OTHER_WAYS, runs), caption)
    yield from _remarks(runs)


def _remarks(runs: Runs) -> Iterator[Remark]:
    def percent(way: Intervention, measure: str = "wait") -> int:
        return round(shares({way: 1}, runs, 0.95, measure).estimate)

    breeding, _, basins = _ALONE.values()
    yield Remark(
        f"""A large [O] is hard partly because its rules breed less, and partly because the GA
        seldom finds them. How much each explains depends on the measure. By the paper's regret,
        evening out selection removes {percent(breeding)}% of the effect, and starting the search
        beside every rule {percent(basins)}%. If only established rules count, they remove
        {percent(breeding, "established_wait")}% and {percent(basins, "established_wait")}%. The
        slow rise of fitness explains little or nothing.""",
        {
            **dict.fromkeys(("breeding-large", "fitness-small", "basins-large"), "holds"),
            ROBUST: "holds",
        },
        headline=True,
    )
    yield Remark(
        f"""By regret the three shares add up to {sum(map(percent, _ALONE.values()))}%, but taking
        all three out removes {percent(_ALL)}%. So the shares are not parts of a whole, and most of
        the effect on regret is left unexplained.""",
        {"mechanisms-overlap": "holds", "mechanisms-suffice": "fails"},
    )
    small, large = (
        runs[_EVEN_AND_SLOW, size].wait.mean() / runs[_PLAIN, size].wait.mean()
        for size in (SMALL, LARGE)
    )
    yield Remark(
        f"""Even selection does not make rare niches breed as often as common ones. Adding
        `theta_ga={SLOW_GA}` does, and gives a share of {percent(_EVEN_AND_SLOW)}%. But it slows the
        small function {small:.0f}-fold and the large one {large:.0f}-fold. It narrows the gap by
        harming the small function, so its share says little about XCS as it is normally run.""",
        {"breeding-large": "holds"},
    )


def _criteria() -> Iterator[Criterion[Runs]]:
    offered = {
        "breeding": "specific rules reproduce less often",
        "fitness": "specific rules take longer to reach their full fitness",
        "basins": "the GA takes longer to hit the smaller basins of specific rules",
    }
    statistic = "share of the effect that goes with it, in percent"
    for (name, reason), way in zip(offered.items(), _ALONE.values(), strict=True):
        statement = f"One reason why difficulty grows with |[O]| is that {reason}."
        share, source = partial(_share, way), paper("section 3.2")
        yield Criterion(f"kk-{name}", source, statement, statistic, at_least(0), share)
    for (name, reason), way in zip(offered.items(), _ALONE.values(), strict=True):
        small = name == "fitness"
        yield Criterion(
            f"{name}-{'small' if small else 'large'}",
            "our pilot runs",
            f"That {reason} explains {'less' if small else 'more'} than a quarter of the effect.",
            statistic,
            at_most(_QUARTER) if small else at_least(_QUARTER),
            partial(_share, way),
        )
    yield Criterion(
        "mechanisms-overlap",
        "our pilot runs",
        "The mechanisms overlap: they explain less together than the sum of their shares.",
        "sum of the three shares less their joint share, in percent",
        at_least(0),
        overlap,
    )
    yield Criterion(
        "mechanisms-suffice",
        "our pilot runs",
        "Without all three, less than a quarter of the effect is left.",
        "share of the effect that is left, in percent",
        at_most(_QUARTER),
        _left_over,
    )


STUDY = Study(
    "kk-mechanisms",
    "Why does |[O]| make a problem hard?",
    f"""Kovacs & Kerber's section 3.2 offers four possible reasons, and tests none. Here the first
    three are taken out of XCS, alone and together. The measure is the wait for [O]: regret times
    the run's length, which is the mean number of trials for which a rule of [O] is missing. The
    effect of |[O]| is the logarithm of the wait at {LARGE} rules over that at {SMALL}, on the
    paper's 6-bit suite. Its two ends are left out: the constant has no inaccurate rule, and in
    parity a basin is the rule itself. A mechanism's share is the part of the effect that goes when
    it is taken out. Above 100%, the larger [O] comes sooner; below 0, the effect grows.

    1, less breeding: specific rules match less often, and so reproduce less. A `selection` operator
    evens out the rules within a niche, by dividing each one's fitness by the share of the inputs
    that it matches.

    2, slower fitness: new rules start unfit, and specific ones take longer to catch up. The same
    operator selects by accuracy times numerosity, which is what fitness tends to. A rule's error
    must still be learnt from its matches.

    3, smaller basins: search goes from specific rules to general ones, and seldom hits the basin of
    a specific rule. Runs start with two untried rules in every basin, each one mutation short of
    its rule of [O]. That also spares them the inaccurate rules of covering, so this share may hold
    some of the paper's fourth reason, the share of inaccurate rules.

    The settings are otherwise the preset `kovacs2001`. Runs have {TRIALS:,} trials, or 5 to 10
    times as many under the slow GA (`theta_ga={SLOW_GA}`) of the last table. The margin of a
    quarter was chosen after pilot runs on another seed. Even selection was chosen as the test of
    breeding after results on seed 0 had been seen, so only other seeds can confirm its
    verdicts.""",
    tuple(_criteria()),
    _gather,
    _present,
    robustness=Robustness(
        ("breeding-large", "fitness-small", "basins-large"),
        [
            *one_at_a_time(population_size=1000, p_wildcard=0.5, mu=0.08),
            *one_at_a_time(specify=False, mutation="free"),
            {"beta": 0.1, "beta_p": 0.1},
        ],
        share=1 / 3,
        gather=_gather_alone,
    ),
)
