"""AutoBoost: choosing settings, on top of the one training path in `boosting`.

`statistics` turns categories into numbers, for the columns and the `combinations` that deserve it.
`trials` trains the candidates of `recipe` quickly on held-out splits. The best are trained again on
every row, at a lower rate, and `blending` makes one model of them. `fitting` puts these in order.
"""
