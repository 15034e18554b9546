"""Asks TensorBoard's web application what it finds in Sluice's event files.

tools/bazel build //tools:sluice //tests/tensorflow:write_events
python -B tests/tensorflow/tensorboard_test.py bazel-bin/tools/sluice
"""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorboard.backend import application
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.plugins.core import core_plugin
from tensorboard.plugins.graph import graphs_plugin
from tensorboard.plugins.histogram import histograms_plugin
from tensorboard.plugins.image import images_plugin
from tensorboard.plugins.scalar import scalars_plugin
from tensorboard.plugins.text import text_plugin
from werkzeug.test import Client

WRITE_EVENTS = Path(sys.argv[1]).absolute().parents[1] / "tests/tensorflow/write_events"
PLUGINS = (
    core_plugin.CorePluginLoader(),
    graphs_plugin.GraphsPlugin,
    histograms_plugin.HistogramsPlugin,
    images_plugin.ImagesPlugin,
    scalars_plugin.ScalarsPlugin,
    text_plugin.TextPlugin,
)


class Board:
    """TensorBoard, without its socket and the thread that reloads."""

    def __init__(self, folder):
        self.folder = folder
        parser = argparse.ArgumentParser()
        PLUGINS[0].define_flags(parser)
        flags = parser.parse_args(["--logdir", str(folder)])
        self.events = plugin_event_multiplexer.EventMultiplexer(size_guidance={"tensors": 0})
        provider = data_provider.MultiplexerDataProvider(self.events, str(folder))
        self.client = Client(application.TensorBoardWSGIApp(flags, PLUGINS, provider))

    def reload(self):
        self.events.AddRunsFromDirectory(str(self.folder)).Reload()

    def get(self, route, **query):
        response = self.client.get(f"/data/plugin/{route}", query_string={"run": "train", **query})
        assert response.status_code == 200, response.text
        return response

    def curve(self, tag):
        return [(step, float(y)) for _, step, y in self.get("scalars/scalars", tag=tag).json]

    def image(self, tag):
        [entry] = self.get("images/images", tag=tag).json
        png = self.client.get(f"/data/plugin/images/individualImage?{entry['query']}").data
        return tf.io.decode_png(png).numpy()


def check_unfinished_run(board):
    assert board.curve("loss") == [(0, 1), (1, 0.5), (2, 0.25)]


def check_graph(board):
    shown = text_format.Parse(board.get("graphs/graph").text, tf.GraphDef())
    assert shown == tf.GraphDef.FromString((board.folder / "graph.pb").read_bytes())
    assert {"x", "y", "y/Assign", "init"} <= {node.name for node in shown.node}


def check_scalars(board):
    assert board.curve("loss")[2:] == [(2, 0.25), (2**40, np.inf)]
    assert board.curve('größe/"</script>"') == [(1, 7)]
    for thread in range(4):
        assert board.curve(f"thread/{thread}") == [(step, step) for step in range(200)]


def check_text(board):
    [entry] = board.get("text/text", tag="notes").json
    assert (entry["step"], entry["text"]) == (2, "<p>naïve <strong>bold</strong> 日本</p>")


def check_histograms(board):
    [(_, step, buckets)] = board.get("histograms/histograms", tag="squares").json
    counts, edges = np.histogram(np.arange(100) ** 2 - 50, bins=30)
    assert step == 3
    np.testing.assert_allclose(buckets, np.stack([edges[:-1], edges[1:], counts], 1), rtol=1e-6)
    assert board.get("histograms/histograms", tag="same").json[0][2] == [[2, 2, 2]]


def check_images(board):
    assert board.image("grey")[..., 0].tolist() == [[0, 0, 51], [153, 255, 255]]
    for channels in range(1, 5):
        pixels = 10 * np.arange(6 * channels).reshape(2, 3, channels)
        np.testing.assert_array_equal(board.image(f"channels/{channels}"), pixels)


def passes(check, board):
    try:
        board.reload()
        check(board)
    except Exception:
        print(f"FAIL {check.__name__}\n{traceback.format_exc(limit=-2)}", flush=True)
        return False
    return True


def main():
    with tempfile.TemporaryDirectory() as folder:
        board = Board(Path(folder))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([WRITE_EVENTS, folder], **pipes) as writer:
            writer.stdout.readline()
            results = [passes(check_unfinished_run, board)]
            writer.communicate(b"\n", timeout=60)
        results.append(writer.returncode == 0)
        for check in (check_graph, check_scalars, check_text, check_histograms, check_images):
            results.append(passes(check, board))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
