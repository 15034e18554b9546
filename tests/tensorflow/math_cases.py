"""Cases for more functions, the ops that gradients use, scans and segments; see op_cases.py."""

import itertools

import numpy as np
import tensorflow as tf
from op_cases import (
    COMPLEXES,
    FLOATS,
    INDICES,
    INEXACT,
    INF,
    INTEGERS,
    NAN,
    Given,
    array,
    edges,
    invalid,
    random,
    valid,
)

FLAGS = [False, True]
COMMON = ["float32", "float64", "int32", "int64"]


def functions():
    for op, dtype in itertools.product(
        ["Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Inv"], INEXACT
    ):
        values = [random(60, dtype=dtype), random(20, dtype=dtype, low=-0.01, high=0.01)]
        valid(op, np.concatenate(values + ([edges(dtype)] if dtype in FLOATS else [])), scale=1e-2)
    for op in ("Sinh", "Cosh", "Asinh", "Acosh"):
        valid(op, array([89, -89, 1e30, 1 + 1e-6]))
    for dtype in FLOATS:
        values = np.concatenate([edges(dtype), random(200, dtype=dtype, high=8)])
        valid("Erfc", values, scale=1e-4 if dtype == "float16" else 1e-30)
    for dtype in FLOATS[2:]:
        for op in ("Lgamma", "Digamma"):
            valid(
                op,
                np.concatenate([edges(dtype), random(90, dtype=dtype, low=-9, high=30)]),
                scale=10,
            )
        for op in ("BesselI0e", "BesselI1e"):
            valid(op, np.concatenate([edges(dtype), random(200, dtype=dtype, low=-40, high=40)]))
        near = array([0, 1, 0.5, 2, -0.75, 1e-3, 0.999, NAN], dtype)
        valid("Erfinv", np.concatenate([near, random(90, dtype=dtype, low=-0.99, high=0.99)]))
        valid("Ndtri", np.concatenate([near[:3], 10 ** random(90, dtype=dtype, low=-30, high=0)]))
    for pair, part in [("complex64", "float32"), ("complex128", "float64")]:
        valid("Angle", edges(pair), Tout=tf.as_dtype(part))
    for op, dtype in itertools.product(["MulNoNan", "Xlogy", "Xlog1py", "Xdivy"], INEXACT[2:]):
        y = array([0, 0.5, 3] + ([INF, NAN] if dtype in FLOATS else []), dtype)
        valid(op, array([[0], [1.5], [-2]], dtype), y[1:] if dtype in COMPLEXES else y)
    for dtype in INTEGERS:
        for op in ("LeftShift", "RightShift"):
            valid(op, edges(dtype)[:, None], array([0, 1, 7, 8, 31, 32, 63, 100], dtype))
        valid("PopulationCount", edges(dtype))
    valid("LeftShift", array([5], "int32"), array([-1], "int32"))
    for source, target in [
        ("float32", "int32"),
        ("int64", "uint8"),
        ("int32", "float64"),
        ("int8", "uint8"),
    ]:
        valid("Bitcast", random(3, 2, dtype=source, low=0), type=tf.as_dtype(target), scale=0)
    invalid("last axis", "Bitcast", random(3), type=tf.float64)
    for dtype, count in itertools.product(FLOATS[2:], [1, 2, 37]):
        valid("LinSpace", array(-1.5, dtype), array(7, dtype), Given(count))
    valid("ApproximateEqual", array([1, 1, 1, NAN]), array([1.25, 1.5, 2, NAN]), tolerance=0.5)
    valid("BiasAddV1", random(2, 3), random(3))
    invalid("positive", "LinSpace", array(0), array(1), Given(0))


