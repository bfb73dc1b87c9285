"""The problems that a saved suite lists."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from xcs_theory.errors import InputError
from xcs_theory.formats.files import naming, read_text
from xcs_theory.suites.saving import MANIFEST


class _Listed(BaseModel):
    spec: str
    file: str | None = None


class _Manifest(BaseModel):
    version: Literal[1] = 1
    problems: list[_Listed] = Field(min_length=1)


def suite_at(path: Path) -> dict[str, Path | str] | None:
    """By name, each distinct problem of the suite whose folder or manifest is `path`: its file or,
    in what `suite --json` prints, its name again. None if `path` is neither."""
    manifest = path / MANIFEST if path.is_dir() else path
    if manifest.suffix.lower() != ".json" or not manifest.is_file():
        return None
    with naming(manifest):
        try:
            document = json.loads(read_text(manifest))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"this is not valid JSON: {error}") from None
        if manifest == path and not (isinstance(document, dict) and "problems" in document):
            return None
        try:
            listed = _Manifest.model_validate(document).problems
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "its top level"
            raise InputError(
                f"this is not a suite's manifest of version 1 (see {place}); make the suite again "
                "with `xcslab suite --out`, or upgrade xcslab if a newer one made it"
            ) from None
    return {each.spec: manifest.parent / each.file if each.file else each.spec for each in listed}
