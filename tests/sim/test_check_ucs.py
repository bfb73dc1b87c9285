"""UCS's own claims and advice, and the time that is withheld from other learners than XCS."""

import numpy as np
import pytest

from tests.sim import operators
from xcs_sim import check, predict, write_check_report
from xcs_sim.learners.parameters import UcsParameters, XcsParameters
from xcs_sim.validation.supervised import TrueAccuracy
from xcs_theory import load_problem, score

UCS = {"learner": "ucs"}
CLAIMS = ("performance", "mastery", "established", "specificity", "accuracy")


def verdicts(checked):
    return {claim.id: claim.verdict for claim in checked.claims}


def test_it_goes_the_whole_way(tmp_path):
    checked = check("mux:6", settings=UCS, runs=10)
    assert verdicts(checked) == dict.fromkeys(CLAIMS, "holds")
    # Each of the map's 8 rules has two address bits and a data bit.
    assert (checked.analysis.size, checked.claims[3].prediction.predicted) == (8, 3 / 6)
    page = write_check_report(checked, tmp_path).read_text(encoding="utf-8")
    assert ">UCS on mux:6</h1>" in page and "true accuracy" in page and "[O]" not in page
    assert "[O]" not in (tmp_path / "curves.svg").read_text(encoding="utf-8")
    scored = score("mux:6", tmp_path / "population.csv")
    assert (scored.format, scored.percent_best) == ("xcslab", 100)


def test_true_accuracy_follows_the_weights():
    """x0 is the class, which is 0 three times as often as 1."""
    accuracy = TrueAccuracy(load_problem("bits:0011").with_imbalance(3))
    rules = ("##", 0), ("#1", 1), ("1#", 1), ("1#", 0)
    assert [accuracy(*rule) for rule in rules] == pytest.approx([0.75, 0.25, 1, 0])
    flipped = TrueAccuracy(load_problem("bits:0011", imbalance=3, noise="flip:0.1"))
    assert [flipped(*rule) for rule in rules] == pytest.approx([0.7, 0.3, 0.9, 0.1])


def test_its_advice_and_bounds_are_its_own():
    """On a conjunction of 8 bits, the rule that always says 0 is wrong once in 256."""
    outlook = predict("expr:" + " & ".join(f"x{i}" for i in range(8)), settings=UCS)
    advice = outlook.advice.settings
    assert advice.keys() <= UcsParameters.model_fields.keys()
    assert advice["theta_sub"] == 255 and 255 / 256 < advice["acc_0"] < 1
    assert outlook.binding.name == "hidden overgeneral rule"
    said = " ".join([*outlook.advice.reasons.values(), *(b.explanation for b in outlook.bounds)])
    xcs_only = XcsParameters.model_fields.keys() - UcsParameters.model_fields.keys()
    assert [word for word in ("XCS", *xcs_only) if word in said] == []
    assert predict(outlook.problem, settings=UCS | advice).bounds[-1].met


@pytest.mark.parametrize("settings", [UCS, {"mutation": operators.niche}], ids=["ucs", "own"])
def test_no_other_learner_is_given_the_time_of_xcs(settings):
    assert predict("mux:6").to_dict()["with_advice"]["mastered_at"]
    document = predict("mux:6", settings=settings).to_dict()
    assert (document["mastered_at"], document["with_advice"]["mastered_at"]) == (None, None)
    assert "mastered_at" not in verdicts(check("mux:6", settings=settings, runs=1, trials=10))


def test_frequent_rules_count_for_more_in_the_specificity():
    """With no wait between GAs, a rule of k bits has copies in proportion to 2^(-k/2)."""
    orders = np.array([1, 2, 3, 4, 5, 6, 7, 7])
    checked = check("position:7", settings=UCS | {"theta_ga": 0}, runs=10, trials=20_000)
    (claim,) = (claim for claim in checked.claims if claim.id == "specificity")
    wanted = np.average(orders, weights=2 ** (-orders / 2)) / 7
    assert claim.prediction.predicted == pytest.approx(wanted)
    assert claim.observed.estimate == pytest.approx(wanted, abs=0.03)


def test_it_is_advised_to_share_fitness_where_a_class_is_rare():
    assert "fitness_sharing" not in predict("mux:6", settings=UCS).advice.reasons
    for own, verdict in ({}, "holds"), ({"fitness_sharing": False}, "fails"):
        checked = check("mux:6@imbalance=16", settings=UCS | own, runs=12)
        assert verdicts(checked)["established"] == verdict
