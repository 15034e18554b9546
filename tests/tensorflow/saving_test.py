"""Exchanges checkpoints, meta graphs and SavedModels with TensorFlow, in both directions.

tools/bazel build //tools:sluice //tests/tensorflow:write_models
python -B tests/tensorflow/saving_test.py bazel-bin/tools/sluice
"""

import json
import shlex
import shutil
import sys
from functools import partial

from harness import SLUICE, assert_same, call, main, run

# isort: split
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2, saver_pb2

v1 = tf.compat.v1
X = np.float32([[1, -2], [0.5, 3], [0, 1]])


def tensors_in(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    return {name: reader.get_tensor(name) for name in sorted(reader.get_variable_to_shape_map())}


def assert_same_checkpoint(ours, theirs):
    got, want = tensors_in(ours), tensors_in(theirs)
    for name, value in want.items():
        assert np.array_equal(got[name], value), name


def run_graph_def(path, feeds, fetches):
    with v1.Session(graph=tf.Graph()) as session:
        v1.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
        return session.run(fetches, feeds)


def our_models(folder):
    call(SLUICE.parents[1] / "tests/tensorflow/write_models", folder)
    prefix = tf.train.latest_checkpoint(folder / "run")
    assert prefix == str(folder / "run/model-2")
    assert list(tensors_in(prefix)["words"]) == [b"two", b"", b"words"]
    want = run(prefix, {"x": X}, ["y"])

    with v1.Session(graph=tf.Graph()) as session:
        saver = v1.train.import_meta_graph(prefix + ".meta")
        saver.restore(session, prefix)
        assert_same(session.run(["y:0"], {"x:0": X}), want)
        assert [loss.name for loss in v1.get_collection("losses")] == ["loss:0"]
        assert {"table:0", "layer/weights:0"} <= {v.name for v in v1.trainable_variables()}
        assert "number:0" not in {v.name for v in v1.trainable_variables()}
        for _ in range(3):
            session.run("train", {"x:0": X})
        trained = session.run(["loss:0"], {"x:0": X})
        saver.save(session, str(folder / "theirs/model"))
    assert_same(run(prefix, {"x": X}, ["loss"], "--target=train", "--steps=4"), trained, 1e-4)
    assert_same(run(folder / "theirs", {"x": X}, ["loss"]), trained)

    with v1.Session(graph=tf.Graph()) as session:
        v1.saved_model.load(session, ["serve"], str(folder / "export"))
        assert_same(session.run(["y:0"], {"x:0": X}), want)
    loaded = tf.saved_model.load(folder / "export")
    assert_same([loaded.signatures["serving_default"](x=tf.constant(X))["y"]], want)
    assert_same(run_graph_def(folder / "frozen.pb", {"x:0": X}, ["y:0"]), want)


def their_checkpoint(folder, version, resources):
    """Sharded over two devices, with variables that are partitioned along either axis."""
    random = np.random.default_rng(0)
    config = v1.ConfigProto(device_count={"CPU": 2})
    with v1.Session(graph=tf.Graph(), config=config) as session:
        fetches = []
        for index, (dtype, shape, axis) in enumerate(
            [("float32", [20000, 2], 0), ("int64", [3, 200, 2], 1), ("float64", [], None)]
            + [(name, [2, 3], None) for name in ("float16", "int8", "bool", "complex64")]
        ):
            with tf.device(f"/cpu:{index % 2}"):
                variable = v1.get_variable(
                    f"v{index}",
                    shape,
                    dtype,
                    lambda shape, dtype, **_: random.integers(0, 99, shape).astype(dtype.name),
                    partitioner=None if axis is None else v1.fixed_size_partitioner(3, axis),
                    use_resource=resources,
                )
            fetches.append(tf.identity(variable))
        fetches.append(tf.identity(v1.Variable(["a", "", "x" * 200], use_resource=resources)))
        session.run(v1.global_variables_initializer())
        want = session.run(fetches)
        saver = v1.train.Saver(sharded=True, write_version=version)
        (folder / "run").mkdir()
        saver.save(session, str(folder / "run/model"))
    names = [fetch.name for fetch in fetches]
    assert_same(run(folder / "run/model.meta", {}, names), want, 0)

    # A variable that is whole in the graph, and in slices in the checkpoint.
    with tf.Graph().as_default() as graph:
        v1.get_variable("v1", [3, 200, 2], tf.int64)
    (folder / "whole.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assert_same(run(folder / "whole.pb", {}, ["v1"], "--checkpoint", folder / "run"), want[1:2])

    call(SLUICE, "convert", folder / "run", "-o", folder / "export")
    assert_same([tensors_in(folder / "export/variables/variables")["v0"]], want[:1], 0)
    if version == saver_pb2.SaverDef.V2:
        with v1.Session(graph=tf.Graph(), config=config) as session:
            v1.saved_model.load(session, ["serve"], str(folder / "export"))
            assert_same(session.run(names), want, 0)


def object_keys(folder):
    layer = tf.Module()
    layer.kernel = tf.Variable([1.0, 2.0], name="dense/kernel")
    tf.train.Checkpoint(layer=layer, step=tf.Variable(3.0)).save(folder / "ckpt")
    with tf.Graph().as_default() as graph:
        v1.get_variable("dense/kernel", [2])
        v1.get_variable("step", [])
    (folder / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    got = run(folder / "model.pb", {}, ["dense/kernel", "step"], "--checkpoint", folder)
    assert_same(got, [np.float32([1, 2]), np.float32(3)])
    listed = json.loads(call(SLUICE, "inspect", folder, "--json"))["tensors"]
    assert {row["name"]: row["shape"] for row in listed} == dict(tf.train.list_variables(folder))


def version_1_model(folder, as_text):
    """Two tagged graphs, an asset, and an init op that reads it into a table."""
    (folder / "words.txt").write_text("zero\none\ntwo\n")
    builder = v1.saved_model.Builder(str(folder / "model"))
    with v1.Session(graph=tf.Graph()) as session:
        word = v1.placeholder(tf.string, [None])
        words = tf.lookup.TextFileInitializer(
            str(folder / "words.txt"), tf.string, -2, tf.int64, -1
        )
        scale = v1.Variable(10, dtype=tf.int64, use_resource=False)
        number = tf.lookup.StaticHashTable(words, -1).lookup(word) * scale
        session.run(scale.initializer)
        builder.add_meta_graph_and_variables(session, ["train"])
        signature = v1.saved_model.predict_signature_def({"word": word}, {"number": number})
        builder.add_meta_graph(
            ["serve"],
            {"serving_default": signature},
            v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=v1.tables_initializer(),
        )
    builder.save(as_text)
    (folder / "words.txt").unlink()
    feeds, want = {"word": ["two", "six"]}, [np.int64([20, -10])]
    assert_same(run(folder / "model", feeds, ["number"], "--signature=serving_default"), want)
    assert "signatures" not in json.loads(
        call(SLUICE, "inspect", folder / "model", "--tag=train", "--json")
    )

    call(SLUICE, "convert", folder / "model", "-o", folder / "again")
    shutil.rmtree(folder / "model")
    loaded = tf.saved_model.load(folder / "again")
    assert_same([loaded.signatures["serving_default"](tf.constant(feeds["word"]))["number"]], want)


class Recurrent(tf.Module):
    """Reads variables in a call, a loop and a branch."""

    def __init__(self):
        self.weights = tf.Variable([[0.5, -1], [2, 0.25]])
        self.table = tf.Variable([[1.0, 2], [3, 4], [5, 6]])
        self.calls = tf.Variable(0, trainable=False)

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def __call__(self, x):
        for i in tf.range(3):
            x = tf.tanh(x @ self.weights + tf.gather(self.table, i))
        return {"y": x @ self.weights if tf.reduce_sum(x) > 0 else x - self.table[0]}

    @tf.function(input_signature=[])
    def count(self):
        return {"calls": self.calls.assign_add(1)}


def version_2_model(folder):
    module = Recurrent()
    model = folder / "model"
    tf.saved_model.save(module, model, {"serving_default": module.__call__, "count": module.count})
    want = [module(X)["y"]]
    assert_same(run(model, {"x": X}, ["y"], "--signature=serving_default"), want)
    assert call(SLUICE, "run", model, "--signature=count", "--steps=3") == "calls = 3\n"
    report = json.loads(call(SLUICE, "inspect", model, "--json"))
    assert call(SLUICE, *shlex.split(report["command"])[1:]).startswith("y =")

    call(SLUICE, "convert", model, "-o", folder / "again")
    assert_same([tf.saved_model.load(folder / "again")(X)["y"]], want)
    assert_same_checkpoint(folder / "again/variables/variables", model / "variables/variables")
    before, after = (
        saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
        for path in (model, folder / "again")
    )
    for each in (before, after):
        each.meta_graphs[0].graph_def.node.sort(key=lambda node: node.name)
    assert before == after

    call(SLUICE, "convert", model, "--freeze", "-o", folder / "frozen.pb")
    tensors = report["signatures"]["serving_default"]
    feeds, fetches = {tensors["inputs"][0]["note"]: X}, [tensors["outputs"][0]["note"]]
    assert_same(run_graph_def(folder / "frozen.pb", feeds, fetches), want)
    assert_same(run(folder / "frozen.pb", feeds, fetches), want)
    refusal = call(
        SLUICE, "convert", model, "--freeze", "--signature=count", "-o", folder / "x.pb", fails=True
    )
    assert "cannot be frozen" in refusal


def mutable_table(folder):
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    module.table.insert(["a", "b"], [1, 2])
    module.find = tf.function(lambda: module.table.lookup(tf.constant(["a", "b", "c"])), [])
    module.add = tf.function(lambda: (module.table.insert(["c"], [3]), tf.constant(0))[1], [])
    tf.saved_model.save(
        module, folder / "model", {"serving_default": module.find, "add": module.add}
    )
    assert call(SLUICE, "run", folder / "model") == "output_0 = [1 2 -1]\n"

    report = json.loads(call(SLUICE, "inspect", folder / "model", "--json"))
    add = report["signatures"]["add"]["outputs"][0]["note"]
    call(SLUICE, "convert", folder / "model", "--init", add, "-o", folder / "again")
    loaded = tf.saved_model.load(folder / "again")
    assert_same([loaded.find()], [[1, 2, 3]])


def saver_nodes(folder):
    """A graph's own save and restore nodes touch only the files that the user allows."""
    with v1.Session(graph=tf.Graph()) as session:
        v1.Variable(X, name="x")
        v1.Variable(["a", "bc"], name="words")
        saver = v1.train.Saver(sharded=True)
        session.run(v1.global_variables_initializer())
        (folder / "theirs").mkdir()
        saver.save(session, str(folder / "theirs/model"))
        (folder / "model.pb").write_bytes(session.graph_def.SerializeToString())
    names = saver.saver_def
    command = [SLUICE, "run", folder / "model.pb"]

    restore = [
        f"--feed={names.filename_tensor_name}={folder}/theirs/model",
        "--fetch=save/RestoreV2:1",
    ]
    assert "--allow-read" in call(*command, *restore, fails=True)
    assert_same(
        run(
            folder / "model.pb",
            {},
            ["save/RestoreV2:1"],
            restore[0],
            "--allow-read",
            folder / "theirs",
        ),
        [X],
    )

    save = [
        f"--feed={names.filename_tensor_name}={folder}/ours/model",
        "--init=init",
        f"--target={names.save_tensor_name}",
    ]
    assert "--allow-write" in call(*command, *save, fails=True)
    assert "--allow-write" in call(*command, *save, "--allow-read", folder, fails=True)
    assert not (folder / "ours").exists()
    call(*command, *save, "--allow-write", folder / "ours")
    assert_same_checkpoint(folder / "ours/model", folder / "theirs/model")


if __name__ == "__main__":
    v1.logging.set_verbosity(v1.logging.ERROR)
    formats = saver_pb2.SaverDef
    checks = {
        "what Sluice saves": our_models,
        "V2 checkpoint": partial(their_checkpoint, version=formats.V2, resources=True),
        "V1 checkpoint": partial(their_checkpoint, version=formats.V1, resources=False),
        "object-based checkpoint": object_keys,
        "TensorFlow 1 SavedModel": partial(version_1_model, as_text=False),
        "TensorFlow 1 SavedModel as text": partial(version_1_model, as_text=True),
        "TensorFlow 2 SavedModel": version_2_model,
        "mutable table": mutable_table,
        "saver nodes": saver_nodes,
    }
    sys.exit(main(checks))
