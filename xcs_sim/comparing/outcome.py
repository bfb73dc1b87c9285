"""What a search for a problem that tells a variant from its base has found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from xcs_sim.comparing.candidates import size_in_words
from xcs_sim.comparing.decisions import POWER
from xcs_sim.comparing.measures import meaning, values_of
from xcs_sim.experiments.batch import Results
from xcs_sim.validation.claims import finite, span
from xcs_sim.validation.statistics import Interval, rounded, short
from xcs_theory.describing import in_words
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Grid, Result, Text, notes, paragraph
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The sign of an effect that refutes each claim.
CLAIMS = {"no-worse": -1, "no-better": 1}
IDENTICAL = (
    "The variant has the same parameters as the base, and only their seeds differ. So any "
    "difference is a false alarm. Give the variant with --set."
)


class Stage(NamedTuple):
    """The problems of one `size`. Where none was a counterexample, the search would probably have
    found an effect of `detectable` on all of them, or of `detectable_on_one` on a single one."""

    size: str
    tried: int
    detectable: float | None
    detectable_on_one: float | None


def assignments(settings: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _rough(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.2g}")


@dataclass(frozen=True, eq=False, repr=False)
class VariantSearch(Result):
    """What `falsify_variant` found.

    Attributes:
        problem: The counterexample, or None.
        interval: The `effect` on it, with the `low` and `high` ends at that `confidence`.
        results: The fresh runs that measured it, of the "variant" and the "base".
        command: Makes those runs again. None if a command line cannot name the variant.
        tried: How many problems were run, in how many `runs`.
        stages: For each size of problem, the effects that would have been found.
        skip_reasons: How many problems could not be compared, by reason.
        cut_short_at: The size of problem at which the budget ended, if it did.
    """

    claim: str
    settings: Mapping[str, str]
    base: Mapping[str, str]
    preset: str
    measure: str
    seed: int
    problem: Problem | None
    interval: Interval | None
    confidence: float
    results: Mapping[str, Results]
    command: str | None
    tried: int
    runs: int
    stages: tuple[Stage, ...]
    skip_reasons: Mapping[str, int]
    cut_short_at: str | None
    notes: tuple[str, ...]

    @property
    def counterexample(self) -> str | None:
        """The problem's name."""
        return self.problem.name if self.problem else None

    @property
    def effect(self) -> float | None:
        """The difference in the measure's mean, above 0 where the variant is better."""
        return self.interval.estimate if self.interval else None

    @property
    def cut_short(self) -> bool:
        """Whether the budget ended the search, so that a faster machine might find more."""
        return self.cut_short_at is not None

    @property
    def detectable(self) -> float | None:
        """If nothing was found: an effect that, on all the problems of any one size, would have
        been found with a chance of at least 80%."""
        known = [stage.detectable for stage in self.stages if stage.detectable]
        return max(known) if known and not self.problem else None

    @property
    def means(self) -> dict[str, float]:
        """The measure's mean on the counterexample, for the "variant" and the "base"."""
        return {side: float(values_of(self.measure, r).mean()) for side, r in self.results.items()}

    @property
    def answer(self) -> str:
        """The result in a sentence or two."""
        word = self.claim.removeprefix("no-")
        if self.problem:
            size = size_in_words(self.problem)
            answer = f"The variant is {word} than the base on a problem of {size}."
        else:
            answer = f"No problem was found on which the variant is {word} than the base."
        if not self.cut_short:
            return answer
        missed = "a simpler one may exist" if self.problem else "larger ones were not tried"
        return (
            f"{answer} The budget ran out among the problems of {self.cut_short_at}, so "
            f"{missed}. With --out, the same command goes on from where it stopped."
        )

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab falsify no-worse --json` prints."""
        measuring = self.results["base"].experiment if self.results else None
        return {
            "conjecture": self.claim,
            "counterexample": self.counterexample,
            "length": self.problem and self.problem.length,
            "effect": self.effect,
            "interval": self.interval and [finite(end) for end in self.interval[1:]],
            "confidence": self.confidence,
            "measure": self.measure,
            "means": self.means or None,
            "effect_runs": measuring and measuring.runs,
            "trials": measuring and measuring.horizon,
            "command": self.command,
            "detectable": self.detectable,
            "power": POWER,
            "tried": self.tried,
            "runs": self.runs,
            "stages": self.records(),
            "skipped": sum(self.skip_reasons.values()),
            "skip_reasons": dict(self.skip_reasons),
            "cut_short": self.cut_short,
            "settings": dict(self.settings),
            "base": dict(self.base),
            "preset": self.preset,
            "seed": self.seed,
            "notes": list(self.notes),
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each size of problem."""
        return [stage._asdict() for stage in self.stages]

    def plot(self) -> "Figure":
        """Both learners' curves on the counterexample."""
        from xcs_sim.report.figures import learning_curves

        if not self.results:
            raise InputError("no counterexample was found, so there are no curves to draw")
        curves = "performance", "macroclassifiers", "percent_optimal", "specificity"
        shown = [name for name in curves if name in (*curves[:3], self.measure)]
        return learning_curves([(side, self.results[side]) for side in ("base", "variant")], shown)

    def __repr__(self) -> str:
        found = self.counterexample or "none found"
        return f"VariantSearch({self.claim}: {found}, {self.tried:,} tried)"

    def blocks(self) -> Iterator[Block]:
        yield Text("answer", self.answer)
        yield Grid(None, list(self._summary()))
        if self.command:
            yield paragraph("To repeat these runs:")
            yield Text("command", self.command)
        if self.detectable:
            yield from self._detectable_blocks()
        elif self.stages and not self.problem:
            yield paragraph(
                f"Every run had the same {self.measure} as the others on its problem, so the "
                "search cannot say what it could have found. Try more --trials, or another measure."
            )
        yield from notes(self.notes)

    def _summary(self) -> Iterator[tuple[str, str]]:
        yield "variant", assignments(self.settings) or "the same as the base"
        yield "base", ", ".join(filter(None, [f"preset {self.preset}", assignments(self.base)]))
        if self.problem and self.interval:
            experiment, (effect, low, high) = (
                self.results["base"].experiment,
                rounded(self.interval),
            )
            variant, base = (cell(short(self.means[side])) for side in ("variant", "base"))
            yield "counterexample", self.problem.name
            yield "in words", in_words(self.problem)
            yield self.measure, f"{variant} for the variant, {base} for the base"
            yield (
                "effect",
                f"{cell(effect)} ({100 * self.confidence:g}% interval {span(low, high)})",
            )
            yield (
                "measured on",
                f"{experiment.runs} fresh runs each, of {experiment.horizon:,} trials",
            )
        yield "tried", f"{counted(self.tried, 'problem')}, in {self.runs:,} runs"
        for reason, count in self.skip_reasons.items():
            yield "skipped", f"{count:,}: {reason}"

    def _detectable_blocks(self) -> Iterator[Block]:
        yield paragraph(
            f"That is no proof. With a chance of at least {POWER:.0%}, the search would have found "
            f"these differences in {self.measure}, if runs vary as much as they did here. "
            f"{meaning(self.measure) or ''}".strip()
        )
        yield Grid(
            ("size", "problems", "difference on every problem", "difference on one problem"),
            [(size, tried, *map(_rough, effects)) for size, tried, *effects in self.stages],
        )
