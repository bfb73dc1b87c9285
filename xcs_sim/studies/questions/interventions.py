"""Ways to take each mechanism of Kovacs & Kerber's section 3.2 out of XCS."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.simulation import Simulation
from xcs_sim.studies.kovacs.setup import TRIALS
from xcs_sim.studies.lab import Lab
from xcs_sim.validation.statistics import Sample
from xcs_theory.analysis import analyze
from xcs_theory.suites.suite import suite

# Long beside any niche's wait for an input, so that the GA's rate hardly depends on that.
SLOW_GA = 500


class Intervention(NamedTuple):
    """`even` and `settled` are the switches of `parent`, and `seeded` starts from `seeds`. A run
    lasts `stretch` times as long as usual."""

    even: bool = False
    settled: bool = False
    seeded: bool = False
    settings: tuple[tuple[str, float], ...] = ()
    stretch: int = 1


class Outcome(NamedTuple):
    """For each run: its regret times its trials, and its final %[O]."""

    wait: Sample
    final: Sample


def without(*mechanisms: int) -> Intervention:
    """XCS with these of the three mechanisms taken out."""
    quick = Intervention(settled=2 in mechanisms, seeded=3 in mechanisms)
    slow = quick._replace(even=True, settings=(("theta_ga", SLOW_GA),), stretch=5)
    return slow if 1 in mechanisms else quick


def parent(rules: Any, rng: Any, settings: Any, even: int = 0, settled: int = 0) -> int:
    """Roulette selection. `settled` puts in the place of fitness what fitness tends to, under
    exponential accuracy. `even` divides by how often the rule matches."""
    total, chosen = 0.0, 0
    for i in range(len(rules)):
        rule = rules[i]
        weight = rule.fitness
        if settled:
            excess = rule.error / settings.epsilon_0 - 1
            weight = rule.numerosity * (0.1 * settings.alpha**excess if excess > 0 else 1.0)
        if even:
            weight *= 2.0 ** (rule.specificity * settings.length)
        total += weight
        if rng.random() * total < weight:
            chosen = i
    return chosen


def seeds(problem: str) -> list[dict[str, object]]:
    """Each rule of [O] split in two at its first #, and as untried as covering leaves a rule."""
    fresh = {"prediction": 10, "fitness": 0.01}
    return [
        {"condition": rule.condition.replace("#", bit, 1), "action": rule.action, **fresh}
        for rule in analyze(problem).rules
        for bit in "01"
    ]


def _settings(way: Intervention) -> dict[str, object]:
    own = {"selection": parent, "even": int(way.even), "settled": int(way.settled)}
    return {**dict(way.settings), **(own if way.even or way.settled else {})}


def _outcome(runs: Any) -> Outcome:
    return Outcome(*np.array([(r.regret * r.trials, r.percent_optimal) for r in runs]).T)


def outcomes(
    lab: Lab, runs: Mapping[tuple[Intervention, int], int]
) -> dict[tuple[Intervention, int], Outcome]:
    """So many `runs` of each intervention, on the suite's function of each |[O]|."""
    problems = {member.size: member.spec for member in suite(length=6).problems}
    arms = {
        (way, size): Experiment.of(
            problems[size],
            "kovacs2001",
            _settings(way),
            runs=count,
            trials=TRIALS * way.stretch,
            record_every=TRIALS * way.stretch,
        )
        for (way, size), count in runs.items()
        if not way.seeded
    }
    found = {key: _outcome(results.runs) for key, results in lab.part(0, 2).run(arms).items()}
    # An experiment cannot start from given rules, so these runs are stepped here.
    seeded = [key for key in runs if key not in arms]
    for place, (way, size) in enumerate(seeded):
        lab.part(1, 2).progress(place / len(seeded))
        problem, count, trials = problems[size], runs[way, size], TRIALS * way.stretch
        settings, rules = _settings(way) | dict(lab.settings), seeds(problem)
        found[way, size] = _outcome(
            Simulation(
                problem,
                "kovacs2001",
                settings,
                seed=lab.seed,
                run=number,
                population=rules,
                record_every=trials,
            )
            .step(trials)
            .result()
            for number in range(lab.runs(count))
        )
    return found
