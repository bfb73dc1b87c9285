"""`scale`: its search and its rules on made-up measurements, and then on real runs."""

import json
import math

import numpy as np
import pytest
from scipy.stats import linregress, t
from typer.testing import CliRunner

from xcs_sim import predict, run, scale
from xcs_sim.experiments import executors
from xcs_sim.prediction.min_population import Ladder, climb
from xcs_sim.scaling.estimates import slope, threshold_interval
from xcs_sim.scaling.members import members_of, specs_of
from xcs_sim.scaling.verdicts import judged
from xcs_sim.validation.statistics import Interval
from xcs_theory import InputError
from xcslab.cli.app import app

SMALL = {"runs": 5, "trials": 3000}


@pytest.mark.parametrize(
    ("family", "spec"),
    [
        ("mux", "mux:3"),
        ("corridor", "corridor:3"),
        ("hidden-parity:K,20", "hidden-parity:3,20"),
        ("hidden-parity:2, l", "hidden-parity:2,3"),
        ("count-ones:k,k", "count-ones:3,3"),
        ("mux:K@noise=flip:0.1", "mux:3@noise=flip:0.1"),
        ("a,b/{}.csv", "a,b/3.csv"),
    ],
)
def test_the_size_goes_where_the_family_says(family, spec):
    assert specs_of(family, [3, 3]) == {3: spec}


@pytest.mark.parametrize(
    ("family", "sizes", "keywords", "message"),
    [
        ("hidden-parity", [3], {}, "hidden-parity:K,6"),
        ("hidden-parity:K,L", [3], {}, "one letter"),
        ("mux:6", [3], {}, "where the size goes"),
        ("mux", [], {}, "list of whole numbers"),
        ("mux", [6, 7], {}, "mux:7"),
        ("mux", [6.5], {}, "whole number"),
        ("mux", [6], {"settings": {"Population-Size": 9}}, "max-population"),
        ("mux", [6, 20], {"goal": "mastered"}, "mastery is not measured"),
        ("mux", [6], {"max_population": 3}, "nearest is 4"),
    ],
)
def test_bad_input_is_refused(family, sizes, keywords, message):
    with pytest.raises(InputError, match=message):
        scale(family, sizes, **keywords)


@pytest.mark.parametrize("threshold", [1, 37, 100, 101, 900, 1000, 1001])
def test_the_ladder_finds_a_threshold_to_within_a_step(threshold):
    ladder = Ladder(100, 4, 1000)
    climb([ladder], lambda cases: [size >= threshold for _, size in cases])
    if threshold > 1000:
        assert ladder.lowest is None
    else:
        assert max(threshold, 4) <= ladder.size(ladder.lowest) <= max(threshold * 1.2, 4)


def test_the_interval_covers_a_known_threshold():
    generator, covered = np.random.default_rng(0), 0

    def tried(size, runs):
        # 80% at N = 500, on a curve that is not logistic.
        counts.append((size, runs, generator.binomial(runs, 1 - 0.2 ** ((size / 500) ** 3))))
        return counts[-1][2] >= 0.8 * runs

    for _ in range(60):
        ladder, counts = Ladder(int(generator.integers(100, 3000)), 4, 50_000), []
        climb([ladder], lambda cases: [tried(size, 10) for _, size in cases])
        least = ladder.size(ladder.lowest)
        tried(least, 20)
        tried(2 * least, 20)
        _, low, high = threshold_interval(sorted(counts), least, 0.95)
        assert high < 3 * low
        covered += low <= 500 <= high
    assert covered >= 53  # at 95%, fewer has a chance of 1%


def test_a_slope_has_students_interval_unless_the_points_are_vaguer():
    places, values = [1, 2, 3, 5], [3.0, 11.0, 25.0, 260.0]
    line = linregress(places, np.log(values))
    half = t.ppf(0.975, 2) * line.stderr
    found = slope(places, [Interval(v, v, v) for v in values])
    assert found == pytest.approx((line.slope, line.slope - half, line.slope + half))
    # Weights of -1/2, 0 and 1/2, on logarithms known to within 1.
    vague = slope([0, 1, 2], [Interval(*np.exp([x, x - 1, x + 1])) for x in range(3)])
    assert vague == pytest.approx((1, 1 - 0.5**0.5, 1 + 0.5**0.5))
    assert slope([0, 1], [Interval(1, 1, 1)] * 2).high == math.inf


