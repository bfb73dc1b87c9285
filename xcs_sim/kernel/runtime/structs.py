"""The records, arrays and structs that Python shares with compiled code. Numba is not imported."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = Any
Records = Any
Settings = Any
Words = NDArray[np.uint64]
Slots = NDArray[np.uint32]
Integers = NDArray[np.int32]
Floats = NDArray[np.float64]

# A bitset is read this many 64-bit words at a time, so its length is a multiple of this.
BLOCK_WORDS = 16
NONE = -1
NEVER = 2**62


def record_type(**names_by_type: str) -> np.dtype[Any]:
    fields = [(name, kind) for kind, names in names_by_type.items() for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def new_record(kind: np.dtype[Any], **values: float) -> Record:
    record = np.zeros(1, kind)[0]
    for name, value in values.items():
        record[name] = value
    return record


def aligned_zeros(shape: tuple[int, ...], kind: Any) -> Any:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(kind).reshape(shape)


class Struct:
    """Numbers, records, arrays and other structs, which compiled code reaches through `address`.

    The members are fixed; only what records and arrays hold may change. Each takes three words.
    """

    def __init__(self, **members: Any) -> None:
        vars(self).update(members)
        self.members = members
        self.type: Any = None
        self.words = np.zeros((len(members), 3), np.int64)
        self.address = self.words.ctypes.data
        for row, member in zip(self.words, members.values(), strict=True):
            if isinstance(member, np.ndarray):
                assert member.flags.c_contiguous
                row[: 1 + member.ndim] = member.ctypes.data, *member.shape
            elif isinstance(member, np.record):
                row[0] = np.asarray(member.base).ctypes.data
            elif isinstance(member, Struct):
                row[0] = member.address
            else:
                row.view(float if isinstance(member, float) else np.int64)[0] = member
