"""HiGHS is shared with the user's program, and must not outlive it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest

from xcs_theory.rulesets.candidates.sets import Sets
from xcs_theory.rulesets.effort import Budget, Deadline
from xcs_theory.rulesets.minimiser import highs

# Two points, held by one set each and by one together. Only the last makes a partition of one set.
SETS = Sets(2, np.array([1, 1, 2]), np.array([0, 1, 0, 1]))


def users_model():
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("threads", 2)
    model.addVar(1, 2)
    assert model.run() == highspy.HighsStatus.kOk


def ours():
    assert highs.probe(SETS, False, 1, Budget(1e6, "")).tolist() == [False, False, True]
    assert highs.integer(SETS, False, Deadline()).chosen.tolist() == [2]


@pytest.mark.parametrize("order", [(users_model, ours), (ours, users_model)])
def test_either_program_may_run_highs_first(order):
    # HiGHS keeps its setting for each thread, so a new one stands for a new program.
    with ThreadPoolExecutor(1) as program:
        for step in order:
            program.submit(step).result()


def test_python_waits_for_our_threads_at_exit(monkeypatch):
    daemons, run = [], highspy.Highs.run

    def watched(model):
        daemons.append(threading.current_thread().daemon)
        return run(model)

    monkeypatch.setattr(highspy.Highs, "run", watched)
    ours()
    assert set(daemons) == {False}
