"""A small builder of ONNX graphs. Tensors are known by name, and their first axis is the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bocage.support.extras import require

_IR_VERSION = 9
_ML_DOMAIN = "ai.onnx.ml"


class Graph:
    """Collects inputs, operators and outputs."""

    def __init__(self) -> None:
        self._onnx = require("onnx", extra="onnx")
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = {""}
        self.opset, self.ml_opset = 17, 3

    def input(
        self, name: str, dtype: DTypeLike, shape: Sequence[int], zeros_by_default: bool = False
    ) -> str:
        """Declare an input. Returns its name, with underscores added if that was taken."""
        self._inputs.append(self._described(name, dtype, shape))
        if zeros_by_default:  # one row for all; runtimes share buffers among tensors of "rows"
            self._inputs[-1].type.tensor_type.shape.dim[0].dim_param = "rows_or_1"
            self._constants.append(self.tensor(np.zeros((1, *shape), dtype)))
            self._constants[-1].name = self._inputs[-1].name
        return str(self._inputs[-1].name)

    def output(self, name: str, tensor: str, dtype: DTypeLike, shape: Sequence[int]) -> None:
        """Declare `tensor` as an output."""
        self._outputs.append(self._described(name, dtype, shape))
        self._nodes.append(
            self._onnx.helper.make_node("Identity", [tensor], [self._outputs[-1].name])
        )

    def tensor(self, values: ArrayLike) -> Any:
        """An array as an operator's attribute."""
        return self._onnx.numpy_helper.from_array(np.asarray(values))

    def constant(self, values: ArrayLike) -> str:
        """An array as an operator's input."""
        tensor = self.tensor(values)
        tensor.name = self._unique(f"constant/{len(self._constants)}")
        self._constants.append(tensor)
        return str(tensor.name)

    def add(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        """Apply an operator. Returns its first output."""
        names = [self._unique(f"{operator}/{len(self._nodes)}") for _ in range(outputs)]
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def add_ml(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Apply one of the operators for classical machine learning."""
        return self.add(operator, *inputs, domain=_ML_DOMAIN, **attributes)

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        """`tensor` in another type."""
        return self.add("Cast", tensor, to=self._type(dtype))

    def columns(self, matrix: str, positions: Sequence[int]) -> str:
        """Some columns of a matrix."""
        return self.add("Gather", matrix, self.constant(np.array(positions, np.int64)), axis=1)

    def concat(self, matrices: Sequence[str]) -> str:
        """Matrices side by side."""
        return matrices[0] if len(matrices) == 1 else self.add("Concat", *matrices, axis=1)

    def is_nan(self, tensor: str) -> str:
        """Where `tensor` is NaN. Runtimes lack IsNaN for doubles."""
        return self.add("Not", self.add("Equal", tensor, tensor))

    def finished(self, producer_version: str) -> Any:
        """The graph as an `onnx.ModelProto`."""
        helper = self._onnx.helper
        return helper.make_model(
            helper.make_graph(self._nodes, "bocage", self._inputs, self._outputs, self._constants),
            opset_imports=[
                helper.make_opsetid("", self.opset),
                helper.make_opsetid(_ML_DOMAIN, self.ml_opset),
            ],
            ir_version=_IR_VERSION,
            producer_name="bocage",
            producer_version=producer_version,
        )

    def _type(self, dtype: DTypeLike) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _described(self, name: str, dtype: DTypeLike, shape: Sequence[int]) -> Any:
        describe = self._onnx.helper.make_tensor_value_info
        return describe(self._unique(name), self._type(dtype), ["rows", *shape])

    def _unique(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name
