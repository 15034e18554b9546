#!/usr/bin/env python3
"""Times TensorFlow on the stream of shapes in scaling.cc. Usage: new_shapes.py MODEL.pb"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions


def main(model: Path) -> None:
    images = [np.ones((1, 8 + i * 77 % 200, 32, 3), np.float32) for i in range(200)]
    with tf.Graph().as_default():
        tf.import_graph_def(tf.GraphDef.FromString(model.read_bytes()), name="")
        with tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=-1)) as session:
            call = session._make_callable_from_options(CallableOptions(feed=["x:0"], fetch=["y:0"]))
            call(np.ones((1, 4, 32, 3), np.float32))
            for sight in ("first", "second"):
                start = perf_counter()
                for image in images:
                    call(image)
                micros = (perf_counter() - start) * 1e6 / 200
                print(f"{sight} sight of 200 shapes: {micros:.0f} us a run")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
