"""XCS's main loop, in the steps and the names of Butz & Wilson's algorithmic description.

A trial, in `build.py`, runs one of these twice: to explore, and then to exploit. Each returns its
outcome, and the steps that it took. What comes from `measures.py` has no effect on learning.
"""

from xcs_sim.kernel.environments import is_best, move, reward_for, start
from xcs_sim.kernel.measures import episode_outcome, loss_of, note_explore_set, note_prediction
from xcs_sim.kernel.operators.actions import generate_prediction_array, highest, select_action
from xcs_sim.kernel.operators.genetics import run_ga
from xcs_sim.kernel.operators.matching import empty_set, generate_action_set, generate_match_set
from xcs_sim.kernel.operators.updates import update_set
from xcs_sim.kernel.population import without_deleted
from xcs_sim.kernel.runtime.jit import choices, inlined, is_plug_in
from xcs_sim.kernel.runtime.structs import NONE
from xcs_sim.kernel.state import Environment, Measures, Population

PREVIOUS_SET, CURRENT_SET = choices("ga_set", "previous", "current")
# How the measure of mastery asks XCS for its answers.
predict = generate_prediction_array


@inlined
def single_step(
    pop: Population, env: Environment, measures: Measures, explore: bool
) -> tuple[float, int]:
    """One problem. Its outcome is 1 if the action was a best one."""
    pop.status.clock += 1 if explore else 0
    state, situation = start(env)
    match_set = generate_match_set(pop, situation)
    # Random exploration does not look at the predictions, so it saves working them out.
    skip_array = explore and not is_plug_in(pop.settings.exploration)
    predictions = pop.predictions if skip_array else generate_prediction_array(pop, match_set)
    action = select_action(pop, predictions, explore)
    reward = reward_for(env, state, action)
    if not explore:
        note_prediction(measures, predictions[action], env.values[state][action])
    if explore or pop.settings.exploit_updates:
        action_set = generate_action_set(pop, match_set, action, situation, step=0)
        if explore:
            note_explore_set(measures, pop, action_set)
        action_set = update_set(pop, action_set, reward)
        if explore:
            run_ga(pop, action_set)
    return 1.0 * is_best(env, state, action), 1


@inlined
def multi_step(
    pop: Population, env: Environment, measures: Measures, explore: bool
) -> tuple[float, int]:
    """One episode."""
    settings = pop.settings
    state, situation = start(env)
    previous_set, previous_reward = empty_set(pop), 0.0
    loss, discount = 0.0, 1.0
    for step in range(settings.max_steps):
        pop.status.clock += 1 if explore else 0
        match_set = generate_match_set(pop, situation)
        predictions = generate_prediction_array(pop, match_set)
        action = select_action(pop, predictions, explore)
        action_set = generate_action_set(pop, match_set, action, situation, step)
        reward, next_state = move(env, state, action)
        ended = next_state == NONE
        if explore:
            note_explore_set(measures, pop, action_set)
        else:
            note_prediction(measures, predictions[action], env.values[state][action])
            loss += discount * loss_of(env, state, action)
            discount *= settings.gamma

        if explore or settings.exploit_updates:
            if len(previous_set.slots):
                payoff = previous_reward + settings.gamma * highest(predictions)
                previous_set = update_set(pop, without_deleted(pop, previous_set), payoff)
                if explore and settings.ga_set == PREVIOUS_SET:
                    run_ga(pop, previous_set)
                action_set = without_deleted(pop, action_set)
            if ended:
                action_set = update_set(pop, action_set, reward)
            if explore and (ended or settings.ga_set == CURRENT_SET):
                action_set = run_ga(pop, action_set)
        if ended:
            return episode_outcome(measures, step + 1, loss), step + 1
        previous_set, previous_reward = action_set, reward
        state, situation = next_state, env.inputs[next_state]
    return episode_outcome(measures, settings.max_steps, loss), settings.max_steps
