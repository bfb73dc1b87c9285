"""Action sets are more general than the population."""

import numpy as np

from xcs_sim.studies.contrasts import final_mean
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_theory.symbolic.learning import ACTION_SET_SPECIFICITY

_SIZE = 1000
_SPECIFICITIES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
_RANDOM = {"random, 6 bits": 6, "random, 20 bits": 20}
_EVOLVED = "evolved on hidden parity"
_MARGIN = Margin(0.02)


def _measure(case: tuple[int, float], start: Start, random: np.random.Generator) -> float:
    length, specificity = case
    rules = setup.random_rules(random.random((_SIZE, length)) < specificity, random)
    settings = {**setup.NO_GA, **setup.FROZEN, "p_wildcard": 1 - specificity}
    simulation = start(f"constant:{length}", {**settings, "population_size": _SIZE}, rules)
    return float(simulation.step(500).result().curve("action_set_specificity")[-1])


def _gather(lab: Lab) -> Data:
    cases = [(length, s) for length in _RANDOM.values() for s in _SPECIFICITIES]
    found = setup.repeated(lab, 20, cases, _measure)
    wanted = [ACTION_SET_SPECIFICITY(s=s) for s in _SPECIFICITIES]
    data = {
        label: Series(_SPECIFICITIES, [found[length, s] for s in _SPECIFICITIES], wanted)
        for label, length in _RANDOM.items()
    }
    runs = lab.size(12, setup.QUICK_RUNS)
    arms = {k: setup.experiment(f"hidden-parity:{k},6", {}, runs=runs) for k in (1, 2, 3, 4)}
    evolved = lab.run(arms).values()
    places = [float(final_mean(results, "specificity").mean()) for results in evolved]
    data[_EVOLVED] = Series(
        places,
        [final_mean(results, "action_set_specificity") for results in evolved],
        [ACTION_SET_SPECIFICITY(s=s) for s in places],
    )
    return data


_REMARKS = (
    Remark(
        """The law of action-set specificity fits random populations, but not evolved ones. The law
        is s / (2 - s), and it also needs large action sets.""",
        {"learn-action-sets-short": "holds", "learn-action-sets-evolved": "fails"},
        headline=True,
    ),
    Remark(
        """The law comes from general rules matching more often than specific ones. Once a
        population has converged on a parity's [O], all its rules have one order, and its action
        sets are as specific as it is. The law also fails where action sets are so small that
        covering fills them.""",
        {"learn-action-sets-evolved": "fails"},
    ),
)
_CHART = Chart(
    "The specificity of action sets",
    Panel([*_RANDOM, _EVOLVED], "Population's specificity s", "Action sets' specificity", _MARGIN),
)
STUDY = Study(
    "learn-action-sets",
    "The specificity of action sets",
    f"""General rules match more often, so action sets should have specificity `s / (2 - s)` in a
    population of specificity s, a law credited to Butz. {setup.SECOND_HAND} The law assumes that
    positions are specific independently, and that action sets are large enough for covering to play
    no part.

    XCS starts from {_SIZE:,} random rules and runs 500 trials with no GA. With 20 bits, an action
    set has 19 rules on average at s = 0.3 and under 1 at s = 0.6. For contrast, the `standard`
    preset learns the parity of 1 to 4 of 6 bits for 20,000 trials.""",
    (
        _CHART.agreement(
            "learn-action-sets-short",
            "In a random population of 6-bit rules, action sets have specificity s / (2 - s).",
            ["random, 6 bits"],
        ),
        _CHART.agreement(
            "learn-action-sets-long",
            "With 20 bits they do too, up to s = 0.3, where they are still large.",
            ["random, 20 bits"],
            places=(0, 0.3),
        ),
        _CHART.agreement(
            "learn-action-sets-evolved",
            "They do in a population that has learnt its problem.",
            [_EVOLVED],
            "past the assumptions",
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
