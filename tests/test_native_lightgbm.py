"""`bocage.lightgbm` does what LightGBM does. Each test runs the same code on both libraries."""

import copy
import pickle
import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
from boosting_data import as_classes, fingerprint, integer_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold

import bocage
import bocage.lightgbm as lgb

X, y = integer_table(0)
X_VAL, Y_VAL = integer_table(1)
SMALL = {"num_leaves": 4, "min_data_in_leaf": 0, "verbose": -1, "num_threads": 1}
TASKS = {
    "regression": ({}, y + 50),
    "binary": ({"objective": "binary", "metric": ["auc", "binary_logloss"]}, as_classes(y)),
    "multiclass": ({"objective": "multiclass", "num_class": 3}, as_classes(y, 3)),
    "two classes": ({"objective": "multiclass", "num_class": 2}, as_classes(y)),
    "shares": ({"objective": "cross_entropy"}, special.expit(y)),
}


def assert_alike(ours, theirs):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs
    else:
        assert np.shape(ours) == np.shape(theirs)
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def on_both(script):
    assert_alike(script(lgb), script(lightgbm))


def trained(library, task="regression", rounds=4, **options):
    parameters, label = TASKS[task]
    return library.train(SMALL | parameters, library.Dataset(X, label), rounds, **options)


@pytest.mark.parametrize("task", TASKS)
def test_training_predicting_and_evaluating(task):
    def script(library):
        parameters, label = TASKS[task]
        data, history = library.Dataset(X[:300], label[:300], weight=1 + X[:300, 3] % 3), {}
        booster = library.train(
            SMALL | parameters,
            data,
            4,
            valid_sets=[data, data.create_valid(X[300:], label[300:])],
            callbacks=[library.record_evaluation(history)],
        )
        ways = [{}, {"raw_score": True}, {"pred_contrib": True}, {"num_iteration": 2}]
        ways.append({"start_iteration": 1, "num_iteration": 2, "raw_score": True})
        counts = booster.num_trees(), booster.num_model_per_iteration(), booster.num_feature()
        importances = [booster.feature_importance(kind) for kind in ("split", "gain")]
        answers = [booster.predict(X_VAL, **way) for way in ways]
        return history, booster.best_score, booster.best_iteration, counts, importances, answers

    on_both(script)


@pytest.mark.parametrize("keep", [False, True])
def test_early_stopping(keep):
    def script(library):
        booster = library.train(
            SMALL | {"learning_rate": 0.9, "metric": ["l2", "l1"]},
            data := library.Dataset(X, y),
            200,
            valid_sets=[data.create_valid(X_VAL, Y_VAL)],
            valid_names=["later"],
            keep_training_booster=keep,
            callbacks=[library.early_stopping(3, verbose=False)],
        )
        assert booster.best_iteration < 100
        return booster.best_iteration, booster.best_score, booster.num_trees(), booster.predict(X)

    on_both(script)


@pytest.mark.parametrize("classes", [1, 3])
def test_a_custom_objective_and_metric_see_raw_scores_and_the_dataset(classes):
    label = as_classes(y, 3) if classes > 1 else y

    def objective(scores, data):
        wanted = np.eye(3)[data.get_label().astype(int)] if classes > 1 else data.get_label()
        return scores - wanted, np.ones_like(scores)

    def metric(scores, data):
        return [("mean", scores.mean(), True), ("rows", data.num_data(), False)]

    def script(library):
        data = library.Dataset(X, label)
        parameters = SMALL | {"objective": objective, "num_class": classes}
        booster = library.train(parameters, data, 3, valid_sets=[data], feval=metric)
        return booster.best_score, booster.predict(X_VAL)

    on_both(script)


def test_starting_scores_weights_and_queries():
    def script(library):
        shifted = library.train(SMALL, library.Dataset(X, y, init_score=X[:, 4] / 9), 3)
        data = library.Dataset(X, as_classes(y, 3), group=[20] * 20)
        ranking = SMALL | {"objective": "regression", "metric": "ndcg", "eval_at": [20]}
        ranker = library.train(ranking, data, 3, valid_sets=[data])
        return shifted.predict(X_VAL), ranker.predict(X_VAL), list(ranker.best_score["training"])

    on_both(script)


