"""The learners as a scikit-learn classifier."""

from collections.abc import Hashable, Mapping
from itertools import zip_longest
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from xcs_sim.experiments.experiment import TRIALS
from xcs_sim.experiments.runner import run
from xcs_sim.runs.inference import predictions
from xcs_sim.runs.results import classifier_frame
from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError
from xcs_theory.formats import nominal
from xcs_theory.formats.observations import UNSEEN_VALUE, Observations
from xcs_theory.problems.inputs import MISSING, Attribute, checked_attributes
from xcs_theory.problems.problem import Problem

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
_FEW_NUMBERS = 10
_PARAMETERS = ("learner", "population_size", "p_wildcard", "nu", "epsilon_0")


def _as_objects(X: Any) -> Any:
    """NumPy would give all the columns one type, and so turn 1 into "1" beside a word."""
    if isinstance(X, pd.DataFrame):
        return X.astype(object)
    return np.array(X, dtype=object) if isinstance(X, list | tuple) else X


def _distinct(column: NDArray[Any]) -> tuple[NDArray[np.intp], list[Hashable]]:
    """Each row's place among a column's distinct values, and those values. None is missing."""
    try:
        places, values = pd.factorize(column.astype(object))
    except TypeError:
        places, values = pd.factorize(np.array([_hashable(value) for value in column], object))
    return places, [*values.tolist(), *[None] * bool((places < 0).any())]


def _hashable(value: object) -> object:
    return value if isinstance(value, Hashable) else repr(value)


def _are_measurements(values: list[Any]) -> bool:
    """Fractions are, and so are many whole numbers that are too large to be codes."""
    numbers = [float(value) for value in values if isinstance(value, Real)]
    are_codes = len(numbers) <= _FEW_NUMBERS or 0 <= min(numbers) <= max(numbers) <= len(SYMBOLS)
    return not (are_codes and all(number.is_integer() for number in numbers))


def _name(value: Hashable) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return MISSING if value is None else str(value)


def _value_names(values: list[Hashable]) -> dict[Hashable, str]:
    """A name of its own for each value, in the order in which a file's values are numbered."""
    names = {value: _name(value) for value in values}
    if len(set(names.values())) < len(names):
        names = {value: MISSING if value is None else repr(value) for value in values}
    by_name = {name: value for value, name in names.items()}
    order = sorted(nominal.in_order(by_name), key=lambda name: by_name[name] is None)
    return {by_name[name]: name for name in order}


class XCSClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """XCS or UCS on nominal attributes. Each distinct value of a column is a name, with no order.

    After `fit`, `problem_` is the training data as a Problem, `result_` the RunResult,
    `population_` the rules as a DataFrame, and `class_prior_` each class's share of the data.

    Two values are the same only if Python finds them equal, so "Aa" differs from "aa", and "1"
    from 1. A missing value is a value of its own, and a value that `fit` did not see is matched
    by # alone. A real-valued column is refused unless it has the `category` type. So it passes
    scikit-learn's `check_estimator` but for three checks that give it real values:
    `check_positive_only_tag_during_fit`, `check_sample_weight_equivalence_on_dense_data` and
    `check_classifiers_one_label_sample_weights`.

    Args:
        learner: "xcs" or "ucs".
        trials: How many observations it learns from, drawn with replacement.
        population_size: N. This and the next three are the preset's if None.
        p_wildcard: P#.
        nu: The exponent of accuracy.
        epsilon_0: XCS's threshold of error, where a right answer pays 1000.
        preset: The parameters to start from.
        settings: Any parameters by name, your own operators included. They override those above.
        random_state: A whole number is the run's seed.
    """

    def __init__(
        self,
        learner: str = "xcs",
        *,
        trials: int = TRIALS,
        population_size: int | None = None,
        p_wildcard: float | None = None,
        nu: float | None = None,
        epsilon_0: float | None = None,
        preset: str = "standard",
        settings: Mapping[str, object] | None = None,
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
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes `y` of the rows `X`, which are drawn by their `sample_weight`."""
        categorical = [str(dtype) == "category" for dtype in getattr(X, "dtypes", ())]
        X, y = validate_data(self, _as_objects(X), y, **_AS_GIVEN)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds one class only; give rows of two classes or more")
        attributes = self._learn_values(X, categorical)
        classes = tuple(map(str, self.classes_))
        rows = Observations(self._numbered(X), labels, None, attributes, classes, len(classes))
        rows = rows if sample_weight is None else rows.weighted(sample_weight)
        self.problem_ = Problem("data", rows.table())
        totals = np.bincount(labels, rows.weights)
        self.class_prior_ = totals / totals.sum()

        named = {name: value for name in _PARAMETERS if (value := getattr(self, name)) is not None}
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        (self.result_,) = run(
            self.problem_,
            self.preset,
            named | dict(self.settings or {}),
            runs=1,
            trials=self.trials,
            seed=int(seed),
            jobs=1,
            against=None,
            keep_population=True,
        ).runs
        return self

    def _learn_values(self, X: Any, categorical: list[bool]) -> tuple[Attribute, ...] | None:
        """Number each column's values. Columns of bits need no attributes unless they are named."""
        bits = [Attribute(f"x{place}", ("0", "1")) for place in range(X.shape[1])]
        columns = getattr(self, "feature_names_in_", [name for name, _ in bits])
        self._value_numbers, attributes = [], []
        for name, column, declared in zip_longest(columns, X.T, categorical):
            values = _distinct(column)[1]
            if not declared and _are_measurements(values):
                raise InputError(
                    f"the column {name!r} is real-valued, and only nominal columns are read; "
                    "group its values, or give it the category type"
                )
            if values in ([0], [1]):
                values = [False, True] if isinstance(values[0], bool) else [0, 1]
            names = _value_names(values)
            self._value_numbers.append({value: place for place, value in enumerate(names)})
            attributes.append(Attribute(name, tuple(names.values())))
        return None if attributes == bits else checked_attributes(attributes)

    def _numbered(self, X: Any) -> NDArray[np.uint8]:
        inputs = np.empty(X.shape, dtype=np.uint8)
        for place, numbers in enumerate(self._value_numbers):
            rows, values = _distinct(X[:, place])
            inputs[:, place] = np.array([numbers.get(v, UNSEEN_VALUE) for v in values])[rows]
        return inputs

    @property
    def population_(self) -> pd.DataFrame:
        check_is_fitted(self)
        assert self.result_.classifiers is not None
        return classifier_frame(self.result_.classifiers, self.problem_)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's share of the prediction array for the rows `X`. It is not calibrated.

        A row for which the rules favour no class, as when none matches it, gets `class_prior_`.
        """
        check_is_fitted(self)
        inputs = self._numbered(validate_data(self, _as_objects(X), reset=False, **_AS_GIVEN))
        assert self.result_.classifiers is not None
        rules, space = self.result_.classifiers, self.problem_.space
        scores = predictions(space, rules, inputs, len(self.classes_))
        scores[np.ptp(scores, axis=1) == 0] = self.class_prior_
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The best-predicted class for each of the rows `X`; of several, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
