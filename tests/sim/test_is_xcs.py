"""`is_xcs`: it passes correct programs, and each of its properties catches a mistake.

`python -m tests.benchmarks.is_xcs` runs the whole search on every mistake and on many seeds.
"""

import json
import re
import signal
from random import Random

import pytest
from typer.testing import CliRunner

from tests.oracles.entrant import Twin
from tests.oracles.mutants import BY_PROPERTY, FAIR, HELD_OUT, ONCE_MISSED, PLANTED, source, written
from xcs_sim.conformance import clock, learning, sequences
from xcs_sim.conformance.search import PROPERTIES
from xcs_theory.errors import InputError
from xcslab import assert_is_xcs, is_xcs
from xcslab.cli.app import app

UPDATES = ["action-set", "prediction-update", "error-update", "fitness-update", "best-action"]
# These take seconds to fail in plain Python, so the benchmark alone plants their mistakes.
SLOW = {"learning", "generalisation", "unseen-inputs", "symmetry", "estimates", "delayed-reward"}
SLOW |= {"exploration", "subsumed-offspring", "selection"}
needs_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs Unix timers")


class Guessing:
    def __init__(self, length, actions, seed, settings):
        self.actions, self.random = actions, Random(seed)

    def act(self, situation, explore):
        return self.random.randrange(self.actions)

    def learn(self, reward, done):
        pass


def test_the_kernel_has_every_property():
    found = assert_is_xcs(preset="xcslib", seed=3)
    assert [each.verdict for each in found.verdicts] == ["holds"] * len(PROPERTIES)


def test_every_property_has_a_mistake_and_every_edit_applies():
    assert list(BY_PROPERTY) == [each.name for each in PROPERTIES]
    for edit in [*PLANTED.values(), *HELD_OUT.values(), *BY_PROPERTY.values()]:
        compile(source(edit), "twin", "exec")


@pytest.mark.parametrize(
    ("name", "mistake"),
    [
        *((name, mistake) for name, mistake in BY_PROPERTY.items() if name not in SLOW),
        ("time-stamps", ONCE_MISSED["offspring get a time stamp of 0"]),
        ("crossover", ONCE_MISSED["crossover happens with chance 1 - chi"]),
        ("mutation-rate", ONCE_MISSED["mu is shared among the positions"]),
        ("subsumed-offspring", ONCE_MISSED["an absorbed offspring is lost"]),
    ],
)
def test_a_property_catches_its_mistake(name, mistake, tmp_path, monkeypatch):
    monkeypatch.setattr("xcs_sim.conformance.search._Search._shrink", lambda *_: None)
    monkeypatch.setattr(sequences, "MOST_TRIALS", 2000)
    found = is_xcs({"learner": written(tmp_path, mistake)}, only=[name])
    assert found.to_dict()["property"] == name


@pytest.mark.parametrize("name", ["generalisation", "unseen-inputs"])
def test_a_kernel_that_cannot_make_wildcards_does_not_generalise(name, monkeypatch):
    monkeypatch.setattr(learning, "_MOST_SLOWNESS", 1)
    monkeypatch.setattr(learning, "MOST_TRIALS", 640)
    found = is_xcs({"p_wildcard": 0, "mu": 0}, only=[name])
    assert found.to_dict()["property"] == name


@pytest.mark.parametrize("name", list(FAIR)[:3])
def test_other_versions_of_the_updates_pass(name, tmp_path):
    found = is_xcs({"learner": written(tmp_path, *FAIR[name])}, only=UPDATES)
    assert {each.verdict for each in found.verdicts} == {"holds"}


def test_a_ga_in_the_match_set_passes(tmp_path):
    learner = written(tmp_path, *list(FAIR.values())[3])
    found = is_xcs({"learner": learner}, only=["time-stamps", "niche-balance", "containment"])
    assert {each.verdict for each in found.verdicts} == {"holds"}


def test_covering_in_learn_is_not_taken_for_the_ga(tmp_path):
    late = (
        "        p, explore, ended =",
        "        self.action_set = self.action_set or self.match_set(self.string)[:1]\n"
        "        p, explore, ended =",
    )
    early = "self.match_set(self.string)\n        self.pred"
    uncovered = "[cl for cl in self.population if cl.matches(self.string)]\n        self.pred"
    learner = written(tmp_path, (early, uncovered), late)
    assert is_xcs({"learner": learner}, only=["time-stamps"]).verdicts[-1].verdict == "holds"


def test_a_learner_with_its_own_limit_passes_and_one_with_none_fails(tmp_path):
    for limit, verdict in (("90", "holds"), ("51", "fails")):
        learner = written(tmp_path, ("self.p.population_size", limit))
        assert (
            is_xcs({"learner": learner}, only=["population-limit"]).verdicts[1].verdict == verdict
        )


def test_a_single_step_learner_is_not_accused(tmp_path):
    learner = written(tmp_path, *list(FAIR.values())[2])
    found = is_xcs({"learner": learner}, only=["delayed-reward"])
    assert found.skipped == {
        "delayed-reward": "the learner seems to be for single-step problems only"
    }


def test_covering_only_empty_match_sets_is_no_fault(tmp_path):
    learner = written(tmp_path, *FAIR["covering only empty sets, and learning in every step"])
    found = is_xcs({"learner": learner}, only=["discounting", "delayed-reward"])
    assert not found.failures and "tries one action" in found.skipped["discounting"]


