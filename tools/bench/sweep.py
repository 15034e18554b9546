#!/usr/bin/env python3
"""Times each primitive beside TensorFlow over sizes, axes, layouts and dtypes, the worst last."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

from casefile import Builder, Model, find_cases, write_cases
from check import failure
from compare import CACHE, THREADS, Engine, tensorflow_setups

# An input is a shape, of float32 values in [0.5, 1.5), or an array.
Input = tuple[int, ...] | np.ndarray
Row = tuple[str, Callable[..., tf.Tensor], list[Input]]
RANDOM = np.random.default_rng(0)
SQUARE = (1000, 1000)


def of(dtype: str, *shape: int, high: int = 100) -> np.ndarray:
    return RANDOM.uniform(1, high, shape).astype(dtype)


def elementwise() -> Iterator[Row]:
    for size in (100, 30_000, 3_000_000):
        yield f"add_{size}", tf.add, [(size,), (size,)]
    for function in (tf.exp, tf.log, tf.tanh, tf.sin, tf.erf, tf.rsqrt):
        yield function.__name__, function, [SQUARE]
    yield "pow", tf.pow, [SQUARE, SQUARE]
    yield "atan2", tf.atan2, [SQUARE, SQUARE]
    yield "shift", tf.bitwise.left_shift, [of("int32", *SQUARE), of("int32", *SQUARE, high=8)]
    yield "select", lambda x, y: tf.where(x < y, x, y), [SQUARE, SQUARE]
    for dtype in ("float16", "float64", "int32", "int64", "uint8", "complex64"):
        yield f"multiply_{dtype}", tf.multiply, [of(dtype, *SQUARE), of(dtype, *SQUARE)]
    yield "exp_float64", tf.exp, [of("float64", *SQUARE, high=2)]
    yield "exp_complex64", tf.exp, [of("complex64", 300, 1000, high=2)]
    yield "sin_float64", tf.sin, [of("float64", *SQUARE)]
    for dtype in ("int32", "int64"):
        yield f"divide_{dtype}", tf.floordiv, [of(dtype, *SQUARE), of(dtype, *SQUARE)]
    yield "cast_from_uint8", lambda x: tf.cast(x, tf.float32), [of("uint8", *SQUARE)]
    yield "cast_to_int32", lambda x: tf.cast(x, tf.int32), [SQUARE]
    yield "broadcast_row", tf.add, [SQUARE, (1000,)]
    yield "broadcast_outer", tf.add, [(1000, 1), (1000,)]
    yield "broadcast_3_channels", tf.add, [(300_000, 3), (3,)]
    yield "broadcast_3_columns", tf.add, [(300_000, 3), (300_000, 1)]


def reductions() -> Iterator[Row]:
    for axes in ([0], [1], [2], [0, 2], [0, 1, 2]):
        name = "".join(map(str, axes))
        yield f"sum_{name}", lambda x, axes=axes: tf.reduce_sum(x, axes), [(100, 100, 100)]
    yield "sum_small", lambda x: tf.reduce_sum(x, 1), [(10, 10)]
    yield "sum_rows_of_7", lambda x: tf.reduce_sum(x, 1), [(150_000, 7)]
    yield "sum_3_columns", lambda x: tf.reduce_sum(x, 0), [(300_000, 3)]
    yield "sum_int32", lambda x: tf.reduce_sum(x, 1), [of("int32", *SQUARE)]
    yield "product_rows", lambda x: tf.reduce_prod(x, 1), [(10_000, 100)]
    yield "max_rows", lambda x: tf.reduce_max(x, 1), [SQUARE]
    yield "argmax_rows", lambda x: tf.argmax(x, 1), [SQUARE]
    yield "softmax_rows_of_10", tf.nn.softmax, [(50_000, 10)]
    for axis in (0, 1):
        yield f"cumsum_{axis}", lambda x, axis=axis: tf.cumsum(x, axis), [SQUARE]
    yield "top_10", lambda x: tf.math.top_k(x, 10).values, [SQUARE]
    yield "sort", tf.sort, [(100, 1000)]


def movement() -> Iterator[Row]:
    yield "transpose", tf.transpose, [SQUARE]
    yield "transpose_float64", tf.transpose, [of("float64", *SQUARE)]
    yield "transpose_channels", lambda x: tf.transpose(x, [0, 3, 1, 2]), [(4, 224, 224, 3)]
    yield "transpose_heads", lambda x: tf.transpose(x, [0, 2, 1, 3]), [(8, 128, 12, 64)]
    yield "concat", lambda *xs: tf.concat(xs, 1), [(10_000, 30), (10_000, 70)]
    yield "pad", lambda x: tf.pad(x, [[1, 1], [2, 2]]), [SQUARE]
    yield "roll", lambda x: tf.roll(x, 3, 1), [SQUARE]
    yield "strided_slice", lambda x: x[::2, ::-3], [SQUARE]
    indices = of("int32", 10_000, high=20_000)
    for name, row in [("rows", (64,)), ("elements", ())]:
        yield f"gather_{name}", tf.gather, [(20_000, *row), indices]
        yield (
            f"scatter_{name}",
            lambda x, ids: tf.unsorted_segment_sum(x, ids, 20_000),
            [(10_000, *row), indices],
        )


def products() -> Iterator[Row]:
    for m, k, n in [(8, 8, 8), (100, 100, 100), (1, 1000, 1000), (1000, 1000, 1), (700, 700, 700)]:
        yield f"matmul_{m}_{k}_{n}", tf.matmul, [(m, k), (k, n)]
    for flag in ("transpose_a", "transpose_b"):
        yield f"matmul_{flag}", lambda a, b, f=flag: tf.matmul(a, b, **{f: True}), [(300, 300)] * 2
    yield "matmul_batch", tf.matmul, [(500, 12, 12)] * 2
    for dtype in ("float64", "int32", "complex64"):
        yield f"matmul_{dtype}", tf.matmul, [of(dtype, 300, 300)] * 2
    images = (4, 28, 28, 48)
    for size, stride in [(1, 1), (3, 1), (3, 2), (5, 1)]:
        yield (
            f"conv_{size}_by_{stride}",
            lambda x, w, stride=stride: tf.nn.conv2d(x, w, stride, "SAME"),
            [images, (size, size, 48, 48)],
        )
    for size, each in [(5, 1), (7, 1), (3, 2)]:
        yield (
            f"depthwise_{size}_times_{each}",
            lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"),
            [images, (size, size, 48, each)],
        )
    for pool in (tf.nn.max_pool2d, tf.nn.avg_pool2d):
        yield pool.__name__, lambda x, pool=pool: pool(x, 3, 2, "SAME"), [images]


def gradient_of(function: Callable[..., tf.Tensor], which: int = 0) -> Callable[..., tf.Tensor]:
    """Takes the gradient of `function`'s result, and then its inputs."""
    return lambda slopes, *xs: tf.gradients(function(*xs), xs[which], slopes)[0]


