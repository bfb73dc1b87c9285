"""Our classifier beside scikit-XCS on MONK-1, with the same settings and the same number of inputs.

One of its iterations is an explore or an exploit problem, and one of our trials is one of each. The
times are of the whole of `fit`, once the kernel is compiled.
"""

import time
from statistics import mean, median

import numpy as np

from tests.benchmarks.kernel import ratios
from tests.sim.monk import monk_1
from xcslab.cli.output import print_table

ROUNDS, TRAINING_ROWS, TRIALS, TARGET = 5, 124, 10_000, 50
# Our runs are quick, so each split gets several, to take their luck out of the mean.
OUR_SEEDS = 20
# scikit-XCS's defaults. The parameters that are not named agree already. Its theta_GA of 25 counts
# exploit problems too.
SETTINGS = {
    "p_wildcard": 0.5,
    "selection": "tournament",
    "tau": 0.5,
    "exploit_updates": True,
    "update_order": "prediction-first",
    "theta_ga": 12.5,
}


def macro_tournament(rules, rng, settings):
    """scikit-XCS's: the fittest of a share of the macro-classifiers, by their whole fitness."""
    wanted, best = int(len(rules) * settings.tau), -1
    for index in range(len(rules)):
        if rng.integers(len(rules) - index) < wanted:
            wanted -= 1
            if best < 0 or rules[index].fitness > rules[best].fitness:
                best = index
    return max(best, 0)


ARMS = {
    "xcslab, our tournament": SETTINGS,
    "xcslab, its tournament": SETTINGS | {"selection": macro_tournament},
}


def _scored(learner, inputs, classes, training, test):
    began = time.process_time()
    learner.fit(inputs[training], classes[training])
    seconds = time.process_time() - began
    return seconds, 100 * np.mean(learner.predict(inputs[test]) == classes[test])


def compare(inputs, classes, splits):
    """`inputs` and `classes` are numbered, and `splits` has the training and test rows of each."""
    from skXCS import XCS

    from xcs_sim.estimator import XCSClassifier

    def ours(settings, turn, split):
        seeds = range(turn * OUR_SEEDS, (turn + 1) * OUR_SEEDS)
        own = (
            XCSClassifier(trials=TRIALS, preset="standard", settings=settings, random_state=s)
            for s in seeds
        )
        return np.mean([_scored(learner, inputs, classes, *split) for learner in own], axis=0)

    for settings in ARMS.values():
        XCSClassifier(trials=1, settings=settings).fit(inputs, classes)
    rounds = []
    for turn, split in enumerate(splits):
        peer = XCS(learning_iterations=2 * TRIALS, prediction_error_reduction=1, random_state=turn)
        theirs = _scored(peer, inputs, classes, *split)
        rounds.append([theirs, *(ours(settings, turn, split) for settings in ARMS.values())])
    sides = np.array(rounds).transpose(1, 2, 0).tolist()
    (their_seconds, their_right), rows = sides[0], []
    for name, (seconds, right) in zip(("scikit-XCS", *ARMS), sides, strict=True):
        shares = f"{mean(right):.1f} ({min(right):.1f} to {max(right):.1f})"
        gap = round(mean(right) - mean(their_right), 1)
        rows.append((name, shares, gap, median(seconds), ratios(their_seconds, seconds, 0)))
    print_table(("program", "% right (range)", "points", "CPU s", "times its speed"), rows)
    print(f"\nThe targets are -3 points or more, and {TARGET} times the speed.")


def main():
    robots, classes = monk_1()
    inputs = np.column_stack([robots[name].factorize()[0] for name in robots]).astype(float)
    orders = (np.random.default_rng(seed).permutation(len(inputs)) for seed in range(ROUNDS))
    compare(inputs, classes.factorize()[0], [np.split(order, [TRAINING_ROWS]) for order in orders])
