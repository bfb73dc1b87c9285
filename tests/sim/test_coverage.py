"""The printed intervals hold the true value as often as they claim, on real runs."""

import numpy as np
import pytest

from tests.benchmarks.intervals import coverage, exact_share_coverage
from xcs_sim import run


@pytest.fixture(scope="module")
def pool():
    return run("mux:6", settings={"population_size": 400}, trials=2500, runs=200)


@pytest.mark.parametrize("runs", [2, 3, 6, 20])
@pytest.mark.parametrize("measure", ["mean_loss", "performance", "mastered_at"])
def test_a_95_percent_interval_covers(pool, measure, runs):
    shares, width = coverage(pool, measure, runs, 0.95, 300, np.random.default_rng(0))
    assert min(shares.values()) >= 0.93, shares
    if measure == "mean_loss" and runs >= 3:
        assert 1 < width < 1.35


def test_a_share_covers_whatever_the_truth():
    assert exact_share_coverage(10, 0.95) >= 0.95
