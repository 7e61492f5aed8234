"""A process that only predicts does not wait for the libraries that it does not use."""

import numpy as np
from test_package import python
from test_service_rows import from_json, orders

import bocage

SLOW_TO_IMPORT = {"joblib", "narwhals", "pandas", "scipy", "sklearn", "tqdm"}


def packages_loaded_by(program):
    names = python(f"{program}\nimport sys\nprint(*sys.modules)")
    return {name.split(".")[0] for name in names}


def test_the_layers_below_the_estimators_read_and_predict_with_numpy_alone(tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = bocage.XGBClassifier(n_estimators=3).fit(X, X[:, 0] > 0.5)
    model.save(tmp_path / "model.bocage")
    model.export(tmp_path / "model.txt")
    model.export(tmp_path / "model.json")
    program = f"""
import os
import numpy as np
import bocage.callbacks, bocage.data.dataset, bocage.io.exporting
import bocage.training.boosting.fitting, bocage.training.forest.fitting
from bocage.io.conversion import read_foreign
from bocage.io.model_file import read_model_file

os.chdir({str(tmp_path)!r})
for read in read_model_file("model.bocage"), *(read_foreign(f"model.{{suffix}}", None)
                                               for suffix in ("txt", "json")):
    assert read.model.predict(np.ones((100, 3))).shape == (100,)
"""
    assert packages_loaded_by(program) & SLOW_TO_IMPORT == set()


def test_a_predictor_answers_rows_from_json_with_numpy_alone(tmp_path):
    X, y = orders()
    bocage.LGBMRegressor(n_estimators=3).fit(X, y).save(tmp_path / "model.bocage")
    program = f"""
import bocage
model, rows = bocage.Predictor.load({str(tmp_path / "model.bocage")!r}), {from_json(X[:20])}
assert model.predict(rows[0]) == model.predict(rows)[0]
assert model.shap_values(rows[0], background=rows).any()
assert model.check(rows).drifted == []
"""
    assert packages_loaded_by(program) & SLOW_TO_IMPORT == set()
