#!/usr/bin/env python3
"""Runs cases through `sluice run` and compares the outputs with TensorFlow's."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from casefile import Case, find_cases


def difference(got: np.ndarray, want: np.ndarray, rtol: float, atol: float) -> str | None:
    """Says how `got` differs from `want`, or None where they agree."""
    both_strings = got.dtype.kind == want.dtype.kind == "S"
    if got.shape != want.shape or not (both_strings or got.dtype == want.dtype):
        return f"{got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
    agree = (
        np.isclose(got, want, rtol, atol, equal_nan=True)
        if want.dtype.kind in "fc"
        else got == want
    )
    if np.all(agree):
        return None
    first = np.unravel_index(np.argmin(agree), want.shape)
    count = np.size(agree) - np.count_nonzero(agree)
    return f"{count} of {want.size} differ, first {got[first]} for {want[first]}"


def failure(sluice: Path, case: Case, extra_flags: list[str]) -> str | None:
    """Says why `case` fails, or None where it passes."""
    audit = case.spec.get("audit", {})
    with tempfile.TemporaryDirectory() as out:
        command = [
            str(sluice),
            "run",
            *case.flags(),
            *(word for name in audit for word in ("--fetch", name)),
        ]
        command += ["--steps", str(case.spec.get("steps", 1)), "--out", out, *extra_flags]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=120
            )
        except subprocess.TimeoutExpired:
            return "no answer in 120 s"
        if done.returncode:
            return f"exit {done.returncode}: {' '.join(done.stderr.split())[:300]}"
        for index, (tensor, file) in enumerate((case.spec["fetches"] | audit).items()):
            result = Path(out) / f"{index}.npy"
            if not result.exists():
                return f"{tensor}: {result.name} was not written"
            want = np.load(case.folder / file)
            tolerances = (
                (2e-2, 5e-3 * want.max())
                if tensor in audit
                else (case.spec["rtol"], case.spec["atol"])
            )
            if why := difference(np.load(result), want, *tolerances):
                return f"{tensor}: {why}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags (--device=gpu) go to sluice."
    )
    parser.add_argument("sluice", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="cases, or folders of cases")
    args, extra_flags = parser.parse_known_args()
    cases = find_cases(args.folders)
    failed = 0
    for case in cases:
        if why := failure(args.sluice.absolute(), case, extra_flags):
            failed += 1
            print(f"FAIL {case.name}: {why}", flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
