"""The parts of a run's state that a saved run keeps besides its rules."""

from collections.abc import Iterator
from typing import Any

from xcs_sim.kernel.runtime.structs import NONE, Record

# The status that is kept, by its name in the file. Draws depend on the sums' very rounding.
SAVED_STATUS = {
    **{name: name for name in ("trial", "clock", "used_words")},
    **{name: name for name in ("fitness_sum", "error_sum", "set_size_bound")},
    "next_refresh": "next_compaction",
    "suspect_below": "low_fitness_limit",
}


def fields_of(record: Record) -> dict[str, Any]:
    return dict(zip(record.dtype.names, record.item(), strict=True))


def micro_order(first_micros: Any, first_vacant: int, following: Any) -> Iterator[int]:
    """Where each rule's micro-classifiers stand in deletion's list, and then its vacant places."""
    for micro in (*first_micros, first_vacant):
        while micro != NONE:
            yield micro
            micro = following[micro]
