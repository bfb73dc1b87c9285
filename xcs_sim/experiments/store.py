"""Finished runs in SQLite. Each write is one transaction, so a crash loses only unfinished work."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from xcs_sim.experiments import migration, rows
from xcs_sim.experiments.database import Answer, StoreError, connect, error_name, patiently
from xcs_sim.experiments.rows import Row
from xcs_sim.runs.results import TIMES, RunResult
from xcs_theory.atomic import replacing
from xcs_theory.display import counted
from xcs_theory.errors import InputError
from xcs_theory.formats.files import notify

if TYPE_CHECKING:
    import pandas as pd

STORE_NAME = "runs.sqlite"
FORMAT_VERSION = 3
_APPLICATION_ID = int.from_bytes(b"XCSL")
_CHECKSUM = ", checksum TEXT NOT NULL"
_TABLES = (
    "CREATE TABLE arms (key TEXT PRIMARY KEY, problem TEXT NOT NULL, "
    f"identity TEXT NOT NULL{_CHECKSUM})",
    "CREATE TABLE runs (arm TEXT NOT NULL REFERENCES arms, run INTEGER NOT NULL, measures TEXT "
    f"NOT NULL, cpu_seconds REAL NOT NULL, curves BLOB NOT NULL, classifiers BLOB{_CHECKSUM}, "
    "PRIMARY KEY (arm, run))",
)
_UNCHECKED_TABLES = tuple(table.replace(_CHECKSUM, "") for table in _TABLES)
# Format 3 has the tables of format 2, and more keys in `measures`.
_TABLES_BY_VERSION = {1: _UNCHECKED_TABLES, 2: _TABLES, 3: _TABLES}
_ADD_ARM = "INSERT OR IGNORE INTO arms VALUES (?, ?, ?, ?)"
_ADD_RUN = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)"

Folder = str | os.PathLike[str]


def _create(database: sqlite3.Connection) -> None:
    for statement in _TABLES:
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


class _Reading:
    """A look at a store, within one transaction. It gives only sound rows, in today's format.

    `faults` counts the rows and the parts of the file that were not. An empty file has version 0.
    """

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self.faults = database, 0
        (application,) = database.execute("PRAGMA application_id").fetchone()
        (self.version,) = database.execute("PRAGMA user_version").fetchone()
        tables = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")}
        if not (tables or application or self.version):
            return
        if application != _APPLICATION_ID:
            raise StoreError(f"{path} is another program's database; choose another --out")
        if self.version > FORMAT_VERSION:
            raise StoreError(
                f"{path} has format {self.version}, and this xcslab reads up to {FORMAT_VERSION}; "
                "upgrade xcslab, or choose another --out"
            )
        if not tables >= set(_TABLES_BY_VERSION.get(self.version, [""])):
            raise sqlite3.DatabaseError("its tables do not match its format")

    @contextmanager
    def _counting_damage(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:  # a damaged length
            self.faults += 1
        except sqlite3.DatabaseError as error:
            if not error_name(error).startswith(("SQLITE_CORRUPT", "SQLITE_TOOBIG")):
                raise
            self.faults += 1

    def _select(self, query: str, *values: object) -> Iterator[Row]:
        if self.version:
            with self._counting_damage():
                yield from self._database.execute(query, values)

    def check_structure(self) -> None:
        """A checksum cannot tell of a row that the file's pages or indexes have lost."""
        self.faults += sum(line != ("ok",) for line in self._select("PRAGMA integrity_check(1)"))

    def _every_row(self, table: str, index: str) -> Iterator[Row]:
        """Row by row, as a damaged page ends a scan. What one scan misses, another may reach."""
        scans = "NOT INDEXED", "ORDER BY rowid DESC", f"ORDER BY {index}"
        found = {n for scan in scans for (n,) in self._select(f"SELECT rowid FROM {table} {scan}")}
        for rowid in sorted(n for n in found if isinstance(n, int)):
            yield from self._select(f"SELECT * FROM {table} WHERE rowid = ?", rowid)

    def _sound(self, found: Iterable[Row], plausible: Callable[[Row], bool]) -> Iterator[Row]:
        for row in found:
            if self.version == 1 and plausible(row):
                yield rows.with_checksum(row)
            elif self.version > 1 and rows.is_sound(row):
                yield row
            else:
                self.faults += 1

    def arms(self) -> dict[str, Row]:
        """By key, oldest first."""
        sound = self._sound(self._every_row("arms", "key"), migration.is_plausible_arm)
        return {row[0]: row for row in sound}

    def runs(self, arms: Mapping[str, Row]) -> Iterator[Row]:
        return self._sound(
            self._every_row("runs", "arm, run"),
            lambda row: row[0] in arms and migration.is_plausible_run(row, arms[row[0]][2]),
        )

    def runs_of(self, identity: str, numbers: range) -> list[Row]:
        key = rows.key_of(identity)
        found = self._select(
            "SELECT * FROM runs WHERE arm = ? AND run >= ? AND run < ? ORDER BY run",
            *(key, numbers.start, numbers.stop),
        )
        return list(self._sound(found, lambda row: migration.is_plausible_run(row, identity)))


