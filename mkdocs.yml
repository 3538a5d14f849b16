site_name: suora
site_description: Linear regression for Python and the command line
theme:
  name: readthedocs
  highlightjs: false
nav:
  - Guide: index.md
  - page.md
  - effects.md
  - formulas.md
  - command-line.md
  - files.md
  - checks.md
  - remedies.md
  - panels.md
  - calibration.md
  - large-data.md
  - coming-from.md
  - methods.md
  - accuracy.md
  - benchmarks.md
  - api.md
  - architecture.md
  - contributing.md
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            members_order: source
            filters: ["!^_"]
