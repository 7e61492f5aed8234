"""A fit on Dask: the workers keep their partitions, and start one MPI rank each."""

import copy
import pickle
import time
import uuid
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from bocage.distributed import launching
from bocage.distributed.job import JOB_FILE, Job, Outcome, write_pickle
from bocage.distributed.launching import Seat
from bocage.distributed.partitions import PartitionedRows, join_partitions
from bocage.extras import require

Estimator = TypeVar("Estimator")
_POLL_SECONDS = 0.2
_RESUME = "With a Checkpoint callback, the same call resumes the fit."


def fit(
    model: Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    client: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    sample_weight_val: Any = None,
    eval_set: Sequence[tuple[Any, Any]] | None = None,
    offset: Any = None,
    offset_val: Any = None,
    qid: Any = None,
    qid_val: Any = None,
    groups: Any = None,
    callbacks: list[Any] | None = None,
    init_model: Any = None,
) -> Estimator:
    """Fit an estimator on a Dask cluster.

    The model is the one that ``model.fit`` gives on the partitions joined in order. A booster
    trains on each partition of X where it is. For a forest, or with ``tree_learner="feature"``,
    every worker gets a copy of all rows.

    Parameters
    ----------
    model : estimator
        A booster or a forest. Unless its `n_jobs` is set, each rank uses its worker's threads.
    X : Dask array or frame
        The features.
    y, sample_weight, offset, qid, groups : Dask array, series or frame
        As in the model's ``fit``, and partitioned like X.
    client : distributed.Client, optional
        By default, the current one.
    X_val, y_val, sample_weight_val, offset_val, qid_val, eval_set : Dask collections, optional
        Validation data, as in the model's ``fit``.
    callbacks : list, optional
        Copies of them run on every rank.
    init_model : estimator or path, optional
        A model to continue.

    Returns
    -------
    estimator
        `model`, fitted.
    """
    client = client or require("distributed", extra="dask").get_client()
    named = [
        {
            "X": X,
            "y": y,
            "sample_weight": sample_weight,
            "offset": offset,
            "qid": qid,
            "groups": groups,
        }
    ]
    options = {"callbacks": callbacks, "init_model": init_model}
    validation = {
        "X_val": X_val,
        "y_val": y_val,
        "sample_weight_val": sample_weight_val,
        "offset_val": offset_val,
        "qid_val": qid_val,
    }
    if any(each is not None for each in validation.values()):
        named.append(validation)
    # The training rows in eval_set are told by identity, so they are not persisted twice.
    pairs = [None if pair[0] is X and pair[1] is y else pair for pair in eval_set or ()]
    named += [
        dict(zip(_pair_names(at), pair, strict=True)) for at, pair in enumerate(pairs) if pair
    ]
    tables = [PartitionedRows.persist(client, arguments) for arguments in named]

    estimator: Any = copy.copy(model)
    if getattr(estimator, "tree_learner", None) == "serial":
        estimator.tree_learner = "data"
    options = {name: value for name, value in options.items() if value is not None}
    fit_id = uuid.uuid4().hex
    try:
        seats = _seat_ranks(client, fit_id, Job(estimator, options, ()), tables, len(pairs))
        outcome = _run_ranks(client, fit_id, seats)
    finally:
        client.run(launching.clean_up, fit_id, on_error="ignore")
    for warning in outcome.warnings:
        warnings.warn(warning, stacklevel=2)
    if isinstance(outcome.result, Exception):
        raise outcome.result
    vars(model)["model_"] = outcome.result
    return model


def _pair_names(position: int) -> list[str]:
    return [f"eval_set[{position}][{side}]" for side in (0, 1)]


def _seat_ranks(
    client: Any, fit_id: str, blank: Job, tables: Sequence[PartitionedRows], pairs: int
) -> list[Seat]:
    """Have each worker write its rank's job. Returns the seats in order of host."""
    are_shards = getattr(blank.estimator, "tree_learner", None) == "data"
    holders = {home for table in tables for home in table.homes}
    blank_bytes = require("cloudpickle", extra="dask").dumps(blank)
    seats = []
    for index, worker in enumerate(sorted(holders if are_shards else client.nthreads())):
        numbers = [
            table.numbers_on(worker) if are_shards else list(range(len(table.homes)))
            for table in tables
        ]
        parts = [table.select(client, own) for table, own in zip(tables, numbers, strict=True)]
        # A stand-in without rows needs a number too, which no other partition has.
        training = (numbers[0] or [len(tables[0].homes) + index]) if are_shards else []
        arguments = (fit_id, blank_bytes, parts, training, pairs)
        # If the worker is lost, its task runs elsewhere rather than wait for it.
        seats.append(
            client.submit(
                _write_job, *arguments, workers=[worker], allow_other_workers=True, pure=False
            )
        )
    return sorted(client.gather(seats), key=lambda seat: seat.host)


def _write_job(
    fit_id: str,
    blank_bytes: bytes,
    tables: Sequence[Mapping[str, Sequence[Any]]],
    numbers: Sequence[int],
    pairs: int,
) -> Seat:
    blank: Job = pickle.loads(blank_bytes)
    arguments, lengths = join_partitions(tables[0])
    for table in tables[1:]:
        arguments |= join_partitions(table)[0]
    if pairs:
        training = arguments["X"], arguments["y"]
        arguments["eval_set"] = [
            tuple(map(arguments.pop, _pair_names(at), training)) for at in range(pairs)
        ]
    partitions = list(zip(numbers, lengths, strict=True)) if numbers else []
    seat = Seat.here(fit_id)
    job = Job(blank.estimator, {**arguments, **blank.arguments}, partitions)
    write_pickle(Path(seat.folder) / JOB_FILE, job)
    return seat


def _run_ranks(client: Any, fit_id: str, seats: Sequence[Seat]) -> Outcome:
    def run_on(seat: Seat, function: Any, *arguments: Any) -> Any:
        return client.run(function, *arguments, workers=[seat.worker])[seat.worker]

    leader = seats[0]
    seat_of_host = {seat.host: seat for seat in seats}
    proxies = run_on(leader, launching.start_launcher, fit_id, seats)
    for seat, arguments in zip(seat_of_host.values(), proxies, strict=True):
        run_on(seat, launching.start_proxy, fit_id, arguments, seat.host)

    workers = sorted({seat.worker for seat in seats})
    while True:
        # Of all workers that are left: naming one that is gone would wait for it to answer.
        states = client.run(launching.state, fit_id, on_error="ignore")
        if lost := [worker for worker in workers if worker not in states]:
            raise RuntimeError(f"The worker {lost[0]} was lost during the fit. {_RESUME}")
        if "failed" in states.values():
            raise RuntimeError(
                f"A rank was killed or could not start. The workers' logs say more. {_RESUME}"
            )
        if states[leader.worker] == "ended":
            outcome: Outcome = pickle.loads(run_on(leader, launching.read_outcome, leader.folder))
            return outcome
        time.sleep(_POLL_SECONDS)
