"""Leaves large float32 arrays out of a case's files, and fills them again from a seed.

A blanked array keeps its place in its file, as zeros, which compress to nothing.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

SMALLEST_BYTES = 16384
NOTE_SUFFIX = ".blanks"


def blank(path: Path, arrays: Iterable[bytes]) -> None:
    """Blanks those of `arrays`, which are the bytes of floats in the file, that are large."""
    content = bytearray(path.read_bytes())
    blanks = []
    for array in arrays:
        if len(array) < SMALLEST_BYTES:
            continue
        values, start = np.frombuffer(array, np.float32), content.index(array)
        blanks.append([start, len(values), float(values.mean()), float(values.std())])
        content[start : start + len(array)] = bytes(len(array))
    path.write_bytes(content)
    path.with_name(path.name + NOTE_SUFFIX).write_text(json.dumps(blanks))


def refill(folder: Path) -> None:
    """Gives each blank in `folder` normal values with the mean and deviation that it had."""
    for note in folder.glob(f"*{NOTE_SUFFIX}"):
        path = note.with_suffix("")
        rng = np.random.default_rng(list(path.name.encode()))
        with path.open("r+b") as file:
            for start, count, mean, deviation in json.loads(note.read_text()):
                file.seek(start)
                file.write(rng.normal(mean, deviation, count).astype(np.float32).tobytes())
        note.unlink()
