"""Writes the archive of tools/gpu_check. Usage: pack.py ARCHIVE WORKLOADS [FOLDER_OF_CASES...]"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import google.protobuf
import numpy as np
import ops_test
import tensorboard
import tensorflow as tf

from casefile import find_cases
from weights import blank

BENCH = Path(__file__).resolve().parent.parent
PROGRAMS = ["tools/sluice", "tests/runtime/cuda/cuda_tests"]
LARGEST_BYTES = 40_000_000
# The libraries are for these programs alone: Python's packages must keep their own.
LAUNCHER = """#!/bin/sh
lib=$(dirname "$(readlink -f "$0")")/../lib
LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$lib/$(basename "$0")" "$@"
"""


def add_programs(stage: Path) -> None:
    """Copies the programs, and the libraries that the build's environment gives them."""
    for folder in ("bin", "lib"):
        (stage / folder).mkdir()
    for program in (BENCH.parent.parent / "bazel-bin" / name for name in PROGRAMS):
        listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True)
        found = [Path(path) for path in re.findall(r"=> (/\S+)", listing.stdout)]
        libraries = [path for path in found if (path.parent.parent / "conda-meta").exists()]
        strip = libraries[0].parent.parent / "bin" / "x86_64-conda-linux-gnu-strip"
        for file in (program, *libraries):
            subprocess.run([strip, "-o", stage / "lib" / file.name, file], check=True)
        (stage / "lib" / program.name).chmod(0o755)
        launcher = stage / "bin" / program.name
        launcher.write_text(LAUNCHER)
        launcher.chmod(0o755)


def add_scripts(stage: Path) -> None:
    for script in ("casefile.py", "check.py", "gpu/run.py", "gpu/weights.py"):
        shutil.copy(BENCH / script, stage)
    shutil.copytree(BENCH / "peers", stage / "peers")
    # The peers read a GraphDef with TensorBoard's messages, which need only plain Python.
    for package, name in ((google.protobuf, "google/protobuf"), (tensorboard, "tensorboard")):
        unneeded = shutil.ignore_patterns("__pycache__", "*.so", "*.zip", "_vendor", "plugins")
        shutil.copytree(package.__path__[0], stage / "peers" / name, ignore=unneeded)


def add_op_table(folder: Path) -> None:
    """Writes the valid cases of the op table, in graphs of cases that share a tolerance."""
    groups: dict[tuple[float, float], list[Any]] = defaultdict(list)
    for case in ops_test.CASES:
        if case.error is None:
            case.expected = ops_test.expected_results(case)
            tolerances = [ops_test.TOLERANCES.get(x.dtype.name, 0) for x in case.expected]
            # Each device may be this far from the true value, and so twice as far from the other.
            groups[2 * max([ops_test.DOUBLE_TOLERANCE, *tolerances]), case.scale].append(case)
    size = ops_test.CASES_PER_GRAPH
    batches = [(key, c[i : i + size]) for key, c in groups.items() for i in range(0, len(c), size)]
    for number, ((tolerance, scale), cases) in enumerate(batches):
        batch = ops_test.Batch(folder / f"ops_{number}", ops_test.Form.GPU)
        batch.folder.mkdir(parents=True)
        fetches = []
        for case in cases:
            batch.add(case)
            names = batch.flags[len(batch.flags) - 2 * len(case.expected) + 1 :: 2]
            fetches += [name for i, name in enumerate(names) if i not in case.unspecified]
        (batch.folder / "graph.pb").write_bytes(batch.graph.SerializeToString())
        spec = {
            "model": "graph.pb",
            "feeds": {file.stem: file.name for file in batch.folder.glob("*.npy")},
            "fetches": {name: f"out{i}.npy" for i, name in enumerate(fetches)},
            "rtol": tolerance,
            "atol": tolerance * scale,
        }
        (batch.folder / "case.json").write_text(json.dumps(spec))


def add_workloads(source: Path, folder: Path) -> None:
    shutil.copytree(source, folder)
    for case in find_cases([folder]):
        model = case.folder / case.spec["model"]
        nodes = tf.compat.v1.GraphDef.FromString(model.read_bytes()).node
        tensors = [node.attr["value"].tensor for node in nodes if node.op == "Const"]
        blank(model, (t.tensor_content for t in tensors if t.dtype == tf.float32))
        for file in (case.folder / name for name in case.spec["feeds"].values()):
            if (feed := np.load(file)).dtype == np.float32:
                blank(file, [feed.tobytes()])


def main(archive: str, workloads: str, *others: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        add_programs(stage)
        add_scripts(stage)
        add_op_table(stage / "ops")
        add_workloads(Path(workloads), stage / "workloads")
        for number, folder in enumerate(others):
            shutil.copytree(folder, stage / "models" / str(number))
        with tarfile.open(archive, "w:xz", preset=2) as tar:
            # The check writes its expected results into the cases.
            tar.add(stage, "gpu_check", filter=lambda file: file.replace(mode=file.mode | 0o200))
    size = Path(archive).stat().st_size
    print(f"{archive}: {size / 1e6:.1f} MB", "" if size < LARGEST_BYTES else "is over the limit")
    return 0 if size < LARGEST_BYTES else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
