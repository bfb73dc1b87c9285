"""An estimate with its interval, as one cell of a table."""

import math

from xcs_sim.validation.statistics import Interval


def in_words(interval: Interval, digits: int = 0) -> str:
    """Runs too few for an interval give the estimate alone."""
    if math.isnan(interval.estimate):
        return "not measured"
    estimate, low, high = (f"{round(value, digits) + 0.0:.{digits}f}" for value in interval)
    return f"{estimate} ({low} to {high})" if all(map(math.isfinite, interval)) else estimate
