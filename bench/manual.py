"""The manual's figures, from the committed results.

python -m bench.manual          the summary tables of docs/benchmarks.md
python -m bench.manual cases    the page of every case, which the site includes
"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench import accuracy_report, report
from bench.report import Row, peers_of, speed_up

RESULTS = Path(__file__).with_name("results")
#: Each line of the summary: its "suite/group", and the call that is timed.
TASKS = {
    "Fit, leaf-wise, all shapes": ("matrix/leaf-wise", "fit"),
    "Fit, level-wise, all shapes": ("matrix/level-wise", "fit"),
    "Fit, leaf-wise, real sets and 3 shapes": ("boosting/leaf-wise", "fit"),
    "Fit, level-wise, the same": ("boosting/level-wise", "fit"),
    "Fit, awkward settings": ("corners/corners", "fit"),
    "Fit, random tables and settings": ("draws/draws", "fit"),
    "Fit, each loss": ("options/losses", "fit"),
    "Fit, exact splits": ("forests/exact", "fit"),
    "Fit, random forest": ("forests/random forest", "fit"),
    "Fit, random forest with bins": ("forests/random forest with bins", "fit"),
    "Predict a batch, boosters": ("prediction/boosters", "predict"),
    "Predict a batch, forests": ("prediction/forests", "predict"),
    "Predict a batch, few trees": ("prediction/few trees", "predict"),
    "Predict one row, boosters": ("prediction/boosters", "one_row"),
    "SHAP values": ("prediction/SHAP", "shap"),
}
NAMED_PEERS = ("LightGBM", "XGBoost", "scikit-learn")


def read(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text())


def mean_and_worst(rows: list[Row], call: str, peers: list[str]) -> str:
    ratios = [ratio for row in rows if (ratio := speed_up(row, call, peers))]
    return f"{geometric_mean(ratios):.1f} ({min(ratios):.1f})" if ratios else ""


def speed_summary(run: dict[str, Any]) -> str:
    lines = [f"| Task | Cases | Fastest peer | {' | '.join(NAMED_PEERS)} |"]
    lines.append("| --- |" + " ---: |" * (2 + len(NAMED_PEERS)))
    for task, (group, call) in TASKS.items():
        rows = [
            row
            for row in run["rows"]
            if f"{row['suite']}/{row['group']}" == group and call in row["calls"]
        ]
        against = [peers_of(rows), *([peer] for peer in NAMED_PEERS)]
        figures = " | ".join(mean_and_worst(rows, call, peers) for peers in against)
        lines.append(f"| {task} | {len(rows)} | {figures} |")
    return "\n".join(lines)


def summaries() -> list[str]:
    return [speed_summary(read("speed")), accuracy_report.summary(read("accuracy"))]


def every_case() -> str:
    accuracy, speed = accuracy_report.render(read("accuracy")), report.render(read("speed"))
    return f"# Every benchmark case\n\n## AutoBoost\n\n{accuracy}\n\n## Speed\n\n{speed}\n"


if __name__ == "__main__":
    print(every_case() if sys.argv[1:] == ["cases"] else "\n\n".join(summaries()))
