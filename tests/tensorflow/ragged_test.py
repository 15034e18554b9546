"""Checks ragged tensors, strings and sparse tensors built in C++ against TensorFlow's Python API.

tools/bazel build //tools:sluice //tests/tensorflow:write_ragged
python -B tests/tensorflow/ragged_test.py bazel-bin/tools/sluice

Sluice and TensorFlow each run the graph that write_ragged.cc saves. Both must give what the
expression of the same name gives here, and the gradients that finite differences of it give.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow as tf

Ragged = tf.RaggedTensor
STEP = 1e-6


def numbers(r, v, n, d):
    ids = tf.cast(tf.abs(r), tf.int32) % 4
    return {
        "chain": lambda: tf.where(r > 0, tf.exp(r), r * r) + tf.minimum(r, 1),
        "column": lambda: r * d[:, :1],
        "channels": lambda: v + d[0],
        "per_row": lambda: v * d[:, None],
        "mixed_ranks": lambda: v - tf.expand_dims(r, 2),
        "centered": lambda: n - tf.reduce_sum(n, 2, keepdims=True),
        "sum_0": lambda: tf.reduce_sum(n, 0),
        "sum_1": lambda: tf.reduce_sum(n, 1),
        "sum_02": lambda: tf.reduce_sum(v, [0, 2]),
        "max_all": lambda: tf.reduce_max(n),
        "min_0": lambda: tf.reduce_min(r, 0),
        "prod_1": lambda: tf.reduce_prod(r, 1),
        "mean_0": lambda: tf.reduce_mean(v, 0),
        "mean_2": lambda: tf.reduce_mean(v, -1),
        "any": lambda: tf.reduce_any(n > 0, 2),
        "all": lambda: tf.reduce_all(r > 0, 1),
        "softmax": lambda: tf.nn.softmax(r),
        "segments": lambda: tf.math.unsorted_segment_sum(r, [2, 0, 0, 2], 3),
        "concat_0": lambda: tf.concat([n, n * 2], 0),
        "concat_1": lambda: tf.concat([r, d, r], 1),
        "concat_2": lambda: tf.concat([n, n + 1], 2),
        "stack_0": lambda: tf.stack([r, r * 2]),
        "stack_1": lambda: tf.stack([r, d], 1),
        "tile": lambda: tf.tile(n, [2, 3, 2]),
        "tile_none": lambda: tf.tile(r, [1, 0]),
        "reverse": lambda: tf.reverse(n, [0, 2]),
        "gather_rows": lambda: tf.gather(n, [2, 0, 2]),
        "embed": lambda: tf.gather(d, ids),
        "gather_batch": lambda: tf.gather(d, ids % 3, batch_dims=1),
        "one_hot": lambda: tf.one_hot(ids, 4),
        "matmul": lambda: tf.ragged.map_flat_values(tf.matmul, v, d, transpose_b=True),
        "map": lambda: n * n,
        "map_sum": lambda: tf.reduce_sum(r, 1),
        "row": lambda: n[-1],
        "element": lambda: n[0, 0, 1:],
        "slices": lambda: n[1:, ::-1, -2:],
        "steps": lambda: r[::2, -1:0:-2],
        "ellipsis": lambda: v[..., 1, None],
        "mask": lambda: tf.ragged.boolean_mask(n, n > 0),
        "padded": lambda: n.to_tensor(d[0, 0]),
        "cut": lambda: v.to_tensor(shape=[5, 2, 3]),
        "unpadded": lambda: Ragged.from_tensor(d, [1, 0, 5, 2]),
        "ranges": lambda: tf.ragged.range(r.row_lengths()),
        "row_ids": r.value_rowids,
        "buckets": lambda: r.with_values(
            tf.raw_ops.Bucketize(input=r.values, boundaries=[-1, 0.5])
        ),
    }


def sparse(r, d):
    ops = tf.sparse
    x, y, z = r.to_sparse(), ops.from_dense(tf.nn.relu(d)), ops.from_dense(tf.nn.relu(d * d - 1))
    segments = d, [3, 0, 3], [0, 0, 2]
    return {
        "sparse_dense": lambda: ops.to_dense(x, d[1, 1]),
        "sparse_ragged": lambda: tf.ragged.boolean_mask(d, d > 0),
        "sparse_add": lambda: ops.to_dense(ops.add(y, z)),
        "sparse_add_dense": lambda: ops.add(y, d),
        "sparse_mul": lambda: (y * d[0]).values,
        "sparse_matmul": lambda: ops.sparse_dense_matmul(y, tf.transpose(d)),
        "sparse_sum": lambda: ops.reduce_sum(x, -1),
        "sparse_softmax": lambda: ops.softmax(x).values,
        "sparse_concat": lambda: ops.to_dense(ops.concat(1, [x, y])),
        "sparse_slice": lambda: ops.to_dense(ops.slice(y, [1, 1], [2, 5])),
        "sparse_reshape": lambda: ops.to_dense(ops.reshape(y, [2, -1])),
        "sparse_fill": lambda: ops.fill_empty_rows(x, d[0, 1])[0].values,
        "segment_sum": lambda: ops.segment_sum(*segments, num_segments=4),
        "segment_mean": lambda: ops.segment_mean(*segments),
        "segment_root": lambda: ops.segment_sqrt_n(*segments),
    }


def text(lines, examples):
    ops = tf.strings
    words = ops.split(lines)
    features = {
        "age": tf.io.FixedLenFeature([], tf.int64, -1),
        "pairs": tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int64),
        "tags": tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int64),
    }
    parsed = tf.io.parse_example(examples, features)
    pairs = parsed["pairs"]
    return parsed | {
        "pairs": Ragged.from_row_splits(tf.reshape(pairs.values, [-1, 2]), pairs.row_splits // 2),
        "words": words,
        "split_ragged": ops.split(words, "o", 1),
        "split_scalar": ops.split(lines[0]),
        "characters": ops.unicode_split(words, "UTF-8"),
        "bytes": ops.bytes_split(lines),
        "joined": ops.reduce_join(ops.join([words, ops.upper(words)], "="), 1, separator=" "),
        "lengths": ops.length(words, "UTF8_CHAR"),
        "cleaned": ops.regex_replace(ops.lower(ops.strip(lines)), "[[:punct:]]", ""),
        "matches": ops.regex_full_match(words, "[a-z]+"),
        "ngrams": ops.ngrams(words, [1, 2], pad_values=("^", "$")),
        "hashes": ops.to_hash_bucket_fast(words, 1000),
        "keyed_hashes": ops.to_hash_bucket_strong(words, 1000, [1, 2]),
        "code_points": ops.unicode_decode(words, "UTF-8"),
        "base64": words.with_values(tf.io.decode_raw(ops.substr(words.values, 0, 1), tf.uint8)),
        "cross": tf.ragged.cross([words, lines[:, None]]),
        "hashed_cross": tf.ragged.cross_hashed([words, words], 100),
    }


def parts(x):
    """The flat values of a tensor, and then its row splits."""
    return [x.flat_values, *x.nested_row_splits] if isinstance(x, Ragged) else [x]


def differentiable(inputs):
    return numbers(**inputs) | sparse(inputs["r"], inputs["d"])


def slope(name, inputs, key):
    """The gradient of the sum of an expression's sines, along a random direction, and that."""
    x = inputs[key]
    direction = np.random.default_rng(1).normal(size=parts(x)[0].shape)
    step = x.with_flat_values(direction) if isinstance(x, Ragged) else direction
    low, high = (
        np.sin(parts(differentiable(inputs | {key: x + step * size})[name]())[0]).sum()
        for size in (-STEP, STEP)
    )
    return (high - low) / (2 * STEP), direction


