"""`check`: its shares against pandas' own counts, what it flags, and what a fit keeps for it."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor
from test_ring import Job

import bocage
from bocage.data.profile import MOST_COLUMNS
from bocage.model.attributes import PROFILE


def loans(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": random.exponential(900, rows).round() * (random.random(rows) < 0.8),
            "rate": random.choice([0.1, 0.3, 0.7], rows),
            "active": random.random(rows) < 0.95,
            "city": random.choice(["bern", "lima", "oslo"], rows, p=[0.6, 0.3, 0.1]),
            "grade": pd.Categorical(random.choice(list("abc"), rows), list("abc"), ordered=True),
            "shop": [f"shop {number}" for number in random.zipf(1.3, rows)],
            "opened": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=rows), "D"),
        }
    )
    y = X.debt / 900 + X.rate + (X.city == "lima") + random.normal(size=rows)
    return X.mask(random.random(X.shape) < 0.03 * (X.columns != "active")), y


X, Y = loans()
LATER, _ = loans(500, seed=1)


@pytest.fixture(scope="module")
def model():
    return bocage.LGBMRegressor(n_estimators=3).fit(X, Y)


def profile_bytes(model):
    return pickle.dumps(json.dumps(model.model_.attributes[PROFILE], default=np.ndarray.tolist))


def test_every_family_reports_the_shares_that_pandas_counts(family):
    model = family.regressor(n_estimators=2).fit(X, Y)
    now = LATER.assign(
        debt=LATER.debt * 9 - 1,
        city=LATER.city.replace({"oslo": "cairo", "bern": "BERN"}),
        grade=LATER.grade.astype(object).replace("a", "z"),
    )
    report = model.check(now)
    table = report.to_frame()
    assert (report.rows, report.training_rows, list(report)) == (500, 3000, list(X))
    assert table["missing"].tolist() == now.isna().mean().tolist()
    assert table["training_missing"].tolist() == X.isna().mean().tolist()
    assert report["debt"].out_of_range.now == ((now.debt < 0) | (now.debt > X.debt.max())).mean()
    assert report["city"].unseen[:2] == ((now.city == "cairo").mean(), 0)
    assert report["grade"].unseen.now == (now.grade == "z").mean()
    known = model.model_.schema.levels[5]
    assert report["shop"].unseen[:2] == tuple(
        (~each.shop.isin(known) & each.shop.notna()).mean() for each in (now, X)
    )
    assert report.drifted == ["debt", "city", "grade"]


@pytest.mark.parametrize(
    ("column", "changed", "measure"),
    [
        ("debt", LATER.debt * 100, "out_of_range"),
        ("debt", LATER.debt / 100, "shift"),  # all within the range
        ("debt", LATER.debt.mask(LATER.debt == 0), "missing"),
        ("debt", LATER.debt.fillna(np.inf), "out_of_range"),
        ("active", ~LATER.active, "shift"),
        ("city", LATER.city.str[:2], "unseen"),
        ("city", LATER.city.replace({"bern": "oslo", "oslo": "bern"}), "shift"),
        ("city", None, "missing"),
        ("opened", LATER.opened + pd.Timedelta(days=400), "out_of_range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_change_of_codes_or_units_is_flagged(model, column, changed, measure):
    report = model.check(LATER.assign(**{column: changed}))
    assert report.drifted == [column]
    assert getattr(report[column], measure).drifted


def test_chance_is_not_flagged_in_batches_of_any_size(model):
    fresh, _ = loans(30_000, seed=2)
    assert model.check(X).drifted == model.check(fresh).drifted == []
    assert model.check(fresh.astype({"rate": "float32"})).drifted == []
    rows = fresh[:3000].to_dict("records")
    batches = [rows[at : at + size] for size in (1, 5, 30) for at in range(0, 3000, 30)]
    assert sum(bool(model.check(batch).drifted) for batch in batches) <= 3


@pytest.mark.parametrize("sign", [1, -1])
def test_new_units_are_flagged_in_an_amount_that_is_mostly_zero(sign):
    random = np.random.default_rng(0)
    gains = sign * random.lognormal(8, 1, (4000, 1)) * (random.random((4000, 1)) < 0.07)
    model = bocage.LGBMRegressor(n_estimators=1).fit(gains[:3000], Y)
    assert model.check(gains[3000:]).drifted == []
    assert model.check(gains[3000:] / 100).drifted == ["x0"]


@pytest.mark.parametrize("rows", [100, 1000])
def test_many_columns_do_not_multiply_false_alarms(rows):
    random = np.random.default_rng(0)
    model = bocage.LGBMRegressor(n_estimators=1).fit(random.normal(size=(300, 1000)), Y[:300])
    assert not any(model.check(random.normal(size=(rows, 1000))).drifted for _ in range(5))
    assert len(model.check(random.normal(size=(rows, 1000)) + 2).drifted) == 1000


def test_levels_that_are_mostly_rare_do_not_look_like_drift():
    random = np.random.default_rng(0)
    ids = pd.DataFrame({"id": [f"id {number}" for number in random.integers(2500, size=6000)]})
    model = bocage.LGBMRegressor(n_estimators=1).fit(ids[:3000], Y)
    report = model.check(ids[3000:])
    assert report["id"].unseen.now > 2 * report["id"].unseen.training
    assert report.drifted == []
    assert model.check(ids[3000:] + "x").drifted == ["id"]


def test_the_profile_is_the_same_for_any_threads_batches_and_ranks(model):
    def fit(*data, n_jobs=1, **more):
        return bocage.LGBMRegressor(n_estimators=3, n_jobs=n_jobs, tree_learner="data").fit(
            *data, **more
        )

    parts = [
        (X[run], Y[run]) for run in (slice(0, 1), slice(1, 1), slice(1, 1700), slice(1700, None))
    ]
    others = [
        fit(X, Y, n_jobs=3),
        fit(bocage.Dataset.from_batches(lambda: parts)),
        *Job(4).run(lambda ring: fit(*parts[ring.rank], comm=ring)),
    ]
    assert set(map(profile_bytes, others)) == {profile_bytes(model)}


def test_it_survives_saving_and_holds_no_text(model):
    model.save(file := io.BytesIO())
    for copy in (bocage.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))):
        assert copy.check(LATER) == model.check(LATER)
    counts = X.shop.value_counts()
    assert not any(f'"{shop}"'.encode() in file.getvalue() for shop in counts.index[counts == 1])
    assert not any(word in profile_bytes(model) for word in (b"shop", b"bern"))


def test_a_continued_model_describes_its_last_fit(model):
    now = LATER.assign(city=LATER.city.replace("bern", "accra"))
    continued = bocage.LGBMRegressor(n_estimators=1).fit(now, Y[:500], init_model=model)
    assert continued.check(now).drifted == []
    assert continued.check(X).drifted == ["city"]


def test_a_model_without_a_profile_says_so():
    converted = bocage.convert(DecisionTreeRegressor().fit([[0], [1]], [0, 1]))
    old = bocage.load(min((Path(__file__).parent / "saved_models").rglob("*.bocage")))
    for model in (converted, old):
        with pytest.raises(ValueError, match="holds no summary of its training data"):
            model.check([[0]])


def test_sparse_rows_count_as_their_dense_copy():
    random = np.random.default_rng(0)
    dense = random.choice([0, 0, 0, -1, 2, 3, np.nan], (1500, 20)).astype(np.float32)
    dense[:, 3], dense[:, 4], dense[:, 5] = 0, np.nan, 7
    models = [
        bocage.LGBMRegressor(n_estimators=2).fit(each, Y[:1500], categorical_feature=[1])
        for each in (dense, np.asfortranarray(dense, float), sparse.csr_array(dense))
    ]
    assert len(set(map(profile_bytes, models))) == 1
    assert models[0].check(sparse.csr_array(dense * 2)) == models[0].check(dense * 2)
    assert models[0].check(dense).drifted == []


def test_a_very_wide_model_checks_the_columns_that_it_uses():
    wide = sparse.random_array((300, MOST_COLUMNS + 1), density=0.001, rng=0).tolil()
    wide[:150, 77] = 1
    model = bocage.LGBMRegressor(n_estimators=2).fit(wide, np.arange(300) < 150)
    assert list(model.check(wide)) == model.check(wide * 5).drifted == ["x77"]


def test_the_table_reads_well_and_keeps_names_as_text():
    def table(town, size):
        return pd.DataFrame({"size": size, "<b>town\n": town})

    model = bocage.XGBRegressor(n_estimators=1).fit(table(["<i>", "b"] * 100, range(200)), Y[:200])
    report = model.check(table(["<i>"] * 75 + ["c"] * 25, [*range(0, 198, 2), None]))
    assert str(report).splitlines() == [
        "Drift in 1 of 2 columns (100 rows against 200 in training)",
        "column       missing    unseen       out of range  largest shift",
        r"'<b>town\n'    0% (0%)   25% (0%) *                100% (50%) *   is '<i>'",
        "size           1% (0%)                 0% (0%)       8% (10%)     above 180",
        "Training shares are in brackets, and * marks drift.",
    ]
    page = report._repr_html_()
    assert "&lt;b&gt;town" in page
    assert "<i>" not in page
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["size"]["missing"] == 0.01
    with pytest.raises(ValueError, match="no rows"):
        model.check([])
