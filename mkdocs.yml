site_name: bocage
site_description: Boosted trees, forests and bagging on one fast C++ engine
strict: true
theme: readthedocs
hooks: [.ci/mkdocs_hooks.py]

nav:
  - index.md
  - install.md
  - Using:
      - data.md
      - estimators.md
      - autoboost.md
      - losses.md
      - survival.md
      - vector-leaves.md
      - linear-leaves.md
      - validation.md
      - explaining.md
      - plots.md
      - deploying.md
      - serving.md
      - distributed.md
      - migration.md
      - native.md
  - Understanding:
      - algorithms.md
      - benchmarks.md
      - benchmark-cases.md
      - architecture.md
      - model-format.md
  - reference.md

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [.ci/live_docstrings.py]
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            heading_level: 3
            members: false
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature: false
