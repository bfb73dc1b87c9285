"""`explain`: its causes and cures. tests/benchmarks/explain.py has many more planted causes."""

import json
import shlex
from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.oracles.entrant import Twin
from xcs_sim.explaining.attempts import workers
from xcs_sim.explaining.causes import Case, diagnose
from xcs_sim.explaining.cure import Cure, Search
from xcs_sim.explaining.evidence import measure
from xcs_sim.explaining.explanation import Explanation
from xcs_theory.errors import InputError
from xcslab import Experiment, explain, load_problem, run, write_explain_report
from xcslab.cli.app import app

MUX = [(*bits, bits[1 + bits[0]]) for bits in product((0, 1), repeat=3)]


def table(rows, **options):
    return load_problem(pd.DataFrame(rows, columns=["<b>a", "b", "c", "class"]), **options)


@pytest.mark.parametrize(
    ("cause", "problem", "settings", "trials"),
    [
        ("covering-loop", "hidden-parity:1,9", {"population_size": 100, "p_wildcard": 0}, 4000),
        ("overgeneral", "mux:6", {"epsilon_0": 600, "population_size": 400}, 8000),
        ("no-search", "mux:6", {"mu": 0, "chi": 0, "p_wildcard": 0.8, "learner": "ucs"}, 8000),
        ("niche-loss", "parity:4", {"population_size": 50, "selection": "tournament"}, 20_000),
        ("noise", "mux:3@noise=gaussian:700", {"population_size": 200}, 8000),
        ("too-short", "woods1", {"population_size": 600}, 30),
    ],
)
def test_a_planted_cause_is_named_and_cured(cause, problem, settings, trials):
    found = explain(problem, None, settings, runs=2, trials=trials, jobs=1)
    assert (found.solved, found.causes[0].id) == (0, cause)
    assert len(found.cure.settings) <= 3 and found.cured > 0.5
    cured = settings | found.cure.settings
    again = run(problem, None, cured, runs=5, trials=found.cure.trials, seed=1, until="solved")
    assert sum(bool(each.solved_at) for each in again.runs) >= 3


@pytest.mark.parametrize(
    "problem",
    ["woods101", table(MUX, drop="b", data=True)],
    ids=["maze", "dropped column"],
)
def test_no_setting_helps_against_aliasing(problem):
    found = explain(problem, "standard", {"population_size": 200}, runs=1, trials=1200)
    assert [cause.id for cause in found.causes] == ["aliasing"]
    assert (found.solved, found.cure, found.tried) == (0, None, ())
    assert "no setting can help" in str(found)


def test_a_few_wrong_labels_are_no_cause(tmp_path):
    mislabelled = table(MUX * 19 + [(*row[:3], 1 - row[3]) for row in MUX], data=True)
    found = explain(mislabelled, runs=2, trials=4000)
    assert (found.solved, found.causes, found.cure) == (1, (), None)
    assert "more than 95.0% of the rows" in found.notes()[0]
    page = write_explain_report(found, tmp_path).read_text()
    assert "&lt;b&gt;a" in page and "<b>a" not in page


def test_a_minority_of_failures_gets_no_cause_and_agrees_with_run():
    times = sorted((each.solved_at, each.run) for each in run("mux:6", runs=10, trials=9000).runs)
    found = explain("mux:6", runs=10, trials=times[-1][0] - 1)
    assert (found.solved, found.causes) == (0.9, ())
    assert f"--first-run {times[-1][1]} " in found.notes()[0]


def test_a_run_that_ignores_the_rare_class_has_not_succeeded():
    problem, settings = "mux:3@imbalance=300", {"population_size": 100, "p_wildcard": 0.8}
    assert run(problem, None, settings, runs=1, trials=3000).runs[0].solved_at
    found = explain(problem, None, settings, runs=1, trials=3000)
    assert (found.solved, found.causes[0].id) == (0, "overgeneral")


def test_the_answer_does_not_depend_on_the_threads():
    one, two = (explain("mux:6", runs=3, trials=1500, jobs=jobs).to_dict() for jobs in (1, 2))
    assert one == two and one["cure"]["trials"] > 1500


def test_an_outside_learner_is_judged_by_its_final_rules():
    settings = {"learner": Twin, "epsilon_0": 600, "population_size": 100}
    found = explain("mux:3", None, settings, runs=1, trials=1500, jobs=1)
    assert (found.causes[0].id, found.cure) == ("overgeneral", None)
    assert found.to_dict()["measurements"]["coverings"] is None
    assert "What the final rules show" in str(found)
    with pytest.raises(InputError, match="neither trials nor rules"):
        explain(table(MUX * 4), None, {"learner": "sklearn.tree:DecisionTreeClassifier"}, folds=2)


