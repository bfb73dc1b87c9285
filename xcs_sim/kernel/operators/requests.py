"""What a user's hook may ask of the population.

A request is checked and noted when it is made, and carried out once the hook has returned. So the
hook's indexes stay valid while it runs. The methods also run in Python, to find a failure's line.
"""

import math
from typing import Any

import numpy as np

from xcs_sim.kernel.operators.deletion import insert_and_delete
from xcs_sim.kernel.operators.genetics import FITNESS_REDUCTION
from xcs_sim.kernel.population import remove_micro, scratch_slot
from xcs_sim.kernel.runtime.jit import compiled, inlined, signed
from xcs_sim.kernel.runtime.memory import compile_methods
from xcs_sim.kernel.runtime.structs import (
    NEVER,
    NONE,
    Floats,
    Record,
    Records,
    Slots,
    Struct,
    new_record,
    record_type,
)
from xcs_sim.kernel.state import INITIAL_FITNESS, NEGLIGIBLE, Population
from xcs_sim.learners.plugin import MOST_REQUESTS

# index: the rule of the set that is removed, or that is the new rule's parent.
# copies: how many micro-classifiers to remove, and 0 for an insertion.
_EDIT = record_type(f8="prediction error fitness set_size", i8="index action copies")
# changes: `status.changes` when the hook was called.
_COUNTS = record_type(i8="rules edits changes")
# Sums of payoffs and errors over a population must not overflow.
_LARGEST = 1e200
_TOO_MANY = f"one call may make {MOST_REQUESTS:,} insertions and removals, and as many replays"


class Requests(Struct):
    """The hook's `population`. An index is a rule's place in the hook's `rules`."""

    _pop: Population
    _supervised: bool
    _levels: Any
    _slots: Slots
    _counts: Record
    _edits: Records
    # A row for each edit, and for each replay, as the hook sees conditions and situations.
    _alleles: Any
    _inputs: Floats

    def __init__(self, pop: Population, slots: Slots, levels: Any, supervised: bool) -> None:
        table = pop.conditions
        super().__init__(
            _pop=pop,
            _supervised=supervised,
            _levels=np.array(levels, np.int64),
            _slots=slots,
            _counts=new_record(_COUNTS),
            _edits=np.zeros(MOST_REQUESTS, _EDIT),
            _alleles=np.zeros((MOST_REQUESTS, table.alleles), table.allele_type),
            _inputs=np.zeros((MOST_REQUESTS, len(levels))),
        )

    def condition(self, index: int) -> Any:
        """A copy of a rule's condition."""
        table, slot = self._pop.conditions, signed(self._slots[_index(self, index)])
        return np.array([table.allele(slot, allele) for allele in range(table.alleles)])

    def insert(
        self,
        condition: Any,
        action: int,
        parent: int | None = None,
        prediction: float | None = None,
        error: float | None = None,
        fitness: float | None = None,
    ) -> None:
        """A micro-classifier. It starts as an offspring of `parent`, or else as covering's do."""
        edit, supervised = _new_edit(self), self._supervised
        alleles = self._alleles[self._counts.edits - 1]
        if len(condition) != len(alleles):
            raise ValueError("the condition has the wrong length")
        for allele in range(len(alleles)):
            alleles[allele] = condition[allele]
            if alleles[allele] != condition[allele]:
                raise ValueError("the condition holds a bad symbol")
        edit.action, edit.index, edit.copies = _action(self, action), NONE, 0
        edit.prediction = 1.0 if supervised else self._pop.settings.initial_prediction
        edit.error, edit.fitness, edit.set_size = 0.0, 1.0 if supervised else INITIAL_FITNESS, 1.0
        if parent is not None:
            edit.index = _index(self, parent)
            rule = self._pop.rules[self._slots[edit.index]]
            edit.prediction, edit.error, edit.set_size = rule.prediction, rule.error, rule.set_size
            edit.fitness = FITNESS_REDUCTION * rule.fitness / rule.numerosity
        if prediction is not None:
            edit.prediction = prediction
        if error is not None:
            edit.error = error
        if fitness is not None:
            edit.fitness = fitness
        _check_estimates(self, edit)

    def remove(self, index: int, copies: int = NEVER) -> None:
        """The whole rule, or so many of its micro-classifiers."""
        if not _is_below(copies - 1, NEVER):
            raise ValueError("copies is a whole number from 1")
        edit = _new_edit(self)
        edit.index, edit.copies = _index(self, index), copies

    def learn(self, situation: Any, action: int, payoff: float) -> None:
        pop, number = self._pop, self._pop.status.replays_asked
        if number == MOST_REQUESTS:
            raise ValueError(_TOO_MANY)
        if len(situation) != len(self._levels):
            raise ValueError("the situation has the wrong length")
        if not abs(payoff) < _LARGEST:
            raise ValueError("the payoff is not a finite number")
        for position in range(len(self._levels)):
            value, levels = situation[position], self._levels[position]
            if not (_is_below(value, levels) if levels else 0 <= value <= 1 or value == math.inf):
                raise ValueError("the situation holds a value that no input could have")
            self._inputs[number][position] = value
        pop.replays[number].action, pop.replays[number].payoff = _action(self, action), payoff
        pop.status.replays_asked += 1


