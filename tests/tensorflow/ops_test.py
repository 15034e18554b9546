"""Runs each case of op_cases.py through Sluice and through TensorFlow, and compares the results.

usage: ops_test.py SLUICE [--gpu] [OP...]

A case runs in several forms, because what is known of the inputs decides the path that it takes
through the compiler. Graphs are written node by node, so that they can hold what TensorFlow would
refuse to build, and they leave out every attribute that the case does not name, as old files do.
"""

import enum
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import array_cases  # noqa: F401
import data_cases  # noqa: F401
import math_cases  # noqa: F401
import numpy as np
import signal_cases  # noqa: F401
import tensorflow as tf
import window_gradient_cases  # noqa: F401
from op_cases import BFLOAT16, CASES, Given, raw_op
from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import op_def_registry

CASES_PER_GRAPH = 100
# Errors are relative to the expected magnitude, or to the case's scale where that is larger.
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-5, "complex64": 1e-5}
DOUBLE_TOLERANCE = 1e-12
# What a reference is computed in when TensorFlow has no CPU kernel for a dtype.
WIDER = {
    **dict.fromkeys(["float16", "bfloat16"], "float32"),
    **dict.fromkeys(["int8", "int16", "uint8", "uint16", "uint32", "uint64"], "int64"),
}


# The ops that one node with plain inputs cannot show, as patterns, by the test that covers them.
COVERED_ELSEWHERE = {
    "tensorflow/ops_test.py": "Const|Placeholder|PartitionedCall",
    "tensorflow/stateful_test.py": (
        "(Resource)?((Sparse)?Apply|Scatter).*|ResourceGather.*|Assign.*|.*Variable.*|Var.*Op"
        "|(Stateless)?(Random|TruncatedNormal).*|Multinomial"
    ),
    "tensorflow/control_flow_test.py": (
        "(Stateless)?(If|Case|While)|StatefulPartitionedCall|LoopCond|ControlTrigger|NoOp"
        "|(Ref)?(Enter|Exit|Merge|Switch|NextIteration)|.*TensorList.*|(TensorArray|Stack|Optional).*"
    ),
    "tensorflow/saving_test.py": "SaveV2|RestoreV2|MergeV2Checkpoints|ShardedFilename",
    "ops/numeric_builders_test.cc": "Assert",
    "behaviour/tables_test.cc": ".*Table.*",
    # TensorFlow no longer runs TopK.
    "ops/gradients_test.cc": "IdentityN|TopK",
}


class Form(enum.Enum):
    GPU = "as STATIC, with every node on a GPU; the only form with --gpu, and not run without"
    STATIC = "placeholders of known shapes; constant axes and sizes"
    OPEN = "placeholders with open dimensions; constant axes and sizes"
    FED = "placeholders of unknown rank, for axes and sizes too"
    CONSTANT = "constants only"
    FUNCTION = "in a function, whose body refers to outputs by TensorFlow's names for them"


def array_of(value):
    return value.array if isinstance(value, Given) else value


def grouped_inputs(case):
    """Pairs each input argument of the op with its list of tensors."""
    args = op_def_registry.get(case.op).input_arg
    return [
        (a, v if a.number_attr or a.type_list_attr else [v])
        for a, v in zip(args, case.inputs, strict=True)
    ]


def call_tensorflow(case, convert=lambda array: array):
    inputs = tf.nest.map_structure(
        lambda v: tf.constant(v.array if isinstance(v, Given) else convert(v)), case.inputs
    )
    if case.reference:
        return [case.reference(*inputs, **case.attrs)]
    return tf.nest.flatten(raw_op(case.op)(*inputs, **case.attrs))


def expected_results(case):
    try:
        return [np.asarray(result) for result in call_tensorflow(case)]
    except tf.errors.NotFoundError:
        dtype = array_of(tf.nest.flatten(case.inputs)[0]).dtype
        wide = WIDER[dtype.name]
        results = call_tensorflow(case, lambda a: a.astype(wide) if a.dtype == dtype else a)
        return [r.numpy().astype(dtype) if r.dtype == wide else r.numpy() for r in results]


def tensorflow_refuses(case):
    """Whether the op's shape function or its kernel finds fault with the case."""
    try:
        with tf.Graph().as_default():
            call_tensorflow(case)
        call_tensorflow(case)
    except (tf.errors.OpError, ValueError, TypeError):
        return True
    return False


