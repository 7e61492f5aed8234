"""What an analyst would make of dates and free text, for the peers that cannot read them."""

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

MOST_TERMS = 1_000


def with_calendar(X: pd.DataFrame) -> pd.DataFrame:
    dates = X.select_dtypes(["datetime", "datetimetz"])
    parts = {
        f"{name}_{part}": getattr(dates[name].dt, part)
        for name in dates
        for part in ("year", "month", "day", "dayofyear", "weekday", "hour")
    }
    return X.drop(columns=list(dates)).assign(**parts)


def with_words(X: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Each column of plain text becomes flags of the commonest words and pairs in `training`."""
    texts = list(X.select_dtypes(["string", "object"]))
    parts = [X.drop(columns=texts)]
    for name in texts:
        terms = CountVectorizer(max_features=MOST_TERMS, ngram_range=(1, 2), binary=True)
        flags = terms.fit(training[name].fillna("")).transform(X[name].fillna("")).toarray()
        parts.append(pd.DataFrame(flags, X.index, dtype="float32").add_prefix(f"{name}_"))
    return pd.concat(parts, axis=1)
