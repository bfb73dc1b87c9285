"""Files as users hand them in, and what a problem pays, in plain terms."""

import tempfile
from pathlib import Path

import pytest

from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.scoring.score import read_population


def through_file(use, content, name="file.txt"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return use(path)


def loaded(content, name="file.txt", **options):
    return through_file(lambda path: load_problem(str(path), **options), content, name)


def refused(content, name="file.txt", **options):
    with pytest.raises(InputError) as caught:
        loaded(content, name, **options)
    return str(caught.value)


def pays(problem):
    table = problem.table
    inputs = ("".join(map(str, row)) for row in table.inputs.tolist())
    return dict(zip(inputs, map(tuple, table.payoffs.tolist()), strict=True))


def outputs(problem):
    return {bits: row.index(max(row)) for bits, row in pays(problem).items()}


def rules_in(text, problem):
    """The rules of a population file with this text."""
    return through_file(lambda path: read_population(path, problem), text).classifiers
