"""Speed and test loss on real sets and on the tall, wide and small shapes."""

from collections.abc import Iterator

from bench.case import Case
from bench.data import Parquet, plain_tables
from bench.settings import GROWTH_ORDERS
from bench.suites.matrix import HEADLINE, shape_case

#: One split of a set with fewer training rows is too noisy to show a 1% difference in loss.
FEW_ROWS = 30_000


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    for order, settings in GROWTH_ORDERS.items():
        for name, data in plain_tables(real).items():
            yield Case(order, name, data, settings, splits=3 if data.rows < FEW_ROWS else 1)
        for shape in HEADLINE:
            yield shape_case(order, shape)
