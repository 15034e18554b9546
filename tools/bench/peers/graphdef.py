"""Walks a GraphDef once, calling a framework's ops, so that the framework can trace it.

Integer constants and shapes stay NumPy arrays, and loops are unrolled unless the framework has
an entry for them. Of a training graph only the forward part and the hyperparameters are read.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.util.tensor_util import make_ndarray

from timing import Case, Unsupported

sys.setrecursionlimit(100_000)

Attrs = dict[str, Any]
Ops = Mapping[str, Callable[..., Any]]  # Each takes the node's attributes, then its inputs.

# Subgraphs that a user of another framework would write as one call; used if its table has them.
# A tuple is (op, [required attributes,] inputs...), a string an operand, and a number a constant.
_MEAN = ("Mean", {"keep_dims": True}, "x", -1)
_VARIANCE = ("Mean", {"keep_dims": True}, ("SquaredDifference", "x", ("StopGradient", _MEAN)), -1)
_NORMALIZED = ("Mul", ("Sub", "x", _MEAN), ("Rsqrt", ("AddV2", _VARIANCE, "#epsilon")))
_CUBIC = ("AddV2", "x", ("Mul", ("Mul", ("Mul", 0.044715, "x"), "x"), "x"))
_SCORES = ("Mul", ("BatchMatMulV2", {"adj_x": False, "adj_y": True}, "q", "k"), "#scale")
IDIOMS = {
    "LayerNorm": ("AddV2", ("Mul", _NORMALIZED, "gain"), "bias"),
    "Gelu": ("Mul", ("Mul", 0.5, "x"), ("AddV2", 1.0, ("Tanh", ("Mul", 0.7978845608, _CUBIC)))),
    "Attention": ("BatchMatMulV2", {"adj_x": False, "adj_y": False}, ("Softmax", _SCORES), "v"),
    "Dense": (
        "BiasAdd",
        ("MatMul", {"transpose_a": False, "transpose_b": False}, "x", "w"),
        "bias",
    ),
    "ConvBias": ("BiasAdd", ("Conv2D", "x", "w"), "bias"),
}


def strided_slice(a: Attrs, x: Any, begin: Any, end: Any, strides: Any) -> Any:
    if a["ellipsis_mask"] or a["new_axis_mask"]:
        raise Unsupported("StridedSlice with an ellipsis or a new axis")
    begin, end = (v.tolist() if isinstance(v, np.ndarray) else v for v in (begin, end))
    index = []
    for i, stride in enumerate(strides.tolist()):
        first, last = (
            None if a[mask] >> i & 1 else v[i]
            for mask, v in (("begin_mask", begin), ("end_mask", end))
        )
        index.append(begin[i] if a["shrink_axis_mask"] >> i & 1 else slice(first, last, stride))
    return x[tuple(index)]


def unpadded(a: Attrs) -> str:
    if a["padding"] != b"VALID":
        raise Unsupported("no translation of this op with padding")
    return "VALID"


INTEGER_OPS: Ops = {
    "AddV2": lambda a, x, y: x + y,
    "Less": lambda a, x, y: x < y,
    "Pack": lambda a, *xs: np.stack(xs, a["axis"]),
    "StridedSlice": strided_slice,
}
STRUCTURAL_OPS = ("VarHandleOp", "Identity", "ReadVariableOp", "Shape", "While", "StatelessWhile")


def attributes(node: Any) -> Attrs:
    result = {}
    for name, attr in node.attr.items():
        kind = attr.WhichOneof("value") or "list"
        result[name] = list(attr.list.i) if kind == "list" else getattr(attr, kind)
    plain_layout = result.get("data_format", b"NHWC") == b"NHWC" and set(
        result.get("dilations", [1])
    ) == {1}
    if not plain_layout or any(
        map(result.get, ("explicit_paddings", "is_training", "use_nesterov", "batch_dims"))
    ):
        raise Unsupported(f"an attribute of {node.op} is not translated")
    return result


@dataclass
class Update:
    """One optimiser node: the rule, its scalar hyperparameters, and its first slot's start."""

    rule: str
    sparse: bool
    hyper: list[float]
    slot: float


