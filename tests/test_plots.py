"""The plots show the model's own numbers and the user's own words, and fit their figures."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from exchange_data import frame, numbers, target

import bocage

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
pyplot = pytest.importorskip("matplotlib.pyplot")

MARKUP = ["$ in, $ out", r"$\frac{$", "_hidden", "<b>größe</b>"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def written(texts):
    return [text.get_text() for text in texts]


def assert_legible(ax, texts):
    """Each text lies inside the figure, clear of the others."""
    ax.figure.savefig(io.BytesIO(), format="raw")
    areas = [text.get_window_extent() for text in texts]
    for area in areas:
        assert ax.figure.bbox.contains(area.x0, area.y0)
        assert ax.figure.bbox.contains(area.x1, area.y1)
    assert not any(one.overlaps(other) for one, other in itertools.combinations(areas, 2))


def test_bars_are_the_importances_under_their_names():
    X, y = numbers()
    model = bocage.XGBRegressor(n_estimators=5).fit(pd.DataFrame(X, columns=MARKUP), y)
    ax = bocage.plot_importance(model, importance_type="count")
    bars = dict(zip(written(ax.get_yticklabels()), ax.containers[0].datavalues, strict=True))
    assert bars == dict(zip(MARKUP, model.importances("count"), strict=True))
    assert list(bars.values()) == sorted(bars.values(), reverse=True)
    assert_legible(ax, ax.get_yticklabels())


def test_many_long_names_stay_apart():
    random = np.random.default_rng(0)
    names = [f"{'very long ' * 9}{at}{' name' * 9}" for at in range(500)]
    X = pd.DataFrame(random.normal(size=(300, 500)), columns=names)
    model = bocage.XGBRegressor(n_estimators=3).fit(X, random.normal(size=300))
    ax = bocage.plot_importance(model)
    assert len(set(written(ax.get_yticklabels()))) == 20
    assert "20 of 500" in ax.get_title("left")
    assert_legible(ax, ax.get_yticklabels())


def test_curves_are_the_recorded_metric_and_mark_the_best_round():
    X, y = numbers()
    model = bocage.LGBMRegressor(learning_rate=0.5, early_stopping_rounds=4)
    model.fit(X[:400], y[:400], X_val=X[400:], y_val=y[400:])
    *curves, best = bocage.plot_metric(model).lines
    for curve in curves:
        (recorded,) = model.evals_result_[curve.get_label()].values()
        np.testing.assert_array_equal(curve.get_ydata(), recorded)
    assert best.get_xdata()[0] == curves[-1].get_xdata()[np.argmin(recorded)]


def test_curves_from_a_dict_keep_their_names():
    history = {name: {"a": [3, 2], MARKUP[1]: [at, 1]} for at, name in enumerate(MARKUP)}
    ax = bocage.plot_metric(history, MARKUP[1], dataset_names=MARKUP[1:])
    assert written(ax.get_legend().get_texts()) == MARKUP[1:]
    assert [line.get_ydata()[0] for line in ax.lines] == [1, 2, 3]
    assert_legible(ax, [*ax.get_legend().get_texts(), ax.yaxis.label])


@pytest.mark.parametrize(
    ("column", "question"),
    [
        ([1.7e9, 1.7e9 + 1], "$x_$ ≤ 1700000000.5"),
        ([1e-60, 1e-50], "$x_$ ≤ 5e-51"),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), "$x_$ ≤ 2024-01-01 12:00"),
        (pd.to_timedelta([1, 2], unit="h"), "$x_$ ≤ 1:30:00"),
        (["$a^$", "$a^$ "], "$x_$ = $a^$"),
    ],
)
def test_a_stump_reads_as_the_data_was_written(column, question):
    X = pd.DataFrame({"$x_$": pd.Series(column).repeat(100).reset_index(drop=True)})
    model = bocage.RandomForestRegressor(n_estimators=1, bootstrap=False)
    ax = bocage.plot_tree(model.fit(X, np.repeat([3, 8], 100)))
    texts = {text.strip() for text in written(ax.texts)}
    assert {question, "3  (100 rows)", "8  (100 rows)"} <= texts
    assert_legible(ax, ax.texts)


@pytest.mark.parametrize("figsize", [None, (9, 7)])
def test_a_big_tree_is_cut_to_what_can_be_read(figsize):
    X, signal = frame()
    X.columns = [f"{name} {'and so on ' * 8}" for name in X.columns]
    model = bocage.ExtraTreesClassifier(n_estimators=1).fit(X, target(signal, "classes"))
    ax = bocage.plot_tree(model, figsize=figsize)
    summaries = [text for text in written(ax.texts) if "under node" in text]
    assert 0 < len(summaries) <= 32
    assert_legible(ax, ax.texts)
    node = int(summaries[0].split()[-1])
    assert f"from node {node}" in bocage.plot_tree(model, node=node, max_depth=1).get_title("left")


def test_plots_draw_on_the_axes_given_even_with_nothing_to_show():
    X, y = numbers()
    model = bocage.LGBMRegressor(n_estimators=1).fit(X, 0 * y)
    left, right = pyplot.subplots(1, 2)[1]
    assert bocage.plot_importance(model, ax=left) is left
    assert bocage.plot_tree(model, ax=right) is right
    assert written(right.texts) == ["0  (600 rows)"]
    assert len(pyplot.get_fignums()) == 1


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        ("plot_importance", {"importance_type": "shap"}, "'shap'"),
        ("plot_importance", {"max_num_features": 0}, "max_num_features"),
        ("plot_metric", {}, "No metric"),
        ("plot_tree", {"tree_index": 2}, "has 2 trees"),
        ("plot_tree", {"node": 999}, "node is 999"),
        ("plot_tree", {"max_depth": -1}, "max_depth"),
    ],
)
def test_wrong_arguments_leave_no_figure(plot, options, message):
    model = bocage.LGBMRegressor(n_estimators=2).fit(*numbers())
    with pytest.raises(ValueError, match=message):
        getattr(bocage, plot)(model, **options)
    assert pyplot.get_fignums() == []


def test_the_peers_options_take_effect():
    X, y = numbers()
    model = bocage.XGBRegressor(n_estimators=3, max_depth=2).fit(X, y, eval_set=[(X, y)])
    options = dict(height=0.3, color="red", show_values=False, grid=False, xlabel="Use")
    ax = bocage.plot_importance(model.get_booster(), importance_type="total_cover", **options)
    top = ax.containers[0][0]
    assert top.get_width() == pytest.approx(model.importances("cover").max())
    assert (top.get_height(), top.get_facecolor()) == (pytest.approx(0.3), (1, 0, 0, 1))
    assert ax.get_xlabel() == "Use" and not ax.texts
    assert not ax.get_xgridlines()[0].get_visible()
    assert bocage.plot_metric(model, ylim=(0, 9)).get_ylim() == (0, 9)
    assert "Tree 2" in bocage.plot_tree(model, num_trees=2, rankdir="LR").get_title("left")
