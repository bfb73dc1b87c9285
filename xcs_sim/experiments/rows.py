"""Arms and runs as the store's rows, and how a damaged row is told from a sound one."""

import hashlib
import io
import json
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.results import CLASSIFIER_FIELDS, RunResult

# An arm is (key, problem, identity, checksum), and a run is (arm's key, number, measures,
# cpu_seconds, curves, classifiers, checksum). Format 1 had the same, but for the checksums.
Row = tuple[Any, ...]


def key_of(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def with_checksum(row: Row) -> Row:
    digest = hashlib.sha256()
    for value in row:
        data = value if isinstance(value, bytes) else str(value).encode()
        digest.update(f"{type(value).__name__} {len(data)} ".encode() + data)
    return *row, digest.hexdigest()[:32]


def is_sound(row: Row) -> bool:
    return with_checksum(row[:-1]) == row


def arm_row(identity: str, problem: str) -> Row:
    # A file's name need not be UTF-8, as SQLite's text must.
    return with_checksum((key_of(identity), problem.encode(errors="replace").decode(), identity))


def run_row(identity: str, result: RunResult) -> Row:
    measures = json.dumps({k: v for k, v in result.to_dict().items() if k != "lasting_at"})
    arrays = _to_blob(result.curves), _to_blob(result.classifiers)
    seconds = float(result.cpu_seconds)
    return with_checksum((key_of(identity), int(result.run), measures, seconds, *arrays))


def result_of(row: Row) -> RunResult:
    _, _, measures, seconds, curves, classifiers, *_ = row
    return RunResult(
        **json.loads(measures),
        curves=_from_blob(curves),
        classifiers=_from_blob(classifiers),
        cpu_seconds=seconds,
    )


def _to_blob(array: NDArray[Any] | None) -> bytes | None:
    if array is None:
        return None
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _from_blob(blob: bytes | None) -> Any:
    return None if blob is None else np.load(io.BytesIO(blob), allow_pickle=False)


def is_plausible_arm(row: Row) -> bool:
    """For format 1, where only the problem's name cannot be checked."""
    texts = len(row) == 3 and all(isinstance(value, str) for value in row)
    return texts and row[0] == key_of(row[2])


def is_plausible_run(row: Row, identity: str) -> bool:
    """For format 1: whether the run agrees with itself and with its arm's identity.

    That finds a zeroed or shifted stretch of bytes, but not a number changed within its range.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            result, arm = result_of(row), json.loads(identity)
            return (
                len(row) == 6
                and result.run == row[1]
                and result.cpu_seconds >= 0
                and _measures_agree(result, arm)
                and _curves_agree(result, arm)
                and _classifiers_agree(result, arm)
            )
    except Exception:  # damaged bytes fail in NumPy's reader in many ways
        return False


def _measures_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    times = result.solved_at, result.mastered_at
    # The runs of `make refit` stopped early, and their identity had no `trials`.
    learning = arm.get("trials", result.trials)
    return (
        result.trials == learning + arm["parameters"]["condensation_trials"]
        and all(time is None or 0 < time <= result.trials for time in times)
        and 0 <= (result.performance or 0) <= arm["parameters"]["max_steps"]
        and 0 <= (result.regret or 0) <= 1 + 1e-9
    )


def _curves_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    curves, every = result.curves, arm.get("record_every", result.trials)
    size, steps = arm["parameters"]["population_size"], arm["parameters"]["max_steps"]
    # Format 1's columns, from `trial` to `percent_established`.
    greatest = np.array([result.trials, steps, np.inf, size, 1, 1, 1, 100, 100])
    last = result.macroclassifiers, result.specificity
    last_shares = result.percent_optimal, result.percent_established
    return bool(
        curves.dtype == np.float64
        and curves[:, 0].tolist() == [*range(every, result.trials, every), result.trials]
        and not ((curves < 0) | (curves > greatest * (1 + 1e-9))).any()
        and (curves[:, 3] % 1 == 0).all()
        and (curves[:, 3] > 0).all()
        and np.array_equal(
            curves[-1, [3, 4, 7, 8]], np.array([*last, *last_shares], float), equal_nan=True
        )
    )


def _classifiers_agree(result: RunResult, arm: dict[str, Any]) -> bool:
    rules = result.classifiers
    if rules is None:
        return not arm.get("keep_population")
    length, copies = rules.dtype["condition"].itemsize, rules["numerosity"]
    orders = [length - condition.count(b"#") for condition in rules["condition"]]
    return bool(
        len(rules) == result.macroclassifiers
        and all(re.fullmatch(b"[01#]{%d}" % length, condition) for condition in rules["condition"])
        and all(np.isfinite(rules[name]).all() for name in CLASSIFIER_FIELDS)
        and (np.diff(copies, append=1) <= 0).all()
        and copies.sum() <= arm["parameters"]["population_size"]
        and np.isclose(np.average(orders, weights=copies) / length, result.specificity or 0)
    )
