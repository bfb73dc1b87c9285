"""The study framework and its pages, and the studies' own arithmetic."""

import csv
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run
from xcs_sim.report.study_pages import write_study_report
from xcs_sim.studies.catalogue import catalogue, select
from xcs_sim.studies.criteria import Criterion, exactly, known
from xcs_sim.studies.questions import evolved, hamming
from xcs_sim.studies.reproduction import reproduce
from xcs_sim.studies.study import Lab, Remark, Sheet, Study
from xcs_theory.errors import InputError


def toy(value, remarks=(), name="kk-size"):
    criteria = [
        Criterion(
            "four", "here", "|[O]| is <b>4*.", "|[O]|", exactly(4), lambda v, _: known(v), "a"
        ),
        Criterion("four", "here", "|[O]| is <b>4*.", "|[O]|", exactly(4), lambda *_: known(4), "b"),
    ]
    table = Sheet("numbers", "Numbers", ("rule",), [("`1#|`",)])
    return Study(
        name, f"Toy {name}", "One.\n\nTwo.", criteria, lambda _: value, lambda _: [table, *remarks]
    )


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    out = tmp_path_factory.mktemp("graded")
    return reproduce("kk-graded", quick=True, jobs=1, out=out), out


def test_names_and_claim_ids_are_unique():
    studies = [study for _, study in catalogue()]
    for names in ([s.name for s in studies], [c.id for s in studies for c in s.criteria]):
        assert len(names) == len(set(names))


def test_the_papers_are_the_default_and_a_study_runs_once():
    papers = [study.name for study in select(["papers"])]
    assert {name.partition("-")[0] for name in papers} == {"kk", "lbg"}
    assert [study.name for study in select(["kovacs", "KK-size", "lanzi"])] == papers
    with pytest.raises(InputError, match="did you mean 'kk-size'"):
        select(["kk-sise"])


def test_every_claim_on_the_gradient_is_judged_under_both_orders():
    for study in select(["lanzi"]):
        for name in {criterion.name for criterion in study.criteria}:
            variants = [c.variant for c in study.criteria if c.name == name]
            assert variants == ["error-first", "prediction-first"]


def test_the_worked_tables_hold_but_for_two_slips():
    failed = {
        claim.id: claim.observed.estimate
        for claim in reproduce("kk-examples").claims
        if claim.verdict != "holds"
    }
    # Three conditions make six rules; and of H1 to H4, only H4 has no two conditions that merge.
    assert failed == {"kk-fig7-size": 6, "kk-fig12-size": 1}


def test_a_remark_is_printed_only_under_its_verdicts():
    remark = Remark("It is not four.", {"four/a": "fails"})
    assert toy(6, [remark]).perform(Lab()).remarks == (remark,)
    assert toy(4, [remark]).perform(Lab()).remarks == ()
    assert toy(6, [remark]).perform(Lab(quick=True)).remarks == ()
    with pytest.raises(KeyError):
        toy(4, [Remark("", {"four/a": "fails", "misspelt": "holds"})]).perform(Lab())


def test_a_second_call_computes_nothing_and_agrees(graded, monkeypatch):
    first, out = graded
    monkeypatch.setattr("xcs_sim.experiments.executors.simulate", None)
    again = reproduce("kk-graded", quick=True, jobs=1, out=out)
    assert json.dumps(again.to_dict(), allow_nan=False) == json.dumps(first.to_dict())


def test_the_labs_seed_reaches_every_arm():
    experiment = Experiment.of("mux:3", runs=1, trials=300)
    arms = Lab(seed=7, jobs=1).run({"plain": experiment, "offset": replace(experiment, seed=2)})
    for label, seed in (("plain", 7), ("offset", 9)):
        assert arms[label].runs == run("mux:3", runs=1, trials=300, seed=seed, jobs=1).runs


