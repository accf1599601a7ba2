"""Reads the recordings in a run's results folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import FileError
from .simulation import SPIKE


@dataclass(frozen=True)
class Results:
    """Recordings by name, mapped from their files."""

    folder: Path
    spikes: dict[str, NDArray[np.void]]  # of populations, and the events of synapse groups
    samples: dict[str, NDArray[Any]]


def _natural_order(path: Path) -> list[int | str]:
    """Puts P_2 before P_10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def _latest_run(folder: Path) -> Path:
    if not folder.is_dir():
        raise FileError(f"there is no folder `{folder}`")
    runs = [path for path in folder.iterdir() if path.name.isdecimal() and path.is_dir()]
    return folder if any(folder.glob("*.npy")) else max(runs, key=_natural_order, default=folder)


def _map(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read `{path}`: {error}") from None


def read_results(folder: Path) -> Results:
    """Takes one run's folder, or one of numbered runs, of which it reads the last."""
    results = Results(_latest_run(folder), {}, {})
    for path in sorted(results.folder.glob("*.npy"), key=_natural_order):
        values = _map(path)
        if values.dtype == SPIKE:
            results.spikes[path.stem.removesuffix(".spikes")] = values
        elif path.stem.endswith(".record") and values.ndim > 0:
            results.samples[path.stem.removesuffix(".record")] = values
    return results