def sample_inputs():
    normal = np.random.default_rng(4).normal
    inputs = {
        "r": Ragged.from_row_lengths(normal(0, 2, 9), [4, 0, 3, 2]),
        "v": Ragged.from_row_lengths(normal(0, 2, (9, 3)), [4, 0, 3, 2]),
        "n": Ragged.from_nested_row_lengths(normal(0, 2, 10), [[2, 0, 3], [3, 1, 0, 4, 2]]),
        "d": tf.constant(normal(0, 2, (4, 3))),
    }
    features = [
        {"age": {"int64_list": {"value": [30]}}, "pairs": {"float_list": {"value": [1, 2, 3, 4]}}},
        {"tags": {"bytes_list": {"value": [b"x", b"yz"]}}},
    ]
    examples = [tf.train.Example(features={"feature": f}).SerializeToString() for f in features]
    lines = [" Hello, foolish  world! ", "", "añb€ go"]
    return inputs, {"lines": tf.constant(lines), "examples": tf.constant(examples)}


def run_in_sluice(sluice, model, feeds, fetches):
    command = [sluice, "run", model, "--out", model.parent]
    for index, (name, value) in enumerate(feeds.items()):
        path = model.parent / f"feed{index}.npy"
        np.save(path, value.astype("S") if value.dtype == object else value)
        command += ["--feed", f"{name}={path}"]
    subprocess.run(command + [f"--fetch={name}" for name in fetches], check=True, timeout=120)
    return [np.load(model.parent / f"{i}.npy") for i in range(len(fetches))]


