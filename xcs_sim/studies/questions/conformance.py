"""Do public XCS programs have the properties that `falsify is-xcs` checks?"""

import importlib
import random
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from math import nan
from typing import Any, NamedTuple

from numpy.typing import NDArray

from xcs_sim.conformance.outcome import Conformance
from xcs_sim.conformance.search import PROPERTIES, is_xcs
from xcs_sim.studies.criteria import Criterion, exactly, known
from xcs_sim.studies.study import Exhibit, Lab, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval

Found = Mapping[str, Conformance]


class HosfordXcs:
    """Hosford's package `xcs`, taken through the steps of its `ClassifierSet.run`."""

    def __init__(self, length: int, actions: int, seed: int, settings: Any) -> None:
        random.seed(seed)
        package = importlib.import_module("xcs")
        algorithm = package.XCSAlgorithm()
        vars(algorithm).update(
            max_population_size=settings.population_size,
            learning_rate=settings.beta,
            accuracy_coefficient=settings.alpha,
            error_threshold=settings.epsilon_0,
            accuracy_power=settings.nu,
            discount_factor=settings.gamma,
            ga_threshold=settings.theta_ga,
            crossover_probability=settings.chi,
            mutation_probability=settings.mu,
            deletion_threshold=settings.theta_del,
            fitness_threshold=settings.delta,
            subsumption_threshold=settings.theta_sub,
            wildcard_probability=settings.p_wildcard,
            do_ga_subsumption=settings.ga_subsumption != "off",
            do_action_set_subsumption=settings.as_subsumption,
            # By default it looks ahead by the chosen action's prediction, and not by the greatest.
            idealization_factor=1,
        )
        self._bits = package.bitstrings.BitString
        self._model = package.ClassifierSet(algorithm, range(actions))
        self._exploit_updates = settings.exploit_updates
        self._previous: Any = None

    def act(self, situation: NDArray[Any], explore: bool) -> int:
        self._model.algorithm.exploration_probability = float(explore)
        self._learning = explore or self._exploit_updates
        self._match_set = self._model.match(self._bits("".join(map(str, situation.tolist()))))
        return int(self._match_set.select_action())

    def learn(self, reward: float, done: bool) -> None:
        if self._learning:
            if self._previous is not None:
                self._match_set.pay(self._previous)
                self._previous.apply_payoff()
            self._match_set.payoff = reward
            if done:
                self._match_set.apply_payoff()
        self._previous = None if done else self._match_set

    def rules(self) -> list[dict[str, Any]]:
        same = "action", "prediction", "error", "fitness", "experience", "numerosity"
        return [
            {name: getattr(rule, name) for name in same}
            | {"condition": str(rule.condition), "set_size": rule.action_set_size}
            for rule in self._model
        ]


class _Peer(NamedTuple):
    """`module` is what it is imported as, and `package` what it is installed as."""

    learner: str | type
    module: str
    package: str


_PEERS = {
    "xcsf": _Peer("xcsf", "xcsf", "xcsf"),
    "scikit-XCS": _Peer("scikit-xcs", "skXCS", "scikit-xcs"),
    "xcs": _Peer(HosfordXcs, "xcs", "xcs"),
}
_OURS = "xcslab"


class _Cause(NamedTuple):
    effect: str
    source: str


# Each was read in that version's source, and then seen without our adapter.
_CONFIRMED = {
    ("scikit-XCS", "1.0.8", "reproduction"): _Cause(
        "discards offspring that crossover and mutation left unchanged",
        "In `ClassifierSet.py`, `runGA` inserts the two offspring only if crossover or mutation "
        "changed one of them. In Butz & Wilson's algorithm an unchanged offspring raises its "
        "parent's numerosity, which is how fit rules multiply. The test is explicit, so this looks "
        "like a choice. We did not measure its effect on learning.",
    ),
    ("scikit-XCS", "1.0.8", "no-crash"): _Cause(
        "raises an error when every prediction is negative",
        "In `PredictionArray.py`, `bestActionWinner` starts its search for the greatest prediction "
        "at 0. If all predictions are below 0, none equals that value, and taking the first of no "
        "actions raises IndexError. Its own `fit` pays only 0 and `max_payoff`, so users of `fit` "
        "with a positive `max_payoff` do not meet this.",
    ),
}


