"""How much the gradient slows XCSG's updates."""

import numpy as np

from xcs_sim.runs.results import RunResult
from xcs_sim.studies.contrasts import final_mean
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import REWARD, Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table, all_inputs
from xcs_theory.symbolic.learning import GRADIENT_RATE

_SIZE, _BETA = 1024, 0.2
_BITS = (1, 2, 3, 4)
_NICHES = tuple(2 << bits for bits in _BITS)
_PROBE, _MEAN, _SETS = "one copy among equals", "mean over evolved action sets", "evolved"
_EXACT, _ROUGH = Margin(0.05, relative=True), Margin(0.25, relative=True)


def _probe_rate(bits: int, start: Start, random: np.random.Generator) -> float:
    """Each niche has a probe of one copy and a rule of many. A bit that is always 0 tells them
    apart, and a huge epsilon_0 makes both count as accurate while the probe's prediction is off."""
    inputs, niches = all_inputs(bits + 1)[::2], 2 << bits
    problem = Problem("niches", Table.of(inputs, np.full((len(inputs), 2), REWARD)))
    rules = [
        setup.rule(f"{x:0{bits}b}{end}", action, numerosity=copies, fitness=random.uniform(0.01, 1))
        for x in range(1 << bits)
        for action in (0, 1)
        for end, copies in (("0", 1), ("#", _SIZE // niches - 1))
    ]
    settings = {"gradient": True, "beta": _BETA, "epsilon_0": 1e9, "population_size": _SIZE}
    simulation = start(problem, {**setup.NO_GA, **settings}, rules)
    before, after = (
        simulation.step(updates * niches).population().query("numerosity == 1")
        for updates in (100, 50)
    )
    left = (REWARD - after["prediction"]) / (REWARD - before["prediction"])
    return float((1 - left ** (1 / (after["experience"] - before["experience"]))).mean())


def _set_size(run: RunResult) -> float:
    assert run.classifiers is not None
    return float(np.average(run.classifiers["set_size"], weights=run.classifiers["numerosity"]))


def _gather(lab: Lab) -> Data:
    probed = setup.repeated(lab, 12, _BITS, _probe_rate)
    settings = {"gradient": True, "selection": "tournament", "population_size": _SIZE}
    sizes = {"runs": lab.size(12, 1), "trials": 50_000, "keep_population": True}
    arms = {bits: setup.experiment(f"hidden-parity:{bits},8", settings, **sizes) for bits in _BITS}
    evolved = lab.run(arms).values()
    rates = [GRADIENT_RATE(N=_SIZE, beta=_BETA, size=size) for size in _NICHES]
    return {
        _PROBE: Series(_NICHES, list(probed.values()), rates),
        _MEAN: Series(_NICHES, [_BETA * final_mean(r, "gradient") for r in evolved], rates),
        _SETS: Series(
            _NICHES,
            np.array([list(map(_set_size, results.runs)) for results in evolved]),
            [_BETA / rate for rate in rates],
        ),
    }


_REMARKS = (
    Remark(
        """XCSG's mean learning rate is far above its worst case. The worst case, beta |[O]| / N, is
        exact for a rule of one copy among equally accurate ones. The mean over an evolved action
        set is over ten times higher.""",
        {"learn-gradient-rate": "holds", "learn-gradient-mean": "fails"},
        headline=True,
    ),
    Remark(
        """An evolved action set has a few numerous rules, and not N / |[O]| distinct ones. The mean
        gradient is one over its macro-classifiers.""",
        {"learn-gradient-mean": "fails"},
    ),
    Remark(
        """Action sets are smaller than N / |[O]| where |[O]| is small. The likeliest cause is that
        these populations keep many accurate but overspecific rules, each of which is in only some
        of its niche's sets.""",
        {"learn-gradient-sets": "fails"},
    ),
)
_CHART = Chart(
    "XCSG's effective rate, and the size of action sets",
    Panel([_PROBE, _MEAN], "|[O]|", "Effective learning rate", _ROUGH, "xy"),
    Panel([_SETS], "|[O]|", "Micro-classifiers in an action set", _ROUGH, "xy"),
)
STUDY = Study(
    "learn-gradient",
    "XCSG's effective learning rate",
    f"""Lanzi, Butz and Goldberg reckon that XCSG's effective rate on the 20-multiplexer can be as
    low as `beta / |[A]|`, with `|[A]| = N / |[O]|`, "given that all classifiers in the action set
    are distinct" (section 5.1). Derived, that is the rate of a rule of numerosity 1 among equally
    accurate rules. They do not claim it of an evolved population, in which they report a higher
    gradient (section 6). The claims here carry their formula to other problems, and are ours.

    First, with no GA and N = {_SIZE:,}, each niche has such a rule, whose rate is measured from how
    its prediction moves after its fitness has had 100 updates to settle from a random start. Then
    XCSG with tournament selection learns the parity of 1 to 4 of 8 bits for 50,000 trials.""",
    (
        _CHART.agreement(
            "learn-gradient-rate",
            "A rule of numerosity 1 among equally accurate rules learns at beta |[O]| / N.",
            [_PROBE],
            margin=_EXACT,
        ),
        _CHART.agreement(
            "learn-gradient-sets",
            "Once the problem is learnt, an action set has about N / |[O]| micro-classifiers.",
            [_SETS],
        ),
        _CHART.agreement(
            "learn-gradient-mean",
            "The mean rate of an evolved action set's macro-classifiers is about beta |[O]| / N.",
            [_MEAN],
            "past the assumptions",
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
