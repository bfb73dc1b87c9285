"""An experiment's runs in a few numbers, and as tidy rows."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.kernel.state import CURVES
from xcs_sim.learners.parameters import system_name
from xcs_sim.prediction.memorising import MEMORISING_NOTE, memorises
from xcs_sim.runs.results import COMPACT_MEASURES, MEASURES, TEST_MEASURES, TIMES
from xcs_sim.validation.claims import by_reason, finite, span
from xcs_sim.validation.statistics import (
    FEWEST_FOR_A_MEAN,
    FEWEST_FOR_A_MEDIAN,
    Interval,
    Range,
    Sample,
    coincide,
    contrast_interval,
    mean_interval,
    median_interval,
    rounded,
    superiority,
    weighted_sum,
)
from xcs_theory.display import cell, counted, listed
from xcs_theory.display.document import Block, Grid, Text

BAND = (10, 90)
_ATTRIBUTES_SHOWN = 20
_MEANINGS = {
    "solved_at": "trials until 990 of the last 1,000 answers are correct",
    "mastered_at": "trials until every input is answered correctly",
    "lasting_at": "trials until it is mastered with no later relapse",
    "performance": "share of correct answers at the end",
    "macroclassifiers": "distinct rules at the end",
    "specificity": "specificity of the final rules, from 0 to 1",
    "percent_optimal": "% of the optimal rules present at the end",
    "percent_established": "% of the optimal rules that are experienced and numerous",
    "regret": "share of the optimal rules missing, over the whole run",
    "mean_loss": "share of wrong answers over the whole run",
    "test_accuracy": "share of test rows classified correctly",
    "test_accuracy_unseen": "accuracy on test inputs that were not trained on",
    "balanced_accuracy": "test accuracy, averaged over the classes",
    "compact_rules": "rules in a compact list, on average",
    "compact_test_accuracy": "test accuracy of the compact list",
}
_SEQUENTIAL_MEANINGS = {
    "solved_at": "trials until the last 100 episodes are nearly optimal",
    "mastered_at": "trials until every state gets an optimal action",
    "mean_loss": "loss over the whole run: 0 is optimal, 1 is random",
}
_RULE_SET_MEANINGS = {
    "cover": "a cover (the fewest accurate rules, if they may overlap)",
    "general": "all the maximally general rules",
    "best": "the best action map (the fewest rules that give each input a best action)",
}
_GOALS = {
    "solved_at": "solved",
    "mastered_at": "mastered",
    "lasting_at": "shown to stay mastered",
}
CURVE_HEADER = ("trial", "curve", "mean", f"percentile_{BAND[0]}", f"percentile_{BAND[1]}")
INTERVAL_METHODS = (
    "Intervals have 95% confidence. For a mean, the interval is Student's, widened for skewness. "
    "For a median, it comes from order statistics. For a difference, the two arms' intervals are "
    "combined by Zou and Donner's method."
)


class Summary(NamedTuple):
    """Times are summarised by their median, which censoring leaves true; the rest by their mean."""

    measure: str
    centre: Interval
    censored: int


def meaning(measure: str, experiments: Iterable[Experiment]) -> str:
    """What a measure is, in a few words. It can differ among the experiments' problems."""

    def of(experiment: Experiment) -> str:
        if name := measure.partition("[")[2].removesuffix("]"):
            rows = "the training rows of " if experiment.holdout else ""
            return f"share of correct answers on {rows}class {name}"
        if not experiment.problem.transitions:
            return _MEANINGS[measure]
        if measure == "performance":
            return f"{experiment.measure(measure).label.lower()} at the end"
        return (_MEANINGS | _SEQUENTIAL_MEANINGS)[measure]

    return ", or ".join(dict.fromkeys(map(of, experiments)))


def measured(results: Results) -> list[str]:
    """The measures to show, in order. Accuracy on unseen inputs is shown only if it can differ."""
    holdout, names = results.experiment.holdout, list(MEASURES)
    absent = set(results.reasons)
    if not (holdout and holdout.repeats_inputs):
        absent.update(["test_accuracy_unseen"] if holdout else TEST_MEASURES)
    if not results.experiment.compact:
        absent.update(COMPACT_MEASURES)
    shown = dict.fromkeys(
        (*TIMES, *names[: names.index("test_accuracy")], *TEST_MEASURES, *COMPACT_MEASURES, *names)
    )
    return [measure for measure in (*shown, *results.class_measures) if measure not in absent]


def unseen_note(results: Results) -> str | None:
    """How many rows the accuracy on unseen inputs rests on, since they may be very few."""
    if "test_accuracy_unseen" not in measured(results):
        return None
    counts = np.array(results.unseen_rows)[~np.isnan(results.values("test_accuracy_unseen"))]
    return (
        "Some test rows have the same input as a training row. test_accuracy_unseen is measured "
        f"on the other test rows: on average {counts.mean():,.0f} in a run, in {len(counts)} of "
        f"{counted(len(results.runs), 'run')}."
    )


def _present(values: Sample) -> Sample:
    """A run whose folds leave no input unseen has no accuracy on unseen inputs."""
    return values if np.isnan(values).all() else values[~np.isnan(values)]


