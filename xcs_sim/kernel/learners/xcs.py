"""XCS's main loop, in the steps and the names of Butz & Wilson's algorithmic description.

A trial, in `build.py`, runs one of these twice: to explore, and then to exploit. Each returns its
outcome, and the steps that it took. What comes from `measures.py` has no effect on learning.
"""

from xcs_sim.kernel.environments import is_best, move, reward_for, start
from xcs_sim.kernel.measures import episode_outcome, loss_of, note_explore_set, note_prediction
from xcs_sim.kernel.operators.actions import generate_prediction_array, highest, select_action
from xcs_sim.kernel.operators.genetics import run_ga
from xcs_sim.kernel.operators.hook import REPLAY_ROW, after_update, has_replay, next_replay
from xcs_sim.kernel.operators.matching import empty_set, generate_action_set, generate_match_set
from xcs_sim.kernel.operators.updates import update_set
from xcs_sim.kernel.population import without_deleted
from xcs_sim.kernel.runtime.jit import choices, inlined, is_plug_in, likely, signed
from xcs_sim.kernel.runtime.structs import NONE
from xcs_sim.kernel.state import ActionSet, Environment, Measures, Population

_, CURRENT_SET = choices("ga_set", "previous", "current")
# How the measure of mastery asks XCS for its answers.
predict = generate_prediction_array


@inlined
def _learn(
    pop: Population, action_set: ActionSet, payoff: float, explore: bool, update: bool, ga: bool
) -> ActionSet:
    """Update a set and run the GA in it, each if asked, and return what is left of the set.

    Steps that a user's hook replays go through the same loop, so that it is compiled only once.
    """
    current, replaying = action_set, False
    while True:
        if update:
            current = update_set(pop, current, payoff)
            if is_plug_in(pop.settings.after_update) and not replaying and len(current.slots):
                action = signed(pop.rules[current.slots[0]].action)
                after_update(
                    current.slots, current.situation, action, payoff, explore, pop.settings
                )
                current = without_deleted(pop, current)
        if explore and (ga or replaying):
            current = run_ga(pop, current)
        if not replaying:
            action_set = current
        if likely(not has_replay(pop)):
            return action_set
        situation, action, payoff = next_replay(pop)
        match_set, replaying = generate_match_set(pop, situation), True
        current = generate_action_set(pop, match_set, action, situation, REPLAY_ROW)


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
        action_set = generate_action_set(pop, match_set, action, situation, row=0)
        if explore:
            note_explore_set(measures, pop, action_set)
        _learn(pop, action_set, reward, explore, update=True, ga=True)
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
        action_set = generate_action_set(pop, match_set, action, situation, step & 1)
        reward, next_state = move(env, state, action)
        ended = next_state == NONE
        if explore:
            note_explore_set(measures, pop, action_set)
        else:
            note_prediction(measures, predictions[action], env.values[state][action])
            loss += discount * loss_of(env, state, action)
            discount *= settings.gamma

        if explore or settings.exploit_updates:
            ga_in_current = settings.ga_set == CURRENT_SET
            if len(previous_set.slots):
                payoff = previous_reward + settings.gamma * highest(predictions)
                previous_set = without_deleted(pop, previous_set)
                _learn(pop, previous_set, payoff, explore, update=True, ga=not ga_in_current)
                action_set = without_deleted(pop, action_set)
            if ended or ga_in_current:
                action_set = _learn(pop, action_set, reward, explore, update=ended, ga=True)
        if ended:
            return episode_outcome(measures, step + 1, loss), step + 1
        previous_set, previous_reward = action_set, reward
        state, situation = next_state, env.inputs[next_state]
    return episode_outcome(measures, settings.max_steps, loss), settings.max_steps
