"""Bins that are limited or forced feature by feature."""

import json

import numpy as np
import pytest
from boosting_data import fingerprint, smooth_table

import bocage

X, y = smooth_table(features=3)
DEEP = {"n_estimators": 30, "min_child_samples": 1, "min_data_in_bin": 1}


def thresholds(model, feature):
    trees = model.model_.ensemble.trees
    return np.unique(np.concatenate([tree.threshold[tree.feature == feature] for tree in trees]))


def test_each_feature_gets_the_bins_that_max_bin_would_give_it():
    limits, data = [3, 8, 600], bocage.Dataset(X, y)
    bocage.LGBMRegressor(n_estimators=1).fit(data)  # whose bins must not serve the next fit
    for feature, limit in enumerate(limits):
        alone = {"feature_contri": np.eye(3)[feature], **DEEP}
        model = bocage.LGBMRegressor(max_bin_by_feature=limits, **alone).fit(data)
        assert len(thresholds(model, feature)) < limit
        assert fingerprint(model) == fingerprint(
            bocage.LGBMRegressor(max_bin=limit, **alone).fit(data)
        )


def test_a_limit_is_needed_for_every_feature():
    with pytest.raises(ValueError, match="max_bin_by_feature has 2 entries, but X has 3"):
        bocage.LGBMRegressor(max_bin_by_feature=[4, 4]).fit(X, y)


@pytest.fixture
def forcing(tmp_path):
    def fit(entries, **parameters):
        (tmp_path / "bins.json").write_text(json.dumps(entries))
        model = bocage.LGBMRegressor(forcedbins_filename=tmp_path / "bins.json", **DEEP)
        return model.set_params(**parameters).fit(X, y)

    return fit


@pytest.mark.parametrize("max_bin", [5, 12])
def test_forced_bounds_are_thresholds_within_the_limit_on_bins(forcing, max_bin):
    bounds = [0.5, -1.0, 0.25, 99.0]
    used = thresholds(forcing([{"feature": 1, "bin_upper_bound": bounds}], max_bin=max_bin), 1)
    assert max_bin // 2 <= len(used) < max_bin
    assert all(np.isclose(used, bound, rtol=1e-6).any() for bound in bounds[:3])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([{"feature": 3, "bin_upper_bound": [0]}], "feature 3, which is not a numeric feature"),
        ([{"feature": 0, "bin_upper_bound": [1, 2, 3, 4]}], "too many for 4 bins"),
        ([{"feature": 0, "bin_upper_bound": ["a"]}], "must be a JSON file such as"),
        ({"feature": 0}, "must be a JSON file such as"),
    ],
)
def test_bounds_that_cannot_be_forced_raise(forcing, entries, message):
    with pytest.raises(ValueError, match=message):
        forcing(entries, max_bin=4)
