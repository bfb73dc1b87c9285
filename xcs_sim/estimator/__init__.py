"""The learners as a scikit-learn classifier."""

from xcs_sim.estimator.classifier import XCSClassifier

__all__ = ["XCSClassifier"]
