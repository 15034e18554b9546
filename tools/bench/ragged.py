"""Times ragged and string ops in Sluice and in TensorFlow, on rows whose lengths change each run.

Each engine builds the expression with its own API, and is timed from C++. Prints a Markdown table,
and exits with status 1 if Sluice is slower anywhere.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from compare import CACHE, KEEP_FREED_MEMORY, THREADS

# For each number of rows: the longest row, and how many inputs take turns. The small inputs have
# more different sizes than a plan keeps bindings for.
SIZES = {10: (100, 512), 1_000_000: (8, 2)}

# By the kind of input. ragged_timer.cc has the same expressions.
EXPRESSIONS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "numbers": {
        "add": lambda x: x + 2,
        "scale_rows": lambda x: x * tf.cast(x.row_lengths(), tf.float32)[:, None],
        "sum": lambda x: tf.reduce_sum(x, 1),
        "mean": lambda x: tf.reduce_mean(x, 1),
        "softmax": tf.nn.softmax,
        "concat": lambda x: tf.concat([x, x], 0),
        "concat_rows": lambda x: tf.concat([x, x], 1),
        "tile": lambda x: tf.tile(x, [1, 2]),
        "slice": lambda x: x[:, :2],
        "gather": lambda x: tf.gather(x, tf.range(x.nrows() - 1, -1, -1)),
        "to_dense": lambda x: x.to_tensor(),
    },
    "words": {
        "substr": lambda x: tf.strings.substr(x, 0, 2),
        "length": tf.strings.length,
        "upper": tf.strings.upper,
        "hash": lambda x: tf.strings.to_hash_bucket_fast(x, 1000),
        "to_number": tf.strings.to_number,
        "join": lambda x: tf.strings.reduce_join(x, 1, separator=" "),
        "ngrams": lambda x: tf.strings.ngrams(x, 2),
    },
    "lines": {
        "split": tf.strings.split,
        "regex": lambda x: tf.strings.regex_replace(x, "[13]+", "_"),
    },
}


def sample(kind: str, rows: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    """One input's arrays, by placeholder. A word is a number of one to six digits."""
    lengths = random.integers(0, SIZES[rows][0] + 1, rows)
    splits = np.concatenate([[0], np.cumsum(lengths)])
    if kind == "numbers":
        return {"values": random.random(splits[-1], np.float32), "splits": splits}
    vocabulary = (10 ** random.uniform(0, 6, 1000)).astype(int).astype("S6")
    words = random.choice(vocabulary, splits[-1])
    if kind == "words":
        return {"values": words, "splits": splits}
    lines = tf.strings.unsorted_segment_join(words, np.repeat(np.arange(rows), lengths), rows, " ")
    return {"values": lines.numpy().astype("S")}


def write_graph(kind: str, names: list[str], path: Path) -> list[str]:
    """Returns the flags that fetch each expression in turn."""
    flags = []
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(
            tf.float32 if kind == "numbers" else tf.string, [None], "values"
        )
        if kind != "lines":
            splits = tf.compat.v1.placeholder(tf.int64, [None], "splits")
            x = tf.RaggedTensor.from_row_splits(x, splits, validate=False)
        for name in names:
            for part in tf.nest.flatten(EXPRESSIONS[kind][name](x), expand_composites=True):
                flags += ["--fetch", tf.identity(part).name]
            flags.append("--next")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return flags[:-1]


def medians(command: list[Any], environment: dict[str, str]) -> list[float]:
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return [json.loads(line)["median_us"] for line in output.splitlines()]


def measure(
    timer: Path, kind: str, names: list[str], rows: int, seconds: str
) -> list[tuple[float, float]]:
    """Sluice's and TensorFlow's microseconds for each name."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        files, feeds = [], []
        for turn in range(SIZES[rows][1]):
            for placeholder, array in sample(kind, rows, random).items():
                files.append(Path(folder, f"{placeholder}{turn}.npy"))
                np.save(files[-1], array)
                feeds += ["--feed", f"{placeholder}={files[-1]}"]
        model = Path(folder, "graph.pb")
        flags = [*feeds, *write_graph(kind, names, model), "--seconds", seconds]
        flags += ["--threads", THREADS, "--inter-threads", "-1"]
        tuning = KEEP_FREED_MEMORY | {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
        ours = medians([timer, seconds, *files, "--", *names], KEEP_FREED_MEMORY)
        return list(zip(ours, medians([CACHE / "c_api_timer", model, *flags], tuning), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", type=Path, help="the program //tools/bench:ragged_timer")
    parser.add_argument("names", nargs="*", help="the expressions to time; all by default")
    parser.add_argument("--seconds", default="0.1", help="the least time for each measurement")
    arguments = parser.parse_args()

    print("| Op | 10 rows, µs | TensorFlow | Speed-up | A million, ms | TensorFlow | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    is_slower = False
    for kind, expressions in EXPRESSIONS.items():
        names = [name for name in expressions if name in (arguments.names or expressions)]
        if not names:
            continue
        results = [measure(arguments.timer, kind, names, rows, arguments.seconds) for rows in SIZES]
        for name, *pairs in zip(names, *results, strict=True):
            cells = [
                f"{ours / unit:.1f} | {theirs / unit:.1f} | {theirs / ours:.1f}"
                for unit, (ours, theirs) in zip((1, 1000), pairs, strict=True)
            ]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
            is_slower |= any(ours > theirs for ours, theirs in pairs)
    return int(is_slower)


if __name__ == "__main__":
    sys.exit(main())
