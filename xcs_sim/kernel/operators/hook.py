"""The user's hook after an update, and the steps that it asks to have learnt from again."""

from xcs_sim.kernel.runtime.jit import inlined, operator
from xcs_sim.kernel.runtime.structs import Settings, Slots, Words
from xcs_sim.kernel.state import Population

# The row of `pop.action_sets` for a replayed step.
REPLAY_ROW = 2


@inlined
def _nothing(
    slots: Slots, situation: Words, action: int, payoff: float, explore: bool, settings: Settings
) -> None:
    pass


# It may insert and delete rules, so any set that is in use afterwards needs `without_deleted`.
after_update = operator("after_update", {"off": _nothing})


@inlined
def has_replay(pop: Population) -> bool:
    return bool(pop.status.replays_done < pop.status.replays_asked)


@inlined
def next_replay(pop: Population) -> tuple[Words, int, float]:
    """Its input, action and payoff."""
    number = pop.status.replays_done
    pop.status.replays_done += 1
    return pop.replay_inputs[number], pop.replays[number].action, pop.replays[number].payoff
