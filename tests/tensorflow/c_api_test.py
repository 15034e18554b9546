"""Holds our C API against TensorFlow's headers, its files and its results.

tools/bazel build //tools:sluice //tools/c_api:libtensorflow.so.2
python -B tests/tensorflow/c_api_test.py bazel-bin/tools/sluice
"""

import ctypes as c
import os
import re
import sys
from functools import cache, partial
from pathlib import Path

from harness import SLUICE, assert_same, call, main, run

# isort: split
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2

v1 = tf.compat.v1
ROOT = Path(__file__).resolve().parents[2]
OUR_HEADERS = ROOT / "tools/c_api/include"
THEIR_HEADERS = Path(sys.prefix) / "include"
LIBRARY = SLUICE.parent / "c_api/libtensorflow.so.2"
INCLUDE = "#include <tensorflow/c/eager/c_api.h>\n"
X = np.float32([[1, -2], [0.5, 3]])


class Output(c.Structure):
    _fields_ = (("oper", c.c_void_p), ("index", c.c_int))


class Buffer(c.Structure):
    _fields_ = (("data", c.c_void_p), ("length", c.c_size_t), ("free", c.c_void_p))


@cache
def our_library():
    """Loaded in a namespace of its own, since TensorFlow has brought another build of RE2."""
    dlmopen, new_namespace = c.CDLL(None).dlmopen, c.c_long(-1)
    dlmopen.restype = c.c_void_p
    handle = dlmopen(new_namespace, bytes(LIBRARY), os.RTLD_NOW)
    assert handle, f"cannot load {LIBRARY}"
    return c.CDLL(str(LIBRARY), handle=handle)


class Client:
    """A graph and a Session of our library."""

    def __init__(self):
        self.status, self.graph = self.api("NewStatus"), self.api("NewGraph")
        self.session = self.checked("NewSession", self.graph, None)

    def api(self, name, *arguments, gives=None):
        function = getattr(our_library(), f"TF_{name}")
        function.restype = gives or c.c_void_p
        return function(*arguments) if gives else c.c_void_p(function(*arguments))

    def checked(self, name, *arguments):
        result = self.api(name, *arguments, self.status)
        if message := self.api("Message", self.status, gives=c.c_char_p):
            raise RuntimeError(message.decode())
        return result

    def load(self, graph, prefix=""):
        data = graph.as_graph_def().SerializeToString()
        options = self.api("NewImportGraphDefOptions")
        self.api("ImportGraphDefOptionsSetPrefix", options, prefix.encode())
        buffer = self.api("NewBufferFromString", data, len(data))
        self.checked("GraphImportGraphDef", self.graph, buffer, options)

    def output(self, name):
        node, _, index = name.partition(":")
        return Output(self.api("GraphOperationByName", self.graph, node.encode()), int(index or 0))

    def tensor(self, value):
        if isinstance(value, Path):
            tensor = self.api("AllocateTensor", tf.string.as_datatype_enum, None, 0, 24)
            self.api("StringCopy", self.api("TensorData", tensor), bytes(value), len(bytes(value)))
            return tensor
        dtype = tf.as_dtype(value.dtype).as_datatype_enum
        tensor = self.api("AllocateTensor", dtype, value.ctypes.shape, value.ndim, value.nbytes)
        c.memmove(self.api("TensorData", tensor), value.tobytes(), value.nbytes)
        return tensor

    def run(self, feeds, fetches=(), targets=()):
        """The bytes of each result, as float32."""

        def array(kind, items):
            return (kind * len(items))(*items)

        results = array(c.c_void_p, [None] * len(fetches))
        self.checked(
            "SessionRun",
            *(self.session, None),
            array(Output, [self.output(name) for name in feeds]),
            *(array(c.c_void_p, [self.tensor(value) for value in feeds.values()]), len(feeds)),
            *(array(Output, [self.output(name) for name in fetches]), results, len(fetches)),
            *(array(c.c_void_p, [self.output(name).oper for name in targets]), len(targets), None),
        )
        return [self.floats(c.c_void_p(result)) for result in results]

    def floats(self, tensor):
        size = self.api("TensorByteSize", tensor, gives=c.c_size_t)
        return np.frombuffer(c.string_at(self.api("TensorData", tensor), size), np.float32)


def compile_c(folder, text, *flags):
    (folder / "probe.c").write_text(text)
    call("gcc", "-Werror", folder / "probe.c", *flags)


def declarations(folder):
    """C rejects a function that is declared again with other types."""
    listing = folder / "listing"
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic"]
    compile_c(folder, INCLUDE, "-fsyntax-only", *strict, "-I", OUR_HEADERS, "-aux-info", listing)
    ours = re.findall(r"extern .*\b(?:TFE?_\w+) \(.*;", listing.read_text())
    assert len(ours) > 200
    compile_c(folder, INCLUDE + "\n".join(ours), "-fsyntax-only", "-isystem", THEIR_HEADERS)
    names = [re.search(r"(\w+) \(", line)[1] for line in ours]
    assert not [name for name in names if not hasattr(our_library(), name)]


