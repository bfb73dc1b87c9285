"""The store's SQLite file: waiting for its lock, and what its errors mean to a user."""

import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from xcs_theory.errors import InputError
from xcs_theory.formats.files import notify

Answer = TypeVar("Answer")

# SQLite is deaf to Ctrl-C while it waits for a lock, so it waits in short turns.
_TURN_SECONDS, _QUIET_SECONDS, _PATIENCE_SECONDS = 0.2, 3, 120
_NO_LOCKS = (
    "this disk does not support file locks, which are needed to store runs; use a folder on "
    "another disk"
)
_NO_ROOM = "free some disk space and run the command again"
_NO_RIGHT = "check the permissions of the file and its folder, or choose another --out"
# By the start of an error's name; the first that fits applies.
_CURES = {
    "SQLITE_BUSY": "close the program that is reading or writing it, and run the command again",
    "SQLITE_IOERR_LOCK": _NO_LOCKS,
    "SQLITE_IOERR_RDLOCK": _NO_LOCKS,
    "SQLITE_IOERR_UNLOCK": _NO_LOCKS,
    "SQLITE_IOERR_CHECKRESERVEDLOCK": _NO_LOCKS,
    "SQLITE_IOERR_READ": "the disk failed to read it; copy the file to another disk",
    "SQLITE_IOERR": _NO_ROOM,
    "SQLITE_FULL": _NO_ROOM,
    "SQLITE_READONLY": _NO_RIGHT,
    "SQLITE_CANTOPEN": f"the disk may be full; if not, {_NO_RIGHT}",
}
_UNREADABLE = (
    "it is not a file of xcslab runs, or is damaged past repair; move it away, or choose another "
    "--out"
)


class StoreError(InputError):
    """The store cannot be used. What it holds is unharmed."""


def error_name(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", "")


def connect(path: Path, writable: bool) -> sqlite3.Connection:
    """It keeps SQLite's rollback journal, as a write-ahead log is unsafe on a cluster's disks."""
    address = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'ro'}"
    database = sqlite3.connect(address, _TURN_SECONDS, isolation_level=None, uri=True)
    # Damaged text is for the checksums to find.
    database.text_factory = lambda data: data.decode(errors="replace")
    # Without this, SQLite reads nothing at all of a file that was cut short.
    database.execute("PRAGMA writable_schema = ON")
    return database


def patiently(path: Path, work: Callable[[], Answer]) -> Answer:
    """Do `work` on the file at `path`, starting again for as long as another program has it."""
    began, told = time.monotonic(), False
    while True:
        try:
            return work()
        # SQLite's message may quote damaged bytes, which Python then fails to decode.
        except (sqlite3.Error, UnicodeDecodeError) as error:
            name, waited = error_name(error), time.monotonic() - began
            if name != "SQLITE_BUSY" or waited > _PATIENCE_SECONDS:
                cure = next((c for n, c in _CURES.items() if name.startswith(n)), _UNREADABLE)
                raise StoreError(f"{path}: {error}. Stored runs are untouched; {cure}") from error
            if waited > _QUIET_SECONDS and not told:
                if _lacks_locks(path.parent):
                    raise StoreError(f"{path}: {_NO_LOCKS}") from error
                notify(f"Waiting for another program to release {path}.")
                told = True


def _lacks_locks(folder: Path) -> bool:
    """To SQLite, a disk with no lock service looks busy, even for a file that no one else has."""
    with suppress(OSError), tempfile.TemporaryDirectory(dir=folder, prefix=".") as private:
        try:
            with closing(sqlite3.connect(Path(private, "probe"), timeout=0)) as probe:
                probe.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            return error_name(error) == "SQLITE_BUSY"
    return False
