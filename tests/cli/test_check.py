from dataclasses import replace

from typer.testing import CliRunner

from tests.cli.harness import document, refusal, xcslab
from xcs_sim.prediction.forecast import forecast
from xcs_sim.validation import check as checking
from xcslab.cli.app import app


def test_check_prints_its_claims_and_writes_its_report(tmp_path):
    checked = document("check", "mux:6", cwd=tmp_path)
    for claim in checked["claims"]:
        assert claim.keys() >= {"id", "statement", "predicted", "observed", "verdict"}
    assert {claim["kind"] for claim in checked["claims"]} == {"laws", "learning", "time"}
    assert checked["verdicts"] == {"laws": "holds", "learning": "holds", "time": "holds"}
    assert checked["verdict"] == "holds" and (tmp_path / checked["report"]).is_file()


def test_a_failed_claim_is_a_result_unless_strict(tmp_path):
    options = "check", "mux:11", "--set", "population_size=40", "--trials", 2000, "--out", tmp_path
    plain, strict = xcslab(*options), xcslab(*options, "--strict")
    assert (plain.returncode, strict.returncode) == (0, 1)
    assert plain.stdout.startswith("Verdict: fails") and "will be tested" in plain.stderr
    assert "theory predicts" not in plain.stderr


def test_strict_fails_on_a_time_that_the_verdict_leaves_out(tmp_path, monkeypatch):
    def too_soon(*arguments):
        time = forecast(*arguments)
        return time._replace(mastered=replace(time.mastered, median=20))

    monkeypatch.setattr(checking, "forecast", too_soon)
    done = CliRunner().invoke(app, ["check", "mux:6", "--strict", "--out", str(tmp_path)])
    assert done.exit_code == 1 and done.stdout.startswith("Verdict: holds")


def test_predict_gives_a_time_and_advice_that_run_accepts():
    outlook = document("predict", "mux:6", "--set", "population_size=400")
    low, high = outlook["mastered_at_interval"]
    assert low < outlook["mastered_at"] < high
    advice = outlook["advice"]
    assert advice.keys() >= {"population_size", "p_wildcard", "beta", "epsilon_0", "theta_sub"}
    settings = [f"--set={name}={value}" for name, value in advice.items()]
    ran = document("run", "mux:6", "--runs", 1, "--trials", 10, *settings)
    assert advice.items() <= ran["parameters"].items()


def test_bad_input_gets_one_line_and_makes_no_folder(tmp_path):
    assert "nearest is 1" in refusal("check", "mux:6", "--set", "beta=2", cwd=tmp_path)
    assert "nearest is 6" in refusal("predict", "mux:7", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
