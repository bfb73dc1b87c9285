"""`XCSClassifier`: fitting, answering, and the rules that answer."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from xcs_sim.estimator.columns import Chosen, Columns, as_objects
from xcs_sim.estimator.history import History
from xcs_sim.experiments.experiment import TRIALS
from xcs_sim.experiments.runner import run
from xcs_sim.learners.parameters import spelled
from xcs_sim.prediction.sizing import with_advice
from xcs_sim.runs.compacting import compacted
from xcs_sim.runs.inference import predictions
from xcs_sim.runs.results import RunResult, classifier_frame
from xcs_theory.errors import InputError
from xcs_theory.formats.observations import Observations
from xcs_theory.problems.problem import REWARDS, Problem
from xcs_theory.problems.reading import Reading
from xcs_theory.problems.sampling import observed_table
from xcs_theory.problems.table import Floats, given_weights
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.vote import in_blocks

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'the classifier needs scikit-learn 1.6 or later: in a clone, pip install ".[sklearn]"'
    ) from error

_AS_GIVEN = {"dtype": None, "ensure_all_finite": False}
_PARAMETERS = ("learner", "population_size", "p_wildcard", "nu", "epsilon_0")
_PARTIAL_TRIALS_A_ROW, _MOST_REPEATS = 100, 100_000
# What a rule shows in text, if it has it, and with how many decimals.
_FIGURES = {"rows": 0, "precision": 2, "prediction": 0, "accuracy": 2, "numerosity": 0}


class XCSClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """XCS or UCS on real, nominal and missing values.

    A column is ordered if it holds a fraction or more than ten different numbers. Beside such a
    column, so is every column of more than two numbers. Other columns, and those of the `category`
    type, are nominal. Two nominal values are the same only if Python finds them equal, so "Aa"
    differs from "aa", and "1" from 1. A missing value is a value of its own, and a value that was
    not seen in training is matched by # alone.

    Args:
        learner: "xcs" or "ucs".
        trials: How many rows a call of `fit` or `partial_fit` draws, with replacement. If None,
            as many as are advised, or 20,000 under another preset.
        population_size: N. This and the next three are the preset's if None.
        p_wildcard: P#.
        nu: The exponent of accuracy.
        epsilon_0: XCS's threshold of error, where a right answer pays 1000.
        preset: The parameters to start from. `advised` chooses them from the training rows.
        settings: Any parameters by name, your own operators included. They override those above.
        compact: Answer with a short decision list that is made from the population.
        ordered: Columns whose numbers have an order, by name or place, or "all".
        nominal: Columns whose numbers are only names, or "all".
        random_state: A whole number is the run's seed.

    Attributes:
        rules_: The rules that answer, as a DataFrame: the decision list or the population.
        population_: The whole population, as a DataFrame.
        decision_list_: The `DecisionList` under `compact`, and otherwise None.
        parameters_: The parameters that were used.
        problem_: The training data as a Problem.
        result_: The RunResult.
        class_prior_: Each class's share of the training data.
    """

    def __init__(
        self,
        learner: str = "xcs",
        *,
        trials: int | None = None,
        population_size: int | None = None,
        p_wildcard: float | None = None,
        nu: float | None = None,
        epsilon_0: float | None = None,
        preset: str = "advised",
        settings: Mapping[str, object] | None = None,
        compact: bool = False,
        ordered: Chosen = None,
        nominal: Chosen = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.learner = learner
        self.trials = trials
        self.population_size = population_size
        self.p_wildcard = p_wildcard
        self.nu = nu
        self.epsilon_0 = epsilon_0
        self.preset = preset
        self.settings = settings
        self.compact = compact
        self.ordered = ordered
        self.nominal = nominal
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes `y` of the rows `X`, which are drawn by their `sample_weight`."""
        if self.__sklearn_is_fitted__():
            del self.result_
        return self._learn(X, y, sample_weight, None)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Go on from the present rules, and learn from these rows alone.

        The first call needs all the `classes`, and decides which columns are ordered; give
        `ordered` if its rows are too few to tell. Unless `trials` is set, a call makes at most 100
        trials a row. The advice, `problem_` and the decision list also use a sample of about 2,000
        earlier rows.
        """
        if self.__sklearn_is_fitted__():
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise InputError(f"classes must stay those of the first call, {self.classes_}")
            classes = self.classes_
        elif classes is None:
            raise InputError("the first call of partial_fit needs classes, a list of all of them")
        return self._learn(X, y, sample_weight, classes)

    def _learn(self, X: Any, y: Any, weights: Any, given_classes: Any) -> Self:
        """`given_classes` is None in `fit`."""
        goes_on = self.__sklearn_is_fitted__()
        columns, classes, batch = self._read(X, y, weights, given_classes, goes_on)
        number: int = self.result_.run + 1 if goes_on else 0
        history = History.of(batch, number)
        if goes_on:
            history = self._history.followed_by(history)
        problem = _problem(history.rows, columns)
        learned = _problem(self._history.for_learning(batch), columns) if goes_on else problem

        settings = {name: v for name in _PARAMETERS if (v := getattr(self, name)) is not None}
        settings |= {spelled(name): value for name, value in (self.settings or {}).items()}
        _, parameters, advice = with_advice(learned, self.preset, settings)
        if goes_on and "population_size" in advice:
            sizes = parameters.population_size, self.parameters_.population_size
            settings["population_size"] = max(sizes)
        trials = advice["trials"].value if advice else TRIALS
        if given_classes is not None:
            trials = min(trials, _PARTIAL_TRIALS_A_ROW * len(batch.labels))
        results = run(
            learned,
            self.preset,
            settings,
            runs=1,
            first_run=number,
            trials=trials if self.trials is None else self.trials,
            seed=self._seed(),
            population=classifier_frame(self._classifiers) if goes_on else None,
            jobs=1,
            against=None,
            keep_population=True,
        )

        self.result_: RunResult = results.runs[0]
        self.parameters_: Any = results.experiment.parameters
        self.classes_: NDArray[Any] = classes
        self.problem_, self.class_prior_ = problem, history.totals / history.totals.sum()
        self._columns: Columns = columns
        self._history: History = history.thinned()
        self.decision_list_ = (
            compacted(problem, self._classifiers).decision_list() if self.compact else None
        )
        return self

    def _read(
        self, X: Any, y: Any, weights: Any, classes: Any, goes_on: bool
    ) -> tuple[Columns, NDArray[Any], Observations]:
        """The columns, the classes and the rows. A row of weight 0 counts as absent."""
        types = list(map(str, getattr(X, "dtypes", ()))) if hasattr(X, "columns") else []
        X, y = validate_data(self, as_objects(X), y, reset=not goes_on, **_AS_GIVEN)
        check_classification_targets(y)
        classes = np.unique(y if classes is None else classes)
        if len(classes) < 2:
            raise InputError("there is one class only; give rows of two classes or more")
        for label in np.setdiff1d(y, classes).tolist():
            raise InputError(f"y holds {label!r}, which is not among the classes {classes}")
        if weights is not None:
            weights = given_weights(weights, len(y))
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        if goes_on:
            columns = self._columns
        else:
            names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
            categorical = {at for at, name in enumerate(types) if name == "category"}
            columns = Columns.of(X, list(names), categorical, self.ordered, self.nominal)
        columns = columns.extended(X)
        named = columns.attributes, tuple(map(str, classes)), len(classes)
        return (
            columns,
            classes,
            Observations(columns.inputs(X), classes.searchsorted(y), weights, *named),
        )

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _inputs(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self._columns.inputs(validate_data(self, as_objects(X), reset=False, **_AS_GIVEN))

    @property
    def _classifiers(self) -> NDArray[np.void]:
        check_is_fitted(self)
        assert self.result_.classifiers is not None
        return self.result_.classifiers

    def _shares(self, inputs: NDArray[Any]) -> Floats:
        if rules := self.decision_list_:
            scores = _class_weights(rules)[rules.deciding(inputs)]
        else:
            scores = predictions(self.problem_.space, self._classifiers, inputs, len(self.classes_))
            scores[np.ptp(scores, axis=1) == 0] = self.class_prior_
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's share of the prediction array for the rows `X`. It is not calibrated.

        A row for which the rules favour no class, as when none matches it, gets `class_prior_`.
        Under `compact`, the shares are those of the training rows that the same rule decides.
        """
        return self._shares(self._inputs(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The best-predicted class for each of the rows `X`; of several, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @property
    def population_(self) -> pd.DataFrame:
        return classifier_frame(self._classifiers, self.problem_)

    @property
    def rules_(self) -> pd.DataFrame:
        """Each has a number from 1 (`rule`), a condition (`if`), a class (`then`) and figures."""
        rules, space = self._classifiers, self.problem_.space
        if listed := self.decision_list_:
            return listed.to_frame().assign(then=self.classes_[listed.actions])
        frame = classifier_frame(rules)
        conditions, actions = frame.pop("condition"), frame.pop("action")
        if space.ordered:
            conditions = conditions.map(self.problem_.inputs.box_space.rounded)
        named = {"if": conditions.map(space.describe), "then": self.classes_[actions]}
        return pd.DataFrame({"rule": frame.index + 1, **named}).join(frame)

    def rules_text(self, max_rules: int | None = None) -> str:
        """`rules_` with a line a rule, up to `max_rules`. The population starts with its most
        numerous rules. An XCS rule with a low prediction speaks against its class."""
        lines = []
        for rule in self.rules_[:max_rules].to_dict("records"):
            figures = ", ".join(
                f"{name} {rule[name]:.{digits}f}"
                for name, digits in _FIGURES.items()
                if pd.notna(rule.get(name))
            )
            is_default = self.decision_list_ and rule["rule"] == len(self.decision_list_)
            condition = "otherwise" if is_default else f"if {rule['if']} then"
            lines.append(f"{rule['rule']}. {condition} {rule['then']} ({figures})")
        return "\n".join(lines)

    def deciding_rules(self, X: ArrayLike, max_rules: int | None = 3) -> pd.DataFrame:
        """The rules that decided each of the rows `X`, as lines of `rules_`.

        `row` is the row's place in `X`, from 0. Under `compact` one rule decides. Otherwise these
        are the matching rules of the predicted class, up to `max_rules` a row, by their `share` of
        that class's vote. A row that got `class_prior_` has no line.
        """
        inputs = self._inputs(X)
        if listed := self.decision_list_:
            found = pd.DataFrame({"row": range(len(inputs)), "rule": listed.deciding(inputs) + 1})
            found["share"] = 1.0
        else:
            found = self._votes(inputs).sort_values(["row", "share"], ascending=[True, False])
            found = found if max_rules is None else found.groupby("row").head(max_rules)
        return found.merge(self.rules_, how="left", on="rule")

    def _votes(self, inputs: NDArray[Any]) -> pd.DataFrame:
        rules, space, parts = self._classifiers, self.problem_.space, []
        scores = predictions(space, rules, inputs, len(self.classes_))
        winners = np.where(np.ptp(scores, axis=1) > 0, scores.argmax(axis=1), -1)
        predicts = "prediction" in (rules.dtype.names or ())
        votes = rules["fitness"] * (rules["prediction"] if predicts else 1)
        matches = space.matcher(rules["condition"].astype(str).tolist())
        for rows in in_blocks(np.arange(len(inputs)), len(rules)):
            agree = (winners[rows, None] == rules["action"]) & (votes > 0)
            row, rule = np.nonzero(matches(inputs[rows]) & agree)
            shares = votes[rule] / np.bincount(row, votes[rule])[row]
            parts.append(pd.DataFrame({"row": rows[row], "rule": rule + 1, "share": shares}))
        return pd.concat(parts)


def _problem(rows: Observations, columns: Columns) -> Problem:
    names, count = tuple(columns.names), len(columns.names)
    roles = (*names, ""), tuple(range(count)), count
    read = Reading(len(rows.labels), names, *roles, (), (), 0, {"data": True})
    weights, repeats = rows.weights, None
    # A decision list counts rows, so whole weights must give it what repeated rows would.
    if weights is not None and not (weights % 1).any() and weights.sum() <= _MOST_REPEATS:
        repeats = weights
    named = rows.attributes, rows.classes
    table = observed_table(rows.inputs, rows.payoffs(REWARDS), weights, *named, repeats)
    return Problem("data", table, read=read)


def _class_weights(rules: DecisionList) -> Floats:
    """Shape (rules, classes): the weight of the training rows that each rule decides. A rule's own
    class leads by at least one row, even where the rule decides none."""
    table, places = rules.problem.table, np.arange(len(rules))
    rows, payoffs, chances = table.observed
    weights = np.zeros((len(rules), rules.problem.actions))
    np.add.at(weights, (rules.deciding(table.inputs)[rows], payoffs.argmax(axis=1)), chances)
    weights[places, rules.actions] = weights.max(axis=1) + 1 / table.count
    return weights
