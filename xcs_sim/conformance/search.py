"""`is_xcs`: check each property, confirm a failure on fresh seeds, and shrink its problem."""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from inspect import getmembers, isfunction
from pathlib import Path
from typing import Any
from zlib import crc32

from xcs_sim.conformance import (
    clock,
    discovery,
    learning,
    mutation,
    removal,
    sequences,
    subsumption,
    updates,
)
from xcs_sim.conformance.drivers import crash
from xcs_sim.conformance.outcome import Conformance, Failure, Verdict
from xcs_sim.conformance.properties import (
    Case,
    CrashError,
    Property,
    UndecidedError,
    ViolationError,
)
from xcs_sim.conformance.subject import FIRST_CASE, Subject
from xcs_sim.experiments.experiment import require_budget, require_whole
from xcs_sim.learners.parameters import system_name
from xcs_sim.learners.sources import digest
from xcs_sim.runs.running import ENGINE
from xcs_theory.atomic import write_file
from xcs_theory.errors import InputError, unknown

RUNS = Property(
    "no-crash",
    "The learner runs without an error",
    lambda subject, case, seed: subject.meet(),
    [FIRST_CASE],
    exact=True,
)
# Single mechanisms come before whole runs, since their failures say best where the fault is.
PROPERTIES = (
    *(RUNS, learning.SEEDED, removal.LIMIT),
    *(*updates.PROPERTIES, *discovery.PROPERTIES, *mutation.PROPERTIES),
    *(*removal.PROPERTIES, *subsumption.PROPERTIES),
    *(*learning.PROPERTIES, *sequences.PROPERTIES),
)
# A failure that chance could explain must recur on two of three fresh seeds.
_FRESH_SEEDS, _RECURRENCES = 3, 2

# How one check ended: "holds", "undecided", "fails", "crashes" or "hangs", and then its words.
Ending = list[str]


class _Search:
    """`file` keeps the ending of each finished check, so that a later search can go on."""

    def __init__(self, subject: Subject, seed: int, out: Path | None) -> None:
        self.subject, self.seed, self.tried = subject, seed, set[tuple[str, Case]]()
        self.failures: dict[str, Failure] = {}
        self.endings: dict[str, Ending] = {}
        self.file = out and out / f"is-xcs-{self._identity()[:16]}.json"
        if self.file and self.file.exists():
            try:
                self.endings = dict(json.loads(self.file.read_bytes()))
            except (ValueError, TypeError):
                raise InputError(f"{self.file} is damaged; delete it to start again") from None

    def _identity(self) -> str:
        subject, checks = self.subject, sorted(Path(__file__).parent.glob("*.py"))
        learner = subject.parameters.key(), subject.preset, sorted(subject.named)
        code = ENGINE, [digest(path.read_bytes()) for path in checks]
        return digest(json.dumps([learner, code, self.seed], sort_keys=True).encode())

    def _check(self, prop: Property, case: Case, attempt: int) -> Ending:
        # Properties get the same seed, so that they can share a run.
        seed = crc32(f"{self.seed} {attempt}".encode())
        try:
            prop.check(self.subject, case, seed)
        except UndecidedError as error:
            return ["undecided", str(error)]
        except ViolationError as error:
            return ["crashes" if isinstance(error, CrashError) else "fails", *error.args]
        except clock.Hung as place:
            seen = f"{place} was still running after {clock.HANG_SECONDS:g} CPU seconds in one step"
            return ["hangs", *crash(seen).args]
        return ["holds"]

    def _ending(self, prop: Property, case: Case, attempt: int) -> Ending:
        key = f"{prop.name} {[*prop.cases, *prop.smaller].index(case)} {attempt}"
        # The first meeting tells the search what the rules hold, so it is never left out.
        if key not in self.endings or prop is RUNS:
            self.endings[key] = self._check(prop, case, attempt)
            if self.file:
                write_file(self.file, json.dumps(self.endings))
        self.tried.add((prop.name, case))
        return self.endings[key]

    def _confirmed(self, prop: Property, case: Case) -> Ending:
        first = self._ending(prop, case, 0)
        if first[0] != "fails" or prop.exact:
            return first
        failed = 0
        for attempt in range(1, _FRESH_SEEDS + 1):
            failed += self._ending(prop, case, attempt)[0] == "fails"
            if failed == _RECURRENCES:
                return first
            if attempt - failed > _FRESH_SEEDS - _RECURRENCES:
                break
        return ["holds"]

    def _note(self, prop: Property, case: Case, ending: Ending) -> None:
        name = prop.name if ending[0] == "fails" else RUNS.name
        settings = self.subject.own_settings(case)
        _, expected, seen, look_at = ending
        if case.yields and (kept := sorted(self.subject.named - {"learner"})):
            look_at += (
                f". This check keeps your settings ({', '.join(kept)}), which may be the cause"
            )
        self.failures[name] = Failure(
            name,
            case.spec,
            case.description,
            tuple(case.changes),
            settings,
            expected,
            seen,
            look_at,
        )

    def _lacks(self, prop: Property) -> str | None:
        fields = self.subject.fields
        if prop.needs and not fields:
            return "the learner gives no rules()"
        if missing := [name for name in prop.needs if name not in fields]:
            return f"rules() gives no {missing[0]}"
        if prop.stepwise and self.subject.has_own("after_update"):
            return "your after_update may change any rule in any step"
        return None

    def judge(self, prop: Property, tick: Callable[[float], None]) -> Verdict:
        if reason := self._lacks(prop):
            return Verdict(prop.name, prop.statement, "skipped", reason)
        undecided = []
        for number, case in enumerate(prop.cases):
            tick(number / len(prop.cases))
            kind, *words = ending = self._confirmed(prop, case)
            if kind == "undecided":
                undecided += words
            elif kind != "holds":
                self._note(prop, case, ending)
                self._shrink(prop, kind)
                return Verdict(
                    prop.name, prop.statement, "fails" if kind == "fails" else "not reached"
                )
        if len(undecided) == len(prop.cases):
            return Verdict(prop.name, prop.statement, "skipped", undecided[0])
        return Verdict(prop.name, prop.statement, "holds")

    def _shrink(self, prop: Property, kind: str) -> None:
        """Another kind of failure would be another fault. Each hang would cost too long a wait."""
        for case in () if kind == "hangs" else prop.smaller:
            if (ending := self._confirmed(prop, case))[0] == kind:
                self._note(prop, case, ending)
                return

    def verdicts(
        self, chosen: Sequence[Property], every: bool, progress: Callable[[float], None]
    ) -> Iterator[Verdict]:
        for number, prop in enumerate(chosen):

            def tick(share: float, done: int = number) -> None:
                progress((done + share) / len(chosen))

            yield self.judge(prop, tick)
            if self.failures and (prop is RUNS or not every):
                return


