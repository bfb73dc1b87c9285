"""Ways to take each mechanism of Kovacs & Kerber's section 3.2 out of XCS."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import curve_mean
from xcs_sim.studies.kovacs.setup import TRIALS, regret, suite_members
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


def _outcome(results: Results) -> Outcome:
    missing, unestablished = (
        regret(results),
        1 - curve_mean(results, "percent_established", 0) / 100,
    )
    trials = results.experiment.trials
    return Outcome(missing * trials, unestablished * trials, results.values("percent_optimal"))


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
            population=seed_rules(problems[size]) if way.seeded else None,
        )
        for (way, size), count in runs.items()
    }
    return {key: _outcome(results) for key, results in lab.run(arms).items()}