class Graph:
    def __init__(self, case: Case) -> None:
        proto = GraphDef.FromString(case.model.read_bytes())
        self.nodes = {node.name: node for node in proto.node}
        self.functions = {f.signature.name: f for f in proto.library.function}
        self.initial = dict(
            n.input[:2] for n in proto.node if n.op == "AssignVariableOp" and "/Assign" in n.name
        )
        self.updates = {
            n.input[0]: self._update(n) for n in proto.node if "Apply" in n.op and case.trains
        }
        if case.trains and not (self.updates and [x.shape for x in case.fetches.values()] == [()]):
            raise Unsupported("a training case must have an optimiser and fetch only its loss")

    def constant(self, name: str) -> np.ndarray:
        """The value of a constant, or the initial value of a variable."""
        node = self.nodes[self.initial.get(name, name)]
        if node.op == "Fill":
            return np.full(self.constant(node.input[0]), self.constant(node.input[1]))
        if node.op != "Const":
            raise Unsupported(f"{name} does not start as a constant")
        return make_ndarray(node.attr["value"].tensor)

    def _update(self, node: Any) -> Update:
        rule = node.op.partition("Apply")[2]
        inputs = {"Adam": (5, 6, 7, 8), "Momentum": (2, 4), "Adagrad": (2,)}.get(rule)
        sparse = "Sparse" in node.op
        if inputs is None or (sparse and rule != "Adagrad"):
            raise Unsupported(f"no translation of {node.op}")
        attributes(node)
        hyper = [float(self.constant(node.input[i])) for i in inputs]
        return Update(rule, sparse, hyper, float(self.constant(node.input[1]).flat[0]))

    def evaluate(
        self, ops: Ops, given: Mapping[str, Any], fetches: Any, nodes: Any = None
    ) -> list[Any]:
        """Computes `fetches` from the values `given` for placeholders, variables or other nodes."""
        nodes = self.nodes if nodes is None else nodes
        known = {name.removesuffix(":0"): [value] for name, value in given.items()}

        def value(tensor: str) -> Any:
            name, *port = tensor.split(":")
            if name not in known:
                result = compute(nodes[name])
                known[name] = list(result) if isinstance(result, (list, tuple)) else [result]
            index = int(port[-1]) if port else 0
            if index >= len(known[name]):
                raise Unsupported(f"no translation of the output {tensor}")
            return known[name][index]

        def match(pattern: Any, tensor: str, operands: dict[str, str], attrs: Attrs) -> bool:
            if isinstance(pattern, str) and pattern[0] != "#":
                return operands.setdefault(pattern, tensor) == tensor
            if (node := nodes.get(tensor.partition(":")[0])) is None:
                return False
            if not isinstance(pattern, tuple):
                if (
                    node.op != "Const"
                    or (number := make_ndarray(node.attr["value"].tensor)).size != 1
                ):
                    return False
                attrs[pattern] = number.item()
                return isinstance(pattern, str) or bool(np.isclose(number.item(), pattern))
            op, *inputs = pattern
            required = inputs.pop(0) if isinstance(inputs[0], dict) else {}
            if node.op != op or not required.items() <= attributes(node).items():
                return False
            attrs.update(attributes(node))
            return all(
                match(p, name, operands, attrs) for p, name in zip(inputs, node.input, strict=False)
            )

        def compute(node: Any) -> Any:
            for idiom in IDIOMS.keys() & ops.keys():
                operands: dict[str, str] = {}
                found: Attrs = {}
                if match(IDIOMS[idiom], node.name, operands, found):
                    return ops[idiom](found, *[value(name) for name in operands.values()])
            if node.op not in {*ops, *INTEGER_OPS, *STRUCTURAL_OPS}:
                raise Unsupported(f"no translation of {node.op}")
            a, xs = attributes(node), [value(name) for name in node.input if name[0] != "^"]
            if node.op in ("Const", "VarHandleOp"):
                array = make_ndarray(a["value"]) if node.op == "Const" else self.constant(node.name)
                return ops["Const"](a, array) if array.dtype.kind == "f" else array
            if node.op in ("Identity", "ReadVariableOp"):
                return xs[0]
            if node.op == "Shape" and hasattr(xs[0], "shape"):
                return np.array(xs[0].shape, np.int32)
            if node.op in ("While", "StatelessWhile"):
                cond, body = (self._function(ops, a[k].name) for k in ("cond", "body"))
                loop: Callable[..., Any] = ops.get("While", unroll)
                return loop(cond, body, xs)
            if node.op in INTEGER_OPS and all(isinstance(x, np.ndarray) for x in xs):
                return np.asarray(INTEGER_OPS[node.op](a, *xs))
            if node.op not in ops:
                raise Unsupported(f"no translation of {node.op} for computed tensors")
            return ops[node.op](a, *xs)

        return [value(tensor) for tensor in fetches]

    def _function(self, ops: Ops, name: str) -> Callable[[list[Any]], list[Any]]:
        f = self.functions[name]
        inputs, outputs = (
            [x.name for x in f.signature.input_arg],
            [f.ret[x.name] for x in f.signature.output_arg],
        )
        return lambda xs: self.evaluate(
            ops, dict(zip(inputs, xs, strict=True)), outputs, {n.name: n for n in f.node_def}
        )


def unroll(
    cond: Callable[..., list[Any]], body: Callable[..., list[Any]], xs: list[Any]
) -> list[Any]:
    while isinstance(more := cond(xs)[0], np.ndarray):
        if not more:
            return xs
        xs = body(xs)
    raise Unsupported("the length of a loop depends on the data")
