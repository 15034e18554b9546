"""Cases for the gradients of convolution and pooling; see op_cases.py.

TensorFlow's CPU kernels lack channels first, and dilations and groups in gradients. Convolution is
bilinear, so its references are built from the forward op alone.
"""

import itertools

import numpy as np
import tensorflow as tf
from op_cases import FLOATS, Given, dilated, invalid, random, raw_op, valid

PLAIN = [{"padding": "VALID"}, {"padding": "SAME"}]
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 4, 3, 1, 0, 0]}
GRADIENTS = {
    "Conv2D": ("Conv2DBackpropInput", "Conv2DBackpropFilter"),
    "Conv3D": ("Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    "DepthwiseConv2dNative": (
        "DepthwiseConv2dNativeBackpropInput",
        "DepthwiseConv2dNativeBackpropFilter",
    ),
}


def known(result):
    return lambda *_inputs, **_attrs: result


def channels_first(rank, attrs):
    order = [0, rank - 1, *range(1, rank - 1)]
    moved = {"data_format": "NCHW" if rank == 4 else "NCDHW"}
    for name, value in attrs.items():
        is_list = isinstance(value, list)
        moved[name] = np.reshape(value, (rank, -1))[order].ravel().tolist() if is_list else value
    return lambda x: np.transpose(x, order).copy(), moved


def convolution(op, x_shape, filter_shape, **attrs):
    x, filters = random(*x_shape), random(*filter_shape)
    forward = dilated(op) if "dilations" in attrs else raw_op(op)
    slopes = random(*forward(x, filters, **attrs).shape)

    def units(shape):
        return np.eye(np.prod(shape), dtype="float32").reshape(-1, *shape)

    responses = forward(units(x_shape[1:]), filters, **attrs).numpy()
    for_input = slopes.reshape(len(x), -1) @ responses.reshape(len(responses), -1).T
    for_filters = [np.vdot(forward(x, unit, **attrs), slopes) for unit in units(filter_shape)]
    for move, settings in [(np.array, attrs), channels_first(x.ndim, attrs)]:
        images = move(x)
        valid(
            GRADIENTS[op][0],
            *(Given(images.shape), filters, move(slopes)),
            reference=known(move(for_input.reshape(x_shape))),
            scale=30,
            **settings,
        )
        valid(
            GRADIENTS[op][1],
            *(images, Given(filter_shape), move(slopes)),
            reference=known(np.reshape(for_filters, filter_shape)),
            scale=50,
            **settings,
        )


def convolutions():
    for padding in [*PLAIN, EXPLICIT]:
        for strides, window in [((1, 1), (3, 3)), ((2, 2), (3, 2)), ((3, 1), (1, 1))]:
            convolution(
                "Conv2D", (2, 8, 7, 3), (*window, 3, 2), strides=[1, *strides, 1], **padding
            )
        for stride, multiplier in [(1, 1), (2, 1), (2, 3)]:
            attrs = {"strides": [1, stride, stride, 1], **padding}
            convolution("DepthwiseConv2dNative", (2, 6, 5, 2), (3, 2, 2, multiplier), **attrs)
        convolution("Conv2D", (1, 5, 5, 4), (2, 2, 2, 6), strides=[1, 2, 1, 1], **padding)
        for op, stride in [("Conv2D", 1), ("Conv2D", 2), ("DepthwiseConv2dNative", 1)]:
            attrs = {"strides": [1, stride, stride, 1], "dilations": [1, 2, 3, 1], **padding}
            convolution(op, (1, 9, 8, 2), (3, 2, 2, 1), **attrs)
    for padding, strides in itertools.product(PLAIN, [[1] * 5, [1, 2, 1, 3, 1]]):
        convolution("Conv3D", (2, 4, 3, 5, 2), (2, 3, 2, 2, 2), strides=strides, **padding)

    ones = {"strides": [1] * 4, "padding": "VALID"}
    for dtype, op in itertools.product(FLOATS, ["Conv2D", "DepthwiseConv2dNative"]):
        x, filters = random(1, 4, 4, 2, dtype=dtype), random(2, 2, 2, 3, dtype=dtype)
        slopes = random(1, 3, 3, 3 if op == "Conv2D" else 6, dtype=dtype)
        valid(GRADIENTS[op][0], Given(x.shape), filters, slopes, scale=30, **ones)
        valid(GRADIENTS[op][1], x, Given(filters.shape), slopes, scale=30, **ones)
    x, filters, slopes = random(2, 4, 4, 2), random(2, 2, 2, 3), random(2, 3, 3, 3)
    valid("Conv2DBackpropInput", Given([4, 4]), filters, slopes, scale=30, **ones)
    valid("Conv2DBackpropInput", Given([0, 4, 4, 2]), filters, slopes[:0], **ones)
    valid("Conv2DBackpropFilter", x[:0], Given(filters.shape), slopes[:0], **ones)
    invalid("the gradient", "Conv2DBackpropInput", Given([2, 5, 4, 2]), filters, slopes, **ones)
    invalid("sizes", "Conv2DBackpropInput", Given([2, 4, 4]), filters, slopes, **ones)
    invalid("the gradient", "Conv2DBackpropFilter", x, Given([2, 2, 2, 4]), slopes, **ones)


