"""Runs on data: the compact list, the confusion matrix, the attributes in use, and the page."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from xcslab import InputError, compact, load_problem, read_store, run, score, sweep
from xcslab.cli.app import app

UCS = {"learner": "ucs", "population_size": 300}
QUICK = {"runs": 1, "trials": 4000, "against": "none"}


def rows(seed, count=120):
    """Three in ten rows are `high`, as `size` alone decides."""
    generator = np.random.default_rng(seed)
    size = generator.permutation(np.linspace(0, 100, count).round(1))
    frame = pd.DataFrame({"size": size, "noise": generator.random(count).round(3)})
    return frame.assign(level=np.where(size > 70, "high", "low"))


@pytest.fixture(scope="module")
def folded(tmp_path_factory):
    out = tmp_path_factory.mktemp("folded")
    return run(load_problem(rows(0)), "standard", UCS, folds=4, compact=True, out=out, **QUICK), out


def test_a_threshold_is_one_rule_and_a_default(folded):
    results, _ = folded
    assert results.runs[0].compact_rules == 2
    assert results.runs[0].compact_test_accuracy > 0.95
    assert results.runs[0].accuracy_by_size[0] == pytest.approx(0.7)
    size, noise = results.attribute_use
    assert (size["compact"], noise["compact"]) == (1, 0)
    assert size["population"] > noise["population"]
    assert compact(results.experiment.problem, results.population()).rules == (
        results.decision_list().rules
    )


def test_the_confusion_matrix_counts_each_row_once(folded):
    (only,), counts = folded[0].runs, folded[0].confusion.counts
    assert counts.sum(axis=1) == pytest.approx([36, 84, 0])
    assert only.test_accuracy == pytest.approx((counts[0, 0] + counts[1, 1]) / 120)
    assert only.balanced_accuracy == pytest.approx((counts[0, 0] / 36 + counts[1, 1] / 84) / 2)


def test_the_store_keeps_it_all_apart_from_runs_that_were_not_compacted(folded):
    results, out = folded
    assert read_store(out)[0].runs[0].to_dict() == results.runs[0].to_dict()
    plain = run(results.experiment.problem, "standard", UCS, folds=4, out=out, **QUICK)
    assert plain.runs[0].test_accuracy == results.runs[0].test_accuracy
    assert plain.runs[0].compact_rules is None
    with pytest.raises(InputError, match="compact=True"):
        plain.decision_list()


def test_the_list_never_sees_the_test_rows():
    problem, test = load_problem(rows(0)), rows(1)
    wrong = test.assign(level=np.where(test["level"] == "high", "low", "high"))
    one, other = (
        run(problem, "standard", UCS, test=t, compact=True, **QUICK) for t in (test, wrong)
    )
    assert one.decision_list().rules == other.decision_list().rules
    right = one.runs[0].compact_test_accuracy
    assert other.runs[0].compact_test_accuracy == pytest.approx(1 - right)
    assert score(problem, one.decision_list(), test=test).test_accuracy == right


def test_with_random_classes_the_list_is_at_chance():
    frame = rows(0, 300).assign(level=np.random.default_rng(1).permutation(300) % 2)
    (only,) = run(load_problem(frame), "standard", UCS, folds=3, compact=True, **QUICK).runs
    assert only.compact_test_accuracy == pytest.approx(0.5, abs=3 * 0.5 / 300**0.5)


def test_without_test_rows_no_measure_claims_any():
    results = run(load_problem(rows(0)), "standard", UCS, compact=True, **QUICK)
    assert (results.runs[0].balanced_accuracy, results.runs[0].compact_test_accuracy) == (None,) * 2
    assert results.confusion.on == "the training rows"


def test_a_sweep_that_ranks_on_the_list_compacts():
    plan = {"problems": ["mux:3"], "runs": 2, "trials": 3000, "measure": "compact_rules"}
    assert list(sweep(plan).to_frame()["compact_rules"]) == [3, 3]


def test_from_run_to_page_to_predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows(0).rename(columns={"size": "<b>size"}).to_csv("rows.csv", index=False)
    (tmp_path / "new.csv").write_text("<b>size,noise\n95,0.5\n5,0.5\n")

    def command(line):
        result = CliRunner().invoke(app, [*line.split(), "--json"], catch_exceptions=False)
        return json.loads(result.stdout)

    ran = command(
        "run rows.csv --set learner=ucs --runs 1 --trials 4000 --folds 2 --compact --out o"
    )
    page = (tmp_path / ran["report"]).read_text()
    assert "Here it is 2 (proved)." in page
    assert "<b>size" not in page
    scored = command("score rows.csv o/compact.csv --predict new.csv --out p")
    assert scored["compact"] == ran["compact"]
    assert list(pd.read_csv("p/predictions.csv")["class"]) == ["high", "low"]
