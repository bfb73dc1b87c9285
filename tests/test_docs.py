"""The manual's examples run and print what it shows, and its links lead somewhere.

`python -m tests.test_docs [--slow] [PAGE ...]` writes the shown output and the pictures again.
Read the difference afterwards, as the text may speak of the output. `tests/manual.py` says how
each kind of block is treated.
"""

import re
import runpy
import sys
from pathlib import Path

import pytest

from tests.manual import BLOCK, ROOT, excerpt, rewritten
from xcs_sim.learners.parameters import descriptions
from xcslab import Lab
from xcslab.cli.app import app

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
MOST_WORDS = 18_000


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_is_shown(page):
    assert rewritten(page) == text_of(page), f"run: python -m tests.test_docs {page}"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("size 16|...|took ... s", "size 16|...|took ... s"),
        ("...|ties 1|...", "...|ties 1|..."),
        ("size 15|...|took ... s", "size 16|...|took ... s"),
        ("...|ties 2|...", "...|ties 1|..."),
        ("size 16|took ... s", "size 16|ties 1|MHD 3|took ... s"),
        ("size 16|ties 1", "size 16|ties 1|MHD 3|took 2 s"),
    ],
)
def test_stale_output_is_replaced_and_true_output_is_kept(shown, expected):
    printed = ["size 16", "ties 1", "MHD 3", "took 2 s"]
    assert excerpt(shown.split("|"), printed) == expected.split("|")


def test_the_example_study_runs():
    study = runpy.run_path(str(ROOT / "examples/study.py"))["STUDY"]
    assert [claim.verdict for claim in study.perform(Lab(quick=True)).claims] == ["holds"]


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in MANUAL) <= MOST_WORDS


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "tools/README.md", *sorted(ROOT.glob("reports/**/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^) ]+)[) ]", BLOCK.sub("", text_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_source_names_only_pages_that_exist():
    for path in [*ROOT.glob("xcs_*/**/*.py"), *ROOT.glob("xcslab/**/*.py")]:
        for page in re.findall(r"docs/[\w-]+\.md", text_of(path)):
            assert (ROOT / page).exists(), (path, page)


def test_every_command_and_parameter_is_in_the_manual():
    commands, parameters = (text_of(ROOT / f"docs/{n}.md") for n in ("commands", "parameters"))
    assert [c.name for c in app.registered_commands if f"`{c.name}" not in commands] == []
    assert [name for name, _, _ in descriptions() if f"`{name}`" not in parameters] == []


if __name__ == "__main__":
    named = [Path(word).resolve() for word in sys.argv[1:] if word != "--slow"]
    for page in named or PAGES:
        slow = "--slow" in sys.argv
        draw = slow or "<!--slow-->" not in page.read_text("utf-8")  # A slow command may draw them.
        page.write_text(rewritten(page, slow, draw), encoding="utf-8")