def dtype_number(array):
    return (
        types_pb2.DT_STRING
        if array.dtype.kind in "SO"
        else tf.as_dtype(array.dtype).as_datatype_enum
    )


def set_attr(attr, value):
    if isinstance(value, tf.DType):
        attr.type = value.as_datatype_enum
    elif isinstance(value, list):
        attr.list.SetInParent()
        for item in value:
            if isinstance(item, tf.DType):
                attr.list.type.append(item.as_datatype_enum)
            elif isinstance(item, tf.TensorShape):
                attr.list.shape.append(item.as_proto())
            elif isinstance(item, str):
                attr.list.s.append(item.encode())
            else:
                (attr.list.f if any(isinstance(v, float) for v in value) else attr.list.i).append(
                    item
                )
    elif isinstance(value, tf.TensorShape):
        attr.shape.CopyFrom(value.as_proto())
    elif isinstance(value, str):
        attr.s = value.encode()
    else:
        setattr(attr, {bool: "b", int: "i", float: "f"}[type(value)], value)


def output_count(node, arg):
    if arg.type_list_attr:
        return len(node.attr[arg.type_list_attr].list.type)
    return node.attr[arg.number_attr].i if arg.number_attr else 1


class Batch:
    """A graph that holds several cases, with the flags that run it."""

    def __init__(self, folder, form):
        self.folder = Path(folder)
        self.form = form
        self.graph = tf.compat.v1.GraphDef(versions={"producer": tf.version.GRAPH_DEF_VERSION})
        self.flags = []

    def node(self, op, inputs=()):
        name, device = f"n{len(self.graph.node)}", "/GPU:0" if self.form == Form.GPU else ""
        return self.graph.node.add(name=name, op=op, input=inputs, device=device)

    def source(self, value):
        array = array_of(value)
        constant = self.form == Form.CONSTANT or (
            isinstance(value, Given) and self.form != Form.FED
        )
        node = self.node("Const" if constant else "Placeholder")
        node.attr["dtype"].type = dtype_number(array)
        if constant:
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(array))
            return node.name
        shape = {Form.OPEN: [None] * array.ndim, Form.FED: None}.get(self.form, array.shape)
        node.attr["shape"].shape.CopyFrom(tf.TensorShape(shape).as_proto())
        path = self.folder / f"{node.name}.npy"
        np.save(path, array.astype("float32") if array.dtype == BFLOAT16 else array)
        self.flags += ["--feed", f"{node.name}={path}"]
        return node.name

    def add(self, case):
        groups = grouped_inputs(case)
        node = self.node(case.op, [self.source(v) for _, values in groups for v in values])
        for arg, values in reversed(groups):
            if arg.type_attr:
                node.attr[arg.type_attr].type = dtype_number(array_of(values[0]))
            if arg.number_attr:
                node.attr[arg.number_attr].i = len(values)
            if arg.type_list_attr:
                dtypes = [tf.as_dtype(dtype_number(array_of(value))) for value in values]
                set_attr(node.attr[arg.type_list_attr], dtypes)
        for name, value in case.attrs.items():
            set_attr(node.attr[name], value)

        outputs = [
            f"{arg.name}:{i}"
            for arg in op_def_registry.get(case.op).output_arg
            for i in range(output_count(node, arg))
        ]
        if self.form == Form.FUNCTION:
            self.wrap(node, case, outputs)
        for index in range(len(outputs)):
            self.flags += ["--fetch", f"{node.name}:{index}"]

    def wrap(self, node, case, outputs):
        """Moves the node into a function, and leaves a call in its place."""
        function = self.graph.library.function.add(signature={"name": f"call_{node.name}"})
        function.node_def.append(node)
        inputs = [dtype_number(array_of(value)) for value in tf.nest.flatten(case.inputs)]
        results = [dtype_number(array) for array in case.expected]
        for name, dtype in zip(node.input, inputs, strict=True):
            function.signature.input_arg.add(name=name, type=dtype)
        for index, (output, dtype) in enumerate(zip(outputs, results, strict=True)):
            function.signature.output_arg.add(name=f"result{index}", type=dtype)
            function.ret[f"result{index}"] = f"{node.name}:{output}"
        node.op = "PartitionedCall"
        node.attr.clear()
        node.attr["f"].func.name = function.signature.name
        node.attr["Tin"].list.type.extend(inputs)
        node.attr["Tout"].list.type.extend(results)

    def run(self, sluice):
        model = self.folder / "graph.pb"
        model.write_bytes(self.graph.SerializeToString())
        command = [sluice, "run", model, "--out", self.folder, *self.flags]
        command += ["--device", "gpu"] if self.form == Form.GPU else []
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def difference(got, want, scale):
    """Says how two arrays differ, or returns None."""
    tolerance = TOLERANCES.get(want.dtype.name, DOUBLE_TOLERANCE)
    if want.dtype == BFLOAT16:
        want = want.astype("float32")
    if want.dtype.kind in "SO" and got.dtype.kind == "S":
        got, want = got.astype(object), want.astype(object)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    if want.dtype.kind in "fc":
        wide = np.promote_types(want.dtype, "float64")
        same = np.isclose(
            got.astype(wide), want.astype(wide), tolerance, tolerance * scale, equal_nan=True
        )
    else:
        same = np.asarray(got == want)
    if same.all():
        return None
    where = np.argwhere(~same)[:4].tolist()
    return f"at {where} got {got[~same][:4]}, not {want[~same][:4]}"


