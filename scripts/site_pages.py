"""A hook for MkDocs, which makes pages of the README and the changelog."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}.items():
        text = (ROOT / source).read_text().replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, page, content=text))
    return files
