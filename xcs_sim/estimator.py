"""The learners as a scikit-learn classifier."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from xcs_sim.answering import predictions
from xcs_sim.experiments.experiment import TRIALS
from xcs_sim.experiments.runner import run
from xcs_sim.results import classifier_frame
from xcs_theory.errors import InputError
from xcs_theory.loading import load_observations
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
_PARAMETERS = ("learner", "population_size", "p_wildcard", "nu", "epsilon_0")


@contextmanager
def _quietly() -> Iterator[None]:
    """The readers tell how they took each column, which a search would repeat for every fit."""
    logger, thread = logging.getLogger("xcslab"), threading.get_ident()

    def of_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(of_another_thread)
    try:
        yield
    finally:
        logger.removeFilter(of_another_thread)


class XCSClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """XCS or UCS on nominal attributes. Each distinct value of a column is a name, with no order.

    After `fit`, `problem_` is the training data as a Problem, `result_` the RunResult, and
    `population_` the rules as a DataFrame.

    A missing value is a value of its own, and a real-valued column is refused. So it passes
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
        X, y = validate_data(self, X, y, **_AS_GIVEN)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds one class only; give rows of two classes or more")
        with _quietly():
            rows = load_observations(self._frame(X), labels)
        rows = rows if sample_weight is None else rows.weighted(sample_weight)
        self.problem_ = Problem(
            "data", replace(rows, classes=tuple(map(str, self.classes_))).table()
        )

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

    def _frame(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(X, columns=getattr(self, "feature_names_in_", None))

    @property
    def population_(self) -> pd.DataFrame:
        check_is_fitted(self)
        assert self.result_.classifiers is not None
        return classifier_frame(self.result_.classifiers, self.problem_)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's share of the prediction array for the rows `X`. It is not calibrated."""
        check_is_fitted(self)
        frame = self._frame(validate_data(self, X, reset=False, **_AS_GIVEN))
        unnamed = Problem("data", replace(self.problem_.table, classes=None))
        with _quietly():
            inputs = load_observations(frame, np.zeros(len(frame), int), under=unnamed).inputs
        assert self.result_.classifiers is not None
        scores = predictions(self.result_.classifiers, inputs, len(self.classes_))
        scores[~scores.any(axis=1)] = 1
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The best-predicted class for each of the rows `X`; of several, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
