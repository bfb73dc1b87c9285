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
    assert "for mastered_at or lasting_at: mastery is not measured above 4,096 inputs" in printed
    assert "or regret: it was not asked for" in printed


@pytest.mark.parametrize(
    ("runs", "trials", "explained"), [(6, 30000, True), (2, 30000, False), (6, 60, False)]
)
def test_a_wide_interval_around_equal_runs_has_its_reason(runs, trials, explained):
    printed = xcslab("run", "mux:3", "--runs", runs, "--trials", trials, "--against", "none").stdout
    assert ("Every run had the same performance. But 6 runs cannot" in printed) == explained
    assert ("Every run had" in printed) == explained
    # No run of 6 fails with a probability of 2.5% if 0.025^(1/6) = 0.54 of all runs succeed.
    assert ("1 (0.54 to 1)" in printed) == explained


def test_runs_without_a_time_are_counted_in_words():
    printed = xcslab("run", "parity:8", "--runs", 2, "--trials", 20).stdout
    assert "In 2 of 2 runs, the problem was neither solved nor mastered within" in printed


def test_an_unsolved_run_is_not_also_said_to_lack_lasting_mastery():
    """The four inputs are soon mastered, but to be solved takes at least 1,000 trials."""
    printed = xcslab("run", "constant:2", "--runs", 2, "--trials", 500).stdout
    assert "In 2 of 2 runs, the problem was not solved within" in printed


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
