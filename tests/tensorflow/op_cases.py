"""The cases that ops_test.py runs. To test a new op, add rows to its family's function.

`valid(op, inputs..., attributes...)` must give TensorFlow's results. `invalid(text, op, ...)` must
fail in both, in Sluice with a message that holds `text`. Inputs are in the op's order, with a list
for a variadic one, and attributes that follow from them are left out.
"""

import dataclasses
import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

BFLOAT16 = np.dtype(tf.bfloat16.as_numpy_dtype)
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
INDICES = ["int32", "int64"]
SIGNED = ["int8", "int16", *INDICES]
INTEGERS = [*SIGNED, "uint8", "uint16", "uint32", "uint64"]
INEXACT = FLOATS + COMPLEXES
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEXES
ALL = [*NUMBERS, "bool", "string"]
# One dtype of each size, for ops that only move elements.
MOVED = ["bool", "float16", "int32", "float64", "complex128", "string"]
INF, NAN = float("inf"), float("nan")
SPECIAL = [0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-3, 7, 50, -50, 1e4, -1e4, INF, -INF, NAN]

RANDOM = np.random.default_rng(2)
CASES = []


class Given:
    """An input such as an axis or a shape, which graphs mostly hold as a constant."""

    def __init__(self, values, dtype="int32"):
        self.array = np.array(values, dtype)


@dataclasses.dataclass
class Case:
    op: str
    inputs: list
    attrs: dict
    error: str | None = None
    # Stands in for the op where TensorFlow's CPU kernel lacks a feature.
    reference: Callable | None = None
    # The magnitude below which errors count as absolute.
    scale: float = 1
    # Outputs whose contents TensorFlow leaves undefined.
    unspecified: tuple = ()
    expected: list | None = None

    def __str__(self):
        inputs = [
            f"{v.array.tolist()}" if isinstance(v, Given) else f"{v.dtype}{list(v.shape)}"
            for v in tf.nest.flatten(self.inputs)
        ]
        return f"{self.op}({', '.join(inputs + [f'{k}={v}' for k, v in self.attrs.items()])})"


def raw_op(op):
    """TensorFlow's op, as a function of its inputs in order and its attributes by name."""
    function = getattr(tf.raw_ops, op).__wrapped__
    # This is the one attribute that Python calls something else.
    return lambda *inputs, **attrs: function(
        *inputs, **{"axis" if k == "squeeze_dims" else k: v for k, v in attrs.items()}
    )


def valid(op, *inputs, reference=None, scale=1, unspecified=(), **attrs):
    CASES.append(Case(op, list(inputs), attrs, None, reference, scale, unspecified))


def invalid(text, op, *inputs, **attrs):
    CASES.append(Case(op, list(inputs), attrs, text))


def array(values, dtype="float32"):
    return np.array(values).astype(dtype)


def random(*shape, dtype="float32", low=-3, high=3):
    """Floats in [low, high); integers in ten times that range, or as much of it as they hold."""
    if dtype == "string":
        return np.asarray(RANDOM.choice([b"", b"a", b"bc", b"a longer string"], shape), "S")
    if dtype == "bool":
        return np.asarray(RANDOM.random(shape) < 0.5)
    if dtype in INTEGERS:
        lowest = max(10 * low, np.iinfo(dtype).min)
        return np.asarray(RANDOM.integers(lowest, 10 * high, shape), dtype)
    values = RANDOM.uniform(low, high, shape)
    if dtype in COMPLEXES:
        values = values + 1j * RANDOM.uniform(low, high, shape)
    return np.asarray(values).astype(dtype)


def edges(dtype):
    """The values at which formulas go wrong."""
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        values = {limits.min, limits.min + 1, limits.max, 0, 1, 2, 7, -2, -7}
        return np.array(sorted(v for v in values if v >= limits.min), dtype)
    return array([0, 1, -1 + 0.5j, 1j, 3 - 4j] if dtype in COMPLEXES else SPECIAL, dtype)


