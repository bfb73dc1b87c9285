"""What `tune` found: the winner beside the advice, on seeds that the search never saw."""

import math
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from xcs_sim.experiments.sweep import as_typed
from xcs_sim.learners.parameters import Parameters
from xcs_sim.runs.results import TIMES, RunResult
from xcs_sim.tuning.aim import Aim
from xcs_sim.tuning.race import FIRST_FRESH, Candidate
from xcs_sim.validation.claims import finite, span
from xcs_sim.validation.statistics import (
    FEWEST_FOR_A_MEDIAN,
    SHARE,
    Interval,
    Range,
    median_interval,
    ratio_interval,
    rounded,
)
from xcs_sim.validation.summaries import with_interval
from xcs_theory.display import counted
from xcs_theory.display.document import Block, Grid, Result, Text, paragraph
from xcs_theory.problems.problem import Problem

SETTING_HEADER = ("parameter", "advised", "tuned")
MEASURE_HEADER = ("median of new runs (95% interval)", "advised", "tuned")
_STEPS = {"mastered_at": 10}
_UNKNOWN = Interval(math.nan, -math.inf, math.inf)


def _in_words(ratio: Interval, below: str, above: str, undecided: str) -> str:
    return below if ratio.high < 1 else above if ratio.low > 1 else undecided


