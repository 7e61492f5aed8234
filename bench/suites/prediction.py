"""Using a fitted model: a batch of rows, one row, and SHAP values."""

from collections.abc import Iterator
from dataclasses import replace

from bench import calls
from bench.case import Case
from bench.data import Parquet, Source
from bench.libraries import CATBOOST, HESSBOOST, LIGHTGBM, ONEDAL, SKLEARN, XGBOOST
from bench.meters import seconds_of
from bench.settings import LEAF_WISE, LEVEL_WISE, Settings
from bench.synthetic import Synthetic

#: Fitting is not what is timed here, so it gets few rows. All test rows are predicted.
TRAINING_ROWS = 30_000
SETS = ("covertype", "protein", "weather_aus", "adult", "covertype7_50k")
FOREST_SETS = ("covertype", "protein", "weather_aus", "letter")
FRAME_SETS = ("adult", "amazon_access", "diabetes130", "grants", "weather_aus")
TREES = {
    "31 leaves": LEAF_WISE,
    "255 leaves": Settings(leaves=255),
    "depth 6": LEVEL_WISE,
    "depth 10": Settings(depth=10),
}
FOREST = Settings("forest", rounds=30)
SHAPES = {
    "dense": Synthetic(60_000, 28),
    "wide": Synthetic(10_000, 500),
    "sparse": Synthetic(20_000, 100_000, "sparse"),
}


def first_predict(trial: calls.Trial) -> calls.Figures:
    """All test rows, with whatever a library does to a model on first use."""
    _ = trial.model
    return {"seconds": seconds_of(lambda: trial.predict(trial.data.test))}


BATCH = (first_predict, calls.predict)
EVERY_USE = (*BATCH, calls.one_row)


def booster_case(name: str, data: Source, trees: str) -> Case:
    # CatBoost's fast evaluator is for its symmetric trees, which have a depth.
    peers = (LIGHTGBM, XGBOOST, HESSBOOST, *([CATBOOST] if trees == "depth 6" else []))
    return Case("boosters", f"{name}, {trees}", data, TREES[trees], peers, EVERY_USE)


def shap_case(case: Case, group: str) -> Case:
    """XGBoost's values are the fastest of the peers' by far."""
    return replace(case, group=group, peers=(XGBOOST,), calls=(calls.shap,))


def light_cases(sets: dict[str, Parquet]) -> Iterator[Case]:
    """Few trees or wide frames, where reading the input takes longer than walking the trees."""
    peers, calls_made = (LIGHTGBM, XGBOOST, HESSBOOST, CATBOOST), (calls.predict,)
    frames: dict[str, Source] = {name: sets[name] for name in FRAME_SETS if name in sets}
    frames |= {"wide": SHAPES["wide"], "wide and mixed": Synthetic(10_000, 300, "mixed")}
    for name, data in (frames | {"dense": SHAPES["dense"]}).items():
        for rounds in (3, 20):
            settings = replace(LEVEL_WISE, rounds=rounds)
            label = f"{name}, {rounds} rounds"
            yield Case("few trees", label, data, settings, peers, calls_made, form="pandas")
        # These peers take no categories, so all get the codes.
        for label, settings, own_peers in (
            ("5 exact rounds", Settings("exact", 5, depth=6), (XGBOOST, HESSBOOST)),
            ("a forest of 5", Settings("forest", 5), (SKLEARN, ONEDAL)),
        ):
            label = f"{name}, {label}"
            yield Case("few trees", label, data, settings, own_peers, calls_made, form="float32")


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    sets = {name: replace(data, rows=min(data.rows, TRAINING_ROWS)) for name, data in real.items()}
    for name in filter(sets.__contains__, SETS):
        for trees in TREES if name in SETS[:2] else ("31 leaves", "depth 6"):
            case = booster_case(name, sets[name], trees)
            yield from (case, shap_case(case, "SHAP"))
    for trees in ("31 leaves", "depth 6"):
        case = booster_case("dense", SHAPES["dense"], trees)
        capped = replace(case, group="boosters under AVX2", isa="avx2")
        yield from (case, capped, shap_case(case, "SHAP"), shap_case(capped, "SHAP under AVX2"))
    yield replace(booster_case("wide", SHAPES["wide"], "31 leaves"), calls=BATCH)
    sparse = booster_case("sparse", SHAPES["sparse"], "31 leaves")
    yield replace(sparse, calls=BATCH, peers=(LIGHTGBM, XGBOOST))

    forests: dict[str, Source] = {name: sets[name] for name in FOREST_SETS if name in sets}
    for name, data in (forests | {"dense": SHAPES["dense"]}).items():
        yield Case("forests", name, data, FOREST, (SKLEARN, ONEDAL), EVERY_USE, form="float32")
    few_trees = replace(FOREST, rounds=4, sklearn={"max_samples": 5_000})
    yield Case("forests", "sparse", SHAPES["sparse"], few_trees, (SKLEARN,), BATCH)
    yield from light_cases(sets)
