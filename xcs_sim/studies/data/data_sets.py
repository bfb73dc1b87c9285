"""The data sets of the study of accuracy: generated ones, scikit-learn's, and a folder's."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

Rows = tuple[NDArray[Any], NDArray[Any]]
ROWS, _QUICK_ROWS = 400, 40


def _waveform(generator: Generator, rows: int) -> Rows:
    """Breiman's: a random mixture of two of three triangular waves, with unit noise."""
    waves = np.maximum(6 - abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    classes, share = generator.integers(3, size=rows), generator.random((rows, 1))
    mixed = share * waves[classes] + (1 - share) * waves[(classes + 1) % 3]
    return mixed + generator.normal(size=mixed.shape), classes


def _two_normals(generator: Generator, rows: int) -> Rows:
    """Each of ten attributes says a little about the class."""
    classes = generator.integers(2, size=rows)
    return generator.normal(size=(rows, 10)) + classes[:, None], classes


def _disc(generator: Generator, rows: int) -> Rows:
    """A disc in two attributes, beside four irrelevant ones."""
    inputs = generator.uniform(-1, 1, (rows, 6))
    return inputs, np.hypot(inputs[:, 0], inputs[:, 1]) < 0.8


def _skewed(generator: Generator, rows: int) -> Rows:
    """Log-normal attributes, of which a tenth of the values are missing."""
    logs = generator.normal(size=(rows, 6))
    return np.where(generator.random(logs.shape) < 0.1, np.nan, np.exp(logs)), logs[:, :2].sum(
        1
    ) > 0


def _mixed(generator: Generator, rows: int) -> Rows:
    """A nominal attribute says which of three numbers decides. A tenth of the classes are wrong."""
    numbers, which = generator.random((rows, 3)), generator.integers(3, size=rows)
    inputs = np.column_stack([numbers.astype(object), np.array(list("abc"), object)[which]])
    return inputs, (numbers[np.arange(rows), which] > 0.5) ^ (generator.random(rows) < 0.1)


def _votes(generator: Generator, rows: int) -> Rows:
    """Twelve bits that each agree with the class 70% of the time."""
    classes = generator.integers(2, size=rows)
    return classes[:, None] ^ (generator.random((rows, 12)) < 0.3), classes


def _equal_pair(generator: Generator, rows: int) -> Rows:
    """Whether the first two of eight nominal attributes are equal, or the third has value 0."""
    inputs = generator.integers(3, size=(rows, 8))
    return inputs, (inputs[:, 0] == inputs[:, 1]) | (inputs[:, 2] == 0)


_GENERATED: dict[str, Callable[[Generator, int], Rows]] = {
    "waveform": _waveform,
    "two normals": _two_normals,
    "disc": _disc,
    "skewed, with gaps": _skewed,
    "mixed, noisy": _mixed,
    "noisy votes": _votes,
    "equal pair": _equal_pair,
}


def data_sets(quick: bool, seed: int, folder: Path | None) -> Iterator[tuple[str, Problem]]:
    """A quick study has two small generated sets, and the folder's."""
    if folder is not None:
        files = sorted(p for p in folder.glob("[!.]*") if p.is_file())
        if not files:
            raise InputError(f"{folder} is not a folder with files in it; give --data one that is")
        yield from ((path.name, load_problem(path, data=True)) for path in files)
    for name in ("mixed, noisy", "equal pair") if quick else _GENERATED:
        rows = _GENERATED[name](np.random.default_rng(seed), _QUICK_ROWS if quick else ROWS)
        yield name, load_problem(*rows)
    if not quick and find_spec("sklearn"):
        from sklearn import datasets

        for name in ("iris", "wine", "breast_cancer"):
            inputs, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
            yield name.replace("_", " "), load_problem(inputs, classes)