def test_a_loop_of_updates_with_changes_on_the_way():
    def script(library):
        data = library.Dataset(X, y, free_raw_data=False)
        booster = library.Booster(SMALL, data).add_valid(data.create_valid(X_VAL, Y_VAL), "held")
        seen = [booster.update(), booster.update(), booster.eval_valid()]
        booster.reset_parameter({"learning_rate": 0.5}).update()
        booster.reset_parameter({"num_leaves": 2}).update()
        seen += [booster.eval_train(), booster.rollback_one_iter().current_iteration()]
        booster.update()
        return [*seen, booster.eval_valid(), booster.predict(X_VAL)]

    on_both(script)


def test_updates_train_and_the_estimator_give_the_same_bits():
    booster = lgb.Booster(SMALL, lgb.Dataset(X, y))
    for _ in range(4):
        booster.update()
    estimator = lgb.LGBMRegressor(n_estimators=4, **SMALL).fit(X, y)
    whole = lgb.train(SMALL, lgb.Dataset(X, y), 4)
    assert fingerprint(booster) == fingerprint(whole) == fingerprint(estimator)
    assert lgb.LGBMRegressor is bocage.LGBMRegressor


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_going_on_from_a_booster_or_a_file(task, tmp_path):
    def script(library):
        first = trained(library, task)
        first.save_model(tmp_path / "first.txt")
        starts = first, tmp_path / "first.txt"
        return [trained(library, task, init_model=each).predict(X_VAL) for each in starts]

    on_both(script)


@pytest.mark.parametrize(
    "options",
    [
        {"stratified": False},
        {"stratified": False, "shuffle": False, "nfold": 4, "eval_train_metric": True},
        {"folds": KFold(3), "metrics": ["l1", "l2"]},
        {"seed": 3, "nfold": 2},
    ],
)
def test_cross_validation_draws_the_same_folds(options):
    data = (X, as_classes(y, 3))
    on_both(lambda library: library.cv(SMALL, library.Dataset(*data), 3, **options))


def test_cross_validation_stops_early_and_hands_over_its_boosters(tmp_path):
    def script(library):
        result = library.cv(
            SMALL | {"learning_rate": 0.9, "early_stopping_round": 2},
            library.Dataset(X, y),
            100,
            folds=KFold(2),
            return_cvbooster=True,
        )
        together = result.pop("cvbooster").save_model(tmp_path / "folds.json")
        again = library.CVBooster(tmp_path / "folds.json")
        return result, again.best_iteration, together.predict(X), again.predict(X)

    on_both(script)


@pytest.mark.parametrize("task", TASKS)
def test_each_library_reads_the_others_strings(task):
    for writer, reader in (lgb, lightgbm), (lightgbm, lgb):
        booster = trained(writer, task)
        for options in {}, {"start_iteration": 1, "num_iteration": 2}:
            read = reader.Booster(model_str=booster.model_to_string(**options))
            assert_allclose(read.predict(X_VAL), booster.predict(X_VAL, **options), rtol=1e-12)


def test_dumps_are_those_that_lightgbm_makes_of_the_same_model():
    frame = pd.DataFrame({"a b": X[:, 0], "kind": pd.Categorical(X[:, 1].astype(int))})
    parameters = SMALL | {"min_data_per_group": 5, "cat_smooth": 1}
    ours = lgb.train(parameters, lgb.Dataset(frame.rename(columns={"a b": "a"}), y), 8)
    theirs = ours.to_lightgbm()
    assert isinstance(theirs, lightgbm.Booster)
    assert_alike(ours.dump_model()["tree_info"], theirs.dump_model()["tree_info"])
    frames = ours.trees_to_dataframe(), theirs.trees_to_dataframe()
    pd.testing.assert_frame_equal(*frames, check_dtype=False, rtol=1e-5)
    for ask in (
        lambda booster: (booster.lower_bound(), booster.upper_bound()),
        lambda booster: booster.get_split_value_histogram("a"),
        lambda booster: [booster.get_leaf_output(tree, 2) for tree in (0, 1)],
        lambda booster: booster.predict(frame.set_axis(["a", "kind"], axis=1), pred_leaf=True),
        lambda booster: booster.set_leaf_output(0, 1, 9.0).predict(
            frame.set_axis(["a", "kind"], axis=1)
        ),
    ):
        assert_alike(ask(ours), ask(theirs))


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_refit(task):
    label = TASKS[task][1][::-1]
    on_both(lambda library: trained(library, task).refit(X_VAL, label, 0.6).predict(X))


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_a_row_whose_class_is_clear_can_skip_the_later_rounds(task):
    early = {"pred_early_stop": True, "pred_early_stop_freq": 2, "pred_early_stop_margin": 0.9}
    on_both(lambda library: trained(library, task, rounds=9).predict(X_VAL, **early))
    model = lgb.LGBMClassifier(n_estimators=9, **SMALL, **early).fit(X, as_classes(y))
    assert_array_equal(model.predict_proba(X)[:, 1], model.booster_.predict(X, **early))
    assert (model.predict_proba(X) != model.predict_proba(X, pred_early_stop=False)).any()


