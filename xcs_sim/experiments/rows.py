"""Arms and runs as the store's rows, and how a damaged row is told from a sound one."""

import hashlib
import io
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.runs.results import RunResult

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
    measures = json.dumps(result.to_dict())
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
