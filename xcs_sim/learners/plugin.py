"""A user's function, frozen with all that it reads, so that its source says what it does."""

import builtins
import dis
import hashlib
import inspect
import math
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from xcs_theory.errors import InputError


class Slot(NamedTuple):
    arguments: str
    duty: str


_ALLELES = "a value or -1 (for #) at each position or, in a box, two numbers for each attribute"
SLOTS = {
    "accuracy": Slot("rule, settings", "return a finite number above 0"),
    "prediction_rate": Slot("rule, set_fitness, settings", "return a rate from 0 to 1"),
    "subsumer": Slot("rule, settings", "return True or False"),
    "deletion": Slot("rule, mean_fitness, settings", "return a finite vote of 0 or more"),
    "selection": Slot("rules, rng, settings", "return an index from 0 to len(rules) - 1"),
    "crossover": Slot(
        "first, second, rng, settings",
        f"return nothing, and leave in both conditions {_ALLELES}",
    ),
    "mutation": Slot(
        "condition, situation, rng, settings",
        f"return nothing, and leave in the condition {_ALLELES}",
    ),
    "exploration": Slot("predictions, rng, settings", "return an action"),
    "covering": Slot(
        "condition, situation, rng, settings",
        f"return nothing, and leave a condition that matches the situation, with {_ALLELES}",
    ),
    "after_update": Slot(
        "situation, action, payoff, rules, population, rng, settings",
        f"return nothing, and insert only conditions with {_ALLELES}",
    ),
}
# How many rules one call of `after_update` may insert or remove, and how many steps it may replay.
MOST_REQUESTS = 10_000
# What an operator sees of a rule.
SHOWN_FLOATS = "prediction error fitness set_size specificity"
SHOWN_INTEGERS = "experience numerosity action"
_COLUMNS = f"{SHOWN_FLOATS} {SHOWN_INTEGERS} condition accuracy payoff time_stamp when says".split()
_LIBRARIES = ("math", "numpy", "operator", "_operator", "builtins")
_UNSEEDED = "would not follow the run's seed; use the `rng` argument, which some operators have"


@dataclass(frozen=True)
class PlugIn:
    """`values` holds its own parameters, `fields` the first value of each field that it gives to
    rules, and `arrays` their shapes. `function` is None if only its record was read."""

    name: str
    source: str = field(repr=False)
    values: tuple[tuple[str, float], ...] = ()
    function: Any = field(default=None, compare=False, repr=False)
    fields: tuple[tuple[str, float | str], ...] = ()
    arrays: tuple[tuple[str, tuple[int | str, ...]], ...] = ()

    def __str__(self) -> str:
        return self.name

    def record(self) -> dict[str, Any]:
        """What a store or a saved simulation keeps. It is text, and is never run."""
        record = {"name": self.name, "source": self.source, "values": dict(self.values)}
        # As lists, which keep their order in sorted JSON.
        state = {"fields": self.fields, "arrays": self.arrays}
        return record | {key: pairs for key, pairs in state.items() if pairs}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "PlugIn":
        fields = tuple((name, first) for name, first in record.get("fields", ()))
        arrays = tuple((name, tuple(shape)) for name, shape in record.get("arrays", ()))
        values = tuple(record["values"].items())
        return cls(record["name"], record["source"], values, None, fields, arrays)

    @classmethod
    def of(cls, slot: str, given: Callable[..., Any]) -> "PlugIn":
        parts: list[str] = []
        function = _frozen(given, parts, ())
        signature, wanted = inspect.signature(function), SLOTS[slot].arguments.split(", ")
        declared = list(signature.parameters.values())
        plain = all(p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in declared)
        own = {p.name: p.default for p in declared[len(wanted) :]}
        fields = own.pop("fields") if _fields_of(given) and "fields" in own else ()
        shapes = {k: own.pop(k) for k, v in list(own.items()) if _is_shape(v)}
        numbers = all(isinstance(value, int | float) for value in own.values())
        if not (plain and numbers) or function.__code__.co_argcount < len(wanted):
            raise InputError(
                f"{place(function.__code__)}: an operator for {slot} takes ({', '.join(wanted)}), "
                "and then only parameters with a number as their default, arrays with a shape of "
                "one or two sizes, and fields={NAME: FIRST VALUE}"
            )
        # Numba would compare a number with "#" in silence, and find them unequal.
        has_conditions = slot in ("crossover", "mutation", "covering", "after_update")
        if has_conditions and (where := place_of(function, "#")):
            raise InputError(f'{where}: a condition holds integers; write -1 for "#"')
        for name, _ in fields:
            if not str(name).isidentifier() or name in _COLUMNS:
                raise InputError(f"{place(function.__code__)}: a field cannot be named {name!r}")
        source, values = "\n".join(parts), tuple(own.items())
        return cls(function.__name__, source, values, function, fields, tuple(shapes.items()))

    def with_values(self, given: Mapping[str, object]) -> "PlugIn":
        """Set those of its own parameters that are `given`, by their lower-case names."""
        values = dict(self.values)
        for name in sorted(
            values.keys() | (_settings_read(self.function) - dict(self.fields).keys())
        ):
            if name.lower() in given:
                values[name] = _number(name, str(given[name.lower()]), values.get(name, 0.0))
        return replace(self, values=tuple(values.items()))


