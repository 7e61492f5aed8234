"""A tree's nodes as named arrays, for code that reads a model: tables, plots and exporters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bocage import _core


class Equations(NamedTuple):
    """Leaves as linear functions, by row of the tree's values and before the tree's weight."""

    intercepts: NDArray[np.float64]
    starts: NDArray[np.uint32]  # row k has the terms from starts[k] to starts[k + 1]
    features: NDArray[np.int32]
    slopes: NDArray[np.float64]

    def terms(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])


class Nodes:
    """One entry for each node of a tree. Node 0 is the root; a right child follows its sibling.

    The user knows a node by its entry in `number`, which is its position unless it was converted.
    A threshold on an ordered category, whose number of levels is in `ordered`, appears as a set.
    """

    def __init__(
        self,
        tree: _core.Tree,
        numbers: NDArray[np.int32] | None = None,
        ordered: Mapping[int, int] | None = None,
    ) -> None:
        self.tree = tree
        self.number = np.arange(len(tree), dtype=np.int32) if numbers is None else numbers
        self.feature: NDArray[np.int32] = tree.feature
        self.is_split = self.feature >= 0
        self.left: NDArray[np.int32] = np.where(self.is_split, tree.child, -1)
        self.right: NDArray[np.int32] = np.where(self.is_split, tree.child + 1, -1)
        self.threshold: NDArray[np.float64] = tree.threshold
        flags = np.where(self.is_split, tree.flags, 0)
        self.missing_left = (flags & _core.MISSING_LEFT) != 0
        self._ordered = ordered or {}
        self.is_ordered = np.isin(self.feature, list(self._ordered)) & (
            flags & _core.CATEGORICAL == 0
        )
        self.categorical = self.is_ordered | (flags & _core.CATEGORICAL != 0)
        self.zero_is_missing = ~self.categorical & (flags & _core.ZERO_IS_MISSING != 0)
        self.needs_float64 = flags & _core.NEEDS_FLOAT64 != 0
        self.is_threshold = self.is_split & ~self.categorical
        # The other threshold splits part missing values from all the rest.
        self.is_cut = self.is_threshold & (np.abs(self.threshold) < np.finfo(np.float64).max)
        self.count: NDArray[np.uint32] = tree.count
        self.cover = tree.hessian.astype(np.float64)
        self.gain = np.where(self.is_split, tree.gain.astype(np.float64) * tree.gain_unit, 0.0)

    def __len__(self) -> int:
        return len(self.feature)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """What each leaf adds to the outputs, as (nodes, width). Zero at a split.

        A linear leaf adds this only where a feature of its `equation` is missing.
        """
        tree, leaves = self.tree, ~self.is_split
        values = np.zeros((len(self), tree.width))
        values[leaves] = tree.values[tree.child[leaves]] * tree.weight
        return values

    @cached_property
    def mean_values(self) -> NDArray[np.float64]:
        """`values`, and at a split the mean of its children, weighted by their cover."""
        means = self.values.copy()
        for nodes in reversed(list(self.levels())):
            splits = nodes[self.is_split[nodes]]
            left, right = self.left[splits], self.right[splits]
            total = self.cover[left] + self.cover[right]
            share = np.divide(self.cover[left], total, np.full(len(splits), 0.5), where=total > 0)
            means[splits] = share[:, None] * means[left] + (1 - share[:, None]) * means[right]
        return means

    @cached_property
    def equations(self) -> Equations:
        """The leaves of a tree with one output. A constant one has no terms."""
        tree = self.tree
        if tree.is_linear:
            return Equations(tree.intercepts, tree.term_starts, tree.term_features, tree.slopes)
        starts = np.zeros(len(tree.values) + 1, dtype=np.uint32)
        return Equations(tree.values[:, 0], starts, tree.term_features, tree.slopes)

    def equation(self, node: int) -> tuple[float, dict[int, float]]:
        """What a leaf adds to its output: an intercept, and a slope for each of some features."""
        equations, row, weight = self.equations, self.tree.child[node], self.tree.weight
        features, slopes = (each[equations.terms(row)] for each in equations[2:])
        by_feature = dict(zip(features.tolist(), (slopes * weight).tolist(), strict=True))
        return float(equations.intercepts[row] * weight), by_feature

    @cached_property
    def parent(self) -> NDArray[np.int32]:
        """Each node's parent, and -1 for the root."""
        splits = np.flatnonzero(self.is_split)
        parent = np.full(len(self), -1, dtype=np.int32)
        parent[self.left[splits]] = parent[self.right[splits]] = splits
        return parent

    @cached_property
    def depth(self) -> NDArray[np.int32]:
        """The number of splits above each node."""
        depth = np.zeros(len(self), dtype=np.int32)
        for level, nodes in enumerate(self.levels()):
            depth[nodes] = level
        return depth

    def levels(self, root: int = 0) -> Iterator[NDArray[np.int32]]:
        """Yield the nodes from `root` down, one depth at a time and from left to right."""
        nodes = np.array([root], dtype=np.int32)
        while len(nodes):
            yield nodes
            splits = nodes[self.is_split[nodes]]
            nodes = np.column_stack([self.left[splits], self.right[splits]]).ravel()

    def left_codes(self, node: int) -> NDArray[np.int32]:
        """The category codes that a categorical split sends left, in ascending order."""
        if self.is_ordered[node]:
            goes_left = np.arange(self._ordered[self.feature[node]]) <= self.threshold[node]
            if self.tree.flags[node] & _core.ZERO_IS_MISSING:
                goes_left[:1] = self.missing_left[node]
            return np.flatnonzero(goes_left).astype(np.int32)
        starts, index = self.tree.set_starts, int(self.threshold[node])
        return self.tree.categories[starts[index] : starts[index + 1]]


def leaf_indices(tree: _core.Tree, numbers: NDArray[np.int32] | None) -> NDArray[np.int32]:
    """LightGBM's numbers: for each leaf, how many leaves have a lower node number."""
    leaves = np.flatnonzero(tree.feature < 0)
    indices = np.zeros(len(tree), dtype=np.int32)
    indices[leaves if numbers is None else leaves[numbers[leaves].argsort()]] = np.arange(
        len(leaves)
    )
    return indices