def _gather(lab: Lab) -> Found:
    installed = {name: peer.learner for name, peer in _PEERS.items() if find_spec(peer.module)}
    learners: dict[str, str | type] = {_OURS: "xcs", **installed}
    return {
        name: is_xcs(
            {"learner": learner},
            seed=lab.seed,
            out=lab.out,
            only=lab.size(None, ["seed"]),
            every=True,
            progress=lab.part(place, len(learners)).progress,
        )
        for place, (name, learner) in enumerate(learners.items())
    }


def _is_whole(result: Conformance) -> bool:
    return result.finished and len(result.verdicts) == len(PROPERTIES)


def _broken(name: str, found: Found, _: float) -> Interval:
    return known(len(found[name].failures) if name in found and _is_whole(found[name]) else nan)


def _present(found: Found) -> Iterator[Exhibit]:
    versions = {name: version(peer.package) for name, peer in _PEERS.items() if name in found}
    labels = {name: f"{name} {versions.get(name, '')}".strip() for name in found}
    rows = zip(*(result.verdicts for result in found.values()), strict=True)
    yield Sheet(
        "properties",
        "Each property in each program",
        ("property", "meaning", *labels.values()),
        [(row[0].property, row[0].statement, *(each.verdict for each in row)) for row in rows],
        "A property is not reached if the program raised an error while it was being checked.",
    )
    skipped = [(n, *each) for n, result in found.items() for each in result.skipped.items()]
    if skipped:
        yield Sheet("skipped", "Skipped properties", ("program", "property", "reason"), skipped)

    departures = []
    for name, result in found.items():
        causes = [
            _CONFIRMED.get((name, versions.get(name, ""), f.property)) for f in result.failures
        ]
        for failure, cause in zip(result.failures, causes, strict=True):
            seen = f"{labels[name]} fails `{failure.property}` on `{failure.problem}`"
            seen += "".join(f" when {change}" for change in failure.changes)
            unconfirmed = "We have not traced this in its source, and our adapter may be the cause."
            yield Remark(f"{seen}. {cause.source if cause else unconfirmed}", {})
        if effects := " and ".join(cause.effect for cause in causes if cause):
            departures.append(f"{labels[name]} {effects}")
    clean = [name for name in versions if _is_whole(found[name]) and not found[name].failures]
    passed = f"no fault was found in {' or '.join(clean)}" if clean else "none passed every test"
    absent = " and ".join(name for name in _PEERS if name not in found)
    yield Remark(
        f"In tests of public programs against the published XCS algorithm, {passed}"
        + "".join(f", while {words}" for words in departures)
        + "."
        + f" Not installed, and so left out: {absent}." * bool(absent),
        {
            f"{name.lower()}-conforms": "fails" if found[name].failures else "holds"
            for name in versions
            if _is_whole(found[name])
        },
        headline=True,
    )


STUDY = Study(
    "conformance",
    "Do public XCS programs follow the published algorithm?",
    f"""`xcslab falsify is-xcs` holds a learner to {len(PROPERTIES)} properties that follow from
    Butz & Wilson's description of XCS. Here it checks our own XCS and three programs from PyPI:
    Preen's xcsf, Zhang and Urbanowicz's scikit-XCS, and Hosford's xcs. They come with the
    extra `peers`, and one that is not installed is left out.

    Each program runs through a short adapter, on binary inputs, and gets our parameters as far as
    it has them. The package xcs is set to look ahead by the greatest prediction, which is not its
    default. The search goes on after a failure, so that every property is tried.

    A property that holds is one for which these runs found no counterexample. A failure is a
    departure from the description, and does not show that a program learns worse. We had read
    parts of these programs' source before we wrote the properties.""",
    [
        Criterion(
            f"{name.lower()}-conforms",
            "our own",
            f"{name} breaks none of the properties that can be checked in it.",
            "the number of broken properties",
            exactly(0),
            partial(_broken, name),
        )
        for name in (_OURS, *_PEERS)
    ],
    _gather,
    _present,
)
