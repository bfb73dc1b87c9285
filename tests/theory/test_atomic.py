import os
import stat
import subprocess
import sys

import pytest

from xcs_theory.atomic import replacing, write_file


def test_a_failed_write_leaves_the_older_file_and_no_draft(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("older")
    with pytest.raises(OSError, match=r"No space.*a\.csv"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "older"
    assert os.listdir(tmp_path) == ["a.csv"]


def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("older")
    real.chmod(0o640)
    link.symlink_to(real)
    write_file(link, "newer")
    assert link.is_symlink() and real.read_text() == "newer"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_standard_output_is_written_in_place(tmp_path):
    code = "from xcs_theory.atomic import write_file; write_file('/dev/stdout', 'text')"
    with (tmp_path / "log").open("w+") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
        assert log.read() == "text"


def test_only_abandoned_drafts_are_removed(tmp_path):
    old, live = tmp_path / ".xcslab-0.part", tmp_path / ".xcslab-1.part"
    old.touch()
    live.touch()
    os.utime(old, (0, 0))
    write_file(tmp_path / ("n" * 255), b"")
    assert live.exists() and not old.exists()
