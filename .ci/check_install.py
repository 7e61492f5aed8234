"""Train with an installed bocage and only its required dependencies."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

import bocage

package = Path(bocage.__file__).resolve().parent
assert package.is_relative_to(Path(sysconfig.get_path("platlib")).resolve()), package
assert (package / "py.typed").exists()
assert (package / "_core.pyi").exists()
print(bocage.build_info())
assert bocage.build_info()["openmp"] == (sys.platform == "linux")
limited = "import bocage; assert bocage.build_info()['threads'] == 1"
subprocess.run(
    [sys.executable, "-c", limited], env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True
)

X, y = load_breast_cancer(return_X_y=True)
for family in (bocage.LGBMClassifier, bocage.XGBClassifier, bocage.RandomForestClassifier):
    one, two = (family(n_jobs=threads).fit(X[::2], y[::2]) for threads in (1, 2))
    assert two.score(X[1::2], y[1::2]) > 0.9
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))
