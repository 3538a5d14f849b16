site_name: suora
site_description: Linear regression for Python and the command line
theme:
  name: readthedocs
  highlightjs: false
nav:
  - Home: index.md
  - Get started:
      - first-fit.md
      - page.md
  - Answer a question:
      - predicting.md
      - effects.md
      - comparing.md
      - reports.md
  - Trust the answer:
      - checks.md
      - remedies.md
  - Work in the laboratory:
      - calibration.md
      - agreement.md
  - Work with harder data:
      - panels.md
      - large-data.md
  - Work on suora:
      - architecture.md
      - contributing.md
  - Reference:
      - formulas.md
      - files.md
      - command-line.md
      - python.md
      - coming-from.md
      - methods.md
      - accuracy.md
      - benchmarks.md
      - api.md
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