def _is_shape(default: Any) -> bool:
    return isinstance(default, tuple) and len(default) in (1, 2)


def _fields_of(function: Any) -> dict[str, Any]:
    """The fields that a user's function declares."""
    declared = inspect.signature(getattr(function, "py_func", function)).parameters.get("fields")
    return declared.default if declared and isinstance(declared.default, dict) else {}


def _number(name: str, text: str, default: float) -> float:
    """Of the default's type, where the value allows."""
    if isinstance(default, bool) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{name}={text[:40]} is not valid: it must be a finite number")
    whole = isinstance(default, int) and value.is_integer() and abs(value) < 2**53
    return int(value) if whole else value


def place(code: CodeType, line: int | None = None) -> str:
    return f"{code.co_filename}, line {line or code.co_firstlineno}"


def place_of(function: Any, name: str) -> str | None:
    """Where a frozen function, or a helper, first uses a name."""
    return _first_use(codes(function), name)


def _first_use(parts: Iterator[CodeType], name: str) -> str | None:
    steps = ((code, step) for code in parts for step in dis.get_instructions(code))
    return next(
        (place(c, s.positions and s.positions.lineno) for c, s in steps if s.argval == name), None
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def codes(function: Any) -> Iterator[CodeType]:
    """The code of a frozen function and of its helpers."""
    yield from _nested(function.__code__)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in (*function.__globals__.values(), *cells):
        if isinstance(value, FunctionType) and not _is_library(value):
            yield from codes(value)


def _settings_read(function: Any) -> set[str]:
    """The attributes that it reads, but for a rule's and a module's."""
    names = set()
    for code in codes(function):
        for before, step in pairwise(dis.get_instructions(code)):
            if step.opname == "LOAD_ATTR" and before.opname != "LOAD_GLOBAL":
                names.add(step.argval)
    return names - set(SHOWN_FLOATS.split() + SHOWN_INTEGERS.split())


def with_globals(function: Any, change: Callable[[str, Any], Any]) -> Any:
    """A copy in which each name from outside the function has `change(name, its value)`."""
    code = function.__code__
    read = [s for part in _nested(code) for s in dis.get_instructions(part)]
    names = {s.argval for s in read if s.opname == "LOAD_GLOBAL"} & function.__globals__.keys()
    outside = {name: change(name, function.__globals__[name]) for name in sorted(names)}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(change(name, cell.cell_contents)) for name, cell in cells)
    # No module can supply it, so Dask sends the function itself.
    outside["__name__"] = "<plug-in>"
    copy = FunctionType(code, outside, function.__name__, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _frozen(given: Any, parts: list[str], callers: tuple[Any, ...]) -> Any:
    """Adds to `parts` the text of the function, and of each value and helper that it uses."""
    function = getattr(given, "py_func", given)
    if not isinstance(function, FunctionType):
        raise InputError(f"an operator must be a plain function, not {type(given).__name__}")
    code = function.__code__
    if function in callers:
        raise InputError(f"{place(code)}: {function.__name__} calls itself; use a loop")

    def freeze(name: str, value: Any) -> Any:
        if isinstance(getattr(value, "py_func", value), FunctionType) and not _is_library(value):
            value = _frozen(value, parts, (*callers, function))
            parts.append(f"{name} = {value.__name__}")
            return value
        try:
            parts.append(f"{name} = {_described(value)}")
        except TypeError as error:
            raise InputError(
                f"{_first_use(_nested(code), name) or place(code)}: {name} {error}"
            ) from None
        return value.copy() if isinstance(value, np.ndarray) else value

    def freeze_default(name: str, value: Any) -> Any:
        declares = name == "fields" and isinstance(value, dict) and not callers
        return freeze(name, tuple(value.items()) if declares else value)

    start, copy = len(parts), with_globals(function, freeze)
    named = code.co_varnames[: code.co_argcount][::-1]
    copy.__defaults__ = tuple(map(freeze_default, named, (function.__defaults__ or ())[::-1]))[::-1]
    copy.__kwdefaults__ = {
        k: freeze_default(k, v) for k, v in (function.__kwdefaults__ or {}).items()
    }
    _refuse_hidden_state(copy, _fields_of((*callers, function)[0]))
    try:
        text = textwrap.dedent(inspect.getsource(function))
    except (OSError, SyntaxError):
        text = f"# {function.__name__} has no source file.\n"
    # The file may have been edited since it was imported, so the code that will run is named too.
    running = [
        (c.co_code, c.co_names, [k for k in c.co_consts if not isinstance(k, CodeType)])
        for c in _nested(code)
    ]
    fingerprint = hashlib.sha256(repr(running).encode()).hexdigest()[:16]
    parts.append(f"{text}# bytecode {fingerprint}, using the {len(parts) - start} parts above\n")
    return copy


def _is_library(value: Any) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    parts = str("numpy" if isinstance(value, np.ufunc) else home).split(".")
    return parts[0] in _LIBRARIES and "random" not in parts


def _described(value: Any) -> str:
    """Raises TypeError for a value whose behaviour no text could pin down."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"array({value.tolist()!r}, {str(value.dtype)!r})"
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({''.join(f'{_described(v)}, ' for v in value)})"
    if value is None or isinstance(value, int | float | str):
        return repr(value)
    if (callable(value) or isinstance(value, ModuleType)) and _is_library(value):
        return f"{getattr(value, '__module__', '')}.{value.__name__}".lstrip(".")
    owner = getattr(value, "__self__", value)
    if "random" in f"{getattr(owner, '__name__', '')} {type(owner).__module__}":
        raise TypeError(_UNSEEDED)
    if isinstance(value, list | dict | set):
        raise TypeError(f"is a {type(value).__name__}, which could change; make it a tuple")
    raise TypeError(
        f"is a {type(value).__name__}, and an operator can use only numbers, tuples, arrays, plain "
        "functions, math and numpy; import what it needs by name"
    )


def _refuse_hidden_state(function: Any, fields: Mapping[str, Any]) -> None:
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    outside = function.__globals__ | dict(zip(function.__code__.co_freevars, cells, strict=True))
    modules = {name for name, value in outside.items() if isinstance(value, ModuleType)}
    for code in _nested(function.__code__):
        before = None
        for step in dis.get_instructions(code):
            where = place(code, step.positions and step.positions.lineno)
            is_field = step.opname == "STORE_ATTR" and step.argval in fields
            if step.opname in ("STORE_ATTR", "STORE_GLOBAL") and not is_field:
                raise InputError(
                    f"{where}: an operator cannot change {step.argval}; it can change only the "
                    "fields and arrays that it declares"
                )
            if step.opname == "IMPORT_NAME":
                raise InputError(f"{where}: move this import out of the function")
            if step.opname == "LOAD_GLOBAL" and step.argval not in outside | vars(builtins):
                raise InputError(
                    f"{where}: {step.argval} is not defined; if it is a parameter, read "
                    f"settings.{step.argval}"
                )
            if step.argval == "random" and isinstance(before, str) and before in modules:
                raise InputError(f"{where}: {before}.random {_UNSEEDED}")
            before = step.argval
