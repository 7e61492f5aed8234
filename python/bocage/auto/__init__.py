"""AutoBoost: choosing settings, on top of the one training path in `boosting`.

`statistics` turns categories into numbers, for the columns and the `combinations` that deserve it.
`dates`, `vocabulary` and `arithmetic` choose the other derived features. The `contest` runs quick
`trials` of the candidates of `recipe` on held-out splits. The best become `members`, which are
trained on every row at a lower rate, and `blending` makes one model of them. `fitting` puts these
in order.
"""
