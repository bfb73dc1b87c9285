"""The report of `check`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from xcs_sim.learners.parameters import system_name
from xcs_sim.report.box_figures import MOST_ACTIONS, boxes_figure, has_two_numbers
from xcs_sim.report.figures import BAND_CAPTION, learning_curves
from xcs_sim.report.methods import methods, settings_blocks
from xcs_sim.report.pages import write_document
from xcs_sim.report.state_figures import baseline_figure, states_figure
from xcs_sim.report.tables import write_tables
from xcs_sim.validation.check_result import Check
from xcs_sim.validation.claims import WIDEST
from xcs_sim.validation.drawing import CURVE_LABELS
from xcs_sim.validation.expectations import CONFIDENCE
from xcs_sim.validation.states import STATE_HEADER
from xcs_sim.validation.statistics import short
from xcs_sim.validation.summaries import summary_table
from xcs_sim.validation.supervised import TrueAccuracy
from xcs_theory.conditions import Rule
from xcs_theory.display import write_csv
from xcs_theory.display.document import Block, Document, Grid, Text, paragraph
from xcs_theory.display.figures import publish
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.presence import counting_as, rule_identity

_MOST_RULES, _MOST_OTHERS = 600, 30
_TESTS = (
    "Each claim had an accepted range, fixed before the runs. A claim held if its "
    f"{CONFIDENCE:.0%} interval over the runs lay within that range, and failed if the interval "
    "lay wholly outside it. Otherwise it was inconclusive. A claim whose range allowed more than "
    f"{WIDEST} times the predicted value could fail, but not hold. Means had Student's intervals, "
    "widened for skewness, and shares had Clopper and Pearson's. Where nearly all runs gave the "
    "same value (by a sign test), that value and the mean were judged instead of an interval. A "
    "median learning time had its interval from order statistics; with enough runs, the median "
    "itself was compared with the prediction's interval. Runs that never reached the goal were "
    "censored. A claim from theory was judged only if the settings met its assumptions."
)
_CURVE_OF_CLAIM = {
    "performance": "performance",
    "established": "percent_established",
    "ceiling": "percent_established",
    "specificity": "specificity",
}


def predicted_levels(check: Check) -> dict[str, float]:
    levels = {
        _CURVE_OF_CLAIM[claim.id]: claim.prediction.predicted
        for claim in check.claims
        if claim.id in _CURVE_OF_CLAIM and claim.prediction.predicted is not None
    }
    if "performance" not in levels:  # a bound speaks against learning
        return levels
    if check.expected.rules and not (check.expected.tolerance or check.expected.problem.noisy):
        levels["system_error"] = 0
    if check.expected.attainable:
        levels["percent_optimal"] = 100
    return levels


def _estimates(check: Check) -> tuple[dict[str, str], Callable[[str, int], Sequence[float]]]:
    """What the learner's rules estimate, each with a name for the truth; and a rule's truth."""
    problem = check.expected.problem
    if check.expected.kind == "best":
        accuracy = TrueAccuracy(problem)
        return {"accuracy": "true accuracy"}, lambda *rule: [accuracy(*rule)]
    return {"prediction": "true payoff", "error": "true error"}, problem.prediction_and_error


def _counting_as(
    problem: Problem, population: Sequence[tuple[str, int]]
) -> Callable[[Rule], Iterable[int]]:
    """A function from a rule to the places of the population's rules that count as it."""
    if problem.space.ordered:
        return counting_as(problem, population)
    places: dict[Hashable, list[int]] = defaultdict(list)
    for at, rule in enumerate(population):
        places[rule_identity(problem, *rule)].append(at)
    return lambda rule: places[rule_identity(problem, rule.condition, rule.action)]


def _box_blocks(check: Check, folder: Path) -> Iterator[Block]:
    problem, first = check.expected.problem, check.results.runs[0]
    assert first.classifiers is not None
    some = f"the first {MOST_ACTIONS} actions" if problem.actions > MOST_ACTIONS else "each action"
    yield Text("heading", "The evolved rules")
    yield publish(
        boxes_figure(problem, check.expected.rules, first.classifiers),
        folder / "boxes",
        "The evolved rules, drawn over the optimal rules",
        f"The final rules of run {first.run}, for {some}. Each rule is a rectangle, which is "
        "darker the higher its numerosity. Where a rule has no bound, its rectangle extends past "
        "the range of the inputs.",
    )


