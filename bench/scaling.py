"""Measure what predicts more cores: the serial share of a fit, and its barriers for each tree.

Run `python -m bench.scaling`. The serial share is the time in which the engine had handed out no
batch of tasks, Python included, as a share of the same fit on one thread.
"""

from time import perf_counter

from bench.libraries import BOCAGE
from bench.settings import GROWTH_ORDERS
from bench.suites.matrix import HEADLINE, shape_case
from bocage import _core


def main() -> None:
    print("| Case | 1 thread | 2 threads | Serial share | Barriers a tree |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for shape in HEADLINE:
        data = shape_case("leaf-wise", shape).data.split(0)
        for order in GROWTH_ORDERS:
            settings = shape_case(order, shape).settings
            estimator = BOCAGE.estimator_class(settings, data.kind)
            seconds = []
            for threads in (1, 2):
                model = estimator(**BOCAGE.parameters(settings, threads))
                barriers_before, shared_before = _core.barriers_and_shared_seconds()
                start = perf_counter()
                model.fit(data.train.X, data.train.y)
                seconds.append(perf_counter() - start)
            barriers, shared = _core.barriers_and_shared_seconds()
            serial = (seconds[1] - (shared - shared_before)) / seconds[0]
            per_tree = (barriers - barriers_before) / settings.rounds
            times = " | ".join(f"{time:.3g} s" for time in seconds)
            print(f"| {shape}, {order} | {times} | {serial:.1%} | {per_tree:.0f} |")


if __name__ == "__main__":
    main()
