"""Whether `explain` names planted causes and cures them, and gives healthy runs no cause.

Each printed cure is run as printed, under another seed, and judged from `run`'s own output. The
times are CPU seconds of the whole command, its report included, but not Python's start.
"""

import json
import shlex
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from tests.benchmarks._planted import HEALTHY, PLANTED, write_data
from xcslab.cli.app import app
from xcslab.cli.output import print_table

CHECKED_RUNS = 10


def _document(words):
    done = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def _share_solved(command):
    more = ["--seed", "1", "--runs", str(CHECKED_RUNS), "--against", "none"]
    runs = _document([*shlex.split(command)[1:], *more])["runs"]
    classes = [[s for s in run.get("class_performance", ()) if s is not None] for run in runs]
    pairs = zip(runs, classes, strict=True)
    return sum(bool(run["solved_at"]) and min(own, default=1) >= 0.8 for run, own in pairs) / len(
        runs
    )


def try_case(planted, words):
    began = time.process_time()
    found = _document(["explain", *shlex.split(words.format(data="."))])
    seconds, cure = time.process_time() - began, found["cure"]
    return {
        "case": words.replace("{data}/", "").replace("--set ", ""),
        "planted": planted,
        "solved": found["solved"],
        "named": found["causes"][0]["id"] if found["causes"] else None,
        "cure": cure and " ".join(f"{name}={value}" for name, value in cure["settings"].items()),
        "trials": cure and cure["trials"],
        "cured": found["cured"],
        "as printed": cure and _share_solved(cure["command"]),
        "CPU s": round(seconds, 1),
    }


def main():
    with TemporaryDirectory() as folder, chdir(folder):
        write_data(Path(folder))
        rows = [try_case(*case) for case in (*PLANTED, *HEALTHY)]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    failing, healthy = rows[: len(PLANTED)], rows[len(PLANTED) :]
    curable = [row for row in failing if row["planted"] != "aliasing"]
    named = sum(row["named"] == row["planted"] for row in failing)
    print(
        f"\nNamed first: {named} of {len(failing)}."
        f"\nCured: {sum((row['as printed'] or 0) > 0.5 for row in curable)} of {len(curable)}."
        f"\nHealthy, but given a cause: {sum(bool(r['named']) for r in healthy)} of {len(healthy)}."
        f"\nSlowest: {max(row['CPU s'] for row in rows)} CPU s."
    )
