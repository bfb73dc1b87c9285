"""The laws of learning, each worked out from XCS's update rules and operators.

Nothing here knows a law's closed form. The tests compare each result with it.
"""

from typing import Any

import sympy as sp

Expression = Any

# The field's letters; `law_values` defines them.
N, R, beta, eps0, p = sp.symbols("N R beta epsilon_0 p", positive=True)
c, f_ga, i, mu, risk, s = sp.symbols("c f_ga i mu risk s", positive=True)
ell, n, size, t = sp.symbols("l n size t", positive=True, integer=True)
k = sp.Symbol("k", nonnegative=True, integer=True)

_HALF = sp.Rational(1, 2)
_OFFSPRING = 2


def _only(solutions: list[Expression]) -> Expression:
    (solution,) = solutions
    return solution


def _updated(
    prediction: Expression, error: Expression, right: Expression, error_first: bool = True
) -> sp.Matrix:
    """The mean prediction and error after one update that pays R with chance `right`, else 0.

    A prediction stays within 0 to R, so each absolute difference has a known sign and the update
    is linear. That is why means follow means exactly.
    """
    mean = sp.zeros(2, 1)
    for chance, payoff, sign in ((right, R, 1), (1 - right, 0, -1)):
        moved = prediction + beta * (payoff - prediction)
        miss = sign * (payoff - (prediction if error_first else moved))
        mean += chance * sp.Matrix([moved, error + beta * (miss - error)])
    return mean.expand()


def _settled(error_first: bool) -> list[Expression]:
    state = sp.Matrix(sp.symbols("prediction error", cls=sp.Dummy))
    change = _updated(state[0], state[1], c, error_first) - state
    solution = _only(sp.solve(change, list(state), dict=True))
    return [solution[unknown] for unknown in state]


def _error_after(prediction: Expression, error: Expression, right: Expression) -> Expression:
    """The mean error after t updates: the t-th power of the update, as a matrix."""
    state = sp.symbols("prediction error", cls=sp.Dummy)
    update = _updated(state[0], state[1], right)
    step = sp.Matrix.hstack(update.jacobian(state), update.subs(dict.fromkeys(state, 0)))
    basis, blocks = step.col_join(sp.Matrix([[0, 0, 1]])).jordan_form()
    return (basis * blocks**t * basis.inv() * sp.Matrix([prediction, error, 1]))[1]


def prediction() -> Expression:
    return _settled(error_first=True)[0]


def error() -> Expression:
    return _settled(error_first=True)[1]


def error_prediction_first() -> Expression:
    return _settled(error_first=False)[1]


def _orders(z: Expression, positions: Expression) -> Expression:
    """The generating function of how many of some independent positions are specific."""
    return (1 - s + s * z) ** positions


def action_set_specificity() -> Expression:
    """A rule of order j matches with chance 2^-j, so weigh the orders by that."""
    z = sp.Dummy("z")
    orders = _orders(z, ell)
    return (z * orders.diff(z) / orders).subs(z, _HALF) / ell


def _pressure(moves: list[list[Expression]]) -> Expression:
    """`moves` says where a mutation takes a position: #, the input's bit, or the other bit.

    A rule in an action set matches the input, so no position starts at the other bit.
    """
    after = sp.Matrix([[1 - s, s, 0]]) * ((1 - mu) * sp.eye(3) + mu * sp.Matrix(moves))
    return 1 - after[0] - s


def free_pressure() -> Expression:
    return _pressure([[0, _HALF, _HALF], [_HALF, 0, _HALF], [_HALF, _HALF, 0]])


def niche_pressure() -> Expression:
    return _pressure([[0, 1, 0], [1, 0, 0], [0, 0, 1]])


def drift(pressure: Expression) -> Expression:
    """Offspring join N rules. Deleting at random from all of them leaves their mean as it is."""
    parents = sp.simplify(action_set_specificity())
    offspring = parents + pressure.subs(s, parents)
    after_ga = (N * s + _OFFSPRING * offspring) / (N + _OFFSPRING)
    return f_ga * after_ga + (1 - f_ga) * s


def resting_specificity(pressure: Expression) -> Expression:
    """The drift has two fixed points. Without mutation they are 0, which attracts, and 1."""
    roots = sp.solve(sp.numer(sp.together(drift(pressure) - s)), s, check=False)
    return _only([root for root in roots if root.subs(mu, 0) == 0])


def _some_rule(chance: Expression) -> Expression:
    """That at least one of N independent rules has a property."""
    z = sp.Dummy("z")
    return 1 - ((1 - chance + chance * z) ** N).subs(z, 0)


def input_covered() -> Expression:
    return _some_rule(_orders(_HALF, ell))


