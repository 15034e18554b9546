"""Exchanges graphs with TensorFlow and arrays with NumPy, in both directions.

tools/bazel build //tools:sluice //tests/tensorflow:write_graphs
python -B tests/tensorflow/formats_test.py bazel-bin/tools/sluice
"""

import os
import subprocess
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format

SLUICE = Path(sys.argv[1]).absolute()
WRITE_GRAPHS = SLUICE.parents[1] / "tests/tensorflow/write_graphs"
SUFFIXES = (".pb", ".pbtxt")
INPUTS = (np.float32([1, 2, 4]), np.float32([-3, 0.5, 1]))
STEPS = 2


def call(*command):
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=60, check=False
    )
    assert done.returncode == 0 and not done.stderr, done.stderr


def run_sluice(model, fetches, *flags):
    out = model.parent / "out"
    call(SLUICE, "run", model, *(f"--fetch={name}" for name in fetches), "--out", out, *flags)
    return [np.load(out / f"{index}.npy") for index in range(len(fetches))]


def read_graph(path):
    if path.suffix == ".pb":
        return tf.GraphDef.FromString(path.read_bytes())
    return text_format.Parse(path.read_text(), tf.GraphDef())


def write_graph(graph_def, path):
    tf.io.write_graph(graph_def, str(path.parent), path.name, as_text=path.suffix == ".pbtxt")
    return path


def as_saved(array):
    """The array that Sluice writes for one that holds the same values."""
    array = np.asarray(array)
    if array.dtype.kind == "U":
        return np.char.encode(array, "utf-8")
    if array.dtype.kind == "O":
        return array.astype("S")
    if array.dtype == tf.bfloat16.as_numpy_dtype:
        return array.astype(np.float32)
    return array.astype(array.dtype.newbyteorder("="))


def assert_same(got, want, tolerance=0.0):
    want = as_saved(want)
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype or got.dtype.kind == want.dtype.kind == "S", (
        f"{got.dtype} for {want.dtype}"
    )
    if want.dtype.kind in "fc":
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(got, want)


