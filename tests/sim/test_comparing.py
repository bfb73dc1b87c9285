"""Suites, named arms and the ranking, from a sweep file to its page."""

import json
import random
import re
from itertools import combinations

import pytest

from xcs_sim import run, sweep, write_sweep_report
from xcs_sim.experiments.sweep import by_problem, read_sweep
from xcs_sim.report.sweep_figures import size_figure
from xcs_theory import InputError, export, load_problem, suite
from xcs_theory.suites.manifest import suite_at

LONG = "bits:" + "0110" * 16
NAME = "_<b>$5 & 10%$"


@pytest.fixture
def plan(tmp_path):
    suite(length=2).save(tmp_path / "suite")

    def written(text):
        (tmp_path / "plan.toml").write_text(text)
        return tmp_path / "plan.toml"

    return written


def test_a_suite_is_its_folder_its_manifest_or_its_json(plan, tmp_path):
    (tmp_path / "printed.json").write_text(json.dumps(suite(length=2, count=2, seed=0).to_dict()))
    names = {"parity-of:11", "parity-of:01", "parity-of:00"}
    for source in ("suite", "suite/manifest.json", "printed.json"):
        planned = read_sweep(plan(f'problems = "{source}"'))
        labels = [label for _, label, _ in planned.arms]
        assert names <= set(labels) and len(set(labels)) == len(labels)
        for label, experiment in zip(labels, planned.experiments, strict=True):
            assert (experiment.problem.table.payoffs == load_problem(label).table.payoffs).all()


def test_a_problem_file_or_a_name_is_no_suite(plan, tmp_path):
    export("mux:3", "json").save(tmp_path / "own.json")
    (tmp_path / "woods1").mkdir()
    planned = read_sweep(plan('problems = ["own.json", "woods1"]'))
    assert [e.problem.length for e in planned.experiments] == [3, 16]


def test_a_damaged_manifest_is_read_or_refused(plan, tmp_path):
    path, chance = tmp_path / "suite/manifest.json", random.Random(0)
    whole, refused = path.read_bytes(), 0
    for _ in range(200):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.randbytes(1) + whole[at + chance.randrange(40) :])
        try:
            assert suite_at(path.parent)
        except InputError:
            refused += 1
    assert refused
    path.write_bytes(whole.replace(b'"version": 1', b'"version": 2'))
    with pytest.raises(InputError, match="upgrade"):
        suite_at(path)


def test_an_arm_has_its_own_settings_preset_and_seed(plan):
    swept = sweep(
        plan("""
        problems = "mux:3"
        runs = 2
        trials = 200
        [settings]
        mu = 0.1
        [grid]
        gradient = [false, true]
        [arms.Plain]
        [arms.Own]
        preset = "kovacs2001"
        seed = 7
        mu = 0.2
        """)
    )
    assert [arm.label for arm in swept.arms][::3] == ["Plain, gradient=false", "Own, gradient=true"]
    direct = run("mux:3", "kovacs2001", {"mu": 0.2, "gradient": True}, runs=2, trials=200, seed=7)
    assert swept.arms[3].results.runs == direct.runs
    assert swept.to_frame().arm.tolist() == ["Plain"] * 4 + ["Own"] * 4
    assert any("Make more runs" in note for note in swept.ranking.notes)


@pytest.mark.parametrize("measure", ["performance", "percent_optimal", "regret", "mastered_at"])
def test_a_starved_arm_is_last_whichever_way_the_measure_runs(plan, measure):
    problems = '["mux:6", "woods1"]' if measure == "performance" else '"mux:6"'
    text = f'problems = {problems}\nruns = 5\ntrials = 3000\nmeasure = "{measure}"\n'
    ranking = sweep(plan(text + "[arms.starved]\npopulation_size = 16\n[arms.fed]")).ranking
    assert ranking.ranks == (("fed", 1), ("starved", 2)) and ranking.pairs[0].better == "fed"