def _files_of(learner: type) -> set[str]:
    """Where its methods are defined. An installed learner has no files of the user's."""
    return {method.__code__.co_filename for _, method in getmembers(learner, isfunction)}


def is_xcs(
    settings: Mapping[str, object] | None = None,
    *,
    preset: str | None = None,
    seed: int = 0,
    budget: float | None = None,
    out: str | os.PathLike[str] | None = None,
    only: Collection[str] | None = None,
    every: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Conformance:
    """Hold a learner to properties that every correct XCS has, and shrink the first failure.

    Args:
        settings: The `learner`, such as a class or "mine.py:Mine", and any other parameters or
            operators. Without a learner, the built-in XCS is checked.
        preset: The parameters that `settings` change.
        seed: The same seed gives the same result.
        budget: Stop after so many seconds. The default is 170 seconds of CPU time.
        out: A folder that keeps finished checks, so that the same call goes on from there.
        only: The names of the properties to check. By default, all are checked.
        every: Go on to the other properties after one has failed.
        progress: Called with the share that is done.
    """
    require_whole("seed", seed, 0, 2**63 - 1)
    if budget is not None:
        require_budget(budget)
    if not isinstance(settings, Mapping | None):
        raise InputError('give the learner in a mapping, such as {"learner": Mine}')
    names = [prop.name for prop in PROPERTIES]
    wanted = names if only is None else [only] if isinstance(only, str) else only
    for name in set(wanted).difference(names):
        raise unknown("property", name, names)
    chosen = [prop for prop in PROPERTIES if prop is RUNS or prop.name in wanted]
    subject = Subject(preset, settings or {})
    search = _Search(subject, int(seed), None if out is None else Path(out))
    found: dict[str, Verdict] = {}
    finished = False
    with ExitStack() as stack, suppress(clock.OutOfTime):
        if program := subject.parameters.program:
            subject.found = stack.enter_context(program.loaded())
            stack.enter_context(redirect_stdout(sys.stderr))
        else:
            # Compiling the kernel and the user's operators is not counted against the budget.
            for case in (FIRST_CASE, sequences.PROPERTIES[0].cases[0]):
                with suppress(CrashError, UndecidedError):
                    subject.start(case, 0).play(1)
        timer = clock.Clock(budget)
        subject.pulse = timer.pulse
        if program:
            stack.enter_context(timer.guarding(program.paths | _files_of(subject.found)))
        for verdict in search.verdicts(chosen, every, progress or (lambda _: None)):
            found[verdict.property] = verdict
        finished = True
    # A crash counts against the first property, whichever check met it.
    found = {name: verdict for name, verdict in found.items() if name not in search.failures}
    verdicts = (
        found.get(p.name)
        or Verdict(p.name, p.statement, "fails" if p.name in search.failures else "not reached")
        for p in chosen
    )
    failures = tuple(search.failures.values())
    name = system_name(subject.parameters)
    return Conformance(name, tuple(verdicts), failures, len(search.tried), finished, int(seed))


def assert_is_xcs(settings: Mapping[str, object] | None = None, **options: Any) -> Conformance:
    """`is_xcs` for a test suite. It raises AssertionError if a property fails or time runs out."""
    __tracebackhide__ = True  # pytest then shows the caller's line, and not this function
    found = is_xcs(settings, **options)
    if found.failures or not found.finished:
        raise AssertionError(str(found))
    return found
