"""Mistakes that people make in XCS, and fair choices, as edits to the plain-Python twin."""

from pathlib import Path

HERE = Path(__file__).parent

# These were listed before any property of `is-xcs` was written.
PLANTED = {
    "mutation draws from the global generator": (
        "            if self.random() < p.mu:\n                if p.mutation",
        "            if __import__('random').random() < p.mu:\n                if p.mutation",
    ),
    "N limits macro-classifiers": (
        "while (count := micros(self.population)) > self.p.population_size:",
        "while (count := len(self.population)) > self.p.population_size:",
    ),
    "the error has no absolute value": (
        "abs(payoff - cl.prediction)",
        "(payoff - cl.prediction)",
    ),
    "fitness ignores numerosity": (
        "self.accuracy(cl.error) * cl.numerosity for",
        "self.accuracy(cl.error) for",
    ),
    "the prediction array is not divided by fitness": (
        "[s / f if f else 10.0 for",
        "[s if f else 10.0 for",
    ),
    "the exponent of accuracy has the wrong sign": ("ratio**-p.nu", "ratio**p.nu"),
    "offspring keep their parent's experience": (
        "fitness=fitness, experience=0,",
        "fitness=fitness,",
    ),
    "inaccurate rules subsume": (
        "cl.experience > self.p.theta_sub and cl.error < self.epsilon_0",
        "cl.experience > self.p.theta_sub",
    ),
    "mutation misses the last position": (
        "for i, symbol in enumerate(symbols):",
        "for i, symbol in enumerate(symbols[:-1]):",
    ),
    "the GA leaves time stamps alone": (
        "        for cl in action_set:\n            cl.time_stamp = self.time\n",
        "",
    ),
    "the payoff uses the chosen action's prediction": (
        "p.gamma * max(self.predictions)",
        "p.gamma * self.predictions[self.action_set[0].action]",
    ),
    "the previous action set outlives its episode": (
        "self.previous = None if done else (self.action_set, self.string, reward)",
        "self.previous = (self.action_set, self.string, reward)",
    ),
}

# These were listed after the properties were fixed.
HELD_OUT = {
    "the roulette wheel is not scaled to the total": (
        "point = self.random() * sum(weights)",
        "point = self.random()",
    ),
    "the deletion vote's factor is upside down": (
        "vote * mean_fitness / own if",
        "vote * own / mean_fitness if",
    ),
    "the more specific rule subsumes the offspring": (
        "cl.matches(child.condition)",
        "child.matches(cl.condition)",
    ),
    "GA subsumption ignores the action": ("same = cl.action == child.action", "same = True"),
    "insertion merges rules with different actions": (
        "cl.condition == new.condition and cl.action == new.action",
        "cl.condition == new.condition and (cl.action == new.action or new.fitness != 0.01)",
    ),
    "niche mutation takes the wrong bit": ("= string[i] if symbol", "= string[i - 1] if symbol"),
    "crossover sums the parents' estimates": (
        "(getattr(first, name) + getattr(second, name)) / 2",
        "getattr(first, name) + getattr(second, name) / 2",
    ),
    "accuracy has no alpha": ("p.alpha * ratio**-p.nu", "ratio**-p.nu"),
    "covering does not delete": (
        "time_stamp=self.time))\n            self.delete()",
        "time_stamp=self.time))",
    ),
    "the previous set's GA gets the present input": (
        "self.discover(alive(earlier_set), string)",
        "self.discover(alive(earlier_set), self.string)",
    ),
    "the previous set gets the present reward": ("earlier_reward + p.gamma", "reward + p.gamma"),
    "offspring keep their parent's numerosity": ("numerosity=1, time_stamp", "time_stamp"),
}

# These were listed later still, by an author who knew only the properties' names.
UNSEEN = {
    "the prediction array is a plain mean": (
        "cl.prediction * cl.fitness\n            fitnesses[cl.action] += cl.fitness",
        "cl.prediction\n            fitnesses[cl.action] += 1",
    ),
    "the deletion vote ignores numerosity": ("cl.set_size * cl.numerosity,", "cl.set_size,"),
    "the time stamps' weighted sum is divided by the number of rules": (
        'mean(action_set, "time_stamp")',
        "sum(cl.time_stamp * cl.numerosity for cl in action_set) / len(action_set)",
    ),
    "deletion removes every copy": ("victim.numerosity -= 1", "victim.numerosity = 0"),
    "an offspring shares its condition with its parent": (
        "                self.mutate(child, string)\n",
        "                self.mutate(child, string)\n"
        "                parents[children.index(child)].condition = child.condition\n",
    ),
    "old rules average and young ones use beta": (
        "experience <= 1 / beta",
        "experience > 1 / beta",
    ),
    "epsilon_0 is a share of the range, and errors are not": (
        "self.time, self.condensing = 0, False",
        "self.time, self.condensing, self.epsilon_0 = 0, False, self.epsilon_0 / 1000",
    ),
    "accuracy is divided by the sum so far": (
        "total = sum(accuracies)\n"
        "        for cl, accuracy in zip(action_set, accuracies, strict=True):",
        "total = 0\n        for cl, accuracy in zip(action_set, accuracies, strict=True):\n"
        "            total += accuracy",
    ),
    "matching skips the first position": (
        "zip(self.condition, string, strict=True)",
        "zip(self.condition[1:], string[1:], strict=True)",
    ),
    "GA subsumption only counts wildcards": (
        "cl.matches(child.condition)",
        "cl.condition.count('#') > child.condition.count('#')",
    ),
    "an offspring that is already there is dropped": (
        "cl.numerosity += 1\n                return",
        "return",
    ),
    "one draw decides the mutation of every position": (
        "        for i, symbol in enumerate(symbols):\n            if self.random() < p.mu:",
        "        draw = self.random()\n"
        "        for i, symbol in enumerate(symbols):\n            if draw < p.mu:",
    ),
    "the last step does not update the previous set": (
        "if self.previous:",
        "if self.previous and not done:",
    ),
    "inexperienced rules subsume": (
        "cl.experience > self.p.theta_sub and cl.error",
        "cl.error",
    ),
}