def action_covered() -> Expression:
    return _some_rule(_orders(_HALF, ell) / n)


def schema_present() -> Expression:
    position = sp.Dummy("position", integer=True)
    return _some_rule(sp.product(s * _HALF, (position, 1, k)) / n)


def population_for(failure: Expression) -> Expression:
    """The N at which a chance of failure, which falls geometrically with N, equals `risk`."""
    return sp.log(risk) / sp.expand_log(sp.log(failure), force=True).diff(N)


def _race(member: Expression) -> tuple[Expression, Expression]:
    """A rule is in a trial's action set with chance `member`, and the trial's GA then deletes it
    with chance 2 / (N + 2). Returns the chance of being in any action set, and the mean count."""
    survives = 1 - sp.S(_OFFSPRING) / (N + _OFFSPRING)
    chance, count = sp.symbols("chance count", cls=sp.Dummy)
    return (
        _only(sp.solve(member + (1 - member) * survives * chance - chance, chance)),
        _only(sp.solve(member + survives * count - count, count)),
    )


def opportunity() -> Expression:
    member = sp.Dummy("member")
    return _race(member)[0].subs(member, _HALF**k / n)


def reproductive_bound() -> Expression:
    """The N at which a schema's representatives, if always chosen, have one offspring each."""
    member = sp.Dummy("member")
    least = _only(sp.solve(_OFFSPRING * _race(member)[1] - 1, N))
    # The count is linear in `member`, so the mean over representatives can be put in.
    return least.subs(member, _HALF**k * _orders(_HALF, ell - k) / n)


def _support_growth(z: Expression, offspring: int) -> Expression:
    """G'/G in the steady state, where G generates a niche's count of rules.

    For each GA, the niche gains `offspring` rules with chance p, and each of its rules dies with
    chance offspring / N: p (z^offspring - 1) G + (offspring / N) (1 - z) G' = 0.
    """
    return sp.cancel(p * (z**offspring - 1) / (offspring / N * (z - 1)))


def niche_loss(offspring: int = _OFFSPRING) -> Expression:
    z = sp.Dummy("z")
    return sp.exp(-sp.integrate(_support_growth(z, offspring), (z, 0, 1)))


def niche_loss_with_covering() -> Expression:
    """An empty niche gets a covered rule whenever its input comes up, in an explore or an exploit
    problem. In 1 of those 2n cases its action is explored, and the GA adds two more."""
    z = sp.Dummy("z")
    refills = p * (z ** (1 + _OFFSPRING) - z**_OFFSPRING) + (2 * n - 1) * p * (z - 1)
    source = sp.cancel(refills / (_OFFSPRING / N * (z - 1)))
    # G' = growth G + source G(0), solved with an integrating factor; then G(1) = 1.
    exponent = sp.integrate(_support_growth(z, _OFFSPRING), z)
    v = sp.Dummy("v", positive=True)
    integrand = sp.expand((source * sp.exp(-exponent)).subs(z, v - 1))
    return sp.exp(-exponent.subs(z, 1)) / (1 + sp.integrate(integrand, (v, 1, 2)))


def imbalance_error() -> Expression:
    return error().subs(c, i / (1 + i))


def hiding_imbalance() -> Expression:
    """The error equals epsilon_0 at two ratios, each the other's inverse. Take the one above 1."""
    roots = sp.solve(sp.numer(sp.together(imbalance_error() - eps0)), i, check=False)
    return _only([root for root in roots if root.subs({R: 4, eps0: 1}) > 1])


def error_after_miss() -> Expression:
    missed = _updated(R, 0, right=0)
    return _error_after(missed[0], missed[1], right=1)


def gradient_rate() -> Expression:
    """Fitness settles at a rule's share of its set's accuracy, and the gradient is its share of
    the set's fitness. Here every one of the set's N / size micro-classifiers is as accurate."""
    accuracy, fitness, rule = sp.symbols("accuracy fitness rule", cls=sp.Dummy, positive=True)
    members = sp.Dummy("members", positive=True, integer=True)
    share = accuracy / sp.summation(accuracy, (rule, 1, members))
    settled = _only(sp.solve(beta * (share - fitness), fitness))
    return (beta * settled / sp.summation(settled, (rule, 1, members))).subs(members, N / size)


def accurate_error() -> Expression:
    return _error_after(prediction=0, error=R, right=1)


def inaccurate_error() -> Expression:
    return _error_after(prediction=R, error=0, right=c)


def separating_experience() -> Expression:
    """The mean count of right answers before the first wrong one."""
    count = sp.Dummy("count")
    return _only(sp.solve(c * (1 + count) - count, count))