def test_runs_that_end_at_a_goal_are_ranked_on_its_time(plan):
    text = 'problems = "suite"\nruns = 2\ntrials = 500\n[arms.a]\n[arms.b]\nseed = 1'
    ranking = sweep(plan(text), until="mastered").ranking
    assert (ranking.measure, len(ranking.groups)) == ("mastered_at", 3)


def test_a_problem_without_the_measure_is_left_out_and_named(plan, tmp_path):
    text = 'runs = 2\ntrials = 100\nmeasure = "mastered_at"\n[arms.a]\n[arms.b]\nseed = 1'
    earlier = sweep(plan(f'problems = ["mux:20", "mux:3"]\n{text}'))
    assert earlier.ranking.groups == (1,) and "mux:20" in earlier.ranking.notes[0]
    assert write_sweep_report(earlier, tmp_path).with_name("ranking.pdf").exists()
    swept = sweep(plan(f'problems = "mux:20"\n{text}'))
    assert (swept.to_dict()["ranking"], swept.to_dict()["pairs"]) == ([], [])
    assert "not ranked" in write_sweep_report(swept, tmp_path).read_text()
    assert not (tmp_path / "ranking.pdf").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('problems = "."', "no manifest.json"),
        ('problems = "suite"\nmeasure = "regrets"', "did you mean 'regret'"),
        ('problems = "suite"\nmeasure = "regret"\nagainst = "none"', "needs a rule set"),
        ('problems = "suite"\nmeasure = "regret"\nuntil = "solved"', "another measure"),
        ('problems = "suite"\n[arms]\nmu = 0', "arms.mu"),
        ('problems = "suite"\n[arms.a]\nseed = -1', "seed"),
        ('problems = "suite"\n[arms.a]\nmu = 0\n[grid]\nmu = [0, 1]', "keep one"),
    ],
)
def test_a_bad_comparison_is_refused(plan, text, message):
    with pytest.raises(InputError, match=message):
        read_sweep(plan(text))


def test_the_page_leads_with_the_answer_and_leaves_files_for_a_paper(plan, tmp_path):
    swept = sweep(
        plan(f"""
        problems = ["mux:3", "{LONG}"]
        against = "general"
        runs = 5
        trials = 1000
        [arms.XCS]
        [arms."{NAME}"]
        population_size = 4
        """)
    )
    assert json.loads(json.dumps(swept.to_dict(), allow_nan=False)) == swept.to_dict()
    page = write_sweep_report(swept, tmp_path / "out").read_text()
    assert page.index("XCS has the best mean rank") < page.index("<img") < page.index("Methods")
    assert NAME not in page and LONG not in page and "Holm" in page
    links = re.findall(r'href="(.*?)"', page)
    assert {"ranking.pdf", "ranking.svg", "by-size.pdf", "curves-2.svg"} <= set(links)
    for link in links:
        start = {"pdf": b"%PDF", "svg": b"<?xml", "tex": rb"\begin{table}"}[link[-3:]]
        assert (tmp_path / "out" / link).read_bytes().startswith(start)
    table = (tmp_path / "out/ranking.tex").read_text()
    # The multiplexer has 12 maximally general rules, but its |[O]| is 8.
    assert r"{mux:3} & {8} & \textbf" in table and r"\$5 \& 10\%\$" in table


@pytest.mark.parametrize("arms", [2, 8])
def test_the_figure_by_size_names_its_problems_and_keeps_its_arrows_apart(arms):
    names = ["mux:6", "count-ones:3,6", "parity:4"]  # The first two have 16 optimal rules each.
    plan = {"problems": names, "runs": 1, "trials": 10, "measure": "solved_at"}
    swept = sweep(plan | {"grid": {"population_size": list(range(20, 20 + arms))}})
    figure = size_figure(
        dict(enumerate(by_problem(swept.arms))), {0: 16, 1: 16, 2: 32}, "solved_at"
    )
    figure.draw_without_rendering()
    (axes,) = figure.axes
    assert [label.get_text().split()[0] for label in axes.get_xticklabels()] == names
    arrows = [text.get_window_extent() for text in axes.texts]
    assert len(arrows) == 3 * arms and not any(a.overlaps(b) for a, b in combinations(arrows, 2))
