"""Markdown tables from a result file of `bench.accuracy`."""

from statistics import geometric_mean, median
from typing import Any

from bench.report import OURS

#: AutoBoost's recipe was chosen on these sets. It saw the others only once it was fixed.
TUNING_SETS = (
    *("adult", "amazon_access", "bemtpl97", "california_housing"),
    *("letter", "protein", "rank_sample"),
)
LIBRARIES = ("LightGBM", "XGBoost", "CatBoost", "Stopped", OURS)

ByLibrary = dict[str, dict[str, float]]


def loss_ratio(by_library: ByLibrary, library: str = OURS) -> float:
    """A library's test loss over the best peer's."""
    best = min(result["loss"] for name, result in by_library.items() if name != OURS)
    return by_library[library]["loss"] / best


def speed_up(by_library: ByLibrary, clock: str) -> float:
    return by_library["CatBoost"][clock] / by_library[OURS][clock]


def parts(run: dict[str, Any]) -> dict[str, dict[str, ByLibrary]]:
    tuning = {name: each for name, each in run["sets"].items() if name in TUNING_SETS}
    held_out = {name: each for name, each in run["sets"].items() if name not in tuning}
    both = {"Tuning sets": tuning, "Held-out sets": held_out}
    return {title: part for title, part in both.items() if part}


def summary(run: dict[str, Any]) -> str:
    lines = [
        "| Sets | Number | Geometric mean | Median | Worst | CatBoost's time over ours |",
        "| --- |" + " ---: |" * 5,
    ]
    for title, part in {**parts(run), "All": run["sets"]}.items():
        ratios = list(map(loss_ratio, part.values()))
        losses = " | ".join(f"{of(ratios):.3f}" for of in (geometric_mean, median, max))
        speeds = [speed_up(each, run["clock"]) for each in part.values() if "CatBoost" in each]
        speed = f"{geometric_mean(speeds):.1f}" if speeds else ""
        lines.append(f"| {title} | {len(part)} | {losses} | {speed} |")
    return "\n".join(lines)


def table(sets: dict[str, ByLibrary], clock: str) -> str:
    lines = [["Set", *LIBRARIES, "Our seconds", "CatBoost's over ours"], ["---"] + ["---:"] * 7]
    for name, each in sets.items():
        speed = "not run"
        if catboost := each.get("CatBoost"):
            cut = f" (cut at {catboost['finished']:.0%})" if catboost["finished"] < 1 else ""
            speed = f"{speed_up(each, clock):.1f}{cut}"
        losses = [f"{loss_ratio(each, one):.3f}" if one in each else "" for one in LIBRARIES]
        lines.append([name, *losses, f"{each[OURS][clock]:.1f}", speed])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(run: dict[str, Any]) -> str:
    """Each loss over the best peer's, and CatBoost's time over ours."""
    tables = (f"### {title}\n\n{table(part, run['clock'])}" for title, part in parts(run).items())
    return "\n\n".join([summary(run), *tables])
