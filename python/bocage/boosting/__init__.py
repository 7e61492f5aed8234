"""The one training path of every booster.

A family's parameters become `Settings` (`translation`). The data is read and checked as a whole
(`problem`), and perhaps split (`splits`). A `Run` joins both to the engine's booster
(`engine_config`, `objective`, `constraints`, `evaluation`), and `loop` steps one run or several.
`training` puts these in order.
"""
