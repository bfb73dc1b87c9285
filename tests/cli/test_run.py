import csv

import pytest

from tests.cli.harness import document, refusal, xcslab

RUN_KEYS = {
    *("solved_at", "mastered_at", "performance", "macroclassifiers", "specificity"),
    *("percent_optimal", "percent_established", "regret"),
}


def test_json_is_the_same_for_any_jobs_and_is_written_to_the_folder(tmp_path):
    options = "run", "mux:6", "--runs", 3, "--trials", 900, "--seed", 5, "--set", "beta=0.1"
    first, second = document(*options, "--jobs", 1), document(*options, "--out", tmp_path)
    assert first["runs"] == second["runs"] and first["trials_per_cpu_second"] > 0
    assert first["parameters"]["beta"] == 0.1
    assert all(run.keys() >= RUN_KEYS and run["solved_at"] is None for run in first["runs"])
    with (tmp_path / "population.csv").open() as file:
        assert len(list(csv.DictReader(file))) == first["runs"][0]["macroclassifiers"]


def test_a_measure_that_is_left_out_has_its_reason():
    printed = xcslab("run", "mux:20", "--runs", 2, "--trials", 100, "--against", "none").stdout
    assert "No mastered_at or lasting_at: it is not measured above 4,096 inputs" in printed
    assert "or regret: it was not asked for" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "mux:6", "--set", "beta=2"), "nearest is 1"),
        (("run", "mux:6", "--set", "beta"), "NAME=VALUE"),
        (("run", "mux:6", "--preset", "kovacs"), "kovacs2001"),
        (("run", "mux:6", "--runs", "0"), "nearest is 1"),
        (("sweep", "absent.toml"), "absent.toml"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    assert message in refusal(*arguments)
