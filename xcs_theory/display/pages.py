"""A document's blocks as HTML, in which users' text is always escaped."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from xcs_theory.display import cell
from xcs_theory.display.document import Block

_ROWS_IN_A_NOTEBOOK = 64
_TEMPLATES = Environment(
    loader=PackageLoader("xcs_theory.display", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "cell": cell,
    "type_name": lambda value: type(value).__name__,
    "base64": lambda data: base64.b64encode(data).decode(),
}


def as_html(blocks: Sequence[Block], prose: bool, footer: str | None) -> str:
    return _TEMPLATES.get_template("document.html.j2").render(
        blocks=blocks,
        prose=prose,
        footer=footer,
        most_rows=_ROWS_IN_A_NOTEBOOK if footer is None else None,
    )