def check_batch(sluice, form, cases):
    """Returns what went wrong with each case, or None."""
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch(folder, form)
        for case in cases:
            batch.add(case)
        done = batch.run(sluice)
        said = f"exit status {done.returncode}: {done.stderr.strip()}"
        if cases[0].error is not None:
            return [None if done.returncode == 1 and cases[0].error in done.stderr else said]
        if done.returncode == 0:
            files = (Path(folder, f"{i}.npy") for i in range(batch.flags.count("--fetch")))
            return [compare(case, [np.load(next(files)) for _ in case.expected]) for case in cases]
    if len(cases) == 1:
        return [said]
    half = len(cases) // 2
    problems = check_batch(sluice, form, cases[:half]) + check_batch(sluice, form, cases[half:])
    return problems if any(problems) else [f"only in a batch, {said}", *problems[1:]]


def compare(case, results):
    for index, (got, want) in enumerate(zip(results, case.expected, strict=True)):
        if index not in case.unspecified and (problem := difference(got, want, case.scale)):
            return f"output {index}: {problem}"
    return None


def uncovered_ops():
    """The registered ops that have no valid case here, and that no other test is named for."""
    tests = Path(__file__).resolve().parents[1]
    registered = re.findall(
        r"^\| `(\w+)` \|",
        (tests.parent / "docs/ops.md").read_text().split("## All ops")[1],
        re.MULTILINE,
    )
    named = "|".join(ops for test, ops in COVERED_ELSEWHERE.items() if (tests / test).exists())
    tested = {case.op for case in CASES if case.error is None}
    return [op for op in registered if op not in tested and not re.fullmatch(named, op)]


def main(sluice, *only):
    on_gpu, only = "--gpu" in only, set(only) - {"--gpu"}
    cases = [case for case in CASES if not only or case.op in only]
    valid = [case for case in cases if case.error is None]
    invalid = [case for case in cases if case.error is not None]
    outcomes = [("ops with no cases", " ".join(uncovered_ops()))]
    for case in valid:
        try:
            case.expected = expected_results(case)
        except (tf.errors.OpError, KeyError, TypeError, ValueError) as error:
            outcomes.append((f"{case}", f"TensorFlow could not run it: {error}"[:400]))
    valid = [case for case in valid if case.expected is not None]
    one_per_op = list({case.op: case for case in valid}.values())

    jobs = [(Form.FUNCTION, one_per_op)]
    for form in (Form.STATIC, Form.OPEN, Form.FED, Form.CONSTANT):
        starts = range(0, len(valid), CASES_PER_GRAPH)
        jobs += [(form, valid[start : start + CASES_PER_GRAPH]) for start in starts]
    jobs += [(form, [case]) for case in invalid for form in (Form.STATIC, Form.FED)]
    if on_gpu:
        jobs = [(Form.GPU, batch) for form, batch in jobs if form == Form.STATIC]

    outcomes += [
        (f"{case}", None if tensorflow_refuses(case) else "TensorFlow accepts it")
        for case in invalid
    ]
    with ThreadPoolExecutor(2) as pool:
        problems = pool.map(lambda job: check_batch(sluice, *job), jobs)
        for (form, batch), found in zip(jobs, problems, strict=True):
            outcomes += [(f"{c} {form.name}", p) for c, p in zip(batch, found, strict=True)]
    failures = [f"FAILED {label}: {problem}" for label, problem in outcomes if problem]
    print(*failures, f"{len(outcomes) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
