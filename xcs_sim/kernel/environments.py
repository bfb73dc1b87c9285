"""What a learner can do with a problem: start an episode, sense the state, and act."""

from xcs_sim.kernel.runtime.draws import below, normal, random_word, uniform
from xcs_sim.kernel.runtime.jit import (
    ONE,
    as_float,
    as_word,
    compiled,
    inlined,
    operator,
    signed,
    word,
)
from xcs_sim.kernel.runtime.structs import Floats, Words
from xcs_sim.kernel.state import Environment


@inlined
def _listed(env: Environment) -> tuple[int, Words]:
    state = below(env.generator, len(env.inputs))
    return state, env.inputs[state]


@inlined
def _weighted(env: Environment) -> tuple[int, Words]:
    state = below(env.generator, len(env.inputs))
    state = state if uniform(env.generator) < env.keeps[state] else signed(env.aliases[state])
    return state, env.inputs[state]


@inlined
def _any_input(env: Environment) -> Words:
    situation: Words = env.inputs[0]
    for w in range(len(situation)):
        situation[w] = random_word(env.generator)
    return situation


@inlined
def _diagram(env: Environment) -> tuple[int, Words]:
    """An input's state is the leaf that it leads to."""
    situation, node = _any_input(env), len(env.nodes) - 1
    while node >= len(env.rewards):
        position = env.nodes[node][0]
        bit = situation[position >> 6] >> word(position & 63) & ONE
        node = signed(env.nodes[node][ONE + bit])
    return node, situation


@compiled
def _weighted_diagram(env: Environment) -> tuple[int, Words]:
    """Each bit that is read is drawn by the weight of the inputs below it."""
    situation, node = _any_input(env), len(env.nodes) - 1
    while node >= len(env.rewards):
        w, shift = env.nodes[node][0] >> 6, word(env.nodes[node][0] & 63)
        bit = word(uniform(env.generator) * 2 * env.masses[node] < env.masses[env.nodes[node][2]])
        situation[w] = situation[w] & ~(ONE << shift) | bit << shift
        node = signed(env.nodes[node][ONE + bit])
    return node, situation


@compiled
def _regions(env: Environment) -> tuple[int, Words]:
    """Real inputs, uniform on [0, 1). Under imbalance, each leaf keeps only a share of them."""
    situation: Words = env.inputs[0]
    while True:
        for position in range(len(situation)):
            situation[position] = as_word(uniform(env.generator))
        node = len(env.nodes) - 1
        while node >= len(env.rewards):
            test, total = env.nodes[node][0], 0.0
            for position in range(env.spans[test][0], env.spans[test][1]):
                total += as_float(situation[position])
            node = signed(env.nodes[node][1 + (total >= env.thresholds[test])])
        if not len(env.keeps) or uniform(env.generator) < env.keeps[node]:
            return node, situation


# Returns the first state and its input.
start = operator(
    "kind",
    {
        "listed": _listed,
        "diagram": _diagram,
        "weighted": _weighted,
        "weighted diagram": _weighted_diagram,
        "regions": _regions,
    },
)


@inlined
def _flips(env: Environment) -> bool:
    return bool(env.flip_chance and uniform(env.noise) < env.flip_chance)


@inlined
def _with_noise(env: Environment, reward: float, flipped: bool) -> float:
    if flipped:
        return env.high if reward == env.low else env.low
    return reward + env.noise_sd * normal(env.noise) if env.noise_sd else reward


@inlined
def reward_for(env: Environment, state: int, action: int) -> float:
    return _with_noise(env, env.rewards[state][action], _flips(env))


@inlined
def feedback(env: Environment, state: int) -> Floats:
    """What each action would have paid, which a supervised learner is told. They flip together."""
    flipped = _flips(env)
    for action in range(len(env.feedback)):
        env.feedback[action] = _with_noise(env, env.rewards[state][action], flipped)
    return env.feedback


@inlined
def move(env: Environment, state: int, action: int) -> tuple[float, int]:
    """The reward and the next state, which is NONE at the episode's end."""
    pair = state * len(env.feedback) + action
    low, high = env.offsets[pair], env.offsets[pair + 1] - 1
    point = uniform(env.generator) if low < high else 0.0
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if point < env.cumulative[middle] else (middle + 1, high)
    return _with_noise(env, env.step_rewards[low], False), signed(env.next_states[low])


@inlined
def is_best(env: Environment, state: int, action: int) -> bool:
    return bool(env.best[state][action])
