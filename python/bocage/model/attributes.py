"""The keys of `Model.attributes` that change how a model answers. See docs/model-format.md."""

#: The part of the base scores that XGBoost drops when it is given an offset.
REPLACED_BY_OFFSET = "replaced_by_offset"
#: The number by which a converted model's source knew each node, one tree after another. Trees
#: that were added later have no entries.
NODE_NUMBERS = "node_numbers"
#: How many rounds an XGBoost model had after its best one.
ROUNDS_AFTER_BEST = "rounds_after_best"
#: The `SparseFeatures` of a model fitted on sparse rows, as a dict.
SPARSE_FEATURES = "sparse_features"
#: The features that had levels which the model has forgotten.
FORGOT_LEVELS = "forgot_levels"
#: A quantile forest's training targets, and each one's share of each leaf.
LEAF_TARGETS = "leaf_targets"
#: By tree, what LightGBM calls its shrinkage. Only a refit reads it.
TREE_RATES = "tree_rates"
#: What `check` compares with: the training columns, as `Profile.saved` describes them.
PROFILE = "profile"
#: Present if each leaf of a forest for numbers has, as its gain, the impurity that remains in it.
LEAF_IMPURITIES = "leaf_impurities"
#: The fitted estimator whose predictions a booster's trees are added to. Only pickles hold it.
START = "start"
#: The texts of XGBoost's `set_attr`, by name. Its files hold them too.
PEER_ATTRIBUTES = "peer_attributes"
#: What `predict_interval` needs: the models of the `noise`, and held-out `errors` in its units.
INTERVALS = "intervals"
