"""The study framework and its pages, and the studies' own arithmetic."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run
from xcs_sim.learners.parameters import Parameters
from xcs_sim.report.study_index import load_saved
from xcs_sim.report.study_pages import write_index, write_study_report
from xcs_sim.studies.catalogue import catalogue, select
from xcs_sim.studies.contrasts import mean_of
from xcs_sim.studies.criteria import Criterion, at_least, exactly, known, paper
from xcs_sim.studies.questions import evolved, hamming
from xcs_sim.studies.reproduction import Reproduction, reproduce
from xcs_sim.studies.robustness import ROBUST, Robustness, all_combinations
from xcs_sim.studies.study import Lab, Remark, Sheet, Study
from xcs_theory.errors import InputError

REPORTS = Path(__file__).parents[2] / "reports"


def toy(value, remarks=(), name="kk-size"):
    criteria = [
        Criterion("four", paper("here"), "|[O]| is <b>4*.", "|[O]|", exactly(4), measure, variant)
        for variant, measure in (("a", lambda v, _: known(v)), ("b", lambda *_: known(4)))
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
    headline = Remark("It is 6.0, not 4. We counted.", {"four/a": "fails"}, headline=True)
    for study in (toy(6, [headline]), toy(6, name="kk-range"), toy(4, name="kk-range")):
        write_study_report(study.perform(Lab()), tmp_path)
    index = (tmp_path / "README.md").read_text()
    assert "| It is 6.0, not 4. | [kk-size](kk-size/README.md) |" in index
    assert "| Toy kk-range | [kk-range](kk-range/README.md) |" in index
    claims = (tmp_path / "all-claims/README.md").read_text()
    assert "| It is 6.0, not 4. We counted. | 1 depends on the reading | - |" in claims
    assert "| [Toy kk-range](../kk-range/README.md) | - | 1 holds | - |" in claims
    assert claims.count("a: fails; b: holds") == 1
    assert "Of 2 claims from the papers, 1 holds and 1 depends on the reading." in index


def test_the_committed_index_is_what_the_committed_verdicts_give(tmp_path):
    for saved in REPORTS.glob("*/study.csv"):
        (tmp_path / saved.parent.name).mkdir()
        for name in ("study.csv", "verdicts.csv"):
            shutil.copy(saved.with_name(name), tmp_path / saved.parent.name)
    write_index(tmp_path, tmp_path)
    for page in ("README.md", "all-claims/README.md"):
        ours, committed = ((root / page).read_text("utf-8") for root in (tmp_path, REPORTS))
        assert ours.rpartition("Made with")[0] == committed.rpartition("Made with")[0]


def test_the_committed_reports_have_the_codes_headlines():
    saved = {entry.study["name"]: entry.study["finding"] for entry in load_saved(REPORTS)}
    for _, study in catalogue():
        headlines = [" ".join(remark.text.split()) for remark in study.remarks if remark.headline]
        assert saved[study.name].startswith(" ".join(headlines)), study.name


def test_an_index_takes_in_the_studies_of_format_1(tmp_path):
    old = tmp_path / "kk-graded"
    old.mkdir()
    (old / "study.csv").write_text(
        "format,name,group,title,quick,seed,finding\n1,kk-graded,kovacs,Graded,False,0,Found.\n"
    )
    (old / "verdicts.csv").write_text(
        "id,verdict,source,statement,statistic,predicted,accepted_low,accepted_high,observed,"
        "interval_low,interval_high,confidence,follow_up\n"
        "kk-graded-as-parity,fails,section 2.2,,,,,,,,,,False\n"
        "kk-fig7-size,fails,section 2.2,,,,,,,,,,False\n"
        "kk-graded-eases-parity,holds,follow-up,,,,,,,,,,True\n"
    )
    write_study_report(toy(4).perform(Lab()), tmp_path)
    assert "| Found. | 1 fails | 1 fails |" in (tmp_path / "all-claims/README.md").read_text()


def test_claims_are_counted_once_and_by_source():
    def reading(name, source, value, variant="", **more):
        return Criterion(name, source, "", "", exactly(4), lambda *_: known(value), variant, **more)

    criteria = [
        *(reading("split", paper("section 1"), value, str(value)) for value in (4, 5, 6)),
        *(reading("wrong", paper("section 2"), value, str(value)) for value in (5, 6)),
        reading("rescued", paper("section 3"), 5),
        reading("kinder", paper("section 3"), 4, follow_up=True, reading_of="rescued"),
        reading("mine", "section 2", 4),
        reading("afterthought", "follow-up", 5, follow_up=True),
    ]
    found = Study("kk-size", "", "", criteria, lambda _: None, lambda _: []).perform(Lab())
    document = Reproduction((found,), False, 0).to_dict()
    assert document["counts"] == {
        "paper": {"holds": 0, "fails": 1, "depends": 2, "inconclusive": 0},
        "ours": {"holds": 1, "fails": 0, "depends": 0, "inconclusive": 0},
    }
    said = {claim["id"]: (claim["source"], claim["section"]) for claim in document["claims"]}
    assert (said["wrong/5"], said["mine"]) == (("paper", "section 2"), ("ours", None))


def test_a_headline_is_lost_on_a_seed_that_changes_its_verdicts(tmp_path):
    headline = Remark("Four.", {"four/a": "holds"}, headline=True)
    study = replace(toy(4, [headline]), gather=lambda lab: 4 + lab.seed % 2)
    found = study.perform(Lab(), other_seeds=(1, 2))
    assert found.headline_kept == {1: False, 2: True}
    write_study_report(found, tmp_path)
    assert "Four. Another seed does not confirm this." in (tmp_path / "README.md").read_text()
    assert "| not kept on seed 1 |" in (tmp_path / "all-claims/README.md").read_text()
    page = (tmp_path / "kk-size/README.md").read_text()
    assert "| seed 1: fails |" in page and "--other-seed 1 --other-seed 2" in page
    with pytest.raises(InputError, match="must differ"):
        reproduce("kk-examples", seed=3, other_seeds=[3])


def test_a_robustness_table_changes_the_runs_and_shows_a_reversal(tmp_path):
    def gather(lab):
        return lab.run({0: Experiment.of("mux:3", runs=30, trials=100)})[0]

    def specific(results, confidence):
        return mean_of(results.values("specificity"), confidence)

    # With no GA, covering leaves a specificity of about 1 - P#.
    settings = all_combinations(p_wildcard=(0, 0.9), theta_ga=(1e9,))
    remarks = [Remark(verdict, {ROBUST: verdict}) for verdict in ("holds", "fails")]
    criteria = [Criterion("specific", "", "", "", at_least(0.4), specific)]
    robustness = Robustness(["specific"], settings, share=0.5)
    study = Study("kk-size", "", "", criteria, gather, lambda _: [], remarks, robustness)
    found = study.perform(Lab(jobs=1))
    assert [rerun.claims[0].observed.estimate for rerun in found.reruns] == pytest.approx(
        [1, 0.1], abs=0.1
    )
    assert [e.runs for e in (*found.experiments, *found.rerun_experiments)] == [30, 15, 15]
    assert [remark.text for remark in found.remarks] == ["fails"]
    write_study_report(found, tmp_path)
    assert "and 1 reverse it" in (tmp_path / "kk-size/README.md").read_text()
    assert study.perform(Lab(quick=True, jobs=1)).reruns == ()


def test_robustness_tables_name_real_claims_and_settings():
    for _, study in catalogue():
        if study.robustness:
            assert set(study.robustness.claims) <= {c.id for c in study.criteria}
            for settings in study.robustness.settings:
                Parameters(**settings)


def test_text_stays_text_on_both_pages(tmp_path):
    write_study_report(toy(4).perform(Lab()), tmp_path)
    markdown = (tmp_path / "kk-size/README.md").read_text()
    assert r"\|[O]\| is \<b>4\*." in markdown and r"| `1#\|` |" in markdown
    html = (tmp_path / "kk-size/index.html").read_text()
    assert "is &lt;b&gt;4*." in html and "<code>1#|</code>" in html


def test_verdicts_of_a_later_format_are_refused(tmp_path):
    write_study_report(toy(4).perform(Lab()), tmp_path)
    saved = tmp_path / "kk-size/study.csv"
    saved.write_text(saved.read_text().replace("\n2,", "\n3,"))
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
    problems = hamming.Problems(members, regrets, times=1000 * mhd)
    # Half of MHD's variance at one size comes from `general`: a slope of 0.1 on a mean of 0.5.
    naive = hamming.effect("mhd", (), problems, 0.99)
    assert naive.estimate == pytest.approx(100 * 0.1 * 0.08**0.5 / 0.5, rel=0.1)
    _, low, high = hamming.effect("mhd", ("general_size",), problems, 0.99)
    assert low < 0 < high
    textbook = stats.norm.ppf(0.995) * 0.01 / (0.2 * 3000**0.5) * 100 * 0.08**0.5 / 0.5
    assert (high - low) / 2 == pytest.approx(textbook, rel=0.1)
    # The times are proportional to MHD, whose mean is 2.5.
    on_times = hamming.effect("mhd", ("general_size",), problems, 0.99, on="times")
    assert on_times.estimate == pytest.approx(100 * 0.08**0.5 / 2.5, rel=0.05)


@pytest.mark.parametrize("kind", ["optimal", "cover", "general"])
def test_holdings_agree_with_the_kernels_own_count(kind):
    results = run(
        "bits:0111111001101000", runs=4, trials=3000, jobs=1, against=kind, keep_population=True
    )
    present, established, copies = np.array(evolved.holdings(results, kind)).T
    assert present == pytest.approx(results.values("percent_optimal"))
    assert established == pytest.approx(results.values("percent_established"))
    assert (established < present).any() and (established / 10 <= copies).all()