def functions():
    for dtypes, ops in [
        (INEXACT, "Sqrt Rsqrt Reciprocal Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid"),
        (INEXACT + SIGNED, "Neg Sign"),
        (NUMBERS, "Square"),
        (FLOATS + SIGNED, "Abs"),
        (FLOATS, "Erf Floor Ceil Rint Round IsNan IsInf IsFinite Softplus Softsign LeakyRelu"),
        (REALS, "Relu Relu6"),
        (INTEGERS, "Invert"),
        (COMPLEXES, "Conj"),
    ]:
        for op, dtype in itertools.product(ops.split(), dtypes):
            values = np.concatenate([edges(dtype), random(70, dtype=dtype)])
            if dtype in COMPLEXES and op in ("Rsqrt", "Reciprocal"):
                values = values[1:]
            valid(op, values, scale=1 if dtype in COMPLEXES else 1e-2)
        for op in ops.split():
            valid(op, random(2, 0, dtype=dtypes[-1]))
            valid(op, random(dtype=dtypes[-1], low=1))
    for dtype in SIGNED:
        # TensorFlow's kernel gives zeros, and its Python function the integers themselves.
        valid("Round", edges(dtype), reference=tf.round)
    for op, dtype in itertools.product(["Elu", "Selu"], FLOATS):
        # TensorFlow rounds e^x before it subtracts 1.
        valid(op, np.concatenate([edges(dtype), random(70, dtype=dtype)]), scale=0.2)
    for alpha in (0.01, 2.0, -1.0):
        valid("LeakyRelu", edges("float32"), alpha=alpha)
    valid("LogicalNot", random(3, 20, dtype="bool"))
    for pair, part in [("complex64", "float32"), ("complex128", "float64")]:
        for op in ("ComplexAbs", "Real", "Imag"):
            valid(op, random(3, 4, dtype=pair), Tout=tf.as_dtype(part))
        valid("Complex", random(3, 1, dtype=part), random(4, dtype=part), Tout=tf.as_dtype(pair))
    valid("Real", random(3, dtype="complex64"))
    invalid("Tout", "Real", random(3, dtype="complex128"), Tout=tf.float32)
    invalid("int32", "Sqrt", random(3, dtype="int32"))

    for source, target in itertools.product([*NUMBERS, "bool"], repeat=2):
        # C++ leaves a float that an integer cannot hold undefined, and so does TensorFlow.
        low = 0 if source in INEXACT and target in INTEGERS[4:] else -3
        values = edges(source) if source in INTEGERS else random(9, dtype=source, low=low)
        valid("Cast", values, DstT=tf.as_dtype(target))
    for source, target in itertools.product(FLOATS, [*FLOATS, "bool"]):
        valid("Cast", edges(source), DstT=tf.as_dtype(target))
    for source, target in [("float32", "bfloat16"), ("float32", "float16"), ("float64", "float32")]:
        values = np.concatenate([edges(source), random(200, dtype=source, low=0.1)])
        valid("Cast", values, DstT=tf.as_dtype(target), Truncate=True, scale=0)
    invalid("string", "Cast", random(2, dtype="string"), DstT=tf.float32)


