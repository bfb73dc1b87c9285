"""Watching a run: it stops now and then to have its population examined, which changes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.explaining.niches import Niches
from xcs_sim.explaining.probe import Flags, Indexes
from xcs_sim.explaining.votes import Votes, WrongRule
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import Run, Setup
from xcs_theory.problems.table import Floats

LOOKS = 24
# Where the GA runs more often than this between two looks, its latest calls stand for the others.
_LOGGED_GA_CALLS = 2048
_WRONG_RULES = 10
Tick = Callable[[int], None]


class Look(NamedTuple):
    """A population at one moment. A figure that does not apply is NaN.

    Attributes:
        steps: The explore steps so far.
        coverings: The rules that covering has made so far.
        ga_calls: How often the GA has run so far.
        new_offspring: Its offspring so far that were neither subsumed nor in the population.
        wrong: The share of the inputs, by their frequency, or of the states, answered wrongly.
        supported: The share of the pairs of an input and an action that have an accurate rule.
        lost: Of the pairs that had one at the last look, the share that have none.
        full: The micro-classifiers, as a share of N.
        experienced: The share of the micro-classifiers with more experience than theta_sub.
        breadth: The share of the inputs that a micro-classifier matches, on average.
        unmatched: The share of the wrong answers in which a needed action has no rule at all.
        unsupported: The share of the wrong answers in which the right action has no accurate rule.
        overgeneral: The share of the vote that overgeneral rules hold, in wrong answers.
        passing: As `overgeneral`, for those that pass for accurate by their own estimates.
        misjudged: The share of the accurate, experienced rules that estimate too high an error.
        accurate_error: The mean error that accurate, experienced rules estimate.
    """

    trial: float
    steps: float
    coverings: float
    ga_calls: float
    new_offspring: float
    wrong: float
    supported: float
    lost: float
    full: float
    experienced: float
    breadth: float
    unmatched: float
    unsupported: float
    overgeneral: float
    passing: float
    misjudged: float
    accurate_error: float


@dataclass(frozen=True, eq=False)
class Watched:
    """One watched run. The arrays have a row a look and a column for each niche of `places`.

    Attributes:
        support: The numerosity of the accurate rules that match a niche's input, on average.
        held: Whether the niche's optimal rule, or an accurate one that contains it, is present.
        ga_calls: For each niche, how often the GA ran in it during the whole run.
        wrong: For each niche, the share of its inputs that is answered wrongly at the end.
        wrong_rows: The probe's rows that are answered wrongly at the end, most frequent first.
    """

    result: RunResult
    looks: tuple[Look, ...]
    niches: Niches
    places: Indexes
    support: Floats
    held: Flags
    ga_calls: Floats
    wrong: Floats
    wrong_rows: Indexes
    wrong_rules: tuple[WrongRule, ...]
    by_class: Floats

    @property
    def fates(self) -> list[str]:
        """For each optimal rule: "held" at the end, "lost" after some look, or "never found"."""
        ends = zip(self.held[-1], self.held.sum(axis=0), strict=True)
        return ["held" if last else "lost" if ever else "never found" for last, ever in ends]

    def niche_records(self) -> list[dict[str, Any]]:
        """A row a niche. Only an optimal rule that was followed over time has a `fate`."""
        followed = self.niches.kind == "optimal rule" and len(self.looks) > 1
        losses, fates = (self.held[:-1] & ~self.held[1:]).sum(axis=0), self.fates
        return [
            {
                "niche": self.niches.name(place),
                "wrong": float(self.wrong[at]),
                "support": float(self.support[-1, at]),
                "fate": fates[at] if followed else None,
                "times_lost": int(losses[at]) if followed else None,
                "ga_calls": None if np.isnan(calls := self.ga_calls[at]) else round(calls),
            }
            for at, place in enumerate(self.places.tolist())
        ]


def plain_setup(experiment: Experiment) -> Setup:
    """Without [O], which the kernel needs only to measure %[O]."""
    e = experiment
    return Setup(e.problem, e.parameters, None, e.record_every, e.population)


def stretches(run: Run, trials: int, until: str | None, tick: Tick) -> Iterator[None]:
    """Learn for `trials` and then condense, as `run` does, and pause about LOOKS times."""
    condensation = run.setup.parameters.condensation_trials
    length = -(-(trials + condensation) // LOOKS)
    for left, condensing in ((trials, False), (condensation, True)):
        end = run.trial + left
        while (start := run.trial) < end:
            run.advance(min(length, end - start), condensing, tick, None if condensing else until)
            if run.trial == start:
                break
            yield


def watch(
    experiment: Experiment, niches: Niches, number: int, tick: Tick = lambda _: None
) -> Watched:
    """Make the experiment's run of this `number`, and examine it LOOKS times."""
    run = Run(plain_setup(experiment), experiment.seed, number, _LOGGED_GA_CALLS)
    looks, support, held = list[Look](), [], []
    ga_calls, calls_seen, before = np.zeros(len(niches.actions)), 0, None
    for _ in stretches(run, experiment.trials, experiment.until, tick):
        votes, status = Votes.of_run(niches.probe, run), run.pop.status
        counts = run.trial, status.clock, status.coverings, status.ga_calls, status.new_offspring
        looks.append(_look(votes, before, *map(float, counts)))
        support.append(niches.mean_of(votes.support))
        held.append(votes.holds(niches))
        if calls := int(status.ga_calls) - calls_seen:
            places = np.arange(max(0, calls - _LOGGED_GA_CALLS), calls) + calls_seen
            log = run.pop.ga_log[places % _LOGGED_GA_CALLS]
            inside = niches.containing(run.pop.conditions.inputs_of(log[:, :-1]))
            ga_calls += calls * (inside & (log[:, -1:].astype(int) == niches.actions)).mean(axis=0)
        before, calls_seen = votes.support, calls_seen + calls
    history = tuple(looks), np.array(support), np.array(held), ga_calls
    conditions = run.pop.conditions.read(run.slots)
    return _watched(run.result(keep_population=False), niches, votes, conditions, *history)


