"""Markdown tables from a result file: `python -m bench.report FILE`."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Row = dict[str, Any]
OURS = "bocage"
#: Below this a peer's memory is mostly fixed costs, and no ratio is taken.
FEWEST_MEGABYTES = 50
USUAL_FIGURES = ("seconds", "megabytes", "predict", "loss")


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[Row], Any]
    style: Callable[[Any], str] = "{:.2f}".format
    #: Picks the worst of a column of ratios, which then has a geometric mean too.
    worst: Callable[[list[float]], float] | None = None


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


def figure(row: Row, call: str, name: str, library: str = OURS) -> float | None:
    return row["results"].get(library, {}).get(call, {}).get(name)


def least(row: Row, call: str, name: str, libraries: list[str]) -> float | None:
    values = (figure(row, call, name, library) for library in libraries)
    return min((value for value in values if value is not None), default=None)


def peers_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row["results"] if name != OURS))


def speed_up(row: Row, call: str, libraries: list[str], name: str = "seconds") -> float | None:
    """How many times as fast we are as the fastest of `libraries`."""
    return ratio(least(row, call, name, libraries), figure(row, call, name))


def describe(row: Row) -> str | None:
    shapes = (result["shape"] for result in row["results"].values() if "shape" in result)
    return next((f"{rows:,} x {columns:,}" for rows, columns in shapes), None)


def own_columns(rows: list[Row], call: str) -> Iterator[Column]:
    yield Column("Rows x columns", describe, str)
    yield Column("Rounds", lambda row: row["rounds"], str)
    yield Column(OURS, partial(figure, call=call, name="seconds"), duration)
    names = (name for row in rows for name in row["results"].get(OURS, {}).get(call, {}))
    for name in dict.fromkeys(names):
        if name not in USUAL_FIGURES:
            yield Column(name, partial(figure, call=call, name=name), "{:.4g}".format)
    yield Column("MB", partial(figure, call=call, name="megabytes"), "{:.0f}".format)


def peer_columns(rows: list[Row], call: str) -> Iterator[Column]:
    peers = peers_of(rows)
    # Memory is held to LightGBM and XGBoost where they run.
    lean = [peer for peer in peers if peer in ("LightGBM", "XGBoost")] or peers

    def memory(row: Row) -> float | None:
        theirs = least(row, call, "megabytes", lean) or 0
        return ratio(figure(row, call, "megabytes"), theirs if theirs > FEWEST_MEGABYTES else None)

    def loss(row: Row, libraries: list[str] | None = None) -> float | None:
        theirs = least(row, call, "loss", libraries or [row["namesake"]])
        return ratio(figure(row, call, "loss"), theirs)

    yield Column("MB / leanest", memory, worst=max)
    for peer in peers:
        yield Column(peer, partial(speed_up, call=call, libraries=[peer]), worst=min)
    if len(peers) > 1:
        yield Column("Fastest peer", partial(speed_up, call=call, libraries=peers), worst=min)
    yield Column("Loss / namesake", loss, "{:.3f}".format, max)
    if rows[0]["rounds"] is None:
        yield Column("Loss / best", partial(loss, libraries=peers), "{:.3f}".format, max)
    predicting = partial(speed_up, call=call, libraries=peers, name="predict")
    yield Column("Predict, fastest peer", predicting, worst=min)


def versus_columns(call: str) -> Iterator[Column]:
    def relative(row: Row, name: str) -> float | None:
        other = row.get("versus", {}).get("result", {}).get(call, {}).get(name)
        return ratio(figure(row, call, name), other)

    yield Column("Against", lambda row: row.get("versus", {}).get("name"), str)
    yield Column("Time / its time", partial(relative, name="seconds"), "{:.3f}".format)
    yield Column("MB / its MB", partial(relative, name="megabytes"))


def table(rows: list[Row], call: str) -> Iterator[str]:
    candidates = [*own_columns(rows, call), *peer_columns(rows, call), *versus_columns(call)]
    columns = [c for c in candidates if any(c.value(row) is not None for row in rows)]

    def line(label: str, values: list[Any]) -> str:
        cells = ["" if v is None else c.style(v) for c, v in zip(columns, values, strict=True)]
        return "| " + " | ".join([label, *cells]) + " |"

    def ratios(column: Column) -> list[float]:
        return [value for row in rows if (value := column.value(row)) is not None]

    yield "| " + " | ".join(["Case", *(column.title for column in columns)]) + " |"
    yield "| --- |" + " ---: |" * len(columns)
    for row in rows:
        yield line(row["name"].replace("|", r"\|"), [column.value(row) for column in columns])
    if len(rows) > 1 and any(column.worst for column in columns):
        yield line("**Geometric mean**", [c.worst and geometric_mean(ratios(c)) for c in columns])
        yield line("**Worst**", [c.worst and c.worst(ratios(c)) for c in columns])


def render(run: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    lines = [
        f"`{run['command']}` on {run['processor']}, {run['cores']} cores.",
        f"The load average at the start was {run['load']:.1f}. {versions}.",
        "",
        "Under a peer's name is its time divided by ours. MB is peak memory beyond the caller's",
        "data. The namesake is the peer whose estimator of the same name ours follows.",
    ]
    tables = defaultdict(list)
    for row in run["rows"]:
        for call in row["calls"]:
            tables[row["suite"], row["group"], call].append(row)
    for (suite, group, call), rows in tables.items():
        lines += ["", f"### {suite}, {group}: {call.replace('_', ' ')}", "", *table(rows, call)]
    failures = [
        f"- {library} on {row['group']}/{row['name']}: {' '.join(result['error'].split())}"
        for row in run["rows"]
        for library, result in row["results"].items()
        if "error" in result
    ]
    return "\n".join([*lines, "", "### Failed", "", *failures] if failures else lines)


if __name__ == "__main__":
    print(render(json.loads(Path(sys.argv[1]).read_text())))
