"""Loading large tables, and how soon input past a limit is refused."""

import gzip
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from xcs_theory.errors import LimitError
from xcs_theory.formats.files import MAX_BYTES
from xcs_theory.loading import load_problem
from xcslab.cli.output import print_table

POWERS = (18, 19, 20)
# The peak of a process that has imported the readers and not yet read is taken off.
_LOAD = """
import re, sys, time
import xcs_theory.formats.problem_files
from xcs_theory.loading import load_problem
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
before, began = peak(), time.process_time()
load_problem(sys.argv[1])
print(time.process_time() - began, peak() - before)
"""


def _shapes(rows):
    """Files of `rows` rows. All have 20 bits, so that only the number of rows changes."""
    inputs = [f"{n * 40_503 % 2**20:020b}" for n in range(rows)]
    yield "input,output", "input,output\n", (f"{x},{x.count('1') % 2}\n" for x in inputs)
    yield "one column a bit", "", (f"{','.join(x)},{x.count('1') % 2}\n" for x in inputs)
    paid = (f"{x};{a};{int(x, 2) + a},5\n" for x in inputs[: rows // 2] for a in (0, 1))
    yield "input;action;reward", "input;action;reward\n", paid
    yield "PLA", ".i 20\n.o 1\n.type fr\n", (f"{x} {x.count('1') % 2}\n" for x in inputs)


def _loading(folder):
    path, measured = folder / "table.txt", {}
    for power in POWERS:
        for shape, header, lines in _shapes(1 << power):
            path.write_text(header + "".join(lines))
            printed = subprocess.check_output([sys.executable, "-c", _LOAD, path], text=True)
            seconds, megabytes = map(float, printed.split())
            measured.setdefault(shape, []).append(f"{seconds:.2f} s, {megabytes:.0f} MiB")
    header = ("table", *(f"2^{power} rows" for power in POWERS), "target")
    print_table(header, [(shape, *cells, "10 s, in step") for shape, cells in measured.items()])


def _past_limits(folder):
    def saved(name, data):
        (folder / name).write_bytes(data)
        return folder / name

    with (folder / "large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    yield "file size", folder / "large.csv"
    rows = "".join(f"{n:020b},{n % 2}\n" for n in range(2**16)).encode()
    yield "unpacked size", saved("large.gz", gzip.compress(rows * (MAX_BYTES // len(rows) + 1), 1))
    yield "input length", saved("long.csv", (b"01" * 600 + b",1\n") * 50_000)
    yield "input length, by columns", saved("wide.csv", (b"0,1," * 600 + b"1\n") * 25_000)
    yield "PLA input length", saved("long.pla", b".i 1000000\n.o 1\n")
    yield "maze cells", saved("large.map", (b"." * 4000 + b"F\n") * 4000)
    yield "don't-cares of a long rule list", saved("gaps.csv", b"1" + b"#" * 99 + b",1\n")
    yield "expression length", "expr:" + "x0&" * 40_000 + "x0"
    yield "expression depth", "expr:" + "(" * 10_000 + "x0" + ")" * 10_000
    pairs = "|".join(f"x{n}&x{n + 40}" for n in range(40))
    yield "expression's diagram", f"expr:{'&'.join(f'x{n}' for n in range(40))}|{pairs}"


def _refusals(folder):
    rows = []
    for limit, spec in _past_limits(folder):
        began = time.process_time()
        try:
            load_problem(spec)
        except LimitError:
            rows.append((limit, round(time.process_time() - began, 3), 1))
        else:
            rows.append((limit, "NOT REFUSED", 1))
    print_table(("past the limit of", "CPU seconds to refuse", "target"), rows)


def main():
    with tempfile.TemporaryDirectory() as folder:
        _loading(Path(folder))
        print()
        _refusals(Path(folder))
