"""Stored runs are keyed by a problem's digest and its ties. The values are version 0.1.0's."""

import hashlib

import pytest

from tests.theory.files import loaded
from xcs_theory.loading import load_problem
from xcs_theory.rulesets.solve import solve

PLA = f".i 30\n.o 1\n1-0{'-' * 27} 1\n-1{'-' * 27}1 1\n.e\n"


@pytest.mark.parametrize(
    ("spec", "digest", "ties"),
    [
        ("mux:37", "66b34b819c2a", "63aa62e9cb05"),
        ("carry:6", "52d7043bb8d9", "504aca96ff3d"),
        ("layered-count-ones:4,7", "3e7c1e53ed64", "51d3ebd78755"),
        ("random:5,1", "5e08e5078d91", "9d9a5a38c7ab"),
        ("woods2", "598d916050d6", "6d39fea68b02"),
        ("expr:(x30 & ~x2) | (x7 ^ x11) & x2 | x5 & x30", "569bd5bd4951", "f9f7bc771df7"),
        (PLA, "fd3911febb70", "f9f875686a7c"),
    ],
)
def test_digests_and_ties_are_those_released(spec, digest, ties):
    problem = loaded(spec) if spec is PLA else load_problem(spec)
    found = solve(problem).ties
    key = hashlib.sha256(repr(found.rules).encode() + found.edges.tobytes()).hexdigest()
    assert (problem.digest[:12], key[:12]) == (digest, ties)
