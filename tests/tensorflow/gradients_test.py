"""Runs the gradient graphs of tests/ops/gradients_test.cc in TensorFlow, and compares the results.

usage: gradients_test.py SLUICE, with //tests/ops:ops_test built beside it

That test checks the values. This one checks that the rules add only nodes that TensorFlow can run.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf

UNOPTIMIZED = tf.compat.v1.ConfigProto(
    graph_options={"rewrite_options": {"disable_meta_optimizer": True}}
)


def check(folder):
    """Says what is wrong with one graph, or returns None."""
    feeds = {f"{path.stem}:0": np.load(path) for path in folder.glob("feed*.npy")}
    ours = {f"{path.stem}:0": np.load(path) for path in folder.glob("result*.npy")}
    graph = tf.compat.v1.GraphDef.FromString((folder / "graph.pb").read_bytes())
    try:
        with tf.Graph().as_default(), tf.compat.v1.Session(config=UNOPTIMIZED) as session:
            tf.import_graph_def(graph, name="")
            theirs = session.run({name: name for name in ours}, feeds)
    except (tf.errors.OpError, ValueError) as error:
        return " ".join(getattr(error, "message", str(error)).split())[-400:]
    tolerance = 1e-3 if any(feed.dtype == "float32" for feed in feeds.values()) else 1e-6
    for name, value in ours.items():
        scale = np.abs(value).max(initial=1)
        if value.shape != theirs[name].shape or not np.allclose(
            value, theirs[name], 0, tolerance * scale
        ):
            return f"{name} is {value.ravel()[:4]} here and {theirs[name].ravel()[:4]} there"
    return None


def main(sluice):
    with tempfile.TemporaryDirectory() as scratch:
        writer = [Path(sluice).absolute().parents[1] / "tests/ops/ops_test", "[write_gradients]"]
        written = subprocess.run(writer, cwd=scratch, check=False).returncode == 0
        outcomes = {folder.name: check(folder) for folder in sorted(Path(scratch).iterdir())}
    outcomes["writing the graphs"] = None if written and outcomes else "see above"
    failures = [f"FAILED {name}: {problem}" for name, problem in outcomes.items() if problem]
    print(*failures, f"{len(outcomes) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
