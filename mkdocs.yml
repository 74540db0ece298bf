site_name: hijax
strict: true
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
nav:
  - Quick start: index.md
  - The papers and findings: findings.md
  - Which method: which-method.md
  - Sweeps and clusters: sweeps.md
  - Your own data: your-data.md
  - Your own loop: own-loop.md
  - Your own network: own-network.md
  - Your own search: own-search.md
  - A study of a new search: study.md
  - Extending: extending.md
  - Performance: performance.md
  - Reference:
      - Algorithms: algorithms.md
      - Searches and benchmark functions: searches.md
      - Trainers: trainers.md
      - Statistics: statistics.md
      - Result format: formats/results.md
      - Model format: formats/model.md
      - API: api.md
markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [scripts/docs_hooks.py]
            show_root_heading: true
            show_source: false
            show_bases: false
            heading_level: 3
            members_order: source
