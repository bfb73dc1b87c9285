"""Compiling a user's operator, and saying where it went wrong.

The kernel calls it by its address, so a new operator compiles in seconds and the kernel not at all.
"""

import hashlib
import inspect
import re
import sys
import traceback
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

from xcs_sim.kernel.operators import adapters
from xcs_sim.kernel.operators.requests import Requests, forget_requests
from xcs_sim.kernel.runtime.caching import Entry
from xcs_sim.kernel.runtime.memory import SpanType, as_array, as_matrix, prefix, type_of
from xcs_sim.kernel.runtime.structs import Floats, new_record, record_type
from xcs_sim.kernel.state import GENERATOR, RULE, Population
from xcs_sim.learners.parameters import Parameters
from xcs_sim.learners.plugin import (
    SHOWN_FLOATS,
    SHOWN_INTEGERS,
    SLOTS,
    codes,
    place,
    place_of,
    with_globals,
)
from xcs_theory.errors import InputError

_SHOWN = record_type(f8=SHOWN_FLOATS, i8=SHOWN_INTEGERS)
_LAST = record_type(u8="a b c count", f8="number", i8="failed rules action")
# How many rules' own fields an operator is given, where that is not 1. A set's size replaces it.
_RULES_SHOWN = {"exploration": 0, "crossover": 2, "selection": 0, "after_update": 0}
# How `_bound` hands arrays to the user's function, when compiled and in Python.
_VIEWS = {"array": as_array, "matrix": as_matrix, "prefix": prefix}
_PYTHON_VIEWS = {
    **dict.fromkeys(("array", "matrix"), np.asanyarray),
    "prefix": lambda records, count: records[:count].view(np.recarray),
}
# The types of the adapters' arguments, by their names.
_TYPES = {
    "rule": numba.from_dtype(RULE),
    "rules": SpanType(numba.from_dtype(RULE)),
    "generator": numba.from_dtype(GENERATOR),
    "slots": SpanType(numba.uint32),
    "situation": SpanType(numba.uint64),
    **dict.fromkeys(("set_fitness", "mean_fitness", "payoff"), numba.float64),
    **dict.fromkeys(("scores", "predictions"), SpanType(numba.float64)),
    **dict.fromkeys(("a", "b", "row", "action"), numba.int64),
    "explore": numba.boolean,
}
# Plain words for Numba's messages on common mistakes.
_HINTS = {
    r"(Unknown attribute '\w+' of type |Resolution failure(.|\n)*\()Struct": (
        "rng has only random, uniform, normal and integers, which give one number each; a hook's "
        "population has condition(index), insert(condition, action, ...), remove(index) and "
        "learn(situation, action, payoff)"
    ),
    "yield in a closure": "write a list, [x for ...], in place of a generator",
    "Cannot capture the non-constant": "write a loop in place of the lambda or inner function",
    r">>> _number\(": "",
}
_COMPILED: dict[str, Entry] = {}