def gradient_ops():
    for op, dtype in itertools.product(
        ["Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal", "Inv"], INEXACT
    ):
        valid(f"{op}Grad", random(3, 7, dtype=dtype, low=0.1, high=1), random(3, 7, dtype=dtype))
    for op, dtype in itertools.product(
        ["Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"], FLOATS
    ):
        at = np.concatenate([array([0, 6, 50, -50], dtype), random(20, dtype=dtype, high=8)])
        valid(
            f"{op}Grad",
            random(24, dtype=dtype),
            at,
            **({"alpha": 0.3} if op == "LeakyRelu" else {}),
        )
    valid("ReluGrad", random(0, 2), random(0, 2))
    invalid("same shape", "ReluGrad", random(3), random(4))
    for dtype in FLOATS:
        if dtype != "bfloat16":  # NumPy cannot take such a scalar from TensorFlow.
            valid("L2Loss", random(3, 4, dtype=dtype))
        valid("BiasAddGrad", random(2, 3, 4, dtype=dtype, low=0))
        for shape, index in itertools.product([(5, 37), (0, 3), (3, 1)], INDICES):
            labels = np.arange(shape[0], dtype=index) % shape[1]
            valid("SparseSoftmaxCrossEntropyWithLogits", random(*shape, dtype=dtype), labels)
        valid(
            "SoftmaxCrossEntropyWithLogits",
            random(5, 7, dtype=dtype),
            random(5, 7, dtype=dtype, low=0, high=0.3),
        )
    valid("L2Loss", random(0))
    valid("BiasAddGrad", random(0, 4))
    valid("BiasAddGrad", random(2, 3, 4, 5), data_format="NCHW")
    invalid("rank", "BiasAddGrad", random(4))
    valid("SoftmaxCrossEntropyWithLogits", random(5, 7), random(1, 7, low=0))
    valid("SparseSoftmaxCrossEntropyWithLogits", array([[1000, 0, -INF]]), array([1], "int64"))
    for label in (-1, 3):
        invalid(
            f"label {label}",
            "SparseSoftmaxCrossEntropyWithLogits",
            random(2, 3),
            array([0, label], "int64"),
        )
    invalid(
        "label for each row",
        "SparseSoftmaxCrossEntropyWithLogits",
        random(2, 3),
        array([0], "int64"),
    )

    for version, training, layout in itertools.product(["", "V2", "V3"], FLAGS, ["NHWC", "NCHW"]):
        if layout == "NCHW" and not training:  # TensorFlow has no kernel for the CPU.
            continue
        x = random(3, 3, 3, 3)
        others = (0, 1, 2) if layout == "NHWC" else (0, 2, 3)
        inputs = [random(3, 3, 3, 3), x, random(3), x.mean(others), x.var(others)]
        inputs += [array(0)] if version == "V3" else []
        valid(
            f"FusedBatchNormGrad{version}",
            *inputs,
            is_training=training,
            data_format=layout,
            unspecified=(3, 4),
            scale=5,
        )

    for a, b in [
        ([2, 1, 4], [3, 1]),
        ([], [2, 3]),
        ([2, 3], [2, 3]),
        ([0, 1], [1, 5]),
        ([1, 3], [1, 3]),
    ]:
        valid("BroadcastArgs", Given(a), Given(b))
        valid("BroadcastGradientArgs", Given(a, "int64"), Given(b, "int64"))
    valid("BroadcastGradientArgs", Given([1, 1, 4]), Given([1, 3, 4]))
    for op in ("BroadcastArgs", "BroadcastGradientArgs"):
        invalid("broadcast", op, Given([2]), Given([3]))
    valid("ConcatOffset", Given(-1), [Given([2, 3]), Given([2, 0]), Given([2, 5])])
    invalid("differ", "ConcatOffset", Given(0), [Given([2, 3]), Given([2, 4])])


def scans():
    for op, exclusive, reverse in itertools.product(["Cumsum", "Cumprod"], FLAGS, FLAGS):
        for shape, axis in [((3, 4, 5), 1), ((70,), -1), ((2, 0), 1), ((1, 2), 0)]:
            valid(
                op,
                random(*shape, low=0.5, high=1.5),
                Given(axis),
                exclusive=exclusive,
                reverse=reverse,
            )
    for op, dtype in itertools.product(["Cumsum", "Cumprod"], [*INEXACT, "int8", "int64"]):
        valid(op, random(2, 3, dtype=dtype, low=1), Given(1, "int64"))
    invalid("axis 2", "Cumsum", random(2, 3), Given(2))


