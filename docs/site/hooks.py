"""The site mirrors the repository, so that one relative link serves it and a code host."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File, Files

PUBLISHED = (
    "README.md",
    "LICENSE",
    "CHANGELOG.md",
    "docs/*.*",
    "docs/pictures/*.png",
    "docs/site/*.css",
    "reports/**/*.*",
    "examples/*.*",
    "tools/README.md",
    "tests/oracles/*.py",
)


def on_files(files, config):
    root = Path(config.config_file_path).parent
    of_the_theme = [file for file in files if file.src_dir != config.docs_dir]
    ours = [
        File(str(path.relative_to(root)), str(root), config.site_dir, config.use_directory_urls)
        for pattern in PUBLISHED
        for path in sorted(root.glob(pattern))
    ]
    return Files(of_the_theme + ours)


class LinkPages(griffe.Extension):
    """A docstring's `docs/NAME.md` becomes a link."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"docs/([\w-]+\.md)", r"[\g<0>](\1)", obj.docstring.value)