compile_methods(Requests)


@inlined
def _is_below(number: float, count: int) -> bool:
    """Whether it is a whole number from 0 to count - 1. It may come from an array of floats."""
    return bool(0 <= number < count and number == int(number))


@inlined
def _index(requests: Requests, index: int) -> int:
    if not _is_below(index, requests._counts.rules):
        raise IndexError("a rule's index is from 0 to len(rules) - 1")
    return signed(index)


@inlined
def _action(requests: Requests, action: int) -> int:
    if not _is_below(action, requests._pop.settings.actions):
        raise ValueError("an action is from 0 to settings.actions - 1")
    return signed(action)


@inlined
def _new_edit(requests: Requests) -> Record:
    if requests._counts.edits == MOST_REQUESTS:
        raise ValueError(_TOO_MANY)
    requests._counts.edits += 1
    return requests._edits[requests._counts.edits - 1]


@inlined
def _check_estimates(requests: Requests, edit: Record) -> None:
    if requests._supervised:
        if not 0 <= edit.prediction <= 1:
            raise ValueError("under UCS a prediction is an accuracy, from 0 to 1")
        edit.error = 1 - edit.prediction
    if not (abs(edit.prediction) < _LARGEST and 0 <= edit.error < _LARGEST):
        raise ValueError("a prediction is a finite number, and an error one of 0 or more")
    if not 0 <= edit.fitness <= requests._pop.settings.population_size:
        raise ValueError("a fitness is from 0 to population_size")
    edit.fitness = max(edit.fitness, NEGLIGIBLE)


@inlined
def forget_requests(requests: Requests, rules: int) -> None:
    """Before each call of the hook, whose set has this many rules."""
    counts, status = requests._counts, requests._pop.status
    counts.rules, counts.edits, counts.changes = rules, 0, status.changes
    status.replays_asked = status.replays_done = 0


@compiled
def carry_out(requests: Requests, fields: Floats, before: Any) -> bool:
    """Make the edits in order, and leave the replays for the learner. `fields` are those of the
    set's rules, and `before` is room for a condition. Returns whether all conditions were valid."""
    pop, table, new = requests._pop, requests._pop.conditions, scratch_slot(requests._pop)
    for number in range(pop.status.replays_asked):
        for position in range(len(requests._levels)):
            table.set_input(pop.replay_inputs[number], position, requests._inputs[number][position])
    for number in range(requests._counts.edits):
        edit = requests._edits[number]
        slot = signed(requests._slots[max(edit.index, 0)])
        # An earlier edit may have put another rule in the slot.
        unchanged = pop.slot_info[slot].inserted_at <= requests._counts.changes
        if edit.copies:
            for _ in range(min(edit.copies, pop.rules[slot].numerosity) if unchanged else 0):
                remove_micro(pop, slot)
            continue
        # Starting from the parent spares the alleles that the hook left alone from rounding.
        if edit.index != NONE and unchanged:
            table.copy(new, table, slot)
        else:
            table.clear(new)
        for allele in range(table.alleles):
            before[allele] = table.allele(new, allele)
        if not table.set_alleles(new, requests._alleles[number], before):
            return False
        rule, own = pop.rules[new], pop.initial_fields if edit.index == NONE else fields[edit.index]
        rule.prediction, rule.error, rule.fitness = edit.prediction, edit.error, edit.fitness
        rule.set_size, rule.experience, rule.action = edit.set_size, 0, edit.action
        for field in range(len(own)):
            pop.fields[new][field] = own[field]
        insert_and_delete(pop, new)
    return True