def segments():
    ids = array([0, 0, 2, 2, 2, 5], "int32")
    for kind in ("Sum", "Prod", "Max", "Min", "Mean"):
        for dtype in [*COMMON, "float16", "uint8"][: 5 if kind == "Mean" else 6]:
            valid(f"Segment{kind}", random(6, 3, dtype=dtype, low=1), ids)
        valid(f"Segment{kind}", random(0, 3), ids[:0].astype("int64"))
        invalid("sorted", f"Segment{kind}", random(3), array([0, 2, 1], "int32"))
        invalid("negative", f"Segment{kind}", random(2), array([-2, -1], "int32"))
        invalid("start of", f"Segment{kind}", random(5), ids)
        if kind == "Mean":
            continue
        op = f"UnsortedSegment{kind}"
        for dtype in [*COMMON, "float16", "bfloat16", "uint8"]:
            valid(
                op,
                random(2, 3, 2, dtype=dtype, low=1),
                array([[3, -1, 0], [3, 3, 1]], "int64"),
                Given(5),
            )
        valid(op, random(3), array(1, "int32"), Given(2, "int64"))
        valid(op, random(0, 3), ids[:0], Given(0))
        invalid("segment id 5", op, random(6), ids, Given(5))
    valid("SegmentSum", random(6, dtype="complex64"), ids)
    values = array([[1, 1, 7], [0, 3, 1]], "int32")
    for dtype in COMMON:
        for weights in (random(0, dtype=dtype), random(2, 3, dtype=dtype)):
            valid("Bincount", values, Given(4), weights)
            valid("DenseBincount", values, Given(4), weights)
    valid(
        "DenseBincount", values[0].astype("int64"), Given(9, "int64"), random(0), binary_output=True
    )
    invalid("negative", "Bincount", -values, Given(4), random(0))


def checks():
    for op in ("CheckNumerics", "CheckNumericsV2"):
        for dtype in FLOATS:
            valid(op, random(2, 3, dtype=dtype), message="fine")
        valid(op, random(0), message="empty")
        for value in (NAN, -INF):
            invalid("the {} logits", op, array([1, value]), message="the {} logits")
    for shape in ([2, None], None):
        valid("EnsureShape", random(2, 3), shape=tf.TensorShape(shape))
    for shape in ([3, None], [2]):
        invalid("does not fit", "EnsureShape", random(2, 3), shape=tf.TensorShape(shape))
    for op in ("Identity", "Snapshot", "StopGradient", "PreventGradient"):
        valid(op, random(2))
    valid("PlaceholderWithDefault", random(2), shape=tf.TensorShape([None]))


def quantization():
    x, g = random(4, 25, 3, low=-8, high=8), random(4, 25, 3)
    for attrs in ({}, {"num_bits": 3, "narrow_range": True}):
        for low, high in [(-6.0, 6.0), (0.3, 5.0), (-4.1, -1.0), (0.0, 0.0)]:
            if low < high:
                valid("FakeQuantWithMinMaxArgs", x, min=low, max=high, **attrs)
                valid("FakeQuantWithMinMaxArgsGradient", g, x, min=low, max=high, **attrs)
            valid("FakeQuantWithMinMaxVars", x, array(low), array(high), **attrs)
            valid(
                "FakeQuantWithMinMaxVarsGradient", g, x, array(low), array(high), scale=10, **attrs
            )
        bounds = [array([-1.1, 0.2, 0]), array([3, 7, 0])]
        valid("FakeQuantWithMinMaxVarsPerChannel", x, *bounds, **attrs)
        valid("FakeQuantWithMinMaxVarsPerChannelGradient", g, x, *bounds, scale=10, **attrs)
    invalid("num_bits", "FakeQuantWithMinMaxArgs", x, num_bits=17)
    invalid("less than", "FakeQuantWithMinMaxArgs", x, min=1.0, max=0.0)


for family in (functions, gradient_ops, scans, segments, checks, quantization):
    family()