@pytest.mark.parametrize("init_score", [None, X[:, 0]])
@pytest.mark.parametrize("least_gain", [60, 1e9])
def test_rounds_without_a_split_add_nothing_and_are_not_kept(init_score, least_gain):
    def script(library):
        parameters = SMALL | {"min_gain_to_split": least_gain, "early_stopping_round": -1}
        booster = library.train(parameters, library.Dataset(X, y, init_score=init_score), 90)
        assert booster.num_trees() < 90
        return booster.num_trees(), booster.predict(X_VAL)

    on_both(script)


def test_copies_and_pickles_keep_the_model_and_drop_the_data():
    booster = trained(lgb, keep_training_booster=True)
    booster.best_iteration = 3
    for twin in copy.copy(booster), copy.deepcopy(booster), pickle.loads(pickle.dumps(booster)):
        assert_array_equal(twin.predict(X), booster.predict(X, num_iteration=3))
        with pytest.raises(ValueError, match="no longer holds its data"):
            twin.update()
    assert len(pickle.dumps(booster)) < X.nbytes


def test_a_datasets_getters_setters_and_subsets():
    def script(library):
        data = library.Dataset(X, y, feature_name=list("abcde"), params=SMALL).construct()
        data.set_weight(X[:, 0] + 1).set_init_score(X[:, 1]).set_group([150, 250])
        part = data.subset([3, 149, 150, 151]).construct()
        fields = [data.get_field(name) for name in ("label", "weight", "init_score", "group")]
        of_part = part.get_label(), part.get_weight(), part.get_group(), part.num_data()
        return fields, of_part, data.get_feature_name(), data.num_feature()

    on_both(script)


def test_a_new_label_reaches_the_next_update():
    def script(library):
        booster = library.Booster(SMALL, data := library.Dataset(X, y))
        booster.update()
        other = library.Dataset(X, -y, reference=data)
        booster.update(other)
        return booster.predict(X)

    on_both(script)


def test_every_form_of_the_rows_gives_one_model(tmp_path):
    class Batches(lgb.Sequence):
        batch_size = 64

        def __getitem__(self, index):
            return X[index]

        def __len__(self):
            return len(X)

    np.savetxt(tmp_path / "rows.csv", np.c_[y, X], delimiter=",", fmt="%.17g")
    lgb.Dataset(X, y).save_binary(tmp_path / "rows.bin")
    in_memory = sparse.csr_matrix(X), [X[:99], X[99:]], Batches(), pd.DataFrame(X), X.tolist()
    forms = [lgb.Dataset(rows, y) for rows in (X, *in_memory)]
    forms += [lgb.Dataset(tmp_path / name) for name in ("rows.csv", "rows.bin")]
    expected, *others = (lgb.train(SMALL, data, 3).predict(X) for data in forms)
    for found in others:
        assert_array_equal(found, expected)


def test_a_scikit_learn_metric_serves_as_feval():
    data = lgb.Dataset(X, y)
    booster = lgb.train(SMALL, data, 2, valid_sets=[data], feval=mean_absolute_error)
    expected = mean_absolute_error(y, booster.predict(X))
    assert booster.best_score["training"]["mean_absolute_error"] == pytest.approx(expected)