def pooling(op, x, **attrs):
    pooled = raw_op(op)(x, **attrs).numpy().astype(x.dtype)
    slopes = random(*pooled.shape, dtype=x.dtype.name)
    if op.startswith("Avg"):
        cases = {f"{op}Grad": lambda move: (Given(move(x).shape), move(slopes))}
    else:
        cases = {f"{op}Grad": lambda move: (move(x), move(pooled), move(slopes))}
        if attrs["padding"] != "EXPLICIT":
            values = random(*x.shape, dtype=x.dtype.name)
            cases[f"{op}GradGrad"] = lambda move: (move(x), move(pooled), move(values))
    move, moved = channels_first(x.ndim, attrs)
    for name, inputs in cases.items():
        valid(name, *inputs(np.array), scale=10, **attrs)
        if x.dtype == "float32":
            result = raw_op(name)(*[getattr(v, "array", v) for v in inputs(np.array)], **attrs)
            valid(name, *inputs(move), reference=known(move(result)), scale=10, **moved)


def poolings():
    for padding, op in itertools.product(PLAIN, ["MaxPool", "AvgPool"]):
        for strides, window in [((1, 1), (3, 3)), ((2, 3), (3, 2)), ((2, 2), (2, 2))]:
            attrs = {"strides": [1, *strides, 1], "ksize": [1, *window, 1], **padding}
            pooling(op, random(2, 8, 6, 19), **attrs)
        attrs = {"strides": [1, 2, 1, 3, 1], "ksize": [1, 2, 3, 2, 1], **padding}
        pooling(f"{op}3D", random(2, 5, 4, 6, 2), **attrs)
    square = {"ksize": [1, 2, 2, 1], "strides": [1] * 4, "padding": "VALID"}
    for dtype, op in itertools.product(["float16", "float64"], ["MaxPool", "AvgPool"]):
        # TensorFlow finds the largest in float32, whatever the dtype.
        pooling(op, random(1, 4, 4, 2).astype(dtype), **square)
    pooling("MaxPool", np.round(random(2, 5, 5, 3) / 3), **square)
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}
    pooling("MaxPool", random(2, 5, 5, 3), **{**square, **explicit})

    x, settings = random(2, 6, 5, 3), (Given([1, 3, 2, 1]), Given([1, 2, 2, 1]))
    pooled = tf.nn.max_pool2d(x, [3, 2], 2, "SAME").numpy()
    valid("MaxPoolV2", x, *settings, padding="SAME")
    valid("MaxPoolGradV2", x, pooled, random(*pooled.shape), *settings, padding="SAME")
    valid("MaxPoolGradGradV2", x, pooled, random(*x.shape), *settings, padding="SAME")
    invalid("the gradient", "MaxPoolGrad", x, random(2, 5, 4, 3), pooled, **square)


convolutions()
poolings()
