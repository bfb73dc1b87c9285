"""A limit on the size of files stands in for a full disk."""

import resource

import pytest

from tests.cli.harness import refusal, xcslab


def room(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    ("command", "out", "file", "older"),
    [
        (("export", "mux:6"), "mux.csv", "mux.csv", b"older"),
        (("suite", "--length", 6), ".", "notes.txt", b"a suite replaces nothing"),
    ],
)
def test_older_files_stay_whole_and_the_retry_succeeds(tmp_path, command, out, file, older):
    (tmp_path / file).write_bytes(older)
    command = *command, "--out", tmp_path / out
    assert "File too large" in refusal(*command, preexec_fn=room(200))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {file: older}
    assert xcslab(*command).returncode == 0
    # A header, and a row for each of the 64 inputs.
    assert {len(path.read_text().splitlines()) for path in tmp_path.glob("*.csv")} == {65}
