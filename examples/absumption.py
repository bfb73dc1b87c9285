"""Absumption: an experienced rule that has been both right and wrong is made more specific.

xcslab run carry:8 --set after_update=examples/absumption.py:absumption

It is for ternary conditions and problems without noise, under XCS or UCS.
"""

WILDCARD = -1


def absumption(
    situation,
    action,
    payoff,
    rules,
    population,
    rng,
    settings,
    theta_absumption=20,
    fields={"least_paid": 1e300, "most_paid": -1e300},
):
    """Replace each overgeneral rule by copies that each take one more value from the input."""
    for i in range(len(rules)):
        rule, own = rules[i], fields[i]
        # UCS updates the rules of other actions too, which were wrong.
        paid = payoff if rule.action == action else 0.0
        # An offspring inherits its parent's fields, so its first update starts them again.
        if rule.experience == 1:
            own.least_paid = own.most_paid = paid
        own.least_paid, own.most_paid = min(own.least_paid, paid), max(own.most_paid, paid)

        overgeneral = own.least_paid < own.most_paid and rule.experience > theta_absumption
        if overgeneral and rule.action == action and not settings.condensing:
            specialise(i, rule, situation, population, rng)


def specialise(index, rule, situation, population, rng):
    """One copy for each micro-classifier, at wildcards that are drawn without replacement."""
    condition, wildcards, copies = population.condition(index), 0, rule.numerosity
    for symbol in condition:
        wildcards += symbol == WILDCARD
    if wildcards:
        population.remove(index)
    for at in range(len(condition)):
        if condition[at] == WILDCARD:
            if rng.random() * wildcards < copies:
                condition[at], copies = situation[at], copies - 1
                population.insert(condition, rule.action, parent=index)
                condition[at] = WILDCARD
            wildcards -= 1
