"""Learners outside the kernel: a class with `act` and `learn`, or with `fit` and `predict`."""

import ast
import importlib
import inspect
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xcs_sim.learners import peers
from xcs_sim.learners.importing import importing
from xcs_sim.learners.plugin import place
from xcs_sim.learners.sources import Description, File, Live, digest, gather, importing_from
from xcs_sim.learners.xcs import Xcs, XcsParameters
from xcs_theory.errors import InputError, unknown

# Raise this with any change to how these learners are driven or measured.
_VERSION = 1
# Other programs keep state in their process, such as a global random generator.
_ONE_AT_A_TIME = threading.RLock()
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Program:
    """A user's class, or another package's, as it was when it was named.

    Attributes:
        source: Text that changes with any edit to its code, or a new version of a package it uses.
        origin: The class itself, or its module's name and its own.
        files: The user's files that `origin` needs, by module name.
        paths: The files in which to look for the line that raised an error.
        fits: Whether it has `fit` and `predict` in place of `act` and `learn`.
        keywords: The only settings that it takes, if that is known.
        values: Its settings that are not parameters of ours.
    """

    name: str
    source: str = field(repr=False)
    origin: Live | tuple[str, str] = field(compare=False, repr=False)
    files: Mapping[str, File] = field(compare=False, repr=False)
    paths: frozenset[str] = field(compare=False, repr=False)
    fits: bool = False
    keywords: tuple[str, ...] | None = field(default=None, repr=False)
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of(cls, given: Any) -> "Program":
        """From a class, FILE.py:CLASS, MODULE:CLASS or the name of a built-in adapter."""
        program = cls._named(given) if isinstance(given, str) else cls._live(given)
        with program.loaded() as found:
            return program._inspected(found)

    @classmethod
    def _live(cls, given: Any) -> "Program":
        if not isinstance(given, type):
            raise InputError(
                f"a learner must be a class, not a {type(given).__name__}; give its class"
            )
        described = Description()
        source = digest(described.of(given).encode())
        origin = Live(given, frozenset(described.modules - {"__main__"}))
        return cls(given.__name__, source, origin, {}, frozenset(described.paths))

    @classmethod
    def _named(cls, spec: str) -> "Program":
        where, _, name = (part.strip() for part in spec.rpartition(":"))
        if adapter := peers.ADAPTERS.get(spec):
            if not find_spec(adapter.package):
                raise InputError(
                    f"learner={spec} needs an optional package: in a clone, pip install "
                    f'".[{adapter.extra}]"'
                )
            own = digest(Path(peers.__file__).read_bytes())
            source = "\n".join([own, *gather(adapter.package)[1]])
            origin = peers.__name__, adapter.__name__
            return cls(spec, source, origin, {}, frozenset(), keywords=adapter.takes)
        module, file, folder = where, None, Path.cwd()
        if where.endswith(".py"):
            if not (path := Path(where).expanduser()).is_file():
                raise InputError(f"{spec}: there is no file {path}")
            module, file, folder = "<learner>", File(str(path), path.read_bytes()), path.parent
        with importing(where, folder.resolve()):
            # The import comes between the two searches, since it may add to sys.path.
            with importing_from(gather(module, file)[0]):
                importlib.import_module(module)
            files, others = gather(module, file)
        hashes = [f"{each} {digest(files[each].content)}" for each in sorted(files)]
        paths = frozenset(each.path for each in files.values())
        return cls(name, "\n".join([*hashes, *others]), (module, name), files, paths)

    def _inspected(self, found: Any) -> "Program":
        def has(*methods: str) -> bool:
            return all(callable(getattr(found, method, None)) for method in methods)

        if isinstance(found, type) and has("act", "learn"):
            return self
        if isinstance(found, type) and has("fit", "predict"):
            declared = inspect.signature(found).parameters.values()
            names = tuple(each.name for each in declared if each.kind != each.VAR_KEYWORD)
            return replace(self, fits=True, keywords=names if len(names) == len(declared) else None)
        raise InputError(
            f"{self.name} is no learner: a learner is a class with the methods act and learn, or "
            "with fit and predict"
        )

    def with_values(self, given: Mapping[str, Any]) -> "Program":
        """`given` has lower-case names, and the class's own may have capitals, as SVC's C does."""
        names = {name.lower(): name for name in (given if self.keywords is None else self.keywords)}
        for name in given.keys() - names.keys():
            raise InputError(f"learner={self.name}: {unknown('parameter', name, names.values())}")
        values = {names[name]: _literal(value) for name, value in given.items()}
        return replace(self, values={**self.values, **values})

    def record(self) -> dict[str, Any]:
        """What a store keeps."""
        values = {name: Description().of(value) for name, value in self.values.items()}
        return {"version": _VERSION, "source": self.source, "values": values}

    def shown_values(self) -> dict[str, Any]:
        """`values` as JSON can hold them."""
        plain = int | float | str | None
        return {k: v if isinstance(v, plain) else repr(v) for k, v in self.values.items()}

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The class. One that was named is imported afresh, so that runs share no state."""
        with _ONE_AT_A_TIME, importing_from(self.files):
            if isinstance(self.origin, Live):
                yield self.origin.value
                return
            module, name = self.origin
            with importing(self.name, None):
                found = importlib.import_module(module)
            if not hasattr(found, name):
                classes = [key for key, value in vars(found).items() if isinstance(value, type)]
                raise InputError(f"{found.__file__}: {unknown('class', name, classes)}")
            yield getattr(found, name)

    def explained(self, error: BaseException, method: Any) -> str:
        """An error with the last line of the user's that it passed, or else `method`'s place."""
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in self.paths]
        where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.place(method)
        return f"{where}: {type(error).__name__}: {error}"

    def place(self, method: Any) -> str:
        code = getattr(inspect.unwrap(method), "__code__", None)
        return place(code) if code and code.co_filename in self.paths else f"learner={self.name}"


def _literal(value: Any) -> Any:
    """Text from a command line as the number, truth value, None or tuple that it spells."""
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError):
            return _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
    return value


class Outside(Xcs):
    """It is measured as XCS is: against [O], and by XCS's laws."""

    def __init__(self, program: Program) -> None:
        self.program = program

    @property
    def takes(self) -> tuple[str, ...]:
        keywords = () if self.program.fits else self.program.keywords
        ours = XcsParameters.model_fields
        return ("learner", *(name for name in ours if keywords is None or name in keywords))

    def title(self, parameters: XcsParameters) -> str:
        return self.program.name
