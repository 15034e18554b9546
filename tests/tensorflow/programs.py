"""Runs whole graphs that TensorFlow builds in both engines, and compares the results.

A program is a function from the placeholder x, a float64 matrix, to a list of tensors. It is run
with a fixed and an open shape, on two inputs, for two steps after the global initializer.
"""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow.compat.v1 as tf

INPUTS = [
    np.array([[0.3, 0.7], [0.9, -0.4], [0.5, 1.1]]),
    np.array([[-2, 0.2], [-1, -0.8], [0, 1]]),
]
STEPS = 2
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-10}
# Its optimizer's passes take longer than all the rest, and change nothing.
PLAIN = tf.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})


def check(sluice, program, shape, folder):
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float64, shape, "x")
        fetches = [tf.convert_to_tensor(y).name for y in tf.nest.flatten(program(x))]
        init = tf.global_variables_initializer()
    model = folder / "graph.pb"
    model.write_bytes(graph.as_graph_def().SerializeToString())
    for value in INPUTS:
        with tf.Session(graph=graph, config=PLAIN) as session:
            session.run(init)
            expected = [session.run(fetches, {x: value}) for _ in range(STEPS)][-1]
        np.save(folder / "x.npy", value)
        flags = [
            f"--init={init.name}",
            f"--feed=x={folder}/x.npy",
            f"--steps={STEPS}",
            f"--out={folder}",
        ]
        command = [sluice, "run", model, *flags, *(f"--fetch={name}" for name in fetches)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode == 0, done.stderr
        for index, (name, want) in enumerate(zip(fetches, expected, strict=True)):
            got = np.load(folder / f"{index}.npy")
            tolerance = TOLERANCES.get(got.dtype.name, 0)
            np.testing.assert_allclose(got, want, tolerance, tolerance, err_msg=name, strict=True)


def main(programs):
    """Each of `programs` comes with a name, and whether to use TensorFlow 2's control flow."""
    tf.logging.set_verbosity(tf.logging.ERROR)
    sluice, *only = sys.argv[1:]
    passed = failed = 0
    for name, program, is_functional in programs:
        if only and not any(part in name for part in only):
            continue
        tf.enable_control_flow_v2() if is_functional else tf.disable_control_flow_v2()
        for shape in ([3, 2], [None, 2]):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    check(sluice, program, shape, Path(folder))
                    passed += 1
                except Exception:
                    failed += 1
                    print(f"FAIL {name} {shape}\n{traceback.format_exc(limit=-1)}", flush=True)
    print(f"{passed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
