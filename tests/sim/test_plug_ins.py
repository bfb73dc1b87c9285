import json
import pickle
import re
import subprocess
from pathlib import Path

import cloudpickle
import pytest

from tests.cli.harness import COMMAND
from tests.sim import operators
from tests.sim.operators import roulette as operators_roulette
from tests.sim.test_kernel_distributions import largest_shift
from tests.sim.test_simulation import whole
from xcs_sim import Simulation, read_store, run, sweep
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.runs.running import Run
from xcs_theory import InputError, load_problem

FILE = operators.__file__
EXAMPLES = Path(__file__).parents[2] / "examples"
STEEP = "LOW = {}\ndef steep(rule, settings):\n    return 1.0 if rule.error < 10 else LOW\n"


@pytest.mark.parametrize(
    ("problem", "trials"), [("mux:11", 3000), ("mux:70", 500), ("woods1", 100)]
)
def test_operators_that_draw_as_the_built_in_ones_make_the_same_run(problem, trials):
    built_in = {"accuracy": "exponential", "crossover": "two-point", "gradient": True}
    own = {
        "accuracy": operators.exponential,
        "crossover": f"{FILE}:two_point",
        "selection": "tests.sim.operators:roulette",
        "subsumer": operators.accurate,
        "exploration": operators.anything,
        "prediction_rate": f"{EXAMPLES}/gradient.py:gradient",
    }
    shared = {"as_subsumption": True, "epsilon_0": 50, "p_wildcard": 0.9 if trials == 500 else 0.33}
    ends = [
        whole(Simulation(problem, settings=shared | settings, against=None).step(trials).result())
        for settings in (built_in, own, own | {"height": 0.5})
    ]
    assert ends[0] == ends[1] != ends[2]


def test_a_mutation_and_a_vote_learn_as_the_built_in_ones():
    def measured(**settings):
        results = run("mux:6", settings=settings | {"population_size": 150}, runs=200, trials=1000)
        return [(r.performance, r.macroclassifiers, r.specificity) for r in results.runs]

    own = measured(mutation=operators.niche, deletion=operators.t3)
    assert largest_shift(measured(), own) < 4
    assert largest_shift(measured(deletion="t2"), own) > 4 < largest_shift(measured(mu=0.08), own)


def test_biased_exploration_with_no_chance_to_explore_keeps_to_the_best_action():
    rules = [{"condition": "###", "action": a, "prediction": 2000 - 3000 * a} for a in (0, 1)]
    settings = {"exploration": f"{EXAMPLES}/biased_exploration.py:biased", "theta_ga": 1e9}
    tried = [
        Simulation("mux:3", settings=settings | {"p_explore": chance}, population=rules)
        .step(100).population().experience.tolist()
        for chance in (0, 1)
    ]  # fmt: skip
    assert tried[0] == [100, 0] and min(tried[1]) > 30


