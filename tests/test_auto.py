"""AutoBoost: what it chooses, what it must not learn, and the one model that it gives."""

import io
import itertools
import pickle
import time

import numpy as np
import pandas as pd
import pytest
from conftest import model_bytes
from fuzz_model_file import join, split
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

import bocage
from bocage import AutoBoostClassifier, AutoBoostRanker, AutoBoostRegressor
from bocage.auto import budget
from bocage.auto.blending import blend
from bocage.training.boosting import stopping

PAIR_EFFECTS = np.random.default_rng(0).normal(size=(20, 20))


def shops(rows=3000, seed=1):
    """The target depends on the pair of shop and item, and on neither alone."""
    generator = np.random.default_rng(seed)
    shop, item, clerk = generator.integers(20, size=(3, rows))
    price = generator.normal(size=rows)
    frame = pd.DataFrame({"price": price, "shop": shop, "item": item, "clerk": clerk})
    frame = frame.astype(dict.fromkeys(["shop", "item", "clerk"], str))
    return frame, price + 2 * PAIR_EFFECTS[shop, item] + generator.normal(0, 0.3, rows)


X, y = shops()
X_new, y_new = shops(seed=2)


@pytest.fixture(scope="module")
def model():
    return AutoBoostRegressor(n_jobs=1).fit(X, y)


def test_a_combination_of_categories_is_found(model):
    assert (1, 2) in model.model_.schema.derived.sources
    stopped = bocage.LGBMRegressor(n_estimators=500, validation=0.2, early_stopping_rounds=20)
    errors = [mean_squared_error(y_new, each.predict(X_new)) for each in (model, stopped.fit(X, y))]
    assert errors[0] < 0.6 * errors[1]
    assert sum(member["rounds"] for member in model.members_) == model.best_iteration_


