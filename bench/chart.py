"""Draw fit times from a result file: `python -m bench.chart FILE PICTURE`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bench.report import OURS, Row, describe, duration, figure, peers_of, speed_up

HEADLINE = "^matrix/leaf-wise/(tall|wide|small|sparse|one-hot|Fashion-MNIST)$"
PEER_COLOURS = ["#5b7fa6", "#a3bad3", "#c98b4b", "#9a9a9a", "#8d6a9f", "#c9b458"]
OUR_COLOUR = "#1b7f3b"


def draw(rows: list[Row], run: dict[str, Any]) -> Figure:
    """One panel a case, each on its own scale from zero."""
    libraries = [OURS, *peers_of(rows)]
    across = min(len(rows), 3)
    down = -(-len(rows) // across)
    picture = Figure(figsize=(1.3 + 2.9 * across, 0.5 + 1.75 * down), layout="constrained")
    panels = picture.subplots(down, across, sharey=True, squeeze=False).ravel()
    for panel, row in zip(panels, rows, strict=False):
        seconds = [figure(row, "fit", "seconds", library) or 0 for library in libraries]
        bars = panel.barh(libraries, seconds, color=[OUR_COLOUR, *PEER_COLOURS], height=0.72)
        labels = [duration(value) if value else "" for value in seconds]
        if lead := speed_up(row, "fit", libraries[1:]):
            labels[0] += f"  ({lead:.1f}x)"
        panel.bar_label(bars, labels, padding=3, fontsize=9)[0].set_fontweight("bold")
        panel.set_title(f"{row['name']}, {describe(row)}", loc="left", fontsize=10)
        panel.set(xlim=(0, 1.3 * np.max(seconds)), xticks=[])
        panel.tick_params(length=0)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    for panel in panels[len(rows) :]:
        panel.set_visible(False)
    panels[0].invert_yaxis()
    machine = f"{run['cores']} cores of {run['processor']}"
    picture.suptitle(f"Time to fit at equal settings, on {machine} (x: against the fastest peer)")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="a .png or .svg file")
    parser.add_argument("--only", default=HEADLINE, help="a pattern over 'suite/group/name'")
    options = parser.parse_args()
    run = json.loads(options.results.read_text())
    path = "{suite}/{group}/{name}"
    rows = [row for row in run["rows"] if re.search(options.only, path.format(**row))]
    if not rows:
        parser.error(f"no case in {options.results} matches {options.only!r}")
    draw(rows, run).savefig(options.picture, dpi=130)


if __name__ == "__main__":
    main()
