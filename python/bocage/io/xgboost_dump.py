"""XGBoost's JSON format as the text, JSON and Graphviz of its `get_dump`, and as a table."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bocage.io import notes

Node = dict[str, Any]  # as in XGBoost's JSON dump


def dumped_trees(document: Mapping[str, Any], names: Sequence[str]) -> list[Node]:
    """The root of each tree of a document that bocage has written."""
    learner = document["learner"]
    numbers = notes.read_notes(learner["attributes"][notes.KEY]).get("numbers", {})
    trees = learner["gradient_booster"]["model"]["trees"]
    return [_root(tree, names, numbers.get(index)) for index, tree in enumerate(trees)]


def _root(tree: Mapping[str, Any], names: Sequence[str], numbers: Any) -> Node:
    """`numbers` are those that `pred_leaf` gives, if the file had to use others."""
    left, right = tree["left_children"], tree["right_children"]
    number = range(len(left)) if numbers is None else numbers.tolist()
    sets = (tree[f"categories_{part}"] for part in ("nodes", "segments", "sizes"))
    listed = {
        at: tree["categories"][start : start + size] for at, start, size in zip(*sets, strict=True)
    }
    root: Node = {}
    waiting = [(0, 0, root)]
    while waiting:
        at, depth, node = waiting.pop()
        node["nodeid"] = number[at]
        if left[at] < 0:
            node["leaf"] = tree["split_conditions"][at]
            node["cover"] = tree["sum_hessian"][at]
            continue
        yes, no = (right[at], left[at]) if at in listed else (left[at], right[at])
        children: list[Node] = [{}, {}]
        node.update(
            depth=depth,
            split=names[tree["split_indices"][at]],
            split_condition=listed.get(at, tree["split_conditions"][at]),
            yes=number[yes],
            no=number[no],
            missing=number[left[at] if tree["default_left"][at] else right[at]],
            gain=tree["loss_changes"][at],
            cover=tree["sum_hessian"][at],
            children=children,
        )
        waiting += [(left[at], depth + 1, children[0]), (right[at], depth + 1, children[1])]
    return root


def joined(copies: Sequence[Node]) -> Node:
    """The first of trees that split alike, now with the values of all in each leaf."""
    for alike in zip(*map(each_node, copies), strict=True):
        if "leaf" in (first := alike[0][0]):
            first["leaf"] = [node["leaf"] for node, _ in alike]
    return copies[0]


def each_node(root: Node) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, and then its left side."""
    waiting = [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        waiting += [(child, depth + 1) for child in reversed(node.get("children", ()))]


def _condition(node: Node) -> str:
    condition = node["split_condition"]
    if isinstance(condition, list):
        return f"{node['split']}:{{{','.join(map(str, condition))}}}"
    return f"{node['split']}<{condition:.9g}"


def _entries(node: Node, keys: Sequence[str]) -> list[str]:
    return [
        f"{key}={node[key]:.9g}" if isinstance(node[key], float) else f"{key}={node[key]}"
        for key in keys
        if key in node
    ]


def as_text(root: Node, with_stats: bool) -> str:
    keys = ("leaf", "yes", "no", "missing", *(("gain", "cover") if with_stats else ()))
    lines = []
    for node, depth in each_node(root):
        test = f"[{_condition(node)}] " if "split" in node else ""
        lines.append("\t" * depth + f"{node['nodeid']}:{test}{','.join(_entries(node, keys))}\n")
    return "".join(lines)


def as_json(root: Node, with_stats: bool) -> str:
    for node, _ in () if with_stats else each_node(root):
        node.pop("gain", None)
        del node["cover"]
    return json.dumps(root, indent=2, ensure_ascii=False)


def as_dot(root: Node, with_stats: bool, style: Mapping[str, Any] | None = None) -> str:
    """`style` may hold "graph", "split" and "leaf" attributes, and "yes" and "no" colours."""
    style = {"graph": {"rankdir": "TB"}, "yes": "#0000FF", "no": "#FF0000", **(style or {})}
    lines = ["digraph {", f"    graph {_attributes(style['graph'])}"]
    for node, _ in each_node(root):
        text = _entries(node, ("leaf", "gain", "cover") if with_stats else ("leaf",))
        label = "\n".join([_condition(node), *text] if "split" in node else text)
        own = style.get("split" if "split" in node else "leaf", {})
        lines.append(f"    {node['nodeid']} {_attributes({'label': label, **own})}")
        for side in ("yes", "no") if "split" in node else ():
            label = f"{side}, missing" if node[side] == node["missing"] else side
            edge = _attributes({"label": label, "color": style[side]})
            lines.append(f"    {node['nodeid']} -> {node[side]} {edge}")
    return "\n".join([*lines, "}"])


def _attributes(values: Mapping[str, Any]) -> str:
    """Quoted, so that a feature's name stays text."""
    quoted = (f"{key}={json.dumps(str(item), ensure_ascii=False)}" for key, item in values.items())
    return f"[ {' '.join(quoted)} ]"


def linear_dump(document: Mapping[str, Any], features: int, dump_format: str) -> str:
    """A linear model's weights come feature by feature, and its intercepts last."""
    numbers = document["learner"]["gradient_booster"]["model"]["weights"]
    count = len(numbers) // (features + 1) * features
    parts = {"bias": numbers[count:], "weight": numbers[:count]}
    if dump_format == "json":
        return json.dumps(parts, indent=2)
    return "".join(f"{key}:\n" + "".join(f"{item:.9g}\n" for item in parts[key]) for key in parts)


def node_records(roots: Sequence[Node]) -> Iterator[dict[str, Any]]:
    """The rows of XGBoost's `trees_to_dataframe`."""
    nan = float("nan")
    for index, root in enumerate(roots):
        for node in sorted((node for node, _ in each_node(root)), key=lambda node: node["nodeid"]):
            condition, is_split = node.get("split_condition", nan), "split" in node
            is_set = isinstance(condition, list)
            sides = ("Yes", "No", "Missing")
            yield {
                "Tree": index,
                "Node": node["nodeid"],
                "ID": f"{index}-{node['nodeid']}",
                "Feature": node.get("split", "Leaf"),
                "Split": nan if is_set else condition,
                **{side: f"{index}-{node[side.lower()]}" if is_split else nan for side in sides},
                "Gain": node["gain" if is_split else "leaf"],
                "Cover": node["cover"],
                "Category": list(map(str, condition)) if is_set else None,
            }