def test_the_model_depends_on_the_seed_and_not_on_the_threads(brief_recipe):
    options = [{"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1}]
    one, three, reseeded = (model_bytes(AutoBoostRegressor(**each).fit(X, y)) for each in options)
    assert one == three != reseeded


def test_ctrl_c_stops_every_thread_and_changes_nothing(monkeypatch):
    rounds, advance = itertools.count(), bocage.training.boosting.run.Run.advance

    def interrupted(run, count):
        if next(rounds) == 0:
            raise KeyboardInterrupt
        time.sleep(0.05)
        advance(run, count)

    monkeypatch.setattr(bocage.training.boosting.run.Run, "advance", interrupted)
    model = AutoBoostRegressor(n_jobs=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert next(rounds) < 50 and not hasattr(model, "model_")


def test_it_is_the_same_when_loaded_and_for_one_row(model, tmp_path):
    model.save(tmp_path / "model")
    rows = X_new[:50].assign(shop=["unseen", None, *X_new["shop"][2:50]])
    expected = model.predict(rows)
    for copy in (bocage.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(rows), expected)
        assert copy.members_ == model.members_
    assert [model.predict(row)[0] for row in rows.to_dict("records")] == expected.tolist()
    assert model.predict(rows[:0]).shape == (0,)


def test_explanations_are_of_the_users_columns(model):
    rows = X_new[:20]
    values, pairs = model.shap_values(rows), model.shap_interaction_values(rows)
    assert (values.shape, pairs.shape) == ((20, 4), (20, 4, 4))
    assert_allclose(values.sum(axis=1) + model.expected_value_, model.predict(rows), atol=1e-5)
    assert_allclose(pairs.sum(axis=2), values, atol=1e-5)
    assert_allclose(pairs, pairs.transpose(0, 2, 1), atol=1e-5)
    price, shop, item, clerk = model.feature_importances_
    assert price + shop + item + clerk == pytest.approx(1)
    assert shop == pytest.approx(item, rel=0.1) and shop > 4 * clerk
    assert "effect(shop, item)" in set(model.trees_to_dataframe()["feature"])


def test_export_names_the_parameter_that_allows_it(model, tmp_path, brief_recipe):
    for form in ("lightgbm", "xgboost"):
        with pytest.raises(ValueError, match="category_statistics=False"):
            model.export(tmp_path / "model", format=form)
    plain = AutoBoostRegressor(category_statistics=False).fit(X[:500], y[:500])
    plain.export(tmp_path / "model.txt")
    assert_allclose(bocage.convert(tmp_path / "model.txt").predict(X), plain.predict(X), atol=1e-9)


def test_constraints_hold_for_combinations_too(brief_recipe):
    model = AutoBoostRegressor(
        monotone_constraints={"price": 1}, interaction_constraints=[["shop", "item"]]
    ).fit(X, y + PAIR_EFFECTS[X["shop"].astype(int), X["clerk"].astype(int)])
    combined = {each for each in model.model_.schema.derived.sources if len(each) > 1}
    assert combined == {(1, 2)}
    pairs = model.shap_interaction_values(X_new[:10])
    assert_allclose(pairs[:, [[0], [3]], [1, 2]], 0, atol=1e-6)
    curves = [model.predict(X_new[:100].assign(price=price)) for price in np.linspace(-3, 3, 20)]
    assert np.diff(curves, axis=0).min() >= 0 and (curves[-1] > curves[0] + 1).all()


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
@pytest.mark.parametrize(("rows", "levels"), [(100, 0), (200, 150)], ids=["tiny", "ids"])
def test_pure_noise_is_not_learned(kind, rows, levels):
    ratios = []
    for seed in range(20):
        generator, total = np.random.default_rng(seed), rows + 2000
        frame = pd.DataFrame(generator.normal(size=(total, 4)))
        if levels:
            frame[[4, 5]] = generator.integers(levels, size=(total, 2))
        target = generator.normal(size=total)
        target = target > 0.5 if kind == "Classifier" else target
        model = getattr(bocage, f"AutoBoost{kind}")(categorical_features=[4, 5] if levels else None)
        model.set_params(n_jobs=1).fit(frame[:rows], target[:rows])
        truth, mean = target[rows:], np.full(2000, target[:rows].mean())
        if kind == "Classifier":
            ratios.append(
                log_loss(truth, model.predict_proba(frame[rows:])) / log_loss(truth, mean)
            )
        else:
            errors = (truth - model.predict(frame[rows:]), truth - mean)
            ratios.append(np.mean(errors[0] ** 2) / np.mean(errors[1] ** 2))
    assert np.mean(ratios) < 1.02


def test_groups_keep_a_persons_rows_from_vouching_for_each_other():
    generator = np.random.default_rng(0)
    person = np.repeat(np.arange(100), 8)
    frame = pd.DataFrame({"person": person.astype(str), "age": generator.normal(size=100)[person]})
    target = generator.normal(size=100)[person] + 0.01 * generator.normal(size=800)
    fits = (AutoBoostRegressor().fit(frame, target, groups=each) for each in (None, person))
    fooled, honest = (fit.best_score_["validation"]["l2"] for fit in fits)
    assert fooled < 0.1 and honest > 0.7


def test_rows_that_a_splitter_holds_out_are_learned_in_the_end(brief_recipe):
    day = np.arange(600.0)[:, np.newaxis]
    season = day % 7
    target = season[:, 0] + 10 * (day[:, 0] >= 560)
    model = AutoBoostRegressor(validation=TimeSeriesSplit(3)).fit(np.c_[day, season], target)
    assert model.best_score_["validation"]["l2"] > 5
    assert_allclose(model.predict([[590, 3]]), 13, atol=1)


def test_a_validation_set_is_what_is_measured(brief_recipe):
    model = AutoBoostRegressor().fit(X[:500], y[:500], X_val=X_new, y_val=y_new + 100)
    assert model.best_score_["validation"]["l2"] == pytest.approx(100**2, rel=0.02)


def test_offsets_and_weights_reach_the_statistics():
    generator = np.random.default_rng(0)
    town = generator.integers(50, size=4000)
    rate, years = np.exp(generator.normal(0, 0.5, 50)), generator.uniform(1, 30, 50)[town]
    counts, weights = generator.poisson(rate[town] * years), np.where(np.arange(4000) % 4, 1, 1e-6)
    frame = pd.DataFrame({"town": town.astype(str)})
    spoiled = np.where(weights < 1, 500, counts)
    model = AutoBoostRegressor(loss="poisson").fit(frame, spoiled, weights, offset=np.log(years))
    errors = np.log(model.predict(frame, offset=np.zeros(4000)) / rate[town])
    assert np.abs(errors).mean() < 0.06


def test_quantiles_cover_their_share():
    noisy = X["price"] + np.random.default_rng(0).normal(size=len(X))
    model = AutoBoostRegressor(loss="quantile", alpha=[0.1, 0.9]).fit(X[:1500], noisy[:1500])
    covered = noisy[1500:].to_numpy()[:, np.newaxis] <= model.predict(X[1500:])
    assert_allclose(covered.mean(axis=0), [0.1, 0.9], atol=0.04)


def test_a_ranker_orders_new_queries(brief_recipe):
    grades, new_grades = (np.digitize(each, [0, 1.5, 3]) for each in (y, y_new))
    qid = np.arange(len(X)) // 10
    fitted = [each.fit(X, grades, qid=qid) for each in (AutoBoostRanker(), bocage.LGBMRanker())]
    ours, default = (each.score(X_new, new_grades, qid=qid) for each in fitted)
    assert ours > default


def test_a_class_of_one_row_keeps_its_column():
    labels = np.where(X["price"][:300] > 0, "high", "low")
    labels[7] = "odd"
    model = AutoBoostClassifier().fit(X[:300], labels)
    assert model.classes_.tolist() == ["high", "low", "odd"]
    assert model.score(X_new, np.where(X_new["price"] > 0, "high", "low")) > 0.97


@pytest.mark.parametrize("rows", [1, 2, 3, 6])
def test_the_smallest_tables_are_fitted(rows):
    predicted = AutoBoostRegressor().fit(X[:rows], y[:rows]).predict(X_new)
    assert y[:rows].min() - 1e-9 <= predicted.min() <= predicted.max() <= y[:rows].max() + 1e-9
    assert AutoBoostClassifier().fit(X[:rows], range(rows)).predict_proba(X).shape[1] == rows


def test_sparse_categories_give_the_model_of_their_dense_copy(brief_recipe):
    dense = X[:2000].to_numpy(float)
    forms = (dense, sparse.csr_array(dense))
    models = [AutoBoostRegressor(categorical_features=[1, 2]).fit(form, y[:2000]) for form in forms]
    assert models[0].model_.schema.lookups
    assert model_bytes(models[0]) == model_bytes(models[1])
    assert_array_equal(*map(models[0].predict, forms))


def test_a_blend_is_the_weighted_mean_of_its_members():
    members = [bocage.LGBMRegressor(n_estimators=rounds).fit(X, y) for rounds in (3, 7)]
    blended = blend([each.model_.ensemble for each in members], [0.25, 0.5])
    table = members[0].model_.schema.table(X)
    raw = bocage._core.Predictor(blended).predict(table, (0, 10), bocage._core.Answer.raw, None, 1)
    expected = 0.25 * members[0].predict(X) + 0.5 * members[1].predict(X) + 0.25 * y.mean()
    assert_allclose(raw.ravel(), expected, atol=1e-9)


def test_a_time_limit_is_kept_and_used(monkeypatch):
    """On a clock that only rounds advance."""
    now, advance = [0], bocage.training.boosting.run.Run.advance

    def counted(run, rounds):
        now[0] += rounds
        advance(run, rounds)

    monkeypatch.setattr(bocage.training.boosting.run.Run, "advance", counted)
    for module in (budget, stopping, bocage.auto.trials):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    model = AutoBoostRegressor(time_limit=600, n_jobs=1).fit(X, y)
    assert 400 < now[0] <= 600
    assert model.score(X_new, y_new) > 0.6


def test_verbose_says_what_was_chosen(capsys, brief_recipe):
    model = AutoBoostRegressor(verbose=1).fit(X[:300], y[:300])
    printed, member = capsys.readouterr().out, model.members_[0]
    assert f"{member['rounds']} rounds at {member['learning_rate']:.3g}" in printed


@pytest.mark.parametrize("intervals", [False, True])
def test_one_bar_covers_the_whole_fit(capsys, intervals, brief_recipe):
    AutoBoostRegressor(verbose=1, intervals=intervals).fit(X[:300], y[:300])
    (line,) = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert "100/100" in line.split("\r")[-1]


def test_auc_is_judged_on_the_folds_that_hold_a_rare_class():
    labels = y[:300] >= np.sort(y[:300])[-3]
    model = AutoBoostClassifier(metric="auc").fit(X[:300], labels)
    assert 0.5 <= model.best_score_["validation"]["auc"] <= 1


def test_auc_is_judged_on_the_folds_that_hold_a_rare_label():
    labels = np.c_[y[:300] > 0, y[:300] >= np.sort(y[:300])[-3]].astype(int)
    model = AutoBoostClassifier(metric="auc").fit(X[:300], labels)
    assert 0.5 <= model.best_score_["validation"]["auc"] <= 1


def test_naming_the_default_metric_changes_nothing_when_groups_hold_one_class(brief_recipe):
    labels = y[:300] > 0
    groups = 2 * (np.arange(300) % 2) + labels
    plain, named = (
        AutoBoostClassifier(metric=metric).fit(X[:300], labels, groups=groups)
        for metric in (None, "log_loss")
    )
    assert_array_equal(named.predict_proba(X_new), plain.predict_proba(X_new))


def test_more_effort_buys_more_rounds(brief_recipe):
    efforts = "quick", "normal", "thorough"
    quick, normal, thorough = (AutoBoostRegressor(effort=each).fit(X, y) for each in efforts)
    assert quick.best_iteration_ < normal.best_iteration_ < thorough.best_iteration_
    with pytest.raises(ValueError, match=r"effort.*thorough"):
        AutoBoostRegressor(effort="high").fit(X, y)


def test_several_classes_share_each_tree_unless_a_column_is_monotone(brief_recipe):
    labels = pd.qcut(y, 4, labels=False)
    for constraints, trees in (None, 1), ({"price": 1}, 4):
        model = AutoBoostClassifier(monotone_constraints=constraints).fit(X, labels)
        assert model.model_.ensemble.trees_per_round == trees
        assert model.score(X, labels) > 0.5


def test_its_file_is_compressed_and_damage_to_that_is_named(model):
    file = io.BytesIO()
    model.save(file)
    assert len(file.getvalue()) < 0.5 * len(pickle.dumps(model))
    for entry, change in itertools.product((1, 2, 3), (-8, 8)):
        header, data = split(file.getvalue())
        described = header["trees"]["values"]["$deflated"]
        described[entry] = [described[1][0] + change] if entry == 1 else described[entry] + change
        if (entry, change) != (3, 8):  # the stream knows its own end
            with pytest.raises(ValueError, match="damaged"):
                bocage.load(io.BytesIO(join(header, data, version=3)))


def test_what_it_cannot_do_is_refused(model):
    with pytest.raises(ValueError, match=r"learning_rate=0\.1 is not supported"):
        AutoBoostRegressor(learning_rate=0.1).fit(X, y)
    with pytest.raises(ValueError, match="takes no init_model"):
        AutoBoostRegressor().fit(X, y, init_model=model)
    with pytest.raises(ValueError, match="one source of held-out rows"):
        AutoBoostRegressor(validation=0.3).fit(X, y, X_val=X_new, y_val=y_new)
    with pytest.raises(ValueError, match="derived from its training rows"):
        bocage.LGBMRegressor().fit(X, y, init_model=model)
    with pytest.raises(TypeError, match="cross_validate"):
        bocage.cv(AutoBoostRegressor(), X, y)


def waived(estimator):
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": "repeated rows are split differently"
        for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore:alpha. no effect")  # a check sets every alpha
@parametrize_with_checks(
    [AutoBoostClassifier(n_jobs=1), AutoBoostRegressor(n_jobs=1)], expected_failed_checks=waived
)
def test_scikit_learns_checks(estimator, check, brief_recipe):
    check(estimator)


@pytest.mark.parametrize("with_exposure", [False, True])
def test_predicted_counts_add_up_to_the_training_total(with_exposure, brief_recipe):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(1500, 3)), rng.uniform(0.5, 2, 1500)
    offset = {"offset": rng.normal(size=len(X))} if with_exposure else {}
    counts = rng.poisson(np.exp(X[:, 0] + X[:, 1] * X[:, 2] / 2 + offset.get("offset", 0)))
    model = bocage.AutoBoostRegressor(loss="poisson").fit(X, counts, weights, **offset)
    assert weights @ model.predict(X, **offset) == pytest.approx(weights @ counts, rel=1e-9)


def test_a_combination_whose_keys_seldom_recur_gets_no_table(brief_recipe):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, [60, 60, 300], (12_000, 3))
    y = rng.normal(size=(60, 60))[codes[:, 0], codes[:, 1]] + rng.normal(0, 0.1, len(codes))
    model = bocage.AutoBoostRegressor(categorical_features=[0, 1, 2]).fit(codes, y)
    combined = {table.features for table in model.model_.schema.lookups.items}
    assert (0, 1) in combined and (0, 1, 2) not in combined


@pytest.mark.parametrize("metric", ["auc", "average_precision", "error"])
def test_a_metric_that_ignores_scale_leaves_the_trees_their_whole_share(metric, brief_recipe):
    table = X[["price"]]
    model = AutoBoostClassifier(metric=metric).fit(table, table["price"] > 0)
    assert sum(member["share"] for member in model.members_) == pytest.approx(1)
    assert model.score(X_new[["price"]], X_new["price"] > 0) > 0.95


def test_spare_votes_do_not_shrink_the_times_of_a_model_judged_by_concordance():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 4))
    logs = table[:, 0] + table[:, 1] * table[:, 2] + rng.normal(0, 0.3, 300)
    times = pd.DataFrame({"event": rng.random(300) < 0.8, "time": np.exp(logs / 2)})
    model = AutoBoostRegressor(loss="aft", metric="concordance", effort="quick").fit(table, times)
    assert sum(member["share"] for member in model.members_) == pytest.approx(1)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_unit_of_time_does_not_make_a_useful_feature_seem_a_trifle(unit):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 3000, 1500)
    table = pd.DataFrame({"sold": pd.to_datetime(days, unit="D")})
    times = unit * np.exp(0.2 * (days % 7 < 2) + rng.normal(0, 0.5, 1500))
    model = AutoBoostRegressor(loss="aft", effort="quick").fit(table, times)
    assert "weekday(sold)" in model.derived_features_


def test_targets_whose_fourth_power_overflows_are_learned(brief_recipe):
    model = AutoBoostRegressor().fit(X[:300], 1e100 * X["price"][:300])
    assert mean_squared_error(X_new["price"], model.predict(X_new) / 1e100) < 0.1


def test_a_regressor_that_is_judged_by_r2_learns(brief_recipe):
    assert AutoBoostRegressor(metric="r2").fit(X, y).score(X_new, y_new) > 0.7


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_large_targets_do_not_make_a_useful_feature_seem_a_trifle(loss, brief_recipe):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 3000, 1500)
    table = pd.DataFrame({"sold": pd.to_datetime(days, unit="D")})
    counts = rng.poisson(np.where(days % 7 < 2, 10_500, 10_000))
    assert "weekday(sold)" in AutoBoostRegressor(loss=loss).fit(table, counts).derived_features_