def invoke(line):
    done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def test_from_a_failing_check_to_a_cure_by_the_printed_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(",".join(map(str, (*row, "x"))) + "\n" for row in MUX)
    (tmp_path / "my mux.csv").write_text(f"a,b,c,class,note\n{rows}")
    given = "'my mux.csv' --drop note --header --runs 8 --trials 4000 --set Epsilon-0=600"
    pointer = invoke(f"xcslab check {given}").splitlines()[-1]
    assert pointer.startswith("xcslab explain 'my mux.csv' ")

    found = json.loads(invoke(f"{pointer} --json --out page"))
    assert found["causes"][0]["id"] == "overgeneral"
    assert found["cure"]["settings"] == {"epsilon_0": 10} and "600" not in found["cure"]["command"]
    assert {"support.svg", "niches.csv"} <= {path.name for path in (tmp_path / "page").iterdir()}
    runs = json.loads(invoke(f"{found['cure']['command']} --json"))["runs"]
    assert len(runs) == 8 and sum(bool(each["solved_at"]) for each in runs) > 4


@pytest.mark.parametrize(
    "problem",
    [
        "bits:00000001",
        table([(a, b, c, int(a == b == c == 1)) for a, b, c, _ in MUX], data=True),
        table([(k + 0.5, "xy"[k % 2], k / 3 if k else None, int(k == 7)) for k in range(8)]),
    ],
    ids=["function", "bits", "numbers"],
)
def test_a_class_counts_only_the_ga_calls_on_its_own_inputs(problem):
    # The GA runs on every step. One input in eight has class 1, and half its steps try action 1.
    experiment = Experiment.of(problem, "standard", {"theta_ga": 0}, runs=1, trials=4000)
    _, (watched,) = measure(replace(experiment, against=None))
    assert watched.niches.kind == "class"
    assert watched.ga_calls.tolist() == pytest.approx([4000 * 7 / 16, 4000 / 16], rel=0.2)


def without_a_cure(problem, settings):
    experiment = Experiment.of(problem, None, settings, runs=2, trials=3000, against=None)
    case = Case(experiment, measure(experiment)[1], None)
    return Explanation(experiment, {0: False}, None, case.runs, case, tuple(diagnose(case)))


def test_equal_errors_are_named_only_where_fitness_gives_no_lead():
    """A rule of parity that leaves any bit open is right half the time, so its error is 500. In
    the multiplexer, a rule that specifies one data bit has a lower error."""
    settings = {"population_size": 30, "p_wildcard": 0.8}
    parity, mux = (without_a_cure(name, settings).causes for name in ("parity:11", "mux:11"))
    assert any("all have a true error of about 500" in cause.evidence for cause in parity)
    assert mux and not any("all have a true error" in cause.evidence for cause in mux)


def test_a_class_is_not_called_a_niche():
    assert "in the median class" in without_a_cure("parity:8", {}).history()


def test_one_micro_classifier_for_each_niche_is_singular():
    """The 4-bit parity has 2^4 x 2 = 32 niches, so N = 32 leaves exactly one for each."""
    settings = {"learner": Twin, "population_size": 32}
    found = explain("parity:4", None, settings, runs=1, trials=1000, jobs=1)
    evidence = {cause.id: cause.evidence for cause in found.causes}
    assert "leaves 1 micro-classifier for each of 32 niches" in evidence["niche-loss"]


def test_a_niche_of_a_wrong_class_is_named_as_one():
    problem = table([(a, b, c, "go" if a else "stay") for a, b, c in product((0, 1), repeat=3)])
    names = {niche["niche"] for niche in explain(problem, runs=1, trials=100).records()}
    actions = sorted(name.partition(" : ")[2] for name in names)
    assert actions == ["go", "not go", "not stay", "stay"]


def test_a_cure_for_one_run_does_not_claim_that_other_seeds_need_it():
    found = explain("mux:3", None, {"epsilon_0": 600}, runs=1, trials=2000, jobs=1)
    assert found.cure and "on other seeds they may succeed" in str(found).replace("\n", " ")


def test_advice_past_the_solvers_limit_names_the_way_out():
    with pytest.raises(InputError, match=r"The advice needs.*the preset standard"):
        explain("majority:19", "advised")


def test_a_setting_gets_no_credit_for_what_more_trials_cure():
    """Roulette selection never reads tau."""
    case = explain("mux:3", runs=2, trials=50, jobs=1).case

    def changed(change, trials):
        return Experiment.of("mux:3", None, change, trials=trials)

    with workers(1) as started:
        search = Search(case, changed, 0.0, started, lambda _: None)
        search.best = Cure({"tau": 0.5}, 4000, 20, 20)
        search._simplify(4000)
    assert (search.best.settings, search.best.trials) == ({}, 4000)
