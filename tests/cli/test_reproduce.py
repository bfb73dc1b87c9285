import json

from tests.cli.harness import document, refusal, xcslab


def test_a_failed_claim_is_a_result_unless_strict(tmp_path):
    found = document("reproduce", "kk-examples", "--out", tmp_path)
    claim = next(claim for claim in found["claims"] if claim["id"] == "kk-fig7-size")
    assert (claim["predicted"], claim["observed"], claim["verdict"]) == (4, 6, "fails")
    assert found["report"] == str(tmp_path / "index.html")

    strict = xcslab("reproduce", "kk-examples", "--strict", "--json", cwd=tmp_path)
    assert strict.returncode == 1
    printed = xcslab("reproduce", "kk-examples", "--out", tmp_path).stdout
    assert "exactly 6" in printed and "6 to 6" not in printed
    assert json.loads(strict.stdout)["claims"] == found["claims"]
    assert (tmp_path / "xcslab-out/reproduce/kk-examples/README.md").exists()


def test_the_list_says_what_runs_by_default():
    listed = {
        study["name"]: study["default"] for study in document("reproduce", "--list")["studies"]
    }
    assert listed["kk-size"] and listed["lbg-woods2"] and not listed["mhd"]


def test_a_bad_name_is_refused_before_any_work(tmp_path):
    assert "'lbg-woods2'" in refusal("reproduce", "kk-size", "lbg-wood", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
