"""A fit on Dask: the workers keep their partitions, and start one rank each."""

import copy
import io
import pickle
import time
import uuid
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from bocage.distributed import launching
from bocage.distributed.job import Job, Outcome
from bocage.distributed.joining import Roster
from bocage.distributed.launching import Seat
from bocage.distributed.partitions import PartitionedRows, join_partitions
from bocage.support.extras import require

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
        # The ranks live only as long as these futures, so they end if this process does.
        seats = _seat_ranks(client, fit_id, Job(estimator, options, ()), tables, len(pairs))
        outcome = _run_ranks(client, fit_id, client.gather(seats))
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
) -> list[Any]:
    """Have each worker start a rank and hand it its job. Returns a future of each `Seat`."""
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
        arguments = (fit_id, index, blank_bytes, parts, training, pairs)
        # If the worker is lost, its task runs elsewhere rather than wait for it.
        seats.append(
            client.submit(
                _seat_rank, *arguments, workers=[worker], allow_other_workers=True, pure=False
            )
        )
    return seats


def _seat_rank(
    fit_id: str,
    rank: int,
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
    job = Job(blank.estimator, {**arguments, **blank.arguments}, partitions)
    return launching.start_rank(fit_id, rank, job)


def _run_ranks(client: Any, fit_id: str, seats: Sequence[Seat]) -> Outcome:
    # These go to all workers that are left: naming one that is gone would wait for it to answer.
    roster = Roster([seat.address for seat in seats])
    client.run(launching.introduce, fit_id, roster, on_error="ignore")
    answer = io.BytesIO()
    while True:
        by_worker = client.run(launching.states, fit_id, on_error="ignore")
        states = [by_worker.get(seat.worker, {}).get(rank) for rank, seat in enumerate(seats)]
        if None in states:
            lost = seats[states.index(None)].worker
            raise RuntimeError(f"The worker {lost} was lost during the fit. {_RESUME}")
        if "failed" in states or (states[0] == "ended" and not answer.tell()):
            raise RuntimeError(
                "A rank was killed, could not start, or could not reach the others. The workers' "
                f"logs say more. {_RESUME}"
            )
        if set(states) == {"ended"}:
            outcome: Outcome = pickle.loads(answer.getbuffer())
            return outcome
        if states[0] == "answering":
            # In pieces, so that neither the worker nor the scheduler has to hold a large forest.
            leader = seats[0].worker
            while piece := client.run(launching.read_outcome, fit_id, workers=[leader])[leader]:
                answer.write(piece)
        time.sleep(_POLL_SECONDS)
