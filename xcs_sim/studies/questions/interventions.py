"""Ways to take each mechanism of Kovacs & Kerber's section 3.2 out of XCS."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.simulation import Simulation
from xcs_sim.studies.kovacs.setup import TRIALS, suite_members
from xcs_sim.studies.lab import Lab
from xcs_sim.validation.statistics import Sample
from xcs_theory.analysis import analyze

# Far longer than any niche waits for an input, so that all niches breed about equally often.
SLOW_GA = 500
_POINTS = 400


class Intervention(NamedTuple):
    """`even` and `settled` are the switches of `select_parent`. A `seeded` run starts from
    `seed_rules`. A run lasts `stretch` times as long as usual."""

    even: bool = False
    settled: bool = False
    seeded: bool = False
    settings: tuple[tuple[str, float], ...] = ()
    stretch: int = 1


class Outcome(NamedTuple):
    """For each run: the mean number of trials for which a rule of [O] is missing, the same for
    which it is not established, and the final %[O]."""

    wait: Sample
    established_wait: Sample
    final: Sample


def without(*mechanisms: int) -> Intervention:
    """XCS with these of the three mechanisms taken out."""
    return Intervention(even=1 in mechanisms, settled=2 in mechanisms, seeded=3 in mechanisms)


def select_parent(rules: Any, rng: Any, settings: Any, even: int = 0, settled: int = 0) -> int:
    """Roulette selection. `settled` replaces fitness by the value that it converges to, under
    exponential accuracy. `even` divides by the share of inputs that the rule matches."""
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


def seed_rules(problem: str) -> list[dict[str, object]]:
    """Each rule of [O] split in two at its first #, and as untried as covering leaves a rule."""
    fresh = {"prediction": 10, "fitness": 0.01}
    return [
        {"condition": rule.condition.replace("#", bit, 1), "action": rule.action, **fresh}
        for rule in analyze(problem).rules
        for bit in "01"
    ]


def _settings(way: Intervention) -> dict[str, object]:
    own = {"selection": select_parent, "even": int(way.even), "settled": int(way.settled)}
    return {**dict(way.settings), **(own if way.even or way.settled else {})}


def _outcome(runs: Any) -> Outcome:
    rows = []
    for run in runs:
        unestablished = 1 - run.curve("percent_established").mean() / 100
        rows.append((run.regret * run.trials, unestablished * run.trials, run.percent_optimal))
    return Outcome(*np.array(rows).T)


def outcomes(
    lab: Lab, runs: Mapping[tuple[Intervention, int], int]
) -> dict[tuple[Intervention, int], Outcome]:
    """So many `runs` of each intervention, on the suite's function of each |[O]|."""
    problems = {member.size: member.spec for member in suite_members()}
    arms = {
        (way, size): Experiment.of(
            problems[size],
            "kovacs2001",
            _settings(way),
            runs=count,
            trials=TRIALS * way.stretch,
            record_every=TRIALS * way.stretch // _POINTS,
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
        settings, rules = _settings(way) | dict(lab.settings), seed_rules(problem)
        found[way, size] = _outcome(
            Simulation(
                problem,
                "kovacs2001",
                settings,
                seed=lab.seed,
                run=number,
                population=rules,
                record_every=trials // _POINTS,
            )
            .step(trials)
            .result()
            for number in range(lab.runs(count))
        )
    return found