def examine(experiment: Experiment, niches: Niches, result: RunResult) -> Watched:
    """The one look that an outside learner's final rules allow."""
    votes = Votes.of_result(niches.probe, experiment.parameters, result)
    look = _look(votes, None, result.trials, *[np.nan] * 4)
    if {"experience", "error"} & {*(result.not_given or ())}:
        look = look._replace(experienced=np.nan, passing=np.nan)
    support, held = niches.mean_of(votes.support)[None], votes.holds(niches)[None]
    history = (look,), support, held, np.full(len(niches.actions), np.nan)
    return _watched(result, niches, votes, votes.rules["condition"], *history)


def _mean(values: Floats | Flags, weights: Floats | Flags) -> float:
    return float(np.average(values, weights=weights)) if weights.any() else np.nan


def _look(votes: Votes, support_before: Floats | None, *counts: float) -> Look:
    probe, rules, supported = votes.probe, votes.rules, votes.support > 0
    copies = rules["numerosity"].astype(float)
    trusted = copies * votes.experienced
    trusted *= np.bincount(votes.rule[votes.useful], minlength=len(rules)) > 0
    trusted *= ~np.isnan(rules["error"])
    had = np.zeros_like(supported) if support_before is None else support_before > 0
    unmatched = (votes.total(np.ones(len(votes.row))) == 0) & probe.needed
    weights = np.ones(len(probe.inputs)) if probe.problem.transitions else probe.weights
    trial, steps, coverings, ga_calls, new_offspring = counts
    return Look(
        trial,
        steps,
        coverings,
        ga_calls,
        new_offspring,
        wrong=_mean(1 - votes.right, weights),
        supported=_mean(supported, probe.needed),
        lost=_mean(~supported, had),
        full=float(copies.sum() / votes.parameters.population_size),
        experienced=_mean(votes.experienced, copies),
        breadth=float(copies[votes.rule].sum() / (copies.sum() or 1) / len(probe.inputs)),
        unmatched=votes.on_wrong_rows(unmatched),
        unsupported=votes.on_wrong_rows(probe.best & ~supported),
        overgeneral=votes.on_wrong_rows(votes.total(votes.blame * ~votes.accurate)),
        passing=votes.on_wrong_rows(
            votes.total(votes.blame * ~votes.accurate * votes.judged_accurate[votes.rule])
        ),
        misjudged=_mean(~votes.judged_accurate, trusted),
        accurate_error=_mean(np.nan_to_num(rules["error"]), trusted),
    )


def _watched(
    result: RunResult,
    niches: Niches,
    votes: Votes,
    conditions: Any,
    looks: tuple[Look, ...],
    support: Floats,
    held: Flags,
    ga_calls: Floats,
) -> Watched:
    """`votes` and `conditions` are the final population's."""
    places = niches.of_one_optimum(held[-1] + held.any(axis=0) / (1 + len(niches.actions)))
    wrong = np.broadcast_to(1 - votes.right[:, None], niches.probe.best.shape)
    rows = votes.wrong_rows
    return Watched(
        result,
        looks,
        niches,
        places,
        support[:, places],
        held[:, places],
        ga_calls[places],
        niches.mean_of(wrong)[places],
        rows[np.argsort(-niches.probe.weights[rows], kind="stable")],
        tuple(votes.wrong_rules(conditions, _WRONG_RULES)),
        votes.by_class(),
    )
