"""Learners outside the kernel: a user's class, xcsf and scikit-learn's classifiers."""

import json
import pickle

import numpy as np
import pytest
from scipy import stats

from tests.oracles.entrant import Twin
from xcs_sim.experiments.executors import PlannedRun
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run_experiments
from xcs_sim.experiments.workers import shared_part, simulate_on_worker
from xcs_sim.report.run_page import write_run_report
from xcs_sim.report.sweep_page import write_sweep_report
from xcs_sim.runs.running import ENGINE, Setup
from xcs_theory.errors import InputError
from xcslab import analyze, check, load_problem, read_store, run, sweep

TREE = "sklearn.tree:DecisionTreeClassifier"
CONSTANT = """\
class Mine:
    def __init__(self, length, actions, seed, settings):
        self.settings = settings

    def act(self, situation, explore):
        from helper import ACTION
        return ACTION

    def learn(self, reward, done):
        pass
"""


class Passive:
    def __init__(self, length, actions, seed, settings):
        self.settings, self.actions, self.rng = settings, actions, np.random.default_rng(seed)

    def act(self, situation, explore):
        return self.rng.integers(self.actions)

    def learn(self, reward, done):
        pass


class Multiplexer(Passive):
    def act(self, situation, explore):
        bits, address_bits = (situation >= 0.5).astype(int), {3: 1, 20: 4}[len(situation)]
        return bits[address_bits + int("".join(map(str, bits[:address_bits])), 2)]


class Listing(Passive):
    def rules(self):
        return self.settings.listed


def one(problem, learner, trials=51, runs=1, settings=(), **options):
    settings = {"learner": learner, **dict(settings)}
    return run(problem, settings=settings, runs=runs, trials=trials, jobs=1, **options)


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(CONSTANT)
    (tmp_path / "helper.py").write_text("ACTION = 0\n")
    return f"{tmp_path / 'mine.py'}:Mine"


@pytest.fixture
def data(tmp_path):
    """The class is whether the colour is red, so that a width or a gap tells nothing."""
    colours = ["red", "green", "blue"] * 8
    rows = [f"{k + 0.5 if k % 7 else '?'},{c},{c == 'red'}" for k, c in enumerate(colours)]
    (tmp_path / "data.csv").write_text("\n".join(["width,colour,class", *rows]))
    return str(tmp_path / "data.csv")


@pytest.mark.parametrize("name", ["mux:3", "mux:20", "real-mux:3"])
@pytest.mark.parametrize("noise", [{}, {"noise": "flip:0.2"}])
def test_right_answers_are_right_whatever_the_noise_pays(name, noise):
    (result,) = one(load_problem(name, **noise), Multiplexer, 1000, against=None).runs
    assert (result.performance, result.solved_at, result.mean_loss) == (1, 1000, 0)


@pytest.mark.parametrize(("name", "loss"), [("mux:6", 0.5), ("woods1", 1)])
def test_guessing_has_the_loss_of_guessing_and_the_rest_has_a_reason(name, loss):
    results = one(name, Passive, 600)
    assert results.runs[0].mean_loss == pytest.approx(loss, rel=0.15)
    assert results.runs[0].solved_at is None
    for measure in ("percent_optimal", "mastered_at", "macroclassifiers"):
        assert results.reasons[measure] == "Passive does not give its rules"
        assert np.isnan(results.values(measure)).all()


def test_an_episode_that_is_cut_short_is_done_and_truncated():
    seen = []

    class Still(Passive):
        def learn(self, reward, done, truncated):
            seen.append((reward, done, truncated))

    one("woods1", Still, 40, settings={"max_steps": 2})
    assert set(seen) == {(0, False, False), (0, True, True), (1000, True, False)}


@pytest.mark.parametrize("name", ["mux:6", "real-mux:3", "woods1"])
def test_rules_are_measured_as_the_kernel_measures_them(name):
    (ours,) = one(name, "xcs", 3000, keep_population=True).runs
    names = ours.classifiers.dtype.names[1:]
    listed = [
        {"condition": text.decode(), **dict(zip(names, rest, strict=True))}
        for text, *rest in ours.classifiers.tolist()
    ]
    (theirs,) = one(name, Listing, 1, settings={"listed": listed}).runs
    assert ours.percent_optimal > 0
    for measure in ("percent_optimal", "percent_established", "specificity", "macroclassifiers"):
        assert getattr(theirs, measure) == pytest.approx(getattr(ours, measure), abs=1e-6)


def test_mastery_and_regret_follow_from_the_rules():
    optimal = [vars(rule) | {"prediction": rule.payoff} for rule in analyze("mux:3").rules]
    whole, half = (
        one("mux:3", Listing, 100, settings={"listed": listed}) for listed in (optimal, optimal[:4])
    )
    # The grid's first point is trial 10, and nothing is held at trial 0.
    assert (whole.runs[0].mastered_at, whole.runs[0].regret) == (10, pytest.approx(0.05))
    assert (half.runs[0].mastered_at, half.runs[0].percent_optimal) == (None, 50)
    assert "numerosity" in whole.reasons["percent_established"]


