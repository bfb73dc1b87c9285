"""Tabular Q-learning under an experiment's settings: what XCS would do without generalising."""

from dataclasses import dataclass

import numpy as np

from xcs_sim.experiments.experiment import RUNS, Experiment
from xcs_sim.layout import MAZE_WINDOW
from xcs_theory.problems.table import Floats

# Compiled code is deaf to Ctrl-C, so it gets about this many steps at a time.
_CHUNK_STEPS = 10**6


@dataclass(frozen=True, eq=False)
class Baseline:
    """`curves` has a row a run, with the mean performance up to each of `trials` since the last.
    `solved_at` is infinite for a run that never solved the problem."""

    entries: int
    trials: Floats
    curves: Floats
    solved_at: Floats
    performance: Floats

    def to_dict(self) -> dict[str, object]:
        return {
            "entries": self.entries,
            "solved_at": [int(t) if np.isfinite(t) else None for t in self.solved_at],
            "performance": self.performance.tolist(),
        }


def q_learning(experiment: Experiment) -> Baseline:
    """It sees the inputs that XCS sees, and takes its initial_prediction, beta_p, gamma and
    max_steps."""
    from xcs_sim.kernel.learners.q_learning import learn

    problem, given = experiment.problem, experiment.parameters
    process, horizon = problem.transitions, experiment.horizon
    assert process
    losses = (process.q_values.max(axis=1, keepdims=True) - process.q_values).ravel()
    outcomes = process.offsets, process.next_states, process.chances, process.rewards
    arrays = process.input_numbers, process.start_chances.cumsum(), *outcomes, losses
    noise = float(problem.noise.amount) if problem.noise else 0.0
    settings = given.beta_p, given.gamma, given.max_steps, given.exploit_updates, noise
    by_steps, within = process.scored_by == "steps", float(process.solved_within(given.max_steps))
    starts = np.arange(0, horizon, experiment.record_every)
    ends, chunk = np.append(starts[1:], horizon), max(1, _CHUNK_STEPS // given.max_steps)

    curves, solved, final = [], [], []
    for run in experiment.numbers[:RUNS]:
        generator = np.random.default_rng((experiment.seed, run))
        table = np.full((problem.inputs.count, problem.actions), given.initial_prediction)
        episodes = np.zeros((horizon, 2))
        for start in range(0, horizon, chunk):
            learn(table, arrays, settings, generator, episodes[start : start + chunk])
        costs = episodes[:, 0 if by_steps else 1]
        totals = np.append(0, costs.cumsum())
        good = totals[MAZE_WINDOW:] - totals[:-MAZE_WINDOW] <= MAZE_WINDOW * within * (1 + 1e-9)
        solved.append(MAZE_WINDOW + good.argmax() if good.any() else np.inf)
        performance = costs if by_steps else process.start_value - costs
        curves.append(np.add.reduceat(performance, starts) / (ends - starts))
        final.append(performance[-MAZE_WINDOW:].mean())
    measured = (np.array(values, float) for values in (ends, curves, solved, final))
    return Baseline(problem.inputs.count * problem.actions, *measured)
