"""Self-adaptive mutation: each rule has a mutation rate of its own, which its offspring inherit.

xcslab run mux:11 --set mutation=examples/self_adaptive.py:self_adaptive

It is for ternary conditions, under XCS or UCS. Actions still mutate with chance `mu`.
"""

import math

WILDCARD = -1


def self_adaptive(
    condition, situation, rng, settings, rate_step=0.5, least_rate=0.001, fields={"rate": "mu"}
):
    """Change the offspring's rate by a log-normal factor, and then apply niche mutation with it."""
    fields.rate = min(max(fields.rate * math.exp(rng.normal(0.0, rate_step)), least_rate), 1.0)
    for at in range(len(condition)):
        if rng.random() < fields.rate:
            condition[at] = situation[at] if condition[at] == WILDCARD else WILDCARD
