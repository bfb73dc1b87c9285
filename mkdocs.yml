site_name: xcslab
strict: true
# Pages keep their file names, so that the site also opens from a folder.
use_directory_urls: false
hooks: [docs/site/hooks.py]
watch: [README.md, reports]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Paths are those of the repository: see docs/site/hooks.py.
nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/your-problem.md
      - docs/your-data.md
      - docs/why-it-fails.md
      - docs/your-variant.md
      - docs/other-learners.md
      - docs/falsify.md
      - docs/is-xcs.md
      - docs/reproduce.md
  - Findings: reports/README.md
  - Reference:
      - docs/glossary.md
      - docs/commands.md
      - docs/python.md
      - Problems:
          - docs/problems.md
          - docs/formats.md
          - docs/sequential.md
          - docs/suites.md
      - Theory:
          - docs/metrics.md
          - docs/theory.md
          - docs/predict.md
          - docs/papers.md
      - Runs:
          - docs/simulator.md
          - docs/parameters.md
          - docs/operators.md
          - docs/check.md
          - docs/sweeps.md
          - docs/scale-and-tune.md
      - Inside:
          - docs/architecture.md
          - docs/performance.md
  - Changelog: CHANGELOG.md
not_in_nav: |
  /reports/
  /tools/

theme:
  name: material
  font: false  # Its fonts would come from another host.
  features: [navigation.sections, content.code.copy]
extra_css: [docs/site/style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that code hosts give.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The source and its .pyi stubs are read, and nothing is imported.
            allow_inspection: false
            preload_modules: [xcs_theory, xcs_sim]
            extensions: [docs/site/hooks.py:LinkPages]
            filters: ["!^_", "!(_arrays|rows?|columns)$", "!^(key|identity|legend|observed.*)$"]
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            docstring_section_style: list
            line_length: 88
