"""The peak memory of a process that trains from Parquet row groups, imports included."""

import argparse
import multiprocessing
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import bocage
from bench.meters import seconds_of
from bench.settings import Settings, lightgbm_parameters

GROUP_ROWS = 250_000


def write_table(path: Path, rows: int, features: int) -> None:
    """Every column has enough values to fill its bins, so none can be packed with another."""
    generator = np.random.default_rng(0)
    columns = [(f"x{at}", pa.float32()) for at in range(features)]
    schema = pa.schema([*columns, ("target", pa.bool_())])
    draft = path.with_suffix(".partial")
    with pq.ParquetWriter(draft, schema, use_dictionary=False, compression="none") as writer:
        for start in range(0, rows, GROUP_ROWS):
            X = generator.random((features, min(GROUP_ROWS, rows - start)), np.float32)
            y = X[0] * X[1] + X[2::7].mean(axis=0) > 0.25 + generator.random(X.shape[1])
            writer.write_table(pa.table([*X, y], schema=schema))
    draft.rename(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.streaming", description=__doc__)
    for name, default in {"rows": 20_000_000, "features": 50, "rounds": 100}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cache", type=Path, default=Path("build/bench"), metavar="DIR")
    options = parser.parse_args()

    path = options.cache / f"stream-{options.rows}x{options.features}.parquet"
    if not path.exists():
        options.cache.mkdir(parents=True, exist_ok=True)
        arguments = (path, options.rows, options.features)
        writer = multiprocessing.get_context("spawn").Process(target=write_table, args=arguments)
        writer.start()  # in another process, so that its memory does not count
        writer.join()

    def row_groups() -> Iterator[tuple[Any, Any]]:
        file = pq.ParquetFile(path)
        for group in map(file.read_row_group, range(file.num_row_groups)):
            yield group.drop_columns("target"), group["target"]

    model = bocage.LGBMClassifier(**lightgbm_parameters(Settings(rounds=options.rounds, leaves=31)))
    seconds = seconds_of(lambda: model.fit(bocage.Dataset.from_batches(row_groups)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"{options.rows:,} rows x {options.features} ({path.stat().st_size / 1e9:.2f} GB), "
        f"{options.rounds} rounds: {seconds:.1f} s, and at most {peak / 1e9:.2f} GB resident"
    )


if __name__ == "__main__":
    main()
