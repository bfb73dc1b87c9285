"""A run as a file: a NumPy archive with its problem, its rules in their order and its counters.

Deletion draws from a list of micro-classifiers and a list of rules of low fitness, so the order of
both is kept too. The kernel's other indexes are made again.
"""

import io
import json
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from xcs_sim.experiments.migration import upgrade_saved_run
from xcs_sim.kernel.runtime.structs import NONE, Record
from xcs_sim.learners.importing import import_function
from xcs_sim.learners.parameters import Parameters
from xcs_sim.learners.plugin import SLOTS, PlugIn
from xcs_sim.runs.running import ENGINE, Run, Setup
from xcs_sim.runs.snapshot import SAVED_STATUS, fields_of, micro_order
from xcs_theory.atomic import replacing
from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.ties import Ties

SAVE_VERSION = 2


def _records(run: Run) -> dict[str, Record]:
    generators = {
        "generator": run.pop.generator,
        "inputs": run.env.generator,
        "noise": run.env.noise,
    }
    return generators | {"tally": run.measures.tally}


def save(run: Run, path: Path) -> None:
    content = packed(run)
    with replacing(path) as draft:
        draft.write_bytes(content)


def packed(run: Run) -> bytes:
    run.require_working()
    setup, pop, status = run.setup, run.pop, fields_of(run.pop.status)
    header = {
        "version": SAVE_VERSION,
        "engine": ENGINE,
        "problem": setup.problem.name,
        "digest": setup.problem.digest,
        "parameters": setup.parameters.key(),
        "record_every": setup.record_every,
        "run": run.number,
        "targets": setup.ties and [[r.condition, r.action, r.payoff] for r in setup.ties.rules],
        "status": {key: status[name] for key, name in SAVED_STATUS.items()},
        **{name: fields_of(record) for name, record in _records(run).items()},
    }
    first_micros = pop.slot_info["first_micro"][run.slots]
    arrays: dict[str, Any] = {
        "header": np.array(json.dumps(header)),
        "rules": run.rules("time_stamp"),
        "slots": run.slots,
        **{name: array[run.slots] for name, array in pop.conditions.unwritten().items()},
        **{f"own {name}": array for name, array in run.own_arrays.items()},
        "micros": np.fromiter(
            micro_order(first_micros, status["free_micro"], pop.micros["next"]), int
        ),
        "suspects": pop.low_fitness_slots[: status["low_fitness_count"]],
        "recent": run.measures.recent,
        "curves": np.concatenate(run.curves),
        **({"edges": setup.ties.edges} if setup.ties else {}),
        **{f"problem.{name}": array for name, array in setup.problem.to_arrays().items()},
    }
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def restore(path: Path, operators: Mapping[str, object]) -> Run:
    return unpacked(path.read_bytes(), operators, str(path))


def unpacked(content: bytes, operators: Mapping[str, object], path: str) -> Run:
    try:
        # Reading each member whole has its checksum tested before it is believed.
        with ZipFile(io.BytesIO(content)) as archive:
            members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
        saved = {name: np.load(io.BytesIO(data)) for name, data in members.items()}
        header = json.loads(str(saved["header"]))
        if header["version"] <= SAVE_VERSION:
            return _restored(header, saved, operators)
    except InputError as error:
        raise InputError(f"{path} cannot be restored: {error}") from error
    except Exception as error:  # damaged bytes raise errors of many kinds
        raise InputError(f"{path} is damaged, or is not a saved simulation") from error
    raise InputError(
        f"{path} has format {header['version']}, and this xcslab reads up to {SAVE_VERSION}; "
        "upgrade xcslab"
    )


def _parameters(stored: dict[str, Any], operators: Mapping[str, Any]) -> Parameters:
    """A plug-in is only a record, unless the caller gives its function among `operators`."""
    for slot in SLOTS.keys() & stored.keys():
        if isinstance(record := stored[slot], dict):
            stored[slot] = PlugIn.from_record(record)
    for slot, given in operators.items():
        if not isinstance(kept := stored.get(slot), PlugIn):
            raise InputError(
                f"it was saved with no plug-in for {slot}, and its other settings cannot be changed"
            )
        given = import_function(given) if isinstance(given, str) else given
        plug_in = given if isinstance(given, PlugIn) else PlugIn.of(slot, given)
        if plug_in.source != kept.source:
            raise InputError(f"it was saved with a different {slot} operator:\n{kept.source}")
        stored[slot] = replace(kept, function=plug_in.function)
    return Parameters(**stored)


def _restored(header: dict[str, Any], saved: dict[str, Any], operators: Mapping[str, Any]) -> Run:
    content = {k.removeprefix("problem."): v for k, v in saved.items() if "." in k}
    problem, targets = Problem.from_arrays(header["problem"], content), header["targets"]
    if header["version"] == 1:
        upgrade_saved_run(header, saved, problem)
    if header["engine"] != ENGINE:
        warnings.warn(
            "this run was saved by another version of the simulator's engine, so it may continue "
            "differently",
            stacklevel=5,
        )
    ties = Ties(tuple(Rule(*rule) for rule in targets), saved["edges"]) if targets else None
    setup = Setup(
        problem, _parameters(header["parameters"], operators), ties, header["record_every"]
    )
    run = Run(setup, 0, header["run"])
    pop, rules, slots, micros = run.pop, saved["rules"], saved["slots"], saved["micros"]
    live = int(rules["numerosity"].sum())
    # The kernel checks no index.
    if not (
        header.get("digest", problem.digest) == problem.digest
        and np.isin(slots, np.arange(len(pop.micros))).all()
        and np.isin(rules["action"], np.arange(problem.actions)).all()
        and sorted(micros) == list(range(len(micros)))
        and live <= min(len(micros), setup.parameters.population_size)
    ):
        raise ValueError("its parts are inconsistent")
    run.adopt(rules, slots)
    for name, array in pop.conditions.unwritten().items():
        array[slots] = saved[name]
    for name, array in run.own_arrays.items():
        array[:] = saved[f"own {name}"]
    run.curves, run.measures.recent[:] = [saved["curves"]], saved["recent"]
    for key, name in SAVED_STATUS.items():
        pop.status[name] = header["status"][key]
    for part, record in _records(run).items():
        for name, value in header.get(part, {}).items():
            record[name] = value

    ends = rules["numerosity"].cumsum()
    pop.micros["slot"][micros] = [
        *slots.repeat(rules["numerosity"]),
        *[NONE] * (len(micros) - live),
    ]
    pop.micros["next"][micros] = np.append(micros, NONE)[1:]
    pop.micros["next"][micros[ends - 1]] = NONE
    pop.slot_info["first_micro"][slots] = micros[ends - rules["numerosity"]]
    pop.status.micros_used, pop.status.free_micro = len(micros), np.append(micros, NONE)[live]
    pop.status.low_fitness_count = len(saved["suspects"])
    pop.low_fitness_slots[: len(saved["suspects"])] = saved["suspects"]
    pop.rules["listed_as_low"] = 0
    pop.rules["listed_as_low"][saved["suspects"]] = 1
    return run
