"""Fitting the models of learning time. This package is not installed; see README.md."""
