"""Our classifier beside scikit-XCS on MONK-1, with the same settings and the same number of inputs.

One of its iterations is an explore or an exploit problem, and one of our trials is one of each. The
times are of the whole of `fit`, once the kernel is compiled.
"""

import time
from statistics import mean, median

import numpy as np

from tests.benchmarks.kernel import ratios
from tests.sim.monk import monk_1
from xcs_sim.cli.output import print_table

ROUNDS, TRAINING_ROWS, TRIALS, TARGET = 5, 124, 10_000, 50
# scikit-XCS's defaults. The parameters that are not named agree already.
SETTINGS = {"p_wildcard": 0.5, "selection": "tournament", "tau": 0.5, "exploit_updates": True}


def _scored(learner, inputs, classes, training, test):
    began = time.process_time()
    learner.fit(inputs[training], classes[training])
    seconds = time.process_time() - began
    return seconds, 100 * np.mean(learner.predict(inputs[test]) == classes[test])


def compare(inputs, classes, splits):
    """`inputs` and `classes` are numbered, and `splits` has the training and test rows of each."""
    from skXCS import XCS

    from xcs_sim.estimator import XCSClassifier

    XCSClassifier(trials=1, settings=SETTINGS).fit(inputs, classes)
    rounds = []
    for seed, split in enumerate(splits):
        learners = (
            XCSClassifier(trials=TRIALS, settings=SETTINGS, random_state=seed),
            XCS(learning_iterations=2 * TRIALS, prediction_error_reduction=1.0, random_state=seed),
        )
        rounds.append([_scored(learner, inputs, classes, *split) for learner in learners])
    ours, theirs = np.array(rounds).transpose(1, 2, 0).tolist()
    rows = [
        [name, f"{mean(right):.1f} ({min(right):.1f} to {max(right):.1f})", median(seconds)]
        for name, (seconds, right) in (("xcslab", ours), ("scikit-XCS", theirs))
    ]
    print_table(("program", "% right of the test rows (range)", "CPU seconds"), rows)
    print(f"\nAccuracy: {mean(ours[1]) - mean(theirs[1]):+.1f} points; target -3 or more.")
    print(f"Speed: {ratios(theirs[0], ours[0], 0)} times; target {TARGET}.")


def main():
    robots, classes = monk_1()
    inputs = np.column_stack([robots[name].factorize()[0] for name in robots]).astype(float)
    orders = (np.random.default_rng(seed).permutation(len(inputs)) for seed in range(ROUNDS))
    compare(inputs, classes.factorize()[0], [np.split(order, [TRAINING_ROWS]) for order in orders])
