"""XCS and XCSG in plain Python, in the order of Butz & Wilson's algorithmic description.

It shares no code with the product. `p` is any object with the parameters as attributes, and
`random` returns numbers in [0, 1). A world has `actions`, `reward_range`, `starts` (the number of
states), `sense(state)` and `act(state, action)`, which gives the reward and the next state or None.
"""

import math
from dataclasses import dataclass, replace


@dataclass(eq=False)
class Classifier:
    condition: str
    action: int
    prediction: float = 10.0
    error: float = 0.0
    fitness: float = 0.01
    set_size: float = 1.0
    experience: int = 0
    numerosity: int = 1
    time_stamp: int = 0

    def matches(self, string):
        """For an input; for a condition, whether this one is at least as general."""
        for own, other in zip(self.condition, string, strict=True):
            if own != "#" and own != other:
                return False
        return True


class Lookup:
    """A single-step world, from {input: the payoff of each action}."""

    def __init__(self, payoffs):
        self.inputs, self.payoffs = list(payoffs), list(payoffs.values())
        self.starts, self.actions = len(payoffs), len(self.payoffs[0])
        self.reward_range = max(map(max, self.payoffs)) - min(map(min, self.payoffs)) or 1

    def sense(self, state):
        return self.inputs[state]

    def act(self, state, action):
        return self.payoffs[state][action], None

    def start(self, below):
        return below(self.starts)

    def values(self, position):
        return "01"

    def feedback(self, state):
        return self.payoffs[state]

    def outcome(self, state, action, steps):
        return self.payoffs[state][action] == max(self.payoffs[state])


class Grid:
    """A maze of `.`, `T` and `F` that wraps at its edges."""

    actions, reward_range = 8, 1000
    CLOCKWISE = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))

    def __init__(self, rows):
        self.rows = rows
        self.cells = [(y, x) for y, row in enumerate(rows) for x, s in enumerate(row) if s == "."]
        self.starts = len(self.cells)

    def start(self, below):
        return below(self.starts)

    def values(self, position):
        return "01"

    def neighbour(self, state, action):
        (y, x), (down, right) = self.cells[state], self.CLOCKWISE[action]
        y, x = (y + down) % len(self.rows), (x + right) % len(self.rows[0])
        return self.rows[y][x], (y, x)

    def sense(self, state):
        codes = {".": "00", "T": "10", "F": "11"}
        return "".join(codes[self.neighbour(state, action)[0]] for action in range(8))

    def act(self, state, action):
        symbol, cell = self.neighbour(state, action)
        if symbol == "F":
            return 1000, None
        return 0, state if symbol == "T" else self.cells.index(cell)

    def outcome(self, state, action, steps):
        return steps


def micros(classifiers):
    return sum(cl.numerosity for cl in classifiers)


def mean(classifiers, name):
    return sum(getattr(cl, name) * cl.numerosity for cl in classifiers) / micros(classifiers)


def alive(classifiers):
    return [cl for cl in classifiers if cl.numerosity]