def test_markdown_goes_apart_from_the_store_and_the_html(graded, tmp_path):
    done, out = graded
    index = write_study_report(done.studies[0], out, tmp_path)
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".md", ".png", ".csv"}
    page = (tmp_path / "kk-graded/README.md").read_text()
    assert "xcslab reproduce kk-graded --quick" in page and "(figure-5.png)" in page
    assert 'href="kk-graded/index.html"' in index.read_text()
    assert "data:image/png;base64," in (out / "kk-graded/index.html").read_text()
    assert {path.suffix for path in out.glob("kk-graded/figure-5.*")} == {".pdf", ".svg"}
    assert "had 10 to 20 runs of 20,000 trials" in page
    with (tmp_path / "kk-graded/verdicts.csv").open() as file:
        saved = {row["id"]: row["verdict"] for row in csv.DictReader(file)}
    assert saved == {j.claim.id: j.claim.verdict for j in done.studies[0].judgements}


def test_the_index_stays_whole_when_one_study_is_run_again(tmp_path):
    headline = Remark("Six, not four.", {"four/a": "fails"}, headline=True)
    for study in (toy(6, [headline]), toy(6, name="kk-range"), toy(4, name="kk-range")):
        write_study_report(study.perform(Lab()), tmp_path)
    index = (tmp_path / "README.md").read_text()
    assert "| [Toy kk-size](kk-size/README.md) | 1 | 1 | 0 | Six, not four. |" in index
    assert "| [Toy kk-range](kk-range/README.md) | 2 | 0 | 0 | - |" in index
    assert index.count("a: fails; b: holds") == 1


def test_text_stays_text_on_both_pages(tmp_path):
    write_study_report(toy(4).perform(Lab()), tmp_path)
    markdown = (tmp_path / "kk-size/README.md").read_text()
    assert r"\|[O]\| is \<b>4\*." in markdown and r"| `1#\|` |" in markdown
    html = (tmp_path / "kk-size/index.html").read_text()
    assert "is &lt;b&gt;4*." in html and "<code>1#|</code>" in html


def test_verdicts_of_a_later_format_are_refused(tmp_path):
    write_study_report(toy(4).perform(Lab()), tmp_path)
    saved = tmp_path / "kk-size/study.csv"
    saved.write_text(saved.read_text().replace("\n1,", "\n2,"))
    with pytest.raises(InputError, match="remove that study's folder"):
        write_study_report(toy(4, name="kk-range").perform(Lab()), tmp_path)


def test_the_regression_sees_through_a_confound():
    random = np.random.default_rng(0)
    size, general = random.choice([16, 20, 24], 3000), random.normal(30, 4, 3000)
    mhd = size / 20 + general / 20 + random.normal(0, 0.2, 3000)
    regrets = size / 100 + general / 100 + random.normal(0, 0.01, 3000)
    members = [
        SimpleNamespace(size=s, general_size=g, mhd=m)
        for s, g, m in zip(size, general, mhd, strict=True)
    ]
    problems = hamming.Problems(members, regrets)
    # Half of MHD's variance at one size comes from `general`: a slope of 0.1 on a mean of 0.5.
    naive = hamming.effect("mhd", (), problems, 0.99)
    assert naive.estimate == pytest.approx(100 * 0.1 * 0.08**0.5 / 0.5, rel=0.1)
    _, low, high = hamming.effect("mhd", ("general_size",), problems, 0.99)
    assert low < 0 < high
    textbook = stats.norm.ppf(0.995) * 0.01 / (0.2 * 3000**0.5) * 100 * 0.08**0.5 / 0.5
    assert (high - low) / 2 == pytest.approx(textbook, rel=0.1)


@pytest.mark.parametrize("kind", ["optimal", "cover", "general"])
def test_holdings_agree_with_the_kernels_own_count(kind):
    results = run(
        "bits:0111111001101000", runs=4, trials=3000, jobs=1, against=kind, keep_population=True
    )
    present, established, copies = np.array(evolved.holdings(results, kind)).T
    assert present == pytest.approx(results.values("percent_optimal"))
    assert established == pytest.approx(results.values("percent_established"))
    assert (established < present).any() and (established / 10 <= copies).all()
