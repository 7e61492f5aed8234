"""What the form and the size of the input cost: text, wide sparse matrices, ten times the rows."""

from collections.abc import Iterator
from dataclasses import replace

from bench import calls
from bench.case import Case
from bench.data import Parquet
from bench.libraries import LIGHTGBM, XGBOOST
from bench.synthetic import Synthetic


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    codes = Case("text", "category codes", Synthetic(200_000, 20, "categories"))
    for form in ("pandas text", "polars text"):
        yield replace(codes, name=form, form=form, versus=codes)

    # LightGBM spends most of this suite's time here, before its first round.
    wide = Synthetic(200_000, 100_000, "sparse")
    yield Case("sparse", "200,000 x 100,000", wide, peers=(LIGHTGBM,))

    for layout, rows, features in (("dense", 200_000, 20), ("sparse", 30_000, 5_000)):
        tenth = Case("ten times the rows", "a tenth", Synthetic(rows, features, layout))
        yield replace(tenth, name=layout, data=Synthetic(10 * rows, features, layout), versus=tenth)

    mixed, peers = Synthetic(10_000, 20, "categories"), (LIGHTGBM, XGBOOST)
    yield Case("frames", "with categories", mixed, peers=peers, calls=(calls.one_row,))
