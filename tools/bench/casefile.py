"""The case format, shared by every script in this folder (see README.md)."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Case:
    """A model, its inputs, and the outputs that TensorFlow computes for them."""

    folder: Path
    spec: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    def flags(self) -> list[str]:
        """The model and flags that `sluice run` and `sluice bench` take for this case."""
        flags = [str(self.folder / self.spec["model"])]
        if self.spec.get("checkpoint"):
            flags += ["--checkpoint", str(self.folder / self.spec["checkpoint"])]
        if self.spec.get("tag"):
            flags += ["--tag", self.spec["tag"]]
        for node in self.spec.get("init", []):
            flags += ["--init", node]
        for tensor, file in self.spec["feeds"].items():
            flags += ["--feed", f"{tensor}={self.folder / file}"]
        for tensor in self.spec["fetches"]:
            flags += ["--fetch", tensor]
        for node in self.spec.get("targets", []):
            flags += ["--target", node]
        return flags


def find_cases(roots: Iterable[Path]) -> list[Case]:
    files = sorted(file for root in roots for file in root.rglob("case.json"))
    return [Case(file.parent, json.loads(file.read_text())) for file in files]


@dataclass
class Model:
    """What a model-building function returns; `feeds` maps placeholders to arrays."""

    feeds: dict[Any, np.ndarray]
    fetches: list[Any]
    targets: list[Any] = field(default_factory=list)
    steps: int = 1
    tolerance: float = 1e-4


Builder = Callable[[np.random.Generator], Model]


def write_cases(builders: Sequence[Builder], root: Path, seed: int) -> None:
    """Builds each model with TensorFlow, runs it, and saves it as a case under `root`."""
    import tensorflow.compat.v1 as tf

    for build in builders:
        folder = root / build.__name__
        folder.mkdir(parents=True, exist_ok=True)
        with tf.Graph().as_default() as graph:
            model = build(np.random.default_rng(seed))
            init = [tf.global_variables_initializer()] if tf.global_variables() else []
            audit = []
            if model.targets:
                with tf.control_dependencies(model.targets):
                    moved = [
                        tf.nn.l2_loss(v.read_value() - v.initial_value)
                        for v in tf.trainable_variables()
                    ]
                    audit = [tf.sqrt(tf.stack(moved), name="audit")]
            with tf.Session() as session:
                session.run(init)
                for _ in range(model.steps):
                    outputs, audited, _ = session.run(
                        [model.fetches, audit, model.targets], model.feeds
                    )
        if not all(np.isfinite(output).all() for output in outputs):
            raise ValueError(f"{build.__name__}: an expected output is not finite")
        (folder / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
        spec = {
            "model": "model.pb",
            "init": [op.name for op in init],
            "feeds": _save(folder, "in", model.feeds.items()),
            "fetches": _save(folder, "out", zip(model.fetches, outputs, strict=True)),
            "audit": _save(folder, "audit", zip(audit, audited, strict=True)),
            "targets": [op.name for op in model.targets],
            "steps": model.steps,
            "rtol": model.tolerance,
            "atol": model.tolerance * min(float(np.abs(output).max()) for output in outputs),
        }
        (folder / "case.json").write_text(json.dumps(spec, indent=1))
        print(f"{build.__name__}: {len(graph.get_operations())} nodes", flush=True)


def _save(folder: Path, stem: str, arrays: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    files = {}
    for index, (tensor, array) in enumerate(arrays):
        files[tensor.name] = f"{stem}{index}.npy"
        np.save(folder / files[tensor.name], array)
    return files