class Store:
    """A store to read from and add to. Where it finds damage, it keeps what is sound."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / STORE_NAME
        self._database = patiently(self.path, lambda: connect(self.path, writable=True))
        try:
            self._arms = self._read(self._survey)
            if not self._read(lambda reading: reading.version):
                self._write((), ())  # so that a folder that cannot be written fails before any run
        except BaseException:
            self.close()
            raise

    @staticmethod
    def _survey(reading: _Reading) -> dict[str, str]:
        """Each arm's identity as it was stored, by the one that it has today."""
        reading.check_structure()
        return {migration.current_identity(arm[2]): arm[2] for arm in reading.arms().values()}

    def load(self, identity: str, problem: str, numbers: range) -> list[RunResult]:
        """Those of an arm's runs with these `numbers` that are stored and sound."""
        stored_as = self._arms.get(identity, identity)
        found = self._read(lambda reading: reading.runs_of(stored_as, numbers))
        if found and identity not in self._arms:  # its own row was damaged
            self._write([rows.arm_row(identity, problem)], ())
        return list(map(rows.result_of, found))

    def add(self, finished: Iterable[tuple[str, str, RunResult]]) -> None:
        """Store (identity, problem's name, result). A run that is there already is the same run."""
        finished = [
            (self._arms.get(identity, identity), name, run) for identity, name, run in finished
        ]
        arms = [rows.arm_row(identity, problem) for identity, problem, _ in finished]
        self._write(arms, [rows.run_row(identity, result) for identity, _, result in finished])

    def close(self) -> None:
        self._database.close()

    def _transaction(self, kind: str, work: Callable[[_Reading], Answer]) -> Answer:
        """Whatever `work` does not commit is undone."""

        def attempt() -> Answer:
            try:
                self._database.execute(f"BEGIN {kind}")
                return work(_Reading(self._database, self.path))
            finally:
                self._database.rollback()

        return patiently(self.path, attempt)

    def _read(self, look: Callable[[_Reading], Answer]) -> Answer:
        answer, faults = self._transaction("", lambda reading: (look(reading), reading.faults))
        if faults:
            self._rebuild()
            return self._transaction("", look)
        return answer

    def _write(self, arms: Iterable[Row], runs: Iterable[Row]) -> None:
        def insert(reading: _Reading) -> bool:
            if reading.version == 1:
                return False
            if not reading.version:
                _create(self._database)
            self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._database.executemany(_ADD_ARM, arms)
            self._database.executemany(_ADD_RUN, runs)
            self._database.commit()
            return True

        while not self._transaction("EXCLUSIVE", insert):
            self._rebuild()

    def _rebuild(self) -> None:
        """Replace the content with its sound rows, in today's format, in one transaction."""
        # An unnamed database is a temporary file that not even a kill leaves behind.
        with closing(sqlite3.connect("")) as fresh:

            def copy_rows(reading: _Reading) -> _Reading:
                # Hold the lock past this transaction, so that no one adds a run that we then lose.
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
                reading.check_structure()
                arms = reading.arms()
                with fresh:
                    _create(fresh)
                    fresh.executemany(_ADD_ARM, arms.values())
                    fresh.executemany(_ADD_RUN, reading.runs(arms))
                return reading

            reading = self._transaction("EXCLUSIVE", copy_rows)
            kept = patiently(self.path, self._keep_copy) if reading.faults else None
            if kept or reading.version < FORMAT_VERSION:  # another process may have done it
                patiently(self.path, lambda: fresh.backup(self._database))
            if kept:
                (runs,) = fresh.execute("SELECT count(*) FROM runs").fetchone()
                notify(
                    f"{self.path} was damaged, and has been repaired. It keeps "
                    f"{counted(runs, 'sound run')}, and lost runs are computed again when needed. "
                    f"The damaged file is kept as {kept}."
                )
        self._database.execute("PRAGMA locking_mode = NORMAL")
        self._arms = self._transaction("", self._survey)

    def _keep_copy(self) -> Path:
        names = (self.path.with_name(f"damaged-{number}.sqlite") for number in count(1))
        kept = next(name for name in names if not name.exists())
        # Through SQLite, as opening and closing the file ourselves would give up our lock on it.
        with replacing(kept) as draft, closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            self._database.backup(copy)
        return kept