def operators():
    shapes = [((2, 1, 3), (4, 1)), ((), (5,)), ((3, 2), ()), ((0, 3), (1, 3)), ((1,), (2, 2))]
    divisions = ["Div", "RealDiv", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod", "Mod"]
    for dtypes, ops in [
        (NUMBERS, "AddV2 Sub Mul Div Equal NotEqual"),
        ([*INEXACT, *SIGNED, "uint8"], "Add"),
        (INEXACT, "RealDiv DivNoNan"),
        (REALS, "FloorDiv FloorMod TruncateDiv Maximum Minimum"),
        (REALS, "Less LessEqual Greater GreaterEqual"),
        (["float32", "float64", *INDICES], "Mod TruncateMod"),
        (INEXACT + INDICES, "SquaredDifference"),
        (FLOATS, "Atan2"),
        (INTEGERS, "BitwiseAnd BitwiseOr BitwiseXor"),
    ]:
        for op, dtype in itertools.product(ops.split(), dtypes):
            y = edges(dtype)
            if op in divisions and dtype not in FLOATS:
                y = y[y != 0]
            if op in divisions and dtype in FLOATS[:2]:
                # Quotients are exact, so it does not matter whether they are rounded twice.
                y = array([0, 1, -1, 0.5, -2, INF, NAN], dtype)
            valid(op, edges(dtype)[:, None], y)
        for op, (a, b) in itertools.product(ops.split(), shapes):
            valid(op, random(*a, dtype=dtypes[2]), random(*b, dtype=dtypes[2], low=1))
    for op, (a, b) in itertools.product(["Add", "Equal", "NotEqual"], shapes):
        valid(op, random(*a, dtype="string"), random(*b, dtype="string"))
    for op in ("LogicalAnd", "LogicalOr", "Equal", "NotEqual"):
        valid(op, random(9, 1, dtype="bool"), random(8, dtype="bool"))
    for op, shape in itertools.product(["Equal", "NotEqual"], [(1,), (2,), (3,)]):
        valid(op, random(2, 3), random(*shape), incompatible_shape_error=False)
    # Short integer vectors are shape arithmetic, which the compiler works out by itself.
    for op in [*divisions[2:], "Div", "Sub", "Mul", "Maximum", "Less"]:
        valid(op, Given([7, -7, 7, -7, 0, 6]), Given([2, 2, -2, -2, 5, -3]))
    for op in ("Div", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod", "Mod"):
        invalid("division by zero", op, array([1, 2], "int32"), array([1, 0], "int32"))
    valid("FloorDiv", random(0, dtype="int32"), array(0, "int32"))
    invalid("broadcast", "AddV2", random(2), random(3))
    invalid("broadcast", "Equal", random(2, 3), random(2))
    invalid("int32", "Mul", random(2), random(2, dtype="int32"))

    for dtype in FLOATS:
        valid("Pow", edges(dtype)[:, None], array([0, 1, 2, 3, -1, -2, 0.5, INF, NAN], dtype))
        for power in (2, 3, 0.5):
            valid("Pow", random(20, dtype=dtype), Given(power, dtype))
    for dtype in COMPLEXES:
        valid("Pow", random(9, dtype=dtype), random(9, dtype=dtype, low=-1, high=1))
    for dtype in SIGNED:
        valid("Pow", edges(dtype)[:, None], array([0, 1, 2, 5, 40], dtype))
    invalid("negative power", "Pow", array([2, 2], "int32"), array([1, -1], "int32"))

    for dtype, count in [*itertools.product(NUMBERS, [3]), ("float32", 1), ("float32", 11)]:
        valid("AddN", [random(2, 3, dtype=dtype) for _ in range(count)], scale=3)
    invalid("same shape", "AddN", [random(3), random(1)])
    for dtype in REALS:
        # TensorFlow's kernel takes a uint64 for signed.
        clip = (lambda x, low, high: np.clip(x, low, high)) if dtype == "uint64" else None
        valid("ClipByValue", edges(dtype), array(1, dtype), array(5, dtype), reference=clip)
    valid("ClipByValue", random(2, 3), random(2, 3, high=0), random(2, 3, low=0))
    valid("ClipByValue", random(2, 3), array(-1), random(2, 3, low=0))
    invalid("same shape", "ClipByValue", random(2, 3), random(3), array(1))

    for dtype in MOVED:
        for shape in [(), (4,), (4, 3)]:
            branches = [random(4, 3, dtype=dtype) for _ in range(2)]
            valid("Select", random(*shape, dtype="bool"), *branches)
        branches = [random(3, dtype=dtype), random(dtype=dtype)]
        valid("SelectV2", random(4, 1, dtype="bool"), *branches)
    invalid("each row", "Select", random(3, dtype="bool"), random(4, 3), random(4, 3))
    invalid("same shape", "Select", random(4, 1, dtype="bool"), random(4, 3), random(4, 3))
    invalid("same shape", "Select", random(dtype="bool"), random(3), random(1))
    invalid("broadcast", "SelectV2", random(2, dtype="bool"), random(3), random(3))


def reductions():
    axes = [[], 1, [0], [-1], [2, 0], [0, 1, 2]]
    for op, dtypes in [
        *itertools.product(["Sum", "Mean", "Prod"], [NUMBERS]),
        *itertools.product(["Max", "Min"], [REALS]),
        *itertools.product(["All", "Any"], [["bool"]]),
    ]:
        for dtype in dtypes:
            valid(op, random(3, 5, dtype=dtype), Given(1), scale=4)
            # In TensorFlow the mean of no complex numbers is 0, though that of no floats is NaN.
            if op != "Mean" or dtype not in COMPLEXES:
                valid(op, random(3, 0, dtype=dtype), Given([1], "int64"))
        dtype = "float32" if len(dtypes) > 1 else "bool"
        for axis, keep in itertools.product(axes, [{}, {"keep_dims": True}]):
            valid(op, random(3, 2, 5, dtype=dtype), Given(axis), scale=4, **keep)
        valid(op, random(0, 3, dtype=dtype), Given(1))
        valid(op, random(dtype=dtype), Given([]))
    for op in ("Sum", "Mean", "Max", "Min"):
        valid(op, array([[1, NAN, 2], [INF, 1, -INF], [NAN, 0, 1], [INF, 0, 1]]), Given(1))
        for axis in (0, 1):
            valid(op, random(70, 300), Given(axis), scale=30)
    for dtype in ("int8", "uint8", "int16", "int32"):
        valid("Mean", np.full(50, np.iinfo(dtype).max, dtype), Given(0))
    invalid("out of range", "Sum", random(2, 3), Given(2))
    invalid("out of range", "Sum", random(), Given(0))
    invalid("more than once", "Sum", random(2, 3), Given([1, -1]))
    invalid("vector", "Sum", random(2, 3), Given([[0]]))

    for op in ("ArgMax", "ArgMin"):
        for dtype in [*REALS, "bool"]:
            valid(op, random(4, 40, dtype=dtype), Given(1))
        for axis in (0, 1, -1):
            valid(op, random(3, 4, 5), Given(axis, "int64"), output_type=tf.int32)
        valid(op, array([[1, NAN, 2], [NAN, 2, 1], [NAN] * 3, [INF] * 3, [-INF] * 3]), Given(1))
        valid(op, random(0, 3), Given(1))
        invalid("empty", op, random(3, 0), Given(1))
        invalid("out of range", op, random(3), Given(1))

    for op in ("Softmax", "LogSoftmax"):
        for dtype in FLOATS:
            valid(op, random(3, 7, dtype=dtype))
        for shape in [(5,), (2, 3, 70), (4, 1), (0, 3), (3, 0)]:
            valid(op, random(*shape))
        valid(op, array([[1000, 0], [-INF, 0], [NAN, 0], [-1000, -1000]]))
        invalid("rank 1 or more", op, random())


def products():
    for dtype in INEXACT + INDICES:
        valid("MatMul", random(3, 4, dtype=dtype), random(4, 5, dtype=dtype), scale=10)
        x, y = random(2, 4, 3, dtype=dtype), random(2, 5, 4, dtype=dtype)
        valid("BatchMatMulV2", x, y, adj_x=True, adj_y=True, scale=10)
    sizes = [(3, 4, 5), (1, 7, 1), (2, 0, 3), (0, 2, 3), (2, 3, 0), (33, 70, 40)]
    for (m, k, n), ta, tb in itertools.product(sizes, [False, True], [False, True]):
        a, b = random(k, m) if ta else random(m, k), random(n, k) if tb else random(k, n)
        valid("MatMul", a, b, transpose_a=ta, transpose_b=tb, scale=10)
    batches = [((), ()), ((2,), ()), ((), (2,)), ((2, 1), (3,)), ((1,), (2, 2)), ((0,), (1,))]
    for a, b in batches:
        valid("BatchMatMulV2", random(*a, 3, 4), random(*b, 4, 2), scale=10)
        valid("BatchMatMulV2", random(*a, 4, 3), random(*b, 4, 2), adj_x=True, scale=10)
        valid("BatchMatMul", random(*a, 3, 4), random(*a, 2, 4), adj_y=True, scale=10)
    for a, b, out in [("float32",) * 3, ("int8", "int8", "int32"), ("uint8", "int8", "int32")]:
        x, y = random(2, 3, 4, dtype=a), random(4, 2, dtype=b)
        valid("BatchMatMulV3", x, y, Tout=tf.as_dtype(out), scale=10)
    invalid("inner sizes", "MatMul", random(2, 3), random(2, 3))
    invalid("rank 2", "MatMul", random(2, 2, 3), random(3, 2))
    invalid("batch axes", "BatchMatMul", random(2, 3, 4), random(1, 4, 3))
    invalid("broadcast", "BatchMatMulV2", random(2, 3, 4), random(3, 4, 3))
    invalid("rank 2 or more", "BatchMatMulV2", random(4), random(4, 3))


def normalization():
    for dtype in NUMBERS:
        valid("BiasAdd", random(2, 3, dtype=dtype), random(3, dtype=dtype))
    for shape in [(2, 3), (2, 3, 4), (2, 3, 4, 5), (0, 3, 2, 2, 4)]:
        valid("BiasAdd", random(*shape), random(shape[-1]))
        valid("BiasAdd", random(*shape), random(3), data_format="NCHW")
    invalid("each channel", "BiasAdd", random(2, 3), random(1))
    invalid("rank 2 or more", "BiasAdd", random(3), random(3))

    def vectors(count=3):
        return [random(3), random(3), random(count), random(count, low=0.1)]

    modes = [{}, {"exponential_avg_factor": 0.25}, {"is_training": False, "epsilon": 0.01}]
    for op, dtype, shape, layout in [
        ("FusedBatchNorm", "float32", (2, 4, 5, 3), "NHWC"),
        ("FusedBatchNormV2", "float16", (2, 4, 5, 3), "NHWC"),
        ("FusedBatchNormV3", "bfloat16", (2, 3, 4, 5), "NCHW"),
        ("FusedBatchNormV3", "float32", (1, 1, 1, 3), "NHWC"),
        ("FusedBatchNormV3", "float32", (2, 2, 4, 5, 3), "NDHWC"),
        ("FusedBatchNormV3", "float32", (2, 3, 2, 4, 5), "NCDHW"),
    ]:
        for mode in modes:
            reserved = (3, 4, 5) if "is_training" in mode else (5,)
            x = random(*shape, dtype=dtype)
            valid(op, x, *vectors(), data_format=layout, unspecified=reserved, scale=10, **mode)
    valid("FusedBatchNorm", random(2, 2, 2, 3), *vectors(0), scale=10)
    valid("FusedBatchNorm", random(0, 2, 2, 3), *vectors(0), unspecified=(3, 4))
    invalid("the scale", "FusedBatchNormV3", random(2, 2, 2, 4), *vectors())
    invalid("the mean", "FusedBatchNormV3", random(2, 2, 2, 3), *vectors(2), is_training=False)
    invalid("rank 4 or 5", "FusedBatchNormV3", random(2, 2, 3), *vectors())


def windowed(op, x, *filters, reference=None, **attrs):
    """Adds a case with channels last, and the same with channels first, which TensorFlow lacks."""
    valid(op, x, *filters, reference=reference, scale=20, **attrs)
    last = x.ndim - 1
    order = [0, last, *range(1, last)]
    moved = {"data_format": "NCHW" if x.ndim == 4 else "NCDHW"}
    for name, value in attrs.items():
        is_list = isinstance(value, list)
        moved[name] = np.reshape(value, (x.ndim, -1))[order].ravel().tolist() if is_list else value

    def transposed(*_inputs, **_moved):
        return tf.transpose((reference or raw_op(op))(x, *filters, **attrs), order)

    valid(op, x.transpose(order).copy(), *filters, reference=transposed, scale=20, **moved)


def dilated(op):
    """The op without dilations, on filters with zeros between their weights."""

    def reference(x, filters, dilations, **attrs):
        steps = dilations[1:-1]
        extents = [(n - 1) * step + 1 for n, step in zip(filters.shape, steps, strict=False)]
        spread = np.zeros([*extents, *filters.shape[-2:]], "float32")
        spread[tuple(slice(None, None, step) for step in steps)] = filters
        return raw_op(op)(x, spread, **attrs)

    return reference


def windows():
    ones = {"strides": [1] * 4, "padding": "VALID"}
    plain = [{"padding": "VALID"}, {"padding": "SAME"}]
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}
    for padding in [*plain, explicit]:
        for strides, window in [((1, 1), (3, 3)), ((2, 2), (3, 2)), ((3, 1), (1, 1))]:
            attrs = {"strides": [1, *strides, 1], **padding}
            windowed("Conv2D", random(2, 8, 7, 3), random(*window, 3, 5), **attrs)
        for stride, multiplier in [(1, 1), (2, 1), (2, 3)]:
            attrs = {"strides": [1, stride, stride, 1], **padding}
            x, filters = random(2, 8, 7, 4), random(3, 2, 4, multiplier)
            windowed("DepthwiseConv2dNative", x, filters, **attrs)
        attrs = {"strides": [1] * 4, **padding}
        windowed("Conv2D", random(1, 5, 5, 6), random(2, 2, 2, 9), **attrs)
        for op in ("Conv2D", "DepthwiseConv2dNative"):
            x, filters = random(1, 9, 8, 2), random(3, 2, 2, 3)
            windowed(op, x, filters, dilations=[1, 2, 3, 1], reference=dilated(op), **attrs)
        for op in ["MaxPool"] if padding is explicit else ["MaxPool", "AvgPool"]:
            for strides, window in [((1, 1), (3, 3)), ((2, 3), (3, 2)), ((4, 4), (8, 7))]:
                attrs = {"strides": [1, *strides, 1], "ksize": [1, *window, 1], **padding}
                windowed(op, random(2, 8, 7, 3), **attrs)
    for padding, strides in itertools.product(plain, [[1] * 5, [1, 2, 1, 3, 1]]):
        x, filters = random(2, 5, 4, 6, 2), random(2, 3, 2, 2, 3)
        attrs = {"strides": strides, **padding}
        windowed("Conv3D", x, filters, **attrs)
        spaced = {"dilations": [1, 2, 1, 2, 1], "reference": dilated("Conv3D")}
        windowed("Conv3D", x, filters, **spaced, **attrs)
        for op in ("MaxPool3D", "AvgPool3D"):
            windowed(op, x, ksize=[1, 2, 3, 2, 1], **attrs)

    square = {"ksize": [1, 2, 2, 1], **ones}
    for dtype in [*FLOATS, "int32"]:
        x, filters = random(1, 4, 4, 2, dtype=dtype), random(2, 2, 2, 3, dtype=dtype)
        valid("Conv2D", x, filters, scale=20, **ones)
        if dtype in FLOATS:
            valid("DepthwiseConv2dNative", x, filters, scale=20, **ones)
            valid("AvgPool", x, **square)
    for dtype in [*FLOATS, *SIGNED, "uint8", "uint16"]:
        valid("MaxPool", random(1, 4, 4, 2, dtype=dtype), **square)
    valid("Conv2D", random(0, 4, 4, 2), random(2, 2, 2, 3), **ones)
    valid("Conv2D", random(1, 0, 4, 2), random(2, 2, 2, 3), strides=[1] * 4, padding="SAME")
    valid(
        "Conv2D", random(1, 2, 1, 2), random(5, 5, 2, 3), strides=[1] * 4, padding="SAME", scale=9
    )
    valid("MaxPool", random(0, 4, 4, 2), **square)
    # TensorFlow's kernel drops some NaNs, so the mean stands in for it.
    holes = np.where(random(1, 5, 5, 3) > 2, NAN, 1).astype("float32")
    valid("MaxPool", holes, reference=raw_op("AvgPool"), **square)
    across = {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"}
    valid("MaxPool", random(2, 2, 3, 6), **across)

    x, filters = random(1, 4, 4, 2), random(2, 2, 2, 3)
    invalid("channels", "Conv2D", random(1, 4, 4, 3), filters, **ones)
    invalid("groups", "Conv2D", random(1, 4, 4, 4), filters, **ones)
    invalid("channels", "DepthwiseConv2dNative", random(1, 4, 4, 4), filters, **ones)
    invalid("does not fit", "Conv2D", x, random(7, 2, 2, 3), **ones)
    invalid("empty", "Conv2D", x, random(0, 2, 2, 3), **ones)
    invalid("rank 4", "Conv2D", random(4, 4, 2), filters, **ones)
    for text, attrs in [
        ("strides", {"strides": [1, 1]}),
        ("strides", {"strides": [1, 0, 1, 1]}),
        ("strides", {"strides": [2, 1, 1, 1]}),
        ("dilations", {"dilations": [1, -1, 1, 1]}),
        ("padding", {"padding": "FULL"}),
        ("explicit_paddings", {"padding": "EXPLICIT"}),
        ("explicit_paddings", {"explicit_paddings": [0] * 8}),
        ("explicit_paddings", {**explicit, "explicit_paddings": [0, 0, -1, 0, 0, 0, 0, 0]}),
        ("data_format", {"data_format": "HWCN"}),
    ]:
        invalid(text, "Conv2D", x, filters, **{**ones, **attrs})
    invalid("ksize", "AvgPool", x, ksize=[2, 1, 1, 1], **ones)
    invalid("ksize", "MaxPool", x, ksize=[1, 0, 1, 1], **ones)
    invalid("does not fit", "MaxPool", x, ksize=[1, 9, 1, 1], **ones)
    invalid("does not divide", "MaxPool", x, **across)
    invalid("nothing in it", "MaxPool", x, **{**square, **explicit})


def shapes():
    for shape, out in itertools.product([(), (0, 2), (2, 3, 4)], [{}, {"out_type": tf.int64}]):
        valid("Shape", random(*shape), **out)
        valid("Size", random(*shape, dtype="string"), **out)
        valid("ShapeN", [random(*shape), random(5)], **out)
        valid("Rank", random(*shape, dtype="bool"))
    for source, target in [
        ((2, 3, 4), [6, 4]),
        ((2, 3, 4), [-1]),
        ((2, 3, 4), [4, -1, 2]),
        ((1, 1), []),
        ((), [1, -1]),
        ((0, 3), [-1, 3]),
        ((0, 6), [0, -1, 2]),
        ((0, 3), [7, 0]),
    ]:
        valid("Reshape", random(*source), Given(target))
    for text, target in [("elements", [5]), ("elements", [4, -1]), ("elements", [0, -1])]:
        invalid(text, "Reshape", random(2, 3), Given(target))
    invalid("only one", "Reshape", random(2, 3), Given([-1, -1]))
    invalid("from -1", "Reshape", random(2, 3), Given([-2, -3]))
    invalid("64 bits", "Reshape", random(2, 3), Given([2**40] * 2, "int64"))
    invalid("vector", "Reshape", random(2, 3), Given([[2, 3]]))
    for axis in (0, 2, -1, -3, [1]):
        valid("ExpandDims", random(2, 3), Given(axis))
    invalid("out of range", "ExpandDims", random(2, 3), Given(3))
    invalid("scalar", "ExpandDims", random(2, 3), Given([0, 1]))
    for attrs in ({}, {"squeeze_dims": [0]}, {"squeeze_dims": [-2, 0, 0]}):
        valid("Squeeze", random(1, 2, 1, 3), **attrs)
    invalid("not 1", "Squeeze", random(1, 2), squeeze_dims=[1])
    invalid("out of range", "Squeeze", random(1, 2), squeeze_dims=[2])
    for order in itertools.permutations(range(3)):
        valid("Transpose", random(2, 3, 4), Given(order))
    valid("Transpose", random(), Given([]))
    valid("Transpose", random(0, 2), Given([1, 0]))
    valid("Transpose", random(2, 3, 2, 3, 2, 3, 2), Given([6, 4, 2, 0, 5, 3, 1]))
    invalid("more than once", "Transpose", random(2, 2), Given([0, 0]))
    invalid("cannot transpose", "Transpose", random(2, 2), Given([0]))
    invalid("out of range", "Transpose", random(2, 2), Given([0, 2]))
    for source, target in [((), [2]), ((3, 1), [2, 3, 4]), ((1,), [0]), ((2,), [2]), ((), [])]:
        valid("BroadcastTo", random(*source), Given(target))
    invalid("broadcast", "BroadcastTo", random(3), Given([1]))
    invalid("broadcast", "BroadcastTo", random(1, 3), Given([3]))
    invalid("negative", "BroadcastTo", random(1), Given([-1]))
    for dtype in MOVED:
        valid("Reshape", random(2, 3, dtype=dtype), Given([3, 2], "int64"))
        valid("Transpose", random(20, 35, dtype=dtype), Given([1, 0], "int64"))
        valid("BroadcastTo", random(3, dtype=dtype), Given([2, 3], "int64"))


def filling():
    for dtype in ALL:
        valid("Fill", Given([2, 3]), random(dtype=dtype))
        valid("ZerosLike", random(2, 3, dtype=dtype))
        if dtype != "string":
            valid("OnesLike", random(2, 3, dtype=dtype))
    for shape in ([], [0, 2], [70]):
        valid("Fill", Given(shape, "int64"), random())
    invalid("negative", "Fill", Given([2, -1]), random())
    invalid("scalar", "Fill", Given([2]), random(2))
    invalid("64 bits", "Fill", Given([2**40] * 2, "int64"), random())
    for dtype in ("float32", "float64", *INDICES):
        for bounds in [(0, 5, 1), (3, 18, 4), (5, -2, -3), (2, 2, 1), (2, 2, -1), (0, 300, 1)]:
            valid("Range", *[Given(bound, dtype) for bound in bounds])
    valid("Range", *[Given(bound) for bound in (-(2**31) + 1, 2**31 - 1, 2**30)])
    for dtype in FLOATS:
        valid("Range", *[Given(bound, dtype) for bound in (0.5, 2.1, 0.25)])
    for dtype, bounds in itertools.product(
        ["int32", "float32"], [(0, 5, 0), (0, 5, -1), (5, 0, 1)]
    ):
        invalid("does not lead", "Range", *[Given(bound, dtype) for bound in bounds])
    for dtype in MOVED:
        on, off = random(dtype=dtype), random(dtype=dtype)
        valid("OneHot", array([0, 2, -1, 3], "int32"), Given(3), on, off)
    for axis, dtype in [(0, "int64"), (1, "uint8"), (2, "int8"), (-1, "int32")]:
        indices = array([[0, 2, 44], [1, 4, 1]], dtype)
        valid("OneHot", indices, Given(300), array(1), array(0), axis=axis)
    valid("OneHot", array(1, "int32"), Given(0), array(1), array(0))
    invalid("negative", "OneHot", array([1], "int32"), Given(-1), array(1), array(0))
    invalid("axis", "OneHot", array([1], "int32"), Given(2), array(1), array(0), axis=2)
    invalid("axis", "OneHot", array([1], "int32"), Given(2), array(1), array(0), axis=-2)


def joining():
    for dtype, axis in zip(MOVED, [0, 1, -1, 2, -3, 1], strict=True):
        x = random(6, 6, 6, dtype=dtype)
        parts = np.split(x, [1, 1, 4], axis)
        valid("ConcatV2", [part.copy() for part in parts], Given(axis))
        valid("Concat", Given(axis), [part.copy() for part in parts])
        valid("Pack", [random(2, 3, dtype=dtype) for _ in range(3)], axis=axis)
        valid("Unpack", x, num=6, axis=axis)
        valid("Split", Given(axis), x, num_split=3)
        valid("SplitV", x, Given([1, 0, -1, 2]), Given(axis), num_split=4)
    valid("ConcatV2", [Given([1]), Given([]), Given([2, 3])], Given(0, "int64"))
    valid("ConcatV2", [random(0, 2), random(0, 3)], Given(1))
    valid("Pack", [Given(1), array(2, "int32")])
    valid("Pack", [random(0)])
    valid("Unpack", random(2), num=2)
    valid("Split", Given(0), random(0, 2), num_split=2)
    valid("SplitV", random(5), Given([2, 3], "int64"), Given(0), num_split=2)
    invalid("same shape", "ConcatV2", [random(2, 3), random(2, 4)], Given(0))
    invalid("same shape", "ConcatV2", [random(2, 3), random(2)], Given(1))
    invalid("out of range", "ConcatV2", [random(), random()], Given(0))
    invalid("same shape", "Pack", [random(2), random(3)])
    invalid("out of range", "Pack", [random(2)], axis=2)
    invalid("size 2", "Unpack", random(3), num=2)
    invalid("equal parts", "Split", Given(0), random(5), num_split=2)
    for sizes in ([2, 2], [-1, -1], [6, -1], [7, -2]):
        invalid("cannot split", "SplitV", random(5), Given(sizes), Given(0), num_split=2)
    invalid("(3)", "SplitV", random(5), Given([2, 3]), Given(0), num_split=3)


def rearranging():
    for dtype in MOVED:
        x = random(2, 3, dtype=dtype)
        valid("Tile", x, Given([2, 3]))
        valid("ReverseV2", x, Given([-1]))
        valid("Pad", x, Given([[1, 0], [2, 3]]))
        valid("PadV2", x, Given([[0, 2], [1, 1]], "int64"), random(dtype=dtype))
    for shape, multiples in [((), []), ((2, 1, 3), [1, 4, 1]), ((2, 3), [0, 2]), ((0,), [3])]:
        valid("Tile", random(*shape), Given(multiples, "int64"))
    for shape, axes in [((2, 3, 4), [0, 2]), ((2, 3), []), ((0, 3), [0, 1]), ((70,), [0])]:
        valid("ReverseV2", random(*shape), Given(axes))
    valid("Pad", random(0, 2), Given([[1, 1], [0, 1]]))
    valid("Pad", random(2, 2), Given([[0, 0], [0, 0]]))
    valid("Pad", random(), Given(np.zeros((0, 2))))
    invalid("negative", "Tile", random(2), Given([-1]))
    invalid("(2)", "Tile", random(2, 2), Given([1]))
    invalid("more than once", "ReverseV2", random(2, 2), Given([1, -1]))
    invalid("negative", "Pad", random(2), Given([[-1, 0]]))
    invalid("(2, 2)", "Pad", random(2, 2), Given([[1, 1]]))

    for shape, block, margins in [
        ((2, 4, 6, 3), [2, 3], [[0, 0], [0, 0]]),
        ((1, 5, 3, 2), [2, 2], [[1, 0], [2, 1]]),
        ((3, 4), [3], [[1, 1]]),
        ((2, 2, 3, 4), [1, 3, 2], [[0, 0], [0, 0], [1, 1]]),
        ((0, 4, 1), [2], [[0, 0]]),
    ]:
        x = random(*shape)
        valid("SpaceToBatchND", x, Given(block), Given(margins))
        batched = random(*tf.space_to_batch(x, block, margins).shape)
        valid("BatchToSpaceND", batched, Given(block, "int64"), Given(margins))
    invalid("do not divide", "SpaceToBatchND", random(1, 3), Given([2]), Given([[0, 0]]))
    invalid("empty", "SpaceToBatchND", random(1, 3), Given([0]), Given([[0, 0]]))
    invalid("rank 2 or more", "SpaceToBatchND", random(4), Given([2]), Given([[0, 0]]))
    invalid("do not divide", "BatchToSpaceND", random(3, 3), Given([2]), Given([[0, 0]]))
    invalid("cannot crop", "BatchToSpaceND", random(2, 1), Given([2]), Given([[2, 1]]))
    for dtype, block in [("float32", 2), ("uint8", 3), ("float16", 2)]:
        windowed("SpaceToDepth", random(2, 6, 12, 2, dtype=dtype), block_size=block)
        windowed("DepthToSpace", random(2, 2, 3, 36, dtype=dtype), block_size=block)
    invalid("do not divide", "SpaceToDepth", random(1, 4, 3, 1), block_size=2)
    invalid("cannot be shared", "DepthToSpace", random(1, 1, 1, 6), block_size=2)
    invalid("at least 2", "DepthToSpace", random(1, 1, 1, 6), block_size=1)


def gathering():
    def indices(*shape, dtype="int32"):
        return np.asarray(RANDOM.integers(0, 3, shape), dtype)

    for dtype in MOVED:
        valid("Gather", random(3, 2, dtype=dtype), indices(4, dtype="int64"))
    for axis, shape in itertools.product([0, 1, -1], [(), (5,), (2, 2), (0,)]):
        valid("GatherV2", random(3, 4, 5), indices(*shape), Given(axis))
    for axis, batch, shape in [(1, 1, (3,)), (2, 1, (3, 2)), (2, 2, (3, 4, 6)), (1, -1, (3, 2))]:
        valid("GatherV2", random(3, 4, 5), indices(*shape), Given(axis), batch_dims=batch)
    valid("GatherV2", random(3), indices(4, dtype="int16"), Given(0, "int64"))
    valid("GatherV2", Given([4, 5, 6]), Given([2, 0]), Given(0))
    valid("GatherV2", random(3, 0), indices(2), Given(0))
    invalid("7", "Gather", random(3), array([0, 7], "int32"))
    invalid("-1", "GatherV2", random(3), array([-1], "int64"), Given(0))
    invalid("rank 1 or more", "Gather", random(), indices(1))
    invalid("agree", "GatherV2", random(3, 4), indices(2, 2), Given(1), batch_dims=1)
    invalid("batch_dims", "GatherV2", random(3, 4), indices(3, 2), Given(1), batch_dims=2)
    for dtype in ("bool", "float32", "int8", "uint8", "int64", "complex64"):
        valid("Where", indices(3, 2, 4, dtype=dtype))
    for values in ([True], [False], np.zeros((2, 0))):
        valid("Where", array(values, "bool"))
    valid("Where", array([0, -0.0, NAN, 1]))


def random_index(shape):
    """Returns the inputs and masks of a random StridedSlice of `shape`."""
    kinds = list(RANDOM.choice(["range", "range", "shrink_axis"], len(shape)))
    sizes = list(shape)
    first, last = sorted(RANDOM.integers(0, len(shape) + 1, 2))
    if RANDOM.random() < 0.4:
        kinds[first:last], sizes[first:last] = ["ellipsis"], [1]
    elif RANDOM.random() < 0.3:
        del kinds[last:], sizes[last:]
    while RANDOM.random() < 0.3:
        position = RANDOM.integers(0, len(kinds) + 1)
        kinds.insert(position, "new_axis")
        sizes.insert(position, 1)
    begin, end, steps = [], [], []
    for kind, size in zip(kinds, sizes, strict=True):
        reach = size if kind == "shrink_axis" else size + 3
        begin.append(RANDOM.integers(-reach, reach))
        end.append(RANDOM.integers(-reach, reach))
        steps.append(RANDOM.choice([1, 1, 2, 3, -1, -2]) if kind == "range" else 1)
    masks = {
        f"{name}_mask": sum(1 << i for i, kind in enumerate(kinds) if kind == name)
        for name in ("ellipsis", "new_axis", "shrink_axis")
    }
    for name in ("begin_mask", "end_mask"):
        masks[name] = int(RANDOM.integers(0, 1 << len(kinds)))
    return [Given(begin), Given(end), Given(steps)], masks


def slicing():
    for dtype in MOVED:
        x = random(4, 5, dtype=dtype)
        valid("Slice", x, Given([1, 2]), Given([2, -1]))
        valid("StridedSlice", x, Given([1, 4]), Given([2, 0]), Given([1, -2]), shrink_axis_mask=1)
    for begin, size in [([0, 0], [-1, -1]), ([4, 0], [0, 5]), ([4, 5], [-1, -1]), ([3, 1], [1, 1])]:
        valid("Slice", random(4, 5), Given(begin, "int64"), Given(size, "int64"))
    valid("Slice", random(), Given([]), Given([]))
    for begin, size in [(-1, 1), (2, 3), (5, 0), (5, -1), (0, -2)]:
        invalid("within", "Slice", random(4), Given([begin]), Given([size]))
    invalid("(2)", "Slice", random(4, 4), Given([0]), Given([1]))

    for _ in range(150):
        shape = RANDOM.integers(1, 7, RANDOM.integers(1, 5))
        vectors, masks = random_index(shape)
        valid("StridedSlice", random(*shape), *vectors, **masks)
    most = 2**63 - 1
    for bounds in [(1, most, 1), (most, -most, -1), (-most, 3, 2), (1, 5, 2**40), (4, 0, -(2**40))]:
        valid("StridedSlice", random(5), *[Given([bound], "int64") for bound in bounds])
    for step in (1, -1):
        valid("StridedSlice", random(0, 2), Given([0]), Given([0]), Given([step]), end_mask=1)
    zero, one = Given([0]), Given([1])
    invalid("must not be 0", "StridedSlice", random(3), zero, one, zero)
    for index in (7, -7):
        invalid(str(index), "StridedSlice", random(3), Given([index]), one, one, shrink_axis_mask=1)
    invalid("positive step", "StridedSlice", random(3), zero, one, Given([-1]), shrink_axis_mask=1)
    invalid("cannot index", "StridedSlice", random(), zero, one, one)
    invalid("same shape", "StridedSlice", random(3, 3), zero, one, Given([1, 1]))
    invalid("ellipsis", "StridedSlice", random(3), *[Given([1, 1])] * 3, ellipsis_mask=3)


for family in (
    functions,
    operators,
    reductions,
    products,
    normalization,
    windows,
    shapes,
    filling,
    joining,
    rearranging,
    gathering,
    slicing,
):
    family()
