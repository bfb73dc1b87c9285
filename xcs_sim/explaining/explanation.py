"""What `explain` found, as data and in words."""

import math
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.sweep import as_typed
from xcs_sim.explaining.aliasing import Aliasing
from xcs_sim.explaining.attempts import CLASS_RIGHT, has_rare_class
from xcs_sim.explaining.causes import Case, Cause, times
from xcs_sim.explaining.changes import rounded
from xcs_sim.explaining.cure import Cure, Tried
from xcs_sim.explaining.evidence import Evidence
from xcs_sim.explaining.watching import Watched
from xcs_sim.learners.parameters import spelled, system_name
from xcs_theory.display import counted, listed
from xcs_theory.display.document import Block, Grid, Result, Text, paragraph
from xcs_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# If this share of the runs succeeds, the rest count as bad luck, and no cause is named.
HEALTHY = 0.8
_RULES_IN_A_TERMINAL, _EXAMPLES, _LONGEST_EXAMPLES = 3, 3, 90
# With fewer runs than this, their failure may be bad luck, which any change would seem to cure.
_TELLING_RUNS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Why runs fail: the `causes`, likeliest first, and the `cure`, if one was confirmed.

    `successes` says of each run, by its number, whether it met the goal. `watched` has the runs
    that were examined, which are failing ones if there are any, and `tried` every change that was
    screened. `typed` has the words of the user's `xcslab run` command, if there is one.
    """

    experiment: Experiment
    successes: Mapping[int, bool]
    aliasing: Aliasing | None
    watched: tuple[Watched, ...] = ()
    case: Case | None = None
    causes: tuple[Cause, ...] = ()
    cure: Cure | None = None
    tried: tuple[Tried, ...] = ()
    typed: tuple[str, ...] | None = None

    @property
    def _is_unsolvable_data(self) -> bool:
        return bool(self.aliasing and self.aliasing.hopeless and self.aliasing.loss)

    @property
    def reached(self) -> float:
        """The share of the runs that met the goal, in which an input's commonest class is right."""
        return sum(self.successes.values()) / len(self.successes)

    @property
    def solved(self) -> float:
        """As `reached`, but 0 on data whose attributes do not decide the class."""
        return 0.0 if self._is_unsolvable_data else self.reached

    @property
    def fails(self) -> bool:
        return self.solved < HEALTHY

    @property
    def incurable(self) -> bool:
        """Whether it is proved that no setting can help."""
        first = self.causes[0].id if self.causes else None
        return bool(first == "aliasing" and self.aliasing and self.aliasing.hopeless)

    @property
    def cured(self) -> float | None:
        """The share of fresh runs that succeeded with the cure."""
        return self.cure.share if self.cure else None

    @property
    def evidence(self) -> Evidence | None:
        return Evidence.of(self.watched) if self.watched else None

    @property
    def command(self) -> str | None:
        """The user's `xcslab run` command with the cure in it; without one, the cure's options."""
        if not (cure := self.cure):
            return None
        longer, words = cure.trials != self.experiment.trials, list[str]()
        for word in self.typed or ():
            name = spelled(word.partition("=")[0].strip())
            replaced = {"--set": name in cure.settings, "--trials": longer}
            if words and replaced.get(words[-1]):
                words.pop()
            else:
                words.append(word)
        for name, value in cure.settings.items():
            words += "--set", f"{name}={as_typed(value)}"
        return shlex.join(words + ["--trials", str(cure.trials)] * longer)

    @property
    def answer(self) -> str:
        experiment, runs, met = self.experiment, len(self.successes), sum(self.successes.values())
        who = f"{system_name(experiment.parameters)} on {experiment.problem.name}"
        of = f"{met} of {counted(runs, 'run')} of {counted(experiment.trials, 'trial')}"
        if self._is_unsolvable_data:
            return f"{who} cannot succeed: {of} got as far as the data allows."
        goal, classes = experiment.until or "solved", ""
        if goal == "solved" and self.watched and has_rare_class(self.watched[0].niches.probe):
            classes = f" and got {CLASS_RIGHT:.0%} of each class right"
        verdict = "succeeds" if not self.fails else "often fails" if 2 * met > runs else "fails"
        return f"{who} {verdict}: {of} {goal} it{classes}."

    def blocks(self) -> Iterator[Block]:
        yield Text("answer", self.answer)
        if self.fails and self.watched:
            yield from self.wrong_blocks(_RULES_IN_A_TERMINAL)
            yield paragraph(self.history())
        yield from self.cause_blocks()
        yield from self.cure_blocks()
        yield from (Text("note", note) for note in self.notes())

    def wrong_blocks(self, most_rules: int) -> Iterator[Block]:
        """What the first watched run gets wrong at its end."""
        run = self.watched[0]
        probe, rows = run.niches.probe, run.wrong_rows
        start = f"What is wrong: at its end, run {run.result.run}"
        if not len(rows):
            sample = "" if probe.complete else " of a sample"
            best = "commonest class" if self._is_unsolvable_data else "best action"
            yield paragraph(f"{start} gives every {_row_noun(run)}{sample} its {best}.")
            return
        examples = [probe.row_name(row) for row in rows[:_EXAMPLES]]
        while len(examples) > 1 and len("".join(examples)) > _LONGEST_EXAMPLES:
            examples.pop()
        text = (
            f"{start} answers {'about ' * (not probe.complete)}{_percent(run.looks[-1].wrong)} of "
            f"the {_row_noun(run)}s wrongly, such as {'; '.join(examples)}."
        )
        if has_rare_class(probe) and (run.by_class < CLASS_RIGHT).any():
            worst = int(np.nanargmin(run.by_class))
            text += f" It gets {run.by_class[worst]:.0%} of class {probe.class_name(worst)} right."
        if not (rules := run.wrong_rules[:most_rules]) or run.looks[-1].overgeneral < 0.1:
            yield paragraph(f"{text} Overgeneral rules have little part in these answers.")
            return
        yield paragraph(f"{text} These overgeneral rules do most to outvote the right answers:")
        header = (
            "numerosity",
            "true error",
            "estimated error",
            "passes for accurate",
            "rule : action",
        )
        yield Grid(
            header,
            [
                (
                    rule.numerosity,
                    _short(rule.true_error),
                    None if rule.estimated_error is None else _short(rule.estimated_error),
                    None if math.isnan(run.looks[-1].passing) else rule.passes_for_accurate,
                    f"{rule.condition} : {rule.action}",
                )
                for rule in rules
            ],
            "rules",
        )

    def history(self) -> str:
        """How the watched runs got there."""
        seen, niches = Evidence.of(self.watched), self.watched[0].niches
        numbers = [str(run.result.run) for run in self.watched]
        runs = f"mean of runs {', '.join(numbers)}" if numbers[1:] else f"run {numbers[0]}"
        if self.experiment.parameters.program:
            facts = [f"What the final rules show ({runs}):"]
            facts.append(f"{seen.supported:.0%} of the {_row_noun(self.watched[0])}s and actions")
            facts.append("have an accurate rule.")
            if seen.unmatched > 0:
                facts.append(
                    f"In {seen.unmatched:.0%} of the wrong answers, an action has no rule."
                )
            if niches.kind == "optimal rule":
                facts.append(
                    f"The population has {seen.held:,.0f} of the {seen.niches:,.0f} {niches.noun}."
                )
        else:
            facts = [
                f"How it got there ({runs}): in the second half of a run, covering made "
                f"{_covering(seen.coverings)}. In the whole run, the GA ran "
                f"{times(seen.median_ga_calls)} in the median {niches.unit}, and "
                f"{times(seen.least_ga_calls)} in the {niches.unit} where it ran least often."
            ]
            if not math.isnan(seen.never_found):
                counts = seen.held, seen.found_and_lost, seen.never_found
                held, lost, unseen = (f"{round(count, 1):,g}" for count in counts)
                facts.append(
                    f"Of the {seen.niches:,.0f} {niches.noun}, {held} remained at the end, {lost} "
                    f"had been found but lost, and {unseen} never appeared."
                )
        if seen.passing >= 0.01:
            facts.append(
                f"Overgeneral rules that pass for accurate hold {seen.passing:.0%} of the vote in "
                "wrong answers."
            )
        return " ".join(facts)

    def cause_blocks(self) -> Iterator[Block]:
        if not self.fails:
            yield paragraph("No cause is named, as the runs succeed.")
        elif not self.causes:
            lacking = "" if self.watched else " The learner gives no rules to examine."
            yield paragraph(f"The measurements show no known cause.{lacking}")
        for place, cause in enumerate(self.causes):
            yield paragraph(f"{'Also' if place else 'Cause'}: {cause.id}. {cause.evidence}")

    def cure_blocks(self) -> Iterator[Block]:
        if cure := self.cure:
            parts = [f"{name} = {as_typed(value)}" for name, value in cure.settings.items()]
            parts += [f"{cure.trials:,} trials"] * (cure.trials != self.experiment.trials)
            how = "got as far as the data allows" if self._is_unsolvable_data else "succeeded"
            text = f"Cure: with {listed(parts)}, {cure.solved} of {cure.runs} fresh runs {how}."
            if cure.memorises:
                text += " This last resort turns the GA off, and memorises the inputs."
            yield paragraph(text)
            yield Text("command" if self.typed else "verbatim", str(self.command))
        elif self.incurable:
            needs = "attributes that distinguish those rows"
            if self.experiment.problem.transitions:
                needs = "memory, or sensors that distinguish those states"
            yield paragraph(f"Cure: no setting can help. The learner needs {needs}.")
        elif self.fails and self.experiment.parameters.program:
            yield paragraph("Cure: none is sought for a learner outside xcslab.")
        elif self.fails:
            yield paragraph(
                f"Cure: none was found. Of {len(self.tried)} changes that were tried, none made "
                "most fresh runs succeed. `xcslab predict` advises on all the settings together, "
                "and `xcslab tune` searches for longer."
            )

    def notes(self) -> list[str]:
        notes, failed = [], [number for number, met in self.successes.items() if not met]
        if (made := len(self.successes)) < self.experiment.runs:
            notes.append(
                f"To save time, only the first {made} of the {self.experiment.runs} runs were "
                f"made. Give --runs {self.experiment.runs} to have them all."
            )
        if self.cure and self.experiment.runs < _TELLING_RUNS:
            notes.append(
                f"The old settings had only {counted(made, 'run')}, so on other seeds they may "
                "succeed as often as the cure does. To find out, repeat `explain` without --runs."
            )
        if failed and not self.fails:
            notes.append(
                f"Run {failed[0]} failed. To explain it alone, give --first-run {failed[0]} "
                "--runs 1."
            )
        if self.aliasing and all(cause.id != "aliasing" for cause in self.causes):
            scoring = " An input's commonest class counts as right." * bool(self.aliasing.loss)
            notes.append(self.aliasing.evidence + scoring)
        is_data = self.experiment.problem.is_data or self.experiment.holdout
        if self.fails and is_data and not self.incurable:
            notes.append(
                "All this is about the training rows. Fitting them better may not help on new "
                "rows, above all if some labels are wrong. To find out, add `--folds 10` to "
                "`xcslab run`, with the old settings and with the new."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab explain --json` prints."""
        experiment, cure, evidence = self.experiment, self.cure, self.evidence
        return {
            "problem": experiment.problem.name,
            "answer": self.answer,
            "goal": experiment.until or "solved",
            "solved": self.solved,
            "causes": [cause._asdict() for cause in self.causes],
            "cure": cure
            and {
                "settings": dict(cure.settings),
                "trials": cure.trials,
                "runs": cure.runs,
                "memorises": cure.memorises,
                "command": self.command if self.typed else None,
            },
            "cured": self.cured,
            "incurable": self.incurable,
            "runs": len(self.successes),
            "failed_runs": [number for number, met in self.successes.items() if not met],
            "watched_runs": [run.result.run for run in self.watched],
            "measurements": evidence and evidence.to_dict(),
            "wrong_inputs": [
                run.niches.probe.row_name(row)
                for run in self.watched[:1]
                for row in run.wrong_rows[:20]
            ],
            "wrong_rules": [r._asdict() for run in self.watched[:1] for r in run.wrong_rules],
            "niches": self.records(),
            "notes": self.notes(),
            "trials": experiment.trials,
            "seed": experiment.seed,
            "parameters": experiment.parameters.model_dump(),
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each niche of the first watched run."""
        return self.watched[0].niche_records() if self.watched else []

    def plot(self) -> "Figure":
        """Each niche's support over time, in the first watched run."""
        from xcs_sim.report.explain_page import support_figure

        if not self.watched:
            raise InputError("there is nothing to draw, as the learner gives no rules")
        return support_figure(self.watched[0])

    def __repr__(self) -> str:
        causes = [cause.id for cause in self.causes]
        return f"Explanation({self.experiment.problem.name!r}, solved={self.solved:g}, {causes})"


def _row_noun(run: Watched) -> str:
    return "state" if run.niches.probe.problem.transitions else "input"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def _short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.2g}"


def _covering(rules_a_step: float) -> str:
    if not rules_a_step:
        return "no rules"
    if rules_a_step > 0.05:
        return (
            f"{100 * rules_a_step:,.0f} rules for every 100 explore steps, counting those that it "
            "made in exploit steps"
        )
    return f"one rule for every {rounded(1 / rules_a_step):,.0f} explore steps"
