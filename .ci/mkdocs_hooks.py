"""The pages are written to be read in the repository. These hooks fit them to a site."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The README is the front page."""
    readme = Path(config.config_file_path).with_name("README.md").read_text(encoding="utf-8")
    seen_from_docs = re.sub(r"\]\((?!#|\w+:)", "](../", readme).replace("](../docs/", "](")
    files.append(File.generated(config, "index.md", content=seen_from_docs))
    return files


def on_page_markdown(markdown: str, **context: object) -> str:
    """The site has no source files, so a link to one becomes its text."""
    return re.sub(r"\[([^\]]+)\]\(\.\./[^)]*\)", r"\1", markdown)
