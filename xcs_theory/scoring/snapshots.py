"""Which trial each of a run's population files belongs to."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from xcs_theory.display import counted
from xcs_theory.errors import InputError
from xcs_theory.formats.files import notify, quoted

# xcslib adds the problem's number to the experiment's, except in the final population's name.
_XCSLIB = re.compile(r"population\.(?P<run>.+?-[0-9]{4})(?:-(?P<problem>[0-9]{15}))?(?:\.gz)?")


def snapshots_of(paths: Sequence[Path], trials: str | None) -> dict[int, Path]:
    """Pair files with `trials`: numbers with commas between them, or "names"."""
    if trials is None:
        raise InputError(
            "several files are read as snapshots of one run; give their trials as --trials "
            "500,1000,... or, if each file's name ends in its trial, as --trials names"
        )
    by_name = trials.strip().lower() == "names"
    pairs = _by_name(paths) if by_name else _by_list(paths, trials)
    if len(dict(pairs)) < len(pairs):
        raise InputError("two snapshots have the same trial; score one run at a time")
    return dict(pairs)


def _named_trial(path: Path) -> float | None:
    """Infinite for xcslib's final population, which comes last at some trial unknown."""
    if found := _XCSLIB.fullmatch(path.name):
        # It counts an exploit problem for each explore problem, and a trial is the latter.
        return int(found["problem"]) // 2 if found["problem"] else math.inf
    numbers = re.findall("[0-9]{1,18}", path.name)
    return int(numbers[-1]) if numbers else None


def _by_name(paths: Sequence[Path]) -> list[tuple[int, Path]]:
    runs = sorted({found["run"] for path in paths if (found := _XCSLIB.fullmatch(path.name))})
    if len(runs) > 1:
        raise InputError(
            f"{runs[0]} and {runs[1]} name different experiments of xcslib; score one run at a "
            "time, or give the trials as --trials 500,1000,..."
        )
    pairs, finals = [], []
    for path in paths:
        if (trial := _named_trial(path)) is None:
            raise InputError(f"{path} has no trial number in its name")
        if trial == math.inf:
            finals.append(path)
        else:
            pairs.append((int(trial), path))
    if finals and not pairs:
        raise InputError(f"{finals[0]} ends in xcslib's experiment number; give --trials N")
    if runs:
        notify(
            "xcslib counts explore and exploit problems separately, so a file's trial is half the "
            "number in its name."
        )
    for path in finals:
        notify(
            "%s is left out: its name has no trial number, and xcslib saves the same population "
            "under a name that has one.",
            path,
        )
    return pairs


def _by_list(paths: Sequence[Path], trials: str) -> list[tuple[int, Path]]:
    if not re.fullmatch(r"[0-9]{1,18}(?:,[0-9]{1,18})*", listed := "".join(trials.split())):
        raise InputError(f"--trials takes names, or numbers such as 500,1000, not {quoted(trials)}")
    given = list(map(int, listed.split(",")))
    if len(given) != len(paths):
        raise InputError(
            f"{counted(len(paths), 'file')} came with {counted(len(given), 'trial')}; give one "
            "trial for each file"
        )
    pairs = list(zip(given, paths, strict=True))
    # A shell lists pop-1000 before pop-500.
    named = [trial for _, path in sorted(pairs) if (trial := _named_trial(path)) is not None]
    if len(named) == len(set(given)) == len(paths) and named != sorted(named):
        raise InputError(
            "the numbers in the files' names run in another order than --trials; "
            "list the files in the order of their trials, or use --trials names"
        )
    return pairs
