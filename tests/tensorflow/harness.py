"""What the tests of saved models share: running `sluice`, and counting checks."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np

SLUICE = Path(sys.argv[1]).absolute()


def call(*command, fails=False):
    """What the command prints: its output, or its error if it is meant to fail."""
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=120, check=False
    )
    assert done.returncode == int(fails), done.stderr
    return done.stderr if fails else done.stdout


def storable(array):
    array = np.asarray(array)
    return array.astype("S") if array.dtype.kind in "OU" else array


def run(model, feeds, fetches, *flags):
    with tempfile.TemporaryDirectory() as out:
        words = [f"--fetch={name}" for name in fetches]
        for index, (name, array) in enumerate(feeds.items()):
            np.save(f"{out}/in{index}.npy", storable(array))
            words.append(f"--feed={name}={out}/in{index}.npy")
        call(SLUICE, "run", model, *words, "--out", out, *flags)
        return [np.load(f"{out}/{index}.npy") for index in range(len(fetches))]


def assert_same(got, want, tolerance=1e-5):
    for mine, theirs in zip(map(storable, got), map(storable, want), strict=True):
        assert mine.shape == theirs.shape, f"shape {mine.shape}, expected {theirs.shape}"
        if theirs.dtype.kind in "fc":
            scale = np.abs(theirs).max(initial=0)
            np.testing.assert_allclose(mine, theirs, tolerance, tolerance * scale, equal_nan=False)
        else:
            np.testing.assert_array_equal(mine, theirs)


def main(checks):
    """Calls each check with a folder of its own, and returns the exit status."""
    failed = 0
    for name, check in checks.items():
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Path(folder))
            except Exception:
                failed += 1
                print(f"FAIL {name}\n{traceback.format_exc(limit=3)[-1500:]}", flush=True)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0
