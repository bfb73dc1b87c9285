"""Tabular Q-learning, in XCS's trials: a random episode, and then a greedy one."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def learn(
    table: NDArray[np.float64],
    process: tuple[NDArray[Any], ...],
    settings: tuple[float, float, int, bool, float],
    generator: np.random.Generator,
    outcomes: NDArray[np.float64],
) -> None:
    """Fill `outcomes` (trials, 2) with each greedy episode's steps and discounted loss.

    `table` has a row for each distinct input, and `starts` holds cumulative chances.
    """
    rows, starts, offsets, next_states, chances, rewards, losses = process
    rate, gamma, max_steps, exploit_updates, noise = settings
    actions = table.shape[1]
    for trial in range(len(outcomes)):
        for explore in (True, False):
            state = np.searchsorted(starts, generator.random() * starts[-1], side="right")
            steps, loss = 0, 0.0
            while state >= 0 and steps < max_steps:
                row, action, ties = table[rows[state]], 0, 1
                for other in range(1, actions):
                    if explore or row[other] == row[action]:
                        ties += 1
                        action = other if generator.random() * ties < 1 else action
                    elif row[other] > row[action]:
                        action, ties = other, 1
                pair, left = state * actions + action, generator.random()
                outcome = offsets[pair]
                while outcome + 1 < offsets[pair + 1] and left >= chances[outcome]:
                    left -= chances[outcome]
                    outcome += 1
                loss += 0.0 if explore else gamma**steps * losses[pair]
                state, steps = next_states[outcome], steps + 1
                if explore or exploit_updates:
                    payoff = rewards[outcome] + (noise * generator.normal() if noise else 0.0)
                    payoff += gamma * table[rows[state]].max() if state >= 0 else 0.0
                    row[action] += rate * (payoff - row[action])
            outcomes[trial, 0], outcomes[trial, 1] = steps, loss
