"""Train on a Dask cluster, and check that the model is the one that a single process gives.

Needs `pip install "bocage[dask]"`. For a real cluster, give `Client` its scheduler's address.
"""

import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer

import bocage


def main() -> None:
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X["size"] = np.where(X["mean area"] > 700, "large", "small")  # text needs no encoding
    model = bocage.LGBMClassifier(
        num_leaves=8, subsample=0.8, validation=0.2, early_stopping_rounds=5
    )

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        X_parts, y_parts = dd.from_pandas(X, npartitions=6), dd.from_pandas(y, npartitions=6)
        bocage.distributed.fit(model, X_parts, y_parts, client=client)
        probabilities = bocage.distributed.predict(model, X_parts, method="predict_proba").compute()

    print(f"Stopped at round {model.best_iteration_}, with {model.best_score_['valid_0']}")
    alone = clone(model).fit(X, y)
    print("The same bits as in one process:", np.array_equal(probabilities, alone.predict_proba(X)))


if __name__ == "__main__":
    main()