@pytest.mark.parametrize(
    "bounds", [{"x0": [None, 0.5], 1: (0.5, 1)}, [[0, 0.5], (0.5, None), None]]
)
def test_bounds_go_by_name_by_position_or_in_a_list(bounds):
    listed = [{"bounds": bounds, "action": 1}]
    assert (
        one("real-mux:3", Listing, 1, settings={"listed": listed}).runs[0].percent_optimal == 12.5
    )


@pytest.mark.parametrize(
    "rule",
    [
        "01#",
        {"condition": "01", "action": 0},
        {"condition": "01#", "action": 2},
        {"condition": "01#"},
        {"condition": "01#", "action": 0, "prediction": np.nan},
        {"condition": "01#", "action": 0, "numerosity": 1.5},
        {"bounds": {"x9": [0, 1]}, "action": 0},
        {"bounds": [[1, 0]] * 3, "action": 0},
    ],
)
def test_a_wrong_rule_names_the_method(rule):
    with pytest.raises(InputError, match=r"test_outside.py, line \d+: in what rules\(\) gave"):
        one("mux:3", Listing, settings={"listed": [rule]})


def test_a_sweep_does_not_tell_the_twin_from_the_kernel():
    arms = {"kernel": {}, "twin": {"learner": Twin}, "guess": {"learner": Passive}}
    plan = {"problems": ["mux:3"], "runs": 20, "trials": 250, "record_every": 250, "arms": arms}
    swept = sweep(plan | {"settings": {"population_size": 60}}, jobs=1)
    better = {frozenset(pair.arms): pair.better for pair in swept.ranking.pairs}
    assert better[frozenset(("kernel", "twin"))] is None
    assert better[frozenset(("guess", "twin"))] == "twin"
    for measure in ("mastered_at", "regret", "specificity", "macroclassifiers"):
        ours, theirs = (arm.results.values(measure) for arm in swept.arms[:2])
        assert stats.mannwhitneyu(ours, theirs).pvalue > 0.01, measure


@pytest.mark.parametrize("name", ["mux:3", "woods1"])
def test_check_leaves_out_the_claims_that_need_rules(name):
    checked = check(name, settings={"learner": Passive}, runs=6, trials=100, jobs=1)
    assert checked.verdicts["learning"] == "fails"
    assert checked.verdicts["laws"] is None
    assert checked.unjudged["prediction"] == "Passive does not give its rules"
    json.dumps(checked.to_dict(), allow_nan=False)
    assert name == "mux:3" or any(
        "Passive solved the problem in 0 of 6" in n for n in checked.notes
    )


def test_an_edit_to_the_file_or_its_helper_is_never_served_from_the_store(mine, tmp_path):
    def performance():
        return one("mux:3", mine, out=tmp_path / "out").runs[0].performance

    first = performance()
    assert (performance(), len(read_store(tmp_path / "out"))) == (first, 1)
    (tmp_path / "helper.py").write_text("ACTION = 1\n")
    assert performance() == pytest.approx(1 - first)  # of an odd number of trials
    (tmp_path / "mine.py").write_text(CONSTANT.replace("return ACTION", "return 1 - ACTION"))
    assert (performance(), len(read_store(tmp_path / "out"))) == (first, 3)


def test_a_class_with_no_file_is_stored_by_its_code(tmp_path):
    def performance(action):
        names = {"__name__": "notebook"}
        source = CONSTANT.replace("from helper import ACTION", "pass")
        exec(f"{source}ACTION = {action}", names)
        return one("mux:3", names["Mine"], out=tmp_path).runs[0].performance

    assert [performance(0) + performance(1), performance(0) + performance(1)] == pytest.approx(
        [1, 1]
    )
    assert len(read_store(tmp_path)) == 2


def test_a_worker_needs_no_file(mine, tmp_path):
    e = Experiment.of("mux:3", settings={"learner": mine}, runs=1, trials=20, against=None)
    plan = PlannedRun(0, Setup(e.problem, e.parameters, None, e.record_every), 0, 0, 20, False)
    shared = shared_part(plan)
    for name in ("mine.py", "helper.py"):
        (tmp_path / name).unlink()
    assert simulate_on_worker(ENGINE, shared, *plan[2:-1]) == run_experiments([e])[0].runs[0]


def test_processes_give_the_same_runs_as_one_thread(mine):
    experiments = [
        Experiment.of("mux:3", settings={"learner": learner}, runs=2, trials=30, record_every=30)
        for learner in (Twin, mine, "xcsf", "xcs")
    ]
    alone, together = (run_experiments(experiments, jobs=jobs) for jobs in (1, 2))
    assert [each.runs for each in alone] == [each.runs for each in together]
    assert pickle.loads(pickle.dumps(together[1])).runs == alone[1].runs


