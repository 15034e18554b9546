#!/usr/bin/env python3
"""Times Sluice beside its peers on the same cases, and prints how many times faster it is."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from casefile import Case, find_cases
from check import failure

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sluice-bench"
THREADS = str(len(os.sched_getaffinity(0)))
# Overrides of OpenBLAS's own choice of kernels would slow a peer down.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")
}
# ONNX Runtime has no such setting.
HOLD_TO_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "2147483647"}


@dataclass(frozen=True)
class Timing:
    median_us: float
    first_result_us: float
    peak_mb: float


@dataclass(frozen=True)
class Engine:
    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)

    def time(self, seconds: float) -> Timing | None:
        """One timing in a fresh process, or None where the engine cannot run the case."""
        with tempfile.NamedTemporaryFile("r") as peak:
            measured = [sys.executable, "-S", str(HERE / "peak_memory.py"), peak.name]
            command = [*measured, *self.command, "--seconds", str(seconds)]
            done = subprocess.run(
                command, env=ENVIRONMENT | self.env, capture_output=True, text=True
            )
            if done.returncode:
                return None
            result = json.loads(done.stdout.splitlines()[-1])
            return Timing(result["median_us"], result["first_result_us"], int(peak.read()) / 1024)


def tensorflow_setups(case: Case) -> list[Engine]:
    """TensorFlow as installed, then the settings that a user who tunes it would try."""
    timer = [str(CACHE / "c_api_timer"), *case.flags()]
    inline = ["--threads", THREADS, "--inter-threads", "-1"]
    flags = {
        "tf-inline": (inline, "1"),
        "tf-inline-eigen": (inline, "0"),
        "tf-1-thread": (["--threads", "1", "--inter-threads", "-1"], "0"),
        "tf-eigen": ([], "0"),
        "tf-xla": ([*inline, "--xla"], "1"),
    }
    tuned = [
        Engine(name, timer + extra, KEEP_FREED_MEMORY | {"TF_ENABLE_ONEDNN_OPTS": onednn})
        for name, (extra, onednn) in flags.items()
    ]
    return [Engine("tf-default", timer), *tuned]


def other_peers(case: Case) -> list[Engine]:
    python = str(CACHE / "peers" / "bin" / "python")
    return [
        Engine(
            script.stem.removeprefix("with_"),
            [python, "-B", str(script), str(case.folder), "--threads", THREADS],
        )
        for script in sorted((HERE / "peers").glob("with_*.py"))
    ]


def fastest(case: Case, engines: list[Engine]) -> Engine | None:
    """The engine that runs `case` fastest. Trying all is slow, so their times are remembered."""
    note = CACHE / "fastest" / f"{case.name}.{len(engines)}.json"
    if not note.exists():
        times = {engine.name: t.median_us for engine in engines if (t := engine.time(0.5))}
        note.parent.mkdir(exist_ok=True)
        note.write_text(json.dumps(times))
    times = json.loads(note.read_text())
    finalists = [engine for engine in engines if engine.name in sorted(times, key=times.get)[:2]]
    again = {engine.name: t.median_us for engine in finalists if (t := engine.time(0.5))}
    return min((e for e in finalists if e.name in again), key=lambda e: again[e.name], default=None)


def compare(sluice: Path, case: Case, args: argparse.Namespace) -> float | None:
    """Prints the case's row. Returns the speed-up, 0 for a failure, None if no peer runs it."""
    if why := failure(sluice, case, []):
        print(f"{case.name:24} not timed: {why}")
        return 0
    tensorflow = tensorflow_setups(case)
    others = [] if args.tensorflow_only else other_peers(case)
    others = [e for e in others if not (args.avx2 and e.name == "onnxruntime")]
    if args.quick:
        trials = [(t.median_us, e) for e in tensorflow[:2] if (t := e.time(args.seconds))]
        peer = min(trials, key=lambda trial: trial[0])[1] if trials else None
    else:
        peer = fastest(case, tensorflow + others)
    if peer is None:
        print(f"{case.name:24} no peer runs it")
        return None
    ours = Engine("sluice", [str(sluice), "bench", *case.flags(), "--threads", THREADS, "--json"])
    rounds = [(ours.time(args.seconds), peer.time(args.seconds)) for _ in range(args.rounds)]
    pairs = [(mine, theirs) for mine, theirs in rounds if mine and theirs]
    if len(pairs) < args.rounds:
        print(f"{case.name:24} a timing failed")
        return 0
    mine, theirs = sorted(pairs, key=lambda pair: pair[1].median_us / pair[0].median_us)[
        len(pairs) // 2
    ]
    ratio = theirs.median_us / mine.median_us
    row = (
        f"{case.name:24}{mine.median_us:11.2f}{theirs.median_us:11.2f}  {peer.name:16}{ratio:7.2f}"
    )
    if tensorflow and (default := tensorflow[0].time(0.1)):
        row += f"{default.first_result_us / mine.first_result_us:9.1f}"
        row += f"{default.peak_mb / mine.peak_mb:8.1f}"
    print(row, flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sluice", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", default=[CACHE / "workloads"])
    parser.add_argument("--tensorflow-only", action="store_true", help="skip the other peers")
    parser.add_argument(
        "--at-least", type=float, help="one target for all cases, in place of targets.json"
    )
    parser.add_argument(
        "--mean-at-least", type=float, default=0, help="a target for the geometric mean"
    )
    parser.add_argument(
        "--avx2", action="store_true", help="hold every engine that allows it to AVX2"
    )
    parser.add_argument(
        "--quick", action="store_true", help="try only TensorFlow as installed and inline"
    )
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if not args.tensorflow_only and not (CACHE / "peers").exists():
        parser.error("run `setup.sh --peers` first, or pass --tensorflow-only")

    if args.avx2:
        ENVIRONMENT.update(HOLD_TO_AVX2)
    targets = json.loads((HERE / "targets.json").read_text())
    print(
        f"{'':24}{'sluice µs':>11}{'peer µs':>11}  "
        f"{'fastest peer':16}{'faster':>7}{'sooner':>9}{'leaner':>8}"
    )
    results = {
        case.name: compare(args.sluice.absolute(), case, args) for case in find_cases(args.folders)
    }
    ratios = {name: ratio for name, ratio in results.items() if ratio is not None}
    short = [
        name for name, ratio in ratios.items() if ratio < (args.at_least or targets.get(name, 1))
    ]
    mean = statistics.geometric_mean(ratios.values()) if ratios and all(ratios.values()) else 0
    print(
        f"geometric mean {mean:.2f}x over {len(ratios)} cases; "
        f"below target: {', '.join(short) or 'none'}"
    )
    return 1 if short or not mean or mean < args.mean_at_least else 0


if __name__ == "__main__":
    sys.exit(main())
