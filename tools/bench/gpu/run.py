"""Checks Sluice's GPU against its CPU, and times it beside PyTorch and JAX. It needs NumPy.

This runs in the folder that tools/gpu_check packs. The parts are `tests`, `ops`, `models`,
`workloads`, the name of a workload to time, and `summary`. The default is all of them.
"""

from __future__ import annotations

import json
import os
import shutil
import site
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from casefile import Case, find_cases
from check import failure
from weights import refill

HERE = Path(__file__).resolve().parent
SLUICE = HERE / "bin" / "sluice"
TIMES = HERE / "times"
PEERS = {
    "torch": ("with_torch.py", "eager"),
    "torch.compile": ("with_torch.py", "compile"),
    "jax": ("with_jax.py", "jit"),
}
# Four engines then keep a part under eight minutes.
SECONDS_PER_ENGINE = 110
TARGET_MEAN = 2


def find_pip_libraries() -> None:
    """Lets Sluice use the CUDA libraries in pip's packages, which may be the only cuDNN."""
    roots = [*site.getsitepackages(), site.getusersitepackages()]
    folders = [str(folder) for root in roots for folder in Path(root).glob("nvidia/*/lib")]
    given = os.environ.get("SLUICE_CUDA_PATH", "")
    os.environ["SLUICE_CUDA_PATH"] = ":".join([given, *folders])


def expect_cpu_results(case: Case) -> str | None:
    """Makes the CPU's results the expected ones, or says why it cannot."""
    refill(case.folder)
    audit = case.spec.get("audit", {})
    with tempfile.TemporaryDirectory() as out:
        command = [str(SLUICE), "run", *case.flags(), *(f"--fetch={name}" for name in audit)]
        command += [f"--steps={case.spec.get('steps', 1)}", f"--out={out}", "--device=cpu"]
        # Nodes that ask for a GPU must not find one.
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, env=hidden, capture_output=True, text=True, errors="replace")
        if done.returncode:
            return f"on the CPU: {done.stderr.strip()}"
        for index, file in enumerate((case.spec["fetches"] | audit).values()):
            shutil.move(Path(out, f"{index}.npy"), case.folder / file)
    return None


def agrees(case: Case) -> bool:
    if why := expect_cpu_results(case) or failure(SLUICE, case, ["--device=gpu"]):
        print(f"FAIL {case.name}: {why}", flush=True)
    return not why


def check(folder: str) -> bool:
    outcomes = [agrees(case) for case in find_cases([HERE / folder])]
    print(f"{folder}: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return all(outcomes)


def median_micros(name: str, command: Sequence[str | Path]) -> float | None:
    environment = os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=SECONDS_PER_ENGINE
        )
    except subprocess.TimeoutExpired:
        print(f"  {name}: no answer in {SECONDS_PER_ENGINE} s")
        return None
    if done.returncode:
        print(f"  {name}: {done.stderr.strip()[-300:]}")
        return None
    return float(json.loads(done.stdout.splitlines()[-1])["median_us"])


def time_workload(case: Case) -> bool:
    if not agrees(case):
        return False
    commands: dict[str, list[str | Path]] = {
        "sluice": [SLUICE, "bench", *case.flags(), "--device=gpu", "--json"]
    }
    for name, (script, variant) in PEERS.items():
        flags = [f"--variant={variant}", "--device=gpu"]
        commands[name] = [sys.executable, HERE / "peers" / script, case.folder, *flags]
    times = {name: t for name, command in commands.items() if (t := median_micros(name, command))}
    print(case.name, *(f"{name} {micros:.1f} µs" for name, micros in times.items()), sep="   ")
    TIMES.mkdir(exist_ok=True)
    (TIMES / f"{case.name}.json").write_text(json.dumps(times))
    return "sluice" in times


def summarize() -> bool:
    """Prints how many times faster Sluice is than the fastest peer; true if it meets the target."""
    ratios = []
    for file in sorted(TIMES.glob("*.json")):
        times = json.loads(file.read_text())
        if (ours := times.pop("sluice", None)) and times:
            peer = min(times, key=times.get)
            ratios.append(times[peer] / ours)
            print(f"{file.stem:22}{ours:11.1f}{times[peer]:11.1f}  {peer:14}{ratios[-1]:6.2f}")
    if not ratios:
        print("no workload was timed beside a peer")
        return False
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean {mean:.2f}x over {len(ratios)} workloads")
    return mean >= TARGET_MEAN and min(ratios) >= 1


def run_part(part: str, workloads: dict[str, Case]) -> bool:
    if part == "tests":
        return subprocess.run([HERE / "bin" / "cuda_tests", "~[stand-in]"]).returncode == 0
    if part == "summary":
        return summarize()
    return time_workload(workloads[part]) if part in workloads else check(part)


def main(*parts: str) -> int:
    workloads = {case.name: case for case in find_cases([HERE / "workloads"])}
    known = ["tests", "ops", "models", "workloads", *workloads, "summary"]
    if not set(parts) <= set(known):
        print(f"usage: run.py [PART...], where the parts are: {' '.join(known)}", file=sys.stderr)
        return 2
    find_pip_libraries()
    subprocess.run([SLUICE, "devices"], check=True)
    failed = [part for part in parts or known if not run_part(part, workloads)]
    print(f"failed: {', '.join(failed)}" if failed else "all parts passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
