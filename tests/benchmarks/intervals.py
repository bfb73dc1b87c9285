"""How often each printed interval holds the true value, and each test raises a false alarm.

A pool of real runs stands for the truth, and small experiments are drawn from it. These problems
played no part in choosing the intervals' constants.
"""

from collections import defaultdict

import numpy as np
from scipy import stats

from xcs_sim import run
from xcs_sim.runs.results import TIMES
from xcs_sim.studies.contrasts import censored_ratio
from xcs_sim.validation.ranking import LEVEL, ranked
from xcs_sim.validation.statistics import bootstrap, ratio_interval, share_interval
from xcs_sim.validation.summaries import centre_difference, centre_interval, measured
from xcslab.cli.output import print_table

# problem, settings, trials
CASES = (
    ("mux:6", {"population_size": 250, "selection": "tournament"}, 3000),
    ("majority:3", {}, 1500),
    ("carry:6", {"population_size": 400}, 3000),
    ("hidden-parity:3,5", {}, 3000),
    ("parity:4", {"learner": "ucs", "population_size": 200}, 1500),
    ("woods1", {"population_size": 600}, 250),
)
RUNS = (2, 3, 5, 10, 20, 30)
POOL, DRAWS = 400, 400


def holds(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def coverage(results, measure, runs, confidence, draws, generator):
    """By kind of interval, the share of `draws` that hold the truth. The mean's median width
    over Student's comes with it. A comparison is between two samples of the one pool."""
    pool, experiment, seen = results.values(measure), results.experiment, defaultdict(list)
    timed = measure in TIMES
    truth, kind = (np.median(pool), "median") if timed else (pool.mean(), "mean")
    widths = []
    for first, second in generator.choice(pool, (draws, 2, runs)):
        a, b = (centre_interval(each, measure, experiment, confidence) for each in (first, second))
        seen[kind].append(holds(a, truth))
        gap = centre_difference((first, second), measure, [experiment] * 2, confidence)
        seen[f"difference of {kind}s"].append(holds(gap, 0))
        if timed and np.isfinite(truth):
            seen["ratio of medians"].append(holds(ratio_interval(a, b), 1))
            pairs = censored_ratio(first, second, (experiment.horizon,) * 2, confidence)
            seen["median ratio of pairs"].append(holds(pairs, 1))
        elif not timed and runs > 2 and np.ptp(first):
            student = 2 * stats.t.ppf((1 + confidence) / 2, runs - 1) * stats.sem(first)
            widths.append((a.high - a.low) / student)
    return {name: np.mean(hits) for name, hits in seen.items()}, widths and np.median(widths)


def exact_share_coverage(runs, confidence):
    """The least over a grid of true shares."""
    intervals = np.array([share_interval(k, runs, confidence)[1:] for k in range(runs + 1)])
    shares = np.linspace(0.005, 0.995, 199)[:, None]
    inside = (intervals[:, 0] <= shares) & (shares <= intervals[:, 1])
    return (stats.binom.pmf(np.arange(runs + 1), runs, shares) * inside).sum(axis=1).min()


def false_alarms(pools, measure, runs, generator):
    """Of rankings of three arms that are all the same: by some pair, and by Friedman's test."""
    alarms = []
    for _ in range(DRAWS):
        # As in a sweep, run k of an arm has one seed on every problem.
        numbers = generator.integers(POOL, size=(3, runs))
        _, pairs, overall = ranked(
            "abc", np.array([p.values(measure)[numbers] for p in pools]), measure
        )
        alarms.append((any(pair.better for pair in pairs), overall.p < LEVEL))
    return np.mean(alarms, axis=0)


def main():
    generator = np.random.default_rng(0)
    pools = [run(name, settings=own, trials=trials, runs=POOL) for name, own, trials in CASES]
    for confidence, floor in ((0.95, 0.93), (0.99, 0.98)):
        found, widths = defaultdict(lambda: defaultdict(list)), defaultdict(list)
        for runs in RUNS:
            found["share"][runs].append(exact_share_coverage(runs, confidence))
            for results in pools:
                for measure in measured(results):
                    shares, width = coverage(results, measure, runs, confidence, DRAWS, generator)
                    widths[runs] += [width] * bool(width)
                    for kind, share in shares.items():
                        found[kind][runs].append(share)
                pool = results.values("mean_loss")
                hits = [
                    holds(bootstrap(lambda v: v.mean(-1), s, confidence=confidence), pool.mean())
                    for s in generator.choice(pool, (DRAWS, runs))
                ]
                found["bootstrap"][runs].append(np.mean(hits))
        print(f"\n{confidence:.0%} intervals: the mean coverage (and the least) over the measures")
        rows = [
            (kind, *(f"{np.mean(each):.1%} ({min(each):.1%})" for each in by_runs.values()))
            for kind, by_runs in found.items()
        ]
        means = [share for shares in found["mean"].values() for share in shares]
        narrow = (f"{np.median(each):.2f}" if each else "" for each in widths.values())
        print(f"{np.mean(np.array(means) < floor):.1%} of the means' cases are below {floor:.0%}")
        print_table(("runs", *map(str, RUNS)), [*rows, ("mean's width over Student's", *narrow)])
    print("\nFalse alarms at the 5% level: some pair, and Friedman's test")
    rows = [
        (m, *(" and ".join(f"{x:.1%}" for x in false_alarms(pools, m, n, generator)) for n in RUNS))
        for m in ("mean_loss", "mastered_at")
    ]
    print_table(("runs", *map(str, RUNS)), rows)
