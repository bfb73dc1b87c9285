"""Boolean functions up to permuting inputs, negating inputs and negating the output.

None of the three changes a rule set's size or its Hamming distances. A function is written as in
`bits:`, a string of its outputs with input 0 first, or held as a grid with an axis a bit.
"""

from collections.abc import Hashable
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.table import Bits, all_inputs

MAX_GRID_LENGTH = 12
# All of a function's outputs must fit one 64-bit word.
MAX_CANONICAL_LENGTH = 6
MAX_CLASSES_LENGTH = 4


def digits(grid: Bits) -> str:
    """The outputs as `bits:` takes them."""
    return (grid + ord("0")).tobytes().decode()


def canonical(outputs: str) -> str:
    """The first, in dictionary order, of the functions that are symmetric to this one."""
    return f"{int(_images(outputs).min()):0{len(outputs)}b}"


def fingerprint(outputs: str) -> Hashable:
    """Equal for symmetric functions, so that different fingerprints prove different classes.

    Up to 6 relevant bits the converse holds too. Past that it is the Walsh spectrum's magnitudes,
    degree by degree, which two classes may share.
    """
    grid = np.frombuffer(outputs.encode(), dtype=np.uint8)
    grid = grid.reshape((2,) * (len(outputs).bit_length() - 1))
    for axis in reversed(range(grid.ndim)):
        if grid.ndim > 1 and (grid.take(0, axis) == grid.take(1, axis)).all():
            grid = np.asarray(grid.take(0, axis))
    if grid.ndim <= MAX_CANONICAL_LENGTH:
        return canonical(grid.tobytes().decode())
    spectrum = np.where(grid == ord("1"), 1, -1)
    for axis in range(grid.ndim):
        zero, one = spectrum.take(0, axis), spectrum.take(1, axis)
        spectrum = np.stack([zero + one, zero - one], axis)
    degrees = np.bitwise_count(np.arange(grid.size)).astype(np.intp)
    return np.sort(np.abs(spectrum).ravel() * (grid.ndim + 1) + degrees).tobytes()


def symmetry_classes(length: int) -> dict[str, int]:
    """Each class's canonical function, in dictionary order, and how many functions it has."""
    if not 1 <= length <= MAX_CLASSES_LENGTH:
        raise LimitError(f"classes are listed for 1 to {MAX_CLASSES_LENGTH} bits, not {length}")
    unseen = np.ones(2**2**length, dtype=bool)
    classes = {}
    while unseen.any():
        outputs = f"{int(unseen.argmax()):0{2**length}b}"
        members = np.unique(_images(outputs))
        classes[outputs] = len(members)
        unseen[members] = False
    return classes


def _images(outputs: str) -> NDArray[np.uint64]:
    """The function under every symmetry, each with its outputs read as one binary number."""
    count, length = len(outputs), len(outputs).bit_length() - 1
    if count < 2 or count.bit_count() != 1 or outputs.strip("01"):
        raise InputError(f"a function must be 2^length outputs of 0 and 1, not {outputs[:70]!r}")
    if length > MAX_CANONICAL_LENGTH:
        raise LimitError(f"canonical forms go up to {MAX_CANONICAL_LENGTH} bits, not {length}")
    bits = (np.frombuffer(outputs.encode(), dtype=np.uint8) - ord("0")).astype(np.uint64)
    images: NDArray[np.uint64] = bits[_permuted_inputs(length)] @ (
        np.uint64(1) << np.arange(count, dtype=np.uint64)[::-1]
    )
    everything = (1 << count) - 1
    for run in (1 << position for position in range(length)):
        # Negating an input swaps each run of outputs with its neighbour.
        low = np.uint64(everything // ((1 << run) + 1))
        images = np.concatenate([images, (images & low) << run | (images >> run) & low])
    return np.concatenate([images, images ^ np.uint64(everything)])


@cache
def _permuted_inputs(length: int) -> NDArray[np.intp]:
    """Shape (length!, 2^length): each input's number after each permutation of its bits."""
    weights = 1 << np.array(list(permutations(range(length))), dtype=np.intp)
    numbers: NDArray[np.intp] = weights @ all_inputs(length).T
    return numbers
