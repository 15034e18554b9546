"""Times ONNX Runtime on a translation of the GraphDef, with inputs and outputs bound once."""

from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import GraphProto, helper, numpy_helper

from graphdef import Attrs, Graph, Ops
from timing import Case, Step, Unsupported, main


class Value(str):
    """The name of an ONNX tensor. Only feeds and constants know their shape."""

    shape: tuple[int, ...]


def named(name: str, like: np.ndarray) -> Value:
    value = Value(name)
    value.shape = like.shape
    return value


def translation(graph: GraphProto) -> Ops:
    """The table of ops that appends to `graph`. ONNX Runtime cancels the layout transposes."""

    def const(x: np.ndarray) -> Value:
        graph.initializer.append(numpy_helper.from_array(x, f"constant{len(graph.initializer)}"))
        return named(graph.initializer[-1].name, x)

    def op(kind: str, *xs: Any, outputs: int = 1, **attrs: Any) -> Any:
        names = [Value(f"node{len(graph.node)}_{i}") for i in range(outputs)]
        inputs = [x if isinstance(x, str) else const(np.asarray(x, np.int64)) for x in xs]
        graph.node.append(helper.make_node(kind, inputs, names, **attrs))
        return names if outputs > 1 else names[0]

    def image(kind: str, x: Value, *xs: Value, **attrs: Any) -> Value:
        return op(
            "Transpose",
            op(kind, op("Transpose", x, perm=[0, 3, 1, 2]), *xs, **attrs),
            perm=[0, 2, 3, 1],
        )

    def window(a: Attrs) -> Attrs:
        return {
            "strides": a["strides"][1:3],
            "auto_pad": "SAME_UPPER" if a["padding"] == b"SAME" else "VALID",
        }

    def conv(a: Attrs, x: Value, w: Value, *bias: Value, group: int = 1) -> Value:
        w = op("Reshape", w, [*w.shape[:2], 1, -1]) if group > 1 else w
        return image(
            "Conv", x, op("Transpose", w, perm=[3, 2, 0, 1]), *bias, group=group, **window(a)
        )

    def part(a: Attrs, x: Value, begin: np.ndarray, end: np.ndarray, steps: np.ndarray) -> Value:
        if (len(begin), a["shrink_axis_mask"]) == (1, 1):
            return op("Gather", x, begin[0])
        if a["shrink_axis_mask"] or a["ellipsis_mask"] or a["new_axis_mask"] or min(steps) < 0:
            raise Unsupported("no translation of a general StridedSlice")
        axes = np.arange(len(begin))
        begin = np.where(a["begin_mask"] >> axes & 1, 0, begin)
        return op(
            "Slice", x, begin, np.where(a["end_mask"] >> axes & 1, 2**31 - 1, end), axes, steps
        )

    def swap(x: Value, wanted: bool) -> Value:
        return op("Transpose", x, perm=[0, 1, 3, 2]) if wanted else x

    same = ["Mul", "Sub", "Relu", "Sigmoid", "Tanh", "Softmax", "Reshape"]
    same += ["Sqrt", "Exp", "Log", "Erf", "LogSoftmax"]
    renamed = {"AddV2": "Add", "BiasAdd": "Add", "Maximum": "Max", "StopGradient": "Identity"}
    renamed["RealDiv"] = "Div"
    return {
        tf: lambda a, *xs, kind=kind: op(kind, *xs)
        for tf, kind in (*zip(same, same, strict=True), *renamed.items())
    } | {
        "Const": lambda a, x: const(x),
        "Relu6": lambda a, x: op(
            "Clip", x, const(np.array(0, np.float32)), const(np.array(6, np.float32))
        ),
        "Square": lambda a, x: op("Mul", x, x),
        "SquaredDifference": lambda a, x, y: op("Mul", *[op("Sub", x, y)] * 2),
        "Rsqrt": lambda a, x: op("Reciprocal", op("Sqrt", x)),
        "Mean": lambda a, x, axes: op("ReduceMean", x, axes.ravel(), keepdims=a["keep_dims"]),
        "Transpose": lambda a, x, order: op("Transpose", x, perm=order.tolist()),
        "ConcatV2": lambda a, *xs: op("Concat", *xs[:-1], axis=int(xs[-1])),
        "Split": lambda a, axis, x: op(
            "Split", x, outputs=a["num_split"], num_outputs=a["num_split"], axis=int(axis)
        ),
        "StridedSlice": part,
        "Sum": lambda a, x, axes: op("ReduceSum", x, axes.ravel(), keepdims=a["keep_dims"]),
        "Max": lambda a, x, axes: op("ReduceMax", x, axes.ravel(), keepdims=a["keep_dims"]),
        "LeakyRelu": lambda a, x: op("LeakyRelu", x, alpha=a["alpha"]),
        "TopKV2": lambda a, x, k: op("TopK", x, k.ravel(), outputs=2),
        "Pad": lambda a, x, amounts: op("Pad", x, amounts.T.ravel()),
        "Fill": lambda a, shape, x: op("Expand", x, shape),
        "ExpandDims": lambda a, x, axis: op("Unsqueeze", x, axis.ravel()),
        "AvgPool": lambda a, x: image("AveragePool", x, kernel_shape=a["ksize"][1:3], **window(a)),
        "Conv2DBackpropInput": lambda a, shape, w, x: image(
            "ConvTranspose", x, op("Transpose", w, perm=[3, 2, 0, 1]), **window(a)
        ),
        "MatMul": lambda a, x, y: op(
            "Gemm", x, y, transA=a["transpose_a"], transB=a["transpose_b"]
        ),
        "Dense": lambda a, x, w, bias: op("Gemm", x, w, bias),
        "BatchMatMulV2": lambda a, x, y: op("MatMul", swap(x, a["adj_x"]), swap(y, a["adj_y"])),
        "Conv2D": conv,
        "ConvBias": conv,
        "DepthwiseConv2dNative": lambda a, x, w: conv(a, x, w, group=w.shape[2]),
        "MaxPool": lambda a, x: image("MaxPool", x, kernel_shape=a["ksize"][1:3], **window(a)),
        "FusedBatchNormV3": lambda a, *xs: image("BatchNormalization", *xs, epsilon=a["epsilon"]),
        "LayerNorm": lambda a, *xs: op("LayerNormalization", *xs, epsilon=a["#epsilon"]),
        "Gelu": lambda a, x: op("Gelu", x, approximate="tanh"),
        "Attention": lambda a, *xs: op("Attention", *xs, scale=a["#scale"]),
    }


def build(case: Case, threads: int) -> Step:
    if case.trains:
        raise Unsupported("this build of ONNX Runtime does not train")
    model = helper.make_model(
        GraphProto(name="case"), ir_version=11, opset_imports=[helper.make_opsetid("", 23)]
    )
    feeds = {name: named(name, array) for name, array in case.feeds.items()}
    names = Graph(case).evaluate(translation(model.graph), feeds, case.fetches)
    outputs = {
        name: np.zeros_like(array) for name, array in zip(names, case.fetches.values(), strict=True)
    }
    for ports, arrays in ((model.graph.input, case.feeds), (model.graph.output, outputs)):
        for name, x in arrays.items():
            ports.append(
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
                )
            )

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding, results = session.io_binding(), list(outputs.values())
    for bind, arrays in (
        (binding.bind_ortvalue_input, case.feeds),
        (binding.bind_ortvalue_output, outputs),
    ):
        for name, array in arrays.items():
            bind(name, ort.OrtValue.ortvalue_from_numpy(array))

    def step() -> list[np.ndarray]:
        session.run_with_iobinding(binding)
        return results

    return step


if __name__ == "__main__":
    main({"bound": build})