def _rule_blocks(check: Check) -> Iterator[Block]:
    """The first run's rules: those of its closest optimum, and the leading others."""
    problem, ties = check.expected.problem, check.expected.ties
    estimates, truth = _estimates(check)
    classifiers = check.results.runs[0].classifiers
    assert classifiers is not None
    shown = [*estimates, "experience", "numerosity"]
    columns = classifiers[["condition", "action", *shown]].tolist()
    evolved = [(condition.decode(), *rest) for condition, *rest in columns]
    places = _counting_as(problem, [rule[:2] for rule in evolved])

    def describe(condition: str) -> str:
        boxes = problem.space.ordered
        return problem.space.describe(
            problem.inputs.box_space.rounded(condition) if boxes else condition
        )

    optimum, actions = check.expected.rules, problem.classes or range(problem.actions)
    if ties:
        copies = [sum(evolved[at][-1] for at in places(rule)) for rule in ties.rules]
        # The most rules first and, among those ties, the most numerous ones.
        optimum = ties.closest([bool(n) + n / (sum(copies) + 1) for n in copies])
    beside: list[list[object]] = []
    for rule in optimum:
        twins = [evolved[at] for at in places(rule)]
        found: list[object] = ["missing", *("" for _ in shown)]
        if twins:
            condition, _, *learned, _ = twins[0]
            found = [describe(condition), *_rounded(learned), sum(twin[-1] for twin in twins)]
        beside.append([describe(rule.condition), actions[rule.action], rule.payoff, *found])

    listed = {at for rule in optimum for at in places(rule)}
    rest = [rule for at, rule in enumerate(evolved) if at not in listed]
    others: list[list[object]] = []
    for condition, action, *learned in rest[:_MOST_OTHERS]:
        occurs = problem.payoff_shares(condition, action)
        true = _rounded(truth(condition, action)) if occurs else ["no input"] * len(estimates)
        others.append([describe(condition), actions[action], *true, *_rounded(learned)])
    target = "The best action map" if check.expected.kind == "best" else "[O]"
    yield Text("heading", f"{target} beside the evolved rules")
    yield paragraph(
        f"The final population of run {check.results.runs[0].run}, compared with "
        + (
            "the optimal rule set that is closest to it"
            if ties
            else "the smallest rule set that was found"
        )
        + ("." if check.expected.proved else ", which is not proved minimal.")
        + f" These are the first {_MOST_RULES} of {len(beside)} rules."
        * (len(beside) > _MOST_RULES)
        + " The whole population is in population.csv."
    )
    yield Grid(("condition", "action", "payoff", "evolved", *shown), beside[:_MOST_RULES], "rules")
    if others:
        yield Text("subheading", f"Its other rules: the {len(others)} most numerous of {len(rest)}")
        yield Grid(("condition", "action", *estimates.values(), *shown), others, "rules")


def _rounded(values: Sequence[float]) -> list[object]:
    return [short(round(value, 4)) + 0 if isinstance(value, float) else value for value in values]


def _sequential_blocks(check: Check, system: str, folder: Path) -> Iterator[Block]:
    if not (check.states and check.baseline):
        return
    baseline, process = check.baseline, check.analysis.problem.transitions
    write_csv(folder / "states.csv", STATE_HEADER, check.states.rows())
    points = zip(baseline.trials.astype(int), baseline.curves.mean(axis=0), strict=True)
    write_csv(folder / "q_learning.csv", ("trial", "performance"), points)
    framed = " Aliased states are framed." * bool(process and process.aliased and process.grid)
    yield Text("heading", "State by state")
    yield publish(
        states_figure(check.states),
        folder / "states",
        "The final populations' predictions against the true values",
        "The final populations' predictions and the true values of the states, as means over the "
        f"runs.{framed} The numbers are in states.csv.",
    )
    yield Text("heading", "Comparison with tabular Q-learning")
    yield publish(
        baseline_figure(system, check.results, baseline),
        folder / "q_learning",
        "Performance beside that of tabular Q-learning",
        "Q-learning has one table entry for each input and action, and used the same number of "
        "episodes, gamma and learning rate. The right panel enlarges the first tenth of the left. "
        f"{BAND_CAPTION} The numbers are in q_learning.csv.",
    )


def curves_figure(check: Check) -> Figure:
    lacking = ("gradient", "action_set_specificity") if check.expected.kind == "best" else ()
    curves = [name for name in CURVE_LABELS if name not in lacking]
    system = system_name(check.results.experiment.parameters)
    return learning_curves([(system, check.results)], curves, levels=predicted_levels(check))


def _page(check: Check, folder: Path) -> Iterator[Block]:
    experiment, analysis = check.results.experiment, check.analysis
    system = system_name(experiment.parameters)
    yield Text("title", f"{system} on {experiment.problem.name}")
    yield from check.blocks(in_words=True)
    yield from _sequential_blocks(check, system, folder)
    yield Text("heading", "Learning curves")
    yield publish(
        curves_figure(check),
        folder / "curves",
        "Learning curves, with the predicted levels as dashed lines",
        f"{BAND_CAPTION} The numbers are in curves.csv, beside this page.",
    )
    if has_two_numbers(experiment.problem) and "rules" not in check.results.not_given:
        yield from _box_blocks(check, folder)
    yield from (Text("heading", "How hard the problem is"), Grid(None, analysis.summary()))
    yield Text("heading", "What the runs measured")
    yield from summary_table(check.results)
    if analysis.difficulty and analysis.aliased:
        yield Text("heading", "Aliased states")
        yield Text("verbatim", analysis.difficulty.aliasing())
    elif analysis.rules and not check.results.not_given:
        yield from _rule_blocks(check)
    yield from (Text("heading", "Methods"), paragraph(methods([experiment], _TESTS)))
    yield Text("subheading", "The claims in full")
    in_full = [
        (
            claim.id,
            claim.prediction.section or "xcslab",
            f"{claim.prediction.statement} {claim.note}",
        )
        for claim in check.claims
    ]
    yield Grid(("claim", "source", "statement"), in_full)
    yield Text("subheading", "Settings")
    yield from settings_blocks(experiment)


def write_check_report(check: Check, folder: Path | str) -> Path:
    """Write a `check`'s index.html, figure and tables in `folder`, and return the page's path."""
    write_tables(check.results, Path(folder))
    return write_document(Path(folder), Document(_page(check, Path(folder))))
