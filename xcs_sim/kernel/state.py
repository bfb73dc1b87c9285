"""The layout of a run in memory.

A macro-classifier lives in a stable slot: a record in `rules` and a row in `care` and `value`, with
a field of bits for each position (see `Encoding`). The last two slots hold new rules, such as the
GA's offspring, before they join the population.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Record = Any
Records = Any
Settings = Any
Words = NDArray[np.uint64]
Slots = NDArray[np.uint32]
Integers = NDArray[np.int32]
Floats = NDArray[np.float64]

BLOCK_WORDS = 16
NONE = -1
UNKNOWN = -2
NEVER = 2**62

INITIAL_PREDICTION = 10.0
INITIAL_FITNESS = 0.01
# Votes divide by fitness, and values that decay into the subnormal range slow a CPU down.
NEGLIGIBLE = 1e-100


def record_type(**names_by_type: str) -> np.dtype[Any]:
    fields = [(name, kind) for kind, names in names_by_type.items() for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def new_record(kind: np.dtype[Any], **values: float) -> Record:
    record = np.zeros(1, kind)[0]
    for name, value in values.items():
        record[name] = value
    return record


# It fills one cache line. order: its specific positions. suspect: it is in `suspects`.
RULE = record_type(
    f8="prediction error fitness set_size",
    i8="experience time_stamp",
    i4="numerosity action order suspect",
)
# born: `changes` when it was made, which tells a slot's new tenant from its last.
# target: which rule of [O] it is.
ENTRY = record_type(i8="born", i4="first_micro next_in_bucket bucket target")
MICRO = record_type(i4="slot next")
# mutation_gap: how many more positions pass before the next one mutates.
GENERATOR = record_type(u8="a b c count", i8="mutation_gap")

# changes: how many macro-classifiers have come or gone.
STATUS = record_type(
    f8="fitness_sum error_sum set_size_bound suspect_below",
    i8="trial clock condensing changes micro_count macro_count order_sum used_words open_word "
    "free_micro micro_top suspect_count next_refresh",
)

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


class Struct:
    """Numbers, records, arrays and other structs, which compiled code reaches through `address`.

    The members are fixed; only what records and arrays hold may change. Each takes three words.
    """

    def __init__(self, **members: Any) -> None:
        vars(self).update(members)
        self.members = members
        self.type: Any = None
        self.words = np.zeros((len(members), 3), np.int64)
        self.address = self.words.ctypes.data
        for row, member in zip(self.words, members.values(), strict=True):
            if isinstance(member, np.ndarray):
                assert member.flags.c_contiguous
                row[: 1 + member.ndim] = member.ctypes.data, *member.shape
            elif isinstance(member, np.record):
                row[0] = np.asarray(member.base).ctypes.data
            elif isinstance(member, Struct):
                row[0] = member.address
            else:
                row.view(float if isinstance(member, float) else np.int64)[0] = member


class Condition(NamedTuple):
    """`care` has 1s at each specific position, and `value` holds the values there."""

    care: Words
    value: Words


class ActionSet(NamedTuple):
    """Its rules' slots, the input that they matched, and `status.changes` at that time."""

    slots: Slots
    situation: Words
    formed: int


class Population(Struct):
    settings: Settings
    generator: Record
    status: Record
    rules: Records
    entries: Records
    care: Words
    value: Words
    # Row 16g + v: the slots that reject the value v on bits 4g to 4g + 3, as a bitset.
    rejects: Words
    # Row a: the slots that advocate action a. The last row: every live slot.
    advocates: Words
    # A hash table of (condition, action), chained through the rules.
    buckets: Integers
    # One entry a micro-classifier, chained by slot; vacant entries are chained too.
    micros: Records
    # Holds at least every rule whose low fitness raises its deletion vote.
    suspects: Slots

    # The rest is scratch space. [M] is a bitset of slots, and [A] and [A]-1 have a row each.
    match_set: Words
    action_sets: Slots
    listed: Slots
    scores: Floats
    predictions: Floats
    weights: Floats


class Environment(Struct):
    """A problem as data, with a row for each state: an input, a diagram's leaf or a maze's cell."""

    kind: int
    generator: Record
    inputs: Words
    # What each action pays before noise, what it is worth, and whether no other is worth more.
    rewards: Floats
    values: Floats
    best: NDArray[np.uint8]
    # Unequal sampling, as an alias table.
    keeps: Floats
    aliases: Integers
    # As in `Diagram`.
    nodes: Integers
    masses: Floats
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
    care: Words
    value: Words
    actions: Integers
    edges: Integers
    target_size: int
    # With `synonyms`, a rule is known by the inputs that it matches. Row 2b + v of `holding` has
    # the states with the value v at bit b, and `hashes` has the hash of each target's states.
    synonyms: bool
    holding: Words
    hashes: Words
    established_numerosity: float
    # Scratch: new rows of CURVES, for each target its numerosity (all, experienced), and for each
    # node a longest path.
    curves: Floats
    held: Integers
    matched: Words
    paths: Integers
