site_name: Elsewise
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [scripts/site_pages.py]
theme: { name: readthedocs, highlightjs: false }
plugins: [search]
markdown_extensions: [pymdownx.superfences, { pymdownx.highlight: { noclasses: true } }, { toc: { permalink: true } }]
extra_css: [site.css]
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
nav:
  - Home: index.md
  - Start: [install.md, tutorial.md]
  - Guide:
      - guide/concepts.md
      - guide/rules.md
      - guide/models.md
      - guide/notices.md
      - guide/validation.md
      - guide/retraining.md
      - guide/service.md
      - guide/troubleshooting.md
  - Reference:
      - reference/command.md
      - reference/tables.md
      - reference/rules.md
      - reference/python.md
      - reference/cpp.md
      - changelog.md
  - Performance: [performance.md]
  - Internals:
      - internals/architecture.md
      - internals/glossary.md
      - internals/problem.md
      - internals/inference.md
      - internals/reading-models.md
      - internals/search.md
      - internals/proofs.md
      - internals/exact.md
      - internals/papers.md
      - internals/reports.md
      - internals/model-file.md
      - internals/certificate-format.md
