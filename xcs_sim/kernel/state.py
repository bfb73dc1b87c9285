"""The layout of a run in memory.

A macro-classifier has a slot: its record in `rules`, and its row in `conditions`. The last two
slots hold new rules, such as the GA's offspring, before they join the population.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.structs import (
    Floats,
    Integers,
    Record,
    Records,
    Settings,
    Slots,
    Struct,
    Words,
    record_type,
)

UNKNOWN = -2

# What an action that no rule advocates predicts, where nothing is covered. It is no parameter, so
# that a saved population can be scored without its run's settings.
UNADVOCATED = 10.0
INITIAL_FITNESS = 0.01
# Votes divide by fitness, and values that decay into the subnormal range slow a CPU down.
NEGLIGIBLE = 1e-100


# A rule fills one cache line.
#   order: how specific its condition is; see `Representation.copy`.
#   listed_as_low: whether its slot is in `low_fitness_slots`.
RULE = record_type(
    f8="prediction error fitness set_size",
    i8="experience time_stamp",
    i4="numerosity action order listed_as_low",
)
# What is seldom read of a slot.
#   inserted_at: `status.changes` at the rule's insertion. It shows whether the slot was reused
#     after an action set was formed.
#   target: which rule of [O] this one counts as; NONE if none, and UNKNOWN until that is asked.
SLOT_INFO = record_type(i8="inserted_at", i4="first_micro next_in_bucket bucket target")
MICRO = record_type(i4="slot next")
# mutation_gap: how many more positions pass before the next one mutates.
GENERATOR = record_type(u8="a b c count", i8="mutation_gap")
# A step that a user's hook has asked the learner to learn from again.
REPLAY = record_type(f8="payoff", i8="action")

#   set_size_bound: no rule's set size is above this.
#   low_fitness_limit: the fitness per micro-classifier below which a rule is listed as low.
#   clock: the explore steps so far, which time stamps refer to.
#   changes: how many macro-classifiers have been inserted or deleted.
#   used_words: every rule is within this many 64-slot words of a bitset.
#   first_free_word: no earlier word has a free slot.
#   micros_used, free_micro: how much of `micros` has been used, and its first free entry.
#   replays_asked, replays_done: how much of `replays` is filled, and how much has been learnt from.
#   coverings, ga_calls: how often each has run. Learning never reads them, and they are not saved.
#   new_offspring: how many of the GA's offspring were neither subsumed nor in the population.
STATUS = record_type(
    f8="fitness_sum error_sum set_size_bound low_fitness_limit",
    i8="trial clock condensing changes micro_count macro_count order_sum used_words "
    "first_free_word free_micro micros_used low_fitness_count next_compaction "
    "replays_asked replays_done coverings ga_calls new_offspring",
)

# The measures' running totals.
#   missing: the share of [O] that was absent at the last point of the grid.
#   recent_at: where the next outcome goes in `Measures.recent`.
#   failing_input: the input on which the last test of mastery failed.
TALLY = record_type(
    f8="regret_area missing outcome_sum error_sum specificity_sum gradient_sum recent_total",
    i8="recent_at solved_at mastered_at failing_input last_grid next_grid last_record "
    "exploit_steps explore_sets",
)

CURVES = (
    "trial",
    "performance",
    "system_error",
    "macroclassifiers",
    "specificity",
    "action_set_specificity",
    "gradient",
    "percent_optimal",
    "percent_established",
)


class ActionSet(NamedTuple):
    """Its rules' slots, the input that they matched, and `status.changes` at that time."""

    slots: Slots
    situation: Words
    formed_at: int


class Population(Struct):
    settings: Settings
    generator: Record
    status: Record
    rules: Records
    slot_info: Records
    conditions: Representation
    # Row a is a bitset of the slots that advocate action a. The last row has every rule's slot.
    slots_by_action: Words
    # A hash table of (condition, action), chained through `slot_info`.
    buckets: Integers
    # An entry for each micro-classifier. A rule's entries form a chain, and so do the free ones.
    micros: Records
    # Holds at least every rule whose low fitness raises its deletion vote.
    low_fitness_slots: Slots
    # The user's own fields: a row for each slot, and their values in a rule that has no parent.
    fields: Floats
    initial_fields: Floats
    # The latest calls of the GA, in a ring: each row is a situation and then an action. It has no
    # rows unless the run is watched.
    ga_log: Words

    # The rest is scratch space. [M] is a bitset of slots. [A], [A]-1 and the set of a replayed
    # step have a row each.
    match_set: Words
    action_sets: Slots
    # Any other list of slots, and a number for each rule of a set.
    listed: Slots
    scores: Floats
    predictions: Floats
    weights: Floats
    replays: Records
    replay_inputs: Words


class Environment(Struct):
    """A problem as data, with a row for each state: an input, a diagram's leaf or a maze's cell."""

    kind: int
    generator: Record
    inputs: Words
    # What each action pays before noise, what it is worth, and whether no other is worth more.
    rewards: Floats
    values: Floats
    best: NDArray[np.uint8]
    # Unequal sampling, as an alias table. Regions have only the chance to keep each leaf's inputs.
    keeps: Floats
    aliases: Integers
    # As in `Diagram` and `Regions`.
    nodes: Integers
    masses: Floats
    spans: Integers
    thresholds: Floats
    # As in `Transitions`, with each action's chances summed up.
    offsets: NDArray[np.int64]
    next_states: Integers
    cumulative: Floats
    step_rewards: Floats
    # Noise has a generator of its own. A flip goes from `low` to `high` or back.
    noise: Record
    noise_sd: float
    flip_chance: float
    low: float
    high: float
    feedback: Floats


class Measures(Struct):
    """What is measured. Learning never reads it."""

    record_every: int
    mastery: bool
    # NaN unless episodes are scored by their value.
    start_value: float
    tally: Record
    # The last outcomes. The problem is solved when their total lies within these bounds.
    recent: Floats
    solved_least: float
    solved_most: float
    # The targets are the rules of the tied optima, each `target_size` long; see `Ties`.
    targets: Representation
    actions: Integers
    edges: Integers
    target_size: int
    # Whether a rule may count as a target that it does not equal.
    synonyms: bool
    established_numerosity: float
    # Scratch: new rows of CURVES, for each target its numerosity (all, experienced), and for each
    # node a longest path.
    curves: Floats
    held: Integers
    paths: Integers
