"""A problem file of any format, told from its content or, failing that, its ending."""

from dataclasses import replace
from pathlib import Path

from xcs_theory.formats.arff import arff_grid, is_arff
from xcs_theory.formats.cells import pick_output
from xcs_theory.formats.files import is_json, naming, read_text
from xcs_theory.formats.grid import read_grid
from xcs_theory.formats.maps import is_map, read_map, with_sensor_bits
from xcs_theory.formats.pla import is_pla, read_pla
from xcs_theory.formats.tables import COLUMN_OPTIONS, read_table
from xcs_theory.formats.transition_tables import is_transition_table, read_transitions
from xcs_theory.formats.truth import read_truth, truth_table
from xcs_theory.problem_options import ProblemOptions, allow_only
from xcs_theory.problems.names import refuse_option, rewards_or_default
from xcs_theory.problems.problem import Problem


def read_problem(path: Path, options: ProblemOptions) -> Problem:
    rewards, gamma, bits = options.get("rewards"), options.get("gamma"), options.get("sensor_bits")
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    has_columns = any(options.get(name) is not None for name in COLUMN_OPTIONS)

    def name(output: int | None = None) -> str:
        return str(path) if output is None else f"{path} (output {output})"

    with naming(path):
        text = read_text(path)
        if ending == ".arff" or is_arff(text):
            refuse_option("header", options.get("header"), "tables other than ARFF")
            return read_table(name(), arff_grid(text), options | {"data": True})
        if is_pla(text):
            allow_only(options, "rewards", "output")
            pla = read_pla(text)
            output = pick_output(options.get("output"), pla.outputs)
            return Problem(name(output if pla.outputs > 1 else None), pla.source(output, rewards))
        if ending == ".truth":
            allow_only(options, "rewards", "output")
            outputs = read_truth(text)
            output = pick_output(options.get("output"), len(outputs))
            table = truth_table(outputs[output], rewards_or_default(rewards))
            return Problem(name(output if len(outputs) > 1 else None), table)
        if ending == ".json" or is_json(text):
            from xcs_theory.formats.documents import read_document

            refuse_option("rewards", rewards, "files that hold no payoffs")
            allow_only(options, "gamma", "sensor_bits")
            return with_sensor_bits(replace(read_document(text, gamma), name=name()), bits)
        if ending == ".map" or (is_map(text) and not has_columns):
            allow_only(options, "gamma", "sensor_bits")
            return Problem(name(), read_map(text, gamma, bits))
        grid = read_grid(text, options.get("header"))
        if is_transition_table(grid) and not any(map(options.get, ("inputs", "class_", "data"))):
            return read_transitions(name(), grid, options)
        return read_table(name(), grid, options)