# These passed `is-xcs` at first, and properties were then written or sharpened to catch them.
ONCE_MISSED = {
    "covering leaves the time stamp at 0": ("prediction, time_stamp=self.time))", "prediction))"),
    "offspring get a time stamp of 0": (
        "numerosity=1, time_stamp=self.time",
        "numerosity=1, time_stamp=0",
    ),
    "crossover happens with chance 1 - chi": (
        "self.random() < self.p.chi",
        "self.random() > self.p.chi",
    ),
    "mu is shared among the positions": (
        "p.mu:\n                if p.mutation",
        "p.mu / len(symbols):\n                if p.mutation",
    ),
    "the deletion vote ignores the set size": ("cl.set_size * cl.numerosity,", "cl.numerosity,"),
    "an absorbed offspring is lost": ("subsumer.numerosity += 1\n", "pass\n"),
}

# For each property, a mistake that breaks it.
BY_PROPERTY = {
    "no-crash": PLANTED["the error has no absolute value"],
    "seed": PLANTED["mutation draws from the global generator"],
    "population-limit": PLANTED["N limits macro-classifiers"],
    "action-set": PLANTED["the previous action set outlives its episode"],
    "prediction-update": ("cl.prediction += rate_p *", "cl.prediction += (1 - rate_p) *"),
    "error-update": ("abs(payoff - cl.prediction)", "(payoff - cl.prediction) ** 2"),
    "fitness-update": PLANTED["fitness ignores numerosity"],
    "set-size-update": ("self.p, micros(action_set),", "self.p, len(action_set),"),
    "best-action": PLANTED["the prediction array is not divided by fitness"],
    "covering": ("self.random() < self.p.p_wildcard", "self.random() > self.p.p_wildcard"),
    "offspring": PLANTED["offspring keep their parent's experience"],
    "inheritance": HELD_OUT["crossover sums the parents' estimates"],
    "ga-timing": PLANTED["the GA leaves time stamps alone"],
    "time-stamps": ONCE_MISSED["covering leaves the time stamp at 0"],
    "reproduction": (
        "= self.select(action_set), self.select(action_set)",
        "= [self.select(self.population) for _ in 'ab']",
    ),
    "selection": (
        "[cl.fitness for cl in action_set])",
        "[cl.prediction + 1 for cl in action_set])",
    ),
    "crossover": ("a[i], b[i] = b[i], a[i]", "a[i] = b[i]; b[i] = a[i]"),
    "mutation": HELD_OUT["niche mutation takes the wrong bit"],
    "mutation-rate": UNSEEN["one draw decides the mutation of every position"],
    "numerosity": ("subsumer.numerosity += cl.numerosity", "subsumer.numerosity += 0"),
    "deletion": HELD_OUT["the deletion vote's factor is upside down"],
    "niche-balance": ONCE_MISSED["the deletion vote ignores the set size"],
    "set-subsumption": ("subsumer.matches(cl.condition)", "cl.matches(subsumer.condition)"),
    "ga-subsumption": PLANTED["inaccurate rules subsume"],
    "subsumed-offspring": HELD_OUT["the more specific rule subsumes the offspring"],
    "containment": UNSEEN["GA subsumption only counts wildcards"],
    "exploration": ("self.below(self.world.actions) if explore", "self.below(2) if explore"),
    "estimates": ("abs(payoff - cl.prediction)", "(payoff - cl.prediction) ** 2"),
    "learning": ("value == max(predictions)", "value == min(predictions)"),
    "generalisation": (
        "    self.mutate(child, string)",
        "    self.mutate(child, string); child.condition = string",
    ),
    "unseen-inputs": (
        "    self.mutate(child, string)",
        "    self.mutate(child, string); child.condition = string",
    ),
    "symmetry": ('= string[i] if symbol == "#"', '= "1" if symbol == "#"'),
    "discounting": ("p.gamma * max", "max"),
    "previous-set-ga": HELD_OUT["the previous set's GA gets the present input"],
    "delayed-reward": PLANTED["the payoff uses the chosen action's prediction"],
}


def _own(**values):
    """The twin ignores these settings, and has the given values."""
    start = "        super().__init__(world, settings,"
    return start, f"        vars(settings).update({values!r})\n{start}"


