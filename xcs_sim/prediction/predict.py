"""`predict`: the learning time, the bounds and the advice, with no simulation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from xcs_sim.experiments.experiment import TIME_LIMIT, configured
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.bounds import Bound, binding
from xcs_sim.prediction.forecast import Forecast, forecast, unfitted_learner
from xcs_sim.prediction.guides import caveats, guide_for
from xcs_sim.prediction.model import CONFIDENCE
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell, html_table
from xcs_theory.problems.problem import Problem

BOUND_HEADER = ("bound", "met", "asks for N")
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
                "rules next to it. XCS's advice was validated on short Boolean functions only."
            )
        if self.problem.dont_cares and not self.problem.transitions:
            notes.append("The bounds assume that all inputs are equally likely, so they are rough.")
        return tuple(filter(None, notes + caveats(self.parameters)))

    def summary(self) -> list[tuple[str, str]]:
        problem, bound = self.problem, self.binding
        return [
            ("problem", f"{problem.name} ({problem.length} bits, {problem.actions} actions)"),
            (f"mastered at, N = {self.parameters.population_size}", _in_words(self.time)),
            ("mastered at, with the advice", _in_words(self.advised_time)),
            ("binding bound", bound.name if bound else "none: all are met"),
        ]

    def bound_rows(self) -> list[tuple[object, ...]]:
        return [(bound.name, bound.met, bound.population_size) for bound in self.bounds]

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
            "bounds": [asdict(bound) for bound in self.bounds],
            "advice": dict(self.advice.settings),
            "advice_reasons": dict(self.advice.reasons),
            "with_advice": _time_keys(self.advised_time),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Outlook({self.problem.name!r}, mastered at {_in_words(self.time)})"

    def _repr_html_(self) -> str:
        return (
            html_table(None, self.summary())
            + html_table(BOUND_HEADER, self.bound_rows())
            + html_table(ADVICE_HEADER, self.advice_rows())
            + html_table(None, [(note,) for note in self.notes])
        )


def _time_keys(time: Forecast) -> dict[str, Any]:
    interval = time.interval()
    return {
        "mastered_at": time.mastered_at,
        "mastered_at_interval": interval and list(interval),
        "in_range": time.in_range,
        "beyond_horizon": time.beyond_horizon,
    }


def _in_words(time: Forecast) -> str:
    interval, doubt = time.interval(), "" if time.in_range else ", EXTRAPOLATED"
    if interval is None:
        return f"past the horizon, if ever{doubt}" if time.beyond_horizon else "not predicted"
    return (
        f"{time.mastered_at:,} trials ({cell(100 * CONFIDENCE)}% interval {interval[0]:,} to "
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
