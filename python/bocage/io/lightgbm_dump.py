"""LightGBM's text format as the nested dicts of its `dump_model`, and as a table of nodes."""

import json
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from bocage.io import lightgbm_format as layout
from bocage.io.from_lightgbm import Fields, parts_of
from bocage.io.importing import codes_in_bitset

_MISSING_TYPES = {0: "None", layout.ZERO_IS_MISSING: "Zero", layout.NAN_IS_MISSING: "NaN"}
_LARGEST = 1e300  # at which LightGBM cuts off the numbers in its JSON


def dump(text: str) -> dict[str, Any]:
    """The dump of a model that bocage has written as `text`."""
    header, trees, trailer = parts_of(text)
    written = header["feature_names"].split(" ")
    names = json.loads(header["bocage_names"]) if "bocage_names" in header else written
    name_of = dict(zip(written, names, strict=True))
    ranked = trailer.partition("feature_importances:\n")[2].partition("\nparameters:")[0]
    counts = ("num_class", "num_tree_per_iteration", "label_index", "max_feature_idx")
    return {
        "name": "tree",
        "version": header["version"],
        **{key: int(header[key]) for key in counts},
        **({"objective": header["objective"]} if "objective" in header else {}),
        "average_output": "average_output" in header,
        "feature_names": names,
        "feature_infos": {
            name: _feature_info(seen)
            for name, seen in zip(names, header["feature_infos"].split(" "), strict=True)
            if seen != "none"
        },
        "tree_info": [_tree(index, fields) for index, fields in enumerate(trees)],
        "feature_importances": {
            name_of[name]: int(count)
            for name, _, count in (line.rpartition("=") for line in ranked.split("\n") if line)
        },
        "pandas_categorical": json.loads(trailer.rpartition("\npandas_categorical:")[2]),
    }


def _feature_info(seen: str) -> dict[str, Any]:
    is_range = seen.startswith("[")
    numbers = list(map(float if is_range else int, seen.strip("[]").split(":")))
    return {
        "min_value": min(numbers),
        "max_value": max(numbers),
        "values": [] if is_range else numbers,
    }


def _tree(index: int, fields: Fields) -> dict[str, Any]:
    leaves, splits = _leaves(fields), _splits(fields)
    for side in ("left_child", "right_child"):
        for split, child in zip(splits, _numbers(fields, side, int), strict=True):
            split[side] = splits[child] if child >= 0 else leaves[~child]
    if not splits:
        del leaves[0]["leaf_index"], leaves[0]["leaf_weight"]
    return {
        "tree_index": index,
        "num_leaves": len(leaves),
        "num_cat": int(fields["num_cat"]),
        "shrinkage": float(fields["shrinkage"]),
        "tree_structure": (splits or leaves)[0],
    }


def _numbers(fields: Fields, key: str, kind: Any = float) -> list[Any]:
    return list(map(kind, fields.get(key, "").split()))


def _records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _leaves(fields: Fields) -> list[dict[str, Any]]:
    columns = {
        "leaf_index": range(int(fields["num_leaves"])),
        "leaf_value": _numbers(fields, "leaf_value"),
        "leaf_weight": _numbers(fields, "leaf_weight"),
        "leaf_count": _numbers(fields, "leaf_count", int),
    }
    if fields["is_linear"] != "0":
        ends = list(pairwise(accumulate(_numbers(fields, "num_features", int), initial=0)))
        features, slopes = _numbers(fields, "leaf_features", int), _numbers(fields, "leaf_coeff")
        columns["leaf_const"] = _numbers(fields, "leaf_const")
        columns["leaf_features"] = [features[start:stop] for start, stop in ends]
        columns["leaf_coeff"] = [slopes[start:stop] for start, stop in ends]
    return _records(columns)


def _splits(fields: Fields) -> list[dict[str, Any]]:
    decisions = _numbers(fields, "decision_type", int)
    bounds, words = _numbers(fields, "cat_boundaries", int), _numbers(fields, "cat_threshold", int)

    def condition(threshold: float, decision: int) -> float | str:
        if not decision & layout.CATEGORICAL:
            return max(-_LARGEST, min(threshold, _LARGEST))
        codes = codes_in_bitset(words[bounds[int(threshold)] : bounds[int(threshold) + 1]])
        return "||".join(map(str, codes.tolist()))

    return _records(
        {
            "split_index": range(len(decisions)),
            "split_feature": _numbers(fields, "split_feature", int),
            "split_gain": _numbers(fields, "split_gain"),
            "threshold": list(map(condition, _numbers(fields, "threshold"), decisions)),
            "decision_type": ["==" if each & layout.CATEGORICAL else "<=" for each in decisions],
            "default_left": [bool(each & layout.DEFAULT_LEFT) for each in decisions],
            "missing_type": [_MISSING_TYPES[each & layout.MISSING_TYPE] for each in decisions],
            "internal_value": _numbers(fields, "internal_value"),
            "internal_weight": _numbers(fields, "internal_weight"),
            "internal_count": _numbers(fields, "internal_count", int),
        }
    )


def node_records(dumped: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The rows of LightGBM's `trees_to_dataframe`: each node, and then its left side."""
    for tree in dumped["tree_info"]:
        index = tree["tree_index"]
        waiting: list[tuple[Any, int, str | None]] = [(tree["tree_structure"], 1, None)]
        while waiting:
            node, depth, parent = waiting.pop()
            name, is_split = _node_name(index, node), "split_index" in node
            kind = "internal" if is_split else "leaf"
            side = "left" if node.get("default_left") else "right"
            yield {
                "tree_index": index,
                "node_depth": depth,
                "node_index": name,
                "left_child": _node_name(index, node["left_child"]) if is_split else None,
                "right_child": _node_name(index, node["right_child"]) if is_split else None,
                "parent_index": parent,
                "split_feature": dumped["feature_names"][node["split_feature"]]
                if is_split
                else None,
                **{key: node.get(key) for key in ("split_gain", "threshold", "decision_type")},
                "missing_direction": side if is_split else None,
                "missing_type": node.get("missing_type"),
                "value": node.get(f"{kind}_value"),
                **{  # LightGBM gives none for a tree that is one leaf
                    key: node.get(f"{kind}_{key}") if is_split or parent else None
                    for key in ("weight", "count")
                },
            }
            if is_split:
                waiting += [(node[each], depth + 1, name) for each in ("right_child", "left_child")]


def _node_name(tree: int, node: dict[str, Any]) -> str:
    if "split_index" in node:
        return f"{tree}-S{node['split_index']}"
    return f"{tree}-L{node.get('leaf_index', 0)}"
