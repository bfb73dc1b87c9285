"""Problems that played no part in choosing the advice: `python -m tools.held_out` runs them.

The list and the rule for passing were written down before these problems were run. A problem
passes if at least 3 of 5 runs solve it within the trials that `check` would give it. An imbalanced
problem must be mastered, since always giving the common class can count as solving it.
"""

import math
from pathlib import Path

from tools.measuring import Bench
from xcs_sim.prediction.sizing import TIME_LIMIT, size_up

RUNS = 5
PROBLEMS = (
    *("position:7", "position:9", "decoder:6", "exactly:1,8", "exactly:2,9", "exactly:4,10"),
    *("majority:8", "random:8,21", "hidden-parity:3,17", "layered-count-ones:4,13"),
    *("mux:11@noise=flip:0.15", "hidden-parity:3,8@noise=gaussian:400"),
    *("position:5@noise=gaussian:150", "carry:6@imbalance=16", "count-ones:5,9@imbalance=50"),
    *("corridor:13", "lanes:7,8,2", "lanes:6,4,2,1,0.15"),
    *("corridor:45", "lanes:5,2,2,1,0.3"),
)


def median_time(bench: Bench, name: str) -> tuple[float, int]:
    """The median run's trials to its goal under the advice, and the trials that it was allowed."""
    sized = size_up(name, "standard", None, TIME_LIMIT)
    goal = "mastered" if sized.problem.weighted else "solved"
    (median,) = bench.medians([(sized.problem, sized.parameters)], goal, RUNS, sized.trials)
    return median, sized.trials


def main(bench: Bench) -> None:
    passed = 0
    for name in PROBLEMS:
        median, allowed = median_time(bench, name)
        passed += math.isfinite(median)
        print(f"{name}: {median:,.0f} of {allowed:,} trials", flush=True)
    print(f"{passed} of {len(PROBLEMS)} pass.")


if __name__ == "__main__":
    main(Bench(Path("xcslab-out", "refit"), None))