def run_in_tensorflow(graph, feeds, fetches):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph, name="")
        return session.run(fetches, feeds)


def same(got, want):
    got, want = np.asarray(got), np.asarray(want)
    if want.dtype.kind in "SO":
        return got.tolist() == want.tolist()
    alike = (got.dtype, got.shape) == (want.dtype, want.shape)
    return alike and np.allclose(got, want, 1e-9, 1e-12)


def main(sluice):
    inputs, strings = sample_inputs()
    feeds = {}
    for name, x in (inputs | strings).items():
        names = [f"{name}/values", f"{name}/row_splits_0", f"{name}/row_splits_1"]
        for key, part in zip(names if isinstance(x, Ragged) else [name], parts(x), strict=False):
            feeds[f"{key}:0"] = part.numpy()

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "ragged.pb")
        subprocess.run(
            [Path(sluice).parents[1] / "tests/tensorflow/write_ragged", model], check=True
        )
        graph = tf.compat.v1.GraphDef.FromString(model.read_bytes())
        tensors = {
            node.name.removeprefix("result/"): [
                f"{node.name}:{i}" for i in range(1, len(node.input)) or [0]
            ]
            for node in graph.node
            if node.name.startswith("result/")
        }
        fetches = tf.nest.flatten(tensors)
        runs = {
            "Sluice": run_in_sluice(sluice, model, feeds, fetches),
            "TensorFlow": run_in_tensorflow(graph, feeds, fetches),
        }
    results = {engine: tf.nest.pack_sequence_as(tensors, flat) for engine, flat in runs.items()}

    outcomes = {}
    expected = {name: compute() for name, compute in differentiable(inputs).items()}
    for name, want in (expected | text(**strings)).items():
        for engine, got in results.items():
            matches = len(got[name]) == len(parts(want)) and all(map(same, got[name], parts(want)))
            outcomes[f"{name} in {engine}: got {got[name]}, not {want}"] = matches
        for key in inputs if want.dtype == tf.float64 else []:
            wanted, direction = slope(name, inputs, key)
            for engine, got in results.items():
                along = np.sum(got.get(f"{name}_by_{key}", [0])[0] * direction)
                label = f"{name} by {key} in {engine}: got {along}, not {wanted}"
                outcomes[label] = np.isclose(along, wanted, 1e-5, 1e-6)
    failures = [f"FAILED {label}" for label, passed in outcomes.items() if not passed]
    print(*failures, f"{len(outcomes) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 2 else __doc__)
