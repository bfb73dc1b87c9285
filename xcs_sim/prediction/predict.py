"""`predict`: the learning time, the bounds and the advice, with no simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from xcs_sim.layout import mastery_is_measured
from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.bounds import Bound, binding
from xcs_sim.prediction.data_sets import data_advice, values_of
from xcs_sim.prediction.forecast import CONFIDENCE, Forecast, Time, forecast
from xcs_sim.prediction.guides import bounds_of, caveats, guide_for
from xcs_sim.prediction.memorising import MEMORISING_NOTE, memorises
from xcs_sim.prediction.sizing import TIME_LIMIT, configured, niches_for
from xcs_sim.runs.results import GOALS
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display.document import Block, Grid, Result, notes, paragraph
from xcs_theory.problems.problem import Problem

BOUND_HEADER = ("bound", "these settings")
ADVICE_HEADER = ("parameter", "given", "advised")


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    """`time` and `bounds` are for `parameters`. `advised_time` is for the `standard` preset with
    `advice`, which depends on the problem and the learner alone. For a data set, the advice
    aims at accuracy on unseen rows, and includes a run's length, `advised_trials`."""

    problem: Problem
    parameters: Parameters
    niches: Niches
    time: Forecast
    bounds: tuple[Bound, ...]
    advice: Advice
    advised_time: Forecast
    advised_trials: int | None = None

    @property
    def mastered_at(self) -> int | None:
        return self.time.mastered.median

    @property
    def mastered_at_interval(self) -> tuple[int, int] | None:
        return self.time.mastered.interval()

    @property
    def solved_at(self) -> int | None:
        return self.time.solved.median

    @property
    def solved_at_interval(self) -> tuple[int, int] | None:
        return self.time.solved.interval()

    @property
    def binding(self) -> Bound | None:
        return binding(self.bounds)

    @property
    def notes(self) -> tuple[str, ...]:
        texts = list(self.time.notes)
        if others := [note for note in self.advised_time.notes if note not in texts]:
            texts.append(f"With the advice: {' '.join(others)}")
        if self.problem.is_data:
            texts.append(
                "The advice aims at accuracy on unseen rows. The bounds are rough: they are for "
                "learning the fewest rules that were found to answer all the given rows."
            )
        elif self.problem.transitions:
            texts.append(
                "The advice was tested mostly on problems in which moves are certain and only the "
                "end pays. On others it is less reliable."
            )
        elif self.problem.space.ordered and not self.niches.cover:
            texts.append("No finite set of boxes is accurate here, so the advice is less reliable.")
        elif self.problem.space.ordered:
            texts.append(
                "The bounds and the advice are based on the smallest accurate rule set that was "
                "found. The bounds for intervals come from theory alone, and were not tested."
            )
        elif not self.niches.exact:
            texts.append(
                "The bounds and the advice are based on the smallest accurate rule set that was "
                "found, and on the overgeneral rules that have one # more than its rules."
            )
        if self.problem.dont_cares and not (self.problem.transitions or self.problem.is_data):
            texts.append(
                "The bounds assume that all inputs are equally likely, so they are rough. The "
                "advice was tested only where every input occurs."
            )
        if self._advice_memorises and not memorises(self.parameters):
            texts.append(f"The advice is a last resort here. {MEMORISING_NOTE}")
        return (*texts, *caveats(self.parameters))

    @property
    def _advice_memorises(self) -> bool:
        settings = self.advice.settings
        return bool(settings["p_wildcard"] == settings["mu"] == 0)

    @property
    def _goals(self) -> tuple[str, ...]:
        is_short = not self.problem.transitions and mastery_is_measured(self.problem)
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
                (f"{goal} at, {label}", _in_words(getattr(time, goal)))
                for label, time in times.items()
                for goal in self._goals
            ),
            ("most demanding unmet bound", bound.name if bound else "none; all are met in theory"),
        ]

    def bound_rows(self) -> list[tuple[object, ...]]:
        return [(bound.name, bound.statement) for bound in self.bounds]

    def advice_rows(self) -> list[tuple[object, ...]]:
        given = self.parameters.model_dump() | {
            "epsilon_0": self.parameters.tolerance(self.problem)
        }
        rows = [(name, given.get(name, ""), value) for name, value in self.advice.settings.items()]
        return [*rows, ("trials", "", self.advised_trials)] if self.advised_trials else [*rows]

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `xcslab predict`.

        `solved_at` and `mastered_at` are medians over runs. Each has an `_interval`, of 80% for the
        median of 5 runs, and a `_failure` in words where runs may well fail. `beyond_horizon` says
        so too, and `in_range` whether the case is like those that the model was fitted on. Both
        speak of `mastered_at` if a model covers it. `with_advice` has the same keys for the advice.

        Each of the `bounds` has the fields of a `Bound`, and `binding` names the unmet one that
        asks most. `advice` has a value for each advised parameter, `advice_reasons` the reason for
        each change, and `advice_memorises` whether it makes XCS a lookup table. A data set also has
        `advised_trials`. `notes` say why a time is missing, or is to be doubted.
        """
        return {
            "problem": self.problem.name,
            "parameters": self.parameters.model_dump(),
            **self.time.to_dict(),
            "binding": self.binding.name if self.binding else None,
            "bounds": [bound.to_dict() for bound in self.bounds],
            "advice": dict(self.advice.settings),
            "advice_reasons": dict(self.advice.reasons),
            "advice_memorises": self._advice_memorises,
            **({"advised_trials": self.advised_trials} if self.advised_trials else {}),
            "with_advice": self.advised_time.to_dict(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Outlook({self.problem.name!r}, solved at: {_in_words(self.time.solved)})"

    def records(self) -> list[dict[str, Any]]:
        """A row a bound."""
        return [bound.to_dict() for bound in self.bounds]

    def blocks(self) -> Iterator[Block]:
        yield Grid(None, self.summary())
        yield from notes(self.notes)
        yield Grid(BOUND_HEADER, self.bound_rows())
        yield from (paragraph(f"{b.name}: {b.explanation}") for b in self.bounds if b.missed)
        yield Grid(ADVICE_HEADER, self.advice_rows())
        yield from (paragraph(f"{name}: {why}") for name, why in self.advice.reasons.items())


def _in_words(time: Time) -> str:
    doubt = "" if time.in_range else ", EXTRAPOLATED"
    if interval := time.interval():
        low, high = interval
        return f"{time.median:,} trials ({CONFIDENCE:.0%} interval {low:,} to {high:,}){doubt}"
    return f"{time.failure}{doubt}" if time.failure else "not predicted"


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
    problem, parameters = configured(problem, preset, settings, time_limit)
    guide = guide_for(problem, parameters)
    niches = niches_for(guide.niches, problem, time_limit)
    # The models of time were fitted under the advice that aims at the optimal rule set.
    advice = modelled = guide.advise(problem, niches)
    trials = None
    if problem.is_data:
        found = data_advice(problem, parameters)
        values = values_of(found)
        trials = values.pop("trials")
        advice = Advice(values, {name: setting.reason for name, setting in found.items()})
    is_plain_xcs = parameters.learner == "xcs" and not parameters.plug_ins
    advised = parameters_for(problem, settings=advice.settings) if is_plain_xcs else parameters
    return Outlook(
        problem,
        parameters,
        niches,
        forecast(problem, niches, modelled, parameters),
        bounds_of(problem, niches, parameters),
        advice,
        forecast(problem, niches, modelled, advised),
        trials,
    )
