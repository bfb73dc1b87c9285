"""What a learner can do with a problem: start an episode, sense the state, and act."""

from xcs_sim.kernel.draws import below, random_word
from xcs_sim.kernel.jit import ONE, inlined, operator, signed, word
from xcs_sim.kernel.state import Environment, Floats, Words


@inlined
def _listed_start(env: Environment) -> tuple[int, Words]:
    state = below(env.generator, len(env.inputs))
    return state, env.inputs[state]


@inlined
def _diagram_start(env: Environment) -> tuple[int, Words]:
    """Any input may occur. Its state is the leaf that it leads to."""
    situation, node = env.inputs[0], len(env.nodes) - 1
    for w in range(len(situation)):
        situation[w] = random_word(env.generator)
    while node >= len(env.rewards):
        position = env.nodes[node][0]
        node = signed(
            env.nodes[node][ONE + (situation[position >> 6] >> word(position & 63) & ONE)]
        )
    return node, situation


# Returns the first state and its input.
start = operator("kind", {"listed": _listed_start, "diagram": _diagram_start})


@inlined
def reward_for(env: Environment, state: int, action: int) -> float:
    return float(env.rewards[state][action])


@inlined
def feedback(env: Environment, state: int) -> Floats:
    """What each action would have paid, which a supervised learner is told."""
    payoffs: Floats = env.rewards[state]
    return payoffs


@inlined
def move(env: Environment, state: int, action: int) -> tuple[float, int]:
    """The reward and the next state, which is NONE at the episode's end."""
    return reward_for(env, state, action), signed(env.moves[state][action])


@inlined
def is_best(env: Environment, state: int, action: int) -> bool:
    return bool(env.values[state][action] == env.best[state])