def test_a_failure_is_shrunk_to_the_first_length_that_shows_it(tmp_path):
    edit = ("self.p.population_size", "self.p.population_size + (len(self.string) >= 3)")
    with pytest.raises(AssertionError) as raised:
        assert_is_xcs({"learner": written(tmp_path, edit)})
    for words in ("hidden-parity:2,3", "at most N = 50", "added up to 51", "Look at: deletion"):
        assert words in str(raised.value)


def test_missing_rules_and_fields_are_named(tmp_path):
    assert "no rules()" in is_xcs({"learner": Guessing}, only=["covering"]).skipped["covering"]
    learner = written(tmp_path, *FAIR["with conditions and actions alone"])
    found = is_xcs({"learner": learner}, only=["error-update", "covering"])
    assert "Skipped error-update, because rules() gives no prediction." in str(found)
    assert found.verdicts[-1].verdict == "holds"


def test_a_crash_names_the_line(tmp_path):
    found = is_xcs({"learner": written(tmp_path, ("cl.experience += 1", "cl.experience += 0"))})
    assert found.failures[0].property == "no-crash"
    assert "mine.py, line" in found.failures[0].seen and "ZeroDivisionError" in str(found)


def work(ticks, depth=3):
    """Stands for CPU time spent deep in a call: it sends the timer's signal itself."""
    if depth:
        return work(ticks, depth - 1)
    for _ in range(ticks):
        signal.raise_signal(signal.SIGVTALRM)


class Slow(Guessing):
    def act(self, situation, explore):
        work(50)
        return super().act(situation, explore)


class Looping(Slow):
    def act(self, situation, explore):
        work(20)
        self.match_set()

    def match_set(self):
        while True:
            work(2)


@needs_timer
def test_an_endless_loop_is_named_and_slow_steps_are_not(monkeypatch):
    monkeypatch.setattr(clock, "HANG_SECONDS", 1e6)
    seen = is_xcs({"learner": Looping}).failures[0].seen
    assert re.match(
        r"match_set \(.*test_is_xcs.py, line \d+\), called by act .* still running", seen
    )
    assert not is_xcs({"learner": Slow}, only=["no-crash"]).failures


@needs_timer
def test_time_outside_the_learner_is_no_hang(monkeypatch):
    monkeypatch.setattr(clock, "HANG_SECONDS", 1e6)
    with clock.Clock(None).guarding({"mine.py"}):
        work(200)
    with pytest.raises(clock.Hung, match=r"^work"), clock.Clock(None).guarding({__file__}):
        work(200)


@needs_timer
def test_the_timer_itself_ends_a_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "HANG_SECONDS", 0.3)
    # The loop is the first line of the learner's that runs, so nothing else can use up the time.
    edit = ("        world = SimpleNamespace(", "        while True: pass\n        world = dict(")
    assert is_xcs({"learner": written(tmp_path, edit)}).failures[0].seen.startswith("__init__ (")


def test_a_search_goes_on_from_its_folder(tmp_path, monkeypatch):
    options = {"only": ["seed", "covering"], "out": tmp_path}
    with pytest.raises(AssertionError, match="The time ran out"):
        assert_is_xcs({"learner": Twin}, budget=1e-9, **options)
    first = is_xcs({"learner": Twin}, **options)
    monkeypatch.setattr("xcs_sim.conformance.drivers.OutsideDriver.watch", None)
    assert is_xcs({"learner": Twin}, **options).to_dict() == first.to_dict()
    with pytest.raises(TypeError):
        is_xcs({"learner": Twin}, seed=1, **options)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"settings": {"learner": "ucs"}}, "UCS is told the right answers"),
        ({"settings": {"learner": "sklearn.tree:DecisionTreeClassifier"}}, "told the right"),
        ({"settings": Twin}, "in a mapping"),
        ({"only": ["mutaton"]}, "did you mean 'mutation'"),
        ({"budget": 0}, "above 0"),
        ({"budget": True}, "above 0"),
    ],
)
def test_bad_input_is_explained(arguments, words):
    with pytest.raises(InputError, match=words):
        is_xcs(**arguments)


def test_the_command_prints_json_and_is_strict(tmp_path):
    learner = written(tmp_path, BY_PROPERTY["population-limit"])
    arguments = ["falsify", "is-xcs", "--set", f"learner={learner}", "--json", "--strict"]
    done = CliRunner().invoke(app, arguments)
    shown = json.loads(done.stdout)
    assert (done.exit_code, shown["property"]) == (1, "population-limit")
    assert shown["counterexample"] == "parity:1" and shown["tried"] >= 3


def test_an_action_without_rules_is_not_given_a_prediction(tmp_path, monkeypatch):
    """One rule without # matches one input and action, so the other three have none."""
    monkeypatch.setattr("xcs_sim.conformance.search._Search._shrink", lambda *_: None)
    monkeypatch.setattr(sequences, "MOST_TRIALS", 2000)
    edit = ("[vars(cl) for cl in self.population]", "[vars(cl) for cl in self.population[:1]]")
    found = is_xcs({"learner": written(tmp_path, edit)}, only=["discounting"])
    assert found.failures[0].seen.endswith("no rule with that action matched that input")
