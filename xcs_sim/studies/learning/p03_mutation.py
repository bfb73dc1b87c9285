"""Mutation pulls specificity toward 1/2 or 2/3."""

import numpy as np

from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.symbolic.learning import FREE_PRESSURE, NICHE_PRESSURE

_LENGTH, _PARENTS, _OFFSPRING = 100, 1000, 600
_SPECIFICITIES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_LAWS = {"niche": NICHE_PRESSURE, "free": FREE_PRESSURE}
_ARMS = {f"{kind}, mu {mu}": (kind, mu) for kind in _LAWS for mu in (0.04, 0.4)}
_MARGIN = Margin(0.05)


def _measure(case: tuple[str, float], start: Start, _: np.random.Generator) -> float:
    (kind, mu), specificity = _ARMS[case[0]], case[1]
    order = round(specificity * _LENGTH)
    problem = Problem("one input", Table.of([[0] * _LENGTH], [[setup.REWARD]]))
    # An offspring has a tenth of its parent's fitness, so the parent wins every full tournament.
    settings = {**setup.FROZEN, **setup.CLONING, "selection": "tournament", "tau": 1, "mu": mu}
    settings |= {"mutation": kind, "action_mutation": "off", "population_size": 2 * _PARENTS}
    parent = setup.rule(("0" * order).ljust(_LENGTH, "#"), numerosity=_PARENTS)
    rules = start(problem, settings, [parent]).step(_OFFSPRING // 2).population()
    gained = (setup.orders_of(rules["condition"]) - order) @ rules["numerosity"]
    return float(gained / (_OFFSPRING * _LENGTH * mu))


def _gather(lab: Lab) -> Data:
    found = setup.repeated(lab, 12, [(arm, s) for arm in _ARMS for s in _SPECIFICITIES], _measure)
    return {
        arm: Series(
            _SPECIFICITIES,
            [found[arm, s] for s in _SPECIFICITIES],
            [_LAWS[kind](mu=mu, s=s) / mu for s in _SPECIFICITIES],
        )
        for arm, (kind, mu) in _ARMS.items()
    }


_REMARKS = (
    Remark(
        """Mutation changes specificity as predicted. That holds for niche and for free mutation, at
        each value tried.""",
        {"learn-mutation-niche": "holds", "learn-mutation-free": "holds"},
        headline=True,
    ),
)
_CHART = Chart(
    "What mutation adds to an offspring's specificity",
    Panel(list(_ARMS), "Parent's specificity s", "Specificity gained / mu", _MARGIN),
)
STUDY = Study(
    "learn-mutation",
    "Mutation pressure",
    f"""By laws credited to Butz, mutation changes a rule's specificity s by `mu (1 - 2 s)` under
    niche mutation and by `mu (2 - 3 s) / 2` under free mutation. {setup.SECOND_HAND}

    One parent of {_LENGTH} positions wins every selection and has {_OFFSPRING} offspring, with no
    crossover, subsumption or deletion. The change is measured in units of mu.""",
    [
        _CHART.agreement(
            f"learn-mutation-{kind}",
            f"Under {kind} mutation, offspring gain {law.expression} in specificity.",
            [arm for arm in _ARMS if arm.startswith(kind)],
        )
        for kind, law in _LAWS.items()
    ],
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