def gradients() -> Iterator[Row]:
    images, halved = (4, 28, 28, 48), (4, 14, 14, 48)
    for which, name in enumerate(["input", "filter"]):
        for stride, result in [(1, images), (2, halved)]:
            yield (
                f"conv_{name}_gradient_by_{stride}",
                gradient_of(lambda x, w, s=stride: tf.nn.conv2d(x, w, s, "SAME"), which),
                [result, images, (3, 3, 48, 48)],
            )
        yield (
            f"depthwise_{name}_gradient",
            gradient_of(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"), which),
            [images, images, (3, 3, 48, 1)],
        )
    for pool in (tf.nn.max_pool2d, tf.nn.avg_pool2d):
        slopes = gradient_of(lambda x, pool=pool: pool(x, 3, 2, "SAME"))
        yield f"{pool.__name__}_gradient", slopes, [halved, images]


def composites() -> Iterator[Row]:
    photos, labels = (2, 200, 300, 3), of("int32", 10_000)
    yield "random", lambda x: tf.random.stateless_uniform(SQUARE, x), [of("int32", 2)]
    yield "random_normal", lambda x: tf.random.stateless_normal(SQUARE, x), [of("int32", 2)]
    yield "range", lambda x: tf.range(x[0], x[0] + 1_000_000), [of("int32", 2)]
    yield "bincount", tf.math.bincount, [of("int32", 1_000_000)]
    yield "segment_sum", lambda x: tf.segment_sum(x, np.arange(10_000) // 10), [(10_000, 64)]
    yield "upsample", lambda x: tf.image.resize_bilinear(x, (112, 112)), [(4, 56, 56, 32)]
    yield "one_hot", lambda x: tf.one_hot(x, 100), [labels]
    yield "tile", lambda x: tf.tile(x, [10, 10]), [(100, 100)]
    yield "where", lambda x: tf.where(x > 1), [SQUARE]
    yield "unique", lambda x: tf.unique(x).idx, [labels]
    yield "gather_nd", tf.gather_nd, [SQUARE, of("int32", 100_000, 2, high=1000)]
    yield "gather_columns", lambda x, ids: tf.gather(x, ids, axis=1), [SQUARE, of("int32", 300)]
    yield "reverse", lambda x: tf.reverse(x, [2]), [photos]
    yield "mirror_pad", lambda x: tf.pad(x, [[0, 0], [2, 2], [2, 2], [0, 0]], "REFLECT"), [photos]
    yield "depth_to_space", lambda x: tf.depth_to_space(x, 2), [(2, 100, 150, 12)]
    for method in (tf.image.resize_bilinear, tf.image.resize_bicubic, tf.image.resize_area):
        yield method.__name__, lambda x, method=method: method(x, (224, 224)), [photos]
    yield "rfft", lambda x: tf.abs(tf.signal.rfft(x)), [(200, 512)]
    yield "fft", tf.signal.fft, [of("complex64", 100, 1000, high=2)]
    yield "fft_long", tf.signal.fft, [of("complex64", 1 << 16, high=2)]
    yield "fft_2d", tf.signal.fft2d, [of("complex64", 240, 320, high=2)]
    yield "lrn", tf.nn.lrn, [(4, 28, 28, 48)]
    yield (
        "conv_3d",
        lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"),
        [(1, 12, 12, 12, 16), (3, 3, 3, 16, 16)],
    )
    for function in (tf.nn.softplus, tf.nn.elu, tf.atan, tf.lgamma, tf.tan, tf.asin, tf.erfc):
        yield function.__name__, lambda x, function=function: function(x - 0.5), [SQUARE]
    yield "modulo", tf.floormod, [SQUARE, SQUARE]
    yield (
        "multiply_bfloat16",
        lambda x: tf.cast(tf.square(tf.cast(x, tf.bfloat16)), tf.float32),
        [SQUARE],
    )
    for dtype in ("int8", "int16"):
        yield f"maximum_{dtype}", tf.maximum, [of(dtype, *SQUARE), of(dtype, *SQUARE)]
    yield "cast_to_uint8", lambda x: tf.cast(x, tf.uint8), [SQUARE]
    yield "cast_to_float64", lambda x: tf.cast(x, tf.float64), [SQUARE]
    yield "logical_and", tf.logical_and, [of("bool", *SQUARE), of("bool", *SQUARE)]


def builder(name: str, function: Callable[..., tf.Tensor], inputs: list[Input]) -> Builder:
    def build(rng: np.random.Generator) -> Model:
        arrays = [
            rng.uniform(0.5, 1.5, x).astype("float32") if isinstance(x, tuple) else x
            for x in inputs
        ]
        feeds = {tf.placeholder(x.dtype, x.shape): x for x in arrays}
        return Model(feeds, [function(*feeds)], tolerance=1e-3)

    build.__name__ = name
    return build


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sluice", type=Path)
    parser.add_argument("names", nargs="*", help="only the cases whose names start like this")
    parser.add_argument("--setups", nargs="+", default=["tf-inline", "tf-inline-eigen"])
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument(
        "--rounds", type=int, default=3, help="the one with the median ratio counts"
    )
    args = parser.parse_args()
    groups = (elementwise, reductions, movement, products, gradients, composites)
    rows = [row for rows in groups for row in rows()]
    rows = [row for row in rows if row[0].startswith(tuple(args.names or [""]))]
    write_cases([builder(*row) for row in rows], CACHE / "sweep", seed=0)

    results = []
    for case in find_cases(CACHE / "sweep" / row[0] for row in rows):
        if why := failure(args.sluice.absolute(), case, []):
            sys.exit(f"{case.name}: {why}")
        command = [str(args.sluice), "bench", *case.flags(), "--threads", THREADS, "--json"]
        peers = [engine for engine in tensorflow_setups(case) if engine.name in args.setups]
        rounds = []
        for _ in range(args.rounds):
            ours, *theirs = (
                timing.median_us if (timing := engine.time(args.seconds)) else np.inf
                for engine in [Engine("sluice", command), *peers]
            )
            rounds.append((min(theirs) / ours, case.name, ours, min(theirs)))
        results.append(statistics.median_low(rounds))

    print(f"{'':24}{'sluice µs':>11}{'TF µs':>11}{'faster':>8}")
    for ratio, name, ours, best in sorted(results, reverse=True):
        print(f"{name:24}{ours:11.2f}{best:11.2f}{ratio:8.2f}")
    print(f"geometric mean {statistics.geometric_mean(row[0] for row in results):.2f}x")
    return 1 if min(results)[0] < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
