"""The report of `check`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

from xcs_sim.drawing import CURVE_LABELS
from xcs_sim.experiments.experiment import system_name
from xcs_sim.report.figures import BAND_CAPTION, learning_curves, publish
from xcs_sim.report.methods import methods
from xcs_sim.report.pages import write_page
from xcs_sim.report.state_figures import baseline_figure, states_figure
from xcs_sim.report.tables import write_tables
from xcs_sim.results import MEASURES
from xcs_sim.validation.check import ANSWER_HEADER, CLASS_HEADER, CONFIDENCE, Check
from xcs_sim.validation.claims import WIDEST
from xcs_sim.validation.comparison import summary_cells
from xcs_sim.validation.states import STATE_HEADER
from xcs_sim.validation.statistics import short
from xcs_sim.validation.summaries import summarise
from xcs_sim.validation.supervised import TrueAccuracy
from xcs_theory.display import write_csv
from xcs_theory.rulesets.presence import rule_identity

_MOST_RULES, _MOST_OTHERS = 600, 30
_TESTS = (
    "Each claim had an accepted range, fixed before the runs. It was taken to hold if its "
    f"{CONFIDENCE:.0%} interval over runs lay within that range, and to fail if it lay wholly "
    f"outside. A range that reached past {WIDEST} times the prediction could not hold. Intervals "
    "were Student's for means and Clopper and Pearson's for shares. A value that all runs gave was "
    "judged as the median run's, if a sign test allowed. A median "
    "time had its interval from order statistics or, with enough runs, was itself held to the "
    "model's interval; runs that never got there were censored. A law was judged only where its "
    "assumptions were met."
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
    if not (check.expected.tolerance or check.expected.aliased or check.expected.problem.noisy):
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


def _rule_tables(check: Check) -> dict[str, Any]:
    """The first run's rules: those of its closest optimum, and the leading others."""
    problem, ties = check.expected.problem, check.expected.ties
    if check.expected.aliased:
        return {}
    estimates, truth = _estimates(check)
    classifiers = check.results.runs[0].classifiers
    assert classifiers is not None
    evolved: dict[Hashable, list[tuple[Any, ...]]] = defaultdict(list)
    shown = [*estimates, "experience", "numerosity"]
    for condition, action, *rest in classifiers[["condition", "action", *shown]].tolist():
        text = condition.decode()
        evolved[rule_identity(problem, text, action)].append((text, action, *rest))

    optimum = check.expected.rules
    describe, actions = problem.space.describe, problem.classes or range(problem.actions)
    if ties:
        keys = [rule_identity(problem, rule.condition, rule.action) for rule in ties.rules]
        copies = [sum(twin[-1] for twin in evolved.get(key, ())) for key in keys]
        # The most rules first and, among those ties, the most numerous ones.
        optimum = ties.closest([bool(n) + n / (sum(copies) + 1) for n in copies])
    beside: list[list[object]] = []
    for rule in optimum:
        twins = evolved.pop(rule_identity(problem, rule.condition, rule.action), [])
        found: list[object] = ["missing", *(None for _ in shown)]
        if twins:
            condition, _, *learned, _ = twins[0]
            found = [describe(condition), *_rounded(learned), sum(twin[-1] for twin in twins)]
        beside.append([describe(rule.condition), actions[rule.action], rule.payoff, *found])

    rest = sorted((twin for twins in evolved.values() for twin in twins), key=lambda t: -t[-1])
    others: list[list[object]] = []
    for condition, action, *learned in rest[:_MOST_OTHERS]:
        occurs = problem.payoff_shares(condition, action)
        true = _rounded(truth(condition, action)) if occurs else [None] * len(estimates)
        others.append([describe(condition), actions[action], *true, *_rounded(learned)])
    return {
        "beside_header": ("condition", "action", "payoff", "evolved", *shown),
        "beside": beside[:_MOST_RULES],
        "others_header": ("condition", "action", *estimates.values(), *shown),
        "others": others,
        "other_count": len(rest),
    }


def _rounded(values: Sequence[float]) -> list[object]:
    return [short(round(value, 4)) + 0 if isinstance(value, float) else value for value in values]


def _sequential_parts(check: Check, system: str, folder: Path) -> dict[str, Any]:
    if not (check.states and check.baseline):
        return {}
    baseline = check.baseline
    write_csv(folder / "states.csv", STATE_HEADER, check.states.rows())
    points = zip(baseline.trials.astype(int), baseline.curves.mean(axis=0), strict=True)
    write_csv(folder / "q_learning.csv", ("trial", "performance"), points)
    return {
        "states": publish(states_figure(check.states), folder / "states"),
        "baseline": publish(
            baseline_figure(system, check.results, baseline), folder / "q_learning"
        ),
    }


def write_check_report(check: Check, folder: Path | str) -> Path:
    """Write a `check`'s index.html, figure and tables in `folder`, and return the page's path."""
    folder, results = Path(folder), check.results
    write_tables(results, folder)
    experiment = results.experiment
    system = system_name(experiment.parameters)
    lacking = ("gradient", "action_set_specificity") if check.expected.kind == "best" else ()
    curves = [name for name in CURVE_LABELS if name not in lacking]
    figure = learning_curves([(system, results)], curves, levels=predicted_levels(check))
    return write_page(
        folder / "index.html",
        "check.html.j2",
        check=check,
        system=system,
        experiment=experiment,
        answer_header=ANSWER_HEADER,
        gists={c.id: c.prediction.gist for c in check.claims},
        class_header=CLASS_HEADER,
        curves=publish(figure, folder / "curves"),
        methods=methods([experiment], _TESTS),
        caption=BAND_CAPTION,
        summaries=[
            (s.measure, *summary_cells(s)) for s in summarise(results) if s.measure in MEASURES
        ],
        target="The best action map" if check.expected.kind == "best" else "[O]",
        **_rule_tables(check),
        **_sequential_parts(check, system, folder),
    )