@pytest.mark.parametrize(
    ("helper", "message"),
    [
        ("ACTION = 1 / 0", r"helper.py, line 1: ZeroDivisionError.*run 0, trial 1\)"),
        ("ACTION = 2", r"mine.py, line 5: act gave 2, but an action must be .* 0 to 1"),
        ("ACTION = -1", "line 5: act gave -1"),
        ("ACTION = 0.5", "line 5: act gave 0.5"),
        ("ACTION = None", "line 5: act gave None"),
    ],
)
def test_an_error_names_the_line_and_keeps_finished_runs(mine, tmp_path, helper, message):
    (tmp_path / "helper.py").write_text(helper)
    plan = {"problems": "mux:3", "runs": 2, "trials": 20, "grid": {"learner": [Passive, mine]}}
    with pytest.raises(InputError, match=message):
        sweep(plan, jobs=1, out=tmp_path / "out")
    assert [len(arm.runs) for arm in read_store(tmp_path / "out")] == [2]


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"learner": "xcsff"}, {}, "did you mean 'xcsf'"),
        ({"learner": "absent.py:Mine"}, {}, "there is no file"),
        ({"learner": "json:Mine"}, {}, "class 'Mine'"),
        ({"learner": "json:JSONDecoder"}, {}, "is no learner"),
        ({"learner": "xcsf", "mu": 0.1}, {}, "does not take mu"),
        ({"learner": TREE}, {}, "needs --folds or --test"),
        ({"learner": TREE, "max_dept": 2}, {"folds": 2}, "did you mean 'max_depth'"),
        ({"learner": Passive, "mutation": len}, {}, "works only in xcslab's own"),
        ({"learner": Passive, "condensation_trials": 5}, {}, "condense"),
        ({"learner": Passive}, {"until": "mastered"}, "use --until solved"),
        ({"learner": Passive}, {"compact": True}, "gives its rules"),
    ],
)
def test_what_cannot_work_is_refused(settings, options, message):
    with pytest.raises(InputError, match=message):
        run("mux:3", settings=settings, runs=1, trials=20, jobs=1, **options)


def test_settings_that_are_not_ours_reach_the_class():
    seen = []

    class Curious(Passive):
        def learn(self, reward, done):
            seen.append(self.settings)

    given = {"depth": "3", "mode": "Fast", "greedy": "true", "population_size": "50"}
    results = one("mux:3", Curious, 1, settings=given)
    assert [getattr(seen[0], name) for name in given] == [3, "Fast", True, 50]
    assert results.to_dict()["parameters"].items() >= {"learner": "Curious", "depth": 3}.items()


@pytest.mark.parametrize("name", ["mux:3", "real-mux:3", "woods1"])
def test_xcsf_learns(name):
    trials, settings = 150 if name == "woods1" else 1500, {"population_size": 100}
    (result,) = one(name, "xcsf", trials, settings=settings, record_every=trials).runs
    assert result.mean_loss < (0.9 if name == "woods1" else 0.4)
    assert 0 < result.macroclassifiers <= 100
    assert name != "mux:3" or (result.mastered_at and result.percent_optimal >= 50)


def test_classifiers_and_classes_are_ranked_on_the_same_folds(data, tmp_path):
    arms = {
        "tree": {"learner": TREE, "max_depth": "1"},
        "majority": {"learner": "sklearn.dummy:DummyClassifier"},
        "xcsf": {"learner": "xcsf"},
        "UCS": {"learner": "ucs"},
    }
    plan = {"problems": data, "folds": 2, "runs": 2, "trials": 40, "arms": arms}
    swept = sweep(plan | {"settings": {"population_size": 50}}, jobs=1, out=tmp_path)
    tree, majority, *_ = (arm.results for arm in swept.arms)
    assert tree.values("test_accuracy").tolist() == [1, 1]
    assert majority.values("test_accuracy") == pytest.approx([2 / 3] * 2)
    assert len(swept.ranking.ranks) == len(read_store(tmp_path)) == 4
    json.dumps(swept.to_dict(), allow_nan=False)
    assert "fitted to all the rows at once" in write_sweep_report(swept, tmp_path).read_text()
    assert "100.0% of the test rows" in write_run_report(tree, tmp_path / "tree").read_text()


def test_no_test_row_is_learnt_from(data):
    class Memory(Passive):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.known = {}

        def act(self, situation, explore):
            self.key = situation.tobytes()
            self.action = self.known.get(self.key, 0)
            return self.action

        def learn(self, reward, done):
            self.known[self.key] = self.action if reward else 1 - self.action

    (result,) = one(data, Memory, 200, folds=3).runs
    assert min(result.class_performance) == 1
    assert result.test_accuracy_unseen < 0.75


def test_a_learner_without_rules_is_given_no_population_size():
    shown = str(one("mux:3", Passive, 10))
    assert "Passive, seed 0" in shown
    assert "N =" not in shown
