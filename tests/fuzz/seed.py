"""Writes the first inputs of a fuzzer: seed.py TARGET FOLDER."""

import itertools
import re
import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def gdl() -> Iterator[bytes]:
    """The test cases, the examples and the models in the manual, less their comments."""
    models = [
        path.read_text() for top in ("tests", "models") for path in (ROOT / top).rglob("*.gdl")
    ]
    for page in (ROOT / "docs").glob("*.md"):
        models += re.findall(r"```gdl\n(.*?)```", page.read_text(), re.DOTALL)
    for model in models:
        yield re.sub(r" *//.*", "", model).encode()


def npy() -> Iterator[bytes]:
    types = ("?", "i1", ">u2", "i8", "f2", ">f4", "f8", "g", "c8")
    for dtype, shape, order, version in itertools.product(types, ((), (3,), (2, 3)), "CF", (1, 2)):
        file = BytesIO()
        np.lib.format.write_array(file, np.ones(shape, dtype, order), (version, 0))
        yield file.getvalue()


def csv() -> Iterator[bytes]:
    for start, separator in itertools.product(("", "\ufeff", "sep=;\n", "# a\n"), ",;\t "):
        yield (start + 'a,b,c\r\n1,"2.5",TRUE\n-4,5e3,inf\n').replace(",", separator).encode()


def checkpoint() -> Iterator[bytes]:
    """The target writes the checksum itself, and reads its own choice from that place."""
    for resumes in (0, 1):
        yield (ROOT / "tests/checkpoints/format-1.gennc").read_bytes()[:-1] + bytes([resumes])


target, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
seeds = {"gdl": gdl, "npy": npy, "csv": csv, "checkpoint": checkpoint}[target]
for number, data in enumerate(seeds()):
    (folder / f"seed-{number}").write_bytes(data)