def constants_and_layouts(folder):
    text = "".join(path.read_text() for path in OUR_HEADERS.rglob("*.h"))
    facts = re.findall(r"\b(TFE?_\w+) = ", text)
    facts += [f"sizeof({name})" for name in re.findall(r"typedef struct (\w+) \{", text)]
    facts += [f"offsetof(TF_AttrMetadata, {name})" for name in ("list_size", "type", "total_size")]
    facts += [f"offsetof(TF_TString, u.{name})" for name in ("smll.str", "large.ptr", "view.ptr")]
    prints = "".join(f'printf("{fact} %d\\n", (int){fact});' for fact in facts)
    program = f"{INCLUDE}#include <stdio.h>\nint main(void) {{ {prints} }}"
    printed = []
    for headers in OUR_HEADERS, THEIR_HEADERS:
        compile_c(folder, program, "-isystem", headers, "-o", folder / "probe")
        printed.append(call(folder / "probe"))
    assert printed[0] == printed[1]


def imported_twice(folder, structured):
    """Loops and functions survive an import under a prefix, and the export after it."""
    (v1.enable_control_flow_v2 if structured else v1.disable_control_flow_v2)()
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [2, 2], "x")
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y @ x)), (0, x))
        want = session.run(tf.identity(y, "y"), {x: X})
    client = Client()
    for prefix in "a", "b":
        client.load(session.graph, prefix)
        assert_same(client.run({f"{prefix}/x": X}, [f"{prefix}/y"]), [want.ravel()])
    exported = Buffer()
    client.checked("GraphToGraphDef", client.graph, c.byref(exported))
    with v1.Session(graph=tf.Graph()) as session:
        graph_def = v1.GraphDef.FromString(c.string_at(exported.data, exported.length))
        v1.import_graph_def(graph_def, name="")
        assert_same([session.run("b/y:0", {"b/x:0": X})], [want])


def saver_nodes(folder, sharded):
    """A saver's nodes touch the path that is fed, and not the one in the graph."""
    os.chdir(folder)
    with tf.Graph().as_default() as graph:
        weights = v1.Variable(X, name="weights")
        tf.identity(weights, "read")
        tf.group(v1.assign_add(weights, X), name="step")
        saver = v1.train.Saver(sharded=sharded).as_saver_def()
    client = Client()
    client.load(graph)
    client.run({}, targets=["weights/Assign"])
    fed = {saver.filename_tensor_name: folder / "fed"}
    client.run(fed, targets=[saver.save_tensor_name])
    assert_same([tf.train.load_variable(str(folder / "fed"), "weights")], [X])
    client.run({}, targets=["step"])
    assert_same(client.run({}, ["read"]), [2 * X.ravel()])
    client.run(fed, targets=[saver.restore_op_name])
    assert_same(client.run({}, ["read"]), [X.ravel()])

    with np.testing.assert_raises_regex(RuntimeError, "SLUICE_ALLOW_WRITE"):
        client.run({}, targets=[saver.save_tensor_name])
    assert not list(folder.glob("model*"))
    our_library().setenv(b"SLUICE_ALLOW_WRITE", bytes(folder), 1)
    client = Client()
    our_library().unsetenv(b"SLUICE_ALLOW_WRITE")
    client.load(graph)
    client.run({}, targets=["weights/Assign"])
    client.run({}, targets=[saver.save_tensor_name])
    assert (folder / "model.index").exists()
    os.chdir(ROOT)


def saved_model(folder):
    module = tf.Module()
    module.weights = tf.Variable(X)
    module.f = tf.function(lambda x: {"y": x @ module.weights}, [tf.TensorSpec([2, 2])])
    tf.saved_model.save(module, str(folder), module.f)
    client, meta = Client(), Buffer()
    arguments = (bytes(folder), (c.c_char_p * 1)(b"serve"), 1, client.graph, c.byref(meta))
    client.session = client.checked("LoadSessionFromSavedModel", None, None, *arguments)
    meta_graph = meta_graph_pb2.MetaGraphDef.FromString(c.string_at(meta.data, meta.length))
    signature = meta_graph.signature_def["serving_default"]
    got = client.run({signature.inputs["x"].name: X}, [signature.outputs["y"].name])
    assert_same(got, [(X @ X).ravel()])


def string_format(folder):
    """The op with which clients of the eager interface print."""
    values = [np.float32(1 / 3), X, np.arange(140).reshape(2, 7, 10), np.float64([0.1, 1e-30])]
    values += [np.array([b"a", b'"\n']), b"one", [True, False], np.int8([-3])]
    with v1.Session(graph=tf.Graph()) as session:
        texts = [tf.strings.format("<{}>", [v], summarize=n) for v in values for n in (3, 1, -1)]
        tf.io.write_graph(session.graph, str(folder), "graph.pb", as_text=False)
        assert_same(run(folder / "graph.pb", {}, [t.name for t in texts]), session.run(texts))


if __name__ == "__main__":
    v1.logging.set_verbosity(v1.logging.ERROR)
    checks = {
        "declarations": declarations,
        "constants and layouts": constants_and_layouts,
        "import of a TensorFlow 1 loop": partial(imported_twice, structured=False),
        "import of functions": partial(imported_twice, structured=True),
        "saver nodes": partial(saver_nodes, sharded=False),
        "sharded saver nodes": partial(saver_nodes, sharded=True),
        "SavedModel": saved_model,
        "StringFormat": string_format,
    }
    sys.exit(main(checks))
