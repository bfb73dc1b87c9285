"""Measuring a run. Nothing here draws a random number or changes what learning reads."""

import math

from xcs_sim.kernel.operators.actions import highest
from xcs_sim.kernel.operators.matching import rule_with_prefetch
from xcs_sim.kernel.population import find
from xcs_sim.kernel.runtime.jit import compiled, inlined
from xcs_sim.kernel.runtime.structs import NONE, Floats, Record
from xcs_sim.kernel.state import UNKNOWN, ActionSet, Environment, Measures, Population


@compiled
def _target_of(measures: Measures, pop: Population, slot: int) -> int:
    """The rule of [O] that the rule in a slot counts as, or NONE."""
    targets, action = measures.targets, pop.rules[slot].action
    fingerprint = targets.fingerprint(pop.conditions, slot)
    for target in range(len(measures.actions)):
        if measures.actions[target] == action and targets.same_rule(
            target, pop.conditions, slot, fingerprint
        ):
            return target
    return NONE


@inlined
def _credit(measures: Measures, target: int, rule: Record, theta_sub: int) -> None:
    measures.held[target][0] += rule.numerosity
    measures.held[target][1] += rule.numerosity * (rule.experience > theta_sub)


@compiled
def optimal_shares(measures: Measures, pop: Population) -> tuple[float, float]:
    """The shares of [O] present and established, each against the tied optimum closest to it."""
    if measures.target_size == 0:
        return math.nan, math.nan
    held, paths, theta_sub = measures.held, measures.paths, pop.settings.theta_sub
    for target in range(len(held)):
        held[target][0] = held[target][1] = 0
        if not measures.synonyms:
            slot = find(pop, measures.targets, target, measures.actions[target])
            if slot != NONE:
                _credit(measures, target, pop.rules[slot], theta_sub)
    if measures.synonyms:
        for slot in range(64 * pop.status.used_words):
            rule, info = pop.rules[slot], pop.slot_info[slot]
            if rule.numerosity and info.target == UNKNOWN:
                info.target = _target_of(measures, pop, slot)
            if rule.numerosity and info.target != NONE:
                _credit(measures, int(info.target), rule, theta_sub)

    for node in range(len(paths)):
        paths[node][0] = paths[node][1] = 0
    for number in range(len(measures.edges)):
        edge = measures.edges[number]
        start, end, copies = paths[edge[0]], paths[edge[1]], held[edge[2]]
        end[0] = max(end[0], start[0] + (copies[0] > 0))
        end[1] = max(end[1], start[1] + (copies[1] >= measures.established_numerosity))
    longest = paths[len(paths) - 1]
    return longest[0] / measures.target_size, longest[1] / measures.target_size


@inlined
def note_regret(measures: Measures, pop: Population) -> None:
    """By the trapezium rule, on a grid of every 10 trials at first, then 1% apart."""
    tally, trial = measures.tally, pop.status.trial
    missing = 1 - optimal_shares(measures, pop)[0]
    tally.regret_area += (tally.missing + missing) / 2 * (trial - tally.last_grid)
    tally.missing, tally.last_grid, tally.next_grid = missing, trial, trial + max(10, trial // 100)


@inlined
def note_prediction(measures: Measures, prediction: float, value: float) -> None:
    measures.tally.error_sum += abs(prediction - value)
    measures.tally.exploit_steps += 1


@inlined
def loss_of(env: Environment, state: int, action: int) -> float:
    """How much less an action is worth than the best."""
    return highest(env.values[state]) - float(env.values[state][action])


@inlined
def episode_outcome(measures: Measures, steps: int, loss: float) -> float:
    """Its steps; or the optimal value less its discounted `loss`, which has no luck in it."""
    return float(steps) if math.isnan(measures.start_value) else measures.start_value - loss


@inlined
def note_explore_set(measures: Measures, pop: Population, action_set: ActionSet) -> None:
    order = micros = 0
    for i in range(len(action_set.slots)):
        rule = rule_with_prefetch(pop, action_set.slots, i)
        order += rule.order * rule.numerosity
        micros += rule.numerosity
    measures.tally.specificity_sum += order / (micros * pop.conditions.max_order)
    # The gradients F / sum F of a set add up to 1, so their mean is 1 / its size.
    measures.tally.gradient_sum += 1 / len(action_set.slots)
    measures.tally.explore_sets += 1


@inlined
def note_outcome(measures: Measures, trial: int, outcome: float) -> None:
    tally, window = measures.tally, len(measures.recent)
    tally.outcome_sum += outcome
    tally.recent_total += outcome - measures.recent[tally.recent_at]
    measures.recent[tally.recent_at] = outcome
    tally.recent_at = tally.recent_at + 1 if tally.recent_at + 1 < window else 0
    solved = measures.solved_least <= tally.recent_total <= measures.solved_most
    if tally.solved_at == NONE and trial >= window and solved:
        tally.solved_at = trial


@compiled
def observe(measures: Measures, pop: Population, row: Floats) -> None:
    """Write a row of CURVES. Its means are over the trials since the last recorded row."""
    status, tally = pop.status, measures.tally
    present, established = optimal_shares(measures, pop)
    row[0] = status.trial
    row[1] = tally.outcome_sum / (status.trial - tally.last_record)
    row[2] = tally.error_sum / tally.exploit_steps
    row[3] = status.macro_count
    row[4] = status.order_sum / (status.micro_count * pop.conditions.max_order)
    row[5] = tally.specificity_sum / tally.explore_sets
    row[6] = tally.gradient_sum / tally.explore_sets
    row[7], row[8] = 100 * present, 100 * established


@inlined
def start_interval(tally: Record, trial: int) -> None:
    tally.last_record = trial
    tally.outcome_sum = tally.error_sum = tally.specificity_sum = tally.gradient_sum = 0.0
    tally.exploit_steps = tally.explore_sets = 0
