"""Linear leaves in ONNX. Its trees only name the leaves, whose terms are looked up in tables."""

import numpy as np
from numpy.typing import NDArray

from bocage.io.flattening import CannotExport
from bocage.io.onnx_graph import Graph
from bocage.io.onnx_trees import CODE_SHIFT, leaf_rows
from bocage.model import Model
from bocage.model.nodes import Nodes

_MOST_LEAVES = 2**24  # the operator gives their numbers as float32


def linear_tree_sums(
    graph: Graph, model: Model, trees: list[Nodes], features: str, column_of: NDArray[np.intp]
) -> str:
    """What trees with linear leaves add to the raw scores, as doubles."""
    sizes = [len(nodes.tree.values) for nodes in trees]
    if max(sizes) > _MOST_LEAVES:
        raise CannotExport("ONNX", f"a linear tree has over {_MOST_LEAVES:,} leaves")
    leaves = graph.cast(leaf_rows(graph, model, trees, features, column_of), np.int64)
    leaves = graph.add("Add", leaves, graph.constant(np.cumsum([0, *sizes[:-1]], dtype=np.int64)))

    def of_leaf(table: NDArray[np.generic]) -> str:
        return graph.add("Gather", graph.constant(table), leaves)

    intercepts, term_features, slopes = _padded_terms(trees)
    inputs = _term_inputs(graph, model, features, column_of)
    sums = of_leaf(intercepts)
    for positions, slope in zip(term_features.T, slopes.T, strict=True):
        values = graph.add("GatherElements", inputs, of_leaf(positions), axis=1)
        values = graph.add("Mul", of_leaf(slope), values)
        is_padding = of_leaf(positions < 0)
        sums = graph.add("Where", is_padding, sums, graph.add("Add", sums, values))
    is_finite = graph.add("Less", graph.add("Abs", sums), graph.constant(np.inf))
    constants = of_leaf(np.concatenate([nodes.tree.values[:, 0] for nodes in trees]))

    ensemble = model.ensemble
    weights = np.zeros((len(trees), ensemble.outputs))
    for row, nodes in zip(weights, trees, strict=True):
        row[nodes.tree.first_output] = nodes.tree.weight
    weights /= ensemble.rounds if ensemble.average else 1
    values = graph.add("Where", is_finite, sums, constants)
    return graph.add("MatMul", values, graph.constant(weights))


def _padded_terms(
    trees: list[Nodes],
) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.float64]]:
    """A row for each leaf of each tree. Past a leaf's last term its feature is -1."""
    equations = [nodes.equations for nodes in trees]
    counts = np.concatenate([np.diff(each.starts) for each in equations])
    is_term = np.arange(counts.max()) < counts[:, None]
    features, slopes = np.full(is_term.shape, -1, np.int32), np.zeros(is_term.shape)
    features[is_term] = np.concatenate([each.features for each in equations])
    slopes[is_term] = np.concatenate([each.slopes for each in equations])
    return np.concatenate([each.intercepts for each in equations]), features, slopes


def _term_inputs(graph: Graph, model: Model, features: str, column_of: NDArray[np.intp]) -> str:
    """Each feature as a number. That of an ordered category is its code."""
    own = np.arange(len(column_of))
    is_code = np.isin(own, model.schema.ordered) & (column_of != own)
    inputs = graph.columns(features, np.where(is_code, column_of, own).tolist())
    if not is_code.any():
        return inputs
    codes = graph.add("Sub", inputs, graph.constant(is_code * float(CODE_SHIFT)))
    is_missing = graph.add("Less", codes, graph.constant(np.where(is_code, 0, -np.inf)))
    return graph.add("Where", is_missing, graph.constant(np.nan), codes)
