import signal
import subprocess
import sys
import time

import pytest

from tests.cli.harness import COMMAND, document, hear_ctrl_c, refusal, xcslab
from tests.oracles.minimiser import mhd


def test_the_json_document():
    found = document("analyze", "bits:0100", "--rewards", "1,-1", "--ties", 10)
    expected = {
        "length": 2,
        "actions": 2,
        "size": 6,
        "lower_bound": 6,
        "proved": True,
        "accurate_share": 12 / 18,
        "optima": 4,
        "attainable": False,
    }
    assert {key: found[key] for key in expected} == expected
    assert "optimal_steps" not in found
    assert {"condition": "01", "action": 1, "payoff": 1} in found["rules"]
    assert len({str(tie["rules"]) for tie in found["ties"]}) == 4
    spread = [mhd([(r["condition"], r["action"]) for r in tie["rules"]]) for tie in found["ties"]]
    assert [tie["mhd"] for tie in found["ties"]] == pytest.approx(spread)
    assert [found["mhd"], *found["mhd_range"]] == pytest.approx([min(spread)] * 2 + [max(spread)])


def test_the_table_lists_as_many_ties_as_asked():
    done = xcslab("analyze", "majority:3", "--ties", 2)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    for start in ("|[O]| 12 (proved):", "tied optima 81 rule sets", "attainable no:"):
        assert any(line.startswith(start) for line in lines)
    assert (done.stdout.count("Tied optimum"), done.stderr) == (2, "")


def test_a_maze_adds_its_optimal_steps():
    found = document("analyze", "maze4", "--rules", "cover", "--gamma", 0.5)
    assert (found["size"], found["optimal_steps"], found["actions"]) == (99, 91 / 26, 8)
    assert {1000, 500, 250} < {rule["payoff"] for rule in found["rules"]}


def test_past_the_time_limit_the_answer_is_marked_unproved():
    done = xcslab("analyze", "random:12,1", "--time-limit", 0.3, "--ties", 1)
    assert done.returncode == 0
    assert "UNPROVED" in done.stdout
    assert "Not proved minimal" in done.stderr
    assert "No tied optima are listed" in done.stderr


def test_an_aliased_maze_names_its_cells(tmp_path):
    path = tmp_path / "corridor.map"
    path.write_text("TTTTTTT\nTF....T\nTTTTTTT\n")
    found = document("analyze", path)
    assert (found["size"], found["aliased"]) == (None, [["row 2 column 4", "row 2 column 5"]])
    assert "no accurate rule set exists" in found["reasons"]["size"]


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["mux:7"], "the nearest is 6"),
        (["bits:011"], "the nearest is 4"),
        (["mxu:6"], "did you mean 'mux:6'"),
        (["parity:40"], "limit of 300,000 rules"),
        (["mux:6", "--ties", -1], "such as 10"),
        (["carry:8", "--ties", 10**9], "try --ties 13157"),
    ],
)
def test_bad_input_gets_one_line_with_its_cure(arguments, cure):
    assert cure in refusal("analyze", *arguments)


def test_a_small_problem_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, "analyze", "mux:6"],
        capture_output=True,
        text=True,
        timeout=100,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "highspy", "numba", "sympy", "pandas", "matplotlib", "networkx"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_solve():
    arguments = [COMMAND, "analyze", "random:12,1", "--json", "--time-limit", "600"]
    with subprocess.Popen(
        [sys.executable, "-X", "importtime", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_ctrl_c,
    ) as process:
        try:
            # The solver is at work once it has asked for this.
            next(line for line in process.stderr if line.endswith(" scipy.sparse\n"))
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors
