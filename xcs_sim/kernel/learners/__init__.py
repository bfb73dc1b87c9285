"""Each learner's trial, in a module that has the learner's name.

A module has `single_step`, perhaps `multi_step`, and `predict`, which scores each action from a
match set as the learner does when it exploits. `q_learning` is a baseline, and has no rules.
"""