class Link:
    """One operator of one run. `call` stands for it in the kernel's settings."""

    def __init__(
        self,
        slot: str,
        parameters: Parameters,
        values: Mapping[str, Any],
        pop: Population,
        own_fields: Sequence[str],
        own_arrays: Mapping[str, Floats],
    ) -> None:
        self.slot, self.plug_in = slot, parameters.plug_ins[slot]
        plug_in, conditions, is_hook = self.plug_in, pop.conditions, slot == "after_update"
        shown = {**values, **dict(plug_in.values), "trial": 0}
        shown |= {"exploring": False, "condensing": False} if is_hook else {}
        # Its shape is part of the type, so it would have each length compiled anew.
        if not (plug_in.function and place_of(plug_in.function, "levels")):
            del shown["levels"]
        fields: list[Any] = [(k, np.asarray(v).dtype, np.shape(v)) for k, v in shown.items()]
        kinds = np.dtype(fields, align=True)
        rules = values["population_size"] + 2 if "rules" in SLOTS[slot].arguments else 2
        members: dict[str, Any] = {
            "pop": pop,
            "last": new_record(_LAST, rules=_RULES_SHOWN.get(slot, 1)),
            "settings": new_record(np.dtype((np.record, kinds)), **shown),
            "rng": adapters.Rng(generator=pop.generator),
            "rules": np.zeros(rules, _SHOWN),
            "slots": np.zeros(rules, np.uint32),
            "own_fields": np.zeros((rules, len(own_fields))),
            "first": np.zeros((2, conditions.alleles), conditions.allele_type),
            "second": np.zeros((2, conditions.alleles), conditions.allele_type),
            "situation": np.zeros((2, values["length"]), conditions.allele_type),
            "predictions": np.zeros((2, values["actions"])),
            **{f"array_{name}": own_arrays[name] for name, _ in plug_in.arrays},
        }
        if plug_in.fields:
            by_name = record_type(f8=" ".join(own_fields))
            members["fields"] = members["own_fields"].view(by_name).reshape(-1)
        if is_hook:
            supervised = parameters.algorithm.supervised
            members["requests"] = Requests(pop, members["slots"], values["levels"], supervised)
        self.call = adapters.Call(function=0, **members)
        pop.settings.words[list(pop.settings.members).index(slot), 0] = self.call.address

    def compile(self) -> None:
        """Raises InputError if the function cannot be compiled."""
        adapter, pop = getattr(adapters, self.slot), self.call.pop
        structs = {"call": self.call, "settings": pop.settings, "table": pop.conditions}
        known = _TYPES | {name: type_of(struct) for name, struct in structs.items()}
        types = [known[name] for name in inspect.signature(adapter).parameters]
        text = f"{self.slot}{types}{self.plug_in.source}"
        name = f"plug_in_{hashlib.sha256(text.encode()).hexdigest()[:24]}"
        if name not in _COMPILED:
            user = numba.njit(forceinline=True)(self._bound(_jitted(self.plug_in.function), _VIEWS))
            source, function = self.plug_in.source, self.plug_in.function
            used = {f: f in source or bool(place_of(function, f)) for f in _SHOWN.names or ()}
            own_fields = len(pop.initial_fields) if self.plug_in.fields else 0
            named = adapters.Named(**used, own_fields=own_fields)
            supplied = {"user": user, "named": named}
            entry = Entry(FunctionType(adapter.__code__, vars(adapters) | supplied), name)
            try:
                with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
                    entry.compile(*types)
            except Exception as error:  # unsupported code raises errors of many kinds
                raise self._not_compiled(error) from None
            _COMPILED.setdefault(name, entry)
        (result,) = _COMPILED[name].dispatcher.overloads.values()
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        self.call.words[0, 0] = address

    def _bound(self, function: Any, views: Mapping[str, Any]) -> Any:
        """The function of a `Call` and the slot's arguments, which finds its other arguments."""
        given = SLOTS[self.slot].arguments
        own = list(inspect.signature(self.plug_in.function).parameters)[given.count(",") + 1 :]
        sources = {name: f"settings.{name}" for name in own}
        for name, shape in self.plug_in.arrays:
            sources[name] = f"{'array' if len(shape) == 1 else 'matrix'}(call.array_{name})"
        if self.plug_in.fields:
            several = "array(prefix(call.fields, call.last.rules))"
            sources["fields"] = several if self.slot in _RULES_SHOWN else "call.fields[0]"
        text = f"lambda call, {given}: function({', '.join([given, *sources.values()])})"
        return eval(text, {"function": function, "__name__": __name__, **views})

    def _not_compiled(self, error: Exception) -> InputError:
        text, function = re.sub(r"\x1b\[[0-9;]*m", "", str(error)), self.plug_in.function
        lead = f"Numba cannot compile {function.__name__}"
        if isinstance(error, KeyError) and (where := place_of(function, error.args[0])):
            return InputError(
                f"{where}: {lead}: there is no {error.args[0]}. A rule has "
                f"{', '.join(_SHOWN.names or ())}. Settings have the names that --set takes, and "
                "one of your own needs a value"
            )
        # Numba's message goes from the innermost place outward, and may shorten paths.
        files = {Path(code.co_filename).resolve(): code for code in codes(function)}
        places = re.findall(r'(?:File "| at )([^"\n]+?)(?:", line | \()(\d+)', text)
        own = [
            place(files[path], int(n)) for f, n in places if (path := Path(f).resolve()) in files
        ]
        lines = [line.strip() for line in text.split("File ")[0].splitlines()]
        reason = " ".join([line for line in lines if line and "nopython mode" not in line][:2])
        reason = re.sub(r"Record\(.*?True\)|Struct\w{12}", "object", reason)[:300]
        reason = next((hint for sign, hint in _HINTS.items() if re.search(sign, text)), reason)
        if not own:
            reason = f"it must {SLOTS[self.slot].duty}. {reason}".strip()
        return InputError(f"{own[0] if own else place(function.__code__)}: {lead}: {reason}")

    def explained(self, error: Exception) -> InputError:
        """Compiled code knows no lines, so the call that failed is made again in Python. That may
        not fail in the same way if the function had changed its own arrays."""
        call, function = self.call, self.plug_in.function
        own = set(codes(function))
        where, outcome = place(function.__code__), f"failed ({error})"
        for name in ("a", "b", "c", "count"):
            call.rng.generator[name] = call.last[name]
        rules = call.rules[: call.last.rules].view(np.recarray)
        known = {"rule": call.rules[0], "rules": rules, "rng": call.rng}
        known |= dict.fromkeys(("set_fitness", "mean_fitness", "payoff"), call.last.number)
        if self.plug_in.fields:
            call.own_fields[: len(rules)] = call.pop.fields[call.slots[: len(rules)]]
        if self.slot == "after_update":
            forget_requests(call.requests, len(rules))
            known |= {"action": call.last.action, "population": call.requests}
        for name in ("first", "second", "situation", "predictions"):
            known[name] = getattr(call, name)[1].copy()
        known |= {"condition": known["first"], "settings": call.settings}

        def note_return(frame: Any, event: str, _: Any) -> None:
            nonlocal where
            if event == "return" and frame.f_code in own:
                where = place(frame.f_code, frame.f_lineno)

        profiler = sys.getprofile()
        sys.setprofile(note_return)
        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore"):
                arguments = [known[name] for name in SLOTS[self.slot].arguments.split(", ")]
                result = self._bound(_positional(function), _PYTHON_VIEWS)(call, *arguments)
            with suppress(AttributeError):
                result = result.item()
            if str(error) in (adapters.UNMATCHED, adapters.NOT_FINITE):
                outcome = str(error)
            elif result is not None or "return nothing" not in SLOTS[self.slot].duty:
                outcome = f"returned {str(result)[:60]}"
            elif str(error) == adapters.INVALID:
                outcome = "left a bad symbol"
            else:
                where = place(function.__code__)
        except Exception as raised:
            for frame, line in traceback.walk_tb(raised.__traceback__):
                where = place(frame.f_code, line) if frame.f_code in own else where
            outcome = f"raised {type(raised).__name__} ({raised})"
        finally:
            sys.setprofile(profiler)
        return InputError(
            f"{where}: {function.__name__} {outcome} in trial {call.settings.trial}; "
            f"an operator for {self.slot} must {SLOTS[self.slot].duty}"
        )


def _positional(function: Any) -> Any:
    """Numba has no keyword-only arguments."""
    code = function.__code__
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    return FunctionType(
        code, function.__globals__, function.__name__, defaults, function.__closure__
    )


def _jitted(function: Any) -> Any:
    def jit_helper(_: str, value: Any) -> Any:
        is_helper = getattr(value, "__module__", None) == function.__module__
        return _jitted(value) if is_helper else value

    copy = _positional(with_globals(function, jit_helper))
    copy.__module__ = __name__  # Numba imports this module when it reads the cache
    return numba.njit(boundscheck=True, error_model="python", forceinline=True)(copy)
