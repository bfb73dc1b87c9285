"""`predict`: the learning time, the bounds and the advice, with no simulation."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from xcs_sim.experiments.experiment import GOALS, TIME_LIMIT, configured
from xcs_sim.layout import MASTERY_INPUTS
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.bounds import Bound, binding
from xcs_sim.prediction.forecast import Forecast, forecast, unfitted_learner
from xcs_sim.prediction.guides import caveats, guide_for
from xcs_sim.prediction.model import CONFIDENCE, shipped
from xcs_sim.prediction.times import SINGLE_STEP
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell, html_table
from xcs_theory.problems.problem import Problem

BOUND_HEADER = ("bound", "met", "asks for N", "runs fail below")
ADVICE_HEADER = ("parameter", "given", "advised")


@dataclass(frozen=True, eq=False, repr=False)
class Outlook:
    """`time` and `bounds` are for `parameters`. `advised_time` is for the `standard` preset with
    `advice`, which depends on the problem and the learner alone."""

    problem: Problem
    parameters: Parameters
    niches: Niches
    time: Forecast
    bounds: tuple[Bound, ...]
    advice: Advice
    advised_time: Forecast

    @property
    def mastered_at(self) -> int | None:
        return self.time.mastered_at

    @property
    def mastered_at_interval(self) -> tuple[int, int] | None:
        return self.time.interval()

    @property
    def solved_at(self) -> int | None:
        return self.time.solved_at

    @property
    def solved_at_interval(self) -> tuple[int, int] | None:
        return self.time.solved_interval()

    @property
    def binding(self) -> Bound | None:
        return binding(self.bounds)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [self.time.note]
        if self.advised_time.note not in (None, self.time.note):
            notes.append(f"With the advice: {self.advised_time.note}")
        if self.problem.transitions:
            notes.append(
                "The advice was validated where moves are certain and only the end pays; for other "
                "processes it is a first guess."
            )
        elif not self.niches.exact:
            notes.append(
                "The bounds and the advice rest on the smallest cover found and on the overgeneral "
                "rules next to it."
            )
        if self.problem.dont_cares and not self.problem.transitions:
            notes.append(
                "The bounds assume that all inputs are equally likely, so they are rough. The "
                "advice was validated only where every input occurs."
            )
        return tuple(filter(None, notes + caveats(self.parameters)))

    @property
    def _goals(self) -> tuple[str, ...]:
        is_short = not self.problem.transitions and self.problem.inputs.count <= MASTERY_INPUTS
        return GOALS if is_short else GOALS[:1]

    def summary(self) -> list[tuple[str, str]]:
        problem, bound = self.problem, self.binding
        times = {
            f"N = {self.parameters.population_size}": self.time,
            "with the advice": self.advised_time,
        }
        return [
            ("problem", f"{problem.name} ({problem.inputs.extent}, {problem.actions} actions)"),
            *(
                (f"{goal} at, {label}", _in_words(time, goal))
                for label, time in times.items()
                for goal in self._goals
            ),
            ("binding bound", bound.name if bound else "none: all are met"),
        ]

    def bound_rows(self) -> list[tuple[object, ...]]:
        spans = [self.fails_below(bound) for bound in self.bounds]
        return [
            (bound.name, bound.met, bound.population_size, span and f"{span[0]:,} to {span[1]:,}")
            for bound, span in zip(self.bounds, spans, strict=True)
        ]

    def fails_below(self, bound: Bound) -> tuple[int, int] | None:
        """The N at which runs start to fail if `bound` is what limits them, at the least and at
        the most: what it asks, over the ratios that were measured for XCS on single steps."""
        measured = shipped(SINGLE_STEP.file)["bounds"].get(bound.name)
        unfitted = self.problem.transitions or unfitted_learner(self.parameters)
        if not measured or not bound.population_size or unfitted:
            return None
        most, least = (math.ceil(bound.population_size / ratio) for ratio in measured["ratios"])
        return least, most

    def advice_rows(self) -> list[tuple[object, ...]]:
        given = self.parameters.model_dump() | {
            "epsilon_0": self.parameters.tolerance(self.problem)
        }
        return [(name, given[name], value) for name, value in self.advice.settings.items()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "problem": self.problem.name,
            "parameters": self.parameters.model_dump(),
            **_time_keys(self.time),
            "binding": self.binding.name if self.binding else None,
            "bounds": [
                asdict(bound) | {"fails_below": (span := self.fails_below(bound)) and list(span)}
                for bound in self.bounds
            ],
            "advice": dict(self.advice.settings),
            "advice_reasons": dict(self.advice.reasons),
            "with_advice": _time_keys(self.advised_time),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        goal = self._goals[-1]
        return f"Outlook({self.problem.name!r}, {goal} at {_in_words(self.time, goal)})"

    def _repr_html_(self) -> str:
        return (
            html_table(None, self.summary())
            + html_table(BOUND_HEADER, self.bound_rows())
            + html_table(ADVICE_HEADER, self.advice_rows())
            + html_table(None, [(note,) for note in self.notes])
        )


def _time_keys(time: Forecast) -> dict[str, Any]:
    interval, solved = time.interval(), time.solved_interval()
    return {
        "solved_at": time.solved_at,
        "solved_at_interval": solved and list(solved),
        "mastered_at": time.mastered_at,
        "mastered_at_interval": interval and list(interval),
        "in_range": time.in_range,
        "beyond_horizon": time.beyond_horizon,
    }


def _in_words(time: Forecast, goal: str) -> str:
    interval = time.solved_interval() if goal == "solved" else time.interval()
    median, doubt = getattr(time, f"{goal}_at"), "" if time.in_range else ", EXTRAPOLATED"
    if interval is None:
        return f"past the horizon, if ever{doubt}" if time.beyond_horizon else "not predicted"
    return (
        f"{median:,} trials ({cell(100 * CONFIDENCE)}% interval {interval[0]:,} to "
        f"{interval[1]:,}){doubt}"
    )


def predict(
    problem: Problem | str,
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    *,
    time_limit: float = TIME_LIMIT,
) -> Outlook:
    """Say how long XCS will need, which bounds it meets and what to set, with no simulation.

    Args:
        problem: A problem, its name or its file.
        preset: The parameters to start from.
        settings: Parameters by name, which override the preset.
        time_limit: Seconds for the solver, which short Boolean functions do not need.
    """
    problem, parameters = configured(problem, preset, settings)
    guide = guide_for(problem, parameters)
    niches = guide.niches(problem, time_limit)
    advice = guide.advise(problem, niches)
    return Outlook(
        problem,
        parameters,
        niches,
        forecast(problem, niches, advice, parameters),
        guide.bounds(problem, niches, parameters),
        advice,
        unfitted_learner(parameters)
        or forecast(problem, niches, advice, parameters_for(problem, settings=advice.settings)),
    )
