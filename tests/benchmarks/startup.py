"""How soon a command answers, and how soon Ctrl-C stops one."""

import signal
import subprocess
import tempfile
import time
from statistics import median

from tests.cli.harness import COMMAND, hear_ctrl_c, xcslab
from xcslab.cli.output import print_table

ROUNDS = 5
# The arguments, and the target in seconds.
ANSWERS = (("--help", 0.5), ("analyze mux:6", 1.5), ("check mux:11", 15))
STOPS = ("analyze random:12,1", "run mux:20 --trials 100000000")


def _answer(arguments):
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        xcslab(*arguments.split(), cwd=folder, check=True)
        return time.perf_counter() - began


def _stop(arguments, after):
    with subprocess.Popen(
        [COMMAND, *arguments.split()], stderr=subprocess.DEVNULL, preexec_fn=hear_ctrl_c
    ) as process:
        time.sleep(after)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        return time.perf_counter() - began


def main():
    xcslab("run", "mux:6", "--trials", 1, check=True)  # so that no case pays for compiling
    cases = [(line, [_answer(line) for _ in range(ROUNDS)], most) for line, most in ANSWERS]
    cases += [(f"Ctrl-C in {line}", [_stop(line, 2 + k) for k in range(3)], 1) for line in STOPS]
    print_table(
        ("command", "median s", "slowest s", "target"),
        [(line, round(median(s), 2), round(max(s), 2), most) for line, s, most in cases],
    )
