"""How accurate, how large and how quick are XCS and UCS on data, beside other classifiers?"""

import math
import time
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.holdout import Folds
from xcs_sim.runs.compacting import compacted
from xcs_sim.studies.contrasts import mean_of
from xcs_sim.studies.criteria import Criterion, at_least, at_most, within
from xcs_sim.studies.data.data_sets import ROWS, data_sets
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample
from xcs_theory.display.figures import one_panel
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.vote import Questions

_FOLDS, _EXSTRACS_TRIALS = 5, 1000
_TREE, _FOREST, _EXSTRACS = "tree", "forest", "ExSTraCS"
_METHODS = ("XCS", "UCS", "XCS list", "UCS list", _TREE, _FOREST, _EXSTRACS)
_TWINS = {"XCS": "UCS", "UCS": "XCS", "XCS list": "UCS list", "UCS list": "XCS list"}


class Score(NamedTuple):
    """Test `accuracy` in per cent, the number of `rules` or leaves, and one fit's CPU `seconds`."""

    accuracy: float
    rules: float
    seconds: float


# By data set, and then by method. A method that is not installed is absent.
Scores = Mapping[str, Mapping[str, Score]]


def _ours(name: str, results: Results) -> dict[str, Score]:
    (run,) = results.runs
    assert run.classifiers is not None and run.compact_rules and run.macroclassifiers
    assert run.test_accuracy is not None and run.compact_test_accuracy is not None
    began = time.process_time()
    compacted(results.experiment.problem, run.classifiers)
    with_list = run.cpu_seconds + time.process_time() - began
    return {
        name: Score(100 * run.test_accuracy, run.macroclassifiers, run.cpu_seconds),
        f"{name} list": Score(100 * run.compact_test_accuracy, run.compact_rules, with_list),
    }


def _peers(lab: Lab) -> dict[str, Any]:
    """Those that are installed, with their own defaults but for the length of ExSTraCS's run."""
    peers, seed = {}, lab.seed % 2**31
    if find_spec("sklearn"):
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.tree import DecisionTreeClassifier

        peers[_TREE] = partial(DecisionTreeClassifier, random_state=seed)
        peers[_FOREST] = partial(RandomForestClassifier, random_state=seed)
    if find_spec("skExSTraCS"):
        from skExSTraCS import ExSTraCS

        trials = lab.size(_EXSTRACS_TRIALS, 50)
        peers[_EXSTRACS] = partial(ExSTraCS, learning_iterations=trials, random_state=seed)
    return peers


def _encoded(name: str, rows: Questions) -> Floats:
    """Trees get nominal attributes one-hot. ExSTraCS reads their codes as names."""
    columns = (
        column[:, None] == np.arange(levels) if levels and name != _EXSTRACS else column[:, None]
        for column, levels in zip(rows.inputs.T, rows.space.levels, strict=True)
    )
    return np.hstack(list(columns)).astype(float)


def _size(name: str, model: Any) -> int:
    if name == _EXSTRACS:
        return len(model.population.popSet)
    return sum(tree.get_n_leaves() for tree in getattr(model, "estimators_", [model]))


def _theirs(name: str, make: Any, experiment: Experiment) -> Score:
    """On the folds of the experiment's run."""
    assert isinstance(experiment.holdout, Folds)
    right, costs = 0.0, []
    for training, test in experiment.holdout.splits(experiment.seed, experiment.first_run):
        rows, began = Questions.observed(training), time.process_time()
        weights = {"sample_weight": rows.weights} if name != _EXSTRACS else {}
        model = make().fit(_encoded(name, rows), rows.right.argmax(axis=1), **weights)
        costs.append((_size(name, model), time.process_time() - began))
        answers = model.predict(_encoded(name, test)).astype(int)
        right += test.right[np.arange(len(answers)), answers] @ test.weights
    return Score(100 * right, *np.mean(costs, axis=0).tolist())


def _gather(lab: Lab) -> Scores:
    problems, peers = dict(data_sets(lab.quick, lab.seed, lab.data)), _peers(lab)
    options: dict[str, Any] = {"runs": 1, "folds": lab.size(_FOLDS, 2), "against": None}
    options |= {"trials": lab.size(None, 2000), "compact": True, "keep_population": True}
    done = lab.run(
        {
            (name, learner): Experiment.of(problem, "advised", {"learner": learner}, **options)
            for name, problem in problems.items()
            for learner in ("xcs", "ucs")
        }
    )
    return {
        name: _ours("XCS", done[name, "xcs"])
        | _ours("UCS", done[name, "ucs"])
        | {peer: _theirs(peer, make, done[name, "xcs"].experiment) for peer, make in peers.items()}
        for name in problems
    }


