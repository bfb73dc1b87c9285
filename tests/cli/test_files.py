"""`export` and `score`, as a user runs them."""

import json

from tests.cli.harness import document, refusal, xcslab
from xcs_sim.experiments.runner import run
from xcs_sim.report.tables import write_tables
from xcs_theory.scoring.score import score


def test_export_then_analyze_and_score(tmp_path):
    rules = tmp_path / "rules.pla"
    assert xcslab("export", "expr:x0 & x1", "--rules", "optimal", "--out", rules).returncode == 0
    assert document("analyze", rules)["size"] == 6
    scored = document("score", "bits:0001", rules)
    assert (scored["rules"], scored["percent_optimal"], scored["missing"]) == (6, 100, [])
    assert "overwrite" in refusal("export", rules, "--out", rules)


def test_problem_options_and_notes_reach_every_kind_of_command(tmp_path):
    (table := tmp_path / "adder.csv").write_text("A,B,S,C\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n")
    assert "two outputs" in refusal("analyze", table)
    done = xcslab("export", table, "--inputs", 2, "--class", "C", "--json")
    assert json.loads(done.stdout)["text"] == "input,output\n00,0\n01,0\n10,0\n11,1\n"
    assert "left out: the column 'S'" in done.stderr


def test_a_command_says_what_it_read(tmp_path):
    (table := tmp_path / "t.csv").write_text("1,7,Aa,u\n0,8,aa,u\n0,9,aa,v\n")
    options = "--no-header", "--class", 0, "--drop", 1, "--letter-case", "keep"
    done = xcslab("run", table, *options, "--test", table, "--runs", 1, "--trials", 500, "--json")
    assert done.stderr.count("3 rows of 2 attributes, with no header; the class is") == 2
    printed = json.loads(done.stdout)
    assert (printed["read"]["class"], printed["read"]["dropped"]) == (0, [1])
    assert printed["runs"][0]["test_accuracy"] == 1


def test_a_refused_export_leaves_an_older_file_whole(tmp_path):
    (old := tmp_path / "old.csv").write_text("kept")
    assert "--rules optimal" in refusal("export", "mux:135", "--out", old)
    assert old.read_text() == "kept"


def test_one_population_and_a_series(tmp_path):
    (half := tmp_path / "pop-50.csv").write_text("condition,action\n#,0\n")
    (full := tmp_path / "pop-100.csv").write_text("condition,action\n#,0\n#,1\n1,1\n")
    printed = xcslab("score", "constant:1", half).stdout
    assert "50 (1 of 2 " in printed and "Optimal rules that the population lacks" in printed
    series = document("score", "constant:1", full, half, "--trials", "names")
    assert [(p["trial"], p["percent_optimal"]) for p in series["curve"]] == [(50, 50), (100, 100)]
    assert (series["regret"], series["verdicts"]) == (0.5, {"optimal": 2, "overspecific": 1})


def test_our_own_population_scores_as_the_kernel_measured_it(tmp_path):
    for problem, trials in (("majority:3", 1500), ("woods1", 150)):
        results = run(problem, runs=1, trials=trials, jobs=1, keep_population=True)
        write_tables(results, tmp_path)
        size, (result,) = results.experiment.parameters.population_size, results.runs
        scored = score(problem, tmp_path / "population.csv", population_size=size)
        assert scored.format == "xcslab"
        assert round(scored.percent_optimal, 9) == round(result.percent_optimal, 9) > 0
        assert round(scored.percent_established, 9) == round(result.percent_established, 9)
