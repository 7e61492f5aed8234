"""Markdown tables from a result file of `bench.accuracy`."""

from collections.abc import Iterable
from statistics import geometric_mean, median
from typing import Any

#: AutoBoost's recipe was chosen on these sets, and on others that are not measured here.
TUNING_SETS = (
    *("adult", "airfoil", "amazon_access", "bemtpl97", "california_housing"),
    *("hpc_jobs", "letter", "protein", "rank_sample"),
)
DATE_AND_TEXT_SETS = ("bike_sharing", "fine_foods")
EFFORTS = ("quick", "normal", "thorough")
DEFAULT = "normal"
FIRST_RELEASE = "0.1.0"

ByLibrary = dict[str, dict[str, float]]


def loss_ratio(by_library: ByLibrary, library: str) -> float:
    """A library's test loss over the better peer's."""
    return by_library[library]["loss"] / min(by_library[x]["loss"] for x in ("CatBoost", "Stopped"))


def ratios(sets: Iterable[ByLibrary], figure: str, over: str, under: str) -> list[float]:
    both = (each for each in sets if over in each and under in each)
    return [each[over][figure] / each[under][figure] for each in both]


def mean_and_median(values: list[float], digits: int = 3) -> str:
    return f"{geometric_mean(values):.{digits}f} ({median(values):.{digits}f})" if values else ""


def parts(run: dict[str, Any]) -> dict[str, list[ByLibrary]]:
    plain = {name: each for name, each in run["sets"].items() if name not in DATE_AND_TEXT_SETS}
    return {
        "Tuning": [each for name, each in plain.items() if name in TUNING_SETS],
        "Held out": [each for name, each in plain.items() if name not in TUNING_SETS],
        "Both": list(plain.values()),
        "Dates or text": [each for name, each in run["sets"].items() if name not in plain],
    }


def markdown(lines: list[list[str]], labels: int) -> str:
    rule = ["---"] * labels + ["---:"] * (len(lines[0]) - labels)
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], rule, *lines[1:]])


def summary(run: dict[str, Any]) -> str:
    losses = [f"Loss over {FIRST_RELEASE}'s", "Over CatBoost's", "Worst, over the better peer's"]
    lines = [["Sets", "Effort", *losses, "Times as fast as CatBoost"]]
    for title, part in parts(run).items():
        for effort in (each for each in EFFORTS if part and each in part[0]):
            means = [ratios(part, "loss", effort, other) for other in (FIRST_RELEASE, "CatBoost")]
            worst = f"{max(loss_ratio(each, effort) for each in part):.3f}"
            speed = mean_and_median(ratios(part, run["clock"], "CatBoost", effort), 1)
            lines.append(
                [f"{title} ({len(part)})", effort, *map(mean_and_median, means), worst, speed]
            )
    return markdown(lines, labels=2)


def table(run: dict[str, Any]) -> str:
    """Each loss over the better peer's; then CatBoost's costs over those of the default."""
    libraries, costs = ("CatBoost", "Stopped", FIRST_RELEASE, *EFFORTS), ("bytes", "row_seconds")
    lines = [["Set", *libraries, "CatBoost's time over ours", "Its file", "Its time for a row"]]
    for name, each in run["sets"].items():
        losses = [f"{loss_ratio(each, one):.3f}" if one in each else "" for one in libraries]
        shares = [ratios([each], cost, "CatBoost", DEFAULT) for cost in (run["clock"], *costs)]
        finished = each["CatBoost"]["finished"]
        label = f"{name} (CatBoost cut at {finished:.0%})" if finished < 1 else name
        lines.append([label, *losses, *(f"{one[0]:.1f}" if one else "" for one in shares)])
    every = (ratios(run["sets"].values(), x, "CatBoost", DEFAULT) for x in (run["clock"], *costs))
    lines.append(["Mean (median)", *[""] * len(libraries), *(mean_and_median(x, 1) for x in every)])
    return markdown(lines, labels=1)


def render(run: dict[str, Any]) -> str:
    return f"{summary(run)}\n\n{table(run)}"