def _column(scores: Scores, method: str, field: str) -> Sample:
    return np.array([getattr(own[method], field) for own in scores.values() if method in own])


def _compared(field: str, first: str, second: str, scores: Scores, confidence: float) -> Interval:
    """Over the data sets: the mean difference in accuracy, or the geometric mean ratio of sizes."""
    ours, theirs = _column(scores, first, field), _column(scores, second, field)
    if not len(theirs):
        return Interval(math.nan, -math.inf, math.inf)
    if field == "accuracy":
        return mean_of(ours - theirs, confidence)
    return Interval(*np.exp(mean_of(np.log(ours / theirs), confidence)).tolist())


def _present(scores: Scores) -> Iterator[Exhibit]:
    methods = [method for method in _METHODS if len(_column(scores, method, "rules"))]
    means = {
        m: Score(*(float(_column(scores, m, f).mean()) for f in Score._fields)) for m in methods
    }
    figure, axes = one_panel()
    for method, (accuracy, rules, _) in means.items():
        axes.plot(rules, accuracy, "o", color="C0" if method in _METHODS[:4] else "0.4")
        # XCS and UCS lie close together, so the less accurate one has its label below.
        below = accuracy < means[_TWINS.get(method, method)].accuracy
        label = f"{method} (short run)" if method == _EXSTRACS else method
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
        axes.annotate(label, (rules, accuracy), (0, -14 if below else 7), **place)
    axes.set(xscale="log", xlabel="Rules or leaves", ylabel="Test accuracy (%)")
    axes.margins(0.12)
    axes.xaxis.set_major_formatter("{x:,g}")
    yield Plot("trade-off", "Accuracy against size", figure, "Means over the data sets.")
    absent = ", ".join(method for method in _METHODS if method not in methods)
    for field, digits, title, caption in (
        ("accuracy", 1, "Test accuracy (%)", absent and f"Not installed, so left out: {absent}."),
        ("rules", 1, "Rules or leaves", "XCS's and UCS's are those of a fit to all the rows."),
        ("seconds", 3, "CPU-seconds for one fit", "A list's time includes its population's."),
    ):
        rows = [
            (name, *(round(getattr(own[method], field), digits) for method in methods))
            for name, own in {**scores, "mean": means}.items()
        ]
        yield Sheet(field, title, ("data", *methods), rows, caption)


def _claim(name: str, statement: str, first: str, second: str, rule: Any) -> Criterion[Scores]:
    statistic = f"accuracy of {first} less that of {second}, in points: the mean over the data sets"
    measure = partial(_compared, "accuracy", first, second)
    return Criterion(name, "our aim", statement, statistic, rule, measure)


STUDY = Study(
    "accuracy",
    "Accuracy, size and time on data sets",
    f"""XCS and UCS run under the preset `advised`, and each population also gives a compact list.
    They are compared with scikit-learn's decision tree and random forest, and with scikit-ExSTraCS,
    on the same {_FOLDS} stratified folds. Seven data sets are generated, with {ROWS} rows each, and
    three come with scikit-learn. `--data DIR` adds each file in a folder.

    The others have their default settings, except that scikit-ExSTraCS makes only
    {_EXSTRACS_TRIALS:,} of its 100,000 trials, because it is slow. Its accuracy here is therefore
    not the best that it can reach, and no claim is made about it.

    The advice was chosen on data that included iris, wine, breast cancer and another sample of
    waveform, so those four may flatter it. The intervals treat the data sets as a sample.""",
    (
        _claim("ucs-beats-tree", "UCS is more accurate than a tree.", "UCS", _TREE, at_least(0)),
        _claim(
            "ucs-near-forest",
            "UCS is at most 2 points less accurate than a forest.",
            *("UCS", _FOREST, at_least(-2)),
        ),
        _claim("xcs-near-ucs", "XCS is within 2 points of UCS.", "XCS", "UCS", within(2, of=0)),
        _claim(
            "list-matches-tree",
            "UCS's compact list is at least as accurate as a tree.",
            *("UCS list", _TREE, at_least(0)),
        ),
        Criterion(
            "list-is-shorter",
            "our aim",
            "UCS's compact list has at most half as many rules as a tree has leaves.",
            "rules over leaves: the geometric mean over the data sets",
            at_most(0.5),
            partial(_compared, "rules", "UCS list", _TREE),
        ),
    ),
    _gather,
    _present,
    (
        Remark(
            "On data sets, UCS's compact list has at most half as many rules as a tree has leaves.",
            {"list-is-shorter": "holds"},
            headline=True,
        ),
    ),
)
