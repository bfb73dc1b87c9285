"""Worlds for the plain XCS that have chance in them. `chance` is a `random.Random`."""

from tests.oracles.xcs import Lookup


class Observations(Lookup):
    """Rows of (input, class, weight), of which several may share an input. They pay 1000 or 0."""

    actions, reward_range = 2, 1000

    def __init__(self, rows, chance, sd=0, flip=0):
        self.rows, self.chance, self.sd, self.flip = rows, chance, sd, flip
        self.inputs = [string for string, _, _ in rows]

    def start(self, below):
        return self.chance.choices(range(len(self.rows)), [row[2] for row in self.rows])[0]

    def values(self, position):
        return "".join(sorted({string[position] for string in self.inputs}))

    def feedback(self, state):
        label = self.rows[state][1] ^ (self.chance.random() < self.flip)
        return [1000 * (action == label) + self.chance.gauss(0, self.sd) for action in (0, 1)]

    def act(self, state, action):
        return self.feedback(state)[action], None

    def outcome(self, state, action, steps):
        seen = [0, 0]
        for string, label, weight in self.rows:
            seen[label] += weight * (string == self.inputs[state])
        return seen[action] == max(seen)


class Process:
    """`moves[state][action]` lists (chance, reward, next state or None)."""

    def __init__(self, inputs, moves, starts, chance):
        self.inputs, self.moves, self.starts, self.chance = inputs, moves, starts, chance
        self.actions, self.reward_range = len(moves[0]), 1

    def start(self, below):
        return self.chance.choices(range(len(self.inputs)), self.starts)[0]

    def sense(self, state):
        return self.inputs[state]

    def act(self, state, action):
        outcomes = self.moves[state][action]
        return self.chance.choices(outcomes, [outcome[0] for outcome in outcomes])[0][1:]

    def outcome(self, state, action, steps):
        return steps
