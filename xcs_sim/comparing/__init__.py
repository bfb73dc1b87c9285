"""Searching for the problems on which a variant of a learner differs from its base."""