@pytest.mark.parametrize(
    ("slot", "name", "fault", "message"),
    [
        ("deletion", "bad_vote", 1, "returned -1.0"),
        ("deletion", "bad_vote", 2, "returned nan"),
        ("deletion", "bad_vote", 3, "raised FloatingPointError"),
        ("deletion", "bad_vote", 4, "raised ValueError"),
        ("selection", "bad_index", 0, "raised IndexError"),
        ("selection", "bad_index", 1, "an index from 0"),
        ("selection", "bad_index", 2, "returned 0.5"),
        ("mutation", "bad_symbol", None, "left a bad symbol"),
        ("accuracy", "misspelt", None, "there is no eror"),
        ("accuracy", "untyped", None, "cannot compile"),
        ("accuracy", "wordy", None, "must return a finite number"),
        ("accuracy", "unseeded", None, "the run's seed"),
        ("accuracy", "unseeded_numpy", None, "would not follow"),
        ("accuracy", "meddling", None, "cannot change error"),
        ("accuracy", "undefined", None, "read settings.epsilon_0"),
        ("accuracy", "importing", None, "move this import"),
        ("mutation", "hashed", None, "write -1"),
        ("selection", "chosen", None, "rng has only"),
        ("selection", "many", None, "one number each"),
        ("accuracy", "endless", None, "calls itself"),
        ("accuracy", "short", None, "takes (rule, settings)"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(slot, name, fault, message):
    lines = Path(FILE).read_text().splitlines()
    (line,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"# {message}"))
    settings = {slot: f"{FILE}:{name}", "population_size": 20}
    with pytest.raises(InputError, match=re.escape(f"{FILE}, line {line}:")) as raised:
        run("mux:6", settings=settings | ({} if fault is None else {"fault": fault}), runs=2)
    assert message in str(raised.value)


def test_another_process_loads_array_arithmetic_from_the_cache_and_prints_only_json():
    settings = {"selection": f"{FILE}:greedy"}
    (here,) = run("mux:3", settings=settings, runs=1, trials=200).runs
    line = COMMAND, "run", "mux:3", "--runs=1", "--trials=200", f"--set=selection={FILE}:greedy"
    assert json.loads(subprocess.check_output([*line, "--json"]))["runs"] == [here.to_dict()]


def test_a_vote_that_deletes_every_new_rule_does_not_hang():
    simulation = Simulation(
        "mux:11", settings={"deletion": operators.bad_vote, "fault": 0, "population_size": 4}
    )
    for _ in range(2):
        with pytest.raises(InputError, match="covering never ends"):
            simulation.step(1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef steep(:\n", r"mine.py, line 2: SyntaxError"),
        ("\nimport nothing_of_the_kind\n", r"mine.py, line 2: ModuleNotFoundError"),
        ("def steap(rule, settings): pass", "did you mean 'steap'"),
        ("def steep(rule, settings, beta=1): pass", "read settings.beta"),
    ],
)
def test_a_file_that_does_not_load_is_explained(text, message, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=message):
        run("mux:3", settings={"accuracy": f"{tmp_path}/mine.py:steep"})


def test_an_edit_never_serves_old_runs_and_files_bring_no_code(tmp_path):
    mine, marker = tmp_path / "mine.py", tmp_path / "imported"
    settings, regrets = {"accuracy": f"{mine}:steep"}, []
    for low in (0.01, 0.99):
        mine.write_text(STEEP.format(low) + f"open({str(marker)!r}, 'w').close()\n")
        regrets.append(run("mux:6", settings=settings, runs=1, trials=2000, out=tmp_path).runs[0])
    assert regrets[0] != regrets[1]
    simulation = Simulation("mux:6", settings=settings).step(100)
    simulation.save(tmp_path / "run.npz")

    marker.unlink()
    sources = [arm.identity["parameters"]["accuracy"]["source"] for arm in read_store(tmp_path)]
    assert [STEEP.format(low) in text for low, text in zip((0.01, 0.99), sources, strict=True)] == [
        True
    ] * 2
    opened = Simulation.restore(tmp_path / "run.npz")
    assert opened.population().equals(simulation.population()) and not marker.exists()
    with pytest.raises(InputError, match="give it again"):
        opened.step()
    with pytest.raises(InputError, match="saved with a different"):
        Simulation.restore(tmp_path / "run.npz", {"accuracy": operators.exponential})
    resumed = Simulation.restore(tmp_path / "run.npz", settings)
    assert whole(resumed.step(500).result()) == whole(simulation.step(500).result())


def test_a_function_with_no_file_runs_and_travels_by_value():
    names = {}
    exec("def make(low):\n return lambda rule, settings: 1.0 if rule.error < 10 else low", names)
    first, second = (Simulation("mux:6", settings={"accuracy": names["make"](x)}) for x in (0.1, 1))
    assert json.dumps(first.parameters.key()) != json.dumps(second.parameters.key())
    sent = Run(pickle.loads(cloudpickle.dumps(first._run.setup)), 0, 0)
    sent.advance(500)
    assert sent.result(True) == first.step(500).result() != second.step(500).result()


def test_a_sweep_finds_an_operator_beside_its_file_and_varies_its_parameter(tmp_path):
    (tmp_path / "Mine.py").write_text(STEEP.replace("else LOW", "else settings.Low").format(0))
    (tmp_path / "plan.toml").write_text(
        'problems = ["mux:6"]\nruns = 1\ntrials = 500\n'
        '[settings]\naccuracy = "Mine.py:steep"\n[grid]\nLow = [0.01, 1]\n'
    )
    first, second = (arm.results for arm in sweep(tmp_path / "plan.toml").arms)
    assert first.runs != second.runs
    assert second.to_dict()["parameters"].items() >= {"accuracy": "steep", "Low": 1}.items()


def source_of(text, folder, name="mine.py"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    settings = {"accuracy": f"{folder / name}:own"}
    return parameters_for(load_problem("mux:3"), settings=settings).accuracy.source


@pytest.mark.parametrize(
    "text",
    [
        "def by(k): return lambda x: k * x\na, b, c = by(1), by(2), by(VALUE)\n"
        "def own(rule, settings): return a(1) + b(1) + c(1)",
        "from numpy import ones\nW = ones(2000)\nW[1000] = VALUE\n"
        "def at(i, table=W): return table[i]\n"
        "def own(rule, settings): return at(1000) + ones(1)[0]",
        "def helper(): return VALUE\ndef own(rule, settings): return helper()",
    ],
)
def test_all_that_an_operator_reads_is_in_its_source(text, tmp_path):
    first, second = (source_of(text.replace("VALUE", v), tmp_path, "operator.py") for v in "12")
    assert first != second


def test_each_file_gets_its_own_neighbours(tmp_path):
    for value in "123":
        (folder := tmp_path / str(value == "1")).mkdir(exist_ok=True)
        (folder / "common.py").write_text(f"LOW = {value}")
        text = "from common import LOW\ndef own(rule, settings): return LOW"
        assert f"LOW = {value}" in source_of(text, folder)


def test_a_selection_may_change_its_copy_of_the_rules():
    def scribbling(rules, rng, settings):
        index = operators_roulette(rules, rng, settings)
        rules.fitness[0] = 99.0
        return index

    ends = [
        Simulation("mux:6", settings={"selection": s}).step(500) for s in (scribbling, "roulette")
    ]
    assert ends[0].result() == ends[1].result()


def test_the_generator_has_the_distributions_that_it_names():
    def tails(predictions, rng, settings):
        return (rng.normal(10, 2) > 12) + 2 * (rng.uniform(2, 6) > 5)

    rules = [{"condition": "##", "action": action, "prediction": 0} for action in range(4)]
    simulation = Simulation(
        "decoder:2", settings={"exploration": tails, "theta_ga": 1e9}, population=rules
    )
    shares = simulation.step(40_000).population().experience / 40_000
    expected = [a * b for b in (0.75, 0.25) for a in (0.8413, 0.1587)]
    assert shares.tolist() == pytest.approx(expected, abs=0.01)
