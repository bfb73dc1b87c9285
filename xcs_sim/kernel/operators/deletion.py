"""Roulette deletion, without summing the population's votes.

A rule's vote is set size x numerosity, times mean fitness / f when it is experienced and its
fitness per micro-classifier f is below delta x mean fitness. Split that into the plain vote and the
excess. The few rules with an excess are all in `low_fitness_slots`, and are summed. The plain vote
is drawn by rejection: a uniform micro-classifier, accepted with chance set size / a bound on it.
One draw chooses between the two parts and a rejection starts over, so the distribution is exact.
"""

from xcs_sim.kernel.population import (
    has_low_fitness,
    insert_in_population,
    recompute_status,
    remove_micro,
)
from xcs_sim.kernel.runtime.draws import spin, uniform
from xcs_sim.kernel.runtime.jit import compiled, inlined, is_plug_in, operator, signed
from xcs_sim.kernel.runtime.memory import prefix
from xcs_sim.kernel.runtime.structs import NONE, Record, Settings
from xcs_sim.kernel.state import Population


@inlined
def _plain_vote(rule: Record, mean_fitness: float, settings: Settings) -> float:
    return float(rule.set_size * rule.numerosity)


# Only a user's vote is called. The built-in ones are drawn as described above, and differ only in
# `settings.deletion_delay`, the experience from which fitness counts: theta_del under t3.
_vote = operator("deletion", dict.fromkeys(("t1", "t2", "t3"), _plain_vote))


@compiled
def _spin_votes(pop: Population) -> int:
    """The plain roulette, for a user's vote. If every vote is 0, each micro-classifier has one."""
    status, total = pop.status, 0.0
    rules, mean = prefix(pop.rules, 64 * status.used_words), status.fitness_sum / status.micro_count
    for slot in range(len(rules)):
        if rules[slot].numerosity:
            total += _vote(rules[slot], mean, pop.settings)
        pop.scores[slot] = total
    # Below this, rounding could pick a vacant slot.
    if total < 1e-290:
        for slot in range(len(rules)):
            pop.scores[slot] = total = rules[slot].numerosity + (total if slot else 0.0)
    return spin(pop.generator, prefix(pop.scores, len(rules)))


@inlined
def _sum_excess(pop: Population) -> float:
    """Sum the excess votes of the rules listed as low in fitness, cumulatively in `scores`, and
    drop from the list those whose fitness has recovered."""
    status = pop.status
    if pop.settings.delta * status.fitness_sum > status.low_fitness_limit * status.micro_count:
        recompute_status(pop)
    mean = status.fitness_sum / status.micro_count
    limit = pop.settings.delta * mean
    total, kept = 0.0, 0
    for slot in prefix(pop.low_fitness_slots, status.low_fitness_count):
        rule = pop.rules[slot]
        stays = has_low_fitness(pop, rule)
        excess = rule.set_size * rule.numerosity * (mean * rule.numerosity / rule.fitness - 1)
        total += excess if stays & (rule.fitness < limit * rule.numerosity) else 0.0
        rule.listed_as_low = stays
        pop.low_fitness_slots[kept], pop.scores[kept] = slot, total
        kept += stays
    status.low_fitness_count = kept
    return total


@inlined
def _draw_by_rejection(pop: Population) -> int:
    status, excess = pop.status, _sum_excess(pop)
    bound = status.set_size_bound
    while True:
        point = uniform(pop.generator) * (excess + bound * status.micros_used)
        if point < excess:
            chosen = 0
            for cumulative in prefix(pop.scores, status.low_fitness_count):
                chosen += cumulative <= point
            return signed(pop.low_fitness_slots[chosen])
        # The whole part picks the micro-classifier, and the fraction decides whether it is taken.
        scaled = (point - excess) / bound
        micro = min(signed(scaled), status.micros_used - 1)
        slot = signed(pop.micros[micro].slot)
        if (slot != NONE) & ((scaled - micro) * bound < pop.rules[max(slot, 0)].set_size):
            return slot


@inlined
def delete_from_population(pop: Population) -> None:
    while pop.status.micro_count > pop.settings.population_size:
        own = is_plug_in(pop.settings.deletion)
        remove_micro(pop, _spin_votes(pop) if own else _draw_by_rejection(pop))


@compiled
def insert_and_delete(pop: Population, new: int) -> None:
    """Insert the rule in scratch slot `new`, and keep the population within N."""
    insert_in_population(pop, new)
    delete_from_population(pop)
