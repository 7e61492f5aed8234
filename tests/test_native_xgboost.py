"""`bocage.xgboost` does what XGBoost does. Each test runs the same code on both libraries."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import xgboost
from boosting_data import as_classes, integer_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold
from test_native_lightgbm import assert_alike, bars_of

import bocage
import bocage.xgboost as xgb

X, y = integer_table(0)
X_VAL, Y_VAL = integer_table(1)
SMALL = {"max_depth": 2, "nthread": 1}
TASKS = {
    "regression": ({}, y + 50),
    "binary": ({"objective": "binary:logistic", "eval_metric": ["auc", "logloss"]}, as_classes(y)),
    "softprob": ({"objective": "multi:softprob", "num_class": 3}, as_classes(y, 3)),
    "softmax": ({"objective": "multi:softmax", "num_class": 3}, as_classes(y, 3)),
    "targets": ({}, np.c_[y, X[:, 3]]),
    "forest": ({"num_parallel_tree": 2}, y),
}


def on_both(script):
    assert_alike(script(xgb), script(xgboost))


def trained(library, task="regression", rounds=4, **options):
    parameters, label = TASKS[task]
    return library.train(SMALL | parameters, library.DMatrix(X, label), rounds, **options)


@pytest.mark.parametrize("task", TASKS)
def test_training_predicting_and_evaluating(task):
    def script(library):
        parameters, label = TASKS[task]
        data = library.DMatrix(X[:300], label[:300], weight=1 + X[:300, 3] % 3)
        evals, history = [(data, "train"), (library.DMatrix(X[300:], label[300:]), "held")], {}
        booster = library.train(
            SMALL | parameters, data, 4, evals=evals, evals_result=history, verbose_eval=False
        )
        ways = [{}, {"output_margin": True}, {"iteration_range": (1, 3)}, {"strict_shape": True}]
        ways += [{"pred_contribs": True}, {"pred_interactions": True}]
        ways += [{"pred_contribs": True, "approx_contribs": True}]
        answers = [booster.predict(library.DMatrix(X_VAL), **way) for way in ways]
        leaves = booster.predict(data, pred_leaf=True, strict_shape=True).shape
        scores = [booster.get_score(importance_type=kind) for kind in ("weight", "gain", "cover")]
        return history, answers, leaves, scores, booster.inplace_predict(X_VAL)

    on_both(script)


@pytest.mark.parametrize("save_best", [False, True])
def test_early_stopping_keeps_every_round_unless_asked(save_best):
    def script(library):
        held_out = library.DMatrix(X_VAL, Y_VAL)
        booster = library.train(
            SMALL | {"eta": 0.9, "eval_metric": ["rmse", "mae"]},
            library.DMatrix(X, y),
            200,
            evals=[(held_out, "held")],
            verbose_eval=False,
            callbacks=[library.callback.EarlyStopping(rounds=3, save_best=save_best)],
        )
        rounds = booster.best_iteration, booster.num_boosted_rounds()
        assert rounds[1] == rounds[0] + (1 if save_best else 4)
        return rounds, booster.best_score, booster.predict(held_out)

    on_both(script)


def test_a_custom_objective_metric_and_callback():
    def script(library):
        seen, history, data = [], {}, library.DMatrix(X, y)

        class Watcher(library.callback.TrainingCallback):
            def after_iteration(self, model, epoch, evals_log):
                seen.append((epoch, model.num_boosted_rounds(), evals_log["all"]["mean"][-1]))
                return epoch == 2

        booster = library.train(
            SMALL,
            data,
            9,
            evals=[(data, "all")],
            obj=lambda scores, data: (scores - data.get_label(), np.ones_like(scores)),
            custom_metric=lambda scores, data: ("mean", scores.mean()),
            evals_result=history,
            verbose_eval=False,
            callbacks=[Watcher(), library.callback.LearningRateScheduler([0.5, 0.2, 0.1])],
        )
        return seen, history, booster.predict(data)

    on_both(script)


def test_a_margin_takes_the_place_of_the_starting_score():
    def script(library):
        with_margin = library.DMatrix(X, y, base_margin=X[:, 4] / 9)
        booster = library.train(SMALL | {"base_score": 2}, with_margin, 3)
        shares = booster.predict(with_margin, pred_contribs=True)
        return booster.predict(with_margin), booster.predict(library.DMatrix(X)), shares

    on_both(script)


def test_an_absent_entry_and_the_marker_are_missing():
    holes = np.where(X < 3, 0, X)

    def script(library):
        forms = (
            library.DMatrix(sparse.csr_matrix(holes), y),
            library.DMatrix(holes, y, missing=0),
            library.QuantileDMatrix(np.where(holes == 0, np.nan, holes), y),
        )
        boosters = [library.train(SMALL, data, 3) for data in forms]
        answers = [booster.predict(data) for booster in boosters for data in forms[:2]]
        return answers, boosters[0].inplace_predict(sparse.csr_matrix(holes))

    on_both(script)


def test_a_loop_of_updates_with_changes_on_the_way():
    def script(library):
        data, held_out = library.DMatrix(X, y), library.DMatrix(X_VAL, Y_VAL)
        booster = library.Booster(SMALL, [data, held_out])
        booster.update(data, 0)
        booster.set_param("max_depth", 1)
        booster.update(data, 1)
        booster.boost(data, 2, grad=booster.predict(data) - y, hess=np.ones_like(y))
        data.set_label(-y)
        booster.update(data, 3)
        name, value = booster.eval(held_out, "held", 3).split(":")
        return name, float(value), booster.predict(held_out)

    on_both(script)


@pytest.mark.parametrize("task", ["regression", "softprob", "forest"])
def test_slices_and_going_on(task):
    def script(library):
        booster, data = trained(library, task), library.DMatrix(X_VAL)
        parts = [booster[1:3], booster[::2], booster[3], *booster]
        parts.append(trained(library, task, xgb_model=booster))
        return [part.predict(data, output_margin=True) for part in [*parts, booster]]

    on_both(script)


@pytest.mark.parametrize(
    "options",
    [{}, {"stratified": True, "seed": 2}, {"folds": KFold(4), "metrics": ["mae", "rmse"]}],
)
def test_cross_validation_draws_the_same_folds(options):
    data = X, as_classes(y, 3)
    on_both(lambda library: library.cv(SMALL, library.DMatrix(*data), 3, **options).to_dict("list"))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_each_library_reads_the_others_files_with_their_attributes(task, suffix, tmp_path):
    for writer, reader in (xgb, xgboost), (xgboost, xgb):
        booster = trained(writer, task)
        booster.set_attr(owner="ops")
        booster.save_model(tmp_path / f"model.{suffix}")
        for source in tmp_path / f"model.{suffix}", booster.save_raw(suffix):
            read = reader.Booster(model_file=source)
            assert read.attr("owner") == "ops"
            assert_alike(read.predict(reader.DMatrix(X_VAL)), booster.inplace_predict(X_VAL))


def test_dumps_are_those_that_xgboost_makes_of_the_same_model():
    frame = pd.DataFrame({"size": X[:, 0], "kind": pd.Categorical(X[:, 1].astype(str))})
    ours = xgb.train(SMALL, xgb.DMatrix(frame, y, enable_categorical=True), 6)
    theirs = ours.to_xgboost()
    data = xgboost.DMatrix(frame, enable_categorical=True)
    assert_allclose(theirs.predict(data), ours.inplace_predict(frame), atol=1e-5)
    assert_array_equal(
        *(
            each.predict(its, pred_leaf=True)
            for each, its in ((ours, xgb.DMatrix(frame)), (theirs, data))
        )
    )
    dumps = (each.get_dump(with_stats=True, dump_format="json") for each in (ours, theirs))
    assert_alike(*([json.loads(tree) for tree in dump] for dump in dumps))
    columns = ["Tree", "Node", "ID", "Feature", "Split", "Yes", "No", "Missing", "Gain", "Cover"]
    frames = (each.trees_to_dataframe()[columns] for each in (ours, theirs))
    frames = (frame.astype(object).where(frame.notna(), np.nan) for frame in frames)
    pd.testing.assert_frame_equal(*frames, check_dtype=False, rtol=1e-5)
    assert ours.feature_names == theirs.feature_names


def test_a_matrixs_getters_setters_and_slices():
    def script(library):
        data = library.DMatrix(np.where(X == 0, np.nan, X), y, feature_names=list("abcde"))
        data.set_info(weight=X[:, 0] + 1, base_margin=X[:, 1])
        part = data.slice([7, 2, 300])
        fields = part.get_label(), part.get_weight(), part.get_base_margin(), part.feature_names
        counts = data.num_row(), data.num_col(), data.num_nonmissing()
        ranked = library.DMatrix(X, y, qid=np.arange(len(X)) // 150)
        return fields, counts, part.get_data().toarray(), ranked.get_uint_info("group_ptr")

    on_both(script)


def test_batches_and_files_give_the_model_of_the_whole(tmp_path):
    class Batches(xgb.DataIter):
        def reset(self):
            self.waiting = np.array_split(np.arange(len(X)), 3)

        def next(self, input_data):
            if has_more := bool(self.waiting):
                rows = self.waiting.pop(0)
                input_data(data=X[rows], label=y[rows])
            return has_more

    np.savetxt(tmp_path / "rows.csv", np.c_[y, X], delimiter=",", fmt="%.17g")
    xgb.DMatrix(X, y).save_binary(tmp_path / "rows.buffer")
    expected = xgb.train(SMALL, xgb.DMatrix(X, y), 3).inplace_predict(X)
    text = f"{tmp_path}/rows.csv?format=csv&label_column=0"
    for data in Batches(), text, tmp_path / "rows.buffer":
        assert_array_equal(xgb.train(SMALL, xgb.DMatrix(data), 3).inplace_predict(X), expected)


def test_refreshing_the_leaves():
    refresh = SMALL | {"process_type": "update", "updater": "refresh"}

    def script(library):
        start = library.train(SMALL, library.DMatrix(X, y), 3)
        again = library.train(refresh, library.DMatrix(X_VAL, Y_VAL + 1), 3, xgb_model=start)
        return again.inplace_predict(X)

    with pytest.warns(UserWarning, match="updater"):  # XGBoost's own
        on_both(script)


def test_copies_pickles_and_configurations():
    booster = trained(xgb, "softmax")
    booster.set_attr(owner="ops")
    for twin in booster.copy(), copy.deepcopy(booster), pickle.loads(pickle.dumps(booster)):
        assert_array_equal(twin.inplace_predict(X), booster.inplace_predict(X))
        assert twin.attributes() == {"owner": "ops"}
    fresh, data = xgb.Booster(), xgb.DMatrix(X, TASKS["softmax"][1])
    fresh.load_config(booster.save_config())
    fresh.update(data, 0)
    assert_array_equal(*(each.predict(data, True) for each in (fresh, booster[0])))


def test_a_booster_becomes_an_estimator_and_an_estimators_booster_writes_through():
    booster = trained(xgb, "softprob")
    assert_array_equal(bocage.convert(booster).predict_proba(X), booster.inplace_predict(X))
    model = xgb.XGBRegressor(n_estimators=2, **SMALL).fit(X, y)
    model.get_booster().update(xgb.DMatrix(X, y), 2)
    assert_allclose(
        model.predict(X), xgb.XGBRegressor(n_estimators=3, **SMALL).fit(X, y).predict(X)
    )


def test_xgboosts_own_matrix_is_predicted_from_where_that_is_safe():
    holes = np.where(X == 0, np.nan, X)
    booster = xgb.train(SMALL, xgb.DMatrix(holes, y), 3)
    ours, theirs = (each.DMatrix(holes, base_margin=y) for each in (xgb, xgboost))
    assert_allclose(booster.predict(theirs), booster.predict(ours), atol=1e-6)
    with pytest.raises(ValueError, match="does not tell NaN from absent"):
        xgb.XGBRegressor(n_estimators=1).fit(holes, y).get_booster().predict(theirs)


def test_no_rounds_and_a_metric_that_has_a_built_in_name():
    def script(library):
        data = library.DMatrix(X, y)
        start = library.train(SMALL | {"base_score": 2}, data, 0)
        options = {"evals": [(data, "all")], "early_stopping_rounds": 2, "verbose_eval": False}
        later = library.train(
            SMALL, data, 2, xgb_model=start, custom_metric=lambda *_: ("rmse", 0.0), **options
        )
        return start.inplace_predict(X), later.inplace_predict(X)

    on_both(script)


def test_types_of_columns_and_of_labels(tmp_path):
    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 1], "c": [True, False]})
    (tmp_path / "rows").write_text("1 1:5 3:7\n0 2:6\n")

    def script(library):
        data = library.DMatrix(frame, [0, 1])
        read = library.DMatrix(f"{tmp_path}/rows?format=libsvm&indexing_mode=1")
        return data.feature_types, data.get_label().dtype.name, read.get_data().toarray()

    on_both(script)
    assert_array_equal(xgb.DMatrix(frame, [0.1, 2**40 + 1]).get_label(), [0.1, 2**40 + 1])


@pytest.mark.parametrize("names", [list("abcde"), None])
def test_a_ranker_takes_its_queries_from_a_column(names):
    frame, grades, qid = pd.DataFrame(X, columns=names), as_classes(y, 3), np.arange(len(X)) // 20
    packed, model = frame.assign(qid=qid), xgb.XGBRanker(n_estimators=3, **SMALL)
    model.fit(frame, grades, qid=qid, eval_set=[(frame[:60], grades[:60])], eval_qid=[qid[:60]])
    expected = model.predict(frame), model.score(frame, grades, qid=qid), model.evals_result()
    model.fit(packed, grades, eval_set=[(packed[:60], grades[:60])])
    assert_alike(
        (model.predict(packed), model.score(packed, grades), model.evals_result()), expected
    )


def test_a_model_that_needs_float64_refuses_a_matrix_that_has_rounded_it():
    stamps = 1.7e9 + X[:, :1]
    booster = xgb.XGBRegressor(n_estimators=2).fit(stamps, y).get_booster()
    assert len(np.unique(booster.inplace_predict(stamps))) > 4
    with pytest.raises(ValueError, match="rounded"):
        booster.predict(xgb.DMatrix(stamps))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xgb.train({"top_k": 2}, xgb.DMatrix(X, y)), ValueError, "top_k"),
        (lambda: xgb.train({"objective": "multi:softmax"}, xgb.DMatrix(X, y)), ValueError, "num_"),
        (lambda: xgb.train({}, xgb.DMatrix(X)), ValueError, "no label"),
        (lambda: xgb.train({}, X), TypeError, "DMatrix"),
        (lambda: xgb.DMatrix(X, y[1:]), ValueError, "label"),
        (lambda: xgb.DMatrix(X * 1e300), ValueError, "too large"),
        (lambda: xgb.Booster(model_file=bytearray(b"{")), ValueError, "buffer"),
        (lambda: trained(xgb)[2:9], IndexError, "4 rounds"),
        (lambda: xgb.ExtMemQuantileDMatrix, AttributeError, "from_batches"),
    ],
)
def test_what_is_wrong_or_lacking_raises_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_plots_show_what_xgboosts_show():
    def script(library):
        booster = trained(library, rounds=9)
        bars = library.plot_importance(booster, ax=Figure().subplots(), max_num_features=2)
        return bars_of(bars), library.to_graphviz(booster, tree_idx=1).source.count("->")

    on_both(script)


def test_boosting_by_hand_from_the_boosters_own_predictions():
    def script(library):
        data = library.DMatrix(X, y + 50)
        booster, seen = library.Booster(SMALL, [data]), []
        for round in range(3):
            seen.append(booster.predict(data, output_margin=True))
            booster.boost(data, round, grad=seen[-1] - y - 50, hess=np.ones(len(y)))
        return seen, booster.predict(data)

    on_both(script)


def test_the_columns_of_cv_with_a_custom_metric():
    def level(predictions, data):
        return "level", float(predictions.mean())

    on_both(
        lambda library: library.cv(
            SMALL, library.DMatrix(X, y), 2, custom_metric=level, as_pandas=False
        )
    )


def test_an_estimator_loads_a_buffer():
    def script(library):
        model = library.XGBClassifier()
        model.load_model(trained(library, "binary").save_raw())
        return model.predict_proba(X_VAL)

    on_both(script)


def test_the_names_of_a_frame_can_be_dropped():
    def script(library):
        data = library.DMatrix(pd.DataFrame(X, columns=list("abcde")), y)
        data.feature_names = None
        return data.feature_names, library.train(SMALL, data, 2).get_score()

    on_both(script)


@pytest.mark.parametrize("parallel", [1, 2])
def test_dumps_of_vector_leaves(parallel):
    parameters = SMALL | {"multi_strategy": "multi_output_tree", "num_parallel_tree": parallel}
    data = xgb.DMatrix(X, np.c_[y, X[:, 3], -y])
    booster = xgb.train(parameters | {"subsample": 0.7}, data, 3)
    frame = booster.trees_to_dataframe().set_index(["Tree", "Node"])
    assert len(booster.get_dump()) == len(booster.get_dump(dump_format="json")) == 3 * parallel
    assert "leaf=[" in booster.get_dump()[0]
    leaves = booster.predict(data, pred_leaf=True)[:20]
    sums = [np.sum([frame["Gain"][at] for at in enumerate(row)], axis=0) for row in leaves]
    assert_allclose(sums + booster.model_.ensemble.base_scores, booster.predict(data)[:20], 0, 1e-5)


def test_to_xgboost_takes_the_levels_that_training_did_not_see():
    kind = pd.Categorical(np.where(y > 0, "high", "low"), categories=["high", "low", "unused"])
    frame = pd.DataFrame({"kind": kind, "number": X[:, 3]})
    booster = xgb.train(SMALL, xgb.DMatrix(frame, y), 2)
    real = booster.to_xgboost(categories={"kind": kind.categories})
    assert_alike(real.inplace_predict(frame), booster.inplace_predict(frame))
