"""One position of a condition or an input, as a value number."""

from xcs_sim.kernel.jit import ALL, ZERO, inlined, signed, word
from xcs_sim.kernel.state import Condition, Settings, Words

WILDCARD = -1


@inlined
def value_at(words: Words, position: int, settings: Settings) -> int:
    start = settings.starts[position]
    return signed((words[start >> 6] & settings.masks[position]) >> word(start & 63))


@inlined
def symbol_at(condition: Condition, position: int, settings: Settings) -> int:
    value = value_at(condition.value, position, settings)
    return value if value_at(condition.care, position, settings) else WILDCARD


@inlined
def put_symbol(condition: Condition, position: int, symbol: int, settings: Settings) -> None:
    start, field = settings.starts[position], settings.masks[position]
    w, cared = start >> 6, field & (ZERO if symbol == WILDCARD else ALL)
    condition.care[w] = condition.care[w] & ~field | cared
    condition.value[w] = condition.value[w] & ~field | word(symbol) << word(start & 63) & cared