CENSORED = Interval(math.inf, 500, math.inf)


@pytest.mark.parametrize(
    ("law", "least", "necessary", "growth"),
    [
        ([10, 40, 160], [30, 120, 480], "holds", "holds"),
        ([10, 40, 160], [5, 20, 80], "fails", "holds"),
        ([10, 40, 160], [30, 300, 3000], "holds", "fails"),
        ([10, 10, 10], [30, 120, 480], "holds", "fails"),
        ([10, 40, 160], [10, 40, 320], "inconclusive", "inconclusive"),
        ([10, 12, 14], [30, 36, 42], "holds", "inconclusive"),
        ([10, 160], [30, 480], "inconclusive", "inconclusive"),
        ([10, 40, 160], [30, 120, CENSORED], "inconclusive", "inconclusive"),
        ([10, 20, 40, 160], [30, 60, 120, CENSORED], "holds", "inconclusive"),
        ([10, 20, 40, 50], [30, 60, 120, CENSORED], "holds", "fails"),
        ([10, 40, 160, None], [30, 120, 480, 500], "inconclusive", "inconclusive"),
    ],
)
def test_the_verdicts(law, least, necessary, growth):
    seen = [n if n is CENSORED else Interval(n, n / 1.1, n * 1.1) for n in least]
    claims = judged([{"niche_bound": value} if value else {} for value in law], seen, seen)
    verdicts = {claim.id: claim.verdict for claim in claims}
    assert (verdicts["niche_bound.necessary"], verdicts["niche_bound.growth"]) == (
        necessary,
        growth,
    )


def test_real_runs_bear_out_the_least_size_and_are_stored(tmp_path, monkeypatch):
    scaling = scale("parity", [2, 3], out=tmp_path, **SMALL)
    for size in scaling.sizes:
        k, least = size.member.size, size.population_size
        assert size.member.laws["optimal_size"] == 2 ** (k + 1)
        assert size.member.laws["niche_bound"] == pytest.approx(4 / 3 * math.log(20) * 2 ** (k + 1))
        for factor, solves in ((0.4, False), (2, True)):
            settings = size.to_dict()["parameters"] | {"population_size": round(least * factor)}
            times = run(size.spec, settings=settings, runs=9, trials=3000)
            assert np.isfinite(np.median(times.values("solved_at"))) == solves
        assert not {r.experiment.seed for r in size.tried} & {r.experiment.seed for r in size.fresh}
    assert {claim.verdict for claim in scaling.claims} == {"inconclusive"}
    assert "<table" in scaling._repr_html_()
    with pytest.raises(AttributeError):
        scaling.added = 1

    monkeypatch.setattr(executors, "simulate", None)
    assert scale("parity", [3, 2], out=tmp_path, **SMALL).to_dict() == scaling.to_dict()


def test_the_command_keeps_a_censored_size_censored(tmp_path):
    # 60 rules cannot hold the 128 of 6-bit parity.
    line = "scale hidden-parity:K,6 --sizes 1,6 --max-population 60 --trials 4000 --runs 5"
    more = ["--rewards", "100,0", "--out", str(tmp_path), "--json"]
    done = CliRunner().invoke(app, line.split() + more)
    easy, hard = json.loads(done.stdout)["sizes"]
    assert (easy["spec"], easy["censored"]) == ("hidden-parity:1,6", False)
    assert easy["population_size"] <= 60
    assert easy["parameters"]["epsilon_0"] < 10
    assert (hard["population_size"], hard["solved_at"], hard["censored"]) == (None, None, True)
    assert hard["population_size_interval"][1] is None
    assert "Bonferroni" in (tmp_path / "index.html").read_text()
    assert all((tmp_path / f"scaling.{kind}").stat().st_size for kind in ("png", "pdf", "svg"))


def test_a_sequential_family_is_discounted_as_its_advice_says():
    specs = specs_of("corridor", [20])
    keywords = {"advice": True, "goal": "solved", "trials": None, "time_limit": 5}
    (member,) = members_of(specs, {}, "standard", {}, **keywords)
    advised = predict("corridor:20").advice.settings["gamma"]
    assert member.experiment.problem.transitions.gamma == advised > 0.71
    assert member.experiment.parameters.gamma == advised
