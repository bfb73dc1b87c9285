"""UCS beside scikit-eLCS on the 20-multiplexer, with the same settings.

One of its iterations learns from one input. One of our trials learns from one input and then
answers another, and counts as one. Both populations end by answering the same fresh inputs.
"""

import time
from statistics import mean, median

import numpy as np

from tests.benchmarks.kernel import ratios
from xcs_sim import run
from xcs_sim.runs.inference import chance_right, predictions
from xcs_theory import load_problem
from xcslab.cli.output import print_table

ROUNDS, LENGTHS, TESTED, TARGET = 3, (5_000, 20_000), 1000, 20
# scikit-eLCS's defaults, but for N. The parameters that are not named agree already.
SETTINGS = {
    "learner": "ucs",
    "population_size": 2000,
    "p_wildcard": 0.5,
    "nu": 5,
    "selection": "tournament",
    "tau": 0.5,
}


def _sample(problem, count, generator):
    inputs = generator.integers(2, size=(count, problem.length), dtype=np.uint8)
    return inputs, problem.diagram.payoffs_of(inputs).argmax(axis=1)


def _ours(problem, trials, seed, inputs, classes):
    results = run(
        problem, settings=SETTINGS, runs=1, trials=trials, seed=seed, keep_population=True
    )
    (only,) = results.runs
    scores = predictions(problem.space, only.classifiers, inputs, 2)
    right = chance_right(scores, classes[:, None] == [0, 1])
    return results.trials_per_cpu_second, right.mean(), only.macroclassifiers


def _theirs(problem, trials, seed, inputs, classes):
    from skeLCS import eLCS

    learner = eLCS(learning_iterations=trials, N=SETTINGS["population_size"], random_state=seed)
    training = [
        part.astype(float) for part in _sample(problem, trials, np.random.default_rng(seed))
    ]
    began = time.process_time()
    learner.fit(*training)
    rate = trials / (time.process_time() - began)
    right = learner.predict(inputs.astype(float)) == classes
    return rate, right.mean(), len(learner.population.popSet)


def main():
    problem, rows = load_problem("mux:20"), []
    test = _sample(problem, TESTED, np.random.default_rng(ROUNDS))
    for trials in LENGTHS:
        rounds = [[f(problem, trials, s, *test) for f in (_ours, _theirs)] for s in range(ROUNDS)]
        ours, theirs = np.array(rounds).transpose(1, 2, 0).tolist()
        for name, (rates, right, rules) in (("xcslab", ours), ("scikit-eLCS", theirs)):
            ratio = (ratios(rates, theirs[0], 0), TARGET) if name == "xcslab" else (None, None)
            shares = f"{mean(right):.3f} ({min(right):.3f} to {max(right):.3f})"
            rows.append((trials, name, shares, round(mean(rules)), round(median(rates)), *ratio))
    header = "trials", "program", "right (range)", "rules", "trials/s", "ratio (range)", "target"
    print_table(header, rows)
