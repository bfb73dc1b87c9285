"""Where set pressure and mutation take a population's specificity."""

import numpy as np
import sympy as sp

from xcs_sim.studies.contrasts import curve_mean
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import Chart, Data, Margin, Panel, Series
from xcs_sim.studies.learning.setup import Start
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_theory.symbolic import learning

_PROBLEM, _LENGTH, _SIZE, _FIRST, _MU = "constant:10", 10, 500, 0.5, 0.04
_TRIALS = (0, 200, 400, 700, 1000, 1500, 2000, 3000)
_RATES = (0.02, 0.04, 0.08, 0.12, 0.2)
_DRIFTS = {"niche": learning.NICHE_DRIFT, "free": learning.FREE_DRIFT}
_RESTING = {"niche": learning.NICHE_RESTING_SPECIFICITY, "free": learning.FREE_RESTING_SPECIFICITY}
_OWN = "niche, XCS's selection and deletion"
_SUBSUMING = "niche, and subsumption too"
_ARMS: dict[str, tuple[str, setup.Settings]] = {
    "niche, neutral": ("niche", setup.NEUTRAL),
    "free, neutral": ("free", setup.NEUTRAL),
    _OWN: ("niche", {"ga_subsumption": "off"}),
    _SUBSUMING: ("niche", {}),
}
_NEUTRAL = list(_ARMS)[:2]
_MARGIN = Margin(0.02)


def _settings(arm: str, mu: float) -> setup.Settings:
    kind, own = _ARMS[arm]
    return {"population_size": _SIZE, "theta_ga": 0, "mutation": kind, "mu": mu, **own}


def _at_rest(arm: str) -> str:
    return f"{arm} (at rest)"


def _measure(arm: str, start: Start, random: np.random.Generator) -> list[float]:
    rules = setup.random_rules(random.random((_SIZE, _LENGTH)) < _FIRST, random, fitness=0.01)
    simulation, course = start(_PROBLEM, _settings(arm, _MU), rules), []
    for trial in _TRIALS:
        now = simulation.step(trial - simulation.trial).population()
        course.append(setup.orders_of(now["condition"]) @ now["numerosity"] / (_SIZE * _LENGTH))
    return course


def _course(law: learning.Law) -> list[float]:
    step, course = sp.lambdify(law.symbols, law.expression), [_FIRST]
    for _ in range(_TRIALS[-1]):
        course.append(step(N=_SIZE, f_ga=1, mu=_MU, s=course[-1]))
    return [course[trial] for trial in _TRIALS]


def _gather(lab: Lab) -> Data:
    courses = setup.repeated(lab, 60, list(_ARMS), _measure)
    sizes = {"runs": lab.size(12, 1), "trials": 8000}
    rested = lab.run(
        {
            (arm, mu): setup.experiment(_PROBLEM, _settings(arm, mu), **sizes)
            for arm in _ARMS
            for mu in _RATES
        }
    )
    data = {}
    for arm, (kind, _) in _ARMS.items():
        data[arm] = Series(_TRIALS, courses[arm].T, _course(_DRIFTS[kind]))
        data[_at_rest(arm)] = Series(
            _RATES,
            [curve_mean(rested[arm, mu], "specificity", after=4000) for mu in _RATES],
            [_RESTING[kind](mu=mu) for mu in _RATES],
        )
    return data


_REMARKS = (
    Remark(
        """Without selection pressure, specificity settles where predicted, but sooner. These runs
        choose parents and deleted rules uniformly, and have no subsumption.""",
        {"learn-drift-course": "fails", "learn-drift-rest": "holds"},
        headline=True,
    ),
    Remark(
        """The likeliest cause is the assumption of independent positions. On the way down, the
        population is a mixture of old specific rules and their general offspring. Orders then vary
        more than the law allows, and matching favours the general rules more strongly.""",
        {"learn-drift-course": "fails"},
    ),
    Remark(
        """Under XCS's own selection and deletion the resting value is slightly lower, by about the
        margin at mu = 0.2. With subsumption it is far lower, and the law does not apply.""",
        {"learn-drift-own": "inconclusive"},
    ),
)
_CHART = Chart(
    "Specificity's drift, and where it stops",
    Panel(list(_ARMS), "Trials", "Population's specificity", _MARGIN),
    Panel(list(map(_at_rest, _ARMS)), "Mutation rate mu", "Specificity at rest", _MARGIN),
)
STUDY = Study(
    "learn-drift",
    "The drift of specificity",
    f"""Each GA copies two rules from an action set, mutates them, and deletes two from the whole
    population. If neither choice favours any rule, specificity moves in each trial by `2 f_GA (s_A
    + pressure(s_A) - s) / (N + 2)`, where `s_A = s / (2 - s)`. The form credited to Butz divides by
    N; at N = {_SIZE} no run could tell the two apart. {setup.SECOND_HAND}

    The problem is `{_PROBLEM}`, where every rule is accurate, and the GA runs in every trial. The
    drift starts from random rules of specificity {_FIRST}, with mu = {_MU}. The resting value is
    the mean over trials 4,000 to 8,000. In the neutral series, a tiny `tau` makes selection
    uniform. {setup.FROZEN_TEXT} The other series put XCS's own operators back.""",
    (
        _CHART.agreement(
            "learn-drift-course",
            "With neutral selection and deletion, specificity follows the predicted course.",
            _NEUTRAL,
        ),
        _CHART.agreement(
            "learn-drift-rest",
            "It comes to rest at the drift's fixed point, for mu from 0.02 to 0.2.",
            list(map(_at_rest, _NEUTRAL)),
        ),
        _CHART.agreement(
            "learn-drift-own",
            "It rests there under XCS's own selection and deletion too.",
            [_at_rest(_OWN)],
            "past the assumptions",
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
