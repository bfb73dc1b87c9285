"""Mistakes that people make in XCS, each as an edit to the source of the plain-Python twin."""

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