def range_of(measure: str, experiment: Experiment, near: float = 0) -> Range:
    """The values that a measure can take, with a time's grid as it is `near` some trial."""
    declared = experiment.measure(measure)
    steps = {
        "solved_at": 1,
        "mastered_at": max(10, near // 100),
        "lasting_at": experiment.record_every,
    }
    return Range(declared.least, declared.most, steps.get(measure, 0))


def centre_interval(
    values: Sample, measure: str, experiment: Experiment, confidence: float = 0.95
) -> Interval:
    """The median of a time, or the mean of any other measure, with its interval."""
    within = range_of(measure, experiment, values[np.isfinite(values)].max(initial=0))
    return (median_interval if measure in TIMES else mean_interval)(values, confidence, within)


def summarise(results: Results) -> list[Summary]:
    samples = {measure: _present(results.values(measure)) for measure in measured(results)}
    return [
        Summary(
            name, centre_interval(values, name, results.experiment), int(np.isinf(values).sum())
        )
        for name, values in samples.items()
    ]


def with_interval(interval: Interval) -> str:
    """Such as "940 (810 to 1100)". An interval that has neither end is left out."""
    estimate, low, high = rounded(interval)
    if finite(estimate) is None:
        return "not reached" if estimate == np.inf else "unknown"
    ends = f" ({span(low, high)})" if np.isfinite([low, high]).any() else ""
    return f"{cell(estimate)}{ends}"


def unreached(times: Sequence[str], count: int, runs: int) -> str:
    """A sentence saying that `count` of the runs have none of these times."""
    # A run that is never solved, or never mastered, cannot stay so.
    implied = "lasting_at" if {"solved_at", "mastered_at"} & set(times) else None
    goals = [_GOALS[time] for time in times if time != implied]
    missed = f"neither {listed(goals, 'nor')}" if goals[1:] else f"not {goals[0]}"
    which = f"{count:,} of {counted(runs, 'run')}" if runs > 1 else "this run"
    return f"In {which}, the problem was {missed} within the trials allowed."


def _is_wide_though_runs_agree(summary: Summary, results: Results) -> bool:
    values, (_, low, high) = _present(results.values(summary.measure)), summary.centre
    return (
        summary.measure not in TIMES
        and len(values) >= FEWEST_FOR_A_MEAN
        and coincide(values.min(), values.max())
        and low < high
        and bool(np.isfinite([low, high]).any())
    )


def summary_table(results: Results) -> Iterator[Block]:
    """The table of measures, and how to read it."""
    summaries, runs = summarise(results), len(results.runs)
    rows = [
        (each.measure, with_interval(each.centre), meaning(each.measure, [results.experiment]))
        for each in summaries
    ]
    yield Grid(("measure", "value (95% interval)", "meaning"), rows)
    if runs > 1:
        timed = any(each.measure in TIMES for each in summaries)
        which = (
            "Numbers of trials are medians over the runs, and other values" if timed else "Values"
        )
        yield Text("aside", f"{which} are means{'' if timed else ' over the runs'}.")
    if agreed := [each.measure for each in summaries if _is_wide_though_runs_agree(each, results)]:
        yield Text(
            "aside",
            f"Every run had the same {listed(agreed)}. But {counted(runs, 'run')} cannot rule out "
            "that some further runs would be very different, and the interval allows for that. "
            "More runs make it narrower.",
        )
    # Times that the same runs lack share a sentence.
    times = (each.measure for each in summaries if each.censored)
    lacking = ((name, tuple(np.flatnonzero(np.isinf(results.values(name))))) for name in times)
    for censored, names in by_reason(lacking).items():
        yield Text("aside", unreached(names, len(censored), runs))


def shortfalls(experiments: Iterable[Experiment]) -> list[str]:
    """Why too few runs show no interval, and why too short a run is never solved."""
    found = []
    for experiment in experiments:
        if experiment.runs < FEWEST_FOR_A_MEDIAN:
            found.append(
                f"An interval needs at least {FEWEST_FOR_A_MEAN} runs for a mean, and "
                f"{FEWEST_FOR_A_MEDIAN} for a median number of trials."
            )
        if experiment.horizon < (window := experiment.scale.window):
            found.append(
                f"solved_at and lasting_at are judged over {window:,} trials, so a shorter run "
                "never reaches them."
            )
    return list(dict.fromkeys(found))


def absences(results: Results) -> list[str]:
    """Why measures are missing, with a sentence for each reason."""
    shared = by_reason(results.reasons.items())
    return [f"There is no value for {listed(names, 'or')}: {why}." for why, names in shared.items()]


def summary_blocks(results: Results) -> Iterator[Block]:
    """What was run, the table of measures, and what qualifies them."""
    experiment = results.experiment
    problem, parameters, until = experiment.problem, experiment.parameters, experiment.until
    numbered = f", from run {experiment.first_run}" if experiment.first_run else ""
    what = system_name(parameters)
    if "trials" not in results.not_given:
        length = f"{'up to ' if until else ''}{counted(experiment.horizon, 'trial')}"
        what = f"{length}, {what}"
        if "rules" not in results.not_given:
            what += f", N = {parameters.population_size}"
    yield Text(
        "aside",
        f"{problem.name}: {counted(experiment.runs, 'run')} of {what}, seed "
        f"{experiment.seed}{numbered}",
    )
    yield from summary_table(results)
    other_rule_set = results.ties and experiment.against != "optimal"
    lines = (
        other_rule_set
        and f"Here 'the optimal rules' means {_RULE_SET_MEANINGS[str(experiment.against)]}, "
        "not [O].",
        results.caveat,
        memorises(parameters) and MEMORISING_NOTE,
        experiment.holdout and f"test_accuracy is measured {experiment.holdout}.",
        unseen_note(results),
        *shortfalls([experiment]),
        until
        and f"Each run stops as soon as the problem is {until}, and its measures are taken at "
        "that point.",
        problem.dont_cares
        and f"The problem leaves out {counted(problem.dont_cares, 'possible input')}, on which a "
        "rule may say anything.",
        *absences(results),
        (speed := results.trials_per_cpu_second) and f"Speed: {speed:,.0f} trials per CPU-second.",
    )
    yield from (Text("aside", str(line)) for line in lines if line)


def list_blocks(results: Results) -> Iterator[Block]:
    if results.experiment.compact:
        yield Text("heading", f"The compact list of run {results.runs[0].run}")
        yield from results.decision_list().blocks()


def data_blocks(results: Results) -> Iterator[Block]:
    """The confusion matrix, and the attributes that the rules use most."""
    if results.confusion:
        yield from results.confusion.blocks()
    if use := results.attribute_use:
        use.sort(key=lambda row: (-row.get("compact", 0), -row["population"]))
        header = ["attribute", "share of the population's rules", "rules in the compact list"]
        rows = [[name, *(round(n, 2) for n in own)] for name, *own in map(dict.values, use)]
        yield Text("heading", "Attributes that the rules use")
        yield Grid(header[: len(rows[0])], rows[:_ATTRIBUTES_SHOWN], "numbers")
        if more := len(rows[_ATTRIBUTES_SHOWN:]):
            yield Text("aside", f"and {more:,} more; --json lists them all")


def comparable(arms: Sequence[Results], measure: str) -> list[Sample]:
    """Each arm's values. Times and `mean_loss` are taken up to the end of the shortest arm, since
    a longer run has more time to arrive, and more trials to spread its early errors over."""
    end = min(arm.experiment.horizon for arm in arms)

    def cut(arm: Results) -> Sample:
        values = arm.values(measure)
        if measure in TIMES:
            return np.where(values > end, np.inf, values)
        if measure == "mean_loss" and measure not in arm.reasons and arm.experiment.horizon > end:
            return np.array([arm.experiment.scale.mean_loss(run, end) for run in arm.runs])
        return values

    return list(map(cut, arms))


def compare(results: Results, baseline: Results, measure: str) -> tuple[Interval, float]:
    """The difference of the centres with its 95% interval, and the effect size A."""
    samples = list(map(_present, comparable([results, baseline], measure)))
    experiments = results.experiment, baseline.experiment
    return centre_difference(samples, measure, experiments), superiority(*samples)


def centre_difference(
    samples: Sequence[Sample],
    measure: str,
    experiments: Sequence[Experiment],
    confidence: float = 0.95,
) -> Interval:
    """The first sample's centre less the second's."""
    if measure not in TIMES:
        ranges = [range_of(measure, each) for each in experiments]
        return contrast_interval((1, -1), samples, confidence, ranges)
    # A censored median is known only to be past the end of the runs.
    end = min(each.horizon for each in experiments)
    medians = (
        centre_interval(sample, measure, experiment, confidence)
        for sample, experiment in zip(samples, experiments, strict=True)
    )
    return weighted_sum((1, -1), [each._replace(low=min(each.low, end)) for each in medians])


def band(curves: Sample) -> Sample:
    """Curves (runs, points) to their mean and the BAND's percentiles: shape (3, points)."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.vstack([curves.mean(axis=0), np.percentile(curves, BAND, axis=0)])


def arrived(results: Results, trials: Sample) -> Sample:
    """The share of runs that had reached the goal of `until` by each of these `trials`."""
    times = np.sort(results.values(f"{results.experiment.until}_at"))
    return np.searchsorted(times, trials, "right") / len(times)


def curve_rows(results: Results) -> Iterator[tuple[object, ...]]:
    """The rows under CURVE_HEADER. Means end with the shortest run, as only slow runs are left
    after it. The curve `arrived` goes on to the longest."""
    trials = results.recorded_trials
    shared = trials <= min(run.trials for run in results.runs)
    for name in CURVES[1:]:
        for trial, point in zip(trials[shared], band(results.curves(name)).T[shared], strict=True):
            yield int(trial), name, *map(finite, point)
    if results.experiment.until:
        for trial, share in zip(trials, arrived(results, trials), strict=True):
            yield int(trial), "arrived", float(share), None, None
