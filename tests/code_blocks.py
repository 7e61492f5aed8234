"""Run the Python blocks of a Markdown page in order: `python code_blocks.py PAGE`."""

import re
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def python_blocks(page):
    """Each block, after as many blank lines as make a traceback give the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
        for block in BLOCK.finditer(text)
    ]


def run_page(page):
    names = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, str(page), "exec"), names)
    return names


if __name__ == "__main__":
    page = Path(sys.argv[1])
    if not python_blocks(page):
        sys.exit(f"{page} has no Python block.")
    run_page(page)
