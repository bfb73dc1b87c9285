"""A suite as files: each problem as CSV or, with noise, weights or real inputs, as JSON."""

import json
import re
from pathlib import Path
from typing import Any

from xcs_theory.atomic import write_file
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.documents import write_document
from xcs_theory.formats.named import write_table
from xcs_theory.formats.transition_tables import write_transitions
from xcs_theory.loading import load_problem
from xcs_theory.suites.members import Progress

MANIFEST = "manifest.json"
MAX_SAVED_INPUTS = 2**22


def save(document: dict[str, Any], folder: Path, progress: Progress | None) -> Path:
    """Write the suite that `document` describes. No file that differs is ever replaced."""
    problems = document["problems"]
    specs = list(dict.fromkeys(problem["spec"] for problem in problems))
    # A table would lose the noise, and a document holds a long problem as its diagram.
    whole = "level" in problems[0] or document["kind"] == "boxes"
    if not whole and len(specs) << problems[0]["length"] > MAX_SAVED_INPUTS:
        raise LimitError(
            f"these tables would be past the limit of {MAX_SAVED_INPUTS:,} inputs in all; leave "
            "out --out, as every command takes the problems by name"
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give --out a folder")
    names, contents = {}, {}
    for number, spec in enumerate(specs, start=1):
        words = re.sub(r"\W+", "-", spec) if len(spec) <= 42 else "problem" if whole else "bits"
        names[spec] = f"{number:0{len(str(len(specs)))}}-{words}.{'json' if whole else 'csv'}"
        problem = load_problem(spec)
        if whole:
            text = write_document(problem)
        elif problem.transitions:
            text = write_transitions(problem.transitions)
        else:
            text = write_table(problem)
        contents[folder / names[spec]] = text.encode()
        if progress:
            progress(number / len(specs))
    listed = [problem | {"file": names[problem["spec"]]} for problem in problems]
    manifest = {"format": "xcslab-suite", "version": 1, **document, "problems": listed}
    # The manifest goes last, so that a folder that has one is complete.
    contents[folder / MANIFEST] = f"{json.dumps(manifest, indent=2)}\n".encode()
    for path, content in contents.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(
                f"{path} exists and differs, so nothing was written; give --out another folder"
            )
    for path, content in contents.items():
        if not path.exists():
            write_file(path, content)
    return folder / MANIFEST
