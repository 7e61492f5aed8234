"""The pages are written to be read in the repository. These hooks fit them to a site."""

import re
import subprocess
import sys
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The README is the front page, and the benchmarks' cases come from their results."""
    root = Path(config.config_file_path).parent
    cases = subprocess.check_output([sys.executable, "-m", "bench.manual", "cases"], cwd=root)
    files.append(File.generated(config, "benchmark-cases.md", content=cases))
    readme = (root / "README.md").read_text(encoding="utf-8")
    seen_from_docs = re.sub(r"\]\((?!#|\w+:)", "](../", readme).replace("](../docs/", "](")
    files.append(File.generated(config, "index.md", content=seen_from_docs))
    return files


def on_page_markdown(markdown: str, **context: object) -> str:
    """The site has no source files, so a link to one becomes its text."""
    return re.sub(r"\[([^\]]+)\]\(\.\./[^)]*\)", r"\1", markdown)
