"""Compiling a function that Python calls, once, and keeping it on disk."""

import hashlib
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from xcs_theory.atomic import replacing

_KERNEL = Path(__file__).parents[1]
SOURCES = "".join(path.read_text("utf-8") for path in sorted(_KERNEL.rglob("*.py")))
# Numba's cache sees edits to an entry's own file only, so its name carries this.
_VERSION = hashlib.sha256(f"{SOURCES}{numba.config.BOUNDSCHECK}".encode()).hexdigest()[:16]
_COMPILING = threading.Lock()


class Entry:
    """It runs without the interpreter's lock. A `slow` one says when it has to be compiled."""

    def __init__(self, function: Callable[..., Any], name: str, slow: bool = False) -> None:
        self._name, self._slow = name, slow
        function.__qualname__ = f"{name}-{_VERSION}"
        self.dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
        try:
            self.dispatcher.enable_caching()
        except RuntimeError:
            warnings.warn(
                "no cache folder is writable, so the kernel is compiled anew each time; "
                "set NUMBA_CACHE_DIR to a writable folder",
                stacklevel=1,
            )

    def __call__(self, *arguments: Any) -> Any:
        if not self.dispatcher.signatures:
            self.compile(*map(numba.typeof, arguments))
        return self.dispatcher(*arguments)

    def compile(self, *types: Any) -> None:
        """Numba would run a damaged cache file, so each is first held to a stored checksum."""
        with _COMPILING:
            if self.dispatcher.signatures:
                return
            folder = self.dispatcher.stats.cache_path
            stamp = Path(folder, f"{self._name}.sha256") if folder else None
            if not (stamp and stamp.exists() and stamp.read_bytes() == self._checksum(stamp)):
                for file in self._files(stamp) if stamp else ():
                    file.unlink(missing_ok=True)
                if self._slow:
                    print("Compiling the simulator, once; under a minute.", file=sys.stderr)
            # On a full disk the code is compiled, though it cannot be kept.
            with suppress(OSError):
                self.dispatcher.compile(types)
                if stamp and self.dispatcher.stats.cache_misses:
                    with replacing(stamp) as draft:
                        draft.write_bytes(self._checksum(stamp))

    def _files(self, stamp: Path) -> list[Path]:
        return sorted(stamp.parent.glob(f"*.{self._name}-*.nb[ci]"))

    def _checksum(self, stamp: Path) -> bytes:
        with suppress(FileNotFoundError):  # another process may be discarding them
            content = b"".join(file.read_bytes() for file in self._files(stamp))
            return hashlib.sha256(_VERSION.encode() + content).digest()
        return b""
