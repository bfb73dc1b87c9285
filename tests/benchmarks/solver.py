"""The solver's speed on one core, beside the plain integer program. It takes about four minutes.

Times are CPU seconds of a whole `analyze`, ties and metrics included unless a row says "size
alone". That is all the plain program finds. An answer that is not proved within its cap counts as
taking for ever.
"""

import math
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks import tables
from tests.oracles.program import fewest_rules
from xcs_theory.analysis import analyze
from xcs_theory.exporting import export
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.published import MAZES
from xcs_theory.problems.table import Table
from xcslab.cli.output import print_table

CAP = 20
PLAIN_CAP = 10
LARGE_LIMIT = 60


def ours(problem, metrics=True):
    start = time.process_time()
    found = analyze(problem, time_limit=CAP, metrics=metrics)
    return (time.process_time() - start, found.size) if found.proved else (math.inf, None)


def plain(problem, size):
    table, start = problem.table, time.process_time()
    try:
        fewest = fewest_rules(table.inputs, table.payoffs, seconds=PLAIN_CAP)
    except TimeoutError:
        return math.inf
    assert size in (None, fewest), f"{problem.name}: {size} rules, but the program finds {fewest}"
    return time.process_time() - start


def shown(seconds, cap):
    return f"{seconds:.2f} s" if seconds < math.inf else f"over {cap} s"


def row(label, measured, target, met, beside=None):
    return label, measured, target, "met" if met else "MISSED", beside


def timed(label, problems, target, compared=None, metrics=True):
    """A row for the median of `problems` and, if only the first few are compared, one for those."""
    times, sizes = zip(*(ours(problem, metrics) for problem in problems), strict=True)
    others = median(map(plain, problems[:compared], sizes))
    beside, seconds = shown(others, PLAIN_CAP), median(times)
    if not compared:
        return [row(label, shown(seconds, CAP), f"under {target} s", seconds < target, beside)]
    return [
        row(label, shown(seconds, CAP), f"under {target} s", seconds < target),
        (f"  the first {compared}", shown(median(times[:compared]), CAP), None, None, beside),
        (f"  proved within {CAP} s", f"{sum(map(bool, sizes))} of {len(sizes)}", None, None, None),
    ]


def bare(name):
    return Problem(name, Table.full(load_problem(name).table.payoffs))


def bare_mux_20():
    seconds, _ = ours(bare("mux:20"))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def mux_20_rows():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        seconds, gigabytes = apart.submit(bare_mux_20).result()
    return [
        row("mux:20 as a bare table", shown(seconds, CAP), "under 30 s", seconds < 30),
        row("  peak memory", f"{gigabytes:.2f} GB", "under 2 GB", gigabytes < 2),
    ]


def large_rows():
    start = time.monotonic()
    found = analyze("random:12,1", time_limit=LARGE_LIMIT)
    seconds, most = time.monotonic() - start, 1.2 * LARGE_LIMIT
    gap = found.size / found.lower_bound - 1
    return [
        row("random 12-bit, by the clock", f"{seconds:.1f} s", f"under {most:g} s", seconds < most),
        row(
            f"  {found.size} rules over {found.lower_bound}",
            f"{gap:.1%}",
            "5% at most",
            gap <= 0.05,
        ),
    ]


def limit_rows():
    """With a limit of 1 s, `analyze` may take a fifth more, and the time to read the table too."""
    for problem in (
        tables.sample("random, 30 bits", (2,) * 30, 60_000, tables.coin()),
        tables.sample("DNF, 30 bits", (2,) * 30, 600_000, tables.dnf(20, 5)),
        tables.sample("threshold, 100 bits", (2,) * 100, 100_000, tables.threshold),
        tables.sample("DNF, 100 of 4 values", (4,) * 100, 100_000, tables.dnf(10, 2), 0.05),
    ):
        with TemporaryDirectory() as folder:
            export(problem).save(path := Path(folder, "table.csv"))
            start = time.monotonic()
            loaded = load_problem(path)
        most, start = 1.2 + time.monotonic() - start, time.monotonic()
        analyze(loaded, time_limit=1)
        seconds = time.monotonic() - start
        yield row(
            f"{problem.name}, in 1 s", f"{seconds:.2f} s", f"under {most:.2f} s", seconds < most
        )


def main():
    def randoms(length):
        return [load_problem(f"random:{length},{seed}") for seed in range(1, 11)]

    # Imports are not the solver's time.
    analyze("random:8,0")
    rows = [
        *timed("random 8-bit, median of 10", randoms(8), 1),
        *timed("  size alone", randoms(8), 0.1, metrics=False),
        *timed("random 10-bit, median of 10", randoms(10), 10, compared=3),
        *timed("mux:11 as a bare table", [bare("mux:11")], 0.3),
        *mux_20_rows(),
        *(line for name in MAZES for line in timed(name, [load_problem(name)], 5)),
        *large_rows(),
        *limit_rows(),
    ]
    print_table(("problem", "xcslab", "target", "", "plain program"), rows)


if __name__ == "__main__":
    main()