class XCS:
    rule = Classifier

    def __init__(self, world, p, random, population=()):
        self.world, self.p, self.random = world, p, random
        self.population = [replace(cl) for cl in population]
        self.epsilon_0 = p.epsilon_0 * (world.reward_range if p.error_scale == "range" else 1)
        self.time, self.condensing = 0, False
        self.outcomes, self.explore_sets, self.best_predictions = [], [], []

    def below(self, count):
        return int(self.random() * count)

    def roulette(self, classifiers, weights):
        point = self.random() * sum(weights)
        for cl, weight in zip(classifiers, weights, strict=True):
            point -= weight
            if point < 0:
                return cl
        return classifiers[-1]

    def trial(self):
        self.episode(explore=True)
        self.outcomes.append(self.episode(explore=False))

    def episode(self, explore):
        p, state, previous = self.p, self.world.start(self.below), None
        for step in range(1, p.max_steps + 1):
            self.time += explore
            string = self.world.sense(state)
            match_set = self.match_set(string)
            predictions = self.prediction_array(match_set)
            action = self.below(self.world.actions) if explore else self.best(predictions)
            action_set = [cl for cl in match_set if cl.action == action]
            reward, following = self.world.act(state, action)
            if explore:
                self.explore_sets.append([(cl.condition, cl.numerosity) for cl in action_set])
            else:
                self.best_predictions.append((state, action, max(predictions)))

            if explore or p.exploit_updates:
                if previous:
                    earlier_set, earlier_string, earlier_reward = previous
                    self.update(alive(earlier_set), earlier_reward + p.gamma * max(predictions))
                    if explore and p.ga_set == "previous":
                        self.discover(alive(earlier_set), earlier_string)
                if following is None:
                    self.update(alive(action_set), reward)
                if explore and (following is None or p.ga_set == "current"):
                    self.discover(alive(action_set), string)
            if following is None:
                return self.world.outcome(state, action, step)
            state, previous = following, (action_set, string, reward)
        return p.max_steps

    def match_set(self, string):
        while True:
            match_set = [cl for cl in self.population if cl.matches(string)]
            missing = set(range(self.world.actions)) - {cl.action for cl in match_set}
            if not missing:
                return match_set
            condition, prediction = self.covering(string), self.p.initial_prediction
            self.insert(self.rule(condition, min(missing), prediction, time_stamp=self.time))
            self.delete()

    def covering(self, string):
        return "".join("#" if self.random() < self.p.p_wildcard else bit for bit in string)

    def generality(self, condition):
        return condition.count("#")

    def prediction_array(self, match_set):
        sums, fitnesses = [0.0] * self.world.actions, [0.0] * self.world.actions
        for cl in match_set:
            sums[cl.action] += cl.prediction * cl.fitness
            fitnesses[cl.action] += cl.fitness
        return [s / f if f else 10.0 for s, f in zip(sums, fitnesses, strict=True)]

    def best(self, predictions):
        tied = [action for action, value in enumerate(predictions) if value == max(predictions)]
        return tied[-1 - self.below(len(tied))] if len(tied) > 1 else tied[0]

    def update(self, action_set, payoff):
        p, size, fitness = self.p, micros(action_set), sum(cl.fitness for cl in action_set)
        for cl in action_set:
            cl.experience += 1
            rate, rate_p = (
                1 / cl.experience if p.averaging and cl.experience <= 1 / beta else beta
                for beta in (p.beta, p.beta_p)
            )
            if p.gradient:
                rate_p = p.beta_p * cl.fitness / fitness
            if p.update_order == "error-first":
                cl.error += rate * (abs(payoff - cl.prediction) - cl.error)
            cl.prediction += rate_p * (payoff - cl.prediction)
            if p.update_order == "prediction-first":
                cl.error += rate * (abs(payoff - cl.prediction) - cl.error)
            cl.set_size += rate * (size - cl.set_size)

        accuracies = [self.accuracy(cl.error) * cl.numerosity for cl in action_set]
        total = sum(accuracies)
        for cl, accuracy in zip(action_set, accuracies, strict=True):
            cl.fitness += p.beta * (accuracy / total - cl.fitness)
        if p.as_subsumption:
            self.subsume_in_set(action_set)

    def accuracy(self, error):
        p, ratio = self.p, error / self.epsilon_0
        if p.accuracy == "power":
            return 1 if ratio < 1 else p.alpha * ratio**-p.nu
        return 1 if ratio <= 1 else 0.1 * math.exp(math.log(p.alpha) * (ratio - 1))

    def could_subsume(self, cl):
        return cl.experience > self.p.theta_sub and cl.error < self.epsilon_0

    def subsume_in_set(self, action_set):
        able = [cl for cl in action_set if self.could_subsume(cl)]
        if able:
            most = max(self.generality(cl.condition) for cl in able)
            widest = [cl for cl in able if self.generality(cl.condition) == most]
            subsumer = widest[self.below(len(widest))]
            for cl in action_set:
                if cl is not subsumer and subsumer.matches(cl.condition):
                    subsumer.numerosity += cl.numerosity
                    cl.numerosity = 0
                    self.population.remove(cl)

    def discover(self, action_set, string):
        if action_set and self.p.specify and not self.condensing:
            self.specify(action_set, string)
            action_set = alive(action_set)
        if action_set and self.time - mean(action_set, "time_stamp") >= self.p.theta_ga:
            self.run_ga(action_set, string)

    def offspring(self, parent):
        sharers = parent.numerosity if self.p.offspring_fitness == "micro" else 1
        fitness = 0.1 * parent.fitness / sharers
        return replace(parent, fitness=fitness, experience=0, numerosity=1, time_stamp=self.time)

    def specify(self, action_set, string):
        error = mean(action_set, "error")
        stands_out = error > 1e-9 * self.epsilon_0 and error >= 2 * mean(self.population, "error")
        if stands_out and mean(action_set, "experience") >= 20:
            weights = [cl.error * cl.numerosity for cl in action_set]
            child = self.offspring(self.roulette(action_set, weights))
            child.condition = self.specified(child.condition, string)
            self.insert(child)
            self.delete()

    def specified(self, condition, string):
        pairs = zip(condition, string, strict=True)
        return "".join(bit if self.random() < 0.5 else own for own, bit in pairs)

    def run_ga(self, action_set, string):
        for cl in action_set:
            cl.time_stamp = self.time
        parents = self.select(action_set), self.select(action_set)
        children = [self.offspring(parent) for parent in parents]
        if not self.condensing and self.random() < self.p.chi:
            self.cross(*children)
        for child in children:
            if not self.condensing:
                self.mutate(child, string)
            subsumer = self.subsumer_of(child, parents, action_set)
            if subsumer:
                subsumer.numerosity += 1
            else:
                self.insert(child)
        self.delete()

    def select(self, action_set):
        if self.p.selection == "roulette":
            return self.roulette(action_set, [cl.fitness for cl in action_set])
        while True:
            every = (cl for cl in action_set for _ in range(cl.numerosity))
            entrants = [cl for cl in every if self.random() < self.p.tau]
            if entrants:
                return max(entrants, key=lambda cl: (cl.fitness / cl.numerosity, self.random()))

    def swapped(self, length):
        if self.p.crossover == "uniform":
            return [i for i in range(length) if self.random() < 0.5]
        if self.p.crossover == "one-point":
            return range(1 + self.below(length - 1), length)
        return range(*sorted((self.below(length + 1), self.below(length + 1))))

    def crossed(self, first, second):
        a, b = list(first), list(second)
        for i in self.swapped(len(a)):
            a[i], b[i] = b[i], a[i]
        return "".join(a), "".join(b)

    def cross(self, first, second):
        first.condition, second.condition = self.crossed(first.condition, second.condition)
        for name in ("prediction", "error", "fitness", "set_size"):
            middle = (getattr(first, name) + getattr(second, name)) / 2
            setattr(first, name, middle)
            setattr(second, name, middle)

    def mutated(self, condition, string):
        p, symbols = self.p, list(condition)
        for i, symbol in enumerate(symbols):
            if self.random() < p.mu:
                if p.mutation == "niche":
                    symbols[i] = string[i] if symbol == "#" else "#"
                else:
                    values = self.world.values(i)
                    symbols[i] = f"{values}#".replace(symbol, "")[self.below(len(values))]
        return "".join(symbols)

    def mutate(self, child, string):
        p, actions = self.p, self.world.actions
        child.condition = self.mutated(child.condition, string)
        if p.action_mutation == "bits":
            for bit in range(round(math.log2(actions))):
                child.action ^= (self.random() < p.mu) << bit
        elif p.action_mutation == "other" and actions > 1 and self.random() < p.mu:
            child.action = (child.action + 1 + self.below(actions - 1)) % actions

    def subsumer_of(self, child, parents, action_set):
        def subsumes(cl):
            if self.p.strict_subsumption and cl.condition == child.condition:
                return False
            same = cl.action == child.action
            return same and self.could_subsume(cl) and cl.matches(child.condition)

        if self.p.ga_subsumption == "off":
            return None
        for parent in filter(subsumes, parents):
            return parent
        able = list(filter(subsumes, action_set)) if self.p.ga_subsumption == "niche" else []
        return able[self.below(len(able))] if able else None

    def insert(self, new):
        for cl in self.population:
            if cl.condition == new.condition and cl.action == new.action:
                cl.numerosity += 1
                return
        self.population.append(new)

    def vote(self, cl, mean_fitness):
        p, vote, own = self.p, cl.set_size * cl.numerosity, cl.fitness / cl.numerosity
        judged = {"t1": False, "t2": True, "t3": cl.experience > p.theta_del}[p.deletion]
        return vote * mean_fitness / own if judged and own < p.delta * mean_fitness else vote

    def delete(self):
        while (count := micros(self.population)) > self.p.population_size:
            mean_fitness = sum(cl.fitness for cl in self.population) / count
            votes = [self.vote(cl, mean_fitness) for cl in self.population]
            victim = self.roulette(self.population, votes)
            victim.numerosity -= 1
            if not victim.numerosity:
                self.population.remove(victim)