def check_arrays(folder, version):
    """Every kind of array goes through placeholders and comes back with the same values."""
    numbers = np.arange(24).reshape(2, 3, 4)
    codes = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    kinds = [numbers.astype(code) for code in codes] + [
        (numbers * (1 - 2j)).astype(code) for code in ("c8", "c16")
    ]
    kinds += [
        numbers % 3 == 0,
        np.array([[b"a\0b", b""], [b"\xff", b"long one"]]),
        np.array([["é€", ""], ["😀x", "a"]]),
    ]
    arrays = []
    for kind in kinds:
        swapped = kind.astype(kind.dtype.newbyteorder(">"))
        arrays += [
            kind,
            swapped,
            np.asfortranarray(kind),
            np.asfortranarray(swapped),
            kind[:0],
            np.array(kind.flat[2]),
        ]

    with tf.Graph().as_default() as graph:
        names = [tf.placeholder(tf.as_dtype(as_saved(array).dtype)).op.name for array in arrays]
    for name, array in zip(names, arrays, strict=True):
        with (folder / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
    model = write_graph(graph.as_graph_def(), folder / "echo.pb")
    results = run_sluice(model, names, *(f"--feed={name}={folder / name}.npy" for name in names))
    for got, want in zip(results, arrays, strict=True):
        assert_same(got, want)


def check_same_results(model):
    """Both engines run a graph that has the input x, the node init, and outputs y, y_1..."""
    graph_def = read_graph(model)
    fetches = [
        f"{node.name}:0"
        for node in graph_def.node
        if node.name == "y" or node.name.startswith("y_")
    ]
    assert fetches
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    for x in INPUTS:
        with tf.Session(graph=graph) as session:
            session.run("init")
            expected = [session.run(fetches, {"x:0": x}) for _ in range(STEPS)][-1]
        results = run_sluice(
            model, fetches, "--init=init", f"--feed=x={x.tolist()}", f"--steps={STEPS}"
        )
        for got, want in zip(results, expected, strict=True):
            assert_same(got, want, tolerance=1e-5)


def canonical(graph_def):
    """The graph apart from the order of its nodes and the way its tensors are spelt."""
    graph_def.node.sort(key=lambda node: node.name)
    for node in graph_def.node:
        for value in node.attr.values():
            if value.HasField("tensor") and not tf.as_dtype(value.tensor.dtype).is_quantized:
                value.tensor.CopyFrom(
                    tf.make_tensor_proto(tf.make_ndarray(value.tensor), value.tensor.dtype)
                )
    return text_format.MessageToString(graph_def)


def check_saved_unchanged(model):
    for suffix in SUFFIXES:
        copy = model.with_name("copy" + suffix)
        call(WRITE_GRAPHS, model, copy)
        assert canonical(read_graph(copy)) == canonical(read_graph(model))


def constants(_):
    dtypes = [
        tf.half,
        tf.bfloat16,
        tf.float32,
        tf.float64,
        tf.complex64,
        tf.complex128,
        tf.int8,
        tf.int16,
    ]
    dtypes += [tf.int32, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64]
    values = [
        tf.constant(given, dtype, [2, 2]) for dtype in dtypes for given in (3, [1, 2], [1, 2, 3, 4])
    ]
    return [
        *values,
        tf.constant([True, False]),
        tf.constant([b"\xff", b"a\0b"]),
        tf.constant(-np.inf),
    ]


def resource_variables(x):
    return [tf.Variable([1.0, 2, 3], use_resource=True).assign_add(x)]


def reference_variables(x):
    return [tf.assign_add(tf.Variable([1.0, 2, 3], use_resource=False), x)]


def branches(x):
    count = tf.Variable(0.0, use_resource=True)
    return [tf.cond(tf.reduce_sum(x) > 0, lambda: x * count.assign_add(1), lambda: -x)]


def loops(x):
    def step(i, value):
        return i + 1, tf.cond(i < 2, lambda: value + x, lambda: value * 0.5)

    return tf.while_loop(lambda i, _: i < 4, step, [0, x])


def calls(x):
    inner = tf.function(lambda value: tf.unstack(value * 2)[::-1])
    return tf.function(lambda value: inner(value + 1))(x)


def foreign_ops(x):
    dataset = tf.data.Dataset.range(3).map(lambda n: n + 1)
    case = tf.switch_case(tf.size(x), [lambda: x, lambda: -x])
    return [
        tf.data.make_one_shot_iterator(dataset).get_next(),
        tf.bitcast(tf.constant([1, 2], tf.int8), tf.qint8),
        case,
    ]


def tensorflow_graph(build, path, *, frames=False):
    (tf.disable_control_flow_v2 if frames else tf.enable_control_flow_v2)()
    with tf.Graph().as_default() as graph:
        for result in build(tf.placeholder(tf.float32, [3], "x")):
            tf.identity(result, "y")
        tf.global_variables_initializer()
    return write_graph(graph.as_graph_def(add_shapes=True), path)


def checks(folder):
    for version in (1, 2, 3):
        yield f".npy version {version}", partial(check_arrays, folder, (version, 0))
    for suffix in SUFFIXES:
        for build in (constants, resource_variables, reference_variables, branches, loops, calls):
            model = tensorflow_graph(build, folder / (build.__name__ + suffix))
            yield f"run {model.name}", partial(check_same_results, model)
            yield f"save {model.name}", partial(check_saved_unchanged, model)
        for model in (
            tensorflow_graph(foreign_ops, folder / f"foreign_ops{suffix}"),
            tensorflow_graph(loops, folder / f"frames{suffix}", frames=True),
        ):
            yield f"save {model.name}", partial(check_saved_unchanged, model)

    built = folder / "built"
    built.mkdir()
    yield "build graphs in C++", partial(call, WRITE_GRAPHS, built)
    for model in sorted(built.iterdir()):
        yield f"run built/{model.name}", partial(check_same_results, model)


def main():
    tf.logging.set_verbosity(tf.logging.ERROR)
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, check in checks(Path(folder)):
            try:
                check()
                passed += 1
            except Exception:
                failed += 1
                print(f"FAIL {name}\n{traceback.format_exc(limit=-2)}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
