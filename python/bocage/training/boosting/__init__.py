"""The one training path of every booster.

A `Family` turns parameters into `Settings`. The data is read and checked as a whole (`problem`),
and some rows may be held out. A `Run` joins both to the engine's booster (`engine_config`,
`objective`, `evaluation`), and a `Trainer` steps one run or several. `fitting` puts these in order.
"""