@dataclass(frozen=True, eq=False)
class Entrant:
    """Some settings and their fresh `runs`."""

    settings: Mapping[str, Any]
    parameters: Parameters
    runs: tuple[RunResult, ...]
    aim: Aim

    def median(self, measure: str) -> Interval:
        """Of `cost`, or of one of a run's measures. A time that was not reached is infinite."""
        if not self.runs:
            return _UNKNOWN
        if measure == "cost":
            return median_interval(self.aim.costs(self.runs))
        values = (getattr(run, measure) for run in self.runs)
        within = SHARE if measure == "specificity" else Range(0, step=_STEPS.get(measure, 1))
        return median_interval([math.inf if v is None else v for v in values], within=within)

    @property
    def measures(self) -> tuple[str, ...]:
        times = TIMES[:2] if self.aim.goal == "mastered" else TIMES[:1]
        return *times, "macroclassifiers", "specificity", "cost"

    @property
    def counts(self) -> dict[str, int]:
        return {
            "runs": len(self.runs),
            "arrivals": sum(self.aim.time(run) < math.inf for run in self.runs),
            "lookup_tables": sum(map(self.aim.is_table, self.runs)),
            "failures": int(np.isinf(self.aim.costs(self.runs)).sum()),
        }

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {**self.counts}
        for measure in self.measures:
            estimate, *ends = map(finite, self.median(measure))
            document |= {measure: estimate, f"{measure}_interval": ends}
        return document | {
            "settings": dict(self.settings),
            "parameters": self.parameters.model_dump(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """What `tune` found, with its `verdict` and an `answer` in words.

    `settings` are the winner's, ready for `run`. Every run of the `candidates`, of `tuned` and of
    `advised` had `trials`. If no candidate beat the advice, `tuned` is `advised`.
    """

    problem: Problem
    budget: float
    seconds: float
    seed: int
    trials: int
    candidates: tuple[Candidate, ...]
    tuned: Entrant
    advised: Entrant

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.tuned.settings

    def ratio(self, measure: str) -> Interval:
        """The winner's median over the advice's, with its 95% interval."""
        if self.tuned is self.advised or len(self.tuned.runs) < FEWEST_FOR_A_MEDIAN:
            return _UNKNOWN
        return ratio_interval(self.tuned.median(measure), self.advised.median(measure))

    @cached_property
    def cost_ratio(self) -> Interval:
        """The winner's median cost over the advice's, with its 95% interval."""
        return self.ratio("cost")

    @property
    def _parts(self) -> tuple[Interval, Interval]:
        """The ratios of the cost's two parts: the time, and the final number of rules."""
        return self.ratio(f"{self.tuned.aim.goal}_at"), self.ratio("macroclassifiers")

    @property
    def verdict(self) -> Literal["better", "no better", "worse", "inconclusive"]:
        """Settings that are both slower and larger are never better, whatever their cost."""
        if len(self.candidates) < 2 or len(self.tuned.runs) < FEWEST_FOR_A_MEDIAN:
            return "inconclusive"
        _, low, high = self.cost_ratio
        if high < 1 and any(part.estimate < 1 for part in self._parts):
            return "better"
        return "worse" if low > 1 and any(p.estimate > 1 for p in self._parts) else "no better"

    @property
    def answer(self) -> str:
        tables = 2 * self.advised.counts["lookup_tables"] > len(self.advised.runs)
        return (
            self._comparison()
            + " With the advised settings most runs do not generalise, but end as a lookup table."
            * tables
        )

    def _comparison(self) -> str:
        if self.verdict == "inconclusive":
            return (
                "The budget was too small to decide: it allowed trying "
                f"{counted(len(self.candidates), 'combination')} of settings, and "
                f"{counted(len(self.tuned.runs), 'new run')} to test the result. Raise --budget."
            )
        if all(each.median("cost").estimate == math.inf for each in (self.tuned, self.advised)):
            return (
                "Neither the advised nor the tuned settings learnt the problem with general rules "
                f"in most runs of {self.trials:,} trials. Raise --trials or --budget."
            )
        if self.tuned is self.advised:
            return "None of the settings tried beat the advised ones. Keep the advised settings."
        estimate, low, high = rounded(self.cost_ratio)
        if 0 < estimate < math.inf:
            why = (
                f"Their cost is {estimate:g} times that of the advised settings (95% interval "
                f"{span(low, high)})."
            )
        else:
            why = (
                f"With the {'tuned' if estimate else 'advised'} settings, at least half the runs "
                "have an infinite cost."
            )
        time, size = self._parts
        speed = _in_words(
            time, "They are faster", "They are slower", "They are not shown to differ in speed"
        )
        rules = _in_words(
            size,
            "end with fewer rules",
            "end with more rules",
            "no difference in the number of rules is shown",
        )
        shown = "not shown to be better" if self.verdict == "no better" else self.verdict
        keep = " Keep the advised settings." * (self.verdict != "better")
        return (
            f"The tuned settings are {shown} than the advised ones. {why} {speed}, and "
            f"{rules}.{keep}"
        )

    def setting_rows(self) -> list[tuple[object, ...]]:
        advised, tuned = (each.parameters.model_dump() for each in (self.advised, self.tuned))
        return [(n, as_typed(advised[n]), as_typed(tuned[n])) for n in self.settings if n in tuned]

    def measure_rows(self) -> list[tuple[object, ...]]:
        def shown(entrant: Entrant, measure: str) -> str:
            text = with_interval(entrant.median(measure))
            return text.replace("not reached", "infinite") if measure == "cost" else text

        advised, tuned = self.advised, self.tuned
        labels = (
            "runs",
            f"runs that {tuned.aim.goal} the problem",
            "runs that end as a lookup table",
            "runs with an infinite cost",
        )
        counts = zip(labels, advised.counts.values(), tuned.counts.values(), strict=True)
        return [
            *((name, shown(advised, name), shown(tuned, name)) for name in tuned.measures),
            *counts,
        ]

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab tune --json` prints.

        `settings` are the winner's, whatever the `verdict`. `tuned` and `advised` each have the
        median times, `macroclassifiers`, `specificity` and `cost`, the `_interval` of each, `runs`
        and `failures`.
        """
        ratio, *ends = map(finite, self.cost_ratio)
        tuned, advised = self.tuned.to_dict(), self.advised.to_dict()
        # A plug-in goes by the text that gave it, or else by its name.
        texts = {n: v for n, v in self.settings.items() if isinstance(v, str) and ":" in v}
        for entrant in (tuned, advised):
            own = entrant["parameters"] | texts
            entrant["settings"] = {n: own.get(n, v) for n, v in entrant["settings"].items()}
        return {
            "problem": self.problem.name,
            "goal": self.tuned.aim.goal,
            "settings": tuned["settings"],
            "verdict": self.verdict,
            "answer": self.answer,
            "cost_ratio": ratio,
            "cost_ratio_interval": ends,
            "tuned": tuned,
            "advised": advised,
            "candidates": len(self.candidates),
            "first_run": FIRST_FRESH,
            **{name: getattr(self, name) for name in ("trials", "seed", "budget", "seconds")},
        }

    def __repr__(self) -> str:
        return f"Tuning({self.problem.name!r}, {self.verdict})"

    def records(self) -> list[dict[str, Any]]:
        """A row a candidate, the advice first."""
        return [{**each.settings, "runs": each.runs, "loss": each.loss} for each in self.candidates]

    def blocks(self) -> Iterator[Block]:
        yield paragraph(
            f"{self.problem.name}: tried {counted(len(self.candidates), 'combination')} of "
            f"settings in {self.seconds:g} s, with runs of {self.trials:,} trials. The search "
            "looks for the lowest cost, which is the trials until the problem is "
            f"{self.tuned.aim.goal}, times the square root of the final number of rules. A run's "
            "cost is infinite if it does not learn the problem, forgets it again, or ends as a "
            "lookup table."
        )
        columns = 2 if self.tuned is self.advised else 3  # The last would repeat the one before.
        yield Grid(SETTING_HEADER[:columns], [row[:columns] for row in self.setting_rows()])
        yield Grid(MEASURE_HEADER[:columns], [row[:columns] for row in self.measure_rows()])
        yield Text("answer", self.answer)
        if self.verdict == "better":
            pairs = (shlex.quote(f"{name}={as_typed(v)}") for name, v in self.settings.items())
            yield Text("verbatim", " ".join(f"--set {pair}" for pair in pairs))
