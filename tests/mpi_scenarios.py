"""What test_mpi.py runs under mpiexec, many scenarios to a launch. Each rank reports on each."""

import json
import signal
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from cluster_data import kill_rank, stopping_classifier, table
from conftest import model_bytes
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import bocage
from bocage.callbacks import Checkpoint, EarlyStopException
from bocage.support.ranks import Ranks

X, VALUE, LABEL, WEIGHT = table()
NUMBERS = X[["size", "gaps", "late", "flag"]].to_numpy(float)
#: Where the ranks' rows start and end. Of three ranks, the first has none.
BOUNDS = {2: [0, 900, len(X)], 3: [0, 0, 3900, len(X)]}
SMALL = {"n_estimators": 3, "max_depth": 3, "n_jobs": 1}
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def own(comm, rows):
    start, stop = BOUNDS[comm.size][comm.rank : comm.rank + 2]
    return getattr(rows, "iloc", rows)[start:stop]


def check_shards(comm, model, **arguments):
    """The model from shards of `arguments` is the model from all of them, on every rank."""
    shards = {name: own(comm, rows) for name, rows in arguments.items()}
    shared = clone(model).set_params(tree_learner="data").fit(**shards, comm=comm)
    assert model_bytes(shared) == model_bytes(model.fit(**arguments))
    return shared


def fit_shards(comm, y=VALUE, features=X, fit=None, **parameters):
    model = bocage.LGBMRegressor(**SMALL | {"tree_learner": "data"} | parameters)
    return model.fit(own(comm, features), own(comm, y), comm=comm, **fit or {})


def on_last(comm, value, otherwise=None):
    return value if comm.rank == comm.size - 1 else otherwise


@scenario
def shards_with_categories_weights_sampling_and_early_stopping(comm):
    model = stopping_classifier(class_weight="balanced")
    shared = check_shards(comm, model, X=X, y=LABEL, sample_weight=WEIGHT)
    assert 1 < shared.best_iteration_ < 50
    assert shared.classes_.tolist() == ["high", "low", "rare"]


@scenario
def a_shard_may_weigh_nothing(comm):
    model = bocage.LGBMClassifier(**SMALL, class_weight={"rare": 3.0})
    check_shards(comm, model, X=X, y=LABEL, sample_weight=WEIGHT * (np.arange(len(X)) > 4000))
    check_shards(comm, model, X=X, y=LABEL)


@scenario
def validation_shards_with_built_in_and_python_metrics(comm):
    def worst(y, probabilities):
        return "worst", np.abs(y - probabilities).max(), False

    X_val, value_val, _, weight_val = table(seed=1)
    model = bocage.LGBMClassifier(**SMALL, is_unbalance=True, metric=["auc", worst])
    validation = {"X_val": X_val, "y_val": value_val > 3, "sample_weight_val": weight_val}
    shared = check_shards(comm, model, X=X, y=VALUE > 3, **validation)
    assert list(shared.evals_result_["valid_0"]) == ["auc", "worst"]


@scenario
def sparse_shards_offsets_leaf_refits_and_several_targets(comm):
    matrix = sparse.csr_array(np.where(NUMBERS > 0.7, NUMBERS, 0))
    model = bocage.GBDTRegressor(**SMALL, loss="huber", subsample=0.5, tree_method="hist")
    check_shards(comm, model, X=matrix, y=VALUE, offset=WEIGHT)
    labels = np.column_stack([LABEL == "rare", VALUE > 1])
    check_shards(comm, bocage.XGBClassifier(**SMALL), X=NUMBERS, y=labels)


@scenario
def linear_leaves_on_shards_and_on_shared_rows(comm):
    model = bocage.LGBMRegressor(**SMALL, linear_tree=True, objective="huber", subsample=0.8)
    shared = check_shards(comm, model, X=X, y=VALUE, sample_weight=WEIGHT)
    assert len(shared.model_.ensemble.trees[-1].slopes) > 0
    by_feature = clone(model).set_params(tree_learner="feature")
    assert model_bytes(by_feature.fit(X, VALUE, WEIGHT, comm=comm)) == model_bytes(shared)


