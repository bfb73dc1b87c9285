"""A rule must be in an action set before it is deleted."""

import numpy as np

from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import USUAL, Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE
from xcs_theory.symbolic.learning import OPPORTUNITY, REPRODUCTIVE_BOUND

_LENGTH, _SIZE, _EACH, _SPECIFICITY = 20, 4000, 700, 0.5
_ORDERS, _SCHEMATA = (7, 9, 11, 13, 15), (2, 3, 4, 5, 6)
_EVERY, _SELDOM, _CARRIERS = "a GA in every trial", "theta_GA 25", "carriers of a schema"
# The trials between two looks. Each is about a fiftieth of a rule's mean life.
_INTERVALS = {_EVERY: 40, _SELDOM: 500, _CARRIERS: 40}
_CHANCE, _OFFSPRING = Margin(0.03), Margin(0.2, relative=True)


def _measure(arm: str, start: Start, random: np.random.Generator) -> list[float]:
    groups = []
    for k in _SCHEMATA if arm == _CARRIERS else _ORDERS:
        specific = np.tile(np.arange(_LENGTH) < k, (_EACH, 1))
        if arm == _CARRIERS:
            specific |= random.random(specific.shape) < _SPECIFICITY
        groups.append(setup.random_rules(random.permuted(specific, axis=1), random, fitness=1e-50))
    # A rule is known by its condition, so a rare twin is left out.
    watched = {r["condition"]: r | {"numerosity": 1} for rules in groups for r in rules}
    watched.pop("#" * _LENGTH, None)
    rest = _SIZE - len(watched)
    breeders = [setup.rule("#" * _LENGTH, a, numerosity=(rest + a) // 2) for a in (0, 1)]
    settings = {**setup.FROZEN, **setup.CLONING, "theta_ga": 25 * (arm == _SELDOM)}
    simulation = start(
        f"constant:{_LENGTH}", settings | {"population_size": _SIZE}, [*watched.values(), *breeders]
    )
    sets, left = dict.fromkeys(watched, 0), len(watched)
    while left > len(watched) / 200:
        alive = simulation.step(_INTERVALS[arm]).result().classifiers
        assert alive is not None
        used, left = alive[alive["experience"] > 0], len(alive) - len(breeders)
        sets.update(zip(used["condition"].astype(str), used["experience"].tolist(), strict=True))
    counts = [np.array([sets[r["condition"]] for r in rules]) for rules in groups]
    return [2 * each.mean() if arm == _CARRIERS else (each > 0).mean() for each in counts]


def _gather(lab: Lab) -> Data:
    found = setup.repeated(lab, 30, list(_INTERVALS), _measure)
    chances = [OPPORTUNITY(N=_SIZE, n=2, k=k) for k in _ORDERS]
    given = [{"k": k, "l": _LENGTH, "n": 2, "s": _SPECIFICITY} for k in _SCHEMATA]
    return {
        **{arm: Series(_ORDERS, found[arm].T, chances, within=SHARE) for arm in (_EVERY, _SELDOM)},
        _CARRIERS: Series(
            _SCHEMATA,
            found[_CARRIERS].T,
            [(_SIZE + 2) / (REPRODUCTIVE_BOUND(**values) + 2) for values in given],
            [_SIZE / REPRODUCTIVE_BOUND.as_usual(**values) for values in given],
        ),
    }


_REMARKS = (
    Remark(
        """The usual reproductive bound asks for too large an N. On these 20-bit rules it asks for
        two to three times the N that gives one offspring, while our derived bound holds.""",
        {"learn-opportunity-bound": "holds", "learn-opportunity-usual": "fails"},
        headline=True,
    ),
    Remark(
        """A schema's most general carriers match far more often than one of mean order, and so can
        have most of the offspring. With theta_GA 25 more rules reach an action set before they are
        deleted, so both bounds should then be on the safe side.""",
        {"learn-opportunity-usual": "fails"},
    ),
)
_CHART = Chart(
    "Opportunities to reproduce",
    Panel([_EVERY, _SELDOM], "Rule's order", "Share ever in an action set", _CHANCE),
    Panel([_CARRIERS], "Schema's order k", "Offspring if always chosen", _OFFSPRING, "y"),
)
STUDY = Study(
    "learn-opportunity",
    "Reproductive opportunity",
    f"""A rule of order k is in an action set before it is deleted with chance `(N + 2) / (N + 2 n
    2^k)`. The rules that carry a schema of order k can average one offspring each when `N + 2 > n
    2^k (1 - s/2)^(k - l)`. The usual form credited to Butz, `N > n 2^(k + (l - k) s)`, takes a
    carrier of mean order in place of the mean over carriers. {setup.SECOND_HAND}

    {5 * _EACH:,} rules of {_LENGTH} bits, too unfit to be chosen, are watched until 99.5% are
    deleted, in a population of {_SIZE:,} whose other rules match everything and are cloned.
    {setup.FROZEN_TEXT} Each action set counts as two possible offspring. A carrier's other
    positions are specific with chance {_SPECIFICITY}. The population is read at intervals, which
    misses about 1.5% of the action sets.""",
    (
        _CHART.agreement(
            "learn-opportunity-chance",
            "The share of rules that are ever in an action set is as predicted.",
            [_EVERY],
        ),
        _CHART.agreement(
            "learn-opportunity-bound",
            "A schema's carriers can have as many offspring as N is times the derived bound.",
            [_CARRIERS],
        ),
        _CHART.agreement(
            "learn-opportunity-usual",
            "They can have as many as N is times the usual bound.",
            [_CARRIERS],
            USUAL,
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
