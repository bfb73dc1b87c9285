"""Swapping part of two offspring's conditions. Their action is the same, so it takes no part."""

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.draws import below
from xcs_sim.kernel.runtime.jit import inlined, operator
from xcs_sim.kernel.runtime.structs import Record, Settings


@inlined
def one_point(table: Representation, a: int, b: int, generator: Record, settings: Settings) -> None:
    table.swap_between(a, b, 1 + below(generator, table.alleles - 1), table.alleles)


@inlined
def two_point(table: Representation, a: int, b: int, generator: Record, settings: Settings) -> None:
    cuts = table.alleles + 1
    table.swap_between(a, b, below(generator, cuts), below(generator, cuts))


@inlined
def uniform(table: Representation, a: int, b: int, generator: Record, settings: Settings) -> None:
    table.swap_at_random(a, b, generator)


apply_crossover = operator(
    "crossover", {"one-point": one_point, "two-point": two_point, "uniform": uniform}
)
