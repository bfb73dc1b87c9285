"""XCSG's gradient (Lanzi, Butz & Goldberg 2007, equation 10) as an operator of one's own.

xcslab run woods2 --set prediction_rate=examples/gradient.py:gradient

makes the very runs that `--set gradient=true` makes.
"""


def gradient(rule, set_fitness, settings):
    """A rule learns in proportion to its share in the system's prediction."""
    return settings.beta_p * rule.fitness / set_fitness
