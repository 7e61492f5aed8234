"""Train and score each family on two real data sets that ship with scikit-learn."""

from time import perf_counter

from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import bocage

print("bocage {version}: {isa} kernels, {threads} threads".format(**bocage.build_info()))

for title, load in (("Breast cancer", load_breast_cancer), ("Handwritten digits", load_digits)):
    X, y = load(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    print(f"\n{title}: {len(X_train)} training rows, {X.shape[1]} columns, {len(set(y))} classes")
    print(f"{'':24}{'accuracy':>10}{'log loss':>10}{'fit':>10}")

    for model in (bocage.LGBMClassifier(), bocage.XGBClassifier(), bocage.RandomForestClassifier()):
        start = perf_counter()
        model.fit(X_train, y_train)
        milliseconds = 1000 * (perf_counter() - start)
        accuracy = model.score(X_test, y_test)
        loss = log_loss(y_test, model.predict_proba(X_test))
        print(f"{type(model).__name__:24}{accuracy:10.3f}{loss:10.3f}{milliseconds:7.0f} ms")