_RULES = "[vars(cl) for cl in self.population]"
# Correct programs that differ from the twin in many ways at once.
FAIR = {
    "after Wilson 1995, with its own parameters": [
        (
            "super().__init__(world, settings,",
            "settings = SimpleNamespace(**vars(settings) | dict(population_size=400, beta=0.1, "
            "beta_p=0.1, theta_ga=50, mu=0.02, chi=0.5, p_wildcard=0.5, gamma=0.9, epsilon_0=20, "
            "crossover='one-point', mutation='free', ga_subsumption='off', as_subsumption=False, "
            "accuracy='exponential', deletion='t1'))\n        super().__init__(world, settings,",
        ),
        ("tied[-1 - self.below(len(tied))]", "tied[0]"),
        (
            "        for cl in action_set:\n            cl.experience",
            "        old = [cl.error for cl in action_set]\n"
            "        for cl in action_set:\n            cl.experience",
        ),
        (
            "self.accuracy(cl.error) * cl.numerosity for cl in action_set",
            "self.accuracy(e) * cl.numerosity for cl, e in zip(action_set, old)",
        ),
        ("cl.fitness += p.beta *", "cl.fitness += max(p.beta, 1 / cl.experience) *"),
        ("cl.fitness += max", "cl.fitness += 1e-12 + max"),
        (_RULES, "[vars(cl) | {'error': cl.error / 1000} for cl in self.population]"),
    ],
    "covering only empty sets, and learning in every step": [
        _own(
            averaging=False,
            update_order="prediction-first",
            crossover="two-point",
            exploit_updates=True,
            offspring_fitness="macro",
            deletion="t2",
        ),
        ("if not missing:", "if match_set:"),
        ("min(missing)", "self.below(self.world.actions)"),
        ("if f else 10.0", "if f else -math.inf"),
        ("self.time += explore\n        self.string", "self.time += 1\n        self.string"),
        (
            "self.below(self.world.actions) if explore else self.best(self",
            "(lambda known: known[self.below(len(known))])"
            "(sorted({cl.action for cl in match_set})) "
            "if explore and self.random() < 0.5 else self.best(self",
        ),
        ("if explore and (ended or", "if (ended or"),
        ("self.p.initial_prediction", "500.0"),
        ("error: float = 0.0", "error: float = 10.0"),
        ("fitness: float = 0.01", "fitness: float = 10.0"),
        ("experience=0, numerosity=1", "experience=1, numerosity=1"),
    ],
    "single-step, with fitness for each copy and tournaments of two": [
        ("truncated):\n", "):\n"),
        ("done and not truncated", "True"),
        ("None if done else (self.action_set, self.string, reward)", "None"),
        ("cl.prediction * cl.fitness", "cl.prediction * cl.fitness * cl.numerosity"),
        (
            "fitnesses[cl.action] += cl.fitness",
            "fitnesses[cl.action] += cl.fitness * cl.numerosity",
        ),
        ("(accuracy / total -", "(accuracy / total / cl.numerosity -"),
        ("parent.fitness / sharers", "parent.fitness"),
        ("cl.numerosity, cl.fitness / cl.numerosity\n", "cl.numerosity, cl.fitness\n"),
        (
            "sum(cl.fitness for cl in self.population)",
            "sum(cl.fitness * cl.numerosity for cl in self.population)",
        ),
        (
            "self.roulette(action_set, [cl.fitness for cl in action_set])",
            "max((action_set[self.below(len(action_set))] for _ in 'ab'), "
            "key=lambda cl: cl.fitness)",
        ),
        (
            _RULES,
            "[vars(cl) | {n: round(vars(cl)[n], 4) "
            "for n in ('prediction', 'error', 'fitness')} for cl in self.population]",
        ),
    ],
    "with the GA and set sizes of the match set, and plain means of time stamps": [
        (
            "self.discover(alive(self.action_set), self.string)",
            "self.discover(alive(self.matched), self.string)",
        ),
        (
            "match_set = self.match_set(self.string)",
            "match_set = self.matched = self.match_set(self.string)",
        ),
        ("self.p, micros(action_set),", "self.p, micros(self.matched),"),
        (
            'mean(action_set, "time_stamp")',
            "sum(cl.time_stamp for cl in action_set) / len(action_set)",
        ),
    ],
    "with no rules": [("def rules(", "def _rules(")],
    "with conditions and actions alone": [
        (_RULES, "[{'condition': cl.condition, 'action': cl.action} for cl in self.population]")
    ],
}


def source(*edits):
    """The twin as one file that defines `Twin`, with each (old, new) text replaced."""
    entrant = (HERE / "entrant.py").read_text()
    text = (HERE / "xcs.py").read_text() + entrant.replace("from tests.oracles.xcs import", "#")
    for old, new in edits:
        assert old in text, f"the twin has no {old!r}"
        text = text.replace(old, new)
    return text


def written(folder, *edits):
    """The edited twin's name as a learner, once it is written to `folder`."""
    (path := Path(folder) / "mine.py").write_text(source(*edits))
    return f"{path}:Twin"
