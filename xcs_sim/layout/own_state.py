"""The fields of rules, and the arrays, that a run's plug-ins declare. They share them by name."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from xcs_sim.kernel.runtime.structs import Floats
from xcs_sim.learners.plugin import PlugIn, place
from xcs_theory.errors import InputError

MOST_NUMBERS = 10**8


def initial_fields(plug_ins: Iterable[PlugIn], values: Mapping[str, Any]) -> dict[str, float]:
    declared = _declared(plug_ins, values, lambda plug_in: [(n, [v]) for n, v in plug_in.fields])
    return {name: float(value) for name, (_, (value,)) in declared.items()}


def new_arrays(plug_ins: Iterable[PlugIn], values: Mapping[str, Any]) -> dict[str, Floats]:
    arrays = {}
    for name, (where, shape) in _declared(plug_ins, values, lambda p: p.arrays).items():
        if any(size < 1 or size % 1 for size in shape) or math.prod(shape) > MOST_NUMBERS:
            raise InputError(
                f"{where}: {name} cannot have the shape {shape}; each size is a whole number from "
                f"1, and an array holds at most {MOST_NUMBERS:,} numbers"
            )
        arrays[name] = np.zeros([int(size) for size in shape])
    return arrays


def _declared(
    plug_ins: Iterable[PlugIn], values: Mapping[str, Any], part: Callable[[PlugIn], Any]
) -> dict[str, tuple[str, tuple[float, ...]]]:
    """Where each name is declared, and its numbers, of which any may be given as a parameter."""
    found: dict[str, tuple[str, tuple[float, ...]]] = {}
    for plug_in in plug_ins:
        where = place(plug_in.function.__code__) if plug_in.function else plug_in.name
        known = {**values, **dict(plug_in.values)}
        for name, terms in part(plug_in):
            numbers = tuple(known.get(term, term) for term in terms)
            if not all(isinstance(n, int | float) and math.isfinite(n) for n in numbers):
                raise InputError(
                    f"{where}: {name} needs finite numbers or the names of numeric parameters, "
                    f"not {', '.join(map(repr, terms))}"
                )
            first, others = found.setdefault(name, (where, numbers))
            if others != numbers:
                raise InputError(f"{where}: {name} is declared differently at {first}")
    return found