@scenario
def vector_leaves_on_shards(comm):
    vector = SMALL | {"multi_strategy": "multi_output_tree"}
    check_shards(comm, bocage.LGBMClassifier(**vector), X=X, y=LABEL, sample_weight=WEIGHT)
    check_shards(comm, bocage.XGBRegressor(**vector), X=X, y=np.c_[VALUE, 1000 * WEIGHT])


@scenario
def draws_by_class_and_query_forests_and_absent_entries(comm):
    matrix = sparse.csr_array(np.where(NUMBERS > 0.7, NUMBERS, 0))
    by_feature = {"max_bin_by_feature": [9, 300, 4, 2], "feature_contri": [0.5, 1, 1, 2]}
    model = bocage.LGBMClassifier(**SMALL, **by_feature, boosting_type="rf", neg_bagging=0.3)
    check_shards(comm, model.set_params(zero_as_missing=True), X=matrix, y=VALUE > 3)
    check_shards(comm, bocage.LGBMRegressor(**SMALL, use_missing=False), X=NUMBERS, y=VALUE)
    queries = {"X": X, "y": np.clip(VALUE, 0, 3).astype(int), "qid": np.arange(len(X)) // 20}
    check_shards(comm, bocage.LGBMRanker(**SMALL, subsample=0.5, bagging_by_query=True), **queries)
    check_shards(comm, bocage.XGBRanker(**SMALL), **queries, sample_weight=WEIGHT)


@scenario
def risk_sets_curves_and_concordance_span_the_shards(comm):
    y = np.rec.fromarrays([LABEL != "low", np.exp(VALUE / 3).round(1)], names="event,time")
    for objective in ("cox", "aft"):
        metrics = [objective, "concordance"]
        model = bocage.LGBMRegressor(**SMALL, objective=objective, metric=metrics, validation=0.2)
        shared = check_shards(comm, model, X=X, y=y, sample_weight=WEIGHT)
        assert shared.evals_result_ == model.evals_result_
        assert (shared.predict_survival(X, [1, 2]) == model.predict_survival(X, [1, 2])).all()


@scenario
def queries_in_any_order_stay_whole(comm):
    qid = np.random.default_rng(0).permutation(len(X) // 20).repeat(20)
    grades = np.clip(VALUE, 0, 3).astype(int)
    check_shards(comm, bocage.LGBMRanker(**SMALL, validation=0.2), X=X, y=grades, qid=qid)
    check_shards(comm, bocage.LGBMRanker(**SMALL, objective="xendcg"), X=X, y=grades, qid=qid)

    ranker = bocage.LGBMRanker(**SMALL, validation=0.2, tree_learner="data")
    shard = own(comm, X), own(comm, grades)
    shared = clone(ranker).fit(*shard, group=[20] * (len(shard[1]) // 20), comm=comm)
    assert model_bytes(shared) == model_bytes(ranker.fit(X, grades, group=[20] * (len(X) // 20)))
    with pytest.raises(ValueError, match="in several shards"):
        ranker.fit(*shard, qid=own(comm, np.arange(len(X)) // 7), comm=comm)


@scenario
def each_rank_streams_its_own_batches(comm):
    X_own, y_own = own(comm, X), own(comm, LABEL)
    data = bocage.Dataset.from_batches(
        lambda: [(X_own[:500], y_own[:500]), (X_own[500:], y_own[500:])]
    )
    shared = stopping_classifier(tree_learner="data").fit(data, comm=comm)
    assert model_bytes(shared) == model_bytes(stopping_classifier().fit(X, LABEL))


@scenario
def features_are_shared_out_with_either_split_finder(comm):
    exact = bocage.XGBClassifier(**SMALL, tree_method="exact", subsample=0.8)
    for model in (stopping_classifier(), exact):
        shared = clone(model).set_params(tree_learner="feature").fit(X, LABEL, WEIGHT, comm=comm)
        assert model_bytes(shared) == model_bytes(model.fit(X, LABEL, WEIGHT))


@scenario
def forests_share_out_their_trees(comm):
    for model in (
        bocage.RandomForestClassifier(n_estimators=25, max_depth=4, oob_score=True, n_jobs=1),
        bocage.ExtraTreesClassifier(n_estimators=2, max_depth=4, n_jobs=1),
    ):
        shared = clone(model).fit(X, LABEL, WEIGHT, comm=comm)
        assert model_bytes(shared) == model_bytes(model.fit(X, LABEL, WEIGHT))


@scenario
def what_is_too_long_for_one_call_travels_in_pieces(comm):
    class Limited:
        """An MPI that can count to 1,000 bytes."""

        def __getattr__(self, name):
            def call(*arguments, **named):
                for each in arguments:
                    buffer = each[0] if isinstance(each, tuple) else each
                    assert getattr(buffer, "nbytes", 0) <= 1000
                return getattr(comm, name)(*arguments, **named)

            return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bocage.support.ranks._MOST_BYTES_A_CALL", 1000)
        forest = bocage.RandomForestClassifier(n_estimators=5, n_jobs=1)
        shared = clone(forest).fit(X, LABEL, comm=Limited())
        assert model_bytes(shared) == model_bytes(forest.fit(X, LABEL))

        booster = bocage.GBDTRegressor(**SMALL, loss="huber", tree_method="hist")
        shared = clone(booster).set_params(tree_learner="data")
        shared.fit(own(comm, X), own(comm, VALUE), comm=Limited())
        assert model_bytes(shared) == model_bytes(booster.fit(X, VALUE))

        values = np.arange(999) * (comm.rank + 1)
        bocage._core.MpiTransport(Limited(), 1000).allreduce(values, "max")
        assert values.tolist() == (np.arange(999) * comm.size).tolist()


@scenario
def one_rank_can_stop_all(comm):
    def cut_back(env):
        if env.iteration == 2:
            raise EarlyStopException(0)

    for callback, rounds in ((lambda env: env.iteration == 1, 2), (cut_back, 1)):
        assert (
            fit_shards(comm, fit={"callbacks": on_last(comm, [callback])}).n_estimators_ == rounds
        )
    rounds = fit_shards(comm, n_estimators=10**6, time_limit=0.2).n_estimators_
    assert comm.allgather(rounds) == [rounds] * comm.size


@scenario
def an_error_on_one_rank_is_raised_on_all(comm):
    def fail(env):
        raise OSError("disk full")

    def loss(y, scores):
        if comm.rank == comm.size - 1 and len(np.unique(scores)) > 1:
            raise ZeroDivisionError("in the second round")
        return scores - y, np.ones_like(y)

    def interrupt(env):
        raise KeyboardInterrupt

    with pytest.raises(ValueError, match="y contains NaN"):
        fit_shards(comm, np.append(VALUE[1:], np.nan))
    with pytest.raises(ValueError, match="targets of 0 or more"):
        fit_shards(comm, np.append(np.abs(VALUE[1:]), -1), objective="poisson")
    with pytest.raises(ValueError, match="num_leaves"):
        fit_shards(comm, num_leaves=on_last(comm, -5, 5))
    with pytest.raises(OSError, match="disk full"):
        fit_shards(comm, fit={"callbacks": on_last(comm, [fail])})
    with pytest.raises(on_last(comm, ZeroDivisionError, RuntimeError), match="second round"):
        fit_shards(comm, objective=loss)
    with pytest.raises(KeyboardInterrupt):
        fit_shards(comm, fit={"callbacks": on_last(comm, [interrupt])})
    with pytest.raises(ValueError, match="y contains NaN"):
        y = on_last(comm, VALUE * np.nan, VALUE)
        bocage.RandomForestRegressor(**SMALL).fit(X, y, comm=comm)


@scenario
def ctrl_c_on_one_rank_at_any_moment_ends_all(comm):
    def press_soon(env):
        if env.iteration == 0:
            signal.setitimer(signal.ITIMER_REAL, delay)

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    for delay in np.linspace(0.001, 0.01, 8):  # noqa: B007
        with pytest.raises(KeyboardInterrupt):
            fit_shards(comm, n_estimators=10**6, fit={"callbacks": on_last(comm, [press_soon])})
    signal.signal(signal.SIGALRM, before)


@scenario
def ranks_that_differ_are_refused(comm):
    with pytest.raises(ValueError, match=r"differ in learning_rate: 0.1 on rank 0, and 0.2"):
        fit_shards(comm, learning_rate=on_last(comm, 0.2, 0.1))
    with pytest.raises(ValueError, match="differ in sample_weight"):
        fit_shards(comm, fit={"sample_weight": on_last(comm, own(comm, WEIGHT))})
    with pytest.raises(ValueError, match="same columns"):
        fit_shards(comm, features=on_last(comm, X.rename(columns={"size": "area"}), X))
    with pytest.raises(ValueError, match="differ in their models"):
        schedule = bocage.reset_parameter(learning_rate=[0.5] * 3)
        fit_shards(comm, fit={"callbacks": on_last(comm, [schedule])})

    changed = NUMBERS.copy()
    changed[17, 0] += on_last(comm, 1e-9, 0)
    for model in (bocage.LGBMRegressor(tree_learner="feature"), bocage.RandomForestRegressor()):
        with pytest.raises(ValueError, match="differ in the training data"):
            model.fit(changed, VALUE, comm=comm)


@scenario
def what_cannot_be_distributed_is_refused(comm):
    for message, model in {
        "tree_learner is 'serial'": bocage.LGBMRegressor(),
        "linear booster": bocage.XGBRegressor(booster="gblinear", tree_learner="data"),
        "exact splits": bocage.XGBRegressor(tree_method="exact", tree_learner="data"),
        "is a splitter": bocage.LGBMRegressor(validation=KFold(), tree_learner="data"),
        "comm is for bocage's own trees": bocage.BaggingRegressor(Ridge()),
    }.items():
        with pytest.raises(ValueError, match=message):
            model.fit(NUMBERS, VALUE, comm=comm)


@scenario
def only_smaller_children_travel_and_a_rank_keeps_its_share(comm):
    features = np.random.default_rng(0).normal(size=(len(X), 6))
    ranks = Ranks(comm)
    model = bocage.LGBMRegressor(n_estimators=1, num_leaves=8, tree_learner="data", n_jobs=1)
    model.fit(own(comm, features), own(comm, features.sum(axis=1)), comm=ranks)
    traffic = ranks.engine.traffic
    # The root, and one child of each split but the last: two 8-byte sums for each bin.
    assert traffic.histogram_bytes == pytest.approx(7 * 6 * 255 * 16, rel=0.01)
    others_share = (comm.size - 1) / comm.size
    assert traffic.histogram_bytes_sent == pytest.approx(
        others_share * traffic.histogram_bytes, rel=0.01
    )


def fit_with_checkpoint(comm, folder, *callbacks):
    callbacks = [Checkpoint(folder / "checkpoint", period=2), *callbacks]
    shard = (own(comm, rows) for rows in (X, LABEL, WEIGHT))
    return stopping_classifier(tree_learner="data").fit(*shard, callbacks=callbacks, comm=comm)


def main(folder, ending):
    from mpi4py.MPI import COMM_WORLD as comm

    reports = {}
    for name, run in SCENARIOS.items():
        try:
            run(comm)
            reports[name] = "passed"
        except BaseException:
            reports[name] = traceback.format_exc()
    (folder / f"{comm.rank} of {comm.size}.json").write_text(json.dumps(reports))
    if ending == "be killed":
        fit_with_checkpoint(comm, folder, kill_rank(1, iteration=2))
    else:
        rounds = []
        model = fit_with_checkpoint(comm, folder, lambda env: rounds.append(env.iteration))
        model.save(folder / f"resumed at round {rounds[0]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
