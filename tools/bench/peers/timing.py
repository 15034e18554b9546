"""The protocol that every peer follows: `python with_NAME.py CASE_DIR --threads N --seconds S`.

Each of the peer's variants (or only `--variant NAME`) is built, checked against the case's
expected outputs, and timed as c_api_timer.cc does. The last line printed is the fastest one's
{"median_us": ..., "first_result_us": ...}; the latter counts loading and compiling, not imports.
The exit status is 3 if the peer cannot run the case, and 1 if it computes something else.
"""

import argparse
import ctypes
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np


class Unsupported(Exception):
    """The peer cannot run this case."""


class Case:
    def __init__(self, folder: Path, on_gpu: bool) -> None:
        # On a GPU, a step includes copying the feeds from the host and the fetches to it.
        self.on_gpu = on_gpu
        self.spec = json.loads((folder / "case.json").read_text())
        self.model: Path = folder / self.spec["model"]
        self.feeds = {name: np.load(folder / file) for name, file in self.spec["feeds"].items()}
        self.fetches = {name: np.load(folder / file) for name, file in self.spec["fetches"].items()}
        self.trains = bool(self.spec.get("targets"))


Step = Callable[[], Sequence[Any]]  # Runs one step to its end and returns the fetched tensors.
Builder = Callable[[Case, int], Step]  # Takes the case and the number of threads.


def micros_per_step(step: Step, count: int) -> float:
    begin = perf_counter()
    for _ in repeat(None, count):
        step()
    return (perf_counter() - begin) * 1e6 / count


def measure(
    build: Builder, folder: Path, threads: int, seconds: float, on_gpu: bool
) -> dict[str, float]:
    start = perf_counter()
    case = Case(folder, on_gpu)
    if case.model.suffix != ".pb" or case.spec.get("checkpoint"):
        raise Unsupported("only a binary GraphDef without a checkpoint can be read")
    step = build(case, threads)
    outputs = step()
    first_result_us = (perf_counter() - start) * 1e6
    for _ in range(case.spec.get("steps", 1) - 1):
        outputs = step()
    for (name, expected), output in zip(case.fetches.items(), outputs, strict=True):
        actual = np.asarray(output)
        same_kind = (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        if not (same_kind and np.allclose(actual, expected, case.spec["rtol"], case.spec["atol"])):
            sys.exit(f"{name} differs from the expected output")

    micros_per_step(step, 3)
    batch = 2
    while (elapsed := micros_per_step(step, batch)) * batch < 1000:
        batch *= 2
    batch = int(1000 / elapsed) + 1
    samples: list[float] = []
    end = perf_counter() + seconds
    while len(samples) < 5 or perf_counter() < end:
        samples.append(micros_per_step(step, batch))
    return {
        "median_us": round(sorted(samples)[len(samples) // 2], 3),
        "first_result_us": round(first_result_us),
    }


def main(variants: Mapping[str, Builder]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--variant", choices=list(variants), help="default: the fastest of all")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="for torch and jax")
    args = parser.parse_args()
    on_gpu = args.device == "gpu"
    # Keep freed memory, as tuning guides advise.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(-4, 0)  # M_MMAP_MAX
        mallopt(-1, 2**31 - 1)  # M_TRIM_THRESHOLD
    results, reasons = [], []
    for name in [args.variant] if args.variant else variants:
        try:
            results.append(measure(variants[name], args.case, args.threads, args.seconds, on_gpu))
            print(f"{name}: {results[-1]}", flush=True)
        except Unsupported as reason:
            reasons.append(" ".join(str(reason).split()))
    if not results:
        print(reasons[0], file=sys.stderr)
        sys.exit(3)
    print(json.dumps(min(results, key=lambda result: result["median_us"])))
