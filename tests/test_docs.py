"""The manual's examples run, and its links lead somewhere.

A page's `python` blocks run in one namespace, as do the `xcslab` lines of its `sh` blocks, in an
empty folder. A block with title="NAME" is written to that file. `console` blocks are too slow.
An `xcslab check` line states its verdicts in a comment, and must give them.
"""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from xcs_sim.learners.parameters import descriptions
from xcslab.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def stated_verdicts(line):
    comment = line.partition("  # ")[2]
    return re.findall(r"(laws|learning|time): (holds|fails|inconclusive|not tested)", comment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, title, body in BLOCK.findall(text_of(page)):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "sh":
            for line in re.findall(r"^xcslab (.*)", body.replace("\\\n", ""), re.MULTILINE):
                command, _, target = line.partition(" > ")
                if not target or command.count('"') % 2:
                    command, target = line, ""
                done = CliRunner().invoke(app, shlex.split(command, comments=True))
                assert done.exit_code == 0, (line, done.exception)
                if command.startswith("check "):
                    assert stated_verdicts(line), f"state the verdicts in a comment: {line}"
                for kind, verdict in stated_verdicts(line):
                    assert re.search(rf"^{kind} .*\? +{verdict}$", done.stdout, re.MULTILINE), line
                if target:
                    Path(target.split()[0]).write_text(done.stdout, encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("reports/**/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", BLOCK.sub("", text_of(page))):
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
    table = "\n".join(f"| `{name}` | {values} | {text} |" for name, values, text in descriptions())
    assert table in parameters, f"docs/parameters.md should hold:\n{table}"
