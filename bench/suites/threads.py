"""The gain from a second thread, and the time and memory that too many threads cost."""

from collections.abc import Iterator
from dataclasses import replace

from bench.case import Case
from bench.data import Parquet
from bench.settings import GROWTH_ORDERS
from bench.suites.matrix import HEADLINE, shape_case


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    for order in GROWTH_ORDERS:
        for shape in (*HEADLINE, "smallest"):
            two = shape_case(order, shape)
            one = replace(two, name="1 thread", threads=1)
            yield replace(two, name=f"{shape}, 2 threads", versus=one)
        for shape in HEADLINE:
            two = replace(shape_case(order, shape), name="2 threads")
            yield replace(two, name=f"{shape}, 8 threads", threads=8, versus=two)
            yield replace(two, name=f"{shape}, 64 threads", threads=64, versus=two)
            yield replace(two, name=f"{shape}, a busy neighbour", neighbours=1, versus=two)