def test_an_estimators_booster_writes_through_until_the_next_fit():
    model = lgb.LGBMRegressor(n_estimators=3, **SMALL).fit(X, y)
    booster, shorter = model.booster_, model.predict(X, num_iteration=2)
    booster.rollback_one_iter()
    assert_array_equal(model.predict(X), shorter)
    refitted = model.fit(X, -y).predict(X)
    booster.rollback_one_iter()
    assert_array_equal(model.predict(X), refitted)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"num_leafs": 3}, "num_leafs"),
        ({"eta": 0.5, "learning_rate": 0.1}, "eta=0.5: no effect"),
        ({"bagging_fraction": 0.5}, "without bagging_freq"),
        ({"class_weight": "balanced"}, "parameter of the estimators"),
    ],
)
def test_what_lightgbm_passes_over_is_not_used_and_warns(parameters, message):
    with pytest.warns(UserWarning, match=message):
        booster = lgb.train(SMALL | parameters, lgb.Dataset(X, y), 2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert fingerprint(booster) == fingerprint(lgb.train(SMALL, lgb.Dataset(X, y), 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lgb.train({"cegb_tradeoff": 2}, lgb.Dataset(X, y)), ValueError, "cegb_tradeoff"),
        (lambda: lgb.train({"objective": "multiclass"}, lgb.Dataset(X, y)), ValueError, "num_cl"),
        (lambda: lgb.train({}, lgb.Dataset(X)), ValueError, "no label"),
        (lambda: lgb.train({}, lightgbm.Dataset(X, y)), TypeError, "bocage.lightgbm.Dataset"),
        (lambda: lgb.Dataset(X, ["a"] * len(X)).construct(), ValueError, "must hold numbers"),
        (lambda: lgb.Dataset(X, y, position=y), ValueError, "position"),
        (lambda: lgb.Booster(model_str="tree\n"), ValueError, "."),
        (lambda: lgb.DaskLGBMRegressor, AttributeError, "bocage.distributed"),
    ],
)
def test_what_is_wrong_or_lacking_raises_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call()


def bars_of(ax):
    """The names and the lengths, from the top of the picture down."""
    bars = zip(ax.get_yticklabels(), ax.patches, strict=True)
    shown = [(label.get_text(), bar.get_width()) for label, bar in bars]
    return shown if ax.yaxis_inverted() else shown[::-1]


def test_the_plots_show_what_lightgbms_show():
    def script(library):
        history, data = {}, library.Dataset(X, y, feature_name=list("abcde"))
        record = library.record_evaluation(history)
        booster = library.train(SMALL, data, 9, valid_sets=[data], callbacks=[record])
        bars = library.plot_importance(booster, ax=Figure().subplots(), max_num_features=2)
        curve = library.plot_metric(history, ax=Figure().subplots())
        splits = library.plot_split_value_histogram(booster, "a", ax=Figure().subplots())
        return (
            bars_of(bars),
            curve.lines[0].get_ydata(),
            sum(bar.get_height() for bar in splits.patches),
            library.create_tree_digraph(booster).source.count("->"),
        )

    on_both(script)


@pytest.mark.parametrize("holder", [np.array, pd.DataFrame, sparse.csr_matrix])
def test_negative_codes_are_missing_and_the_model_can_be_saved(holder):
    coded, blank = X.copy(), X.copy()
    coded[:, 0], blank[:, 0] = X[:, 0] - 2, np.where(X[:, 0] < 2, np.nan, X[:, 0] - 2)
    ours, expected = (
        lgb.train(SMALL, lgb.Dataset(holder(table), y, categorical_feature=[0]), 4)
        for table in (coded, blank)
    )
    assert ours.feature_importance()[0]
    assert_array_equal(ours.predict(coded), expected.predict(blank))
    assert_allclose(ours.to_lightgbm().predict(coded), ours.predict(coded))


def test_names_for_a_frame_whose_columns_are_numbered_from_one():
    def script(library):
        frame, other = (pd.DataFrame(each, columns=range(1, 6)) for each in (X, X_VAL))
        data = library.Dataset(frame, y, feature_name=list("abcde"))
        booster = library.train(SMALL, data, 3, [library.Dataset(other, Y_VAL, reference=data)])
        return booster.predict(other), booster.best_score["valid_0"]["l2"]

    assert_alike(script(lgb), script(lightgbm))


def test_balanced_classes_in_queries():
    def script(library):
        parameters = SMALL | {"objective": "binary", "is_unbalance": True, "boosting": "GBDT"}
        data = library.Dataset(X, y > np.quantile(y, 0.8), group=[len(X) - 100, 100])
        return library.train(parameters, data, 3).predict(X_VAL)

    assert_alike(script(lgb), script(lightgbm))