class StoredArm(NamedTuple):
    """`identity` has the engine, parameters, trials, seed and all else that decided these runs."""

    problem: str
    identity: Mapping[str, Any]
    runs: tuple[RunResult, ...]

    def to_frame(self) -> "pd.DataFrame":
        """A row a run."""
        import pandas as pd

        frame = pd.DataFrame([run.to_dict() for run in self.runs])
        return frame.astype(dict.fromkeys(TIMES, "Int64"))


def read_store(
    folder: Folder | Iterable[Folder], *more: Folder, skip_damaged: bool = False
) -> tuple[StoredArm, ...]:
    """Every run stored in an output folder, whichever engine made it. No store is changed.

    With `more` folders, or a list of them, the runs of each experiment are joined in order, and a
    run that stands in two counts once. A damaged store is an error, unless `skip_damaged` asks
    for its sound runs alone.

    The file is SQLite, and its format is the `user_version`. The table `arms` has the columns
    `key`, `problem`, `identity` (JSON) and `checksum`. The table `runs` has `arm`, `run`,
    `measures` (JSON), `cpu_seconds`, `curves` and `classifiers` (both NumPy `.npy`), and
    `checksum`.

    Formats 1 and 2 lack `mean_loss` and `lasting_at`, which are derived from the curves. For a
    sequential problem that needs the problem to be loaded by its stored name. If it cannot be, they
    are None and there is a warning. A stored run that lacks `test_accuracy_unseen` gets it when its
    command is repeated, if no input repeats, or if it has a test set and kept its population.
    """
    folders = [*([folder] if isinstance(folder, str | os.PathLike) else folder), *more]
    if not folders:
        raise InputError(
            "read_store was given no folder; name a folder that a command wrote with --out"
        )
    names: dict[str, str] = {}
    joined: dict[str, dict[int, RunResult]] = {}
    for each in folders:
        path = Path(each, STORE_NAME)
        if not path.is_file():
            raise InputError(
                f"{each} holds no {STORE_NAME}; name a folder that a command wrote with --out"
            )
        arms, runs, damaged = _contents(path)
        if damaged and not skip_damaged:
            raise StoreError(
                f"{path} is damaged, with {counted(len(runs), 'sound run')}. To repair it, repeat "
                "the commands that wrote it; to read only the sound runs, pass skip_damaged=True"
            )
        if damaged:
            notify(f"{path} is damaged; only {counted(len(runs), 'sound run')} could be read.")
        identities = {key: migration.current_identity(arm[2]) for key, arm in arms.items()}
        for key, result in runs:
            problem, identity = arms[key][1], identities[key]
            names.setdefault(identity, problem)
            if joined.setdefault(identity, {}).setdefault(result.run, result) != result:
                raise StoreError(
                    f"run {result.run} of {problem} in {path} differs from the same run in an "
                    "earlier folder; read them one at a time"
                )
    return tuple(
        _arm(names[identity], json.loads(identity), tuple(runs[n] for n in sorted(runs)))
        for identity, runs in joined.items()
    )


def _arm(name: str, identity: Mapping[str, Any], runs: tuple[RunResult, ...]) -> StoredArm:
    return StoredArm(name, identity, migration.with_derived_measures(name, identity, runs))


def _contents(path: Path) -> tuple[dict[str, Row], list[tuple[str, RunResult]], bool]:
    """A store's sound arms, its sound runs with their arms' keys, and whether it is damaged."""

    def read(source: Path) -> tuple[dict[str, Row], list[tuple[str, RunResult]], bool]:
        with closing(connect(source, writable=source != path)) as database:
            database.execute("BEGIN")
            reading = _Reading(database, path)
            reading.check_structure()
            arms = reading.arms()
            runs = [(row[0], rows.result_of(row)) for row in reading.runs(arms)]
        known = [run for run in runs if run[0] in arms]
        return arms, known, bool(reading.faults) or len(known) < len(runs)

    try:
        return patiently(path, lambda: read(path))
    except StoreError as error:
        if error_name(error.__cause__) != "SQLITE_READONLY_ROLLBACK":
            raise
    # A writer was killed, and undoing its half-done transaction takes a write: do so in a copy.
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, STORE_NAME)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path.resolve()}-journal", f"{copy}-journal")
        shutil.copyfile(path, copy)
        return patiently(path, lambda: read(copy))
